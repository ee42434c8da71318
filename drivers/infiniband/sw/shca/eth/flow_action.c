// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The objects behind flow actions: flow counters, packet reformats and header modifications.
 */
#include "eth/eth.h"
#include "eth/steer.h"

const struct shca_class shca_flow_counter_class = {
	.size = sizeof(struct shca_flow_counter),
	.first_id = 1,
	.log_max = 18,
};

enum shca_syndrome shca_alloc_flow_counter(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(alloc_flow_counter_in, flow_counter_bulk),
		SHCA_ABSENT(alloc_flow_counter_in, flow_counter_bulk_log_size),
		{}
	};

	return shca_check(cmd, cmd->in, limits);
}

static u64 read_count(atomic64_t *count, bool clears)
{
	return clears ? atomic64_xchg(count, 0) : atomic64_read(count);
}

enum shca_syndrome shca_query_flow_counter(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(query_flow_counter_in, num_of_counters, 0, 1),
		{}
	};
	struct shca_flow_counter *counter = container_of(cmd->obj, struct shca_flow_counter, obj);
	void *out = MLX5_ADDR_OF(query_flow_counter_out, cmd->out, flow_statistics);
	bool clears = MLX5_GET(query_flow_counter_in, cmd->in, clear);

	if (shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;

	MLX5_SET64(traffic_counter, out, packets, read_count(&counter->packets, clears));
	MLX5_SET64(traffic_counter, out, octets, read_count(&counter->octets, clears));
	return 0;
}

const struct shca_class shca_reformat_class = {
	.size = sizeof(struct shca_reformat),
	.first_id = 1,
	.log_max = 16,
	.context = MLX5_BYTE_OFF(alloc_packet_reformat_context_in, packet_reformat_context),
};

enum shca_syndrome shca_alloc_reformat(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_SUPPORTED(packet_reformat_context_in, reformat_type,
			       MLX5_REFORMAT_TYPE_L2_TO_L3_TUNNEL),
		SHCA_RANGE(packet_reformat_context_in, reformat_data_size, 1,
			   SHCA_MAX_REFORMAT_SIZE),
		{}
	};
	const void *ctx = cmd->in + shca_reformat_class.context;
	struct shca_reformat *reformat = container_of(cmd->obj, struct shca_reformat, obj);
	size_t start = shca_reformat_class.context +
		       MLX5_BYTE_OFF(packet_reformat_context_in, reformat_data);

	reformat->type = MLX5_GET(packet_reformat_context_in, ctx, reformat_type);
	reformat->size = MLX5_GET(packet_reformat_context_in, ctx, reformat_data_size);
	if (shca_check(cmd, ctx, limits) ||
	    shca_check_list(cmd, "reformat_data_size", start, reformat->size, 1))
		return cmd->why.syndrome;

	memcpy(reformat->data, cmd->in + start, reformat->size);
	return 0;
}

const struct shca_class shca_modify_header_class = {
	.size = sizeof(struct shca_modify_header),
	.first_id = 1,
	.log_max = 16,
	.context = MLX5_BYTE_OFF(alloc_modify_header_context_in, table_type),
};

static enum shca_syndrome check_field(struct shca_command *cmd, u16 field)
{
	/* Without a NIC no action is ever applied, so any field will do. */
	if (cmd->hca->nic && !shca_header_field_width(field))
		return shca_refuse(cmd, UNSUPPORTED, "field 0x%x is not supported", field);
	return 0;
}

static enum shca_syndrome check_action(struct shca_command *cmd, const void *action)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(set_action_in, action_type, MLX5_ACTION_TYPE_SET, MLX5_ACTION_TYPE_COPY),
		SHCA_RANGE(set_action_in, field, 1, U8_MAX),
		{}
	};

	if (shca_check(cmd, action, limits) ||
	    check_field(cmd, MLX5_GET(set_action_in, action, field)))
		return cmd->why.syndrome;
	if (MLX5_GET(set_action_in, action, action_type) != MLX5_ACTION_TYPE_COPY)
		return 0;
	return check_field(cmd, MLX5_GET(copy_action_in, action, dst_field));
}

enum shca_syndrome shca_alloc_modify_header(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_SUPPORTED(alloc_modify_header_context_in, table_type, SHCA_TABLE_NIC_TX),
		SHCA_RANGE(alloc_modify_header_context_in, num_of_actions, 1,
			   SHCA_MAX_HEADER_ACTIONS),
		{}
	};
	struct shca_modify_header *modify = container_of(cmd->obj, struct shca_modify_header, obj);
	const void *actions = MLX5_ADDR_OF(alloc_modify_header_context_in, cmd->in, actions);
	u32 i, count = MLX5_GET(alloc_modify_header_context_in, cmd->in, num_of_actions);

	if (shca_check(cmd, cmd->in, limits) ||
	    shca_check_list(cmd, "num_of_actions",
			    MLX5_BYTE_OFF(alloc_modify_header_context_in, actions), count,
			    MLX5_UN_SZ_BYTES(set_add_copy_action_in_auto)))
		return cmd->why.syndrome;

	modify->table_type = MLX5_GET(alloc_modify_header_context_in, cmd->in, table_type);
	modify->count = count;
	memcpy(modify->actions, actions, count * sizeof(*modify->actions));
	for (i = 0; i < count; i++)
		if (check_action(cmd, modify->actions[i]))
			return cmd->why.syndrome;
	return 0;
}
