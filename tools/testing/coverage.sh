#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Run suites on the coverage kernel, and report which of the driver's lines they have reached.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

LEAST_PERCENT=90

out=$(build_dir)/coverage
lock "$out"
rm -rf "$out"
mkdir -p "$out/counts" "$out/html"
# As for "make test", but without the suite "network": this kernel has no network driver.
[[ ${SUITE-} ]] || export TIER=${TIER:-quick}
[[ ${SUITE:-all} != all ]] || SUITE='selftests programs control pyverbs stacks check subnet consumers roce kunit'
SHCA_COVERAGE=$out/counts SUITE=$SUITE "$TESTING/run-suites.sh"

cd "$TOP"
# Each guest has its own counts, at the paths of the objects. gcov wants their notes beside them.
for guest in "$out"/counts/*; do
	find "$guest" -name '*.gcda' | while IFS= read -r counts; do
		notes=${counts#"$guest"}
		ln -s "${notes%.gcda}.gcno" "${counts%.gcda}.gcno"
	done
done
say "each line is shown in $out/html/index.html"
# The kernel's counters are not atomic, so two CPUs can leave a difference of them negative.
# The kernel's own headers have paths within its tree, which is gone.
"$VM/in-root.sh" gcovr -j "$(nproc)" --filter "$DRIVER/" --exclude "$DRIVER/tests/" \
	--gcov-ignore-errors=source_not_found \
	--gcov-ignore-parse-errors=negative_hits.warn_once_per_file --merge-mode-functions=merge-use-line-min \
	--txt --html-details "$out/html/index.html" --print-summary --fail-under-line $LEAST_PERCENT \
	"$out/counts"
