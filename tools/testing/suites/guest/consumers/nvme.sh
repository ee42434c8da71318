# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# NVMe over Fabrics. Both of its ends live in the first network namespace, so
# it is the host's source address that makes the connection cross the switch.

NVMET=/sys/kernel/config/nvmet
NQN=nqn.2014-08.org.example:shca
NVME_PORT=4420
BACKING=/tmp/backing
DATA=/tmp/data
DISK=/dev/nvme0n1

start_target() {
	local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/1

	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	truncate -s "$DISK_BYTES" $BACKING
	mkdir $subsystem $subsystem/namespaces/1 $port
	echo 1 >$subsystem/attr_allow_any_host
	echo -n $BACKING >$subsystem/namespaces/1/device_path
	echo 1 >$subsystem/namespaces/1/buffered_io
	echo 1 >$subsystem/namespaces/1/enable
	echo rdma >$port/addr_trtype
	echo ipv4 >$port/addr_adrfam
	echo "$SERVER_ADDRESS" >$port/addr_traddr
	echo $NVME_PORT >$port/addr_trsvcid
	ln -s $subsystem $port/subsystems/
}

# Also after a failure, which may have left any part of this undone.
remove_disk() {
	nvme disconnect --nqn $NQN || true
	end_jobs
	rm -f $NVMET/ports/1/subsystems/$NQN $BACKING $DATA
	rmdir $NVMET/ports/1 $NVMET/subsystems/$NQN{/namespaces/1,}
}

with_disk() {
	stop_ipoib
	start_ipoib
	modprobe -a nvmet-rdma nvme-rdma
	trap remove_disk EXIT
	start_target
	capture nvme connect --transport rdma --nqn $NQN --traddr "$SERVER_ADDRESS" \
		--trsvcid $NVME_PORT --host-traddr "$CLIENT_ADDRESS" --reconnect-delay 1
	eventually test -b $DISK
	random_file $DATA "$DISK_BYTES"
	"$@"
}

# write_range OFFSET BYTES [BLOCK]
write_range() {
	dd if=$DATA of=$DISK bs="${3:-1M}" skip="$1B" seek="$1B" count="$2B" oflag=direct status=none
}

# verify_start BYTES [BLOCK]
verify_start() {
	dd if=$DISK bs="${2:-1M}" count="$1B" iflag=direct status=none | cmp -n "$1" - $DATA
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

consumer_check nvme/write_and_verify with_disk writes_and_verifies
consumer_check nvme/link_flap with_disk reconnects_after_flap
