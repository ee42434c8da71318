/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The large kernel headers that nearly every file of the driver includes; see precompiled.mk.
 */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

#include <linux/mlx5/cq.h>
#include <linux/mlx5/device.h>
#include <linux/mlx5/qp.h>
#include <rdma/ib_verbs.h>

/* kbuild includes compiler-version.h again after this file, and that header allows no repeat. */
#undef __LINUX_COMPILER_VERSION_H
