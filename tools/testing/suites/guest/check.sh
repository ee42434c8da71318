#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# check.sh stock|debug: shcactl check, run by an unprivileged user on the programs of the current
# directory. The debug kernel is slow, so it gets only the planted bugs and one seed.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"

AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
FOUND=66
WORK=/tmp/check
REPORT=$WORK/report.json
PREFIX=check SEEDS=20
[[ $1 == stock ]] || PREFIX=check/debug SEEDS=1

# checked STATUS [OPTION...] COMMAND...: run a check, which leaves its result in $REPORT.
checked() {
	rm -f $REPORT
	expect_status "$1" "${AS_NOBODY[@]}" shcactl check --json $REPORT "${@:2}"
}

# expect_report FILTER [JQ_OPTION...]: the filter is true of $REPORT.
expect_report() {
	jq -e "${@:2}" "$1" "$REPORT" >/dev/null ||
		abandon "'$1' is not true of:"$'\n'"$(<"$REPORT")"$'\n'"$output"
}

# expect_reasons 'NAME,...': the report has exactly these findings, notes and failures.
expect_reasons() {
	expect_report "[.findings[].reason] | unique | join(\",\") == \"$1\""
}

# check_test NAME COMMAND...
check_test() {
	guest_check "$PREFIX/$1" tidily "${@:2}"
}

# The user may not be able to reach the directory that the host has shared.
cp -r . $WORK
cd $WORK
chmod -R a+rX .
chmod 777 .
chmod 666 /dev/infiniband/uverbs*
export HOME=$WORK

# shellcheck source=tools/testing/suites/guest/check/planted.sh
. /run/shca/testing/suites/guest/check/planted.sh
if [[ $1 == stock ]]; then
	# shellcheck source=tools/testing/suites/guest/check/library.sh
	. /run/shca/testing/suites/guest/check/library.sh
	# shellcheck source=tools/testing/suites/guest/check/command.sh
	. /run/shca/testing/suites/guest/check/command.sh
	# shellcheck source=tools/testing/suites/guest/check/stock.sh
	. /run/shca/testing/suites/guest/check/stock.sh
fi
run_plan
