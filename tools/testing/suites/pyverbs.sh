#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rdma-core's own test suite, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

# The tests of rdma_cm need an address and a subnet administrator.
boot pyverbs/stock SUBNET=1 run_pyverbs.py shca0 "$GUEST_TESTING/suites/pyverbs.list"
run_plan
