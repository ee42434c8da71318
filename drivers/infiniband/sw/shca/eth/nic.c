// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Exchanging frames with the network interface: the ingress hook, transmission and loopback.
 */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "eth/nic.h"
#include "eth/steer.h"
#include "fabric/port.h"

#define MAX_QUEUED_BYTES	SZ_8M
/* The hook reads this much of a packet to decide whether a flow wants it. */
#define PROBE_SIZE		256
#define GFP_FRAME		(GFP_ATOMIC | __GFP_NOWARN)

/* Guards the list of NICs and the state of their hooks. It nests inside the RTNL and hca->lock. */
static DEFINE_MUTEX(hooks_lock);
static LIST_HEAD(nics);

/* The frame that this CPU is giving to the kernel's stack, which the hook must not steer again */
static DEFINE_PER_CPU(const struct sk_buff *, steered);

/* Returns an empty buffer for a frame of @length bytes, or NULL. */
struct sk_buff *shca_nic_alloc(const struct shca_nic *nic, u32 length)
{
	u32 headroom = LL_RESERVED_SPACE(nic->netdev) + NET_IP_ALIGN;
	struct sk_buff *skb;

	skb = alloc_skb(headroom + max(length, ETH_ZLEN) + nic->netdev->needed_tailroom, GFP_FRAME);
	if (skb)
		skb_reserve(skb, headroom);
	return skb;
}

/* A sender pads a short frame, but a virtual interface does not. Returns false without memory. */
static bool pad(struct sk_buff *skb)
{
	return !__skb_put_padto(skb, ETH_ZLEN, false);
}

static bool port_is_up(const struct shca_nic *nic)
{
	return READ_ONCE(nic->hca->ports->state) == IB_PORT_ACTIVE && !READ_ONCE(nic->is_gone);
}

static void queue_deliveries(struct shca_nic *nic, struct sk_buff_head *copies)
{
	struct sk_buff *skb;

	if (skb_queue_empty(copies))
		return;

	while ((skb = __skb_dequeue(copies))) {
		if (atomic_read(&nic->queued_bytes) > MAX_QUEUED_BYTES) {
			shca_count(&nic->hca->log, SHCA_SYND_LINK_OVERRUN);
			kfree_skb(skb);
			continue;
		}
		atomic_add(skb->truesize, &nic->queued_bytes);
		skb_queue_tail(&nic->deliveries, skb);
	}
	shca_nic_deliver_soon(nic);
}

struct sk_buff *shca_nic_next_delivery(struct shca_nic *nic)
{
	struct sk_buff *skb = skb_dequeue(&nic->deliveries);

	if (skb)
		atomic_sub(skb->truesize, &nic->queued_bytes);
	return skb;
}

/* Undoes shca_nic_next_delivery(). */
void shca_nic_put_back(struct shca_nic *nic, struct sk_buff *skb)
{
	atomic_add(skb->truesize, &nic->queued_bytes);
	skb_queue_head(&nic->deliveries, skb);
}

static bool is_own_address(const struct shca_nic *nic, const u8 *address)
{
	return ether_addr_equal_unaligned(address, nic->netdev->dev_addr);
}

/* On a card, the driver of the interface has flows for these addresses. */
static bool stack_wants(const struct shca_nic *nic, const u8 *address)
{
	struct net_device *netdev = nic->netdev;
	bool is_multicast = address[0] & 1, is_listed = false;
	struct netdev_hw_addr *listed;

	if (is_own_address(nic, address) || !memchr_inv(address, 0xff, ETH_ALEN) ||
	    READ_ONCE(netdev->flags) & (IFF_PROMISC | (is_multicast ? IFF_ALLMULTI : 0)))
		return true;

	netif_addr_lock(netdev);
	netdev_hw_addr_list_for_each(listed, is_multicast ? &netdev->mc : &netdev->uc)
		is_listed |= ether_addr_equal_unaligned(listed->addr, address);
	netif_addr_unlock(netdev);
	return is_listed;
}

/* A card passes its RoCE packets to their QPs before any flow but a sniffer sees them. */
static bool is_for_rdma(const struct shca_nic *nic, const struct shca_frame *frame, const u8 *dmac)
{
	return shca_frame_carries_rdma(frame) && (is_own_address(nic, dmac) || dmac[0] & 1);
}

