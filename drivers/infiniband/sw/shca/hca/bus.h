/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's only interface to an adapter. It takes the place of a card's PCI resources.
 */
#ifndef SHCA_BUS_H
#define SHCA_BUS_H

#include "core/mailbox.h"
#include "core/model.h"

struct shca_hca;
struct page;
struct vm_area_struct;

void shca_hca_execute(struct shca_hca *hca, struct shca_devx_call *user, const void *in,
		      size_t in_len, void *out, size_t out_len);
void shca_hca_listen(struct shca_hca *hca, shca_event_fn *handler, void *listener);
void shca_hca_kick(struct shca_hca *hca, u32 qpn);
void shca_hca_kick_cq(struct shca_hca *hca, u32 cqn);
int shca_hca_map_uar(struct shca_hca *hca, u16 uid, u32 index, struct vm_area_struct *vma);
bool shca_hca_has_clock(const struct shca_hca *hca);
void shca_hca_map_clock(struct vm_area_struct *vma);
int shca_hca_map_memic(struct shca_hca *hca, u16 uid, u32 id, enum shca_memic_op op,
		       struct vm_area_struct *vma);
struct page *shca_hca_descriptors(struct shca_hca *hca, u16 uid, u32 kind, u32 block);
struct shca_log *shca_hca_log(struct shca_hca *hca);
const struct shca_model *shca_hca_model(const struct shca_hca *hca);

#endif /* SHCA_BUS_H */
