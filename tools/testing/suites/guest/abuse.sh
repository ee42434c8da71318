#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# abuse.sh MINUTES SEED: the long form of the random tests in the current directory.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"

LOADS=100
# Each test of a pass has this long, and no pass has as many rounds as its seed is past the last.
export FUZZ_SECONDS=20 FUZZ_SEED=$2
SEEDS_PER_PASS=1000000

loads_and_unloads() {
	local count

	for ((count = 0; count < LOADS; count++)); do
		reload_module doorbell="${DOORBELL_MODES[count % 3]}" ports=$((1 + count % 2))
		port_reads shca1 state '4: ACTIVE'
	done
	reload_module
}

run_pass() {
	local label=abuse/random/$1/$FUZZ_SEED program

	for program in random_*_test churn_test; do
		run_program "$label" "$program" use_doorbell "$1"
	done
	LEFT_OUT='sizes|opcodes' run_program "$label" devx_mailbox_test use_doorbell "$1"
	run_program "$label" random_roce use_network far
	remove_network
}

guest_check abuse/load/cycles loads_and_unloads
run_program abuse/load load_sweep reload_module

selected abuse/random/ || exit 0
for ((pass = 0, SECONDS = 0; SECONDS < $1 * 60; pass++, FUZZ_SEED += SEEDS_PER_PASS)); do
	run_pass "${DOORBELL_MODES[pass % 3]}"
done
