// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Device memory.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

/*
 * Tells libmlx5 where to map the memory for @op. The index in the mmap offset names both, and the
 * memory always starts a page.
 */
static int tell_place(const struct shca_ib_dm *dm, enum shca_memic_op op,
		      struct uverbs_attr_bundle *attrs, u16 index_attr, u16 offset_attr)
{
	u16 index = dm->id * SHCA_NUM_MEMIC_OPS + op;
	u64 offset = 0;

	return uverbs_copy_to(attrs, index_attr, &index, sizeof(index)) ?:
	       uverbs_copy_to(attrs, offset_attr, &offset, sizeof(offset));
}

/* Maps what tell_place() has named by @index. Returns -ENOENT if there is no such memory. */
int shca_ib_map_dm(struct shca_ib_ucontext *context, u32 index, struct vm_area_struct *vma)
{
	return shca_hca_map_memic(to_sdev(context->ibucontext.device)->hca, context->uid,
				  index / SHCA_NUM_MEMIC_OPS, index % SHCA_NUM_MEMIC_OPS, vma);
}

static struct ib_dm *shca_ib_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
				      struct ib_dm_alloc_attr *attr,
				      struct uverbs_attr_bundle *attrs)
{
	struct shca_issuer by = shca_ib_issuer(to_scontext(ibcontext));
	u32 log_alignment = clamp_t(u32, attr->alignment, SHCA_LOG_MEMIC_UNIT, U8_MAX);
	struct shca_ib_dm *dm __free(kfree) = NULL;
	u32 type;
	int err;

	err = uverbs_get_const_default(&type, attrs, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
				       MLX5_IB_UAPI_DM_TYPE_MEMIC);
	if (err)
		return ERR_PTR(err);
	if (type != MLX5_IB_UAPI_DM_TYPE_MEMIC)
		return ERR_PTR(shca_ib_refuse(ibdev, -EOPNOTSUPP,
					      "alloc_dm: type %u is for software steering, which is not supported",
					      type));

	dm = kzalloc(sizeof(*dm), SHCA_GFP_CALLER);
	if (!dm)
		return ERR_PTR(-ENOMEM);

	err = shca_cmd_alloc_memic(by, ALIGN(min_t(u64, attr->length, S32_MAX), SHCA_MEMIC_UNIT),
				   log_alignment - SHCA_LOG_MEMIC_UNIT, &dm->id);
	if (err)
		return ERR_PTR(err);

	err = tell_place(dm, SHCA_MEMIC_PLAIN, attrs, MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX,
			 MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET);
	if (err) {
		shca_cmd_destroy(by, MLX5_CMD_OP_DEALLOC_MEMIC, dm->id);
		return ERR_PTR(err);
	}
	return &no_free_ptr(dm)->ibdm;
}

static int shca_ib_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct shca_issuer by = shca_ib_caller(ibdm->device, &attrs->driver_udata);
	struct shca_ib_dm *dm = to_sdm(ibdm);
	int err;

	err = shca_cmd_destroy(shca_ib_destroyer(by, &attrs->driver_udata, ibdm->uobject),
			       MLX5_CMD_OP_DEALLOC_MEMIC, dm->id);
	if (!err)
		kfree(dm);
	return err;
}

const struct ib_device_ops shca_ib_dm_ops = {
	.alloc_dm = shca_ib_alloc_dm,
	.dealloc_dm = shca_ib_dealloc_dm,
};

/* Describes the memory to a process that imports it. */
static int UVERBS_HANDLER(MLX5_IB_METHOD_DM_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE);
	u64 length = ibdm->length;

	return tell_place(to_sdm(ibdm), SHCA_MEMIC_PLAIN, attrs,
			  MLX5_IB_ATTR_QUERY_DM_RESP_PAGE_INDEX,
			  MLX5_IB_ATTR_QUERY_DM_RESP_START_OFFSET) ?:
	       uverbs_copy_to(attrs, MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH, &length, sizeof(length));
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DM_MAP_OP_ADDR)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_DM_MAP_OP_ADDR_REQ_HANDLE);
	const struct shca_ib_dev *dev = to_sdev(ibdm->device);
	u32 known = MLX5_GET(device_mem_cap, &dev->memic_caps, memic_operations);
	int err;
	u8 op;

	err = uverbs_copy_from(&op, attrs, MLX5_IB_ATTR_DM_MAP_OP_ADDR_REQ_OP);
	if (err)
		return err;
	if (op >= BITS_PER_TYPE(known) || !(known & BIT(op)))
		return shca_ib_refuse(ibdm->device, -EOPNOTSUPP,
				      "dm_map_op_addr: operation %u is not in the memic_operations 0x%x of this %s",
				      op, known, dev->model->name);

	return tell_place(to_sdm(ibdm), op, attrs, MLX5_IB_ATTR_DM_MAP_OP_ADDR_RESP_PAGE_INDEX,
			  MLX5_IB_ATTR_DM_MAP_OP_ADDR_RESP_START_OFFSET);
}

#define OFFSET(name) \
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_##name##_RESP_START_OFFSET, UVERBS_ATTR_TYPE(u64), \
			    UA_MANDATORY)
#define INDEX(name) \
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_##name##_RESP_PAGE_INDEX, UVERBS_ATTR_TYPE(u16), \
			    UA_OPTIONAL)
#define HANDLE(name) \
	UVERBS_ATTR_IDR(MLX5_IB_ATTR_##name##_REQ_HANDLE, UVERBS_OBJECT_DM, UVERBS_ACCESS_READ, \
			UA_MANDATORY)

ADD_UVERBS_ATTRIBUTES_SIMPLE(alloc_dm, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC,
			     OFFSET(ALLOC_DM), INDEX(ALLOC_DM),
			     UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
						  enum mlx5_ib_uapi_dm_type, UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DM_QUERY, HANDLE(QUERY_DM),
			    OFFSET(QUERY_DM), INDEX(QUERY_DM),
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH,
						UVERBS_ATTR_TYPE(u64), UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DM_MAP_OP_ADDR, HANDLE(DM_MAP_OP_ADDR),
			    OFFSET(DM_MAP_OP_ADDR), INDEX(DM_MAP_OP_ADDR),
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_DM_MAP_OP_ADDR_REQ_OP,
					       UVERBS_ATTR_TYPE(u8), UA_MANDATORY));

ADD_UVERBS_METHODS(dm_methods, UVERBS_OBJECT_DM, &UVERBS_METHOD(MLX5_IB_METHOD_DM_QUERY),
		   &UVERBS_METHOD(MLX5_IB_METHOD_DM_MAP_OP_ADDR));

const struct uapi_definition shca_ib_dm_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &alloc_dm),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &dm_methods),
	{}
};
