// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Raw packet QPs. As in mlx5_ib, such a QP is an SQ with its TIS and an RQ with its TIR, and an RSS
 * QP is only a TIR.
 */
#include "verbs/ethernet.h"

#define LOOPBACK_FLAGS	(MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC | MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC)
/* libmlx5 asks for scatter to CQE on every QP. It has no effect on a raw packet QP. */
#define QUEUE_FLAGS	(MLX5_QP_FLAG_UAR_PAGE_INDEX | MLX5_QP_FLAG_SCATTER_CQE | \
			 MLX5_QP_FLAG_ALLOW_SCATTER_CQE)
#define CREATE_FLAGS	(IB_QP_CREATE_CVLAN_STRIPPING | IB_QP_CREATE_SCATTER_FCS | \
			 IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK)

static const struct {
	u8 type;
	u16 destroy;
} kinds[SHCA_NUM_RAW_PARTS] = {
	[SHCA_RAW_TIR]	= { SHCA_OBJ_TIR, MLX5_CMD_OP_DESTROY_TIR },
	[SHCA_RAW_RQ]	= { SHCA_OBJ_RQ, MLX5_CMD_OP_DESTROY_RQ },
	[SHCA_RAW_SQ]	= { SHCA_OBJ_SQ, MLX5_CMD_OP_DESTROY_SQ },
	[SHCA_RAW_TIS]	= { SHCA_OBJ_TIS, MLX5_CMD_OP_DESTROY_TIS },
};

static u32 number_of(const struct shca_ib_qp *qp, enum shca_raw_part part)
{
	return qp->raw->parts[part].name.id;
}

/* Returns the object that a DEVX command with the QP's handle operates on. */
struct shca_name shca_ib_raw_part_for(const struct shca_ib_qp *qp, u16 opcode)
{
	unsigned int i;

	/* The modify opcode of each type is just before its destroy opcode, and the query after. */
	for (i = 0; i < SHCA_NUM_RAW_PARTS; i++)
		if (abs(opcode - kinds[i].destroy) == 1)
			return (struct shca_name) { kinds[i].type, number_of(qp, i) };
	return (struct shca_name) { SHCA_OBJ_QP };
}

static void replace_rate_limit(struct shca_ib_qp *qp, u32 index, u32 rate)
{
	if (qp->raw->rate_limit)
		shca_cmd_destroy(shca_ib_qp_owner(qp), MLX5_CMD_OP_SHCA_DEALLOC_RATE_LIMIT,
				 qp->raw->rate_limit);
	qp->raw->rate_limit = index;
	qp->raw->rate = rate;
}

/* If a DEVX object still uses a part, this fails and can be repeated for the remaining parts. */
int shca_ib_destroy_raw_qp(struct shca_ib_qp *qp, struct shca_issuer by)
{
	struct shca_ib_raw_qp *raw = qp->raw;
	unsigned int i;
	int err;

	for (i = 0; i < SHCA_NUM_RAW_PARTS; i++) {
		if (!number_of(qp, i))
			continue;
		err = shca_ib_destroy(qp->ibqp.device, by, &raw->parts[i], kinds[i].destroy);
		if (err)
			return err;
		raw->parts[i].name.id = 0;
		by.may_fail = false;
	}

	replace_rate_limit(qp, 0, 0);
	if (raw->has_sq_memory)
		shca_ib_queue_release(shca_ib_qp_owner(qp), &raw->sq);
	if (raw->has_rq_memory)
		shca_ib_queue_release(shca_ib_qp_owner(qp), &qp->queue);
	kfree(raw);
	return 0;
}

static int add_part(struct shca_ib_qp *qp, enum shca_raw_part part, u32 id)
{
	return shca_ib_route(qp->ibqp.device, &qp->raw->parts[part], kinds[part].type, id,
			     &qp->ibqp, qp->ibqp.uobject);
}

