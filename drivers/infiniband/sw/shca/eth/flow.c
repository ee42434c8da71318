// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flow tables with their groups and entries, and the flows at the roots that lead to them.
 */
#include <linux/slab.h>

#include "eth/eth.h"
#include "eth/nic.h"
#include "eth/steer.h"

/* A flow entry's object number is its table's number followed by the bits of its index. */
#define LOG_MAX_TABLES		9

#define MISS_TO_TABLE		1

#define TERMINAL_ACTIONS	(MLX5_FLOW_CONTEXT_ACTION_ALLOW | MLX5_FLOW_CONTEXT_ACTION_DROP | \
				 MLX5_FLOW_CONTEXT_ACTION_FWD_DEST)
#define ACTIONS \
	(TERMINAL_ACTIONS | MLX5_FLOW_CONTEXT_ACTION_COUNT | MLX5_FLOW_CONTEXT_ACTION_DECAP | \
	 MLX5_FLOW_CONTEXT_ACTION_PACKET_REFORMAT | MLX5_FLOW_CONTEXT_ACTION_MOD_HDR)

#define TABLE(table, field)	MLX5_GET(create_flow_table_in, (table)->input, field)
#define GROUP(group, field)	MLX5_GET(create_flow_group_in, (group)->input, field)

/* A bit of modify_enable_mask */
#define MODIFY(part)		BIT(MLX5_SET_FTE_MODIFY_ENABLE_MASK_##part)
#define MODIFIABLE \
	(MODIFY(ACTION) | MODIFY(FLOW_TAG) | MODIFY(DESTINATION_LIST) | MODIFY(FLOW_COUNTERS))

/* An entry has a single array that holds its destinations first and then its counters. */
#define LIST_OFFSET		MLX5_BYTE_OFF(set_fte_in, flow_context.destination)
#define LIST_ITEM_SIZE		MLX5_ST_SZ_BYTES(dest_format_struct)

#define ENTRY(in, field)	MLX5_GET(set_fte_in, in, flow_context.field)
#define SET_ENTRY(in, field, value) MLX5_SET(set_fte_in, in, flow_context.field, value)

/*
 * The fields that identify a flow entry. All flow commands have them at the same offsets. The keys
 * of a flow group and of a flow table are suffixes of this array.
 */
static const struct shca_field entry_key[] = {
	SHCA_ID_FIELD(set_fte_in, flow_index),
	SHCA_ID_FIELD(set_fte_in, table_id),
	SHCA_SUPPORTED(set_fte_in, table_type, SHCA_TABLE_NIC_TX),
	SHCA_ABSENT(set_fte_in, other_vport),
	SHCA_ABSENT(set_fte_in, vport_number),
	{}
};

#define GROUP_KEY	(entry_key + 1)
#define TABLE_KEY	(entry_key + 2)

static u32 entry_number(const struct shca_command *cmd)
{
	u32 index = MLX5_GET(set_fte_in, cmd->in, flow_index);
	const struct shca_obj *table;

	/* Do not reveal which entries exist in another context's table. */
	table = shca_obj_find(cmd->hca, SHCA_OBJ_FLOW_TABLE,
			      MLX5_GET(set_fte_in, cmd->in, table_id));
	if (!table || table->uid != cmd->uid || index >= BIT(SHCA_LOG_MAX_TABLE_SIZE))
		return SHCA_ANY_ID;
	return table->id << SHCA_LOG_MAX_TABLE_SIZE | index;
}

const struct shca_class shca_flow_table_class = {
	.size = sizeof(struct shca_flow_table),
	.first_id = 1,
	.log_max = LOG_MAX_TABLES,
	.context = MLX5_BYTE_OFF(create_flow_table_in, flow_table_context),
	.key = TABLE_KEY,
};

const struct shca_class shca_flow_group_class = {
	.first_id = 1,
	.log_max = 12,
	.context = MLX5_BYTE_OFF(create_flow_group_in, match_criteria),
	.key = GROUP_KEY,
};

/* A flow entry, or a flow */
struct flow {
	struct shca_obj obj;
	struct shca_rule *rule;
	bool is_listening;
};

static struct flow *flow_of(struct shca_obj *obj)
{
	return container_of(obj, struct flow, obj);
}

