#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl.sh DIR: bring shcactl and libshca up to date for the guests, and install them in DIR/usr.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: $0 DIR"
out=$(build_dir)/shcactl-$("$VM/root.sh" | digest)

lock "$out"
"$VM/in-root.sh" make -s -C "$TOP/tools/shca" O="$out" CPPFLAGS=-Werror DESTDIR="$1" PREFIX=/usr install >&2 ||
	die "shcactl does not build"
