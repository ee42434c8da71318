/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Commands, as the device runs them.
 */
#ifndef SHCA_COMMAND_H
#define SHCA_COMMAND_H

#include "hca/object.h"
#include "mem.h"

/**
 * struct shca_command - a command being run
 * @hca: the adapter, locked
 * @op: the command's row in the opcode table
 * @in: the input mailbox; private to the kernel, and long enough for @op
 * @in_len: its length
 * @out: the output mailbox, zeroed and long enough for @op
 * @out_len: its length
 * @uid: the context on whose behalf it runs
 * @obj: the object that it creates or names
 * @why: why it is refused
 */
struct shca_command {
	struct shca_hca *hca;
	const struct shca_opcode *op;
	const void *in;
	size_t in_len;
	void *out;
	size_t out_len;
	u16 uid;
	struct shca_obj *obj;
	struct shca_why why;
};

/* A handler that refuses its command has changed nothing. */
typedef enum shca_syndrome shca_handler_fn(struct shca_command *cmd);

enum shca_command_kind {
	SHCA_GENERAL,	/* names no object */
	SHCA_CREATE,	/* the handler builds a reserved object */
	SHCA_ACCESS,	/* the handler changes or describes an object */
	SHCA_DESTROY,	/* needs no handler */
};

/**
 * struct shca_opcode - a row of the opcode table
 * @name: the command's name, for traces
 * @opcode: its number
 * @in_len: the least length of its input
 * @out_len: the least length of its output
 * @kind: an enum shca_command_kind
 * @type: the type of object that it creates or names
 * @handler: what is left to do after the steps that all of its @kind share
 */
struct shca_opcode {
	const char *name;
	u16 opcode;
	u16 in_len;
	u16 out_len;
	u8 kind;
	u8 type;
	shca_handler_fn *handler;
};

extern const struct shca_opcode shca_opcodes[];

/**
 * struct shca_rule - the values that one field of a mailbox may have
 * @name: the field's name; NULL ends a list of rules
 * @offset: its place, in bits
 * @width: its size, in bits; it lies within one 32-bit word
 * @is_feature: other values are valid on hardware, and ask for what we lack
 * @min: the least value
 * @max: the greatest value
 */
struct shca_rule {
	const char *name;
	u16 offset;
	u8 width;
	bool is_feature;
	u32 min;
	u32 max;
};

#define SHCA_FIELD(...) \
	.offset = __mlx5_bit_off(__VA_ARGS__), .width = __mlx5_bit_sz(__VA_ARGS__)
#define SHCA_RANGE(layout, field, least, most) \
	{ .name = #field, SHCA_FIELD(layout, field), .min = (least), .max = (most) }
#define SHCA_SUPPORTED(layout, field, most) \
	{ .name = #field, SHCA_FIELD(layout, field), .is_feature = true, .max = (most) }
#define SHCA_ABSENT(layout, field) SHCA_SUPPORTED(layout, field, 0)

#define shca_refuse(cmd, reason, ...) shca_blame(&(cmd)->why, SHCA_SYND_CMD_##reason, __VA_ARGS__)

const struct shca_opcode *shca_opcode_find(u16 opcode);
enum shca_syndrome shca_check(struct shca_command *cmd, const void *layout,
			      const struct shca_rule *rules);
void *shca_find(struct shca_command *cmd, enum shca_obj_type type, u32 id, const char *field);
void *shca_use(struct shca_command *cmd, enum shca_obj_type type, u32 id, const char *field);

/* umem.c */
extern const struct shca_class shca_umem_class;
shca_handler_fn shca_create_umem;
enum shca_syndrome shca_use_memory(struct shca_command *cmd, const char *what, u32 umem_id,
				   u64 offset, u64 length, bool write, struct shca_mem *mem);
enum shca_syndrome shca_use_queue(struct shca_command *cmd, u64 ring_length, bool write,
				  struct shca_mem *ring, __be32 **record);

/* query.c */
shca_handler_fn shca_query_hca_cap;
shca_handler_fn shca_query_vport_context;
shca_handler_fn shca_query_vport_gid;
shca_handler_fn shca_query_vport_pkey;
shca_handler_fn shca_query_stats;

#endif /* SHCA_COMMAND_H */
