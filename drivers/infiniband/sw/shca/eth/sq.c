// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The commands of SQs, and of what an SQ refers to: its TIS and its rate limit.
 */
#include "core/uctx.h"
#include "eth/eth.h"
#include "eth/wq.h"

#define LIMIT(limit, field)	MLX5_GET(set_pp_rate_limit_in, (limit)->input, ctx.field)

const struct shca_class shca_tis_class = {
	.first_id = 1,
	.log_max = SHCA_LOG_MAX_ETH_QUEUES,
	.context = MLX5_BYTE_OFF(create_tis_in, ctx),
};

enum shca_syndrome shca_create_tis(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(tisc, strict_lag_tx_port_affinity),
		SHCA_ABSENT(tisc, lag_tx_port_affinity),
		SHCA_ABSENT(tisc, tls_en),
		SHCA_ABSENT(tisc, underlay_qpn),
		{}
	};
	const void *tisc = MLX5_ADDR_OF(create_tis_in, cmd->in, ctx);
	u32 pdn = MLX5_GET(tisc, tisc, pd);

	if (shca_check(cmd, tisc, limits) ||
	    shca_use_domain(cmd, MLX5_GET(tisc, tisc, transport_domain)) ||
	    (pdn && !shca_use(cmd, SHCA_OBJ_PD, pdn, "pd")))
		return cmd->why.syndrome;
	return 0;
}

const struct shca_class shca_rate_limit_class = {
	.first_id = 1,
	.log_max = SHCA_LOG_MAX_RATE_LIMITS,
	.context = MLX5_BYTE_OFF(set_pp_rate_limit_in, ctx),
};

enum shca_syndrome shca_alloc_rate_limit(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(set_pp_rate_limit_context, rate_limit, SHCA_MIN_RATE, SHCA_MAX_RATE),
		{}
	};

	return shca_check(cmd, MLX5_ADDR_OF(set_pp_rate_limit_in, cmd->in, ctx), limits);
}

/* The SQ copies the limit, because a card lets a program free a limit that an SQ still has. */
static enum shca_syndrome set_rate_limit(struct shca_command *cmd, u16 index)
{
	struct shca_eth_sq *sq = shca_to_eth_sq(cmd->obj);
	const struct shca_obj *limit = NULL;

	if (index) {
		limit = shca_find(cmd, SHCA_OBJ_RATE_LIMIT, index,
				  "packet_pacing_rate_limit_index");
		if (!limit)
			return cmd->why.syndrome;
	}
	MLX5_SET(create_sq_in, cmd->obj->input, ctx.packet_pacing_rate_limit_index, index);
	sq->rate = limit ? LIMIT(limit, rate_limit) : 0;
	sq->burst = limit ? LIMIT(limit, burst_upper_bound) : 0;
	sq->due = 0;
	sq->is_paced = false;
	return 0;
}

static enum hrtimer_restart shca_sq_timer(struct hrtimer *timer)
{
	shca_schedule(&container_of(timer, struct shca_eth_sq, timer)->task, SHCA_TURN_READY);
	return HRTIMER_NORESTART;
}

static void wake(struct shca_page_request *request)
{
	shca_schedule(&container_of(request, struct shca_eth_sq, wq.accessor.pages)->task,
		      SHCA_TURN_READY);
}

static enum shca_syndrome start(struct shca_command *cmd, u32 uar)
{
	struct shca_eth_sq *sq = shca_to_eth_sq(cmd->obj);

	spin_lock_init(&sq->wq.lock);
	sq->wq.accessor.pages.wake = wake;
	sq->task = (struct shca_task) { .run = shca_eth_sq_run, .obj = cmd->obj };
	hrtimer_setup(&sq->timer, shca_sq_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);

	/* Without a NIC, the SQ exists but never reads its ring. */
	if (!cmd->hca->nic)
		return shca_find(cmd, SHCA_OBJ_UAR, uar, "uar_page") ? 0 : cmd->why.syndrome;
	return shca_doorbell_attach(cmd, &sq->sq.doorbell, uar, sq->sq.dbrec, shca_eth_sq_ring);
}

