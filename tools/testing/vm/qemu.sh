#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# qemu.sh ARGUMENT...: exec the QEMU of a Debian 13 root. The host's QEMU may be too old: before 8.1,
# QEMU crashes a guest with two CPUs when the guest kernel patches its own code.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

if [[ ${DISTRO:-debian13} == debian13 ]]; then
	root=$("$VM/root.sh" debian13)
else
	root=$("$VM/root.sh" minimal)
fi

export QEMU_MODULE_DIR=$root/usr/lib/$HOSTTYPE-linux-gnu/qemu
from_root "$root" "/usr/bin/qemu-system-$GUEST_CPU" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@"
