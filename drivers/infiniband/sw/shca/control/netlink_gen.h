/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/shca.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_SHCA_GEN_H
#define _LINUX_SHCA_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <rdma/shca_netlink.h>

/* Global operation policy for shca */
extern const struct nla_policy shca_nl_policy[SHCA_A_NO_IPOIB + 1];

/* Ops table for shca */
extern const struct genl_small_ops shca_nl_ops[24];

int shca_nl_get_ports_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int shca_nl_get_reasons_dumpit(struct sk_buff *skb,
			       struct netlink_callback *cb);
int shca_nl_get_rules_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int shca_nl_add_device_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_del_device_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_set_delay_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_add_rule_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_del_rule_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_capture_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_start_check_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_get_check_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_get_findings_dumpit(struct sk_buff *skb,
				struct netlink_callback *cb);
int shca_nl_clear_reasons_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_add_check_rule_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_get_commands_dumpit(struct sk_buff *skb,
				struct netlink_callback *cb);
int shca_nl_get_nodes_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int shca_nl_add_node_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_del_node_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_set_port_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_get_cables_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int shca_nl_add_cable_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_set_cable_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_del_cable_doit(struct sk_buff *skb, struct genl_info *info);
int shca_nl_set_scale_doit(struct sk_buff *skb, struct genl_info *info);

#endif /* _LINUX_SHCA_GEN_H */
