// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The matchers of libmlx5, and the flows that mlx5dv_create_flow() makes with them.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/ethernet.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

#define MATCHER_ATTR(name)	MLX5_IB_ATTR_FLOW_MATCHER_##name
#define FLOW_ATTR(name)		MLX5_IB_ATTR_CREATE_FLOW_##name
#define MATCH_SIZE		UVERBS_ATTR_SIZE(1, sizeof(struct mlx5_ib_match_params))

/**
 * struct matcher - a mask and a priority that flows share
 * @uobject: the matcher's uverbs handle
 * @mask: the bits that the flows compare
 * @users: the number of those flows
 * @type: an enum mlx5_ib_flow_type
 * @priority: the priority of the flows
 * @root: SHCA_ROOT_RX or SHCA_ROOT_TX
 */
struct matcher {
	struct ib_uobject uobject;
	struct shca_fte_match_param mask;
	atomic_t users;
	int type;
	u16 priority;
	u8 root;
};

static int matcher_cleanup(struct ib_uobject *uobject, enum rdma_remove_reason why,
			   struct uverbs_attr_bundle *attrs)
{
	return atomic_read(&container_of(uobject, struct matcher, uobject)->users) ? -EBUSY : 0;
}

static int choose_root(struct matcher *matcher, struct uverbs_attr_bundle *attrs)
{
	struct ib_device *ibdev = matcher->uobject.context->device;
	u32 flags, type = MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX;
	int err;

	err = uverbs_get_flags32(&flags, attrs, MATCHER_ATTR(FLOW_FLAGS),
				 IB_FLOW_ATTR_FLAGS_EGRESS);
	if (!err && uverbs_attr_is_valid(attrs, MATCHER_ATTR(FT_TYPE))) {
		if (uverbs_attr_is_valid(attrs, MATCHER_ATTR(FLOW_FLAGS)))
			return shca_ib_refuse(ibdev, -EINVAL,
					      "create_flow_matcher: give flags or ft_type, not both");
		err = uverbs_get_const(&type, attrs, MATCHER_ATTR(FT_TYPE));
	}
	if (err)
		return err;
	if (type > MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_flow_matcher: ft_type %u is not supported; use NIC_RX or NIC_TX",
				      type);

	matcher->root = flags || type ? SHCA_ROOT_TX : SHCA_ROOT_RX;
	return 0;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_FLOW_MATCHER_CREATE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(attrs, MATCHER_ATTR(CREATE_HANDLE));
	struct matcher *matcher = container_of(uobject, struct matcher, uobject);
	const size_t part = MLX5_ST_SZ_BYTES(fte_match_set_lyr_2_4);
	unsigned int i;
	u8 criteria;
	int err;

	uobject->object = matcher;
	matcher->type = uverbs_attr_get_enum_id(attrs, MATCHER_ATTR(FLOW_TYPE));
	err = uverbs_copy_from_or_zero(&matcher->mask, attrs, MATCHER_ATTR(MATCH_MASK)) ?:
	      uverbs_copy_from(&criteria, attrs, MATCHER_ATTR(MATCH_CRITERIA)) ?:
	      choose_root(matcher, attrs);
	if (err)
		return err;

	/* Each bit of the criteria enables one part of the mask. */
	for (i = 0; i < sizeof(matcher->mask) / part; i++)
		if (!(criteria & BIT(i)))
			memset((void *)&matcher->mask + i * part, 0, part);
	if (matcher->type != MLX5_IB_FLOW_TYPE_NORMAL)
		return 0;
	return uverbs_copy_from(&matcher->priority, attrs, MATCHER_ATTR(FLOW_TYPE));
}

static struct shca_name devx_name(struct ib_uobject *uobject)
{
	return shca_ib_devx_route(uobject)->name;
}

/* Returns the destination QP in @qp, if there is one. */
static int set_destination(struct ib_device *ibdev, struct uverbs_attr_bundle *attrs,
			   struct shca_flow_attr *attr, struct ib_qp **qp)
{
	bool has_devx = uverbs_attr_is_valid(attrs, FLOW_ATTR(DEST_DEVX));
	bool has_qp = uverbs_attr_is_valid(attrs, FLOW_ATTR(DEST_QP));
	u32 flags;
	int err;

	err = uverbs_get_flags32(&flags, attrs, FLOW_ATTR(FLAGS),
				 FLOW_ATTR(FLAGS_DEFAULT_MISS) | FLOW_ATTR(FLAGS_DROP));
	if (err)
		return err;
	if (has_devx + has_qp + hweight32(flags) > 1)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_flow: give only one of a QP, a DEVX destination, a drop and a default miss");

	if (flags & FLOW_ATTR(FLAGS_DROP))
		attr->action |= MLX5_FLOW_CONTEXT_ACTION_DROP;
	if (has_qp) {
		*qp = uverbs_attr_get_obj(attrs, FLOW_ATTR(DEST_QP));
		return shca_ib_forward_to_qp(*qp, attr);
	}
	if (!has_devx)
		return 0;

