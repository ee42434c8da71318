// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The memory regions and memory windows of user programs.
 */
#include <linux/bitfield.h>
#include <linux/dma-buf.h>
#include <linux/random.h>

#include "diag/check.h"
#include "verbs/integrity.h"

#define BASIC_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
			 IB_ACCESS_REMOTE_ATOMIC)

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
int shca_ib_create_key(struct shca_ib_pd *pd, struct shca_mkc *mkc, struct shca_key_mem mem,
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

static void set_range(struct shca_mkc *mkc, u64 iova, u64 length, int access)
{
	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET64(mkc, mkc, start_addr, access & IB_ZERO_BASED ? 0 : iova);
	MLX5_SET64(mkc, mkc, len, length);
	MLX5_SET(mkc, mkc, relaxed_ordering_write, !!(access & IB_ACCESS_RELAXED_ORDERING));
}

/* Allocates a user MR, and describes its range and its access flags in the zeroed @mkc. */
static struct shca_ib_mr *alloc_user_mr(u64 iova, u64 length, int access, struct shca_mkc *mkc)
{
	struct shca_ib_mr *mr = kzalloc(sizeof(*mr), SHCA_GFP_CALLER);

	if (!mr)
		return NULL;

	mr->iova = iova;
	mr->access = access;
	mr->was_writable = ib_access_writable(access);
	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	set_range(mkc, iova, length, access);
	shca_ib_set_access(mkc, access);
	return mr;
}

static int create_mr_key(struct shca_ib_pd *pd, struct shca_mkc *mkc, struct shca_key_mem mem,
			 struct shca_ib_mr *mr)
{
	int err = shca_ib_create_key(pd, mkc, mem, &mr->ibmr.lkey);

	mr->ibmr.rkey = mr->ibmr.lkey;
	mr->uid = pd->by.uid;
	return err;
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
		       create_mr_key(pd, mkc, (struct shca_key_mem) { mr->umem.id }, mr);

	err = shca_ib_umem_pin(context, start, length, mr->access, &mr->umem);
	if (err)
		return err;

	pages = shca_ib_umem_pages(&mr->umem, mr->access);
	return create_mr_key(pd, mkc, (struct shca_key_mem) { .pages = &pages }, mr);
}

static int create_on_demand_key(struct shca_ib_ucontext *context, struct shca_ib_pd *pd, u64 start,
				u64 length, struct shca_mkc *mkc, struct shca_ib_mr *mr)
{
	struct shca_key_mem mem = { .is_on_demand = true, .offset = start };

	if (!start && length == U64_MAX) {
		if (mr->iova)
			return shca_ib_refuse(context->ibucontext.device, -EINVAL,
					      "reg_mr: an implicit on-demand MR needs an iova of 0");
		mr->is_implicit = true;
		mem.is_implicit = true;
		length = TASK_SIZE_MAX;
		MLX5_SET64(mkc, mkc, len, length);
	}
	if (!length || start >= TASK_SIZE_MAX || length > TASK_SIZE_MAX - start)
		return shca_ib_refuse(context->ibucontext.device, -EINVAL,
				      "%llu bytes at 0x%llx cannot be registered on demand", length,
				      start);

	return create_mr_key(pd, mkc, mem, mr);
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

static struct ib_mr *reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
				 struct ib_udata *udata)
{
	struct shca_ib_pd *pd = to_spd(ibpd);
	struct shca_mkc mkc = {};
	struct shca_ib_mr *mr;
	int err;

	if (!udata)
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EOPNOTSUPP,
					      "reg_mr: only programs can register their memory"));

	mr = alloc_user_mr(iova, length, access, &mkc);
	if (!mr)
		return ERR_PTR(-ENOMEM);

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
	return &mr->ibmr;
}

static struct ib_mr *shca_ib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
					 int access, SHCA_DMA_HANDLE_PARAMETER
					 struct ib_udata *udata)
{
	return reg_user_mr(ibpd, start, length, iova, access, udata);
}