static bool is_leftover(const struct shca_nic *nic, const struct shca_frame *frame, const u8 *dmac)
{
	return shca_any_rule_matches(&nic->roots[SHCA_ROOT_LEFTOVERS], frame) &&
	       !stack_wants(nic, dmac);
}

static void sniff(struct shca_nic *nic, struct shca_frame *frame, struct sk_buff_head *copies)
{
	u32 domain = frame->domain;

	/* A sniffer also gets the frames of its own transport domain. */
	frame->domain = 0;
	shca_steer(&nic->roots[SHCA_ROOT_SNIFFER], frame, false, copies);
	frame->domain = domain;
}

/* Steers a frame that arrives or loops back. Returns whether the kernel's stack gets the frame. */
static bool receive(struct shca_nic *nic, struct shca_frame *frame, struct sk_buff_head *copies)
{
	enum shca_verdict verdict;

	if (is_for_rdma(nic, frame, frame->skb->data))
		return true;

	verdict = shca_steer(&nic->roots[SHCA_ROOT_RX], frame, false, copies);
	if (verdict != SHCA_TAKEN && frame->skb->len >= ETH_HLEN &&
	    is_leftover(nic, frame, frame->skb->data))
		verdict = shca_steer(&nic->roots[SHCA_ROOT_LEFTOVERS], frame, false, copies);
	return verdict != SHCA_TAKEN;
}

/* Consumes @skb. Softirqs must be disabled. */
static void give_to_stack(struct shca_nic *nic, struct sk_buff *skb)
{
	const struct sk_buff *outer = this_cpu_read(steered);

	if (skb_unclone(skb, GFP_FRAME) || !pad(skb)) {
		kfree_skb(skb);
		return;
	}

	memset(skb->cb, 0, sizeof(skb->cb));
	skb->protocol = eth_type_trans(skb, nic->netdev);
	this_cpu_write(steered, skb);
	netif_receive_skb_core(skb);
	this_cpu_write(steered, outer);
}

/* Copies the first @length bytes that a wire would have carried, with the VLAN tag in its place. */
static int copy_wire_bytes(const struct sk_buff *skb, u8 *to, u32 length)
{
	u32 tag = skb_vlan_tag_present(skb) ? VLAN_HLEN : 0, addresses = 2 * ETH_ALEN;
	int start = skb_mac_offset(skb);

	if (tag) {
		put_unaligned(skb->vlan_proto, (__be16 *)(to + addresses));
		put_unaligned_be16(skb_vlan_tag_get(skb), to + addresses + ETH_TLEN);
	}
	return skb_copy_bits(skb, start, to, addresses) ?:
	       skb_copy_bits(skb, start + addresses, to + addresses + tag,
			     length - addresses - tag);
}

static u32 wire_length(const struct sk_buff *skb)
{
	return skb->len - skb_mac_offset(skb) + (skb_vlan_tag_present(skb) ? VLAN_HLEN : 0);
}

static noinline bool is_wanted(struct shca_nic *nic, const struct sk_buff *skb,
			       struct shca_frame *frame)
{
	u32 length = min(wire_length(skb), PROBE_SIZE);
	u8 bytes[PROBE_SIZE];

	if (copy_wire_bytes(skb, bytes, length))
		return false;
	if (!list_empty(&nic->roots[SHCA_ROOT_SNIFFER]))
		return true;

	shca_frame_parse_bytes(frame, bytes, length);
	return !is_for_rdma(nic, frame, bytes) &&
	       (shca_any_rule_matches(&nic->roots[SHCA_ROOT_RX], frame) ||
		is_leftover(nic, frame, bytes));
}

/* Steers a copy of @packet, which is no longer than one frame. */
static void arrive(struct shca_nic *nic, struct sk_buff *packet, struct shca_frame *frame)
{
	u32 length = wire_length(packet);
	struct sk_buff_head copies;
	bool is_for_stack;

	frame->skb = shca_nic_alloc(nic, length);
	if (!frame->skb || (packet->ip_summed == CHECKSUM_PARTIAL && skb_checksum_help(packet)) ||
	    copy_wire_bytes(packet, skb_put(frame->skb, length), length) || !pad(frame->skb)) {
		shca_count(&nic->hca->log, SHCA_SYND_LINK_OVERRUN);
		kfree_skb(frame->skb);
		return;
	}

	__skb_queue_head_init(&copies);
	shca_frame_parse(frame);
	sniff(nic, frame, &copies);
	is_for_stack = receive(nic, frame, &copies);
	queue_deliveries(nic, &copies);
	if (is_for_stack)
		give_to_stack(nic, frame->skb);
	else
		consume_skb(frame->skb);
}

