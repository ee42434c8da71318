#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# UCX, Open MPI and libfabric, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

out=$(build_dir)/stacks
lock "$out"
mkdir -p "$out"
cd "$out"
"$VM/in-root.sh" mpicc -O1 -Wall -Wextra -Werror -o mpi_check "$TESTING/suites/guest/mpi_check.c" >&2 ||
	die "the MPI program does not build"
# libfabric connects through rdma_cm.
SUBNET=1 in_guest stock stacks.sh
