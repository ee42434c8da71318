// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Copying between lists of pages.
 */
#include <linux/align.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/stringhash.h>
#include <asm/barrier.h>

#include "compat/compat.h"
#include "core/span.h"

/* Returns the address at @offset in @span, and reduces @length to the contiguous bytes there. */
static __always_inline void *span_piece(const struct shca_span *span, u32 offset, u32 *length)
{
	const struct shca_mem *mem = span->mem;
	u64 page_size;

	*length = min(*length, span->length - offset);
	if (!mem)
		return span->bytes + offset;

	page_size = BIT_ULL(mem->page_shift);
	*length = min_t(u64, *length,
			page_size - ((mem->start + span->offset + offset) & (page_size - 1)));
	return shca_mem_at(mem, span->offset + offset);
}

/* The slow path of shca_mem_read(), which handles a range that crosses pages. */
void __shca_mem_read(const struct shca_mem *mem, u64 offset, void *dst, u32 length)
{
	const struct shca_span span = { .mem = mem, .offset = offset, .length = length };
	u32 done, piece;

	for (done = 0; done < length; done += piece) {
		const void *src;

		piece = length - done;
		src = span_piece(&span, done, &piece);
		memcpy(dst + done, src, piece);
	}
}

/*
 * User programs poll the end of a buffer to detect that a whole message has arrived, so write the
 * end last. The final store is 8 or 4 bytes wide if length and alignment allow, otherwise 1 byte.
 */
static void copy_tail_last(void *dst, const void *src, u32 length)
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

/**
 * shca_copy() - fill a span with bytes from a cursor
 * @to: the destination span
 * @from: the source, which must have at least @to->length bytes left; advanced past those bytes
 * @ends_message: the last byte of @to is the last byte of a message, and must be written last
 */
void shca_copy(const struct shca_span *to, struct shca_cursor *from, bool ends_message)
{
	u32 done, piece;

	for (done = 0; done < to->length; done += piece) {
		const void *src;
		void *dst;

		while (from->offset >= from->span->length)
			from->offset -= from->span++->length;

		piece = to->length - done;
		dst = span_piece(to, done, &piece);
		src = span_piece(from->span, from->offset, &piece);
		if (ends_message && done + piece == to->length)
			copy_tail_last(dst, src, piece);
		else
			memcpy(dst, src, piece);
		from->offset += piece;
	}
}

/* Continues @hash over the bytes of @span. */
u32 shca_span_hash(const struct shca_span *span, u32 hash)
{
	u32 done, piece;

	for (done = 0; done < span->length; done += piece) {
		const void *src;

		piece = span->length - done;
		src = span_piece(span, done, &piece);
		/* This hash reads a word at a time, and unlike xxh64() it is in every kernel. */
		hash = full_name_hash((void *)(uintptr_t)hash, src, piece);
	}
	return hash;
}

void shca_span_fill(const struct shca_span *span, u8 byte)
{
	u32 done, piece;

	for (done = 0; done < span->length; done += piece) {
		void *dst;

		piece = span->length - done;
		dst = span_piece(span, done, &piece);
		memset(dst, byte, piece);
	}
}
