#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The C selftests in each doorbell mode, on Debian's kernel. debug.sh runs them in the default
# mode on the debug kernel, where they take much longer, and soak.sh in the other modes.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
[[ ${TEST-} == *selftests/auto/* ]] || boot selftests/stock selftests.sh stock/auto trap poll
run_plan
