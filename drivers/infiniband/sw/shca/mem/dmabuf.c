// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The backing of a dma-buf.
 */
#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/module.h>

#include "core/feature.h"
#include "mem/dmabuf.h"

/**
 * DOC: dma-buf
 *
 * The adapter attaches to a dma-buf on behalf of its parent device, and maps the buffer for DMA.
 * The CPU does the adapter's copies, so the adapter asks the exporter for system memory, and
 * translates the DMA addresses back to kernel addresses.
 *
 * An MR does not pin the buffer. When the exporter announces a move, the backing waits for the
 * accesses in flight and drops its mapping. The next access is a page fault, and the worker maps
 * the buffer again. A DEVX umem pins the buffer, because it can hold rings.
 */

/**
 * struct dmabuf - the backing of a range of a dma-buf
 * @backing: the common part of all backings
 * @attachment: the attachment to the dma-buf, which holds references to it and to the importer
 * @table: the mapping of the whole dma-buf, or NULL; protected by the dma-buf's reservation lock
 * @mem: the range
 * @first_page: the index in the dma-buf of the page at which the range starts
 * @nr_pages: the number of @pages
 * @is_pinned: the exporter may not move the buffer
 * @is_present: @pages is valid; changed under both the reservation lock and the backing's lock
 * @pages: the kernel address of each page of the range
 */
struct dmabuf {
	struct shca_backing backing;
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	struct shca_mem mem;
	size_t first_page;
	size_t nr_pages;
	bool is_pinned;
	bool is_present;
	void *pages[];
};

static struct dmabuf *dmabuf_of(struct shca_backing *backing)
{
	return container_of(backing, struct dmabuf, backing);
}

static bool dmabuf_resolve(struct shca_backing *backing, const struct shca_range *range,
			   shca_page_fn *visit, void *context)
{
	struct dmabuf *buffer = dmabuf_of(backing);
	u64 at = buffer->mem.start + range->offset, end = at + range->length;
	bool is_present;

	shca_backing_read_lock(backing);
	is_present = buffer->is_present;
	while (is_present && at < end) {
		u32 piece = min_t(u64, end - at, PAGE_SIZE - offset_in_page(at));

		visit(context, buffer->pages[PFN_DOWN(at)], offset_in_page(at), piece);
		at += piece;
	}
	read_unlock(&backing->lock);
	return is_present;
}

/* Returns only when no access that saw the previous value is in flight. */
static void set_present(struct dmabuf *buffer, bool is_present)
{
	dma_resv_assert_held(buffer->attachment->dmabuf->resv);

	shca_backing_write_lock(&buffer->backing);
	buffer->is_present = is_present;
	write_unlock(&buffer->backing.lock);
}

static void unmap(struct dmabuf *buffer)
{
	set_present(buffer, false);
	if (buffer->table)
		dma_buf_unmap_attachment(buffer->attachment, no_free_ptr(buffer->table),
					 DMA_BIDIRECTIONAL);
}

/* Fills in the list of pages. Returns false unless the CPU can reach each page of the range. */
static bool list_pages(struct dmabuf *buffer)
{
	size_t i, skip = buffer->first_page, count = 0;
	struct scatterlist *sg;
	unsigned int n;

	for_each_sgtable_dma_sg(buffer->table, sg, n) {
		size_t nr_pages = PFN_UP(sg_dma_len(sg));

		if (offset_in_page(sg_dma_address(sg) | sg_dma_len(sg)))
			return false;

		for (i = skip; i < nr_pages && count < buffer->nr_pages; i++) {
			buffer->pages[count] = shca_dma_to_virt(buffer->attachment->dev,
								sg_dma_address(sg) + i * PAGE_SIZE);
			if (!buffer->pages[count++])
				return false;
		}
		skip -= min(skip, nr_pages);
		cond_resched();
	}
	return count == buffer->nr_pages;
}

static int map(struct dmabuf *buffer)
{
	struct sg_table *table = dma_buf_map_attachment(buffer->attachment, DMA_BIDIRECTIONAL);
	long left;

	if (IS_ERR(table))
		return PTR_ERR(table);

	buffer->table = table;
	/* The exporter may still be copying the data to these pages. */
	left = dma_resv_wait_timeout(buffer->attachment->dmabuf->resv, DMA_RESV_USAGE_KERNEL, false,
				     MAX_SCHEDULE_TIMEOUT);
	if (left <= 0 || !list_pages(buffer)) {
		unmap(buffer);
		return -EFAULT;
	}
	set_present(buffer, true);
	return 0;
}

static int dmabuf_fault_in(struct shca_backing *backing, const struct shca_range *range,
			   atomic64_t *counter)
{
	struct dmabuf *buffer = dmabuf_of(backing);
	struct dma_resv *reservation = buffer->attachment->dmabuf->resv;
	int err = 0;

	dma_resv_lock(reservation, NULL);
	if (!buffer->is_present) {
		err = map(buffer);
		if (!err)
			atomic64_add(buffer->nr_pages, counter);
	}
	dma_resv_unlock(reservation);
	return !err || err == -ENOMEM ? err : -EFAULT;
}

