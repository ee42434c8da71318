// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shared receive queues.
 */
#include <linux/slab.h>

#include "core/feature.h"
#include "diag/fault.h"
#include "mem/umem.h"
#include "queue/cq.h"
#include "queue/srq.h"

#define LOG_MAX_SRQS	18
#define LOG_MAX_STRIDE	ilog2(SHCA_MAX_RECV_WQE_SIZE)
/* An SRQ WQE holds a link to the next WQE and at least one data segment. */
#define LOG_MIN_STRIDE	(SHCA_LOG_MIN_STRIDE + 1)

/* SRQs and XRC SRQs share some command handlers, so the mailbox formats must agree. */
static_assert(MLX5_BYTE_OFF(query_srq_out, srq_context_entry) ==
	      MLX5_BYTE_OFF(query_xrc_srq_out, xrc_srq_context_entry));
static_assert(MLX5_BYTE_OFF(arm_rq_in, lwm) == MLX5_BYTE_OFF(arm_xrc_srq_in, lwm));

const struct shca_class shca_srq_class = {
	.size = sizeof(struct shca_srq),
	.first_id = 1,
	.log_max = LOG_MAX_SRQS,
};

const struct shca_class shca_xrc_srq_class = {
	.size = sizeof(struct shca_srq),
	.first_id = SHCA_FIRST_XRC_SRQN,
	.log_max = LOG_MAX_SRQS,
	.is_named_by_peers = true,
};

static void xrq_teardown(struct shca_obj *obj)
{
	kvfree(container_of(obj, struct shca_srq, obj)->tags);
}

const struct shca_class shca_xrq_class = {
	.teardown = xrq_teardown,
	.size = sizeof(struct shca_srq),
	.first_id = SHCA_FIRST_XRQN,
	.log_max = LOG_MAX_SRQS,
};

static struct shca_srq *srq_of(const struct shca_command *cmd)
{
	return container_of(cmd->obj, struct shca_srq, obj);
}

static enum shca_syndrome refuse_if_broken(struct shca_command *cmd)
{
	if (READ_ONCE(srq_of(cmd)->in_error))
		return shca_refuse(cmd, STATE, "srq 0x%x is in the error state", cmd->obj->id);
	return 0;
}

static enum shca_syndrome set_limit(struct shca_command *cmd, u16 limit)
{
	struct shca_srq *srq = srq_of(cmd);

	if (refuse_if_broken(cmd))
		return cmd->why.syndrome;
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
	__be32 *dbrec;

	rq->pd = shca_use(cmd, SHCA_OBJ_PD, pdn, "pd");
	if (!rq->pd)
		return cmd->why.syndrome;

	spin_lock_init(&srq->lock);
	rq->size = BIT(log_size);
	rq->log_stride = log_stride;
	rq->header = sizeof(struct mlx5_wqe_srq_next_seg);
	if (shca_use_queue(cmd, rq->size << log_stride, &rq->ring, &dbrec))
		return cmd->why.syndrome;

	rq->dbrec = dbrec;
	return set_limit(cmd, limit);
}

/* Also called for an XRC SRQ, whose context has these fields at the same offsets. */
enum shca_syndrome shca_create_srq(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(srqc, log_rq_stride, LOG_MIN_STRIDE - SHCA_LOG_MIN_STRIDE,
			   LOG_MAX_STRIDE - SHCA_LOG_MIN_STRIDE),
		SHCA_ABSENT(srqc, cont_srq),
		SHCA_NOT_PHYSICAL(srqc, rlky),
		{}
	};
	const void *srqc = MLX5_ADDR_OF(create_srq_in, cmd->in, srq_context_entry);

	srq_of(cmd)->has_signatures = MLX5_GET(srqc, srqc, wq_signature);
	return shca_check(cmd, srqc, limits) ?:
	       build(cmd, MLX5_GET(srqc, srqc, pd), MLX5_GET(srqc, srqc, log_srq_size),
		     MLX5_GET(srqc, srqc, log_rq_stride) + SHCA_LOG_MIN_STRIDE,
		     MLX5_GET(srqc, srqc, lwm));
}

static enum shca_syndrome use_cq(struct shca_command *cmd, u32 cqn, u32 user_index)
{
	struct shca_srq *srq = srq_of(cmd);