static struct shca_flow_table *table_of(const struct shca_obj *obj)
{
	return container_of(obj, struct shca_flow_table, obj);
}

static void flow_teardown(struct shca_obj *obj)
{
	struct flow *flow = flow_of(obj);

	list_del_rcu(&flow->rule->entry);
	kfree_rcu(flow->rule, rcu);
	if (flow->is_listening)
		shca_nic_unlisten(obj->hca->nic);
}

const struct shca_class shca_flow_class = {
	.size = sizeof(struct flow),
	.first_id = 1,
	.log_max = 16,
	.teardown = flow_teardown,
};

const struct shca_class shca_flow_entry_class = {
	.size = sizeof(struct flow),
	.teardown = flow_teardown,
	.log_max = 16,
	.context = MLX5_BYTE_OFF(set_fte_in, flow_context),
	.key = entry_key,
	.number = entry_number,
};

/* Like shca_use(), for a flow table, which must also have the table type given in the command. */
static const struct shca_obj *use_table(struct shca_command *cmd, u32 id, const char *field)
{
	const struct shca_obj *table = shca_use(cmd, SHCA_OBJ_FLOW_TABLE, id, field);

	return table && !shca_check_key(cmd, table, TABLE_KEY) ? table : NULL;
}

/*
 * A table may only forward to a table of a higher level, which rules out loops. @from is NULL for a
 * flow, whose command has table_type where the commands of tables do.
 */
static enum shca_syndrome use_next_table(struct shca_command *cmd, const struct shca_obj *from,
					 u32 id, const char *field,
					 const struct shca_flow_table **result)
{
	const struct shca_obj *next = use_table(cmd, id, field);

	if (!next)
		return cmd->why.syndrome;
	if (from && TABLE(next, flow_table_context.level) <= TABLE(from, flow_table_context.level))
		return shca_refuse(cmd, FIELD, "%s 0x%x has level %u, which is not above %u",
				   field, id, TABLE(next, flow_table_context.level),
				   TABLE(from, flow_table_context.level));
	if (*result && cmd->hca->nic)
		return shca_refuse(cmd, UNSUPPORTED, "a second table as %s is not supported",
				   field);

	*result = table_of(next);
	return 0;
}

static enum shca_syndrome check_mask(struct shca_command *cmd, const void *mask)
{
	int bit = cmd->hca->nic ? shca_find_unmatchable(mask) : -1;

	if (bit >= 0)
		return shca_refuse(cmd, UNSUPPORTED,
				   "the mask has bit 0x%x of fte_match_param, whose field is not supported",
				   bit);
	return 0;
}

enum shca_syndrome shca_create_flow_table(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(flow_table_context, log_size, 0, SHCA_LOG_MAX_TABLE_SIZE),
		SHCA_SUPPORTED(flow_table_context, table_miss_action, MISS_TO_TABLE),
		SHCA_NOT_PHYSICAL(flow_table_context, sw_owner),
		SHCA_ABSENT(flow_table_context, termination_table),
		SHCA_ABSENT(flow_table_context, lag_master_next_table_id),
		{}
	};
	const void *ctx = MLX5_ADDR_OF(create_flow_table_in, cmd->in, flow_table_context);

	if (shca_check(cmd, cmd->in, TABLE_KEY) || shca_check(cmd, ctx, limits))
		return cmd->why.syndrome;

	INIT_LIST_HEAD(&table_of(cmd->obj)->rules);
	if (MLX5_GET(flow_table_context, ctx, table_miss_action) != MISS_TO_TABLE)
		return 0;
	return use_next_table(cmd, cmd->obj, MLX5_GET(flow_table_context, ctx, table_miss_id),
			      "table_miss_id", &table_of(cmd->obj)->miss);
}

