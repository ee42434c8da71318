#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# profile.sh TEXT: for each operation of the part "cost" whose name contains TEXT, show how many of
# its instructions each function runs. Leaves profile.txt. The guest must be on the instruction
# clock, where sampling by time is sampling by instruction.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/bench/workloads.sh
. "$(dirname "$0")/workloads.sh"

# A prime, so that the samples do not fall into step with the operation
PERIOD_NS=20011
DURATION_MS=1000
# Only the last half of the run is read, because the first half includes setting up.
SAMPLES=$((DURATION_MS * 1000000 / PERIOD_NS / 2))
device=shca

# The timer's interrupts add instructions, so the total comes from a run without perf.
profile() {
	local total

	total=$(time_of "$1" $COST_MS)
	time_of "$1" $DURATION_MS perf record -q -a -B -N -e cpu-clock -c $PERIOD_NS -o /tmp/samples >/dev/null
	printf '\n%s: %d instructions\n' "$1" "$total"
	perf script --kallsyms /proc/kallsyms -i /tmp/samples -F ip,sym,dso | tail -n $SAMPLES |
		awk -v each="$total" '{ sub(/.*\//, "(", $3); count[$2 " " $3]++ }
			END { for (name in count) if (count[name] >= NR / 500)
				printf "%9.0f  %s\n", each * count[name] / NR, name }' | sort -rn
}

mapfile -t operations < <(awk -F '[|] cost ' 'NF == 2 { print $2 }' "$(dirname "$0")/rows" |
	cut -d ' ' -f 1 | grep -F -- "$1")
((${#operations[@]})) || { echo "shca: no operation has '$1' in its name" >&2 && exit 2; }
for operation in "${operations[@]}"; do
	profile "$operation"
done >profile.txt
