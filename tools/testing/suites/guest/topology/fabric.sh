# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2016 # the scripts in single quotes are for the hosts' shells
# shellcheck disable=SC2034,SC2154 # the functions of lib.sh set and read these variables
# Fabrics of several switches under opensm, with stock programs between their hosts.

comes_back_the_same() {
	up --topology "$LAB"
	expect_output 'gpu01 +203.0.113.1 +shca0,shca1' 'host---reboot---b--amp--n +203.0.113.4 +shca4'
	diff <(sorted_records <"$LAB") <(ibnetdiscover -C shca0 | sorted_records)
	capture iblinkinfo -C shca0
	expect_count 2 'Could be'
	expect_output '.* 1X +53.125 Gbps Active.*"leaf-1" \(Could be 4X *\)'

	capture "${ON[@]}" gpu01 sh -c 'echo $(hostname) $SHCA_DEVICES $UCX_NET_DEVICES $(ls /sys/class/net)'
	expect_output 'gpu01 shca0,shca1 shca0:1,shca1:1 ib0 ib1 lo'
	capture "${ON[@]}" store.example ping -c 1 198.18.16.1
	expect_traffic shca1 shca4
	expect_line "$(port_value shca1 rate)" '100 Gb/sec \(2X HDR\)'
	capture perfquery -C shca0 14 1
	expect_fields PortSelect=1
	! grep -E 'ERR [0-9A-F]{4}' "$MANAGER_LOG"
}

bad_input_changes_nothing() {
	ip link add dummy0 up type dummy
	modprobe rdma_rxe
	rdma link add rxe0 type rxe netdev dummy0
	sed "s/^caguid=0x2bb000000003000/caguid=$(node_guid rxe0)/" "$LAB" >/tmp/real.net
	expect_status 1 shcactl cluster up --topology /tmp/real.net
	ip link delete dummy0
	expect_output "shcactl: /tmp/real.net:[0-9]+: the GUID 0x[0-9a-f]+ belongs to rxe0 of this machine; .*"

	head -n 30 "$LAB" >/tmp/short.net
	expect_status 1 shcactl cluster up --topology /tmp/short.net
	expect_output 'shcactl: /tmp/short.net:13: "S-02aa00000000c000" has no record; .*'
	expect_status 1 shcactl cluster up --numa 7
	expect_output 'shcactl: this machine has no NUMA node 7; .*'
	expect_status 1 shcactl cluster up --fat-tree 3 --hosts 4000
	expect_output 'shcactl: the cluster needs about [0-9]+ MiB, .*'
	expect_status 1 shcactl cluster up --torus 3x3 --routing ftree
	expect_output 'shcactl: opensm cannot route this fabric with ftree; .*'

	[[ ! -e /run/shca-cluster ]]
	capture shcactl cluster show --json
	[[ -z $output ]]
}

