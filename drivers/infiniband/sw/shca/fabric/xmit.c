// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sending from a port on any type of link: fault rules, capture, and the call to the responder.
 */
#include <linux/hash.h>

#include "fabric/capture.h"
#include "fabric/packet_fault.h"
#include "fabric/wire.h"

static __always_inline enum shca_xmit_result carry(struct shca_port *from,
						   const struct shca_burst *burst,
						   struct shca_port **to)
{
	shca_capture(from, burst);
	if (likely(!shca_is_multicast(burst)))
		return from->link->xmit(from, burst, to);

	/* The link has run the local responders itself, so the caller must not run any. */
	from->link->multicast(from, burst);
	return SHCA_QUEUED;
}

/**
 * shca_port_xmit() - send a burst, and carry its reply back if that is possible at once
 * @port: the source port
 * @burst: the packets
 * @reply: zeroed space for the reply; may be NULL for a datagram
 */
void shca_port_xmit(struct shca_port *port, const struct shca_burst *burst,
		    struct shca_reply *reply)
{
	struct shca_port *peer;

	guard(rcu)();

	/* The reply goes where the responder's QP is connected, which may be another port. */
	if (shca_faults_let_pass(port, burst) && carry(port, burst, &peer) == SHCA_DELIVERED &&
	    peer->node->receive(peer, burst, reply))
		reply->has_arrived = shca_faults_let_pass(peer, &reply->burst) &&
				     carry(peer, &reply->burst, &peer) == SHCA_DELIVERED &&
				     peer == port;
}

/*
 * Sends a packet that has already passed the fault rules, and whose sender is not waiting in this
 * call. @bounce is a bounce buffer for the payload of the reply.
 */
void shca_port_xmit_late(struct shca_port *port, const struct shca_burst *burst, void *bounce)
{
	struct shca_port *peer;

	guard(rcu)();

	if (carry(port, burst, &peer) == SHCA_DELIVERED)
		peer->node->receive_late(peer, burst, bounce);
}

/*
 * Queues a burst on a link that queues. No responder runs, so the caller may hold any QP lock.
 * Returns false if the link has dropped the burst for a lasting cause, such as a missing route.
 */
bool shca_port_queue(struct shca_port *port, const struct shca_burst *burst)
{
	struct shca_burst packet;
	bool is_queued = true;
	u32 i;

	guard(rcu)();

	if (!shca_burst_has_faults(port, burst))
		return shca_faults_let_pass(port, burst) && carry(port, burst, NULL) == SHCA_QUEUED;

	for (i = 0; i < shca_packets(burst->length, burst->log_mtu); i++) {
		shca_wire_cut(burst, i, &packet);
		if (shca_faults_let_pass(port, &packet))
			is_queued = carry(port, &packet, NULL) == SHCA_QUEUED;
	}
	return is_queued;
}

/*
 * Sends a reply whose requester is not waiting in a call. @was_queued says that the request was
 * queued too. The caller must hold no QP lock.
 */
void shca_port_reply(struct shca_port *port, const struct shca_burst *reply, bool was_queued)
{
	guard(rcu)();

	if (was_queued)
		port->link->reply(port, reply);
	else if (shca_faults_let_pass(port, reply))
		shca_port_xmit_late(port, reply, NULL);
}

/* Like shca_port_xmit(), for a burst whose exchange began while no packet rule applied. */
void shca_port_deliver(struct shca_port *port, const struct shca_burst *burst,
		       struct shca_reply *reply)
{
	struct shca_port *peer;

	guard(rcu)();

	if (shca_packet_faults_may_exist() && shca_outage_drops(port, burst))
		return;
	if (carry(port, burst, &peer) == SHCA_DELIVERED && peer->node->receive(peer, burst, reply))
		reply->has_arrived = shca_port_return(peer, &reply->burst, port);
}

/* Carries a reply past the fault rules, and returns whether it has reached the port @to. */
bool shca_port_return(struct shca_port *from, const struct shca_burst *reply,
		      const struct shca_port *to)
{
	struct shca_port *peer;

	guard(rcu)();

	return carry(from, reply, &peer) == SHCA_DELIVERED && peer == to;
}

/* Returns the congestion window for @path, or NULL if the link does not queue bursts on it. */
struct shca_cwnd *shca_port_cwnd(struct shca_port *port, const struct shca_path *path)
{
	u32 hash = ipv6_addr_hash(shca_gid_ip(&path->dgid)) ^ (path->is_roce ? 0 : path->dlid);

	guard(rcu)();

	if (!port->cwnds || !port->link->queues(port, path))
		return NULL;
	return &port->cwnds[hash_32(hash, ilog2(SHCA_NUM_CWNDS))];
}
