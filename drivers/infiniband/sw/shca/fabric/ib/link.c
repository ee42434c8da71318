// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The InfiniBand link: a cable from an adapter to the switch.
 */
#include "fabric/ib/switch.h"
#include "fabric/route.h"

/*
 * Packets that a port sends to itself cross no cable, so their route has counters that nobody
 * reads.
 */
static DEFINE_PER_CPU(u64, uncounted[SHCA_NUM_TRAFFIC]);

/* Counts and reports a burst that cannot cross the cable of @from. */
void shca_cable_discard(struct shca_port *from, const struct shca_burst *burst,
			struct shca_log *log)
{
	const struct shca_port *to = rcu_dereference(from->peer);
	u8 remote = to ? READ_ONCE(to->state) : IB_PORT_DOWN;
	u8 local = READ_ONCE(from->state);

	shca_port_count(from, SHCA_XMIT_DISCARDS);
	if (from->node->is_switch && shca_switch_report_unused_lid(burst, log))
		return;

	shca_report(log, &burst->sender, SHCA_SYND_LINK_DOWN,
		    "qp 0x%x at LID %u: port %u of %s is %s, and the other end %s%s",
		    burst->dest_qpn, burst->path.dlid, from->num, from->node->log->name,
		    shca_port_state_name(local), shca_port_state_name(remote),
		    local == IB_PORT_INIT ? "; a subnet manager must activate the link" : "");
}

static bool has_gid(const struct shca_port *port, const struct shca_gid *gid)
{
	unsigned int i;

	if (!gid->guid || (gid->prefix != READ_ONCE(port->gid_prefix) &&
			   gid->prefix != cpu_to_be64(SHCA_DEFAULT_GID_PREFIX)))
		return false;

	for (i = 0; i < SHCA_NUM_GIDS; i++)
		if (READ_ONCE(port->guids[i]) == gid->guid)
			return true;
	return false;
}

static __always_inline bool is_for(const struct shca_port *port, const struct shca_burst *burst)
{
	const struct shca_path *path = &burst->path;

	if (shca_is_multicast(burst) || (burst->is_smp && path->dlid == SHCA_PERMISSIVE_LID))
		return true;

	if (!shca_port_has_lid(port, path->dlid)) {
		shca_report(port->node->log, &burst->sender, SHCA_SYND_WRONG_LID,
			    "qp 0x%x: the switch sent a packet for LID %u to port %u, with LID %u",
			    burst->dest_qpn, path->dlid, port->num, READ_ONCE(port->lid));
		return false;
	}
	if (path->global && !has_gid(port, &path->dgid)) {
		shca_report(port->node->log, &burst->sender, SHCA_SYND_WRONG_GID,
			    "qp 0x%x: a packet from LID %u is for GID %pI6c, which this port lacks; set grh.dgid to a GID of the port that has the dlid",
			    burst->dest_qpn, burst->slid, &path->dgid);
		return false;
	}
	return true;
}

/* Passes a datagram to the adapter that it has reached. A datagram gets no reply. */
void shca_ib_deliver(struct shca_port *port, const struct shca_burst *burst)
{
	if (is_for(port, burst))
		port->node->receive(port, burst, NULL);
}

/* A MAD that the switch handles itself counts as dropped, because no responder needs to be run. */
static enum shca_xmit_result ib_xmit(struct shca_port *from, const struct shca_burst *burst,
				     struct shca_port **to)
{
	*to = shca_port_has_lid(from, burst->path.dlid) ? from : shca_switch_forward(from, burst);
	return *to && is_for(*to, burst) ? SHCA_DELIVERED : SHCA_DROPPED;
}

static bool ib_find_route(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
			  struct shca_route *route)
{
	struct shca_port *to = from;

	route->counters[0] = uncounted;
	route->counters[1] = uncounted;
	if (!shca_port_has_lid(from, path->dlid))
		to = shca_switch_route(from, path->dlid, route);

	route->to = to;
	route->slid = shca_source_lid(from, path);
	route->routing_bytes = shca_routing_headers(path);
	return to && shca_port_has_lid(to, path->dlid) &&
	       (!path->global || has_gid(to, &path->dgid));
}

static void ib_multicast(struct shca_port *from, const struct shca_burst *burst)
{
	/* The switch does not send a packet back to its source port, so loop it back here. */
	shca_ib_deliver(from, burst);
	shca_switch_replicate(from, burst);
}

static bool ib_get_gid(const struct shca_port *port, u32 index, struct shca_gid_entry *entry)
{
	*entry = (struct shca_gid_entry) {
		.gid.prefix = READ_ONCE(port->gid_prefix),
		.gid.guid = index < SHCA_NUM_GIDS ? READ_ONCE(port->guids[index]) : 0,
	};
	return entry->gid.guid;
}

static void train_end(struct shca_port *port, bool is_up)
{
	if (port->node->is_switch && (is_up || port->state != IB_PORT_DOWN))
		shca_switch_link_changed();
	shca_port_restart(port, is_up, !shca_switch_is_managed());
}

static void ib_train(struct shca_port *port)
{
	struct shca_port *peer;
	bool is_up;

	peer = rcu_dereference_protected(port->peer, lockdep_is_held(&shca_fabric_lock.lock));
	is_up = peer && shca_port_is_enabled(port) && shca_port_is_enabled(peer);
	train_end(port, is_up);
	if (peer)
		train_end(peer, is_up);
}

const struct shca_link_ops shca_ib_link = {
	.xmit = ib_xmit,
	.find_route = ib_find_route,
	.multicast = ib_multicast,
	.get_gid = ib_get_gid,
	.train = ib_train,
	.nr_gids = SHCA_NUM_GIDS,
	/*
	 * This is large enough that only SHCA_MAX_BURST limits a burst, even at the smallest MTU.
	 */
	.log_burst_packets = 8,
};
