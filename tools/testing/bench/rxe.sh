# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The peer that shca is compared with, in a guest.

# Both ends share one rxe device, whose loopback is rxe's fastest path. The
# interface leads nowhere, and has room for an MTU of 4096.
set_up_rxe() {
	modprobe -a dummy rdma_rxe
	ip link add bench mtu 4200 up type dummy
	ip address add 198.51.100.1/24 dev bench
	rdma link add rxe0 type rxe netdev bench
}
