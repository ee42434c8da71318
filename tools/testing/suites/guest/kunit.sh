#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Report the KUnit results that loading the module left in debugfs.

# shellcheck source=tools/testing/suites/guest/lib.sh
. "$(dirname "$0")/lib.sh"

# In KTAP, a case's result is indented by four and follows its log, which holds
# the results of its parameters. A skip at either level is a failure.
report_suite() {
	local suite=$1 line log='' name bad='not ok |# SKIP' failures=0

	while IFS= read -r line; do
		log+=$line$'\n'
		if [[ $line =~ ^\ {4}(not\ )?ok\ [0-9]+\ ([^ ]+) ]]; then
			name=kunit/$suite.${BASH_REMATCH[2]}
			if [[ $log =~ $bad ]]; then
				failures=$((failures + 1))
				! selected "$name" || report_failure "$name" "$(grep -vE '^ +ok [^#]*$' <<<"$log")"
			else
				! selected "$name" || echo "PASS $name"
			fi
			log=
		fi
	done
	# The suite's own result follows, and can be bad with no case to blame.
	((failures)) || [[ ! $log =~ $bad ]] || report_failure "kunit/$suite" "$log"
}

for dir in /sys/kernel/debug/kunit/shca*; do
	report_suite "${dir##*/}" <"$dir/results"
done
