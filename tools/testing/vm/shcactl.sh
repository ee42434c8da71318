#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl.sh DIR: bring shcactl and libshca up to date for the guests, and install them in DIR/usr.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: $0 DIR"
# A user's root may lack shcactl's libraries, or have an older C library.
linking=dynamic
[[ -z ${SHCA_ROOT-} ]] || linking=static
out=$(build_dir)/shcactl-$linking-$("$VM/root.sh" | digest)

build() {
	local make=("$VM/in-root.sh" make -s -j"$(nproc)" -C tools/shca O="$out" CPPFLAGS=-Werror PREFIX=/usr)

	say "building shcactl"
	rm -rf "${out:?}/usr"
	# The warnings say that looking a user up works only for those in /etc/passwd.
	[[ $linking == dynamic ]] || "${make[@]}" LDFLAGS='-static -Wl,--no-warnings' "$out/shcactl" ||
		die "shcactl does not build"
	"${make[@]}" DESTDIR="$out" install || die "shcactl does not build"
}

lock "$out"
cd "$TOP"
unless_current "$out" dkms.conf Documentation/netlink include tools/shca "$VM/shcactl.sh" -- build >&2
cp -a "$out/usr" "$1"
