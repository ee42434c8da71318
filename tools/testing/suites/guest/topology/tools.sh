# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the functions of lib.sh set and read these variables
# Other people's tools: ibsim, ibdiagnet, node_exporter and Graphviz.

IBSIM_EXAMPLES=/usr/share/doc/ibsim-utils/net-examples
EXPORTER=127.0.0.1:9100

# run_diagnostics [PREFIX...]: the guest has no other adapter, so the commands need name none.
run_diagnostics() {
	local words

	while read -r -a words; do
		echo "== ${words[*]}"
		"$@" "${words[@]}"
	done <<-END
		ibnetdiscover
		ibnetdiscover --ports
		iblinkinfo --line
		ibswitches
		ibhosts
		ibroute 2
		ibroute 3
		ibtracert 1 6
		ibaddr 6
		sminfo
		saquery LR
		saquery --src-to-dst 1:6
		ibqueryerrors
		perfquery 2 2
		smpquery nodedesc 2
		smpquery nodeinfo 1
		smpquery nodeinfo 2
		smpquery switchinfo 2
		smpquery portinfo 1 1
		smpquery portinfo 2 1
	END
}

# Leaves out what topologies.rst lists as differing from ibsim, and what differs between two runs.
without_differences() {
	local ids='vendid|devid|VendorId|DevId|Revision|LocalPort'
	local limits='PartCap|GuidCap|PartEnforceCap|NeighborMTU|MtuCap|mtu|VLCap|OperVLs|VLArb.*Cap'
	local features='Capa?.*Mask2?|Is[A-Za-z0-9]+upported|OptSLtoVL|.*Part.*Enf|FilterRaw.*bound'
	local modes='LinkWidth(Enabled|Supported)|LinkSpeedSupported'
	local settings='MkeyLease|VLStall|SubnetTimeout|RespTime|LocalPhysErr|OverrunErr'
	local traffic='Port(Xmit|Rcv)(Data|Pkts)|# Topology file|# Port counters'

	grep -vE "^\s*($ids|$limits|$features|$modes|$settings|$traffic)" |
		sed -E 's/\(Could be [^)]*\)/( )/; s/activity count [0-9]+//' |
		awk '/^== / { section++ } { print section, $0 }' | sort
}

prints_what_ibsim_prints() {
	local file=$IBSIM_EXAMPLES/net.2sw2path4hca

	up --topology $file
	run_diagnostics >/tmp/on_shca
	capture shcactl cluster down

	mkdir /tmp/ibsim
	cd /tmp/ibsim || return
	background sim.log ibsim --start --no-console $file
	await_line sim.log 'Network simulator ready'
	export SIM_HOST=Hca1 OSM_CACHE_DIR=$PWD OSM_TMP_DIR=$PWD
	touch log
	# ibsim-run does not work under stdbuf, which "background" uses.
	timeout "$PAIR_SECONDS" ibsim-run opensm -d2 --log_file log &>output &
	await_line log 'SUBNET UP'
	run_diagnostics ibsim-run >/tmp/on_ibsim
	diff <(without_differences </tmp/on_ibsim) <(without_differences </tmp/on_shca)
	expect_number 'the number of lines' "$(without_differences </tmp/on_shca | wc -l)" 300 1000
}

examples_come_up() {
	local file

	for file in "$IBSIM_EXAMPLES"/net*; do
		up --topology "$file"
		capture ibnetdiscover -C shca0
		expect_count "$(grep -cE '^(Switch|Hca)' "$file")" '^(Switch|Ca)'
		capture shcactl cluster down
	done
}

has_error_metrics() {
	output=$(curl -s $EXPORTER/metrics | grep -E '^node_infiniband.*(error|downed).* [1-9]') &&
		[[ $output == *symbol_error* ]]
}

monitors_find_the_bad_cable() {
	up --fat-tree 2 --hosts 4
	capture shcactl link set host3 --ber 1e-10 --width 1x
	eventually cable_reads shca2 state ACTIVE
	background /tmp/exporter prometheus-node-exporter --web.listen-address=$EXPORTER \
		--collector.disable-defaults --collector.infiniband
	eventually has_error_metrics
	expect_count "$(wc -l <<<"$output")" 'device="shca2"'

	output=$(ibdiagnet -lw 4x -P all=1 -o /tmp) || true
	expect_count 1 'link with PHY=1x found'
	expect_count 2 'symbol_error_counter +: 0x'
	expect_count 2 '^-W- .*lid=0x'
	expect_output "-W- .*guid=$(port_guid shca2).*" "-W- .*guid=$(field_of leaf2 guid).*Port=1"
}

graphviz_keeps_text() {
	up --topology "$LAB" --ip-hosts gpu01
	shcactl cluster show --dot >/tmp/fabric.dot
	capture dot -Tsvg /tmp/fabric.dot
	expect_output '<text .*>\$\(reboot\);&lt;b&gt;&amp;amp;\\n HCA&#45;1</text>' \
		'<text .*>old &quot;east&quot; leaf</text>' '<text .*>1xHDR ACTIVE</text>'
}

topology_test like_ibsim prints_what_ibsim_prints
topology_test ibsim_examples examples_come_up
topology_test monitors monitors_find_the_bad_cable
topology_test graphviz graphviz_keeps_text
