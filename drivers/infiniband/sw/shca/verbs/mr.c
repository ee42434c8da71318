// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory regions and memory windows.
 */
#include <linux/bitfield.h>
#include <linux/random.h>

#include "diag/check.h"
#include "verbs/verbs.h"

/* Sets the access bits of the mkey context @mkc from verbs access flags. */
void shca_ib_set_access(void *mkc, int access)
{
	MLX5_SET(mkc, mkc, lr, 1);
	MLX5_SET(mkc, mkc, lw, !!(access & IB_ACCESS_LOCAL_WRITE));
	MLX5_SET(mkc, mkc, rr, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(mkc, mkc, rw, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(mkc, mkc, a, !!(access & IB_ACCESS_REMOTE_ATOMIC));
}

/* A memory window has one KLM entry, but its KLM list is padded to a whole WQEBB. */
#define WINDOW_ENTRIES	(MLX5_SEND_WQE_BB / sizeof(struct mlx5_klm))

/* Sets the PD and the key's low byte in @mkc, creates the mkey, and returns the key in @key. */
static int create_key(struct shca_ib_pd *pd, struct shca_mkc *mkc, struct shca_key_mem mem,
		      u32 *key)
{
	/* A random low byte makes a stale key unlikely to match the next MR with this index. */
	u8 tag = get_random_u8();
	u32 index = 0;
	int err;

	MLX5_SET(mkc, mkc, pd, pd->pdn);
	MLX5_SET(mkc, mkc, mkey_7_0, tag);
	err = shca_cmd_write_mkey(pd->by, MLX5_CMD_OP_CREATE_MKEY, mkc, &mem, &index);
	*key = FIELD_PREP(SHCA_KEY_INDEX, index) | tag;
	return err;
}

static int destroy_key(struct shca_issuer by, u32 key)
{
	return shca_cmd_destroy(by, MLX5_CMD_OP_DESTROY_MKEY, FIELD_GET(SHCA_KEY_INDEX, key));
}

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
	err = create_key(to_spd(ibpd), mkc, (struct shca_key_mem) {}, &mr->ibmr.lkey);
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

static struct ib_mr *shca_ib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_entries)
{
	bool has_gaps = type == IB_MR_TYPE_SG_GAPS;
	struct shca_mkc mkc = {};

	if (type != IB_MR_TYPE_MEM_REG && !has_gaps)
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EINVAL,
					      "alloc_mr: type %d is not supported", type));
	if (max_entries > SHCA_MAX_FAST_REG_PAGES)
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EINVAL,
					      "alloc_mr: %u pages are more than %u",
					      max_entries, SHCA_MAX_FAST_REG_PAGES));

	/* mlx5_ib rounds up in the same way, and lets the consumer use the extra entries. */
	max_entries = ALIGN(max_entries, 4);
	MLX5_SET(mkc, &mkc, access_mode_1_0,
		 has_gaps ? MLX5_MKC_ACCESS_MODE_KLMS : MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, &mkc, free, 1);
	MLX5_SET(mkc, &mkc, umr_en, 1);
	MLX5_SET(mkc, &mkc, en_rinval, 1);
	MLX5_SET(mkc, &mkc, translations_octword_size, shca_ib_list_octwords(type, max_entries));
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

/*
 * Converts the entries of @list to KLM entries that use the PD's local DMA lkey. Returns the number
 * of entries converted, or -EINVAL.
 */
