// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sending from a RoCE port: directly to a port in the same namespace, or across the network.
 */
#include <net/ip.h>
#include <rdma/ib_addr.h>

#include "fabric/roce/roce.h"
#include "fabric/route.h"

/* Senders wait while the packets that have not left the machine take more memory than this. */
#define MAX_UNSENT	SZ_2M

bool shca_roce_is_congested(const struct shca_port *port, enum shca_qp_type qp_type)
{
	return sk_wmem_alloc_get(shca_roce_of(port)->sender->sk) > MAX_UNSENT;
}

static enum shca_xmit_result drop(struct shca_port *from, const struct shca_burst *burst,
				  const struct shca_why *why)
{
	shca_port_count(from, SHCA_XMIT_DISCARDS);
	shca_report(from->node->log, &burst->sender, why->syndrome, "qp 0x%x at %s: %s",
		    burst->dest_qpn, shca_destination(&burst->path), why->text);
	/* A lack of memory passes, so it counts as a loss on the network. */
	return why->syndrome == SHCA_SYND_LINK_OVERRUN ? SHCA_QUEUED : SHCA_DROPPED;
}

/*
 * Checks that a burst can pass @port, which is its source or a destination in the same namespace.
 * The checks apply to direct delivery as well as to packets on the network.
 */
static enum shca_syndrome check(const struct shca_port *port, const struct shca_burst *burst,
				struct shca_why *why)
{
	const struct net_device *netdev = shca_roce_of(port)->netdev;
	u32 longest = min_t(u32, burst->length, BIT(burst->log_mtu));
	u32 mtu = READ_ONCE(netdev->mtu);

	if (READ_ONCE(port->state) != IB_PORT_ACTIVE)
		return shca_blame(why, SHCA_SYND_LINK_DOWN,
				  "the port of %s is DOWN; %s must be up and have a carrier",
				  port->node->log->name, netdev->name);
	if (!burst->ifindex)
		return shca_blame(why, SHCA_SYND_NO_ROUTE,
				  "sgid_index %u holds no address now; the interface has lost it",
				  burst->path.sgid_index);
	if (!burst->path.is_v1 &&
	    shca_gid_is_ipv4(&burst->sgid) != shca_gid_is_ipv4(&burst->path.dgid))
		return shca_blame(why, SHCA_SYND_NO_ROUTE,
				  "%s, at sgid_index %u, is of the other IP version; choose a GID of the same version as grh.dgid",
				  shca_source(burst), burst->path.sgid_index);
	if ((int)longest > max(ib_mtu_enum_to_int(iboe_get_mtu(mtu)), 0))
		return shca_blame(why, SHCA_SYND_LINK_MTU,
				  "%u bytes and their headers do not fit the MTU of %s, which is %u; lower path_mtu to the port's active_mtu",
				  longest, netdev->name, mtu);
	return 0;
}

/*
 * Returns whether packets on @route must wait for ARP or neighbour discovery. Such packets are not
 * counted against MAX_UNSENT, because the neighbour's queue has its own limit. If they were
 * counted, a user who sent to a few absent hosts could stall the whole port.
 */
static bool awaits_neighbour(const struct dst_entry *route, const struct shca_gid *gid)
{
	const struct in6_addr *ip = shca_gid_ip(gid);
	struct neighbour *neighbour;
	bool awaits;

	neighbour = dst_neigh_lookup(route, &ip->s6_addr32[shca_gid_is_ipv4(gid) ? 3 : 0]);
	if (!neighbour)
		return true;

	awaits = !(READ_ONCE(neighbour->nud_state) & NUD_VALID);
	neigh_release(neighbour);
	return awaits;
}

/*
 * A packet with a 4 KiB payload is slightly larger than a page. kmalloc() would use two pages for
 * it, and might zero them, so try a page fragment first.
 */
static struct sk_buff *alloc_packet(u32 size)
{
	void *buffer = netdev_alloc_frag(SKB_HEAD_ALIGN(size));
	struct sk_buff *skb;

	if (!buffer)
		return alloc_skb(size, GFP_ATOMIC | __GFP_NOWARN);

	skb = build_skb(buffer, SKB_HEAD_ALIGN(size));
	if (!skb)
		skb_free_frag(buffer);
	return skb;
}

/* Returns @packet in wire format, with space for the link header of @netdev, or NULL. */
struct sk_buff *shca_roce_build_packet(const struct net_device *netdev,
				       const struct shca_burst *packet)
{
	u32 size = shca_wire_size(packet), headroom = LL_RESERVED_SPACE(netdev);
	struct sk_buff *skb = alloc_packet(headroom + size + netdev->needed_tailroom);

	if (skb) {
		skb_reserve(skb, headroom);
		skb_reset_network_header(skb);
		shca_wire_write(packet, skb_put(skb, size));
	}
	return skb;
}

