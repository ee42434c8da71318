// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RoCE v1, which puts a packet with a GRH directly into an Ethernet frame.
 *
 * The IP stack takes no part. A frame leaves through the interface of its source GID, for the MAC
 * address in its path, so it crosses bridges but no router.
 */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>

#include "fabric/roce/roce.h"
#include "fabric/wire.h"

static enum shca_syndrome add_frame(struct sk_buff_head *frames, struct net_device *netdev,
				    const struct shca_burst *packet, struct shca_why *why)
{
	u32 size = shca_wire_size(packet), mtu = READ_ONCE(netdev->mtu);
	struct sk_buff *skb;

	if (size > mtu)
		return shca_blame(why, SHCA_SYND_LINK_MTU,
				  "a packet of %u bytes does not fit the MTU of %s, which is %u; lower path_mtu",
				  size, netdev->name, mtu);

	skb = shca_roce_build_packet(netdev, packet);
	if (!skb)
		return shca_blame(why, SHCA_SYND_LINK_OVERRUN, "there is no memory for PSN 0x%x",
				  packet->psn);

	__skb_queue_tail(frames, skb);
	skb->dev = netdev;
	skb->protocol = cpu_to_be16(ETH_P_IBOE);
	if (dev_hard_header(skb, netdev, ETH_P_IBOE, packet->path.dmac, NULL, size) < 0)
		return shca_blame(why, SHCA_SYND_NO_ROUTE, "%s takes no Ethernet frame",
				  netdev->name);
	return 0;
}

/* Sends all packets of a burst, or none. The caller holds the RCU read lock. */
enum shca_syndrome shca_roce_v1_send(struct shca_port *from, const struct shca_burst *burst,
				     struct shca_why *why)
{
	struct net_device *netdev = dev_get_by_index_rcu(from->net, burst->ifindex);
	enum shca_syndrome syndrome = 0;
	struct sk_buff_head frames;
	struct shca_burst packet;
	struct sk_buff *skb;
	u32 i;

	if (!netdev || netdev->type != ARPHRD_ETHER || !netif_running(netdev))
		return shca_blame(why, SHCA_SYND_NO_ROUTE, "%s is on no running Ethernet interface",
				  shca_source(burst));
	/* A DEVX program must resolve the MAC address itself, and can forget to. */
	if (is_zero_ether_addr(burst->path.dmac))
		return shca_blame(why, SHCA_SYND_NO_ROUTE, "the RoCE v1 path has no MAC address");

	__skb_queue_head_init(&frames);
	for (i = 0; !syndrome && i < shca_packets(burst->length, burst->log_mtu); i++) {
		shca_wire_cut(burst, i, &packet);
		syndrome = add_frame(&frames, netdev, &packet, why);
	}
	if (syndrome) {
		__skb_queue_purge(&frames);
		return syndrome;
	}

	shca_port_count_traffic(from, SHCA_XMIT, burst, shca_wire_size(burst));
	local_bh_disable();
	while ((skb = __skb_dequeue(&frames))) {
		skb_set_owner_w(skb, shca_roce_of(from)->sender->sk);
		/* The interface counts the frames that it drops, so the result is ignored. */
		dev_queue_xmit(skb);
	}
	local_bh_enable();
	return 0;
}

/*
 * Removes whatever follows the packet in its frame. A frame that is shorter than its GRH says is
 * left as it is, so that the parser reports it.
 */
static int trim(struct sk_buff *skb)
{
	const struct ib_grh *grh;
	struct ib_grh copy;

	grh = skb_header_pointer(skb, 0, sizeof(copy), &copy);
	return grh ? pskb_trim(skb, sizeof(copy) + get_unaligned_be16(&grh->paylen)) : 0;
}

/* Takes a frame that has arrived on any interface of any network namespace. Runs in a softirq. */
static int shca_roce_v1_arrive(struct sk_buff *skb, struct net_device *netdev,
			       struct packet_type *type, struct net_device *original)
{
	/* An interface also passes up frames for other MAC addresses and for unknown VLANs. */
	if (skb->pkt_type == PACKET_OTHERHOST || netdev->type != ARPHRD_ETHER ||
	    !skb_mac_header_was_set(skb) || skb_mac_offset(skb) > -ETH_HLEN)
		goto drop;

	skb = skb_share_check(skb, GFP_ATOMIC);
	if (!skb || trim(skb))
		goto drop;

	shca_roce_enqueue(dev_net(netdev), netdev->ifindex, skb);
	return NET_RX_SUCCESS;

drop:
	kfree_skb(skb);
	return NET_RX_DROP;
}

static struct packet_type handler = {
	.type = cpu_to_be16(ETH_P_IBOE),
	.func = shca_roce_v1_arrive,
};

void shca_roce_v1_init(void)
{
	dev_add_pack(&handler);
}

void shca_roce_v1_exit(void)
{
	dev_remove_pack(&handler);
}
