// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * UDP segmentation offload, by which several RoCE v2 packets cross the IP stack as one buffer.
 */
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "fabric/roce/roce.h"
#include "fabric/wire.h"

/*
 * Returns whether packets on @route may be batched, which is only on a pair of interfaces such as
 * veth. The ICRC depends on how the packets of a batch get their IPv4 identification, and a network
 * card need not do that as the kernel does. Without the offload, the kernel would split each batch
 * at once and compute UDP checksums, which costs more than batching saves.
 */
bool shca_roce_may_batch(const struct shca_roce *link, const struct dst_entry *route)
{
	struct net_device *netdev = link->netdev, *peer;

	if (!netdev->netdev_ops->ndo_get_peer_dev || !(netdev->features & NETIF_F_GSO_UDP_L4) ||
	    dst_xfrm(route))
		return false;

	/* A program such as tcpdump would show a whole batch as one packet with a wrong ICRC. */
	peer = netdev->netdev_ops->ndo_get_peer_dev(netdev);
	return peer && !dev_nit_active(peer) && !dev_nit_active(netdev) &&
	       !dev_nit_active(route->dev);
}

static u32 header_bytes(const struct sk_buff *batch)
{
	return skb_network_header_len(batch) + IB_UDP_BYTES;
}

/* All packets of a batch have the size of the first, except that the last may be shorter. */
static bool fits(const struct sk_buff *batch, u32 size)
{
	u32 nr_frags = skb_shinfo(batch)->nr_frags, first = skb_headlen(batch);

	return size <= first && batch->data_len == nr_frags * (first - header_bytes(batch)) &&
	       nr_frags < MAX_SKB_FRAGS && batch->len + size <= IP_MAX_MTU;
}

/**
 * shca_roce_batch() - try to add a packet to the buffer of the packet before it
 * @batch: the buffer, which has the headers and the first packet in its head
 * @packet: the next packet of the same burst
 *
 * Return: whether @packet has been added.
 */
bool shca_roce_batch(struct sk_buff *batch, struct shca_burst *packet)
{
	u32 size = shca_wire_size(packet), index = skb_shinfo(batch)->nr_frags;
	u32 skipped = header_bytes(batch);
	struct page *page;
	void *bytes;

	bytes = fits(batch, size) ? netdev_alloc_frag(size) : NULL;
	if (!bytes)
		return false;

	/* The ICRC covers the IP and UDP headers, so write them as the segmentation will. */
	packet->ip_id = index + 1;
	shca_wire_write(packet, bytes);
	page = virt_to_head_page(bytes);
	skb_add_rx_frag(batch, index, page, bytes + skipped - page_address(page), size - skipped,
			SKB_DATA_ALIGN(size));
	return true;
}

/* Tells the IP stack how to split @batch, if it has more than one packet. */
void shca_roce_finish_batch(struct sk_buff *batch, const struct shca_burst *burst)
{
	const struct shca_gid *from = &burst->sgid, *to = &burst->path.dgid;
	u32 length = batch->len - skb_network_header_len(batch);
	struct skb_shared_info *info = skb_shinfo(batch);

	if (!info->nr_frags)
		return;

	/* Segmentation offload cannot leave the UDP checksum zero. The ICRC does not cover it. */
	udp_hdr(batch)->len = cpu_to_be16(length);
	if (shca_gid_is_ipv4(from))
		udp_set_csum(false, batch, shca_gid_ipv4(from), shca_gid_ipv4(to), length);
	else
		udp6_set_csum(false, batch, shca_gid_ip(from), shca_gid_ip(to), length);

	info->gso_type = SKB_GSO_UDP_L4;
	info->gso_size = skb_headlen(batch) - header_bytes(batch);
	info->gso_segs = info->nr_frags + 1;
}
