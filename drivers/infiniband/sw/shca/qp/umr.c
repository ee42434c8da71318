// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The UMR and SET_PSV WQEs, which change a memory key or a PSV.
 */
#include "mem/signature.h"
#include "qp/wqe.h"

/*
 * The segments of a UMR WQE after its control segment. The KLM list is either inline in @list, or
 * in the memory that @pointer describes. An optional BSF comes last.
 */
struct umr_segments {
	struct mlx5_wqe_umr_ctrl_seg umr;
	struct mlx5_mkey_seg context;
	union {
		DECLARE_FLEX_ARRAY(struct mlx5_klm, list);
		DECLARE_FLEX_ARRAY(struct mlx5_wqe_data_seg, pointer);
	};
};

static enum shca_syndrome fetch_part(const struct shca_sgl *sgl,
				     const struct mlx5_wqe_data_seg *pointer, u32 offset, u32 size,
				     void *to, struct shca_why *why)
{
	const struct shca_access access = shca_sgl_access(sgl, pointer, offset, size,
							  SHCA_LOCAL_READ);
	enum shca_syndrome syndrome;
	struct shca_span span;

	if (shca_mkey_resolve(&access, &span, why))
		return why->syndrome;

	if (shca_span_is_plain(&span))
		syndrome = shca_span_read(&span, &access, to, why);
	else
		syndrome = shca_blame(why, SHCA_SYND_LKEY_UPDATE,
				      "UMR has its list behind the indirect key 0x%x", access.key);
	shca_span_release(&span);
	return syndrome;
}

/* Copies the list that @pointer describes to @buffer, and applies @change with that copy. */
static enum shca_syndrome fetch_and_update(const struct shca_wqe *wqe,
					   const struct mlx5_wqe_data_seg *pointer, void *buffer,
					   struct shca_key_change *change, struct shca_why *why)
{
	u32 done, size = change->list.count * sizeof(*change->list.entries);

	for (done = 0; done < size; done += SHCA_MAX_BURST)
		if (fetch_part(&wqe->sgl, pointer, done, min_t(u32, size - done, SHCA_MAX_BURST),
			       buffer + done, why))
			return why->syndrome;

	change->list.entries = buffer;
	return shca_mkey_update(wqe->qp->pd, wqe->qp->obj.id, change, why);
}

/* Like fetch_and_update(), for a list that is too long for the bounce buffer. */
static enum shca_syndrome stage_and_update(const struct shca_wqe *wqe,
					   const struct mlx5_wqe_data_seg *pointer,
					   struct shca_key_change *change, struct shca_why *why)
{
	struct shca_mkey *mkey = shca_mkey_claim_staging(wqe->qp->pd, change, why);
	enum shca_syndrome syndrome;

	if (!mkey)
		return why->syndrome;

	syndrome = fetch_and_update(wqe, pointer, mkey->staging, change, why);
	shca_mkey_release_staging(mkey);
	return syndrome;
}

/* Returns the size in bytes of the list that a UMR WQE loads, or 0 if the WQE is too short. */
u32 shca_umr_list_size(const struct shca_wqe *wqe)
{
	const struct umr_segments *segs = wqe->sgl.start;

	if (wqe->sgl.end - wqe->sgl.start < sizeof(*segs))
		return 0;
	return be16_to_cpu(segs->umr.xlt_octowords) * sizeof(*segs->list);
}

/* Executes a UMR WQE. SHCA_SYND_KEY_BUSY means that the WQE must be run again. */
enum shca_syndrome shca_run_umr(const struct shca_wqe *wqe, void *bounce, struct shca_why *why)
{
	const struct umr_segments *segs = wqe->sgl.start;
	size_t size = wqe->sgl.end - wqe->sgl.start;
	struct shca_key_change change;
	u32 count, entries, bsf_size;
	bool is_inline, has_offset;

	if (size < sizeof(*segs))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT, "UMR does not fit its size");

	count = be16_to_cpu(segs->umr.xlt_octowords);
	is_inline = segs->umr.flags & MLX5_UMR_INLINE || !count;
	entries = is_inline ? count : 1;
	if (size < struct_size(segs, list, entries))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT,
				  "UMR has no space for its list of %u entries", count);

	/* One field holds either the low bits of the offset in the list, or the size of the BSF. */
	has_offset = segs->umr.flags & MLX5_UMR_TRANSLATION_OFFSET_EN;
	bsf_size = has_offset ? 0 : be16_to_cpu(segs->umr.bsf_octowords) * MLX5_SEND_WQE_DS;
	if (bsf_size && (bsf_size != sizeof(struct mlx5_bsf) ||
			 size < struct_size(segs, list, entries) + bsf_size))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT,
				  "UMR has no space for a BSF, or one of %u bytes", bsf_size);

	change = (struct shca_key_change) {
		.key = be32_to_cpu(wqe->ctrl.umr_mkey),
		.flags = segs->umr.flags,
		.mask = be64_to_cpu(segs->umr.mkey_mask),
		.context = &segs->context,
		.list = { segs->list, count },
		.bsf = bsf_size ? (const void *)&segs->list[entries] : NULL,
	};
	if (has_offset)
		change.first_entry = (u64)be32_to_cpu(segs->umr.xlt_offset_47_16) << 16 |
				     be16_to_cpu(segs->umr.xlt_offset);
	if (is_inline)
		return shca_mkey_update(wqe->qp->pd, wqe->qp->obj.id, &change, why);
	if (count * sizeof(*segs->list) > SHCA_MAX_BURST)
		return stage_and_update(wqe, segs->pointer, &change, why);
	return fetch_and_update(wqe, segs->pointer, bounce, &change, why);
}

/* Executes a SET_PSV WQE, which sets the PSV's initial signature and clears its error. */
enum shca_syndrome shca_run_set_psv(const struct shca_wqe *wqe, void *bounce, struct shca_why *why)
{
	const struct mlx5_seg_set_psv *seg = wqe->sgl.start;
	struct shca_psv *psv;

	if (wqe->sgl.end - wqe->sgl.start < sizeof(*seg))
		return shca_blame(why, SHCA_SYND_WQE_FORMAT, "SET PSV does not fit its size");

	psv = shca_psv_get(wqe->sgl.pd, be32_to_cpu(seg->psv_num), why);
	if (!psv)
		return why->syndrome;

	WRITE_ONCE(psv->start,
		   (u64)be32_to_cpu(seg->transient_sig) << 32 | be32_to_cpu(seg->ref_tag));
	atomic_set(&psv->has_failed, false);
	shca_obj_put(&psv->obj);
	return 0;
}