enum shca_syndrome shca_create_sq(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(sqc, state, SHCA_WQ_RST, SHCA_WQ_RST),
		SHCA_RANGE(sqc, tis_lst_sz, 1, 1),
		SHCA_RANGE(sqc, wq.wq_type, MLX5_WQ_TYPE_CYCLIC, MLX5_WQ_TYPE_CYCLIC),
		SHCA_RANGE(sqc, wq.log_wq_stride, ilog2(MLX5_SEND_WQE_BB), ilog2(MLX5_SEND_WQE_BB)),
		SHCA_ABSENT(sqc, hairpin),
		SHCA_ABSENT(sqc, ts_cqe_to_dest_cqn),
		SHCA_ABSENT(sqc, qos_queue_group_id),
		SHCA_NOT_PHYSICAL(sqc, rlky),
		{}
	};
	const void *sqc = MLX5_ADDR_OF(create_sq_in, cmd->in, ctx);
	struct shca_eth_sq *sq = shca_to_eth_sq(cmd->obj);
	const struct shca_obj *tis;
	__be32 *dbrec;

	/* The provider checks the privilege for its own commands at the time of the verb. */
	if (cmd->user && !(shca_uctx_of(cmd->obj)->caps & MLX5_UCTX_CAP_RAW_TX))
		return shca_refuse(cmd, UID, "the context was opened without CAP_NET_RAW");
	if (shca_check(cmd, sqc, limits) || shca_wq_init(cmd, sqc) ||
	    set_rate_limit(cmd, MLX5_GET(sqc, sqc, packet_pacing_rate_limit_index)))
		return cmd->why.syndrome;

	tis = shca_use(cmd, SHCA_OBJ_TIS, MLX5_GET(sqc, sqc, tis_num_0), "tis_num_0");
	if (!tis ||
	    shca_wq_use_ring(cmd, MLX5_ADDR_OF(sqc, sqc, wq), &sq->pd, &sq->sq.ring, &dbrec))
		return cmd->why.syndrome;

	sq->wq.flushes = MLX5_GET(sqc, sqc, flush_in_error_en);
	sq->domain = shca_domain_of(tis, MLX5_GET(create_tis_in, tis->input, ctx.transport_domain));
	sq->sq.dbrec = dbrec + MLX5_SND_DBR;
	sq->sq.size = BIT(MLX5_GET(sqc, sqc, wq.log_wq_sz));
	return start(cmd, MLX5_GET(sqc, sqc, wq.uar_page));
}

static enum shca_syndrome modify(struct shca_command *cmd)
{
	const void *sqc = MLX5_ADDR_OF(modify_sq_in, cmd->in, ctx);
	struct shca_eth_sq *sq = shca_to_eth_sq(cmd->obj);

	if (shca_wq_check_modify(cmd, SHCA_MODIFY_SQ_RATE_LIMIT) ||
	    (MLX5_GET64(modify_sq_in, cmd->in, modify_bitmask) &&
	     set_rate_limit(cmd, MLX5_GET(sqc, sqc, packet_pacing_rate_limit_index))))
		return cmd->why.syndrome;

	WRITE_ONCE(sq->wq.state, MLX5_GET(sqc, sqc, state));
	if (sq->wq.state == SHCA_WQ_RST) {
		WRITE_ONCE(sq->sq.head, 0);
		sq->frames_sent = 0;
	} else if (MLX5_GET(modify_sq_in, cmd->in, sq_state) == SHCA_WQ_RDY && cmd->obj->doorbell) {
		/* The SQ may have WQEs to flush, or be waiting for its previous rate limit. */
		shca_schedule(&sq->task, SHCA_TURN_READY);
	}
	return 0;
}

enum shca_syndrome shca_modify_sq(struct shca_command *cmd)
{
	return shca_wq_modify(cmd, modify);
}

static void sq_teardown(struct shca_obj *obj)
{
	struct shca_eth_sq *sq = shca_to_eth_sq(obj);

	if (obj->doorbell)
		shca_doorbell_detach(obj->doorbell);
	shca_cancel_page_request(&sq->wq.accessor.pages);
	hrtimer_cancel(&sq->timer);
	shca_unschedule(&sq->task);
}

const struct shca_class shca_sq_class = {
	.size = sizeof(struct shca_eth_sq),
	.first_id = SHCA_FIRST_SQN,
	.log_max = SHCA_LOG_MAX_ETH_QUEUES,
	.context = MLX5_BYTE_OFF(create_sq_in, ctx),
	.teardown = sq_teardown,
};
