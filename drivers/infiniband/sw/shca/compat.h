/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Differences between kernel versions.
 */
#ifndef SHCA_COMPAT_H
#define SHCA_COMPAT_H

/* The block iterator has left rdma/ib_umem.h, in some stable series too. */
#ifdef SHCA_HAS_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifndef CONFIG_SMP
#define owner_on_cpu(task)	((task) == current)
#endif

#endif /* SHCA_COMPAT_H */
