// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The backing of an on-demand region.
 */
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "core/share.h"
#include "core/span.h"
#include "mem/backing.h"

/**
 * DOC: On-demand paging
 *
 * An on-demand region pins no pages. Its backing keeps a mirror of a part of the process's page
 * tables. A worker adds a page to the mirror by faulting the page in, as an access by the process
 * would. The page stays in the mirror until the kernel changes its mapping. An MMU notifier then
 * removes the page, and waits for the accesses in flight.
 *
 * Writeback and fork() write-protect pages through the same notifier. The next write by the device
 * therefore faults, and marks the page dirty again.
 *
 * An implicit region is an on-demand region that covers all user addresses.
 */

#define MAX_PAGES	(DIV_ROUND_UP(SHCA_MAX_BURST, PAGE_SIZE) + 1)

/*
 * A mirror entry is an XArray value that holds the page's PFN, shifted left by one, and this bit.
 */
#define WRITABLE	BIT(0)

/**
 * struct odp - the backing of an on-demand region
 * @backing: the common part of all backings
 * @notifier: reports changes to the mappings in the region's address range
 * @start: the user address of the region's first byte
 * @pages: the mirror of the page tables, indexed by virtual page number
 */
struct odp {
	struct shca_backing backing;
	struct mmu_interval_notifier notifier;
	u64 start;
	struct xarray pages;
};

static struct odp *odp_of(struct shca_backing *backing)
{
	return container_of(backing, struct odp, backing);
}

static struct page *find_page(struct odp *odp, unsigned long index, bool writes)
{
	void *entry = xa_load(&odp->pages, index);

	if (!entry || (writes && !(xa_to_value(entry) & WRITABLE)))
		return NULL;
	return pfn_to_page(xa_to_value(entry) >> 1);
}

static bool odp_resolve(struct shca_backing *backing, const struct shca_range *range,
			shca_page_fn *visit, void *context)
{
	struct odp *odp = odp_of(backing);
	u64 address = odp->start + range->offset, end = address + range->length;
	unsigned int i, count = PFN_UP(end) - PFN_DOWN(address);
	struct page *pages[MAX_PAGES];
	bool is_there = true;

	shca_backing_read_lock(backing);
	for (i = 0; is_there && i < count; i++) {
		pages[i] = find_page(odp, PFN_DOWN(address) + i, range->writes);
		is_there = pages[i];
	}
	for (i = 0; is_there && i < count; i++) {
		u32 piece = min_t(u64, end - address, PAGE_SIZE - offset_in_page(address));

		visit(context, page_address(pages[i]), offset_in_page(address), piece);
		address += piece;
	}
	read_unlock(&backing->lock);
	return is_there;
}

