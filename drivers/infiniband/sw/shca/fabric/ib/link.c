// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The InfiniBand link: what the transport sees of the cables and switches behind a port.
 */
#include "fabric/ib/subnet.h"
#include "fabric/route.h"

/* Counters that nobody reads, for the routes that cross fewer than two cables */
static DEFINE_PER_CPU(u64, uncounted[SHCA_NUM_TRAFFIC]);

bool shca_ib_has_gid(const struct shca_port *port, const struct shca_gid *gid)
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

static __always_inline struct shca_trip new_trip(struct shca_port *from,
						 const struct shca_burst *burst)
{
	return (struct shca_trip) {
		.burst = burst,
		.from = from,
		.log = from->node->log,
		.size = shca_wire_size(burst),
	};
}

/* A MAD that a node handles itself counts as dropped, because no responder needs to be run. */
static enum shca_xmit_result ib_xmit(struct shca_port *from, const struct shca_burst *burst,
				     struct shca_port **to)
{
	struct shca_trip trip = new_trip(from, burst);
	enum shca_xmit_result result;

	if (unlikely(!to))
		return shca_transit_queue(&trip, NULL);

	result = shca_trip_start(&trip);
	*to = trip.in;
	return result != SHCA_DELIVERED || shca_trip_ends_at_adapter(&trip) ? result : SHCA_DROPPED;
}

static bool ib_find_route(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
			  u16 pkey, struct shca_route *route)
{
	struct shca_port *to = from;

	route->counters[0] = uncounted;
	route->counters[1] = uncounted;
	route->counters[2] = NULL;
	if (!shca_port_has_lid(from, path->dlid))
		to = shca_follow_route(from, path, pkey, route);

	route->to = to;
	route->slid = shca_source_lid(from, path);
	route->routing_bytes = shca_routing_headers(path);
	return to && READ_ONCE(to->node->hca) && shca_port_has_lid(to, path->dlid) &&
	       (!path->global || shca_ib_has_gid(to, &path->dgid));
}

/* Replies can take another way than requests, and either way makes the requester wait. */
static bool ib_queues(struct shca_port *port, const struct shca_path *path)
{
	bool is_modelled = false;
	struct shca_port *to;

	if (shca_port_has_lid(port, path->dlid))
		return false;

	to = shca_follow_path(port, path->dlid, &is_modelled);
	if (to && !is_modelled)
		shca_follow_path(to, shca_source_lid(port, path), &is_modelled);
	return is_modelled;
}

static void ib_reply(struct shca_port *port, const struct shca_burst *reply)
{
	shca_port_queue(port, reply);
}

static void ib_multicast(struct shca_port *from, const struct shca_burst *burst)
{
	struct shca_trip trip = new_trip(from, burst);

	/* A switch does not send a packet back to its source port, so loop it back here. */
	from->node->receive(from, burst, NULL);
	shca_trip_replicate(&trip);
}

static bool ib_get_gid(const struct shca_port *port, u32 index, struct shca_gid_entry *entry)
{
	*entry = (struct shca_gid_entry) {
		.gid.prefix = READ_ONCE(port->gid_prefix),
		.gid.guid = index < SHCA_NUM_GIDS ? READ_ONCE(port->guids[index]) : 0,
	};
	return entry->gid.guid;
}

const struct shca_link_ops shca_ib_link = {
	.xmit = ib_xmit,
	.find_route = ib_find_route,
	.multicast = ib_multicast,
	.get_gid = ib_get_gid,
	.train = shca_cable_train,
	.queues = ib_queues,
	.reply = ib_reply,
	.is_congested = shca_transit_is_congested,
	.is_behind = shca_transit_is_behind,
	.nr_gids = SHCA_NUM_GIDS,
	/*
	 * This is large enough that only SHCA_MAX_BURST limits a burst, even at the smallest MTU.
	 */
	.log_burst_packets = 8,
};
