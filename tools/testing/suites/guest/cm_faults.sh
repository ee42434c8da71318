# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Fault rules for the connection requests of stock programs. The caller sets SERVER_ADDRESS, and the
# command prefixes ON_CLIENT and ON_SERVER.

# expect_cm_event RULE PROGRAM EVENT STATUS: under a check with RULE, the client gets that event.
expect_cm_event() {
	capture_failure "${ON_CLIENT[@]}" shcactl check --fault "$1" "$2" -s "$SERVER_ADDRESS"
	expect_output ".*: event: RDMA_CM_EVENT_$3, error: $4" '.* fired for 1 of 1 matching events'
}

# connection_requests_fail ucmatose|udaddy EVENT STATUS: a rejection gives that event.
connection_requests_fail() {
	local server

	background "$SERVER_LOG" "${ON_SERVER[@]}" "$1" -b "$SERVER_ADDRESS"
	server=$!
	eventually cm_listens link shca1 || abandon "$(<"$SERVER_LOG")"

	expect_cm_event cm-reject "$@"
	expect_cm_event cm-timeout "$1" UNREACHABLE -110

	capture shcactl fault cm-timeout --device shca0 --nth 1
	capture_failure "${ON_CLIENT[@]}" "$1" -s "$SERVER_ADDRESS"
	expect_output '.*: event: RDMA_CM_EVENT_UNREACHABLE, error: -110'

	# The server takes one connection, so it has seen none of the requests so far.
	capture "${ON_CLIENT[@]}" "$1" -s "$SERVER_ADDRESS"
	finish "$server" "$SERVER_LOG"
	capture shcactl fault
	expect_output '.*\(hit 1 of 2\)'
	capture shcactl fault clear
}
