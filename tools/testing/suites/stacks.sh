#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# UCX, Open MPI and libfabric, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_with_mpi_check stacks
# libfabric connects through rdma_cm.
boot stacks/stock SUBNET=1 stacks.sh stacks
run_plan