static int create_tir(struct shca_ib_qp *qp, struct shca_tirc *tirc, u32 flags)
{
	u32 tirn;

	MLX5_SET(tirc, tirc, self_lb_block, FIELD_GET(LOOPBACK_FLAGS, flags));
	return shca_cmd_create_tir(shca_ib_qp_owner(qp), tirc, &tirn) ?:
	       add_part(qp, SHCA_RAW_TIR, tirn);
}

static int create_sender(struct shca_ib_qp *qp, const struct ib_qp_init_attr *init,
			 const struct mlx5_ib_create_qp *req, struct ib_udata *udata)
{
	struct shca_wq_attr attr = {
		.pdn = to_spd(qp->ibqp.pd)->pdn,
		.cqn = to_scq(init->send_cq)->cqn,
		.user_index = req->uidx,
		.uar = req->bfreg_index,
		.log_size = ilog2(req->sq_wqe_count),
		.log_stride = ilog2(MLX5_SEND_WQE_BB),
	};
	u32 sqn;
	int err;

	err = shca_ib_check_ring(qp->ibqp.device, "create_qp", req->sq_wqe_count,
				 attr.log_stride) ?:
	      shca_ib_queue_get(shca_ib_context_of(udata), req->sq_buf_addr,
				req->sq_wqe_count * MLX5_SEND_WQE_BB, 0, req->db_addr, &qp->raw->sq,
				&attr.mem);
	if (err)
		return err;

	qp->raw->has_sq_memory = true;
	return shca_cmd_create_tis(shca_ib_qp_owner(qp), &attr.tisn) ?:
	       add_part(qp, SHCA_RAW_TIS, attr.tisn) ?:
	       shca_cmd_create_sq(shca_ib_qp_owner(qp), &attr, &sqn) ?:
	       add_part(qp, SHCA_RAW_SQ, sqn);
}

static noinline int create_receiver(struct shca_ib_qp *qp, const struct ib_qp_init_attr *init,
				    const struct mlx5_ib_create_qp *req, struct ib_udata *udata)
{
	struct shca_wq_attr attr = {
		.pdn = to_spd(qp->ibqp.pd)->pdn,
		.cqn = to_scq(init->recv_cq)->cqn,
		.user_index = req->uidx,
		.log_size = ilog2(req->rq_wqe_count),
		.log_stride = req->rq_wqe_shift,
		.strips_vlan = init->create_flags & IB_QP_CREATE_CVLAN_STRIPPING,
		.scatters_fcs = init->create_flags & IB_QP_CREATE_SCATTER_FCS,
	};
	struct shca_tirc tirc = {};
	u32 rqn;
	int err;

	err = shca_ib_check_ring(qp->ibqp.device, "create_qp", req->rq_wqe_count,
				 req->rq_wqe_shift) ?:
	      shca_ib_queue_get(shca_ib_context_of(udata), req->buf_addr,
				req->rq_wqe_count << req->rq_wqe_shift, 0, req->db_addr, &qp->queue,
				&attr.mem);
	if (err)
		return err;

	qp->raw->has_rq_memory = true;
	qp->cap.max_recv_wr = req->rq_wqe_count;
	qp->cap.max_recv_sge = BIT(req->rq_wqe_shift - SHCA_LOG_MIN_STRIDE);
	err = shca_cmd_create_rq(shca_ib_qp_owner(qp), &attr, &rqn) ?:
	      add_part(qp, SHCA_RAW_RQ, rqn);
	if (err)
		return err;

	MLX5_SET(tirc, &tirc, inline_rqn, rqn);
	return create_tir(qp, &tirc, req->flags);
}

