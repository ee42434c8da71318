// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The PCI functions that are the parents of the adapters' RDMA devices.
 */
#include <linux/pci-ecam.h>

#include "control/devlink.h"
#include "control/pci.h"
#include "control/pci_config.h"
#include "control/slot.h"

/**
 * DOC: PCI functions
 *
 * An adapter has two devices. Its platform device exists until the adapter is deleted, and
 * binding the platform device starts the adapter. Its PCI function is the parent of the RDMA
 * device, and so is what tools find. Root can unbind or remove the function at any time, and a
 * rescan then creates a new ``struct pci_dev``. So the function's driver does little.
 * When it is bound, it tells the platform device which parent to use, and binds that device. When
 * it is unbound, it unbinds the platform device.
 *
 * Each function is alone on a root bus. NCCL would take functions that share a bus for the ports
 * of one card.
 *
 * The locks nest in this order: the PCI core's rescan lock, ``shca_control_lock``, the device lock
 * of a function, and the device lock of a platform device. The removal of a real network card holds
 * the rescan lock while it waits for shca to delete the RoCE adapter on that card. So deleting an
 * adapter must not wait for the rescan lock, and a worker removes the adapter's bus afterwards.
 */

/*
 * "SH" in ASCII, far from the small numbers that firmware assigns. A domain above 0xffff could not
 * collide with firmware at all, but UCX and NCCL have only 16 bits for the number.
 */
#define FIRST_DOMAIN	0x5348
/* Bus 0 is left out, because a card is never on bus 0 of a physical machine. */
#define FIRST_BUS	1

/* Each domain has this many InfiniBand adapters. In the first, the RoCE adapters follow them. */
#define PER_DOMAIN	SHCA_MAX_HCAS
#define NUM_DOMAINS	DIV_ROUND_UP(SHCA_MAX_ADAPTERS, PER_DOMAIN)

static_assert(FIRST_BUS + PER_DOMAIN + SHCA_MAX_LINKS - 1 <= U8_MAX);

/**
 * struct root - the private data of the host bridge above one function
 * @sysdata: what the architecture's PCI code expects behind a root bus
 * @bus_number: the range of bus numbers that the bridge claims, which holds one number
 * @config: the function's configuration space
 * @pdev: the adapter's platform device, with a reference
 * @numa_node: the function's NUMA node
 */
struct root {
#ifdef CONFIG_X86
	struct pci_sysdata sysdata;
#else
	struct pci_config_window sysdata;
#endif
	struct resource bus_number;
	struct shca_pci_config config;
	struct platform_device *pdev;
	int numa_node;
};

static int first_domain;
/* The host bridge of each slot, guarded by the rescan lock */
static struct pci_host_bridge *bridges[SHCA_NUM_SLOTS];
/* The slots whose adapter is gone, and whose bridge the worker must remove */
static DECLARE_BITMAP(unplugged, SHCA_NUM_SLOTS);

static struct root *root_of(const struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct root, sysdata);
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;

	*value = shca_pci_config_read(&root_of(bus)->config, where, size);
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;

	shca_pci_config_write(&root_of(bus)->config, where, size, value);
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = { .read = read_config, .write = write_config };

static bool is_ours(const struct pci_dev *function)
{
	return function->bus->ops == &config_ops;
}

/*
 * Returns the device under which an adapter registers its RDMA device, or NULL while the adapter's
 * function is unbound or removed. The caller holds the device lock of @pdev.
 */
struct device *shca_parent_of(struct platform_device *pdev)
{
	return dev_get_platdata(&pdev->dev);
}

static void set_parent(struct platform_device *pdev, struct device *parent)
{
	device_lock(&pdev->dev);
	pdev->dev.platform_data = parent;
	device_unlock(&pdev->dev);
}

/* Returns the index of the slot that a result of shca_parent_of() belongs to. */
unsigned int shca_parent_index(struct device *parent)
{
	return root_of(to_pci_dev(parent)->bus)->pdev->id;
}

static int shca_pci_probe(struct pci_dev *function, const struct pci_device_id *id)
{
	struct platform_device *pdev;
	struct devlink *devlink;
	int err;

	/* driver_override and new_id can offer us any PCI function. */
	if (!is_ours(function))
		return -ENODEV;

	err = pci_enable_device(function);
	if (err)
		return err;

	devlink = shca_devlink_add(function);
	if (IS_ERR(devlink)) {
		pci_disable_device(function);
		return PTR_ERR(devlink);
	}
	pci_set_drvdata(function, devlink);
	pci_set_master(function);

	pdev = root_of(function->bus)->pdev;
	set_parent(pdev, &function->dev);
	/* The function stays bound if the adapter does not start, so that it can start later. */
	if (device_attach(&pdev->dev) <= 0)
		pci_dbg(function, "the adapter did not start\n");
	return 0;
}

static void shca_pci_remove(struct pci_dev *function)
{
	struct platform_device *pdev = root_of(function->bus)->pdev;

	set_parent(pdev, NULL);
	device_release_driver(&pdev->dev);
	shca_devlink_remove(pci_get_drvdata(function));
	pci_disable_device(function);
}

