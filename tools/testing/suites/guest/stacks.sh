#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# stacks.sh LABEL: the communication libraries, with no setting that works around the device.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# UCX then names the transport of each lane.
export UCX_LOG_LEVEL=info

LABEL=$1
ITERATIONS=20
LARGE=1000000
BATCH=/tmp/batch
# shellcheck disable=SC2016 # for the shell of each rank
ON_RANKS_HCA=(sh -c 'UCX_NET_DEVICES=shca$((OMPI_COMM_WORLD_RANK % 2)):1 exec "$@"' rank)

lists_accelerated_transports() {
	local device transport

	capture ucx_info -d
	output=$(awk '$2 == "Transport:" { transport = $3 } $2 == "Device:" { print transport, $3 }
		/ERROR|WARN/' <<<"$output")
	expect_count 0 'ERROR|WARN'
	for device in shca0:1 shca1:1; do
		for transport in rc_mlx5 dc_mlx5 ud_mlx5; do
			expect_output "$transport $device"
		done
	done
}

# total COUNTER: of both ports.
total() {
	echo $(($(port_value shca0 "$1") + $(port_value shca1 "$1")))
}

# expect_growth COUNTER BEFORE LEAST
expect_growth() {
	local growth=$(($(total "$1") - $2))

	((growth >= $3)) || abandon "$1 grew by $growth, not by $3 or more:"$'\n'"$output"
}

# batch TEST:SIZE...
batch() {
	local row

	for row; do
		echo "${row/:/_} -t ${row%:*} -s ${row#*:} -n $ITERATIONS"
	done >$BATCH
}

# ucx_tls TRANSPORT: the name that also gives RC the datagrams with which it connects.
ucx_tls() {
	echo "${1%_mlx5}_x"
}

# run_batch TRANSPORT COUNTER LEAST [PREFIX...]: that transport alone carries it, and
# moves that counter.
run_batch() {
	local before name

	before=$(total "$2")
	# Debian's ucx_perftest uses MPI to start, which is kept off the HCAs.
	capture mpirun -np 2 --oversubscribe --mca pml ob1 --mca btl self,sm --mca osc ^ucx \
		"${ON_RANKS_HCA[@]}" env UCX_TLS="$(ucx_tls "$1")" "${@:4}" ucx_perftest -b $BATCH -w 2 -f
	expect_count 0 'ERROR|WARN'
	while read -r name _; do
		expect_output ".*\<$name\s+$ITERATIONS\s.*"
	done <$BATCH
	expect_growth "$2" "$before" "$3"
}

# expect_lane KIND TRANSPORT
expect_lane() {
	expect_output ".*\<$1\($2/shca0:1[ )].*" ".*\<$1\($2/shca1:1[ )].*"
}

messages() {
	batch tag_lat:8 tag_bw:8000 "tag_bw:$LARGE" tag_sync_lat:8 ucp_am_lat:8 "ucp_am_bw:$LARGE"
	run_batch "$1" counters/port_rcv_data $((2 * ITERATIONS * LARGE / 4))
	expect_lane tag "$1"
	expect_lane am "$1"
}

offloaded_tags() {
	local matched=../../hw_counters/tags_matched rendezvous=../../hw_counters/tags_rendezvous
	local before

	export UCX_RC_MLX5_TM_ENABLE=y
	batch tag_lat:8 tag_lat:4000 tag_bw:4000 tag_sync_lat:4000
	run_batch "$1" $matched 1
	expect_lane tag "$1"

	batch tag_lat:8000
	run_batch "$1" $rendezvous 1

	# UCX's cost estimates make it read longer messages itself. Its older protocols leave every
	# rendezvous to the device.
	before=$(total $matched)
	batch "tag_lat:$LARGE" "tag_bw:$LARGE"
	run_batch "$1" $rendezvous 1 UCX_PROTO_ENABLE=n
	expect_growth $matched "$before" 1
}

# adapters_total COUNTER: of both adapters.
adapters_total() {
	total "../../hw_counters/$1"
}

# UCX 1.18 pages only with verbs QPs, unless the card announces page faults for DEVX QPs.
implicit_paging() {
	local regions faults

	regions=$(adapters_total implicit_odp_regions) faults=$(adapters_total page_fault)
	batch ucp_put_lat:8 "ucp_put_bw:$LARGE"
	run_batch "$1" hw_counters/rx_write_requests $((3 * ITERATIONS)) \
		UCX_GVA_ENABLE=y UCX_GVA_PREFETCH=n UCX_IB_MLX5_DEVX_OBJECTS=
	expect_growth ../../hw_counters/implicit_odp_regions "$regions" 2
	expect_growth ../../hw_counters/page_fault "$faults" 1
}

# UCX copies short messages to device memory, and sends them from there.
device_memory() {
	batch tag_lat:1000 ucp_am_lat:1000
	run_batch "$1" ../../hw_counters/device_memory_allocations 2
	expect_lane am "$1"
}

# UCX can do all of these by active messages, which these counters would not see.
puts() {
	batch ucp_put_lat:8 "ucp_put_bw:$LARGE"
	run_batch "$1" hw_counters/rx_write_requests $((3 * ITERATIONS))
	expect_lane rma "$1"
}

gets() {
	batch ucp_get:8 "ucp_get:$LARGE"
	run_batch "$1" hw_counters/rx_read_requests $((2 * ITERATIONS))
	expect_lane rma "$1"
}

# Only DEVX tells UCX of masked atomics. Without them its upper layer uses no
# atomic of the device's, so the lower layer's tests are run as well.
atomics() {
	local prefix=()

	batch ucp_{add,fadd,swap,cswap}:{4,8}
	if [[ $UCX_IB_MLX5_DEVX == yes ]]; then
		run_batch "$1" hw_counters/rx_atomic_requests $((8 * ITERATIONS))
		expect_count 0 amo_am
	else
		run_batch "$1" counters/port_rcv_packets $((8 * ITERATIONS))
		expect_lane amo_am "$1"
		prefix=("$(dirname "$0")/round_pid.sh")
	fi

	batch {add_mr,fadd,cswap}:8
	sed -i "s/\$/ -x $1 -d shca0:1/" $BATCH
	run_batch "$1" hw_counters/rx_atomic_requests $((3 * ITERATIONS)) "${prefix[@]}"
}

# with_devx yes|no COMMAND TRANSPORT
with_devx() {
	local commands=$TRACING/events/shca/shca_command/enable

	# UCX's strong fence needs a key that it makes by DEVX, on any adapter.
	[[ $1 == yes ]] || export UCX_FENCE_MODE=weak
	echo 1 >"$commands"
	UCX_IB_MLX5_DEVX=$1 "${@:2}"
	echo 0 >"$commands"

	output=$(grep -o 'shca_command: .* CREATE_.* by DEVX$' $TRACING/trace) || true
	if [[ $1 == no ]]; then
		expect_count 0 ': CREATE_(QP|DCT|CQ) '
		return
	fi
	expect_output '.*: CREATE_MKEY .* syndrome 0x0 by DEVX'
	# UCX always has verbs make its UD QPs.
	[[ $3 == ud_mlx5 ]] || expect_output '.*: CREATE_QP .* syndrome 0x0 by DEVX'
	[[ $3 != dc_mlx5 ]] || expect_output '.*: CREATE_DCT .* syndrome 0x0 by DEVX'
}

# open_mpi TRANSPORT: neighbours are on different HCAs, and UCX is given no shared memory.
open_mpi() {
	local words atomics

	words=$(total counters/port_rcv_data)
	atomics=$(total hw_counters/rx_atomic_requests)
	capture mpirun -np 4 --oversubscribe --mca pml ucx --mca pml_ucx_tls any \
		--mca pml_ucx_devices any --mca osc ucx --mca btl self --mca coll ^sm,han \
		"${ON_RANKS_HCA[@]}" env UCX_TLS="$(ucx_tls "$1"),self" ./mpi_check
	expect_output 'point to point: right' 'allreduce: right' 'one-sided: right'
	expect_count 0 'ERROR|WARN'
	expect_lane tag "$1"
	# Each rank sends, puts and gets a MiB.
	expect_growth counters/port_rcv_data "$words" $((4 * 3 * (1 << 20) / 4))
	expect_growth hw_counters/rx_atomic_requests "$atomics" 4
}

open_mpi_with_offloaded_tags() {
	UCX_RC_MLX5_TM_ENABLE=y open_mpi rc_mlx5
}

fabric_listens() {
	[[ $(ss -Hltn sport = 47592) ]]
}

# fabric_pingpong PROVIDER ENDPOINT SIZE
fabric_pingpong() {
	local options=(-p "$1" -e "$2" -S "$3" -I "$ITERATIONS" -c) words server
	local on_server=(-d shca0 -s "$(ipoib_address 0)") on_client=(-d shca1 -s "$(ipoib_address 1)")

	# Datagrams go by InfiniBand addresses, in domains of their own.
	[[ $2 != dgram ]] || on_server=(-d shca0-dgram) on_client=(-d shca1-dgram)
	words=$(total counters/port_rcv_data)
	background $SERVER_LOG fi_pingpong "${options[@]}" "${on_server[@]}"
	server=$!
	eventually fabric_listens || abandon "$(<$SERVER_LOG)"
	capture fi_pingpong "${options[@]}" "${on_client[@]}" "$(ipoib_address 0)"
	expect_output "\S+\s+$ITERATIONS\s+=$ITERATIONS\s.*"
	finish "$server" $SERVER_LOG
	expect_growth counters/port_rcv_data "$words" $((2 * ITERATIONS * $3 / 4))
}

guest_check "$LABEL/ucx_info" tidily lists_accelerated_transports
for devx in yes no; do
	for transport in rc_mlx5 dc_mlx5 ud_mlx5; do
		for kind in messages puts gets atomics; do
			[[ $transport != ud_mlx5 || $kind == messages ]] || continue
			guest_check "$LABEL/ucx_perftest/devx=$devx/$transport/$kind" \
				tidily with_devx $devx $kind $transport
		done
	done
	guest_check "$LABEL/ucx_perftest/devx=$devx/rc_mlx5/offloaded_tags" \
		tidily with_devx $devx offloaded_tags rc_mlx5
	guest_check "$LABEL/ucx_perftest/devx=$devx/rc_mlx5/device_memory" \
		tidily with_devx $devx device_memory rc_mlx5
done
guest_check "$LABEL/ucx_perftest/rc_mlx5/implicit_paging" tidily implicit_paging rc_mlx5
guest_check "$LABEL/open_mpi/rc_mlx5" tidily open_mpi rc_mlx5
guest_check "$LABEL/open_mpi/offloaded_tags" tidily open_mpi_with_offloaded_tags
guest_check "$LABEL/open_mpi/dc_mlx5" tidily open_mpi dc_mlx5
guest_check "$LABEL/fi_pingpong/msg" tidily fabric_pingpong verbs msg 65536
guest_check "$LABEL/fi_pingpong/rdm" tidily fabric_pingpong 'verbs;ofi_rxm' rdm 65536
guest_check "$LABEL/fi_pingpong/dgram" tidily fabric_pingpong verbs dgram 2048
run_plan
