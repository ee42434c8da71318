#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# host-packages.sh DISTRO: install the few packages that the host needs to make and use that root,
# and check that they can work.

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

# The compiler runs in a mount namespace, for which an ordinary user needs a user namespace.
check_namespaces() {
	local profile=bwrap-userns-restrict

	! bwrap --ro-bind / / --dev /dev true || return 0
	say "the compiler needs a mount namespace, which bubblewrap could not make"
	grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns ||
		die "allow user namespaces or run as root; a container needs --privileged"
	die "AppArmor restricts user namespaces. These commands allow them to bubblewrap alone:
    sudo apt install apparmor-profiles
    sudo cp /usr/share/apparmor/extra-profiles/$profile /etc/apparmor.d
    sudo apparmor_parser --replace /etc/apparmor.d/$profile"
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
check_namespaces
