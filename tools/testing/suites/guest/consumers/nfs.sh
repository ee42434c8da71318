# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# NFS over RDMA.

NFS_PORT=20049

stop_nfs() {
	! mountpoint -q /mnt || umount /mnt
	rpc.nfsd 0
	exportfs -ua
	pkill -x 'rpc.mountd|rpcbind'
	umount /proc/fs/nfsd
}

start_nfs() {
	modprobe -a nfsd rpcrdma
	mount -t nfsd nfsd /proc/fs/nfsd
	mkdir -p /run/rpcbind
	trap stop_nfs EXIT
	rpcbind
	exportfs -o rw,insecure,no_root_squash,no_subtree_check,fsid=0 "$CLIENT_ADDRESS:$EXPORT"
	rpc.mountd
	rpc.nfsd --rdma=$NFS_PORT --grace-time 10 --lease-time 10 2
	echo Y >/proc/fs/nfsd/v4_end_grace
}

# nfs_holds_data VERSION PATH: sizes and offsets are odd, so that chunks need padding.
nfs_holds_data() {
	start_nfs
	capture mount -t nfs -o "vers=$1,proto=rdma,port=$NFS_PORT,nolock" "$SERVER_ADDRESS:$2" /mnt
	verify_io /mnt/file --bs=70001 --offset=13
	rm /mnt/file
}

protocol_check nfs/3 nfs_holds_data 3 "$EXPORT"
protocol_check nfs/4.2 nfs_holds_data 4.2 /
