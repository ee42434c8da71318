# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Runs programs that use the kernel's selftest harness, and reports each of their tests.
# The build has left the names of PROGRAM's tests in PROGRAM.tests.

declare -A left_out=()

# leave_out WHY PATTERN: the tests whose names match the extended regular expression
# are reported as skipped.
leave_out() {
	left_out[$2]=$1
}

[[ -e /proc/sys/vm/unprivileged_userfaultfd ]] ||
	leave_out "Only Debian's kernel has ext4 and userfaultfd." \
		'paging\.(ext4|userfaultfd)_|ethernet_roce/.*waits_for_a_fault_worker'
[[ -e /proc/self/ns/user ]] ||
	leave_out "Only Debian's kernel has user namespaces." 'ethernet_roce/.*privilege_in_another'

# report_if_left_out NAME
report_if_left_out() {
	local pattern

	for pattern in "${!left_out[@]}"; do
		[[ $1 =~ $pattern ]] || continue
		report_skip "$1" "${left_out[$pattern]}"
		return 0
	done
	return 1
}

# relay PREFIX NAME...: from the harness's output. Only a plain "ok" passes, and a
# test that gives no result has failed.
relay() {
	local prefix=$1 line log='' name
	local -A reported=()

	start_clock
	while IFS= read -r line; do
		case $line in
		'#  RUN '*)
			name=${line% ...} name=${name##* }
			mark_log "$prefix/$name"
			log=
			;;
		'ok '* | 'not ok '*)
			name=${line#*ok * } name=${name%% *}
			if [[ $line == 'ok '* && $line != *'#'* ]]; then
				report 0 "$prefix/$name"
			else
				diagnose "$log$line"
				report 1 "$prefix/$name"
			fi
			reported[$name]=1
			start_clock
			;;
		*) log+=$line$'\n' ;;
		esac
	done

	for name in "${@:2}"; do
		[[ -z ${reported[$name]-} ]] || continue
		diagnose "${log}The program ended without a result for this test."
		report 1 "$prefix/$name"
		log=
	done
	all_have_passed
}

# run_program PREFIX PROGRAM 'NAME...' SET_UP...
run_program() {
	local prefix=$1 program=$2 chosen all name names=() options=()

	read -r -a chosen <<<"$3"
	begin_results ${#chosen[@]}
	for name in "${chosen[@]}"; do
		report_if_left_out "$prefix/$name" || names+=("$name") options+=(-r "$name")
	done
	((${#names[@]})) || return 0
	# A test that the list lacks then runs too, and so breaks the plan.
	mapfile -t all <"$program.tests"
	((${#names[@]} < ${#all[@]})) || options=()

	"${@:4}"
	"./$program" "${options[@]}" 2>&1 | relay "$prefix" "${names[@]}"
}

# plan_program LABEL PROGRAM SET_UP...: its tests are named LABEL/PROGRAM/FIXTURE.TEST.
plan_program() {
	local prefix=$1/$2 all name chosen=()

	mapfile -t all <"$2.tests"
	for name in "${all[@]}"; do
		! selected "$prefix/$name" || chosen+=("$name")
	done
	((${#chosen[@]} == 0)) || group "$prefix" run_program "$prefix" "$2" "${chosen[*]}" "${@:3}"
}
