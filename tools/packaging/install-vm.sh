#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# install-vm.sh install|uninstall DIR: install shca-vm under DIR, which is a prefix such as
# /usr/local. shca-vm builds the module and shcactl for its guest, so it takes their sources along.

set -euo pipefail

prefix=$(realpath -m "${2:?usage: $0 install|uninstall DIR}")
sources=$prefix/share/shca
cd "$(dirname "$0")/../.."

# A checkout may be in that very place.
if [[ -e $sources && ! -e $sources/installation ]] || [[ . -ef $sources ]]; then
	echo "shca: $sources is not an installation of shca-vm, and stays as it is; choose another PREFIX" >&2
	exit 2
fi
rm -rf "$sources" "$prefix"/{bin/shca-vm,share/man/man1/shca-vm.1}
[[ $1 == install ]] || exit 0

umask 022
mkdir -p "$sources" "$prefix/bin"
touch "$sources/installation"
tar -c --exclude-from=.gitignore --exclude={shcactl,'*.so','*.so.1','*.inc'} \
	Kbuild dkms.conf Documentation/netlink drivers include tools/shca tools/testing/vm |
	tar -x -C "$sources" --no-same-owner --no-same-permissions
# Each version of the sources gets a build directory of its own; see build_dir() in vm/lib.sh.
sum=$(cd "$sources" && find . -type f -exec sha256sum {} + | sort | sha256sum)
echo "${sum%% *}" >"$sources/installation"
ln -s ../share/shca/tools/testing/vm/shca-vm "$prefix/bin"
install -D -m 644 -t "$prefix/share/man/man1" tools/testing/vm/shca-vm.1
