# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Reading the captures of the current directory, on the host.

# count_packets CAPTURE FILTER...: how many match each. tshark is slow to start, so one run
# counts them all, in a table with a column of packets and one of bytes for each filter.
# RoCEv2 leaves UDP's checksum zero, on IPv6 too.
count_packets() {
	local IFS=,

	"$VM/in-root.sh" tshark -o udp.ignore_ipv6_zero_checksum:TRUE -r "$1.pcap" -q -z "io,stat,0,${*:2}" |
		awk -F '|' '/<>/ { for (column = 3; column + 1 < NF; column += 2) print $column + 0 }'
}

# decodes CAPTURE [LEAST FILTER]...
decodes() {
	local capture=$1 found index least=(0 0) filters=(
		'_ws.malformed || _ws.expert.severity == error || !infiniband.bth'
		'infiniband.lrh.pktlen * 4 + 2 != frame.len'
	)

	while shift && (($#)); do
		least+=("$1") filters+=("$2")
		shift
	done
	mapfile -t found < <(count_packets "$capture" "${filters[@]}")
	((${#found[@]} == ${#filters[@]})) || die "tshark gave ${#found[@]} of ${#filters[@]} counts"

	((found[0] == 0)) || die "${found[0]} packets are malformed"
	((found[1] == 0)) || die "${found[1]} packets are not as long as they say"
	for index in "${!filters[@]}"; do
		((found[index] >= least[index])) ||
			die "${found[index]} packets match '${filters[index]}', not ${least[index]} or more"
	done
}
