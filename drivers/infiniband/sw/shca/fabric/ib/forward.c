// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Carrying bursts from port to port by the forwarding tables of the switches.
 *
 * Everything here runs under RCU. Nothing recurses, so a path may be as long as the fabric allows.
 */
#include "fabric/ib/subnet.h"
#include "fabric/route.h"

/* Why a switch does not pass a packet from one port to another */
enum refusal {
	PASSES,
	INBOUND_PKEY,
	OUTBOUND_PKEY,
	NO_VL,
};

static __always_inline u8 vl_of(u64 sl_to_vl, u8 sl)
{
	return sl_to_vl >> 4 * (15 - sl) & 0xf;
}

/* VL 15 is never operational for data, so mapping an SL to it turns the SL off. */
static __always_inline bool has_vl(const struct shca_port *out, u64 sl_to_vl, u8 sl)
{
	return likely(!sl_to_vl) || vl_of(sl_to_vl, sl) < READ_ONCE(out->nr_vls);
}

/*
 * The table of a switch's port lists the partitions of the node at the other end. That node may
 * claim full membership only if it has it, and gets only the packets that it would accept.
 */
static bool has_pkey(const struct shca_port *port, enum shca_direction direction, u16 pkey)
{
	u16 wanted = direction == SHCA_RCV ? pkey ^ 0x8000 : pkey;
	unsigned int i;

	if (!READ_ONCE(port->enforces_pkeys[direction]))
		return true;

	for (i = 0; i < SHCA_NUM_SWITCH_PKEYS; i++)
		if (shca_pkeys_match(wanted, READ_ONCE(port->pkeys[i])))
			return true;
	return false;
}

/* Applies the partitions and SL-to-VL tables of a switch to a packet that is no SMP. */
static __always_inline enum refusal filter(const struct shca_port *in, const struct shca_port *out,
					   u8 sl, u16 pkey)
{
	const struct shca_switch *sw = shca_to_switch(in->node);

	if (!READ_ONCE(sw->filters))
		return PASSES;
	if (!has_pkey(in, SHCA_RCV, pkey))
		return INBOUND_PKEY;
	if (!has_vl(out, READ_ONCE(*shca_switch_sl_to_vl(sw, in->num, out->num)), sl))
		return NO_VL;
	return has_pkey(out, SHCA_XMIT, pkey) ? PASSES : OUTBOUND_PKEY;
}

/* Returns the port that the linear forwarding table of a switch has for @dlid, or NULL. */
static __always_inline struct shca_port *output_port(const struct shca_node *node, u16 dlid)
{
	const struct shca_switch *sw = shca_to_switch(node);
	u8 out = dlid <= READ_ONCE(sw->linear_top) ? READ_ONCE(sw->linear[dlid]) : SHCA_NO_ROUTE;

	return out && out <= node->nr_ports ? &node->ports[out] : NULL;
}

/*
 * If the switch @node is the only one of its subnet, and no port there has the burst's LID, reports
 * that and returns true. Searching a larger subnet would take too long.
 */
static bool report_unused_lid(const struct shca_trip *trip, const struct shca_node *node)
{
	u16 dlid = trip->burst->path.dlid;
	unsigned int num;

	if (dlid >= SHCA_FIRST_MLID || shca_port_has_lid(node->ports, dlid))
		return false;

	for (num = 1; num <= node->nr_ports; num++) {
		const struct shca_port *port = rcu_dereference(node->ports[num].peer);

		if (port && (port->node->is_switch || shca_port_has_lid(port, dlid)))
			return false;
	}
	shca_report(trip->log, &trip->burst->sender, SHCA_SYND_NO_ROUTE,
		    "qp 0x%x at LID %u: no port has that LID; set ah_attr.dlid to the lid that ibv_query_port() gives the peer",
		    trip->burst->dest_qpn, dlid);
	return true;
}

#define report(trip, syndrome, fmt, ...) ({							\
	const struct shca_trip *__trip = (trip);						\
	const struct shca_burst *__burst = __trip->burst;					\
												\
	shca_report(__trip->log, &__burst->sender, syndrome, "qp 0x%x at LID %u: " fmt,		\
		    __burst->dest_qpn, __burst->path.dlid, __VA_ARGS__);			\
})

static __cold void drop_for_link(const struct shca_trip *trip, struct shca_port *out)
{
	const struct shca_port *to = rcu_dereference(out->peer);
	u8 remote = to ? READ_ONCE(to->state) : IB_PORT_DOWN;
	u8 local = READ_ONCE(out->state);

	shca_port_count(out, SHCA_XMIT_DISCARDS);
	if (!out->node->is_switch || !report_unused_lid(trip, out->node))
		report(trip, SHCA_SYND_LINK_DOWN, "port %u of %s is %s, and the other end %s%s",
		       out->num, shca_node_name(out->node), shca_port_state_name(local),
		       shca_port_state_name(remote),
		       local == IB_PORT_INIT ? "; a subnet manager must activate the link" : "");
}

