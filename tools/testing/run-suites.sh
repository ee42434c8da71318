#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Run the suites in $SUITE (default: all that "make test" has) and count their results.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

# A whole run lints, and builds for the debug kernel, beside the suites that need neither.
all_suites=(programs control pyverbs stacks subnet network consumers selftests roce kunit lint)
read -r -a suites <<<"${SUITE:-${all_suites[*]}}"
for suite in "${suites[@]}"; do
	check_choice SUITE "$suite" "${all_suites[@]}" soak abuse hosts
done

count() {
	grep -a -c "^$1 " "$2" || true
}

# A suite's own status covers what its lines cannot: a failed build, a kernel
# report, a hang or a leak.
run_suite() {
	local start=$SECONDS status=0

	say "suite $1"
	if [[ $1 == lint && $linter ]]; then
		wait "$linter" || status=$?
		cat "$results/lint"
	else
		"$TESTING/suites/$1.sh" | tee "$results/$1" || status=$?
	fi
	if ((status)); then
		echo "FAIL $1: the suite ended with status $status"
	elif [[ -z ${TEST-} ]] && ! grep -aqE '^(PASS|FAIL) ' "$results/$1"; then
		echo "FAIL $1: the suite ran no test"
	fi | tee -a "$results/$1"
	say "suite $1 took $((SECONDS - start)) s"
}

# The stock guests leave a CPU idle much of the time. "timeout" makes a process
# group of each job, and passes on the signal that ends it.
start_background_jobs() {
	timeout 0 nice -n 19 "$VM/module.sh" debug >/dev/null &
	timeout 0 nice -n 19 "$TESTING/suites/lint.sh" >"$results/lint" &
	linter=$!
}

clean_up() {
	jobs -pr | xargs -r kill 2>/dev/null || true
	rm -rf "$results"
}

cd "$TOP"
"$VM/root.sh" >/dev/null
results=$(mktemp -d) linter=
trap clean_up EXIT
[[ ${SUITE-} ]] || start_background_jobs
for suite in "${suites[@]}"; do
	run_suite "$suite"
	cat "$results/$suite" >>"$results/all"
done

passed=$(count PASS "$results/all")
failed=$(count FAIL "$results/all")
skipped=$(count SKIP "$results/all")
((passed + failed + skipped)) || die "no test in ${suites[*]} has '${TEST-}' in its name"

echo
grep -a '^FAIL ' "$results/all" || true
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