static int add_klms(struct shca_ib_mr *mr, struct scatterlist *list, int count,
		    unsigned int *offset)
{
	u32 skipped = offset ? *offset : 0;

	if (count <= 0 || skipped > sg_dma_len(list))
		return -EINVAL;

	/* A UMR WQE counts the entries of its list in 16 bits. */
	count = min_t(int, count, U16_MAX);
	mr->ibmr.iova = 0;
	mr->ibmr.length = 0;
	for (; mr->nr_entries < min_t(u32, count, mr->max_entries); list = sg_next(list)) {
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
	return mr->nr_entries;
}

/*
 * Consumers send the iova to their peers, and a DMA address is a kernel pointer here. So the iova
 * is reduced to the offset in the first page, or to 0 for an MR with gaps.
 */
static int shca_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
			     unsigned int *offset)
{
	int mapped;

	to_smr(ibmr)->nr_entries = 0;
	if (ibmr->type == IB_MR_TYPE_SG_GAPS)
		return add_klms(to_smr(ibmr), sg, count, offset);

	mapped = ib_sg_to_pages(ibmr, sg, count, offset, add_page);
	ibmr->iova &= ibmr->page_size - 1;
	return mapped;
}

static void set_range(struct shca_mkc *mkc, u64 iova, u64 length, int access)
{
	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET64(mkc, mkc, start_addr, access & IB_ZERO_BASED ? 0 : iova);
	MLX5_SET64(mkc, mkc, len, length);
	MLX5_SET(mkc, mkc, relaxed_ordering_write, !!(access & IB_ACCESS_RELAXED_ORDERING));
}

/*
 * Pins the memory of an MR, and creates its key. As on a card, the key takes the pages directly. A
 * check watches memory through a umem, so then the key gets one.
 */
static int create_pinned_key(struct shca_ib_ucontext *context, struct shca_ib_pd *pd, u64 start,
			     u64 length, struct shca_mkc *mkc, struct shca_ib_mr *mr)
{
	struct shca_pages pages;
	int err;

	if (shca_current_check())
		return shca_ib_umem_get(context, start, length, mr->access, &mr->umem) ?:
		       create_key(pd, mkc, (struct shca_key_mem) { mr->umem.id }, &mr->ibmr.lkey);

	err = shca_ib_umem_pin(context, start, length, mr->access, &mr->umem);
	if (err)
		return err;

	pages = shca_ib_umem_pages(&mr->umem, mr->access);
	return create_key(pd, mkc, (struct shca_key_mem) { .pages = &pages }, &mr->ibmr.lkey);
}

static int create_on_demand_key(struct shca_ib_ucontext *context, struct shca_ib_pd *pd, u64 start,
				u64 length, struct shca_mkc *mkc, struct shca_ib_mr *mr)
{
	if (length == U64_MAX)
		return shca_ib_refuse(context->ibucontext.device, -EOPNOTSUPP,
				      "reg_mr: implicit on-demand paging is not supported; register an explicit range");
	if (!length || start >= TASK_SIZE_MAX || length > TASK_SIZE_MAX - start)
		return shca_ib_refuse(context->ibucontext.device, -EINVAL,
				      "%llu bytes at 0x%llx cannot be registered on demand", length,
				      start);

	return create_key(pd, mkc, (struct shca_key_mem) { .is_on_demand = true, .offset = start },
			  &mr->ibmr.lkey);
}

/* Adds the pages of @umem, which may be empty, to reg_pages in sysfs. A @sign of -1 subtracts. */
static void count_pages(struct ib_device *ibdev, const struct shca_ib_umem *umem, long sign)
{
	const struct shca_ib_pinned *pinned = umem->pinned;

	if (pinned)
		atomic_long_add(sign * shca_ib_count_pages(pinned->address, pinned->length),
				&to_sdev(ibdev)->reg_pages);
}

static void free_mr(struct shca_issuer by, struct shca_ib_mr *mr)
{
	shca_ib_umem_release(by, &mr->umem);
	kvfree(mr);
}

static struct ib_mr *shca_ib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
					 int access, SHCA_DMA_HANDLE_PARAMETER
					 struct ib_udata *udata)
{
	struct shca_ib_pd *pd = to_spd(ibpd);
	struct shca_mkc mkc = {};
	struct shca_ib_mr *mr;
	int err;

