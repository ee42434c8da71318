#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Tests the ways in which users build and install shca: on other kernels, in a clean root, and
# inside a kernel source tree.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

out=$(build_dir)/hosts
lock "$out"
rm -rf "$out"
mkdir -p "$out/empty"
cd "$out/empty"

# builds_without_warnings [SETTING...]
builds_without_warnings() {
	local log

	log=$("$VM/kbuild.sh" stock "$out/$DISTRO-$SHCA_FLAVOUR" -k W=1 "$@" "$DRIVER/") || log+=$'\n'"the build failed"
	! grep -vE '^  (CC|LD|AR) |^make.*directory' <<<"$log"
}

# is_refused SETTING SENTENCE: check that the build fails with SENTENCE when the make variable
# SETTING imitates an unsupported kernel.
is_refused() {
	local log

	! log=$("$VM/kbuild.sh" stock "$out/refused" "$1" modules) || die "it builds"
	grep "$2" <<<"$log" || die "$log"
}

try_distro() {
	export DISTRO=$1
	check "hosts/$1/warnings" builds_without_warnings
	boot "hosts/$1/stock" TEST= smoke.sh "hosts/$1"
	run_plan
}

adds_packages() {
	"$VM/shca-vm" --distro debian12 --packages $'GDB,\r\n' --timeout 600 \
		gdb -batch -ex run ibv_devices </dev/null | grep shca1
}

# try_arm64 FLAVOUR: the guest is emulated on other hosts, and its programs are cross-compiled.
try_arm64() {
	use_flavour "$1"
	export DISTRO=minimal TEST=''
	export SHCA_PACKAGES='diffutils e2fsprogs ibverbs-providers ibverbs-utils infiniband-diags jq
		openmpi-bin perftest rdmacm-utils ucx-utils'

	# This root has no Perl for kernel-doc, whose verdict does not depend on the architecture.
	check "hosts/$1/warnings" builds_without_warnings cmd_checkdoc=
	enter_selftests
	boot "hosts/$1/selftests" selftests.sh "$1/auto"
	boot "hosts/$1/doorbells" TEST=/doorbell_test/ selftests.sh "$1"/{trap,poll}
	boot "hosts/$1/ucx" TEST=/ucx_ SUBNET=1 stacks.sh "hosts/$1"
	run_plan
}