	attr->action |= MLX5_FLOW_CONTEXT_ACTION_FWD_DEST;
	attr->destination = devx_name(uverbs_attr_get_uobject(attrs, FLOW_ATTR(DEST_DEVX)));
	if (attr->destination.type != SHCA_OBJ_TIR && attr->destination.type != SHCA_OBJ_FLOW_TABLE)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_flow: the destination is a %s, not a TIR or a flow table",
				      shca_obj_names[attr->destination.type]);
	return 0;
}

static int set_counter(struct ib_device *ibdev, struct uverbs_attr_bundle *attrs,
		       struct shca_flow_attr *attr)
{
	struct ib_uobject **counters;
	u32 offset = 0;

	if (!uverbs_attr_get_uobjs_arr(attrs, FLOW_ATTR(ARR_COUNTERS_DEVX), &counters))
		return 0;
	if ((uverbs_attr_is_valid(attrs, FLOW_ATTR(ARR_COUNTERS_DEVX_OFFSET)) &&
	     uverbs_copy_from(&offset, attrs, FLOW_ATTR(ARR_COUNTERS_DEVX_OFFSET))) ||
	    offset || devx_name(*counters).type != SHCA_OBJ_FLOW_COUNTER)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_flow: the %s at offset %u is no flow counter",
				      shca_obj_names[devx_name(*counters).type], offset);

	attr->action |= MLX5_FLOW_CONTEXT_ACTION_COUNT;
	attr->counter = devx_name(*counters).id;
	return 0;
}

static int set_tag(struct ib_device *ibdev, struct uverbs_attr_bundle *attrs,
		   struct shca_flow_attr *attr)
{
	if (uverbs_attr_is_valid(attrs, FLOW_ATTR(TAG)) &&
	    (uverbs_copy_from(&attr->tag, attrs, FLOW_ATTR(TAG)) || attr->tag > SHCA_24_BITS))
		return shca_ib_refuse(ibdev, -EINVAL, "create_flow: tag 0x%x has more than 24 bits",
				      attr->tag);
	return 0;
}

static bool is_multicast(const struct shca_flow_attr *attr)
{
	const void *value = MLX5_ADDR_OF(fte_match_param, &attr->value, outer_headers);

	return MLX5_GET(fte_match_set_lyr_2_4, value, dmac_47_16) & BIT(24) ||
	       ipv4_is_multicast(htonl(MLX5_GET(fte_match_set_lyr_2_4, value,
						dst_ipv4_dst_ipv6.ipv4_layout.ipv4)));
}

static int set_match(struct ib_device *ibdev, const struct matcher *matcher,
		     struct uverbs_attr_bundle *attrs, struct shca_flow_attr *attr)
{
	int err;

	if (matcher->type != MLX5_IB_FLOW_TYPE_NORMAL)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_flow: only a matcher of type IBV_FLOW_ATTR_NORMAL is supported");
	if (matcher->priority >= SHCA_FLOW_PRIORITIES)
		return shca_ib_refuse(ibdev, -ENOMEM, "create_flow: priority %u is outside 0 to %u",
				      matcher->priority, SHCA_FLOW_PRIORITIES - 1);

	err = uverbs_copy_from_or_zero(&attr->value, attrs, FLOW_ATTR(MATCH_VALUE));
	attr->mask = matcher->mask;
	attr->root = matcher->root;
	attr->level = shca_ib_flow_level(matcher->priority, false, is_multicast(attr));
	return err;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_CREATE_FLOW)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(attrs, FLOW_ATTR(HANDLE));
	struct shca_flow_attr *attr __free(kfree) = kzalloc(sizeof(*attr), SHCA_GFP_CALLER);
	struct matcher *matcher = uverbs_attr_get_obj(attrs, FLOW_ATTR(MATCHER));
	struct ib_device *ibdev = uobject->context->device;
	struct ib_uobject **actions;
	struct shca_ib_flow *flow;
	struct ib_qp *qp = NULL;
	int i, count, err;

	if (!attr)
		return -ENOMEM;

	err = shca_ib_check_net_raw(ibdev, "create_flow") ?:
	      set_destination(ibdev, attrs, attr, &qp) ?: set_counter(ibdev, attrs, attr) ?:
	      set_tag(ibdev, attrs, attr) ?: set_match(ibdev, matcher, attrs, attr);
	count = uverbs_attr_get_uobjs_arr(attrs, FLOW_ATTR(ARR_FLOW_ACTIONS), &actions);
	for (i = 0; !err && i < count; i++)
		err = shca_ib_add_action(actions[i]->object, attr);
	if (err)
		return err;

	flow = shca_ib_add_flow(shca_ib_issuer(to_scontext(uobject->context)), attr);
	if (IS_ERR(flow))
		return PTR_ERR(flow);

	/* The core's flow_resources_alloc() could hold these, but it leaks when it fails. */
	for (i = 0; i < count; i++) {
		flow->actions[i] = actions[i]->object;
		atomic_inc(&flow->actions[i]->usecnt);
	}
	atomic_inc(&matcher->users);
	flow->matcher_users = &matcher->users;
	ib_set_flow(uobject, &flow->ibflow, qp, ibdev, NULL);
	return 0;
}

