/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Indirect keys, by mlx5dv.
 */
#ifndef SELFTESTS_MKEY_H
#define SELFTESTS_MKEY_H

#include "work.h"

/* What a QP needs to configure keys */
#define CONFIGURES_KEYS \
	.dv_send_ops = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE, .max_inline = 512, .depth = 64

/* @flags come on top of MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT. */
struct mlx5dv_mkey *create_mkey(struct endpoint *end, uint32_t flags);
/* Grants every right. The caller adds @setters more, and then calls finish_request(). */
struct mlx5dv_qp_ex *begin_configuring(struct endpoint *end, struct mlx5dv_mkey *mkey, int setters);
/* Returns when the key is ready. Its addresses begin at 0. */
void configure_list(struct endpoint *end, struct mlx5dv_mkey *mkey, struct ibv_sge *list,
		    int count);

#endif
