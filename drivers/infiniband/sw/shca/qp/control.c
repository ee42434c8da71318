// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Commands that control a QP in ways that verbs cannot: flags, delays, steps and flushes.
 */
#include "qp/transport.h"

#define KNOWN_FLAGS	(SHCA_QP_DEFERRED | SHCA_QP_STEPPED | SHCA_QP_PROXY | SHCA_QP_LOW_LATENCY)

/* Every low-latency QP is checked before each run of another QP, so their number is limited. */
#define MAX_LOW_LATENCY_QPS	16

static enum shca_syndrome add_low_latency_qp(struct shca_command *cmd)
{
	struct xarray *qps = &cmd->hca->low_latency_qps;
	u32 held = 0, vacant = MAX_LOW_LATENCY_QPS;
	struct shca_obj *other;
	unsigned long number;

	xa_for_each(qps, number, other) {
		if (other == cmd->obj)
			return 0;
		held += uid_eq(other->user, cmd->obj->user);
		vacant--;
	}
	if (!vacant)
		return shca_refuse(cmd, LIMIT, "the adapter has its %u QPs of low latency",
				   MAX_LOW_LATENCY_QPS);
	if (!shca_is_within_share(held, vacant))
		return shca_refuse(cmd, LIMIT, "the user has its share of %u QPs of low latency",
				   MAX_LOW_LATENCY_QPS);
	if (xa_is_err(xa_store(qps, cmd->obj->id, cmd->obj, SHCA_GFP_CALLER)))
		return shca_refuse(cmd, NO_MEMORY, "no memory to list a QP of low latency");
	return 0;
}

enum shca_syndrome shca_set_qp_flags(struct shca_command *cmd)
{
	u32 delay_us = MLX5_GET(shca_in, cmd->in, argument);
	u16 flags = MLX5_GET(shca_in, cmd->in, op_mod);
	struct shca_qp *qp = shca_to_qp(cmd->obj);

	if (flags & ~KNOWN_FLAGS)
		return shca_refuse(cmd, UNSUPPORTED, "flags 0x%x are unknown",
				   flags & ~KNOWN_FLAGS);
	if (delay_us > SHCA_MAX_DELAY_US)
		return shca_refuse(cmd, FIELD, "delay_us %u is more than %u", delay_us,
				   SHCA_MAX_DELAY_US);
	if (delay_us && !(flags & SHCA_QP_DEFERRED))
		return shca_refuse(cmd, FIELD, "delay_us %u is for a deferred QP", delay_us);

	if (!(flags & SHCA_QP_LOW_LATENCY))
		xa_erase(&cmd->hca->low_latency_qps, qp->obj.id);
	else if (add_low_latency_qp(cmd))
		return cmd->why.syndrome;

	shca_qp_lock(qp);
	WRITE_ONCE(qp->flags, flags);
	qp->delay_us = delay_us;
	if (!(flags & SHCA_QP_STEPPED))
		WRITE_ONCE(qp->deferral.steps, 0);
	/* WQEs that have not begun start their delay again, with the new value. */
	qp->deferral.delayed_wqebbs = 0;
	if (qp->req.wait == SHCA_WAIT_DELAY)
		WRITE_ONCE(qp->req.wait, SHCA_WAIT_NONE);
	shca_qp_unlock(qp);
	shca_obj_uncache(&qp->obj);

	shca_qp_ring(&qp->obj, false);
	return 0;
}

/* Sets the injected delay for all user QPs of the adapter. */
enum shca_syndrome shca_set_delay(struct shca_command *cmd)
{
	WRITE_ONCE(cmd->hca->delay_us, MLX5_GET(shca_in, cmd->in, argument));
	return 0;
}

/* Lets a stepped QP run the given number of further WQEs. */
enum shca_syndrome shca_step_qp(struct shca_command *cmd)
{
	u32 count = MLX5_GET(shca_in, cmd->in, argument);
	struct shca_qp *qp = shca_to_qp(cmd->obj);

	if (!(qp->flags & SHCA_QP_STEPPED))
		return shca_refuse(cmd, STATE, "qp 0x%x is not stepped", qp->obj.id);

	spin_lock(&qp->req.lock);
	WRITE_ONCE(qp->deferral.steps, min_t(u64, (u64)qp->deferral.steps + count, U32_MAX));
	spin_unlock(&qp->req.lock);

	shca_qp_ring(&qp->obj, false);
	return 0;
}

/*
 * Marks the WQEs that are now posted to one queue for flushing, without changing the QP's state.
 * The transport flushes them once no message is in progress on that queue.
 */
enum shca_syndrome shca_flush_qp(struct shca_command *cmd)
{
	u32 queue = MLX5_GET(shca_in, cmd->in, argument);
	struct shca_qp *qp = shca_to_qp(cmd->obj);
	bool is_send = queue == SHCA_SEND_QUEUE;

	if (!is_send && queue != SHCA_RECEIVE_QUEUE)
		return shca_refuse(cmd, FIELD, "queue %u is neither of a QP's two", queue);
	if (is_send ? !qp->sq.cq : !qp->rq.size)
		return shca_refuse(cmd, STATE, "qp 0x%x has no %s queue of its own", qp->obj.id,
				   is_send ? "send" : "receive");
	/* Only commands enter or leave RESET, so this check needs no QP lock. */
	if (READ_ONCE(qp->state) == MLX5_QP_STATE_RST)
		return shca_refuse(cmd, QP_STATE, "qp 0x%x is in RESET", qp->obj.id);

	shca_qp_lock(qp);
	if (is_send) {
		WRITE_ONCE(qp->flush.wqebbs, min_t(u32, shca_sq_posted(&qp->sq), qp->sq.size));
	} else {
		qp->resp.flush_recvs = min_t(u32, shca_rq_posted(&qp->rq), qp->rq.size);
		WRITE_ONCE(qp->resp.is_flushing, true);
	}
	shca_qp_unlock(qp);

	shca_qp_ring(&qp->obj, false);
	return 0;
}
