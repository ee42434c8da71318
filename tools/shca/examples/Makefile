# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<output directory>] [KERNEL_INCLUDE=<the kernel's include directory>]

include layouts.mk

O ?= .
CFLAGS := -O2 -g -Wall -Wextra -Werror
LDLIBS := -libverbs -lmlx5

.PHONY: all

all: $(patsubst %.c,$(O)/%,$(wildcard *.c))

$(O)/%: %.c $(wildcard *.h) layouts.mk Makefile
	$(CC) $(LAYOUT_FLAGS) $(CFLAGS) -o $@ $< $(LDLIBS)
