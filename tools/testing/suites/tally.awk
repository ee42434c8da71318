# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Turns the KTAP of ktap.sh into a table, and holds the results at every level against
# their plan. The columns are separated by tabs:
#
#   pass, fail or skip    the test's seconds     its name    why it failed, if that is not in the KTAP
#   boot                  the guest's seconds    its name    how many of them were outside its tests
#
# A group gets a row only for a failure that none of its tests accounts for.
# With may_be_empty=1, a group need not plan any test.

function row(kind, seconds, name, note) {
	printf "%s\t%.2f\t%s\t%s\n", kind, seconds, name, note
}

function plan_problem(level) {
	if (!(level in plan))
		return "it printed no plan"
	if (results[level] + 0 != plan[level])
		return "it planned " plan[level] " results and gave " results[level] + 0
	if (!plan[level] && !may_be_empty)
		return "it has no test"
	return ""
}

# A guest that crashes leaves several levels open.
function close_levels_below(level) {
	for (; deepest > level; deepest--) {
		failures[deepest - 1] += failures[deepest]
		in_tests[deepest - 1] += in_tests[deepest]
		delete plan[deepest]
		results[deepest] = failures[deepest] = in_tests[deepest] = 0
	}
}

function fail(name, seconds, why) {
	row("fail", seconds, name, why)
	failures[level]++
}

function end_group(name, seconds,    problem, failures_before, seconds_before) {
	problem = plan_problem(level + 1)
	failures_before = failures[level]
	seconds_before = in_tests[level]
	close_levels_below(level)
	if (!problem && failed && failures[level] == failures_before)
		problem = "it ended with an error, though none of its tests failed"
	if (problem)
		fail(name, 0, problem)
	if (/ for the boot$/)
		row("boot", seconds, name, sprintf("%.2f", seconds - in_tests[level] + seconds_before))
}

{
	match($0, /^ */)
	level = RLENGTH / 2
	failed = sub(/^ *not ok /, "ok ")
}

/^ *1\.\.[0-9]+$/ {
	plan[level] += substr($1, 4)
	if (level > deepest)
		deepest = level
}

/^ *ok [0-9]+ [^ ]+ # / {
	results[level]++
	if (/ # [0-9.]+ s for the (subtests|boot)$/) {
		end_group($3, $5)
		next
	}
	# A pyverbs test runs until it finds that it must skip.
	seconds = $5 $6 == "SKIPafter" ? $7 : $5
	in_tests[level] += seconds
	if (failed)
		fail($3, seconds)
	else
		row($5 == "SKIP" ? "skip" : "pass", seconds, $3)
}

END {
	if (plan_problem(0))
		fail("run", 0, plan_problem(0))
}