/* Reports a queued packet whose link has gone down before the packet had crossed it. */
void shca_trip_lose(const struct shca_trip *trip, struct shca_port *out)
{
	shca_port_count(out, SHCA_XMIT_DISCARDS);
	report(trip, SHCA_SYND_LINK_DOWN, "port %u of %s went down with the packet on its cable",
	       out->num, shca_node_name(out->node));
}

static __cold void drop_for_route(const struct shca_trip *trip)
{
	const struct shca_node *node = trip->in->node;

	shca_port_count(trip->in, SHCA_DLID_MAPPING_ERRORS);
	if (!report_unused_lid(trip, node))
		report(trip, SHCA_SYND_NO_ROUTE,
		       "%s has no route to that LID; the subnet manager must set one",
		       shca_node_name(node));
}

static __cold void drop_for_loop(const struct shca_trip *trip, const struct shca_port *out)
{
	shca_port_count(trip->in, SHCA_LOOPING_ERRORS);
	report(trip, SHCA_SYND_ROUTING_LOOP,
	       "%s is in a routing loop, which enters it at port %u and leaves by port %u",
	       shca_node_name(out->node), trip->in->num, out->num);
}

static __cold void drop_for_vl(const struct shca_trip *trip, struct shca_port *out, u64 sl_to_vl)
{
	u8 sl = trip->burst->path.sl;

	if (out->node->is_switch)
		shca_port_count(trip->in, SHCA_VL_MAPPING_ERRORS);
	else
		shca_port_count(out, SHCA_XMIT_DISCARDS);
	report(trip, SHCA_SYND_NO_VL,
	       "port %u of %s maps SL %u to VL %u, and has %u VLs for data; use the SL of the path record",
	       out->num, shca_node_name(out->node), sl, vl_of(sl_to_vl, sl),
	       READ_ONCE(out->nr_vls));
}

static __cold void drop_for_filter(const struct shca_trip *trip, struct shca_port *out,
				   enum refusal refusal)
{
	const struct shca_switch *sw = shca_to_switch(out->node);
	struct shca_port *port = refusal == INBOUND_PKEY ? trip->in : out;

	if (refusal == NO_VL) {
		drop_for_vl(trip, out,
			    READ_ONCE(*shca_switch_sl_to_vl(sw, trip->in->num, out->num)));
		return;
	}

	shca_port_count(port, refusal == INBOUND_PKEY ? SHCA_RCV_CONSTRAINT_ERRORS :
							SHCA_XMIT_CONSTRAINT_ERRORS);
	report(trip, SHCA_SYND_WRONG_PKEY,
	       "port %u of %s does not let P_Key 0x%x %s; both ports need the partition, and one must be a full member",
	       port->num, shca_node_name(port->node), trip->burst->pkey,
	       refusal == INBOUND_PKEY ? "in" : "out");
}

/* Returns whether the switch at which the burst has arrived lets it leave by @out. */
static __always_inline bool may_relay(const struct shca_trip *trip, struct shca_port *out)
{
	const struct shca_burst *burst = trip->burst;
	enum refusal refusal = filter(trip->in, out, burst->path.sl, burst->pkey);

	if (likely(!refusal) || burst->is_smp)
		return true;

	drop_for_filter(trip, out, refusal);
	return false;
}

/* Returns whether the SL-to-VL table of its source port lets the burst leave. */
static __always_inline bool may_start(const struct shca_trip *trip)
{
	u64 sl_to_vl = READ_ONCE(trip->from->sl_to_vl);

	if (has_vl(trip->from, sl_to_vl, trip->burst->path.sl) || trip->burst->is_smp)
		return true;

	drop_for_vl(trip, trip->from, sl_to_vl);
	return false;
}

/* Moves the burst to the other end of the cable of @out now. Returns false if it is lost. */
static __always_inline bool carry(struct shca_trip *trip, struct shca_port *out, bool is_modelled)
{
	struct shca_port *in = shca_cable_end(out, trip->burst->is_smp);

	if (unlikely(!in)) {
		drop_for_link(trip, out);
		return false;
	}

	shca_port_count_traffic(out, SHCA_XMIT, trip->burst, trip->size);
	trip->in = in;
	return !is_modelled || !shca_cable_damages(trip, out, in);
}

/*
 * Sends the burst by @out. For SHCA_DELIVERED, it has arrived at the other end. SMPs have a virtual
 * lane of their own, so they never wait for a cable.
 */
