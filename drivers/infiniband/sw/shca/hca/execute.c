// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The device's side of the mailbox: the steps that are common to all commands.
 */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/feature.h"
#include "core/uctx.h"
#include "diag/check.h"
#include "diag/fault.h"
#include "diag/trace.h"
#include "hca/bus.h"
#include "hca/opcodes.h"

/* The longest context, an RQT with its full list, fits in this. The rest of an input is padding. */
#define MAX_KEPT_INPUT		SZ_16K
#define USUAL_ID_WORD		(MLX5_BYTE_OFF(shca_in, id) / sizeof(u32))

static __be32 *id_word(const struct shca_opcode *op, const void *mailbox)
{
	return (__be32 *)mailbox + (op->id_word ?: USUAL_ID_WORD);
}

static enum shca_syndrome build(struct shca_command *cmd)
{
	struct shca_obj *obj = cmd->obj;

	if (cmd->uid) {
		struct shca_uctx *uctx = shca_issuing_uctx(cmd);

		if (!uctx)
			return shca_refuse(cmd, NO_OBJECT, "uid %u is no context", cmd->uid);
		if (shca_depend_on(cmd, &uctx->obj))
			return cmd->why.syndrome;
		obj->subject.owner = &uctx->owner;
	}
	if (shca_obj_class(obj)->context) {
		obj->input_len = min_t(size_t, cmd->in_len, MAX_KEPT_INPUT);
		obj->input = kmemdup(cmd->in, obj->input_len, SHCA_GFP_CALLER);
		if (!obj->input)
			return shca_refuse(cmd, NO_MEMORY, "no memory to keep the context");
	}
	return cmd->op->handler ? cmd->op->handler(cmd) : 0;
}

/* Returns to the provider the object that a DEVX call created, and the command to destroy it. */
static void write_destroy_cmd(const struct shca_command *cmd)
{
	const struct shca_opcode *destroy = shca_opcode_find(cmd->op->destroy_cmd);
	const struct shca_class *class = shca_obj_class(cmd->obj);
	struct shca_destroy_cmd *destroy_cmd = cmd->user->destroy_cmd;

	cmd->user->object = (struct shca_name) { cmd->obj->type, cmd->obj->id };

	memset(destroy_cmd, 0, sizeof(*destroy_cmd));
	MLX5_SET(shca_in, destroy_cmd, opcode, destroy->opcode);
	shca_copy_key(destroy_cmd, cmd->in, class->key);
	if (!class->number)
		*id_word(destroy, destroy_cmd) = cpu_to_be32(cmd->obj->id);
}

static enum shca_syndrome refuse_reserve(struct shca_command *cmd, int err, u32 id)
{
	const char *name = shca_obj_names[cmd->op->type];

	if (err == -ENOSPC)
		return shca_refuse(cmd, LIMIT,
				   "the adapter has its %lu objects of type %s; destroy some first",
				   BIT(cmd->hca->tables[cmd->op->type].log_max), name);
	if (err == -EDQUOT)
		return shca_refuse(cmd, LIMIT,
				   "the user has its share of %lu objects of type %s; destroy some first",
				   BIT(cmd->hca->tables[cmd->op->type].log_max), name);
	if (err == -EBUSY)
		return shca_refuse(cmd, EXISTS, "%s 0x%x has that key already", name, id);
	return shca_refuse(cmd, NO_MEMORY, "no memory for an object of type %s", name);
}

static enum shca_syndrome create(struct shca_command *cmd, u32 *id)
{
	const struct shca_class *class = shca_classes[cmd->op->type];
	u32 wanted = class->number ? class->number(cmd) : SHCA_ANY_ID;

	cmd->obj = shca_obj_reserve(cmd->hca, cmd->op->type, wanted, cmd->uid);
	if (IS_ERR(cmd->obj))
		return refuse_reserve(cmd, PTR_ERR(cmd->obj), wanted);

	if (build(cmd)) {
		shca_obj_abort(cmd->obj);
		return cmd->why.syndrome;
	}

	*id = cmd->obj->id;
	if (!class->number)
		*id_word(cmd->op, cmd->out) = cpu_to_be32(*id);
	if (cmd->user)
		write_destroy_cmd(cmd);
	if (cmd->uid)
		shca_uctx_of(cmd->obj)->nr_objects[cmd->obj->type]++;
	shca_obj_publish(cmd->obj);
	return 0;
}

static enum shca_syndrome access(struct shca_command *cmd)
{
	u32 nr_uses = cmd->obj->nr_uses;
	enum shca_syndrome syndrome = cmd->op->handler(cmd);

