/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Pinned user memory.
 */
#ifndef SHCA_PIN_H
#define SHCA_PIN_H

#include <rdma/ib_umem.h>

/**
 * struct shca_ib_pinned - a pinned range of a process's memory
 * @umem: the RDMA core's record of the pages, or NULL if shca has pinned them itself
 * @mm: the address space that the pages are charged to
 * @address: the address of the first byte in the process
 * @length: the length in bytes
 * @offset: the offset of the first byte in the first of @pages
 * @shift: log2 of the size of each of @pages, which may be huge pages
 * @writable: the pages are pinned for writing
 * @pages: the kernel address of each page. The device reads this list while it uses the memory.
 * @short_pages: the pages that shca has pinned itself. @pages then follows in the same allocation.
 */
struct shca_ib_pinned {
	struct ib_umem *umem;
	struct mm_struct *mm;
	u64 address;
	u64 length;
	u32 offset;
	u8 shift;
	bool writable;
	void **pages;
	struct page *short_pages[];
};

struct shca_ib_pinned *shca_ib_pin_umem(struct ib_device *ibdev, u64 address, u64 length,
					int access);
struct shca_ib_pinned *shca_ib_pin(struct ib_device *ibdev, u64 address, u64 length, int access);
void shca_ib_unpin(struct shca_ib_pinned *pinned);

/* Returns how many pages of PAGE_SIZE a range touches. */
static inline size_t shca_ib_count_pages(u64 address, u64 length)
{
	return PFN_UP(offset_in_page(address) + length);
}

#endif /* SHCA_PIN_H */
