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
#include "fabric/ib/topology.h"
#include "hca/hca.h"
#include "verbs/provider.h"

#define NAME_FORMAT	"shca%u"

DEFINE_XARRAY(shca_slots);
struct shca_slot shca_link_slots[SHCA_MAX_LINKS];

/* How many ports an adapter at the default switch has, unless the user chooses */
static u8 default_ports;

/* UCX reads the vendor and device IDs of an RDMA device's parent, even of a platform device. */
static ssize_t vendor_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#06x\n", PCI_VENDOR_ID_MELLANOX);
}
static DEVICE_ATTR_RO(vendor);

static ssize_t device_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#06x\n", shca_slot(to_platform_device(dev)->id)->model->device_id);
}
static DEVICE_ATTR_RO(device);

static struct attribute *shca_attrs[] = {
	&dev_attr_vendor.attr,
	&dev_attr_device.attr,
	NULL
};
ATTRIBUTE_GROUPS(shca);

/* Returns the network namespace that has @cookie, or else the initial one, with a reference. */
static struct net *get_net_by_cookie(u64 cookie)
{
	struct net *net;

	guard(rcu)();

	for_each_net_rcu(net)
		if (net->net_cookie == cookie && maybe_get_net(net))
			return net;
	return get_net(&init_net);
}

/* An adapter that restarts gets its name and its network namespace back, if it can. */
static struct shca_ib_dev *add_provider(struct shca_slot *slot, struct device *parent)
{
	struct shca_ib_attr attr = {
		.parent = parent,
		.name = slot->ib_name,
		.net = get_net_by_cookie(slot->ib_net_cookie),
		.netdev = slot->netdev,
		.deleted = shca_link_deleted,
		.refuses_ipoib = slot->refuses_ipoib,
	};
	struct shca_ib_dev *dev = shca_ib_add(slot->hca, &attr);

	if (dev == ERR_PTR(-ENFILE) && slot->node && strcmp(slot->ib_name, slot->name)) {
		attr.name = slot->name;
		dev = shca_ib_add(slot->hca, &attr);
	}
	put_net(attr.net);
	return dev;
}

static struct shca_ib_dev *start(struct shca_slot *slot, struct platform_device *pdev)
{
	struct device *parent = shca_parent_of(pdev);
	struct shca_ib_dev *dev;

	if (!parent || READ_ONCE(slot->is_deleted))
		return ERR_PTR(-ENODEV);

	slot->hca = slot->netdev ? shca_hca_create_roce(slot->name, slot->netdev) :
				   shca_hca_create(slot->name, slot->node);
	if (IS_ERR(slot->hca))
		return ERR_CAST(slot->hca);

	dev = add_provider(slot, parent);
	if (IS_ERR(dev))
		shca_hca_destroy(slot->hca);
	return dev;
}

