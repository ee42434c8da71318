// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Work requests that change a memory key.
 */
#include "transport/transport.h"

/* What follows the control segment. The list is either here, or where @pointer says. */
struct umr_segments {
	struct mlx5_wqe_umr_ctrl_seg umr;
	struct mlx5_mkey_seg context;
	union {
		DECLARE_FLEX_ARRAY(struct mlx5_klm, list);
		DECLARE_FLEX_ARRAY(struct mlx5_wqe_data_seg, pointer);
	};
};

static enum shca_syndrome fetch_list(const struct shca_sgl *sgl,
				     const struct mlx5_wqe_data_seg *pointer, u32 size, void *room,
				     struct shca_why *why)
{
	const struct shca_access access = shca_sgl_access(sgl, pointer, 0, size, SHCA_LOCAL_READ);
	enum shca_syndrome syndrome;
	struct shca_span span;

	if (shca_mkey_resolve(&access, &span, why))
		return why->syndrome;

	if (shca_span_is_plain(&span))
		syndrome = shca_span_read(&span, &access, room, why);
	else
		syndrome = shca_blame(why, SHCA_SYND_LKEY_UPDATE,
				      "UMR has its list behind the indirect key 0x%x", access.key);
	shca_span_release(&span);
	return syndrome;
}

/* @room holds a burst. SHCA_SYND_KEY_BUSY means that the WQE must be run again. */
enum shca_syndrome shca_run_umr(const struct shca_wqe *wqe, void *room, struct shca_why *why)
{
	const struct umr_segments *segs = wqe->sgl.start;
	size_t size = wqe->sgl.end - wqe->sgl.start;
	struct shca_key_change change;
	bool is_inline;
	u32 count;

	if (size < sizeof(*segs))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT, "UMR does not fit its size");

	count = be16_to_cpu(segs->umr.xlt_octowords);
	is_inline = segs->umr.flags & MLX5_UMR_INLINE || !count;
	if (size < struct_size(segs, list, is_inline ? count : 1) ||
	    count > SHCA_MAX_BURST / sizeof(*segs->list))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT,
				  "UMR has no room for its list of %u entries", count);
	if (segs->umr.flags & MLX5_UMR_TRANSLATION_OFFSET_EN && segs->umr.xlt_offset)
		return shca_blame(why, SHCA_SYND_WQE_FORMAT, "UMR cannot change part of a list");
	if (!is_inline &&
	    fetch_list(&wqe->sgl, segs->pointer, count * sizeof(*segs->list), room, why))
		return why->syndrome;

	change = (struct shca_key_change) {
		.key = be32_to_cpu(wqe->ctrl.umr_mkey),
		.flags = segs->umr.flags,
		.mask = be64_to_cpu(segs->umr.mkey_mask),
		.context = &segs->context,
		.list = { is_inline ? segs->list : room, count },
	};
	return shca_mkey_update(wqe->sgl.qp, &change, why);
}
