# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Outside a kernel tree, this file stands in for the tree's .config and for its
# include directory.

export CONFIG_INFINIBAND_SHCA := m

# What Kconfig would see to. "make clean" reads this file too, and has no .config.
ifdef need-modorder
# Enterprise kernels keep an old version number and take in new code, so ask for the newest things
# that the driver uses and compat.h cannot supply. Each entry is HEADER:NAME.
shca-uses := linux/cleanup.h:scoped_guard linux/netdevice.h:netdev_hold \
	linux/random.h:get_random_u8 net/genetlink.h:GENL_REQ_ATTR_CHECK
shca-missing := $(strip $(foreach use,$(subst :,/,$(shca-uses)), \
	$(shell grep -qsw $(notdir $(use)) $(srctree)/include/$(patsubst %/,%,$(dir $(use))) || \
		echo $(notdir $(use)))))
ifneq ($(shca-missing),)
$(error shca needs Linux 6.5 or later, or a kernel with its features such as a recent 6.1, \
	and $(KERNELRELEASE) lacks $(shca-missing))
endif

# A module that is built for the kernel's own RDMA core would fail to load beside another one.
shca-other-core := $(shell find $(addprefix $(MODLIB)/,updates extra weak-updates) \
	-name 'ib_core.ko*' -print -quit 2>/dev/null)
ifneq ($(shca-other-core),)
$(error shca needs the kernel's own RDMA modules, which MLNX_OFED or DOCA has replaced with \
	$(shca-other-core); remove that package, or run shca in a guest)
endif

shca-needs := 64BIT INFINIBAND_USER_ACCESS INFINIBAND_VIRT_DMA INET IPV6 CRC32 CRC64 CRC_T10DIF \
	MMU_NOTIFIER NET_UDP_TUNNEL
shca-lacks := $(strip $(foreach option,$(shca-needs),$(if $(CONFIG_$(option)),,CONFIG_$(option))))
ifneq ($(shca-lacks),)
$(error shca needs $(shca-lacks), which Linux $(KERNELRELEASE) was built without)
endif
endif

subdir-ccflags-y := -I$(src)/include/uapi
obj-m := drivers/infiniband/sw/shca/