/* A sender on this machine, or GRO, can make one packet of many frames. */
static void arrive_in_segments(struct shca_nic *nic, struct sk_buff *skb, struct shca_frame *frame)
{
	struct sk_buff *segments, *segment, *next;

	__skb_push(skb, -skb_mac_offset(skb));
	segments = __skb_gso_segment(skb, NETIF_F_SG, false);
	if (IS_ERR_OR_NULL(segments)) {
		shca_count(&nic->hca->log, SHCA_SYND_LINK_OVERRUN);
		return;
	}

	/* Segmenting a list of packets returns @skb itself first, with a further reference. */
	skb_list_walk_safe(segments, segment, next) {
		skb_mark_not_on_list(segment);
		arrive(nic, segment, frame);
		consume_skb(segment);
	}
}

static unsigned int shca_nic_ingress(void *priv, struct sk_buff *skb,
				     const struct nf_hook_state *state)
{
	struct shca_frame frame = {};
	struct shca_nic *nic = priv;

	if (skb == this_cpu_read(steered) || !port_is_up(nic) || !skb_mac_header_was_set(skb) ||
	    skb_mac_offset(skb) > -ETH_HLEN || !is_wanted(nic, skb, &frame))
		return NF_ACCEPT;

	skb = skb_share_check(skb, GFP_FRAME);
	if (skb && skb_is_gso(skb))
		arrive_in_segments(nic, skb, &frame);
	else if (skb)
		arrive(nic, skb, &frame);
	consume_skb(skb);
	return NF_STOLEN;
}

/* mlx5_ib turns loopback on once a second context or a TIR could have a use for it. */
static bool loops_back(const struct shca_nic *nic)
{
	return READ_ONCE(nic->hca->tables[SHCA_OBJ_UCTX].count) > 1 ||
	       READ_ONCE(nic->nr_self_loopbacks);
}

static void loop_back(struct shca_nic *nic, struct shca_frame *frame, struct sk_buff_head *copies)
{
	if (receive(nic, frame, copies))
		give_to_stack(nic, frame->skb);
	else
		consume_skb(frame->skb);
}

static void transmit(struct shca_nic *nic, struct sk_buff *skb, u32 network_offset)
{
	skb->dev = nic->netdev;
	skb_reset_mac_header(skb);
	skb_set_network_header(skb, network_offset);
	skb->protocol = eth_hdr(skb)->h_proto;
	/* The interface counts the frames that it drops, so the result is ignored. */
	dev_queue_xmit(skb);
}

static void dispatch(struct shca_nic *nic, struct shca_frame *frame, struct sk_buff_head *copies)
{
	struct sk_buff *skb = frame->skb;

	sniff(nic, frame, copies);
	if (loops_back(nic) && is_own_address(nic, skb->data)) {
		loop_back(nic, frame, copies);
		return;
	}

	frame->skb = loops_back(nic) && skb->data[0] & 1 ? skb_copy(skb, GFP_FRAME) : NULL;
	transmit(nic, skb, frame->outer.l3);
	if (frame->skb)
		loop_back(nic, frame, copies);
}

static enum shca_syndrome check_link(const struct shca_nic *nic, const struct shca_frame *frame,
				     struct shca_why *why)
{
	u32 mtu = READ_ONCE(nic->netdev->mtu);

	if (!port_is_up(nic))
		return shca_blame(why, SHCA_SYND_LINK_DOWN, "the port on %s is down",
				  nic->netdev->name);
	if (frame->skb->len > mtu + VLAN_ETH_HLEN)
		return shca_blame(why, SHCA_SYND_LINK_MTU,
				  "a frame of %u bytes does not fit the MTU of %s, which is %u; raise the MTU",
				  frame->skb->len, nic->netdev->name, mtu);
	return 0;
}