static int create_queues(struct shca_ib_qp *qp, const struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	struct ib_device *ibdev = qp->ibqp.device;
	struct mlx5_ib_create_qp req;
	int err;

	err = shca_ib_request(ibdev, "create_qp", udata, &req, sizeof(req));
	if (err)
		return err;
	if (init->create_flags & ~CREATE_FLAGS || req.ece_options ||
	    req.flags & (MLX5_QP_FLAG_SIGNATURE | MLX5_QP_FLAG_BFREG_INDEX))
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_qp: create_flags 0x%x or mlx5 flags 0x%x are not supported on a raw packet QP",
				      init->create_flags, req.flags);
	if (req.flags & ~(QUEUE_FLAGS | LOOPBACK_FLAGS) ||
	    (req.uidx | req.bfreg_index) & ~SHCA_24_BITS)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: mlx5 flags 0x%x, uidx 0x%x or UAR 0x%x do not suit a raw packet QP",
				      req.flags, req.uidx, req.bfreg_index);
	if ((!req.sq_wqe_count && !req.rq_wqe_count) || (req.sq_wqe_count && !init->send_cq) ||
	    (req.rq_wqe_count && (!init->recv_cq || init->srq)))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: a raw packet QP needs a send queue or a receive queue of its own, with a CQ");

	err = req.sq_wqe_count ? create_sender(qp, init, &req, udata) : 0;
	return err ?: req.rq_wqe_count ? create_receiver(qp, init, &req, udata) : 0;
}

static noinline int create_rss(struct shca_ib_qp *qp, const struct ib_qp_init_attr *init,
			       struct ib_udata *udata)
{
	struct ib_device *ibdev = qp->ibqp.device;
	struct mlx5_ib_create_qp_rss req;
	struct shca_tirc tirc = {};
	int err;

	err = shca_ib_request(ibdev, "create_qp", udata, &req, sizeof(req));
	if (err)
		return err;
	if (init->create_flags || init->send_cq || req.flags & ~LOOPBACK_FLAGS)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: an RSS QP takes no send_cq, no create_flags 0x%x and no mlx5 flags 0x%x",
				      init->create_flags, req.flags);
	return shca_ib_describe_rss(ibdev, init->rwq_ind_tbl, &req, &tirc) ?:
	       create_tir(qp, &tirc, req.flags);
}

/* As in mlx5_ib, only a context with DEVX learns the numbers of the parts. */
static int respond(const struct shca_ib_qp *qp, struct ib_udata *udata)
{
	struct mlx5_ib_create_qp_resp resp = {};

	if (shca_ib_context_of(udata)->has_devx) {
		resp.tirn = number_of(qp, SHCA_RAW_TIR);
		resp.tisn = number_of(qp, SHCA_RAW_TIS);
		resp.rqn = number_of(qp, SHCA_RAW_RQ);
		resp.sqn = number_of(qp, SHCA_RAW_SQ);
	}
	resp.comp_mask = (resp.tirn ? MLX5_IB_CREATE_QP_RESP_MASK_TIRN : 0) |
			 (resp.tisn ? MLX5_IB_CREATE_QP_RESP_MASK_TISN : 0) |
			 (resp.rqn ? MLX5_IB_CREATE_QP_RESP_MASK_RQN : 0) |
			 (resp.sqn ? MLX5_IB_CREATE_QP_RESP_MASK_SQN : 0);
	return shca_ib_respond(udata, &resp, sizeof(resp));
}

int shca_ib_create_raw_qp(struct shca_ib_qp *qp, const struct ib_qp_init_attr *attr,
			  struct ib_udata *udata)
{
	struct ib_device *ibdev = qp->ibqp.device;
	int err;

	if (!udata)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: a raw packet QP is for programs only");

	err = shca_ib_check_net_raw(ibdev, "create_qp");
	if (err)
		return err;

	qp->raw = kzalloc(sizeof(*qp->raw), SHCA_GFP_CALLER);
	if (!qp->raw)
		return -ENOMEM;

