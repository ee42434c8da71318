// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The module: its parameters, and a platform device for each adapter.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/platform_device.h>

#include "fabric/switch.h"
#include "hca/uar.h"
#include "transport/transport.h"
#include "verbs/agent.h"
#include "verbs/provider.h"

#define MAX_HCAS	127
#define PCI_VENDOR	0x15b3

static_assert(MAX_HCAS * SHCA_MAX_PORTS <= SHCA_MAX_SWITCH_PORTS);

static unsigned int hcas = 2;
module_param(hcas, uint, 0444);
MODULE_PARM_DESC(hcas, "Number of adapters, 0 to " __stringify(MAX_HCAS) " (default 2)");

static unsigned int ports = 1;
module_param(ports, uint, 0444);
MODULE_PARM_DESC(ports, "Ports of each adapter, 1 (default) or 2");

static char *doorbell = "auto";
module_param(doorbell, charp, 0444);
MODULE_PARM_DESC(doorbell, "How doorbells are noticed: auto (default), trap or poll");

static char *mask = "";
module_param(mask, charp, 0444);
MODULE_PARM_DESC(mask, "Features to take away, such as devx,dc (default none)");

static struct platform_device *adapters[MAX_HCAS];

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
	if (strcmp(pdev->name, KBUILD_MODNAME) || pdev->id < 0 || pdev->id >= hcas)
		return -ENODEV;

	hca = shca_hca_create(pdev->id, ports, &shca_transport);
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

static int __init check_parameters(void)
{
	static const char * const modes[] = {
		[SHCA_DOORBELL_AUTO] = "auto",
		[SHCA_DOORBELL_TRAP] = "trap",
		[SHCA_DOORBELL_POLL] = "poll",
	};
	int mode = match_string(modes, ARRAY_SIZE(modes), doorbell);

	if (mode < 0) {
		pr_err("doorbell=%s is not one of auto, trap and poll\n", doorbell);
		return -EINVAL;
	}
	if (hcas > MAX_HCAS) {
		pr_err("hcas=%u is more than %u\n", hcas, MAX_HCAS);
		return -EINVAL;
	}
	if (!ports || ports > SHCA_MAX_PORTS) {
		pr_err("ports=%u is not 1 or 2\n", ports);
		return -EINVAL;
	}
	shca_doorbell_mode = mode;
	return shca_mask_features(mask);
}

static int __init add_adapters(void)
{
	unsigned int i;

	for (i = 0; i < hcas; i++) {
		adapters[i] = platform_device_register_simple(KBUILD_MODNAME, i, NULL, 0);
		if (IS_ERR(adapters[i]))
			return PTR_ERR(adapters[i]);
		/* The driver core has logged why the probe failed. */
		if (!platform_get_drvdata(adapters[i]))
			return -ENODEV;
	}
	return 0;
}

/* Taking each device's lock also waits for an unbind that is under way. */
static void remove_adapters(void)
{
	unsigned int i;

	for (i = 0; i < hcas; i++)
		platform_device_unregister(adapters[i]);
}

static int __init shca_init(void)
{
	int err;

	shca_ib_name_counters();
	err = check_parameters() ?: shca_switch_create(hcas * ports);
	if (err)
		return err;

	err = shca_transport_init();
	if (err)
		goto destroy_switch;
	err = shca_hca_module_init();
	if (err)
		goto exit_transport;
	err = shca_agent_init();
	if (err)
		goto exit_hcas;
	err = platform_driver_register(&shca_driver);
	if (err)
		goto exit_agent;
	err = add_adapters();
	if (!err)
		return 0;

	remove_adapters();
	platform_driver_unregister(&shca_driver);
exit_agent:
	shca_agent_exit();
exit_hcas:
	shca_hca_module_exit();
exit_transport:
	shca_transport_exit();
destroy_switch:
	shca_switch_destroy();
	return err;
}
module_init(shca_init);

static void __exit shca_exit(void)
{
	remove_adapters();
	platform_driver_unregister(&shca_driver);
	shca_agent_exit();
	shca_hca_module_exit();
	shca_transport_exit();
	shca_switch_destroy();
}
module_exit(shca_exit);

MODULE_DESCRIPTION("Software InfiniBand HCA with the mlx5 user ABI");
MODULE_LICENSE("Dual BSD/GPL");
