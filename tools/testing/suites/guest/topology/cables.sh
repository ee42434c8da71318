# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the functions of lib.sh set and read these variables
# Slow and bad cables: the transport's selftests across them, and what the diagnostics make of them.

leave_out 'It needs a requester that waits for the answer to each burst.' \
	'flushes_spare_the_message_on_the_wire|a_late_reply_needs_no_timeout|low_latency'

# with_cables SETTING...: the default fabric, with these settings on both cables.
with_cables() {
	start_afresh hcas=2
	shcactl link set all "$@"
}

# expect_bad_ports NODE:PORT=COUNTER...: ibqueryerrors finds errors on these ports alone.
expect_bad_ports() {
	local found

	capture_failure ibqueryerrors -C shca0 --skip-sl --suppress PortXmitWait,PortXmitDiscards
	for found; do
		expect_output "GUID $(printf %#x "$(field_of "${found%%:*}" guid)") port $(tr -dc 0-9 <<<"${found#*:}"):.*\[${found#*=} == .*"
	done
	expect_count $# 'GUID .* port [0-9]+:'
}

bit_errors_are_found() {
	up --hosts 3
	capture shcactl link set host2 --ber 1e-6
	exchange rc shca1 shca2 -n 300 -e -s 8192
	expect_reason bit_error '.* the cable at port . of (shca1|switch .*) has damaged a packet'
	expect_bad_ports shca1:1=PortRcvErrors switch1:2=PortRcvErrors

	capture shcactl link set host2 --ber 1e-2
	expect_no_traffic shca2 shca1
	await_line "$MANAGER_LOG" 'Local Link integrity threshold reached.* Port 2'
}

has_symbol_errors() {
	(($(port_value "$1" counters/symbol_error) > 0))
}

idle_cable_shows_errors() {
	up
	capture shcactl link set host2 --ber 1e-11
	eventually has_symbol_errors shca1
	expect_bad_ports shca1:1=SymbolErrorCounter switch1:2=SymbolErrorCounter
}

training_down_is_found() {
	up --fat-tree 2 --hosts 4 --ip-hosts host1
	capture shcactl link set spine2:1 --width 1x --speed qdr
	eventually cable_reads spine2:1 state ACTIVE
	capture iblinkinfo -C shca0
	expect_count 2 'Could be'
	expect_output '.* 1X +10.0 Gbps Active.*"spine2" \(Could be 4X Could be 25.78125 Gbps\)'
	expect_bad_ports spine2:1=LinkErrorRecoveryCounter leaf1:4=LinkErrorRecoveryCounter
	capture shcactl cluster show --dot
	expect_count 1 'color=orange.*1xQDR ACTIVE.*--width 1x --speed QDR'

	capture shcactl link set spine2:1 --reset
	eventually cable_reads spine2:1 state ACTIVE
	cable_reads spine2:1 active_speed EDR
	# A subnet manager can limit a link too.
	capture ibportstate -C shca0 "$(field_of leaf2 lid)" 2 espeed 1
	capture ibportstate -C shca0 "$(field_of leaf2 lid)" 2 reset
	eventually port_reads shca3 rate '56 Gb/sec (4X FDR)'
}

has_flapped() {
	(($(port_value "$1" counters/link_downed) >= $2))
}

flapping_is_found() {
	up
	watch_events shca1
	capture shcactl link set host2 --flap 1s
	eventually has_flapped shca1 2
	capture shcactl link set host2 --flap 0
	await_event shca1 PORT_ERR
	await_event shca1 PORT_ACTIVE
	await_line "$MANAGER_LOG" 'Link state change'
	eventually port_reads shca1 state '4: ACTIVE'
	expect_bad_ports shca1:1=LinkDownedCounter switch1:2=LinkDownedCounter
}

# The rate is so low that a busy machine can keep up with it. It must never be exceeded.
pacing_limits_stock_programs() {
	local program

	up --hosts 3
	capture shcactl link set host2 --paced
	capture shcactl link scale 1000
	for program in ib_write_bw ib_read_bw 'ib_send_bw -c UD -s 4096'; do
		# shellcheck disable=SC2086 # a program and its options
		run_pair shca1 shca0 $program -F -D 4 -f 1 --report_gbits || abandon "$(show_pair)"
		expect_number "the Mb/s of $program" "$(perftest_rows | awk '{ printf "%d", $4 * 1000 }')" 50 115
	done
	capture "${ON[@]}" host3 ping -c 1 host2
	(($(port_value shca0 counters/port_xmit_wait) > 0 && $(cable_value switch1:2 xmit_wait) > 0))
	(($(port_value shca2 counters/port_xmit_wait) < 10000))
}

refuses_mistakes() {
	local words

	start_afresh hcas=2
	while read -r -a words; do
		expect_status "${words[0]}" shcactl link "${words[@]:1}"
	done <<-END
		2 plug shca0
		2 set shca0
		2 add shca0
		2 del shca0 --down
		2 set shca0 --width 3x
		2 set shca0 --speed fast
		2 set shca0 --rate 10
		2 set shca0 --rate 1GB/s
		2 set shca0 --latency 2s
		2 set shca0 --ber nan
		2 set shca0 --flap 1ms
		2 set shca0:2 --down
		2 scale 0
		1 set nothing --down
		1 add shca0 shca1
	END
	expect_status 1 setpriv --reuid 5 shcactl link set shca0 --down
	expect_status 1 unshare --net shcactl link
	expect_status 1 shcactl del 'shca software switch'
	capture shcactl add --switch
	expect_status 1 shcactl del ''
	capture shcactl link
	expect_count 2 'ACTIVE +4xEDR +0B +0B +0 *$'
}

for program in {transfer,rc_error,retry,unreliable,multicast,srq,xrc,dc,masked_atomic,migration}_test; do
	plan_program topology/cables "$program" with_cables --paced --latency 20us
done
plan_program topology/cables second_port_cables start_afresh ports=2
topology_test bit_errors bit_errors_are_found
topology_test idle_errors idle_cable_shows_errors
topology_test training_down training_down_is_found
topology_test flapping flapping_is_found
topology_test pacing pacing_limits_stock_programs
topology_test mistakes refuses_mistakes
