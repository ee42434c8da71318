// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The switch: its cables, its forwarding tables, and the forwarding of packets.
 */
#include <linux/bitfield.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "fabric/capture.h"
#include "fabric/ib/switch.h"
#include "fabric/packet_fault.h"
#include "fabric/route.h"

#define SWITCH_LID		(SHCA_MAX_SWITCH_PORTS + 1)
#define NUM_LIDS		SHCA_FIRST_MLID
#define NUM_MLIDS		1024
#define NO_ROUTE		0xff

/* A block of the multicast forwarding table has a mask of 16 ports for each of 32 LIDs. */
#define MLIDS_PER_BLOCK		32
#define PORTS_PER_MASK		16
#define MODIFIER_POSITION	GENMASK(31, 28)
#define MODIFIER_BLOCK		GENMASK(8, 0)

#define LIFE_TIME		GENMASK(7, 3)
#define PORT_STATE_CHANGE	BIT(2)

/* The first fields of SwitchInfo. The other fields describe features that this switch lacks. */
struct switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 multicast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 life_state;
};

/**
 * struct shca_switch - the switch
 * @node: the switch as a node of the fabric
 * @log: where drops of the switch's own packets are reported
 * @linear_top: the highest LID that is valid in @linear
 * @life_time: the LifeTimeValue of SwitchInfo, which is stored but has no effect
 * @link_changed: a link has gone down or come up since the subnet manager last cleared this flag
 * @linear: the linear forwarding table: the output port for each LID
 * @multicast: the multicast forwarding table: a mask of output ports for each multicast LID
 * @ports: the ports, starting with port 0
 */
static struct shca_switch {
	struct shca_node node;
	struct shca_log log;
	u16 linear_top;
	u8 life_time;
	bool link_changed;
	u8 linear[NUM_LIDS];
	u16 multicast[NUM_MLIDS][DIV_ROUND_UP(SHCA_MAX_SWITCH_PORTS + 1, PORTS_PER_MASK)];
	struct shca_port ports[];
} *sw;

void shca_switch_destroy(void)
{
	unsigned int num;

	cancel_work_sync(&sw->ports[0].trap);
	for (num = 1; num <= sw->node.nr_ports; num++)
		free_percpu(sw->ports[num].traffic[SHCA_XMIT]);
	kvfree(sw);
}

int shca_switch_create(u8 nr_ports)
{
	unsigned int num;

	sw = kvzalloc(struct_size(sw, ports, nr_ports + 1), GFP_KERNEL);
	if (!sw)
		return -ENOMEM;

	strscpy(sw->log.name, "the switch");
	sw->node = (struct shca_node) {
		.log = &sw->log,
		.ports = sw->ports,
		.guid = shca_node_guid(0),
		.vendor = SHCA_GUID_BASE >> 40,
		.nr_ports = nr_ports,
		.is_switch = true,
		.description = "shca software switch",
	};
	shca_node_init_ports(&sw->node, &shca_ib_link);
	INIT_WORK(&sw->ports[0].trap, shca_port_trap);
	sw->ports[0].lid = SWITCH_LID;
	sw->ports[0].gid_prefix = shca_preset_prefix();
	sw->ports[0].state = IB_PORT_ACTIVE;
	sw->ports[0].phys_state = IB_PORT_PHYS_STATE_LINK_UP;

	memset(sw->linear, NO_ROUTE, sizeof(sw->linear));
	sw->linear[SWITCH_LID] = 0;
	sw->linear_top = SWITCH_LID;
	for (num = 1; num <= nr_ports; num++) {
		sw->linear[num] = num;
		if (shca_port_add_counters(&sw->ports[num])) {
			shca_switch_destroy();
			return -ENOMEM;
		}
	}
	return 0;
}

/* Returns whether a subnet manager has ever configured the switch. */
bool shca_switch_is_managed(void)
{
	return READ_ONCE(sw->ports[0].sm_lid);
}

/* Sets PortStateChange in SwitchInfo, and sends a trap if there is a subnet manager. */
void shca_switch_link_changed(void)
{
	lockdep_assert_held(&shca_fabric_lock.lock);

	sw->link_changed = true;
	if (shca_switch_is_managed())
		queue_work(system_dfl_wq, &sw->ports[0].trap);
}

