// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DMA copies: WQEs that copy from one local key to another.
 */
#include "qp/requester.h"

/**
 * struct dma_segments - what follows the control segment of a DMA copy
 * @metadata: names a buffer that other offloads need. A copy does not use it.
 * @source: the bytes to copy
 * @destination: where they go
 */
struct dma_segments {
	struct mlx5_wqe_data_seg metadata;
	struct mlx5_wqe_data_seg source;
	struct mlx5_wqe_data_seg destination;
};

/* Checks a fetched WQE, and leaves its destination as its only data segment. */
enum shca_syndrome shca_parse_dma_copy(struct shca_wqe *wqe, struct shca_why *why)
{
	u8 modifier = be32_to_cpu(wqe->ctrl.opmod_idx_opcode) >> 24;
	struct dma_segments *segs = wqe->sgl.start;
	u32 length;

	if (!wqe->qp->attr.has_mmo)
		return shca_blame(why, SHCA_SYND_WQE_OPCODE,
				  "DMA COPY needs a QP that was created with MLX5DV_QP_EX_WITH_MEMCPY");
	if (modifier != SHCA_MMO_DMA)
		return shca_blame(why, SHCA_SYND_WQE_OPCODE,
				  "the offload with modifier %u is not a DMA copy", modifier);
	if (wqe->sgl.end != segs + 1)
		return shca_blame(why, SHCA_SYND_WQE_FORMAT, "DMA COPY does not have 4 segments");

	length = be32_to_cpu(segs->source.byte_count);
	if (length <= wqe->at.sent || length > BIT(SHCA_LOG_MAX_DMA_COPY) ||
	    segs->destination.byte_count != segs->source.byte_count)
		return shca_blame(why, SHCA_SYND_WQE_LENGTH,
				  "DMA COPY from %u bytes to %u needs equal lengths of 1 to %lu",
				  length, be32_to_cpu(segs->destination.byte_count),
				  BIT(SHCA_LOG_MAX_DMA_COPY));

	wqe->length = length;
	wqe->sgl.start = &segs->destination;
	return 0;
}

/* Copies the next part of the oldest WQE, which is at most as long as a burst. */
noinline_for_stack void shca_run_dma_copy(struct shca_send *send)
{
	const struct shca_wqe *wqe = &send->wqe;
	struct dma_segments *segs = container_of(wqe->sgl.start, struct dma_segments, destination);
	u32 done = wqe->at.sent, length = min_t(u32, wqe->length - done, SHCA_MAX_BURST);
	struct shca_gather gather = { .bounce = send->bounce };
	bool is_last = done + length == wqe->length;
	struct shca_sgl source = wqe->sgl;
	enum shca_syndrome syndrome;

	source.start = &segs->source;
	send->cost = max_t(u32, length, SHCA_STEP_COST);
	syndrome = shca_gather(&source, done, length, &gather, &send->why) ?:
		   shca_scatter(&wqe->sgl, done, (struct shca_cursor) { .span = gather.spans },
				length, is_last, &send->why);
	shca_gather_release(&gather);

	if (syndrome || is_last)
		shca_finish_wqe(send, syndrome);
	else
		WRITE_ONCE(send->qp->comp.acked, done + length);
}
