// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Watching the address range from which a checked process has pinned a umem.
 */
#include <linux/pagemap.h>
#include <linux/sched/mm.h>

#include "core/share.h"
#include "core/workqueue.h"
#include "mem/mapping.h"

/* The worker gives way to other mappings after this many pages. */
#define PAGES_PER_RUN	4096

static unsigned long index_of(const struct shca_mapping *mapping, unsigned long address)
{
	return PFN_DOWN(address) - PFN_DOWN(mapping->address);
}

static unsigned long address_of(const struct shca_mapping *mapping, unsigned long index)
{
	return (mapping->address & PAGE_MASK) + (index << PAGE_SHIFT);
}

static struct page *pinned_page(const struct shca_mapping *mapping, unsigned long index)
{
	lockdep_assert_held(&mapping->lock);

	return virt_to_page(shca_mem_at(mapping->mem,
					index ? address_of(mapping, index) - mapping->address : 0));
}

static void report(struct shca_mapping *mapping, const struct shca_stale_use *use)
{
	const struct shca_request *request = &use->request;

	mapping->is_reported = true;
	shca_report_misuse(use->log, &use->subject, use->syndrome, request,
			   "qp 0x%x: %s of %u bytes at 0x%llx uses key 0x%x, whose page at 0x%lx was unmapped or replaced %s",
			   use->subject.id, request->operation, request->length, request->address,
			   use->key, address_of(mapping, use->page),
			   use->syndrome == SHCA_SYND_BUFFER_UNMAPPED ? "after the post" :
									"after it was registered");
}

