#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Build the example programs for the guests, and print their directory.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

out=$(build_dir)/examples-$("$VM/root.sh" | digest)

lock "$out"
mkdir -p "$out"
"$VM/in-root.sh" make -s -C "$TOP/tools/shca/examples" O="$out" >&2 || die "the examples do not build"
echo "$out"
