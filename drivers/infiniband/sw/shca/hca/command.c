// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The device's end of the mailbox: the steps that every command goes through.
 */
#include "hca/command.h"
#include "trace.h"

/* Checks the fields of @layout, which is the mailbox or a context inside it. */
enum shca_syndrome shca_check(struct shca_command *cmd, const void *layout,
			      const struct shca_rule *rules)
{
	const struct shca_rule *rule;
	const __be32 *words = layout;

	for (rule = rules; rule->name; rule++) {
		u32 word = be32_to_cpu(words[rule->offset / 32]);
		u32 value = word << rule->offset % 32 >> (32 - rule->width);

		if (value >= rule->min && value <= rule->max)
			continue;
		if (rule->is_feature)
			return shca_refuse(cmd, UNSUPPORTED, "%s %u is not supported",
					   rule->name, value);
		return shca_refuse(cmd, FIELD, "%s %u is outside %u to %u",
				   rule->name, value, rule->min, rule->max);
	}
	return 0;
}

/*
 * The object that @field of the command names, or NULL with the command
 * refused. The objects of other contexts do not exist.
 */
void *shca_find(struct shca_command *cmd, enum shca_obj_type type, u32 id, const char *field)
{
	struct shca_obj *obj = shca_obj_find(cmd->hca, type, id);

	if (obj && obj->uid == cmd->uid)
		return obj;

	shca_refuse(cmd, NO_OBJECT, "%s 0x%x is no %s of this context",
		    field, id, shca_obj_names[type]);
	return NULL;
}

static enum shca_syndrome depend_on(struct shca_command *cmd, struct shca_obj *used)
{
	if (shca_obj_use(cmd->obj, used))
		return shca_refuse(cmd, NO_MEMORY, "no memory to refer to %s 0x%x",
				   shca_obj_names[used->type], used->id);
	return 0;
}

/* As shca_find(), and the command's own object keeps it until it is destroyed. */
void *shca_use(struct shca_command *cmd, enum shca_obj_type type, u32 id, const char *field)
{
	struct shca_obj *used = shca_find(cmd, type, id, field);

	return used && !depend_on(cmd, used) ? used : NULL;
}

static enum shca_syndrome build(struct shca_command *cmd)
{
	if (cmd->uid) {
		struct shca_obj *uctx = shca_obj_find(cmd->hca, SHCA_OBJ_UCTX, cmd->uid);

		if (!uctx)
			return shca_refuse(cmd, NO_OBJECT, "uid %u is no context", cmd->uid);
		if (depend_on(cmd, uctx))
			return cmd->why.syndrome;
	}
	return cmd->op->handler ? cmd->op->handler(cmd) : 0;
}

static enum shca_syndrome create(struct shca_command *cmd, u32 *id)
{
	enum shca_obj_type type = cmd->op->type;

	cmd->obj = shca_obj_reserve(cmd->hca, type, cmd->uid);
	if (cmd->obj == ERR_PTR(-EBUSY))
		return shca_refuse(cmd, LIMIT, "all %lu %s numbers are taken",
				   BIT(shca_classes[type]->log_max), shca_obj_names[type]);
	if (IS_ERR(cmd->obj))
		return shca_refuse(cmd, NO_MEMORY, "no memory for a %s", shca_obj_names[type]);

	if (build(cmd)) {
		shca_obj_abort(cmd->obj);
		return cmd->why.syndrome;
	}

	*id = cmd->obj->id;
	MLX5_SET(shca_out, cmd->out, id, *id);
	shca_obj_publish(cmd->obj);
	return 0;
}

static enum shca_syndrome destroy(struct shca_command *cmd)
{
	struct shca_obj *obj = cmd->obj;

	if (obj->users)
		return shca_refuse(cmd, BUSY, "%s 0x%x still has %u users",
				   shca_obj_names[obj->type], obj->id, obj->users);
	shca_obj_destroy(obj);
	return 0;
}

static enum shca_syndrome run(struct shca_command *cmd, u32 *id)
{
	const struct shca_opcode *op = cmd->op;

	if (!op)
		return shca_refuse(cmd, OPCODE, "opcode 0x%x is unknown",
				   MLX5_GET(shca_in, cmd->in, opcode));
	if (cmd->in_len < op->in_len)
		return shca_refuse(cmd, IN_LENGTH, "the input has %zu bytes and needs %u",
				   cmd->in_len, op->in_len);
	if (cmd->out_len < op->out_len)
		return shca_refuse(cmd, OUT_LENGTH, "the output has %zu bytes and needs %u",
				   cmd->out_len, op->out_len);

	guard(mutex)(&cmd->hca->lock);

	if (op->kind == SHCA_GENERAL)
		return op->handler(cmd);
	if (op->kind == SHCA_CREATE)
		return create(cmd, id);

	*id = MLX5_GET(shca_in, cmd->in, id);
	cmd->obj = shca_find(cmd, op->type, *id, "number");
	if (!cmd->obj)
		return cmd->why.syndrome;
	return op->kind == SHCA_DESTROY ? destroy(cmd) : op->handler(cmd);
}

/**
 * shca_hca_execute() - run a command
 * @hca: the adapter
 * @in: the command, in kernel memory
 * @in_len: its length, at least that of a header
 * @out: receives the reply, which begins with a status and a syndrome
 * @out_len: its length, at least that of a header
 */
void shca_hca_execute(struct shca_hca *hca, const void *in, size_t in_len,
		      void *out, size_t out_len)
{
	struct shca_command cmd = {
		.hca = hca,
		.op = shca_opcode_find(MLX5_GET(shca_in, in, opcode)),
		.in = in,
		.in_len = in_len,
		.out = out,
		.out_len = out_len,
		.uid = MLX5_GET(shca_in, in, uid),
	};
	const char *name = cmd.op ? cmd.op->name : "command";
	enum shca_syndrome syndrome;
	u32 id = 0;

	memset(out, 0, out_len);
	syndrome = run(&cmd, &id);
	trace_shca_command(&hca->log, name, cmd.uid, id, syndrome);
	if (!syndrome)
		return;

	MLX5_SET(shca_out, out, status, shca_reason(syndrome)->status);
	MLX5_SET(shca_out, out, syndrome, syndrome);
	shca_report(&hca->log, syndrome, "%s: %s", name, cmd.why.text);
}