/* Cables @port to port @cable of the switch. If the switch has no such port, @port stays DOWN. */
void shca_switch_plug(struct shca_port *port, u8 cable)
{
	struct shca_port *peer;
	unsigned int dir, i;

	INIT_WORK(&port->trap, shca_port_trap);
	if (cable > sw->node.nr_ports)
		return;

	peer = &sw->ports[cable];
	write_seqlock(&shca_fabric_lock);
	for (dir = SHCA_XMIT; dir <= SHCA_RCV; dir++) {
		port->traffic[dir] = peer->traffic[!dir];
		for (i = 0; i < SHCA_NUM_TRAFFIC; i++)
			port->traffic_zero[dir][i] = shca_port_traffic(port, dir, i);
	}
	if (!shca_switch_is_managed()) {
		port->lid = cable;
		port->gid_prefix = shca_preset_prefix();
	}
	rcu_assign_pointer(port->peer, peer);
	rcu_assign_pointer(peer->peer, port);
	port->link->train(port);
	write_sequnlock(&shca_fabric_lock);
}

/* Removes the cables of @node. When this returns, the fabric no longer refers to @node. */
void shca_switch_unplug(struct shca_node *node)
{
	unsigned int num;

	for (num = 1; num <= node->nr_ports; num++) {
		struct shca_port *peer, *port = shca_node_port(node, num);

		cancel_work_sync(&port->trap);
		write_seqlock(&shca_fabric_lock);
		peer = rcu_replace_pointer(port->peer, NULL,
					   lockdep_is_held(&shca_fabric_lock.lock));
		if (peer) {
			RCU_INIT_POINTER(peer->peer, NULL);
			peer->link->train(peer);
		}
		write_sequnlock(&shca_fabric_lock);
	}
	synchronize_rcu();
	shca_forget_held_packets(node);
}

/* If no port has the unicast LID that @burst is for, reports the drop and returns true. */
bool shca_switch_report_unused_lid(const struct shca_burst *burst, struct shca_log *log)
{
	u16 dlid = burst->path.dlid;
	unsigned int num;

	if (dlid >= SHCA_FIRST_MLID || shca_port_has_lid(&sw->ports[0], dlid))
		return false;

	for (num = 1; num <= sw->node.nr_ports; num++) {
		const struct shca_port *port = rcu_dereference(sw->ports[num].peer);

		if (port && shca_port_has_lid(port, dlid))
			return false;
	}
	shca_report(log, &burst->sender, SHCA_SYND_NO_ROUTE,
		    "qp 0x%x at LID %u: no port has that LID; set ah_attr.dlid to the lid that ibv_query_port() gives the peer",
		    burst->dest_qpn, dlid);
	return true;
}

static struct shca_port *drop(struct shca_port *in, const struct shca_burst *burst,
			      struct shca_log *log)
{
	shca_port_count(in, SHCA_RELAY_ERRORS);
	if (!shca_switch_report_unused_lid(burst, log))
		shca_report(log, &burst->sender, SHCA_SYND_NO_ROUTE,
			    "qp 0x%x at LID %u: the switch has no route to that LID; the subnet manager must set one",
			    burst->dest_qpn, burst->path.dlid);
	return NULL;
}

/* Returns the port that the linear forwarding table has for @dlid, or NULL. */
static inline struct shca_port *output_port(u16 dlid)
{
	u8 out = dlid <= READ_ONCE(sw->linear_top) ? READ_ONCE(sw->linear[dlid]) : NO_ROUTE;

	return out && out <= sw->node.nr_ports ? &sw->ports[out] : NULL;
}

static inline struct shca_port *leave(struct shca_port *in, const struct shca_burst *burst,
				      u32 size, struct shca_log *log)
{
	struct shca_port *out = output_port(burst->path.dlid);

	return out ? shca_cable_cross(out, burst, size, log) : drop(in, burst, log);
}

/**
 * shca_switch_forward() - carry a unicast burst through the switch
 * @from: the adapter port that sends the burst. A drop is reported in the log of that adapter.
 * @burst: the burst
 *
 * Return: the adapter port that the burst reaches, or NULL if the burst was dropped or the switch
 * has handled it.
 */
struct shca_port *shca_switch_forward(struct shca_port *from, const struct shca_burst *burst)
{
	struct shca_log *log = from->node->log;
	u32 size = shca_wire_size(burst);
	struct shca_port *in = shca_cable_cross(from, burst, size, log);
	u16 dlid = burst->path.dlid;

	if (!in)
		return NULL;
	if (shca_port_has_lid(&sw->ports[0], dlid) ||
	    (burst->is_smp && dlid == SHCA_PERMISSIVE_LID)) {
		shca_switch_take(in, burst, log);
		return NULL;
	}
	return leave(in, burst, size, log);
}