/* The driver has no ID table, so that it never matches a real ConnectX. */
static struct pci_driver shca_pci_driver = {
	.name = KBUILD_MODNAME,
	.probe = shca_pci_probe,
	.remove = shca_pci_remove,
	.driver.probe_type = PROBE_FORCE_SYNCHRONOUS,
};

/*
 * Reserves each of our functions for our driver, because its IDs also match mlx5_core. The PCI core
 * calls this before it lets any driver bind, also for a function that a rescan has found.
 */
static int shca_pci_event(struct notifier_block *block, unsigned long event, void *dev)
{
	struct pci_dev *function = to_pci_dev((struct device *)dev);

	if (event != BUS_NOTIFY_ADD_DEVICE || !is_ours(function))
		return NOTIFY_DONE;

	/* Only on x86 does a function get the node of its root bus by itself. */
	set_dev_node(dev, root_of(function->bus)->numa_node);
	return notifier_from_errno(shca_pci_set_driver_override(function, shca_pci_driver.name));
}

static struct notifier_block notifier = { .notifier_call = shca_pci_event };

/* The caller holds the rescan lock. */
static void remove_unplugged(void)
{
	unsigned int index;

	for_each_set_bit(index, unplugged, SHCA_NUM_SLOTS) {
		struct pci_host_bridge *bridge = bridges[index];
		struct root *root;

		if (!test_and_clear_bit(index, unplugged) || !bridge)
			continue;

		root = pci_host_bridge_priv(bridge);
		pci_stop_root_bus(bridge->bus);
		pci_remove_root_bus(bridge->bus);
		platform_device_put(root->pdev);
		pci_free_host_bridge(bridge);
		bridges[index] = NULL;
	}
}

static void shca_reap_buses(struct work_struct *work)
{
	guard(shca_pci_rescan)();
	remove_unplugged();
}

static DECLARE_WORK(reaper, shca_reap_buses);

/**
 * shca_pci_plug() - create the bus and the function of an adapter, and try to start the adapter
 * @pdev: the adapter's platform device
 *
 * Context: The caller holds the rescan lock and shca_control_lock.
 * Return: 0 if the bus was created, even if the adapter did not start; else a negative errno.
 */
int shca_pci_plug(struct platform_device *pdev)
{
	const struct shca_slot *slot = shca_slot(pdev->id);
	int domain = first_domain + (slot->node ? slot->index / PER_DOMAIN : 0);
	struct pci_host_bridge *bridge = pci_alloc_host_bridge(sizeof(struct root));
	struct root *root;
	int err;

	if (!bridge)
		return -ENOMEM;

	/* The slot's previous adapter may still have its bus. */
	remove_unplugged();

	bridge->busnr = FIRST_BUS + (slot->node ? slot->index % PER_DOMAIN :
						  PER_DOMAIN + (slot - shca_link_slots));
	bridge->ops = &config_ops;
	root = pci_host_bridge_priv(bridge);
	bridge->sysdata = &root->sysdata;
#ifdef CONFIG_X86
	root->sysdata.domain = domain;
	root->sysdata.node = slot->numa_node;
#else
	/* arm64 reads only the window's parent, and takes none for a bridge that ACPI lacks. */
	bridge->domain_nr = domain;
#endif
	root->bus_number.start = bridge->busnr;
	root->bus_number.end = bridge->busnr;
	root->bus_number.flags = IORESOURCE_BUS;
	root->pdev = pdev;
	root->numa_node = slot->numa_node;
	shca_pci_config_init(&root->config, slot->model, !slot->node);
	pci_add_resource(&bridge->windows, &root->bus_number);

	err = pci_scan_root_bus_bridge(bridge);
	if (err) {
		pci_free_host_bridge(bridge);
		return err;
	}

	get_device(&pdev->dev);
	bridges[pdev->id] = bridge;
	pci_bus_add_devices(bridge->bus);
	return 0;
}

/* Schedules the removal of a slot's bus, if it has one. The caller holds shca_control_lock. */
void shca_pci_unplug(unsigned int index)
{
	set_bit(index, unplugged);
	queue_work(system_dfl_wq, &reaper);
}

/* Waits until the unplugged buses are gone. The caller must not hold shca_control_lock. */
void shca_pci_flush(void)
{
	flush_work(&reaper);
}

static bool has_domain_in_use(int first)
{
	struct pci_bus *bus = NULL;

	while ((bus = pci_find_next_bus(bus)))
		if (pci_domain_nr(bus) >= first && pci_domain_nr(bus) < first + NUM_DOMAINS)
			return true;
	return false;
}

int shca_pci_init(void)
{
	int err;

	scoped_guard(shca_pci_rescan)
		for (first_domain = FIRST_DOMAIN; has_domain_in_use(first_domain); first_domain++)
			continue;

	err = bus_register_notifier(&pci_bus_type, &notifier);
	if (err)
		return err;

	err = pci_register_driver(&shca_pci_driver);
	if (err)
		bus_unregister_notifier(&pci_bus_type, &notifier);
	return err;
}

/* All buses are gone when this is called. */
void shca_pci_exit(void)
{
	pci_unregister_driver(&shca_pci_driver);
	bus_unregister_notifier(&pci_bus_type, &notifier);
}
