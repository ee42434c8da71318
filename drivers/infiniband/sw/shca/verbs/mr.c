// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory regions.
 */
#include <linux/random.h>

#include "verbs/verbs.h"

struct shca_ib_mr {
	struct ib_mr ibmr;
	struct shca_ib_umem umem;
};

static int create_mkey(struct shca_ib_pd *pd, struct shca_ib_mr *mr, u64 iova, u64 length,
		       int access)
{
	/* So that a stale key is unlikely to name the next region with its index */
	u8 tag = get_random_u8();
	struct shca_mkc mkc = {};
	u32 index;
	int err;

	MLX5_SET(mkc, &mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, &mkc, pd, pd->pdn);
	MLX5_SET(mkc, &mkc, mkey_7_0, tag);
	MLX5_SET64(mkc, &mkc, start_addr, access & IB_ZERO_BASED ? 0 : iova);
	MLX5_SET64(mkc, &mkc, len, length);
	MLX5_SET(mkc, &mkc, lr, 1);
	MLX5_SET(mkc, &mkc, lw, !!(access & IB_ACCESS_LOCAL_WRITE));
	MLX5_SET(mkc, &mkc, rr, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(mkc, &mkc, rw, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(mkc, &mkc, a, !!(access & IB_ACCESS_REMOTE_ATOMIC));

	err = shca_cmd_create_mkey(pd->by, &mkc, mr->umem.id, &index);
	if (err)
		return err;

	mr->ibmr.lkey = FIELD_PREP(SHCA_KEY_INDEX, index) | tag;
	mr->ibmr.rkey = mr->ibmr.lkey;
	return 0;
}

static struct ib_mr *shca_ib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
					 int access, struct ib_udata *udata)
{
	struct shca_ib_pd *pd = to_spd(ibpd);
	struct shca_ib_mr *mr;
	int err;

	if (!udata)
		return ERR_PTR(-EOPNOTSUPP);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = shca_ib_umem_get(shca_ib_context_of(udata), start, length, access, &mr->umem) ?:
	      create_mkey(pd, mr, iova, length, access);
	if (err) {
		shca_ib_umem_release(pd->by, &mr->umem);
		kfree(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static int shca_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct shca_ib_mr *mr = container_of(ibmr, struct shca_ib_mr, ibmr);
	struct shca_issuer by = to_spd(ibmr->pd)->by;
	int err;

	err = shca_cmd_destroy(by, MLX5_CMD_OP_DESTROY_MKEY, FIELD_GET(SHCA_KEY_INDEX, ibmr->lkey));
	if (err)
		return err;

	shca_ib_umem_release(by, &mr->umem);
	kfree(mr);
	return 0;
}

const struct ib_device_ops shca_ib_mr_ops = {
	.dereg_mr = shca_ib_dereg_mr,
	.reg_user_mr = shca_ib_reg_user_mr,
};
