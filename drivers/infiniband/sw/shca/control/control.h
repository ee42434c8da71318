/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Administration: adding and removing adapters, and the generic netlink family.
 */
#ifndef SHCA_CONTROL_H
#define SHCA_CONTROL_H

#include <net/sock.h>

#include "compat/compat.h"
#include "control/netlink_gen.h"

/* How many adapters the module parameters can ask for, and how many RoCE links there can be */
#define SHCA_MAX_HCAS	127
#define SHCA_MAX_LINKS	32

/* Guards the adapter slots, the topology, fault rules and checks. See "DOC: PCI functions". */
extern struct mutex shca_control_lock;
extern struct genl_family shca_family;

/* Sets the extended ACK message of a refused netlink request, and evaluates to @err. */
#define shca_nl_refuse(info, err, ...) ({ GENL_SET_ERR_MSG_FMT(info, __VA_ARGS__); (err); })

static inline int shca_put_number(struct sk_buff *skb, int attribute, u64 value)
{
	return nla_put_u64_64bit(skb, attribute, value, SHCA_A_PAD);
}

/* The initial network namespace owns the fabric, and its administrator controls every adapter. */
static inline bool shca_net_is_initial(const struct net *net)
{
	return net_eq(net, &init_net);
}

/* Writes the attributes of one message. Returns true if they did not fit in @skb. */
typedef bool shca_describe_fn(struct sk_buff *skb, const void *object);

/* netlink.c */
int shca_netlink_init(void);
void shca_netlink_exit(void);
int shca_nl_reply(struct genl_info *info, shca_describe_fn *describe, const void *object);
int shca_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, shca_describe_fn *describe,
		     const void *object);
int shca_nl_read(struct genl_info *info, int attribute, const char *name, u64 least, u64 most,
		 u64 *value);
int shca_nl_require_initial_net(const struct net *net, struct netlink_ext_ack *extack);

/* adapters.c */
int shca_adapters_init(unsigned int count, u8 ports);
void shca_adapters_exit(void);
int shca_adapter_find(struct genl_info *info);
int shca_adapter_find_visible(struct genl_info *info);
bool shca_net_controls(const struct net *net, int index);
bool shca_net_sees(const struct net *net, int index);
u8 shca_adapter_ports(unsigned int index);
void shca_adapter_enable_port(unsigned int index, u8 port, bool enable);
int shca_adapter_set_failed(unsigned int index, bool has_failed);

/* checks.c */
int shca_checks_init(void);
void shca_checks_exit(void);
struct shca_check *shca_check_of_request(const struct sk_buff *skb);

/* links.c */
int shca_links_init(void);
void shca_links_exit(void);
bool shca_net_has_link(const struct net *net);

/* rules.c */
void shca_rules_forget(int adapter);
void shca_rules_end_check(u32 check);
void shca_rules_net_exit(const struct net *net);
void shca_rules_exit(void);

/* tap.c */
void shca_tap_close(void);

#endif /* SHCA_CONTROL_H */
