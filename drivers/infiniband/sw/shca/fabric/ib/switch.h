/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The switch to which every InfiniBand adapter is cabled.
 */
#ifndef SHCA_SWITCH_H
#define SHCA_SWITCH_H

#include "fabric/ib/agent.h"

#define SHCA_MAX_SWITCH_PORTS	254

/* identity.c */
void shca_identity_init(const char *name);
u64 shca_node_guid(u8 node);
__be64 shca_preset_prefix(void);

/* link.c */
extern const struct shca_link_ops shca_ib_link;
__cold void shca_cable_discard(struct shca_port *from, const struct shca_burst *burst,
			       struct shca_log *log);
void shca_ib_deliver(struct shca_port *port, const struct shca_burst *burst);

/* trap.c */
void shca_port_trap(struct work_struct *work);

/* switch.c */
int shca_switch_create(u8 nr_ports);
void shca_switch_destroy(void);
void shca_switch_plug(struct shca_port *port, u8 cable);
void shca_switch_unplug(struct shca_node *node);
bool shca_switch_is_managed(void);
void shca_switch_link_changed(void);
__cold bool shca_switch_report_unused_lid(const struct shca_burst *burst, struct shca_log *log);
struct shca_port *shca_switch_forward(struct shca_port *from, const struct shca_burst *burst);
struct shca_port *shca_switch_route(struct shca_port *from, u16 dlid, struct shca_route *route);
void shca_switch_replicate(struct shca_port *from, const struct shca_burst *burst);
void shca_switch_send(const struct shca_burst *burst, struct shca_log *log);
shca_attribute_fn shca_sma_switch_info;
shca_attribute_fn shca_sma_linear_table;
shca_attribute_fn shca_sma_multicast_table;

/* switch_mad.c */
void shca_switch_take(struct shca_port *in, const struct shca_burst *burst, struct shca_log *log);

/*
 * Returns the port at the other end of the cable of @from, if the link's state lets packets cross.
 */
static inline struct shca_port *shca_cable_end(const struct shca_port *from, bool is_smp)
{
	struct shca_port *to = rcu_dereference(from->peer);

	if (!to)
		return NULL;
	/* SMPs can cross a link as soon as it is in INIT. */
	if (is_smp)
		return READ_ONCE(to->state) >= IB_PORT_INIT ? to : NULL;
	return READ_ONCE(from->state) == IB_PORT_ACTIVE &&
	       READ_ONCE(to->state) >= IB_PORT_ARMED ? to : NULL;
}

/*
 * Carries a burst across the cable of @from, and counts @size bytes of traffic. Returns the port at
 * the other end, or NULL if the state of the link does not let the burst cross.
 */
static inline struct shca_port *shca_cable_cross(struct shca_port *from,
						 const struct shca_burst *burst, u32 size,
						 struct shca_log *log)
{
	struct shca_port *to = shca_cable_end(from, burst->is_smp);

	if (to)
		shca_port_count_traffic(from, SHCA_XMIT, burst, size);
	else
		shca_cable_discard(from, burst, log);
	return to;
}

#endif /* SHCA_SWITCH_H */
