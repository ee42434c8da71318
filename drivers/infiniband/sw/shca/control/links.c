// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RoCE adapters: adding them with "rdma link add", and removing them when the link, the interface
 * or the network namespace is deleted.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <rdma/rdma_netlink.h>

#include "control/pci.h"
#include "control/slot.h"
#include "core/workqueue.h"
#include "hca/hca.h"

#define FIRST_SLOT	shca_link_slots
#define END_OF_SLOTS	(shca_link_slots + SHCA_MAX_LINKS)

/*
 * Removes the adapters whose links have been deleted. This needs a worker, because the callbacks
 * that report a deletion hold the RTNL or a lock of the RDMA core, and the removal takes those
 * locks.
 */
static void shca_reap_links(struct work_struct *work)
{
	struct shca_slot *slot;

	guard(mutex)(&shca_control_lock);

	for (slot = FIRST_SLOT; slot < END_OF_SLOTS; slot++)
		if (slot->pdev && READ_ONCE(slot->is_deleted))
			shca_slot_empty(slot->index);
}

static DECLARE_WORK(reaper, shca_reap_links);

static void delete_later(struct shca_slot *slot)
{
	WRITE_ONCE(slot->is_deleted, true);
	queue_work(system_dfl_wq, &reaper);
}

/*
 * Called for "rdma link del". Unplugs the adapter at once, so that the UDP port is free for another
 * driver when that command returns.
 */
void shca_link_deleted(struct device *parent)
{
	struct shca_slot *slot = shca_slot(shca_parent_index(parent));

	shca_hca_unplug(slot->hca);
	delete_later(slot);
}

/* The RDMA core passes no error message to the user, so the explanation goes to the kernel log. */
static int refuse(const char *name, const struct net_device *netdev, int err, const char *why)
{
	pr_err("cannot add %s on %s: %s\n", name, netdev->name, why);
	return err;
}

/**
 * struct rescan_claim - the PCI core's rescan lock, which a worker holds on behalf of another task
 * @work: takes and releases the lock, and then frees this structure
 * @is_held: completed when the worker holds the lock
 * @is_done: completed when the other task no longer needs the lock
 */
struct rescan_claim {
	struct work_struct work;
	struct completion is_held;
	struct completion is_done;
};

static void shca_hold_rescan_lock(struct work_struct *work)
{
	struct rescan_claim *claim = container_of(work, struct rescan_claim, work);

	guard(shca_pci_rescan)();
	complete(&claim->is_held);
	wait_for_completion(&claim->is_done);
	kfree(claim);
}

/*
 * Waits for the rescan lock, unless @netdev goes away. The removal of a network card holds that
 * lock until the RDMA core drops its reference to the interface, which it does only when we return.
 * The lock has no trylock, so a worker waits for it. The caller must complete is_done.
 */
static struct rescan_claim *claim_rescan_lock(const struct net_device *netdev)
{
	struct rescan_claim *claim = kmalloc(sizeof(*claim), GFP_KERNEL);

	if (!claim)
		return ERR_PTR(-ENOMEM);

	INIT_WORK(&claim->work, shca_hold_rescan_lock);
	init_completion(&claim->is_held);
	init_completion(&claim->is_done);
	queue_work(shca_rescan_wq, &claim->work);
	while (!wait_for_completion_timeout(&claim->is_held, HZ / 10)) {
		if (netdev->reg_state != NETREG_REGISTERED) {
			complete(&claim->is_done);
			return ERR_PTR(-ENODEV);
		}
	}
	return claim;
}

