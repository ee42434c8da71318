/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Routes: the way that packets take to a port of this machine, found once for many packets.
 */
#ifndef SHCA_ROUTE_H
#define SHCA_ROUTE_H

#include "fabric/port.h"
#include "fabric/wire.h"

/**
 * struct shca_route - where the packets of a path arrive, and the counters that they pass
 * @to: the destination port
 * @counters: the traffic counters of the two cables, or of the two ends of a RoCE link
 * @sgid: on RoCE, the source GID
 * @slid: on InfiniBand, the source LID
 * @routing_bytes: the size of the headers that come before the BTH
 * @sequence: the sequence number of shca_fabric_lock for which the route holds. A link sets it to
 *	SHCA_ROUTE_EXPIRED if its routes can change without that lock.
 *
 * A route may be used in the RCU read-side section in which it was found, and in any later one in
 * which shca_route_is_current() has returned true.
 */
struct shca_route {
	struct shca_port *to;
	u64 __percpu *counters[2];
	struct shca_gid sgid;
	u16 slid;
	u32 routing_bytes;
	u64 sequence;
};

#define SHCA_ROUTE_EXPIRED	U64_MAX

/*
 * Fills in @route, and returns true if the link would deliver packets of up to @log_mtu on @path at
 * once. Otherwise nothing is counted or reported; sending a burst does that.
 */
static inline bool shca_find_route(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
				   struct shca_route *route)
{
	/* During a change, this returns a number that is already old. */
	route->sequence = raw_seqcount_begin(&shca_fabric_lock.seqcount);
	return from->link->find_route(from, path, log_mtu, route);
}

static inline bool shca_route_is_current(const struct shca_route *route)
{
	return route->sequence == raw_read_seqcount(&shca_fabric_lock.seqcount);
}

/* Like shca_comes_from(), for the packets that take @route */
static inline bool shca_route_comes_from(const struct shca_route *route,
					 const struct shca_path *path)
{
	return path->is_roce ? shca_gids_equal(&route->sgid, &path->dgid) :
			       shca_lids_match(route->to, route->slid, path->dlid);
}

/* Adds a message to the traffic counters on @route. See shca_message_size() for the arguments. */
static __always_inline void shca_route_count(const struct shca_route *route, enum shca_op op,
					     u32 length, u32 packets, bool has_imm)
{
	u32 bytes = shca_message_size(op, length, packets, has_imm) +
		    packets * route->routing_bytes;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(route->counters); i++) {
		u64 __percpu *counters = route->counters[i];

		this_cpu_add(counters[SHCA_WORDS], bytes / sizeof(u32));
		this_cpu_add(counters[SHCA_UNICAST_PACKETS], packets);
	}
}

#endif /* SHCA_ROUTE_H */
