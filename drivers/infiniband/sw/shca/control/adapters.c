// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Adding, removing and finding adapters. Each adapter has a platform device, and runs while that
 * device is bound.
 */
#include <linux/pci.h>
#include <linux/wait_bit.h>

#include "cmd/cmd.h"
#include "control/pci.h"
#include "control/slot.h"
#include "hca/hca.h"
#include "verbs/provider.h"

struct shca_slot shca_slots[SHCA_NUM_SLOTS];

/* How many adapters the switch has ports for, and how many ports each of those adapters has */
static unsigned int nr_slots;
static u8 nr_ports;

/* UCX reads the vendor and device IDs of an RDMA device's parent, even of a platform device. */
static ssize_t vendor_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#06x\n", PCI_VENDOR_ID_MELLANOX);
}
static DEVICE_ATTR_RO(vendor);

static ssize_t device_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#06x\n", SHCA_DEVICE_ID);
}
static DEVICE_ATTR_RO(device);

static struct attribute *shca_attrs[] = {
	&dev_attr_vendor.attr,
	&dev_attr_device.attr,
	NULL
};
ATTRIBUTE_GROUPS(shca);

static struct shca_ib_dev *start(struct shca_slot *slot, struct platform_device *pdev)
{
	struct device *parent = shca_parent_of(pdev);
	struct shca_ib_dev *dev;

	if (!parent || READ_ONCE(slot->is_deleted))
		return ERR_PTR(-ENODEV);

	slot->hca = slot->netdev ? shca_hca_create_roce(slot->name, slot->netdev) :
				   shca_hca_create(pdev->id, nr_ports);
	if (IS_ERR(slot->hca))
		return ERR_CAST(slot->hca);

	dev = shca_ib_add(slot->hca, parent, slot->netdev ? slot->link_name : slot->name,
			  slot->netdev, shca_link_deleted);
	if (IS_ERR(dev))
		shca_hca_destroy(slot->hca);
	return dev;
}

static int shca_probe(struct platform_device *pdev)
{
	struct shca_ib_dev *dev;
	struct shca_slot *slot;

	/* driver_override can offer us any platform device. */
	if (strcmp(pdev->name, KBUILD_MODNAME) || pdev->id < 0 || pdev->id >= SHCA_NUM_SLOTS)
		return -ENODEV;

	slot = &shca_slots[pdev->id];
	dev = start(slot, pdev);
	slot->error = PTR_ERR_OR_ZERO(dev);
	/* The driver core does not log -ENODEV. For RoCE, add_link() reports the failure. */
	if (slot->error)
		return slot->netdev ? -ENODEV : slot->error;

	platform_set_drvdata(pdev, dev);
	return 0;
}

static void shca_remove(struct platform_device *pdev)
{
	struct shca_slot *slot = &shca_slots[pdev->id];

	slot->net_cookie = READ_ONCE(shca_hca_log(slot->hca)->net_cookie);
	shca_ib_remove(platform_get_drvdata(pdev));
	shca_hca_destroy(slot->hca);
}

static struct platform_driver shca_driver = {
	.driver = {
		.name = KBUILD_MODNAME,
		.dev_groups = shca_groups,
		.probe_type = PROBE_FORCE_SYNCHRONOUS,
	},
	.probe = shca_probe,
	.shca_platform_remove = shca_remove,
};

/**
 * union parent - an adapter's platform device, padded so that it can be read as a PCI function
 * @pci: SMC assumes that the parent of every RDMA device is a PCI function, and shows fields of the
 *	struct pci_dev to any user. The platform device is the parent if there is no PCI function.
 * @before: padding that puts the struct device of @pdev at the same offset as in @pci
 * @pdev: the platform device
 */
union parent {
	struct pci_dev pci;
	struct {
		u8 before[offsetof(struct pci_dev, dev) - offsetof(struct platform_device, dev)];
		struct platform_device pdev;
	};
};

static_assert(offsetof(union parent, pci.dev) == offsetof(union parent, pdev.dev));

static atomic_t nr_parents;

static void release_parent(struct device *dev)
{
	kfree(container_of(dev, union parent, pdev.dev));
	if (atomic_dec_and_test(&nr_parents))
		wake_up_var(&nr_parents);
}

static struct platform_device *add_parent(unsigned int index)
{
	union parent *parent = kzalloc(sizeof(*parent), GFP_KERNEL);
	int err;

	if (!parent)
		return ERR_PTR(-ENOMEM);

	atomic_inc(&nr_parents);
	parent->pci.vendor = PCI_VENDOR_ID_MELLANOX;
	parent->pci.device = SHCA_DEVICE_ID;
	parent->pdev.name = KBUILD_MODNAME;
	parent->pdev.id = index;
	parent->pdev.dev.release = release_parent;
	err = platform_device_register(&parent->pdev);
	if (!err)
		return &parent->pdev;
	platform_device_put(&parent->pdev);
	return ERR_PTR(err);
}

/*
 * Removes the adapter in a slot, and the adapter's fault rules. Unregistering takes the device
 * lock, and so also waits for an unbind that is in progress.
 */
