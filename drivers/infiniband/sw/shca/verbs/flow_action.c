// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The flow actions of libmlx5 that rewrite frames: header modifications and packet reformats.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/ethernet.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

#define HEADER_ATTR(name)	MLX5_IB_ATTR_CREATE_MODIFY_HEADER_##name
#define REFORMAT_ATTR(name)	MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_##name
#define ACTION_SIZE		MLX5_ST_SZ_BYTES(set_action_in)
#define REFORMAT_TYPE(name)	MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_##name

/**
 * struct action - a flow action
 * @ibaction: the RDMA core's action
 * @by: the adapter and context that own the action
 * @kind: one of MLX5_FLOW_CONTEXT_ACTION_*
 * @id: the number of the device object, or 0 for a decapsulation, which needs none
 */
struct action {
	struct ib_flow_action ibaction;
	struct shca_issuer by;
	u16 kind;
	u32 id;
};

int shca_ib_add_action(struct ib_flow_action *ibaction, struct shca_flow_attr *attr)
{
	const struct action *action = container_of(ibaction, struct action, ibaction);

	if (attr->action & action->kind)
		return shca_ib_refuse(ibaction->device, -EINVAL,
				      "create_flow: a flow can have only one action of each kind");

	attr->action |= action->kind;
	if (action->kind == MLX5_FLOW_CONTEXT_ACTION_MOD_HDR)
		attr->modify_header = action->id;
	else if (action->kind == MLX5_FLOW_CONTEXT_ACTION_PACKET_REFORMAT)
		attr->reformat = action->id;
	return 0;
}

static int shca_ib_destroy_flow_action(struct ib_flow_action *ibaction)
{
	struct action *action = container_of(ibaction, struct action, ibaction);
	u16 opcode = action->kind == MLX5_FLOW_CONTEXT_ACTION_MOD_HDR ?
		     MLX5_CMD_OP_DEALLOC_MODIFY_HEADER_CONTEXT :
		     MLX5_CMD_OP_DEALLOC_PACKET_REFORMAT_CONTEXT;
	int err = action->id ? shca_cmd_destroy(action->by, opcode, action->id) : 0;

	if (!err)
		kfree(action);
	return err;
}

static struct action *alloc_action(struct ib_uobject *uobject, u16 kind)
{
	struct action *action = kzalloc(sizeof(*action), SHCA_GFP_CALLER);

	if (action) {
		action->by = shca_ib_issuer(to_scontext(uobject->context));
		action->kind = kind;
	}
	return action;
}

static int finish(struct action *action, struct ib_uobject *uobject, int err)
{
	if (err)
		kfree(action);
	else
		uverbs_flow_action_fill_action(&action->ibaction, uobject, uobject->context->device,
					       IB_FLOW_ACTION_UNSPECIFIED);
	return err;
}

static int
UVERBS_HANDLER(MLX5_IB_METHOD_FLOW_ACTION_CREATE_MODIFY_HEADER)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(attrs, HEADER_ATTR(HANDLE));
	const void *actions = uverbs_attr_get_alloced_ptr(attrs, HEADER_ATTR(ACTIONS_PRM));
	struct action *action;
	int count, err;
	u32 type;

	count = uverbs_attr_ptr_get_array_size(attrs, HEADER_ATTR(ACTIONS_PRM), ACTION_SIZE);
	err = count < 0 ? count : uverbs_get_const(&type, attrs, HEADER_ATTR(FT_TYPE));
	if (err)
		return err;
	if (type > MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX || count > SHCA_MAX_HEADER_ACTIONS)
		return shca_ib_refuse(uobject->context->device, -EOPNOTSUPP,
				      "create_flow_action: %d actions for ft_type %u are not supported; use up to %u, for NIC_RX or NIC_TX",
				      count, type, SHCA_MAX_HEADER_ACTIONS);

	action = alloc_action(uobject, MLX5_FLOW_CONTEXT_ACTION_MOD_HDR);
	if (!action)
		return -ENOMEM;
	return finish(action, uobject,
		      shca_cmd_alloc_modify_header(action->by, type, actions, count, &action->id));
}

