// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * User contexts, and the pages that a context can map.
 */
#include <linux/bitfield.h>
#include <linux/compat.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

/* libmlx5 spaces its doorbell records by the cache line size that the provider reports. */
#define CACHE_LINE_SIZE		64

/* An mmap page offset holds a command in bits 8 to 15, and an index in the bits on either side. */
#define PGOFF_INDEX_LOW		GENMASK(7, 0)
#define PGOFF_COMMAND		GENMASK(15, 8)
#define PGOFF_INDEX_HIGH	GENMASK(39, 16)

/* Returns the mmap offset, in bytes and in libmlx5's encoding, for @command and @index. */
u64 shca_ib_mmap_offset(u8 command, u32 index)
{
	return (FIELD_PREP(PGOFF_INDEX_LOW, index & 0xff) | FIELD_PREP(PGOFF_COMMAND, command) |
		FIELD_PREP(PGOFF_INDEX_HIGH, index >> 8)) << PAGE_SHIFT;
}

static int check_request(struct ib_device *ibdev, const struct mlx5_ib_alloc_ucontext_req_v2 *req)
{
	if (req->flags & ~MLX5_IB_ALLOC_UCTX_DEVX)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP, "open: flags 0x%x are not supported",
				      req->flags);
	if (req->flags & MLX5_IB_ALLOC_UCTX_DEVX && !SHCA_CAP(to_sdev(ibdev), log_max_uctx))
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "open: the module parameter mask turns DEVX off");
	if (req->comp_mask || req->reserved0 || req->reserved1 || req->reserved2)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP, "open: reserved fields are set");
	if (!(req->lib_caps & MLX5_LIB_CAP_DYN_UAR) || !req->max_cqe_version)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "open: the library lacks dynamic UARs or CQE version 1; use a newer rdma-core");
	return 0;
}

/* The device emulates each load from the clock, and cannot decode those of a 32-bit program. */
static bool offers_clock(const struct shca_ib_dev *dev)
{
	return shca_hca_has_clock(dev->hca) && !in_compat_syscall();
}

static struct mlx5_ib_alloc_ucontext_resp describe(const struct shca_ib_dev *dev, size_t max_size)
{
	/* Offer neither BlueFlame nor static UARs, so every doorbell is one 8-byte store. */
	struct mlx5_ib_alloc_ucontext_resp resp = {
		.response_length = min(sizeof(resp), max_size),
		.comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY |
			     MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_MKEY_UPDATE_TAG,
		.dump_fill_mkey = SHCA_NULL_KEY,
		.qp_tab_size = BIT(SHCA_CAP(dev, log_max_qp)),
		.cache_line_size = CACHE_LINE_SIZE,
		.max_sq_desc_sz = SHCA_CAP(dev, max_wqe_sz_sq),
		.max_rq_desc_sz = SHCA_CAP(dev, max_wqe_sz_rq),
		.max_send_wqebb = BIT(SHCA_CAP(dev, log_max_qp_sz)),
		.max_recv_wr = BIT(SHCA_CAP(dev, log_max_qp_sz)),
		.max_srq_recv_wr = BIT(SHCA_CAP(dev, log_max_srq_sz)),
		.num_ports = SHCA_CAP(dev, num_ports),
		.cqe_version = SHCA_CAP(dev, cqe_version),
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE |
				 (rdma_cap_eth_ah(&dev->ibdev, 1) ?
				  MLX5_USER_CMDS_SUPP_UHW_CREATE_AH : 0),
		.eth_min_inline = SHCA_CAP(dev, eth_net_offloads) ? MLX5_USER_INLINE_MODE_NONE : 0,
		.clock_info_versions = BIT(MLX5_IB_CLOCK_INFO_V1),
		.log_uar_size = SHCA_CAP(dev, log_uar_page_sz) + MLX5_ADAPTER_PAGE_SHIFT,
		.num_uars_per_page = SHCA_CAP(dev, num_of_uars_per_page),
	};

