# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# How a suite reports, on the host or in a guest: a line "PASS name", "FAIL name"
# or "SKIP name: why" for each test, which run-suites.sh counts. Details are
# indented, so that they are never counted.

selected() {
	[[ $1 == *"${TEST-}"* ]]
}

# report_failure NAME DETAILS
report_failure() {
	echo "FAIL $1"
	[[ -z $2 ]] || printf '    %s\n' "${2//$'\n'/$'\n    '}"
}

# check NAME COMMAND...: one test, which passes if COMMAND succeeds. COMMAND runs
# with errexit in force, and its output is shown only if it fails.
check() {
	local name=$1 output status
	shift

	selected "$name" || return 0
	set +e
	output=$(
		set -e
		"$@" 2>&1
	)
	status=$?
	set -e
	if ((status == 0)); then echo "PASS $name"; else report_failure "$name" "$output"; fi
}
