#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=dash
# The initramfs: put a writable overlay on the host's Debian root, mount the
# host's other directories, and hand over to init.sh.

set -e
export PATH=/bin
/bin/busybox --install -s /bin

# share TAG DIR OPTIONS
share() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

for module in /modules/*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done

mkdir /changes /new
share root /debian ro,cache=loose
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/debian,upperdir=/changes/upper,workdir=/changes/work root /new

mount -t tmpfs -o mode=755 run /new/run
mount -t tmpfs tmp /new/tmp
chmod 1777 /new/var/tmp
share testing /new/run/shca/testing ro,cache=loose
share job /new/run/shca/job rw
share modules "/new/usr/lib/modules/$(uname -r)" ro,cache=loose
share directory "/new$(cat /new/run/shca/job/directory)" rw,cache=mmap

exec switch_root /new /run/shca/testing/vm/guest/init.sh
