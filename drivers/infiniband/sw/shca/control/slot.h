/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The table of adapters.
 */
#ifndef SHCA_SLOT_H
#define SHCA_SLOT_H

#include <linux/platform_device.h>
#include <rdma/ib_verbs.h>

#include "control/control.h"
#include "core/model.h"
#include "diag/reason.h"

struct shca_node_attr;

/* The slots of InfiniBand adapters come first, followed by the slots of RoCE adapters. */
#define SHCA_NUM_SLOTS	(SHCA_MAX_ADAPTERS + SHCA_MAX_LINKS)

/**
 * struct shca_slot - an entry of the table of adapters, guarded by shca_control_lock
 * @pdev: the adapter's platform device, or NULL if the slot is empty. While no driver is bound to
 *	the platform device, the adapter counts as failed.
 * @index: the slot's index, which is also the ID of @pdev
 * @name: the adapter's name in the journal, in fault rules and in the port status
 * @error: the result of the latest attempt to start the adapter
 * @net_cookie: the cookie of the network namespace that the adapter was in when it last failed
 * @ib_net_cookie: the same for the RDMA device, which differs only for a RoCE adapter
 * @model: the card that the adapter imitates
 * @numa_node: the NUMA node of the adapter's PCI function
 * @node: the node of an InfiniBand adapter; else NULL
 * @netdev: the interface of a RoCE adapter, with a reference; else NULL
 * @hca: the adapter, while a driver is bound to @pdev
 * @tracker: tracks the reference to @netdev
 * @net: the network namespace that @netdev was in when the link was added
 * @ib_name: the name with which the RDMA device is registered next. At first, that is @name or the
 *	name that the user gave to "rdma link add".
 * @refuses_ipoib: the adapter gets no IPoIB interfaces
 * @is_deleted: the RoCE link or its interface has been deleted; set without shca_control_lock
 */
struct shca_slot {
	struct platform_device *pdev;
	unsigned int index;
	char name[sizeof_field(struct shca_log, name)];
	int error;
	u64 net_cookie;
	u64 ib_net_cookie;
	const struct shca_model *model;
	int numa_node;
	struct shca_node *node;
	struct net_device *netdev;
	struct shca_hca *hca;
	netdevice_tracker tracker;
	const struct net *net;
	char ib_name[IB_DEVICE_NAME_MAX];
	bool refuses_ipoib;
	bool is_deleted;
};

/* The slots by index. A slot that has been used once stays until the module is unloaded. */
extern struct xarray shca_slots;
extern struct shca_slot shca_link_slots[SHCA_MAX_LINKS];

/* adapters.c */
int shca_slot_fill(struct shca_slot *slot);
void shca_slot_empty(unsigned int index);
int shca_slot_add(struct shca_node *node, int numa_node, bool refuses_ipoib);
int shca_slot_add_at_switch(struct shca_node_attr *attr, int numa_node, bool refuses_ipoib);
void shca_slot_choose_name(struct shca_slot *slot, unsigned int first);
int shca_default_numa_node(void);
u8 shca_default_ports(void);
int shca_slot_named(const char *name);
struct shca_ib_dev *shca_slot_lock(unsigned int index);
void shca_slot_unlock(unsigned int index);

/* links.c */
void shca_link_deleted(struct device *parent);

static inline struct shca_slot *shca_slot(unsigned int index)
{
	return xa_load(&shca_slots, index);
}

static inline bool shca_slot_is_in_use(const struct shca_slot *slot)
{
	return slot->pdev && !READ_ONCE(slot->is_deleted);
}

#endif /* SHCA_SLOT_H */
