// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The memory regions of kernel consumers.
 */
#include "verbs/kernel.h"

static struct ib_mr *create_kernel_mr(struct ib_pd *ibpd, struct shca_mkc *mkc, int access,
				      u32 max_entries)
{
	u32 octwords = MLX5_GET(mkc, mkc, translations_octword_size);
	struct shca_ib_mr *mr = kvzalloc(struct_size(mr, klms, octwords), GFP_KERNEL);
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->max_entries = max_entries;
	shca_ib_set_access(mkc, access);
	err = shca_ib_create_key(to_spd(ibpd), mkc, (struct shca_key_mem) {}, &mr->ibmr.lkey);
	if (err) {
		kvfree(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

static struct ib_mr *shca_ib_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct shca_mkc mkc = {};

	MLX5_SET(mkc, &mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_PA);
	MLX5_SET(mkc, &mkc, length64, 1);
	return create_kernel_mr(ibpd, &mkc, access, 0);
}

/* Describes in @mkc a free key that work requests can register, with a list of @max_entries. */
void shca_ib_set_fast_reg(struct shca_mkc *mkc, enum ib_mr_type type, u32 max_entries)
{
	MLX5_SET(mkc, mkc, access_mode_1_0,
		 type == IB_MR_TYPE_SG_GAPS ? MLX5_MKC_ACCESS_MODE_KLMS : MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, mkc, free, 1);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, en_rinval, 1);
	MLX5_SET(mkc, mkc, translations_octword_size, shca_ib_list_octwords(type, max_entries));
}

struct ib_mr *shca_ib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_entries)
{
	struct shca_mkc mkc = {};

	if (type != IB_MR_TYPE_MEM_REG && type != IB_MR_TYPE_SG_GAPS)
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EINVAL,
					      "alloc_mr: type %d is not supported", type));
	if (max_entries > SHCA_MAX_FAST_REG_PAGES)
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EINVAL,
					      "alloc_mr: %u pages are more than %u",
					      max_entries, SHCA_MAX_FAST_REG_PAGES));

	/* mlx5_ib rounds up in the same way, and lets the consumer use the extra entries. */
	max_entries = ALIGN(max_entries, 4);
	shca_ib_set_fast_reg(&mkc, type, max_entries);
	return create_kernel_mr(ibpd, &mkc, 0, max_entries);
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct shca_ib_mr *mr = to_smr(ibmr);

	if (mr->nr_entries == mr->max_entries)
		return -ENOMEM;

	mr->pages[mr->nr_entries++] = address;
	return 0;
}

void shca_ib_empty_list(struct shca_ib_mr *mr)
{
	mr->nr_entries = 0;
	mr->ibmr.iova = 0;
	mr->ibmr.length = 0;
}

/*
 * Appends the entries of @list to the MR's list, as KLM entries that use the PD's local DMA lkey.
 * Returns the number of entries that have fitted, or -EINVAL.
 */
int shca_ib_add_klms(struct shca_ib_mr *mr, struct scatterlist *list, int count,
		     unsigned int *offset)
{
	u32 skipped = offset ? *offset : 0;
	int i;

	if (count <= 0 || skipped > sg_dma_len(list))
		return -EINVAL;

	/* A UMR WQE counts the entries of its list in 16 bits. */
	count = min_t(u32, count, min_t(u32, mr->max_entries, U16_MAX) - mr->nr_entries);
	for (i = 0; i < count; i++, list = sg_next(list)) {
		mr->klms[mr->nr_entries++] = (struct mlx5_klm) {
			.va = cpu_to_be64(sg_dma_address(list) + skipped),
			.bcount = cpu_to_be32(sg_dma_len(list) - skipped),
			.key = cpu_to_be32(mr->ibmr.pd->local_dma_lkey),
		};
		mr->ibmr.length += sg_dma_len(list) - skipped;
		skipped = 0;
	}
	if (offset)
		*offset = 0;
	return count;
}

/*
 * Consumers send the iova to their peers, and a DMA address is a kernel pointer here. So the iova
 * is reduced to the offset in the first page, or to 0 for an MR with gaps.
 */
static int shca_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
			     unsigned int *offset)
{
	int mapped;

	shca_ib_empty_list(to_smr(ibmr));
	if (ibmr->type == IB_MR_TYPE_SG_GAPS)
		return shca_ib_add_klms(to_smr(ibmr), sg, count, offset);

	mapped = ib_sg_to_pages(ibmr, sg, count, offset, add_page);
	ibmr->iova &= ibmr->page_size - 1;
	return mapped;
}

const struct ib_device_ops shca_ib_kernel_mr_ops = {
	.alloc_mr = shca_ib_alloc_mr,
	.get_dma_mr = shca_ib_get_dma_mr,
	.map_mr_sg = shca_ib_map_mr_sg,
};
