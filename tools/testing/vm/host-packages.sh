#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Install the few packages that the host needs. All else comes from the root.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

[[ $(uname -sm) == "Linux x86_64" ]] || die "the harness needs an x86-64 Linux host"

missing=()
command -v mmdebstrap >/dev/null || missing+=(mmdebstrap)
command -v bwrap >/dev/null || missing+=(bubblewrap)
command -v newuidmap >/dev/null || ((EUID == 0)) || missing+=(uidmap)
[[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || missing+=(debian-archive-keyring)
((${#missing[@]})) || exit 0

[[ -e /etc/debian_version ]] || die "install these and run again: ${missing[*]}"

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
	command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
	apt=(sudo "${apt[@]}")
fi

say "installing ${missing[*]}"
# One broken third-party source fails the update, yet the others are refreshed.
"${apt[@]}" update >&2 || say "apt-get update failed; trying the lists at hand"
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
	die "could not install ${missing[*]}"
