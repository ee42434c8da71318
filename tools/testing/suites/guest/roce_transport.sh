#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The transport's selftests, from the current directory, over RoCE links.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"
# shellcheck source=tools/testing/suites/guest/cm_faults.sh
. "$(dirname "$0")/cm_faults.sh"

TRANSPORT_TESTS=(
	{transfer,rc_error,retry,unreliable,multicast,srq,xrc,dc,masked_atomic,window,mkey}_test
	{executed,check_fault}_test
	{drain,signature,paging,pace,devx_traffic,packet_fault,overlap,litmus}_test paths_netem
)
# wire_roce has the counterparts of these.
leave_out 'It is about LIDs or the SL, which RoCE lacks.' \
	'responder_never_answers|changes_take_effect|no_destination|only_from_the_switch|bad_attachments_are_refused'
leave_out 'It needs a GRH that is no IP header, or a GID that the core refuses on RoCE.' \
	'ud_grh|ud_names_its_sender|ud_source_gid_is_missing'
leave_out 'It restarts an adapter, which changes the GID table.' 'packets_are_bounded'
leave_out 'It needs a requester that waits for the answer to each burst.' \
	'flushes_spare_the_message_on_the_wire|a_late_reply_needs_no_timeout|low_latency'

# rdma_rxe works only in the first namespace, where it takes the place of shca0.
face_rxe() {
	use_network far
	rdma link delete shca0
	modprobe rdma_rxe
	rdma link add rxe0 type rxe netdev veth0
	eventually gid_index rxe0 "$IPV6_NETWORK:1" >/dev/null
}

# keep_v1_network far|bridged|near: the selftests take the version of RoCE from the environment.
keep_v1_network() {
	keep_network "$1"
	export ROCE_VERSION=1
}

connection_requests_fail_across_veth() {
	local ON_CLIENT=() ON_SERVER=("${FAR[@]}") SERVER_ADDRESS=$IPV4_NETWORK.2

	keep_network far
	modprobe rdma_ucm
	connection_requests_fail ucmatose REJECTED 8
	connection_requests_fail udaddy UNREACHABLE 1
}

for program in "${TRANSPORT_TESTS[@]}"; do
	plan_program roce/far "$program" keep_network far
done
guest_check roce/far/cm_fault_test tidily connection_requests_fail_across_veth
for program in {transfer,multicast,dc,overlap,litmus}_test; do
	plan_program roce/near "$program" keep_network near
done
for program in {transfer,unreliable,multicast,xrc,dc,devx_traffic,packet_fault}_test; do
	plan_program roce/v1/far "$program" keep_v1_network far
done
for network in bridged near; do
	for program in {multicast,dc}_test; do
		plan_program roce/v1/$network "$program" keep_v1_network $network
	done
done
plan_program roce/bridged wire_roce split_at bridged port0
for program in {ethernet,steering}_roce; do
	plan_program roce/stock "$program" split_at far veth1
done
plan_program roce/peer mixed_rxe face_rxe
run_plan
