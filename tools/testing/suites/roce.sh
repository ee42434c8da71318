#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The transport's selftests over RoCE, between the namespaces of one guest on Debian's kernel.
# debug.sh has the rest of this suite: the life of links, and hostile packets.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
[[ ${TEST-} == *@(link/|_roce)* ]] || boot roce/stock roce_transport.sh
run_plan
