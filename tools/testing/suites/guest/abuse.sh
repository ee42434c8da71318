#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# abuse.sh MINUTES SEED: the long form of the random tests in the current directory.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"

LOADS=100
# Each test of a pass runs for FUZZ_SECONDS. That is far fewer than SEEDS_PER_PASS rounds, so no two
# passes use the same seed.
export FUZZ_SECONDS=20
SEEDS_PER_PASS=1000000
RANDOM_PROGRAMS=(random_*_test churn_test devx_mailbox_test)
NOT_RANDOM='sizes|opcodes'

loads_and_unloads() {
	local count

	for ((count = 0; count < LOADS; count++)); do
		reload_module doorbell="${DOORBELL_MODES[count % 3]}" ports=$((1 + count % 2))
		port_reads shca1 state '4: ACTIVE'
	done
	reload_module
}

# run_pass MODE SEED
run_pass() {
	local label=abuse/random/$1/$2 program

	export FUZZ_SEED=$2
	remove_network
	for program in "${RANDOM_PROGRAMS[@]}"; do
		plan_program "$label" "$program" use_doorbell "$1"
	done
	plan_program "$label" random_roce use_network far
	plan_program "$label" ethernet_abuse_roce keep_network far
	run_plan
}

guest_check abuse/load/cycles loads_and_unloads
plan_program abuse/load load_sweep reload_module

leave_out 'It takes no random input.' "/devx_mailbox_test/.*($NOT_RANDOM)"
leave_out 'It takes no random input.' '/ethernet_abuse_roce/.*every_allocation'
lists=("${RANDOM_PROGRAMS[@]/%/.tests}" {random,ethernet_abuse}_roce.tests)
pass_seconds=$((FUZZ_SECONDS * $(cat "${lists[@]}" | grep -cvE "$NOT_RANDOM|every_allocation")))
for ((pass = 0; pass * pass_seconds < $1 * 60; pass++)); do
	mode=${DOORBELL_MODES[pass % 3]} seed=$(($2 + pass * SEEDS_PER_PASS))
	! selected abuse/random/ || group "abuse/random/$mode/$seed" run_pass "$mode" $seed
done
run_plan