/* The caller has claimed the rescan lock. */
static int add_link(const char *name, struct net_device *netdev, const struct net *net)
{
	struct shca_slot *slot, *free = NULL;
	int err;

	guard(mutex)(&shca_control_lock);

	for (slot = FIRST_SLOT; slot < END_OF_SLOTS; slot++) {
		if (slot->netdev == netdev)
			return refuse(name, netdev, -EEXIST, "the interface has a link already");
		if (!slot->pdev && !free)
			free = slot;
	}
	if (!free)
		return refuse(name, netdev, -ENOSPC,
			      "there are " __stringify(SHCA_MAX_LINKS) " links already");

	WRITE_ONCE(free->is_deleted, false);
	netdev_hold(netdev, &free->tracker, GFP_KERNEL);
	WRITE_ONCE(free->netdev, netdev);
	WRITE_ONCE(free->net, net);
	strscpy(free->ib_name, name);

	/* The notifier sees any later move to another namespace. Check for an earlier move here. */
	rtnl_lock();
	if (dev_net(netdev) != net)
		WRITE_ONCE(free->is_deleted, true);
	rtnl_unlock();

	if (strlen(name) < sizeof(free->name) && shca_slot_named(name) < 0)
		strscpy(free->name, name);
	else
		shca_slot_choose_name(free, SHCA_MAX_HCAS + (free - FIRST_SLOT));
	free->model = shca_default_model;
	free->numa_node = shca_default_numa_node();
	err = shca_slot_fill(free);
	if (err == -EADDRINUSE)
		return refuse(name, netdev, err,
			      "UDP port 4791 is in use in this namespace, as it is while rdma_rxe is loaded");
	if (err == -ENFILE)
		return refuse(name, netdev, -EEXIST, "another RDMA device has that name");
	return err;
}

bool shca_net_has_link(const struct net *net)
{
	const struct shca_slot *slot;

	lockdep_assert_held(&shca_control_lock);

	for (slot = FIRST_SLOT; slot < END_OF_SLOTS; slot++)
		if (slot->net == net)
			return true;
	return false;
}

static int shca_newlink(const char *name, struct net_device *netdev)
{
	struct rescan_claim *claim;
	struct net *net;
	int err;

	if (netdev->type != ARPHRD_ETHER)
		return refuse(name, netdev, -EINVAL, "it is no Ethernet interface");
	if (is_vlan_dev(netdev))
		return refuse(name, netdev, -EINVAL,
			      "add the link on the interface below, and it serves every VLAN");

	scoped_guard(rcu)
		net = maybe_get_net(dev_net(netdev));
	if (!net)
		return -ENODEV;

	/* A link that has just been deleted may still occupy its slot. */
	flush_work(&reaper);
	claim = claim_rescan_lock(netdev);
	err = PTR_ERR_OR_ZERO(claim);
	if (!err) {
		err = add_link(name, netdev, net);
		complete(&claim->is_done);
	}
	put_net(net);
	return err;
}

static struct rdma_link_ops link_ops = { .type = KBUILD_MODNAME, .newlink = shca_newlink };
MODULE_ALIAS_RDMA_LINK(KBUILD_MODNAME);

/* NETDEV_UNREGISTER is also sent when an interface moves to another network namespace. */
static int shca_link_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct shca_slot *slot;

	for (slot = FIRST_SLOT; slot < END_OF_SLOTS; slot++)
		if (event == NETDEV_UNREGISTER &&
		    READ_ONCE(slot->netdev) == netdev_notifier_info_to_dev(info))
			delete_later(slot);
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = shca_link_event };

/*
 * A link's sockets hold no reference to their namespace, so they must be closed before it is freed.
 */
static void __net_exit shca_net_exit(struct net *net)
{
	struct shca_slot *slot;

	for (slot = FIRST_SLOT; slot < END_OF_SLOTS; slot++)
		if (READ_ONCE(slot->net) == net)
			delete_later(slot);
	flush_work(&reaper);
	shca_rules_net_exit(net);
}

static struct pernet_operations net_ops = { .exit = shca_net_exit };

int shca_links_init(void)
{
	int err = register_pernet_subsys(&net_ops);

	if (err)
		return err;

	err = register_netdevice_notifier(&notifier);
	if (err)
		unregister_pernet_subsys(&net_ops);
	else
		rdma_link_register(&link_ops);
	return err;
}

void shca_links_exit(void)
{
	struct shca_slot *slot;

	rdma_link_unregister(&link_ops);
	for (slot = FIRST_SLOT; slot < END_OF_SLOTS; slot++)
		delete_later(slot);
	flush_work(&reaper);

	unregister_netdevice_notifier(&notifier);
	unregister_pernet_subsys(&net_ops);
	/* A deletion that was in progress may have queued the reaper again. */
	flush_work(&reaper);
}