static struct ib_mr *shca_ib_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova,
					   int fd, int access, SHCA_DMABUF_CALL *call)
{
	struct shca_key_mem mem = { .offset = offset };
	struct shca_mkc mkc = {};
	struct shca_ib_mr *mr;
	int err;

	err = shca_ib_dmabuf_get(ibpd->device, fd, &mem.dmabuf);
	if (err)
		return ERR_PTR(err);

	mr = alloc_user_mr(iova, length, access, &mkc);
	err = mr ? create_mr_key(to_spd(ibpd), &mkc, mem, mr) : -ENOMEM;
	dma_buf_put(mem.dmabuf.exported);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static struct ib_mr *shca_ib_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm,
				       struct ib_dm_mr_attr *attr, struct uverbs_attr_bundle *attrs)
{
	const struct shca_key_mem mem = { to_sdm(ibdm)->id, .offset = attr->offset };
	struct shca_mkc mkc = {};
	struct shca_ib_mr *mr;
	int err;

	if (attr->access_flags & ~(BASIC_ACCESS | IB_ZERO_BASED))
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EINVAL,
					      "reg_dm_mr: access 0x%x has flags that device memory does not take",
					      attr->access_flags));

	mr = alloc_user_mr(0, attr->length, attr->access_flags, &mkc);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	MLX5_SET(mkc, &mkc, access_mode_4_2, MLX5_MKC_ACCESS_MODE_MEMIC >> 2);
	err = create_mr_key(to_spd(ibpd), &mkc, mem, mr);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}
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
	if (!mr->umem.pinned)
		return shca_ib_refuse(ibmr->device, -EOPNOTSUPP,
				      "set_memory_type: the region is not on pinned memory of the process");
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

/* Changes the PD and the access flags of an MR that is registered on demand or on a dma-buf. */
static struct ib_mr *rereg_unpinned(struct shca_ib_mr *mr, int access, struct ib_pd *ibpd,
				    struct ib_udata *udata)
{
	struct shca_mkc mkc = {};
	int err;

	if (ib_access_writable(access) && !mr->was_writable) {
		shca_ib_refuse(ibpd->device, -EACCES,
			       "rereg_mr: write access needs IBV_REREG_MR_CHANGE_TRANSLATION, because the MR was registered without it");
		return ERR_PTR(-EACCES);
	}
	if (mr->is_implicit && access & IB_ACCESS_ON_DEMAND)
		return reg_user_mr(ibpd, 0, U64_MAX, 0, access, udata);
	if ((access ^ mr->access) & ~(BASIC_ACCESS | IB_ACCESS_RELAXED_ORDERING))
		return ERR_PTR(shca_ib_refuse(ibpd->device, -EOPNOTSUPP,
					      "rereg_mr: access 0x%x instead of 0x%x needs IBV_REREG_MR_CHANGE_TRANSLATION",
					      access, mr->access));

	set_range(&mkc, mr->iova, mr->ibmr.length, access);
	shca_ib_set_access(&mkc, access);
	err = modify_key(&mr->ibmr, to_spd(ibpd), &mkc, 0, 0);
	if (err)
		return ERR_PTR(err);

	mr->access = access;
	return NULL;
}

/*
 * The lkey and rkey of a pinned MR do not change. As with mlx5_ib, a new range gives a new MR with
 * new keys if the old or the new memory is not pinned. On failure, the MR is left as it was.
 */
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
	if (flags & IB_MR_REREG_TRANS && (!umem.pinned || access & IB_ACCESS_ON_DEMAND))
		return reg_user_mr(ibpd, start, length, iova, access, udata);
	if (!umem.pinned)
		return rereg_unpinned(mr, access, ibpd, udata);
	if (!(flags & IB_MR_REREG_TRANS)) {
		/* mlx5_ib keeps the pinned pages in this case, whatever the flags say. */
		access &= ~IB_ACCESS_ON_DEMAND;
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

	if (mr->integrity)
		shca_ib_integrity_free(to_spd(ibmr->pd), mr->integrity);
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
	return shca_ib_create_key(to_spd(ibmw->pd), &mkc, (struct shca_key_mem) {}, &ibmw->rkey);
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
	.alloc_mw = shca_ib_alloc_mw,
	.dealloc_mw = shca_ib_dealloc_mw,
	.dereg_mr = shca_ib_dereg_mr,
	.reg_dm_mr = shca_ib_reg_dm_mr,
	.reg_user_mr = shca_ib_reg_user_mr,
	.reg_user_mr_dmabuf = shca_ib_reg_dmabuf_mr,
	.rereg_user_mr = shca_ib_rereg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_mw, shca_ib_mw, ibmw),
};
