#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# compare.sh ROUNDS PART DEVICE...: measure the rows of PART whose commands contain
# $TEST, on shca and its peers. The rounds are interleaved, so that a busy host
# disturbs all alike. Leaves PART.txt, for people, and PART.tsv, for the plot.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/bench/workloads.sh
. "$(dirname "$0")/workloads.sh"

rounds=$1 part=$2 peers=("${@:3}")
figures=$(mktemp -d)
declare -A lines

# for_each_row FUNCTION: call it with the row's fields in variables.
for_each_row() {
	local parts title unit column best command previous=''

	while IFS='|' read -r -u 3 parts title unit column best command; do
		[[ " $parts " == *" $part "* && $command == *"${TEST-}"* ]] || continue
		"$1"
		previous=$command
	done 3< <(sed -e '/^#/d' -e 's/ *| */|/g' "$(dirname "$0")/rows")
}

figures_of() {
	echo "$figures/$1 ${title//\//}"
}

# Rows that follow each other with the same command share one run of it.
measure() {
	local words figure

	read -r -a words <<<"$command"
	choose_workers "$device" "$round"
	[[ $part != network ]] ||
		PEER_LIBRARY=/run/shca/testing/bench/peers.sh on_peer choose_workers "$device" "$round"
	if [[ $command != "$previous" ]] && ! lines[$device]=$("${words[@]}" 2>/tmp/errors 3<&-); then
		echo "$command failed on $device:"
		cat /tmp/errors
	fi
	# perftest prints 0 or inf when it could not calibrate its clock.
	figure=$(awk -v c="$column" '$c ~ /^[0-9.]+$/ && $c > 0 { print $c }' <<<"${lines[$device]}")
	echo -n "${figure:+$figure$'\n'}" >>"$(figures_of "$device")"
	progress+=${figure:+  $device $figure}
}

measure_row() {
	local progress=''

	for device in shca "${peers[@]}"; do
		measure
	done
	printf 'round %d: %-36s%s %s\n' "$round" "$title" "$progress" "$unit"
}

median_of() {
	sort -g "$(figures_of "$1")" |
		awk '{ v[NR] = $1 } END { if (NR) print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

best_of() {
	if [[ $best == low ]]; then sort -g; else sort -gr; fi <"$(figures_of "$1")" | sed -n 1p
}

print_row() {
	printf '%-36s %-6s' "$1" "$2"
	printf ' %11s' "${@:3}"
	echo
}

summarise_row() {
	local ours theirs peer bests=() ratios=()

	ours=$(median_of shca)
	for peer in "${peers[@]}"; do
		theirs=$(best_of "$peer")
		bests+=("${theirs:--}")
		ratios+=("$(awk -v a="$ours" -v b="$theirs" 'BEGIN { printf a && b ? "%.3g" : "-", b ? a / b : 0 }')")
	done
	print_row "$title" "$unit" "${ours:--}" "${bests[@]}" "${ratios[@]}"
	(IFS=$'\t' && echo "$command	$column	${ours:--}	${bests[*]}") >>"$part.tsv"
	[[ $ours ]] || status=1
}

case $part in
network) ;;
paths) set_up_veth ;;
loss) set_up_loss ;;
*) [[ ${peers[*]} != *rxe* ]] || set_up_rxe ;;
esac
[[ ${peers[*]} != *siw* ]] || set_up_siw
for ((round = 1; round <= rounds; round++)); do
	for_each_row measure_row
done

status=0
: >"$part.tsv"
{
	echo
	echo "$part: Linux $(uname -r), $(nproc) CPUs," \
		"doorbell=$(</sys/module/shca/parameters/doorbell), $rounds rounds"
	print_row '' '' 'shca median' "${peers[@]/%/ best}" "${peers[@]/#/shca/}"
	for_each_row summarise_row
} >"$part.txt"
((status == 0))
