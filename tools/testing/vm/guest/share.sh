# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=dash
# Mounting the host's directories, both in the initramfs and later.

# This copy is static, and so works in any root.
BUSYBOX=/run/shca/busybox

# share TAG DIR OPTIONS
share() {
	$BUSYBOX mkdir -p "$2"
	$BUSYBOX mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

# overlay LOWER DIR: mount LOWER on DIR, and keep all changes to it in memory.
overlay() {
	$BUSYBOX mkdir -p "$1.changes" "$2"
	$BUSYBOX mount -t tmpfs changes "$1.changes"
	$BUSYBOX mkdir "$1.changes/upper" "$1.changes/work"
	$BUSYBOX mount -t overlay -o "lowerdir=$1,upperdir=$1.changes/upper,workdir=$1.changes/work" root "$2"
}
