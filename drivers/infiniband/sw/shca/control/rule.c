// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reading a fault rule from a netlink request, and describing it in a reply.
 */
#include "control/rule.h"
#include "control/slot.h"
#include "hca/opcodes.h"

#define REORDER_US	10000

#define HAS(attribute)	BIT_ULL(SHCA_A_##attribute)
#define CHOICE		(HAS(NTH) | HAS(LAST_NTH) | HAS(AFTER) | HAS(SHARE_PPM) | HAS(SEED))
#define TARGET		(HAS(NUMBER) | CHOICE)
/* With any of these, an outage waits for a request. */
#define TRIGGER		(HAS(NTH) | HAS(AFTER) | HAS(NUMBER) | HAS(OPCODE))

/* No rule has a later attribute than this one. */
#define LAST_ATTRIBUTE	SHCA_A_EXECUTED

static_assert(LAST_ATTRIBUTE < 64);

/* For each kind of rule, the attributes that it accepts besides a device, and its defaults */
static const struct kind {
	u64 attributes;
	u8 status;
	u32 delay_us;
} kinds[] = {
	[SHCA_FAULT_COMMAND]	= { CHOICE | HAS(STATUS) | HAS(COMMAND), MLX5_CMD_STAT_INT_ERR },
	[SHCA_FAULT_REQUEST]	= { TARGET | HAS(STATUS) | HAS(OPCODE) | HAS(EXECUTED),
				    MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR },
	[SHCA_FAULT_RECEIVE]	= { TARGET | HAS(STATUS), MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR },
	[SHCA_FAULT_DROP]	= { TARGET },
	[SHCA_FAULT_DELAY]	= { TARGET | HAS(DELAY_US) },
	[SHCA_FAULT_DUPLICATE]	= { TARGET | HAS(DELAY_US) },
	[SHCA_FAULT_REORDER]	= { TARGET | HAS(DELAY_US), .delay_us = REORDER_US },
	[SHCA_FAULT_CORRUPT]	= { TARGET },
	[SHCA_FAULT_RNR]	= { TARGET },
	[SHCA_FAULT_CQ_OVERRUN]	= { TARGET },
	[SHCA_FAULT_SRQ_ERROR]	= { TARGET },
	[SHCA_FAULT_PORT_DOWN]	= { TRIGGER | HAS(PORT) },
	[SHCA_FAULT_FATAL]	= { TRIGGER },
	[SHCA_FAULT_CM_REJECT]	= { CHOICE },
	[SHCA_FAULT_CM_TIMEOUT]	= { CHOICE },
};

static_assert(ARRAY_SIZE(kinds) == SHCA_NUM_FAULT_KINDS);

static const char * const names[SHCA_NUM_ATTRIBUTES] = {
	[SHCA_A_KIND] = "kind",		[SHCA_A_NUMBER] = "number",	[SHCA_A_PORT] = "port",
	[SHCA_A_COMMAND] = "command",	[SHCA_A_OPCODE] = "opcode",	[SHCA_A_STATUS] = "status",
	[SHCA_A_DELAY_US] = "delay",	[SHCA_A_NTH] = "nth",		[SHCA_A_SEED] = "seed",
	[SHCA_A_SHARE_PPM] = "share",	[SHCA_A_LAST_NTH] = "range",	[SHCA_A_AFTER] = "after",
	[SHCA_A_EXECUTED] = "executed",
};

#define OP(name)	MLX5_CMD_OP_##name

/*
 * The commands by which each verb fails. One call of a verb issues at most one of them. A verb that
 * is named like a command stands for that command, and is here only to be listed.
 */
static const struct verb {
	const char *name;
	u16 commands[12];
} verbs[] = {
	{ "open_device", { OP(CREATE_UCTX) } },
	{ "query_port", { OP(QUERY_HCA_VPORT_CONTEXT) } },
	{ "alloc_pd" },
	{ "dealloc_pd" },
	{ "open_xrcd", { OP(ALLOC_XRCD) } },
	{ "reg_mr", { OP(CREATE_MKEY) } },
	{ "dereg_mr", { OP(DESTROY_MKEY) } },
	{ "alloc_mw", { OP(CREATE_MKEY) } },
	{ "create_cq" },
	{ "resize_cq", { OP(MODIFY_CQ) } },
	{ "modify_cq" },
	{ "destroy_cq" },
	{ "create_srq" },
	{ "modify_srq", { OP(ARM_RQ), OP(ARM_XRC_SRQ), OP(ARM_XRQ) } },
	{ "query_srq" },
	{ "destroy_srq" },
	{ "create_qp" },
	{ "modify_qp", { OP(RST2INIT_QP), OP(INIT2INIT_QP), OP(INIT2RTR_QP), OP(RTR2RTS_QP),
			 OP(RTS2RTS_QP), OP(RTS2SQD_QP), OP(SQD2SQD_QP), OP(SQD_RTS_QP),
			 OP(SQERR2RTS_QP), OP(2ERR_QP), OP(2RST_QP) } },
	{ "query_qp" },
	{ "destroy_qp" },
	{ "attach_mcast", { OP(ATTACH_TO_MCG) } },
};

