#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl cluster, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

examples=$("$VM/examples.sh")
enter_with_mpi_check cluster
cp "$examples/reused_buffer" .
# Eight ranks and their daemons need more memory than a guest has by default.
boot cluster/stock MEMORY=3072 cluster.sh
run_plan
