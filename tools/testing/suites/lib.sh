# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Host-side helpers that the suites share.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"
# shellcheck source=tools/testing/suites/ktap.sh
. "$TESTING/suites/ktap.sh"

# A suite that needs opensm and IPoIB running at boot sets SUBNET=1 itself.
export SUBNET=0

# Build the C selftests, and change to their directory.
enter_selftests() {
	local kselftest out emulator=''

	kselftest=$("$VM/kernel-tools.sh")
	[[ $GUEST_ARCH == "$HOST_ARCH" ]] || emulator=qemu-$GUEST_CPU
	# The directory's name depends on the list of source files and on the Debian root, so that
	# it never holds a stale program.
	out=$(build_dir)/selftests-$({ echo "$kselftest $GUEST_ARCH" && ls "$TESTING/selftests"; } | digest)

	lock "$out"
	mkdir -p "$out"
	"$VM/in-root.sh" make -s -j"$(nproc)" -C "$TESTING/selftests" O="$out" KSELFTEST="$kselftest" \
		EMULATOR="$emulator" >&2 || die "the selftests do not build"
	cd "$out" || exit
}

# enter_with_mpi_check NAME: build mpi_check in an empty directory NAME, and change to it.
enter_with_mpi_check() {
	local out

	out=$(build_dir)/$1
	lock "$out"
	rm -rf "$out"
	mkdir -p "$out"
	cd "$out" || exit
	"$VM/in-root.sh" mpicc -O1 -Wall -Wextra -Werror -o mpi_check "$TESTING/suites/guest/mpi_check.c" >&2 ||
		die "the MPI program does not build"
}

# needs_debug_kernel SUITE: succeed if $TEST may select debug-kernel tests of SUITE.
needs_debug_kernel() {
	case $1 in
	kunit) ;;
	selftests) [[ ${TEST-} != *@(stock|trap|poll)/* ]] ;;
	roce) [[ ${TEST-} != *@(_test|_rxe|_netem|bridged/)* ]] ;;
	topology) may_select topology/debug/ ;;
	*) false ;;
	esac
}

# may_select SUITE/LABEL/: fail if no test with that prefix is selected, which saves a boot.
may_select() {
	[[ -z ${SAMPLE-} || $SAMPLE == *"$1"* ]] && [[ ${TEST-} != "${1%%/*}"/*/* || $TEST == "$1"* ]]
}

# kernel_for KERNEL: print the kernel to boot. "make coverage" replaces the stock and debug kernels
# with the coverage kernel.
kernel_for() {
	if [[ ${SHCA_COVERAGE-} && $1 != consumers ]]; then echo coverage; else echo "$1"; fi
}

# in_guest [SETTING=VALUE...] PROGRAM [ARGUMENT...]: run a program of suites/guest.
in_guest() {
	local -x KERNEL=stock PARAMS='' TIMEOUT=${TIMEOUT:-1800}

	while [[ $1 == *=* ]]; do
		local -x "$1"
		shift
	done
	KERNEL=$(kernel_for "$KERNEL")
	"$VM/${LAUNCHER:-run.sh}" env TEST="${TEST-}" SAMPLE="${SAMPLE-}" KTAP_INDENT="$KTAP_INDENT" \
		"$GUEST_TESTING/suites/guest/$1" "${@:2}"
}

# boot NAME [SETTING=VALUE...] PROGRAM [ARGUMENT...]: plan a guest that runs PROGRAM. The program's
# tests are reported as the group NAME.
boot() {
	plan run_group boot "$1" in_guest "${@:2}"
}
