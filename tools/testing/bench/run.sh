#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Compare shca with its peers on Debian's kernel, in a guest for each of the parts in $PART.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

all_parts=(cost speed stacks scale trap poll one_cpu four_cpus network paths loss)
read -r -a parts <<<"${PART:-${all_parts[*]}}"
for part in "${parts[@]}"; do
	check_choice PART "$part" "${all_parts[@]}" profile
done
: "${ROUNDS:=5}"
check_number ROUNDS "$ROUNDS" 1 100
export KERNEL=stock TIMEOUT=${TIMEOUT:-0}

# compare PEER...
compare() {
	"$VM/${LAUNCHER:-run.sh}" env TEST="${TEST-}" "$GUEST_TESTING/bench/compare.sh" "$ROUNDS" "$part" "$@"
}

count_instructions() {
	SHCA_ICOUNT=1 ACCEL=tcg CPUS=1 SUBNET=1 "$@"
}

# perf is large, so only this part has a root with it.
profile() {
	SHCA_PACKAGES="linux-perf ${SHCA_PACKAGES-}" "$VM/run.sh" "$GUEST_TESTING/bench/profile.sh" "${TEST-}"
}

out=$("$TESTING/bench/build.sh")
cd "$out"
for part in "${parts[@]}"; do
	case $part in
	cost) count_instructions compare rxe siw limit ;;
	profile) count_instructions profile ;;
	speed) SUBNET=1 compare rxe siw limit ;;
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
