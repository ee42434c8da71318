# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Outside a kernel tree, this file stands in for the tree's .config and for its
# include directory.

export CONFIG_INFINIBAND_SHCA := m

# What Kconfig would see to. "make clean" reads this file too, and has no .config.
ifdef need-modorder
ifneq ($(shell test $(VERSION) -ge 6 -a -e $(srctree)/include/linux/cleanup.h || echo old),)
$(error shca needs Linux 6.5 or later, or a recent 6.1, and this is $(KERNELRELEASE))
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
