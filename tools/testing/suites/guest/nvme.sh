# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# A disk over NVMe over Fabrics, of $DISK_BYTES at $SERVER_ADDRESS.

NVMET=/sys/kernel/config/nvmet
NQN=nqn.2014-08.org.example:shca
NVME_PORT=4420
BACKING=/tmp/backing
DATA=/tmp/data
DISK=/dev/nvme0n1

# Exports a new file, or the block device $PROTECTED_DISK with its protection information.
start_target() {
	local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/1

	modprobe nvmet-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	truncate -s "$DISK_BYTES" $BACKING
	mkdir $subsystem $subsystem/namespaces/1 $port
	echo 1 >$subsystem/attr_allow_any_host
	echo -n "${PROTECTED_DISK:-$BACKING}" >$subsystem/namespaces/1/device_path
	if [[ -v PROTECTED_DISK ]]; then
		echo 1 | tee $subsystem/attr_pi_enable >$port/param_pi_enable
	else
		echo 1 >$subsystem/namespaces/1/buffered_io
	fi
	echo 1 >$subsystem/namespaces/1/enable
	echo rdma >$port/addr_trtype
	echo ipv4 >$port/addr_adrfam
	echo "$SERVER_ADDRESS" >$port/addr_traddr
	echo $NVME_PORT >$port/addr_trsvcid
	ln -s $subsystem $port/subsystems/
}

stop_target() {
	rm -f $NVMET/ports/1/subsystems/$NQN $BACKING
	rmdir $NVMET/ports/1 $NVMET/subsystems/$NQN{/namespaces/1,}
}

# attach_disk [OPTION...]
attach_disk() {
	modprobe nvme-rdma &&
		nvme connect --transport rdma --nqn $NQN --traddr "$SERVER_ADDRESS" \
			--trsvcid $NVME_PORT --reconnect-delay 1 "$@" &&
		eventually test -b $DISK
}

# connect_disk [OPTION...]: also makes the data that it is to hold.
connect_disk() {
	attach_disk "$@" || abandon "the disk did not appear"
	head -c "$DISK_BYTES" /dev/urandom >$DATA
}

disconnect_disk() {
	nvme disconnect --nqn $NQN || true
	rm -f $DATA
}

# write_range OFFSET BYTES [BLOCK]
write_range() {
	dd if=$DATA of=$DISK bs="${3:-1M}" skip="$1B" seek="$1B" count="$2B" oflag=direct status=none
}

# verify_start BYTES [BLOCK]
verify_start() {
	dd if=$DISK bs="${2:-1M}" count="$1B" iflag=direct status=none | cmp -n "$1" - $DATA
}
