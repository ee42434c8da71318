// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Receiving RoCE packets: from the network to the adapter.
 */
#include <linux/sched/clock.h>
#include <net/route.h>

#include "fabric/capture.h"
#include "fabric/packet_fault.h"
#include "fabric/roce/roce.h"
#include "fabric/wire.h"

/*
 * The limit on the memory of the packets that wait for a port's worker. It allows for the largest
 * congestion window of one peer, even if each packet is in a large buffer.
 */
#define MAX_WAITING	SZ_32M

/*
 * The limits of one turn of the delivery worker. A turn should not be short, because the worker
 * sends its coalesced ACK at the end of each turn, and an ACK costs both ends an interrupt.
 */
#define TURN_PACKETS	256
#define PROMPT_TURN_NS	(2 * NSEC_PER_MSEC)
#define LONG_TURN_NS	(8 * NSEC_PER_MSEC)

/*
 * Finds the link for a packet that has arrived on @ifindex. A link on that interface itself is
 * preferred to a link on a lower interface, such as the parent of a VLAN.
 */
static struct shca_roce *find_link(const struct net *net, int ifindex)
{
	struct shca_roce *link;

	list_for_each_entry_rcu(link, &shca_roce_links, entry)
		if (net_eq(link->port->net, net) && link->netdev->ifindex == ifindex)
			return link;
	list_for_each_entry_rcu(link, &shca_roce_links, entry)
		if (net_eq(link->port->net, net) && shca_roce_has_interface(link, ifindex))
			return link;
	return NULL;
}

/* Queues or frees a packet that has arrived on @ifindex. Runs in a softirq. */
void shca_roce_enqueue(const struct net *net, int ifindex, struct sk_buff *skb)
{
	struct shca_roce *link = find_link(net, ifindex);

	if (!link)
		goto drop;
	if (atomic_read(&link->arrived_bytes) > MAX_WAITING) {
		shca_count(link->port->node->log, SHCA_SYND_LINK_OVERRUN);
		goto drop;
	}

	/* A queued packet must hold no references, so that its interface can be removed. */
	skb_dst_drop(skb);
	skb_orphan(skb);
	skb->dev = NULL;
	skb->skb_iif = ifindex;
	__skb_push(skb, -skb_network_offset(skb));

	atomic_add(skb->truesize, &link->arrived_bytes);
	spin_lock_bh(&link->arrivals.lock);
	__skb_queue_tail(&link->arrivals, skb);
	WRITE_ONCE(link->port->nr_arrived, link->port->nr_arrived + 1);
	if (!link->is_delivering)
		queue_work(shca_link_wq, &link->delivery);
	link->is_delivering = true;
	spin_unlock_bh(&link->arrivals.lock);
	return;

drop:
	kfree_skb(skb);
}

/* Takes a datagram that has arrived at the RoCEv2 UDP port. */
int shca_roce_arrive(struct sock *sk, struct sk_buff *skb)
{
	shca_roce_enqueue(sock_net(sk), sk->sk_family == AF_INET ? inet_iif(skb) : inet6_iif(skb),
			  skb);
	return 0;
}

/* Fills in @spans with the buffers of @skb, and returns whether the buffers are readable. */
static bool find_bytes(struct sk_buff *skb, struct shca_span *spans)
{
	unsigned int i;

	if (!skb_frags_readable(skb) || (skb_has_frag_list(skb) && skb_linearize(skb)))
		return false;

	*spans++ = (struct shca_span) { .bytes = skb->data, .length = skb_headlen(skb) };
	for (i = 0; i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		if (skb_frag_size(frag))
			*spans++ = (struct shca_span) {
				.bytes = skb_frag_address(frag),
				.length = skb_frag_size(frag),
			};
	}
	return true;
}

static enum shca_syndrome admit(struct shca_port *port, const struct shca_burst *packet,
				struct shca_why *why)
{
	struct shca_gid_entry own;

	if (READ_ONCE(port->state) != IB_PORT_ACTIVE)
		return shca_blame(why, SHCA_SYND_LINK_DOWN, "the port is DOWN");
	if (shca_is_multicast(packet))
		return 0;

