#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The life of RoCE links, and the programs of the current directory that play a peer.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"

# An ACK timeout of 4 s. On the debug kernel a peer can need more than the usual 67 ms, which would
# cause retransmissions.
PATIENT=--qp-timeout=20

port_is_taken() {
	grep -q ':12B7 ' /proc/net/udp && grep -q ':12B7 ' /proc/net/udp6
}

is_gone() {
	[[ ! -e /sys/class/infiniband/$1 && $(shcactl status) != *"$1 "* ]]
}

# expect_refusal ERROR WHY NAME INTERFACE: the log gains that one line.
expect_refusal() {
	dmesg --clear
	capture_failure rdma link add "$3" type shca netdev "$4"
	expect_output "error: $1"
	output=$(dmesg --notime)
	expect_output "shca: cannot add $3 on $4: $2"
	expect_count 1 shca
}

holds_the_port_only_with_a_link() {
	use_network near
	port_is_taken
	rdma link delete shca0
	port_is_taken
	rdma link delete shca1
	! grep ':12B7 ' /proc/net/udp{,6} || abandon "the port is still taken"

	modprobe rdma_rxe
	expect_refusal 'Address already in use' 'UDP port 4791 is in use .* rdma_rxe .*' shca0 veth0
	is_gone shca0
	# rxe holds the UDP port only in the initial namespace.
	ip netns add far
	ip link set veth1 netns far up
	"${FAR[@]}" rdma link add shca1 type shca netdev veth1
	rmmod rdma_rxe
	add_link 0
}

refuses_what_cannot_work() {
	use_network near
	expect_refusal 'File exists' 'the interface has a link already' second veth0
	expect_refusal 'Invalid argument' 'it is no Ethernet interface' second lo
	rdma link delete shca1
	expect_refusal 'File exists' 'another RDMA device has that name' shca0 veth1

	rdma link add a_name_of_many_letters type shca netdev veth1
	capture shcactl add
	expect_output shca1
	capture shcactl status
	expect_output 'shca0 +1 +ACTIVE +- .*\(RoCE on veth0\)' 'shca1 +1 +ACTIVE +1 .*' \
		'shca128 .*\(RoCE on veth1\) +\(now a_name_of_many_letters\)'
	capture_failure rdma link delete shca1
	capture shcactl del a_name_of_many_letters
	is_gone a_name_of_many_letters
	capture shcactl del shca1
}

# expect_mtu INTERFACE_MTU ACTIVE_MTU
expect_mtu() {
	ip link set veth0 mtu "$1"
	capture ibv_devinfo -d shca0
	expect_output "active_mtu:\s+$2 .*" 'link_layer:\s+Ethernet'
}

lacks_address() {
	! gid_index "$@"
}

follows_the_interface() {
	use_network far
	background /tmp/events ibv_asyncwatch -d shca0
	await_line /tmp/events 'async event FD'
	"${FAR[@]}" ip link set veth1 down
	await_line /tmp/events PORT_ERR
	port_reads shca1 state '1: DOWN'
	capture ibv_devinfo -v -d shca0
	expect_output 'phys_state:\s+DISABLED \(3\)' 'max_vl_num:\s+invalid value \(0\)' \
		'max_pkeys:\s+128' 'pkey_tbl_len:\s+1'
	"${FAR[@]}" ip link set veth1 up
	await_line /tmp/events PORT_ACTIVE

	expect_mtu 1500 1024
	expect_mtu 9000 4096
	ip address add 203.0.113.1/24 dev veth0
	eventually gid_index shca0 203.0.113.1
	ip address delete 203.0.113.1/24 dev veth0
	eventually lacks_address shca0 203.0.113.1
}

start_traffic() {
	local index

	index=$(gid_index shca0 "$IPV4_NETWORK.1")
	start_pair shca0 shca1 ib_write_bw -F $PATIENT -q 2 -t 4 -s 16384 -x "$index" --run_infinitely
	eventually has_sent shca1 1000000 || abandon "$(show_pair)"
}

# ends_in_traffic far|near COMMAND...: COMMAND must remove shca1 under traffic, and nothing else.
ends_in_traffic() {
	use_network "$1"
	start_traffic
	capture "${@:2}"
	eventually is_gone shca1
	end_jobs
}

revives_after_fatal_fault() {
	use_network far
	start_traffic
	capture shcactl fault fatal --device shca1
	[[ ! -e /sys/class/infiniband/shca1 ]]
	end_jobs
	capture shcactl fault clear
	eventually gid_index shca1 "$IPV6_NETWORK:2"
	run_pair shca0 shca1 ibv_rc_pingpong -c -n 10 -g "$(gid_index shca0 "$IPV4_NETWORK.1")" ||
		abandon "$(show_pair)"

	# Even while it has failed, it must let its interface go.
	capture shcactl fault fatal --device shca1
	capture ip link delete veth0
	eventually is_gone shca1
}

sent_by_veth0() {
	cat /sys/class/net/veth0/statistics/tx_bytes
}

# takes_path far|near LEAST MOST: so many of a million bytes pass the interface.
takes_path() {
	local before index

	use_network "$1"
	index=$(gid_index shca0 "$IPV4_NETWORK.1")
	before=$(sent_by_veth0)
	run_pair shca1 shca0 ib_send_bw -F $PATIENT -s 100000 -n 10 -x "$index" || abandon "$(show_pair)"
	expect_number "what veth0 sent" $(($(sent_by_veth0) - before)) "$2" "$3"
	expect_number "what shca0 sent" "$(port_bytes shca0 xmit)" 1000000 1100000
	expect_number "what shca1 received" "$(port_bytes shca1 rcv)" 1000000 1100000

	run_pair shca0 shca1 ibv_rc_pingpong -c -s 100000 -n 10 -g "$index" || abandon "$(show_pair)"
	! grep 'invalid data' $SERVER_LOG $CLIENT_LOG || abandon "$(show_pair)"
}

