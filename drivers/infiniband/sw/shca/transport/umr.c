// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Work requests that change a memory key: fast registration, and local invalidation.
 */
#include "transport/transport.h"

/* What follows the control segment. A registration ends with a pointer to its pages. */
struct umr_segments {
	struct mlx5_wqe_umr_ctrl_seg umr;
	struct mlx5_mkey_seg key;
	struct mlx5_wqe_data_seg pages[];
};

static enum shca_syndrome register_key(const struct shca_qp *qp, const struct shca_wqe *wqe,
				       const struct umr_segments *segs, struct shca_why *why)
{
	const struct shca_access access = {
		.what = wqe->kind->name,
		.pd = qp->pd,
		.address = be64_to_cpu(segs->pages->addr),
		.length = be32_to_cpu(segs->pages->byte_count),
		.key = be32_to_cpu(segs->pages->lkey),
		.right = SHCA_LOCAL_READ,
	};
	enum shca_syndrome syndrome;
	struct shca_span pages;

	if (shca_mkey_resolve(&access, &pages, why))
		return why->syndrome;

	syndrome = shca_mkey_register(qp->pd, be32_to_cpu(wqe->ctrl.umr_mkey), &segs->key, &pages,
				      why);
	shca_span_release(&pages);
	return syndrome;
}

/*
 * A list of pages is a list of kernel addresses, so only the kernel's QPs have
 * this opcode. SHCA_SYND_KEY_BUSY means that the WQE must be run again.
 */
enum shca_syndrome shca_run_umr(const struct shca_qp *qp, const struct shca_wqe *wqe,
				struct shca_why *why)
{
	const struct umr_segments *segs = wqe->sgl.start;
	size_t size = wqe->sgl.end - wqe->sgl.start;
	bool frees = size >= sizeof(*segs) && segs->key.status & MLX5_MKEY_STATUS_FREE;

	if (size < struct_size(segs, pages, !frees))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT, "UMR does not fit its size");

	if (shca_mkey_invalidate(qp->pd, be32_to_cpu(wqe->ctrl.umr_mkey), false, why))
		return why->syndrome;
	return frees ? 0 : register_key(qp, wqe, segs, why);
}
