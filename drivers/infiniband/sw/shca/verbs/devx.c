// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DEVX: device commands that user space builds itself, and the objects that those commands create.
 *
 * The device's opcode table says which DEVX method may carry each command. The device also builds
 * the destroy command for each new object, so the provider only has to store that command.
 */
#include <rdma/ib_mad.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/channel.h"
#include "verbs/ethernet.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

#define HEADER_SIZE	MLX5_ST_SZ_BYTES(shca_in)
#define MKC_END \
	(MLX5_BYTE_OFF(create_mkey_in, memory_key_mkey_entry) + MLX5_ST_SZ_BYTES(mkc))

/**
 * struct devx_obj - a device object that user space created through DEVX
 * @uobject: the object's uverbs handle
 * @route: routes the device's events to the object's subscribers
 * @created_by: the opcode of the command that created the object
 * @destroy_cmd: the command that destroys the object
 */
struct devx_obj {
	struct ib_uobject uobject;
	struct shca_ib_route route;
	u16 created_by;
	struct shca_destroy_cmd destroy_cmd;
};

/**
 * struct call - a DEVX command in progress
 * @attrs: the attributes of the uverbs method
 * @user: information about the call that the device needs besides the command itself
 * @raw_qp: the raw packet QP whose handle the call has, or NULL. The opcode selects its part.
 * @out: the device's reply, or NULL if the command has not been run
 * @out_len: the length of @out in bytes
 */
struct call {
	struct uverbs_attr_bundle *attrs;
	struct shca_devx_call user;
	const struct shca_ib_qp *raw_qp;
	void *out;
	size_t out_len;
};

/*
 * Returns the caller's context, for the few DEVX calls that mlx5_ib also allows in a context that
 * was opened without DEVX. Returns an error pointer if there is no context or DEVX is masked.
 */
struct shca_ib_ucontext *shca_ib_any_context(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibcontext = ib_uverbs_get_ucontext(attrs);

	if (IS_ERR(ibcontext))
		return ERR_CAST(ibcontext);
	if (!SHCA_CAP(to_sdev(ibcontext->device), log_max_uctx))
		return ERR_PTR(shca_ib_refuse(ibcontext->device, -EOPNOTSUPP,
					      "the module parameter mask turns DEVX off"));
	return to_scontext(ibcontext);
}

/* Like shca_ib_any_context(), but also refuses a context that was opened without DEVX. */
struct shca_ib_ucontext *shca_ib_devx_context(struct uverbs_attr_bundle *attrs)
{
	struct shca_ib_ucontext *context = shca_ib_any_context(attrs);

	if (IS_ERR(context) || context->has_devx)
		return context;
	return ERR_PTR(shca_ib_refuse(context->ibucontext.device, -EINVAL,
				      "the context was opened without DEVX; open it with %s",
				      "MLX5DV_CONTEXT_FLAGS_DEVX"));
}

/* Returns the route of the object that a handle of type MLX5_IB_OBJECT_DEVX_OBJ refers to. */
struct shca_ib_route *shca_ib_devx_route(struct ib_uobject *uobject)
{
	return &container_of(uobject, struct devx_obj, uobject)->route;
}

static bool describe_qp(struct ib_qp *ibqp, struct shca_devx_call *user)
{
	/* An XRC target's handle points to a proxy that is not part of a struct shca_ib_qp. */
	if (ibqp->real_qp != ibqp)
		return false;

	if (to_sqp(ibqp)->dct)
		user->object = (struct shca_name) { SHCA_OBJ_DCT, READ_ONCE(ibqp->qp_num) };
	else
		user->object = to_sqp(ibqp)->route.name;
	return true;
}

/* Describes a handle's object in @user. Returns false if DEVX commands cannot refer to it. */
static bool describe_handle(struct ib_uobject *uobject, struct shca_devx_call *user)
{
	switch (uobj_get_object_id(uobject)) {
	case MLX5_IB_OBJECT_DEVX_OBJ:
		user->object = shca_ib_devx_route(uobject)->name;
		user->created_by = container_of(uobject, struct devx_obj, uobject)->created_by;
		return true;
	case UVERBS_OBJECT_CQ:
		user->object = to_scq((struct ib_cq *)uobject->object)->route.name;
		return true;
	case UVERBS_OBJECT_SRQ:
		user->object = to_ssrq((struct ib_srq *)uobject->object)->route.name;
		/* mlx5_ib creates a basic SRQ as an RMP, so DEVX programs use the RMP commands. */
		if (user->object.type == SHCA_OBJ_SRQ)
			user->created_by = MLX5_CMD_OP_CREATE_RMP;
		return true;
	case UVERBS_OBJECT_WQ:
		user->object = to_srwq((struct ib_wq *)uobject->object)->route.name;
		return true;
	case UVERBS_OBJECT_RWQ_IND_TBL:
		user->object = to_stable((struct ib_rwq_ind_table *)uobject->object)->route.name;
		return true;
	case UVERBS_OBJECT_QP:
		return describe_qp(uobject->object, user);
	default:
		return false;
	}
}

