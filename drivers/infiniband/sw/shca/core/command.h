/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The device's view of a command: its state, its opcode table row, and limits on its fields.
 */
#ifndef SHCA_COMMAND_H
#define SHCA_COMMAND_H

#include "core/object.h"

/**
 * struct shca_command - a command that is being executed
 * @hca: the adapter; its lock is held while the handler runs
 * @op: the command's row in the opcode table
 * @user: details of the DEVX call, or NULL if the provider issued the command itself
 * @in: the input mailbox, which is private to the kernel and long enough for @op
 * @in_len: the length of @in in bytes
 * @out: the output mailbox, which is zeroed and long enough for @op
 * @out_len: the length of @out in bytes
 * @uid: the context on whose behalf the command runs
 * @obj: the object that the command creates or operates on
 * @prepared: data that the opcode's before() callback prepared for the handler, or NULL
 * @list: memory for a long list of the new object, or NULL. The before() callback allocates it,
 *	because reclaiming memory can take long. It is freed unless the handler takes it.
 * @status: if not 0, the status of the refused command, overriding the status of its reason
 * @why: the reason why the command was refused
 */
struct shca_command {
	struct shca_hca *hca;
	const struct shca_opcode *op;
	struct shca_devx_call *user;
	const void *in;
	size_t in_len;
	void *out;
	size_t out_len;
	u16 uid;
	struct shca_obj *obj;
	void *prepared;
	void *list;
	u8 status;
	struct shca_why why;
};

/* Returns 0 or a syndrome. A handler that refuses its command must leave everything unchanged. */
typedef enum shca_syndrome shca_handler_fn(struct shca_command *cmd);

enum shca_command_kind {
	SHCA_GENERAL,	/* does not operate on an object */
	SHCA_CREATE,	/* the handler initializes a newly reserved object */
	SHCA_ACCESS,	/* the handler modifies or queries an object */
	SHCA_DESTROY,	/* destroys an object, after an optional handler */
};

/**
 * struct shca_opcode - a row of the opcode table
 * @name: the command's name, as used in traces, reasons and fault rules
 * @opcode: the command's opcode
 * @op_mod: if not 0, the row is for this op_mod alone. The rows of an opcode are adjacent, and the
 *	first row is for every op_mod that has no row of its own.
 * @in_len: the minimum length of the input in bytes
 * @out_len: the minimum length of the output in bytes
 * @out_context: the byte offset in the output at which a query returns the object's context
 * @destroy_cmd: the opcode that destroys the object that this command creates
 * @created_by: if not 0, a DEVX call may carry the command only for an object that was created
 *	with this opcode
 * @kind: an enum shca_command_kind
 * @type: the type of object that the command creates or operates on
 * @methods: a mask of the enum shca_method calls that may carry the command; 0 means that only the
 *	provider may issue it
 * @feature: the enum shca_feature that the command requires
 * @id_word: the index of the 32-bit word that holds the object's number, or 0 for the usual third
 *	word. The word is in the output of a create command and in the input of other commands.
 * @has_tail: the input may have data beyond @in_len
 * @has_qpc_ext: the bit qpc_ext adds the extension of the QP context to the fixed part of the input
 * @only_op_mod_0: user space must pass op_mod 0, because other values select a different operation
 * @never_fails: fault rules do not apply, because no verb would report the command's failure
 * @handler: does the command's own work, after the steps common to all commands of its @kind
 * @before: optional; runs before the adapter's lock is taken, and so may block for a long time
 * @after: optional; runs after the adapter's lock is released, even if @handler failed
 */
struct shca_opcode {
	const char *name;
	u16 opcode;
	u16 op_mod;
	u16 in_len;
	u16 out_len;
	u16 out_context;
	u16 destroy_cmd;
	u16 created_by;
	u8 kind;
	u8 type;
	u8 methods;
	u8 feature;
	u8 id_word;
	bool has_tail;
	bool has_qpc_ext;
	bool only_op_mod_0;
	bool never_fails;
	shca_handler_fn *handler;
	shca_handler_fn *before;
	void (*after)(struct shca_command *cmd);
};

/**
 * struct shca_field - the range of values that a mailbox field may have
 * @name: the field's name; NULL terminates an array of fields
 * @offset: the field's offset in bits
 * @width: the field's size in bits; a field must lie within one 32-bit word
 * @syndrome: the syndrome with which a value outside the range is refused
 * @min: the lowest allowed value
 * @max: the highest allowed value
 */
struct shca_field {
	const char *name;
	u16 offset;
	u8 width;
	u16 syndrome;
	u32 min;
	u32 max;
};

#define SHCA_FIELD_AT(...) \
	.offset = __mlx5_bit_off(__VA_ARGS__), .width = __mlx5_bit_sz(__VA_ARGS__)
#define SHCA_FIELD(layout, field, reason, least, most)					\
	{ .name = #field, SHCA_FIELD_AT(layout, field), .syndrome = SHCA_SYND_CMD_##reason,	\
	  .min = (least), .max = (most) }

/*
 * The macros differ in why they refuse a value outside the range. For SHCA_RANGE() the value is
 * invalid. For SHCA_SUPPORTED() and SHCA_ABSENT() it is valid on hardware but not supported here.
 * For SHCA_NOT_PHYSICAL() it asks for physical addresses, which would bypass the umems.
 * SHCA_ID_FIELD() accepts any value, and only declares a field that identifies an object.
 */
#define SHCA_RANGE(layout, field, least, most)	SHCA_FIELD(layout, field, FIELD, least, most)
#define SHCA_SUPPORTED(layout, field, most)	SHCA_FIELD(layout, field, UNSUPPORTED, 0, most)
#define SHCA_ABSENT(layout, field)		SHCA_SUPPORTED(layout, field, 0)
#define SHCA_NOT_PHYSICAL(layout, field)	SHCA_FIELD(layout, field, PHYSICAL, 0, 0)
#define SHCA_ID_FIELD(layout, field)			SHCA_RANGE(layout, field, 0, U32_MAX)

#define shca_refuse(cmd, reason, ...) shca_blame(&(cmd)->why, SHCA_SYND_CMD_##reason, __VA_ARGS__)

/* command.c */
shca_handler_fn shca_query_context;
void *shca_find(struct shca_command *cmd, enum shca_obj_type type, u32 id, const char *field);
enum shca_syndrome shca_depend_on(struct shca_command *cmd, struct shca_obj *used);
void *shca_use(struct shca_command *cmd, enum shca_obj_type type, u32 id, const char *field);
struct shca_obj *shca_use_xrcd(struct shca_command *cmd, u32 id);

/* field.c */
enum shca_syndrome shca_check(struct shca_command *cmd, const void *layout,
			      const struct shca_field *limits);
enum shca_syndrome shca_check_key(struct shca_command *cmd, const struct shca_obj *obj,
				  const struct shca_field *key);
void shca_copy_key(void *to, const void *from, const struct shca_field *key);
enum shca_syndrome shca_check_list(struct shca_command *cmd, const char *field, size_t start,
				   u32 count, size_t size);
enum shca_syndrome shca_check_no_addresses(struct shca_command *cmd);
size_t shca_fixed_length(const struct shca_command *cmd);
bool shca_has_tail(const struct shca_command *cmd);

#endif /* SHCA_COMMAND_H */
