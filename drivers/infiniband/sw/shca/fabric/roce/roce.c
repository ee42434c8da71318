// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Attaching a RoCE port to a network: binding the UDP port, and tracking the interface's carrier.
 */
#include <net/udp_tunnel.h>

#include "fabric/packet_fault.h"
#include "fabric/roce/roce.h"

/**
 * struct shca_listener - the sockets that receive RoCEv2 packets in one network namespace
 * @users: how many links share the sockets
 * @ipv4: the IPv4 socket
 * @ipv6: the IPv6 socket, or NULL if IPv6 is disabled in the kernel
 */
struct shca_listener {
	unsigned int users;
	struct socket *ipv4;
	struct socket *ipv6;
};

/* Guards changes to shca_roce_links, and every struct shca_listener. */
static DEFINE_MUTEX(links_lock);
LIST_HEAD(shca_roce_links);

static int open_socket(struct net *net, u8 family, struct socket **sock)
{
	struct udp_tunnel_sock_cfg tunnel = { .encap_type = 1, .encap_rcv = shca_roce_arrive };
	struct udp_port_cfg port = {
		.family = family,
		.local_udp_port = cpu_to_be16(ROCE_V2_UDP_DPORT),
		.ipv6_v6only = true,
	};
	int err;

	err = udp_sock_create(net, &port, sock);
	if (err)
		return err;

	setup_udp_tunnel_sock(net, shca_tunnel_of(*sock), &tunnel);
	/* A tunnel would get a checksum for each packet of a batch, which shca has no use for. */
	inet_dec_convert_csum((*sock)->sk);
	return 0;
}

static void stop_listening(struct shca_roce *link)
{
	struct shca_listener *listener = link->listener;

	lockdep_assert_held(&links_lock);

	link->listener = NULL;
	if (--listener->users)
		return;

	if (listener->ipv4)
		udp_tunnel_sock_release(shca_tunnel_of(listener->ipv4));
	if (listener->ipv6)
		udp_tunnel_sock_release(shca_tunnel_of(listener->ipv6));
	kfree(listener);
}

static int start_listening(struct shca_roce *link)
{
	const struct shca_roce *other;
	int err;

	lockdep_assert_held(&links_lock);

	list_for_each_entry(other, &shca_roce_links, entry) {
		if (net_eq(other->port->net, link->port->net)) {
			link->listener = other->listener;
			link->listener->users++;
			return 0;
		}
	}

	link->listener = kzalloc(sizeof(*link->listener), GFP_KERNEL);
	if (!link->listener)
		return -ENOMEM;

	link->listener->users = 1;
	err = open_socket(link->port->net, AF_INET, &link->listener->ipv4);
	if (!err && ipv6_mod_enabled())
		err = open_socket(link->port->net, AF_INET6, &link->listener->ipv6);
	if (err)
		stop_listening(link);
	return err;
}

static void roce_train(struct shca_port *port)
{
	shca_port_restart(port, shca_port_is_enabled(port) && shca_roce_of(port)->has_carrier,
			  true);
}

static void follow_interface(struct shca_roce *link)
{
	bool has_carrier;

	write_seqlock(&shca_fabric_lock);
	has_carrier = netif_running(link->netdev) && netif_carrier_ok(link->netdev);
	if (has_carrier != link->has_carrier) {
		link->has_carrier = has_carrier;
		roce_train(link->port);
	}
	write_sequnlock(&shca_fabric_lock);
}

static int shca_roce_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct shca_roce *link;

	guard(rcu)();
	list_for_each_entry_rcu(link, &shca_roce_links, entry)
		if (link->netdev == netdev_notifier_info_to_dev(info))
			follow_interface(link);
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = shca_roce_event };

/*
 * Attaches @port to @netdev. The caller holds references to @netdev and its namespace. After a
 * failure, the caller must still call shca_roce_free().
 */