/* A controlled Q_Key needs CAP_NET_RAW. The RDMA core applies the same rule to ibv_modify_qp(). */
static int check_qkey(struct ib_device *ibdev, const struct call *call, const void *in,
		      size_t in_len)
{
	u32 qkey;

	if (call->user.method != SHCA_BY_MODIFY || call->user.object.type != SHCA_OBJ_QP ||
	    in_len < MLX5_ST_SZ_BYTES(rst2init_qp_in))
		return 0;

	qkey = MLX5_GET(rst2init_qp_in, in, qpc.q_key);
	if (qkey & IB_QP_SET_QKEY && !capable(CAP_NET_RAW))
		return shca_ib_refuse(ibdev, -EPERM,
				      "q_key 0x%x is controlled, and needs CAP_NET_RAW",
				      qkey);
	return 0;
}

/* mlx5_ib reads these two commands itself, so it refuses them without a status from the card. */
static int check_create(struct ib_device *ibdev, const struct call *call, const void *in,
			size_t in_len)
{
	u16 opcode = MLX5_GET(shca_in, in, opcode);
	u32 eqn;

	if (call->user.method != SHCA_BY_CREATE)
		return 0;
	if (opcode == MLX5_CMD_OP_CREATE_MKEY && in_len < MKC_END)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "CREATE_MKEY: the input of %zu bytes ends before the context",
				      in_len);
	if (opcode != MLX5_CMD_OP_CREATE_CQ || in_len < MLX5_ST_SZ_BYTES(create_cq_in))
		return 0;

	eqn = MLX5_GET(create_cq_in, in, cq_context.c_eqn_or_apu_element);
	if (eqn - SHCA_FIRST_EQN >= ibdev->num_comp_vectors)
		return shca_ib_refuse(ibdev, -ENOENT, "CREATE_CQ: c_eqn 0x%x is no event queue",
				      eqn);
	return 0;
}

static struct shca_ib_ucontext *context_for(const struct call *call, const void *in)
{
	u16 opcode = MLX5_GET(shca_in, in, opcode);

	if (opcode == MLX5_CMD_OP_QUERY_HCA_CAP || opcode == MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT)
		return shca_ib_any_context(call->attrs);
	return shca_ib_devx_context(call->attrs);
}

/*
 * Runs the command in attribute @in_attr, which the RDMA core has already copied from user space.
 */
static int run(struct call *call, u16 in_attr, size_t out_len)
{
	void *out, *in = uverbs_attr_get_alloced_ptr(call->attrs, in_attr);
	size_t in_len = uverbs_attr_get_len(call->attrs, in_attr);
	struct shca_ib_ucontext *context = context_for(call, in);
	int err;

	err = PTR_ERR_OR_ZERO(context) ?:
	      check_qkey(context->ibucontext.device, call, in, in_len) ?:
	      check_create(context->ibucontext.device, call, in, in_len);
	if (err)
		return err;

	out = uverbs_alloc(call->attrs, out_len);
	if (IS_ERR(out))
		return PTR_ERR(out);

	if (call->raw_qp)
		call->user.object = shca_ib_raw_part_for(call->raw_qp,
							 MLX5_GET(shca_in, in, opcode));
	call->out = out;
	call->out_len = out_len;
	call->user.was_granted = shca_ib_was_granted;
	return shca_cmd_exec(shca_ib_issuer(context), &call->user, in, in_len, out, out_len);
}

/* Copies the reply out even if the command failed, because it holds the status and syndrome. */
static int reply(const struct call *call, u16 out_attr, int err)
{
	if (!call->out)
		return err;
	return uverbs_copy_to(call->attrs, out_attr, call->out, call->out_len) ?: err;
}