static int shca_probe(struct platform_device *pdev)
{
	struct shca_ib_dev *dev;
	struct shca_slot *slot;

	/* driver_override can offer us any platform device. */
	if (strcmp(pdev->name, KBUILD_MODNAME) || pdev->id < 0 || !shca_slot(pdev->id))
		return -ENODEV;

	slot = shca_slot(pdev->id);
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
	struct shca_ib_dev *dev = platform_get_drvdata(pdev);
	struct shca_slot *slot = shca_slot(pdev->id);

	slot->net_cookie = READ_ONCE(shca_hca_log(slot->hca)->net_cookie);
	slot->ib_net_cookie = shca_ib_net_cookie(dev);
	/* A rename accepts any text, but the core takes a new device's name as a format. */
	if (!strchr(shca_ib_name(dev), '%'))
		strscpy(slot->ib_name, shca_ib_name(dev));
	shca_ib_remove(dev);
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

static struct platform_device *add_parent(const struct shca_slot *slot)
{
	union parent *parent = kzalloc(sizeof(*parent), GFP_KERNEL);
	int err;

	if (!parent)
		return ERR_PTR(-ENOMEM);

	atomic_inc(&nr_parents);
	parent->pci.vendor = PCI_VENDOR_ID_MELLANOX;
	parent->pci.device = slot->model->device_id;
	parent->pdev.name = KBUILD_MODNAME;
	parent->pdev.id = slot->index;
	parent->pdev.dev.release = release_parent;
	err = platform_device_register(&parent->pdev);
	if (!err)
		return &parent->pdev;
	platform_device_put(&parent->pdev);
	return ERR_PTR(err);
}

/*
 * Removes the adapter in a slot, with its node and its fault rules. Unregistering takes the device
 * lock, and so also waits for an unbind that is in progress.
 */
void shca_slot_empty(unsigned int index)
{
	struct shca_slot *slot = shca_slot(index);
	struct net_device *netdev = slot->netdev;

	shca_rules_forget(index);
	platform_device_unregister(slot->pdev);
	shca_pci_unplug(index);
	slot->pdev = NULL;
	if (slot->node)
		shca_node_remove(slot->node);
	slot->node = NULL;
	WRITE_ONCE(slot->netdev, NULL);
	WRITE_ONCE(slot->net, NULL);
	netdev_put(netdev, &slot->tracker);
}

/*
 * Starts an adapter in a slot that has its names and its model, and empties the slot if that fails.
 * The caller took the PCI rescan lock before shca_control_lock.
 */
int shca_slot_fill(struct shca_slot *slot)
{
	struct platform_device *pdev;
	int err;

	lockdep_assert_held(&shca_control_lock);

	slot->error = -ENODEV;
	slot->ib_net_cookie = init_net.net_cookie;
	pdev = add_parent(slot);
	err = PTR_ERR_OR_ZERO(pdev) ?: shca_pci_plug(pdev) ?: slot->error;
	slot->pdev = IS_ERR(pdev) ? NULL : pdev;
	if (err)
		shca_slot_empty(slot->index);
	return err;
}

/* Gives a slot the first name "shcaN" from N = @first on that no other adapter has. */
void shca_slot_choose_name(struct shca_slot *slot, unsigned int first)
{
	do
		snprintf(slot->name, sizeof(slot->name), NAME_FORMAT, first++);
	while (shca_slot_named(slot->name) >= 0);
}

/* Returns the first empty slot for InfiniBand whose own name no RoCE adapter has taken. */
static struct shca_slot *find_free_slot(void)
{
	struct shca_slot *slot;
	unsigned int index;

	for (index = 0; index < SHCA_MAX_ADAPTERS; index++) {
		slot = shca_slot(index);
		if (!slot) {
			slot = kzalloc(sizeof(*slot), GFP_KERNEL);
			if (!slot || xa_insert(&shca_slots, index, slot, GFP_KERNEL)) {
				kfree(slot);
				return ERR_PTR(-ENOMEM);
			}
			slot->index = index;
		}
		if (slot->pdev)
			continue;

		snprintf(slot->name, sizeof(slot->name), NAME_FORMAT, index);
		if (shca_slot_named(slot->name) < 0)
			return slot;
	}
	return ERR_PTR(-EMFILE);
}

static int fill_with_node(struct shca_slot *slot, struct shca_node *node, int numa_node,
			  bool refuses_ipoib)
{
	node->slot = slot;
	slot->node = node;
	slot->model = shca_node_model(node);
	slot->numa_node = numa_node;
	slot->refuses_ipoib = refuses_ipoib;
	strscpy(slot->ib_name, slot->name);
	return shca_slot_fill(slot) ?: slot->index;
}

/*
 * Starts an adapter on @node, and returns its index or a negative errno. If the adapter does not
 * start, the node is removed. -EMFILE means that all slots are in use.
 */
int shca_slot_add(struct shca_node *node, int numa_node, bool refuses_ipoib)
{
	struct shca_slot *slot = find_free_slot();

	return PTR_ERR_OR_ZERO(slot) ?: fill_with_node(slot, node, numa_node, refuses_ipoib);
}

/* Like shca_slot_add(), on a new node at the default switch. -ENOSPC means that it is full. */
int shca_slot_add_at_switch(struct shca_node_attr *attr, int numa_node, bool refuses_ipoib)
{
	struct shca_slot *slot = find_free_slot();
	struct shca_node *node;
	int err;

	if (IS_ERR(slot))
		return PTR_ERR(slot);

	attr->guid = shca_node_guid(slot->index + 1);
	node = shca_node_add(attr);
	if (IS_ERR(node))
		return PTR_ERR(node);

	err = shca_default_switch_plug(node);
	if (!err)
		return fill_with_node(slot, node, numa_node, refuses_ipoib);
	shca_node_remove(node);
	return err;
}

/* A card in a server has a node, and scripts pass its number to numactl. */
int shca_default_numa_node(void)
{
	return cpu_to_node(cpumask_first(cpu_online_mask));
}

u8 shca_default_ports(void)
{
	return default_ports;
}

/* Adds @count InfiniBand adapters of @ports ports each at the default switch. */
int shca_adapters_init(unsigned int count, u8 ports)
{
	struct shca_node_attr attr;
	unsigned int i;
	int err;

	default_ports = ports;
	err = platform_driver_register(&shca_driver);
	if (err)
		return err;

	for (i = 0; i < SHCA_MAX_LINKS && !err; i++) {
		shca_link_slots[i].index = SHCA_MAX_ADAPTERS + i;
		err = xa_insert(&shca_slots, SHCA_MAX_ADAPTERS + i, &shca_link_slots[i],
				GFP_KERNEL);
	}

	shca_node_attr_init(&attr, SHCA_ADAPTER, shca_default_model);
	attr.nr_ports = ports;
	for (i = 0; i < count && !err; i++) {
		guard(shca_pci_rescan)();
		guard(mutex)(&shca_control_lock);

		err = shca_slot_add_at_switch(&attr, shca_default_numa_node(), false);
		err = min(err, 0);
	}
	if (err)
		shca_adapters_exit();
	return err;
}

void shca_adapters_exit(void)
{
	struct shca_slot *slot;
	unsigned long index;

	scoped_guard(mutex, &shca_control_lock) {
		shca_rules_forget(-1);
		xa_for_each(&shca_slots, index, slot)
			if (slot->pdev)
				shca_slot_empty(index);
	}
	shca_rules_exit();
	shca_pci_flush();
	platform_driver_unregister(&shca_driver);
	/*
	 * An open SRP or iSER disk holds a parent device, and release_parent() is in this module.
	 */
	wait_var_event(&nr_parents, !atomic_read(&nr_parents));

	xa_for_each_range(&shca_slots, index, slot, 0, SHCA_MAX_ADAPTERS - 1)
		kfree(slot);
	xa_destroy(&shca_slots);
}

/*
 * Locks an adapter's platform device, so that it cannot be unbound through sysfs. Returns the
 * adapter's provider, or NULL if the adapter has failed. The caller must unlock in both cases.
 */
struct shca_ib_dev *shca_slot_lock(unsigned int index)
{
	lockdep_assert_held(&shca_control_lock);

	device_lock(&shca_slot(index)->pdev->dev);
	return platform_get_drvdata(shca_slot(index)->pdev);
}

void shca_slot_unlock(unsigned int index)
{
	device_unlock(&shca_slot(index)->pdev->dev);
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
	const struct shca_slot *slot;
	unsigned long index;

	xa_for_each(&shca_slots, index, slot)
		if (shca_slot_is_in_use(slot) && !strcmp(slot->name, name))
			return index;
	return -ENODEV;
}

/* Returns whether the administrator of @net may change an adapter. @index -1 means all adapters. */
bool shca_net_controls(const struct net *net, int index)
{
	struct shca_ib_dev *dev;
	u64 cookie;

	if (shca_net_is_initial(net) || index < 0)
		return shca_net_is_initial(net);
	if (shca_slot(index)->net == net)
		return true;

	dev = shca_slot_lock(index);
	cookie = dev ? READ_ONCE(shca_hca_log(shca_slot(index)->hca)->net_cookie) :
		       shca_slot(index)->net_cookie;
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
			   shca_slot(index)->net_cookie == init_net.net_cookie;
	shca_slot_unlock(index);
	return is_visible;
}

static int find_by_any_name(const char *name)
{
	int found = shca_slot_named(name);
	const struct shca_slot *slot;
	unsigned long index;

	if (found >= 0)
		return found;

	xa_for_each(&shca_slots, index, slot)
		if (shca_slot_is_in_use(slot) && was_renamed_to(index, name))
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
	const struct shca_node *node = shca_slot(index)->node;

	return node ? node->nr_ports : 1;
}

/* Runs a command that no fault rule can fail. Returns -ENODEV if the adapter has failed. */
static int control(unsigned int index, u16 opcode, u32 id, u32 argument)
{
	struct shca_ib_dev *dev = shca_slot_lock(index);
	int err = -ENODEV;

	if (dev)
		err = shca_cmd_control((struct shca_issuer){ shca_slot(index)->hca }, opcode, 0, id,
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
	struct device *dev = &shca_slot(index)->pdev->dev;

	if (!has_failed)
		return device_attach(dev) > 0 ? 0 : -ENODEV;

	device_release_driver(dev);
	return 0;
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
	const struct shca_slot *slot;
	unsigned long index;

	xa_for_each(&shca_slots, index, slot)
		if (shca_slot_is_in_use(slot) && shca_net_controls(net, index))
			control(index, MLX5_CMD_OP_SHCA_SET_DELAY, 0, 0);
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
	return err ? shca_nl_refuse(info, err, "%s has failed", shca_slot(index)->name) : 0;
}