/* The table type that each type of reformat is for, and its type in the device */
static const struct {
	u8 table_type;
	u8 type;
} reformats[] = {
	[REFORMAT_TYPE(L2_TUNNEL_TO_L2)] = { SHCA_TABLE_NIC_RX },
	[REFORMAT_TYPE(L2_TO_L2_TUNNEL)] = {
		SHCA_TABLE_NIC_TX, MLX5_REFORMAT_TYPE_L2_TO_L2_TUNNEL
	},
	[REFORMAT_TYPE(L3_TUNNEL_TO_L2)] = {
		SHCA_TABLE_NIC_RX, MLX5_REFORMAT_TYPE_L3_TUNNEL_TO_L2
	},
	[REFORMAT_TYPE(L2_TO_L3_TUNNEL)] = {
		SHCA_TABLE_NIC_TX, MLX5_REFORMAT_TYPE_L2_TO_L3_TUNNEL
	},
};

static int
UVERBS_HANDLER(MLX5_IB_METHOD_FLOW_ACTION_CREATE_PACKET_REFORMAT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(attrs, REFORMAT_ATTR(HANDLE));
	const void *data = uverbs_attr_get_alloced_ptr(attrs, REFORMAT_ATTR(DATA_BUF));
	int err, size = uverbs_attr_get_len(attrs, REFORMAT_ATTR(DATA_BUF));
	struct ib_device *ibdev = uobject->context->device;
	struct action *action;
	u32 type, table_type;
	bool needs_data;

	err = uverbs_get_const(&type, attrs, REFORMAT_ATTR(TYPE)) ?:
	      uverbs_get_const(&table_type, attrs, REFORMAT_ATTR(FT_TYPE));
	if (err)
		return err;
	if (type >= ARRAY_SIZE(reformats) || table_type != reformats[type].table_type)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_flow_action: reformat_type %u is not supported for ft_type %u",
				      type, table_type);

	needs_data = type != REFORMAT_TYPE(L2_TUNNEL_TO_L2);
	if (needs_data && (size < 0 || size > SHCA_MAX_REFORMAT_SIZE))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_flow_action: reformat_type %u needs 1 to %u bytes of data",
				      type, SHCA_MAX_REFORMAT_SIZE);

	action = alloc_action(uobject, needs_data ? MLX5_FLOW_CONTEXT_ACTION_PACKET_REFORMAT :
						    MLX5_FLOW_CONTEXT_ACTION_DECAP);
	if (!action)
		return -ENOMEM;
	if (needs_data)
		err = shca_cmd_alloc_reformat(action->by, reformats[type].type, data, size,
					      &action->id);
	return finish(action, uobject, err);
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_FLOW_ACTION_CREATE_MODIFY_HEADER,
			    UVERBS_ATTR_IDR(HEADER_ATTR(HANDLE), UVERBS_OBJECT_FLOW_ACTION,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HEADER_ATTR(ACTIONS_PRM),
					       UVERBS_ATTR_MIN_SIZE(ACTION_SIZE),
					       UA_MANDATORY, UA_ALLOC_AND_COPY),
			    UVERBS_ATTR_CONST_IN(HEADER_ATTR(FT_TYPE),
						 enum mlx5_ib_uapi_flow_table_type, UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_FLOW_ACTION_CREATE_PACKET_REFORMAT,
			    UVERBS_ATTR_IDR(REFORMAT_ATTR(HANDLE), UVERBS_OBJECT_FLOW_ACTION,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(REFORMAT_ATTR(DATA_BUF), UVERBS_ATTR_MIN_SIZE(1),
					       UA_OPTIONAL, UA_ALLOC_AND_COPY),
			    UVERBS_ATTR_CONST_IN(REFORMAT_ATTR(TYPE),
						 enum mlx5_ib_uapi_flow_action_packet_reformat_type,
						 UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(REFORMAT_ATTR(FT_TYPE),
						 enum mlx5_ib_uapi_flow_table_type, UA_MANDATORY));

ADD_UVERBS_METHODS(action_methods, UVERBS_OBJECT_FLOW_ACTION,
		   &UVERBS_METHOD(MLX5_IB_METHOD_FLOW_ACTION_CREATE_MODIFY_HEADER),
		   &UVERBS_METHOD(MLX5_IB_METHOD_FLOW_ACTION_CREATE_PACKET_REFORMAT));

const struct uapi_definition shca_ib_flow_action_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_FLOW_ACTION, &action_methods),
	{}
};

const struct ib_device_ops shca_ib_flow_action_ops = {
	.destroy_flow_action = shca_ib_destroy_flow_action,
};
