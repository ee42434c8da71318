# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Adapters and shcactl in network namespaces. Each check has a namespace called "pod".

IN_POD=(ip netns exec pod)

remove_pod() {
	end_jobs
	stop_ipoib
	ip netns delete pod
	rdma system set netns shared 2>/dev/null || true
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
	capture "$@" perfquery -C shca0 2 1
	capture "$@" shcactl dump --lid 2
	capture perfquery -C shca1 1 1
	capture smpquery -C shca1 nodeinfo 1
	capture shcactl dump --device shca1 --lid 1
}

pod_pings_host() {
	local interface

	modprobe ib_ipoib
	interface=$(ls /sys/bus/pci/devices/5348:01:00.0/net)
	ip link set "$interface" netns pod
	"${IN_POD[@]}" ip address add 192.0.2.1/24 dev "$interface"
	"${IN_POD[@]}" ip link set "$interface" up
	interface=$(ls /sys/class/infiniband/shca1/device/net)
	ip address add 192.0.2.2/24 dev "$interface"
	ip link set "$interface" up
	eventually "${IN_POD[@]}" ping -c 1 -W 1 192.0.2.2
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
	eventually cm_listens
	capture "${IN_POD[@]}" rping -c -a 192.0.2.2 -C 3 -V
	finish $! /tmp/rping.log
	stop_ipoib
	end_jobs

	ip netns attach host 1
	capture "${IN_POD[@]}" rdma dev set shca0 netns host
	ip netns delete host
	is_managed
}

pod_cannot_reach_the_hosts_adapters() {
	local before arguments

	chmod 666 /dev/infiniband/uverbs*
	install stale_rkey /tmp
	capture_failure "${AS_NOBODY[@]}" /tmp/stale_rkey
	capture shcactl fault rnr --device shca1 --qp 0x77
	before=$(shcactl status && shcactl fault)

	for arguments in add 'del shca0' 'delay shca0 1' 'fault drop' 'fault drop --device shca0' \
		'fault clear 1' 'capture /tmp/pod.pcap'; do
		# shellcheck disable=SC2086 # they are to be split
		refused 'network namespace' "${IN_POD[@]}" shcactl $arguments
	done
	capture "${IN_POD[@]}" shcactl fault clear
	[[ $("${IN_POD[@]}" shcactl status && "${IN_POD[@]}" shcactl fault) == "$before" ]]

	capture "${IN_POD[@]}" shcactl why --json
	expect_count 0 .
	capture "${IN_POD[@]}" shcactl why --clear
	capture "${IN_POD[@]}" "${AS_NOBODY[@]}" shcactl why
	expect_count 2 stale_rkey
}

pod_controls_its_own_adapter() {
	capture rdma dev set shca1 netns pod
	capture "${IN_POD[@]}" shcactl status
	expect_count 1 '^shca[0-9]'
	capture "${IN_POD[@]}" shcactl fault command --device shca1 --command ALLOC_PD
	chmod 666 /dev/infiniband/uverbs*
	install devx_send /tmp
	capture_failure "${IN_POD[@]}" "${AS_NOBODY[@]}" /tmp/devx_send shca1
	capture "${IN_POD[@]}" shcactl why
	expect_output '.* devx_send.* shca1: cmd_injected .*'
	capture "${IN_POD[@]}" shcactl fault clear 1
	capture "${IN_POD[@]}" shcactl del shca1
}

has_no_rules() {
	[[ -z $(shcactl fault --json) ]]
}

pods_rules_stay_its_own() {
	capture rdma dev set shca1 netns pod
	capture "${IN_POD[@]}" shcactl fault fatal --device shca1
	capture unshare --net shcactl fault --json
	expect_count 0 .
	capture "${IN_POD[@]}" shcactl fault clear 1
	expect_line "$("${IN_POD[@]}" ls /sys/class/infiniband)" shca1

	capture "${IN_POD[@]}" shcactl fault drop --device shca1
	capture "${IN_POD[@]}" shcactl fault fatal --device shca1
	ip netns delete pod
	ip netns add pod
	eventually has_no_rules
	capture ibv_devinfo -d shca1
}

pod_captures_only_its_own_links() {
	local recorder

	"${IN_POD[@]}" ip link add veth0 type veth peer name veth1
	"${IN_POD[@]}" rdma link add roce0 type shca netdev veth0
	background /tmp/capture.log "${IN_POD[@]}" shcactl capture /tmp/pod.pcap
	recorder=$!
	await_line /tmp/capture.log capturing
	capture_failure ./stale_rkey
	pkill -TERM -P $recorder
	finish $recorder /tmp/capture.log
	expect_output 'shcactl: 0 packets'
}

# The steps of install.rst, with unshare in place of a container engine.
container_has_its_own_adapter() {
	local container inside

	capture shcactl add
	unshare --net --mount --pid --fork --kill-child --mount-proc \
		sh -c 'mount -t sysfs sysfs /sys && ip link set lo up && exec sleep infinity' &
	container=$(eventually pgrep -P $! -x sleep)
	inside=(nsenter --target "$container" --net --mount --pid "${AS_NOBODY[@]}")
	chmod 666 /dev/infiniband/uverbs*
	capture "${inside[@]}" ibv_devices
	expect_count 0 shca

	ip netns attach box "$container"
	capture rdma dev set shca2 netns box
	ip netns delete box
	capture "${inside[@]}" ibv_devices
	expect_count 1 shca
	capture ibv_devices
	expect_count 0 shca2
	background "$SERVER_LOG" "${inside[@]}" ibv_rc_pingpong -c -d shca2
	eventually "${inside[@]}" ibv_rc_pingpong -c -d shca2 localhost
	finish $! "$SERVER_LOG"

	kill -KILL "$container"
	eventually ibv_devinfo -d shca2
	capture shcactl del shca2
}

control_check namespace/container '' with_pod exclusive container_has_its_own_adapter
control_check namespace/host_adapters '' with_pod shared pod_cannot_reach_the_hosts_adapters
control_check namespace/own_adapter '' with_pod exclusive pod_controls_its_own_adapter
control_check namespace/own_rules '' with_pod exclusive pods_rules_stay_its_own
control_check namespace/capture '' with_pod shared pod_captures_only_its_own_links
control_check namespace/moved_adapter '' with_pod exclusive moved_adapter_serves_every_client
