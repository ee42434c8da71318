// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/shca.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink_gen.h"

#include <rdma/shca_netlink.h>

/* Global operation policy for shca */
const struct nla_policy shca_nl_policy[SHCA_A_EXECUTED + 1] = {
	[SHCA_A_DEVICE] = { .type = NLA_NUL_STRING, },
	[SHCA_A_DELAY_US] = { .type = NLA_U64, },
	[SHCA_A_PORT] = { .type = NLA_U64, },
	[SHCA_A_SEQUENCE] = { .type = NLA_U64, },
	[SHCA_A_NUMBER] = { .type = NLA_U64, },
	[SHCA_A_RULE] = { .type = NLA_U64, },
	[SHCA_A_KIND] = { .type = NLA_U64, },
	[SHCA_A_COMMAND] = { .type = NLA_NUL_STRING, },
	[SHCA_A_OPCODE] = { .type = NLA_U64, },
	[SHCA_A_STATUS] = { .type = NLA_U64, },
	[SHCA_A_NTH] = { .type = NLA_U64, },
	[SHCA_A_SHARE_PPM] = { .type = NLA_U64, },
	[SHCA_A_SEED] = { .type = NLA_U64, },
	[SHCA_A_OPTIONS] = { .type = NLA_U64, },
	[SHCA_A_LAST_NTH] = { .type = NLA_U64, },
	[SHCA_A_AFTER] = { .type = NLA_U64, },
	[SHCA_A_EXECUTED] = { .type = NLA_U64, },
};

/* Ops table for shca */
const struct genl_small_ops shca_nl_ops[15] = {
	{
		.cmd	= SHCA_NL_GET_PORTS,
		.dumpit	= shca_nl_get_ports_dumpit,
	},
	{
		.cmd	= SHCA_NL_GET_REASONS,
		.dumpit	= shca_nl_get_reasons_dumpit,
	},
	{
		.cmd	= SHCA_NL_GET_RULES,
		.dumpit	= shca_nl_get_rules_dumpit,
	},
	{
		.cmd	= SHCA_NL_ADD_DEVICE,
		.doit	= shca_nl_add_device_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_DEL_DEVICE,
		.doit	= shca_nl_del_device_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_SET_DELAY,
		.doit	= shca_nl_set_delay_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_ADD_RULE,
		.doit	= shca_nl_add_rule_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_DEL_RULE,
		.doit	= shca_nl_del_rule_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_CAPTURE,
		.doit	= shca_nl_capture_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_START_CHECK,
		.doit	= shca_nl_start_check_doit,
	},
	{
		.cmd	= SHCA_NL_GET_CHECK,
		.doit	= shca_nl_get_check_doit,
	},
	{
		.cmd	= SHCA_NL_GET_FINDINGS,
		.dumpit	= shca_nl_get_findings_dumpit,
	},
	{
		.cmd	= SHCA_NL_CLEAR_REASONS,
		.doit	= shca_nl_clear_reasons_doit,
	},
	{
		.cmd	= SHCA_NL_ADD_CHECK_RULE,
		.doit	= shca_nl_add_check_rule_doit,
	},
	{
		.cmd	= SHCA_NL_GET_COMMANDS,
		.dumpit	= shca_nl_get_commands_dumpit,
	},
};
