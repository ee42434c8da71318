# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The ports' counters against known traffic between shca0 and shca1. No manager
# runs, and shca2 asks, so nothing else uses those two links.

# In bytes. The counters cover a packet from its LRH to its ICRC.
COMMON_HEADERS=$((8 + 12 + 4))
DETH=8
AETH=4
MAD_WORDS=$(((COMMON_HEADERS + DETH + 256) / 4))

read_counters() {
	capture perfquery -C shca2 "$@"
}

# expect_counted PACKETS WORDS: in each direction.
expect_counted() {
	expect_fields Port{Xmit,Rcv}Pkts="$1" Port{Xmit,Rcv}Data="$2"
}

# counts_datagrams [-x]
counts_datagrams() {
	local packets=100 size=1024 words port queries

	words=$((packets * (COMMON_HEADERS + DETH + size) / 4))
	exchange ud shca0 shca1 -n $packets -s $size
	for port in 1 2; do
		expect_number "port_xmit_data" "$(port_bytes shca$((port - 1)) xmit)" $((4 * words))
		expect_number "port_rcv_data" "$(port_bytes shca$((port - 1)) rcv)" $((4 * words))
		read_counters "$@" "$SWITCH_LID" $port
		expect_counted $packets $words
	done

	# An HCA also counts the MADs of the query itself.
	read_counters "$@" 2 1
	queries=$(($(field_value PortRcvPkts) - packets))
	expect_number "the number of queries" $queries 1 2
	expect_fields "PortRcvData=$((words + queries * MAD_WORDS))"

	read_counters "$@" --Reset_only "$SWITCH_LID" 1
	read_counters "$@" "$SWITCH_LID" 1
	expect_counted 0 0
	read_counters "$@" --Reset_only 2 1
	read_counters "$@" 2 1
	expect_number "PortRcvPkts after a reset" "$(field_value PortRcvPkts)" 1 2
}

counts_segments_and_acks() {
	local messages=50 size=16384 mtu=1024 segments acks

	segments=$((messages * size / mtu))
	exchange rc shca0 shca1 -n $messages -s $size -m $mtu
	read_counters -x "$SWITCH_LID" 1
	acks=$(($(field_value PortRcvPkts) - segments))
	expect_number "the number of ACKs" $acks $messages $segments
	expect_counted $((segments + acks)) \
		$(((segments * (COMMON_HEADERS + mtu) + acks * (COMMON_HEADERS + AETH)) / 4))
	expect_fields "PortUnicastRcvPkts=$((segments + acks))" PortMulticastRcvPkts=0
}

subnet_check counters/perfquery hcas=3 counts_datagrams
subnet_check counters/perfquery_extended hcas=3 counts_datagrams -x
subnet_check counters/segments_and_acks hcas=3 counts_segments_and_acks
