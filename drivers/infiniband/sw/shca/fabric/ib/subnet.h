/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the parts of the InfiniBand fabric share: nodes, switches, cables and packets on their way.
 */
#ifndef SHCA_SUBNET_H
#define SHCA_SUBNET_H

#include <linux/timerqueue.h>

#include "fabric/ib/agent.h"
#include "fabric/ib/topology.h"

#define SHCA_NUM_LIDS		SHCA_FIRST_MLID
#define SHCA_NUM_MLIDS		1024
#define SHCA_NO_ROUTE		0xff
/* The size of the P_Key table on each port of a switch but port 0 */
#define SHCA_NUM_SWITCH_PKEYS	32
/* The multicast forwarding table has a mask for every 16 ports. */
#define SHCA_PORTS_PER_MASK	16
/* A directed route reaches no farther, so a packet that passes more switches is in a loop. */
#define SHCA_MAX_HOPS		IB_SMP_MAX_PATH_HOPS

/**
 * struct shca_ib_node - a node of the InfiniBand fabric
 * @node: what nodes of all link types have
 * @log: the node's own log, which it uses while no adapter runs on it
 * @by_guid: in the hash table of all nodes
 * @model: the model in the node's attributes
 * @label: the label in the node's attributes
 * @counters: the transmit counters of all ports
 * @index: the node's index in the array of all nodes
 * @had_adapter: an adapter has run on the node, so its links are down whenever none does
 * @is_off: that adapter has stopped
 * @name: how reasons call the node while no adapter runs on it
 */
struct shca_ib_node {
	struct shca_node node;
	struct shca_log log;
	struct hlist_node by_guid;
	const struct shca_model *model;
	u64 label;
	u64 __percpu *counters;
	u32 index;
	bool had_adapter;
	bool is_off;
	char name[sizeof("adapter 0x0123456789abcdef ()") + IB_SMP_DATA_SIZE];
};

/**
 * struct shca_switch - a switch
 * @ib: the switch as a node
 * @multicast: the multicast forwarding table; see shca_switch_masks()
 * @sl_to_vl: the SL-to-VL table of each pair of ports; see shca_switch_sl_to_vl()
 * @linear_top: the highest LID that is valid in @linear
 * @life_time: the LifeTimeValue of SwitchInfo, which is stored but has no effect
 * @link_changed: a link has gone down or come up since the subnet manager last cleared this flag
 * @has_enhanced_port0: SwitchInfo reports an enhanced port 0
 * @filters: a subnet manager has set an SL-to-VL table, or made a port enforce partitions
 * @linear: the linear forwarding table: the output port for each LID
 */
struct shca_switch {
	struct shca_ib_node ib;
	u16 *multicast;
	u64 *sl_to_vl;
	u16 linear_top;
	u8 life_time;
	bool link_changed;
	bool has_enhanced_port0;
	bool filters;
	u8 linear[SHCA_NUM_LIDS];
};

/**
 * struct shca_timing - how long a cable takes for packets, with the common scale applied
 * @ps_per_byte: the time that a byte occupies the cable, or 0 if the cable is not paced
 * @latency_ns: the time from a packet's last byte leaving to its arrival
 */
struct shca_timing {
	u64 ps_per_byte;
	u64 latency_ns;
};

/**
 * struct shca_ib_port - the private data of an InfiniBand port
 * @cable: the port's cable or NULL, guarded by shca_fabric_lock
 * @bits_per_error: the inverse of that cable's bit error rate, or 0
 * @bad_packets: rises with each damaged packet that arrives, and falls with each good one
 * @timing: the timing of that cable. This and the members below are guarded by transit_lock.
 * @waiting: the packets that wait for the cable, in the order of their start tags
 * @start_tag: the start tag of the packet that is being sent, or was sent last
 * @last_arrival: when the latest packet that the port has sent reaches the other end
 * @trainings: how often the link has trained, which loses the packets on the cable
 * @nr_on_cable: how many packets wait for the cable, or are crossing it
 * @nr_sent: how many queued packets anywhere in the fabric have this port as their source
 * @nr_unreliable: how many of the @nr_sent packets are UC or UD, and wait at a paced port
 * @is_sending: a packet occupies the cable
 */
struct shca_ib_port {
	struct shca_cable *cable;
	u64 bits_per_error;
	atomic_t bad_packets;
	struct shca_timing timing;
	struct timerqueue_head waiting;
	u64 start_tag;
	ktime_t last_arrival;
	u32 trainings;
	u32 nr_on_cable;
	u32 nr_sent;
	u32 nr_unreliable;
	bool is_sending;
};

