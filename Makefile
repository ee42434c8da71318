# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The top-level targets. Kbuild describes the module, and tools/testing holds the test harness.

KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE := drivers/infiniband/sw/shca/shca.ko
RELEASE = $(firstword $(shell PATH=$$PATH:/sbin modinfo -F vermagic $(MODULE) 2>/dev/null) \
		      $(shell uname -r))
DESTDIR ?= $(INSTALL_MOD_PATH)
PREFIX ?= /usr/local

define HELP
On this machine
  make            build shcactl, libshca, and shca.ko for the running kernel or KDIR=...
  make install    install them and shca-vm, under PREFIX=/usr/local and DESTDIR=...
  make install-vm install shca-vm alone, which needs no build
  make uninstall  remove them again
  make deb        build the packages shca-dkms, shca-tools and shca-vm, into packages/
  make manual     build the manual as HTML
  make clean      remove what "make" built

In QEMU guests, which load nothing into this machine's kernel
  ./shca-vm CMD   run a command on this machine's own files; see ./shca-vm --help
  make demo       show stock programs and a DEVX example moving data
  make vm         a shell on a Debian root, with the module loaded and this directory shared
    CMD='...'       one command instead of the shell
    KERNEL=debug    KASAN, lockdep and kmemleak instead of Debian's kernel
    KERNEL=consumers  a kernel that has SMB Direct and RNBD
    DISTRO=...      debian12 or backports instead of debian13
    PARAMS='...'    module parameters, such as 'hcas=4 doorbell=poll'
    SUBNET=1        opensm running, and IPoIB up at 192.0.2.1, 192.0.2.2, ...
    PEER=1          a second guest on eth0, where "peer COMMAND" runs
    BOOTARGS='...'  more for the kernel's command line
    TIMEOUT=600     seconds until CMD counts as hung; 0 for no limit
  make test       the quick tier: lint, KUnit, every selftest, a sample of the rest
    SUITE=all       the long tier: every suite, whole
    SUITE=...       only these of: lint harness kunit selftests programs pyverbs
                    control stacks check cluster vm subnet network consumers roce
    TEST=...        only the tests whose names contain this
    TIER=quick      with SUITE or TEST, choose from the quick tier alone
  make soak       the tests that take too much time or memory for either tier
    MINUTES=60      of random input and churn
  make hosts      install from packages and from git, on each supported kernel and on arm64
  make coverage   the share of the driver's lines that the quick tier reaches
  make lint       the lint suite alone
  make bench      shca beside rdma_rxe and siw
    PART=...        only these of: cost speed stacks scale trap poll one_cpu
                    four_cpus network paths loss
    PART=profile    the instructions of each function, for each row of cost
    TEST=...        only the rows whose commands contain this
    ROUNDS=5        how often each figure is measured

For every guest
    CPUS=2  MEMORY=2048 (MiB)  ACCEL=kvm|tcg  SHCA_CACHE=~/.cache/shca
endef

# CMD is for the guest's shell, so make must not expand it.
override CMD := $(value CMD)
export CMD
# Unlike CURDIR, PWD is still the caller's directory under "make -C".
export CALLER_DIR := $(or $(value PWD),$(CURDIR))
MAKEFLAGS += --no-print-directory

.PHONY: all module tools install install-vm uninstall deb manual clean check-kdir help
.PHONY: demo vm test soak hosts coverage lint bench

all: module tools

module: check-kdir
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	$(MAKE) -C tools/shca

# Run depmod here. Kbuild skips it with Debian's headers, which have no System.map.
REFRESH = $(if $(DESTDIR),,depmod $(RELEASE) && ldconfig)

install: all install-vm
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH='$(DESTDIR)' INSTALL_MOD_DIR=updates \
		DEPMOD=true modules_install
	$(MAKE) -C tools/shca DESTDIR='$(DESTDIR)' install
	$(REFRESH)

install-vm:
	tools/packaging/install-vm.sh install '$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)'

uninstall:
	tools/packaging/install-vm.sh uninstall '$(DESTDIR)$(PREFIX:~/%=$(HOME)/%)'
	rm -f '$(DESTDIR)'/lib/modules/$(RELEASE)/updates/$(MODULE)*
	$(MAKE) -C tools/shca DESTDIR='$(DESTDIR)' uninstall
	$(REFRESH)

deb:
	@tools/packaging/deb.sh packages

manual:
	@tools/testing/manual.sh

clean: check-kdir
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean
	$(MAKE) -C tools/shca clean

check-kdir:
	@test -e '$(KDIR)/Makefile' || { \
		echo "shca: no kernel headers in $(KDIR): install them, set KDIR, or try 'make demo'" >&2; \
		exit 2; }

help:
	@:$(info $(HELP))

demo:
	@export DISTRO=minimal KERNEL=stock SHCA_PACKAGES='ibverbs-providers ibverbs-utils perftest' && \
		run=$$PWD/tools/testing/vm/run.sh && examples=$$(tools/testing/vm/examples.sh) && \
		cd "$$examples" && exec "$$run" /run/shca/testing/demo.sh

vm:
	@tools/testing/vm/make-vm.sh

test:
	@tools/testing/run-suites.sh

soak:
	@SUITE='soak abuse' tools/testing/run-suites.sh

hosts:
	@SUITE=hosts tools/testing/run-suites.sh

coverage:
	@tools/testing/coverage.sh

lint:
	@SUITE=lint tools/testing/run-suites.sh

bench:
	@tools/testing/bench/run.sh
