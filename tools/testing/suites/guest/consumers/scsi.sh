# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# SRP and iSER, each against the kernel's SCSI target.

TARGET=/sys/kernel/config/target
STORE=$TARGET/core/fileio_0/disk
IQN=iqn.2026-01.org.example:shca
SRP_PORT=5555

# add_lun PORTAL_GROUP [protected]
add_lun() {
	modprobe -a sd_mod target_core_file
	mkdir -p $STORE "$1/lun/lun_0"
	echo "fd_dev_name=$EXPORT/disk,fd_dev_size=$((4 * DATA_BYTES)),fd_buffered_io=1" >$STORE/control
	echo 1 >$STORE/enable
	if (($# > 1)); then
		echo 1 >$STORE/attrib/pi_prot_type
		echo 1 >$STORE/attrib/pi_prot_format
		echo 0 >$STORE/attrib/pi_prot_verify
	fi
	ln -s $STORE "$1/lun/lun_0/disk"
}

# remove_target DIRECTORY: configfs refuses to remove the directories that it made itself.
remove_target() {
	find "$1" -depth -type l -path '*/acls/*' -delete
	find "$1" -depth -type l -delete
	find "$1" $STORE -depth -type d -exec rmdir {} + 2>/dev/null || true
	[[ ! -e $1 && ! -e $STORE ]]
}

has_disk() {
	compgen -G '/dev/sd?' >/dev/null
}

has_no_disk() {
	! has_disk
}

disk_holds_data() {
	eventually has_disk
	verify_io /dev/sd? --bsrange=512-2m
}

# gid_of DEVICE
gid_of() {
	port_value "$1" gids/0 | tr -d :
}

stop_srp() {
	local port

	for port in /sys/class/srp_remote_ports/*/delete; do
		[[ ! -e $port ]] || echo 1 >"$port"
	done
	eventually has_no_disk
	remove_target $TARGET/srpt
	rmmod ib_srp ib_srpt
}

# srp_holds_data by_rdma_cm|by_ib_cm: with few entries in a command, a long request needs an indirect table.
srp_holds_data() {
	local server initiator group id

	modprobe ib_srpt
	modprobe ib_srp cmd_sg_entries=1 indirect_sg_entries=2048 allow_ext_sg=1
	trap stop_srp EXIT
	server=0x$(gid_of shca1) initiator=0x0000000000000000$(gid_of shca0 | cut -c 17-)
	group=$TARGET/srpt/$server/$server
	mkdir $TARGET/srpt
	echo $SRP_PORT >$TARGET/srpt/discovery_auth/rdma_cm_port
	mkdir -p "$group/acls/$initiator/lun_0"
	add_lun "$group"
	ln -s "$group/lun/lun_0" "$group/acls/$initiator/lun_0/disk"
	echo 1 >"$group/enable"

	id=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	echo "id_ext=$id,ioc_guid=$id,max_sect=8192,$("$1" "$id")" \
		>/sys/class/infiniband_srp/srp-shca0-1/add_target
	disk_holds_data
}

by_rdma_cm() {
	echo "src=$CLIENT_ADDRESS,dest=$SERVER_ADDRESS:$SRP_PORT"
}

# by_ib_cm SERVICE_ID
by_ib_cm() {
	echo "dgid=$(gid_of shca1),pkey=ffff,service_id=$1"
}

stop_iser() {
	iscsiadm --mode node --targetname $IQN --logout || true
	end_jobs
	remove_target $TARGET/iscsi
	rmmod ib_iser ib_isert
}

# iser_holds_data [protected]
iser_holds_data() {
	local group=$TARGET/iscsi/$IQN/tpgt_1 setting

	modprobe ib_isert
	modprobe ib_iser pi_enable=$#
	trap stop_iser EXIT
	mkdir -p "$group/np/$SERVER_ADDRESS:3260" /run/lock/iscsi
	add_lun $group "$@"
	for setting in authentication=0 demo_mode_write_protect=0 generate_node_acls=1 t10_pi=$#; do
		echo "${setting#*=}" >"$group/attrib/${setting%=*}"
	done
	echo 1 >"$group/np/$SERVER_ADDRESS:3260/iser"
	echo 1 >$group/enable

	echo "InitiatorName=$IQN.client" >/etc/iscsi/initiatorname.iscsi
	background /tmp/iscsid.log iscsid --foreground
	capture iscsiadm --mode node --targetname $IQN --portal "$SERVER_ADDRESS" --interface iser --op new
	eventually grep -q ISCSIADM_ABSTRACT_NAMESPACE /proc/net/unix
	capture iscsiadm --mode node --targetname $IQN --login
	disk_holds_data
}

# The target does not verify what it reads from its file, so only the adapters can notice the damage.
iser_reports_damage() {
	local before after

	iser_holds_data protected
	[[ $(cat /sys/block/sd?/integrity/format) == T10-DIF-TYPE1-* ]] || abandon "no protection"
	dd if=/dev/urandom of="$(echo /dev/sd?)" bs=4K count=1 oflag=direct status=none
	dd if=/dev/urandom of="$EXPORT/disk" bs=16 count=1 conv=notrunc status=none

	before=$(cat /sys/class/infiniband/*/hw_counters/bad_signature)
	capture_failure dd if="$(echo /dev/sd?)" of=/dev/null bs=4K count=1 iflag=direct
	after=$(cat /sys/class/infiniband/*/hw_counters/bad_signature)
	[[ $after != "$before" ]] || abandon "no adapter has reported the block"
}

protocol_check srp/rdma_cm srp_holds_data by_rdma_cm
[[ $LINK == roce ]] || protocol_check srp/ib_cm srp_holds_data by_ib_cm
protocol_check iser iser_holds_data
protocol_check iser_protection iser_reports_damage
