# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# 9P over RDMA. Debian has no server that speaks RDMA, so a relay stands before diod.

P9_PORT=5640

stop_9p() {
	! mountpoint -q /mnt || umount /mnt
	end_jobs
	rm -f /run/diod
}

9p_holds_data() {
	modprobe -a rdma_ucm 9pnet_rdma
	trap stop_9p EXIT
	background /tmp/diod.log diod --foreground --no-auth --export "$EXPORT" --listen /run/diod
	eventually test -S /run/diod
	background /tmp/relay.log "${0%/*}/consumers/9p_relay.py" \
		"$SERVER_ADDRESS" $P9_PORT /run/diod
	await_line /tmp/relay.log listening
	capture mount -t 9p -o "trans=rdma,port=$P9_PORT,msize=65536,aname=$EXPORT,uname=root" \
		"$SERVER_ADDRESS" /mnt
	# diod refuses O_DIRECT, and the client caches nothing without it.
	verify_io /mnt/file --direct=0 --bs=70001 --offset=13
	rm /mnt/file
}

protocol_check 9p 9p_holds_data
