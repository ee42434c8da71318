# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# opensm takes the subnet over, and osmtest examines its administrator.
# shellcheck disable=SC2034,SC2154 # the functions of lib.sh set and read these variables

# expect_master LID: every port knows that manager and is active.
expect_master() {
	local device

	for device in /sys/class/infiniband/*; do
		eventually port_reads "${device##*/}" sm_lid "$(printf %#x "$1")"
		eventually port_reads "${device##*/}" state '4: ACTIVE'
	done
	capture sminfo
	expect_output "sminfo: sm lid $1 .* state 3 SMINFO_MASTER"
}

keeps_preset_lids() {
	local hcas=$1 i

	expect_master 1
	for ((i = 0; i < hcas; i++)); do
		expect_number "the LID of shca$i" "$(port_value shca$i lid)" $((i + 1))
	done
	capture saquery NodeRecord
	expect_count "$hcas" 'node_type\.+Channel Adapter'
	expect_count 1 'node_type\.+Switch'
	capture iblinkinfo --switches-only
	expect_count "$hcas" 'Active/ +LinkUp'
	expect_traffic shca0 "shca$((hcas - 1))"
}

survives_restart() {
	start_opensm shca0
	watch_events shca1
	start_pair shca1 shca0 ib_write_bw -F -D 100
	eventually has_sent shca0 1000000

	kill "$opensm"
	wait "$opensm"
	expect_clean_log shca0
	start_opensm shca0
	expect_master 1
	await_event shca1 CLIENT_REREGISTER
	expect_clean_log shca0

	eventually has_sent shca0 $(($(port_bytes shca0 xmit) + 1000000))
	! grep -E 'PORT_ERR|LID_CHANGE' /tmp/events.shca1 || abandon "the restart disturbed the port"
}

is_standby() {
	[[ $(sminfo "$1" 2>&1) == *SMINFO_STANDBY ]]
}

hands_over_and_back() {
	# By default a standby notices a dead master after 40 s.
	printf '%s\n' 'sminfo_polling_timeout 1000' 'polling_retry_number 2' >/tmp/opensm.conf
	start_opensm shca0 --config /tmp/opensm.conf --priority 1
	watch_events shca2
	# One that starts with the higher priority can take over before its own trap
	# has been answered, and then logs that nobody did.
	echo 'sm_priority 0' >/tmp/second.conf
	launch_opensm shca1 --config /tmp/second.conf
	eventually is_standby 2
	echo 'sm_priority 9' >/tmp/second.conf
	kill -HUP "$opensm"
	expect_master 2
	await_event shca2 SM_CHANGE
	capture sminfo 1
	expect_output 'sminfo: sm lid 1 .* priority 1 state 2 SMINFO_STANDBY'
	expect_clean_log shca0
	expect_clean_log shca1

	kill "$opensm"
	expect_master 1
	expect_traffic shca1 shca2
}

# osmtest_flow LETTER TITLE: from the HCA that the manager is not on.
osmtest_flow() {
	capture osmtest --guid "$(port_guid shca1)" --inventory /tmp/inventory --flow "$1"
	expect_output "OSMTEST: TEST \"$2\" PASS"
}

# Its bad requests are errors in opensm's log.
passes_osmtest() {
	start_opensm shca0
	osmtest_flow c 'Create Inventory'
	output=$(</tmp/inventory)
	expect_count 3 '^DEFINE_NODE'
	osmtest_flow v 'Validate Inventory'
	osmtest_flow a 'All Validations'
}

subnet_check opensm/2_hcas hcas=2 managed keeps_preset_lids 2
subnet_check opensm/64_hcas hcas=64 managed keeps_preset_lids 64
subnet_check opensm/restart hcas=2 survives_restart
subnet_check opensm/handover hcas=3 hands_over_and_back
subnet_check opensm/osmtest hcas=2 passes_osmtest