	if (syndrome)
		shca_obj_unuse_since(cmd->obj, nr_uses);
	return syndrome;
}

static enum shca_syndrome destroy(struct shca_command *cmd)
{
	struct shca_obj *obj = cmd->obj;

	if (obj->users)
		return shca_refuse(cmd, BUSY,
				   "%s 0x%x still has %u users; the objects that refer to it must be destroyed first",
				   shca_obj_names[obj->type], obj->id, obj->users);
	if (cmd->op->handler && cmd->op->handler(cmd))
		return cmd->why.syndrome;

	if (obj->uid)
		shca_uctx_of(obj)->nr_objects[obj->type]--;
	shca_obj_destroy(obj);
	return 0;
}

/* Looks up the object that the command operates on, and stores it in cmd->obj. */
static enum shca_syndrome find_subject(struct shca_command *cmd, u32 *id)
{
	const struct shca_class *class = shca_classes[cmd->op->type];
	const struct shca_devx_call *user = cmd->user;
	enum shca_obj_type type = cmd->op->type;

	*id = class->number ? class->number(cmd) :
			      be32_to_cpu(*id_word(cmd->op, cmd->in)) & SHCA_24_BITS;

	if (user && (user->object.type != type || user->object.id != *id))
		return shca_refuse(cmd, HANDLE, "it names %s 0x%x, and its handle is of %s 0x%x",
				   shca_obj_names[type], *id, shca_obj_names[user->object.type],
				   user->object.id);
	if (user && cmd->op->created_by && cmd->op->created_by != user->created_by)
		return shca_refuse(cmd, HANDLE, "it needs an object from %s, and 0x%x is from %s",
				   shca_opcode_find(cmd->op->created_by)->name, *id,
				   shca_opcode_find(user->created_by)->name);

	cmd->obj = shca_find(cmd, type, *id, "number");
	return cmd->obj ? shca_check_key(cmd, cmd->obj, class->key) : cmd->why.syndrome;
}

static enum shca_syndrome refuse_opcode(struct shca_command *cmd)
{
	u16 opcode = MLX5_GET(shca_in, cmd->in, opcode);

	if (cmd->user && cmd->user->method == shca_missing_opcode_method(opcode))
		return shca_refuse(cmd, UNSUPPORTED, "opcode 0x%x is not supported", opcode);
	return shca_refuse(cmd, OPCODE, "opcode 0x%x is unknown", opcode);
}

static enum shca_syndrome check_permission(struct shca_command *cmd)
{
	static const char * const calls[] = { "general", "create", "modify", "query" };
	u16 tunnel = MLX5_GET(general_obj_in_cmd_hdr, cmd->in, vhca_tunnel_id);
	u16 op_mod = MLX5_GET(shca_in, cmd->in, op_mod);
	const struct shca_devx_call *user = cmd->user;

	if (!(cmd->op->methods & user->method) || (cmd->op->only_op_mod_0 && op_mod))
		return shca_refuse(cmd, METHOD,
				   "opcode 0x%x with op_mod %u is not one for the %s call",
				   cmd->op->opcode, op_mod, calls[ilog2(user->method)]);
	if (tunnel && user->method != SHCA_BY_GENERAL)
		return shca_refuse(cmd, METHOD, "vhca_tunnel_id %u is not allowed in the %s call",
				   tunnel, calls[ilog2(user->method)]);
	return 0;
}

static enum shca_syndrome check_lengths(struct shca_command *cmd)
{
	const struct shca_opcode *op = cmd->op;
	size_t fixed = cmd->in_len < op->in_len ? op->in_len : shca_fixed_length(cmd);

	if (cmd->in_len < fixed)
		return shca_refuse(cmd, IN_LENGTH, "the input has %zu bytes and needs %zu",
				   cmd->in_len, fixed);
	if (cmd->out_len < op->out_len)
		return shca_refuse(cmd, OUT_LENGTH, "the output has %zu bytes and needs %u",
				   cmd->out_len, op->out_len);
	if (!op->has_tail && shca_has_tail(cmd))
		return shca_refuse(cmd, IN_LENGTH,
				   "the input has %zu bytes, and is not zero after the first %zu",
				   cmd->in_len, fixed);
	return 0;
}

/*
 * Returns the check whose rules may fail the command, or 0. The kernel issues commands for its own
 * objects from any process, and all users depend on those. So a check gets only the few commands of
 * the kernel's context that serve a program's verb and nothing else.
 */
static u32 check_of(const struct shca_command *cmd)
{
	u16 opcode = cmd->op->opcode;

	if (cmd->uid || opcode == MLX5_CMD_OP_CREATE_UCTX || opcode == MLX5_CMD_OP_ALLOC_XRCD ||
	    opcode == MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT)
		return shca_current_check();
	return 0;
}

