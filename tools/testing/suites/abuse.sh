#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# On the debug kernel: failed and repeated loads, and $MINUTES of random input and churn.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

: "${MINUTES:=60}" "${FUZZ_SEED:=$(date +%s)}"
check_number MINUTES "$MINUTES" 1 10000
enter_selftests
TIMEOUT=${TIMEOUT:-$((MINUTES * 60 + 3000))} in_guest debug abuse.sh "$MINUTES" "$FUZZ_SEED"
