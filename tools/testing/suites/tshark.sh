# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Reading the captures of the current directory, on the host.

# count CAPTURE FILTER. RoCEv2 leaves UDP's checksum zero, on IPv6 too.
count() {
	"$VM/in-root.sh" tshark -o udp.ignore_ipv6_zero_checksum:TRUE -r "$1.pcap" -Y "$2" 2>tshark.log |
		wc -l || die "$(<tshark.log)"
}

# decodes CAPTURE [LEAST FILTER]...
decodes() {
	local capture=$1 found

	found=$(count "$capture" '_ws.malformed || _ws.expert.severity == error || !infiniband.bth')
	((found == 0)) || die "$found packets are malformed"
	found=$(count "$capture" 'infiniband.lrh.pktlen * 4 + 2 != frame.len')
	((found == 0)) || die "$found packets are not as long as they say"

	while shift && (($#)); do
		found=$(count "$capture" "$2")
		((found >= $1)) || die "$found packets match '$2', not $1 or more"
		shift
	done
}
