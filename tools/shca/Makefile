# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<output directory>] [install [PREFIX=...] [DESTDIR=...]]

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -Wall -Wextra

UAPI := ../../include/uapi
HEADERS := $(wildcard $(UAPI)/rdma/*.h)
ABI := $(UAPI)/rdma/shca-abi.h
NETLINK := $(UAPI)/rdma/shca_netlink.h
OBJECTS := $(addprefix $(O)/,capture.o devices.o dump.o fault.o mad.o netlink.o rmpp.o \
	shcactl.o why.o)
TABLES := $(addprefix $(O)/,attributes.inc fault-names.inc state-names.inc syndromes.inc \
	type-names.inc)
LIBRARY := libshca.so.1
TO = $(DESTDIR)$(PREFIX)

.PHONY: all install clean
.DELETE_ON_ERROR:

all: $(O)/shcactl $(O)/$(LIBRARY)

$(O)/shcactl: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ -libumad -ljson-c -lmnl

$(O)/$(LIBRARY): libshca.c shca.h $(HEADERS) Makefile | $(O)
	$(CC) -I$(UAPI) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -Wl,-soname,$(LIBRARY) -o $@ $<

$(O)/%.o: %.c $(wildcard *.h) $(TABLES) Makefile
	$(CC) -D_GNU_SOURCE -I$(UAPI) -I$(O) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/state-names.inc $(O)/type-names.inc: $(O)/%-names.inc: $(ABI) Makefile | $(O)
	sed -nE 's/^\t(SHCA_MAD_$*_(\w+))\s*=.*/[\1] = "\L\2",/Ip' $< >$@

$(O)/fault-names.inc: $(NETLINK) Makefile | $(O)
	sed -nE 's/^\t(SHCA_FAULT_(\w+)),/{ "\L\2\E", \1 },/p' $< | sed -E 's/("[a-z]+)_/\1-/' >$@

$(O)/attributes.inc: $(NETLINK) Makefile | $(O)
	sed -nE 's|^\t(SHCA_A_(\w+)),\s*/\* (\w+).*|[\1] = { "\L\2\E", \U\3\E },|p' $< >$@

$(O)/syndromes.inc: $(ABI) syndromes.awk Makefile | $(O)
	awk -f syndromes.awk $< | sed -E 's/(.*)\t(.*)\t(.*)/{ \1, "\2", "\3" },/' >$@

$(O):
	mkdir -p $@

install: all
	install -D -t '$(TO)/bin' $(O)/shcactl
	install -D -m 644 -t '$(TO)/lib' $(O)/$(LIBRARY)
	ln -sf $(LIBRARY) '$(TO)/lib/libshca.so'
	install -D -m 644 -t '$(TO)/include' shca.h
	install -D -m 644 -t '$(TO)/include/rdma' $(HEADERS)
	install -D -m 644 -t '$(TO)/share/man/man8' shcactl.8
	install -D -m 644 completion.sh '$(TO)/share/bash-completion/completions/shcactl'

clean:
	rm -f $(O)/shcactl $(O)/$(LIBRARY) $(OBJECTS) $(TABLES)
