#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Boot Debian's kernel and compare shca with rdma_rxe: in one guest, then between two.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

: "${ROUNDS:=5}"
check_number ROUNDS "$ROUNDS" 1 100
export KERNEL=stock TIMEOUT=${TIMEOUT:-0}
"$VM/run.sh" "$GUEST_TESTING/bench/compare.sh" "$ROUNDS" local
"$VM/two.sh" "$GUEST_TESTING/bench/compare.sh" "$ROUNDS" network
