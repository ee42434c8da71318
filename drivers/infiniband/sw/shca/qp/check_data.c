// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * How a checked QP treats data in the least convenient legal way: poison, late placement, and
 * placement out of order.
 */
#include <linux/delay.h>

#include "diag/fault.h"
#include "qp/check.h"
#include "qp/responder.h"

/* The end of a WRITE that overtakes the rest, and the time by which it does */
#define TAIL_SIZE		64
#define TAIL_LEAD_US		20

/* After a QP's first messages, only one WRITE in REORDER_INTERVAL is placed out of order. */
#define NUM_REORDERED		128
#define REORDER_INTERVAL	16

static struct shca_span part_of(const struct shca_span *span, u32 offset, u32 length)
{
	return (struct shca_span) { span->mem, .offset = span->offset + offset, .length = length };
}

/* Cuts @span into at most @limit bytes, from both of its ends. The second part can be empty. */
static void sample(const struct shca_span *span, u32 limit, struct shca_span parts[2])
{
	u32 tail = span->length > limit ? limit / 2 : 0;

	parts[0] = part_of(span, 0, tail ?: span->length);
	parts[1] = part_of(span, span->length - tail, tail);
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
	    static_branch_unlikely(&shca_has_faults))
		return false;

	peer = shca_peer_get(qp);
	if (!peer)
		return false;

	spin_lock(&peer->resp.lock);
	is_taken = is_next_at(qp, peer) && !shca_recv_take(peer, &ignored);
	if (is_taken)
		poison_held_receive(peer, tracked->length);
	spin_unlock(&peer->resp.lock);
	shca_obj_put(&peer->obj);
	return is_taken;
}

/*
 * Places the WRITE that @qp holds, if there is one. This must happen before the QP's next request,
 * and before the key is destroyed or changed.
 */
void shca_place_late_write(struct shca_qp *qp)
{
	struct shca_late_write *late = &qp->check->late_write;
	const struct shca_span data = { .bytes = late->bytes, .length = late->length };
	const struct shca_access access = {
		"RDMA WRITE", &qp->resp.accessor, qp->pd, late->address, late->length, late->rkey,
		SHCA_REMOTE_WRITE
	};
	struct shca_why ignored __uninitialized;
	struct shca_cursor from = { &data };
	struct shca_span span;

	lockdep_assert_held(&qp->resp.lock);

	late->length = 0;
	if (!data.length || shca_mkey_resolve(&access, &span, &ignored))
		return;

	shca_span_write(&span, &access, &from, true, &ignored);
	shca_span_release(&span);
}

static void shca_late_write_work(struct work_struct *work)
{
	struct shca_qp *qp = container_of(work, struct shca_qp_check, late_write.work)->qp;

	spin_lock(&qp->resp.lock);
	shca_place_late_write(qp);
	spin_unlock(&qp->resp.lock);
}

static enum hrtimer_restart shca_late_write_timer(struct hrtimer *timer)
{
	queue_work(shca_wq, &container_of(timer, struct shca_late_write, timer)->work);
	return HRTIMER_NORESTART;
}

void shca_late_write_init(struct shca_qp_check *state)
{
	INIT_WORK(&state->late_write.work, shca_late_write_work);
	hrtimer_setup(&state->late_write.timer, shca_late_write_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL);
}

static void hold_end(struct shca_qp *qp, const struct shca_span *span,
		     const struct shca_access *access, struct shca_cursor from)
{
	struct shca_late_write *late = &qp->check->late_write;
	u32 length = min_t(u32, span->length, SHCA_LATE_WRITE_SIZE);
	const struct shca_span front = part_of(span, 0, span->length - length);

	shca_copy(&front, &from, false);
	shca_copy(&(struct shca_span) { .bytes = late->bytes, .length = length }, &from, false);
	late->address = access->address + front.length;
	late->rkey = access->key;
	late->length = length;
	hrtimer_start(&late->timer, shca_check_late_ns(qp, qp->resp.msn, qp->resp.msn),
		      HRTIMER_MODE_REL);
}

static void place_tail_first(const struct shca_span *span, struct shca_cursor from)
{
	const struct shca_span front = part_of(span, 0, span->length - TAIL_SIZE);
	const struct shca_span tail = part_of(span, front.length, TAIL_SIZE);

	shca_copy(&tail, &(struct shca_cursor) { from.span, from.offset + front.length }, true);
	udelay(TAIL_LEAD_US);
	shca_copy(&front, &from, false);
}

/* Places a burst of a WRITE in @span, for a QP that has a check. */
enum shca_syndrome shca_checked_write(struct shca_qp *qp, const struct shca_burst *burst,
				      const struct shca_span *span,
				      const struct shca_access *access, struct shca_why *why)
{
	const struct shca_region *region = shca_checked_region(span, qp->check->check);
	struct shca_cursor from = burst->payload;
	u32 msn = qp->resp.msn;

	if (!region || !burst->last || !shca_qp_is_checked(qp))
		return shca_span_write(span, access, &from, burst->last, why);

	if (qp->check->late_write.bytes && !burst->has_imm)
		hold_end(qp, span, access, from);
	else if (region->is_relaxed && span->length > TAIL_SIZE &&
		 (msn < NUM_REORDERED || !(shca_check_choice(qp, msn) % REORDER_INTERVAL)))
		place_tail_first(span, from);
	else
		shca_copy(span, &from, true);
	return 0;
}
