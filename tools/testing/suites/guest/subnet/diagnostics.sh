# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The diagnostics describe three HCAs on one switch, which has ports for eight more.

ibstat_describes_port() {
	capture ibstat shca2
	expect_output "CA 'shca2'" 'CA type: MT4119' 'Number of ports: 1' \
		"Node GUID: $(node_guid shca2)" "Port GUID: $(port_guid shca2)" \
		'State: Active' 'Physical state: LinkUp' 'Rate: 100' 'Base lid: 3' 'LMC: 0' \
		'SM lid: 1' 'Link layer: InfiniBand'
}

ibnetdiscover_finds_all() {
	local i guid

	capture ibnetdiscover -C shca1
	expect_count 1 '^Switch'
	expect_count 3 '^Ca'
	expect_count 3 '^devid=0x1017'
	expect_output "Switch\s+11 \"S-.* port 0 lid $SWITCH_LID lmc 0"
	for i in 0 1 2; do
		guid=$(node_guid shca$i)
		expect_output "\[$((i + 1))\]\s+\"H-${guid#0x}\"\[1\].*\"shca$i .*\" lid $((i + 1)) 4xEDR"
	done
}

iblinkinfo_shows_links() {
	local i link='==\( *4X +25.78125 Gbps +Active/ +LinkUp\)==>'

	capture iblinkinfo
	expect_count 6 "$link"
	for i in 1 2 3; do
		expect_output "$SWITCH_LID +$i\[ +\] $link +$i +1\[ +\] \"shca$((i - 1)) .*"
	done
}

ibroute_shows_table() {
	local i

	capture ibroute "$SWITCH_LID"
	for i in 1 2 3; do
		expect_route $i $i "shca$((i - 1))"
	done
	expect_output '0x00ff 000 : \(Switch .*' '4 valid lids dumped'
}

ibtracert_follows_path() {
	capture ibtracert 2 3
	expect_count 2 ' -> '
	expect_output "From ca \{$(node_guid shca1)\} portnum 1 lid 2-2 .*" \
		"\[1\] -> switch port \{.*\}\[2\] lid $SWITCH_LID-$SWITCH_LID .*" \
		"\[3\] -> ca port \{$(port_guid shca2)\}\[1\] lid 3-3 .*" \
		"To ca \{$(node_guid shca2)\} portnum 1 lid 3-3 .*"
}

smpquery_reads_attributes() {
	local route

	# By LID, by a directed route, and by one that starts at the switch's LID
	for route in 3 '-D 0,1,3' "-c $SWITCH_LID 0,3"; do
		# shellcheck disable=SC2086 # an option and its arguments
		capture smpquery nodeinfo $route
		expect_fields 'NodeType=Channel Adapter' NumPorts=1 DevId=0x1017 LocalPort=1 \
			"Guid=$(node_guid shca2)" "PortGuid=$(port_guid shca2)"
	done
	capture smpquery nodedesc 2
	expect_fields 'Node Description=shca1 software HCA'
	capture smpquery portinfo 2 1
	expect_fields Lid=2 SMLid=1 LMC=0 GidPrefix=0xfe80000000000000 LinkState=Active \
		PhysLinkState=LinkUp LinkWidthActive=4X 'LinkSpeedExtActive=25.78125 Gbps' \
		NeighborMTU=4096
	capture smpquery pkeys 2
	expect_output '0: 0xffff( 0x0000){7}'
	capture smpquery guidinfo 2
	expect_output "0: $(port_guid shca1) 0x0{16}"
	capture smpquery -C shca1 nodeinfo "$SWITCH_LID"
	expect_fields NodeType=Switch NumPorts=11 LocalPort=2
	capture smpquery switchinfo "$SWITCH_LID"
	expect_fields "LinearFdbTop=$SWITCH_LID"

	capture_failure smpquery portinfo "$SWITCH_LID" 12
	capture_failure smpquery -t 50 nodeinfo 4
	capture_failure smpquery -t 50 -D nodeinfo 0,1,4
}

# The tables are longer than one MAD, so they come by RMPP.
saquery_reads_records() {
	capture saquery -C shca1 NodeRecord
	expect_count 4 'NodeRecord dump'
	expect_fields "port_guid=$(port_guid shca2)" 'NodeDescription=shca2 software HCA'
	capture saquery -C shca1 LinkRecord
	expect_count 6 'LinkRecord dump'
	capture saquery -C shca1 --src-to-dst 2:3
	expect_count 1 'PathRecord dump'
	# Exactly 4096 bytes, and exactly 100 Gb/s
	expect_fields slid=2 dlid=3 pkey=0xFFFF mtu=0x85 rate=0x90
	capture saquery -C shca1 -g
	expect_fields MGID=ff12:401b:ffff::ffff:ffff Mlid=0xC000
}

ibping_is_answered() {
	serve_ibping shca1 2
	expect_pongs 2
	! answers_ibping 3 || abandon "LID 3 answers with no server"
}

# It checks the three HCAs' ports and all eleven of the switch, the spare ones too.
ibqueryerrors_finds_flap() {
	local clean='## Summary: 4 nodes checked, 0 bad nodes found'

	capture ibqueryerrors
	expect_output "$clean" '## +14 ports checked, 0 ports have errors beyond threshold'
	cut_link 2
	mend_link 2
	capture_failure ibqueryerrors --clear-errors
	expect_output '## Summary: 4 nodes checked, 2 bad nodes found' \
		'GUID .* port 3:.*\[LinkDownedCounter == 1\].*' \
		"GUID $(printf %#x "$(port_guid shca2)") port 1:.*\[LinkDownedCounter == 1\].*"
	capture ibqueryerrors
	expect_output "$clean"
}

subnet_check diagnostics/ibstat hcas=3 managed ibstat_describes_port
subnet_check diagnostics/ibnetdiscover hcas=3 managed ibnetdiscover_finds_all
subnet_check diagnostics/ibnetdiscover_without_opensm hcas=3 ibnetdiscover_finds_all
subnet_check diagnostics/iblinkinfo hcas=3 managed iblinkinfo_shows_links
subnet_check diagnostics/ibroute hcas=3 managed ibroute_shows_table
subnet_check diagnostics/ibtracert hcas=3 managed ibtracert_follows_path
subnet_check diagnostics/smpquery hcas=3 managed smpquery_reads_attributes
subnet_check diagnostics/saquery hcas=3 managed saquery_reads_records
subnet_check diagnostics/ibping hcas=3 managed ibping_is_answered
subnet_check diagnostics/ibqueryerrors hcas=3 managed ibqueryerrors_finds_flap
