// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Invalidating the caches of the data path.
 */
#include "core/cache.h"

DEFINE_PER_CPU(spinlock_t, shca_cache_lock) = __SPIN_LOCK_UNLOCKED(shca_cache_lock);
atomic64_t shca_cache_generation __cacheline_aligned;

/* Starts a new generation, and waits until no CPU uses a cache of an older one. */
void shca_invalidate_caches(void)
{
	int cpu;

	/*
	 * This is a full barrier. A CPU that sees the new generation also sees what the caller has
	 * changed, and a CPU that comes online too late for the loop sees the new generation.
	 */
	atomic64_inc_return(&shca_cache_generation);
	for_each_online_cpu(cpu) {
		spin_lock(per_cpu_ptr(&shca_cache_lock, cpu));
		spin_unlock(per_cpu_ptr(&shca_cache_lock, cpu));
	}
}