void shca_slot_empty(unsigned int index)
{
	struct shca_slot *slot = &shca_slots[index];
	struct net_device *netdev = slot->netdev;

	shca_rules_forget(index);
	platform_device_unregister(slot->pdev);
	shca_pci_unplug(index);
	slot->pdev = NULL;
	WRITE_ONCE(slot->netdev, NULL);
	WRITE_ONCE(slot->net, NULL);
	netdev_put(netdev, &slot->tracker);
}

/*
 * Starts an adapter in a slot, and empties the slot if that fails. If @name is NULL, the adapter is
 * named after @index. The caller took the PCI rescan lock before shca_control_lock.
 */
int shca_slot_fill(unsigned int index, const char *name)
{
	struct shca_slot *slot = &shca_slots[index];
	struct platform_device *pdev;
	int err;

	lockdep_assert_held(&shca_control_lock);

	if (name)
		strscpy(slot->name, name);
	else
		snprintf(slot->name, sizeof(slot->name), SHCA_NAME_FORMAT, index);

	slot->error = -ENODEV;
	pdev = add_parent(index);
	err = PTR_ERR_OR_ZERO(pdev) ?: shca_pci_plug(pdev, slot->netdev) ?: slot->error;
	slot->pdev = IS_ERR(pdev) ? NULL : pdev;
	if (err)
		shca_slot_empty(index);
	return err;
}

/* Adds @count InfiniBand adapters. The switch has ports for @max_hcas adapters. */
int shca_adapters_init(unsigned int count, unsigned int max_hcas, u8 ports)
{
	unsigned int i;
	int err;

	nr_slots = max_hcas;
	nr_ports = ports;
	err = platform_driver_register(&shca_driver);
	if (err)
		return err;

	for (i = 0; i < count && !err; i++) {
		guard(shca_pci_rescan)();
		guard(mutex)(&shca_control_lock);

		err = shca_slot_fill(i, NULL);
	}
	if (err)
		shca_adapters_exit();
	return err;
}

void shca_adapters_exit(void)
{
	unsigned int i;

	scoped_guard(mutex, &shca_control_lock) {
		shca_rules_forget(-1);
		for (i = 0; i < nr_slots; i++)
			shca_slot_empty(i);
	}
	shca_rules_exit();
	shca_pci_flush();
	platform_driver_unregister(&shca_driver);
	/*
	 * An open SRP or iSER disk holds a parent device, and release_parent() is in this module.
	 */
	wait_var_event(&nr_parents, !atomic_read(&nr_parents));
}

/*
 * Locks an adapter's platform device, so that it cannot be unbound through sysfs. Returns the
 * adapter's provider, or NULL if the adapter has failed. The caller must unlock in both cases.
 */
struct shca_ib_dev *shca_slot_lock(unsigned int index)
{
	lockdep_assert_held(&shca_control_lock);

	device_lock(&shca_slots[index].pdev->dev);
	return platform_get_drvdata(shca_slots[index].pdev);
}

void shca_slot_unlock(unsigned int index)
{
	device_unlock(&shca_slots[index].pdev->dev);
}

static bool was_renamed_to(unsigned int index, const char *name)
{
	struct shca_ib_dev *dev = shca_slot_lock(index);
	bool was = dev && !strcmp(shca_ib_name(dev), name);

	shca_slot_unlock(index);
	return was;
}

/* Returns the index of the slot that has @name, or -ENODEV. */
int shca_slot_named(const char *name)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_SLOTS; i++)
		if (shca_slot_is_in_use(i) && !strcmp(shca_slots[i].name, name))
			return i;
	return -ENODEV;
}

/* Returns whether the administrator of @net may change an adapter. @index -1 means all adapters. */
bool shca_net_controls(const struct net *net, int index)
{
	struct shca_ib_dev *dev;
	u64 cookie;

	if (shca_net_is_initial(net) || index < 0)
		return shca_net_is_initial(net);
	if (shca_slots[index].net == net)
		return true;

	dev = shca_slot_lock(index);
	cookie = dev ? READ_ONCE(shca_hca_log(shca_slots[index].hca)->net_cookie) :
		       shca_slots[index].net_cookie;
	shca_slot_unlock(index);
	return cookie == net->net_cookie;
}

/*
 * Returns whether an adapter is visible to the users of @net. A failed adapter of the initial
 * namespace is visible in every namespace.
 */
bool shca_net_sees(const struct net *net, int index)
{
	struct shca_ib_dev *dev;
	bool is_visible;

	if (index < 0 || shca_net_controls(net, index))
		return true;

	dev = shca_slot_lock(index);
	is_visible = dev ? shca_ib_is_visible(dev, net) :
			   shca_slots[index].net_cookie == init_net.net_cookie;
	shca_slot_unlock(index);
	return is_visible;
}

static int find_by_any_name(const char *name)
{
	int index = shca_slot_named(name);

	if (index >= 0)
		return index;

	for (index = 0; index < SHCA_NUM_SLOTS; index++)
		if (shca_slot_is_in_use(index) && was_renamed_to(index, name))
			return index;
	return -ENODEV;
}