static int check_attributes(struct genl_info *info, u8 kind)
{
	u64 allowed = kinds[kind].attributes | HAS(KIND) | HAS(DEVICE);
	struct nlattr **has = info->attrs;
	int i;

	for (i = 0; i < ARRAY_SIZE(shca_nl_policy); i++)
		if (has[i] && (i > LAST_ATTRIBUTE || !(allowed & BIT_ULL(i))))
			return shca_nl_refuse(info, -EINVAL, "a rule of this kind takes no %s",
					      names[i] ?: "such attribute");

	if (has[SHCA_A_NTH] && has[SHCA_A_SHARE_PPM])
		return shca_nl_refuse(info, -EINVAL, "a rule has either an nth or a share");
	if (has[SHCA_A_NTH] && has[SHCA_A_AFTER])
		return shca_nl_refuse(info, -EINVAL, "a rule has either an nth or an after");
	if (has[SHCA_A_LAST_NTH] && !has[SHCA_A_NTH])
		return shca_nl_refuse(info, -EINVAL, "a range needs an nth to begin with");
	if (kind == SHCA_FAULT_DELAY && !has[SHCA_A_DELAY_US])
		return shca_nl_refuse(info, -EINVAL, "a rule of this kind needs a delay");
	if (!has[SHCA_A_DEVICE] && (has[SHCA_A_NUMBER] || BIT(kind) & SHCA_OUTAGE_FAULTS))
		return shca_nl_refuse(info, -EINVAL, "this rule needs a device");
	return 0;
}

static int read_command(struct genl_info *info, struct shca_rule *rule)
{
	const char *name = nla_data(info->attrs[SHCA_A_COMMAND]);
	const struct shca_opcode *op;
	const struct verb *verb;

	for (op = shca_opcodes; op->name; op++) {
		if (!strcasecmp(op->name, name) && !op->never_fails) {
			rule->command = op->name;
			rule->fault.opcode = op->opcode;
			return 0;
		}
	}
	for (verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		if (!strcasecmp(verb->name, name)) {
			rule->command = verb->name;
			rule->fault.commands = verb->commands;
			return 0;
		}
	}
	return shca_nl_refuse(info, -EINVAL, "'%.40s' is no command of the device", name);
}

static bool describe_command(struct sk_buff *skb, const void *name)
{
	return nla_put_string(skb, SHCA_A_COMMAND, name);
}

int shca_nl_get_commands_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *next_verb = &cb->args[0], *next_op = &cb->args[1];

	for (; *next_verb < ARRAY_SIZE(verbs); ++*next_verb)
		if (shca_nl_dump_one(skb, cb, describe_command, verbs[*next_verb].name))
			return -EMSGSIZE;

	for (; shca_opcodes[*next_op].name; ++*next_op) {
		const struct shca_opcode *op = &shca_opcodes[*next_op];

		if (!op->never_fails && !op->op_mod &&
		    shca_nl_dump_one(skb, cb, describe_command, op->name))
			return -EMSGSIZE;
	}
	return 0;
}

static int read(struct genl_info *info, int attribute, u64 least, u64 most, u64 *value)
{
	return shca_nl_read(info, attribute, names[attribute], least, most, value);
}

/* Reads which of the matching events the rule fires for. */
static int read_choice(struct genl_info *info, struct shca_rule *rule)
{
	struct shca_fault *fault = &rule->fault;
	u64 nth = 0, share = SHCA_PPM;
	int err;

	err = read(info, SHCA_A_SHARE_PPM, 1, SHCA_PPM, &share) ?:
	      read(info, SHCA_A_NTH, 1, U64_MAX, &nth) ?:
	      read(info, SHCA_A_AFTER, 1, U64_MAX - 1, &fault->after) ?:
	      read(info, SHCA_A_SEED, 0, U64_MAX, &fault->seed);
	if (err)
		return err;

	fault->share = share;
	fault->last = nth ?: U64_MAX;
	rule->has_nth = nth;
	if (nth)
		fault->after = nth - 1;
	if (BIT(fault->effect.kind) & SHCA_OUTAGE_FAULTS)
		fault->last = fault->after + 1;
	return read(info, SHCA_A_LAST_NTH, nth, U64_MAX, &fault->last);
}

static bool has_trigger(const struct genl_info *info)
{
	int i;

	for (i = 0; i <= LAST_ATTRIBUTE; i++)
		if (info->attrs[i] && TRIGGER & BIT_ULL(i))
			return true;
	return false;
}