	srq->user_index = user_index;
	srq->cq = shca_use(cmd, SHCA_OBJ_CQ, cqn, "cqn");
	return srq->cq ? 0 : cmd->why.syndrome;
}

enum shca_syndrome shca_create_xrc_srq(struct shca_command *cmd)
{
	const void *ctx = MLX5_ADDR_OF(create_xrc_srq_in, cmd->in, xrc_srq_context_entry);
	bool by_number = MLX5_GET(xrc_srqc, ctx, user_index_equal_xrc_srqn);

	srq_of(cmd)->xrcd = shca_use_xrcd(cmd, MLX5_GET(xrc_srqc, ctx, xrcd));
	if (!srq_of(cmd)->xrcd)
		return cmd->why.syndrome;
	return use_cq(cmd, MLX5_GET(xrc_srqc, ctx, cqn),
		      by_number ? cmd->obj->id : MLX5_GET(xrc_srqc, ctx, user_index)) ?:
	       shca_create_srq(cmd);
}

static enum shca_syndrome build_from_wq(struct shca_command *cmd, const void *wq)
{
	static const struct shca_field limits[] = {
		SHCA_SUPPORTED(wq, wq_type, MLX5_WQ_TYPE_CYCLIC),
		SHCA_RANGE(wq, log_wq_sz, 0, SHCA_LOG_MAX_WQ_SIZE),
		SHCA_RANGE(wq, log_wq_stride, LOG_MIN_STRIDE, LOG_MAX_STRIDE),
		{}
	};

	srq_of(cmd)->has_signatures = MLX5_GET(wq, wq, wq_signature);
	srq_of(cmd)->is_cyclic = MLX5_GET(wq, wq, wq_type) == MLX5_WQ_TYPE_CYCLIC;
	return shca_check(cmd, wq, limits) ?:
	       build(cmd, MLX5_GET(wq, wq, pd), MLX5_GET(wq, wq, log_wq_sz),
		     MLX5_GET(wq, wq, log_wq_stride), MLX5_GET(wq, wq, lwm));
}

/* An RMP (receive memory pool) is an SRQ whose commands use a different context format. */
enum shca_syndrome shca_create_rmp(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(rmpc, state, MLX5_RMPC_STATE_RDY, MLX5_RMPC_STATE_RDY),
		SHCA_ABSENT(rmpc, basic_cyclic_rcv_wqe),
		{}
	};
	const void *rmpc = MLX5_ADDR_OF(create_rmp_in, cmd->in, ctx);

	return shca_check(cmd, rmpc, limits) ?: build_from_wq(cmd, MLX5_ADDR_OF(rmpc, rmpc, wq));
}

static enum shca_syndrome add_tags(struct shca_command *cmd, const void *context)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(tag_matching_topology_context, log_matching_list_sz, 1,
			   SHCA_LOG_MAX_TAGS),
		{}
	};
	u8 log_size = MLX5_GET(tag_matching_topology_context, context, log_matching_list_sz);

	if (shca_require(cmd, SHCA_FEATURE_TAG_MATCHING) || shca_check(cmd, context, limits))
		return cmd->why.syndrome;

	srq_of(cmd)->tags = shca_tags_create(log_size);
	if (!srq_of(cmd)->tags)
		return shca_refuse(cmd, NO_MEMORY, "no memory for %lu tags", BIT(log_size));
	return 0;
}

enum shca_syndrome shca_create_xrq(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(xrqc, state, MLX5_XRQC_STATE_GOOD, MLX5_XRQC_STATE_GOOD),
		SHCA_SUPPORTED(xrqc, topology, MLX5_XRQC_TOPOLOGY_TAG_MATCHING),
		SHCA_SUPPORTED(xrqc, offload, MLX5_XRQC_OFFLOAD_RNDV),
		SHCA_NOT_PHYSICAL(xrqc, rlkey),
		{}
	};
	const void *xrqc = MLX5_ADDR_OF(create_xrq_in, cmd->in, xrq_context);

	if (shca_check(cmd, xrqc, limits) ||
	    use_cq(cmd, MLX5_GET(xrqc, xrqc, cqn), MLX5_GET(xrqc, xrqc, user_index)) ||
	    build_from_wq(cmd, MLX5_ADDR_OF(xrqc, xrqc, wq)))
		return cmd->why.syndrome;
	if (!MLX5_GET(xrqc, xrqc, topology))
		return 0;
	return add_tags(cmd, MLX5_ADDR_OF(xrqc, xrqc, tag_matching_topology_context));
}