/*
 * Returns the index of the adapter that a netlink request names, or a negative errno. The sender's
 * network namespace must be allowed to change that adapter.
 */
int shca_adapter_find(struct genl_info *info)
{
	const char *name;
	int index;

	if (GENL_REQ_ATTR_CHECK(info, SHCA_A_DEVICE))
		return shca_nl_refuse(info, -EINVAL, "a device must be named");

	name = nla_data(info->attrs[SHCA_A_DEVICE]);
	index = find_by_any_name(name);
	if (index < 0)
		return shca_nl_refuse(info, -ENODEV, "'%.32s' is no shca device", name);
	if (!shca_net_controls(genl_info_net(info), index))
		return shca_nl_refuse(info, -EPERM, "%.32s belongs to another network namespace",
				      name);
	return index;
}

/* Like shca_adapter_find(), but the sender's network namespace need only see the adapter. */
int shca_adapter_find_visible(struct genl_info *info)
{
	const char *name = nla_data(info->attrs[SHCA_A_DEVICE]);
	int index = find_by_any_name(name);

	if (index < 0 || !shca_net_sees(genl_info_net(info), index))
		return shca_nl_refuse(info, -ENODEV, "'%.32s' is no shca device", name);
	return index;
}

u8 shca_adapter_ports(unsigned int index)
{
	return shca_slots[index].netdev ? 1 : nr_ports;
}

/* Runs a command that no fault rule can fail. Returns -ENODEV if the adapter has failed. */
static int control(unsigned int index, u16 opcode, u32 id, u32 argument)
{
	struct shca_ib_dev *dev = shca_slot_lock(index);
	int err = -ENODEV;

	if (dev)
		err = shca_cmd_control((struct shca_issuer){ shca_slots[index].hca }, opcode, 0, id,
				       argument, NULL);
	shca_slot_unlock(index);
	return err;
}

void shca_adapter_enable_port(unsigned int index, u8 port, bool enable)
{
	control(index, MLX5_CMD_OP_SHCA_ENABLE_PORT, port, enable);
}

/*
 * Fails or restarts an adapter by unbinding or binding its driver. As after a fatal hardware error,
 * the users lose the device, and a restart creates a new device.
 */
int shca_adapter_set_failed(unsigned int index, bool has_failed)
{
	struct device *dev = &shca_slots[index].pdev->dev;

	if (!has_failed)
		return device_attach(dev) > 0 ? 0 : -ENODEV;

	device_release_driver(dev);
	return 0;
}

static bool describe_name(struct sk_buff *skb, const void *slot)
{
	return nla_put_string(skb, SHCA_A_DEVICE, ((const struct shca_slot *)slot)->name);
}

/* A slot is not free if a RoCE adapter has taken the slot's default name. */
static bool is_free(unsigned int index)
{
	char name[sizeof(shca_slots->name)];

	snprintf(name, sizeof(name), SHCA_NAME_FORMAT, index);
	return !shca_slots[index].pdev && shca_slot_named(name) < 0;
}

int shca_nl_add_device_doit(struct sk_buff *skb, struct genl_info *info)
{
	unsigned int index = 0;
	int err;

	if (!shca_net_is_initial(genl_info_net(info)))
		return shca_nl_refuse(info, -EPERM,
				      "the switch belongs to the initial network namespace");

	guard(shca_pci_rescan)();
	guard(mutex)(&shca_control_lock);

	while (index < nr_slots && !is_free(index))
		index++;
	if (index == nr_slots)
		return shca_nl_refuse(info, -ENOSPC,
				      "the switch is full with %u adapters; see the parameter spare",
				      nr_slots);

	err = shca_slot_fill(index, NULL);
	if (err)
		return shca_nl_refuse(info, err, "shca%u did not start; see the kernel log", index);
	return shca_nl_reply(info, describe_name, &shca_slots[index]);
}

int shca_nl_del_device_doit(struct sk_buff *skb, struct genl_info *info)
{
	int index;

	scoped_guard(mutex, &shca_control_lock) {
		index = shca_adapter_find(info);
		if (index < 0)
			return index;

		shca_slot_empty(index);
	}
	shca_pci_flush();
	return 0;
}

static void clear_delays(const struct net *net)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_SLOTS; i++)
		if (shca_slot_is_in_use(i) && shca_net_controls(net, i))
			control(i, MLX5_CMD_OP_SHCA_SET_DELAY, 0, 0);
}

int shca_nl_set_delay_doit(struct sk_buff *skb, struct genl_info *info)
{
	u64 delay_us = 0;
	int index, err;

	err = shca_nl_read(info, SHCA_A_DELAY_US, "the delay", 0, SHCA_MAX_DELAY_US, &delay_us);
	if (err)
		return err;

	guard(mutex)(&shca_control_lock);

	if (!delay_us && !info->attrs[SHCA_A_DEVICE]) {
		clear_delays(genl_info_net(info));
		return 0;
	}

	index = shca_adapter_find(info);
	if (index < 0)
		return index;

	err = control(index, MLX5_CMD_OP_SHCA_SET_DELAY, 0, delay_us);
	return err ? shca_nl_refuse(info, err, "%s has failed", shca_slots[index].name) : 0;
}
