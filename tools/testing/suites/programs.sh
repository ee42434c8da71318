#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock rdma-core and perftest programs, and our examples, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

examples=$("$VM/examples.sh")
cd "$examples"
boot programs/stock programs.sh
run_plan