/* Sends a parsed frame, and consumes its buffer. Returns the reason if the link drops the frame. */
enum shca_syndrome shca_nic_send(struct shca_nic *nic, struct shca_frame *frame,
				 struct shca_why *why)
{
	enum shca_syndrome syndrome = 0;
	struct sk_buff_head copies;

	__skb_queue_head_init(&copies);
	local_bh_disable();
	rcu_read_lock();
	if (shca_steer(&nic->roots[SHCA_ROOT_TX], frame, true, &copies) == SHCA_TAKEN) {
		consume_skb(frame->skb);
		goto unlock;
	}

	syndrome = pad(frame->skb) ? check_link(nic, frame, why) :
		   shca_blame(why, SHCA_SYND_LINK_OVERRUN, "there is no memory for the frame");
	if (syndrome)
		kfree_skb(frame->skb);
	else
		dispatch(nic, frame, &copies);
	queue_deliveries(nic, &copies);
unlock:
	rcu_read_unlock();
	local_bh_enable();
	return syndrome;
}

static void unhook(struct shca_nic *nic)
{
	lockdep_assert_held(&hooks_lock);

	if (IS_ENABLED(CONFIG_NETFILTER_INGRESS) && nic->is_hooked)
		nf_unregister_net_hook(nic->net, &nic->hook);
	nic->is_hooked = false;
}

/* Makes arriving frames pass the flows, until a matching shca_nic_unlisten(). */
int shca_nic_listen(struct shca_nic *nic)
{
	guard(mutex)(&hooks_lock);

	if (IS_ENABLED(CONFIG_NETFILTER_INGRESS) && !nic->is_hooked && !nic->is_gone) {
		int err = nf_register_net_hook(nic->net, &nic->hook);

		if (err)
			return err;
		nic->is_hooked = true;
	}
	nic->nr_listeners++;
	return 0;
}

void shca_nic_unlisten(struct shca_nic *nic)
{
	guard(mutex)(&hooks_lock);

	if (!--nic->nr_listeners)
		unhook(nic);
}

/*
 * The adapter is removed only some time after its interface has been deleted or has moved to
 * another namespace. No flow may see the frames of that namespace in the meantime.
 */
static int shca_nic_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct shca_nic *nic;

	if (event != NETDEV_UNREGISTER)
		return NOTIFY_DONE;

	guard(mutex)(&hooks_lock);
	list_for_each_entry(nic, &nics, entry) {
		if (nic->netdev == netdev_notifier_info_to_dev(info)) {
			WRITE_ONCE(nic->is_gone, true);
			unhook(nic);
		}
	}
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = shca_nic_event };

/* Gives @hca its NIC. @deliver is the work function that empties the queue of deliveries. */
int shca_nic_create(struct shca_hca *hca, struct net_device *netdev, work_func_t deliver)
{
	struct shca_nic *nic = kzalloc(sizeof(*nic), GFP_KERNEL);
	unsigned int i;

	if (!nic)
		return -ENOMEM;

	nic->hca = hca;
	nic->netdev = netdev;
	nic->net = hca->ports->net;
	for (i = 0; i < SHCA_NUM_FLOW_ROOTS; i++)
		INIT_LIST_HEAD(&nic->roots[i]);
	nic->hook = (struct nf_hook_ops) {
		.hook = shca_nic_ingress,
		.dev = netdev,
		.priv = nic,
		.pf = NFPROTO_NETDEV,
		.hooknum = NF_NETDEV_INGRESS,
		.priority = INT_MIN,
	};
	skb_queue_head_init(&nic->deliveries);
	INIT_DELAYED_WORK(&nic->work, deliver);
	hca->nic = nic;

	guard(mutex)(&hooks_lock);
	list_add(&nic->entry, &nics);
	return 0;
}

/* The adapter has no flows and no SQs left. @nic may be NULL. */
void shca_nic_destroy(struct shca_nic *nic)
{
	if (!nic)
		return;

	scoped_guard(mutex, &hooks_lock)
		list_del(&nic->entry);
	/* Unregistering a hook does not wait for the CPUs that are in it. */
	synchronize_net();
	cancel_delayed_work_sync(&nic->work);
	skb_queue_purge(&nic->deliveries);
	kfree(nic);
}

int shca_nics_init(void)
{
	return register_netdevice_notifier(&notifier);
}

void shca_nics_exit(void)
{
	unregister_netdevice_notifier(&notifier);
}
