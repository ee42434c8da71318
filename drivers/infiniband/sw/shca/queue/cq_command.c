// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The commands that create, modify and query completion queues.
 */
#include "core/feature.h"
#include "core/uctx.h"
#include "mem/umem.h"
#include "queue/cq.h"

static const struct shca_field ring_limits[] = {
	SHCA_RANGE(cqc, log_cq_size, 0, SHCA_LOG_MAX_CQ_SIZE),
	SHCA_SUPPORTED(cqc, cqe_sz, SHCA_CQE_SZ_PADDED),
	SHCA_ABSENT(shca_cqc, cqe_compression_layout),
	SHCA_ABSENT(shca_cqc, mini_cqe_res_format_ext),
	SHCA_ABSENT(cqc, cc),
	{}
};

static enum shca_syndrome check_ring(struct shca_command *cmd, const void *cqc)
{
	if (shca_check(cmd, cqc, ring_limits) ||
	    (MLX5_GET(cqc, cqc, cqe_sz) == SHCA_CQE_SZ_PADDED &&
	     shca_require(cmd, SHCA_FEATURE_CQE_PADDING)))
		return cmd->why.syndrome;
	if (MLX5_GET(cqc, cqc, cqe_comp_en))
		return shca_require(cmd, SHCA_FEATURE_CQE_COMPRESSION);
	return 0;
}

enum shca_syndrome shca_create_cq(struct shca_command *cmd)
{
	const void *cqc = MLX5_ADDR_OF(create_cq_in, cmd->in, cq_context);
	struct shca_cq *cq = shca_to_cq(cmd->obj);
	struct shca_mem dbrec;

	if (check_ring(cmd, cqc))
		return cmd->why.syndrome;

	cq->eqn = MLX5_GET(cqc, cqc, c_eqn_or_apu_element);
	if (cq->eqn - SHCA_FIRST_EQN >= num_possible_cpus())
		return shca_refuse(cmd, NO_OBJECT, "c_eqn 0x%x is no event queue", cq->eqn);

	cq->log_size = MLX5_GET(cqc, cqc, log_cq_size);
	cq->log_stride = shca_log_cqe_size(MLX5_GET(cqc, cqc, cqe_sz));
	cq->is_padded = MLX5_GET(cqc, cqc, cqe_sz) == SHCA_CQE_SZ_PADDED;
	cq->ignore_overrun = MLX5_GET(cqc, cqc, oi);
	cq->has_timestamps = cmd->user || MLX5_GET(shca_in, cmd->in, op_mod) & SHCA_CQ_TIMESTAMPS;
	cq->period_us = MLX5_GET(cqc, cqc, cq_period);
	cq->max_count = MLX5_GET(cqc, cqc, cq_max_count);
	if (shca_use_ring(cmd, BIT(cq->log_size + cq->log_stride), SHCA_FOR_WRITING, &cq->ring) ||
	    shca_use_dbrec(cmd, SHCA_FOR_CQ_DBREC, &dbrec) ||
	    (MLX5_GET(cqc, cqc, cqe_comp_en) &&
	     shca_cq_session_create(cmd, MLX5_GET(cqc, cqc, mini_cqe_res_format))))
		return cmd->why.syndrome;

	cq->dbrec = shca_mem_at(&dbrec, 0);
	if (shca_doorbell_attach(cmd, &cq->doorbell, MLX5_GET(cqc, cqc, uar_page),
				 &cq->dbrec[SHCA_CQ_ARM], shca_cq_ring)) {
		shca_cq_session_destroy(cq);
		return cmd->why.syndrome;
	}

	shca_cq_start(cq);
	return 0;
}

static enum shca_syndrome resize(struct shca_command *cmd, const void *cqc)
{
	u8 cqe_sz = MLX5_GET(cqc, cqc, cqe_sz);
	u8 log_size = MLX5_GET(cqc, cqc, log_cq_size);
	struct shca_mem ring;

	if (check_ring(cmd, cqc) ||
	    shca_use_ring(cmd, BIT(log_size + shca_log_cqe_size(cqe_sz)), SHCA_FOR_WRITING, &ring))
		return cmd->why.syndrome;
	if (!shca_cq_swap_ring(shca_to_cq(cmd->obj), &ring, log_size, cqe_sz))
		return shca_refuse(cmd, STATE,
				   "cq 0x%x is full, or log_cq_size %u is too small for its entries",
				   cmd->obj->id, log_size);

	shca_unuse_memory(cmd->obj, &ring);
	return 0;
}

static enum shca_syndrome moderate(struct shca_command *cmd, const void *cqc, u32 fields)
{
	struct shca_cq *cq = shca_to_cq(cmd->obj);

	if (fields & ~(MLX5_CQ_MODIFY_PERIOD | MLX5_CQ_MODIFY_COUNT))
		return shca_refuse(cmd, UNSUPPORTED, "modify_field_select 0x%x is not supported",
				   fields);

