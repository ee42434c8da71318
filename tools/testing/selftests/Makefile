# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make O=<output directory> KSELFTEST=<directory of kselftest_harness.h> [EMULATOR=<for a cross build>]

ifeq ($(and $(O),$(KSELFTEST)),)
$(error set O to an output directory and KSELFTEST to that of kselftest_harness.h)
endif

include ../../shca/examples/layouts.mk

UAPI := ../../../include/uapi

# The harness compares signed with unsigned and leaves parameters unused.
CFLAGS := -O1 -g -pthread -Wall -Wextra -Werror -Wno-sign-compare -Wno-unused-parameter
# Rows of tables leave out what is zero.
CFLAGS += -Wno-missing-field-initializers
CPPFLAGS := -D_GNU_SOURCE -MMD -MP -I$(UAPI) -I../../shca -I$(O) -isystem $(KSELFTEST) $(LAYOUT_FLAGS)
# Fixed addresses let a failing test turn its backtrace into line numbers.
LDFLAGS := -no-pie -pthread
LDLIBS := -libverbs -lmlx5 -libumad -lz

KINDS := test cables netem roce rxe soak sweep
TESTS := $(patsubst %.c,$(O)/%,$(wildcard $(KINDS:%=*_%.c)))
LIBRARY := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c)) $(O)/libshca.o
PRELOADS := $(patsubst lib/preload/%.c,$(O)/%.so,$(wildcard lib/preload/*.c))

vpath libshca.c ../../shca

.PHONY: all
.DELETE_ON_ERROR:

all: $(TESTS:=.tests) $(PRELOADS)

$(TESTS): %: %.o $(LIBRARY)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# With -l a program only lists its tests, which under emulation would take seconds.
$(TESTS:=.tests): %.tests: % list-tests.awk
	$(EMULATOR) $< -l 2>&1 | awk -f list-tests.awk >$@

$(O)/%.o: %.c Makefile | $(O)/lib
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/%.so: lib/preload/%.c Makefile | $(O)/lib
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC -o $@ $<

$(O)/lib/reason.o: $(O)/syndrome-names.h

$(O)/syndrome-names.h: $(UAPI)/rdma/shca-abi.h Makefile | $(O)/lib
	sed -nE 's/^\t(SHCA_SYND_(\w+))\s*=.*/[\1] = "\L\2",/p' $< >$@

$(O)/lib:
	mkdir -p $@

-include $(TESTS:=.d) $(LIBRARY:.o=.d)
