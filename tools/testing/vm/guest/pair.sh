# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Runs the two ends of a stock ping-pong or perftest program in one guest.

SERVER_LOG=/tmp/server.log
CLIENT_LOG=/tmp/client.log
PAIR_HOST=localhost
PAIR_PORT=18515
PAIR_SECONDS=120

server_listens() {
	grep -qE "$(printf ':%04X' $PAIR_PORT) 0+:0000 0A" /proc/net/tcp /proc/net/tcp6
}

# start_pair SERVER_DEVICE CLIENT_DEVICE PROGRAM [OPTION...]: leaves the process
# ids in $server and $client, each of which leads its own process group.
start_pair() {
	local server_device=$1 client_device=$2
	shift 2

	timeout $PAIR_SECONDS "$@" -p $PAIR_PORT -d "$server_device" &>$SERVER_LOG &
	server=$!
	until server_listens || [[ ! -e /proc/$server ]]; do doze 0.05; done
	timeout $PAIR_SECONDS "$@" -p $PAIR_PORT -d "$client_device" $PAIR_HOST &>$CLIENT_LOG &
	client=$!
}

# run_pair: like start_pair, but waits, and succeeds only if both ends do.
run_pair() {
	local tenths=50

	start_pair "$@"
	if [[ ! -e /proc/$server || ! -e /proc/$client ]] || ! wait -n "$server" "$client"; then
		# If one end has failed, the other would spin until its timeout, so kill it after 5
		# s.
		while [[ -e /proc/$server || -e /proc/$client ]] && ((tenths--)); do doze 0.1; done
		kill "$server" "$client" 2>/dev/null || true
	fi

	local server_status=0 client_status=0
	wait "$server" || server_status=$?
	wait "$client" || client_status=$?
	echo "exit status $server_status" >>$SERVER_LOG
	echo "exit status $client_status" >>$CLIENT_LOG
	((server_status == 0 && client_status == 0))
}

show_pair() {
	tail -n 40 $SERVER_LOG $CLIENT_LOG
}

# Print the result rows of the perftest client's report.
perftest_rows() {
	awk '$1 ~ /^[0-9]+$/ && $2 ~ /^[0-9]+$/' $CLIENT_LOG
}