	spin_lock(&cq->lock);
	if (fields & MLX5_CQ_MODIFY_PERIOD)
		cq->period_us = MLX5_GET(cqc, cqc, cq_period);
	if (fields & MLX5_CQ_MODIFY_COUNT)
		cq->max_count = MLX5_GET(cqc, cqc, cq_max_count);
	spin_unlock(&cq->lock);
	return 0;
}

enum shca_syndrome shca_modify_cq(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(modify_cq_in, op_mod, 0, MLX5_CQ_OPMOD_RESIZE),
		{}
	};
	const void *select = MLX5_ADDR_OF(modify_cq_in, cmd->in,
					  modify_field_select_resize_field_select);
	const void *cqc = MLX5_ADDR_OF(modify_cq_in, cmd->in, cq_context);

	if (shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;
	if (MLX5_GET(modify_cq_in, cmd->in, op_mod) == MLX5_CQ_OPMOD_RESIZE)
		return resize(cmd, cqc);
	return shca_check_no_addresses(cmd) ?:
	       moderate(cmd, cqc, MLX5_GET(modify_field_select, select, modify_field_select));
}

enum shca_syndrome shca_query_cq(struct shca_command *cmd)
{
	static const u8 arm_states[] = {
		[SHCA_CQ_DISARMED] = MLX5_CQC_ST_FIRED,
		[SHCA_CQ_ARMED_SOLICITED] = MLX5_CQC_ST_SOLICITED_NOTIFICATION_REQUEST_ARMED,
		[SHCA_CQ_ARMED] = MLX5_CQC_ST_NOTIFICATION_REQUEST_ARMED,
	};
	void *cqc = MLX5_ADDR_OF(query_cq_out, cmd->out, cq_context);
	struct shca_cq *cq = shca_to_cq(cmd->obj);

	MLX5_SET(cqc, cqc, log_cq_size, cq->log_size);
	MLX5_SET(cqc, cqc, cqe_sz, cq->is_padded ? SHCA_CQE_SZ_PADDED : shca_cq_is_wide(cq));
	MLX5_SET(cqc, cqc, cqe_comp_en, !!cq->session);
	MLX5_SET(cqc, cqc, mini_cqe_res_format, shca_cq_session_format(cq));
	MLX5_SET(cqc, cqc, oi, cq->ignore_overrun);
	MLX5_SET(cqc, cqc, cq_period, cq->period_us);
	MLX5_SET(cqc, cqc, cq_max_count, cq->max_count);
	MLX5_SET(cqc, cqc, uar_page, cq->doorbell.uar->obj.id);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, cq->eqn);
	MLX5_SET(cqc, cqc, consumer_counter, be32_to_cpu(READ_ONCE(cq->dbrec[SHCA_CQ_CONSUMER])));

	spin_lock(&cq->lock);
	MLX5_SET(cqc, cqc, status, cq->overrun ? MLX5_CQC_STATUS_CQ_OVERFLOW : MLX5_CQC_STATUS_OK);
	MLX5_SET(cqc, cqc, st, arm_states[cq->arm]);
	MLX5_SET(cqc, cqc, producer_counter, cq->produced);
	MLX5_SET(cqc, cqc, last_notified_index, cq->notified);
	MLX5_SET(cqc, cqc, last_solicit_index, cq->solicited);
	spin_unlock(&cq->lock);
	return 0;
}

/* Gives the CQ a descriptor if it has none, and returns the descriptor's slot in the reply. */
enum shca_syndrome shca_watch_cq(struct shca_command *cmd)
{
	struct shca_cq *cq = shca_to_cq(cmd->obj);
	struct shca_descriptor *desc = cq->obj.desc;

	if (!desc && shca_alloc_descriptors(cmd, &shca_uctx_of(cmd->obj)->cq_slots,
					    SHCA_DESCRIPTOR_CQ, 1, &desc, &cq->desc_slot))
		return cmd->why.syndrome;

	spin_lock(&cq->lock);
	WRITE_ONCE(cq->obj.desc, desc);
	WRITE_ONCE(desc->reason, READ_ONCE(cq->obj.reason));
	shca_cq_publish(cq);
	spin_unlock(&cq->lock);

	MLX5_SET(shca_out, cmd->out, id, cq->desc_slot);
	return 0;
}

static void cq_teardown(struct shca_obj *obj)
{
	struct shca_cq *cq = shca_to_cq(obj);

	shca_cq_session_destroy(cq);
	cancel_work_sync(&cq->arm_work);
	shca_doorbell_detach(&cq->doorbell);
	/* Nothing can add a CQE or arm the CQ any more, so the timer cannot be restarted. */
	hrtimer_cancel(&cq->timer);
	cancel_work_sync(&cq->work);
	if (obj->desc) {
		memset(obj->desc, 0, sizeof(*obj->desc));
		ida_free(&shca_uctx_of(obj)->cq_slots, cq->desc_slot);
	}
}

const struct shca_class shca_cq_class = {
	.size = sizeof(struct shca_cq),
	.first_id = 1,
	.log_max = 18,
	.teardown = cq_teardown,
};
