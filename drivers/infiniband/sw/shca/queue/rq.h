/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The code that is common to a QP's receive queue and a shared receive queue.
 */
#ifndef SHCA_RQ_H
#define SHCA_RQ_H

#include "core/ifc.h"
#include "core/span.h"
#include "queue/sgl.h"

/**
 * struct shca_rq - a ring of receive WQEs
 * @ring: the WQEs, which the user program can change at any time
 * @dbrec: the doorbell record, in which the user program counts the WQEs that it has posted. Its
 *	value cannot be trusted.
 * @pd: the protection domain that the keys in the WQEs must be in
 * @size: the number of WQEs in @ring; 0 or a power of two
 * @taken: counts the WQEs that the device has consumed
 * @log_stride: log2 of the size of a WQE in bytes
 * @header: the number of bytes in a WQE before its scatter list
 */
struct shca_rq {
	struct shca_mem ring;
	const __be32 *dbrec;
	const struct shca_obj *pd;
	u32 size;
	u16 taken;
	u8 log_stride;
	u8 header;
};

/*
 * Returns the number of WQEs that are posted and not yet consumed. A result above the ring's size
 * means that the doorbell record is wrong.
 */
static inline u16 shca_rq_posted(const struct shca_rq *rq)
{
	/* Pairs with the program's barrier between writing WQEs and the doorbell record. */
	return be32_to_cpu(smp_load_acquire(rq->dbrec)) - rq->taken;
}

static inline bool shca_rq_has_receive(const struct shca_rq *rq)
{
	return rq->size && (u16)(shca_rq_posted(rq) - 1) < rq->size;
}

/* Returns the offset in the ring of the scatter list of the WQE in @slot. */
static inline u32 shca_rq_list_at(const struct shca_rq *rq, u16 slot)
{
	return ((slot & (rq->size - 1)) << rq->log_stride) + rq->header;
}

/*
 * Copies the scatter list of the WQE in @slot to @segs, and describes the copy in @sgl. Returns the
 * capacity of the list in bytes.
 */
static __always_inline u64 shca_rq_fetch(const struct shca_rq *rq, u16 slot,
					 struct shca_accessor *by, struct mlx5_wqe_data_seg *segs,
					 struct shca_sgl *sgl)
{
	u32 size = BIT(rq->log_stride) - rq->header;
	struct mlx5_wqe_data_seg *seg;
	u64 capacity = 0;

	shca_mem_read(&rq->ring, shca_rq_list_at(rq, slot), segs, size);
	for (seg = segs; seg < segs + size / sizeof(*seg); seg++) {
		if (seg->lkey == MLX5_TERMINATE_SCATTER_LIST_LKEY)
			break;
		capacity += be32_to_cpu(seg->byte_count) & ~MLX5_HW_START_PADDING;
	}

	*sgl = (struct shca_sgl) { "receive", by, rq->pd, segs, seg };
	return capacity;
}

/* Consumes one posted WQE, and stores the number of remaining WQEs in @left. */
static inline enum shca_syndrome shca_rq_take(struct shca_rq *rq, u16 *left, struct shca_why *why)
{
	u16 posted = rq->size ? shca_rq_posted(rq) : 0;

	if (!posted)
		return shca_blame(why, SHCA_SYND_RECV_EMPTY,
				  "no receive is posted; post one before the peer sends");
	if (posted > rq->size)
		return shca_blame(why, SHCA_SYND_DOORBELL_RECORD,
				  "the doorbell record announces %u receives in a ring of %u",
				  posted, rq->size);
	rq->taken++;
	*left = posted - 1;
	return 0;
}

#endif /* SHCA_RQ_H */