	shca_roce_find_gid(port, &packet->path.dgid, packet, &own);
	if (own.ifindex != packet->ifindex)
		return shca_blame(why, SHCA_SYND_WRONG_GID,
				  "the port lacks %s on interface %d; check the sender's grh.dgid",
				  shca_destination(&packet->path), packet->ifindex);
	return 0;
}

static void send_held_ack(struct shca_roce *link)
{
	if (link->holds_ack)
		shca_port_queue(link->port, &link->ack);
	link->holds_ack = false;
}

static void deliver(struct shca_roce *link, struct sk_buff *skb)
{
	struct shca_burst packet = { .ifindex = skb->skb_iif, .was_queued = true };
	struct shca_span spans[MAX_SKB_FRAGS + 1] __uninitialized;
	struct shca_why why __uninitialized;
	struct shca_port *port = link->port;

	if (!find_bytes(skb, spans)) {
		shca_count(port->node->log, SHCA_SYND_LINK_OVERRUN);
		return;
	}

	packet.path.is_v1 = shca_arrival_is_v1(skb);
	if (packet.path.is_v1)
		memcpy(packet.smac, eth_hdr(skb)->h_source, ETH_ALEN);

	guard(rcu)();

	shca_capture_arrival(port, skb);
	if (shca_wire_parse(spans, skb->len, &packet, &why) || admit(port, &packet, &why)) {
		if (why.syndrome == SHCA_SYND_WRONG_ICRC)
			atomic64_inc(&port->icrc_errors);
		shca_report(port->node->log, NULL, why.syndrome, "a packet of %u bytes from %s: %s",
			    skb->len, shca_source(&packet), why.text);
		return;
	}
	/* A multicast packet from a port in this namespace has already been delivered directly. */
	if (shca_is_multicast(&packet) && shca_roce_local_port(port, &packet.sgid))
		return;

	/*
	 * The response to a READ or an atomic is not held back, and must not overtake a held ACK.
	 */
	if (!shca_is_reply(&packet) && shca_has_response(packet.op))
		send_held_ack(link);

	if (shca_is_marked(&packet))
		atomic64_inc(&port->ecn_marked);
	shca_port_count_traffic(port, SHCA_RCV, &packet, shca_wire_size(&packet));
	port->node->receive_late(port, &packet, link->bounce);
}

/*
 * Sends the reply to the packet that is being delivered. An ACK is held back while the worker
 * delivers the packets that have already arrived, because a later ACK from the same QP makes the
 * earlier ACK redundant.
 */
void shca_roce_reply(struct shca_port *port, const struct shca_burst *reply)
{
	bool may_wait = reply->op == SHCA_OP_ACK && reply->aeth == SHCA_AETH_ACK &&
			reply->qp_type != SHCA_DC && !shca_burst_has_faults(port, reply);
	struct shca_roce *link = port->priv;

	if (!may_wait || reply->sender.id != link->ack.sender.id)
		send_held_ack(link);
	if (!may_wait) {
		shca_port_queue(port, reply);
		return;
	}
	link->ack = *reply;
	link->holds_ack = true;
}

static void take_turn(struct shca_roce *link, u64 ns)
{
	u64 deadline = local_clock() + ns;
	unsigned int budget = TURN_PACKETS;
	struct sk_buff *skb;

	while (budget-- && local_clock() < deadline && (skb = skb_dequeue(&link->arrivals))) {
		atomic_sub(skb->truesize, &link->arrived_bytes);
		deliver(link, skb);
		WRITE_ONCE(link->port->nr_delivered, link->port->nr_delivered + 1);
		consume_skb(skb);
		cond_resched();
	}
	send_held_ack(link);
	shca_barriers_advance();

	spin_lock_bh(&link->arrivals.lock);
	link->is_delivering = !skb_queue_empty(&link->arrivals);
	if (link->is_delivering)
		queue_work(shca_link_long_wq, &link->long_delivery);
	spin_unlock_bh(&link->arrivals.lock);
}

/* Delivers arrived packets for the first turn, at high priority. */
void shca_roce_deliver(struct work_struct *work)
{
	take_turn(container_of(work, struct shca_roce, delivery), PROMPT_TURN_NS);
}

/* Delivers arrived packets for each further turn, at normal priority. */
void shca_roce_deliver_long(struct work_struct *work)
{
	take_turn(container_of(work, struct shca_roce, long_delivery), LONG_TURN_NS);
}
