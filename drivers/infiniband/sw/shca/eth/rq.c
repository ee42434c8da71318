// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The commands of RQs.
 */
#include "eth/eth.h"
#include "eth/nic.h"
#include "eth/wq.h"

#define MODIFIABLE	(MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD | \
			 MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_SCATTER_FCS)

/* The oldest frame of the NIC may be waiting for a page of this RQ. */
static void resume_deliveries(const struct shca_obj *obj)
{
	if (obj->hca->nic)
		shca_nic_deliver_now(obj->hca->nic);
}

static void wake(struct shca_page_request *request)
{
	resume_deliveries(&container_of(request, struct shca_wq, accessor.pages)->obj);
}

static enum shca_syndrome set_strides(struct shca_command *cmd, const void *wq)
{
	struct shca_eth_rq *rq = shca_to_eth_rq(cmd->obj);
	/* The field is signed, and counts from 512 strides. */
	int log_strides = sign_extend32(MLX5_GET(wq, wq, log_wqe_num_of_strides), 3) + 9;

	if (log_strides < SHCA_LOG_MIN_STRIDES)
		return shca_refuse(cmd, FIELD, "log_wqe_num_of_strides asks for %lu strides",
				   BIT(log_strides));

	rq->log_strides = log_strides;
	rq->log_stride_size = MLX5_GET(wq, wq, log_wqe_stride_size) + SHCA_LOG_MIN_STRIDE_SIZE;
	rq->shift = MLX5_GET(wq, wq, two_byte_shift_en) ? 2 : 0;
	return 0;
}

static enum shca_syndrome use_ring(struct shca_command *cmd, const void *wq)
{
	struct shca_eth_rq *rq = shca_to_eth_rq(cmd->obj);
	u8 type = MLX5_GET(wq, wq, wq_type);
	__be32 *dbrec;

	if (type > (cmd->hca->nic ? MLX5_WQ_TYPE_CYCLIC_STRIDING_RQ : MLX5_WQ_TYPE_CYCLIC))
		return shca_refuse(cmd, UNSUPPORTED, "wq_type %u is not supported", type);
	if ((type > MLX5_WQ_TYPE_CYCLIC && set_strides(cmd, wq)) ||
	    shca_wq_use_ring(cmd, wq, &rq->rq.pd, &rq->rq.ring, &dbrec))
		return cmd->why.syndrome;

	rq->is_linked = type == MLX5_WQ_TYPE_LINKED_LIST ||
			type == MLX5_WQ_TYPE_LINKED_LIST_STRIDING_RQ;
	rq->rq.dbrec = dbrec + MLX5_RCV_DBR;
	rq->rq.size = BIT(MLX5_GET(wq, wq, log_wq_sz));
	rq->rq.log_stride = MLX5_GET(wq, wq, log_wq_stride);
	rq->rq.header = type == MLX5_WQ_TYPE_CYCLIC ? 0 : sizeof(struct mlx5_wqe_srq_next_seg);
	return 0;
}

enum shca_syndrome shca_create_rq(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(rqc, state, SHCA_WQ_RST, SHCA_WQ_RST),
		SHCA_SUPPORTED(rqc, mem_rq_type, MLX5_RQC_MEM_RQ_TYPE_MEMORY_RQ_RMP),
		SHCA_ABSENT(rqc, hairpin),
		SHCA_ABSENT(rqc, delay_drop_en),
		SHCA_NOT_PHYSICAL(rqc, rlky),
		{}
	};
	const void *rqc = MLX5_ADDR_OF(create_rq_in, cmd->in, ctx);
	struct shca_eth_rq *rq = shca_to_eth_rq(cmd->obj);

	if (shca_check(cmd, rqc, limits) || shca_wq_init(cmd, rqc) ||
	    shca_use_counters(cmd, MLX5_GET(rqc, rqc, counter_set_id), &rq->counters))
		return cmd->why.syndrome;

	spin_lock_init(&rq->wq.lock);
	rq->wq.accessor.pages.wake = wake;
	rq->counters = rq->counters ?: cmd->hca->port_counters;
	rq->wq.flushes = MLX5_GET(rqc, rqc, flush_in_error_en);
	rq->strips_vlan = !MLX5_GET(rqc, rqc, vsd);
	rq->scatters_fcs = MLX5_GET(rqc, rqc, scatter_fcs);
	if (MLX5_GET(rqc, rqc, mem_rq_type) == MLX5_RQC_MEM_RQ_TYPE_MEMORY_RQ_INLINE)
		return use_ring(cmd, MLX5_ADDR_OF(rqc, rqc, wq)) ?: shca_rq_watch(cmd);

	if (shca_check_no_addresses(cmd))
		return cmd->why.syndrome;
	rq->rmp = shca_use(cmd, SHCA_OBJ_SRQ, MLX5_GET(rqc, rqc, rmpn), "rmpn");
	return rq->rmp ? 0 : cmd->why.syndrome;
}

static enum shca_syndrome modify(struct shca_command *cmd)
{
	void *kept = MLX5_ADDR_OF(create_rq_in, cmd->obj->input, ctx);
	u64 bitmask = MLX5_GET64(modify_rq_in, cmd->in, modify_bitmask);
	const void *rqc = MLX5_ADDR_OF(modify_rq_in, cmd->in, ctx);
	struct shca_eth_rq *rq = shca_to_eth_rq(cmd->obj);

	if (shca_wq_check_modify(cmd, cmd->hca->nic ? MODIFIABLE : 0))
		return cmd->why.syndrome;

	if (bitmask & MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD)
		rq->strips_vlan = !MLX5_GET(rqc, rqc, vsd);
	if (bitmask & MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_SCATTER_FCS)
		rq->scatters_fcs = MLX5_GET(rqc, rqc, scatter_fcs);
	MLX5_SET(rqc, kept, vsd, !rq->strips_vlan);
	MLX5_SET(rqc, kept, scatter_fcs, rq->scatters_fcs);

	WRITE_ONCE(rq->wq.state, MLX5_GET(rqc, rqc, state));
	if (rq->wq.state == SHCA_WQ_RST) {
		rq->rq.taken = 0;
		rq->next = 0;
		rq->holds_wqe = false;
		shca_cq_write_held(rq->wq.cq);
	}
	shca_rq_update_flush(rq);
	return 0;
}

enum shca_syndrome shca_modify_rq(struct shca_command *cmd)
{
	return shca_wq_modify(cmd, modify);
}

static void rq_teardown(struct shca_obj *obj)
{
	struct shca_eth_rq *rq = shca_to_eth_rq(obj);

	shca_rq_unwatch(rq);
	shca_cancel_page_request(&rq->wq.accessor.pages);
	resume_deliveries(obj);
	/* libmlx5 removes the CQEs of the queue from the CQ when this command has returned. */
	shca_cq_write_held(rq->wq.cq);
}

const struct shca_class shca_rq_class = {
	.size = sizeof(struct shca_eth_rq),
	.first_id = SHCA_FIRST_RQN,
	.log_max = SHCA_LOG_MAX_ETH_QUEUES,
	.context = MLX5_BYTE_OFF(create_rq_in, ctx),
	.teardown = rq_teardown,
};