	if (!udata)
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EOPNOTSUPP,
					      "reg_mr: only programs can register their memory"));

	mr = kzalloc(sizeof(*mr), SHCA_GFP_CALLER);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->iova = iova;
	mr->access = access;
	set_range(&mkc, iova, length, access);
	shca_ib_set_access(&mkc, access);
	if (access & IB_ACCESS_ON_DEMAND)
		err = create_on_demand_key(shca_ib_context_of(udata), pd, start, length, &mkc, mr);
	else
		err = create_pinned_key(shca_ib_context_of(udata), pd, start, length, &mkc, mr);
	if (err) {
		free_mr(pd->by, mr);
		/*
		 * A signal can interrupt the registration of the MMU notifier for an on-demand MR.
		 * The device reports that failure as a lack of memory.
		 */
		return ERR_PTR(err == -ENOMEM && access & IB_ACCESS_ON_DEMAND &&
			       signal_pending(current) ? -EINTR : err);
	}
	if (access & IB_ZERO_BASED)
		shca_report_misuse(shca_hca_log(pd->by.hca), SHCA_CALLER, SHCA_SYND_NOT_ON_CARD,
				   NULL,
				   "reg_mr: IBV_ACCESS_ZERO_BASED is set for host memory, where mlx5_ib ignores it; use ibv_reg_mr_iova() with an iova of 0");
	count_pages(ibpd->device, &mr->umem, 1);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

/* Sets the PD and the key's low byte in @mkc, and replaces the context of the MR's mkey with it. */
static int modify_key(const struct ib_mr *ibmr, struct shca_ib_pd *pd, struct shca_mkc *mkc,
		      u32 umem, u64 physical_length)
{
	const struct shca_key_mem mem = { umem, .physical_length = physical_length };
	u32 index = FIELD_GET(SHCA_KEY_INDEX, ibmr->lkey);

	MLX5_SET(mkc, mkc, pd, pd->pdn);
	MLX5_SET(mkc, mkc, mkey_7_0, ibmr->lkey);
	return shca_cmd_write_mkey(pd->by, MLX5_CMD_OP_SHCA_MODIFY_MKEY, mkc, &mem, &index);
}

/* Implements SHCA_METHOD_SET_MEMORY_TYPE, which makes a user MR ordinary, read-only or sparse. */
int shca_ib_set_memory_type(struct ib_mr *ibmr, const struct shca_memory_req *req)
{
	bool is_sparse = req->type == SHCA_MEMORY_SPARSE;
	struct shca_ib_mr *mr = to_smr(ibmr);
	struct shca_mkc mkc = {};
	int access = mr->access;

	if (req->type == SHCA_MEMORY_BYPASS)
		return shca_ib_refuse(ibmr->device, -EPERM,
				      "set_memory_type: only the kernel may bypass translation");
	if (req->type > SHCA_MEMORY_BYPASS)
		return shca_ib_refuse(ibmr->device, -EOPNOTSUPP,
				      "set_memory_type: type %u is unknown", req->type);
	if (mr->access & IB_ACCESS_ON_DEMAND)
		return shca_ib_refuse(ibmr->device, -EOPNOTSUPP,
				      "set_memory_type: the region is registered on demand");
	if (is_sparse != !!req->map_length || is_sparse != !!req->physical_length)
		return shca_ib_refuse(ibmr->device, -EINVAL,
				      "set_memory_type: lengths %llu and %llu do not suit type %u",
				      req->map_length, req->physical_length, req->type);

	set_range(&mkc, mr->iova, req->map_length ?: mr->umem.pinned->length, access);
	if (req->type == SHCA_MEMORY_READ_ONLY)
		access &= IB_ACCESS_REMOTE_READ;
	shca_ib_set_access(&mkc, access);
	return shca_ib_umem_register(to_spd(ibmr->pd)->by, &mr->umem, mr->access) ?:
	       modify_key(ibmr, to_spd(ibmr->pd), &mkc, mr->umem.id, req->physical_length);
}