	if (offers_clock(dev)) {
		resp.comp_mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET;
		resp.hca_core_clock_offset = SHCA_CLOCK_OFFSET;
	}
	if (SHCA_CAP(dev, drain_sigerr))
		resp.comp_mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_SQD2RTS;
	return resp;
}

static int shca_ib_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct shca_ib_ucontext *context = to_scontext(ibcontext);
	struct shca_ib_dev *dev = to_sdev(ibcontext->device);
	struct mlx5_ib_alloc_ucontext_resp resp = describe(dev, udata->outlen);
	struct mlx5_ib_alloc_ucontext_req_v2 req;
	u32 raw_tx;
	int err;

	err = shca_ib_request(&dev->ibdev, "open", udata, &req, sizeof(req)) ?:
	      check_request(&dev->ibdev, &req) ?:
	      shca_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		return err;

	context->has_devx = req.flags & MLX5_IB_ALLOC_UCTX_DEVX;
	mutex_init(&context->dbrec_lock);
	xa_init_flags(&context->dbrec_pages, XA_FLAGS_ACCOUNT);
	/* As in mlx5_ib, a context keeps this privilege if the process drops CAP_NET_RAW later. */
	raw_tx = context->has_devx && shca_ib_has_net_raw(dev) ? MLX5_UCTX_CAP_RAW_TX : 0;
	err = shca_ib_watch_outages(context) ?:
	      shca_cmd_create_uctx(shca_ib_kernel(dev), raw_tx, &context->uid);
	if (err)
		shca_ib_unwatch_outages(context);
	return err;
}

/* Repeats the response of alloc_ucontext for a process that imports the context. */
static int shca_ib_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs)
{
	struct mlx5_ib_alloc_ucontext_resp resp = describe(to_sdev(ibcontext->device), SIZE_MAX);

	return uverbs_copy_to_struct_or_zero(attrs, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX, &resp,
					     sizeof(resp));
}

/*
 * Called before the object of a handle is destroyed. Tells the device, once, if the RDMA core has
 * begun to destroy what the program has left. @uobject may be NULL.
 */
void shca_ib_note_destroy(const struct ib_uobject *uobject)
{
	struct shca_ib_ucontext *context;

	if (!shca_uobject_is_left_over(uobject))
		return;

	context = to_scontext(uobject->context);
	if (!context->is_closing)
		shca_cmd_control(shca_ib_issuer(context), MLX5_CMD_OP_SHCA_CLOSE_UCTX, 0, 0, 0,
				 NULL);
	context->is_closing = true;
}

static void shca_ib_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct shca_ib_ucontext *context = to_scontext(ibcontext);

	/* The RDMA core has destroyed all of the context's objects, so this cannot fail. */
	WARN_ON(shca_cmd_destroy(shca_ib_kernel(to_sdev(ibcontext->device)),
				 MLX5_CMD_OP_DESTROY_UCTX, context->uid));
	shca_ib_unwatch_outages(context);
	xa_destroy(&context->dbrec_pages);
	mutex_destroy(&context->dbrec_lock);
}

/*
 * The RDMA core removes a device that is still open only if this callback exists. It is empty
 * because none of the provider's mappings needs to be revoked.
 */
static void shca_ib_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

/*
 * The device's clock is CLOCK_MONOTONIC in nanoseconds. One reading of that clock and the matching
 * time of day are therefore enough to convert any timestamp.
 */
