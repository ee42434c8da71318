# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The commands of the rows. Each runs on $device and prints one line of figures, or
# nothing where that device cannot do the work. What else it has to say goes to its
# standard error.

# shellcheck source=tools/testing/vm/guest/remote.sh
. /run/shca/testing/vm/guest/remote.sh
# shellcheck source=tools/testing/bench/peers.sh
. /run/shca/testing/bench/peers.sh
# shellcheck source=tools/testing/bench/nfs.sh
. /run/shca/testing/bench/nfs.sh
# shellcheck source=tools/testing/bench/paths.sh
. /run/shca/testing/bench/paths.sh
# shellcheck source=tools/testing/suites/guest/nvme.sh
. /run/shca/testing/suites/guest/nvme.sh

device='' part=''
DISK_BYTES=$((64 << 20))
# On the instruction clock, this is 50 million instructions.
COST_MS=50

# For rdma_cm. Those of shca are on two HCAs, so that the switch is crossed.
find_addresses() {
	case $device in
	shca) SERVER_ADDRESS=$(ipoib_address 0) CLIENT_ADDRESS=$(ipoib_address 1) ;;
	rxe) SERVER_ADDRESS=$RXE_ADDRESS CLIENT_ADDRESS=$RXE_ADDRESS ;;
	siw) SERVER_ADDRESS=$SIW_ADDRESS CLIENT_ADDRESS=$SIW_ADDRESS ;;
	*) return 1 ;;
	esac
}

# perftest PROGRAM [OPTION...]
perftest() {
	case $part/$device in
	*/limit) return 0 ;;
	network/* | loss/*) use_drivers "$device" "$device" && run_across "$IPV4_NETWORK." "$@" -F -m 4096 ;;
	paths/*) run_over_veth "$@" -F -m 4096 ;;
	*/shca) run_pair shca0 shca1 "$@" -F -m 4096 ;;
	*/rxe) run_pair rxe0 rxe0 "$@" -F -m 4096 --gid-index=1 ;;
	*/siw) PAIR_HOST=$SIW_ADDRESS run_pair siw0 siw0 "$@" -F -R ;;
	esac && perftest_rows && return
	show_pair >&2
	return 1
}

# through_netem SETTING VALUE PROGRAM [OPTION...]: the bandwidth in Mbit/s, with that setting at
# both ends. perftest's own Gbit/s have too few digits for a slow link.
through_netem() {
	shape veth0 "$1 $2" && shape veth1 "$1 $2" "${FAR[@]}" &&
		perftest "${@:3}" | awk '{ printf "%.1f\n", $4 * 8 * 1.048576 }'
}

# checked PROGRAM [OPTION...]: like perftest, with each end of shca under a check.
checked() {
	if [[ $device == shca ]]; then perftest shcactl check -- "$@"; else perftest "$@"; fi
}

# memcpy_speed BYTES MILLISECONDS: in MiB/s
memcpy_speed() {
	insmod memcpy_speed.ko bytes="$1" ms="$2" &&
		cat /sys/module/memcpy_speed/parameters/mib_per_second && rmmod memcpy_speed
}

# write_or_copy BYTES: as ib_write_bw, whose fourth figure the limit has too.
write_or_copy() {
	[[ $device == limit ]] || { perftest ib_write_bw -s "$1" -D 2; return; }
	echo "$1 - - $(memcpy_speed "$1" 2000)"
}

# time_of OPERATION MILLISECONDS [PREFIX...]: the nanoseconds that one operation of cost.c takes
time_of() {
	find_addresses && "${@:3}" ./cost "$1" "$2" "$SERVER_ADDRESS" "$CLIENT_ADDRESS"
}

# cost OPERATION [BYTES]: the instructions of an operation. Its limit is a trapped store and a
# memcpy() of BYTES. siw cannot connect a QP without rdma_cm.
cost() {
	local speed=1

	case $device/$1/${2-} in
	siw/qp* | limit/*/) ;;
	limit/*)
		(($2 == 0)) || speed=$(memcpy_speed "$2" $COST_MS)
		echo $(($(device=shca time_of trap $COST_MS) + $2 * 1000000000 / (speed << 20)))
		;;
	*) time_of "$1" $COST_MS ;;
	esac
}

# two_pairs OPERATION: how many times as much work two connections do on two CPUs as one does on one
two_pairs() {
	[[ $device != limit ]] || return 0
	{
		time_of "$1" 1000 taskset 1
		time_of "$1" 1000 taskset 1 &
		time_of "$1" 1000 taskset 2
		wait $!
	} | awk 'NR == 1 { alone = $1 } NR > 1 { sum += alone / $1 } END { if (NR == 3) printf "%.2f\n", sum }'
}

# UCX has no transport for iWARP. Its one RC transport on rxe is rc_verbs.
ucx_tag_lat() {
	local settings

	# shellcheck disable=SC2016 # for the shell of each rank
	case $device in
	shca) settings='UCX_TLS=rc_x UCX_NET_DEVICES=shca$OMPI_COMM_WORLD_RANK:1' ;;
	rxe) settings='UCX_TLS=rc_v UCX_NET_DEVICES=rxe0:1 UCX_UD_VERBS_ETH_DGID_CHECK=n' ;;
	*) return 0 ;;
	esac
	timeout $PAIR_SECONDS mpirun --allow-run-as-root -np 2 --oversubscribe --mca pml ob1 \
		--mca btl self,sm --mca osc ^ucx \
		sh -c "$settings exec ucx_perftest -t tag_lat -s 8 -n 2000 -w 200 -f" |
		tee /dev/stderr | awk '$1 == 2000'
}

nvme_read() {
	find_addresses || return 0
	{
		start_target
		head -c $DISK_BYTES /dev/zero 1<>$BACKING
		attach_disk --host-traddr "$CLIENT_ADDRESS"
	} >&2
	fio --name=read --filename=$DISK --rw=read --bs=128k --direct=1 --ioengine=libaio \
		--iodepth=8 --time_based --runtime=2 --output-format=json |
		jq '.jobs[0].read.bw / 1024 | round'
	disconnect_disk >&2
	stop_target
}

nfs_read() {
	local status=0

	find_addresses || return 0
	start_nfs_server >&2 && mount_nfs "$SERVER_ADDRESS" >&2 || return
	random_io 2 --name=small_reads --rw=randread --bs=4k || status=$?
	unmount_nfs >&2 && ((status == 0))
}

# nfs_random SECONDS: 4 KiB reads, 64 KiB reads and 64 KiB writes between two guests
nfs_random() {
	local status=0

	use_drivers "$device" "$device" && mount_nfs_of_peer >&2 || return
	random_io "$1" --name=small_reads --rw=randread --bs=4k --name=reads --rw=randread --bs=64k \
		--name=writes --rw=randwrite --bs=64k || status=$?
	unmount_nfs peer >&2 && ((status == 0))
}

# With the stock libsiw a context fails to create more than about 70 QPs.
scale() {
	find_addresses && [[ $device != siw || $1 == bulk ]] || return 0
	timeout $PAIR_SECONDS ./scale "$1" "$SERVER_ADDRESS" "$CLIENT_ADDRESS"
}
