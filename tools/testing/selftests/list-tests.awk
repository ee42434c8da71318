# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Turns what a selftest prints for "-l" into the full names of its tests, and fails if it has none.
#
# The harness lists a fixture's variants and tests side by side, in columns at
# least 20 and 25 wide. Every variant runs every test.

function flush(    v, t) {
	for (v = 1; v <= (variants ? variants : 1); v++)
		for (t = 1; t <= tests; t++)
			print fixture "." (variants ? variant[v] "." : "") test[t]
	total += tests
	variants = tests = 0
}

/^(#|---)/ {
	flush()
	next
}

{
	field = 1
	column = 22
	if (/^[^ ]/) {
		fixture = $(field++)
		if (length(fixture) > 20)
			column = length(fixture) + 2
	}
	if (substr($0, column, 1) != " ")
		variant[++variants] = $(field++)
	if (field <= NF)
		test[++tests] = $field
}

END {
	flush()
	exit !total
}