static __always_inline enum shca_xmit_result cross(struct shca_trip *trip, struct shca_port *out)
{
	if (likely(!READ_ONCE(out->is_modelled)))
		return carry(trip, out, false) ? SHCA_DELIVERED : SHCA_DROPPED;
	if (!trip->burst->is_smp && shca_cable_end(out, false))
		return shca_transit_queue(trip, out);
	return carry(trip, out, true) ? SHCA_DELIVERED : SHCA_DROPPED;
}

static __always_inline bool is_for_switch(const struct shca_node *node,
					  const struct shca_burst *burst)
{
	return shca_port_has_lid(node->ports, burst->path.dlid) ||
	       (burst->is_smp && burst->path.dlid == SHCA_PERMISSIVE_LID);
}

/* Passes a unicast burst from switch to switch, until it has arrived at its destination. */
static __always_inline enum shca_xmit_result relay(struct shca_trip *trip)
{
	while (trip->in->node->is_switch && likely(!is_for_switch(trip->in->node, trip->burst))) {
		struct shca_port *out = output_port(trip->in->node, trip->burst->path.dlid);
		enum shca_xmit_result result;

		if (unlikely(!out)) {
			drop_for_route(trip);
			return SHCA_DROPPED;
		}
		if (unlikely(out == trip->in || trip->hops++ == SHCA_MAX_HOPS)) {
			drop_for_loop(trip, out);
			return SHCA_DROPPED;
		}
		if (!may_relay(trip, out))
			return SHCA_DROPPED;

		result = cross(trip, out);
		if (result != SHCA_DELIVERED)
			return result;
	}
	return SHCA_DELIVERED;
}

/**
 * shca_trip_leave() - carry a unicast burst as far as it can go now
 * @trip: the burst
 * @out: the port by which the burst leaves. Port 0 of a switch leaves that choice to the switch.
 *
 * Return: SHCA_DELIVERED if the burst has arrived at @trip->in, which is an end port or a port of
 * the switch that the burst is for.
 */
enum shca_xmit_result shca_trip_leave(struct shca_trip *trip, struct shca_port *out)
{
	enum shca_xmit_result result = SHCA_DELIVERED;

	if (likely(out->num))
		result = cross(trip, out);
	else
		trip->in = out;
	return result == SHCA_DELIVERED ? relay(trip) : result;
}

/* Like shca_trip_leave(), from the source port. A packet for that port itself crosses no cable. */
enum shca_xmit_result shca_trip_start(struct shca_trip *trip)
{
	if (!shca_port_has_lid(trip->from, trip->burst->path.dlid))
		return may_start(trip) ? shca_trip_leave(trip, trip->from) : SHCA_DROPPED;

	trip->in = trip->from;
	return SHCA_DELIVERED;
}

/*
 * Returns whether a burst that has arrived is for the adapter there. If not, the burst has been
 * dropped, or the node's own agents have handled it.
 */
bool shca_trip_ends_at_adapter(const struct shca_trip *trip)
{
	const struct shca_burst *burst = trip->burst;
	const struct shca_path *path = &burst->path;
	const struct shca_port *port = trip->in;
	/* Pairs with the release in shca_node_attach(). */
	struct shca_hca *hca = smp_load_acquire(&port->node->hca);

	if (shca_is_multicast(burst))
		return hca;
	if (unlikely(!hca)) {
		shca_node_take(trip);
		return false;
	}
	if (burst->is_smp && path->dlid == SHCA_PERMISSIVE_LID)
		return true;

	if (!shca_port_has_lid(port, path->dlid)) {
		shca_report(&hca->log, &burst->sender, SHCA_SYND_WRONG_LID,
			    "qp 0x%x: the switch sent a packet for LID %u to port %u, with LID %u",
			    burst->dest_qpn, path->dlid, port->num, READ_ONCE(port->lid));
		return false;
	}
	if (path->global && !shca_ib_has_gid(port, &path->dgid)) {
		shca_report(&hca->log, &burst->sender, SHCA_SYND_WRONG_GID,
			    "qp 0x%x: a packet from LID %u is for GID %pI6c, which this port lacks; set grh.dgid to a GID of the port that has the dlid",
			    burst->dest_qpn, burst->slid, &path->dgid);
		return false;
	}
	return true;
}

/* Returns the next port after @num by which a multicast packet leaves its switch, or NULL. */
static struct shca_port *next_member(const struct shca_trip *trip, unsigned int num)
{
	u32 group = trip->burst->path.dlid - SHCA_FIRST_MLID;
	const struct shca_node *node = trip->in->node;
	const u16 *masks = NULL;

	if (!shca_is_preset(node)) {
		if (group >= SHCA_NUM_MLIDS) {
			drop_for_route(trip);
			return NULL;
		}
		masks = shca_switch_masks(shca_to_switch(node), group);
	}

