// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The adapter's counters, as hw_counters in sysfs.
 */
#include "verbs/provider.h"
#include "verbs/verbs.h"

#define FIRST_OBJECT	SHCA_NUM_DOORBELL_STATS
#define FIRST_REASON	(FIRST_OBJECT + SHCA_NUM_OBJ_TYPES)
#define NUM_COUNTERS	(FIRST_REASON + SHCA_NUM_REASONS)

static struct rdma_stat_desc descs[NUM_COUNTERS] __ro_after_init = {
	[SHCA_DOORBELLS_TRAPPED].name = "doorbells_trapped",
	[SHCA_DOORBELLS_OPENED].name = "doorbells_opened",
	[SHCA_DOORBELLS_STARVED].name = "doorbells_starved",
};

static char object_names[SHCA_NUM_OBJ_TYPES][32] __ro_after_init;

void __init shca_ib_name_counters(void)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_OBJ_TYPES; i++) {
		snprintf(object_names[i], sizeof(object_names[i]), "objects_%s", shca_obj_names[i]);
		descs[FIRST_OBJECT + i].name = object_names[i];
	}
	for (i = 0; i < SHCA_NUM_REASONS; i++)
		descs[FIRST_REASON + i].name = shca_reasons[i].name;
}

static struct rdma_hw_stats *shca_ib_alloc_device_stats(struct ib_device *ibdev)
{
	return rdma_alloc_hw_stats_struct(descs, NUM_COUNTERS, RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int shca_ib_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
				int index)
{
	struct shca_ib_dev *dev = to_sdev(ibdev);
	const struct shca_log *log = shca_hca_log(dev->hca);
	struct shca_stats device;
	unsigned int i;
	int err;

	err = shca_cmd_query_stats(shca_ib_kernel(dev), &device);
	if (err)
		return err;

	memcpy(stats->value, device.doorbells, sizeof(device.doorbells));
	memcpy(stats->value + FIRST_OBJECT, device.objects, sizeof(device.objects));
	for (i = 0; i < SHCA_NUM_REASONS; i++)
		stats->value[FIRST_REASON + i] = atomic_long_read(&log->counts[i]);
	return NUM_COUNTERS;
}

const struct ib_device_ops shca_ib_counter_ops = {
	.alloc_hw_device_stats = shca_ib_alloc_device_stats,
	.get_hw_stats = shca_ib_get_hw_stats,
};
