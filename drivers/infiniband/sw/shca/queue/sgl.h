/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Scatter/gather lists: the data segments of a WQE.
 */
#ifndef SHCA_SGL_H
#define SHCA_SGL_H

#include "mem/mkey.h"

/* Enough for the advertised number of SGEs, and for an inline header before them */
#define SHCA_MAX_SEGMENTS	(SHCA_MAX_SGE + 2)

/**
 * struct shca_sgl - the data segments in a private copy of a WQE
 * @what: the name of the operation, for the text of a reason
 * @by: the requester or responder that accesses the memory
 * @pd: the protection domain that the segments' keys must be in
 * @start: the first segment
 * @end: the byte after the last segment
 */
struct shca_sgl {
	const char *what;
	struct shca_accessor *by;
	const struct shca_obj *pd;
	void *start;
	void *end;
};

/**
 * struct shca_gather - the payload of one burst
 * @bounce: a bounce buffer for the data of keys that do not resolve to a plain span
 * @count: the number of entries in @spans
 * @spans: the pieces of the payload, in order. A span in registered memory holds a reference to its
 *	key until shca_gather_release().
 */
struct shca_gather {
	void *bounce;
	unsigned int count;
	struct shca_span spans[SHCA_MAX_SEGMENTS];
};

static inline void shca_gather_release(struct shca_gather *gather)
{
	while (gather->count)
		shca_span_release(&gather->spans[--gather->count]);
}

/* Describes an access to @length bytes at @offset in data segment @seg of @sgl. */
static inline struct shca_access shca_sgl_access(const struct shca_sgl *sgl,
						 const struct mlx5_wqe_data_seg *seg, u32 offset,
						 u32 length, enum shca_access_flag flag)
{
	return (struct shca_access) {
		.what = sgl->what,
		.by = sgl->by,
		.pd = sgl->pd,
		.address = be64_to_cpu(seg->addr) + offset,
		.length = length,
		.key = be32_to_cpu(seg->lkey),
		.flag = flag,
	};
}

static inline bool shca_seg_is_inline(const struct mlx5_wqe_data_seg *seg)
{
	return be32_to_cpu(seg->byte_count) & MLX5_INLINE_SEG;
}

static inline u32 shca_seg_length(const struct mlx5_wqe_data_seg *seg)
{
	return be32_to_cpu(seg->byte_count) & ~MLX5_INLINE_SEG;
}

/* Returns the number of bytes that a segment occupies in a send WQE, including inline data. */
static inline u32 shca_seg_size(const struct mlx5_wqe_data_seg *seg)
{
	if (!shca_seg_is_inline(seg))
		return sizeof(*seg);
	return ALIGN(sizeof(struct mlx5_wqe_inline_seg) + shca_seg_length(seg), MLX5_SEND_WQE_DS);
}

enum shca_syndrome shca_gather(const struct shca_sgl *sgl, u32 offset, u32 length,
			       struct shca_gather *gather, struct shca_why *why);
enum shca_syndrome shca_scatter(const struct shca_sgl *sgl, u32 offset, struct shca_cursor from,
				u32 length, bool ends_message, struct shca_why *why);
bool shca_sgl_allows_cqe_data(const struct shca_sgl *sgl, u32 length);
enum shca_syndrome shca_sgl_fault_in(const struct shca_sgl *sgl, u32 length, struct shca_why *why);

#endif /* SHCA_SGL_H */
