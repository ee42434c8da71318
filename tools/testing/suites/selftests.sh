#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Build the C selftests and run them on the debug kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

kselftest=$("$VM/kernel-tools.sh")
# Named after the files and the root, so that no stale program is left to run.
out=$(build_dir)/selftests-$({ echo "$kselftest" && ls "$TESTING/selftests"; } | digest)

lock "$out"
mkdir -p "$out"
"$VM/in-root.sh" make -s -j"$(nproc)" -C "$TESTING/selftests" O="$out" KSELFTEST="$kselftest" >&2 ||
	die "the selftests do not build"
cd "$out"
in_guest debug selftests.sh
