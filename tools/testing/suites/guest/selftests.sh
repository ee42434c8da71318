#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# selftests.sh MODE...|soak: run the selftests of the current directory in those doorbell
# modes, or the long ones in the default mode. A MODE may have a prefix for the tests' names,
# as "stock/auto" has.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"

reports_traffic() {
	[[ $(perftest_rows | awk '$2 > 0') ]]
}

pair_has_ended() {
	! pgrep -g "$server,$client" >/dev/null
}

# The leak scan and the kernel log, which are read after the last test, are the
# rest of this test's verdict.
kill_in_traffic() {
	use_doorbell "$1"
	# Each report, one a second, shows that traffic flows.
	start_pair shca0 shca1 stdbuf -oL ib_write_bw -F -b -q 2 --run_infinitely -D 1
	PATIENCE_SECONDS=90 eventually reports_traffic || abandon "no traffic: $(show_pair)"
	kill -KILL -- "-$server" "-$client" || abandon "the pair ended early: $(show_pair)"
	eventually pair_has_ended
	rmmod shca
}

[[ -e /proc/self/fail-nth ]] || leave_out "Debian's kernel cannot make allocations fail." /no_memory_test/
[[ ! -e /sys/kernel/debug/kmemleak ]] || leave_out "The debug kernel's checkers spoil the times." /crowd_test/
leave_out 'Only a poller looks at a record that has no doorbell.' '(auto|trap)/crowd_test/.*polled'

for mode; do
	if [[ $mode == soak ]]; then
		for program in *_soak; do
			plan_program selftests/auto "$program" use_doorbell auto
		done
		continue
	fi
	for program in *_test; do
		plan_program "selftests/$mode" "$program" use_doorbell "${mode#*/}"
	done
	guest_check "selftests/$mode/kill_in_traffic" kill_in_traffic "${mode#*/}"
done
run_plan
