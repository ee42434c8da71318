#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl check, on Debian's kernel. The planted bugs also run under KASAN and lockdep.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

examples=$("$VM/examples.sh")
out=$(build_dir)/check-$("$VM/root.sh" | digest)
lock "$out"
mkdir -p "$out"
cd "$out"
"$VM/in-root.sh" make -s -j"$(nproc)" -C "$TESTING/suites/guest/check" O="$out" >&2 ||
	die "the programs with planted bugs do not build"
for example in missing_fence reused_buffer stale_cache; do
	cp "$examples/$example" "$TOP/tools/shca/examples/$example.c" .
done
boot check/stock check.sh stock
! may_select check/debug/ || boot check/debug KERNEL=debug check.sh debug
run_plan
