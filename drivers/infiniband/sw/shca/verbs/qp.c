// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Creating and destroying queue pairs.
 */
#include "verbs/ethernet.h"
#include "verbs/kernel.h"

#define KNOWN_FLAGS	(MLX5_QP_FLAG_UAR_PAGE_INDEX | MLX5_QP_FLAG_SCATTER_CQE | \
			 MLX5_QP_FLAG_ALLOW_SCATTER_CQE | MLX5_QP_FLAG_DCI_STREAM | DC_FLAGS)
#define DC_FLAGS	(MLX5_QP_FLAG_TYPE_DCI | MLX5_QP_FLAG_TYPE_DCT)
/* The flags that only a card supports. mlx5_ib refuses any further flag as invalid. */
#define CARD_FLAGS	(MLX5_QP_FLAG_SIGNATURE | MLX5_QP_FLAG_BFREG_INDEX)

/* Returns the value of the QP context's "st" field for a QP type, or -EOPNOTSUPP. */
static int st_of(enum ib_qp_type type)
{
	static const u8 sts[] = {
		[IB_QPT_SMI] = MLX5_QP_ST_QP0,		[IB_QPT_GSI] = MLX5_QP_ST_QP1,
		[IB_QPT_RC] = MLX5_QP_ST_RC,		[IB_QPT_UC] = MLX5_QP_ST_UC,
		[IB_QPT_UD] = MLX5_QP_ST_UD,
	};

	if (type == IB_QPT_XRC_INI || type == IB_QPT_XRC_TGT)
		return MLX5_QP_ST_XRC;
	if (type == IB_QPT_DRIVER)
		return MLX5_QP_ST_DCI;
	return type < ARRAY_SIZE(sts) ? sts[type] : -EOPNOTSUPP;
}

static bool only_sends(enum ib_qp_type type)
{
	return type == IB_QPT_XRC_INI || type == IB_QPT_DRIVER;
}

static int check_attr(struct ib_device *ibdev, const struct ib_qp_init_attr *attr)
{
	/* The RDMA core does not let user programs set IB_QP_CREATE_INTEGRITY_EN. */
	u32 known = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK |
		    (SHCA_CAP(to_sdev(ibdev), sho) ? IB_QP_CREATE_INTEGRITY_EN : 0);

	if (st_of(attr->qp_type) < 0 || attr->rwq_ind_tbl)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_qp: qp_type %d%s is not supported; use RC, UC, UD, XRC or DC",
				      attr->qp_type, attr->rwq_ind_tbl ? " with rwq_ind_tbl" :
				      attr->qp_type == IB_QPT_RAW_PACKET ? " (raw packet)" : "");
	if (attr->create_flags & ~known)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_qp: create_flags 0x%x are not supported; only IBV_QP_CREATE_BLOCK_SELF_MCAST_LB is",
				      attr->create_flags);
	if (attr->cap.max_send_sge > ibdev->attrs.max_send_sge)
		return shca_ib_refuse(ibdev, -EINVAL, "create_qp: max_send_sge %u is more than %d",
				      attr->cap.max_send_sge, ibdev->attrs.max_send_sge);
	return 0;
}

static bool is_ring_size(const struct ib_device *ibdev, u32 count)
{
	return !count || (is_power_of_2(count) && count <= shca_ib_max_ring_size(ibdev));
}

