/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Device memory, which mlx5 calls MEMIC.
 */
#ifndef SHCA_MEMIC_H
#define SHCA_MEMIC_H

#include <linux/kref.h>

#include "core/command.h"
#include "core/span.h"

/**
 * struct shca_memic - an allocation of device memory
 * @obj: the device object
 * @holders: counts the object and its mappings, which keep the memory after the object is destroyed
 * @pool: the adapter's count of the memory in use, with a reference
 * @mem: the memory
 * @pgoffs: the page offset in the context's file at which each enum shca_memic_op is mapped
 * @lock: makes the operations of enum shca_memic_op atomic
 * @pages: the kernel address of each page
 */
struct shca_memic {
	struct shca_obj obj;
	struct kref holders;
	struct shca_memic_pool *pool;
	struct shca_mem mem;
	unsigned long pgoffs[SHCA_NUM_MEMIC_OPS];
	spinlock_t lock; /* no other lock is taken inside this one */
	void *pages[DIV_ROUND_UP(SHCA_MEMIC_SIZE, PAGE_SIZE)];
};

extern const struct shca_class shca_memic_class;

struct shca_memic_pool *shca_memic_pool_create(void);
void shca_memic_pool_put(struct shca_memic_pool *pool);
shca_handler_fn shca_alloc_memic;
void shca_memic_put(struct shca_memic *memic);

#endif /* SHCA_MEMIC_H */
