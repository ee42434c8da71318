#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Print the path of the Debian root, making it first if need be.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

suite=trixie
packages=$(without_comments "$VM/root.packages" | xargs -n 1 | sort | paste -sd,)

# Going through tar leaves every file owned by the caller, who can then delete
# the cache. INITRD=No skips Debian's initramfs: guests boot with ours.
bootstrap() {
	local mode=unshare

	((EUID != 0)) || mode=root
	umask 022
	INITRD=No mmdebstrap --verbose --mode=$mode --variant=apt --format=tar \
		--include="$packages" --keyring="$DEBIAN_KEYRING" "$suite" - |
		tar -x -C "$1" --no-same-owner --no-same-permissions --exclude='./dev/*'
}

"$VM/host-packages.sh"
cached "root-$(digest <<<"$suite $packages")" \
	"making the Debian 13 root (once; about 2 minutes)" bootstrap
