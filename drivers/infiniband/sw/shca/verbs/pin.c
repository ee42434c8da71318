// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Pinning user memory, and listing its pages for the device.
 */
#include <linux/mlx5/device.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "compat/rdma_core.h"
#include "core/share.h"
#include "verbs/pin.h"

/* The page sizes that a umem can have. The offset into the first page must fit in 32 bits. */
#define PAGE_SIZES	GENMASK(MLX5_MAX_PAGE_SHIFT, PAGE_SHIFT)

/* The longest range that pin_short() takes. Longer ones can gain from a list of huge pages. */
#define MAX_SHORT	SZ_512K

/* Allocates the record of a range, with room for two lists of @count pages after it. */
static struct shca_ib_pinned *alloc_pinned(u64 address, u64 length, int access, size_t count)
{
	struct shca_ib_pinned *pinned;

	pinned = kmalloc(struct_size(pinned, short_pages, 2 * count), SHCA_GFP_CALLER);
	if (pinned)
		*pinned = (struct shca_ib_pinned) {
			.mm = current->mm,
			.address = address,
			.length = length,
			.offset = offset_in_page(address),
			.shift = PAGE_SHIFT,
			.writable = ib_access_writable(access),
			.pages = (void **)&pinned->short_pages[count],
		};
	return pinned;
}

/* Lists the pages of @umem with the largest page size that fits, so huge pages are not split. */
static struct shca_ib_pinned *list_pages(struct ib_umem *umem, int access)
{
	unsigned long size = ib_umem_find_best_pgsz(umem, PAGE_SIZES, umem->address);
	struct shca_ib_pinned *pinned;
	struct ib_block_iter iter;
	size_t i, count;

	if (!size)
		return ERR_PTR(-EINVAL);

	count = ib_umem_num_dma_blocks(umem, size);
	pinned = alloc_pinned(umem->address, umem->length, access, 0);
	if (!pinned)
		return ERR_PTR(-ENOMEM);

	pinned->pages = kvmalloc_array(count, sizeof(*pinned->pages), SHCA_GFP_CALLER);
	if (!pinned->pages) {
		kfree(pinned);
		return ERR_PTR(-ENOMEM);
	}

	pinned->umem = umem;
	pinned->offset = ib_umem_dma_offset(umem, size);
	pinned->shift = ilog2(size);
	shca_umem_walk_start(&iter, umem, size);
	for (i = 0; i < count; i++)
		pinned->pages[i] = ib_virt_dma_to_ptr(shca_umem_walk_next(&iter));
	return pinned;
}

/* Like shca_ib_pin(), but the result always has a struct ib_umem. */
struct shca_ib_pinned *shca_ib_pin_umem(struct ib_device *ibdev, u64 address, u64 length,
					int access)
{
	struct ib_umem *umem = ib_umem_get_va(ibdev, address, length, access);
	struct shca_ib_pinned *pinned;

	if (IS_ERR(umem))
		return ERR_CAST(umem);

	pinned = list_pages(umem, access);
	if (IS_ERR(pinned))
		ib_umem_release(umem);
	return pinned;
}

/* Counts @count more pinned pages against the caller's RLIMIT_MEMLOCK, or returns false. */
static bool charge(size_t count)
{
	u64 total = atomic64_add_return(count, &current->mm->pinned_vm);

	if (total <= PFN_DOWN(rlimit(RLIMIT_MEMLOCK)) || capable(CAP_IPC_LOCK))
		return true;

	atomic64_sub(count, &current->mm->pinned_vm);
	return false;
}

/*
 * Kernels differ in how a pin for reading deals with a page that is shared copy-on-write. An
 * anonymous page is the process's own once it is pinned, and all other pages are left to the RDMA
 * core.
 */
static bool are_anonymous(struct page **pages, int count)
{
	while (count--)
		if (!folio_test_anon(page_folio(pages[count])))
			return false;
	return true;
}

/* Pins all the pages of a short range and lists them, or returns false. */
static bool pin_short(struct shca_ib_pinned *pinned, int count)
{
	unsigned int flags = FOLL_LONGTERM | (pinned->writable ? FOLL_WRITE : 0);
	struct page **pages = pinned->short_pages;
	int i, got;

	if (!can_do_mlock() || !charge(count))
		return false;

	got = pin_user_pages_fast(pinned->address & PAGE_MASK, count, flags, pages);
	if (got != count || (!pinned->writable && !are_anonymous(pages, count))) {
		unpin_user_pages(pages, max(got, 0));
		atomic64_sub(count, &pinned->mm->pinned_vm);
		return false;
	}

	mmgrab(pinned->mm);
	for (i = 0; i < count; i++)
		pinned->pages[i] = page_address(pages[i]);
	return true;
}

static void unpin_short(struct shca_ib_pinned *pinned)
{
	size_t count = shca_ib_count_pages(pinned->address, pinned->length);

	unpin_user_pages_dirty_lock(pinned->short_pages, count, pinned->writable);
	atomic64_sub(count, &pinned->mm->pinned_vm);
	mmdrop(pinned->mm);
}

/**
 * shca_ib_pin() - pin a range of the caller's memory
 * @ibdev: the RDMA device
 * @address: the address of the first byte
 * @length: the length in bytes; not 0
 * @access: the verbs access flags, which decide whether the pages are pinned for writing
 *
 * For a short range, building the scatterlist of a struct ib_umem costs as much as pinning does,
 * and shca has no use for a scatterlist. So shca pins such a range itself. If that fails for any
 * reason, the RDMA core tries again, so that the error is always the one that a card's driver gets.
 *
 * Return: the pinned memory, or an error pointer.
 */
struct shca_ib_pinned *shca_ib_pin(struct ib_device *ibdev, u64 address, u64 length, int access)
{
	if (length <= MAX_SHORT) {
		size_t count = shca_ib_count_pages(address, length);
		struct shca_ib_pinned *pinned = alloc_pinned(address, length, access, count);

		if (pinned && pin_short(pinned, count))
			return pinned;
		kfree(pinned);
	}
	return shca_ib_pin_umem(ibdev, address, length, access);
}

void shca_ib_unpin(struct shca_ib_pinned *pinned)
{
	if (pinned->umem) {
		ib_umem_release(pinned->umem);
		kvfree(pinned->pages);
	} else {
		unpin_short(pinned);
	}
	kfree(pinned);
}
