#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# initramfs.sh KERNEL: print the path of an initramfs for that kernel.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

root=$("$VM/root.sh")
modules=$("$VM/kernel.sh" "$1")

pack() {
	local tree=$1/tree module number=10

	mkdir -p "$tree"/{bin,modules}
	cp "$root/bin/busybox" "$tree/bin"
	cp "$VM/guest/mount-root.sh" "$tree/init"
	cd "$tree"
	# Numbered, so that a glob gives the order of loading.
	for module in $("$VM/in-root.sh" modprobe -d "${modules%/lib/modules/*}" -S "${modules##*/}" \
		--show-depends -a virtio_pci 9pnet_virtio 9p overlay | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		"$VM/in-root.sh" xz -dcf "$module" >"modules/$number.ko"
		number=$((number + 1))
	done
	find . | "$VM/in-root.sh" cpio -o -H newc -R 0:0 >../initramfs
	rm -r "$tree"
}

entry=$(cached "initramfs-$(cat - "$0" "$VM/guest/mount-root.sh" <<<"$modules" | digest)" \
	"packing the $1 kernel's initramfs" pack)
echo "$entry/initramfs"
