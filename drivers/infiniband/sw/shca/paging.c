// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The cache of an on-demand region's pages, and the worker that fills it.
 */
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "compat.h"
#include "paging.h"
#include "share.h"

/* Beyond either limit, a region gives up what it has before it gets more. */
#define MAX_CACHED	4096
#define MAX_IN_ALL	(totalram_pages() / 16)
#define LIFETIME	HZ

/* An entry is a pinned page, or a value for one that could not be. This marks both alike. */
#define FOR_WRITING	XA_MARK_1

/**
 * struct shca_paging - an on-demand region
 * @notifier: its range in the process
 * @start: the address of its first byte
 * @fetch: pins the pages that are wanted
 * @expiry: empties the cache
 * @lock: guards the rest, and is held while a page is accessed
 * @cache: by the page's number in the process
 * @count: its entries
 * @first: the first page that is wanted
 * @wanted: how many are; 0 for none
 * @wants_to_write: they are to be pinned for writing
 */
struct shca_paging {
	struct mmu_interval_notifier notifier;
	u64 start;
	struct work_struct fetch;
	struct delayed_work expiry;

	spinlock_t lock; /* a leaf, which reclaim takes too */
	struct xarray cache;
	unsigned int count;
	unsigned long first;
	unsigned int wanted;
	bool wants_to_write;
};

static atomic_long_t cached_in_all;

