/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that the provider can see of an adapter: what would be its PCI resources.
 */
#ifndef SHCA_BUS_H
#define SHCA_BUS_H

#include <linux/types.h>

struct mlx5_eqe;
struct shca_hca;
struct shca_log;
struct vm_area_struct;

/* The interrupt handler. It runs under the engine's locks, and must not sleep. */
typedef void shca_event_fn(void *listener, const struct mlx5_eqe *eqe);

void shca_hca_execute(struct shca_hca *hca, const void *in, size_t in_len,
		      void *out, size_t out_len);
void shca_hca_listen(struct shca_hca *hca, shca_event_fn *handler, void *listener);
int shca_hca_map_uar(struct shca_hca *hca, u16 uid, u32 index, struct vm_area_struct *vma);
struct shca_log *shca_hca_log(struct shca_hca *hca);

#endif /* SHCA_BUS_H */
