# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2016 # the scripts in single quotes are for the hosts' shells
# What up, exec and down do, also when something is wrong.

hosts_are_apart() {
	local script='echo $(hostname) $SHCA_DEVICE $UCX_NET_DEVICES $(ls /sys/class/net)'

	up --hosts 3
	expect_output 'host1 +203.0.113.1 +shca2' 'host3 +203.0.113.3 +shca4'
	capture ip netns list
	expect_count 3 '^host[123]\>'
	capture "${AS_USER[@]}" shcactl status
	expect_output 'shca3 +1 +ACTIVE .*\(host2 at 203.0.113.2\)'
	expect_count 3 host

	capture "${ON[@]}" host2 sh -c "$script; getent hosts host3 localhost; ping -c 1 host1"
	expect_output 'host2 shca3 shca3:1 ib0 lo' '203.0.113.3 +host3'
	capture shcactl cluster exec host1 -- sh -c "$script"
	expect_output 'host1 shca2 shca2:1 ib0 lo'
	capture "${ON[@]}" host1 /run/shca-cluster/launcher host3 "$script"
	expect_output 'host3 shca4 shca4:1 ib0 lo'
}

exec_is_transparent() {
	up --link roce
	expect_status 7 "${ON[@]}" host1 sh -c 'read -r status; exit "$status"' <<<7
	expect_status 143 "${ON[@]}" host1 sh -c 'kill $$'
	expect_status 127 "${ON[@]}" host1 no_such_program
	expect_status 2 "${ON[@]}" host3 true
	expect_output "shcactl: 'host3' is no host; the hosts are host1 to host2"
	capture "${ON[@]}" host2 sh -c 'echo $(id -u):$(id -g) $PWD $(stat -fc %T /sys/fs/cgroup)'
	expect_output "$USER_ID:$GROUP_ID $WORK cgroup2fs"
	capture "${ON[@]}" host2 ip link set eth0 mtu 1500
	capture "${ON[@]}" host2 shcactl cluster exec host2 stat -fc %T /sys/fs/cgroup
	expect_output cgroup2fs

	expect_status 66 "${AS_USER[@]}" shcactl check shcactl cluster exec host2 ./reused_buffer
	expect_output 'shcactl: finding buffer_changed: .*'
}

exec_gives_no_privilege() {
	up --link roce
	expect_status 1 setpriv --reuid 1 shcactl cluster exec host1 true
	expect_output "shcactl: the cluster belongs to user $USER_ID; .*"
	capture_failure "${ON[@]}" host1 cat /etc/shadow
	capture_failure "${ON[@]}" host1 setpriv --reuid 0 true
	capture_failure "${ON[@]}" host1 nsenter --net=/run/netns/shca-switch true
	capture_failure "${ON[@]}" host1 shcactl del shca0
	capture_failure "${ON[@]}" host1 shcactl cluster down
	expect_output "shcactl: 'cluster down' needs root; use sudo"
	capture_failure shcactl cluster exec host1 shcactl cluster down
	expect_output "shcactl: 'cluster down' cannot run on a host"
}

down_ends_processes() {
	up --link roce
	background /tmp/stubborn "${ON[@]}" host2 sh -c 'trap "" TERM; echo ready; exec sleep 1000'
	await_line /tmp/stubborn ready
	capture shcactl cluster down
	expect_status 1 pgrep -f '^sleep 1000'
	expect_status 1 "${ON[@]}" host2 true
	expect_output "shcactl: no cluster is up; run 'sudo shcactl cluster up'"
}

second_up_explains() {
	up --link roce
	expect_status 1 shcactl cluster up --hosts 3
	expect_output 'shcactl: a cluster of 2 hosts on RoCE is up already; .* down. first'
	rping_between host1 host2
}

refuses_mistakes() {
	local words

	while read -r -a words; do
		expect_status 2 shcactl cluster "${words[@]}"
	done <<-END

		start
		up --hosts 0
		up --hosts 255
		up --hosts 33 --link roce
		up --link iwarp
		up --user no_such_user
		up 3
		down now
		exec host1
	END

	ip netns add host2
	expect_status 1 shcactl cluster up
	expect_output 'shcactl: there already is a network namespace host2; delete it first'
	ip netns delete host2

	mkdir /tmp/broken
	ln -s /bin/false /tmp/broken/opensm
	PATH=/tmp/broken:$PATH expect_status 1 shcactl cluster up
	expect_output 'shcactl: opensm has ended' '.* its parts have been removed'
	[[ ! -e /run/shca-cluster ]]
}

# down_follows_a_killed_up LINK: kill "up" at its first, second, ... call of ip or rdma.
down_follows_a_killed_up() {
	local before program calls=0

	before=$(describe_machine)
	mkdir -p /tmp/killing
	for program in ip rdma; do
		cat >/tmp/killing/$program <<-END
			#!/bin/sh
			echo >>/tmp/calls
			[ \$(wc -l </tmp/calls) != \$LAST_CALL ] || pkill -KILL -x shcactl
			exec $(command -v $program) "\$@"
		END
		chmod +x /tmp/killing/$program
	done

	until : >/tmp/calls && PATH=/tmp/killing:$PATH LAST_CALL=$((++calls)) \
		shcactl cluster up --link "$1" --user "$USER_ID" &>/dev/null; do
		expect_status 1 shcactl cluster up
		expect_output "shcactl: an earlier 'up' or 'down' did not finish; run .*"
		capture shcactl cluster down
		diff <(echo "$before") <(describe_machine) || abandon "after call $calls"
	done
	expect_number "the number of calls" "$calls" 10 20
}

loads_and_unloads_the_module() {
	rmmod shca
	up --json
	expect_output '\{"host":"host1","address":"203.0.113.1","device":"shca0","devices":"shca0"\}'
	rping_between host2 host1
	capture shcactl cluster down
	[[ ! -e /sys/module/shca ]]
	modprobe shca
}

spares_a_later_adapter() {
	up
	capture shcactl del shca3
	capture shcactl add
	capture shcactl cluster down
	capture shcactl del shca3
}

leaves_a_managed_subnet_alone() {
	start_opensm shca0
	rping_crosses ib
	capture shcactl cluster down
	end_jobs
}

cluster_test command/hosts hosts_are_apart
cluster_test command/exec exec_is_transparent
cluster_test command/no_privilege exec_gives_no_privilege
cluster_test command/down down_ends_processes
cluster_test command/second_up second_up_explains
cluster_test command/mistakes refuses_mistakes
cluster_test command/killed/ib down_follows_a_killed_up ib
cluster_test command/killed/roce down_follows_a_killed_up roce
cluster_test command/module loads_and_unloads_the_module
cluster_test command/later_adapter spares_a_later_adapter
cluster_test command/beside_opensm leaves_a_managed_subnet_alone
