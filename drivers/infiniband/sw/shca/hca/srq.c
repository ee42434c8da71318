// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shared receive queues.
 */
#include "hca/srq.h"

const struct shca_class shca_srq_class = {
	.size = sizeof(struct shca_srq),
	.first_id = 1,
	.log_max = 18,
};

static const struct shca_rule srqc_rules[] = {
	/* An entry has a link and at least one segment. */
	SHCA_RANGE(srqc, log_rq_stride, 1, ilog2(SHCA_MAX_RECV_WQE_SIZE) - SHCA_LOG_MIN_STRIDE),
	SHCA_ABSENT(srqc, wq_signature),
	{}
};

enum shca_syndrome shca_create_srq(struct shca_command *cmd)
{
	const void *srqc = MLX5_ADDR_OF(create_srq_in, cmd->in, srq_context_entry);
	struct shca_srq *srq = container_of(cmd->obj, struct shca_srq, obj);
	struct shca_rq *rq = &srq->rq;
	__be32 *record;

	if (shca_check(cmd, srqc, srqc_rules))
		return cmd->why.syndrome;

	rq->pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(srqc, srqc, pd), "pd");
	if (!rq->pd)
		return cmd->why.syndrome;

	spin_lock_init(&srq->lock);
	rq->size = BIT(MLX5_GET(srqc, srqc, log_srq_size));
	rq->log_stride = MLX5_GET(srqc, srqc, log_rq_stride) + SHCA_LOG_MIN_STRIDE;
	rq->header = sizeof(struct mlx5_wqe_srq_next_seg);
	if (shca_use_queue(cmd, rq->size << rq->log_stride, false, &rq->ring, &record))
		return cmd->why.syndrome;

	rq->record = record;
	return 0;
}

enum shca_syndrome shca_query_srq(struct shca_command *cmd)
{
	void *srqc = MLX5_ADDR_OF(query_srq_out, cmd->out, srq_context_entry);
	struct shca_srq *srq = container_of(cmd->obj, struct shca_srq, obj);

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

enum shca_syndrome shca_arm_srq(struct shca_command *cmd)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(arm_rq_in, op_mod, MLX5_ARM_RQ_IN_OP_MOD_SRQ, MLX5_ARM_RQ_IN_OP_MOD_SRQ),
		{}
	};
	struct shca_srq *srq = container_of(cmd->obj, struct shca_srq, obj);
	u16 limit = MLX5_GET(arm_rq_in, cmd->in, lwm);

	if (shca_check(cmd, cmd->in, rules))
		return cmd->why.syndrome;
	if (limit >= srq->rq.size)
		return shca_refuse(cmd, FIELD, "lwm %u is outside 0 to %u",
				   limit, srq->rq.size - 1);

	spin_lock(&srq->lock);
	srq->limit = limit;
	spin_unlock(&srq->lock);
	return 0;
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
	srq->head = be16_to_cpu(READ_ONCE(link->next_wqe_index)) & (rq->size - 1);

	is_low = left < srq->limit;
	if (is_low)
		srq->limit = 0;
	spin_unlock(&srq->lock);

	if (is_low)
		shca_hca_raise(srq->obj.hca, MLX5_EVENT_TYPE_SRQ_RQ_LIMIT, srq->obj.id);
	return 0;
}
