#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Print the path of the Debian root that the guest boots on, making it first if need be. Only
# DISTRO=minimal has one apart from that of root.sh.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

[[ ${DISTRO-} == minimal ]] || exec "$VM/root.sh"
packages=$(package_list system "${SHCA_PACKAGES-}")

fill() {
	unpack "$1" "$GUEST_ARCH" "$packages"
	# The packages' scripts would have made these files.
	cp "$1/usr/share/base-passwd/passwd.master" "$1/etc/passwd"
	cp "$1/usr/share/base-passwd/group.master" "$1/etc/group"
	[[ ! -e $1/usr/bin/mpirun.openmpi ]] || ln -s mpirun.openmpi "$1/usr/bin/mpirun"
}

name=system-$(digest <<<"$GUEST_ARCH $packages")
[[ -d $CACHE/$name ]] || "$VM/host-packages.sh" minimal
cached "$name" "fetching opensm and the guest's other programs (once; 40 MB)" fill
