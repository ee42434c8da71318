# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Outside a kernel tree, this file stands in for the tree's .config and for its
# include directory.

export CONFIG_INFINIBAND_SHCA := m

subdir-ccflags-y := -I$(src)/include/uapi
obj-m := drivers/infiniband/sw/shca/
