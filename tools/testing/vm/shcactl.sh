#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl.sh COPY: bring shcactl up to date for the guests, and copy it under the lock.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: $0 COPY"
out=$(build_dir)/shcactl-$("$VM/root.sh" | digest)

lock "$out"
"$VM/in-root.sh" make -s -C "$TOP/tools/shca" O="$out" CPPFLAGS=-Werror >&2 ||
	die "shcactl does not build"
cp "$out/shcactl" "$1"