enum shca_syndrome shca_create_flow_group(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(create_flow_group_in, group_type),
		SHCA_ABSENT(create_flow_group_in, match_definer_id),
		SHCA_ABSENT(create_flow_group_in, source_eswitch_owner_vhca_id_valid),
		{}
	};
	u32 start = GROUP(cmd->obj, start_flow_index), end = GROUP(cmd->obj, end_flow_index);
	const struct shca_obj *table;
	struct shca_obj *other;
	unsigned long id;

	if (shca_check(cmd, cmd->in, limits) ||
	    check_mask(cmd, MLX5_ADDR_OF(create_flow_group_in, cmd->in, match_criteria)))
		return cmd->why.syndrome;

	table = use_table(cmd, GROUP(cmd->obj, table_id), "table_id");
	if (!table)
		return cmd->why.syndrome;
	if (start > end || end >= BIT(TABLE(table, flow_table_context.log_size)))
		return shca_refuse(cmd, FIELD,
				   "start_flow_index %u to end_flow_index %u is not within 0 to %lu",
				   start, end, BIT(TABLE(table, flow_table_context.log_size)) - 1);

	xa_for_each(&cmd->hca->tables[SHCA_OBJ_FLOW_GROUP].objects, id, other)
		if (other != cmd->obj && GROUP(other, table_id) == table->id &&
		    GROUP(other, start_flow_index) <= end &&
		    GROUP(other, end_flow_index) >= start)
			return shca_refuse(cmd, FIELD,
					   "start_flow_index %u to end_flow_index %u overlaps group 0x%lx",
					   start, end, id);
	return 0;
}

enum shca_syndrome shca_query_flow_group(struct shca_command *cmd)
{
	const struct shca_obj *group = cmd->obj;

	MLX5_SET(query_flow_group_out, cmd->out, start_flow_index, GROUP(group, start_flow_index));
	MLX5_SET(query_flow_group_out, cmd->out, end_flow_index, GROUP(group, end_flow_index));
	MLX5_SET(query_flow_group_out, cmd->out, match_criteria_enable,
		 GROUP(group, match_criteria_enable));
	return shca_query_context(cmd);
}

/* A match value may only have bits that are set in its mask. */
static enum shca_syndrome set_match(struct shca_command *cmd, const u8 *mask, const void *ctx,
				    struct shca_rule *rule)
{
	const u8 *value = MLX5_ADDR_OF(flow_context, ctx, match_value);
	u32 i;

	for (i = 0; i < MLX5_ST_SZ_BYTES(fte_match_param); i++)
		if (value[i] & ~mask[i])
			return shca_refuse(cmd, FIELD,
					   "match_value has 0x%02x in byte %u, where the mask is 0x%02x",
					   value[i], i, mask[i]);

	memcpy(&rule->mask, mask, sizeof(rule->mask));
	memcpy(&rule->value, value, sizeof(rule->value));
	return 0;
}

/* Makes a flow entry depend on its group, in whose range the entry's index must be. */
static enum shca_syndrome use_group(struct shca_command *cmd, const void *ctx,
				    struct shca_rule *rule)
{
	const struct shca_obj *group;
	unsigned int i;

	group = shca_use(cmd, SHCA_OBJ_FLOW_GROUP, MLX5_GET(flow_context, ctx, group_id),
			 "group_id");
	if (!group || shca_check_key(cmd, group, GROUP_KEY))
		return cmd->why.syndrome;

	rule->order = MLX5_GET(set_fte_in, cmd->in, flow_index);
	if (rule->order < GROUP(group, start_flow_index) ||
	    rule->order > GROUP(group, end_flow_index))
		return shca_refuse(cmd, FIELD, "flow_index %u is outside %u to %u", rule->order,
				   GROUP(group, start_flow_index), GROUP(group, end_flow_index));
	if (set_match(cmd, MLX5_ADDR_OF(create_flow_group_in, group->input, match_criteria), ctx,
		      rule))
		return cmd->why.syndrome;

	/* Each bit of match_criteria_enable stands for one part of the mask. */
	for (i = 0; i < SHCA_MATCH_WORDS; i++) {
		if (!(GROUP(group, match_criteria_enable) &
		      BIT(i * sizeof(u64) / MLX5_ST_SZ_BYTES(fte_match_set_lyr_2_4)))) {
			rule->mask.words[i] = 0;
			rule->value.words[i] = 0;
		}
	}
	return 0;
}

static u8 table_type_of(const struct shca_command *cmd)
{
	return MLX5_GET(set_fte_in, cmd->in, table_type);
}

