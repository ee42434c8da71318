#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Compare shca with its peers on Debian's kernel, in a guest for each of the parts in $PART.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

all_parts=(speed stacks scale trap poll one_cpu four_cpus network paths loss)
read -r -a parts <<<"${PART:-${all_parts[*]}}"
for part in "${parts[@]}"; do
	check_choice PART "$part" "${all_parts[@]}"
done
: "${ROUNDS:=5}"
check_number ROUNDS "$ROUNDS" 1 100
export KERNEL=stock TIMEOUT=${TIMEOUT:-0}

# compare PEER...
compare() {
	"$VM/${LAUNCHER:-run.sh}" env TEST="${TEST-}" "$GUEST_TESTING/bench/compare.sh" "$ROUNDS" "$part" "$@"
}

out=$("$TESTING/bench/build.sh")
cd "$out"
for part in "${parts[@]}"; do
	case $part in
	speed) compare rxe siw memcpy ;;
	stacks | scale) SUBNET=1 compare rxe siw ;;
	trap | poll) SUBNET=1 PARAMS=doorbell=$part compare ;;
	one_cpu) CPUS=1 compare rxe siw ;;
	four_cpus) CPUS=4 compare rxe siw ;;
	network | loss) LAUNCHER=two.sh compare rxe ;;
	paths) compare ;;
	esac
done

cat "${parts[@]/%/.txt}"
if [[ ${parts[*]} == *speed* && -z ${TEST-} ]]; then
	"$VM/in-root.sh" gnuplot "$TESTING/bench/plot.gp"
	say "the plot is $out/performance.svg"
fi
