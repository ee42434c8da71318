#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=dash
# The initramfs: put a writable overlay on the Debian root, and hand over to init.sh.

set -e
export PATH=/bin
/bin/busybox --install -s /bin
# shellcheck source=tools/testing/vm/guest/share.sh
. /share.sh

for module in /modules/*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done

mkdir -p /run /debian
mount -t devtmpfs dev /dev
mount -t tmpfs -o mode=755 run /run
mkdir /run/shca
cp /bin/busybox /bin/launch /run/shca

# Only a guest that is to be saved has a disk. It must keep no file of the host open.
if [ -b /dev/vda ]; then
	mount -t erofs -o ro /dev/vda /debian
	share testing /testing ro,cache=loose
	mkdir -p /run/shca/testing/vm
	cp -r /testing/vm/guest /run/shca/testing/vm
	umount /testing
else
	share root /debian ro,cache=loose
	share testing /run/shca/testing ro,cache=loose
fi

overlay /debian /new
mount --move /dev /new/dev
mount --move /run /new/run
mount -t tmpfs tmp /new/tmp
chmod 1777 /new/var/tmp
exec switch_root /new /run/shca/testing/vm/guest/init.sh
