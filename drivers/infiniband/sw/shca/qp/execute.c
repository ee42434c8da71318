// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Executing a request that has arrived in sequence on a connected QP or a DC target.
 */
#include "mem/key_history.h"
#include "qp/check.h"
#include "qp/responder.h"

static const struct remote_op {
	const char *name;
	enum shca_access_flag flag;
	u8 counter;
} remote_ops[] = {
	[SHCA_OP_WRITE] = {
		"RDMA WRITE", SHCA_REMOTE_WRITE, SHCA_COUNTER(rx_write_requests) },
	[SHCA_OP_READ] = {
		"RDMA READ", SHCA_REMOTE_READ, SHCA_COUNTER(rx_read_requests) },
	[SHCA_OP_COMPARE_SWAP] = {
		"COMPARE AND SWAP", SHCA_REMOTE_ATOMIC, SHCA_COUNTER(rx_atomic_requests) },
	[SHCA_OP_FETCH_ADD] = {
		"FETCH AND ADD", SHCA_REMOTE_ATOMIC, SHCA_COUNTER(rx_atomic_requests) },
	[SHCA_OP_MASKED_COMPARE_SWAP] = {
		"MASKED COMPARE AND SWAP", SHCA_REMOTE_ATOMIC, SHCA_COUNTER(rx_atomic_requests) },
	[SHCA_OP_MASKED_FETCH_ADD] = {
		"MASKED FETCH AND ADD", SHCA_REMOTE_ATOMIC, SHCA_COUNTER(rx_atomic_requests) },
};

static enum shca_syndrome check_xrc(const struct shca_qp *qp, struct shca_why *why)
{
	if (!qp->xrcd || qp->resp.xrc_srq)
		return 0;
	return shca_blame(why, SHCA_SYND_XRC_SRQ,
			  "xrcd 0x%x has no SRQ 0x%x; set remote_srqn to the target's ibv_get_srq_num()",
			  qp->xrcd->id, qp->resp.srqn);
}

static __cold noinline enum shca_syndrome refuse_access(const struct shca_qp *qp,
							const struct shca_access *access,
							struct shca_why *why)
{
	if (qp->attr.has_no_resources && access->flag != SHCA_REMOTE_WRITE)
		return shca_blame(why, SHCA_SYND_QP_RIGHTS,
				  "%s arrived, and the QP's max_dest_rd_atomic is 0; set it to at least 1 in the move to RTR",
				  access->what);
	return shca_blame(why, SHCA_SYND_QP_RIGHTS,
			  "%s arrived, and the QP's qp_access_flags lack %s; add that flag in the move to INIT",
			  access->what, shca_access_names[access->flag]);
}

/* Fills in @access, and checks that the QP's access flags permit the operation. */
static enum shca_syndrome permit(struct shca_qp *qp, u8 op, u32 rkey, u64 va, u32 length,
				 struct shca_access *access, struct shca_why *why)
{
	*access = (struct shca_access) {
		.what = remote_ops[op].name,
		.by = &qp->resp.accessor,
		.pd = shca_responder_pd(qp),
		.address = va,
		.length = length,
		.key = rkey,
		.flag = remote_ops[op].flag,
	};

	if (qp->attr.access_flags & BIT(access->flag))
		return 0;
	return refuse_access(qp, access, why);
}

/* A zero-length operation needs no valid key, and leaves @span zeroed. */
static enum shca_syndrome resolve(const struct shca_access *access, struct shca_span *span,
				  struct shca_why *why)
{
	return access->length ? shca_mkey_resolve(access, span, why) : 0;
}

static inline enum shca_syndrome check_mtu(const struct shca_qp *qp, const struct shca_burst *burst,
					   struct shca_why *why)
{
	if (shca_burst_fits(burst, qp->attr.log_mtu))
		return 0;
	return shca_blame(why, SHCA_SYND_PACKET_LENGTH,
			  "a packet of %lu bytes arrived on a path with MTU %lu; give both QPs the same path_mtu",
			  min_t(unsigned long, burst->length, BIT(burst->log_mtu)),
			  BIT(qp->attr.log_mtu));
}

