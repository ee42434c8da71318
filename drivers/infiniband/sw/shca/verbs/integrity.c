// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Integrity MRs: their keys and PSVs, the segments that configure them, and their errors.
 */
#include <linux/bitfield.h>

#include "verbs/integrity.h"
#include "verbs/kernel.h"

static u32 index_of(u32 key)
{
	return FIELD_GET(SHCA_KEY_INDEX, key);
}

/* Destroys whatever @integrity has, except for its signature key. */
void shca_ib_integrity_free(struct shca_ib_pd *pd, struct shca_ib_integrity *integrity)
{
	if (index_of(integrity->key))
		xa_erase_irq(&to_sdev(pd->ibpd.device)->integrity_mrs, index_of(integrity->key));
	shca_cmd_destroy(pd->by, MLX5_CMD_OP_DESTROY_MKEY, index_of(integrity->inner_key));
	if (integrity->memory_psv)
		shca_cmd_destroy(pd->by, MLX5_CMD_OP_DESTROY_PSV, integrity->memory_psv);
	if (integrity->wire_psv)
		shca_cmd_destroy(pd->by, MLX5_CMD_OP_DESTROY_PSV, integrity->wire_psv);
	kfree(integrity);
}

static int add_signature_key(struct shca_ib_pd *pd, struct shca_ib_integrity *integrity)
{
	struct shca_mkc mkc = {};
	int err;

	shca_ib_set_fast_reg(&mkc, IB_MR_TYPE_SG_GAPS, SHCA_IB_SIGNATURE_KLMS);
	MLX5_SET(mkc, &mkc, bsf_en, 1);
	MLX5_SET(mkc, &mkc, bsf_octword_size, sizeof(struct mlx5_bsf) / MLX5_SEND_WQE_DS);
	err = shca_cmd_create_psv(pd->by, pd->pdn, &integrity->memory_psv) ?:
	      shca_cmd_create_psv(pd->by, pd->pdn, &integrity->wire_psv) ?:
	      shca_ib_create_key(pd, &mkc, (struct shca_key_mem) {}, &integrity->key);
	if (err)
		return err;

	err = xa_insert_irq(&to_sdev(pd->ibpd.device)->integrity_mrs, index_of(integrity->key),
			    integrity, GFP_KERNEL);
	if (err)
		shca_cmd_destroy(pd->by, MLX5_CMD_OP_DESTROY_MKEY, index_of(integrity->key));
	return err;
}

static struct ib_mr *shca_ib_alloc_mr_integrity(struct ib_pd *ibpd, u32 max_data, u32 max_meta)
{
	struct shca_ib_integrity *integrity = kzalloc(sizeof(*integrity), GFP_KERNEL);
	struct ib_mr *ibmr;
	int err;

	if (!integrity)
		return ERR_PTR(-ENOMEM);

	ibmr = shca_ib_alloc_mr(ibpd, IB_MR_TYPE_SG_GAPS, min_t(u64, (u64)max_data + max_meta,
								U32_MAX));
	if (IS_ERR(ibmr)) {
		kfree(integrity);
		return ibmr;
	}

	integrity->inner_key = ibmr->lkey;
	err = add_signature_key(to_spd(ibpd), integrity);
	if (err) {
		integrity->key = 0;
		shca_ib_integrity_free(to_spd(ibpd), integrity);
		kvfree(to_smr(ibmr));
		return ERR_PTR(err);
	}

	to_smr(ibmr)->integrity = integrity;
	ibmr->lkey = integrity->key;
	ibmr->rkey = integrity->key;
	return ibmr;
}

/* Unlike ib_map_mr_sg(), this maps either everything or nothing, and returns 0 on success. */
static int shca_ib_map_mr_sg_pi(struct ib_mr *ibmr, struct scatterlist *data, int nr_data,
				unsigned int *data_offset, struct scatterlist *meta, int nr_meta,
				unsigned int *meta_offset)
{
	struct shca_ib_mr *mr = to_smr(ibmr);

	shca_ib_empty_list(mr);
	if (shca_ib_add_klms(mr, data, nr_data, data_offset) != nr_data)
		return -ENOMEM;

	mr->integrity->data_length = ibmr->length;
	if (nr_meta && shca_ib_add_klms(mr, meta, nr_meta, meta_offset) != nr_meta)
		return -ENOMEM;

	ibmr->sig_attrs->meta_length = ibmr->length - mr->integrity->data_length;
	return 0;
}