static enum shca_syndrome use_destination(struct shca_command *cmd, const struct shca_obj *table,
					  const void *destination, struct shca_rule *rule)
{
	u32 type = MLX5_GET(dest_format_struct, destination, destination_type);
	u32 id = MLX5_GET(dest_format_struct, destination, destination_id);

	if (type == MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE)
		return use_next_table(cmd, table, id, "destination_id", &rule->next);
	if (type != MLX5_IFC_FLOW_DESTINATION_TYPE_TIR)
		return shca_refuse(cmd, UNSUPPORTED, "destination_type %u is not supported", type);
	if (table_type_of(cmd) != SHCA_TABLE_NIC_RX)
		return shca_refuse(cmd, FIELD, "destination_type %u is not one for table_type %u",
				   type, table_type_of(cmd));

	rule->targets[rule->nr_tirs] = shca_use(cmd, SHCA_OBJ_TIR, id, "destination_id");
	return rule->targets[rule->nr_tirs++] ? 0 : cmd->why.syndrome;
}

static enum shca_syndrome use_counter(struct shca_command *cmd, const void *counter,
				      struct shca_rule *rule)
{
	struct shca_obj **target = &rule->targets[rule->nr_tirs + rule->nr_counters++];

	*target = shca_use(cmd, SHCA_OBJ_FLOW_COUNTER,
			   MLX5_GET(flow_counter_list, counter, flow_counter_id),
			   "flow_counter_id");
	return *target ? 0 : cmd->why.syndrome;
}

static enum shca_syndrome use_lists(struct shca_command *cmd, const struct shca_obj *table,
				    const void *ctx, struct shca_rule *rule)
{
	u32 i, destinations = MLX5_GET(flow_context, ctx, destination_list_size);
	u32 counters = MLX5_GET(flow_context, ctx, flow_counter_list_size);

	if (!destinations != !(rule->action & MLX5_FLOW_CONTEXT_ACTION_FWD_DEST) ||
	    !counters != !(rule->action & MLX5_FLOW_CONTEXT_ACTION_COUNT))
		return shca_refuse(cmd, FIELD,
				   "action 0x%x does not fit destination_list_size %u and flow_counter_list_size %u",
				   rule->action, destinations, counters);

	for (i = 0; i < destinations + counters; i++) {
		/* destination[i] would be wrong: its stride is that of an extended destination. */
		const void *item = MLX5_ADDR_OF(flow_context, ctx, destination) +
				   i * LIST_ITEM_SIZE;

		if (i < destinations ? use_destination(cmd, table, item, rule) :
				       use_counter(cmd, item, rule))
			return cmd->why.syndrome;
	}
	return 0;
}

static enum shca_syndrome use_actions(struct shca_command *cmd, const void *ctx,
				      struct shca_rule *rule)
{
	rule->action = MLX5_GET(flow_context, ctx, action);
	rule->tag = MLX5_GET(flow_context, ctx, flow_tag);
	if (rule->action & ~ACTIONS)
		return shca_refuse(cmd, UNSUPPORTED, "action 0x%x is not supported", rule->action);
	if (!is_power_of_2(rule->action & TERMINAL_ACTIONS))
		return shca_refuse(cmd, FIELD, "action 0x%x must be one of allow, drop and forward",
				   rule->action);

	if (rule->action & MLX5_FLOW_CONTEXT_ACTION_PACKET_REFORMAT) {
		rule->reformat = shca_use(cmd, SHCA_OBJ_REFORMAT,
					  MLX5_GET(flow_context, ctx, packet_reformat_id),
					  "packet_reformat_id");
		if (!rule->reformat)
			return cmd->why.syndrome;
	}
	if (!(rule->action & MLX5_FLOW_CONTEXT_ACTION_MOD_HDR))
		return 0;

	rule->modify = shca_use(cmd, SHCA_OBJ_MODIFY_HEADER,
				MLX5_GET(flow_context, ctx, modify_header_id), "modify_header_id");
	if (!rule->modify)
		return cmd->why.syndrome;
	if (rule->modify->table_type != table_type_of(cmd) && cmd->hca->nic)
		return shca_refuse(cmd, FIELD, "modify_header_id 0x%x is for table_type %u",
				   rule->modify->obj.id, rule->modify->table_type);
	return 0;
}

