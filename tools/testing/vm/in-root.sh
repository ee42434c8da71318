#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# in-root.sh COMMAND...: run a program of the Debian root on the host's kernel.
# The checkout, the cache and the current directory keep their paths. $CC compiles for the guest.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

(($#)) || die "usage: $0 COMMAND..."
[[ $PWD == "$TOP" ]] || check_shareable "$PWD"
"$VM/host-packages.sh" minimal
root=$("$VM/root.sh")

# Bind the parts of /usr one by one. A read-only /usr would prevent mounting our sources if they
# are under /usr/src or /usr/share.
shopt -s nullglob
view=(--dev /dev --ro-bind /proc /proc --tmpfs /tmp)
for dir in "$root"/{bin,etc,lib*,sbin} "$root"/usr/{*-linux-gnu,bin,include,lib*,sbin,share/*,src/*}; do
	if [[ -L $dir ]]; then
		view+=(--symlink "$(readlink "$dir")" "${dir#"$root"}")
	else
		view+=(--ro-bind "$dir" "${dir#"$root"}")
	fi
done
for dir in "$PWD" "$TOP" "$CACHE"; do
	view+=(--bind "$dir" "$dir")
done

exec env -i PATH=/usr/sbin:/usr/bin HOME=/tmp LANG=C.UTF-8 CC="$TRIPLET-gcc" \
	"$(command -v bwrap)" --die-with-parent "${view[@]}" --chdir "$PWD" -- "$@"
