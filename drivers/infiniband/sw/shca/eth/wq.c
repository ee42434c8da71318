// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What SQs and RQs have in common: their states, and the CQEs and events of their failures.
 */
#include "eth/eth.h"
#include "eth/wq.h"
#include "mem/umem.h"

/* An SQ context and an RQ context have their common fields at the same offsets. */
static_assert(__mlx5_bit_off(sqc, state) == __mlx5_bit_off(rqc, state) &&
	      __mlx5_bit_off(sqc, cqn) == __mlx5_bit_off(rqc, cqn) &&
	      __mlx5_bit_off(sqc, user_index) == __mlx5_bit_off(rqc, user_index));

static struct shca_wq *wq_of(const struct shca_command *cmd)
{
	return container_of(cmd->obj, struct shca_wq, obj);
}

static struct shca_page_request *page_request(struct shca_accessor *by)
{
	return &by->pages;
}

static void push_cqe(const struct shca_accessor *by, const struct mlx5_cqe64 *cqe)
{
	shca_cq_push(container_of(by, struct shca_wq, accessor)->cq, cqe, true);
}

/* @ctx is the context in the command that creates the queue. */
enum shca_syndrome shca_wq_init(struct shca_command *cmd, const void *ctx)
{
	struct shca_wq *wq = wq_of(cmd);

	wq->user_index = MLX5_GET(sqc, ctx, user_index);
	wq->accessor = (struct shca_accessor) { &wq->obj, page_request, push_cqe };
	wq->cq = shca_use(cmd, SHCA_OBJ_CQ, MLX5_GET(sqc, ctx, cqn), "cqn");
	return wq->cq ? 0 : cmd->why.syndrome;
}

/* Gets the PD, the ring and the doorbell record that the WQ context @wq names. */
enum shca_syndrome shca_wq_use_ring(struct shca_command *cmd, const void *wq,
				    const struct shca_obj **pd, struct shca_mem *ring,
				    __be32 **dbrec)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(wq, log_wq_sz, 0, SHCA_LOG_MAX_WQ_SIZE),
		SHCA_RANGE(wq, log_wq_stride, SHCA_LOG_MIN_STRIDE, ilog2(SHCA_MAX_RECV_WQE_SIZE)),
		SHCA_ABSENT(wq, wq_signature),
		{}
	};

	if (shca_check(cmd, wq, limits))
		return cmd->why.syndrome;

	*pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(wq, wq, pd), "pd");
	if (!*pd)
		return cmd->why.syndrome;
	return shca_use_queue(cmd,
			      BIT(MLX5_GET(wq, wq, log_wq_sz) + MLX5_GET(wq, wq, log_wq_stride)),
			      ring, dbrec);
}

/* Runs @modify with the lock of the command's queue held. */
enum shca_syndrome shca_wq_modify(struct shca_command *cmd, shca_handler_fn *modify)
{
	enum shca_syndrome syndrome;

	spin_lock(&wq_of(cmd)->lock);
	syndrome = modify(cmd);
	spin_unlock(&wq_of(cmd)->lock);
	return syndrome;
}

/* Checks MODIFY_SQ or MODIFY_RQ, whose common fields have the same offsets. */
enum shca_syndrome shca_wq_check_modify(struct shca_command *cmd, u64 modifiable)
{
	u64 bitmask = MLX5_GET64(modify_sq_in, cmd->in, modify_bitmask);
	u32 from = MLX5_GET(modify_sq_in, cmd->in, sq_state);
	u32 to = MLX5_GET(modify_sq_in, cmd->in, ctx.state);
	const struct shca_wq *wq = wq_of(cmd);

	lockdep_assert_held(&wq->lock);

	if (bitmask & ~modifiable)
		return shca_refuse(cmd, UNSUPPORTED, "modify_bitmask 0x%llx is not supported",
				   bitmask);
	if (from != wq->state)
		return shca_refuse(cmd, STATE, "the queue is in state %u, not in %u", wq->state,
				   from);
	if (to != SHCA_WQ_RST && (to != SHCA_WQ_RDY || from == SHCA_WQ_ERR) &&
	    (to != SHCA_WQ_ERR || from != SHCA_WQ_RDY))
		return shca_refuse(cmd, FIELD, "state %u cannot follow state %u", to, from);
	return 0;
}

enum shca_syndrome shca_query_wq(struct shca_command *cmd)
{
	shca_query_context(cmd);
	MLX5_SET(query_sq_out, cmd->out, sq_context.state, READ_ONCE(wq_of(cmd)->state));
	return 0;
}

/* Reports @why, and moves the queue to the error state. */
void shca_wq_fail(struct shca_wq *wq, const struct shca_why *why)
{
	lockdep_assert_held(&wq->lock);

	shca_obj_report(&wq->obj, why->syndrome, "%s 0x%x: %s", wq->obj.subject.type, wq->obj.id,
			why->text);
	WRITE_ONCE(wq->state, SHCA_WQ_ERR);
}

/* Like shca_wq_fail(), for a failure that no CQE can report. */
void shca_wq_break(struct shca_wq *wq, const struct shca_why *why)
{
	if (wq->state == SHCA_WQ_ERR)
		return;

	shca_wq_fail(wq, why);
	shca_hca_raise(wq->obj.hca, MLX5_EVENT_TYPE_WQ_CATAS_ERROR, wq->obj.id);
}

void shca_wq_push(struct shca_wq *wq, const struct mlx5_cqe64 *cqe)
{
	static const struct shca_why overrun = { SHCA_SYND_CQ_BROKEN, "its CQ has overrun" };

	if (!shca_cq_push(wq->cq, cqe, get_cqe_opcode((void *)cqe) >= MLX5_CQE_REQ_ERR))
		shca_wq_break(wq, &overrun);
}

void shca_wq_push_error(struct shca_wq *wq, u8 wqe_opcode, u16 counter,
			enum shca_syndrome syndrome)
{
	bool is_recv = wq->obj.type == SHCA_OBJ_RQ;
	struct mlx5_cqe64 cqe = {
		.srqn = cpu_to_be32(wq->user_index),
		.sop_drop_qpn = cpu_to_be32((u32)wqe_opcode << 24 | wq->obj.id),
		.wqe_counter = cpu_to_be16(counter),
		.op_own = (is_recv ? MLX5_CQE_RESP_ERR : MLX5_CQE_REQ_ERR) << 4,
	};
	struct mlx5_err_cqe *error = (struct mlx5_err_cqe *)&cqe;

	if (syndrome == SHCA_SYND_FLUSHED)
		shca_count(&wq->obj.hca->log, syndrome);
	error->syndrome = shca_reason(syndrome)->status;
	error->vendor_err_synd = shca_vendor_err(error->syndrome, syndrome, is_recv);
	shca_wq_push(wq, &cqe);
}