	while (++num <= node->nr_ports) {
		struct shca_port *out = &node->ports[num];

		if (out != trip->in && READ_ONCE(out->state) == IB_PORT_ACTIVE &&
		    (!masks || READ_ONCE(masks[num / SHCA_PORTS_PER_MASK]) &
			       BIT(num % SHCA_PORTS_PER_MASK)))
			return out;
	}
	return NULL;
}

/* Gives a multicast datagram that has arrived to the adapter there, or to all behind the switch. */
static noinline_for_stack void spread(struct shca_trip *trip)
{
	unsigned int visits = READ_ONCE(shca_nr_switches), depth = 0, first_hop = trip->hops;
	/* For each switch on the current branch of the tree: the way in, and the latest way out */
	struct shca_port *in[SHCA_MAX_HOPS];
	u8 out_num[SHCA_MAX_HOPS];

	/* Each cable that queues needs a copy of its own. */
	trip->queued = NULL;
	for (;;) {
		struct shca_port *out;

		if (!trip->in->node->is_switch) {
			if (shca_trip_ends_at_adapter(trip))
				trip->in->node->receive(trip->in, trip->burst, NULL);
		} else if (visits-- && first_hop + depth < SHCA_MAX_HOPS) {
			in[depth] = trip->in;
			out_num[depth++] = 0;
		} else {
			shca_port_count(trip->in, SHCA_LOOPING_ERRORS);
			report(trip, SHCA_SYND_ROUTING_LOOP,
			       "%s is in a loop of the multicast tree",
			       shca_node_name(trip->in->node));
			return;
		}

		do {
			if (!depth)
				return;
			trip->in = in[depth - 1];
			trip->hops = first_hop + depth;
			out = next_member(trip, out_num[depth - 1]);
			if (out)
				out_num[depth - 1] = out->num;
			else
				depth--;
		} while (!out || !may_relay(trip, out) || cross(trip, out) != SHCA_DELIVERED);
	}
}

/* Sends a multicast datagram from its source port to the other ports of its group. */
void shca_trip_replicate(struct shca_trip *trip)
{
	if (may_start(trip) && cross(trip, trip->from) == SHCA_DELIVERED)
		spread(trip);
}

/**
 * shca_trip_resume() - carry on with a packet that was queued
 * @trip: the packet
 * @out: the port whose cable the packet has now crossed, or NULL if it has yet to start
 * @bounce: a bounce buffer for the payload of the reply
 */
void shca_trip_resume(struct shca_trip *trip, struct shca_port *out, void *bounce)
{
	if (out && !carry(trip, out, true))
		return;

	if (out && shca_is_multicast(trip->burst))
		spread(trip);
	else if ((out ? relay(trip) : shca_trip_start(trip)) == SHCA_DELIVERED &&
		 shca_trip_ends_at_adapter(trip))
		trip->in->node->receive_late(trip->in, trip->burst, bounce);
}

/* Returns the port by which a unicast packet that is at @in leaves its switch, or NULL. */
static __always_inline struct shca_port *next_port(const struct shca_port *in, u16 dlid)
{
	struct shca_port *out = output_port(in->node, dlid);

	return out == in || shca_port_has_lid(in->node->ports, dlid) ? NULL : out;
}

/*
 * Returns the end port at which packets on @path would arrive at once, or NULL if they would be
 * dropped or queued. Fills in the counters of @route. The destination is not @from itself.
 */
struct shca_port *shca_follow_route(struct shca_port *from, const struct shca_path *path, u16 pkey,
				    struct shca_route *route)
{
	struct shca_port *in, *out = from;
	unsigned int i;

	if (!has_vl(from, READ_ONCE(from->sl_to_vl), path->sl))
		return NULL;

	for (i = 0; i < SHCA_MAX_ROUTE_CABLES; i++) {
		in = shca_cable_end(out, false);
		if (!in || READ_ONCE(out->is_modelled))
			break;

		route->counters[i] = out->traffic[SHCA_XMIT];
		if (!in->node->is_switch) {
			route->counters[max(i + 1, 2U)] = NULL;
			return in;
		}

		out = next_port(in, path->dlid);
		if (!out || filter(in, out, path->sl, pkey))
			break;
	}
	return NULL;
}

/*
 * Returns the end port to which the forwarding tables lead from @from, or NULL. Sets @is_modelled
 * if a cable on the way is modelled.
 */
struct shca_port *shca_follow_path(struct shca_port *from, u16 dlid, bool *is_modelled)
{
	struct shca_port *in, *out = from;
	unsigned int hops;

	for (hops = 0; out && hops <= SHCA_MAX_HOPS; hops++) {
		*is_modelled |= READ_ONCE(out->is_modelled);
		in = shca_cable_end(out, false);
		if (!in || !in->node->is_switch)
			return in;
		out = next_port(in, dlid);
	}
	return NULL;
}
