// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Table-driven checks of mailbox fields.
 */
#include "core/command.h"

static u32 mask_of(const struct shca_field *field)
{
	return GENMASK(31 - field->offset % 32, 32 - field->offset % 32 - field->width);
}

static u32 value_of(const __be32 *layout, const struct shca_field *field)
{
	return be32_to_cpu(layout[field->offset / 32]) << field->offset % 32 >> (32 - field->width);
}

/* Checks @layout against @limits. @layout is the input mailbox or a context inside it. */
enum shca_syndrome shca_check(struct shca_command *cmd, const void *layout,
			      const struct shca_field *limits)
{
	const struct shca_field *field;

	for (field = limits; field->name; field++) {
		u32 value = value_of(layout, field);

		if (value >= field->min && value <= field->max)
			continue;
		if (field->syndrome == SHCA_SYND_CMD_UNSUPPORTED)
			return shca_refuse(cmd, UNSUPPORTED, "%s %u is not supported",
					   field->name, value);
		if (field->syndrome == SHCA_SYND_CMD_PHYSICAL)
			return shca_refuse(cmd, PHYSICAL, "%s %u asks for physical addresses",
					   field->name, value);
		return shca_refuse(cmd, FIELD, "%s %u is outside %u to %u",
				   field->name, value, field->min, field->max);
	}
	return 0;
}

/* Checks that the @key fields have the same values as in the command that created @obj. */
enum shca_syndrome shca_check_key(struct shca_command *cmd, const struct shca_obj *obj,
				  const struct shca_field *key)
{
	for (; key && key->name; key++)
		if (value_of(cmd->in, key) != value_of(obj->input, key))
			return shca_refuse(cmd, NO_OBJECT, "%s %u is not the %u of %s 0x%x",
					   key->name, value_of(cmd->in, key),
					   value_of(obj->input, key), shca_obj_names[obj->type],
					   obj->id);
	return 0;
}

/* Copies the @key fields from one mailbox to another, which must be zeroed. */
void shca_copy_key(void *to, const void *from, const struct shca_field *key)
{
	const __be32 *source = from;
	__be32 *target = to;

	for (; key && key->name; key++)
		target[key->offset / 32] |= source[key->offset / 32] & cpu_to_be32(mask_of(key));
}

/*
 * Checks that the input is long enough for @count entries of @size bytes at offset @start. @field
 * names the mailbox field that @count came from.
 */
enum shca_syndrome shca_check_list(struct shca_command *cmd, const char *field, size_t start,
				   u32 count, size_t size)
{
	if (start + count * size <= cmd->in_len)
		return 0;
	return shca_refuse(cmd, IN_LENGTH, "%s %u needs an input of %zu bytes, and it has %zu",
			   field, count, start + count * size, cmd->in_len);
}

/* Refuses the command if a list of physical addresses follows the fixed part of its input. */
enum shca_syndrome shca_check_no_addresses(struct shca_command *cmd)
{
	if (shca_has_tail(cmd))
		return shca_refuse(cmd, PHYSICAL, "a list of addresses follows the command");
	return 0;
}

/* Returns the length of the fixed part of the input, which must have the opcode's in_len. */
size_t shca_fixed_length(const struct shca_command *cmd)
{
	if (cmd->op->has_qpc_ext && MLX5_GET(shca_qp_in, cmd->in, qpc_ext))
		return MLX5_ST_SZ_BYTES(shca_qp_in);
	return cmd->op->in_len;
}

/* Returns whether any nonzero byte follows the fixed part of the input. */
bool shca_has_tail(const struct shca_command *cmd)
{
	size_t fixed = shca_fixed_length(cmd);

	return cmd->in_len > fixed && memchr_inv(cmd->in + fixed, 0, cmd->in_len - fixed);
}
