# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Stock programs that connect through rdma_cm.

# shellcheck source=tools/testing/suites/guest/cm_faults.sh
. "$(dirname "$0")/cm_faults.sh"

MESSAGES=100
MESSAGE_BYTES=1000

# serve COMMAND...: leaves the process id in $server.
serve() {
	background "$SERVER_LOG" "${ON_SERVER[@]}" "$@"
	server=$!
	eventually cm_listens link shca1 || abandon "$(<"$SERVER_LOG")"
	start_counting
}

# The server reads each message and writes it back, and the client compares.
rping_validates() {
	local options=(-a "$SERVER_ADDRESS" -C "$MESSAGES" -S 60000 -V)

	serve rping -s "${options[@]}"
	capture "${ON_CLIENT[@]}" rping -c "${options[@]}"
	expect_count 0 mismatch
	finish "$server" "$SERVER_LOG"
	expect_crossed_both_ways $((MESSAGES * 60000))
}

# echoes ucmatose|udaddy
echoes() {
	local connections=4 options

	options=(-c "$connections" -C "$MESSAGES" -S "$MESSAGE_BYTES")
	serve "$1" -b "$SERVER_ADDRESS" "${options[@]}"
	capture "${ON_CLIENT[@]}" "$1" -s "$SERVER_ADDRESS" "${options[@]}"
	expect_output 'data transfers complete' 'return status 0'
	finish "$server" "$SERVER_LOG"
	expect_output 'data transfers complete' 'return status 0'
	expect_crossed_both_ways $((connections * MESSAGES * MESSAGE_BYTES))
}

# shca2 has not joined, so opensm's multicast table keeps the group from it.
mckey_reaches_members() {
	local options=(-m 239.1.2.3 -C "$MESSAGES" -S "$MESSAGE_BYTES")

	background "$SERVER_LOG" "${ON_SERVER[@]}" mckey -b "$SERVER_ADDRESS" "${options[@]}"
	server=$!
	await_line "$SERVER_LOG" 'joined dgid'
	start_counting
	capture "${ON_CLIENT[@]}" mckey -s -b "$CLIENT_ADDRESS" "${options[@]}"
	expect_output 'data transfers complete' 'return status 0'
	finish "$server" "$SERVER_LOG"
	expect_output 'data transfers complete' 'return status 0'
	expect_crossed shca0 shca1 $((MESSAGES * MESSAGE_BYTES))
}

# perftest_connects send|write|read FROM TO
perftest_connects() {
	local command=("ib_$1_bw" -R -F -n "$MESSAGES" -s 65536)

	serve "${command[@]}" -d shca1
	capture "${ON_CLIENT[@]}" "${command[@]}" -d shca0 "$SERVER_ADDRESS"
	expect_output 'rdma_cm QPs\s*: ON' "65536 +$MESSAGES +[0-9].*"
	finish "$server" "$SERVER_LOG"
	expect_crossed "$2" "$3" $((MESSAGES * 65536))
}

closed_port_rejects() {
	capture_failure "${ON_CLIENT[@]}" ucmatose -s "$SERVER_ADDRESS"
	# 8 is the CM's "invalid service id".
	expect_output 'cmatose: event: RDMA_CM_EVENT_REJECTED, error: 8'
}

cm_check() {
	consumer_check "rdma_cm/$1" between_hosts datagram "${@:2}"
}

cm_check rping rping_validates
cm_check ucmatose echoes ucmatose
cm_check udaddy echoes udaddy
cm_check mckey mckey_reaches_members
cm_check ib_send_bw perftest_connects send shca0 shca1
cm_check ib_write_bw perftest_connects write shca0 shca1
cm_check ib_read_bw perftest_connects read shca1 shca0
cm_check rejection closed_port_rejects
cm_check faults/connected connection_requests_fail ucmatose REJECTED 8
cm_check faults/datagram connection_requests_fail udaddy UNREACHABLE 1
