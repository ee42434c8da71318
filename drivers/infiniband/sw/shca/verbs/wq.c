// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Receive work queues and their indirection tables, which are RQs and RQTs in the device.
 */
#include "verbs/ethernet.h"

#define CREATE_FLAGS	(IB_WQ_FLAGS_CVLAN_STRIPPING | IB_WQ_FLAGS_SCATTER_FCS)

/* Checks the size of a ring with @count entries of 2 to the power of @log_stride bytes. */
int shca_ib_check_ring(struct ib_device *ibdev, const char *verb, u32 count, u32 log_stride)
{
	if (!is_power_of_2(count) || count > BIT(SHCA_CAP(to_sdev(ibdev), log_max_wq_sz)))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "%s: a ring of %u is not a power of two up to %lu; ask for fewer WRs",
				      verb, count, BIT(SHCA_CAP(to_sdev(ibdev), log_max_wq_sz)));
	if (log_stride < SHCA_LOG_MIN_STRIDE || log_stride > ilog2(SHCA_MAX_RECV_WQE_SIZE))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "%s: rq_wqe_shift %u is out of range; ask for fewer SGEs",
				      verb, log_stride);
	return 0;
}

static int check_request(struct ib_device *ibdev, const struct ib_wq_init_attr *init,
			 const struct mlx5_ib_create_wq *req)
{
	u32 log_strides = req->single_wqe_log_num_of_strides;
	u32 log_size = req->single_stride_log_num_of_bytes;

	if (init->wq_type != IB_WQT_RQ)
		return shca_ib_refuse(ibdev, -EINVAL, "create_wq: wq_type %d is not IBV_WQT_RQ",
				      init->wq_type);
	if (init->create_flags & ~CREATE_FLAGS || req->flags ||
	    req->comp_mask & ~MLX5_IB_CREATE_WQ_STRIDING_RQ)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_wq: create_flags 0x%x, mlx5 flags 0x%x or comp_mask 0x%x are not supported",
				      init->create_flags, req->flags, req->comp_mask);
	if (req->comp_mask && (log_size != clamp(log_size, SHCA_LOG_MIN_STRIDE_SIZE,
						 SHCA_LOG_MAX_STRIDE_SIZE) ||
			       log_strides != clamp(log_strides, SHCA_LOG_MIN_STRIDES,
						    SHCA_LOG_MAX_STRIDES)))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_wq: 2^%u strides of 2^%u bytes are outside striding_rq_caps",
				      log_strides, log_size);
	return shca_ib_check_ring(ibdev, "create_wq", req->rq_wqe_count, req->rq_wqe_shift);
}

static int destroy(struct shca_ib_rwq *wq, struct shca_issuer by)
{
	int err = shca_ib_destroy(wq->ibwq.device, by, &wq->route, MLX5_CMD_OP_DESTROY_RQ);

	if (!err)
		shca_ib_queue_release(wq->by, &wq->queue);
	return err;
}

static int create(struct shca_ib_rwq *wq, struct ib_pd *ibpd, const struct ib_wq_init_attr *init,
		  const struct mlx5_ib_create_wq *req, struct ib_udata *udata)
{
	struct shca_wq_attr attr = {
		.pdn = to_spd(ibpd)->pdn,
		.cqn = to_scq(init->cq)->cqn,
		.user_index = req->user_index,
		.log_size = ilog2(req->rq_wqe_count),
		.log_stride = req->rq_wqe_shift,
		.log_strides = req->comp_mask ? req->single_wqe_log_num_of_strides : 0,
		.log_stride_size = req->single_stride_log_num_of_bytes,
		.shifts = req->two_byte_shift_en,
		.strips_vlan = init->create_flags & IB_WQ_FLAGS_CVLAN_STRIPPING,
		.scatters_fcs = init->create_flags & IB_WQ_FLAGS_SCATTER_FCS,
	};
	int err;

	err = shca_ib_queue_get(shca_ib_context_of(udata), req->buf_addr,
				req->rq_wqe_count << req->rq_wqe_shift, 0, req->db_addr, &wq->queue,
				&attr.mem);
	if (err)
		return err;

	err = shca_cmd_create_rq(wq->by, &attr, &wq->ibwq.wq_num);
	if (err) {
		shca_ib_queue_release(wq->by, &wq->queue);
		return err;
	}

	/* The RDMA core gives the WQ its handle later; see shca_ib_was_granted(). */
	err = shca_ib_route(ibpd->device, &wq->route, SHCA_OBJ_RQ, wq->ibwq.wq_num, &wq->ibwq,
			    NULL);
	if (err)
		destroy(wq, wq->by);
	return err;
}

static struct ib_wq *shca_ib_create_wq(struct ib_pd *ibpd, struct ib_wq_init_attr *init,
				       struct ib_udata *udata)
{
	struct mlx5_ib_create_wq_resp resp = { sizeof(resp.response_length) };
	struct mlx5_ib_create_wq req;
	struct shca_ib_rwq *wq;
	int err;

