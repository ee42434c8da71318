// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Hashing the buffers of a checked QP, and poisoning the buffers of its READs and receives.
 */
#include "diag/fault.h"
#include "qp/check.h"
#include "qp/responder.h"

/* Cuts @span into at most @limit bytes, from both of its ends. The second part can be empty. */
static void sample(const struct shca_span *span, u32 limit, struct shca_span parts[2])
{
	u32 tail = span->length > limit ? limit / 2 : 0;

	parts[0] = shca_span_part(span, 0, tail ?: span->length);
	parts[1] = shca_span_part(span, span->length - tail, tail);
}

u32 shca_hash_sample(const struct shca_span *span, u32 limit)
{
	struct shca_span parts[2];

	sample(span, limit, parts);
	return shca_span_hash(&parts[1], shca_span_hash(&parts[0], 0));
}

/* Overwrites a checked span that has been resolved for writing, unless a WR in flight uses it. */
void shca_poison(const struct shca_qp *qp, const struct shca_span *span, u32 limit)
{
	struct shca_user_range range = shca_span_user_range(span);
	struct shca_check *check = qp->check->check;
	struct shca_span parts[2];

	if (check->options & SHCA_CHECK_NO_POISON || shca_buffers_use(&check->buffers, &range))
		return;

	sample(span, limit, parts);
	shca_span_fill(&parts[0], SHCA_POISON);
	shca_span_fill(&parts[1], SHCA_POISON);
}

/* Poisons the first @length bytes of the receive that @qp holds, if the message fits there. */
static noinline_for_stack void poison_held_receive(struct shca_qp *qp, u32 length)
{
	struct mlx5_wqe_data_seg segs[SHCA_MAX_RECV_WQE_SIZE / MLX5_SEND_WQE_DS] __uninitialized;
	struct shca_why ignored __uninitialized;
	const struct mlx5_wqe_data_seg *seg;
	struct shca_sgl sgl;
	u32 count;

	if (shca_recv_fetch(qp, segs, &sgl) < length)
		return;

	count = (sgl.end - sgl.start) / sizeof(*seg);
	for (seg = segs; length; seg++) {
		const struct shca_access access =
			shca_sgl_access(&sgl, seg, 0, min(shca_seg_length(seg), length),
					SHCA_LOCAL_WRITE);
		struct shca_span span;

		length -= access.length;
		if (!access.length || shca_mkey_resolve(&access, &span, &ignored))
			continue;
		if (shca_checked_region(&span, qp->check->check))
			shca_poison(qp, &span, SHCA_MAX_INSPECTED / count);
		shca_span_release(&span);
	}
}

/* Whether the next packet of @qp would begin a message at @peer, and take a receive there */
static bool is_next_at(const struct shca_qp *qp, const struct shca_qp *peer)
{
	return peer->state != MLX5_QP_STATE_ERR && peer->state >= MLX5_QP_STATE_RTR &&
	       peer->attr.dest_qpn == qp->obj.id && peer->resp.psn == qp->comp.psn &&
	       !peer->resp.in_message && !peer->resp.holds_recv && !shca_qp_tags(peer);
}

static bool has_fault_rules(const struct shca_qp *qp)
{
	return shca_faults_may_exist() &&
	       shca_faults_apply(shca_check_of(&qp->obj.subject), (u32)~SHCA_PACKET_FAULTS);
}

/*
 * On a card, time passes between the first byte of a SEND and its completion. shca copies a burst
 * at once, so the peer takes the receive early instead. Returns whether it has, for the oldest WQE.
 */
bool shca_poison_receive(struct shca_qp *qp)
{
	const struct shca_tracked *tracked = shca_first_unsent(qp);
	struct shca_why ignored __uninitialized;
	struct shca_qp *peer;
	bool is_taken;

	/* A fault rule for receives must see each message once. */
	if (!tracked || tracked->head != qp->sq.head || tracked->kind->is_local ||
	    tracked->kind->op != SHCA_OP_SEND || !tracked->length ||
	    qp->check->check->options & SHCA_CHECK_NO_POISON ||
	    has_fault_rules(qp))
		return false;

	peer = shca_peer_get(qp);
	if (!peer)
		return false;

	spin_lock(&peer->resp.lock);
	is_taken = !has_fault_rules(peer) && is_next_at(qp, peer) &&
		   !shca_recv_take(peer, &ignored);
	if (is_taken)
		poison_held_receive(peer, tracked->length);
	spin_unlock(&peer->resp.lock);
	shca_obj_put(&peer->obj);
	return is_taken;
}
