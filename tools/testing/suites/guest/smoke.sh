#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# smoke.sh LABEL: one pass over each part that depends on the kernel's version.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"

LABEL=$1

# pingpong PROGRAM [OPTION...]
pingpong() {
	run_pair shca0 shca1 "$1" -c -n 50 "${@:2}" || abandon "$(show_pair)"
	! grep -q 'invalid data' $SERVER_LOG $CLIENT_LOG || abandon "$(show_pair)"
}

moves_data() {
	use_doorbell "$1"
	pingpong ibv_rc_pingpong
	pingpong ibv_ud_pingpong -e
	run_pair shca0 shca1 ib_read_bw -F -n 500 || abandon "$(show_pair)"
}

says_why() {
	capture shcactl fault command --command CREATE_CQ
	capture_failure ibv_rc_pingpong -d shca0
	capture shcactl fault clear
	capture shcactl why
	expect_output '.*CREATE_CQ: fault rule 1 fails it.*'
}

captures_packets() {
	background /tmp/capture.log shcactl capture /tmp/capture.pcap
	eventually test -s /tmp/capture.pcap
	pingpong ibv_rc_pingpong
	eventually has_captured
}

has_captured() {
	(($(stat -c %s /tmp/capture.pcap) > 100000))
}

serves_kernel_consumers() {
	start_subnet
	background "$SERVER_LOG" rping -s -a "$(ipoib_address 1)" -C 3 -V
	eventually rping -c -a "$(ipoib_address 1)" -I "$(ipoib_address 0)" -C 3 -V
	capture shcactl dump --lid 2
	expect_output '.*qp .*'
	stop_ipoib
}

survives_removal() {
	start_pair shca0 shca1 ib_write_bw -F --run_infinitely
	eventually has_sent shca1 $(($(port_bytes shca1 xmit) + 1000000))
	capture shcactl del shca1
	end_jobs
	capture shcactl add
	pingpong ibv_rc_pingpong
}

lives_beside_other_drivers() {
	rmmod shca
	modprobe -a mlx5_ib rdma_rxe dummy
	ip link add for-rxe up type dummy
	rdma link add rxe0 type rxe netdev for-rxe
	modprobe shca
	pingpong ibv_rc_pingpong
	rmmod shca
	capture ibv_devinfo -d rxe0
	modprobe shca
	rdma link delete rxe0
	rmmod rdma_rxe mlx5_ib
	pingpong ibv_rc_pingpong
}

crosses_a_network() {
	use_network far
	pingpong ibv_rc_pingpong -g "$(gid_index shca0 "$IPV4_NETWORK.1")"
	remove_network
}

smoke_check() {
	guest_check "$LABEL/$1" tidily "${@:2}"
}

echo "shca: Linux $(uname -r), rdma-core $(dpkg-query -f '${Version}' -W rdma-core)" >&2
for mode in poll trap auto; do
	smoke_check "$mode" moves_data $mode
done
smoke_check why says_why
smoke_check capture captures_packets
# Once opensm has run, an adapter that is added would wait for it.
smoke_check removal survives_removal
smoke_check consumers serves_kernel_consumers
smoke_check other_drivers lives_beside_other_drivers
smoke_check roce crosses_a_network
run_plan
