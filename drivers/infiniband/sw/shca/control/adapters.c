// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A platform device for each adapter: adding, removing and describing them.
 */
#include <linux/platform_device.h>

#include "control/control.h"
#include "transport/transport.h"
#include "verbs/provider.h"

#define PCI_VENDOR	0x15b3

/**
 * struct slot - a place at the switch
 * @pdev: the adapter in it, or NULL. It has failed while no driver is bound to it.
 * @name: what that is called
 */
static struct slot {
	struct platform_device *pdev;
	char name[sizeof_field(struct shca_log, name)];
} slots[SHCA_MAX_HCAS];

static unsigned int nr_slots;
static u8 nr_ports;

/* UCX and others look for these where a PCI function would have them. */
static ssize_t vendor_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#06x\n", PCI_VENDOR);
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

static int shca_probe(struct platform_device *pdev)
{
	struct shca_ib_dev *dev;
	struct shca_hca *hca;

	/* driver_override can offer us any platform device. */
	if (strcmp(pdev->name, KBUILD_MODNAME) || pdev->id < 0 || pdev->id >= nr_slots)
		return -ENODEV;

	hca = shca_hca_create(pdev->id, nr_ports, &shca_transport);
	if (!hca)
		return -ENOMEM;

	dev = shca_ib_add(hca, &pdev->dev);
	if (IS_ERR(dev)) {
		shca_hca_destroy(hca);
		return PTR_ERR(dev);
	}
	platform_set_drvdata(pdev, dev);
	return 0;
}

static void shca_remove(struct platform_device *pdev)
{
	shca_hca_destroy(shca_ib_remove(platform_get_drvdata(pdev)));
}

static struct platform_driver shca_driver = {
	.driver = {
		.name = KBUILD_MODNAME,
		.dev_groups = shca_groups,
		.probe_type = PROBE_FORCE_SYNCHRONOUS,
	},
	.probe = shca_probe,
	.remove = shca_remove,
};

/* Taking the device's lock also waits for an unbind that is under way. */
static void remove_adapter(unsigned int index)
{
	shca_rules_forget(index);
	platform_device_unregister(slots[index].pdev);
	slots[index].pdev = NULL;
}

static int add_adapter(unsigned int index)
{
	struct platform_device *pdev = platform_device_register_simple(KBUILD_MODNAME, index, NULL,
								       0);

	if (IS_ERR(pdev))
		return PTR_ERR(pdev);

	slots[index].pdev = pdev;
	snprintf(slots[index].name, sizeof(slots[index].name), SHCA_NAME_FORMAT, index);
	if (platform_get_drvdata(pdev))
		return 0;

	/* The driver core has logged why the probe failed. */
	remove_adapter(index);
	return -ENODEV;
}

/* Adds @count adapters, of the @room that the switch has. */
int __init shca_adapters_init(unsigned int count, unsigned int room, u8 ports)
{
	unsigned int i;
	int err;

	nr_slots = room;
	nr_ports = ports;
	err = platform_driver_register(&shca_driver);
	if (err)
		return err;

	scoped_guard(mutex, &shca_control_lock)
		for (i = 0; i < count && !err; i++)
			err = add_adapter(i);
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
			remove_adapter(i);
	}
	platform_driver_unregister(&shca_driver);
}

/* The provider of an adapter, which sysfs cannot unbind until unlock(); NULL if it has failed */
static struct shca_ib_dev *lock(unsigned int index)
{
	lockdep_assert_held(&shca_control_lock);

	device_lock(&slots[index].pdev->dev);
	return platform_get_drvdata(slots[index].pdev);
}

static void unlock(unsigned int index)
{
	device_unlock(&slots[index].pdev->dev);
}

static bool was_renamed_to(unsigned int index, const char *name)
{
	struct shca_ib_dev *dev = lock(index);
	bool was = dev && !strcmp(shca_ib_name(dev), name);

	unlock(index);
	return was;
}

/* The index of the adapter that a request names, or a negative errno */
int shca_adapter_find(struct genl_info *info)
{
	const char *name;
	unsigned int i;

	if (GENL_REQ_ATTR_CHECK(info, SHCA_A_DEVICE))
		return shca_nl_refuse(info, -EINVAL, "a device must be named");

	name = nla_data(info->attrs[SHCA_A_DEVICE]);
	for (i = 0; i < nr_slots; i++)
		if (slots[i].pdev && !strcmp(slots[i].name, name))
			return i;
	for (i = 0; i < nr_slots; i++)
		if (slots[i].pdev && was_renamed_to(i, name))
			return i;
	return shca_nl_refuse(info, -ENODEV, "'%.32s' is no shca device", name);
}

