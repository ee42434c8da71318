# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # check.sh sets $output
# The programs with planted bugs, their corrected twins, and the examples.

NOTES='overlapping_writes|small_cq|receive_lost_key|objects_left|unpolled'

declare -A reasons_of words_of

# is_caught NAME COMMAND...: COMMAND runs the program NAME. A bug can also make WRs fail, but it
# must cause no other finding or note than its own. A refused call must have exactly one reason.
is_caught() {
	local reasons=${reasons_of[$1]} status=$FOUND function='' line=0
	local judged='select(.severity != "failure")'

	[[ ! $reasons =~ ^(($NOTES),?)+$ ]] || status=0
	[[ $reasons != @(call_refused|verb_invalid) ]] || status=0 judged=.
	checked "$status" "${@:2}" "$1"
	[[ ! $output =~ culprit\ ([a-z_0-9]+)\ ([0-9]+) ]] ||
		function=${BASH_REMATCH[1]} line=${BASH_REMATCH[2]}

	expect_report "[.findings[] | $judged] |
		(map(.reason) | unique | join(\",\") == \"$reasons\") and
		any(.sentence | test(\$words)) and
		(map(select(.severity == \"failure\").count) | add // 1) == 1 and
		($line == 0 or all(.function == \"$function\" and .line == $line))" \
		--arg words "${words_of[$1]}"
}

# twins_are_clean SEED
twins_are_clean() {
	checked 0 --seed "$1" ./planted fixed
	expect_reasons ''
	expect_count ${#reasons_of[@]} '^[a-z_0-9]+$'
}

# example_is_caught NAME FINDING
example_is_caught() {
	local line

	line=$(grep -n ibv_post_send "$1.c" | cut -d : -f 1)
	checked "$FOUND" "./$1"
	expect_reasons "$2"
	expect_output "shcactl: finding $2: $1\[[0-9]+\] on shca0" "at main\(\) in .*/$1\.c:$line"
	checked 0 "./$1" fixed
	expect_reasons ''
}

while read -r name reasons words; do
	reasons_of[$name]=$reasons words_of[$name]=$words
	check_test "planted/$name" is_caught "$name" ./planted
done < <(./planted list)
((${#reasons_of[@]} >= 25)) || abandon "the list of programs is too short"

for ((seed = 1; seed <= SEEDS; seed++)); do
	check_test "fixed/seed=$seed" twins_are_clean $seed
done
check_test examples/missing_fence example_is_caught missing_fence missing_fence
check_test examples/reused_buffer example_is_caught reused_buffer buffer_changed
check_test examples/stale_cache example_is_caught stale_cache stale_region