static void update_clock_info(struct shca_ib_dev *dev)
{
	struct mlx5_ib_clock_info *info = page_address(dev->clock_page);
	ktime_t now = ktime_get();

	spin_lock(&dev->clock_lock);
	WRITE_ONCE(info->sign, info->sign + MLX5_IB_CLOCK_INFO_KERNEL_UPDATING);
	/* Pairs with the barrier before libmlx5 rereads info->sign to detect an update. */
	smp_wmb();
	info->cycles = ktime_to_ns(now);
	info->nsec = ktime_to_ns(ktime_mono_to_real(now));
	info->mult = 1;
	info->mask = U64_MAX;
	info->overflow_period = S64_MAX;
	/* Pairs with the barrier after libmlx5 first reads info->sign. */
	smp_store_release(&info->sign, info->sign + MLX5_IB_CLOCK_INFO_KERNEL_UPDATING);
	spin_unlock(&dev->clock_lock);
}

/*
 * Maps @page, or the device clock if @page is NULL. Clears VM_MAYWRITE too, so that neither
 * mprotect() nor a debugger can write to the page.
 */
static int map_read_only(struct shca_ib_dev *dev, struct vm_area_struct *vma, struct page *page)
{
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return shca_ib_refuse(&dev->ibdev, -EPERM, "mmap: offset 0x%lx is read-only",
				      vma->vm_pgoff << PAGE_SHIFT);

	vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE | VM_MAYEXEC);
	if (page)
		return vm_insert_page(vma, vma->vm_start, page);
	shca_hca_map_clock(vma);
	return 0;
}

static int shca_ib_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct shca_ib_dev *dev = to_sdev(ibcontext->device);
	unsigned long pgoff = vma->vm_pgoff;
	u32 index = FIELD_GET(PGOFF_INDEX_HIGH, pgoff) << 8 | FIELD_GET(PGOFF_INDEX_LOW, pgoff);
	u64 offset = (u64)pgoff << PAGE_SHIFT;
	struct page *page = shca_ib_native_page(to_scontext(ibcontext), offset);
	bool is_dm = offset == shca_ib_mmap_offset(MLX5_IB_MMAP_DEVICE_MEM, index);
	int err = -ENOENT;

	if (!(vma->vm_flags & VM_SHARED) || (vma_pages(vma) != 1 && !is_dm))
		return shca_ib_refuse(&dev->ibdev, -EINVAL,
				      "mmap: a mapping must be shared, and one page long unless it is of device memory");

	if (offset == shca_ib_mmap_offset(MLX5_IB_MMAP_CLOCK_INFO, MLX5_IB_CLOCK_INFO_V1)) {
		update_clock_info(dev);
		page = dev->clock_page;
	}
	if (page ||
	    (offset == shca_ib_mmap_offset(MLX5_IB_MMAP_CORE_CLOCK, 0) && offers_clock(dev)))
		return map_read_only(dev, vma, page);
	if (offset == shca_ib_mmap_offset(SHCA_MMAP_UAR, index))
		err = shca_hca_map_uar(dev->hca, to_scontext(ibcontext)->uid, index, vma);
	else if (is_dm)
		err = shca_ib_map_dm(to_scontext(ibcontext), index, vma);

	if (err == -ENOENT)
		return shca_ib_refuse(&dev->ibdev, -EINVAL,
				      "mmap: the context has nothing at offset 0x%llx", offset);
	if (err)
		return shca_ib_refuse(&dev->ibdev, err, "mmap: uar 0x%x is mapped too often",
				      index);
	return 0;
}

const struct ib_device_ops shca_ib_context_ops = {
	.alloc_ucontext = shca_ib_alloc_ucontext,
	.dealloc_ucontext = shca_ib_dealloc_ucontext,
	.disassociate_ucontext = shca_ib_disassociate_ucontext,
	.mmap = shca_ib_mmap,
	.query_ucontext = shca_ib_query_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, shca_ib_ucontext, ibucontext),
};

#define CONTEXT_RESPONSE UVERBS_ATTR_STRUCT(struct mlx5_ib_alloc_ucontext_resp, dump_fill_mkey)

ADD_UVERBS_ATTRIBUTES_SIMPLE(query_context, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT,
			     UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX,
						 CONTEXT_RESPONSE, UA_MANDATORY));

const struct uapi_definition shca_ib_context_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &query_context),
	{}
};
