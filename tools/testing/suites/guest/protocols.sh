#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# protocols.sh infiniband|roce PART...: the kernel's storage and socket protocols, with a client
# on shca0 and a server on shca1. Their targets live in the first network namespace, so both
# ends do. Each PART names a file of the directory consumers.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"

LINK=$1
CLIENT_ADDRESS=$(ipoib_address 0)
SERVER_ADDRESS=$(ipoib_address 1)
DATA_BYTES=$((4 << 20))
EXPORT=/run/export

# route_across FROM_INTERFACE FROM TO: for what this host sends, TO is not a local address.
route_across() {
	local table=${3##*.}

	sysctl -q "net.ipv4.conf.$1."{accept_local,arp_ignore}=1
	ip route add "$3" dev "$1" src "$2" table "$table"
	ip rule add preference "$table" iif lo to "$3" lookup "$table"
}

add_roce_links() {
	local end

	reload_module hcas=0
	ip link add veth0 mtu 4200 type veth peer name veth1 mtu 4200
	for end in 0 1; do
		ip address add "$(ipoib_address $end)/24" dev veth$end
		ip link set veth$end up
		rdma link add shca$end type shca netdev veth$end
	done
}

connect_hosts() {
	local prefix=veth

	if [[ $LINK == roce ]]; then
		add_roce_links
	else
		prefix=ib
		start_subnet
		disown -a
	fi
	ip rule add preference 100 lookup local
	ip rule delete preference 0
	route_across ${prefix}0 "$CLIENT_ADDRESS" "$SERVER_ADDRESS"
	route_across ${prefix}1 "$SERVER_ADDRESS" "$CLIENT_ADDRESS"
	eventually ping -c 1 -W 1 "$SERVER_ADDRESS" >/dev/null
	mount -t configfs configfs /sys/kernel/config
	mkdir $EXPORT
	mount -t tmpfs export $EXPORT
}

# crosses COMMAND...: the data must go each way between the adapters.
crosses() {
	local sent received

	sent=$(port_bytes shca0 xmit) received=$(port_bytes shca0 rcv)
	"$@"
	expect_number "what shca0 sent" $(($(port_bytes shca0 xmit) - sent)) $DATA_BYTES $((1 << 30))
	expect_number "what shca0 received" $(($(port_bytes shca0 rcv) - received)) $DATA_BYTES $((1 << 30))
}

# verify_io FILE [OPTION...]: random writes, which are then read back and checked.
verify_io() {
	crosses capture fio --name=verify --thread --filename="$1" --size=$((2 * DATA_BYTES)) --rw=randwrite \
		--ioengine=libaio --iodepth=8 --direct=1 --verify=crc32c --verify_state_save=0 "${@:2}"
}

# protocol_check NAME COMMAND...
protocol_check() {
	guest_check "consumers/$LINK/$1" tidily "${@:2}"
}

connect_hosts
for part in "${@:2}"; do
	# shellcheck source=/dev/null
	. "${0%/*}/consumers/$part.sh"
done
run_plan
