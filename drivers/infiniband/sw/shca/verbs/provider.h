/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The functions by which the rest of the module starts the provider and attaches it to an adapter.
 */
#ifndef SHCA_PROVIDER_H
#define SHCA_PROVIDER_H

#include <linux/types.h>

struct device;
struct net;
struct net_device;
struct shca_hca;
struct shca_ib_dev;

/**
 * struct shca_ib_attr - how an adapter is registered with the RDMA core
 * @parent: the adapter's PCI function, or its platform device if the kernel can give it no function
 * @name: the name of the RDMA device
 * @net: the network namespace of the RDMA device
 * @netdev: the network interface of a RoCE port, or NULL for InfiniBand
 * @deleted: used only with @netdev. Called when "rdma link del" has unregistered the device, which
 *	can happen before shca_ib_add() returns. The adapter has no QPs left at that point, and
 *	shca_ib_remove() must still be called.
 * @refuses_ipoib: IPoIB must not create interfaces for the adapter
 */
struct shca_ib_attr {
	struct device *parent;
	const char *name;
	struct net *net;
	struct net_device *netdev;
	void (*deleted)(struct device *parent);
	bool refuses_ipoib;
};

void shca_ib_name_counters(void);
int shca_agent_init(void);
void shca_agent_exit(void);
struct shca_ib_dev *shca_ib_add(struct shca_hca *hca, const struct shca_ib_attr *attr);
const char *shca_ib_name(const struct shca_ib_dev *dev);
u64 shca_ib_net_cookie(const struct shca_ib_dev *dev);
bool shca_ib_is_visible(const struct shca_ib_dev *dev, const struct net *net);
void shca_ib_remove(struct shca_ib_dev *dev);

#endif /* SHCA_PROVIDER_H */