/*
 * Applies fault rules to the command. Closing a context must always succeed, so a rule can fail a
 * destroy command only if the command has may_fail set.
 */
static noinline enum shca_syndrome apply_fault_rules(struct shca_command *cmd)
{
	struct shca_fault_event event = {
		.kinds = BIT(SHCA_FAULT_COMMAND),
		.log = &cmd->hca->log,
		.opcode = cmd->op->opcode,
		.is_kernels = !cmd->uid,
	};
	struct shca_effect effect;

	if (cmd->op->never_fails ||
	    (cmd->op->kind == SHCA_DESTROY && !MLX5_GET(shca_in, cmd->in, may_fail)))
		return 0;

	event.check = check_of(cmd);
	/* mlx5_core lets destroy commands succeed on a failed card, so that users can clean up. */
	if (shca_outages(event.log, event.check) & SHCA_ADAPTER_OUTAGE &&
	    cmd->op->kind != SHCA_DESTROY)
		return shca_refuse(cmd, INJECTED, "a fault rule has failed the adapter");
	if (!shca_fault_find(&event, &effect))
		return 0;

	cmd->status = effect.status;
	return shca_refuse(cmd, INJECTED, "fault rule %u fails it with status 0x%x",
			   effect.rule, effect.status);
}

static enum shca_syndrome run_locked(struct shca_command *cmd, u32 *id)
{
	const struct shca_opcode *op = cmd->op;

	guard(mutex)(&cmd->hca->lock);

	switch (op->kind) {
	case SHCA_GENERAL:
		return op->handler ? op->handler(cmd) : 0;
	case SHCA_CREATE:
		return create(cmd, id);
	case SHCA_ACCESS:
		return find_subject(cmd, id) ?: access(cmd);
	default:
		return find_subject(cmd, id) ?: destroy(cmd);
	}
}

static enum shca_syndrome run(struct shca_command *cmd, u32 *id)
{
	const struct shca_opcode *op = cmd->op;
	enum shca_syndrome syndrome;

	if (!op)
		return refuse_opcode(cmd);
	if ((cmd->user && check_permission(cmd)) || check_lengths(cmd) ||
	    shca_require(cmd, op->feature) ||
	    (shca_faults_may_exist() && apply_fault_rules(cmd)) ||
	    (op->before && op->before(cmd)))
		return cmd->why.syndrome;

	syndrome = run_locked(cmd, id);
	if (op->after)
		op->after(cmd);
	if (unlikely(cmd->list))
		kvfree(cmd->list);
	return syndrome;
}

static const char *name_of(const struct shca_command *cmd)
{
	return cmd->op ? cmd->op->name : "command";
}

/* @id is the number of the command's object, or 0. */
static __cold noinline void report_refusal(const struct shca_command *cmd,
					   enum shca_syndrome syndrome, u32 id)
{
	const struct shca_subject subject = {
		.type = id ? shca_obj_names[cmd->op->type] : NULL,
		.id = id,
		.is_callers = true,
	};

	MLX5_SET(shca_out, cmd->out, status, cmd->status ?: shca_reason(syndrome)->status);
	MLX5_SET(shca_out, cmd->out, syndrome, syndrome);
	shca_report(&cmd->hca->log, &subject, syndrome, "%s: %s", name_of(cmd), cmd->why.text);
}

/**
 * shca_hca_execute() - execute a command
 * @hca: the adapter
 * @user: details of the DEVX call, or NULL if the provider issued the command itself
 * @in: the input mailbox, in kernel memory
 * @in_len: the length of @in, at least the size of a command header
 * @out: receives the reply, which begins with a status and a syndrome
 * @out_len: the length of @out, at least the size of a reply header
 */
void shca_hca_execute(struct shca_hca *hca, struct shca_devx_call *user, const void *in,
		      size_t in_len, void *out, size_t out_len)
{
	struct shca_command cmd = {
		.hca = hca,
		.op = shca_opcode_select(MLX5_GET(shca_in, in, opcode),
					 MLX5_GET(shca_in, in, op_mod)),
		.user = user,
		.in = in,
		.in_len = in_len,
		.out = out,
		.out_len = out_len,
		.uid = MLX5_GET(shca_in, in, uid),
	};
	enum shca_syndrome syndrome;
	u32 id = 0;

	memset(out, 0, out_len);
	syndrome = run(&cmd, &id);
	trace_shca_command(&hca->log, name_of(&cmd), cmd.uid, id, syndrome, user);
	if (syndrome)
		report_refusal(&cmd, syndrome, id);
}
