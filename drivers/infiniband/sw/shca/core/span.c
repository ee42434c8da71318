// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Copying between lists of pages.
 */
#include <linux/stringhash.h>

#include "core/span.h"

/* Returns the address at @offset in @span, and reduces @length to the contiguous bytes there. */
static __always_inline void *span_piece(const struct shca_span *span, u32 offset, u32 *length)
{
	const struct shca_mem *mem = span->mem;

	*length = min(*length, span->length - offset);
	if (!mem)
		return span->bytes + offset;

	*length = min_t(u64, *length, shca_mem_page_rest(mem, span->offset + offset));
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

/**
 * struct walk - a position in a plain span
 * @at: the address of the next byte
 * @contiguous: how many bytes from @at on are known to be contiguous
 * @next_page: the entry of the list of pages that comes after those bytes
 * @page_size: the size of a page in that list
 */
struct walk {
	void *at;
	u64 contiguous;
	void * const *next_page;
	u64 page_size;
};

static __always_inline struct walk walk_from(const struct shca_span *span, u32 offset)
{
	const struct shca_mem *mem = span->mem;
	u64 at = span->offset + offset;

	if (!mem)
		return (struct walk) { span->bytes + offset, span->length - offset };

	return (struct walk) {
		.at = shca_mem_at(mem, at),
		.contiguous = shca_mem_page_rest(mem, at),
		.next_page = &mem->pages[((mem->start + at) >> mem->page_shift) + 1],
		.page_size = mem->page_mask + 1,
	};
}

/*
 * Returns how many of the @wanted bytes are contiguous at @walk->at. That goes on past the end of a
 * page while the next page follows it, because one long copy is faster than many short ones.
 */
static __always_inline u32 next_piece(struct walk *walk, u32 wanted)
{
	if (!walk->contiguous) {
		walk->at = *walk->next_page++;
		walk->contiguous = walk->page_size;
	}
	while (walk->contiguous < wanted && *walk->next_page == walk->at + walk->contiguous) {
		walk->contiguous += walk->page_size;
		walk->next_page++;
	}
	return min_t(u64, walk->contiguous, wanted);
}

static __always_inline void advance(struct walk *walk, u32 length)
{
	walk->at += length;
	walk->contiguous -= length;
}

/*
 * On an x86 CPU without fast string instructions, memcpy() is a loop in which a third of the
 * instructions only count. QEMU emulates such a CPU, and copies a sixth faster in blocks. With
 * blocks of twice this size, the emulated code is slower again.
 */
static __always_inline void copy_bytes(void *dst, const void *src, u32 length)
{
#ifdef CONFIG_X86_64
	if (!cpu_feature_enabled(X86_FEATURE_FSRM)) {
		const void *end = src + round_down(length, SHCA_COPY_BLOCK);
		unsigned int i;

		for (; src != end; dst += SHCA_COPY_BLOCK, src += SHCA_COPY_BLOCK)
#pragma GCC unroll 64
			for (i = 0; i < SHCA_COPY_BLOCK; i += sizeof(u64))
				WRITE_ONCE(*(u64 *)(dst + i), *(const u64 *)(src + i));
		length %= SHCA_COPY_BLOCK;
	}
#endif
	if (length)
		memcpy(dst, src, length);
}

static __always_inline void copy_walks(struct walk *to, struct walk *from, u32 length,
				       bool ends_message)
{
	while (length) {
		u32 piece = next_piece(from, next_piece(to, length)), tail;

		length -= piece;
		tail = !length && ends_message ? min_t(u32, piece, sizeof(u64)) : 0;
		copy_bytes(to->at, from->at, piece - tail);
		advance(to, piece);
		advance(from, piece);
		if (tail)
			shca_copy_tail_last(to->at - tail, from->at - tail, tail);
	}
}

/**
 * shca_copy() - fill a span with bytes from a cursor
 * @to: the destination span
 * @from: the source, which must have at least @to->length bytes left; advanced past those bytes
 * @ends_message: the last byte of @to is the last byte of a message, and must be written last
 */
void shca_copy(const struct shca_span *to, struct shca_cursor *from, bool ends_message)
{
	u32 left = to->length;
	struct walk dst;

	if (!left)
		return;

	for (dst = walk_from(to, 0); left;) {
		struct walk src;
		u32 length;

		while (from->offset >= from->span->length)
			from->offset -= from->span++->length;

		src = walk_from(from->span, from->offset);
		length = min(left, from->span->length - from->offset);
		from->offset += length;
		left -= length;
		copy_walks(&dst, &src, length, ends_message && !left);
	}
}

/* Like shca_copy(), but copies pieces of @size bytes, and begins with the last piece. */
void shca_copy_backwards(const struct shca_span *to, struct shca_cursor *from, u32 size)
{
	u32 end, start;

	for (end = to->length; end; end = start) {
		struct shca_cursor source = *from;
		struct shca_span piece;

		start = round_down(end - 1, size);
		source.offset += start;
		piece = shca_span_part(to, start, end - start);
		shca_copy(&piece, &source, false);
	}
	from->offset += to->length;
}

/* The slow path of shca_copy_message(), for a message that is long or crosses pages */
void __shca_copy_message(const struct shca_mem *to, u64 to_offset, const struct shca_mem *from,
			 u64 from_offset, u32 length)
{
	const struct shca_span source = { from, .offset = from_offset, .length = length };

	shca_copy(&(struct shca_span) { to, .offset = to_offset, .length = length },
		  &(struct shca_cursor) { &source }, true);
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
