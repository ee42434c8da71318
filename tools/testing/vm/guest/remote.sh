# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# RoCE devices in both of two guests, and stock pairs between them. The server is
# in the second.

# shellcheck source=tools/testing/vm/guest/pair.sh
. /run/shca/testing/vm/guest/pair.sh
# shellcheck source=tools/testing/vm/guest/network.sh
. /run/shca/testing/vm/guest/network.sh
# shellcheck source=tools/testing/vm/guest/subnet.sh
. /run/shca/testing/vm/guest/subnet.sh

# on_peer FUNCTION [ARGUMENT...]: a function of this file, or of $PEER_LIBRARY.
on_peer() {
	# shellcheck disable=SC2016 # for the other shell
	peer bash -ec '. "$0"; "$@"' "${PEER_LIBRARY:-/run/shca/testing/vm/guest/remote.sh}" "$@"
}

# use_driver shca|rxe: for the device roce0, on eth0.
use_driver() {
	[[ ! -e /run/driver || $(</run/driver) != "$1" ]] || return 0
	[[ ! -e /sys/class/infiniband/roce0 ]] || rdma link delete roce0
	[[ ! -e /sys/module/rdma_rxe ]] || rmmod rdma_rxe
	[[ $1 != rxe ]] || modprobe rdma_rxe
	modprobe rdma_ucm
	rdma link add roce0 type "$1" netdev eth0
	echo "$1" >/run/driver
}

# use_drivers HERE THERE
use_drivers() {
	on_peer use_driver "$2" && use_driver "$1"
}

# with_gid ADDRESS PROGRAM [OPTION...]: on roce0, from that address.
with_gid() {
	local index option=-x

	[[ $2 != ibv_* ]] || option=-g
	index=$(eventually gid_index roce0 "$1")
	timeout --foreground $PAIR_SECONDS "$2" -p $PAIR_PORT -d roce0 $option "$index" "${@:3}"
}

# run_across NETWORK PROGRAM [OPTION...]: as run_pair. The addresses are NETWORK1 and 2.
run_across() {
	local server status=0

	on_peer with_gid "${1}2" "${@:2}" &>$SERVER_LOG &
	server=$!
	on_peer eventually server_listens
	with_gid "${1}1" "${@:2}" guest2 &>$CLIENT_LOG || status=$?
	((status == 0)) || pkill -P "$server" || true
	wait "$server" && ((status == 0))
}
