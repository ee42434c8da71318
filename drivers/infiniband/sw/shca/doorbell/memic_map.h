/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Mapping device memory into a process.
 */
#ifndef SHCA_MEMIC_MAP_H
#define SHCA_MEMIC_MAP_H

#include "mem/memic.h"

int shca_memic_map(struct shca_memic *memic, enum shca_memic_op op, struct vm_area_struct *vma);

#endif /* SHCA_MEMIC_MAP_H */