# expect_buffers ADDRESS LEAST MOST: veth0 counts so many buffers for 20 WRITEs of 30 packets each.
expect_buffers() {
	local before counter=/sys/class/net/veth0/statistics/tx_packets

	before=$(<$counter)
	run_pair shca1 shca0 ib_write_bw -F $PATIENT -m 4096 -s $((30 * 4096)) -n 20 \
		-x "$(gid_index shca0 "$1")" || abandon "$(show_pair)"
	expect_number "the buffers that veth0 sent" $(($(<$counter) - before)) "$2" "$3"
}

# start_capture INTERFACE [PREFIX...]
start_capture() {
	background /tmp/capture "${@:2}" dumpcap -q -i "$1" -w /tmp/capture.pcap
	await_line /tmp/capture '^File:'
}

batches_unless_captured() {
	use_network far
	expect_buffers "$IPV4_NETWORK.1" 60 150
	expect_buffers "$IPV6_NETWORK:1" 60 150

	start_capture veth0
	expect_buffers "$IPV4_NETWORK.1" 600 650
	end_jobs
	start_capture veth1 "${FAR[@]}"
	expect_buffers "$IPV4_NETWORK.1" 600 650
	end_jobs

	ethtool -K veth0 tx-udp-segmentation off
	expect_buffers "$IPV4_NETWORK.1" 600 650
}

# start_raw_traffic OPTION...: start raw_ethernet_bw from shca1 to shca0.
start_raw_traffic() {
	local near far

	near=$(</sys/class/net/veth0/address)
	far=$("${FAR[@]}" ip -brief link show veth1 | awk '{ print $3 }')
	background /tmp/receiver raw_ethernet_bw -F -d shca0 --server -B "$near" -E "$far" "$@"
	eventually has_flow shca0
	background /tmp/sender raw_ethernet_bw -F -d shca1 --client -B "$far" -E "$near" "$@"
}

has_flow() {
	(($(<"/sys/class/infiniband/$1/hw_counters/objects_flow")))
}

runs_raw_ethernet_bw() {
	keep_network far
	start_raw_traffic -s 1000 -n 200 -r 256
	await_line /tmp/sender '^ 1000 +200 '
	await_line /tmp/receiver '^ 1000 +200 '
	end_jobs
}

raw_sender_passes_a_check() {
	keep_network far
	capture shcactl check raw_ethernet_bw -F -d shca1 --client -s 1000 -n 50 \
		-E "$(</sys/class/net/veth0/address)" -B 02:00:00:00:00:01
	expect_output '1000 +50 .*'
	expect_count 0 'cmd_no_object'
}

veth0_has_received() {
	(($(</sys/class/net/veth0/statistics/rx_packets) > $1))
}

# ends_in_raw_traffic ADAPTER COMMAND...: COMMAND must remove ADAPTER while raw frames flow.
ends_in_raw_traffic() {
	use_network far
	start_raw_traffic --run_infinitely
	eventually veth0_has_received 300
	capture "${@:2}"
	eventually is_gone "$1"
	end_jobs
}

# announces_with MASK LINE COUNT: a RoCE adapter shows LINE, and COUNT capabilities of raw Ethernet.
announces_with() {
	reload_module hcas=0 mask="$1"
	use_network near
	capture ibv_devinfo -v -d shca0
	expect_count "$3" 'SUPPORT_RAW_PACKET|MANAGED_FLOW_STEERING'
	expect_output "$2"
}

masks_raw_ethernet() {
	announces_with packet_pacing 'qp_rate_limit_max:\s+0kbps' 3
	announces_with raw_ethernet 'max_wq_type_rq:\s+0' 0
	capture_failure raw_ethernet_bw -F -d shca0 --client -E 02:00:00:00:00:01
	announces_with '' 'qp_rate_limit_max:\s+100000000kbps' 4
}

link_check() {
	guest_check "roce/link/$1" tidily "${@:2}"
}

link_check udp_port holds_the_port_only_with_a_link
link_check refusals refuses_what_cannot_work
link_check interface follows_the_interface
link_check deleted ends_in_traffic far rdma link delete shca1
link_check deleted_beside_another ends_in_traffic near rdma link delete shca1
link_check deleted_by_shcactl ends_in_traffic far shcactl del shca1
link_check interface_deleted ends_in_traffic far ip link delete veth0
link_check interface_moved ends_in_traffic far "${FAR[@]}" ip link set veth1 netns 1
link_check namespace_deleted ends_in_traffic far ip netns delete far
link_check fatal_fault revives_after_fatal_fault
link_check packets takes_path far 1000000 1100000
link_check single_copy takes_path near 0 5000
link_check batches batches_unless_captured
link_check raw_ethernet_bw runs_raw_ethernet_bw
link_check raw_checked raw_sender_passes_a_check
link_check raw_receiver_deleted ends_in_raw_traffic shca0 rdma link delete shca0
link_check raw_interface_deleted ends_in_raw_traffic shca1 ip link delete veth0
link_check raw_interface_moved ends_in_raw_traffic shca0 ip link set veth0 netns far
link_check raw_masked masks_raw_ethernet

for program in *_roce; do
	plan_program roce/far "$program" split_at far veth1
done
run_plan