/* The MR's attributes cannot tell this, because NVMe clears them after it has mapped the MR. */
static bool has_separate_fields(const struct shca_ib_mr *mr)
{
	return mr->ibmr.length != mr->integrity->data_length;
}

/*
 * Writes the zeroed KLM list of the signature key. If the protection information has buffers of
 * its own, a pattern puts one field after each block.
 */
void shca_ib_describe_layout(const struct shca_ib_mr *mr, void *klms)
{
	const struct ib_sig_attrs *attrs = mr->ibmr.sig_attrs;
	const struct shca_ib_integrity *integrity = mr->integrity;
	struct mlx5_stride_block_ctrl_seg *pattern = klms;
	struct mlx5_stride_block_entry *entries = (void *)(pattern + 1);
	__be32 key = cpu_to_be32(integrity->inner_key);
	u16 block = attrs->mem.sig.dif.pi_interval;

	if (!has_separate_fields(mr)) {
		*(struct mlx5_klm *)klms = (struct mlx5_klm) {
			.bcount = cpu_to_be32(integrity->data_length), .key = key,
		};
		return;
	}

	pattern->bcount_per_cycle = cpu_to_be32(block + MLX5_DIF_SIZE);
	pattern->op = cpu_to_be32(SHCA_PATTERN_KEY);
	pattern->repeat_count = cpu_to_be32(integrity->data_length / block);
	pattern->num_entries = cpu_to_be16(2);
	entries[0] = (struct mlx5_stride_block_entry) {
		cpu_to_be16(block), cpu_to_be16(block), key
	};
	entries[1] = (struct mlx5_stride_block_entry) {
		cpu_to_be16(MLX5_DIF_SIZE), cpu_to_be16(MLX5_DIF_SIZE), key,
		cpu_to_be64(integrity->data_length)
	};
}

/* Describes a domain in @dif, and returns the code of its block size, or -EINVAL. */
static int describe_domain(const struct ib_sig_domain *domain, struct mlx5_bsf_inl *dif)
{
	const struct ib_t10_dif_domain *wanted = &domain->sig.dif;
	int code;

	if (domain->sig_type != IB_SIG_TYPE_T10_DIF)
		return domain->sig_type == IB_SIG_TYPE_NONE ? 0 : -EINVAL;

	dif->vld_refresh = cpu_to_be16(MLX5_BSF_INL_VALID);
	dif->sig_type = wanted->bg_type == IB_T10DIF_CRC ? MLX5_DIF_CRC : MLX5_DIF_IPCS;
	if (wanted->ref_remap)
		dif->dif_inc_ref_guard_check = MLX5_BSF_INC_REFTAG;
	if (wanted->app_escape)
		dif->dif_inc_ref_guard_check |= wanted->ref_escape ? MLX5_BSF_APPREF_ESCAPE :
								     MLX5_BSF_APPTAG_ESCAPE;

	for (code = 1; code < ARRAY_SIZE(shca_bsf_block_sizes); code++)
		if (wanted->pi_interval && shca_bsf_block_sizes[code] == wanted->pi_interval)
			return code;
	return -EINVAL;
}

