# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Two RoCE links in one guest: shca0 on veth0 and shca1 on veth1.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. /run/shca/testing/suites/guest/fabric.sh
# shellcheck source=tools/testing/vm/guest/network.sh
. /run/shca/testing/vm/guest/network.sh

FAR=(nsenter --net=/run/netns/far)
KEPT_NETWORK=/run/kept-network

remove_network() {
	rm -f $KEPT_NETWORK
	[[ ! -e /sys/class/net/veth0 ]] || ip link delete veth0
	[[ ! -e /run/netns/far ]] || ip netns delete far
}

has_no_devices() {
	! compgen -G '/sys/class/infiniband/*' >/dev/null
}

# add_link N [PREFIX...]: returns when it has its addresses.
add_link() {
	"${@:2}" rdma link add "shca$1" type shca netdev "veth$1"
	eventually port_reads "shca$1" state '4: ACTIVE'
	eventually gid_index "shca$1" "$IPV6_NETWORK:$(($1 + 1))" >/dev/null
	eventually can_solicit "veth$1" "${@:2}"
}

# The bridge is in shca1's namespace, so that it goes away with that namespace.
add_bridge() {
	ip link add veth0 type veth peer name port0 netns far
	"${FAR[@]}" ip -batch - <<-END
		link add veth1 type veth peer name port1
		link add bridge0 up type bridge
		link set port0 mtu $ETHERNET_MTU master bridge0 up
		link set port1 mtu $ETHERNET_MTU master bridge0 up
	END
}

# use_network far|bridged|near: shca1 is in a namespace of its own, also behind a bridge, or beside
# shca0.
use_network() {
	local second=()

	remove_network
	grep -qsx 0 /sys/module/shca/parameters/hcas || reload_module hcas=0
	eventually has_no_devices
	if [[ $1 != near ]]; then
		second=("${FAR[@]}")
		ip netns add far
	fi
	if [[ $1 == bridged ]]; then
		add_bridge
	else
		ip link add veth0 type veth peer name veth1
	fi
	if [[ $1 == far ]]; then
		ip link set veth1 netns far
	elif [[ $1 == near ]]; then
		# The core asks by ARP even for an address of this host.
		echo 1 | tee /proc/sys/net/ipv4/conf/veth{0,1}/accept_local >/dev/null
	fi
	configure_interface veth0 1
	configure_interface veth1 2 "${second[@]}"
	add_link 0
	add_link 1 "${second[@]}"
}

# keep_network far|bridged|near: for tests that leave the network as they found it.
keep_network() {
	[[ -e $KEPT_NETWORK && $(<$KEPT_NETWORK) == "$1" ]] || use_network "$1"
	echo "$1" >$KEPT_NETWORK
}

# split_at far|bridged INTERFACE: like keep_network, for a program that plays a peer. Its raw socket
# would get a batch whole, so turn the offload off on the way. On veth1 that stops the batching, and
# on a port of the bridge it makes the kernel split each batch.
split_at() {
	keep_network "$1"
	"${FAR[@]}" ethtool -K "$2" tx-udp-segmentation off
}
