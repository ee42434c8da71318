// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Umems: the memory that DEVX programs register for rings, doorbell records and memory keys.
 */
#include <linux/dma-buf.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

/* mlx5_ib refuses IB_ACCESS_REMOTE_ATOMIC here, although a key on the umem may allow atomics. */
#define ACCESS_FLAGS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
			 IB_ACCESS_RELAXED_ORDERING)

struct devx_umem {
	struct ib_uobject uobject;
	struct shca_ib_route route;
	struct shca_ib_umem umem;
};

static int umem_cleanup(struct ib_uobject *uobject, enum rdma_remove_reason why,
			struct uverbs_attr_bundle *attrs)
{
	struct devx_umem *devx = uobject->object;
	int err;

	err = shca_ib_destroy(uobject->context->device,
			      shca_ib_issuer(to_scontext(uobject->context)),
			      &devx->route, MLX5_CMD_OP_DESTROY_UMEM);
	if (!err && devx->umem.pinned)
		shca_ib_unpin(devx->umem.pinned);
	return err;
}

/*
 * Returns whether mlx5_ib could map @umem with one of the page sizes in the bitmap @sizes. The
 * answer only decides whether the registration fails, because commands address a umem by the
 * offset from its first byte. A dma-buf is taken to consist of small pages.
 */
static bool fits_page_sizes(const struct shca_ib_umem *umem, unsigned long sizes)
{
	if (!umem->pinned)
		return sizes & PAGE_SIZE;

	sizes &= GENMASK(max_t(int, order_base_2(umem->pinned->length), PAGE_SHIFT), PAGE_SHIFT);
	return sizes && ib_umem_find_best_pgoff(umem->pinned->umem, sizes, U64_MAX);
}

static int pin_dmabuf(struct shca_ib_ucontext *context, struct uverbs_attr_bundle *attrs,
		      u64 offset, u64 length, int access, struct shca_ib_umem *umem)
{
	struct shca_dmabuf dmabuf;
	int fd, err;

	err = uverbs_get_raw_fd(&fd, attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD) ?:
	      shca_ib_dmabuf_get(context->ibucontext.device, fd, &dmabuf);
	if (err)
		return err;

	err = shca_cmd_create_dmabuf_umem(shca_ib_issuer(context), &dmabuf, offset, length,
					  ib_access_writable(access), &umem->id);
	dma_buf_put(dmabuf.exported);
	return err;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_UMEM_REG)(struct uverbs_attr_bundle *attrs)
{
	struct shca_ib_ucontext *context = shca_ib_devx_context(attrs);
	struct devx_umem *devx;
	struct ib_device *ibdev;
	u64 address, length, page_sizes;
	u32 access;
	int err;

	err = PTR_ERR_OR_ZERO(context) ?:
	      uverbs_copy_from(&address, attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR) ?:
	      uverbs_copy_from(&length, attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN) ?:
	      uverbs_get_const_default(&page_sizes, attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP,
				       PAGE_SIZE);
	if (err)
		return err;

	ibdev = context->ibucontext.device;
	if (uverbs_get_flags32(&access, attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS, ACCESS_FLAGS))
		return shca_ib_refuse(ibdev, -EINVAL, "umem_reg: access has flags outside 0x%x",
				      ACCESS_FLAGS);
	if (ib_check_mr_access(ibdev, access))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "umem_reg: access 0x%x allows remote writes, so it needs IBV_ACCESS_LOCAL_WRITE",
				      access);

	devx = container_of(uverbs_attr_get_uobject(attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE),
			    struct devx_umem, uobject);
	if (uverbs_attr_is_valid(attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD))
		err = pin_dmabuf(context, attrs, address, length, access, &devx->umem);
	else
		err = shca_ib_umem_get_widest(context, address, length, access, &devx->umem);
	if (err)
		return err;

	/* If a later step fails, the RDMA core destroys the umem through umem_cleanup(). */
	devx->uobject.object = devx;
	uverbs_finalize_uobj_create(attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE);
	err = shca_ib_route(ibdev, &devx->route, SHCA_OBJ_UMEM, devx->umem.id, NULL,
			    &devx->uobject);
	if (err)
		return err;
	if (!fits_page_sizes(&devx->umem, page_sizes))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "umem_reg: no size in pgsz_bitmap 0x%llx fits the memory",
				      page_sizes);
	return uverbs_copy_to(attrs, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, &devx->umem.id,
			      sizeof(devx->umem.id));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_UMEM_REG,
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE,
					    MLX5_IB_OBJECT_DEVX_UMEM, UVERBS_ACCESS_NEW,
					    UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR,
					       UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_DEVX_UMEM_REG_LEN,
					       UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_FLAGS_IN(MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS,
						 enum ib_access_flags),
			    UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP, u64),
			    UVERBS_ATTR_RAW_FD(MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD, UA_OPTIONAL),
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_DEVX_UMEM_DEREG,
				    UVERBS_ATTR_IDR(MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE,
						    MLX5_IB_OBJECT_DEVX_UMEM, UVERBS_ACCESS_DESTROY,
						    UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_DEVX_UMEM,
			    UVERBS_TYPE_ALLOC_IDR_SZ(sizeof(struct devx_umem), umem_cleanup),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_UMEM_REG),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_UMEM_DEREG));

const struct uapi_definition shca_ib_devx_umem_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX_UMEM),
	{}
};