static u32 list_size(const void *in)
{
	return ENTRY(in, destination_list_size) + ENTRY(in, flow_counter_list_size);
}

/* Checks that the command's lists are within the limits, and that its input holds them. */
static enum shca_syndrome check_list_sizes(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(flow_context, extended_destination),
		SHCA_RANGE(flow_context, destination_list_size, 0, SHCA_MAX_DESTINATIONS),
		SHCA_RANGE(flow_context, flow_counter_list_size, 0, SHCA_MAX_DESTINATIONS),
		{}
	};

	return shca_check(cmd, MLX5_ADDR_OF(set_fte_in, cmd->in, flow_context), limits) ?:
	       shca_check_list(cmd, "destination_list_size with flow_counter_list_size",
			       LIST_OFFSET, list_size(cmd->in), LIST_ITEM_SIZE);
}

/*
 * Makes a rule of the actions in @in, and makes the command's object depend on every object that
 * they name. @table is NULL for a flow. Returns NULL if the command is refused.
 */
static struct shca_rule *make_rule(struct shca_command *cmd, const struct shca_obj *table,
				   const void *in)
{
	const void *ctx = MLX5_ADDR_OF(set_fte_in, in, flow_context);
	struct shca_rule *rule;

	rule = kzalloc(struct_size(rule, targets, list_size(in)), SHCA_GFP_CALLER);
	if (!rule) {
		shca_refuse(cmd, NO_MEMORY, "no memory for the rule");
		return NULL;
	}
	if ((table && use_group(cmd, ctx, rule)) || use_actions(cmd, ctx, rule) ||
	    use_lists(cmd, table, ctx, rule)) {
		kfree(rule);
		return NULL;
	}
	return rule;
}

/* Returns the place in @rules after which @rule belongs. Programs mostly add rules in order. */
static struct list_head *place_of(struct list_head *rules, const struct shca_rule *rule)
{
	struct shca_rule *other;

	list_for_each_entry_reverse(other, rules, entry)
		if (other->order <= rule->order)
			return &other->entry;
	return rules;
}

static const struct shca_obj *use_own_table(struct shca_command *cmd)
{
	return use_table(cmd, MLX5_GET(set_fte_in, cmd->in, table_id), "table_id");
}

enum shca_syndrome shca_set_flow_entry(struct shca_command *cmd)
{
	const struct shca_obj *table = check_list_sizes(cmd) ? NULL : use_own_table(cmd);
	struct shca_rule *rule = table ? make_rule(cmd, table, cmd->in) : NULL;

	if (!rule)
		return cmd->why.syndrome;

	flow_of(cmd->obj)->rule = rule;
	list_add_rcu(&rule->entry, place_of(&table_of(table)->rules, rule));
	return 0;
}

static struct shca_rule *last_twin(struct list_head *rules, const struct shca_rule *rule)
{
	struct shca_rule *other;

	list_for_each_entry_reverse(other, rules, entry)
		if (shca_rules_are_twins(other, rule))
			return other;
	return NULL;
}

static bool conflict(const struct shca_rule *a, const struct shca_rule *b)
{
	return (a->action ^ b->action) & ~MLX5_FLOW_CONTEXT_ACTION_COUNT || a->tag != b->tag ||
	       a->modify != b->modify || a->reformat != b->reformat ||
	       (a->next && b->next && a->next != b->next);
}

static enum shca_syndrome add_flow(struct shca_command *cmd, struct shca_rule *rule)
{
	const void *mask = MLX5_ADDR_OF(shca_create_flow_in, cmd->in, mask);
	u8 root = MLX5_GET(shca_create_flow_in, cmd->in, root);
	struct shca_nic *nic = cmd->hca->nic;
	struct shca_rule *twin;

	rule->order = MLX5_GET(shca_create_flow_in, cmd->in, level);
	rule->dont_trap = MLX5_GET(shca_create_flow_in, cmd->in, dont_trap);
	if (check_mask(cmd, mask) ||
	    set_match(cmd, mask, MLX5_ADDR_OF(set_fte_in, cmd->in, flow_context), rule))
		return cmd->why.syndrome;

