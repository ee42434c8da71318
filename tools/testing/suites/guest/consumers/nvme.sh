# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# NVMe over Fabrics. Both of its ends live in the first network namespace, so
# it is the host's source address that makes the connection cross the switch.

# shellcheck source=tools/testing/suites/guest/nvme.sh
. /run/shca/testing/suites/guest/nvme.sh

# Also after a failure, which may have left any part of this undone.
remove_disk() {
	disconnect_disk
	end_jobs
	stop_target
}

with_disk() {
	stop_ipoib
	start_ipoib
	trap remove_disk EXIT
	start_target
	connect_disk --host-traddr "$CLIENT_ADDRESS"
	"$@"
}

writes_and_verifies() {
	start_counting
	write_range 0 "$DISK_BYTES"
	cmp $DATA $BACKING
	expect_crossed shca0 shca1 "$DISK_BYTES"

	start_counting
	verify_start "$DISK_BYTES"
	expect_crossed shca1 shca0 "$DISK_BYTES"

	# A write of one page travels in its command, with no registration.
	random_file $DATA "$MIB"
	write_range 0 "$MIB" 4K
	verify_start "$MIB" 12K
}

NVME_CHECK_GUARD=$((1 << 28))

signature_errors() {
	cat "/sys/class/infiniband/$1/hw_counters/bad_signature"
}

remove_protected_disk() {
	remove_disk
	eventually rmmod scsi_debug
}

protects_blocks() {
	local errors

	stop_ipoib
	start_ipoib
	modprobe sd_mod
	modprobe scsi_debug dif=1 dix=1 dev_size_mb=16
	trap remove_protected_disk EXIT
	eventually test -b /dev/sda
	PROTECTED_DISK=/dev/sda start_target
	connect_disk --host-traddr "$CLIENT_ADDRESS"
	[[ $(</sys/block/nvme0n1/integrity/format) == T10-DIF-TYPE1-CRC ]] || abandon "no protection"

	errors=$(signature_errors shca0)
	write_range 0 $((4 * MIB))
	verify_start $((4 * MIB))
	cmp -n $((4 * MIB)) $DATA /dev/sda
	(($(signature_errors shca0) == errors)) || abandon "a good block was reported"

	# The guard of this field is 0, which is wrong for a block of ones.
	head -c 512 /dev/zero | tr '\0' '\1' >/tmp/block
	head -c 8 /dev/zero >/tmp/field
	capture_failure nvme io-passthru $DISK --opcode 1 --namespace-id 1 --write \
		--input-file /tmp/block --data-len 512 --metadata /tmp/field --metadata-len 8 \
		--cdw12 $NVME_CHECK_GUARD
	expect_output '.*Guard Check Error.*'
	eventually reads_above "$errors" signature_errors shca0
}

# reads_above NUMBER COMMAND...
reads_above() {
	(($("${@:2}") > $1))
}

controller_is() {
	[[ $(</sys/class/nvme/nvme0/state) == "$1" ]]
}

verify_until_told() {
	until [[ -e /tmp/enough ]]; do
		verify_start "$1"
	done
}

# Reads are under way when the link fails, and writes begin while it is down.
reconnects_after_flap() {
	local half=$((DISK_BYTES / 2)) reader writer

	write_range 0 $half
	verify_until_told $half &>/tmp/reader.log &
	reader=$!
	eventually has_sent shca1 $(($(port_bytes shca1 xmit) + MIB))
	cut_link 1
	write_range $half $half &>/tmp/writer.log &
	writer=$!
	eventually controller_is connecting
	! cmp -s $DATA $BACKING || abandon "data arrived over a link that is down"

	start_counting
	touch /tmp/enough
	mend_link 1
	eventually controller_is live
	finish $reader /tmp/reader.log
	finish $writer /tmp/writer.log
	expect_crossed shca0 shca1 $half
	cmp $DATA $BACKING
	verify_start "$DISK_BYTES"
}

# survives_removal DEVICE ARGUMENT...: shcactl takes it from under NVMe and IPoIB, in mid-read.
survives_removal() {
	local start

	write_range 0 "$MIB"
	rm -f /tmp/enough
	verify_until_told "$MIB" &>/tmp/reader.log &
	eventually has_sent shca1 $(($(port_bytes shca1 xmit) + MIB))
	start=$SECONDS
	capture shcactl "${@:2}"
	expect_number "the seconds that it took" $((SECONDS - start)) 0 15
	[[ ! -e /sys/class/infiniband/$1 ]]
}

# afresh COMMAND...: each removal needs every adapter, and a manager on the one that stays.
afresh() {
	stop_ipoib
	pkill -x opensm
	eventually has_no_manager
	reload_module hcas=3
	start_opensm shca2
	disown
	"$@"
}

has_no_manager() {
	! pgrep -x opensm >/dev/null
}

consumer_check nvme/write_and_verify with_disk writes_and_verifies
# Only Debian's kernel has scsi_debug.
! modinfo scsi_debug &>/dev/null || consumer_check nvme/protection protects_blocks
consumer_check nvme/link_flap with_disk reconnects_after_flap
consumer_check nvme/host_deleted afresh with_disk survives_removal shca0 del shca0
consumer_check nvme/target_failed afresh with_disk survives_removal shca1 fault fatal --device shca1
