# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# A file over NFS and RDMA, from this guest or from the second guest.

# shellcheck source=tools/testing/vm/guest/remote.sh
. /run/shca/testing/vm/guest/remote.sh

NFS_EXPORT=/run/export
NFS_FILE_BYTES=$((32 << 20))
NFS_PORT=20049

# The export and its daemons stay until the guest ends.
start_nfs_server() {
	if [[ ! -e $NFS_EXPORT ]]; then
		modprobe -a nfsd rpcrdma
		mkdir -p $NFS_EXPORT /run/rpcbind
		mount -t tmpfs export $NFS_EXPORT
		head -c $NFS_FILE_BYTES /dev/zero >$NFS_EXPORT/file
		mount -t nfsd nfsd /proc/fs/nfsd
		rpcbind &>/dev/null
		exportfs -o rw,insecure,no_root_squash,no_subtree_check,fsid=0 "*:$NFS_EXPORT"
		rpc.mountd &>/dev/null
	fi
	rpc.nfsd --rdma=$NFS_PORT --grace-time 10 --lease-time 10 2
}

# mount_nfs ADDRESS: mount that server's export on /mnt.
mount_nfs() {
	modprobe rpcrdma &&
		timeout $PAIR_SECONDS mount -t nfs -o "vers=3,proto=rdma,port=$NFS_PORT,nolock" \
			"$1:$NFS_EXPORT" /mnt
}

# Runs in the second guest.
serve_nfs_to_peer() {
	eventually gid_index roce0 "$IPV4_NETWORK.2" >/dev/null && start_nfs_server
}

# Mount the second guest's export, through the devices that use_drivers has created.
mount_nfs_of_peer() {
	PEER_LIBRARY=/run/shca/testing/bench/nfs.sh on_peer serve_nfs_to_peer &&
		eventually gid_index roce0 "$IPV4_NETWORK.1" >/dev/null && mount_nfs "$IPV4_NETWORK.2"
}

# unmount_nfs [PREFIX...]: PREFIX enters the server's guest. The server stops too, because the next
# driver can replace its device.
unmount_nfs() {
	umount /mnt && "$@" rpc.nfsd 0
}

# random_io SECONDS JOB...: the I/Os per second of each of fio's jobs, with one request at a time
random_io() {
	timeout $PAIR_SECONDS fio --output-format=json --filename=/mnt/file --size=$NFS_FILE_BYTES \
		--thread --direct=1 --time_based --runtime="$1" --stonewall "${@:2}" |
		jq -r '[.jobs[] | .read.iops + .write.iops | round] | join(" ")'
}
