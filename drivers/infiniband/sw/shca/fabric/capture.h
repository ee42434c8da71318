/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packet capture: a callback, the tap, sees every packet at the point where it enters the fabric.
 */
#ifndef SHCA_CAPTURE_H
#define SHCA_CAPTURE_H

#include <linux/jump_label.h>

#include "fabric/port.h"

/*
 * The tap receives either @packet, which is being sent, or @arrived, which is a RoCE packet from
 * a network. The other argument is NULL. @net is the network namespace of a RoCE port, or NULL on
 * InfiniBand. The tap runs under RCU and under the sender's locks.
 */
typedef void shca_tap_fn(const struct net *net, const struct shca_burst *packet,
			 const struct sk_buff *arrived);

/* Returns whether a packet from a network is RoCE v1. If so, its Ethernet header is readable. */
static inline bool shca_arrival_is_v1(const struct sk_buff *arrived)
{
	return arrived->protocol == cpu_to_be16(ETH_P_IBOE);
}

DECLARE_STATIC_KEY_FALSE(shca_is_tapped);

void shca_capture_start(shca_tap_fn *tap);
void shca_capture_stop(void);
void __shca_capture(const struct shca_port *port, const struct shca_burst *burst);
void shca_capture_arrival(const struct shca_port *port, const struct sk_buff *skb);

static __always_inline bool shca_is_capturing(void)
{
	return static_branch_unlikely(&shca_is_tapped);
}

static __always_inline void shca_capture(const struct shca_port *port,
					 const struct shca_burst *burst)
{
	if (shca_is_capturing())
		__shca_capture(port, burst);
}

#endif /* SHCA_CAPTURE_H */
