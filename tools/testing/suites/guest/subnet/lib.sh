# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the parts of the subnet suite share.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. /run/shca/testing/suites/guest/fabric.sh

# on_new_fabric 'PARAMETER...' COMMAND...
on_new_fabric() {
	local parameters

	read -r -a parameters <<<"$1"
	rm -rf "$OPENSM_STATE"
	reload_module "${parameters[@]}"
	"${@:2}"
}

# subnet_check NAME 'PARAMETER...' COMMAND...
subnet_check() {
	guest_check "subnet/$1" tidily on_new_fabric "${@:2}"
}

# managed COMMAND...: under an opensm on shca0, which must find nothing wrong.
managed() {
	start_opensm shca0
	"$@"
	expect_clean_log shca0
}

expect_clean_log() {
	! grep -E 'ERR [0-9A-F]{4}|Errors during' "$OPENSM_STATE/$1/log" ||
		abandon "the opensm on $1 logged errors"
}

node_guid() {
	echo "0x$(tr -d : <"/sys/class/infiniband/$1/node_guid")"
}

# expect_fields NAME=PATTERN...: the diagnostics print "Name:......value".
expect_fields() {
	local field

	for field; do
		expect_output "${field%%=*}:?\.+${field#*=}"
	done
}

field_value() {
	sed -n "s/^$1:\.*//p" <<<"$output"
}

# expect_traffic SERVER_DEVICE CLIENT_DEVICE [OPTION...]
expect_traffic() {
	exchange rc "$1" "$2" -n 20 "${@:3}"
}

# exchange rc|ud SERVER_DEVICE CLIENT_DEVICE [OPTION...]
exchange() {
	run_pair "$2" "$3" "ibv_$1_pingpong" -c "${@:4}" || abandon "$(show_pair)"
	! grep -q 'invalid data' "$SERVER_LOG" "$CLIENT_LOG" || abandon "$(show_pair)"
}

# expect_no_traffic SERVER_DEVICE CLIENT_DEVICE [OPTION...]
expect_no_traffic() {
	start_pair "$1" "$2" ib_write_bw -F -n 5 -s 64 --qp-timeout 10 "${@:3}"
	expect_retries_exceeded
}

# Of the perftest pair that is running.
expect_retries_exceeded() {
	await_line "$CLIENT_LOG" 'Failed status 12:'
	wait "$client" "$server" || true
}

# watch_events DEVICE
watch_events() {
	background "/tmp/events.$1" ibv_asyncwatch -d "$1"
	await_line "/tmp/events.$1" 'async event FD'
}

# await_event DEVICE EVENT [PORT]
await_event() {
	await_line "/tmp/events.$1" "IBV_EVENT_$2 \([0-9]+\), port ${3:-1}\$"
}

# expect_route LID PORT DEVICE: in the output of ibroute.
expect_route() {
	expect_output "$(printf '0x%04x %03d' "$1" "$2") : .*$3 software HCA.*"
}

# The server says nothing when it is ready, so ask until it answers.
# serve_ibping DEVICE LID
serve_ibping() {
	background /tmp/ibping.log ibping --Server -C "$1"
	eventually answers_ibping "$2"
}

answers_ibping() {
	[[ $(ibping -c 1 -f -t 100 "$1" 2>&1) == *' 1 received'* ]]
}

expect_pongs() {
	capture ibping -c 10 -f "$1"
	expect_output '10 packets transmitted, 10 received, 0% packet loss.*'
}
