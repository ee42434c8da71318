// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues.
 */
#include "verbs/kernel.h"

#define KNOWN_FLAGS	(IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN | \
			 IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
#define PAD		MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD

/* Returns the value of the CQ context's mini_cqe_res_format field, or -EINVAL. */
static int mini_cqe_format(const struct mlx5_ib_create_cq *req)
{
	switch (req->cqe_comp_res_format) {
	case MLX5_IB_CQE_RES_FORMAT_HASH:
		return 0;
	case MLX5_IB_CQE_RES_FORMAT_CSUM:
		return MLX5_CQE_FORMAT_CSUM;
	case MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX:
		return MLX5_CQE_FORMAT_CSUM_STRIDX;
	default:
		return -EINVAL;
	}
}

static int check_size(struct ib_device *ibdev, const char *verb, u32 cqe, u32 cqe_size)
{
	if (cqe_size != sizeof(struct mlx5_cqe64) && cqe_size != sizeof(struct mlx5_cqe128))
		return shca_ib_refuse(ibdev, -EINVAL, "%s: cqe_size %u is not 64 or 128",
				      verb, cqe_size);
	if (cqe > ibdev->attrs.max_cqe)
		return shca_ib_refuse(ibdev, -EINVAL, "%s: cqe %u is more than the max_cqe of %d",
				      verb, cqe, ibdev->attrs.max_cqe);
	return 0;
}

static int check_request(struct ib_device *ibdev, const struct ib_cq_init_attr *attr,
			 const struct mlx5_ib_create_cq *req)
{
	if (attr->flags & ~KNOWN_FLAGS)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP, "create_cq: flags 0x%x are not supported",
				      attr->flags & ~KNOWN_FLAGS);
	if (req->reserved0 || req->reserved1)
		return shca_ib_refuse(ibdev, -EINVAL, "create_cq: reserved fields are set");
	if ((req->flags & ~PAD) != MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_cq: mlx5 flags 0x%x are not supported", req->flags);
	if (req->flags & PAD && req->cqe_size != sizeof(struct mlx5_cqe128))
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_cq: padding needs a cqe_size of 128");
	if (req->cqe_comp_en && mini_cqe_format(req) < 0)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_cq: cqe_comp_res_format 0x%x is not one format",
				      req->cqe_comp_res_format);
	return check_size(ibdev, "create_cq", attr->cqe, req->cqe_size);
}

static int shca_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct shca_ib_cq *cq = to_scq(ibcq);
	int err;

	err = shca_ib_destroy(ibcq->device, shca_ib_destroyer(cq->by, udata, ibcq->uobject),
			      &cq->route, MLX5_CMD_OP_DESTROY_CQ);
	if (err)
		return err;

	if (cq->queue.buffer)
		shca_ib_kernel_cq_exit(cq);
	shca_ib_queue_release(cq->by, &cq->queue);
	return 0;
}

/* Reads the user's request. For a kernel consumer, makes up the request that libmlx5 would send. */
static int get_request(struct ib_device *ibdev, struct ib_udata *udata,
		       struct mlx5_ib_create_cq *req)
{
	if (udata)
		return shca_ib_request(ibdev, "create_cq", udata, req, sizeof(*req));

	*req = (struct mlx5_ib_create_cq) {
		.cqe_size = sizeof(struct mlx5_cqe64),
		.flags = MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX,
		.uar_page_index = to_sdev(ibdev)->kernel_uar,
	};
	return 0;
}