static bool odp_invalidate(struct mmu_interval_notifier *notifier,
			   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct odp *odp = container_of(notifier, struct odp, notifier);
	unsigned long index;
	void *entry;

	shca_backing_write_lock(&odp->backing);
	mmu_interval_set_seq(notifier, sequence);
	write_unlock(&odp->backing.lock);

	xa_for_each_range(&odp->pages, index, entry, PFN_DOWN(range->start),
			  PFN_DOWN(range->end - 1)) {
		if (xa_erase(&odp->pages, index))
			atomic64_inc(&odp->backing.counters[SHCA_PAGE_INVALIDATIONS]);
		if (mmu_notifier_range_blockable(range))
			cond_resched();
	}

	/* Wait for the accesses that looked up these pages before they were erased. */
	shca_backing_write_lock(&odp->backing);
	write_unlock(&odp->backing.lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = odp_invalidate };

/*
 * Faults in one page and adds it to the mirror. Returns -EAGAIN if the mapping has changed
 * meanwhile, which also happens when this fault itself breaks copy-on-write.
 */
static int enter_page(struct odp *odp, unsigned long index, unsigned int gup_flags)
{
	unsigned long writable = gup_flags & FOLL_WRITE ? WRITABLE : 0;
	unsigned long sequence = mmu_interval_read_begin(&odp->notifier);
	struct mm_struct *mm = odp->notifier.mm;
	int err = -EAGAIN, is_locked = 1;
	struct page *page;
	long count;

	/* get_user_pages_remote() may drop mmap_lock while it waits for file I/O. */
	mmap_read_lock(mm);
	count = get_user_pages_remote(mm, index << PAGE_SHIFT, 1, gup_flags, &page, &is_locked);
	if (is_locked)
		mmap_read_unlock(mm);
	if (count != 1)
		return count == -ENOMEM ? -ENOMEM : -EFAULT;

	if (xa_reserve(&odp->pages, index, SHCA_GFP_CALLER)) {
		put_page(page);
		return -ENOMEM;
	}

	shca_backing_write_lock(&odp->backing);
	if (!mmu_interval_read_retry(&odp->notifier, sequence))
		err = xa_err(xa_store(&odp->pages, index,
				      xa_mk_value(page_to_pfn(page) << 1 | writable),
				      GFP_NOWAIT | __GFP_NOWARN));
	write_unlock(&odp->backing.lock);
	if (err)
		xa_release(&odp->pages, index);
	put_page(page);
	return err;
}

/* Adds a page that the CPU can access, with the CPU's permissions. Other pages are no error. */
static int enter_resident_page(struct odp *odp, unsigned long index, atomic64_t *counter)
{
	int err = enter_page(odp, index, FOLL_NOFAULT | FOLL_WRITE);

	if (err == -EFAULT)
		err = enter_page(odp, index, FOLL_NOFAULT);
	if (!err)
		atomic64_inc(counter);
	return err == -EFAULT ? 0 : err;
}

static int fault_in_page(struct odp *odp, unsigned long index, const struct shca_range *range,
			 atomic64_t *counter)
{
	unsigned int gup_flags = range->writes ? FOLL_WRITE : 0;
	int err;

	if (find_page(odp, index, range->writes))
		return 0;
	if (range->only_resident)
		return enter_resident_page(odp, index, counter);

	err = enter_page(odp, index, gup_flags);
	if (err == -EAGAIN)
		err = enter_page(odp, index, gup_flags);
	if (!err)
		atomic64_inc(counter);
	return err;
}

static int odp_fault_in(struct shca_backing *backing, const struct shca_range *range,
			atomic64_t *counter)
{
	struct odp *odp = odp_of(backing);
	u64 address = odp->start + range->offset;
	unsigned long index, end = PFN_UP(address + range->length);
	struct mm_struct *mm = odp->notifier.mm;
	struct mem_cgroup *own, *previous;
	int err = 0;

	if (!mmget_not_zero(mm))
		return -EFAULT;

	/* Charge the mirror to the process's memory cgroup, like the process's page tables. */
	own = get_mem_cgroup_from_mm(mm);
	previous = set_active_memcg(own);
	for (index = PFN_DOWN(address); index < end && !err; index++)
		err = fault_in_page(odp, index, range, counter);
	set_active_memcg(previous);
	mem_cgroup_put(own);
	mmput(mm);
	return err;
}

static void odp_release(struct work_struct *work)
{
	struct odp *odp = container_of(work, struct odp, backing.release);

	mmu_interval_notifier_remove(&odp->notifier);
	xa_destroy(&odp->pages);
	kfree(odp);
}

static const struct shca_backing_ops odp_ops = {
	.resolve = odp_resolve,
	.fault_in = odp_fault_in,
	.release = odp_release,
};

/*
 * Creates a backing for a range of the current process. The range need not be mapped yet, but the
 * caller must have checked that it is a non-empty range of user addresses. Returns NULL if memory
 * runs out or a signal interrupts the registration of the MMU notifier.
 */
struct shca_backing *shca_odp_create(u64 start, u64 length)
{
	struct odp *odp = kzalloc(sizeof(*odp), SHCA_GFP_CALLER);

	if (!odp)
		return NULL;

	shca_backing_init(&odp->backing, &odp_ops);
	odp->start = start;
	xa_init_flags(&odp->pages, XA_FLAGS_ACCOUNT);
	if (!mmu_interval_notifier_insert(&odp->notifier, current->mm, start & PAGE_MASK,
					  PAGE_ALIGN(start + length) - (start & PAGE_MASK),
					  &notifier_ops))
		return &odp->backing;
	kfree(odp);
	return NULL;
}