/*
 * Returns the adapter port to which shca_switch_forward() would carry a request for @dlid, or NULL.
 * Stores the counters on the way in @route.
 */
struct shca_port *shca_switch_route(struct shca_port *from, u16 dlid, struct shca_route *route)
{
	const struct shca_port *out = output_port(dlid);

	if (!out || !shca_cable_end(from, false) || shca_port_has_lid(&sw->ports[0], dlid))
		return NULL;

	route->counters[0] = from->traffic[SHCA_XMIT];
	route->counters[1] = out->traffic[SHCA_XMIT];
	return shca_cable_end(out, false);
}

/* Sends a LID-routed datagram that originates at the switch. */
void shca_switch_send(const struct shca_burst *burst, struct shca_log *log)
{
	struct shca_port *to;

	guard(rcu)();
	shca_capture(&sw->ports[0], burst);
	to = leave(&sw->ports[0], burst, shca_wire_size(burst), log);
	if (to)
		shca_ib_deliver(to, burst);
}

/* Delivers a multicast datagram to the other ports of its group, or floods an unmanaged subnet. */
void shca_switch_replicate(struct shca_port *from, const struct shca_burst *burst)
{
	u32 num, group = burst->path.dlid - SHCA_FIRST_MLID, size = shca_wire_size(burst);
	struct shca_log *log = from->node->log;
	struct shca_port *in = shca_cable_cross(from, burst, size, log);
	bool floods = !shca_switch_is_managed();

	if (!in)
		return;
	if (!floods && group >= NUM_MLIDS) {
		drop(in, burst, log);
		return;
	}

	for (num = 1; num <= sw->node.nr_ports; num++) {
		struct shca_port *to, *out = &sw->ports[num];

		if (out == in || READ_ONCE(out->state) != IB_PORT_ACTIVE)
			continue;
		if (!floods && !(READ_ONCE(sw->multicast[group][num / PORTS_PER_MASK]) &
				 BIT(num % PORTS_PER_MASK)))
			continue;

		to = shca_cable_cross(out, burst, size, log);
		if (to)
			shca_ib_deliver(to, burst);
	}
}

u16 shca_sma_switch_info(const struct shca_mad_request *request)
{
	struct switch_info *info = request->data;
	u16 status = 0;

	if (request->is_set && be16_to_cpu(info->linear_top) >= NUM_LIDS) {
		status = SHCA_MAD_BAD_VALUE;
	} else if (request->is_set) {
		WRITE_ONCE(sw->linear_top, be16_to_cpu(info->linear_top));
		sw->life_time = info->life_state & LIFE_TIME;
		/* The subnet manager clears PortStateChange by writing 1 to it. */
		if (info->life_state & PORT_STATE_CHANGE)
			sw->link_changed = false;
	}

	memset(request->data, 0, IB_SMP_DATA_SIZE);
	info->linear_cap = cpu_to_be16(NUM_LIDS);
	info->multicast_cap = cpu_to_be16(NUM_MLIDS);
	info->linear_top = cpu_to_be16(sw->linear_top);
	info->life_state = sw->life_time | (sw->link_changed ? PORT_STATE_CHANGE : 0);
	return status;
}

u16 shca_sma_linear_table(const struct shca_mad_request *request)
{
	u8 *entries, *block = request->data;
	unsigned int i;

	if (request->modifier >= NUM_LIDS / IB_SMP_DATA_SIZE)
		return SHCA_MAD_BAD_VALUE;

	entries = sw->linear + request->modifier * IB_SMP_DATA_SIZE;
	for (i = 0; i < IB_SMP_DATA_SIZE; i++) {
		if (request->is_set)
			WRITE_ONCE(entries[i], block[i]);
		block[i] = entries[i];
	}
	return 0;
}

u16 shca_sma_multicast_table(const struct shca_mad_request *request)
{
	u32 first = FIELD_GET(MODIFIER_BLOCK, request->modifier) * MLIDS_PER_BLOCK;
	u32 position = FIELD_GET(MODIFIER_POSITION, request->modifier);
	__be16 *masks = request->data;
	unsigned int i;

	if (first >= NUM_MLIDS || position > sw->node.nr_ports / PORTS_PER_MASK)
		return SHCA_MAD_BAD_VALUE;

	for (i = 0; i < MLIDS_PER_BLOCK; i++) {
		u16 *mask = &sw->multicast[first + i][position];

		if (request->is_set)
			WRITE_ONCE(*mask, be16_to_cpu(masks[i]));
		masks[i] = cpu_to_be16(*mask);
	}
	return 0;
}
