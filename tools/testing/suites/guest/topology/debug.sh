# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the functions of lib.sh set and read these variables
# Queued packets under KASAN, lockdep and kmemleak, while their cables and nodes come and go.

with_slow_cables() {
	start_afresh hcas=2
	shcactl link set all --paced --latency 20us
}

# cross_middle: shca0 is at the default switch, and shca1 is two switches further.
cross_middle() {
	capture shcactl add --switch --ports 3 --description middle
	capture shcactl link add middle 'shca software switch' --rate 20Mb/s --latency 5ms --ber 1e-7
	capture shcactl link add middle edge --latency 5ms
	eventually cable_reads middle:2 state ACTIVE
	PATIENCE_SECONDS=90 eventually cable_has_sent middle:2 200000
}

changes_under_traffic() {
	start_afresh hcas=1
	capture shcactl add --switch --ports 2 --description edge
	capture shcactl add --to edge
	capture shcactl link add edge 'shca software switch'
	start_opensm shca0 --sweep 1 --timeout 1000
	PAIR_SECONDS=300 start_pair shca1 shca0 ib_write_bw -F -b -D 600 --qp-timeout 20
	PATIENCE_SECONDS=90 eventually has_sent shca0 1000000
	capture shcactl link del edge:2

	cross_middle
	capture shcactl link set middle:2 --flap 500ms
	capture shcactl del middle
	cross_middle
	capture shcactl fault fatal --device shca1
	capture shcactl reset
	eventually cable_reads shca1 state ACTIVE
	capture shcactl del shca0
	end_jobs
	reload_module
}

for program in {transfer,multicast,migration}_test; do
	plan_program topology/debug "$program" with_slow_cables
done
topology_test changes changes_under_traffic
