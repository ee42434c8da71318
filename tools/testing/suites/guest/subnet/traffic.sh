# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the manager sets decides where packets go, and whether they are taken.
# shellcheck disable=SC2154 # the functions of lib.sh set these variables

link_fails_and_recovers() {
	watch_events shca1
	start_pair shca1 shca0 ib_write_bw -F -D 100
	eventually has_sent shca0 1000000
	cut_link 1
	expect_retries_exceeded
	await_event shca1 PORT_ERR
	capture smpquery portinfo "$SWITCH_LID" 2
	expect_fields LinkState=Down PhysLinkState=Disabled
	capture ibstat shca1
	expect_output 'State: Down' 'Physical state: Polling'

	mend_link 1
	await_event shca1 PORT_ACTIVE
	expect_traffic shca1 shca0
}

administrator_knows() {
	[[ $(saquery NodeRecord | grep -c 'Channel Adapter') == "$1" ]]
}

# With no periodic sweep, only a trap can tell opensm of a change.
trap_reaches_opensm() {
	start_opensm shca0 --sweep 0
	cut_link 2
	await_line "$OPENSM_STATE/shca0/log" "num:128 .* from LID:$SWITCH_LID "
	eventually administrator_knows 2
	mend_link 2
	eventually administrator_knows 3
	expect_clean_log shca0
}

# Only until a manager has taken the subnet over does a port become active by itself.
port_waits_for_manager() {
	cut_link 1
	mend_link 1
	expect_traffic shca1 shca0

	start_opensm shca0
	end_jobs
	cut_link 1
	capture ibportstate "$SWITCH_LID" 2 enable
	eventually port_reads shca1 state '2: INIT'
	# perftest would not even start on such a port.
	! run_pair shca1 shca0 ibv_rc_pingpong || abandon "$(show_pair)"
	expect_line "$(<"$CLIENT_LOG")" 'Failed status transport retry counter exceeded .*'
	managed expect_traffic shca1 shca0
}

extra_lids_reach_port() {
	local base lid

	start_opensm shca0 --lmc 2
	base=$(($(port_value shca1 lid)))
	expect_number "the low bits of LID $base" $((base % 4)) 0
	expect_number "the LMC" "$(port_value shca1 lid_mask_count)" 2
	serve_ibping shca1 $base
	for ((lid = base; lid < base + 4; lid++)); do
		expect_pongs $lid
		capture smpquery nodeinfo $lid
		expect_fields "PortGuid=$(port_guid shca1)"
	done
	! answers_ibping $((base + 4)) || abandon "the LID after the last one answers"

	background "$SERVER_LOG" ib_send_lat -F -c UD -n 20 -d shca1
	server=$!
	eventually server_listens
	capture ib_send_lat -F -c UD -n 20 -d shca0 --dlid $((base + 3)) localhost
	expect_output '2 +20 +[0-9. ]+\s.*'
	finish "$server" "$SERVER_LOG"
	expect_traffic shca1 shca0
	expect_clean_log shca0
}

reassigned_lids_steer() {
	local lids=(2 1 700) i

	mkdir -p "$OPENSM_STATE/shca0"
	for i in 0 1 2; do
		printf '%s 0x%04x 0x%04x\n\n' "$(port_guid shca$i)" "${lids[i]}" "${lids[i]}"
	done >"$OPENSM_STATE/shca0/guid2lid"
	watch_events shca2
	start_opensm shca0
	await_event shca2 LID_CHANGE

	for i in 0 1 2; do
		expect_number "the LID of shca$i" "$(port_value shca$i lid)" "${lids[i]}"
		capture smpquery -C "shca$(((i + 1) % 3))" nodeinfo "${lids[i]}"
		expect_fields "PortGuid=$(port_guid shca$i)"
		capture ibroute "$SWITCH_LID"
		expect_route "${lids[i]}" $((i + 1)) "shca$i"
	done
	capture_failure smpquery -t 50 nodeinfo 3
	expect_traffic shca0 shca1
	expect_traffic shca1 shca2
	expect_clean_log shca0
}

# The ports keep their LIDs, and only the switch's entry for LID 2 is wrong.
switch_obeys_its_table() {
	capture ibroute "$SWITCH_LID"
	echo "${output/0x0002 002/0x0002 003}" >/tmp/routes
	start_opensm shca0 --routing_engine file --lfts_file /tmp/routes
	capture ibroute -n "$SWITCH_LID"
	expect_output '0x0002 003'
	expect_no_traffic shca1 shca0
	expect_traffic shca2 shca0
}

