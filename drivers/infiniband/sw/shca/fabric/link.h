/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The link interface: how the transport sends, and what a type of link must provide.
 */
#ifndef SHCA_LINK_H
#define SHCA_LINK_H

#include "fabric/congestion.h"
#include "fabric/packet.h"

/**
 * DOC: Links
 *
 * Each port has a link, which carries its packets. There are two types: InfiniBand and RoCE. Each
 * type provides a struct shca_link_ops, and the transport never asks which type a port has.
 *
 * When the transport sends a burst, the link gives one of three answers. A burst that is
 * *delivered* has been handled by the responder before the call returns, and the reply usually
 * comes back in the same call. A burst that is *queued* has been copied and is on its way. Its
 * packets and their replies arrive later, one by one, and the requester may send more meanwhile.
 * A burst that is *dropped* gets no reply, and the requester waits for its ACK timeout.
 */

enum shca_xmit_result {
	SHCA_DELIVERED,
	SHCA_QUEUED,
	SHCA_DROPPED,
};

struct shca_port;
struct shca_route;

/**
 * struct shca_gid_entry - an entry of a port's GID table
 * @gid: the GID. On RoCE it is an IPv6 address, or an IPv4 address mapped into one.
 * @ifindex: on RoCE, the interface that has the address; else 0
 * @vlan: the VLAN of that interface, if @has_vlan
 * @has_vlan: that interface tags its frames
 * @is_v1: packets from this entry are RoCE v1. Each address has one entry for each RoCE version.
 * @index: the index of the entry in the table
 * @mac: the MAC address of that interface
 */
struct shca_gid_entry {
	struct shca_gid gid;
	int ifindex;
	u16 vlan;
	bool has_vlan;
	bool is_v1;
	u8 index;
	u8 mac[ETH_ALEN];
};

/**
 * struct shca_link_ops - a type of link
 * @xmit: carries a unicast burst. For SHCA_DELIVERED it stores the destination port in @to, and
 *	the caller runs the responder there. If @to is NULL, the link must not answer
 *	SHCA_DELIVERED.
 * @find_route: does the work of shca_find_route(), and must agree with @xmit
 * @multicast: gives a datagram to every port that has a member of its group
 * @get_gid: reads the entry @index of the GID table, and returns whether it is in use
 * @train: takes the link down, and brings it up again if it can. Runs under shca_fabric_lock.
 * @find_gid: optional. Looks for the entry of the GID table that has @gid and the RoCE version of
 *	@burst, and prefers one on the interface of @burst.
 * @complete_path: optional. Adds to a path what this link needs besides the GRH's fields.
 * @queues: returns whether bursts on @path are queued. Asked only if the port has cwnds.
 * @reply: sends the reply to a packet that was queued
 * @is_congested: returns whether QPs of a type must wait before they queue more. Asked only if the
 *	port has cwnds.
 * @is_behind: optional. Returns whether the link's worker has yet to move a packet that was due at
 *	or before a time.
 * @join: optional. Starts receiving a multicast group. Returns 0 or -ENOMEM.
 * @leave: undoes one @join
 * @await_joins: waits until every @join has taken effect. No lock of the adapter is held.
 * @nr_gids: the size of the GID table
 * @log_burst_packets: log2 of the most packets in a burst
 * @grh_required: every path must have GIDs
 * @uses_softirqs: packets travel by softirq, so a sender must not keep softirqs disabled
 */
struct shca_link_ops {
	enum shca_xmit_result (*xmit)(struct shca_port *from, const struct shca_burst *burst,
				      struct shca_port **to);
	bool (*find_route)(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
			   u16 pkey, struct shca_route *route);
	void (*multicast)(struct shca_port *from, const struct shca_burst *burst);
	bool (*get_gid)(const struct shca_port *port, u32 index, struct shca_gid_entry *entry);
	void (*train)(struct shca_port *port);
	bool (*find_gid)(const struct shca_port *port, const struct shca_gid *gid,
			 const struct shca_burst *burst, struct shca_gid_entry *entry);
	void (*complete_path)(struct shca_path *path, u16 udp_sport, u8 dscp);
	bool (*queues)(struct shca_port *port, const struct shca_path *path);
	void (*reply)(struct shca_port *port, const struct shca_burst *reply);
	bool (*is_congested)(const struct shca_port *port, enum shca_qp_type qp_type);
	bool (*is_behind)(ktime_t time);
	int (*join)(struct shca_port *port, const struct shca_gid *gid);
	void (*leave)(struct shca_port *port, const struct shca_gid *gid);
	void (*await_joins)(struct shca_port *port);
	u8 nr_gids;
	u8 log_burst_packets;
	bool grh_required;
	bool uses_softirqs;
};

/**
 * struct shca_barrier - a wait for the packets that are queued inside this machine
 * @wake: called when the barrier has passed. It must not sleep.
 * @entry: in the list of all barriers that are pending
 * @port: the port whose arrivals the barrier waits for
 * @since: when the barrier was started
 * @nr_arrived: in SHCA_BARRIER_ARRIVALS, how many packets @port must have delivered
 * @state: what the barrier waits for
 */
struct shca_barrier {
	void (*wake)(struct shca_barrier *barrier);
	struct list_head entry;
	const struct shca_port *port;
	ktime_t since;
	u32 nr_arrived;
	enum {
		SHCA_BARRIER_IDLE,
		SHCA_BARRIER_PASSED,
		SHCA_BARRIER_HELD,	/* packets that fault rules or cables hold */
		SHCA_BARRIER_ARRIVALS,	/* then those that wait at the port */
	} state;
};

static inline bool shca_barrier_is_pending(const struct shca_barrier *barrier)
{
	return READ_ONCE(barrier->state) > SHCA_BARRIER_PASSED;
}

/* xmit.c */
void shca_port_xmit(struct shca_port *port, const struct shca_burst *burst,
		    struct shca_reply *reply);
void shca_port_xmit_late(struct shca_port *port, const struct shca_burst *burst, void *bounce);
bool shca_port_queue(struct shca_port *port, const struct shca_burst *burst);
void shca_port_deliver(struct shca_port *port, const struct shca_burst *burst,
		       struct shca_reply *reply);
bool shca_port_return(struct shca_port *from, const struct shca_burst *reply,
		      const struct shca_port *to);
struct shca_cwnd *shca_port_cwnd(struct shca_port *port, const struct shca_path *path);
void shca_port_reply(struct shca_port *port, const struct shca_burst *reply, bool was_queued);

/* barrier.c */
bool shca_barrier_start(struct shca_barrier *barrier, const struct shca_port *port);
void shca_barrier_cancel(struct shca_barrier *barrier);
void shca_barriers_advance(void);

#endif /* SHCA_LINK_H */
