// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Protection domains.
 */
#include "verbs/verbs.h"

static int shca_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct shca_ib_pd *pd = to_spd(ibpd);

	return shca_ib_destroy(ibpd->device, pd->by, &pd->route, MLX5_CMD_OP_DEALLOC_PD);
}

static int shca_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct shca_ib_pd *pd = to_spd(ibpd);
	struct mlx5_ib_alloc_pd_resp resp = {};
	int err;

	pd->by = shca_ib_caller(ibpd->device, udata);
	err = shca_cmd_alloc(pd->by, MLX5_CMD_OP_ALLOC_PD, &pd->pdn);
	if (err)
		return err;

	resp.pdn = pd->pdn;
	err = shca_ib_route(ibpd->device, &pd->route, SHCA_OBJ_PD, pd->pdn, NULL, ibpd->uobject) ?:
	      shca_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		shca_ib_dealloc_pd(ibpd, udata);
	return err;
}

const struct ib_device_ops shca_ib_pd_ops = {
	.alloc_pd = shca_ib_alloc_pd,
	.dealloc_pd = shca_ib_dealloc_pd,

	INIT_RDMA_OBJ_SIZE(ib_pd, shca_ib_pd, ibpd),
};
