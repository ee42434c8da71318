# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# module.sh puts this file beside the driver's Makefile, under the name Kbuild, which kbuild prefers.
# Most of a build goes into reading the same kernel headers for each file, so this reads them once.
# The lint suite builds without it, and so notices a missing #include.

include $(src)/Makefile

headers := $(obj)/precompiled.h
# pr_fmt() must be defined before the first header.
own-prefix := $(shell cd $(src) && grep -l 'define pr_fmt' $(shca-y:.o=.c))
users := $(addprefix $(obj)/,$(filter-out $(own-prefix:.c=.o),$(shca-y)))

# GCC uses a precompiled header only if it is the first one, and only with the same flags.
$(users): $(headers).gch
$(users): private NOSTDINC_FLAGS += -Winvalid-pch -include $(headers)
$(users) $(headers).gch: private basename_flags :=

quiet_cmd_precompile = CC      $@
      cmd_precompile = $(CC) $(c_flags) -x c-header -o $@ $<

targets += precompiled.h.gch
$(headers).gch: private part-of-module := y
$(headers).gch: private modname := shca
$(headers).gch: $(headers) FORCE
	$(call if_changed,precompile)