static int check_request(struct ib_device *ibdev, const struct ib_qp_init_attr *attr,
			 const struct mlx5_ib_create_qp *req)
{
	enum ib_qp_type type = attr->qp_type;
	bool is_dc = type == IB_QPT_DRIVER;

	if (req->reserved)
		return shca_ib_refuse(ibdev, -EINVAL, "create_qp: a reserved field is set");
	if (hweight32(req->flags & DC_FLAGS) != is_dc || req->flags & ~(KNOWN_FLAGS | CARD_FLAGS))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: mlx5 flags 0x%x do not suit type %d",
				      req->flags, type);
	if (req->flags & ~KNOWN_FLAGS ||
	    !(req->flags & (MLX5_QP_FLAG_UAR_PAGE_INDEX | MLX5_QP_FLAG_TYPE_DCT)) ||
	    req->ece_options)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_qp: mlx5 flags 0x%x or ECE 0x%x are not supported",
				      req->flags, req->ece_options);
	if (req->flags & MLX5_QP_FLAG_DCI_STREAM &&
	    !SHCA_CAP(to_sdev(ibdev), log_max_dci_stream_channels))
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_qp: the adapter lacks the feature dci_streams");
	if ((req->rq_wqe_count && (attr->srq || only_sends(type))) ||
	    (req->flags & MLX5_QP_FLAG_TYPE_DCI &&
	     (attr->cap.max_recv_wr || attr->cap.max_recv_sge)))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: this QP has no receive queue, so max_recv_wr and max_recv_sge must be 0");
	if (!is_ring_size(ibdev, req->sq_wqe_count) || !is_ring_size(ibdev, req->rq_wqe_count))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: rings of %u and %u are not powers of two up to %u; lower max_send_wr or max_recv_wr",
				      req->sq_wqe_count, req->rq_wqe_count,
				      shca_ib_max_ring_size(ibdev));
	if (req->rq_wqe_count && (req->rq_wqe_shift < SHCA_LOG_MIN_STRIDE ||
				  req->rq_wqe_shift > ilog2(SHCA_MAX_RECV_WQE_SIZE)))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: rq_wqe_shift %u is out of range; lower max_recv_sge",
				      req->rq_wqe_shift);
	if ((req->uidx | req->bfreg_index) & ~SHCA_24_BITS)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: uidx 0x%x or UAR 0x%x has more than 24 bits",
				      req->uidx, req->bfreg_index);
	return 0;
}

/* Enables scatter to CQE where mlx5_ib does. The QPs of kernel consumers have no @flags. */
static void set_scatter(const struct ib_qp_init_attr *attr, u32 flags, struct shca_qpc *qpc)
{
	enum ib_qp_type type = attr->qp_type;

	if (!(flags & MLX5_QP_FLAG_SCATTER_CQE))
		return;

	if (type == IB_QPT_RC || type == IB_QPT_UC)
		MLX5_SET(qpc, qpc, cs_res,
			 shca_ib_cq_is_wide(attr->recv_cq) ? SHCA_CS_RES_DATA64 :
							     SHCA_CS_RES_DATA32);
	if ((type == IB_QPT_RC || type == IB_QPT_DRIVER) &&
	    (attr->sq_sig_type == IB_SIGNAL_ALL_WR || flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE))
		MLX5_SET(qpc, qpc, cs_req,
			 shca_ib_cq_is_wide(attr->send_cq) ? SHCA_CS_REQ_DATA64 :
							     SHCA_CS_REQ_DATA32);
}

static void build_context(const struct ib_qp *ibqp, const struct ib_qp_init_attr *attr,
			  const struct mlx5_ib_create_qp *req, struct shca_qpc *qpc)
{
	MLX5_SET(qpc, qpc, st, st_of(attr->qp_type));
	MLX5_SET(qpc, qpc, pm_state, MLX5_QP_PM_MIGRATED);
	if (attr->qp_type == IB_QPT_XRC_TGT)
		MLX5_SET(qpc, qpc, xrcd, to_sxrcd(attr->xrcd)->xrcdn);
	else
		MLX5_SET(qpc, qpc, pd, to_spd(ibqp->pd)->pdn);
	MLX5_SET(qpc, qpc, uar_page, req->bfreg_index);
	MLX5_SET(qpc, qpc, primary_address_path.vhca_port_num, ibqp->port);
	MLX5_SET(qpc, qpc, block_lb_mc, to_sqp(ibqp)->blocks_loopback);
	if (attr->send_cq)
		MLX5_SET(qpc, qpc, cqn_snd, to_scq(attr->send_cq)->cqn);
	if (attr->recv_cq)
		MLX5_SET(qpc, qpc, cqn_rcv, to_scq(attr->recv_cq)->cqn);
	set_scatter(attr, req->flags, qpc);
	if (req->flags & MLX5_QP_FLAG_DCI_STREAM) {
		MLX5_SET(qpc, qpc, log_num_dci_stream_channels, req->dci_streams.log_num_concurent);
		MLX5_SET(qpc, qpc, log_num_dci_errored_streams, req->dci_streams.log_num_errored);
	}

	if (req->sq_wqe_count)
		MLX5_SET(qpc, qpc, log_sq_size, ilog2(req->sq_wqe_count));
	else
		MLX5_SET(qpc, qpc, no_sq, 1);

	if (only_sends(attr->qp_type) || (!attr->srq && !req->rq_wqe_count)) {
		MLX5_SET(qpc, qpc, rq_type, MLX5_ZERO_LEN_RQ);
	} else if (attr->srq) {
		MLX5_SET(qpc, qpc, rq_type, MLX5_SRQ_RQ);
		MLX5_SET(qpc, qpc, srqn_rmpn_xrqn, to_ssrq(attr->srq)->srqn);
		if (attr->srq->srq_type == IB_SRQT_TM)
			MLX5_SET(qpc, qpc, offload_type, MLX5_QPC_OFFLOAD_TYPE_RNDV);
	} else {
		MLX5_SET(qpc, qpc, log_rq_size, ilog2(req->rq_wqe_count));
		MLX5_SET(qpc, qpc, log_rq_stride, req->rq_wqe_shift - SHCA_LOG_MIN_STRIDE);
	}
}

