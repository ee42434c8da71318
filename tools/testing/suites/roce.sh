#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the transport selftests over RoCE, between network namespaces of one guest on Debian's
# kernel. debug.sh runs the rest of this suite: the life cycle of links, and hostile packets.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
[[ ${TEST-} == *@(link/|far/*_roce)* ]] || boot roce/stock roce_transport.sh
run_plan
