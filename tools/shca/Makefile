# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<output directory>] [install [PREFIX=...] [DESTDIR=...]]

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -Wall -Wextra

UAPI := ../../include/uapi
ABI := $(UAPI)/rdma/shca-abi.h
OBJECTS := $(addprefix $(O)/,dump.o mad.o rmpp.o shcactl.o)
NAMES := $(O)/type-names.inc $(O)/state-names.inc

.PHONY: all install clean
.DELETE_ON_ERROR:

all: $(O)/shcactl

$(O)/shcactl: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ -libumad

$(O)/%.o: %.c $(wildcard *.h) $(ABI) Makefile | $(O)
	$(CC) -D_GNU_SOURCE -I$(UAPI) -I$(O) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/dump.o: $(NAMES)

$(O)/%-names.inc: $(ABI) Makefile | $(O)
	sed -nE 's/^\t(SHCA_MAD_$*_(\w+))\s*=.*/[\1] = "\L\2",/Ip' $< >$@

$(O):
	mkdir -p $@

install: all
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(O)/shcactl

clean:
	rm -f $(O)/shcactl $(OBJECTS) $(NAMES)
