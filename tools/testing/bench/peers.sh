# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The devices that shca is compared with, in a guest.

RXE_ADDRESS=198.51.100.1
SIW_ADDRESS=203.0.113.1

# add_peer TYPE ADDRESS: both ends share one device, whose loopback is its fastest path. The
# interface is not connected to anything, and its MTU allows an RDMA MTU of 4096.
add_peer() {
	ip link add "for-$1" mtu 4200 up type dummy
	ip address add "$2/24" dev "for-$1"
	rdma link add "${1}0" type "$1" netdev "for-$1"
}

set_up_rxe() {
	modprobe -a dummy rdma_rxe
	add_peer rxe $RXE_ADDRESS
}

# rxe runs on an unbound workqueue, which by default often wakes a worker on another CPU. Under
# emulation, the interrupt for that can double rxe's latency. So in odd rounds, rxe gets workers on
# the waking CPU, and its best round counts.
# choose_workers DEVICE ROUND
choose_workers() {
	local scope=cache

	[[ $1 != rxe ]] || (($2 % 2 == 0)) || scope=cpu
	echo $scope >/sys/module/workqueue/parameters/default_affinity_scope
}

# Debian's kernel lacks this module, so it is loaded from the current directory.
set_up_siw() {
	local depends

	depends=$(modinfo -F depends siw.ko)
	# shellcheck disable=SC2086 # a list
	modprobe -a dummy ${depends//,/ }
	insmod siw.ko
	add_peer siw $SIW_ADDRESS
}
