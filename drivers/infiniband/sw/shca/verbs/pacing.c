// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The rate limits of mlx5dv_pp_alloc(), which a DEVX program gives to its SQs.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/ethernet.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

#define ATTR(name)	MLX5_IB_ATTR_PP_OBJ_##name
#define LIMIT_SIZE	MLX5_ST_SZ_BYTES(set_pp_rate_limit_context)

/* A rate limit needs no state besides its index, which is stored in place of the object pointer. */
static int limit_cleanup(struct ib_uobject *uobject, enum rdma_remove_reason why,
			 struct uverbs_attr_bundle *attrs)
{
	return shca_cmd_destroy(shca_ib_issuer(to_scontext(uobject->context)),
				MLX5_CMD_OP_SHCA_DEALLOC_RATE_LIMIT, (uintptr_t)uobject->object);
}

/* Every limit gets an index of its own, so the flag that asks for one changes nothing. */
static int UVERBS_HANDLER(MLX5_IB_METHOD_PP_OBJ_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(attrs, ATTR(ALLOC_HANDLE));
	struct shca_ib_ucontext *context = shca_ib_devx_context(attrs);
	struct shca_set_pp_rate_limit_context limit;
	u32 flags, id;
	u16 index;
	int err;

	err = PTR_ERR_OR_ZERO(context) ?:
	      uverbs_copy_from_or_zero(&limit, attrs, ATTR(ALLOC_CTX)) ?:
	      uverbs_get_flags32(&flags, attrs, ATTR(ALLOC_FLAGS),
				 MLX5_IB_UAPI_PP_ALLOC_FLAGS_DEDICATED_INDEX) ?:
	      shca_cmd_alloc_rate_limit(shca_ib_issuer(context), &limit, &id);
	if (err)
		return err;

	/* If a later step fails, the RDMA core frees the limit through limit_cleanup(). */
	uobject->object = (void *)(uintptr_t)id;
	uverbs_finalize_uobj_create(attrs, ATTR(ALLOC_HANDLE));
	index = id;
	return uverbs_copy_to(attrs, ATTR(ALLOC_INDEX), &index, sizeof(index));
}

static bool has_pacing(struct ib_device *ibdev)
{
	return SHCA_CAP(to_sdev(ibdev), qos);
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_PP_OBJ_ALLOC,
			    UVERBS_ATTR_IDR(ATTR(ALLOC_HANDLE), MLX5_IB_OBJECT_PP,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(ATTR(ALLOC_CTX),
					       UVERBS_ATTR_SIZE(1, LIMIT_SIZE),
					       UA_MANDATORY),
			    UVERBS_ATTR_FLAGS_IN(ATTR(ALLOC_FLAGS),
						 enum mlx5_ib_uapi_pp_alloc_flags,
						 UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(ATTR(ALLOC_INDEX), UVERBS_ATTR_TYPE(u16),
						UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_PP_OBJ_DESTROY,
				    UVERBS_ATTR_IDR(ATTR(DESTROY_HANDLE), MLX5_IB_OBJECT_PP,
						    UVERBS_ACCESS_DESTROY, UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_PP, UVERBS_TYPE_ALLOC_IDR(limit_cleanup),
			    &UVERBS_METHOD(MLX5_IB_METHOD_PP_OBJ_ALLOC),
			    &UVERBS_METHOD(MLX5_IB_METHOD_PP_OBJ_DESTROY));

const struct uapi_definition shca_ib_pacing_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_PP, UAPI_DEF_IS_OBJ_SUPPORTED(has_pacing)),
	{}
};