	if (!udata)
		return ERR_PTR(-EOPNOTSUPP);

	err = shca_ib_request(ibpd->device, "create_wq", udata, &req, sizeof(req)) ?:
	      check_request(ibpd->device, init, &req) ?:
	      shca_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		return ERR_PTR(err);

	wq = kzalloc(sizeof(*wq), SHCA_GFP_CALLER);
	if (!wq)
		return ERR_PTR(-ENOMEM);

	wq->by = to_spd(ibpd)->by;
	wq->ibwq.device = ibpd->device;
	wq->ibwq.state = IB_WQS_RESET;
	wq->ibwq.event_handler = init->event_handler;
	err = create(wq, ibpd, init, &req, udata);
	if (err) {
		kfree(wq);
		return ERR_PTR(err);
	}
	return &wq->ibwq;
}

static int shca_ib_destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	struct shca_ib_rwq *wq = to_srwq(ibwq);
	int err = destroy(wq, shca_ib_destroyer(wq->by, udata, ibwq->uobject));

	if (!err)
		kfree(wq);
	return err;
}

static u8 device_state(enum ib_wq_state state)
{
	if (state == IB_WQS_ERR)
		return MLX5_RQC_STATE_ERR;
	return state == IB_WQS_RDY ? MLX5_RQC_STATE_RDY : MLX5_RQC_STATE_RST;
}

/* The RDMA core has checked both states, and has filled in any that @mask lacks. */
static int shca_ib_modify_wq(struct ib_wq *ibwq, struct ib_wq_attr *attr, u32 mask,
			     struct ib_udata *udata)
{
	u32 changed = mask & IB_WQ_FLAGS ? attr->flags_mask : 0;
	bool strips_vlan = attr->flags & IB_WQ_FLAGS_CVLAN_STRIPPING;
	int err;

	if (udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return shca_ib_refuse(ibwq->device, -EOPNOTSUPP,
				      "modify_wq: mlx5 options are not supported");
	if (changed & IB_WQ_FLAGS_PCI_WRITE_END_PADDING)
		return shca_ib_refuse(ibwq->device, -EOPNOTSUPP,
				      "modify_wq: IBV_WQ_FLAGS_PCI_WRITE_END_PADDING cannot be changed");

	err = shca_cmd_modify_rq(to_srwq(ibwq)->by, ibwq->wq_num, device_state(attr->curr_wq_state),
				 device_state(attr->wq_state),
				 changed & IB_WQ_FLAGS_CVLAN_STRIPPING ? &strips_vlan : NULL);
	if (!err)
		ibwq->state = attr->wq_state;
	return err;
}

static int shca_ib_destroy_ind_table(struct ib_rwq_ind_table *ibtable)
{
	struct shca_ib_ind_table *table = to_stable(ibtable);

	return shca_ib_destroy(ibtable->device, table->by, &table->route, MLX5_CMD_OP_DESTROY_RQT);
}

static int shca_ib_create_ind_table(struct ib_rwq_ind_table *ibtable,
				    struct ib_rwq_ind_table_init_attr *init, struct ib_udata *udata)
{
	struct mlx5_ib_create_rwq_ind_tbl_resp resp = { sizeof(resp.response_length) };
	struct shca_ib_ind_table *table = to_stable(ibtable);
	struct ib_device *ibdev = ibtable->device;
	int err;

	if (udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_rwq_ind_table: mlx5 options are not supported");
	if (init->log_ind_tbl_size > SHCA_CAP(to_sdev(ibdev), log_max_rqt_size))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_rwq_ind_table: log_ind_tbl_size %u is more than %u",
				      init->log_ind_tbl_size,
				      SHCA_CAP(to_sdev(ibdev), log_max_rqt_size));

	table->by = shca_ib_caller(ibdev, udata);
	err = shca_ib_respond(udata, &resp, sizeof(resp)) ?:
	      shca_cmd_create_rqt(table->by, init->ind_tbl, BIT(init->log_ind_tbl_size),
				  &ibtable->ind_tbl_num);
	if (err)
		return err;

	err = shca_ib_route(ibdev, &table->route, SHCA_OBJ_RQT, ibtable->ind_tbl_num, NULL,
			    ibtable->uobject);
	if (err)
		shca_ib_destroy_ind_table(ibtable);
	return err;
}

const struct ib_device_ops shca_ib_wq_ops = {
	.create_rwq_ind_table = shca_ib_create_ind_table,
	.create_wq = shca_ib_create_wq,
	.destroy_rwq_ind_table = shca_ib_destroy_ind_table,
	.destroy_wq = shca_ib_destroy_wq,
	.modify_wq = shca_ib_modify_wq,

	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, shca_ib_ind_table, ibtable),
};
