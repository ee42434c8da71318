#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Build the C selftests and run them on the debug kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
TIMEOUT=${TIMEOUT:-3000} in_guest debug selftests.sh
