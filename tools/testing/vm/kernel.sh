#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# kernel.sh KERNEL: print the kernel's module directory, which is
# PREFIX/lib/modules/RELEASE, with its image at PREFIX/boot/vmlinuz-RELEASE.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

check_choice KERNEL "${1-}" stock debug consumers coverage
case $1 in
stock) prefix=$("$VM/root.sh") ;;
*) prefix=$("$VM/build-kernel.sh" "$1") ;;
esac
echo "$prefix"/lib/modules/*