	qp->raw->create_flags = attr->create_flags;
	err = attr->rwq_ind_tbl ? create_rss(qp, attr, udata) : create_queues(qp, attr, udata);
	err = err ?: respond(qp, udata);
	if (err) {
		shca_ib_destroy_raw_qp(qp, shca_ib_qp_owner(qp));
		return err;
	}

	qp->qpn = number_of(qp, SHCA_RAW_SQ) ?: number_of(qp, SHCA_RAW_RQ);
	qp->ibqp.qp_num = qp->qpn;
	return 0;
}

static int query_part(const struct shca_ib_qp *qp, enum shca_raw_part part, u8 *state)
{
	*state = MLX5_SQC_STATE_RST;
	if (!number_of(qp, part))
		return 0;
	return shca_cmd_query_wq_state(shca_ib_qp_owner(qp), qp->raw->parts[part].name, state);
}

static int modify_part(const struct shca_ib_qp *qp, enum shca_raw_part part, u8 from, u8 to,
		       const u32 *rate_limit)
{
	if (part == SHCA_RAW_SQ)
		return shca_cmd_modify_sq(shca_ib_qp_owner(qp), number_of(qp, part), from, to,
					  rate_limit);
	return shca_cmd_modify_rq(shca_ib_qp_owner(qp), number_of(qp, part), from, to, NULL);
}

static int move_from(const struct shca_ib_qp *qp, enum shca_raw_part part, u8 from, u8 to,
		     const u32 *rate_limit)
{
	if (from == to && to != MLX5_SQC_STATE_RDY)
		return 0;
	if (from == MLX5_SQC_STATE_RST && to == MLX5_SQC_STATE_ERR)
		return modify_part(qp, part, from, MLX5_SQC_STATE_RDY, NULL) ?:
		       modify_part(qp, part, MLX5_SQC_STATE_RDY, to, rate_limit);
	return modify_part(qp, part, from, to, rate_limit);
}

/* Moves the SQ or the RQ to the state @to, from whichever state it is in. */
static int move(const struct shca_ib_qp *qp, enum shca_raw_part part, u8 to, const u32 *rate_limit)
{
	u8 from, now;
	int err = query_part(qp, part, &from);

	if (err || !number_of(qp, part))
		return err;

	err = move_from(qp, part, from, to, rate_limit);
	/* The queue can have failed since the query. It then stays in the error state. */
	if (err && !query_part(qp, part, &now) && now != from && now == MLX5_SQC_STATE_ERR)
		err = move_from(qp, part, now, to, rate_limit);
	return err;
}

/* Moves both queues to the reset state or the error state, which also ends the rate limit. */
static int stop(struct shca_ib_qp *qp, u8 to)
{
	static const u32 no_limit;
	int err = move(qp, SHCA_RAW_RQ, to, NULL) ?: move(qp, SHCA_RAW_SQ, to, &no_limit);

	if (!err)
		replace_rate_limit(qp, 0, 0);
	return err;
}

static int start_with_rate(struct shca_ib_qp *qp, u32 rate, const struct mlx5_ib_burst_info *burst)
{
	struct shca_set_pp_rate_limit_context limit = {};
	u32 index = 0;
	int err;

	if (!number_of(qp, SHCA_RAW_SQ) ||
	    (!rate && (burst->max_burst_sz || burst->typical_pkt_sz)))
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "modify_qp 0x%x: a rate limit needs a send queue, and a burst size needs a rate limit",
				      qp->qpn);

	MLX5_SET(set_pp_rate_limit_context, &limit, rate_limit, rate);
	MLX5_SET(set_pp_rate_limit_context, &limit, burst_upper_bound, burst->max_burst_sz);
	MLX5_SET(set_pp_rate_limit_context, &limit, typical_packet_size, burst->typical_pkt_sz);
	err = rate ? shca_cmd_alloc_rate_limit(shca_ib_qp_owner(qp), &limit, &index) : 0;
	if (err)
		return err;

	err = move(qp, SHCA_RAW_SQ, MLX5_SQC_STATE_RDY, &index);
	if (!err)
		replace_rate_limit(qp, index, rate);
	else if (index)
		shca_cmd_destroy(shca_ib_qp_owner(qp), MLX5_CMD_OP_SHCA_DEALLOC_RATE_LIMIT, index);
	return err;
}