static int run_and_reply(struct call *call, u16 in_attr, u16 out_attr)
{
	return reply(call, out_attr,
		     run(call, in_attr, uverbs_attr_get_len(call->attrs, out_attr)));
}

static int take_handle(struct call *call, u16 handle_attr)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(call->attrs, handle_attr);
	struct shca_ib_ucontext *context = shca_ib_devx_context(call->attrs);

	if (IS_ERR(context))
		return PTR_ERR(context);
	if (!describe_handle(uobject, &call->user))
		return shca_ib_refuse(uobject->context->device, -EINVAL,
				      "handle %d is no DEVX object, CQ, SRQ or QP", uobject->id);
	if (uobj_get_object_id(uobject) == UVERBS_OBJECT_QP &&
	    ((struct ib_qp *)uobject->object)->qp_type == IB_QPT_RAW_PACKET)
		call->raw_qp = to_sqp((struct ib_qp *)uobject->object);
	return 0;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OTHER)(struct uverbs_attr_bundle *attrs)
{
	struct call call = { .attrs = attrs, .user.method = SHCA_BY_GENERAL };

	return run_and_reply(&call, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN,
			     MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT);
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_QUERY_EQN)(struct uverbs_attr_bundle *attrs)
{
	struct shca_ib_ucontext *context = shca_ib_any_context(attrs);
	struct ib_device *ibdev;
	u32 vector, eqn;
	int err;

	err = PTR_ERR_OR_ZERO(context) ?:
	      uverbs_copy_from(&vector, attrs, MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC);
	if (err)
		return err;

	ibdev = context->ibucontext.device;
	if (vector >= ibdev->num_comp_vectors)
		return shca_ib_refuse(ibdev, -EINVAL, "query_eqn: vector %u is outside 0 to %d",
				      vector, ibdev->num_comp_vectors - 1);

	eqn = SHCA_FIRST_EQN + vector;
	return uverbs_copy_to(attrs, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, &eqn, sizeof(eqn));
}

/*
 * If the device refuses to destroy the object, the handle remains valid. When the context is being
 * closed, the RDMA core tries again after it has destroyed other objects.
 */
static int obj_cleanup(struct ib_uobject *uobject, enum rdma_remove_reason why,
		       struct uverbs_attr_bundle *attrs)
{
	struct shca_issuer by = shca_ib_issuer(to_scontext(uobject->context));
	struct devx_obj *obj = uobject->object;

	by.may_fail = why == RDMA_REMOVE_DESTROY;
	shca_ib_note_destroy(uobject);
	return shca_ib_undo(uobject->context->device, by, &obj->route, &obj->destroy_cmd);
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_CREATE)(struct uverbs_attr_bundle *attrs)
{
	struct call call = { .attrs = attrs, .user.method = SHCA_BY_CREATE };
	const u16 out_attr = MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT;
	const u16 in_attr = MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN;
	struct devx_obj *obj;
	int err;

	obj = container_of(uverbs_attr_get_uobject(attrs, MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE),
			   struct devx_obj, uobject);
	call.user.destroy_cmd = &obj->destroy_cmd;
	obj->created_by = MLX5_GET(shca_in, uverbs_attr_get_alloced_ptr(attrs, in_attr), opcode);
	err = run(&call, in_attr, uverbs_attr_get_len(attrs, out_attr));
	if (!err) {
		/*
		 * If a later step fails, the RDMA core destroys the object through obj_cleanup().
		 */
		obj->uobject.object = obj;
		uverbs_finalize_uobj_create(attrs, MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE);
		err = shca_ib_route(obj->uobject.context->device, &obj->route,
				    call.user.object.type, call.user.object.id, NULL,
				    &obj->uobject);
	}
	return reply(&call, out_attr, err);
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_MODIFY)(struct uverbs_attr_bundle *attrs)
{
	struct call call = { .attrs = attrs, .user.method = SHCA_BY_MODIFY };

	return take_handle(&call, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE) ?:
	       run_and_reply(&call, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN,
			     MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT);
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct call call = { .attrs = attrs, .user.method = SHCA_BY_QUERY };

	return take_handle(&call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE) ?:
	       run_and_reply(&call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN,
			     MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT);
}

/*
 * The query runs synchronously, and its reply is queued on the channel. If the device refuses the
 * query, the reply that holds the error status is queued in the same way.
 */
