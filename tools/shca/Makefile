# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<output directory>] [install|uninstall [PREFIX=...] [LIBDIR=...] [DESTDIR=...]]

O ?= .
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CFLAGS ?= -O2 -g -Wall -Wextra

UAPI := ../../include/uapi
HEADERS := $(wildcard $(UAPI)/rdma/*.h)
ABI := $(UAPI)/rdma/shca-abi.h
NETLINK := $(UAPI)/rdma/shca_netlink.h
SPEC := $(UAPI)/../../Documentation/netlink/specs/shca.yaml
OBJECTS := $(addprefix $(O)/,capture.o check.o check_fault.o devices.o dump.o environment.o \
	fault.o findings.o journal.o link.o mad.o netlink.o place.o rmpp.o shcactl.o syndromes.o \
	why.o $(patsubst %.c,%.o,$(wildcard cluster/*.c topology/*.c)))
TABLES := $(addprefix $(O)/,attributes.inc fault-names.inc state-names.inc syndromes.inc \
	type-names.inc vendor-errors.inc)
LIBRARY := libshca.so.1
# shcactl looks for this library relative to itself, so its place does not depend on LIBDIR.
PRELOAD := libshca-check.so
PRELOAD_DIR := lib/shca
VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' ../../dkms.conf)
TO = $(DESTDIR)$(PREFIX)
TO_LIB = $(DESTDIR)$(LIBDIR)

.PHONY: all install uninstall clean
.DELETE_ON_ERROR:

all: $(O)/shcactl $(O)/$(LIBRARY) $(O)/$(PRELOAD)

$(O)/shcactl: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ -libumad -ljson-c -lmnl

$(O)/$(LIBRARY): libshca.c board.h invoke.h shca.h $(HEADERS) Makefile | $(O)
	$(CC) -I$(UAPI) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -Wl,-soname,$(LIBRARY) -o $@ $<

# Link-time optimization would separate the .symver directives from their functions.
$(O)/$(PRELOAD): $(wildcard preload/*) board.h invoke.h shca.h $(HEADERS) Makefile | $(O)
	$(CC) -D_GNU_SOURCE -I. -I$(UAPI) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -Wno-unused-parameter \
		-fno-lto -shared -fPIC -Wl,--version-script=preload/versions.map,-z,defs \
		-o $@ $(filter %.c,$^) -pthread -ldl

$(O)/environment.o: override CPPFLAGS += -DPREFIX='"$(PREFIX)"' -DPRELOAD='"$(PRELOAD)"' \
	-DPRELOAD_DIR='"$(PRELOAD_DIR)"'

$(O)/%.o: %.c $(wildcard *.h cluster/*.h topology/*.h) $(TABLES) Makefile ../../dkms.conf
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -I$(UAPI) -I$(O) $(CPPFLAGS) $(CFLAGS) \
		-c -o $@ $<

$(O)/state-names.inc $(O)/type-names.inc: $(O)/%-names.inc: $(ABI) Makefile | $(O)
	sed -nE 's/^\t(SHCA_MAD_$*_(\w+))\s*=.*/[\1] = "\L\2",/Ip' $< >$@

$(O)/fault-names.inc: $(NETLINK) Makefile | $(O)
	sed -nE 's/^\t(SHCA_FAULT_(\w+)),/{ "\L\2\E", \1 },/p' $< | sed -E 's/("[a-z]+)_/\1-/' >$@

# In the netlink spec, an attribute's type is on the line after its name.
$(O)/attributes.inc: $(SPEC) Makefile | $(O)
	sed -nE '/^ {8}name:/{N;y/-/_/;s/.*name: (\w+).*type: (\w+)/[SHCA_A_\U\1\E] = { "\1", \U\2\E },/p}' \
		$< >$@

$(O)/syndromes.inc: $(ABI) syndromes.awk Makefile | $(O)
	awk -f syndromes.awk $< | sed -E 's/(.*)\t(.*)\t(.*)/{ \1, "\2", "\3" },/' >$@

$(O)/vendor-errors.inc: $(ABI) syndromes.awk Makefile | $(O)
	awk -v prefix=SHCA_VENDOR_ERR_ -f syndromes.awk $< | \
		sed -E 's/(.*)\t.*\t(.*)/[\1] = "\2",/' >$@

$(O):
	mkdir -p $@

install: all
	install -D -t '$(TO)/bin' $(O)/shcactl
	install -D -m 644 -t '$(TO_LIB)' $(O)/$(LIBRARY)
	install -D -m 644 -t '$(TO)/$(PRELOAD_DIR)' $(O)/$(PRELOAD)
	ln -sf $(LIBRARY) '$(TO_LIB)/libshca.so'
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' libshca.pc.in | \
		install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/libshca.pc'
	install -D -m 644 -t '$(TO)/include' shca.h
	install -D -m 644 -t '$(TO)/include/rdma' $(HEADERS)
	install -D -m 644 -t '$(TO)/share/man/man8' shcactl.8
	install -D -m 644 -t '$(TO)/share/man/man3' libshca.3
	install -D -m 644 completion.sh '$(TO)/share/bash-completion/completions/shcactl'

uninstall:
	rm -f $(patsubst %,'$(TO_LIB)/%',$(LIBRARY) libshca.so pkgconfig/libshca.pc)
	rm -f $(patsubst %,'$(TO)/%',bin/shcactl include/shca.h $(HEADERS:$(UAPI)/%=include/%) \
		share/man/man8/shcactl.8 share/man/man3/libshca.3 \
		share/bash-completion/completions/shcactl $(PRELOAD_DIR)/$(PRELOAD))
	[ ! -d '$(TO)/$(PRELOAD_DIR)' ] || rmdir --ignore-fail-on-non-empty '$(TO)/$(PRELOAD_DIR)'

clean:
	rm -f $(O)/shcactl $(O)/$(LIBRARY) $(O)/$(PRELOAD) $(OBJECTS) $(TABLES)