enum shca_syndrome shca_query_srq(struct shca_command *cmd)
{
	void *srqc = MLX5_ADDR_OF(query_srq_out, cmd->out, srq_context_entry);
	struct shca_srq *srq = srq_of(cmd);

	MLX5_SET(srqc, srqc, log_srq_size, ilog2(srq->rq.size));
	MLX5_SET(srqc, srqc, log_rq_stride, srq->rq.log_stride - SHCA_LOG_MIN_STRIDE);
	MLX5_SET(srqc, srqc, wq_signature, srq->has_signatures);
	MLX5_SET(srqc, srqc, pd, srq->rq.pd->id);
	if (srq->xrcd) {
		MLX5_SET(xrc_srqc, srqc, xrcd, srq->xrcd->id);
		MLX5_SET(xrc_srqc, srqc, cqn, srq->cq->obj.id);
		MLX5_SET(xrc_srqc, srqc, user_index, srq->user_index);
	}

	spin_lock(&srq->lock);
	MLX5_SET(srqc, srqc, state, srq->in_error ? MLX5_SRQC_STATE_ERROR : MLX5_SRQC_STATE_GOOD);
	MLX5_SET(srqc, srqc, lwm, srq->limit);
	MLX5_SET(srqc, srqc, wqe_cnt, shca_rq_posted(&srq->rq));
	spin_unlock(&srq->lock);
	return 0;
}

static void describe_wq(struct shca_srq *srq, void *wq)
{
	MLX5_SET(wq, wq, wq_type, srq->is_cyclic ? MLX5_WQ_TYPE_CYCLIC : MLX5_WQ_TYPE_LINKED_LIST);
	MLX5_SET(wq, wq, wq_signature, srq->has_signatures);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(srq->rq.size));
	MLX5_SET(wq, wq, log_wq_stride, srq->rq.log_stride);
	MLX5_SET(wq, wq, pd, srq->rq.pd->id);

	spin_lock(&srq->lock);
	MLX5_SET(wq, wq, lwm, srq->limit);
	MLX5_SET(wq, wq, hw_counter, srq->rq.taken);
	MLX5_SET(wq, wq, sw_counter, (u16)(srq->rq.taken + shca_rq_posted(&srq->rq)));
	spin_unlock(&srq->lock);
}

enum shca_syndrome shca_query_rmp(struct shca_command *cmd)
{
	void *rmpc = MLX5_ADDR_OF(query_rmp_out, cmd->out, rmp_context);
	struct shca_srq *srq = srq_of(cmd);

	MLX5_SET(rmpc, rmpc, state,
		 READ_ONCE(srq->in_error) ? MLX5_RMPC_STATE_ERR : MLX5_RMPC_STATE_RDY);
	describe_wq(srq, MLX5_ADDR_OF(rmpc, rmpc, wq));
	return 0;
}

static void describe_tags(struct shca_tags *tags, void *xrqc)
{
	void *context = MLX5_ADDR_OF(xrqc, xrqc, tag_matching_topology_context);

	MLX5_SET(xrqc, xrqc, topology, MLX5_XRQC_TOPOLOGY_TAG_MATCHING);
	MLX5_SET(tag_matching_topology_context, context, log_matching_list_sz, ilog2(tags->size));

	spin_lock(&tags->lock);
	MLX5_SET(tag_matching_topology_context, context, append_next_index, tags->next);
	MLX5_SET(tag_matching_topology_context, context, sw_phase_cnt, tags->sw_phase_cnt);
	MLX5_SET(tag_matching_topology_context, context, hw_phase_cnt, tags->hw_phase_cnt);
	spin_unlock(&tags->lock);
}

enum shca_syndrome shca_query_xrq(struct shca_command *cmd)
{
	void *xrqc = MLX5_ADDR_OF(query_xrq_out, cmd->out, xrq_context);
	struct shca_srq *srq = srq_of(cmd);

	MLX5_SET(xrqc, xrqc, state,
		 READ_ONCE(srq->in_error) ? MLX5_XRQC_STATE_ERROR : MLX5_XRQC_STATE_GOOD);
	MLX5_SET(xrqc, xrqc, cqn, srq->cq->obj.id);
	MLX5_SET(xrqc, xrqc, user_index, srq->user_index);
	describe_wq(srq, MLX5_ADDR_OF(xrqc, xrqc, wq));
	if (srq->tags)
		describe_tags(srq->tags, xrqc);
	return 0;
}