static int shca_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			     SHCA_CQ_CALL *call)
{
	bool has_timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	struct ib_udata *udata = call ? shca_udata_of_cq_call(call) : NULL;
	struct mlx5_ib_create_cq_resp resp = {};
	struct shca_ib_cq *cq = to_scq(ibcq);
	struct mlx5_ib_create_cq req;
	struct shca_queue_mem mem;
	struct shca_cqc cqc = {};
	u32 entries;
	int err;

	err = get_request(ibcq->device, udata, &req) ?: check_request(ibcq->device, attr, &req);
	if (err)
		return err;

	/* libmlx5 uses ibcq->cqe as the index mask of the ring. */
	entries = roundup_pow_of_two(attr->cqe + 1);
	ibcq->cqe = entries - 1;

	cq->cqe_size = req.cqe_size;
	cq->is_padded = req.flags & PAD;
	mutex_init(&cq->resize_lock);
	cq->by = shca_ib_caller(ibcq->device, udata);
	if (udata)
		err = shca_ib_queue_get(shca_ib_context_of(udata), req.buf_addr,
					entries * req.cqe_size, IB_ACCESS_LOCAL_WRITE, req.db_addr,
					&cq->queue, &mem);
	else
		err = shca_ib_kernel_cq_init(cq, &mem);
	if (err)
		return err;

	MLX5_SET(cqc, &cqc, log_cq_size, ilog2(entries));
	MLX5_SET(cqc, &cqc, cqe_sz, cqe_sz_to_mlx_sz(req.cqe_size, cq->is_padded));
	if (req.cqe_comp_en) {
		MLX5_SET(cqc, &cqc, cqe_comp_en, 1);
		MLX5_SET(cqc, &cqc, mini_cqe_res_format, mini_cqe_format(&req));
	}
	MLX5_SET(cqc, &cqc, c_eqn_or_apu_element, SHCA_FIRST_EQN + attr->comp_vector);
	MLX5_SET(cqc, &cqc, uar_page, req.uar_page_index);
	MLX5_SET(cqc, &cqc, oi, !!(attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN));
	err = shca_cmd_create_cq(cq->by, has_timestamps ? SHCA_CQ_TIMESTAMPS : 0, &cqc, &mem,
				 &cq->cqn);
	if (err) {
		shca_ib_queue_release(cq->by, &cq->queue);
		return err;
	}

	resp.cqn = cq->cqn;
	err = shca_ib_route(ibcq->device, &cq->route, SHCA_OBJ_CQ, cq->cqn, ibcq,
			    ibcq->uobject) ?:
	      shca_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		shca_ib_destroy_cq(ibcq, udata);
	return err;
}

static int shca_ib_resize_cq(struct ib_cq *ibcq, SHCA_CQ_SIZE cqe, struct ib_udata *udata)
{
	struct shca_ib_cq *cq = to_scq(ibcq);
	struct mlx5_ib_resize_cq req = { .cqe_size = sizeof(struct mlx5_cqe64) };
	struct shca_ib_umem ring;
	struct shca_cqc cqc = {};
	u32 entries;
	int err;

	err = udata ? shca_ib_request(ibcq->device, "resize_cq", udata, &req, sizeof(req)) : 0;
	err = err ?: check_size(ibcq->device, "resize_cq", cqe, req.cqe_size);
	if (err)
		return err;

	if (!cqe || req.reserved0 || req.reserved1)
		return shca_ib_refuse(ibcq->device, -EINVAL,
				      "resize_cq: cqe is 0, or reserved fields are set");

	entries = roundup_pow_of_two(cqe + 1);
	if (!udata)
		return shca_ib_kernel_cq_resize(cq, entries);

	err = shca_ib_umem_get(shca_ib_context_of(udata), req.buf_addr, entries * req.cqe_size,
			       IB_ACCESS_LOCAL_WRITE, &ring);
	if (err)
		return err;

	MLX5_SET(cqc, &cqc, log_cq_size, ilog2(entries));
	MLX5_SET(cqc, &cqc, cqe_sz, cqe_sz_to_mlx_sz(req.cqe_size, cq->is_padded));
	scoped_guard(mutex, &cq->resize_lock) {
		err = shca_cmd_resize_cq(cq->by, cq->cqn, &cqc, ring.id);
		if (!err) {
			swap(cq->queue.ring, ring);
			WRITE_ONCE(cq->cqe_size, req.cqe_size);
			ibcq->cqe = entries - 1;
		}
	}
	/* This releases the old ring if the resize succeeded, and the new ring if it failed. */
	shca_ib_umem_release(cq->by, &ring);
	return err;
}

static int shca_ib_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	if (period > MLX5_MAX_CQ_PERIOD)
		return shca_ib_refuse(ibcq->device, -EINVAL,
				      "modify_cq: cq_period %u is more than %lu",
				      period, MLX5_MAX_CQ_PERIOD);
	return shca_cmd_moderate_cq(to_scq(ibcq)->by, to_scq(ibcq)->cqn, count, period);
}

const struct ib_device_ops shca_ib_cq_ops = {
	.create_cq = shca_ib_create_cq,
	.destroy_cq = shca_ib_destroy_cq,
	.modify_cq = shca_ib_modify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, shca_ib_cq, ibcq),
};

/*
 * Older kernels have a single create_cq member for user and kernel CQs, so create_user_cq cannot be
 * set in the same initializer as create_cq.
 */
const struct ib_device_ops shca_ib_user_cq_ops = {
	.create_user_cq = shca_ib_create_cq,
	.resize_user_cq = shca_ib_resize_cq,
};
