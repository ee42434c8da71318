// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Configuring block signatures: creating PSVs, and parsing the BSF of a UMR WQE.
 */
#include "mem/signature.h"

const struct shca_class shca_psv_class = {
	.size = sizeof(struct shca_psv),
	.first_id = 1,
	.log_max = 18,
};

enum shca_syndrome shca_create_psv(struct shca_command *cmd)
{
	struct shca_psv *psv = container_of(cmd->obj, struct shca_psv, obj);
	u32 count = MLX5_GET(create_psv_in, cmd->in, num_psv);

	/* A DEVX handle can destroy only one object, so mlx5_ib allows only one PSV a command. */
	if (count != 1)
		return shca_refuse(cmd, METHOD, "num_psv %u is not allowed in the create call",
				   count);

	psv->pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(create_psv_in, cmd->in, pd), "pd");
	return psv->pd ? 0 : cmd->why.syndrome;
}

/*
 * Looks up PSV @number in @pd for the data path. Returns the PSV with a reference, or NULL with the
 * reason in @why.
 */
struct shca_psv *shca_psv_get(const struct shca_obj *pd, u32 number, struct shca_why *why)
{
	struct shca_psv *psv = shca_obj_get(pd->hca, SHCA_OBJ_PSV, number);

	if (psv && psv->pd == pd)
		return psv;

	if (psv)
		shca_obj_put(&psv->obj);
	shca_blame(why, SHCA_SYND_PSV_UNKNOWN, "pd 0x%x has no psv 0x%x", pd->id, number);
	return NULL;
}

static void read_dif(struct shca_domain *domain, const struct mlx5_bsf_inl *dif)
{
	u8 flags = dif->dif_inc_ref_guard_check;

	if (dif->sig_type == MLX5_DIF_CRC)
		domain->type = SHCA_GUARD_DIF_CRC;
	else if (dif->sig_type == MLX5_DIF_IPCS)
		domain->type = SHCA_GUARD_DIF_CHECKSUM;

	domain->field = MLX5_DIF_SIZE;
	domain->seed = dif->rp_inv_seed & SHCA_BSF_DIF_SEED ? SHCA_DIF_GUARD : 0;
	domain->counts_blocks = flags & MLX5_BSF_INC_REFTAG;
	if (flags & MLX5_BSF_APPREF_ESCAPE)
		domain->escape = SHCA_DIF_APPTAG | SHCA_DIF_REFTAG;
	else if (flags & MLX5_BSF_APPTAG_ESCAPE)
		domain->escape = SHCA_DIF_APPTAG;
}

static void read_crc(struct shca_domain *domain, u32 format)
{
	static const u8 types[16] = {
		[2] = SHCA_GUARD_CRC32, [4] = SHCA_GUARD_CRC32C, [5] = SHCA_GUARD_CRC64,
	};

	domain->type = types[FIELD_GET(SHCA_BSF_CRC, format)];
	domain->field = domain->type == SHCA_GUARD_CRC64 ? sizeof(u64) : sizeof(u32);
	domain->seed = format & SHCA_BSF_CRC_FROM_ZERO ? 0 : U64_MAX;
}

/* Parses one domain of a BSF. Returns false if its block size or signature type is unknown. */
static bool read_domain(struct shca_domain *domain, u8 block_code, u32 format,
			const struct mlx5_bsf_inl *dif)
{
	*domain = (struct shca_domain) { .psv = format & SHCA_24_BITS };
	if (!block_code)
		return true;
	if (block_code >= ARRAY_SIZE(shca_bsf_block_sizes))
		return false;

	domain->block = shca_bsf_block_sizes[block_code];
	if (be16_to_cpu(dif->vld_refresh) & MLX5_BSF_INL_VALID)
		read_dif(domain, dif);
	else
		read_crc(domain, format);
	return domain->block && domain->type;
}

/* Expands a mask with one bit for each byte of a signature field to a mask of all its bits. */
static u64 widen(u8 bytes)
{
	unsigned int i;
	u64 bits = 0;

	for (i = 0; i < sizeof(bits); i++)
		if (bytes & BIT(i))
			bits |= 0xffULL << i * BITS_PER_BYTE;
	return bits;
}

/* Parses @bsf into @signature. After a failure, @signature may be partly overwritten. */
enum shca_syndrome shca_signature_load(struct shca_signature *signature,
				       const struct mlx5_bsf *bsf, struct shca_why *why)
{
	const struct mlx5_bsf_basic *basic = &bsf->basic;
	bool is_same = basic->bsf_size_sbs & SHCA_BSF_SAME_STRUCTURE;

	signature->checked = widen(basic->check_byte_mask);
	signature->copied = is_same ? widen(basic->wire.copy_byte_mask) : 0;
	if (!read_domain(&signature->memory, basic->mem.bs_selector, be32_to_cpu(basic->m_bfs_psv),
			 &bsf->m_inl) ||
	    !read_domain(&signature->wire,
			 is_same ? basic->mem.bs_selector : basic->wire.bs_selector,
			 be32_to_cpu(basic->w_bfs_psv), &bsf->w_inl))
		return shca_blame(why, SHCA_SYND_LKEY_UPDATE,
				  "the BSF has an unknown size of block or kind of signature");
	if (is_same && signature->memory.field != signature->wire.field)
		return shca_blame(why, SHCA_SYND_LKEY_UPDATE,
				  "the BSF copies between fields of %u and %u bytes",
				  signature->memory.field, signature->wire.field);
	return 0;
}

/*
 * Returns the key's length in the wire domain, which is the length that WQEs and packets see. If
 * memory ends before the signature field of the last block, the last byte of that block is left
 * out, so that no access can complete the block.
 */
u64 shca_signature_wire_length(const struct shca_signature *signature)
{
	const struct shca_domain *memory = &signature->memory;
	u32 step = memory->block + memory->field;
	u64 data = signature->memory_length;

	if (!shca_is_signed(signature))
		return data;
	if (memory->field)
		data = data / step * memory->block + min_t(u32, data % step, memory->block - 1);
	return shca_domain_offset(&signature->wire, data);
}