enum shca_syndrome shca_arm_srq(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(arm_rq_in, op_mod, MLX5_ARM_RQ_IN_OP_MOD_SRQ, MLX5_ARM_RQ_IN_OP_MOD_SRQ),
		{}
	};

	return shca_check(cmd, cmd->in, limits) ?:
	       set_limit(cmd, MLX5_GET(arm_rq_in, cmd->in, lwm));
}

enum shca_syndrome shca_arm_xrq(struct shca_command *cmd)
{
	return set_limit(cmd, MLX5_GET(arm_xrq_in, cmd->in, lwm));
}

enum shca_syndrome shca_modify_rmp(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(modify_rmp_in, rmp_state, MLX5_RMPC_STATE_RDY, MLX5_RMPC_STATE_RDY),
		{}
	};
	u8 state = MLX5_GET(modify_rmp_in, cmd->in, ctx.state);
	struct shca_srq *srq = srq_of(cmd);

	if (shca_check(cmd, cmd->in, limits) || refuse_if_broken(cmd))
		return cmd->why.syndrome;
	if (state != MLX5_RMPC_STATE_RDY && state != MLX5_RMPC_STATE_ERR)
		return shca_refuse(cmd, FIELD, "ctx.state %u is neither ready nor error", state);
	if (MLX5_GET(modify_rmp_in, cmd->in, bitmask.lwm) &&
	    set_limit(cmd, MLX5_GET(modify_rmp_in, cmd->in, ctx.wq.lwm)))
		return cmd->why.syndrome;

	if (state == MLX5_RMPC_STATE_ERR) {
		spin_lock(&srq->lock);
		WRITE_ONCE(srq->in_error, true);
		spin_unlock(&srq->lock);
	}
	return 0;
}

/*
 * Takes the next WQE, with the SRQ's lock held, and stores the result in @syndrome. Returns the
 * event that the caller must raise after unlocking, or 0.
 */
static u8 take(struct shca_srq *srq, u16 *slot, enum shca_syndrome *syndrome, struct shca_why *why)
{
	const struct mlx5_wqe_srq_next_seg *link;
	struct shca_rq *rq = &srq->rq;
	struct shca_effect effect;
	u16 left;

	if (srq->in_error) {
		*syndrome = shca_blame(why, SHCA_SYND_SRQ_ERROR,
				       "srq 0x%x is in the error state; destroy it and create another",
				       srq->obj.id);
		return 0;
	}

	if (shca_fault_fires(&effect, BIT(SHCA_FAULT_SRQ_ERROR), &srq->obj.hca->log,
			     &srq->obj.subject, 0))
		*syndrome = shca_blame(why, SHCA_SYND_SRQ_ERROR, "fault rule %u fails srq 0x%x",
				       effect.rule, srq->obj.id);
	else
		*syndrome = shca_rq_take(rq, &left, why);

	if (*syndrome && *syndrome != SHCA_SYND_RECV_EMPTY) {
		WRITE_ONCE(srq->in_error, true);
		return MLX5_EVENT_TYPE_SRQ_CATAS_ERROR;
	}
	if (*syndrome)
		return 0;

	/* Read the link now, because libmlx5 rewrites it when the WQE has completed. */
	*slot = srq->head;
	link = shca_mem_at(&rq->ring, *slot << rq->log_stride);
	srq->head = srq->is_cyclic ? *slot + 1 : be16_to_cpu(READ_ONCE(link->next_wqe_index));
	srq->head &= rq->size - 1;

	if (left >= srq->limit)
		return 0;
	srq->limit = 0;
	return MLX5_EVENT_TYPE_SRQ_RQ_LIMIT;
}

/*
 * Takes the next receive WQE, and stores its index in @slot. The caller owns the WQE until the
 * caller completes it.
 */
enum shca_syndrome shca_srq_take(struct shca_srq *srq, u16 *slot, struct shca_why *why)
{
	enum shca_syndrome syndrome;
	u8 event;

	spin_lock(&srq->lock);
	event = take(srq, slot, &syndrome, why);
	spin_unlock(&srq->lock);

	if (event)
		shca_hca_raise(srq->obj.hca, event, srq->obj.id);
	return syndrome;
}
