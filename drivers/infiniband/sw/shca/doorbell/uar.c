// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Allocating and destroying UARs.
 */
#include <linux/mm.h>

#include "doorbell/uar.h"

enum shca_syndrome shca_alloc_uar(struct shca_command *cmd)
{
	struct shca_uar *uar = container_of(cmd->obj, struct shca_uar, base.obj);

	uar->base.scratch = alloc_page(SHCA_GFP_CALLER | __GFP_ZERO);
	if (!uar->base.scratch)
		return shca_refuse(cmd, NO_MEMORY, "no memory for the page of a UAR");

	uar->is_checked = cmd->uid && cmd->obj->subject.owner->check;
	kref_init(&uar->base.holders);
	shca_scan_init(&uar->base.queues);
	INIT_WORK(&uar->sweep, shca_doorbell_sweep);
	shca_poller_init(uar);
	return 0;
}

static void uar_teardown(struct shca_obj *obj)
{
	struct shca_uar *uar = container_of(obj, struct shca_uar, base.obj);

	shca_poller_stop(uar);
	cancel_work_sync(&uar->sweep);
}

static void uar_free(struct shca_obj *obj)
{
	shca_uar_put(container_of(obj, struct shca_uar_base, obj));
}

const struct shca_class shca_uar_class = {
	.size = sizeof(struct shca_uar),
	/*
	 * User programs treat index 0 as a failure, and the index must fit in the 16 bits that the
	 * mlx5 ABI has for it in the request to create a CQ.
	 */
	.first_id = 1,
	.log_max = 15,
	.teardown = uar_teardown,
	.free = uar_free,
};
