/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The RoCE link.
 */
#ifndef SHCA_ROCE_H
#define SHCA_ROCE_H

#include <linux/netdevice.h>
#include <net/dst_cache.h>

#include "fabric/port.h"

/**
 * DOC: RoCE link
 *
 * A RoCE port has a network interface in place of a cable. If the destination address of a burst
 * belongs to a RoCE port of shca in the same network namespace, the burst is delivered directly, as
 * on the switch, and its payload is copied once. Any other burst is split into packets. RoCE v2
 * passes UDP packets to the IP stack, and RoCE v1 passes Ethernet frames to the interface. These
 * packets are copies with no reference to their QP, so they never delay the destruction of a QP.
 * On a veth pair, packets of one burst share a socket buffer by UDP segmentation offload. Such a
 * buffer is called a *batch*. The kernel splits each batch, so the receiving port sees single
 * packets.
 *
 * Packets from the network arrive in a softirq, where the transport's locks must not be taken. So
 * the packets wait in a bounded queue at the port. Only one worker at a time serves that queue,
 * which keeps the packets in order. The worker can run on any CPU. It starts at a higher priority
 * than ordinary user programs, and continues at their priority after 2 ms or 256 packets.
 */

#define SHCA_NUM_ROUTES		64

/**
 * struct shca_ip_route - a cached route of the IP stack
 * @flow: the key of the route lookup. The struct has no padding, so it can be hashed as bytes.
 * @cache: the route for @flow
 */
struct shca_ip_route {
	struct shca_flow {
		struct shca_gid sgid;
		struct shca_gid dgid;
		int ifindex;
		u32 udp_sport;
	} flow;
	struct dst_cache cache;
};

/**
 * struct shca_roce - the link of a RoCE port
 * @entry: in shca_roce_links, while the link is plugged in
 * @port: the port
 * @netdev: the network interface. The creator of the port holds a reference to the interface.
 * @has_carrier: @netdev is up and has a carrier
 * @listener: the sockets that are bound to the RoCEv2 UDP port in the port's network namespace;
 *	NULL once the link is unplugged
 * @sender: the socket that is charged for outgoing packets until they have left the machine
 * @arrivals: the packets that have arrived and wait for delivery
 * @arrived_bytes: the memory that the packets in @arrivals take
 * @delivery: the work that delivers @arrivals to the adapter, at high priority
 * @long_delivery: the work that continues at normal priority when @delivery has used up its turn
 * @is_delivering: @delivery or @long_delivery is queued or running; under the lock of @arrivals
 * @bounce: the bounce buffer for replies to the packets in @arrivals
 * @ack: an ACK that the delivery worker is holding back in order to coalesce it, if @holds_ack
 * @holds_ack: @ack has not been sent yet
 * @addresses: the GID table
 * @cwnds: the congestion windows of the port
 * @routes_lock: guards @routes
 * @routes: the route cache, indexed by a hash of the flow
 * @groups_lock: guards @groups
 * @groups: the multicast groups that QPs are attached to
 * @joining: the work that makes the interface join and leave multicast groups to match @groups
 */
struct shca_roce {
	struct list_head entry;
	struct shca_port *port;
	struct net_device *netdev;
	bool has_carrier;
	struct shca_listener *listener;
	struct socket *sender;
	struct sk_buff_head arrivals;
	atomic_t arrived_bytes;
	struct work_struct delivery;
	struct work_struct long_delivery;
	bool is_delivering;
	void *bounce;
	struct shca_burst ack;
	bool holds_ack;
	struct shca_roce_gid __rcu *addresses[SHCA_NUM_ROCE_GIDS];
	struct shca_cwnd cwnds[SHCA_NUM_CWNDS];
	spinlock_t routes_lock; /* nests inside a QP's locks */
	struct shca_ip_route routes[SHCA_NUM_ROUTES];
	struct mutex groups_lock; /* nests inside the RTNL and hca->lock */
	struct list_head groups;
	struct work_struct joining;
};

/* The links that are plugged in. The list is read under RCU. */
extern struct list_head shca_roce_links;

/* roce.c */
extern const struct shca_link_ops shca_roce_link;
int shca_roce_init(void);
void shca_roce_exit(void);
int shca_roce_plug(struct shca_port *port, struct net_device *netdev);
void shca_roce_unplug(struct shca_port *port);
void shca_roce_free(struct shca_port *port);

/* gid.c */
int shca_roce_set_gid(struct shca_port *port, const struct shca_gid_entry *address);
void shca_roce_clear_gid(struct shca_port *port, u32 index);
bool shca_roce_get_gid(const struct shca_port *port, u32 index, struct shca_gid_entry *address);
bool shca_roce_find_gid(const struct shca_port *port, const struct shca_gid *gid,
			const struct shca_burst *burst, struct shca_gid_entry *address);
struct shca_port *shca_roce_local_port(struct shca_port *port, const struct shca_gid *gid);
bool shca_roce_has_interface(const struct shca_roce *link, int ifindex);

/* group.c */
int shca_roce_join(struct shca_port *port, const struct shca_gid *gid);
void shca_roce_leave(struct shca_port *port, const struct shca_gid *gid);
void shca_roce_await_joins(struct shca_port *port);
void shca_roce_update_groups(struct work_struct *work);

/* route.c */
struct dst_entry *shca_roce_route(struct shca_roce *link, const struct shca_burst *burst);

/* send.c */
enum shca_xmit_result shca_roce_xmit(struct shca_port *from, const struct shca_burst *burst,
				     struct shca_port **to);
bool shca_roce_find_route(struct shca_port *from, const struct shca_path *path, u8 log_mtu,
			  u16 pkey, struct shca_route *route);
void shca_roce_multicast(struct shca_port *from, const struct shca_burst *burst);
bool shca_roce_is_congested(const struct shca_port *port, enum shca_qp_type qp_type);
struct sk_buff *shca_roce_build_packet(const struct net_device *netdev,
				       const struct shca_burst *packet);

/* batch.c */
bool shca_roce_may_batch(const struct shca_roce *link, const struct dst_entry *route);
bool shca_roce_batch(struct sk_buff *batch, struct shca_burst *packet);
void shca_roce_finish_batch(struct sk_buff *batch, const struct shca_burst *burst);

/* v1.c */
void shca_roce_v1_init(void);
void shca_roce_v1_exit(void);
enum shca_syndrome shca_roce_v1_send(struct shca_port *from, const struct shca_burst *burst,
				     struct shca_why *why);

/* parse.c */
enum shca_syndrome shca_wire_parse(const struct shca_span *spans, u32 size,
				   struct shca_burst *packet, struct shca_why *why);

/* receive.c */
void shca_roce_enqueue(const struct net *net, int ifindex, struct sk_buff *skb);
int shca_roce_arrive(struct sock *sk, struct sk_buff *skb);
void shca_roce_reply(struct shca_port *port, const struct shca_burst *reply);
void shca_roce_deliver(struct work_struct *work);
void shca_roce_deliver_long(struct work_struct *work);

static inline struct shca_roce *shca_roce_of(const struct shca_port *port)
{
	return port->priv;
}

/* Only the code that creates an adapter or describes its ports may ask for the link type. */
static inline bool shca_is_roce(const struct shca_hca *hca)
{
	return hca->ports->link == &shca_roce_link;
}

#endif /* SHCA_ROCE_H */