# make_clean_root HOW PACKAGES HOOK: make the Debian root $out/HOW with PACKAGES, and run HOOK there as
# root in a clone of the last commit. The clone is then deleted.
make_clean_root() {
	mkdir "$out/$1"
	git -C "$TOP" bundle create -q "$out/shca.git" HEAD
	with_progress "installing $1 in a clean root" "$out/$1.log" bootstrap "$out/$1" trixie \
		--include="udev,git,$2" --customize-hook="upload '$out/shca.git' /tmp/shca.git" \
		--chrooted-customize-hook="git clone -q /tmp/shca.git /tmp/shca && cd /tmp/shca &&
			export KDIR=\$(echo /lib/modules/*/build) MAKEFLAGS=-j$(nproc) && $3 && rm -r /tmp/shca*" || true
	[[ -d $out/$1/etc ]] || die "$(tail -n 40 "$out/$1.log")"
}

# as_user_in ROOT SCRIPT: run SCRIPT without privilege on a read-only ROOT, in a home that outlasts it.
as_user_in() {
	mkdir -p "$1.home"
	bwrap --unshare-user --uid 1000 --gid 1000 --ro-bind "$1" / --dev /dev --bind /proc /proc --tmpfs /tmp \
		--bind "$1.home" /home --ro-bind "$TOP/tools/shca/examples/echo" /mnt \
		--ro-bind-try /etc/resolv.conf /etc/resolv.conf --ro-bind /etc/hosts /etc/hosts --chdir /home \
		--clearenv --setenv HOME /home --setenv PATH /usr/local/bin:/usr/bin sh -ec "$2" </dev/null
}

# runs_project ROOT ON|OFF: build the example with or without its bug, and test it by shca-vm.
runs_project() {
	as_user_in "$1" "cmake -S /mnt -B $2 -DPLANT_BUG=$2; cd $2; make; shca-vm --hosts 2 --check -- ctest"
}

finds_planted_bug() {
	local log

	! log=$(runs_project "$1" ON 2>&1) || die "the tests pass: $log"
	grep -A 4 'shcactl: finding buffer_changed' <<<"$log" | grep 'at .* in .*\.[ch]:[0-9]' || die "$log"
}

# try_installing HOW PACKAGES HOOK: use the result both as a guest's root, and as the host of shca-vm.
try_installing() {
	local root=$out/$1 name=hosts/installed_$1

	make_clean_root "$1" "$(package_list small cmake librdmacm-dev),$2" "$3"
	TEST=''
	boot "$name/stock" SHCA_INSTALLED="$root" installed.sh "$name"
	check "$name/project" runs_project "$root" OFF
	check "$name/planted_bug" finds_planted_bug "$root"
	run_plan
	rm -rf "$root"{,.home}
}

# Only the installation has a network, and only the guest may load the module.
try_action() {
	# shellcheck disable=SC2016 # for the hook's shell
	make_clean_root action "linux-image-$SHCA_FLAVOUR,busybox-static,cpio,procps,sudo,xz-utils" \
		'unset KDIR && tools/packaging/action.sh install "$(ls /lib/modules)" &&
		cp tools/packaging/action.sh /opt'
	in_guest TEST= SHCA_INSTALLED="$out/action" action.sh
	rm -rf "$out/action"
}

# host_group NAME COMMAND...: plan a group that $TEST can select only as a whole.
host_group() {
	! selected "hosts/$1/" || group "hosts/$1" "${@:2}"
}

runs_kunit_in_a_tree() {
	mkdir "$out/linux"
	cd "$out/linux"
	"$VM/in-root.sh" sh -c 'tar -x --strip-components=1 -f /usr/src/linux-source-*.tar.xz'
	"$TOP/tools/packaging/into-kernel.sh" .
	"$VM/in-root.sh" tools/testing/kunit/kunit.py run --arch=x86_64 --kunitconfig="$DRIVER/tests" \
		'shca*' | tee "$out/kunit.log"
	grep -qE 'Ran ([1-9][0-9]*) tests: passed: \1([^0-9]|$)' "$out/kunit.log"
	rm -rf "$out/linux"
}

# DKMS puts the modules of MLNX_OFED and DOCA there.
refuses_another_rdma_core() {
	mkdir -p "$out/ofed/updates/dkms"
	touch "$out/ofed/updates/dkms/ib_core.ko.xz"
	is_refused MODLIB="$out/ofed" 'which MLNX_OFED or DOCA has replaced with .*/dkms/ib_core.ko.xz;'
}

# The command line overrides the list of what the driver uses.
check hosts/unsupported/features is_refused 'shca-uses=linux/mm.h:vm_fault linux/mm.h:no_such_name' \
	'shca needs Linux 6.5 or later, .* lacks no_such_name\.'
check hosts/unsupported/ofed refuses_another_rdma_core
check hosts/unsupported/option is_refused CONFIG_INFINIBAND_USER_ACCESS= \
	'shca needs CONFIG_INFINIBAND_USER_ACCESS, which'
for distro in debian12 debian13 backports; do
	host_group $distro try_distro $distro
done
check hosts/added_packages adds_packages
for flavour in arm64 arm64-16k; do
	host_group $flavour try_arm64 $flavour
done
host_group installed_from_packages try_installing from_packages build-essential,debhelper,dh-dkms,dkms \
	'make deb && apt-get install -y ./packages/*.deb'
# The first two installations are uninstalled again, which must leave no file behind.
# shellcheck disable=SC2016 # for the hook's shell
host_group installed_from_git try_installing from_git bubblewrap,mmdebstrap \
	'make && make install DESTDIR=/tmp/shca.staged PREFIX=/opt &&
	test -x /tmp/shca.staged/opt/bin/shcactl && make uninstall DESTDIR=/tmp/shca.staged PREFIX=/opt &&
	make install && make uninstall &&
	test -z "$(find /tmp/shca.staged /usr/local /lib/modules/ ! -type d -path "*shca*")" && make install'
host_group action try_action
check hosts/in_tree/kunit runs_kunit_in_a_tree
run_plan
