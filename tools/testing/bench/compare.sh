#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# compare.sh ROUNDS local|network: measure rows on shca and on rdma_rxe, within one
# guest or from the first of two.
# The rounds are interleaved, so that a busy host disturbs both alike.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/vm/guest/remote.sh
. /run/shca/testing/vm/guest/remote.sh

rounds=$1 place=$2
figures=$(mktemp -d)

# shellcheck source=tools/testing/bench/rxe.sh
. "$(dirname "$0")/rxe.sh"

# for_each_row FUNCTION: call it with the row's fields in variables.
for_each_row() {
	local places title unit column best command

	while IFS='|' read -r -u 3 places title unit column best command; do
		[[ $places != *"$place"* ]] || "$1"
	done 3< <(sed -e '/^#/d' -e 's/ *| */|/g' "$(dirname "$0")/rows")
}

# run_on shca|rxe PROGRAM [OPTION...]
run_on() {
	case $place/$1 in
	local/shca) run_pair shca0 shca1 "${@:2}" ;;
	local/rxe) run_pair rxe0 rxe0 "${@:2}" --gid-index=1 ;;
	network/*) use_drivers "$1" "$1" && run_across "$IPV4_NETWORK." "${@:2}" ;;
	esac
}

# measure shca|rxe
measure() {
	local words figure=''

	read -r -a words <<<"$command"
	if run_on "$1" "${words[@]}" -F -m 4096; then
		# perftest prints 0 or inf when it could not calibrate its clock.
		figure=$(perftest_rows | awk -v c="$column" '$c ~ /^[0-9.]+$/ && $c > 0 { print $c }')
	fi
	if [[ $figure ]]; then echo "$figure"; else show_pair >&2; fi >>"$figures/$1 ${title//\//}"
	progress+="  $1 ${figure:-none}"
}

measure_row() {
	local progress=''

	measure shca
	measure rxe
	printf 'round %d: %-28s%s %s\n' "$round" "$title" "$progress" "$unit"
}

sorted_figures() {
	sort -g "$figures/$1 ${title//\//}"
}

median() {
	awk '{ v[NR] = $1 } END { if (NR) print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

summarise_row() {
	local ours theirs ratio=''

	ours=$(sorted_figures shca | median)
	case $best in
	low) theirs=$(sorted_figures rxe | sed -n 1p) ;;
	high) theirs=$(sorted_figures rxe | tail -n 1) ;;
	esac
	[[ -z $ours || -z $theirs ]] || ratio=$(awk "BEGIN { printf \"%.3g\", $ours / $theirs }")
	print_row "$title" "$unit" "${ours:-none}" "${theirs:-none}" "${ratio:-none}"
}

print_row() {
	printf '%-28s %-7s %12s %12s %9s\n' "$@"
}

[[ $place == network ]] || set_up_rxe
for ((round = 1; round <= rounds; round++)); do
	for_each_row measure_row
done

echo
echo "$place: Linux $(uname -r), $(nproc) CPUs, doorbell=$(</sys/module/shca/parameters/doorbell), $rounds rounds"
print_row '' '' 'shca median' 'rxe best' 'shca/rxe'
for_each_row summarise_row