static enum shca_syndrome execute_send(struct shca_qp *qp, const struct shca_burst *burst,
				       struct shca_reply *reply, struct shca_why *why)
{
	/* A message that matches a tag takes no receive. */
	if (shca_qp_tags(qp))
		return check_mtu(qp, burst, why) ?: shca_recv_tagged(qp, burst, reply, why);

	return shca_recv_take(qp, why) ?: check_mtu(qp, burst, why) ?: shca_recv_send(qp, burst,
										      why);
}

static enum shca_syndrome execute_write(struct shca_qp *qp, const struct shca_burst *burst,
					struct shca_why *why)
{
	struct shca_responder *resp = &qp->resp;
	struct shca_cursor from = burst->payload;
	enum shca_syndrome syndrome;
	struct shca_access access;
	struct shca_span span = {};
	u32 left;

	if (burst->first) {
		resp->rkey = burst->rkey;
		resp->va = burst->va;
		resp->dma_length = burst->dma_length;
	}

	/*
	 * Check the whole rest of the WRITE, so that a WRITE that overruns its key writes
	 * nothing.
	 */
	left = resp->dma_length - resp->received;
	if (permit(qp, burst->op, resp->rkey, resp->va + resp->received, left, &access, why))
		return why->syndrome;
	/* A packet with immediate data takes its receive first, to report a failure there. */
	if (burst->has_imm && shca_is_reliable(qp->qp_type) &&
	    burst->length <= BIT(burst->log_mtu) && shca_recv_take(qp, why))
		return why->syndrome;
	if (check_mtu(qp, burst, why))
		return why->syndrome;
	if (burst->last ? burst->length != left : burst->length >= left)
		return shca_blame(why, SHCA_SYND_PACKET_LENGTH,
				  "RDMA WRITE %s %u bytes where %u are left",
				  burst->last ? "ends with" : "goes on after", burst->length, left);
	if (resolve(&access, &span, why))
		return why->syndrome;

	span.length = burst->length;
	syndrome = burst->has_imm ? shca_recv_take(qp, why) : 0;
	if (!syndrome && unlikely(qp->check))
		syndrome = shca_checked_write(qp, burst, &span, &access, why);
	else if (!syndrome)
		syndrome = shca_span_write(&span, &access, &from, burst->last, why);
	if (!syndrome && burst->has_imm)
		syndrome = shca_complete_recv(qp, burst, resp->dma_length, 0, why);
	shca_span_release(&span);
	return syndrome;
}

/*
 * Prepares the response to a READ. The responder's state does not change, so this also serves
 * duplicate READs. A READ that goes to the responder resources is only checked here.
 */
enum shca_syndrome shca_execute_read(struct shca_qp *qp, const struct shca_burst *burst,
				     struct shca_reply *reply, struct shca_why *why)
{
	bool is_deferred = reply->resources;
	struct shca_access access;

	if (burst->dma_length > (is_deferred ? BIT(SHCA_LOG_MAX_MESSAGE) : SHCA_MAX_BURST))
		return shca_blame(why, SHCA_SYND_PACKET_LENGTH,
				  "RDMA READ asks for %u bytes at once", burst->dma_length);
	if (check_xrc(qp, why) ||
	    permit(qp, burst->op, burst->rkey, burst->va, burst->dma_length, &access, why) ||
	    resolve(&access, &reply->data, why) ||
	    (!is_deferred && shca_span_flatten(&reply->data, &access, reply->bounce, why)))
		return why->syndrome;

	reply->burst.op = SHCA_OP_READ_RESPONSE;
	reply->burst.length = burst->dma_length;
	reply->burst.payload.span = &reply->data;
	return 0;
}

static enum shca_syndrome execute_atomic(struct shca_qp *qp, const struct shca_burst *burst,
					 struct shca_reply *reply, struct shca_why *why)
{
	bool is_short = burst->op >= SHCA_OP_MASKED_COMPARE_SWAP &&
			burst->dma_length == sizeof(u32);
	struct shca_access access;

	if (permit(qp, burst->op, burst->rkey, burst->va, is_short ? sizeof(u32) : sizeof(u64),
		   &access, why) ||
	    shca_atomic(&access, burst, &reply->burst.swap_add, why))
		return why->syndrome;

