#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# initramfs.sh KERNEL: print the path of an initramfs for that kernel.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

system=$("$VM/system.sh")
modules=$("$VM/kernel.sh" "$1")
wanted=(virtio_pci virtio_console 9pnet_virtio 9p overlay)
# A guest that is to be saved boots from a disk; see snapshot.sh.
[[ ${DISTRO-} != minimal ]] || wanted+=(virtio_blk erofs)

pack() {
	local tree=$1/tree module number=10

	mkdir -p "$tree"/{bin,modules}
	cp "$system/bin/busybox" "$tree/bin"
	cp "$VM/guest/mount-root.sh" "$tree/init"
	cp "$VM/guest/share.sh" "$tree"
	cd "$tree"
	"$VM/in-root.sh" "$TRIPLET-gcc" -O2 -Wall -Wextra -Werror -static -s -o bin/launch "$VM/guest/launch.c"
	# Numbered, so that a glob gives the order of loading.
	for module in $("$VM/in-root.sh" modprobe -d "${modules%/lib/modules/*}" -S "${modules##*/}" \
		--show-depends -a "${wanted[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		"$VM/in-root.sh" xz -dcf "$module" >"modules/$number.ko"
		number=$((number + 1))
	done
	find . | "$VM/in-root.sh" cpio -o -H newc -R 0:0 >../initramfs
	rm -r "$tree"
}

inputs=$(cat - "$0" "$VM"/guest/{mount-root.sh,share.sh,launch.c} <<<"$modules $system" | digest)
entry=$(cached "initramfs-$inputs" "packing the $1 kernel's initramfs" pack)
echo "$entry/initramfs"
