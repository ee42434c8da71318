// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reading a payload from a scatter/gather list, and writing one to it.
 */
#include "queue/sgl.h"

/*
 * Resolves @length bytes at @offset in a data segment into a plain span. The key is checked for all
 * @rest bytes that remain in the segment, so that a segment that overruns its key fails before any
 * of its data is sent.
 */
static enum shca_syndrome gather_one(const struct shca_sgl *sgl,
				     const struct mlx5_wqe_data_seg *seg, u32 offset, u32 rest,
				     u32 length, void *bounce, struct shca_span *span,
				     struct shca_why *why)
{
	const struct shca_access access = shca_sgl_access(sgl, seg, offset, rest, SHCA_LOCAL_READ);

	if (shca_mkey_resolve(&access, span, why))
		return why->syndrome;

	span->length = length;
	return shca_span_flatten(span, &access, bounce, why);
}

/*
 * Fills @gather with the spans for @length bytes, at most a burst, at @offset in the payload of a
 * send WQE. The segments must have been validated when the WQE was fetched. On success, the caller
 * must call shca_gather_release().
 */
enum shca_syndrome shca_gather(const struct shca_sgl *sgl, u32 offset, u32 length,
			       struct shca_gather *gather, struct shca_why *why)
{
	void *seg, *bounce = gather->bounce;

	gather->count = 0;
	for (seg = sgl->start; length; seg += shca_seg_size(seg)) {
		struct shca_span *span = &gather->spans[gather->count];
		u32 rest = shca_seg_length(seg);

		if (offset >= rest) {
			offset -= rest;
			continue;
		}
		rest -= offset;

		if (shca_seg_is_inline(seg)) {
			span->mem = NULL;
			span->bytes = seg + sizeof(struct mlx5_wqe_inline_seg) + offset;
			span->length = min(rest, length);
		} else if (gather_one(sgl, seg, offset, rest, min(rest, length), bounce, span,
				      why)) {
			shca_gather_release(gather);
			return why->syndrome;
		}
		bounce += span->length;
		length -= span->length;
		offset = 0;
		gather->count++;
	}
	return 0;
}

/*
 * Copies @length bytes to @offset in @sgl. The caller must have checked that the list is long
 * enough. As on hardware, only the bytes that are written need a valid key.
 */
enum shca_syndrome shca_scatter(const struct shca_sgl *sgl, u32 offset, struct shca_cursor from,
				u32 length, bool ends_message, struct shca_why *why)
{
	const struct mlx5_wqe_data_seg *seg;

	for (seg = sgl->start; length; seg++) {
		u32 size = shca_seg_length(seg);
		enum shca_syndrome syndrome;
		struct shca_access access;
		struct shca_span span;

		if (offset >= size) {
			offset -= size;
			continue;
		}
		access = shca_sgl_access(sgl, seg, offset, min(size - offset, length),
					 SHCA_LOCAL_WRITE);
		if (shca_mkey_resolve(&access, &span, why))
			return why->syndrome;

		length -= span.length;
		offset = 0;
		syndrome = shca_span_write(&span, &access, &from, ends_message && !length, why);
		shca_span_release(&span);
		if (syndrome)
			return syndrome;
	}
	return 0;
}

/*
 * Returns whether the first @length bytes of @sgl may be scattered to a CQE. If not, the caller
 * uses shca_scatter(), which reports any bad key. The list must be long enough.
 */
bool shca_sgl_allows_cqe_data(const struct shca_sgl *sgl, u32 length)
{
	struct shca_why ignored __uninitialized;
	const struct mlx5_wqe_data_seg *seg;

	for (seg = sgl->start; length; seg++) {
		u32 size = min(shca_seg_length(seg), length);
		const struct shca_access access = shca_sgl_access(sgl, seg, 0, size,
								  SHCA_LOCAL_WRITE);

		if (size && !shca_mkey_allows_cqe_data(&access, &ignored))
			return false;
		length -= size;
	}
	return true;
}

/* Asks for any pages that writing @length bytes, at most a burst, to @sgl would find missing. */
enum shca_syndrome shca_sgl_fault_in(const struct shca_sgl *sgl, u32 length, struct shca_why *why)
{
	const struct mlx5_wqe_data_seg *seg;

	for (seg = sgl->start; length; seg++) {
		u32 size = min(shca_seg_length(seg), length);
		const struct shca_access access = shca_sgl_access(sgl, seg, 0, size,
								  SHCA_LOCAL_WRITE);

		if (size && shca_mkey_fault_in(&access, why))
			return why->syndrome;
		length -= size;
	}
	return 0;
}
