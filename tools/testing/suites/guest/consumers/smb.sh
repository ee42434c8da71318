# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# SMB Direct, against the kernel's server.

stop_smb() {
	! mountpoint -q /mnt || umount /mnt
	ksmbd.control --shutdown
	end_jobs
	# Their threads end a moment after the connection.
	eventually rmmod cifs 2>/dev/null
	eventually rmmod ksmbd 2>/dev/null
}

is_mounted_by_smb() {
	mount -t cifs -o "rdma,vers=3.1.1,ip=$SERVER_ADDRESS,username=root,password=shca" \
		"//$SERVER_ADDRESS/export" /mnt 2>/dev/null
}

smb_holds_data() {
	modprobe -a ksmbd cifs
	printf '[export]\npath = %s\nread only = no\n' "$EXPORT" >/etc/ksmbd/ksmbd.conf
	capture ksmbd.adduser --password=shca root
	trap stop_smb EXIT
	background /tmp/ksmbd.log ksmbd.mountd --nodetach
	eventually is_mounted_by_smb
	# Short requests travel in sends, and long ones by READ and WRITE.
	verify_io /mnt/file --bsrange=1k-1m
	rm /mnt/file
	# The buffers of one writev() have gaps between them, and yet are one region.
	verify_io /mnt/file --ioengine=vsync --rw=write --iodepth_batch=8 --bsrange=1k-31k
	rm /mnt/file
}

protocol_check smb smb_holds_data