static bool mapping_invalidate(struct mmu_interval_notifier *notifier,
			       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct shca_mapping *mapping = container_of(notifier, struct shca_mapping, notifier);
	unsigned long first = index_of(mapping, max(range->start, mapping->address));
	unsigned long end = min(index_of(mapping, range->end - 1) + 1, mapping->nr_pages);

	spin_lock(&mapping->lock);
	mmu_interval_set_seq(notifier, sequence);
	/* The worker could no longer tell whether the page had gone when it was used. */
	if (mapping->pending.page >= first && mapping->pending.page < end &&
	    !test_bit(mapping->pending.page, mapping->gone))
		mapping->pending.syndrome = 0;
	if (range->event == MMU_NOTIFY_UNMAP) {
		bitmap_set(mapping->gone, first, end - first);
		WRITE_ONCE(mapping->is_suspect, true);
	} else if (range->event == MMU_NOTIFY_CLEAR && mapping->mem) {
		bitmap_set(mapping->changed, first, end - first);
		WRITE_ONCE(mapping->is_suspect, true);
		queue_delayed_work(shca_mapping_wq, &mapping->verify, 0);
	}
	spin_unlock(&mapping->lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = mapping_invalidate };

/* What a worker has found at an address. It faults no page in, so as not to change the process. */
struct sighting {
	const struct page *page;
	bool is_mapped;
	bool is_anonymous;
};

/* Returns false if mmap_lock is taken. A process can keep that lock for as long as it likes. */
static bool look_at(struct mm_struct *mm, unsigned long address, struct sighting *sighting)
{
	struct vm_area_struct *vma;
	struct page *page;

	if (!mmap_read_trylock(mm))
		return false;

	vma = vma_lookup(mm, address);
	*sighting = (struct sighting) { NULL, vma, vma && vma_is_anonymous(vma) };
	/* The kernel logs a warning if it is asked for an unmapped page just below a stack. */
	if (vma &&
	    get_user_pages_remote(mm, address, 1, FOLL_FORCE | FOLL_NOFAULT, &page, NULL) == 1) {
		sighting->page = page;
		put_page(page);
	}
	mmap_read_unlock(mm);
	return true;
}

static bool has_gone(struct page *pinned, struct sighting sighting)
{
	if (sighting.page || !sighting.is_mapped)
		return sighting.page != pinned;
	/* An attempt to migrate a page locks it, and unmaps it for a moment. */
	if (PageAnon(pinned))
		return !folio_test_locked(page_folio(pinned));
	/* A page of a file comes back at the next fault. */
	return sighting.is_anonymous;
}

/* Looks at one page that needs it. Returns 0, -ENOENT if there is none, or -EBUSY. */
static int verify_one(struct shca_mapping *mapping, unsigned long *index)
{
	unsigned long sequence = mmu_interval_read_begin(&mapping->notifier);
	struct shca_stale_use *pending = &mapping->pending;
	struct sighting sighting;
	unsigned long page;

	spin_lock(&mapping->lock);
	*index = mapping->mem ? find_next_bit(mapping->changed, mapping->nr_pages, *index) :
				mapping->nr_pages;
	page = pending->syndrome ? pending->page : *index;
	spin_unlock(&mapping->lock);
	if (page == mapping->nr_pages)
		return -ENOENT;
	if (!look_at(mapping->notifier.mm, address_of(mapping, page), &sighting))
		return -EBUSY;

	spin_lock(&mapping->lock);
	if (mapping->mem && !mmu_interval_read_retry(&mapping->notifier, sequence)) {
		bool is_gone = has_gone(pinned_page(mapping, page), sighting);

		__clear_bit(page, mapping->changed);
		__assign_bit(page, mapping->gone, is_gone);
		if (pending->syndrome && pending->page == page) {
			if (is_gone)
				report(mapping, pending);
			pending->syndrome = 0;
		}
	}
	spin_unlock(&mapping->lock);
	return 0;
}

static void shca_mapping_verify(struct work_struct *work)
{
	struct shca_mapping *mapping = container_of(work, struct shca_mapping, verify.work);
	unsigned long count, index = 0;
	int err = 0;

	if (!mmget_not_zero(mapping->notifier.mm))
		return;

	for (count = 0; !err && count < PAGES_PER_RUN; count++) {
		err = verify_one(mapping, &index);
		cond_resched();
	}
	mmput_async(mapping->notifier.mm);

	spin_lock(&mapping->lock);
	if (err != -ENOENT && mapping->mem)
		queue_delayed_work(shca_mapping_wq, &mapping->verify, 1);
	spin_unlock(&mapping->lock);
}

static void shca_mapping_release(struct work_struct *work)
{
	struct shca_mapping *mapping = container_of(work, struct shca_mapping, release);

	cancel_delayed_work_sync(&mapping->verify);
	mmu_interval_notifier_remove(&mapping->notifier);
	shca_check_put(mapping->check);
	kvfree(mapping);
}

/*
 * Starts watching a range that the current process has just pinned. Returns NULL if no check covers
 * the process, or if memory runs out. The check then misses how the range is used.
 */
struct shca_mapping *shca_mapping_create(unsigned long address, u64 length)
{
	unsigned long nr_pages = PFN_UP(address + length) - PFN_DOWN(address);
	u32 id = shca_current_check();
	struct shca_mapping *mapping;

	mapping = id ? kvzalloc(struct_size(mapping, gone, 2 * BITS_TO_LONGS(nr_pages)),
				SHCA_GFP_CALLER) : NULL;
	if (!mapping)
		return NULL;

	mapping->check = shca_check_get(id);
	mapping->address = address;
	mapping->nr_pages = nr_pages;
	mapping->changed = mapping->gone + BITS_TO_LONGS(nr_pages);
	INIT_DELAYED_WORK(&mapping->verify, shca_mapping_verify);
	INIT_WORK(&mapping->release, shca_mapping_release);
	spin_lock_init(&mapping->lock);
	if (mapping->check &&
	    !mmu_interval_notifier_insert(&mapping->notifier, current->mm, address & PAGE_MASK,
					  nr_pages << PAGE_SHIFT, &notifier_ops))
		return mapping;

	shca_check_put(mapping->check);
	kvfree(mapping);
	return NULL;
}

/* Gives the mapping the pages of its umem, which stay valid until shca_mapping_destroy(). */
void shca_mapping_attach(struct shca_mapping *mapping, const struct shca_mem *mem)
{
	spin_lock(&mapping->lock);
	mapping->mem = mem;
	spin_unlock(&mapping->lock);
}

/*
 * Frees the mapping on a worker, because removing the notifier can wait for the process. Nothing is
 * reported after this returns. Does nothing if @mapping is NULL.
 */
void shca_mapping_destroy(struct shca_mapping *mapping)
{
	if (!mapping)
		return;

	spin_lock(&mapping->lock);
	mapping->mem = NULL;
	mapping->pending.syndrome = 0;
	spin_unlock(&mapping->lock);
	queue_work(shca_mapping_wq, &mapping->release);
}

/* Reports @use if a page between the user addresses @first and @last has gone. */
void shca_mapping_use(struct shca_mapping *mapping, unsigned long first, unsigned long last,
		      struct shca_stale_use *use)
{
	unsigned long start = index_of(mapping, first), end = index_of(mapping, last) + 1;
	bool is_gone;

	/* A process that exits unmaps everything, also while its last WRs are still running. */
	if (!atomic_read(&mapping->notifier.mm->mm_users))
		return;

	spin_lock(&mapping->lock);
	use->page = find_next_bit(mapping->gone, end, start);
	is_gone = use->page < end;
	/* The program can use a page before the worker has looked at the change to that page. */
	if (!is_gone)
		use->page = find_next_bit(mapping->changed, end, start);
	if (use->page < end && !mapping->is_reported) {
		if (is_gone && PageAnon(pinned_page(mapping, use->page))) {
			report(mapping, use);
		} else if (!mapping->pending.syndrome) {
			mapping->pending = *use;
			queue_delayed_work(shca_mapping_wq, &mapping->verify, 0);
		}
	}
	spin_unlock(&mapping->lock);
}
