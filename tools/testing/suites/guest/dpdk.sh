#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Debian's dpdk-testpmd forwards between two RoCE adapters. Each faces a network namespace whose
# stack checks what it gets.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"

LOG=/tmp/testpmd

inside() {
	nsenter --net="/run/netns/side$1" "${@:2}"
}

# add_side N: shcaN faces a namespace with the address that ends in N + 1.
add_side() {
	ip netns add "side$1"
	ip link add "veth$1" up type veth peer name outer netns "side$1"
	inside "$1" ip address add "$IPV4_NETWORK.$(($1 + 1))/24" dev outer
	inside "$1" ip link set outer up
	rdma link add "shca$1" type shca netdev "veth$1"
	eventually port_reads "shca$1" state '4: ACTIVE'
}

pings() {
	inside 0 busybox ping -c 1 -W 1 -s 1400 "$IPV4_NETWORK.2"
}

# Both ends use the stack's TCP, so the packets have to be cut into frames and get their checksums.
RECEIVER='
import shutil, socket
server = socket.create_server(("", 5000))
print("listening", flush=True)
with open("/tmp/received", "wb") as file:
    shutil.copyfileobj(server.accept()[0].makefile("rb"), file)
print("done", flush=True)'
SENDER='
import socket, sys
socket.create_connection((sys.argv[1], 5000), 60).sendall(sys.stdin.buffer.read())'

# forwards SPRQ|MPRQ DEVICE_ARGUMENTS OPTION...: with plain or with striding receive queues.
forwards() {
	local index devices=()

	! pings || abandon "the namespaces reach each other without testpmd"
	for index in 0 1; do
		devices+=(-a "$(basename "$(readlink "/sys/class/infiniband/shca$index/device")")$2")
	done
	background $LOG dpdk-testpmd --no-huge --no-shconf -m 512 --log-level=pmd.net.mlx5:debug \
		"${devices[@]}" -- --total-num-mbufs=8192 --stats-period 1 "${@:3}"
	await_line $LOG 'Port statistics'
	await_line $LOG "selected .*$1 Rx function"
	eventually pings

	head -c 1000000 /dev/urandom >/tmp/sent
	background /tmp/receiver nsenter --net=/run/netns/side1 python3 -c "$RECEIVER"
	await_line /tmp/receiver listening
	inside 0 python3 -c "$SENDER" "$IPV4_NETWORK.2" </tmp/sent
	await_line /tmp/receiver 'done'
	busybox cmp /tmp/sent /tmp/received
	end_jobs
}

reload_module hcas=0
add_side 0
add_side 1
guest_check soak/dpdk/default tidily forwards SPRQ ''
guest_check soak/dpdk/rss tidily forwards SPRQ '' --rxq=2 --txq=2
guest_check soak/dpdk/striding tidily forwards MPRQ ,mprq_en=1,rxqs_min_mprq=1
run_plan
