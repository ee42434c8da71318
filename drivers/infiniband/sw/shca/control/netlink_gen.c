// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/shca.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink_gen.h"

#include <rdma/shca_netlink.h>

/* Global operation policy for shca */
const struct nla_policy shca_nl_policy[SHCA_A_NO_IPOIB + 1] = {
	[SHCA_A_DEVICE] = { .type = NLA_NUL_STRING, },
	[SHCA_A_GUID] = { .type = NLA_U64, },
	[SHCA_A_DELAY_US] = { .type = NLA_U64, },
	[SHCA_A_PORT] = { .type = NLA_U64, },
	[SHCA_A_LID] = { .type = NLA_U64, },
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
	[SHCA_A_MODEL] = { .type = NLA_NUL_STRING, },
	[SHCA_A_NUMA_NODE] = { .type = NLA_U64, },
	[SHCA_A_NODE_TYPE] = { .type = NLA_NUL_STRING, },
	[SHCA_A_PORTS] = { .type = NLA_U64, },
	[SHCA_A_DESCRIPTION] = { .type = NLA_NUL_STRING, },
	[SHCA_A_SYSTEM_GUID] = { .type = NLA_U64, },
	[SHCA_A_VENDOR_ID] = { .type = NLA_U64, },
	[SHCA_A_DEVICE_ID] = { .type = NLA_U64, },
	[SHCA_A_ENHANCED_PORT0] = { .type = NLA_U64, },
	[SHCA_A_LABEL] = { .type = NLA_U64, },
	[SHCA_A_PORT_GUID] = { .type = NLA_U64, },
	[SHCA_A_LMC] = { .type = NLA_U64, },
	[SHCA_A_PEER_GUID] = { .type = NLA_U64, },
	[SHCA_A_PEER_PORT] = { .type = NLA_U64, },
	[SHCA_A_WIDTH] = { .type = NLA_U64, },
	[SHCA_A_SPEED] = { .type = NLA_NUL_STRING, },
	[SHCA_A_PACED] = { .type = NLA_U64, },
	[SHCA_A_RATE_BPS] = { .type = NLA_U64, },
	[SHCA_A_LATENCY_NS] = { .type = NLA_U64, },
	[SHCA_A_BITS_PER_ERROR] = { .type = NLA_U64, },
	[SHCA_A_FLAP_MS] = { .type = NLA_U64, },
	[SHCA_A_PULLED] = { .type = NLA_U64, },
	[SHCA_A_SCALE] = { .type = NLA_U64, },
	[SHCA_A_NO_IPOIB] = { .type = NLA_U64, },
};

/* Ops table for shca */
const struct genl_small_ops shca_nl_ops[24] = {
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
	{
		.cmd	= SHCA_NL_GET_NODES,
		.dumpit	= shca_nl_get_nodes_dumpit,
	},
	{
		.cmd	= SHCA_NL_ADD_NODE,
		.doit	= shca_nl_add_node_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_DEL_NODE,
		.doit	= shca_nl_del_node_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_SET_PORT,
		.doit	= shca_nl_set_port_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_GET_CABLES,
		.dumpit	= shca_nl_get_cables_dumpit,
	},
	{
		.cmd	= SHCA_NL_ADD_CABLE,
		.doit	= shca_nl_add_cable_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_SET_CABLE,
		.doit	= shca_nl_set_cable_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_DEL_CABLE,
		.doit	= shca_nl_del_cable_doit,
		.flags	= GENL_ADMIN_PERM,
	},
	{
		.cmd	= SHCA_NL_SET_SCALE,
		.doit	= shca_nl_set_scale_doit,
		.flags	= GENL_ADMIN_PERM,
	},
};
