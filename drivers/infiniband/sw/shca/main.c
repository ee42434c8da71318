// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Module parameters, and the order in which the module's parts start and stop.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "control/control.h"
#include "control/pci.h"
#include "core/feature.h"
#include "doorbell/uar.h"
#include "eth/eth.h"
#include "eth/nic.h"
#include "fabric/ib/topology.h"
#include "fabric/packet_fault.h"
#include "fabric/roce/roce.h"
#include "qp/connection.h"
#include "qp/transport.h"
#include "verbs/provider.h"

static_assert(SHCA_MAX_HCAS * SHCA_MAX_PORTS <= SHCA_MAX_NODE_PORTS);

static unsigned int hcas = 2;
module_param(hcas, uint, 0444);
MODULE_PARM_DESC(hcas, "Number of adapters, 0 to " __stringify(SHCA_MAX_HCAS) " (default 2)");

static unsigned int spare = 8;
module_param(spare, uint, 0444);
MODULE_PARM_DESC(spare, "Further adapters for which the default switch has ports (default 8)");

static unsigned int ports = 1;
module_param(ports, uint, 0444);
MODULE_PARM_DESC(ports, "Ports of each adapter, 1 (default) or 2");

static char *model = "cx5";
module_param(model, charp, 0444);
MODULE_PARM_DESC(model, "The card that adapters imitate: " SHCA_MODEL_NAMES " (default cx5)");

static char *doorbell = "auto";
module_param(doorbell, charp, 0444);
MODULE_PARM_DESC(doorbell, "How doorbells are noticed: auto (default), trap or poll");

static char *mask = "";
module_param(mask, charp, 0444);
MODULE_PARM_DESC(mask, "Features to take away, such as devx,dc (default none)");

static char *identity = "";
module_param(identity, charp, 0444);
MODULE_PARM_DESC(identity, "Text from which GUIDs are made (default: the machine's UUID and name)");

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
	if (hcas > SHCA_MAX_HCAS) {
		pr_err("hcas=%u is more than %u\n", hcas, SHCA_MAX_HCAS);
		return -EINVAL;
	}
	if (!ports || ports > SHCA_MAX_PORTS) {
		pr_err("ports=%u is not 1 or 2\n", ports);
		return -EINVAL;
	}
	shca_default_model = shca_find_model(model);
	if (!shca_default_model) {
		pr_err("model=%s is not " SHCA_MODEL_NAMES "\n", model);
		return -EINVAL;
	}
	spare = min(spare, SHCA_MAX_HCAS - hcas);
	shca_doorbell_mode = mode;
	return shca_mask_features(mask);
}

static int create_fabric(void)
{
	shca_identity_init(identity);
	return shca_fabric_init((hcas + spare) * ports);
}

static int add_adapters(void)
{
	return shca_adapters_init(hcas, ports);
}

/* The parts of the module start in this order and stop in reverse order. */
static const struct part {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ shca_compat_init, shca_compat_exit },
	{ shca_workqueues_init, shca_workqueues_exit },
	{ shca_roce_init, shca_roce_exit },
	{ shca_nics_init, shca_nics_exit },
	{ shca_pollers_init, shca_pollers_exit },
	{ shca_qps_init, shca_qps_exit },
	{ shca_bounce_init, shca_bounce_exit },
	{ shca_connections_init, shca_connections_exit },
	{ shca_proxies_init, shca_proxies_exit },
	{ shca_scheduler_init, shca_scheduler_exit },
	{ shca_recv_scan_init, shca_recv_scan_exit },
	{ shca_rq_scan_init, shca_rq_scan_exit },
	{ shca_agent_init, shca_agent_exit },
	{ shca_packet_faults_init, shca_packet_faults_exit },
	{ create_fabric, shca_fabric_exit },
	{ shca_pci_init, shca_pci_exit },
	{ add_adapters, shca_adapters_exit },
	{ shca_links_init, shca_links_exit },
	{ shca_checks_init, shca_checks_exit },
	{ shca_netlink_init, shca_netlink_exit },
};

static void stop_parts(unsigned int count)
{
	while (count--)
		parts[count].exit();
}

/*
 * A trapped doorbell takes a QP's locks inside mmap_lock. Teach lockdep this order at load time, so
 * that it reports an inversion even if no doorbell is ever trapped.
 */
static void __init prime_lockdep(void)
{
	static struct shca_qp qp;

	if (!IS_ENABLED(CONFIG_LOCKDEP) || !current->mm)
		return;

	shca_qp_init(&qp);
	mmap_read_lock(current->mm);
	shca_qp_lock(&qp);
	shca_qp_unlock(&qp);
	mmap_read_unlock(current->mm);
}

static int __init shca_init(void)
{
	int err = check_parameters();
	unsigned int i;

	prime_lockdep();
	shca_ib_name_counters();
	for (i = 0; !err && i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err)
			stop_parts(i);
	}
	return err;
}
module_init(shca_init);

static void __exit shca_exit(void)
{
	stop_parts(ARRAY_SIZE(parts));
}
module_exit(shca_exit);

MODULE_DESCRIPTION("Software InfiniBand HCA with the mlx5 user ABI");
MODULE_VERSION("1.1");
MODULE_LICENSE("Dual BSD/GPL");