static const struct uverbs_attr_spec flow_types[] = {
	[MLX5_IB_FLOW_TYPE_NORMAL] = { .type = UVERBS_ATTR_TYPE_PTR_IN, UVERBS_ATTR_TYPE(u16), },
	[MLX5_IB_FLOW_TYPE_SNIFFER] = { .type = UVERBS_ATTR_TYPE_PTR_IN, UVERBS_ATTR_NO_DATA() },
	[MLX5_IB_FLOW_TYPE_ALL_DEFAULT] = { .type = UVERBS_ATTR_TYPE_PTR_IN,
					    UVERBS_ATTR_NO_DATA() },
	[MLX5_IB_FLOW_TYPE_MC_DEFAULT] = { .type = UVERBS_ATTR_TYPE_PTR_IN, UVERBS_ATTR_NO_DATA() },
};

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_FLOW_MATCHER_CREATE,
			    UVERBS_ATTR_IDR(MATCHER_ATTR(CREATE_HANDLE),
					    MLX5_IB_OBJECT_FLOW_MATCHER,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MATCHER_ATTR(MATCH_MASK), MATCH_SIZE, UA_MANDATORY),
			    UVERBS_ATTR_ENUM_IN(MATCHER_ATTR(FLOW_TYPE), flow_types, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MATCHER_ATTR(MATCH_CRITERIA), UVERBS_ATTR_TYPE(u8),
					       UA_MANDATORY),
			    UVERBS_ATTR_FLAGS_IN(MATCHER_ATTR(FLOW_FLAGS), enum ib_flow_flags,
						 UA_OPTIONAL),
			    UVERBS_ATTR_CONST_IN(MATCHER_ATTR(FT_TYPE),
						 enum mlx5_ib_uapi_flow_table_type, UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_FLOW_MATCHER_DESTROY,
				    UVERBS_ATTR_IDR(MATCHER_ATTR(DESTROY_HANDLE),
						    MLX5_IB_OBJECT_FLOW_MATCHER,
						    UVERBS_ACCESS_DESTROY, UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_FLOW_MATCHER,
			    UVERBS_TYPE_ALLOC_IDR_SZ(sizeof(struct matcher), matcher_cleanup),
			    &UVERBS_METHOD(MLX5_IB_METHOD_FLOW_MATCHER_CREATE),
			    &UVERBS_METHOD(MLX5_IB_METHOD_FLOW_MATCHER_DESTROY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_CREATE_FLOW,
			    UVERBS_ATTR_IDR(FLOW_ATTR(HANDLE), UVERBS_OBJECT_FLOW,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(FLOW_ATTR(MATCH_VALUE), MATCH_SIZE, UA_MANDATORY),
			    UVERBS_ATTR_IDR(FLOW_ATTR(MATCHER), MLX5_IB_OBJECT_FLOW_MATCHER,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_IDR(FLOW_ATTR(DEST_QP), UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ),
			    UVERBS_ATTR_IDR(FLOW_ATTR(DEST_DEVX), MLX5_IB_OBJECT_DEVX_OBJ,
					    UVERBS_ACCESS_READ),
			    UVERBS_ATTR_IDRS_ARR(FLOW_ATTR(ARR_FLOW_ACTIONS),
						 UVERBS_OBJECT_FLOW_ACTION, UVERBS_ACCESS_READ, 1,
						 SHCA_MAX_FLOW_ACTIONS, UA_OPTIONAL),
			    UVERBS_ATTR_PTR_IN(FLOW_ATTR(TAG), UVERBS_ATTR_TYPE(u32), UA_OPTIONAL),
			    UVERBS_ATTR_IDRS_ARR(FLOW_ATTR(ARR_COUNTERS_DEVX),
						 MLX5_IB_OBJECT_DEVX_OBJ, UVERBS_ACCESS_READ, 1, 1,
						 UA_OPTIONAL),
			    UVERBS_ATTR_PTR_IN(FLOW_ATTR(ARR_COUNTERS_DEVX_OFFSET),
					       UVERBS_ATTR_MIN_SIZE(sizeof(u32)), UA_OPTIONAL),
			    UVERBS_ATTR_FLAGS_IN(FLOW_ATTR(FLAGS), enum mlx5_ib_create_flow_flags,
						 UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_DESTROY_FLOW,
				    UVERBS_ATTR_IDR(FLOW_ATTR(HANDLE), UVERBS_OBJECT_FLOW,
						    UVERBS_ACCESS_DESTROY, UA_MANDATORY));

ADD_UVERBS_METHODS(flow_methods, UVERBS_OBJECT_FLOW, &UVERBS_METHOD(MLX5_IB_METHOD_CREATE_FLOW),
		   &UVERBS_METHOD(MLX5_IB_METHOD_DESTROY_FLOW));

const struct uapi_definition shca_ib_matcher_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_FLOW_MATCHER,
				      UAPI_DEF_IS_OBJ_SUPPORTED(shca_ib_has_ethernet)),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_FLOW, &flow_methods),
	{}
};
