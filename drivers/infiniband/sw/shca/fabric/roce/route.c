// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The IP routes of a RoCE port.
 *
 * Replies and held packets are sent without access to a QP, so routes are cached in a small hash
 * table of the port. A new flow evicts the flow that occupies its slot.
 */
#include <linux/jhash.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "fabric/roce/roce.h"

static struct dst_entry *look_up(const struct shca_roce *link, const struct shca_burst *burst)
{
	__be16 sport = cpu_to_be16(burst->path.udp_sport), dport = cpu_to_be16(ROCE_V2_UDP_DPORT);
	struct flowi flow = {};

	flow.flowi_oif = burst->ifindex;
	flow.flowi_proto = IPPROTO_UDP;
	if (shca_gid_is_ipv4(&burst->sgid)) {
		struct rtable *route;

		flow.u.ip4.saddr = shca_gid_ipv4(&burst->sgid);
		flow.u.ip4.daddr = shca_gid_ipv4(&burst->path.dgid);
		flow.u.ip4.fl4_sport = sport;
		flow.u.ip4.fl4_dport = dport;
		route = ip_route_output_key(link->port->net, &flow.u.ip4);
		return IS_ERR(route) ? ERR_CAST(route) : &route->dst;
	}

	flow.u.ip6.saddr = *shca_gid_ip(&burst->sgid);
	flow.u.ip6.daddr = *shca_gid_ip(&burst->path.dgid);
	flow.u.ip6.fl6_sport = sport;
	flow.u.ip6.fl6_dport = dport;
	return ip6_dst_lookup_flow(link->port->net, NULL, &flow.u.ip6, NULL);
}

/* Returns the route for @burst, or an error pointer. The caller must release the route. */
struct dst_entry *shca_roce_route(struct shca_roce *link, const struct shca_burst *burst)
{
	const struct shca_flow flow = {
		burst->sgid, burst->path.dgid, burst->ifindex, burst->path.udp_sport
	};
	struct shca_ip_route *slot = &link->routes[jhash(&flow, sizeof(flow), 0) % SHCA_NUM_ROUTES];
	struct dst_entry *route;

	spin_lock_bh(&link->routes_lock);
	if (memcmp(&slot->flow, &flow, sizeof(flow))) {
		slot->flow = flow;
		dst_cache_reset_now(&slot->cache);
	}
	route = dst_cache_get(&slot->cache);
	if (!route) {
		route = look_up(link, burst);
		if (!IS_ERR(route) && shca_gid_is_ipv4(&flow.sgid))
			dst_cache_set_ip4(&slot->cache, route, shca_gid_ipv4(&flow.sgid));
		else if (!IS_ERR(route))
			dst_cache_set_ip6(&slot->cache, route, shca_gid_ip(&flow.sgid));
	}
	spin_unlock_bh(&link->routes_lock);
	return route;
}
