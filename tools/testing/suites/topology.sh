#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Topologies, cables and models, on Debian's kernel. debug.sh runs the part that changes the fabric
# under traffic.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

# Build shcactl with the sanitizers, because it reads files that come from anywhere.
build_reader() {
	lock "$reader"
	"$VM/in-root.sh" make -s -j"$(nproc)" -C "$TOP/tools/shca" O="$reader" "$reader/shcactl" \
		CFLAGS="-O0 -g1 $SANITIZERS" LDFLAGS="$SANITIZERS"
}

# read_files TEST: shcactl is a short-lived command, and leaves its memory for exit() to free.
read_files() {
	(build_reader)
	"$VM/in-root.sh" env ASAN_OPTIONS=detect_leaks=0:exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		FUZZ_SEED="${FUZZ_SEED:-1}" "$TESTING/suites/topology_files.py" "$reader/shcactl" "$1"
}

with_mpi_check() {
	enter_with_mpi_check topology
	in_guest "$@"
}

with_selftests() {
	enter_selftests
	in_guest "$@"
}

# part NAME COMMAND...
part() {
	! may_select "topology/$1/" || plan run_group boot "topology/$1" "${@:2}"
}

SANITIZERS='-fsanitize=address,undefined -fno-sanitize-recover=all'
reader=$(build_dir)/shcactl-sanitized-$("$VM/root.sh" | digest)

for test in lab as_people_save_it ibsim bad_files shapes random_fabrics random_damage; do
	check "topology/files/$test" read_files $test
done
# Eight ranks and their daemons need more memory than a guest has by default.
part fabric with_mpi_check MEMORY=3072 SHCA_NUMA=1 topology.sh fabric
part cables with_selftests topology.sh cables
part clock with_selftests SHCA_ICOUNT=1 ACCEL=tcg CPUS=1 topology.sh clock
# These programs are large and only needed here, so this part has a root of its own.
part tools in_guest SHCA_PACKAGES="ibsim-utils ibutils prometheus-node-exporter graphviz curl" \
	topology.sh tools
part large in_guest MEMORY=8192 topology.sh large
run_plan