	reply->burst.op = SHCA_OP_ATOMIC_ACK;
	return 0;
}

/* Rewrites the reason for a refused rkey according to who sent it. Returns the syndrome. */
static __cold noinline enum shca_syndrome
consider_sender(const struct shca_qp *qp, const struct shca_burst *burst, struct shca_why *why)
{
	const struct shca_owner *sender = burst->was_queued ? NULL : burst->sender.owner;
	enum shca_syndrome syndrome = why->syndrome;

	if (syndrome != SHCA_SYND_RKEY_UNKNOWN && syndrome != SHCA_SYND_RKEY_PD)
		return syndrome;

	if (shca_is_from_other_user(qp, burst)) {
		/* The rkey and the address belong to another user's MR, so leave them out. */
		if (syndrome == SHCA_SYND_RKEY_UNKNOWN)
			shca_blame(why, syndrome, "another user's request names an unknown rkey");
	} else if (sender && sender != qp->obj.subject.owner && burst->first &&
		   burst->op != SHCA_OP_SEND && shca_owner_has_key(sender, burst->rkey)) {
		shca_blame(why, syndrome,
			   "%s of %u bytes names rkey 0x%x, which is the sender's own; use the rkey of an MR that the responder has registered",
			   remote_ops[burst->op].name, burst->dma_length, burst->rkey);
	}
	return syndrome;
}

/**
 * shca_execute() - execute a burst that has the expected PSN
 * @qp: the responder
 * @burst: the request
 * @reply: receives the response, if the request is a READ or an atomic
 * @why: receives the reason for a failure
 *
 * Return: 0 after advancing the expected PSN, or a syndrome with the expected PSN unchanged.
 */
enum shca_syndrome shca_execute(struct shca_qp *qp, const struct shca_burst *burst,
				struct shca_reply *reply, struct shca_why *why)
{
	struct shca_responder *resp = &qp->resp;
	enum shca_syndrome syndrome;
	u32 length = burst->length;

	lockdep_assert_held(&resp->lock);

	if (unlikely(qp->check))
		shca_place_late_write(qp->check->late_write);
	if (check_xrc(qp, why))
		return why->syndrome;
	if (burst->first == resp->in_message || (!burst->first && burst->op != resp->op))
		return shca_blame(why, SHCA_SYND_PACKET_ORDER, "the packet %s",
				  burst->first ? "begins a message inside another" :
						 "continues a message that was not begun");
	if (shca_has_response(burst->op) && unlikely(reply->resources) &&
	    shca_resources_are_full(qp, reply->resources))
		return shca_blame(why, SHCA_SYND_RD_ATOMIC_DEPTH,
				  "%s arrived, and max_dest_rd_atomic allows only %lu at a time; lower the sender's max_rd_atomic to that",
				  remote_ops[burst->op].name, BIT(qp->attr.log_rra_max));
	if (burst->first)
		resp->received = 0;

	switch (burst->op) {
	case SHCA_OP_SEND:
		syndrome = execute_send(qp, burst, reply, why);
		break;
	case SHCA_OP_WRITE:
		syndrome = execute_write(qp, burst, why);
		break;
	case SHCA_OP_READ:
		/* A READ consumes one PSN for each packet of its response. */
		length = burst->dma_length;
		syndrome = shca_execute_read(qp, burst, reply, why);
		break;
	default:
		syndrome = execute_atomic(qp, burst, reply, why);
		break;
	}
	if (syndrome)
		return consider_sender(qp, burst, why);

	if (shca_has_response(burst->op))
		resp->latest = (struct shca_saved_request) {
			burst->va, reply->burst.swap_add, burst->rkey, burst->dma_length,
			burst->psn, burst->op
		};
	if (burst->last && burst->op != SHCA_OP_SEND)
		shca_counters_inc(shca_qp_counters(qp), remote_ops[burst->op].counter);
	resp->psn = shca_psn_add(burst->psn, shca_packets(length, qp->attr.log_mtu));
	resp->received += burst->length;
	resp->msn += burst->last;
	resp->op = burst->op;
	resp->in_message = !burst->last;
	return 0;
}