# follows_the_tables ENGINE LAYOUT...: the data must cross the cables that ibtracert names, no others.
follows_the_tables() {
	local before traced counted

	up --routing "$1" --ip-hosts host1 "${@:2}"
	grep -q "$1 tables configured on all switches" "$MANAGER_LOG"
	exchange_at_random 16 3

	routes_to shca1 shca10
	traced=$(grep -oE '^\[[0-9]+\] -> [a-z]+ port \{0x[0-9a-f]+\}\[[0-9]+\]' <<<"$output" |
		sed -E 's/.*\{(.*)\}\[(.*)\]/\1:\2/' | sort)
	(($(wc -l <<<"$traced") > 3))
	before=$(shcactl link --json)
	run_pair shca10 shca1 ib_write_bw -F -n 20 -s 65536 || abandon "$(show_pair)"
	counted=$(shcactl link --json | jq -rs --slurpfile old <(echo "$before") '
		[., $old] | transpose[] | .[1] as $was | .[0] |
		(select(.xmit_bytes - $was.xmit_bytes > 1e6) | "\(.peer_guid):\(.peer_port)"),
		(select(.peer_xmit_bytes - $was.peer_xmit_bytes > 1e6) | "\(.guid):\(.port)")' | sort)
	diff <(echo "$traced") <(echo "$counted")
}

# manage_by_file LINE...: each LINE is "SWITCH DEVICE PORT", and no other routes lead to adapters.
manage_by_file() {
	local line switch device port

	for line; do
		read -r switch device port <<<"$line"
		echo "Unicast lids [0-0xff] of switch Lid 0 guid $(field_of "$switch" guid) ('$switch'):"
		printf '0x%04x %03d\n' "$(port_value "$device" lid)" "$port"
	done >/tmp/tables
	pkill -x opensm
	eventually port_lacks_manager shca0
	launch_opensm shca0 --routing_engine file --lfts_file /tmp/tables
	eventually opensm_logged shca0 'file tables configured'
}

port_lacks_manager() {
	(($(port_value "$1" cap_mask) & 2)) && return 1 || return 0
}

names_the_switch_at_fault() {
	up --torus 3
	manage_by_file 'switch-0 shca1 2' 'switch-1 shca1 2' 'switch-2 shca1 2'
	eventually has_route switch-2 shca1 2
	expect_no_traffic shca1 shca0
	expect_reason routing_loop '.* switch 0x[0-9a-f]+ \(switch-[012]\) is in a routing loop, .*'
	expect_no_traffic shca2 shca0
	expect_reason no_route '.* switch 0x[0-9a-f]+ \(switch-0\) has no route to that LID; .*'
}

# has_route SWITCH DEVICE PORT: SWITCH is switch-2, which is behind port 3 of switch-0.
has_route() {
	ibroute -C shca0 -n -D 0,1,3 | grep -q "^$(printf '0x%04x %03d' "$(port_value "$2" lid)" "$3")"
}

busiest_spine_port() {
	shcactl link --json | jq -rs 'map(select(.name | startswith("spine"))) | max_by(.xmit_bytes) |
		select(.xmit_bytes > 5e6) | "\(.name):\(.port)"' | grep .
}

reroutes_under_mpi() {
	local cable

	up --fat-tree 2
	PAIR_SECONDS=400 background /tmp/mpi.log shcactl cluster exec host1 \
		mpirun --hostfile /run/shca-cluster/hostfile ./mpi_check "$PWD/stop"
	await_line /tmp/mpi.log 'allreduce: right'
	cable=$(eventually busiest_spine_port)
	capture shcactl link del "$cable"
	await_line "$MANAGER_LOG" 'Link state change'
	eventually has_summed $(($(grep -c 'allreduce: right' /tmp/mpi.log) + 3))
	touch stop
	finish $! /tmp/mpi.log
	rm stop
	expect_output 'one-sided: right'
	(($(grep -c 'tables configured' "$MANAGER_LOG") > 1))
}

has_summed() {
	(($(grep -c 'allreduce: right' /tmp/mpi.log) >= $1))
}

# A stream goes on while the switch that it crosses is replaced by a new one.
grows_and_shrinks() {
	local leaf

	up --fat-tree 2 --hosts 4 --radix 4 --ip-hosts host1
	start_pair shca3 shca0 ib_write_bw -F -D 600 --qp-timeout 18
	eventually has_sent shca0 1000000

	capture shcactl add --switch --ports 4 --description 'new spine'
	for leaf in leaf1 leaf2; do
		capture shcactl link del "$leaf:4"
		capture shcactl link add 'new spine' "$leaf"
	done
	eventually cable_reads 'new spine:2' state ACTIVE
	capture shcactl del spine1
	eventually cable_has_sent 'new spine:2' 1000000

	capture shcactl add --to 'new spine' --model cx7
	expect_output shca4
	eventually port_reads shca4 state '4: ACTIVE'
	expect_line "$(port_value shca4 rate)" '400 Gb/sec \(4X NDR\)'
	! grep Failed "$CLIENT_LOG"
	end_jobs
	expect_traffic shca4 shca1
	capture shcactl cluster down
	capture shcactl cluster show --json
	[[ -z $output ]]
}

numa_nodes_of() {
	(cd /sys/class/infiniband && cat "${@/%//device/numa_node}" | paste -sd ' ')
}

rails_have_numa_nodes() {
	up --hosts 2 --rails 4
	expect_line "$(numa_nodes_of shca{0..7})" '0 0 1 1 0 0 1 1'
	expect_line "$(</sys/class/infiniband/shca3/device/local_cpulist)" 1
	capture "${ON[@]}" host1 ping -c 1 198.18.48.2
	(($(port_bytes shca7 rcv) > 0))
	capture "${ON[@]}" host1 mpirun --hostfile /run/shca-cluster/hostfile ./mpi_check
	expect_output 'one-sided: right'
}

# has_model DEVICE ID FIRMWARE RATE QPS PCIE
has_model() {
	capture ibv_devinfo -v -d "$1"
	expect_output "vendor_part_id:\s+$(($2))" "fw_ver:\s+$3\..*" "max_qp:\s+$5"
	capture ibstat "$1"
	expect_output "CA type: MT$(($2))" "Firmware version: $3\..*" "Rate: $4"
	capture smpquery -C "$1" -D nodeinfo 0
	expect_fields DevId="$2"
	output=$(cat "/sys/class/infiniband/$1/device/"{device,current_link_speed})
	expect_output "$2" "$6.0 GT/s PCIe"
}

models_differ() {
	reload_module model=cx6
	capture shcactl add --model cx5
	capture shcactl add --model cx7
	has_model shca1 0x101b 20 200 262144 16
	has_model shca2 0x1017 16 100 262144 8
	has_model shca3 0x1021 28 400 131072 32
	expect_traffic shca2 shca3
	expect_status 1 shcactl link set all --speed NDR
	expect_output 'shcactl: shca0 supports speeds up to HDR; .*'
	rmmod shca
	capture_failure modprobe shca model=cx9
	modprobe shca
}

describe_adapter() {
	local device=/sys/class/infiniband/fast0

	"${ON[@]}" gpu01 sh -c "cat $device/node_desc $device/*_guid $device/hca_type $device/device/numa_node
		realpath $device/device"
	shcactl link list shca1 --json | jq -c '[.peer_name, .peer_port, .active_width, .latency_ns]'
}

survives_a_fatal_fault() {
	local before

	eventually rdma system set netns exclusive
	up --topology "$LAB"
	capture "${ON[@]}" gpu01 rdma dev set shca1 name fast0
	capture shcactl link set shca1 --latency 5us
	before=$(describe_adapter)
	capture shcactl fault fatal --device shca1
	cable_reads shca1 state DOWN
	capture shcactl reset
	eventually cable_reads shca1 state ACTIVE
	diff <(echo "$before") <(describe_adapter)
}

# A host without an address has no namespace, so one of that name is someone else's.
spares_other_namespaces() {
	eventually rdma system set netns exclusive
	ip netns add host2
	shcactl cluster up --topology - --ip-hosts host3 <<-END
		Switch 3 "S"
		[1] "host1"
		[2] "host2"
		[3] "host3"
		Hca 1 "host1"
		Hca 1 "host2"
		Hca 1 "host3"
	END
	expect_line "$(ls /sys/class/infiniband)" shca1
	capture "${ON[@]}" host3 ping -c 1 host1
	capture shcactl cluster down
	ip netns delete host2
}

switches_enforce_partitions() {
	printf '%s\n' 'Default=0x7fff, ipoib : ALL=full;' \
		'Red=0x0001 : 0x100001=full, 0x100004=full;' >/tmp/partitions
	printf '%s\n' 'Switch 4 "S"' '[1] "A"' '[2] "B"' '[3] "C"' 'Hca 2 "A"' 'Hca 2 "B"' 'Hca 2 "C"' \
		>/tmp/three.net
	echo 'partition_config_file /tmp/partitions' >/tmp/opensm.conf
	up --topology /tmp/three.net --opensm-config /tmp/opensm.conf
	run_pair shca1 shca0 ib_write_bw -F -n 5 --pkey_index 1 || abandon "$(show_pair)"

	expect_no_traffic shca2 shca0 --pkey_index 1
	expect_reason wrong_pkey '.* port 3 of switch .* does not let P_Key 0x8001 out; .*'
	expect_no_traffic shca0 shca2 --pkey_index 1
	expect_reason wrong_pkey '.* port 3 of switch .* does not let P_Key 0x0 in; .*'
	capture perfquery -C shca0 "$(field_of S lid)" 3
	expect_fields 'PortXmitConstraintErrors=[1-9][0-9]*' 'PortRcvConstraintErrors=[1-9][0-9]*'
}

# An adapter turns SL 1 off, and the switch SL 2.
sl_to_vl_tables_count() {
	printf '%s\n' 'qos TRUE' 'qos_ca_sl2vl 0,15,2,3,0,0,0,0,0,0,0,0,0,0,0,0' \
		'qos_swe_sl2vl 0,1,15,3,0,0,0,0,0,0,0,0,0,0,0,0' >/tmp/opensm.conf
	up --opensm-config /tmp/opensm.conf
	capture smpquery -C shca0 sl2vl "$(field_of switch1 lid)" 2
	expect_output 'ports: in  1, out  2: \| 0\| 1\|15\| 3\|.*'
	expect_traffic shca1 shca0 -l 3
	expect_no_traffic shca1 shca0 -S 1
	expect_reason no_vl '.* port 1 of shca0 maps SL 1 to VL 15, .*'
	expect_no_traffic shca1 shca0 -S 2
	expect_reason no_vl '.* port 2 of switch .* maps SL 2 to VL 15, .*'
}

mkey_lease_expires() {
	printf '%s\n' 'm_key 0x5ec2e7' 'm_key_protection_level 2' 'm_key_lease_period 2' \
		'sweep_interval 0' >/tmp/opensm.conf
	up --opensm-config /tmp/opensm.conf
	pkill -x opensm
	capture_failure smpquery -C shca0 -t 50 -D portinfo 0,1,2
	eventually smpquery -C shca0 -t 50 -D portinfo 0,1,2 &>/dev/null
	capture smpquery -C shca0 -K -D portinfo 0,1,2
	expect_fields Mkey=0x00000000005ec2e7 ProtectBits=0
}

subnets_get_a_manager_each() {
	printf '%s\n' 'Hca 2 "A"' '[1] "B"[1]' '[2] "S"[1]' 'Hca 2 "B"' '[2] "S"[2]' 'Switch 2 "S"' \
		>/tmp/two.net
	up --topology /tmp/two.net
	expect_number 'the number of opensms' "$(pgrep -cx opensm)" 2
	expect_traffic shca0 shca1 -i 1
	expect_traffic shca0 shca1 -i 2
	expect_line "$(port_value shca1 gids/0 2)" 'fe80:0000:0000:0001:.*'
}

topology_test round_trip comes_back_the_same
topology_test bad_input bad_input_changes_nothing
topology_test routing/minhop follows_the_tables minhop --fat-tree 3
topology_test routing/updn follows_the_tables updn --fat-tree 3
topology_test routing/ftree follows_the_tables ftree --fat-tree 3
topology_test routing/dfsssp follows_the_tables dfsssp --torus 4x4
topology_test routing/mistakes names_the_switch_at_fault
topology_test pulled_under_mpi reroutes_under_mpi
topology_test grow_and_shrink grows_and_shrinks
topology_test rails rails_have_numa_nodes
topology_test models models_differ
topology_test fatal survives_a_fatal_fault
topology_test other_namespaces spares_other_namespaces
topology_test partitions switches_enforce_partitions
topology_test sl_to_vl sl_to_vl_tables_count
topology_test mkey_lease mkey_lease_expires
topology_test two_subnets subnets_get_a_manager_each