static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct call call = { .attrs = attrs, .user.method = SHCA_BY_QUERY };
	struct shca_channel *channel;
	struct ib_uobject *file;
	u16 out_len;
	u64 wr_id;
	int err;

	err = uverbs_get_const(&out_len, attrs, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN) ?:
	      uverbs_copy_from(&wr_id, attrs, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID) ?:
	      take_handle(&call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_HANDLE);
	if (err)
		return err;
	if (out_len < HEADER_SIZE)
		return shca_ib_refuse(attrs->context->device, -EINVAL,
				      "query_async: an output of %u bytes is too short for a status",
				      out_len);

	file = uverbs_attr_get_uobject(attrs, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD);
	channel = container_of(file, struct shca_channel, uobject);
	/* Check before the query runs, because a query can clear the counters that it returns. */
	if (!shca_channel_has_room(channel, out_len))
		return -EAGAIN;

	err = run(&call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN, out_len);
	if (err && err != -EREMOTEIO)
		return err;
	return shca_channel_reply(channel, wr_id, call.out, out_len);
}

static void reply_channel_cleanup(struct ib_uobject *uobject, enum rdma_remove_reason why)
{
	shca_channel_kill(container_of(uobject, struct shca_channel, uobject));
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct shca_ib_ucontext *context = shca_ib_any_context(attrs);
	struct ib_uobject *file;

	if (IS_ERR(context))
		return PTR_ERR(context);

	file = uverbs_attr_get_uobject(attrs, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE);
	shca_channel_init(container_of(file, struct shca_channel, uobject), SHCA_CHANNEL_REPLIES);
	return 0;
}

#define COMMAND(name) \
	UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_DEVX_##name##_CMD_IN, UVERBS_ATTR_MIN_SIZE(HEADER_SIZE), \
			   UA_MANDATORY, UA_ALLOC_AND_COPY)
#define REPLY(name) \
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_DEVX_##name##_CMD_OUT, UVERBS_ATTR_MIN_SIZE(HEADER_SIZE), \
			    UA_MANDATORY)
#define HANDLE(name, object, access) \
	UVERBS_ATTR_IDR(MLX5_IB_ATTR_DEVX_##name##_HANDLE, object, UVERBS_ACCESS_##access, \
			UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OTHER, COMMAND(OTHER), REPLY(OTHER));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_QUERY_EQN,
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_GLOBAL_METHODS(MLX5_IB_OBJECT_DEVX, &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OTHER),
			      &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_QUERY_EQN));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_CREATE,
			    HANDLE(OBJ_CREATE, MLX5_IB_OBJECT_DEVX_OBJ, NEW),
			    COMMAND(OBJ_CREATE), REPLY(OBJ_CREATE));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_DEVX_OBJ_DESTROY,
				    HANDLE(OBJ_DESTROY, MLX5_IB_OBJECT_DEVX_OBJ, DESTROY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
			    HANDLE(OBJ_MODIFY, UVERBS_IDR_ANY_OBJECT, READ),
			    COMMAND(OBJ_MODIFY), REPLY(OBJ_MODIFY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_QUERY,
			    HANDLE(OBJ_QUERY, UVERBS_IDR_ANY_OBJECT, READ),
			    COMMAND(OBJ_QUERY), REPLY(OBJ_QUERY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY,
			    HANDLE(OBJ_QUERY_ASYNC, UVERBS_IDR_ANY_OBJECT, READ),
			    COMMAND(OBJ_QUERY_ASYNC),
			    UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN, u16,
						 UA_MANDATORY),
			    UVERBS_ATTR_FD(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD,
					   MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD, UVERBS_ACCESS_READ,
					   UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID,
					       UVERBS_ATTR_TYPE(u64), UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_DEVX_OBJ,
			    UVERBS_TYPE_ALLOC_IDR_SZ(sizeof(struct devx_obj), obj_cleanup),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_CREATE),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_DESTROY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_MODIFY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_QUERY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC,
			    UVERBS_ATTR_FD(MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE,
					   MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD, UVERBS_ACCESS_NEW,
					   UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD,
			    UVERBS_TYPE_ALLOC_FD(sizeof(struct shca_channel), reply_channel_cleanup,
						 &shca_channel_fops, "[shca_replies]", O_RDONLY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC));

const struct uapi_definition shca_ib_devx_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX_OBJ),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD),
	{}
};
