// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shared receive queues.
 */
#include "hca/srq.h"

#define LOG_MAX_SRQS	18
#define LOG_MAX_STRIDE	ilog2(SHCA_MAX_RECV_WQE_SIZE)
/* An entry has a link and at least one segment. */
#define LOG_MIN_STRIDE	(SHCA_LOG_MIN_STRIDE + 1)

/* One field can name a queue of any kind, so each kind has its own range of numbers. */
const struct shca_class shca_srq_class = {
	.size = sizeof(struct shca_srq),
	.first_id = 1,
	.log_max = LOG_MAX_SRQS,
};

const struct shca_class shca_xrc_srq_class = {
	.size = sizeof(struct shca_srq),
	.first_id = 0x100000,
	.log_max = LOG_MAX_SRQS,
	.context = MLX5_BYTE_OFF(create_xrc_srq_in, xrc_srq_context_entry),
};

const struct shca_class shca_xrq_class = {
	.size = sizeof(struct shca_srq),
	.first_id = 0x200000,
	.log_max = LOG_MAX_SRQS,
	.context = MLX5_BYTE_OFF(create_xrq_in, xrq_context),
};

struct shca_srq *shca_use_any_srq(struct shca_command *cmd, u32 id, const char *field)
{
	enum shca_obj_type type = SHCA_OBJ_SRQ;

	if (id >= shca_xrq_class.first_id)
		type = SHCA_OBJ_XRQ;
	else if (id >= shca_xrc_srq_class.first_id)
		type = SHCA_OBJ_XRC_SRQ;
	return shca_use(cmd, type, id, field);
}

static struct shca_srq *srq_of(const struct shca_command *cmd)
{
	return container_of(cmd->obj, struct shca_srq, obj);
}

static enum shca_syndrome set_limit(struct shca_command *cmd, u16 limit)
{
	struct shca_srq *srq = srq_of(cmd);

	if (limit >= srq->rq.size)
		return shca_refuse(cmd, FIELD, "lwm %u is outside 0 to %u",
				   limit, srq->rq.size - 1);

	spin_lock(&srq->lock);
	srq->limit = limit;
	spin_unlock(&srq->lock);
	return 0;
}

static enum shca_syndrome build(struct shca_command *cmd, u32 pdn, u8 log_size, u8 log_stride,
				u16 limit)
{
	struct shca_srq *srq = srq_of(cmd);
	struct shca_rq *rq = &srq->rq;
	__be32 *record;

	rq->pd = shca_use(cmd, SHCA_OBJ_PD, pdn, "pd");
	if (!rq->pd)
		return cmd->why.syndrome;

	spin_lock_init(&srq->lock);
	rq->size = BIT(log_size);
	rq->log_stride = log_stride;
	rq->header = sizeof(struct mlx5_wqe_srq_next_seg);
	if (shca_use_queue(cmd, rq->size << log_stride, SHCA_FOR_READING, &rq->ring, &record))
		return cmd->why.syndrome;

	rq->record = record;
	return set_limit(cmd, limit);
}

/* The context of an XRC SRQ has these fields in the same places. */
enum shca_syndrome shca_create_srq(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(srqc, log_rq_stride, LOG_MIN_STRIDE - SHCA_LOG_MIN_STRIDE,
			   LOG_MAX_STRIDE - SHCA_LOG_MIN_STRIDE),
		SHCA_ABSENT(srqc, wq_signature),
		SHCA_ABSENT(srqc, cont_srq),
		SHCA_NOT_PHYSICAL(srqc, rlky),
		{}
	};
	const void *srqc = MLX5_ADDR_OF(create_srq_in, cmd->in, srq_context_entry);

	return shca_check(cmd, srqc, rules) ?:
	       build(cmd, MLX5_GET(srqc, srqc, pd), MLX5_GET(srqc, srqc, log_srq_size),
		     MLX5_GET(srqc, srqc, log_rq_stride) + SHCA_LOG_MIN_STRIDE,
		     MLX5_GET(srqc, srqc, lwm));
}

enum shca_syndrome shca_create_xrc_srq(struct shca_command *cmd)
{
	const void *ctx = MLX5_ADDR_OF(create_xrc_srq_in, cmd->in, xrc_srq_context_entry);

	if (!shca_use(cmd, SHCA_OBJ_XRCD, MLX5_GET(xrc_srqc, ctx, xrcd), "xrcd") ||
	    !shca_use(cmd, SHCA_OBJ_CQ, MLX5_GET(xrc_srqc, ctx, cqn), "cqn"))
		return cmd->why.syndrome;
	return shca_create_srq(cmd);
}

static enum shca_syndrome build_from_wq(struct shca_command *cmd, const void *wq)
{
	static const struct shca_rule rules[] = {
		SHCA_SUPPORTED(wq, wq_type, MLX5_WQ_TYPE_CYCLIC),
		SHCA_RANGE(wq, log_wq_sz, 0, SHCA_LOG_MAX_WQ_SIZE),
		SHCA_RANGE(wq, log_wq_stride, LOG_MIN_STRIDE, LOG_MAX_STRIDE),
		SHCA_ABSENT(wq, wq_signature),
		{}
	};

	srq_of(cmd)->is_cyclic = MLX5_GET(wq, wq, wq_type) == MLX5_WQ_TYPE_CYCLIC;
	return shca_check(cmd, wq, rules) ?:
	       build(cmd, MLX5_GET(wq, wq, pd), MLX5_GET(wq, wq, log_wq_sz),
		     MLX5_GET(wq, wq, log_wq_stride), MLX5_GET(wq, wq, lwm));
}