# expect_violations Pkey|Qkey LID LEAST [MOST]
expect_violations() {
	capture smpquery portinfo "$2" 1
	expect_number "$1Violations at LID $2" "$(field_value "$1Violations")" "${@:3}"
}

partitions_are_enforced() {
	local pkeys=(0x8123 0x0123 0x0123 0x8456) i

	cat >/tmp/partitions <<-END
		Default=0x7fff: ALL=full;
		red=0x123: $(port_guid shca0)=full, $(port_guid shca1)=limited, $(port_guid shca2)=limited;
		blue=0x456: $(port_guid shca3)=full;
	END
	watch_events shca1
	# By default the switch would drop the packets before the adapters see them.
	start_opensm shca0 --Pconfig /tmp/partitions --part_enforce off
	await_event shca1 PKEY_CHANGE
	for i in 0 1 2 3; do
		eventually port_reads shca$i pkeys/1 "${pkeys[i]}"
	done

	run_pair shca1 shca0 ib_write_bw -F -n 5 --pkey_index 1 || abandon "$(show_pair)"
	expect_violations Pkey 1 0
	expect_violations Pkey 2 0

	# Two limited members, and then members of different partitions. Each of
	# five packets is sent at most eight times.
	expect_no_traffic shca2 shca1 --pkey_index 1
	expect_violations Pkey 3 8 40
	expect_no_traffic shca3 shca0 --pkey_index 1
	expect_violations Pkey 4 8 40
	expect_violations Pkey 1 0
	expect_violations Pkey 2 0
	expect_traffic shca3 shca0
	expect_clean_log shca0
}

counts_qkey_violation() {
	capture smpquery portinfo 2 1
	[[ $(field_value QkeyViolations) != 0 ]]
}

# No stock program takes a Q_Key as an option. So socat plays ibv_ud_pingpong's
# server, and directs the client's one datagram to QP1, whose Q_Key is another.
wrong_qkey_is_counted() {
	exchange ud shca0 shca1 -n 5
	expect_violations Qkey 2 0

	printf '0002:000001:000000:%032d\0' 0 >/tmp/address
	background "$SERVER_LOG" socat -t 60 "TCP-LISTEN:$PAIR_PORT,reuseaddr" \
		'OPEN:/tmp/address!!OPEN:/dev/null'
	eventually server_listens
	background "$CLIENT_LOG" ibv_ud_pingpong -d shca0 -e -s 256 127.0.0.1
	eventually counts_qkey_violation
	expect_violations Qkey 2 1
	expect_violations Qkey 1 0
}

second_ports_carry_traffic() {
	local bytes=$((20 * 65536)) device

	capture ibstat shca1 2
	expect_output 'State: Active' 'Base lid: 4' 'SM lid: 1' "Port GUID: $(port_guid shca1 2)"
	capture smpquery nodeinfo 4
	expect_fields NumPorts=2 LocalPort=2 "Guid=$(node_guid shca1)" "PortGuid=$(port_guid shca1 2)"
	capture ibtracert 2 4
	expect_output '\[2\] -> switch port \{.*\}\[2\] .*' '\[4\] -> ca port \{.*\}\[2\] lid 4-4 .*'

	# The first port of an HCA can be down while its second works.
	watch_events shca1
	capture ibportstate "$SWITCH_LID" 3 disable
	await_event shca1 PORT_ERR 1
	expect_traffic shca0 shca1 -i 2 -s 65536
	for device in shca0 shca1; do
		expect_number "what $device/2 sent" "$(port_bytes $device xmit 2)" $bytes $((2 * bytes))
		expect_number "what $device/1 sent" "$(port_bytes $device xmit 1)" 0 $((bytes / 4))
	done
}

subnet_check traffic/link_flap hcas=2 managed link_fails_and_recovers
subnet_check traffic/link_trap hcas=3 trap_reaches_opensm
subnet_check traffic/link_needs_manager hcas=2 port_waits_for_manager
subnet_check traffic/lmc hcas=2 extra_lids_reach_port
subnet_check traffic/reassigned_lids hcas=3 reassigned_lids_steer
subnet_check traffic/forwarding_table hcas=3 switch_obeys_its_table
subnet_check traffic/partitions hcas=4 partitions_are_enforced
subnet_check traffic/qkey hcas=2 wrong_qkey_is_counted
subnet_check traffic/two_ports 'hcas=2 ports=2' managed second_ports_carry_traffic
