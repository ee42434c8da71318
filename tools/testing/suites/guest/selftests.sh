#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# selftests.sh [soak]: run the selftests of the current directory in each doorbell
# mode, or the long ones in the default mode.

# shellcheck source=tools/testing/suites/guest/lib.sh
. "$(dirname "$0")/lib.sh"

# The harness lists a fixture's variants and tests side by side, in columns at
# least 20 and 25 wide. Every variant runs every test.
list_tests() {
	{ "./$1" -l 2>&1 || true; } | awk '
		function flush(v, t) {
			for (v = 1; v <= (variants ? variants : 1); v++)
				for (t = 1; t <= tests; t++)
					print fixture "." (variants ? variant[v] "." : "") test[t]
			variants = tests = 0
		}
		/^(#|---)/ { flush(); next }
		{
			field = 1
			column = 22
			if (/^[^ ]/) {
				fixture = $(field++)
				if (length(fixture) > 20)
					column = length(fixture) + 2
			}
			if (substr($0, column, 1) != " ")
				variant[++variants] = $(field++)
			if (field <= NF)
				test[++tests] = $field
		}
		END { flush() }'
}

# report_tap PREFIX COUNT: only a plain "ok" passes, and COUNT results must come.
report_tap() {
	local prefix=$1 missing=$2 line log=''

	while IFS= read -r line; do
		if [[ $line =~ ^#\ +RUN\ +([^ ]+) ]]; then
			mark_log "$prefix/${BASH_REMATCH[1]}"
			log=
		elif [[ $line =~ ^ok\ [0-9]+\ ([^ ]+)\ *$ ]]; then
			echo "PASS $prefix/${BASH_REMATCH[1]}"
			missing=$((missing - 1))
		elif [[ $line =~ ^(not\ )?ok\ [0-9]+\ ([^ ]+) ]]; then
			report_failure "$prefix/${BASH_REMATCH[2]}" "$log$line"
			missing=$((missing - 1))
		else
			log+=$line$'\n'
		fi
	done
	((missing == 0)) || report_failure "$prefix" "$log$missing tests gave no result"
}

run_program() {
	local mode=$1 program=$2 prefix=selftests/$1/$2 tests name options=()

	tests=$(list_tests "$program")
	[[ $tests ]] || report_failure "$prefix" "it lists no test"
	for name in $tests; do
		! selected "$prefix/$name" || options+=(-r "$name")
	done
	((${#options[@]})) || return 0

	use_doorbell "$mode"
	{ "./$program" "${options[@]}" 2>&1 || true; } | report_tap "$prefix" $((${#options[@]} / 2))
}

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

if [[ ${1-} == soak ]]; then
	for program in *_soak; do
		run_program auto "$program"
	done
	exit
fi

for mode in "${DOORBELL_MODES[@]}"; do
	for program in *_test; do
		run_program "$mode" "$program"
	done
	guest_check "selftests/$mode/kill_in_traffic" kill_in_traffic "$mode"
done
