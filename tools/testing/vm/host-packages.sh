#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# host-packages.sh DISTRO: install the few packages that the host needs to make that root.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

install_packages() {
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)

	[[ -e /etc/debian_version ]] || die "install these and run again: $*"
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "as root, run: apt-get install $*"
		apt=(sudo "${apt[@]}")
	fi

	say "installing $*"
	# One broken third-party source fails the update, but the other lists are still refreshed.
	"${apt[@]}" update >&2 || say "apt-get update failed; trying the lists at hand"
	"${apt[@]}" install -y --no-install-recommends "$@" </dev/null >/dev/null ||
		die "could not install $*"
}

[[ $OSTYPE == linux* && $HOST_ARCH == @(amd64|arm64) ]] ||
	die "a guest needs a host that runs Linux on x86-64 or arm64"

missing=()
command -v mmdebstrap >/dev/null || missing+=(mmdebstrap)
command -v bwrap >/dev/null || missing+=(bubblewrap)
# Only the scripts of packages need more than one user id.
command -v newuidmap >/dev/null || ((EUID == 0)) || [[ $1 == minimal ]] || missing+=(uidmap)
[[ -e $DEBIAN_KEYRING ]] || missing+=(debian-archive-keyring)
((${#missing[@]} == 0)) || install_packages "${missing[@]}"
# Find this out before the download.
check_namespaces
