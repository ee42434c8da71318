# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The fault rules of shcactl check, and shcactl reset.

# check_as_nobody STATUS ARGUMENT...: shcactl check must end with STATUS.
check_as_nobody() {
	local status=0

	chmod 666 /dev/infiniband/uverbs*
	install failover /tmp/failover
	output=$(timeout "$PAIR_SECONDS" "${AS_NOBODY[@]}" shcactl check "${@:2}" 2>&1) || status=$?
	((status == $1)) || abandon "the check ended with status $status:"$'\n'"$output"
}

has_rules() {
	[[ $(shcactl fault) ]]
}

has_no_rules() {
	! has_rules
}

rules_need_no_privilege() {
	local rules=() i

	check_as_nobody 1 --fault 'request --nth 41 --status retry-exc --executed' \
		/tmp/failover shca0 shca1 shca1
	expect_output 'failover: the counter is 101, not 100'
	check_as_nobody 1 --fault 'command --command reg_mr --after 1 --status limit' \
		/tmp/failover shca0 shca1
	expect_output 'failover: cannot get a region: Cannot allocate memory'
	check_as_nobody 1 --fault 'command --command open_device' /tmp/failover shca0 shca1
	expect_count 1 'failover: cannot get shca0'

	for i in {1..17}; do
		rules+=(--fault "drop --nth $i")
	done
	check_as_nobody 1 "${rules[@]}" true
	expect_output 'shcactl: there are 16 rules already'
	# No shell sees a rule.
	check_as_nobody 2 --fault 'drop;true' true
	eventually has_no_rules
}

an_idle_rule_fails_the_run() {
	check_as_nobody 66 --json /tmp/idle.json --junit /tmp/idle.xml --fault 'drop --nth 1' \
		--fault 'request --nth 101' --fault 'port-down --device shca2' /tmp/failover shca0 shca1
	expect_count 2 '^shcactl: finding fault_not_fired$'
	expect_output 'fault rule 2 \(request .* --nth 101\) fired for 0 of 100 matching events'
	jq -e '.status == 66 and .command_status == 0 and (.faults | map(.hits)) == [1, 0, 0] and
		(.findings | map(select(.reason == "fault_not_fired")) | length) == 2' /tmp/idle.json
	output=$(</tmp/idle.xml)
	expect_count 1 'failures="2"'
	expect_count 2 '<failure message="fault rule [23] '
}

rules_are_private_and_die_with_shcactl() {
	local checker

	"${AS_NOBODY[@]}" shcactl check --fault 'port-down --device shca1' --fault command \
		--fault 'fatal --device shca0' --fault drop sleep infinity &
	checker=$!
	eventually grep_rules '^4: drop .* in check [0-9]+$'

	capture ./failover shca0 shca1
	capture ibv_devinfo
	expect_count 2 PORT_ACTIVE
	expect_json 'map(.hits) == [0, 0, 0, 0]' fault
	capture "${AS_NOBODY[@]}" shcactl fault
	expect_count 0 .
	capture unshare --net shcactl fault clear
	capture unshare --net shcactl fault
	expect_count 0 .
	capture shcactl fault clear 2
	expect_json 'map(.rule) == [1, 3, 4]' fault

	kill -KILL $checker
	eventually has_no_rules
}

grep_rules() {
	grep -qE "$1" <<<"$(shcactl fault)"
}

an_outage_can_begin_at_once() {
	check_as_nobody 0 --fault 'port-down --device shca1' ibv_devinfo
	expect_count 1 PORT_DOWN
	expect_count 2 PORT_ACTIVE
	check_as_nobody 0 --fault 'port-down --device shca1' /tmp/failover shca0 shca1 shca2
	expect_output 'shca1: transport retry counter exceeded after step 0' 'shca2: success after step 100'
}

reset_clears_rules_and_delays() {
	capture shcactl delay shca1 250
	capture shcactl fault fatal --device shca0
	capture shcactl fault
	expect_count 2 .
	expect_output 'shca1 delays every send work request by 250 microseconds'
	expect_json 'map(.kind) == ["fatal"]' fault

	capture unshare --net shcactl reset
	capture shcactl fault
	expect_count 2 .
	capture shcactl reset
	expect_json 'length == 0' fault
	expect_json 'length == 0' why
	expect_json 'all(.state == "ACTIVE" and .delay_us == 0)' status
}

control_check faults/unprivileged '' rules_need_no_privilege
control_check faults/never_fired hcas=3 an_idle_rule_fails_the_run
control_check faults/private '' rules_are_private_and_die_with_shcactl
control_check faults/outage hcas=3 an_outage_can_begin_at_once
control_check faults/reset ports=2 reset_clears_rules_and_delays
