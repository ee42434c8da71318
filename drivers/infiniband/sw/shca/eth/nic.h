/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The Ethernet side of an adapter, which exchanges frames with a network interface.
 */
#ifndef SHCA_NIC_H
#define SHCA_NIC_H

#include <linux/netfilter.h>

#include "core/command.h"
#include "eth/frame.h"

/**
 * DOC: Raw Ethernet
 *
 * An SQ copies each frame that it sends into a socket buffer. The frame passes the flows of the
 * transmit root, and goes to the interface. It also loops back if it is for a multicast address.
 *
 * While a flow could take an arriving frame, the interface has a netfilter ingress hook. The hook
 * leaves a packet alone unless a flow matches its headers. Otherwise the hook makes the frames that
 * a wire would have carried, with their VLAN tags and checksums, and steers them. Steering runs
 * under RCU and takes no lock. Its result is a clone of the frame for each TIR. The clones wait in
 * a bounded queue, because a softirq must not take the locks of a CQ or a key, and one worker
 * writes them to their RQs in order. If a receive buffer lacks a page, all clones wait for it.
 */

/**
 * struct shca_nic - the Ethernet side of an adapter
 * @hca: the adapter
 * @netdev: the network interface. The creator of the adapter holds a reference to it.
 * @net: the network namespace of @netdev
 * @entry: in the list of all NICs
 * @roots: the rules of the flows, for each enum shca_flow_root; changed under hca->lock
 * @nr_self_loopbacks: how many TIRs accept frames from their own transport domain
 * @hook: the ingress hook
 * @nr_listeners: how many flows need @hook
 * @is_hooked: @hook is registered
 * @is_gone: @netdev has left @net
 * @deliveries: the clones that wait for @work
 * @queued_bytes: the memory that @deliveries takes
 * @work: gives @deliveries to their TIRs
 */
struct shca_nic {
	struct shca_hca *hca;
	struct net_device *netdev;
	struct net *net;
	struct list_head entry;
	struct list_head roots[SHCA_NUM_FLOW_ROOTS];
	u32 nr_self_loopbacks;
	struct nf_hook_ops hook;
	u32 nr_listeners;
	bool is_hooked;
	bool is_gone;
	struct sk_buff_head deliveries;
	atomic_t queued_bytes;
	struct delayed_work work;
};

/* nic.c */
int shca_nics_init(void);
void shca_nics_exit(void);
int shca_nic_create(struct shca_hca *hca, struct net_device *netdev, work_func_t deliver);
void shca_nic_destroy(struct shca_nic *nic);
int shca_nic_listen(struct shca_nic *nic);
void shca_nic_unlisten(struct shca_nic *nic);
struct sk_buff *shca_nic_alloc(const struct shca_nic *nic, u32 length);
enum shca_syndrome shca_nic_send(struct shca_nic *nic, struct shca_frame *frame,
				 struct shca_why *why);
struct sk_buff *shca_nic_next_delivery(struct shca_nic *nic);
void shca_nic_put_back(struct shca_nic *nic, struct sk_buff *skb);

/* Runs the worker in @delay jiffies, unless a run is already planned. */
static inline void shca_nic_deliver_after(struct shca_nic *nic, unsigned long delay)
{
	queue_delayed_work(shca_link_long_wq, &nic->work, delay);
}

/* A run that is planned for later stays so, because no frame may pass the one that waits. */
static inline void shca_nic_deliver_soon(struct shca_nic *nic)
{
	shca_nic_deliver_after(nic, 0);
}

/* Ends the wait of the oldest frame. */
static inline void shca_nic_deliver_now(struct shca_nic *nic)
{
	mod_delayed_work(shca_link_long_wq, &nic->work, 0);
}

#endif /* SHCA_NIC_H */