/**
 * struct shca_trip - a burst on its way through the fabric
 * @burst: the burst
 * @from: the port that has sent the burst
 * @log: where a drop is reported
 * @in: the port at which the burst has last arrived, or NULL if it is still at its source
 * @queued: the queued packet that @burst is part of, until another cable takes that packet
 * @time: when a queued packet was due at @in; otherwise 0
 * @size: how many bytes the burst takes on a wire
 * @hops: how many switches the burst has passed
 */
struct shca_trip {
	const struct shca_burst *burst;
	struct shca_port *from;
	struct shca_log *log;
	struct shca_port *in;
	struct shca_transit *queued;
	ktime_t time;
	u32 size;
	u8 hops;
};

/* cable.c */
void shca_cable_train(struct shca_port *port);
void shca_cable_count_idle_errors(struct shca_port *port);
bool shca_cable_damages(const struct shca_trip *trip, struct shca_port *out, struct shca_port *in);

/* default_switch.c */
bool shca_is_preset(const struct shca_node *node);
bool shca_preset_link(struct shca_port *port, const struct shca_port *peer);

/* forward.c */
enum shca_xmit_result shca_trip_start(struct shca_trip *trip);
enum shca_xmit_result shca_trip_leave(struct shca_trip *trip, struct shca_port *out);
void shca_trip_replicate(struct shca_trip *trip);
void shca_trip_resume(struct shca_trip *trip, struct shca_port *out, void *bounce);
void shca_trip_lose(const struct shca_trip *trip, struct shca_port *out);
bool shca_trip_ends_at_adapter(const struct shca_trip *trip);
struct shca_port *shca_follow_route(struct shca_port *from, const struct shca_path *path, u16 pkey,
				    struct shca_route *route);
struct shca_port *shca_follow_path(struct shca_port *from, u16 dlid, bool *is_modelled);

/* identity.c */
__be64 shca_preset_prefix(void);

/* link.c */
extern const struct shca_link_ops shca_ib_link;
bool shca_ib_has_gid(const struct shca_port *port, const struct shca_gid *gid);

/* node.c */
extern unsigned int shca_nr_switches;
const char *shca_node_name(const struct shca_node *node);

/* node_mad.c */
void shca_node_take(const struct shca_trip *trip);
void shca_node_send(struct shca_port *from, const struct shca_burst *burst);

/* switch.c */
int shca_switch_init(struct shca_switch *sw);
void shca_switch_exit(struct shca_switch *sw);
void shca_switch_link_changed(struct shca_switch *sw);
shca_attribute_fn shca_sma_switch_info;
shca_attribute_fn shca_sma_linear_table;
shca_attribute_fn shca_sma_multicast_table;
shca_attribute_fn shca_sma_sl_to_vl;

/* transit.c */
int shca_transit_init(void);
void shca_transit_exit(void);
void shca_transit_configure(struct shca_port *port, struct shca_timing timing, u64 bits_per_error);
void shca_transit_cut(struct shca_port *port);
enum shca_xmit_result shca_transit_queue(struct shca_trip *trip, struct shca_port *out);
void shca_transit_forget(const struct shca_node *node);
bool shca_transit_is_congested(const struct shca_port *port, enum shca_qp_type qp_type);
bool shca_transit_is_behind(ktime_t time);

/* trap.c */
void shca_port_trap(struct work_struct *work);

#define shca_to_ib_node(n)	container_of(n, struct shca_ib_node, node)
#define shca_to_switch(n)	container_of(n, struct shca_switch, ib.node)

static inline struct shca_ib_port *shca_ib_port(const struct shca_port *port)
{
	return port->priv;
}

/* Returns the masks of output ports for a multicast LID, counted from SHCA_FIRST_MLID. */
static inline u16 *shca_switch_masks(const struct shca_switch *sw, unsigned int group)
{
	return sw->multicast + group * (sw->ib.node.nr_ports / SHCA_PORTS_PER_MASK + 1);
}

/* Returns the SL-to-VL table for the packets that arrive at port @in and leave by port @out. */
static inline u64 *shca_switch_sl_to_vl(const struct shca_switch *sw, u8 in, u8 out)
{
	return sw->sl_to_vl + in * (sw->ib.node.nr_ports + 1) + out;
}

/* Returns the port at the other end of the cable of @from, if the link lets packets cross. */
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

#endif /* SHCA_SUBNET_H */
