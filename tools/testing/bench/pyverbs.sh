#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# In a guest with a subnet: count the outcomes of rdma-core's suite on shca and on rdma_rxe.

# shellcheck source=tools/testing/bench/peers.sh
. "$(dirname "$0")/peers.sh"

"$(dirname "$0")/../suites/guest/run_pyverbs.py" shca0
set_up_rxe
"$(dirname "$0")/../suites/guest/run_pyverbs.py" rxe0