	twin = last_twin(&nic->roots[root], rule);
	if (twin && conflict(twin, rule))
		return shca_refuse(cmd, EXISTS,
				   "a flow with the same priority and match has other actions; use another priority");
	if (root != SHCA_ROOT_TX && shca_nic_listen(nic))
		return shca_refuse(cmd, NO_MEMORY, "the interface takes no further ingress hook");

	flow_of(cmd->obj)->is_listening = root != SHCA_ROOT_TX;
	flow_of(cmd->obj)->rule = rule;
	rule->is_twin = twin;
	list_add_rcu(&rule->entry, twin ? &twin->entry : place_of(&nic->roots[root], rule));
	return 0;
}

/* Only the provider sends this command, so it trusts the root and the sizes of the lists. */
enum shca_syndrome shca_create_flow(struct shca_command *cmd)
{
	struct shca_rule *rule = make_rule(cmd, NULL, cmd->in);

	if (!rule)
		return cmd->why.syndrome;
	if (add_flow(cmd, rule)) {
		kfree(rule);
		return cmd->why.syndrome;
	}
	return 0;
}

/*
 * Returns a copy of the entry @old in which the parts that the command @in selects are replaced,
 * and stores the length of the copy in @len. Returns NULL if there is no memory.
 */
static void *merge_entry(const void *old, const void *in, u32 *len)
{
	u32 mask = MLX5_GET(set_fte_in, in, modify_enable_mask);
	const void *destinations = mask & MODIFY(DESTINATION_LIST) ? in : old;
	const void *counters = mask & MODIFY(FLOW_COUNTERS) ? in : old;
	u32 destinations_len = ENTRY(destinations, destination_list_size) * LIST_ITEM_SIZE;
	u32 counters_len = ENTRY(counters, flow_counter_list_size) * LIST_ITEM_SIZE;
	void *merged;

	*len = LIST_OFFSET + destinations_len + counters_len;
	merged = kmalloc(*len, SHCA_GFP_CALLER);
	if (!merged)
		return NULL;

	memcpy(merged, old, LIST_OFFSET);
	if (mask & MODIFY(ACTION)) {
		SET_ENTRY(merged, action, ENTRY(in, action));
		SET_ENTRY(merged, packet_reformat_id, ENTRY(in, packet_reformat_id));
		SET_ENTRY(merged, modify_header_id, ENTRY(in, modify_header_id));
	}
	if (mask & MODIFY(FLOW_TAG))
		SET_ENTRY(merged, flow_tag, ENTRY(in, flow_tag));

	SET_ENTRY(merged, destination_list_size, ENTRY(destinations, destination_list_size));
	memcpy(merged + LIST_OFFSET, destinations + LIST_OFFSET, destinations_len);
	SET_ENTRY(merged, flow_counter_list_size, ENTRY(counters, flow_counter_list_size));
	memcpy(merged + LIST_OFFSET + destinations_len,
	       counters + LIST_OFFSET + ENTRY(counters, destination_list_size) * LIST_ITEM_SIZE,
	       counters_len);
	return merged;
}

/* The modified entry must pass the same checks as a new entry. */
enum shca_syndrome shca_modify_flow_entry(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_SUPPORTED(set_fte_in, modify_enable_mask, MODIFIABLE),
		{}
	};
	struct shca_obj *entry = cmd->obj;
	u32 len, nr_old_uses = entry->nr_uses;
	struct shca_rule *rule, *old = flow_of(entry)->rule;
	const struct shca_obj *table;
	void *merged;

	if (shca_check(cmd, cmd->in, limits) || check_list_sizes(cmd))
		return cmd->why.syndrome;

	merged = merge_entry(entry->input, cmd->in, &len);
	if (!merged)
		return shca_refuse(cmd, NO_MEMORY, "no memory to keep the context");
	/* After a refusal, the caller drops the dependencies that this call has added. */
	table = use_own_table(cmd);
	rule = table ? make_rule(cmd, table, merged) : NULL;
	if (!rule) {
		kfree(merged);
		return cmd->why.syndrome;
	}

	list_replace_rcu(&old->entry, &rule->entry);
	kfree_rcu(old, rcu);
	flow_of(entry)->rule = rule;
	shca_obj_unuse_before(entry, nr_old_uses);
	kfree(entry->input);
	entry->input = merged;
	entry->input_len = len;
	return 0;
}
