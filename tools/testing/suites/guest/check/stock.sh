# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2016 # the scripts in single quotes are for other shells
# Stock programs must work under a check, and have no finding. Notes are allowed.

# Each use of this prefix is a check of its own, with its own report.
CHECKED=("${AS_NOBODY[@]}" sh -c 'exec shcactl check --json "reports/$$.json" -- "$@"' sh)
ON_RANKS_HCA=(sh -c 'UCX_NET_DEVICES=shca$((OMPI_COMM_WORLD_RANK % 2)):1 exec "$@"' rank)
ITERATIONS=200

# is_clean CHECKS COMMAND...: COMMAND runs that many checks, and leaves their output in $output.
is_clean() {
	rm -rf reports "$SERVER_LOG" "$CLIENT_LOG"
	mkdir -m 777 reports
	"${@:2}"
	expect_count 0 'opened no shca device'
	expect_count "$1" '^shcactl: 0 findings, [0-9]+ notes?, 0 suppressed'
	jq -es "length == $1 and all(.[].findings[]; .severity != \"finding\")" reports/* >/dev/null ||
		abandon "$(cat reports/*)"
}

# pair PROGRAM [OPTION...]
pair() {
	run_pair shca0 shca1 "${CHECKED[@]}" "$@" || abandon "$(show_pair)"
	output=$(cat "$SERVER_LOG" "$CLIENT_LOG")
	expect_count 0 'invalid data'
}

# served LISTENS 'SERVER...' CLIENT...: LISTENS is a command that says when the server is ready.
served() {
	local server words client_output

	read -r -a words <<<"$2"
	background "$SERVER_LOG" "${CHECKED[@]}" "${words[@]}"
	server=$!
	eventually "$1" || abandon "$(<"$SERVER_LOG")"
	capture "${CHECKED[@]}" "${@:3}"
	client_output=$output
	finish "$server" "$SERVER_LOG"
	output+=$'\n'$client_output
}

# The subnet stays up for the remaining tests.
with_subnet() {
	if [[ ! -e /sys/module/ib_ipoib ]]; then
		start_subnet
		disown
		chmod 666 /dev/infiniband/rdma_cm
	fi
	"$@"
}

rping_pair() {
	local options=(-a "$(ipoib_address 1)" -I "$(ipoib_address 0)" -C 50 -S 60000 -V)

	served cm_listens "rping -s ${options[*]::2} ${options[*]:4}" rping -c "${options[@]}"
	expect_count 0 mismatch
}

perftest_by_cm() {
	served cm_listens "$1 -R -F -n $ITERATIONS -d shca1" \
		"$1" -R -F -n $ITERATIONS -d shca0 "$(ipoib_address 1)"
}

qperf_listens() {
	[[ $(ss -Hltn sport = 19765) ]]
}

# qperf_pair TEST...: "quit" ends the server.
qperf_pair() {
	served qperf_listens qperf qperf --time 1 --loc_id shca0 --rem_id shca1 localhost "$@" quit
	expect_count $# '^ +(bw|recv_bw|latency|msg_rate) += +[1-9]'
}

fabric_listens() {
	[[ $(ss -Hltn sport = 47592) ]]
}

# fabric_pingpong PROVIDER ENDPOINT SIZE
fabric_pingpong() {
	local options=(-p "$1" -e "$2" -S "$3" -I 20 -c)
	local on_server=(-d shca0 -s "$(ipoib_address 0)") on_client=(-d shca1 -s "$(ipoib_address 1)")

	[[ $2 != dgram ]] || on_server=(-d shca0-dgram) on_client=(-d shca1-dgram)
	served fabric_listens "fi_pingpong ${options[*]} ${on_server[*]}" \
		fi_pingpong "${options[@]}" "${on_client[@]}" "$(ipoib_address 0)"
	expect_output '\S+\s+20\s+=20\s.*'
}

# ucx TRANSPORT TEST:SIZE...: one check covers mpirun and both ranks.
ucx() {
	local row

	for row in "${@:2}"; do
		echo "${row/:/_} -t ${row%:*} -s ${row#*:} -n 20"
	done >ucx.batch
	capture "${CHECKED[@]}" mpirun -np 2 --oversubscribe --mca pml ob1 --mca btl self,sm \
		--mca osc ^ucx "${ON_RANKS_HCA[@]}" env UCX_TLS="$1" ucx_perftest -b ucx.batch -w 2 -f
	for row in "${@:2}"; do
		expect_output ".*\<${row/:/_}\s+20\s.*"
	done
}

# open_mpi TRANSPORT
open_mpi() {
	capture "${CHECKED[@]}" mpirun -np 4 --oversubscribe --mca pml ucx --mca pml_ucx_tls any \
		--mca pml_ucx_devices any --mca osc ucx --mca btl self --mca coll ^sm,han \
		"${ON_RANKS_HCA[@]}" env UCX_TLS="$1,self" ./mpi_check
	expect_output 'point to point: right' 'allreduce: right' 'one-sided: right'
}

for kind in rc uc ud srq; do
	check_test "stock/ibv_${kind}_pingpong" is_clean 2 pair "ibv_${kind}_pingpong" -c -n $ITERATIONS
done
check_test stock/ibv_rc_pingpong/new_calls is_clean 2 pair ibv_rc_pingpong -c -N -e -n $ITERATIONS
check_test stock/ibv_xsrq_pingpong is_clean 2 pair ibv_xsrq_pingpong -n $ITERATIONS
for program in ib_{send,write,read,atomic}_{bw,lat}; do
	check_test "stock/$program" is_clean 2 pair "$program" -F -n $ITERATIONS
done
for connection in UC UD XRC DC; do
	check_test "stock/ib_send_bw/$connection" is_clean 2 pair ib_send_bw -F -n $ITERATIONS -c $connection
done
check_test stock/ib_write_bw/both_ways is_clean 2 pair ib_write_bw -F -n $ITERATIONS -b -q 2
check_test stock/qperf is_clean 2 qperf_pair rc_{bi_bw,lat,rdma_read_bw,rdma_write_poll_lat} \
	ver_rc_fetch_add uc_lat ud_lat

messages=(tag_lat:8 tag_bw:8000 tag_bw:1000000 ucp_am_lat:8 ucp_am_bw:1000000)
one_sided=(ucp_put_lat:8 ucp_put_bw:1000000 ucp_get:8 ucp_get:1000000 ucp_{add,fadd,cswap}:8)
for transport in rc_x dc_x rc_v; do
	check_test stock/ucx_perftest/$transport is_clean 1 ucx $transport "${messages[@]}" "${one_sided[@]}"
done
for transport in ud_x ud_v; do
	check_test stock/ucx_perftest/$transport is_clean 1 ucx $transport "${messages[@]}"
done
check_test stock/open_mpi/rc_x is_clean 1 open_mpi rc_x
check_test stock/open_mpi/dc_x is_clean 1 open_mpi dc_x

check_test stock/rping with_subnet is_clean 2 rping_pair
check_test stock/ib_send_bw/rdma_cm with_subnet is_clean 2 perftest_by_cm ib_send_bw
check_test stock/fi_pingpong/msg with_subnet is_clean 2 fabric_pingpong verbs msg 65536
check_test stock/fi_pingpong/rdm with_subnet is_clean 2 fabric_pingpong 'verbs;ofi_rxm' rdm 65536
check_test stock/fi_pingpong/dgram with_subnet is_clean 2 fabric_pingpong verbs dgram 2048
