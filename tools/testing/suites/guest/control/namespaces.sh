# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Adapters and shcactl in network namespaces. Each check has a namespace called "pod".

IN_POD=(ip netns exec pod)

remove_pod() {
	end_jobs
	stop_ipoib
	ip netns delete pod
	rdma system set netns shared
}

# with_pod shared|exclusive COMMAND...: the mode changes only while there is no other namespace.
with_pod() {
	eventually rdma system set netns "$1"
	ip netns add pod
	trap remove_pod EXIT
	"${@:2}"
}

# is_managed [PREFIX...]: shca0 answers each kind of MAD, and can ask too.
is_managed() {
	capture "$@" cat /sys/class/infiniband/shca0/ports/1/counters/port_xmit_data
	capture "$@" perfquery -C shca0 2
	capture "$@" shcactl dump --lid 2
	capture perfquery -C shca1 1
	capture smpquery -C shca1 nodeinfo 1
	capture shcactl dump --device shca1 --lid 1
}

pod_pings_host() {
	local interface

	modprobe ib_ipoib
	interface=$(ls /sys/bus/platform/devices/shca.0/net)
	ip link set "$interface" netns pod
	"${IN_POD[@]}" ip address add 192.0.2.1/24 dev "$interface"
	"${IN_POD[@]}" ip link set "$interface" up
	interface=$(ls /sys/class/infiniband/shca1/device/net)
	ip address add 192.0.2.2/24 dev "$interface"
	ip link set "$interface" up
	eventually "${IN_POD[@]}" ping -c 1 -W 1 192.0.2.2
}

rping_listens() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}

moved_adapter_serves_every_client() {
	local guid

	modprobe rdma_ucm
	guid=$(port_guid shca0)
	capture rdma dev set shca0 netns pod
	is_managed "${IN_POD[@]}"

	: >/tmp/pod.log
	background /tmp/opensm.log "${IN_POD[@]}" env OSM_CACHE_DIR=/tmp OSM_TMP_DIR=/tmp \
		opensm -d2 --guid "$guid" --log_file /tmp/pod.log
	await_line /tmp/pod.log 'SUBNET UP'
	pod_pings_host
	background /tmp/rping.log rping -s -a 192.0.2.2 -C 3 -V
	eventually rping_listens
	capture "${IN_POD[@]}" rping -c -a 192.0.2.2 -C 3 -V
	finish $! /tmp/rping.log
	stop_ipoib
	end_jobs

	capture "${IN_POD[@]}" rdma dev set shca0 netns 1
	is_managed
}

control_check namespace/moved_adapter '' with_pod exclusive moved_adapter_serves_every_client
