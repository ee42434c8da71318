// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DC targets (DCTs). A DCT is created in the device, and gets its number, only when it moves to
 * RTR.
 */
#include "verbs/verbs.h"

#define INIT_MASK	(IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_PKEY_INDEX | IB_QP_PORT)
#define RTR_MASK	(IB_QP_STATE | IB_QP_MIN_RNR_TIMER | IB_QP_AV | IB_QP_PATH_MTU)

/* Starts the DCT context from the creation attributes, without sending a command to the device. */
int shca_ib_create_dct(struct shca_ib_qp *qp, const struct ib_qp_init_attr *attr,
		       const struct mlx5_ib_create_qp *req)
{
	struct shca_dctc *dctc;

	if (!SHCA_CAP(to_sdev(qp->ibqp.device), dct))
		return shca_ib_refuse(qp->ibqp.device, -EOPNOTSUPP,
				      "create_qp: the module parameter mask turns DC off");
	if (!attr->srq || !attr->recv_cq)
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "create_qp: a DC target needs an SRQ and a receive CQ");
	if (attr->create_flags)
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "create_qp: a DC target cannot have flags 0x%x",
				      attr->create_flags);

	qp->dct = kzalloc(sizeof(*qp->dct), SHCA_GFP_CALLER);
	if (!qp->dct)
		return -ENOMEM;

	dctc = &qp->dct->context;
	MLX5_SET(dctc, dctc, pd, to_spd(qp->ibqp.pd)->pdn);
	MLX5_SET(dctc, dctc, srqn_xrqn, to_ssrq(attr->srq)->srqn);
	MLX5_SET(dctc, dctc, cqn, to_scq(attr->recv_cq)->cqn);
	MLX5_SET(dctc, dctc, user_index, req->uidx);
	MLX5_SET64(dctc, dctc, dc_access_key, req->access_key);
	if (req->flags & MLX5_QP_FLAG_SCATTER_CQE && shca_ib_cq_is_wide(attr->recv_cq))
		MLX5_SET(dctc, dctc, cs_res, SHCA_CS_RES_DATA64);
	/* Resource tracking indexes QPs by number, and the DCT has no number yet. */
	rdma_restrack_no_track(&qp->ibqp.res);
	return 0;
}

static void move_to_init(struct shca_ib_qp *qp, const struct ib_qp_attr *attr)
{
	struct shca_dctc *dctc = &qp->dct->context;
	int access = attr->qp_access_flags;

	MLX5_SET(dctc, dctc, rre, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(dctc, dctc, rwe, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(dctc, dctc, rae, !!(access & IB_ACCESS_REMOTE_ATOMIC));
	MLX5_SET(dctc, dctc, pkey_index, attr->pkey_index);
	MLX5_SET(dctc, dctc, port, attr->port_num);
	qp->dct->state = IB_QPS_INIT;
}

static int move_to_rtr(struct shca_ib_qp *qp, const struct ib_qp_attr *attr, struct ib_udata *udata)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&attr->ah_attr);
	struct shca_dctc *dctc = &qp->dct->context;
	struct mlx5_ib_modify_qp_resp resp = {};
	int err;

	if (udata->outlen < offsetofend(typeof(resp), dctn))
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "modify_qp: the response is too short for the DCT's number");

	MLX5_SET(dctc, dctc, min_rnr_nak, attr->min_rnr_timer);
	MLX5_SET(dctc, dctc, mtu, attr->path_mtu);
	MLX5_SET(dctc, dctc, my_addr_index, grh->sgid_index);
	MLX5_SET(dctc, dctc, hop_limit, grh->hop_limit);
	MLX5_SET(dctc, dctc, tclass, grh->traffic_class);
	MLX5_SET(dctc, dctc, flow_label, grh->flow_label);
	err = shca_cmd_create_dct(shca_ib_qp_owner(qp), dctc, &qp->qpn);
	if (err)
		return err;

	resp.response_length = min(sizeof(resp), udata->outlen);
	resp.dctn = qp->qpn;
	err = shca_ib_respond(udata, &resp, sizeof(resp));
	if (err) {
		shca_cmd_destroy(shca_ib_qp_owner(qp), MLX5_CMD_OP_DESTROY_DCT, qp->qpn);
		return err;
	}
	qp->ibqp.qp_num = qp->qpn;
	qp->dct->state = IB_QPS_RTR;
	return 0;
}

static bool is_valid(enum ib_qp_state from, enum ib_qp_state to, enum ib_qp_type type, int mask)
{
	return (from == IB_QPS_RESET && to == IB_QPS_INIT && mask == INIT_MASK) ||
	       (from == IB_QPS_INIT && to == IB_QPS_RTR && mask == RTR_MASK);
}

int shca_ib_modify_dct(struct shca_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
		       struct ib_udata *udata)
{
	enum ib_qp_state from = qp->dct->state, to = mask & IB_QP_STATE ? attr->qp_state : from;

	lockdep_assert_held(&qp->lock);

	if (from == IB_QPS_RTR)
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "modify_qp 0x%x: a DC target stays in RTR, and cannot be modified there",
				      qp->qpn);
	if (!is_valid(from, to, qp->ibqp.qp_type, mask))
		return shca_ib_refuse_mask(&qp->ibqp, is_valid, from, to, mask);
	if (to == IB_QPS_RTR)
		return move_to_rtr(qp, attr, udata);

	move_to_init(qp, attr);
	return 0;
}

/* Unlike other QPs, a DCT returns only the attributes in @mask. */
int shca_ib_query_dct(const struct shca_ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	const struct shca_dctc *dctc = &qp->dct->context;

	if (qp->dct->state != IB_QPS_RTR || mask & ~(INIT_MASK | RTR_MASK))
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "query_qp: a DCT must be in RTR, and mask 0x%x within 0x%x",
				      mask, INIT_MASK | RTR_MASK);

	*attr = (struct ib_qp_attr) {};
	if (mask & IB_QP_STATE)
		attr->qp_state = IB_QPS_RTR;
	if (mask & IB_QP_ACCESS_FLAGS)
		attr->qp_access_flags = shca_ib_remote_access(MLX5_GET(dctc, dctc, rre),
							      MLX5_GET(dctc, dctc, rwe),
							      MLX5_GET(dctc, dctc, rae));
	if (mask & IB_QP_PKEY_INDEX)
		attr->pkey_index = MLX5_GET(dctc, dctc, pkey_index);
	if (mask & IB_QP_PORT)
		attr->port_num = MLX5_GET(dctc, dctc, port);
	if (mask & IB_QP_MIN_RNR_TIMER)
		attr->min_rnr_timer = MLX5_GET(dctc, dctc, min_rnr_nak);
	if (mask & IB_QP_PATH_MTU)
		attr->path_mtu = MLX5_GET(dctc, dctc, mtu);
	if (mask & IB_QP_AV)
		rdma_ah_set_grh(&attr->ah_attr, NULL, MLX5_GET(dctc, dctc, flow_label),
				MLX5_GET(dctc, dctc, my_addr_index),
				MLX5_GET(dctc, dctc, hop_limit), MLX5_GET(dctc, dctc, tclass));
	return 0;
}

int shca_ib_destroy_dct(struct shca_ib_qp *qp)
{
	int err = 0;

	if (qp->dct->state == IB_QPS_RTR)
		err = shca_cmd_destroy(shca_ib_qp_owner(qp), MLX5_CMD_OP_DESTROY_DCT, qp->qpn);
	if (!err)
		kfree(qp->dct);
	return err;
}
