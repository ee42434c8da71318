/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory that is pinned only while the device uses it.
 */
#ifndef SHCA_PAGING_H
#define SHCA_PAGING_H

#include <linux/types.h>

/**
 * DOC: On-demand paging
 *
 * The data path cannot sleep, so it works from a cache of pinned pages. An access that
 * misses there asks a worker for them, and is tried again. A page leaves the cache
 * when the process's mapping of it changes, and all do when the cache is full or a
 * second old. The worker waits for no file system and for no lock of the process's,
 * so that a region can always be deregistered.
 */

struct shca_paging;

enum shca_presence {
	SHCA_PRESENT,
	SHCA_ASKED_FOR,
	SHCA_UNMAPPED,
};

typedef void shca_page_fn(void *context, void *page, u32 offset, u32 length);

struct shca_paging *shca_paging_create(u64 start, u64 length);
void shca_paging_destroy(struct shca_paging *paging);
enum shca_presence shca_paging_visit(struct shca_paging *paging, u64 offset, u32 length,
				     bool writes,
				     shca_page_fn *visit, void *context);

#endif /* SHCA_PAGING_H */