const char *shca_adapter_name(unsigned int index)
{
	return slots[index].name;
}

u8 shca_adapter_ports(void)
{
	return nr_ports;
}

void shca_adapter_enable_port(unsigned int index, u8 port, bool enable)
{
	struct shca_ib_dev *dev = lock(index);

	if (dev)
		shca_link_enable(&shca_ib_hca(dev)->ports[port - 1], enable);
	unlock(index);
}

/* As after a fatal error of hardware, the device is taken from its users and comes back new. */
int shca_adapter_set_failed(unsigned int index, bool has_failed)
{
	struct device *dev = &slots[index].pdev->dev;

	if (!has_failed)
		return device_attach(dev) > 0 ? 0 : -ENODEV;

	device_release_driver(dev);
	return 0;
}

static bool describe_name(struct sk_buff *skb, const void *slot)
{
	return nla_put_string(skb, SHCA_A_DEVICE, ((const struct slot *)slot)->name);
}

int shca_nl_add_device(struct sk_buff *skb, struct genl_info *info)
{
	unsigned int index = 0;
	int err;

	guard(mutex)(&shca_control_lock);

	while (index < nr_slots && slots[index].pdev)
		index++;
	if (index == nr_slots)
		return shca_nl_refuse(info, -ENOSPC,
				      "the switch is full with %u adapters; see the parameter spare",
				      nr_slots);

	err = add_adapter(index);
	if (err)
		return shca_nl_refuse(info, err, "shca%u did not start; see the kernel log", index);
	return shca_nl_reply(info, describe_name, &slots[index]);
}

int shca_nl_del_device(struct sk_buff *skb, struct genl_info *info)
{
	int index;

	guard(mutex)(&shca_control_lock);

	index = shca_adapter_find(info);
	if (index < 0)
		return index;

	remove_adapter(index);
	return 0;
}

int shca_nl_set_delay(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_ib_dev *dev;
	u64 delay_us = 0;
	int index, err;

	err = shca_nl_read(info, SHCA_A_DELAY_US, "the delay", 0, SHCA_MAX_DELAY_US, &delay_us);
	if (err)
		return err;

	guard(mutex)(&shca_control_lock);

	index = shca_adapter_find(info);
	if (index < 0)
		return index;

	dev = lock(index);
	if (dev)
		WRITE_ONCE(shca_ib_hca(dev)->delay_us, delay_us);
	unlock(index);
	return dev ? 0 : shca_nl_refuse(info, -ENODEV, "%s has failed", slots[index].name);
}

/**
 * struct row - a line of the status
 * @slot: the adapter
 * @dev: its provider, or NULL if it has failed
 * @port: the index of the port
 */
struct row {
	const struct slot *slot;
	const struct shca_ib_dev *dev;
	unsigned int port;
};

static u64 count_failures(const struct shca_log *log)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < SHCA_NUM_REASONS; i++)
		sum += atomic_long_read(&log->counts[i]);
	return sum;
}

static bool describe_row(struct sk_buff *skb, const void *thing)
{
	const struct row *row = thing;
	const struct shca_port *port;
	const struct shca_hca *hca;

	if (describe_name(skb, row->slot) || shca_put_number(skb, SHCA_A_PORT, row->port + 1))
		return true;
	if (!row->dev)
		return nla_put_string(skb, SHCA_A_STATE, "FAILED");

	hca = shca_ib_hca(row->dev);
	port = &hca->ports[row->port];
	return nla_put_string(skb, SHCA_A_STATE, shca_port_state_name(READ_ONCE(port->state))) ||
	       shca_put_number(skb, SHCA_A_LID, READ_ONCE(port->lid)) ||
	       shca_put_number(skb, SHCA_A_SM_LID, READ_ONCE(port->sm_lid)) ||
	       shca_put_number(skb, SHCA_A_GUID, hca->node.guid) ||
	       shca_put_number(skb, SHCA_A_DELAY_US, READ_ONCE(hca->delay_us)) ||
	       shca_put_number(skb, SHCA_A_FAILURES, count_failures(&hca->log)) ||
	       nla_put_string(skb, SHCA_A_IB_DEVICE, shca_ib_name(row->dev));
}

int shca_nl_get_ports(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *next = &cb->args[0];

	guard(mutex)(&shca_control_lock);

	for (; *next < nr_slots * nr_ports; ++*next) {
		unsigned int index = *next / nr_ports;
		struct row row = { &slots[index], .port = *next % nr_ports };
		int err;

		if (!row.slot->pdev)
			continue;
		row.dev = lock(index);
		err = shca_nl_dump_one(skb, cb, describe_row, &row);
		unlock(index);
		if (err)
			return err;
	}
	return 0;
}
