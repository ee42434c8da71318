// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Allocating device memory. An adapter has as much as a card, but its pages are allocated only when
 * a program asks for them, and are charged to that program.
 */
#include <linux/slab.h>

#include "mem/memic.h"

/**
 * struct shca_memic_pool - how much of an adapter's device memory is in use
 * @holders: counts the adapter and its allocations, because a mapping can outlive the adapter
 * @used: the number of bytes in use; grows only under the adapter's lock
 */
struct shca_memic_pool {
	struct kref holders;
	atomic_t used;
};

struct shca_memic_pool *shca_memic_pool_create(void)
{
	struct shca_memic_pool *pool = kzalloc(sizeof(*pool), GFP_KERNEL);

	if (pool)
		kref_init(&pool->holders);
	return pool;
}

static void free_pool(struct kref *holders)
{
	kfree(container_of(holders, struct shca_memic_pool, holders));
}

void shca_memic_pool_put(struct shca_memic_pool *pool)
{
	kref_put(&pool->holders, free_pool);
}

static void free_memory(struct shca_memic *memic)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(memic->pages); i++)
		free_page((unsigned long)memic->pages[i]);
}

/* Every allocation starts a page, which satisfies each alignment that the adapter announces. */
enum shca_syndrome shca_alloc_memic(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(alloc_memic_in, memic_size, SHCA_MEMIC_UNIT, SHCA_MEMIC_SIZE),
		SHCA_RANGE(alloc_memic_in, log_memic_addr_alignment, 0,
			   MLX5_ADAPTER_PAGE_SHIFT - SHCA_LOG_MEMIC_UNIT),
		{}
	};
	struct shca_memic *memic = container_of(cmd->obj, struct shca_memic, obj);
	u32 i, size = MLX5_GET(alloc_memic_in, cmd->in, memic_size);
	struct shca_memic_pool *pool = cmd->hca->memic;
	u32 vacant = SHCA_MEMIC_SIZE - atomic_read(&pool->used);

	if (shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;
	if (size > vacant)
		return shca_refuse(cmd, LIMIT,
				   "%u bytes are more than the %u bytes of device memory that are free",
				   size, vacant);

	for (i = 0; i < PFN_UP(size); i++) {
		memic->pages[i] = (void *)get_zeroed_page(SHCA_GFP_CALLER);
		if (!memic->pages[i]) {
			free_memory(memic);
			return shca_refuse(cmd, NO_MEMORY, "no memory for %u bytes", size);
		}
	}

	memic->mem = shca_mem_of(memic->pages, PAGE_SHIFT, size);
	memic->mem.writable = true;
	spin_lock_init(&memic->lock);
	kref_init(&memic->holders);
	kref_get(&pool->holders);
	memic->pool = pool;
	atomic_add(size, &pool->used);
	this_cpu_inc(cmd->hca->stats[SHCA_DEVICE_MEMORY_ALLOCATIONS]);
	return 0;
}

static void release(struct kref *holders)
{
	struct shca_memic *memic = container_of(holders, struct shca_memic, holders);

	free_memory(memic);
	atomic_sub(memic->mem.length, &memic->pool->used);
	shca_memic_pool_put(memic->pool);
	kfree_rcu(memic, obj.rcu);
}

void shca_memic_put(struct shca_memic *memic)
{
	kref_put(&memic->holders, release);
}

static void memic_free(struct shca_obj *obj)
{
	shca_memic_put(container_of(obj, struct shca_memic, obj));
}

const struct shca_class shca_memic_class = {
	.size = sizeof(struct shca_memic),
	.first_id = 1,
	/* One user's share is enough to allocate all of the memory in the smallest pieces. */
	.log_max = ilog2(SHCA_MEMIC_SIZE) - SHCA_LOG_MEMIC_UNIT + 1,
	.free = memic_free,
};