/* The lkey and rkey do not change. On failure, the MR is left as it was. */
static struct ib_mr *shca_ib_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					   u64 iova, int access, struct ib_pd *ibpd,
					   struct ib_udata *udata)
{
	struct shca_issuer by = to_spd(ibpd)->by;
	struct shca_ib_mr *mr = to_smr(ibmr);
	struct shca_ib_umem umem = mr->umem;
	struct shca_mkc mkc = {};
	bool pins_anew;
	int err;

	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if ((access | mr->access) & IB_ACCESS_ON_DEMAND)
		return ERR_PTR(shca_ib_refuse(ibmr->device, -EOPNOTSUPP,
					      "rereg_mr: IBV_ACCESS_ON_DEMAND is not supported; %s",
					      "register a new MR instead"));
	if (!(flags & IB_MR_REREG_TRANS)) {
		start = umem.pinned->address;
		length = umem.pinned->length;
		iova = mr->iova;
	}

	pins_anew = flags & IB_MR_REREG_TRANS ||
		    (ib_access_writable(access) && !umem.pinned->writable);
	if (pins_anew) {
		err = shca_ib_umem_get(shca_ib_context_of(udata), start, length, access, &umem);
	} else {
		err = shca_ib_umem_register(by, &mr->umem, mr->access);
		umem = mr->umem;
	}
	if (err)
		return ERR_PTR(err);

	set_range(&mkc, iova, length, access);
	shca_ib_set_access(&mkc, access);
	err = modify_key(ibmr, to_spd(ibpd), &mkc, umem.id, 0);
	if (!err) {
		count_pages(ibmr->device, &mr->umem, -1);
		swap(mr->umem, umem);
		count_pages(ibmr->device, &mr->umem, 1);
		mr->iova = iova;
		mr->access = access;
	}
	if (pins_anew)
		shca_ib_umem_release(by, &umem);
	return err ? ERR_PTR(err) : NULL;
}

static int shca_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct shca_ib_mr *mr = to_smr(ibmr);
	struct shca_issuer by = to_spd(ibmr->pd)->by;
	int err;

	err = destroy_key(shca_ib_destroyer(by, udata, ibmr->uobject), ibmr->lkey);
	if (err)
		return err;

	count_pages(ibmr->device, &mr->umem, -1);
	free_mr(by, mr);
	return 0;
}

static int shca_ib_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct shca_mkc mkc = {};

	if (udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return shca_ib_refuse(ibmw->device, -EOPNOTSUPP,
				      "alloc_mw: mlx5 options are not supported");

	MLX5_SET(mkc, &mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_KLMS);
	MLX5_SET(mkc, &mkc, translations_octword_size, WINDOW_ENTRIES);
	MLX5_SET(mkc, &mkc, free, 1);
	MLX5_SET(mkc, &mkc, umr_en, 1);
	MLX5_SET(mkc, &mkc, lr, 1);
	MLX5_SET(mkc, &mkc, en_rinval, ibmw->type == IB_MW_TYPE_2);
	return create_key(to_spd(ibmw->pd), &mkc, (struct shca_key_mem) {}, &ibmw->rkey);
}

static int shca_ib_dealloc_mw(struct ib_mw *ibmw)
{
	shca_ib_note_destroy(ibmw->uobject);
	return destroy_key(to_spd(ibmw->pd)->by, ibmw->rkey);
}

/* A memory window needs no state besides its rkey, which struct ib_mw holds. */
struct shca_ib_mw {
	struct ib_mw ibmw;
};

const struct ib_device_ops shca_ib_mr_ops = {
	.alloc_mr = shca_ib_alloc_mr,
	.alloc_mw = shca_ib_alloc_mw,
	.dealloc_mw = shca_ib_dealloc_mw,
	.dereg_mr = shca_ib_dereg_mr,
	.get_dma_mr = shca_ib_get_dma_mr,
	.map_mr_sg = shca_ib_map_mr_sg,
	.reg_user_mr = shca_ib_reg_user_mr,
	.rereg_user_mr = shca_ib_rereg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_mw, shca_ib_mw, ibmw),
};
