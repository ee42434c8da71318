// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "mkey.h"

#define MAX_ENTRIES 8

struct mlx5dv_mkey *create_mkey(struct endpoint *end, uint32_t flags)
{
	struct mlx5dv_mkey_init_attr init = {
		.pd = end->hca->pd,
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT | flags,
		.max_entries = MAX_ENTRIES,
	};
	struct mlx5dv_mkey *mkey = mlx5dv_create_mkey(&init);

	require(mkey);
	return mkey;
}

struct mlx5dv_qp_ex *begin_configuring(struct endpoint *end, struct mlx5dv_mkey *mkey, int setters)
{
	struct mlx5dv_qp_ex *qp = mlx5dv_qp_ex_from_ibv_qp_ex(begin_request(end, IBV_SEND_INLINE));

	mlx5dv_wr_mkey_configure(qp, mkey, setters + 1, &(struct mlx5dv_mkey_conf_attr) {});
	mlx5dv_wr_set_mkey_access_flags(qp, FULL_ACCESS);
	return qp;
}

void configure_list(struct endpoint *end, struct mlx5dv_mkey *mkey, struct ibv_sge *list,
		    int count)
{
	mlx5dv_wr_set_mkey_layout_list(begin_configuring(end, mkey, 1), count, list);
	finish_request(end);
	expect_send(end);
}
