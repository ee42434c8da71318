#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Run the tests that $TIER, $SUITE and $TEST choose, and sum their results up.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/suites/lib.sh"

USUAL_SUITES=(
	harness selftests programs control pyverbs stacks check cluster vm subnet topology network
	consumers roce kunit lint
)
OTHER_SUITES=(soak abuse hosts)
SLOWEST=10

choose_suites() {
	local suite

	[[ ${SUITE-}${TEST-} ]] || : "${TIER:=quick}"
	check_choice TIER "${TIER:=all}" quick all
	# A test's name begins with that of its suite.
	for suite in "${USUAL_SUITES[@]}"; do
		[[ ${TEST-} != "$suite"/* ]] || : "${SUITE:=$suite}"
	done

	read -r -a suites <<<"${SUITE:-all}"
	for suite in "${suites[@]}"; do
		check_choice SUITE "$suite" all "${USUAL_SUITES[@]}" "${OTHER_SUITES[@]}"
	done
	read -r -a suites <<<"${suites[*]/all/${USUAL_SUITES[*]}}"
}

# sample_of SUITE...: the patterns of the quick tier, on one line. Without any, all tests run.
sample_of() {
	local IFS='|'

	[[ $TIER == quick ]] || return 0
	without_comments "$TESTING/suites/quick.list" | awk -F / "\$1 ~ /^($*)\$/" | paste -sd ' '
}

run_suite() {
	local status=0

	SAMPLE=$(sample_of "$1") "$TESTING/suites/$1.sh" || status=$?
	[[ $1 != selftests ]] || rm -f "$work/needs_both_cpus"
	return $status
}

run_debug_parts() {
	SAMPLE=$(sample_of "$@") "$TESTING/suites/debug.sh" "$@"
}

# in_background COMMAND...: a guest leaves a CPU idle much of the time. A nicer job would
# starve on a busy machine. "timeout" makes a process group of the job, and passes on the
# signal that ends it. The job waits for the selftests, because doorbells are polled only while
# the host runs both CPUs of the guest at once.
in_background() {
	# shellcheck disable=SC2016 # for the other shell
	timeout 0 nice -n 5 sh -c 'while [ -e "$0" ]; do sleep 0.5; done; exec "$@"' \
		"$work/needs_both_cpus" "$@" &
}

start_builder() {
	in_background "$VM/module.sh" "$(kernel_for debug)" >/dev/null
	builder=$!
}

# The last guest waits for the builder, so the linter lets that finish first.
start_linter() {
	# shellcheck disable=SC2016 # for the other shell
	KTAP_INDENT='  ' in_background sh -c '
		[ -z "$2" ] || tail --pid="$2" -s 0.1 -f /dev/null
		"$0" >"$1"
		echo $? >"$1.status"' "$TESTING/suites/lint.sh" "$work/lint" "${builder-}"
	linter=$!
}

await_linter() {
	tail --pid="$linter" -s 0.1 -f /dev/null
	cat "$work/lint"
	return "$(<"$work/lint.status")"
}

# The debug kernel is slow to build, to boot and to scan for leaks. So it is built while
# the other guests run, and all suites share one boot of it at the end.
plan_suites() {
	local suite debug_parts=() lints=false

	for suite in "${suites[@]}"; do
		[[ $suite != selftests ]] || touch "$work/needs_both_cpus"
		! needs_debug_kernel "$suite" || debug_parts+=("$suite")
		case $suite in
		kunit) ;;
		lint) lints=true ;;
		*) group "$suite" run_suite "$suite" ;;
		esac
	done
	if ((${#debug_parts[@]})); then
		((${#planned[@]} == 0)) || start_builder
		group debug run_debug_parts "${debug_parts[@]}"
	fi
	if $lints && ((${#planned[@]})); then
		start_linter
		group lint await_linter
	elif $lints; then
		group lint run_suite lint
	fi
}

# A test that is renamed must not drop out of the quick tier unnoticed.
find_stale_patterns() {
	local patterns pattern names name

	read -r -a patterns <<<"$(sample_of "${suites[@]}")"
	mapfile -t names < <(cut -f 3 "$table")
	for pattern in "${patterns[@]}"; do
		for name in "${names[@]}"; do
			# shellcheck disable=SC2053 # it is a pattern
			[[ $name != $pattern ]] || continue 2
		done
		printf 'fail\t0.00\t%s\tno test that ran matches this line of quick.list\n' "$pattern"
	done
}

# rows KIND...
rows() {
	local IFS='|'

	awk "\$1 ~ /^($*)\$/" "$table"
}

# slowest HEADING KIND...
slowest() {
	rows "${@:2}" | LC_ALL=C sort -k 2 -rn | awk -F '\t' -v heading="$1" -v most=$SLOWEST '
		NR == 1 { print "# " heading }
		NR <= most { printf "# %8.1f s  %s%s\n", $2, $3, $1 == "boot" ? sprintf(" (%.1f s)", $4) : "" }'
}

sum_up() {
	local passed failed skipped

	passed=$(rows pass | wc -l) failed=$(rows fail | wc -l) skipped=$(rows skip | wc -l)
	((passed + failed + skipped)) || die "no test in ${suites[*]} has '${TEST-}' in its name"

	echo
	slowest 'The slowest tests:' pass fail skip
	slowest 'The slowest boots, and their time outside tests:' boot
	echo "# The run took $SECONDS s. Every result and duration is in $results.{ktap,tsv}."
	rows fail | awk -F '\t' '{ print "FAIL " $3 ($4 ? ": " $4 : "") }'
	echo "$passed passed, $failed failed, $skipped skipped"
	((failed == 0))
}

clean_up() {
	jobs -pr | xargs -r kill 2>/dev/null || true
	rm -rf "$work"
}

choose_suites
cd "$TOP"
"$VM/root.sh" >/dev/null
work=$(mktemp -d) table=$work/results.tsv results=$(build_dir)/results
trap clean_up EXIT
plan_suites

# The table has the verdict. As a condition, run_plan would lose errexit.
set +e
run_plan | tee "$work/results.ktap"
set -e
awk -v may_be_empty=${TEST:+1} -f "$TESTING/suites/tally.awk" "$work/results.ktap" >"$table"
[[ ${TEST-} ]] || find_stale_patterns >>"$table"
mkdir -p "${results%/*}"
cp "$work"/results.* "${results%/*}"
sum_up
