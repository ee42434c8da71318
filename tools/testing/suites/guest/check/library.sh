# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# How the preloaded library gets into programs, and what it leaves alone.

LIBRARY=libshca-check.so

# works_in COMMAND...: COMMAND is a build of the planted bugs. These go through a hook of the
# context, a hook of the QP, and a wrapper.
works_in() {
	local name

	for name in signalled_too_rarely built_wrs_never_signalled remote_write_alone; do
		is_caught $name "$@"
	done
}

works_with_asan() {
	works_in ./planted-asan
	is_caught send_in_init env ASAN_OPTIONS=detect_leaks=1 ./planted-asan
	# This puts shcactl itself under ASan too, and shcactl frees nothing when it exits.
	AS_NOBODY+=(env LD_PRELOAD="$(gcc -print-file-name=libasan.so)" ASAN_OPTIONS=detect_leaks=0)
	is_caught send_in_init ./planted-asan
}

keeps_users_library() {
	AS_NOBODY+=(env LD_PRELOAD="$WORK/spy.so")
	is_caught signalled_too_rarely ./planted
	expect_output 'spied on shca0' 'spied on shca1'
}

# libibverbs implements its old functions with the new ones, which are wrapped.
leaves_old_versions_alone() {
	checked 0 ./old_abi
	expect_report '.findings | map(.sentence) == ["ibv_create_cq: cqe is 0; ask for at least one entry"]'
}

leaves_other_devices_alone() {
	modprobe rdma_rxe
	rdma link add other type rxe netdev lo
	chmod 666 /dev/infiniband/uverbs*
	checked 0 ./planted poster other
	expect_output '.*/librxe.*' 'shcactl: the command opened no shca device.*'
	checked 0 ibv_devinfo -d other
	expect_reasons ''
	rdma link delete other
	rmmod rdma_rxe

	checked 0 ./planted poster shca0
	expect_output ".*/$LIBRARY.*"
}

# preloaded_by SHCACTL: leaves what the command's LD_PRELOAD is, and any warning, in $output.
preloaded_by() {
	expect_status 0 "${AS_NOBODY[@]}" "$1" check printenv LD_PRELOAD
}

is_found_from_shcactl() {
	install -D -t moved/bin /usr/bin/shcactl
	preloaded_by moved/bin/shcactl
	expect_output /usr/lib/shca/$LIBRARY

	install -D -t moved/lib/shca /usr/lib/shca/$LIBRARY
	preloaded_by moved/bin/shcactl
	expect_output "$WORK/moved/lib/shca/$LIBRARY"

	mv moved/lib/shca/$LIBRARY moved/bin
	preloaded_by moved/bin/shcactl
	expect_output "$WORK/moved/bin/$LIBRARY"

	mv moved 'with space'
	expect_status 1 "${AS_NOBODY[@]}" 'with space/bin/shcactl' check printenv LD_PRELOAD
	expect_output 'shcactl: LD_PRELOAD cannot hold the space or colon in .*'
}

# The module finds this bug alone, but can then name only libmlx5 as its place.
is_missed_with_a_warning() {
	expect_status "$FOUND" unshare --mount sh -c 'mount -t tmpfs none /usr/lib/shca && exec "$@"' sh \
		"${AS_NOBODY[@]}" shcactl check ./reused_buffer
	expect_output "shcactl: cannot find /usr/lib/shca/$LIBRARY, so .*" 'at .*libmlx5.*'
}

check_test library/dlopen works_in ./plugin_host ./planted.so
check_test library/unoptimized works_in ./planted-O0
check_test library/asan works_with_asan
check_test library/users_preload keeps_users_library
check_test library/old_versions leaves_old_versions_alone
check_test library/other_devices leaves_other_devices_alone
check_test library/search is_found_from_shcactl
check_test library/missing is_missed_with_a_warning