static enum shca_syndrome add_packet(struct sk_buff_head *packets, struct dst_entry *route,
				     const struct shca_burst *packet, struct shca_why *why)
{
	u32 size = shca_wire_size(packet);
	struct sk_buff *skb;

	if (size > dst_mtu(route))
		return shca_blame(why, SHCA_SYND_LINK_MTU,
				  "a packet of %u bytes does not fit the route's MTU, which is %u; lower path_mtu",
				  size, dst_mtu(route));

	skb = shca_roce_build_packet(route->dev, packet);
	if (!skb)
		return shca_blame(why, SHCA_SYND_LINK_OVERRUN, "there is no memory for PSN 0x%x",
				  packet->psn);

	skb_set_transport_header(skb, shca_wire_base_size(&packet->path) - IB_BTH_BYTES -
				      IB_UDP_BYTES);
	skb_dst_set(skb, dst_clone(route));
	__skb_queue_tail(packets, skb);
	return 0;
}

/* Sends the packets back to back, so that drivers and peers can handle several per interrupt. */
static void output(struct shca_roce *link, struct sk_buff_head *packets,
		   const struct shca_burst *burst, bool is_counted)
{
	struct sock *sk = link->sender->sk;
	struct sk_buff *skb;

	local_bh_disable();
	while ((skb = __skb_dequeue(packets))) {
		shca_roce_finish_batch(skb, burst);
		if (is_counted)
			skb_set_owner_w(skb, sk);
		/* The IP stack counts the packets that it drops, so the result is ignored. */
		if (shca_gid_is_ipv4(&burst->sgid))
			ip_local_out(link->port->net, sk, skb);
		else
			ip6_local_out(link->port->net, sk, skb);
	}
	local_bh_enable();
}

static enum shca_syndrome send_packets(struct shca_port *from, const struct shca_burst *burst,
				       struct shca_why *why)
{
	u32 i, count = shca_packets(burst->length, burst->log_mtu);
	enum shca_syndrome syndrome = 0;
	struct sk_buff_head packets;
	struct shca_burst packet;
	struct dst_entry *route;
	bool may_batch;

	if (burst->path.is_v1)
		return shca_roce_v1_send(from, burst, why);

	route = shca_roce_route(from->priv, burst);
	if (IS_ERR(route))
		return shca_blame(why, SHCA_SYND_NO_ROUTE,
				  "there is no route from %s (%pe); check grh.dgid and grh.sgid_index",
				  shca_source(burst), route);

	__skb_queue_head_init(&packets);
	may_batch = count > 1 && shca_roce_may_batch(from->priv, route);
	for (i = 0; !syndrome && i < count; i++) {
		shca_wire_cut(burst, i, &packet);
		if (!i || !may_batch || !shca_roce_batch(skb_peek_tail(&packets), &packet))
			syndrome = add_packet(&packets, route, &packet, why);
	}
	if (syndrome) {
		__skb_queue_purge(&packets);
	} else {
		shca_port_count_traffic(from, SHCA_XMIT, burst, shca_wire_size(burst));
		output(from->priv, &packets, burst, !awaits_neighbour(route, &burst->path.dgid));
	}
	dst_release(route);
	return syndrome;
}

enum shca_xmit_result shca_roce_xmit(struct shca_port *from, const struct shca_burst *burst,
				     struct shca_port **to)
{
	struct shca_port *peer = to ? shca_roce_local_port(from, &burst->path.dgid) : NULL;
	struct shca_why why __uninitialized;
	u32 size;

	if (check(from, burst, &why) ||
	    (peer ? check(peer, burst, &why) : send_packets(from, burst, &why)))
		return drop(from, burst, &why);
	if (!peer)
		return SHCA_QUEUED;

	size = shca_wire_size(burst);
	shca_port_count_traffic(from, SHCA_XMIT, burst, size);
	shca_port_count_traffic(peer, SHCA_RCV, burst, size);
	*to = peer;
	return SHCA_DELIVERED;
}

/* There is a route only to a port in the same namespace, and only if the longest packet passes. */
bool shca_roce_find_route(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
			  u16 pkey, struct shca_route *route)
{
	struct shca_burst longest = { .length = BIT(log_mtu), .log_mtu = log_mtu };
	struct shca_why why __uninitialized;

	route->to = shca_roce_local_port(from, &path->dgid);
	if (!route->to)
		return false;

	shca_port_address(from, &longest, path, 0);
	route->sgid = longest.sgid;
	route->routing_bytes = shca_routing_headers(path);
	route->counters[0] = from->traffic[SHCA_XMIT];
	route->counters[1] = route->to->traffic[SHCA_RCV];
	route->counters[2] = NULL;
	/* The interface's addresses and MTU change without shca_fabric_lock. */
	route->sequence = SHCA_ROUTE_EXPIRED;
	return !check(from, &longest, &why) && !check(route->to, &longest, &why);
}

void shca_roce_multicast(struct shca_port *from, const struct shca_burst *burst)
{
	struct shca_why why __uninitialized;
	struct shca_roce *link;

	if (check(from, burst, &why)) {
		drop(from, burst, &why);
		return;
	}

	list_for_each_entry_rcu(link, &shca_roce_links, entry) {
		if (!net_eq(link->port->net, from->net) || check(link->port, burst, &why))
			continue;
		if (link->port != from)
			shca_port_count_traffic(link->port, SHCA_RCV, burst, shca_wire_size(burst));
		link->port->node->receive(link->port, burst, NULL);
	}
	if (send_packets(from, burst, &why))
		drop(from, burst, &why);
}