int shca_roce_plug(struct shca_port *port, struct net_device *netdev)
{
	struct shca_roce *link = kzalloc(sizeof(*link), GFP_KERNEL);
	int err, i;

	if (!link)
		return -ENOMEM;

	port->priv = link;
	link->port = port;
	link->netdev = netdev;
	port->net = dev_net(netdev);
	port->cwnds = link->cwnds;
	shca_cwnds_init(link->cwnds);
	skb_queue_head_init(&link->arrivals);
	INIT_WORK(&link->delivery, shca_roce_deliver);
	INIT_WORK(&link->long_delivery, shca_roce_deliver_long);
	mutex_init(&link->groups_lock);
	INIT_LIST_HEAD(&link->groups);
	INIT_WORK(&link->joining, shca_roce_update_groups);

	spin_lock_init(&link->routes_lock);
	for (i = 0; i < SHCA_NUM_ROUTES; i++)
		if (dst_cache_init(&link->routes[i].cache, GFP_KERNEL))
			return -ENOMEM;

	link->bounce = kvmalloc(SHCA_MAX_BURST, GFP_KERNEL);
	if (!link->bounce || shca_port_add_counters(port))
		return -ENOMEM;

	err = sock_create_kern(port->net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &link->sender);
	if (err)
		return err;
	/* Group members in this namespace get multicast packets directly, not by IP loopback. */
	shca_stop_multicast_loop(link->sender->sk);

	guard(mutex)(&links_lock);

	err = start_listening(link);
	if (err) {
		sock_release(link->sender);
		return err;
	}
	list_add_tail_rcu(&link->entry, &shca_roce_links);
	follow_interface(link);
	return 0;
}

/*
 * Detaches a port that has no QP left from its network. When this returns, no packet or worker
 * refers to the port. A second call does nothing.
 */
void shca_roce_unplug(struct shca_port *port)
{
	struct shca_roce *link = port->priv;
	unsigned int i;

	if (!link || !link->listener)
		return;

	for (i = 0; i < SHCA_NUM_ROCE_GIDS; i++)
		shca_roce_clear_gid(port, i);
	scoped_guard(mutex, &links_lock) {
		list_del_rcu(&link->entry);
		stop_listening(link);
	}
	synchronize_net();

	cancel_work_sync(&link->delivery);
	cancel_work_sync(&link->long_delivery);
	skb_queue_purge(&link->arrivals);
	WRITE_ONCE(port->nr_delivered, port->nr_arrived);
	shca_forget_held_packets(port->node);
	flush_work(&link->joining);
	sock_release(link->sender);
}

void shca_roce_free(struct shca_port *port)
{
	struct shca_roce *link = port->priv;
	int i;

	if (!link)
		return;

	shca_roce_unplug(port);
	shca_cwnds_exit(link->cwnds);
	for (i = 0; i < SHCA_NUM_ROUTES; i++)
		dst_cache_destroy(&link->routes[i].cache);
	free_percpu(port->traffic[SHCA_XMIT]);
	kvfree(link->bounce);
	kfree(link);
}

/*
 * A QP or DCT context has a separate @dscp field. If not 0, it replaces the DSCP in @path->tclass.
 * RoCE v1 has no IP or UDP header, and sends the fields of the GRH as they are.
 */
static void roce_complete_path(struct shca_path *path, u16 udp_sport, u8 dscp)
{
	path->is_roce = true;
	path->global = true;
	path->dlid = 0;
	path->path_bits = 0;
	if (path->is_v1)
		return;

	path->udp_sport = udp_sport | IB_ROCE_UDP_ENCAP_VALID_PORT_MIN;
	path->hop_limit = path->hop_limit ?: IPDEFTTL;
	path->dscp = dscp ?: FIELD_GET(SHCA_TCLASS_DSCP, path->tclass);
	u8p_replace_bits(&path->tclass, path->dscp, SHCA_TCLASS_DSCP);
}

static bool roce_queues(struct shca_port *port, const struct shca_path *path)
{
	return !shca_roce_local_port(port, &path->dgid);
}

const struct shca_link_ops shca_roce_link = {
	.xmit = shca_roce_xmit,
	.find_route = shca_roce_find_route,
	.multicast = shca_roce_multicast,
	.get_gid = shca_roce_get_gid,
	.train = roce_train,
	.find_gid = shca_roce_find_gid,
	.complete_path = roce_complete_path,
	.queues = roce_queues,
	.reply = shca_roce_reply,
	.is_congested = shca_roce_is_congested,
	.join = shca_roce_join,
	.leave = shca_roce_leave,
	.await_joins = shca_roce_await_joins,
	.nr_gids = SHCA_NUM_ROCE_GIDS,
	/* This is small enough that the send window holds several bursts at any MTU. */
	.log_burst_packets = 5,
	.grh_required = true,
	.uses_softirqs = true,
};

int shca_roce_init(void)
{
	int err = register_netdevice_notifier(&notifier);

	if (!err)
		shca_roce_v1_init();
	return err;
}

void shca_roce_exit(void)
{
	shca_roce_v1_exit();
	unregister_netdevice_notifier(&notifier);
}
