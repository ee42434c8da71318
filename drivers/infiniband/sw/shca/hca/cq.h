/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion queues.
 */
#ifndef SHCA_CQ_H
#define SHCA_CQ_H

#include "hca/command.h"

struct shca_cq;

extern const struct shca_class shca_cq_class;

shca_handler_fn shca_create_cq;
shca_handler_fn shca_query_cq;

bool shca_cq_has_overrun(const struct shca_obj *obj);
u32 shca_cq_number(const struct shca_cq *cq);
bool shca_cq_push(struct shca_cq *cq, const struct mlx5_cqe64 *cqe, bool solicited);
bool shca_cq_ring(struct shca_obj *obj);

#endif /* SHCA_CQ_H */
