/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Caching what the data path has learned about an object, without holding a reference to it.
 */
#ifndef SHCA_CACHE_H
#define SHCA_CACHE_H

#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>

/**
 * DOC: Caches
 *
 * Looking up a QP or a key, checking it and taking a reference costs more than a small request
 * does. So each CPU may cache pointers to such objects, and facts about them, from one doorbell to
 * the next. A cache holds no references. Three rules keep it safe:
 *
 * - A CPU uses its caches only while it holds its own ``shca_cache_lock``.
 * - A cache is valid only while the *generation* has the value that it had when the cache was
 *   filled.
 * - A command that changes or destroys a cached object starts a new generation. It then takes the
 *   lock of each CPU once, to wait for the users of the old generation.
 */

DECLARE_PER_CPU(spinlock_t, shca_cache_lock);
extern atomic64_t shca_cache_generation;

void shca_invalidate_caches(void);

#endif /* SHCA_CACHE_H */
