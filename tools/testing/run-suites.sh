#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Run the suites in $SUITE (default: all) and count their results.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

all_suites=(lint kunit selftests programs pyverbs subnet consumers)
read -r -a suites <<<"${SUITE:-${all_suites[*]}}"
for suite in "${suites[@]}"; do
	check_choice SUITE "$suite" "${all_suites[@]}"
done

count() {
	grep -a -c "^$1 " "$2" || true
}

# A suite's own status covers what its lines cannot: a failed build, a kernel
# report, a hang or a leak.
run_suite() {
	local start=$SECONDS status=0

	say "suite $1"
	"$TESTING/suites/$1.sh" | tee "$results/$1" || status=$?
	if ((status)); then
		echo "FAIL $1: the suite ended with status $status"
	elif [[ -z ${TEST-} ]] && ! grep -aqE '^(PASS|FAIL) ' "$results/$1"; then
		echo "FAIL $1: the suite ran no test"
	fi | tee -a "$results/$1"
	say "suite $1 took $((SECONDS - start)) s"
}

cd "$TOP"
"$VM/root.sh" >/dev/null
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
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
