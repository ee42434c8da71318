// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Attaching a queue's doorbell to a UAR, and detaching it.
 */
#include <linux/mm.h>

#include "queue/doorbell.h"

static void uar_release(struct kref *holders)
{
	struct shca_uar_base *uar = container_of(holders, struct shca_uar_base, holders);

	__free_page(uar->scratch);
	kfree_rcu(uar, obj.rcu);
}

void shca_uar_put(struct shca_uar_base *uar)
{
	kref_put(&uar->holders, uar_release);
}

/* Takes the scratch page out of all mappings of the UAR, so that the next access faults. */
void shca_uar_unmap(struct shca_uar_base *uar)
{
	/* Pairs with the release in shca_uar_map(). */
	struct address_space *mapping = smp_load_acquire(&uar->mapping);

	if (mapping)
		unmap_mapping_range(mapping, (loff_t)READ_ONCE(uar->pgoff) << PAGE_SHIFT, PAGE_SIZE,
				    true);
}

/*
 * Attaches the doorbell of the queue that @cmd creates to a UAR. The command must not fail after
 * this has succeeded. The queue keeps the UAR's memory allocated, but does not keep the UAR from
 * being destroyed, because libmlx5 destroys a UAR before the queues that use it. For a queue
 * without a doorbell record, @dbrec points to @doorbell->producer.
 */
enum shca_syndrome shca_doorbell_attach(struct shca_command *cmd, struct shca_doorbell *doorbell,
					u32 uar_index, const __be32 *dbrec, shca_ring_fn *ring)
{
	struct shca_uar_base *uar = shca_find(cmd, SHCA_OBJ_UAR, uar_index, "uar_page");

	if (!uar)
		return cmd->why.syndrome;

	*doorbell = (struct shca_doorbell) {
		ring, uar, shca_scan_add(&uar->queues, cmd->obj, dbrec),
		.lacks_record = dbrec == &doorbell->producer,
	};
	if (!doorbell->scan)
		return shca_refuse(cmd, NO_MEMORY, "no memory for another queue on uar 0x%x",
				   uar_index);

	if (doorbell->lacks_record) {
		/* The barrier pairs with the one in open_uar(). */
		smp_store_mb(uar->never_opens, true);
		shca_uar_unmap(uar);
	}
	cmd->obj->doorbell = doorbell;
	kref_get(&uar->holders);
	return 0;
}

void shca_doorbell_detach(struct shca_doorbell *doorbell)
{
	shca_scan_remove(&doorbell->uar->queues, doorbell->scan);
	shca_uar_put(doorbell->uar);
}
