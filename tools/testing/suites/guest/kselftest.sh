# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Runs programs that use the kernel's selftest harness, and reports each of their tests.

# The harness lists a fixture's variants and tests side by side, in columns at
# least 20 and 25 wide. Every variant runs every test.
list_tests() {
	{ "./$1" -l 2>&1 || true; } | awk '
		function flush(v, t) {
			for (v = 1; v <= (variants ? variants : 1); v++)
				for (t = 1; t <= tests; t++)
					print fixture "." (variants ? variant[v] "." : "") test[t]
			variants = tests = 0
		}
		/^(#|---)/ { flush(); next }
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
		END { flush() }'
}

# report_tap PREFIX [COUNT]: only a plain "ok" passes. COUNT results must come, or else
# as many as the program announces, which must be some.
report_tap() {
	local prefix=$1 missing=${2:--1} line log=''

	while IFS= read -r line; do
		if (($# == 1)) && [[ $line =~ ^1\.\.([1-9][0-9]*)$ ]]; then
			missing=${BASH_REMATCH[1]}
		elif [[ $line =~ ^#\ +RUN\ +([^ ]+) ]]; then
			mark_log "$prefix/${BASH_REMATCH[1]}"
			log=
		elif [[ $line =~ ^ok\ [0-9]+\ ([^ ]+)\ *$ ]]; then
			echo "PASS $prefix/${BASH_REMATCH[1]}"
			missing=$((missing - 1))
		elif [[ $line =~ ^(not\ )?ok\ [0-9]+\ ([^ ]+) ]]; then
			report_failure "$prefix/${BASH_REMATCH[2]}" "$log$line"
			missing=$((missing - 1))
		else
			log+=$line$'\n'
		fi
	done
	((missing == 0)) || report_failure "$prefix" "$log$missing tests gave no result"
}

# run_program LABEL PROGRAM SET_UP...: its tests, but for those that match the
# extended regular expression $LEFT_OUT.
run_program() {
	local program=$2 prefix=$1/$2 tests name options=()

	# Under emulation a list takes seconds, so it is made only to choose from.
	if [[ -z ${LEFT_OUT-} ]] && selected "$prefix/"; then
		"${@:3}"
		{ "./$program" 2>&1 || true; } | report_tap "$prefix"
		return
	fi

	tests=$(list_tests "$program")
	[[ $tests ]] || report_failure "$prefix" "it lists no test"
	for name in $tests; do
		[[ ${LEFT_OUT-} && $prefix/$name =~ $LEFT_OUT ]] || ! selected "$prefix/$name" ||
			options+=(-r "$name")
	done
	((${#options[@]})) || return 0

	"${@:3}"
	{ "./$program" "${options[@]}" 2>&1 || true; } | report_tap "$prefix" $((${#options[@]} / 2))
}
