// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The workqueues of the module.
 *
 * All workqueues are unbound, because a real-time user program can monopolize any one CPU. Users
 * control how much work there is, so long-running work has no higher priority than user programs.
 */
#include <linux/cpumask.h>
#include <linux/minmax.h>

#include "core/workqueue.h"

struct workqueue_struct *shca_wq, *shca_task_wq, *shca_poll_wq, *shca_fault_wq, *shca_release_wq,
			*shca_event_wq, *shca_link_wq, *shca_link_long_wq, *shca_rescan_wq,
			*shca_mapping_wq;

static const struct kind {
	struct workqueue_struct **wq;
	const char *name;
	unsigned int flags;
	int max_active;
} kinds[] = {
	/* Sweeps of UARs, the scan of receive doorbell records, and moderated CQ events */
	{ &shca_wq, "shca", WQ_MEM_RECLAIM },
	/* The scheduler's workers */
	{ &shca_task_wq, "shca_qp", WQ_MEM_RECLAIM },
	/* The pollers of open UARs */
	{ &shca_poll_wq, "shca_poll" },
	/* Page faults of on-demand paging MRs. Any of these faults can block forever. */
	{ &shca_fault_wq, "shca_fault", .max_active = WQ_MAX_ACTIVE },
	/* Freeing backings. This follows shca_fault_wq, whose work items queue work here. */
	{ &shca_release_wq, "shca_release" },
	/* Looking at the pages of checked processes, and freeing their mappings */
	{ &shca_mapping_wq, "shca_mapping" },
	/* Events of kernel QPs. IPoIB waits for these events from a WQ_MEM_RECLAIM workqueue. */
	{ &shca_event_wq, "shca_event", WQ_MEM_RECLAIM },
	/* Links deliver queued packets at high priority for 2 ms, and then at normal priority. */
	{ &shca_link_wq, "shca_link", WQ_HIGHPRI | WQ_MEM_RECLAIM },
	{ &shca_link_long_wq, "shca_link_long", WQ_MEM_RECLAIM },
	/* Waiting for the PCI core's rescan lock, on behalf of "rdma link add" */
	{ &shca_rescan_wq, "shca_rescan" },
};

static int max_active(const struct kind *kind)
{
	/* Pollers spin, so limit them to half of the CPUs. */
	if (kind->wq == &shca_poll_wq)
		return max(num_online_cpus() / 2, 1U);
	if (kind->wq == &shca_wq)
		return min_t(int, num_online_cpus() + 1, WQ_DFL_ACTIVE);
	return kind->max_active;
}

void shca_workqueues_exit(void)
{
	const struct kind *kind;

	for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds) && *kind->wq; kind++)
		destroy_workqueue(*kind->wq);
}

int shca_workqueues_init(void)
{
	const struct kind *kind;

	for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		*kind->wq = alloc_workqueue("%s", WQ_UNBOUND | kind->flags, max_active(kind),
					    kind->name);
		if (!*kind->wq) {
			shca_workqueues_exit();
			return -ENOMEM;
		}
	}
	return 0;
}
