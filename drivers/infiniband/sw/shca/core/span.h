/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The device's representation of pinned memory, and the functions that copy data to and from it.
 */
#ifndef SHCA_SPAN_H
#define SHCA_SPAN_H

#include <linux/align.h>
#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/types.h>
#include <asm/barrier.h>

#include "compat/compat.h"

/* The maximum payload of a burst, which is the most that the device copies in one step */
#define SHCA_MAX_BURST	SZ_64K

/* A copy of fewer bytes than this is always a plain memcpy(). */
#define SHCA_COPY_BLOCK	512

/**
 * struct shca_mem - a slice of a list of equally sized pages, such as a umem
 * @pages: the kernel addresses of the pages; whoever has pinned them owns this array
 * @start: the byte offset of the slice from the start of the first page
 * @length: the length of the slice in bytes
 * @page_mask: selects the offset within a page
 * @page_shift: log2 of the page size; the pages may be huge pages
 * @writable: the pages are pinned for writing
 */
struct shca_mem {
	void * const *pages;
	u64 start;
	u64 length;
	u64 page_mask;
	u8 page_shift;
	bool writable;
};

/* Describes the first @length bytes of @pages, for reading. */
static inline struct shca_mem shca_mem_of(void * const *pages, u8 page_shift, u64 length)
{
	return (struct shca_mem) {
		.pages = pages,
		.length = length,
		.page_mask = BIT_ULL(page_shift) - 1,
		.page_shift = page_shift,
	};
}

/**
 * struct shca_span - a range of bytes that has passed all access checks
 * @mem: the umem slice that contains the range, or NULL if the range is in a kernel buffer
 * @offset: the offset of the range in @mem, if @mem is set
 * @bytes: the address of the range, if @mem is NULL
 * @length: the length of the range in bytes, never 0
 * @writes: the range was resolved for writing; set only for a key that has a mapping
 * @is_nested: the range was reached through an indirect key; set together with @writes
 */
struct shca_span {
	const struct shca_mem *mem;
	union {
		u64 offset;
		void *bytes;
	};
	u32 length;
	bool writes;
	bool is_nested;
};

/**
 * struct shca_cursor - a read position in an array of spans
 * @span: the current span
 * @offset: the number of bytes from the start of @span; may point into a later span
 *
 * The array has no terminator. The total length is passed separately, and the reader must not read
 * beyond that length.
 */
struct shca_cursor {
	const struct shca_span *span;
	u32 offset;
};

/* Returns the address of the byte at @offset. Memory is contiguous only to the end of that page. */
static inline void *shca_mem_at(const struct shca_mem *mem, u64 offset)
{
	offset += mem->start;
	return mem->pages[offset >> mem->page_shift] + (offset & mem->page_mask);
}

/* Returns the number of bytes from @offset to the end of its page. */
static inline u64 shca_mem_page_rest(const struct shca_mem *mem, u64 offset)
{
	return (~(mem->start + offset) & mem->page_mask) + 1;
}

static inline bool shca_mem_holds(const struct shca_mem *mem, u64 offset, u64 length)
{
	u64 end;

	return !check_add_overflow(offset, length, &end) && end <= mem->length;
}

static inline struct shca_mem shca_mem_slice(const struct shca_mem *mem, u64 offset, u64 length)
{
	struct shca_mem slice = *mem;

	slice.start += offset;
	slice.length = length;
	return slice;
}

/* Returns @length bytes at @offset in a span of registered memory. */
static inline struct shca_span shca_span_part(const struct shca_span *span, u32 offset, u32 length)
{
	return (struct shca_span) { span->mem, .offset = span->offset + offset, .length = length };
}

/*
 * User programs poll the end of a buffer to detect that a whole message has arrived, so write the
 * end last. The final store is 8 or 4 bytes wide if length and alignment allow, otherwise 1 byte.
 */
static __always_inline void shca_copy_tail_last(void *dst, const void *src, u32 length)
{
	unsigned long end = (unsigned long)dst + length;
	u32 tail = sizeof(u8);

	if (length >= sizeof(u64) && IS_ALIGNED(end, sizeof(u64)))
		tail = sizeof(u64);
	else if (length >= sizeof(u32) && IS_ALIGNED(end, sizeof(u32)))
		tail = sizeof(u32);

	length -= tail;
	if (length)
		memcpy(dst, src, length);
	dst += length;
	src += length;

	/* Pairs with the read barrier in the user program that polls the end of the buffer. */
	smp_wmb();
	if (tail == sizeof(u64))
		WRITE_ONCE(*(u64 *)dst, get_unaligned((const u64 *)src));
	else if (tail == sizeof(u32))
		WRITE_ONCE(*(u32 *)dst, get_unaligned((const u32 *)src));
	else
		WRITE_ONCE(*(u8 *)dst, *(const u8 *)src);
}

void __shca_mem_read(const struct shca_mem *mem, u64 offset, void *dst, u32 length);
void __shca_copy_message(const struct shca_mem *to, u64 to_offset, const struct shca_mem *from,
			 u64 from_offset, u32 length);
void shca_copy(const struct shca_span *to, struct shca_cursor *from, bool ends_message);
void shca_copy_backwards(const struct shca_span *to, struct shca_cursor *from, u32 size);
u32 shca_span_hash(const struct shca_span *span, u32 hash);
void shca_span_fill(const struct shca_span *span, u8 byte);

/* Whether the @length bytes at @offset are in one page. @length must not be 0. */
static __always_inline bool shca_mem_is_in_page(const struct shca_mem *mem, u64 offset, u32 length)
{
	return ((mem->start + offset) & mem->page_mask) + length - 1 <= mem->page_mask;
}

/* Takes a private copy of memory that user space may be changing. */
static inline void shca_mem_read(const struct shca_mem *mem, u64 offset, void *dst, u32 length)
{
	if (likely(length && shca_mem_is_in_page(mem, offset, length)))
		memcpy(dst, shca_mem_at(mem, offset), length);
	else
		__shca_mem_read(mem, offset, dst, length);
	/* Keep the compiler from reading the source again instead of using the copy. */
	barrier();
}

/* Copies a whole message between two plain spans of registered memory that have the same length. */
static __always_inline void shca_copy_message(const struct shca_span *to,
					      const struct shca_span *from)
{
	u32 length = to->length;

	if (likely(length < SHCA_COPY_BLOCK && shca_mem_is_in_page(to->mem, to->offset, length) &&
		   shca_mem_is_in_page(from->mem, from->offset, length)))
		shca_copy_tail_last(shca_mem_at(to->mem, to->offset),
				    shca_mem_at(from->mem, from->offset), length);
	else
		__shca_copy_message(to->mem, to->offset, from->mem, from->offset, length);
}

#endif /* SHCA_SPAN_H */
