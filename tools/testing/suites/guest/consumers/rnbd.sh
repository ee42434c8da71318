# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# RNBD, whose server exports a loop device.

stop_rnbd() {
	[[ ! -e /dev/rnbd0 ]] || echo normal >/sys/block/rnbd0/rnbd/unmap_device
	rmmod rnbd_client rnbd_server rtrs_client rtrs_server
	losetup --detach-all
	rm "$EXPORT/disk"
}

rnbd_holds_data() {
	local disk

	modprobe -a loop rnbd_server rnbd_client
	truncate --size=$((4 * DATA_BYTES)) "$EXPORT/disk"
	trap stop_rnbd EXIT
	disk=$(losetup --find --show "$EXPORT/disk")
	echo "sessname=shca path=ip:$CLIENT_ADDRESS,ip:$SERVER_ADDRESS device_path=$disk" \
		>/sys/class/rnbd-client/ctl/map_device
	verify_io /dev/rnbd0 --bsrange=512-1m
}

protocol_check rnbd rnbd_holds_data
