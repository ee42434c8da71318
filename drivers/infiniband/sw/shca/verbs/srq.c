// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shared receive queues.
 */
#include "verbs/kernel.h"

/* An SRQ WQE begins with a link to the next WQE, which is as large as one data segment. */
#define SEGMENT_SIZE	sizeof(struct mlx5_wqe_data_seg)

static int check_request(struct ib_device *ibdev, const struct ib_srq_init_attr *init_attr,
			 const struct mlx5_ib_create_srq *req, bool is_users)
{
	u32 tags = init_attr->ext.tag_matching.max_num_tags;
	u32 max_tags = ibdev->attrs.tm_caps.max_num_tags;
	const struct ib_srq_attr *attr = &init_attr->attr;

	if (init_attr->srq_type != IB_SRQT_BASIC && !is_users)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_srq: type %d is for programs only",
				      init_attr->srq_type);
	if (init_attr->srq_type == IB_SRQT_TM && (!tags || tags > max_tags))
		return shca_ib_refuse(ibdev, max_tags ? -EINVAL : -EOPNOTSUPP,
				      "create_srq: max_num_tags %u is outside 1 to %u",
				      tags, max_tags);
	if (req->reserved0 || req->reserved1)
		return shca_ib_refuse(ibdev, -EINVAL, "create_srq: reserved fields are set");
	if (req->flags & ~MLX5_SRQ_FLAG_SIGNATURE)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_srq: mlx5 flags 0x%x are not supported", req->flags);
	if (attr->max_wr > ibdev->attrs.max_srq_wr)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_srq: max_wr %u is more than max_srq_wr, which is %d",
				      attr->max_wr, ibdev->attrs.max_srq_wr);
	if (attr->max_sge > ibdev->attrs.max_srq_sge)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_srq: max_sge %u is more than max_srq_sge, which is %d",
				      attr->max_sge, ibdev->attrs.max_srq_sge);
	return 0;
}

static int shca_ib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct shca_issuer by = to_spd(ibsrq->pd)->by;
	struct shca_ib_srq *srq = to_ssrq(ibsrq);
	int err;

	err = shca_ib_destroy(ibsrq->device, shca_ib_destroyer(by, udata, ibsrq->uobject),
			      &srq->route, shca_cmd_srq_destroyer(srq->srqn));
	if (err)
		return err;

	shca_ib_queue_release(by, &srq->queue);
	return 0;
}

static struct shca_srq_attr describe(const struct ib_srq *ibsrq,
				     const struct ib_srq_init_attr *init_attr,
				     const struct mlx5_ib_create_srq *req)
{
	struct shca_srq_attr attr = {
		.type = SHCA_OBJ_SRQ,
		.pdn = to_spd(ibsrq->pd)->pdn,
		/* One WQE is never posted, because it is the tail of the free list. */
		.log_size = order_base_2(init_attr->attr.max_wr + 1),
		.log_stride = order_base_2((max(init_attr->attr.max_sge, 1U) + 1) * SEGMENT_SIZE),
		.has_signatures = req->flags & MLX5_SRQ_FLAG_SIGNATURE,
	};

	if (init_attr->srq_type == IB_SRQT_XRC) {
		attr.type = SHCA_OBJ_XRC_SRQ;
		attr.xrcd = to_sxrcd(init_attr->ext.xrc.xrcd)->xrcdn;
	} else if (init_attr->srq_type == IB_SRQT_TM) {
		attr.type = SHCA_OBJ_XRQ;
		/* The tag list also needs one spare entry as its tail. */
		attr.log_tags = order_base_2(init_attr->ext.tag_matching.max_num_tags + 1);
	}
	if (ib_srq_has_cq(init_attr->srq_type)) {
		attr.cqn = to_scq(init_attr->ext.cq)->cqn;
		attr.user_index = req->uidx;
	}
	return attr;
}

static int shca_ib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init_attr,
			      struct ib_udata *udata)
{
	struct mlx5_ib_create_srq_resp resp = {};
	struct shca_ib_pd *pd = to_spd(ibsrq->pd);
	struct shca_ib_srq *srq = to_ssrq(ibsrq);
	struct mlx5_ib_create_srq req = {};
	struct shca_srq_attr attr;
	struct shca_queue_mem mem;
	u32 entries, stride;
	int err;

	err = udata ? shca_ib_request(ibsrq->device, "create_srq", udata, &req, sizeof(req)) : 0;
	if (!err)
		err = check_request(ibsrq->device, init_attr, &req, udata);
	if (err)
		return err;

	attr = describe(ibsrq, init_attr, &req);
	entries = BIT(attr.log_size);
	stride = BIT(attr.log_stride);
	srq->max_wr = entries - 1;
	/* mlx5_ib reports and enforces the number that was asked for, even if more would fit. */
	srq->max_sge = init_attr->attr.max_sge;
	init_attr->attr.max_wr = srq->max_wr;

	if (udata)
		err = shca_ib_queue_get(shca_ib_context_of(udata), req.buf_addr, entries * stride,
					0, req.db_addr, &srq->queue, &mem);
	else
		err = shca_ib_kernel_srq_init(srq, entries, stride, &mem);
	if (err)
		return err;

	err = shca_cmd_create_srq(pd->by, &attr, &mem, &srq->srqn);
	if (err) {
		shca_ib_queue_release(pd->by, &srq->queue);
		return err;
	}

	resp.srqn = srq->srqn;
	if (attr.type == SHCA_OBJ_XRC_SRQ)
		ibsrq->ext.xrc.srq_num = srq->srqn;
	err = shca_ib_route(ibsrq->device, &srq->route, attr.type, srq->srqn, ibsrq,
			    ibsrq->uobject) ?:
	      shca_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		shca_ib_destroy_srq(ibsrq, udata);
	return err;
}

static int shca_ib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct shca_ib_srq *srq = to_ssrq(ibsrq);

	if (mask & ~IB_SRQ_LIMIT)
		return shca_ib_refuse(ibsrq->device, -EINVAL,
				      "modify_srq: an SRQ cannot be resized, so srq_attr_mask 0x%x may have only IBV_SRQ_LIMIT",
				      mask);
	if (!mask)
		return 0;
	if (attr->srq_limit > srq->max_wr)
		return shca_ib_refuse(ibsrq->device, -EINVAL,
				      "modify_srq: srq_limit %u is more than the SRQ's max_wr, which is %u",
				      attr->srq_limit, srq->max_wr);
	return shca_cmd_arm_srq(to_spd(ibsrq->pd)->by, srq->srqn, attr->srq_limit);
}

static int shca_ib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct shca_ib_srq *srq = to_ssrq(ibsrq);

	attr->max_wr = srq->max_wr;
	attr->max_sge = srq->max_sge;
	return shca_cmd_query_srq(to_spd(ibsrq->pd)->by, srq->srqn, &attr->srq_limit);
}

const struct ib_device_ops shca_ib_srq_ops = {
	.create_srq = shca_ib_create_srq,
	.destroy_srq = shca_ib_destroy_srq,
	.modify_srq = shca_ib_modify_srq,
	.query_srq = shca_ib_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, shca_ib_srq, ibsrq),
};
