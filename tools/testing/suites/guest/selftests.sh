#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# selftests.sh MODE...|soak: run the selftests of the current directory in those doorbell
# modes, or the long ones in the default mode.

# shellcheck source=tools/testing/suites/guest/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"

# The leak scan and the kernel log, which are read after the last test, are the
# rest of this test's verdict.
kill_in_traffic() {
	local tenths=600

	use_doorbell "$1"
	# Each report, one a second, shows that traffic flows.
	start_pair shca0 shca1 stdbuf -oL ib_write_bw -F -b -q 2 --run_infinitely -D 1
	until [[ $(perftest_rows | awk '$2 > 0') ]]; do
		((tenths--)) || abandon "no traffic: $(show_pair)"
		sleep 0.1
	done
	kill -KILL -- "-$server" "-$client" || abandon "the pair ended early: $(show_pair)"

	tenths=300
	while pgrep -g "$server,$client" >/dev/null; do
		((tenths--)) || abandon "the killed programs do not end"
		sleep 0.1
	done
	rmmod shca
}

if [[ $1 == soak ]]; then
	for program in *_soak; do
		run_program selftests/auto "$program" use_doorbell auto
	done
	exit
fi

for mode; do
	for program in *_test; do
		# Debian's kernel cannot make allocations fail.
		[[ $program != no_memory_test || -e /proc/self/fail-nth ]] || continue
		run_program "selftests/$mode" "$program" use_doorbell "$mode"
	done
	guest_check "selftests/$mode/kill_in_traffic" kill_in_traffic "$mode"
done