static void evict(struct shca_paging *paging, unsigned long first, unsigned long last)
{
	unsigned long index;
	void *entry;

	lockdep_assert_held(&paging->lock);

	xa_for_each_range(&paging->cache, index, entry, first, last) {
		/* The page's lock may be held by whoever is taking it away. */
		if (!xa_is_value(entry) && xa_get_mark(&paging->cache, index, FOR_WRITING))
			set_page_dirty(entry);
		if (!xa_is_value(entry))
			unpin_user_page(entry);
		xa_erase(&paging->cache, index);
		paging->count--;
		atomic_long_dec(&cached_in_all);
	}
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct shca_paging *paging = container_of(notifier, struct shca_paging, notifier);

	spin_lock(&paging->lock);
	mmu_interval_set_seq(notifier, sequence);
	evict(paging, PFN_DOWN(range->start), PFN_DOWN(range->end - 1));
	spin_unlock(&paging->lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

static void empty(struct shca_paging *paging)
{
	spin_lock(&paging->lock);
	evict(paging, 0, ULONG_MAX);
	spin_unlock(&paging->lock);
}

static void shca_paging_expire(struct work_struct *work)
{
	empty(container_of(work, struct shca_paging, expiry.work));
}

/* A fault in a file can wait for ever, whatever its flags say. */
static unsigned int fault_flags(struct vm_area_struct *vma)
{
	if (vma && (vma_is_anonymous(vma) || is_vm_hugetlb_page(vma) ||
		    (vma->vm_file && shmem_mapping(vma->vm_file->f_mapping))))
		return FOLL_NOWAIT;
	return FOLL_NOFAULT;
}

/* The page, a value if it cannot be had, or NULL if it cannot be had yet */
static void *pin(struct mm_struct *mm, unsigned long index, bool writes)
{
	struct page *page;
	long pinned = 0;

	if (!mmget_not_zero(mm))
		return xa_mk_value(0);
	if (mmap_read_trylock(mm)) {
		unsigned int flags = fault_flags(vma_lookup(mm, index << PAGE_SHIFT));

		pinned = pin_user_pages_remote(mm, index << PAGE_SHIFT, 1,
					       flags | (writes ? FOLL_WRITE : 0), &page, NULL);
		mmap_read_unlock(mm);
	}
	mmput_async(mm);

	if (pinned < 0)
		return xa_mk_value(0);
	return pinned ? page : NULL;
}

/* Returns false if the mapping has changed meanwhile, as it does when the fault copies a page. */
static bool fetch_page(struct shca_paging *paging, unsigned long index, bool writes)
{
	unsigned long sequence = mmu_interval_read_begin(&paging->notifier);
	void *entry = pin(paging->notifier.mm, index, writes);
	bool is_current, is_stored = false;

	if (!entry)
		return true;

	spin_lock(&paging->lock);
	is_current = !mmu_interval_read_retry(&paging->notifier, sequence);
	if (is_current) {
		evict(paging, index, index);
		is_stored = !xa_insert(&paging->cache, index, entry, GFP_NOWAIT | __GFP_NOWARN);
	}
	if (is_stored && writes)
		xa_set_mark(&paging->cache, index, FOR_WRITING);
	paging->count += is_stored;
	atomic_long_add(is_stored, &cached_in_all);
	spin_unlock(&paging->lock);

	if (!is_stored && !xa_is_value(entry))
		unpin_user_page(entry);
	return is_current;
}

/* What it does not get, the access that is tried again asks for again. */
static void shca_paging_fetch(struct work_struct *work)
{
	struct shca_paging *paging = container_of(work, struct shca_paging, fetch);
	unsigned long index, end;
	bool writes;

	spin_lock(&paging->lock);
	index = paging->first;
	end = index + paging->wanted;
	writes = paging->wants_to_write;
	paging->wanted = 0;
	if (paging->count >= MAX_CACHED || atomic_long_read(&cached_in_all) >= MAX_IN_ALL)
		evict(paging, 0, ULONG_MAX);
	spin_unlock(&paging->lock);

	for (; index < end; index++)
		if (!fetch_page(paging, index, writes))
			fetch_page(paging, index, writes);
	queue_delayed_work(system_dfl_wq, &paging->expiry, LIFETIME);
}

/* For a range of the current process, which need not be mapped yet */
struct shca_paging *shca_paging_create(u64 start, u64 length)
{
	struct shca_paging *paging;
	int err;

	if (!length || start >= TASK_SIZE_MAX || length > TASK_SIZE_MAX - start)
		return ERR_PTR(-EINVAL);

	paging = kzalloc(sizeof(*paging), SHCA_GFP_CALLER);
	if (!paging)
		return ERR_PTR(-ENOMEM);

	paging->start = start;
	spin_lock_init(&paging->lock);
	xa_init(&paging->cache);
	INIT_WORK(&paging->fetch, shca_paging_fetch);
	INIT_DELAYED_WORK(&paging->expiry, shca_paging_expire);
	err = mmu_interval_notifier_insert(&paging->notifier, current->mm, start & PAGE_MASK,
					   PAGE_ALIGN(start + length) - (start & PAGE_MASK),
					   &notifier_ops);
	if (!err)
		return paging;
	kfree(paging);
	return ERR_PTR(err);
}

/* No key names it any more. Does nothing for NULL. */
void shca_paging_destroy(struct shca_paging *paging)
{
	if (!paging)
		return;

	cancel_work_sync(&paging->fetch);
	cancel_delayed_work_sync(&paging->expiry);
	empty(paging);
	mmu_interval_notifier_remove(&paging->notifier);
	kfree(paging);
}

static enum shca_presence find(struct shca_paging *paging, unsigned long index, unsigned long last,
			       bool writes)
{
	for (; index <= last; index++) {
		bool for_writing = xa_get_mark(&paging->cache, index, FOR_WRITING);
		void *entry = xa_load(&paging->cache, index);

		/* A failure is told once, since the page may be mapped later. */
		if (xa_is_value(entry) && (writes || !for_writing)) {
			evict(paging, index, last);
			return SHCA_UNMAPPED;
		}
		if (entry && !xa_is_value(entry) && (for_writing || !writes))
			continue;

		paging->first = index;
		paging->wanted = last - index + 1;
		paging->wants_to_write = writes;
		queue_work(system_dfl_wq, &paging->fetch);
		return SHCA_ASKED_FOR;
	}
	return SHCA_PRESENT;
}

/**
 * shca_paging_visit() - access a part of the region, if all of that is there
 * @paging: the region
 * @offset: where in it
 * @length: how many bytes, at least one and at most a burst
 * @writes: what the access does
 * @visit: gets the bytes of each page in turn
 * @context: for @visit
 *
 * Return: whether it was there. If not, nothing has been visited.
 */
enum shca_presence shca_paging_visit(struct shca_paging *paging, u64 offset, u32 length,
				     bool writes,
				     shca_page_fn *visit, void *context)
{
	u64 address = paging->start + offset, end = address + length;
	enum shca_presence presence;
	u32 piece;

	spin_lock(&paging->lock);
	presence = find(paging, PFN_DOWN(address), PFN_DOWN(end - 1), writes);
	for (; presence == SHCA_PRESENT && address < end; address += piece) {
		piece = min(end - address, (u64)PAGE_SIZE - offset_in_page(address));
		visit(context, page_address(xa_load(&paging->cache, PFN_DOWN(address))),
		      offset_in_page(address), piece);
	}
	spin_unlock(&paging->lock);
	return presence;
}