/*
 * The MAD layer destroys its QPs without draining them, so its completion handler may be about to
 * repost a receive. Wait for that handler. The QP's CQEs have already been purged, so no later
 * handler can post to the QP.
 */
static void await_mad_handler(const struct ib_qp *ibqp)
{
	if (ibqp->qp_type == IB_QPT_SMI || ibqp->qp_type == IB_QPT_GSI)
		shca_flush_cq_handlers(ibqp->recv_cq);
}

static void release_queues(struct shca_ib_qp *qp)
{
	/* Deliver pending events. A consumer may rely on IB_EVENT_QP_LAST_WQE_REACHED. */
	if (qp->kernel)
		flush_work(&qp->kernel->event_work);
	if (qp->queue.buffer) {
		shca_ib_kernel_qp_reset(qp);
		xa_erase(&to_sdev(qp->ibqp.device)->kernel_qps, qp->kernel->index);
		await_mad_handler(&qp->ibqp);
	}
	if (qp->ibqp.qp_type != IB_QPT_XRC_TGT)
		shca_ib_queue_release(shca_ib_qp_owner(qp), &qp->queue);
	kfree(qp->kernel);
}

static int shca_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct shca_issuer by = shca_ib_qp_owner(qp);
	int err;

	by = shca_ib_destroyer(by, udata, ibqp->uobject);
	if (qp->dct)
		return shca_ib_destroy_dct(qp);
	if (ibqp->qp_type == IB_QPT_RAW_PACKET)
		return shca_ib_destroy_raw_qp(qp, by);

	err = shca_ib_destroy(ibqp->device, by, &qp->route, MLX5_CMD_OP_DESTROY_QP);
	if (err)
		return err;

	release_queues(qp);
	return 0;
}

/* Pins the rings of a user QP. One buffer holds the receive ring, followed by the send ring. */
static int get_user_queues(struct shca_ib_qp *qp, const struct mlx5_ib_create_qp *req,
			   struct ib_udata *udata, struct shca_queue_mem *mem)
{
	u32 rq_bytes = req->rq_wqe_count ? req->rq_wqe_count << req->rq_wqe_shift : 0;

	qp->cap.max_recv_wr = req->rq_wqe_count;
	qp->cap.max_recv_sge = rq_bytes ? BIT(req->rq_wqe_shift - SHCA_LOG_MIN_STRIDE) : 0;
	return shca_ib_queue_get(shca_ib_context_of(udata), req->buf_addr,
				 rq_bytes + req->sq_wqe_count * MLX5_SEND_WQE_BB, 0, req->db_addr,
				 &qp->queue, mem);
}

/* Allocates the rings of a kernel QP, and fills in @req as libmlx5 would. */
static int get_kernel_queues(struct shca_ib_qp *qp, struct mlx5_ib_create_qp *req,
			     struct shca_queue_mem *mem)
{
	int err;

