// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tables of doorbell records.
 */
#include <linux/slab.h>

#include "hca/object.h"
#include "hca/scan.h"

#define CHUNK_ENTRIES	64

void shca_scan_init(struct shca_scan_table *table)
{
	spin_lock_init(&table->lock);
	xa_init(&table->chunks);
	ida_init(&table->indices);
}

void shca_scan_destroy(struct shca_scan_table *table)
{
	struct shca_scan_entry *chunk;
	unsigned long number;

	xa_for_each(&table->chunks, number, chunk)
		kfree(chunk);
	xa_destroy(&table->chunks);
	ida_destroy(&table->indices);
}

static struct shca_scan_entry *get_chunk(struct shca_scan_table *table, u32 number, gfp_t gfp)
{
	struct shca_scan_entry *chunk = xa_load(&table->chunks, number);

	if (chunk)
		return chunk;

	chunk = kcalloc(CHUNK_ENTRIES, sizeof(*chunk), gfp);
	/* Another adapter may have inserted this chunk meanwhile. */
	if (chunk && xa_insert(&table->chunks, number, chunk, gfp))
		kfree(chunk);
	return xa_load(&table->chunks, number);
}

/* Returns the queue's entry, or NULL if there is no memory. */
struct shca_scan_entry *shca_scan_add(struct shca_scan_table *table, struct shca_obj *queue,
				      const __be32 *record, gfp_t gfp)
{
	int index = ida_alloc(&table->indices, gfp);
	struct shca_scan_entry *entry;

	if (index < 0)
		return NULL;

	entry = get_chunk(table, index / CHUNK_ENTRIES, gfp);
	if (!entry) {
		ida_free(&table->indices, index);
		return NULL;
	}

	entry += index % CHUNK_ENTRIES;
	spin_lock(&table->lock);
	*entry = (struct shca_scan_entry) { .record = record, .index = index, .queue = queue };
	spin_unlock(&table->lock);
	return entry;
}

/* When this returns, no scan reads the record. Does nothing for NULL. */
void shca_scan_remove(struct shca_scan_table *table, struct shca_scan_entry *entry)
{
	if (!entry)
		return;

	spin_lock(&table->lock);
	entry->record = NULL;
	spin_unlock(&table->lock);
	ida_free(&table->indices, entry->index);
}

/**
 * shca_scan_next() - look for a record that has changed, up to the end of one chunk
 * @table: the table
 * @cursor: where to begin, and receives where to go on. That is 0 at the end of the table.
 *
 * Return: the record's queue with a reference, or NULL.
 */
struct shca_obj *shca_scan_next(struct shca_scan_table *table, u32 *cursor)
{
	unsigned long number = *cursor / CHUNK_ENTRIES;
	struct shca_scan_entry *chunk = xa_find(&table->chunks, &number, ULONG_MAX, XA_PRESENT);
	struct shca_obj *queue = NULL;
	u32 i;

	if (!chunk) {
		*cursor = 0;
		return NULL;
	}

	spin_lock(&table->lock);
	for (i = *cursor % CHUNK_ENTRIES; i < CHUNK_ENTRIES && !queue; i++) {
		struct shca_scan_entry *entry = &chunk[i];
		__be32 value;

		if (!entry->record)
			continue;
		value = READ_ONCE(*entry->record);
		if (value != READ_ONCE(entry->seen) && shca_obj_tryget(entry->queue)) {
			WRITE_ONCE(entry->seen, value);
			queue = entry->queue;
		}
	}
	spin_unlock(&table->lock);
	*cursor = number * CHUNK_ENTRIES + i;
	return queue;
}
