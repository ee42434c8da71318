# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make O=<output directory>

CFLAGS := -D_GNU_SOURCE -O2 -g -pthread -Wall -Wextra -Werror -Wno-missing-field-initializers
# A tail call would leave no return address in the line that a finding must name.
CFLAGS += -fno-optimize-sibling-calls
PLANTED := planted.c memory.c queues.c refusals.c
BUILDS := $(addprefix $(O)/,planted planted-O0 planted-asan planted.so)

.PHONY: all

all: $(BUILDS) $(addprefix $(O)/,mpi_check old_abi plugin_host spy.so)

$(O)/planted-O0: CFLAGS += -O0
$(O)/planted-asan: CFLAGS += -O0 -fsanitize=address
$(O)/planted.so $(O)/spy.so: CFLAGS += -shared -fPIC

$(BUILDS): $(PLANTED) planted.h Makefile
	$(CC) $(CFLAGS) -o $@ $(PLANTED) -libverbs

$(O)/mpi_check: ../mpi_check.c Makefile
	mpicc $(CFLAGS) -o $@ $<

$(O)/old_abi: old_abi.c Makefile
	$(CC) $(CFLAGS) -o $@ $< -libverbs

$(O)/plugin_host: plugin_host.c Makefile
	$(CC) $(CFLAGS) -o $@ $<

$(O)/spy.so: spy.c Makefile
	$(CC) $(CFLAGS) -o $@ $<
