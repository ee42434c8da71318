// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Taking a receive WQE, and placing a message in it.
 */
#include <rdma/ib_pack.h>

#include "diag/fault.h"
#include "fabric/wire.h"
#include "qp/responder.h"

static bool fault_fires(const struct shca_qp *qp, enum shca_fault_kind kind,
			struct shca_effect *effect)
{
	return shca_fault_fires(effect, BIT(kind), &qp->obj.hca->log, &qp->obj.subject, 0);
}

/*
 * Takes a receive from the QP's own queue. If @may_skip is set and two are posted, takes the
 * second, and leaves the first for the next call.
 */
enum shca_syndrome shca_take_own_recv(struct shca_qp *qp, bool may_skip, struct shca_why *why)
{
	struct shca_responder *resp = &qp->resp;
	u16 left;

	resp->slot = qp->rq.taken;
	if (shca_rq_take(&qp->rq, &left, why))
		return why->syndrome;

	if (unlikely(resp->has_skipped)) {
		resp->slot--;
		resp->has_skipped = false;
	} else if (unlikely(may_skip) && left) {
		resp->slot++;
		resp->has_skipped = true;
	}
	return 0;
}

/* Takes the next receive, unless one is still held, for example after a lost UC message. */
enum shca_syndrome shca_recv_take(struct shca_qp *qp, struct shca_why *why)
{
	struct shca_srq *srq = shca_responder_srq(qp);
	struct shca_responder *resp = &qp->resp;
	enum shca_syndrome syndrome;
	struct shca_effect effect;

	lockdep_assert_held(&resp->lock);

	if (resp->holds_recv)
		return 0;
	if (unlikely(resp->is_flushing))
		return shca_blame(why, SHCA_SYND_RECV_EMPTY, "its receives are being flushed");
	if (fault_fires(qp, SHCA_FAULT_RNR, &effect))
		return shca_blame(why, SHCA_SYND_RECV_EMPTY, "fault rule %u hides its receives",
				  effect.rule);

	if (srq)
		syndrome = shca_srq_take(srq, &resp->slot, why);
	else
		syndrome = shca_take_own_recv(qp, qp->attr.dp_ordering == SHCA_OOO_ALL, why);
	if (syndrome)
		return syndrome;

	resp->holds_recv = true;
	shca_qp_publish_responder(qp);
	if (!fault_fires(qp, SHCA_FAULT_RECEIVE, &effect))
		return 0;

	resp->forced_status = effect.status;
	return shca_blame(why, SHCA_SYND_INJECTED, "fault rule %u fails the receive", effect.rule);
}

/* Copies the scatter list of the held receive to @segs, and returns its capacity in bytes. */
__always_inline u64 shca_recv_fetch(struct shca_qp *qp, struct mlx5_wqe_data_seg *segs,
				    struct shca_sgl *sgl)
{
	return shca_rq_fetch(shca_responder_rq(qp), qp->resp.slot, &qp->resp.accessor, segs, sgl);
}

static enum shca_syndrome place_grh(const struct shca_sgl *sgl, const struct shca_burst *burst,
				    struct shca_why *why)
{
	union rdma_network_hdr grh;
	const struct shca_span span = { .bytes = &grh, .length = sizeof(grh) };
	const struct shca_cursor from = { .span = &span };

	shca_wire_grh(burst, &grh);
	return shca_scatter(sgl, 0, from, sizeof(grh), false, why);
}

/*
 * Places the payload of @burst at @offset in the receive that is held. If the payload is left for
 * the CQE instead, @format receives a SHCA_CQE_DATA flag, and otherwise 0. The offset of a datagram
 * is never 0, so a datagram always goes to memory.
 */
static enum shca_syndrome place(struct shca_qp *qp, const struct shca_burst *burst, u32 offset,
				u8 *format, struct shca_why *why)
{
	struct mlx5_wqe_data_seg segs[SHCA_MAX_RECV_WQE_SIZE / MLX5_SEND_WQE_DS] __uninitialized;
	u64 end = (u64)offset + burst->length;
	bool is_datagram = qp->qp_type == SHCA_UD;
	struct shca_sgl sgl;
	u64 capacity;

	capacity = min(shca_recv_fetch(qp, segs, &sgl), BIT_ULL(SHCA_LOG_MAX_MESSAGE));
	if (end > capacity)
		return shca_blame(why, SHCA_SYND_RECV_TOO_SHORT,
				  "a message of %s%llu bytes%s does not fit a receive of %llu; post a longer receive",
				  burst->last ? "" : "more than ", end,
				  is_datagram ? ", 40 of them for the GRH," : "", capacity);

	*format = offset || !burst->last ? 0 : shca_cqe_format(qp, burst->length);
	if (*format && shca_sgl_allows_cqe_data(&sgl, burst->length))
		return 0;

	*format = 0;
	if (is_datagram && burst->path.global && place_grh(&sgl, burst, why))
		return why->syndrome;
	return shca_scatter(&sgl, offset, burst->payload, burst->length, burst->last, why);
}

/*
 * Invalidates the key that a SEND with Invalidate names. Call this only after a buffer has been
 * found for the message, so that a message that gets an RNR NAK invalidates nothing.
 */
enum shca_syndrome shca_send_invalidate(struct shca_qp *qp, const struct shca_burst *burst,
					struct shca_why *why)
{
	if (!burst->has_inv)
		return 0;
	return shca_mkey_invalidate(shca_responder_pd(qp), qp->obj.id, be32_to_cpu(burst->imm),
				    why);
}

/* Places @burst in the held receive, and completes the receive if the message ends. */
enum shca_syndrome shca_recv_send(struct shca_qp *qp, const struct shca_burst *burst,
				  struct shca_why *why)
{
	u32 offset = qp->resp.received;
	u8 format = 0;

	if (place(qp, burst, offset, &format, why) || shca_send_invalidate(qp, burst, why))
		return why->syndrome;
	return burst->last ? shca_complete_recv(qp, burst, offset + burst->length, format, why) : 0;
}

/* Receives a datagram. The buffer starts with space for a GRH, even if the packet has none. */
enum shca_syndrome shca_recv_datagram(struct shca_qp *qp, const struct shca_burst *burst,
				      struct shca_why *why)
{
	u8 format;

	return shca_recv_take(qp, why) ?:
	       place(qp, burst, IB_GRH_BYTES, &format, why) ?:
	       shca_complete_recv(qp, burst, IB_GRH_BYTES + burst->length, 0, why);
}
