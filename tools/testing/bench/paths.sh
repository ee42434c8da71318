# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Slow, long and lossy paths: netem on a veth pair in one guest, or on the link between two guests.

# shellcheck source=tools/testing/vm/guest/remote.sh
. /run/shca/testing/vm/guest/remote.sh
# shellcheck source=tools/testing/suites/guest/veth.sh
. /run/shca/testing/suites/guest/veth.sh

LOSS='loss 0.5%'

# shape INTERFACE SETTINGS [PREFIX...]: replace the interface's netem. Its queue is so long that it
# drops nothing by itself. PREFIX is a command that enters the interface's namespace or guest.
shape() {
	"${@:3}" tc qdisc delete dev "$1" root &>/dev/null || true
	# shellcheck disable=SC2086 # a list
	"${@:3}" tc qdisc add dev "$1" root netem limit 1000000 $2
}

# veth delivers a packet on the CPU that took it from netem, so two CPUs would reorder the packets
# of a QP. Give each end one CPU, as a NIC does for each flow.
set_up_veth() {
	modprobe -a veth sch_netem
	use_network far
	echo 1 >/sys/class/net/veth0/queues/rx-0/rps_cpus
	ip netns exec far tee /sys/class/net/veth1/queues/rx-0/rps_cpus <<<2 >/dev/null
}

far_server_listens() {
	[[ $("${FAR[@]}" ss -Hltn "sport = $PAIR_PORT") ]]
}

# run_over_veth PROGRAM [OPTION...]: like run_pair, with the server in the namespace "far".
run_over_veth() {
	local server status=0

	timeout $PAIR_SECONDS "${FAR[@]}" "$@" -p $PAIR_PORT -d shca1 \
		-x "$(gid_index shca1 "$IPV4_NETWORK.2")" &>$SERVER_LOG &
	server=$!
	eventually far_server_listens
	timeout $PAIR_SECONDS "$@" -p $PAIR_PORT -d shca0 -x "$(gid_index shca0 "$IPV4_NETWORK.1")" \
		"$IPV4_NETWORK.2" &>$CLIENT_LOG || status=$?
	((status == 0)) || kill "$server" || true
	wait "$server" && ((status == 0))
}

set_up_loss() {
	modprobe sch_netem
	peer modprobe sch_netem
	shape eth0 "$LOSS" peer
	shape eth0 "$LOSS"
}
