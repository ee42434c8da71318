/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The device's representation of pinned memory, and the functions that copy data to and from it.
 */
#ifndef SHCA_SPAN_H
#define SHCA_SPAN_H

#include <linux/bits.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/types.h>

/* The maximum payload of a burst, which is the most that the device copies in one step */
#define SHCA_MAX_BURST	SZ_64K

/**
 * struct shca_mem - a slice of a umem, which is a list of equally sized pages
 * @pages: the kernel addresses of the pages; the umem owns this array
 * @start: the byte offset of the slice from the start of the first page
 * @length: the length of the slice in bytes
 * @page_shift: log2 of the page size; the pages may be huge pages
 * @writable: the pages are pinned for writing
 */
struct shca_mem {
	void * const *pages;
	u64 start;
	u64 length;
	u8 page_shift;
	bool writable;
};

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
	return mem->pages[offset >> mem->page_shift] + (offset & (BIT_ULL(mem->page_shift) - 1));
}

static inline bool shca_mem_holds(const struct shca_mem *mem, u64 offset, u64 length)
{
	return offset <= mem->length && length <= mem->length - offset;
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

void __shca_mem_read(const struct shca_mem *mem, u64 offset, void *dst, u32 length);
void shca_copy(const struct shca_span *to, struct shca_cursor *from, bool ends_message);
u32 shca_span_hash(const struct shca_span *span, u32 hash);
void shca_span_fill(const struct shca_span *span, u8 byte);

/* Takes a private copy of memory that user space may be changing. */
static inline void shca_mem_read(const struct shca_mem *mem, u64 offset, void *dst, u32 length)
{
	u64 first = mem->start + offset;

	if (likely(length && !((first ^ (first + length - 1)) >> mem->page_shift)))
		memcpy(dst, shca_mem_at(mem, offset), length);
	else
		__shca_mem_read(mem, offset, dst, length);
	/* Keep the compiler from reading the source again instead of using the copy. */
	barrier();
}

#endif /* SHCA_SPAN_H */
