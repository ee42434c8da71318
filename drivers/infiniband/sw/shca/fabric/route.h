/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Routes: the way that packets take to a port of this machine, found once for many packets.
 */
#ifndef SHCA_ROUTE_H
#define SHCA_ROUTE_H

#include "fabric/port.h"
#include "fabric/wire.h"

/* A path that crosses more cables has no route, so its packets take the slower way as bursts. */
#define SHCA_MAX_ROUTE_CABLES	15

/**
 * struct shca_route - where the packets of a path arrive, and the counters that they pass
 * @from: the source port, or NULL if the route cannot serve another connection
 * @key: the other inputs from which the route was found
 * @to: the destination port
 * @sgid: on RoCE, the source GID
 * @slid: on InfiniBand, the source LID
 * @routing_bytes: the size of the headers that come before the BTH
 * @sequence: the sequence number of shca_fabric_lock for which the route holds. A link sets it to
 *	SHCA_ROUTE_EXPIRED if its routes can change without that lock.
 * @counters: the traffic counters of each cable, or of the two ends of a RoCE link. There are at
 *	least two, and NULL follows the last.
 *
 * A route may be used in the RCU read-side section in which it was found, and in any later one in
 * which shca_route_is_current() has returned true.
 */
struct shca_route {
	const struct shca_port *from;
	u64 key;
	struct shca_port *to;
	struct shca_gid sgid;
	u16 slid;
	u32 routing_bytes;
	u64 sequence;
	u64 __percpu *counters[SHCA_MAX_ROUTE_CABLES + 1];
};

#define SHCA_ROUTE_EXPIRED	U64_MAX

static inline bool shca_route_is_current(const struct shca_route *route)
{
	return route->sequence == raw_read_seqcount(&shca_fabric_lock.seqcount);
}

/*
 * Fills in @route, and returns true if the link would deliver packets of up to @log_mtu with @pkey
 * on @path at once. Otherwise nothing is counted or reported; sending a burst does that.
 *
 * @route must be zeroed or hold an earlier result. Many QPs often have the same peer, so that
 * result is kept if it still applies.
 */
static inline bool shca_find_route(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
				   u16 pkey, struct shca_route *route)
{
	u64 key = (u64)pkey << 32 | (u32)path->dlid << 16 | path->sl << 8 | path->path_bits;
	bool is_found;

	if (!path->global && route->from == from && route->key == key &&
	    shca_route_is_current(route))
		return true;

	/* During a change, this returns a number that is already old. */
	route->sequence = raw_seqcount_begin(&shca_fabric_lock.seqcount);
	is_found = from->link->find_route(from, path, log_mtu, pkey, route);
	route->from = is_found && !path->global ? from : NULL;
	route->key = key;
	return is_found;
}

/* Like shca_comes_from(), for the packets that take @route */
static inline bool shca_route_comes_from(const struct shca_route *route,
					 const struct shca_path *path)
{
	return path->is_roce ? shca_gids_equal(&route->sgid, &path->dgid) :
			       shca_lids_match(route->to, route->slid, path->dlid);
}

static __always_inline void shca_count_unicast(u64 __percpu *counters, u32 bytes, u32 packets)
{
	this_cpu_add(counters[SHCA_WORDS], bytes / sizeof(u32));
	this_cpu_add(counters[SHCA_UNICAST_PACKETS], packets);
}

/* Adds a message to the traffic counters on @route. See shca_message_size() for the arguments. */
static __always_inline void shca_route_count(const struct shca_route *route, enum shca_op op,
					     u32 length, u32 packets, bool has_imm)
{
	u32 bytes = shca_message_size(op, length, packets, has_imm) +
		    packets * route->routing_bytes;
	u64 __percpu * const *further = &route->counters[2];

	shca_count_unicast(route->counters[0], bytes, packets);
	shca_count_unicast(route->counters[1], bytes, packets);
	while (unlikely(*further))
		shca_count_unicast(*further++, bytes, packets);
}

#endif /* SHCA_ROUTE_H */