static int change_state(struct shca_ib_qp *qp, enum ib_qp_state from, enum ib_qp_state to)
{
	if (to == IB_QPS_RESET || to == IB_QPS_ERR)
		return stop(qp, to == IB_QPS_ERR ? MLX5_SQC_STATE_ERR : MLX5_SQC_STATE_RST);
	if (to == IB_QPS_RTS)
		return move(qp, SHCA_RAW_SQ, MLX5_SQC_STATE_RDY, NULL);
	/* libmlx5 holds back the receives until RTR. */
	return from == IB_QPS_RESET ? move(qp, SHCA_RAW_RQ, MLX5_RQC_STATE_RDY, NULL) : 0;
}

static int refuse_rss(const struct shca_ib_qp *qp, const char *verb)
{
	return shca_ib_refuse(qp->ibqp.device, -EOPNOTSUPP,
			      "%s: an RSS QP has no state; use ibv_modify_wq() on its WQs", verb);
}

int shca_ib_modify_raw_qp(struct shca_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct ib_device *ibdev = qp->ibqp.device;
	struct mlx5_ib_modify_qp req = {};
	enum ib_qp_state from, to;
	int err;

	if (qp->ibqp.rwq_ind_tbl)
		return refuse_rss(qp, "modify_qp");

	err = udata ? shca_ib_request(ibdev, "modify_qp", udata, &req, sizeof(req)) : 0;
	if (err)
		return err;
	if (req.comp_mask || req.burst_info.reserved || req.ece_options)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "modify_qp 0x%x: mlx5 options are not supported", qp->qpn);

	guard(mutex)(&qp->lock);

	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->raw->state;
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	if (!ib_modify_qp_is_ok(from, to, IB_QPT_RAW_PACKET, mask) || to == IB_QPS_SQD ||
	    (to == IB_QPS_RTS && from > IB_QPS_RTS))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "modify_qp 0x%x: a raw packet QP cannot go from state %d to %d with attr_mask 0x%x; it takes IBV_QP_PORT for INIT, IBV_QP_RATE_LIMIT for RTS, and nothing else",
				      qp->qpn, from, to, mask);

	err = mask & IB_QP_RATE_LIMIT ? start_with_rate(qp, attr->rate_limit, &req.burst_info) :
					change_state(qp, from, to);
	if (!err)
		qp->raw->state = to;
	return err;
}

int shca_ib_query_raw_qp(struct shca_ib_qp *qp, struct ib_qp_attr *attr,
			 struct ib_qp_init_attr *init_attr)
{
	struct shca_ib_raw_qp *raw = qp->raw;
	u8 sq_state, rq_state;
	int err;

	lockdep_assert_held(&qp->lock);

	if (qp->ibqp.rwq_ind_tbl)
		return refuse_rss(qp, "query_qp");

	err = query_part(qp, SHCA_RAW_SQ, &sq_state) ?: query_part(qp, SHCA_RAW_RQ, &rq_state);
	if (err)
		return err;

	if (rq_state == MLX5_RQC_STATE_ERR)
		raw->state = IB_QPS_ERR;
	else if (sq_state == MLX5_SQC_STATE_ERR)
		raw->state = rq_state == MLX5_RQC_STATE_RDY ? IB_QPS_SQE : IB_QPS_ERR;

	init_attr->create_flags = raw->create_flags;
	*attr = (struct ib_qp_attr) {
		.qp_state = raw->state,
		.cur_qp_state = raw->state,
		.port_num = 1,
		.rate_limit = raw->rate,
		.cap = qp->cap,
	};
	return 0;
}
