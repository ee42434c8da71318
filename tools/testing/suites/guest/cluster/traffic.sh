# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2016 # the scripts in single quotes are for the hosts' shells
# Stock programs between the hosts. The port counters must show their traffic.

PINGS=20
PING_BYTES=60000
MANY_HOSTS=8

# cm_listens_on HOST
cm_listens_on() {
	[[ $("${ON[@]}" "$1" rdma resource show cm_id) == *'state LISTEN'* ]]
}

# start_rping HOST: leaves the process id in $!.
start_rping() {
	background "$SERVER_LOG" "${ON[@]}" "$1" rping -s -C $PINGS -S $PING_BYTES -V
	eventually cm_listens_on "$1" || abandon "$(<"$SERVER_LOG")"
}

# rping_between CLIENT SERVER: the client names no source address. It exits with 0 even if the
# server gives up, so count its pings.
rping_between() {
	start_rping "$2"
	capture "${ON[@]}" "$1" rping -c -a "$2" -C $PINGS -S $PING_BYTES -V -v
	expect_count $PINGS '^ping data: '
	finish $! "$SERVER_LOG"
}

# moves LEAST 'HOST...' COMMAND...: each of these hosts receives that many bytes during COMMAND.
moves() {
	local -A before
	local host

	for host in $2; do
		before[$host]=$(received_by "$host")
	done
	"${@:3}"
	for host in $2; do
		expect_number "what $host received" $(($(received_by "$host") - before[$host])) "$1" \
			$((1 << 40))
	done
}

# rping_crosses LINK
rping_crosses() {
	up --link "$1"
	moves $((PINGS * PING_BYTES)) 'host1 host2' rping_between host1 host2
}

# stays_on_its_adapter LINK
stays_on_its_adapter() {
	up --link "$1"
	capture shcactl fault request --device "$(device_of host1)" --opcode read
	rping_between host2 host2

	capture shcactl fault request --device "$(device_of host2)" --opcode read
	start_rping host2
	capture "${ON[@]}" host2 rping -c -a host2 -C $PINGS -v
	expect_count 0 '^ping data: '
	expect_line "$(shcactl fault --json | jq -r .hits | paste -sd ' ')" '0 1'
}

qperf_listens() {
	[[ $("${ON[@]}" "$1" ss -Hltn sport = 19765) ]]
}

# qperf_between CLIENT SERVER
qperf_between() {
	background "$SERVER_LOG" "${ON[@]}" "$2" qperf
	eventually qperf_listens "$2"
	capture "${ON[@]}" "$1" qperf "$2" --use_cm 1 --time 1 rc_bi_bw rc_lat rc_rdma_read_bw
	expect_count 3 '^ +(bw|latency) += +[1-9]'
}

mpi_spans_the_hosts() {
	capture "${ON[@]}" host1 mpirun --hostfile /run/shca-cluster/hostfile ./mpi_check
	expect_output 'point to point: right' 'allreduce: right' 'one-sided: right'
}

# many_hosts_work LINK
many_hosts_work() {
	up --hosts $MANY_HOSTS --link "$1"
	moves $((PINGS * PING_BYTES)) 'host3 host8' rping_between host3 host8
	moves 100000 'host7 host2' qperf_between host7 host2
	moves $((1 << 20)) "$(seq -f host%g $MANY_HOSTS)" mpi_spans_the_hosts
	# The bytes would also be counted if MPI had fallen back to TCP, but these atomics would not.
	grep -qv '^0$' /sys/class/infiniband/*/ports/1/hw_counters/rx_atomic_requests
}

# sees_only_its_adapter LINK: the mode changes only while there is no other namespace.
sees_only_its_adapter() {
	eventually rdma system set netns exclusive
	rping_crosses "$1"
	capture "${ON[@]}" host2 ibv_devinfo -l
	expect_output '1 HCA found:' "$(device_of host2)"
	capture shcactl cluster down
	eventually rdma system set netns shared
}

for link in ib roce; do
	cluster_test "$link/rping" rping_crosses $link
	cluster_test "$link/within_a_host" stays_on_its_adapter $link
	cluster_test "$link/many_hosts" many_hosts_work $link
	cluster_test "$link/exclusive" sees_only_its_adapter $link
done
