#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# qemu.sh ARGUMENT...: become the root's QEMU. Before 8.1, QEMU crashes guests
# with two CPUs when their kernel patches its code, so the host's will not do.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

root=$("$VM/root.sh" debian13)
libraries=$root/usr/lib/x86_64-linux-gnu

QEMU_MODULE_DIR=$libraries/qemu exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
	"$root/usr/bin/qemu-system-x86_64" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@"
