#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# compare.sh ROUNDS: in a guest, measure every row on shca and on rdma_rxe.
# The rounds are interleaved, so that a busy host disturbs both alike.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/vm/guest/pair.sh
. /run/shca/testing/vm/guest/pair.sh

rounds=$1
figures=$(mktemp -d)

# shellcheck source=tools/testing/bench/rxe.sh
. "$(dirname "$0")/rxe.sh"

# for_each_row FUNCTION: call it with the row's fields in variables.
for_each_row() {
	local title unit column best command

	while IFS='|' read -r -u 3 title unit column best command; do
		"$1"
	done 3< <(sed -e '/^#/d' -e 's/ *| */|/g' "$(dirname "$0")/rows")
}

# measure NAME SERVER_DEVICE CLIENT_DEVICE [OPTION...]
measure() {
	local words figure=''

	read -r -a words <<<"$command"
	if run_pair "$2" "$3" "${words[@]}" -F -m 4096 "${@:4}"; then
		# perftest prints 0 or inf when it could not calibrate its clock.
		figure=$(perftest_rows | awk -v c="$column" '$c ~ /^[0-9.]+$/ && $c > 0 { print $c }')
	fi
	if [[ $figure ]]; then echo "$figure"; else show_pair >&2; fi >>"$figures/$1 ${title//\//}"
	progress+="  $1 ${figure:-none}"
}

measure_row() {
	local progress=''

	measure shca shca0 shca1
	measure rxe rxe0 rxe0 --gid-index=1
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

set_up_rxe
for ((round = 1; round <= rounds; round++)); do
	for_each_row measure_row
done

echo
echo "Linux $(uname -r), $(nproc) CPUs, doorbell=$(</sys/module/shca/parameters/doorbell), $rounds rounds"
print_row '' '' 'shca median' 'rxe best' 'shca/rxe'
for_each_row summarise_row