static int read_values(struct genl_info *info, u8 kind, struct shca_rule *rule)
{
	u64 most = kind == SHCA_FAULT_COMMAND ? U8_MAX : MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR;
	u8 nr_ports = rule->adapter < 0 ? SHCA_MAX_PORTS : shca_adapter_ports(rule->adapter);
	u64 number = SHCA_ANY, opcode = SHCA_ANY, port = 1, is_executed = 0;
	u64 status = kinds[kind].status, delay_us = kinds[kind].delay_us;
	struct shca_fault *fault = &rule->fault;
	int err;

	fault->effect.kind = kind;
	err = read(info, SHCA_A_NUMBER, 0, SHCA_24_BITS, &number) ?:
	      read(info, SHCA_A_OPCODE, 0, U8_MAX, &opcode) ?:
	      read(info, SHCA_A_STATUS, 1, most, &status) ?:
	      read(info, SHCA_A_DELAY_US, 1, SHCA_MAX_DELAY_US, &delay_us) ?:
	      read(info, SHCA_A_PORT, 1, nr_ports, &port) ?:
	      read(info, SHCA_A_EXECUTED, 0, 1, &is_executed) ?:
	      read_choice(info, rule);
	if (err)
		return err;

	fault->effect.status = status;
	fault->effect.delay_us = delay_us;
	fault->effect.is_executed = is_executed;
	fault->number = number;
	fault->opcode = opcode;
	fault->port = kind == SHCA_FAULT_PORT_DOWN ? port : 0;
	if (BIT(kind) & SHCA_OUTAGE_FAULTS && !has_trigger(info))
		fault->stage = SHCA_RULE_IN_OUTAGE;
	return info->attrs[SHCA_A_COMMAND] ? read_command(info, rule) : 0;
}

/* Fills in @rule, of which only the number of its check has been set. Returns 0 or an errno. */
int shca_rule_read(struct genl_info *info, struct shca_rule *rule)
{
	u64 kind = SHCA_NUM_FAULT_KINDS;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, SHCA_A_KIND))
		return -EINVAL;
	err = read(info, SHCA_A_KIND, 0, SHCA_NUM_FAULT_KINDS - 1, &kind) ?:
	      check_attributes(info, kind);
	if (err)
		return err;

	rule->adapter = -1;
	if (info->attrs[SHCA_A_DEVICE]) {
		rule->adapter = rule->fault.check ? shca_adapter_find_visible(info) :
						    shca_adapter_find(info);
		if (rule->adapter < 0)
			return rule->adapter;
		strscpy(rule->fault.device, shca_slot(rule->adapter)->name);
	} else if (!rule->fault.check && !shca_net_is_initial(genl_info_net(info))) {
		return shca_nl_refuse(info, -EPERM,
				      "outside the initial network namespace, a rule needs a device");
	}
	return read_values(info, kind, rule);
}

static bool describe_choice(struct sk_buff *skb, const struct shca_rule *rule)
{
	const struct shca_fault *fault = &rule->fault;
	u64 nth = fault->after + 1;

	if (rule->has_nth)
		return shca_put_number(skb, SHCA_A_NTH, nth) ||
		       (fault->last > nth && shca_put_number(skb, SHCA_A_LAST_NTH, fault->last));
	return (fault->after && shca_put_number(skb, SHCA_A_AFTER, fault->after)) ||
	       (fault->share < SHCA_PPM && (shca_put_number(skb, SHCA_A_SHARE_PPM, fault->share) ||
					    shca_put_number(skb, SHCA_A_SEED, fault->seed)));
}

static bool describe_opcode(struct sk_buff *skb, const struct shca_rule *rule)
{
	u32 opcode = rule->fault.opcode;

	if (rule->command)
		return describe_command(skb, rule->command);
	return opcode != SHCA_ANY && shca_put_number(skb, SHCA_A_OPCODE, opcode);
}

bool shca_rule_describe(struct sk_buff *skb, const void *object)
{
	const struct shca_rule *rule = object;
	const struct shca_fault *fault = &rule->fault;
	const struct shca_effect *effect = &fault->effect;

	return shca_put_number(skb, SHCA_A_RULE, effect->rule) ||
	       shca_put_number(skb, SHCA_A_KIND, effect->kind) ||
	       (fault->check && shca_put_number(skb, SHCA_A_CHECK, fault->check)) ||
	       (fault->device[0] && nla_put_string(skb, SHCA_A_DEVICE, fault->device)) ||
	       (fault->port && shca_put_number(skb, SHCA_A_PORT, fault->port)) ||
	       (fault->number != SHCA_ANY && shca_put_number(skb, SHCA_A_NUMBER, fault->number)) ||
	       describe_opcode(skb, rule) ||
	       (effect->status && shca_put_number(skb, SHCA_A_STATUS, effect->status)) ||
	       (effect->is_executed && shca_put_number(skb, SHCA_A_EXECUTED, 1)) ||
	       (effect->delay_us && shca_put_number(skb, SHCA_A_DELAY_US, effect->delay_us)) ||
	       describe_choice(skb, rule) ||
	       shca_put_number(skb, SHCA_A_SEEN, atomic64_read(&fault->seen)) ||
	       shca_put_number(skb, SHCA_A_HITS, atomic64_read(&fault->hits));
}
