#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock programs between shca0 and shca1, and the examples of the current directory.

# shellcheck source=tools/testing/suites/guest/lib.sh
. "$(dirname "$0")/lib.sh"

describes_active_port() {
	local info

	info=$(ibv_devinfo -v -d "$1" 2>&1) || abandon "$info"
	expect_line "$info" "hca_id:\s+$1"
	expect_line "$info" 'transport:\s+InfiniBand \(0\)'
	expect_line "$info" 'vendor_id:\s+0x02c9'
	expect_line "$info" 'vendor_part_id:\s+4119'
	expect_line "$info" 'phys_port_cnt:\s+1'
	expect_line "$info" 'atomic_cap:\s+ATOMIC_(HCA|GLOB) \([12]\)'
	expect_line "$info" 'state:\s+PORT_ACTIVE \(4\)'
	expect_line "$info" 'phys_state:\s+LINK_UP \(5\)'
	expect_line "$info" 'link_layer:\s+InfiniBand'
	expect_line "$info" 'active_mtu:\s+4096 \(5\)'
	expect_line "$info" 'port_lid:\s+[1-9][0-9]*'
	expect_line "$info" 'GID\[ *0\]:\s+fe80:0000(:[0-9a-f]{4}){2}:0653:4843:41[0-9a-f]{2}:[0-9a-f]{4}'
}

has_distinct_hcas() {
	local info field count

	info=$(ibv_devinfo 2>&1) || abandon "$info"
	for field in hca_id node_guid port_lid; do
		count=$(grep -w $field <<<"$info" | sort -u | wc -l)
		((count == $1)) || abandon "$count different values of $field, not $1, in:"$'\n'"$info"
	done
}

# pingpong SERVER_DEVICE CLIENT_DEVICE rc|uc|ud|srq [OPTION...]
pingpong() {
	local size=16384 iterations=200

	[[ $3 != ud ]] || size=4096
	run_pair "$1" "$2" "ibv_$3_pingpong" -c -s $size -n $iterations "${@:4}" || abandon "$(show_pair)"
	# The data check only prints: it leaves the exit status alone.
	! grep -q 'invalid data' $SERVER_LOG $CLIENT_LOG || abandon "$(show_pair)"
	expect_line "$(<$CLIENT_LOG)" "$iterations iters in .*"
}

# This one has no data check.
xsrq_pingpong() {
	run_pair shca0 shca1 ibv_xsrq_pingpong -s 16384 -n 200 "$@" || abandon "$(show_pair)"
	expect_line "$(<$CLIENT_LOG)" success
	expect_line "$(<$SERVER_LOG)" success
}

# perftest send|write|read|atomic bw|lat [CONNECTION]
perftest() {
	local options=(-F -n 5 -c "${3:-RC}") sizes=8 power

	if [[ $1 != atomic ]]; then
		options+=(--all)
		sizes=$(for power in {1..23}; do echo $((1 << power)); done)
	fi
	run_pair shca0 shca1 "ib_$1_$2" "${options[@]}" || abandon "$(show_pair)"
	[[ $(perftest_rows | awk '{ print $1 }') == "$sizes" ]] || abandon "sizes are missing: $(show_pair)"
	expect_line "$(<$CLIENT_LOG)" "Connection type\s*: ${3:-RC}\s.*"
}

devx_example() {
	local output

	output=$(./devx_send shca1 2>&1) || abandon "$output"
	expect_line "$output" 'sent "Hello through DEVX"'
	expect_line "$output" 'received 18 bytes: "Hello through DEVX"'
	expect_line "$output" '.* is refused: status 0x3, syndrome 0x103'
	expect_line "$(<$TRACING/trace)" '.* shca1: cmd_field \(0x103\): CREATE_CQ: log_cq_size 31 .*'
}

# in_mode MODE COMMAND...
in_mode() {
	use_doorbell "$1"
	"${@:2}"
}

first_and_last_of_64_talk() {
	reload_module hcas=64
	has_distinct_hcas 64
	describes_active_port shca63
	pingpong shca0 shca63 rc
}

load_is_refused() {
	local message

	[[ ! -e /sys/module/shca ]] || rmmod shca
	! message=$(modprobe shca "$1" 2>&1) || abandon "the module loaded with $1"
	expect_line "$message" 'insmod: .*(Invalid parameters|Numerical result out of range)'
	[[ ! -e /sys/class/infiniband/shca0 ]] || abandon "a device was left behind"
}

unknown_feature_is_explained() {
	local names=(apm atomics cqe_compression cqe_padding dc dci_streams device_clock
		device_memory device_memory_ops devx devx_odp dmabuf dma_copy drain_sigerr implicit_odp
		odp out_of_order packet_pacing raw_ethernet recordless_doorbells signatures
		tag_matching udp_sport xrc)

	load_is_refused mask=dc,wings
	expect_line "$(dmesg)" ".* shca: mask: \"wings\" is not one of: ${names[*]}"
}

guest_check programs/devinfo/shca0 describes_active_port shca0
guest_check programs/devinfo/shca1 describes_active_port shca1
guest_check programs/devinfo/two_hcas has_distinct_hcas 2

for mode in "${DOORBELL_MODES[@]}"; do
	for kind in rc uc ud srq; do
		name=programs/$mode/ibv_${kind}_pingpong
		guest_check "$name/polling" in_mode "$mode" pingpong shca0 shca1 $kind
		guest_check "$name/events" in_mode "$mode" pingpong shca0 shca1 $kind -e
	done
	for verb in send write read atomic; do
		for figure in bw lat; do
			guest_check "programs/$mode/ib_${verb}_$figure" in_mode "$mode" perftest $verb $figure
		done
	done
	guest_check "programs/$mode/ibv_xsrq_pingpong/polling" in_mode "$mode" xsrq_pingpong
	guest_check "programs/$mode/ibv_xsrq_pingpong/events" in_mode "$mode" xsrq_pingpong -e
	guest_check "programs/$mode/devx_send" in_mode "$mode" devx_example
done

for connection in XRC DC; do
	for verb in send write read atomic; do
		for figure in bw lat; do
			guest_check "programs/$connection/ib_${verb}_$figure" \
				in_mode auto perftest $verb $figure $connection
		done
	done
done

guest_check programs/load/hcas=64 first_and_last_of_64_talk
guest_check programs/load/refuses_unknown_feature unknown_feature_is_explained
for parameter in doorbell=knock hcas=many hcas=-1 hcas=1000000; do
	guest_check "programs/load/refuses_$parameter" load_is_refused $parameter
done
run_plan
