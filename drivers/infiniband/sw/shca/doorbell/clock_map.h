/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Mapping the device clock into a process.
 */
#ifndef SHCA_CLOCK_MAP_H
#define SHCA_CLOCK_MAP_H

struct vm_area_struct;

void shca_clock_map(struct vm_area_struct *vma);

#endif /* SHCA_CLOCK_MAP_H */