/* The exporter holds the reservation lock, and moves the pages after this has returned. */
static void dmabuf_invalidate(struct dma_buf_attachment *attachment)
{
	struct dmabuf *buffer = attachment->importer_priv;

	if (!buffer->is_present || buffer->is_pinned)
		return;

	unmap(buffer);
	atomic64_add(buffer->nr_pages, &buffer->backing.counters[SHCA_PAGE_INVALIDATIONS]);
}

static void dmabuf_release(struct work_struct *work)
{
	struct dmabuf *buffer = container_of(work, struct dmabuf, backing.release);
	struct dma_buf *exported = buffer->attachment->dmabuf;
	struct device *importer = buffer->attachment->dev;

	dma_resv_lock(exported->resv, NULL);
	unmap(buffer);
	if (buffer->is_pinned)
		dma_buf_unpin(buffer->attachment);
	dma_resv_unlock(exported->resv);

	dma_buf_detach(exported, buffer->attachment);
	dma_buf_put(exported);
	put_device(importer);
	kvfree(buffer);
}

static const struct shca_backing_ops dmabuf_ops = {
	.resolve = dmabuf_resolve,
	.fault_in = dmabuf_fault_in,
	.release = dmabuf_release,
};

/* Without allow_peer2peer, a GPU's driver moves the buffer to system memory for us. */
static const struct dma_buf_attach_ops attach_ops = { .invalidate_mappings = dmabuf_invalidate };

static struct dmabuf *attach(struct dma_buf *exported, struct device *importer, u64 offset,
			     u64 length)
{
	size_t nr_pages = PFN_UP(offset + length) - PFN_DOWN(offset);
	struct dma_buf_attachment *attachment;
	struct dmabuf *buffer;

	buffer = kvzalloc(struct_size(buffer, pages, nr_pages), SHCA_GFP_CALLER);
	if (!buffer)
		return ERR_PTR(-ENOMEM);

	shca_backing_init(&buffer->backing, &dmabuf_ops);
	buffer->first_page = PFN_DOWN(offset);
	buffer->nr_pages = nr_pages;
	buffer->mem = shca_mem_of(buffer->pages, PAGE_SHIFT, length);
	buffer->mem.start = offset_in_page(offset);
	buffer->mem.writable = true;

	attachment = dma_buf_dynamic_attach(exported, importer, &attach_ops, buffer);
	if (IS_ERR(attachment)) {
		kvfree(buffer);
		return ERR_CAST(attachment);
	}
	buffer->attachment = attachment;
	get_dma_buf(exported);
	get_device(importer);
	return buffer;
}

/* As mlx5_ib does, map at once, so that the registration fails if the exporter cannot serve us. */
static int map_first(struct dmabuf *buffer, bool pins)
{
	struct dma_resv *reservation = buffer->attachment->dmabuf->resv;
	int err;

	dma_resv_lock(reservation, NULL);
	err = pins ? dma_buf_pin(buffer->attachment) : 0;
	buffer->is_pinned = pins && !err;
	err = err ?: map(buffer);
	dma_resv_unlock(reservation);
	return err;
}

/**
 * shca_prepare_dmabuf() - create the backing for a command that names a dma-buf
 * @cmd: the command, which receives the backing in @cmd->prepared
 * @fields: the command's struct mlx5_ifc_shca_dmabuf_bits
 * @offset: the offset of the memory in the dma-buf
 * @length: the length of the memory in bytes
 * @pins: the exporter may not move the buffer while the backing exists
 *
 * An exporter can take long, so the adapter's lock must not be held.
 *
 * Return: 0, or the syndrome with which the command is refused.
 */
enum shca_syndrome shca_prepare_dmabuf(struct shca_command *cmd, const void *fields, u64 offset,
				       u64 length, bool pins)
{
	struct dma_buf *exported = (void *)(uintptr_t)MLX5_GET64(shca_dmabuf, fields, dmabuf);
	struct device *importer = (void *)(uintptr_t)MLX5_GET64(shca_dmabuf, fields, importer);
	struct dmabuf *buffer;
	int err;

	lockdep_assert_not_held(&cmd->hca->lock);

	if (shca_require(cmd, SHCA_FEATURE_DMABUF))
		return cmd->why.syndrome;
	if (!length || offset > exported->size || length > exported->size - offset)
		return shca_refuse(cmd, UMEM_RANGE,
				   "%llu bytes at offset %llu are not a part of the dma-buf's %zu bytes",
				   length, offset, exported->size);

	buffer = attach(exported, importer, offset, length);
	err = PTR_ERR_OR_ZERO(buffer) ?: map_first(buffer, pins);
	if (!err) {
		cmd->prepared = &buffer->backing;
		return 0;
	}

	if (!IS_ERR(buffer))
		shca_backing_destroy(&buffer->backing);
	if (err == -ENOMEM)
		return shca_refuse(cmd, NO_MEMORY, "no memory to map the dma-buf");
	return shca_refuse(cmd, FIELD,
			   "the exporter %s cannot %s its dma-buf in system memory (error %d)",
			   exported->exp_name, pins ? "pin" : "map", -err);
}

/* Returns the pages of a backing that pins its dma-buf. They stay until it is destroyed. */
struct shca_mem shca_pinned_dmabuf_mem(struct shca_backing *backing)
{
	return dmabuf_of(backing)->mem;
}

SHCA_IMPORT_NS(DMA_BUF);
