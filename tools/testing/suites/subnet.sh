#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock opensm, the InfiniBand diagnostics and the rdma tool, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

boot subnet/stock subnet.sh
run_plan
