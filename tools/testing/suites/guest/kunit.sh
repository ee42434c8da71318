#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Report the KUnit results that loading the module left in debugfs.

# shellcheck source=tools/testing/suites/guest/lib.sh
. "$(dirname "$0")/lib.sh"

BAD='not ok |# SKIP'

# is_good LOG: a skip at any level is a failure.
is_good() {
	[[ $1 =~ $BAD ]] || return 0
	grep -vE '^ +ok [^#]*$' <<<"$1"
	return 1
}

# A case's result is indented by four and follows its log, which holds the results of its
# parameters.
plan_suite() {
	local suite=$1 line log='' missing=-1

	while IFS= read -r line; do
		log+=$line$'\n'
		case $line in
		'    1..'*) missing=${line#*..} ;;
		'    ok '* | '    not ok '*)
			line=${line#*ok * }
			check "kunit/$suite.${line%% *}" is_good "$log"
			missing=$((missing - 1)) log=
			;;
		esac
	done
	# The suite's own result follows, and can be bad with no case to blame.
	((missing == 0)) || log+='not ok : the results do not match the plan'
	[[ ! $log =~ $BAD ]] || plan run_check "kunit/$suite" is_good "$log"
}

for dir in /sys/kernel/debug/kunit/shca*; do
	plan_suite "${dir##*/}" <"$dir/results"
done
# Otherwise every later load would run the suites again.
echo -n none >/sys/module/kunit/parameters/filter_glob
run_plan