	if (only_sends(qp->ibqp.qp_type))
		return shca_ib_refuse(qp->ibqp.device, -EOPNOTSUPP,
				      "create_qp: type %d is for programs only", qp->ibqp.qp_type);

	err = shca_ib_kernel_qp_init(qp, mem);
	if (err)
		return err;

	req->bfreg_index = to_sdev(qp->ibqp.device)->kernel_uar;
	req->uidx = qp->kernel->index;
	req->sq_wqe_count = qp->kernel->sq.size;
	req->rq_wqe_count = qp->kernel->rq.size;
	req->rq_wqe_shift = qp->kernel->rq.log_stride;
	return 0;
}

static int adopt_for_kernel(struct shca_ib_qp *qp, struct mlx5_ib_create_qp *req,
			    struct shca_queue_mem *mem)
{
	int err = 0;

	qp->kernel = kzalloc(sizeof(*qp->kernel), SHCA_GFP_CALLER);
	if (!qp->kernel)
		return -ENOMEM;

	qp->kernel->qp = qp;
	INIT_WORK(&qp->kernel->event_work, shca_ib_qp_event_work);
	if (qp->ibqp.qp_type != IB_QPT_XRC_TGT)
		err = get_kernel_queues(qp, req, mem);
	if (err)
		kfree(qp->kernel);
	return err;
}

static int create(struct shca_ib_qp *qp, const struct ib_qp_init_attr *attr,
		  struct mlx5_ib_create_qp *req, struct ib_udata *udata)
{
	struct shca_queue_mem mem = {};
	struct ib_qp *ibqp = &qp->ibqp;
	struct shca_qpc qpc = {};
	int err;

	err = udata ? get_user_queues(qp, req, udata, &mem) : adopt_for_kernel(qp, req, &mem);
	if (err)
		return err;

	build_context(ibqp, attr, req, &qpc);
	MLX5_SET(qpc, &qpc, user_index, req->uidx);
	err = shca_cmd_create_qp(shca_ib_qp_owner(qp), &qpc, &mem, &qp->qpn);
	if (err) {
		release_queues(qp);
		return err;
	}

	if (attr->qp_type == IB_QPT_SMI || attr->qp_type == IB_QPT_GSI)
		ibqp->qp_num = attr->qp_type == IB_QPT_GSI;
	else
		ibqp->qp_num = qp->qpn;

	err = shca_ib_route(ibqp->device, &qp->route, SHCA_OBJ_QP, qp->qpn, ibqp, ibqp->uobject);
	if (err)
		shca_ib_destroy_qp(ibqp, udata);
	return err;
}

/* The RDMA core passes no @udata for an XRC target QP, even when a user program creates it. */
static int shca_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
			     struct ib_udata *udata)
{
	struct mlx5_ib_create_qp_resp resp = {};
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct mlx5_ib_create_qp req = {};
	int err;

	mutex_init(&qp->lock);
	qp->uid = shca_ib_caller(ibqp->device, udata).uid;
	qp->groups = RB_ROOT;
	qp->signals_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->blocks_loopback = attr->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	qp->cap = attr->cap;
	ibqp->integrity_en = attr->create_flags & IB_QP_CREATE_INTEGRITY_EN;
	if (attr->qp_type == IB_QPT_RAW_PACKET && shca_ib_has_ethernet(ibqp->device))
		return shca_ib_create_raw_qp(qp, attr, udata);

	err = check_attr(ibqp->device, attr);
	if (!err && udata)
		err = shca_ib_request(ibqp->device, "create_qp", udata, &req, sizeof(req)) ?:
		      check_request(ibqp->device, attr, &req) ?:
		      shca_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		return err;

	if (req.flags & MLX5_QP_FLAG_TYPE_DCT)
		return shca_ib_create_dct(qp, attr, &req);

	err = create(qp, attr, &req, udata);
	if (!err && !udata)
		attr->cap = qp->cap;
	return err;
}

const struct ib_device_ops shca_ib_qp_ops = {
	.create_qp = shca_ib_create_qp,
	.destroy_qp = shca_ib_destroy_qp,
	.modify_qp = shca_ib_modify_qp,
	.query_qp = shca_ib_query_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, shca_ib_qp, ibqp),
};
