#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# deb.sh DIR: build the Debian packages for this machine's distribution, and put them in DIR.

set -euo pipefail

here=$(realpath "$(dirname "$0")")
out=$(realpath -m "${1:?usage: $0 DIR}")
if ! command -v dpkg-buildpackage >/dev/null; then
	echo "shca: install build-essential, debhelper and dh-dkms, and run again" >&2
	exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/shca"
cd "$here/../.."
tar -c --exclude-from=.gitignore Kbuild dkms.conf drivers include tools/shca tools/testing/vm \
	tools/packaging/install-vm.sh .gitignore Documentation/netlink | tar -x -C "$work/shca"
cp -r "$here/debian" "$work/shca"

cd "$work/shca"
cat >debian/changelog <<EOF
shca ($(sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)) unstable; urgency=medium

  * Built from the source tree.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R)
EOF
DEB_BUILD_OPTIONS="noautodbgsym ${DEB_BUILD_OPTIONS-}" dpkg-buildpackage --build=binary --no-sign
install -v -D -m 644 -t "$out" "$work"/*.deb