/* Fills in the zeroed @bsf from the MR's attributes. Returns 0 or -EINVAL. */
int shca_ib_describe_signatures(const struct shca_ib_mr *mr, struct mlx5_bsf *bsf)
{
	const struct ib_sig_attrs *attrs = mr->ibmr.sig_attrs;
	const struct ib_t10_dif_domain *memory = &attrs->mem.sig.dif, *wire = &attrs->wire.sig.dif;
	int memory_code = describe_domain(&attrs->mem, &bsf->m_inl);
	int wire_code = describe_domain(&attrs->wire, &bsf->w_inl);
	struct mlx5_bsf_basic *basic = &bsf->basic;

	if (memory_code < 0 || wire_code < 0 || (has_separate_fields(mr) && !memory_code))
		return -EINVAL;

	basic->check_byte_mask = attrs->check_mask;
	basic->mem.bs_selector = memory_code;
	basic->m_bfs_psv = cpu_to_be32(mr->integrity->memory_psv);
	basic->w_bfs_psv = cpu_to_be32(mr->integrity->wire_psv);
	if (!wire_code || wire_code != memory_code) {
		basic->wire.bs_selector = wire_code;
		return 0;
	}

	/* The parts of a field that mean the same in both domains pass through unchanged. */
	basic->bsf_size_sbs = SHCA_BSF_SAME_STRUCTURE;
	basic->wire.copy_byte_mask = (memory->bg_type == wire->bg_type ? IB_SIG_CHECK_GUARD : 0) |
				     (memory->app_tag == wire->app_tag ? IB_SIG_CHECK_APPTAG : 0) |
				     (memory->ref_tag == wire->ref_tag ? IB_SIG_CHECK_REFTAG : 0);
	return 0;
}

/* If several parts of a field are wrong, mlx5_ib reports them in this order of preference. */
static struct ib_sig_err read_error(const struct mlx5_sig_err_cqe *cqe)
{
	u32 expected = be32_to_cpu(cqe->expected_trans_sig);
	u32 actual = be32_to_cpu(cqe->actual_trans_sig);
	u16 faults = be16_to_cpu(cqe->syndrome);

	if (faults & SHCA_SIG_BAD_GUARD)
		return (struct ib_sig_err) { IB_SIG_BAD_GUARD, expected >> 16, actual >> 16 };
	if (faults & SHCA_SIG_BAD_REFTAG)
		return (struct ib_sig_err) { IB_SIG_BAD_REFTAG, be32_to_cpu(cqe->expected_reftag),
					     be32_to_cpu(cqe->actual_reftag) };
	return (struct ib_sig_err) { IB_SIG_BAD_APPTAG, (u16)expected, (u16)actual };
}

/* Keeps the error in @cqe for ib_check_mr_status(). Interrupts are disabled. */
void shca_ib_take_signature_error(struct shca_ib_dev *dev, const struct mlx5_sig_err_cqe *cqe)
{
	struct shca_ib_integrity *integrity;

	xa_lock(&dev->integrity_mrs);
	integrity = xa_load(&dev->integrity_mrs, index_of(be32_to_cpu(cqe->mkey)));
	if (integrity) {
		integrity->error = read_error(cqe);
		integrity->error.sig_err_offset = be64_to_cpu(cqe->err_offset);
		integrity->error.key = be32_to_cpu(cqe->mkey);
		integrity->has_error = true;
	}
	xa_unlock(&dev->integrity_mrs);
}

static int shca_ib_check_mr_status(struct ib_mr *ibmr, u32 mask, struct ib_mr_status *status)
{
	struct shca_ib_integrity *integrity = to_smr(ibmr)->integrity;
	struct xarray *all = &to_sdev(ibmr->device)->integrity_mrs;
	unsigned long flags;

	if (mask & ~IB_MR_CHECK_SIG_STATUS || (mask && !integrity))
		return shca_ib_refuse(ibmr->device, -EINVAL,
				      "check_mr_status: mask 0x%x does not suit an MR of type %d",
				      mask, ibmr->type);

	status->fail_status = 0;
	if (!mask)
		return 0;

	xa_lock_irqsave(all, flags);
	if (integrity->has_error) {
		status->fail_status = IB_MR_CHECK_SIG_STATUS;
		status->sig_err = integrity->error;
	}
	integrity->has_error = false;
	integrity->is_unchecked = false;
	xa_unlock_irqrestore(all, flags);
	return 0;
}

const struct ib_device_ops shca_ib_integrity_ops = {
	.alloc_mr_integrity = shca_ib_alloc_mr_integrity,
	.check_mr_status = shca_ib_check_mr_status,
	.map_mr_sg_pi = shca_ib_map_mr_sg_pi,
};