/* An RMP is an SRQ that is described by another context. */
enum shca_syndrome shca_create_rmp(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(rmpc, state, MLX5_RMPC_STATE_RDY, MLX5_RMPC_STATE_RDY),
		SHCA_ABSENT(rmpc, basic_cyclic_rcv_wqe),
		{}
	};
	const void *rmpc = MLX5_ADDR_OF(create_rmp_in, cmd->in, ctx);

	return shca_check(cmd, rmpc, rules) ?: build_from_wq(cmd, MLX5_ADDR_OF(rmpc, rmpc, wq));
}

enum shca_syndrome shca_create_xrq(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(xrqc, state, MLX5_XRQC_STATE_GOOD, MLX5_XRQC_STATE_GOOD),
		SHCA_ABSENT(xrqc, topology),
		SHCA_ABSENT(xrqc, offload),
		SHCA_NOT_PHYSICAL(xrqc, rlkey),
		{}
	};
	const void *xrqc = MLX5_ADDR_OF(create_xrq_in, cmd->in, xrq_context);

	if (shca_check(cmd, xrqc, rules) ||
	    !shca_use(cmd, SHCA_OBJ_CQ, MLX5_GET(xrqc, xrqc, cqn), "cqn"))
		return cmd->why.syndrome;
	return build_from_wq(cmd, MLX5_ADDR_OF(xrqc, xrqc, wq));
}

enum shca_syndrome shca_query_srq(struct shca_command *cmd)
{
	void *srqc = MLX5_ADDR_OF(query_srq_out, cmd->out, srq_context_entry);
	struct shca_srq *srq = srq_of(cmd);

	MLX5_SET(srqc, srqc, state, MLX5_SRQC_STATE_GOOD);
	MLX5_SET(srqc, srqc, log_srq_size, ilog2(srq->rq.size));
	MLX5_SET(srqc, srqc, log_rq_stride, srq->rq.log_stride - SHCA_LOG_MIN_STRIDE);
	MLX5_SET(srqc, srqc, pd, srq->rq.pd->id);

	spin_lock(&srq->lock);
	MLX5_SET(srqc, srqc, lwm, srq->limit);
	MLX5_SET(srqc, srqc, wqe_cnt, shca_rq_posted(&srq->rq));
	spin_unlock(&srq->lock);
	return 0;
}

enum shca_syndrome shca_query_rmp(struct shca_command *cmd)
{
	void *rmpc = MLX5_ADDR_OF(query_rmp_out, cmd->out, rmp_context);
	void *wq = MLX5_ADDR_OF(rmpc, rmpc, wq);
	struct shca_srq *srq = srq_of(cmd);

	MLX5_SET(rmpc, rmpc, state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(wq, wq, wq_type, srq->is_cyclic ? MLX5_WQ_TYPE_CYCLIC : MLX5_WQ_TYPE_LINKED_LIST);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(srq->rq.size));
	MLX5_SET(wq, wq, log_wq_stride, srq->rq.log_stride);
	MLX5_SET(wq, wq, pd, srq->rq.pd->id);

	spin_lock(&srq->lock);
	MLX5_SET(wq, wq, lwm, srq->limit);
	MLX5_SET(wq, wq, hw_counter, srq->rq.taken);
	MLX5_SET(wq, wq, sw_counter, (u16)(srq->rq.taken + shca_rq_posted(&srq->rq)));
	spin_unlock(&srq->lock);
	return 0;
}

enum shca_syndrome shca_arm_srq(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(arm_rq_in, op_mod, MLX5_ARM_RQ_IN_OP_MOD_SRQ, MLX5_ARM_RQ_IN_OP_MOD_SRQ),
		{}
	};

	return shca_check(cmd, cmd->in, rules) ?: set_limit(cmd, MLX5_GET(arm_rq_in, cmd->in, lwm));
}

enum shca_syndrome shca_modify_rmp(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(modify_rmp_in, rmp_state, MLX5_RMPC_STATE_RDY, MLX5_RMPC_STATE_RDY),
		SHCA_RULE(modify_rmp_in, ctx.state, UNSUPPORTED, MLX5_RMPC_STATE_RDY,
			  MLX5_RMPC_STATE_RDY),
		{}
	};

	if (shca_check(cmd, cmd->in, rules))
		return cmd->why.syndrome;
	if (!MLX5_GET(modify_rmp_in, cmd->in, bitmask.lwm))
		return 0;
	return set_limit(cmd, MLX5_GET(modify_rmp_in, cmd->in, ctx.wq.lwm));
}

/* Takes the next receive. The entry in @slot is the caller's until it completes it. */
enum shca_syndrome shca_srq_take(struct shca_srq *srq, u16 *slot, struct shca_why *why)
{
	const struct mlx5_wqe_srq_next_seg *link;
	struct shca_rq *rq = &srq->rq;
	bool is_low;
	u16 left;

	spin_lock(&srq->lock);
	if (shca_rq_take(rq, &left, why)) {
		spin_unlock(&srq->lock);
		return why->syndrome;
	}

	/* Follow the link now: the library rewrites it once the entry completes. */
	*slot = srq->head;
	link = shca_mem_at(&rq->ring, *slot << rq->log_stride);
	srq->head = srq->is_cyclic ? *slot + 1 : be16_to_cpu(READ_ONCE(link->next_wqe_index));
	srq->head &= rq->size - 1;

	is_low = left < srq->limit;
	if (is_low)
		srq->limit = 0;
	spin_unlock(&srq->lock);

	if (is_low)
		shca_hca_raise(srq->obj.hca, MLX5_EVENT_TYPE_SRQ_RQ_LIMIT, srq->obj.id);
	return 0;
}
