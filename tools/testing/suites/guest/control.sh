#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl, in a directory with the examples and the manual's walk-throughs.

# shellcheck source=tools/testing/suites/guest/subnet/lib.sh
. "$(dirname "$0")/subnet/lib.sh"

AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# expect_json FILTER COMMAND...: the filter is true of the list of the command's records.
expect_json() {
	capture shcactl "${@:2}" --json
	jq -es "$1" <<<"$output" >/dev/null || abandon "'$1' is not true of:"$'\n'"$output"
}

# In a literal block of the section, "# " begins a command, and "..." in its output is anything.
walk_through() {
	local line expected='' command=''

	while IFS= read -r line; do
		if [[ $line != '# '* ]]; then
			expected+=${line//.../*}$'\n'
			continue
		fi
		output=$(eval "$command" 2>&1) || true
		expected=${expected//[/\\[}
		# shellcheck disable=SC2053 # it is a pattern
		[[ $output == ${expected%$'\n'} ]] || abandon "'$command' printed:"$'\n'"$output"
		command=${line#'# '} expected=
	done < <(awk -v title="$1" '/^[^ ]/ && $0 == title { on = 1; getline; next }
		/^===/ { on = 0 } on && sub(/^    /, ""); END { print "# " }' walkthroughs.rst)
	[[ $output ]] || abandon "the manual has no section '$1'"
}

users_see_their_own_failures() {
	install stale_rkey /tmp/$'stale\e[2J'
	chmod 666 /dev/infiniband/uverbs*
	capture_failure ./stale_rkey
	capture_failure "${AS_NOBODY[@]}" /tmp/$'stale\e[2J'

	capture "${AS_NOBODY[@]}" shcactl why
	expect_count 2 .
	expect_count 1 '^[0-9:.]{15} failure  stale\?\[2J\[[0-9]+\] shca1: .* stale\?\[2J\[[0-9]+\] dereg'
	expect_count 1 '^  then stale\?\[2J\[[0-9]+\] shca0: nak_access '
	expect_json 'map(.user) == [0, 0, 65534, 65534] and map(.sequence) == [1, 2, 3, 4]' why
	expect_json '.[0] | .process == "stale_rkey" and .device == "shca1" and .object == "qp" and
		.number > 1 and .syndrome == 24 and (.time_ns / 1e9 - now | fabs) < 60' why
	expect_json 'map(.cause) == [null, 1, null, 3] and all(.severity == "failure")' why

	capture "${AS_NOBODY[@]}" shcactl why --clear
	expect_json 'map(.user) == [0, 0]' why
	capture_failure "${AS_NOBODY[@]}" /tmp/$'stale\e[2J'
	expect_json 'map(.sequence) == [1, 2, 5, 6]' why
	capture shcactl why --clear
	expect_json 'length == 0' why
	expect_json 'map(.failures) == [3, 3]' status
}

selects_failures() {
	local between pid

	capture_failure ./stale_rkey
	between=$(date +%s.%N)
	capture ./devx_send shca1
	expect_json 'map(.reason) == ["cmd_field"]' why --since "@$between"
	expect_json 'map(.reason) == ["cmd_field"]' why --since "$(date -d "@$between" +%T.%N)"
	expect_json 'length == 3' why --since 1h --severity drop --severity failure
	pid=$(jq -s '.[0].pid' <<<"$output")
	expect_json 'map(.reason) == ["rkey_unknown", "nak_access"]' why --pid "$pid"
	expect_json 'length == 0' why --since 0s
	expect_json 'length == 0' why --severity drop
	refused 'initial PID namespace' unshare --pid --fork shcactl why --pid 1
}

# rping's client gets as far as resolving its route, because its own port has the loopback address.
names_the_missing_subnet_manager() {
	local advice

	advice="no subnet manager is running, .*opensm --daemon --guid $(port_guid shca0)"
	modprobe rdma_ucm
	capture shcactl why
	expect_output "shcactl: .*$advice"
	capture_failure rping -c -a 127.0.0.1 -C 1
	capture shcactl why
	expect_output ".* failure +rping\[[0-9]+\] shca0: no_sm .*$advice"

	start_opensm shca0
	kill "$opensm"
	wait "$opensm"
	capture_failure rping -c -a 127.0.0.1 -C 1
	capture shcactl why
	expect_output ".* no_sm .*the subnet manager has exited.* --guid $(port_guid shca0).*"
}

opensm_starts_without_failures() {
	expect_json 'map(.failures) == [0, 0]' status
	expect_json 'all(.severity == "harmless")' why
}

follows() {
	background /tmp/why.log shcactl why --follow
	capture_failure ./stale_rkey
	await_line /tmp/why.log nak_access
	capture ./devx_send shca1
	await_line /tmp/why.log cmd_field
	output=$(</tmp/why.log)
	expect_count 3 .
}

explains_without_the_module() {
	local byte

	rmmod shca
	expect_json '.[0] | .syndrome == 27 and .reason == "rkey_bounds"' why RKEY_BOUNDS
	capture shcactl why 27
	expect_output 'rkey_bounds \(0x1b\): The range is not wholly inside the remote key\.'
	expect_json '.[0] | .vendor_err == 249 and (.meaning | test("flushed"))' why --vendor 0xf9
	for byte in 0x81 129; do
		capture shcactl why --vendor $byte
		expect_output 'vendor_err 0x81 \(129\): Transport retry counter exceeded\..*'
	done
	capture shcactl why 0x52
	expect_count 1 'use --vendor 0x52$'
	expect_count 1 '^wrong_icrc \(0x52\): '
	capture_failure shcactl status
	expect_output 'shcactl: the module shca is not loaded'
}

adds_and_deletes() {
	capture shcactl add
	expect_output shca2
	expect_traffic shca0 shca2
	capture_failure shcactl add
	expect_output 'shcactl: the switch is full; see the parameter spare'

	capture shcactl fault drop --device shca1
	rdma dev set shca1 name mlx5_0
	capture shcactl status
	expect_output "shca1 +1 +ACTIVE +2 +- +$(node_guid mlx5_0) +0 +0 +\(now mlx5_0\)" 'Fault rules: 1;.*'
	capture shcactl del mlx5_0
	expect_json 'map(.device) == ["shca0", "shca2"] and map(.lid) == [1, 3]' status
	expect_json 'length == 0' fault
	expect_json '.[0].device == "shca1"' add
	expect_traffic shca1 shca2
}

opensm_finds_a_new_adapter() {
	capture shcactl add
	eventually port_reads shca2 state '4: ACTIVE'
	expect_traffic shca0 shca2
	expect_json 'all(.sm_lid == 1)' status
	expect_json 'any(.object == "qp" and .state == "rts")' dump --lid 2
}

dump_sends_from_no_other_device() {
	modprobe rdma_rxe
	rdma link add other type rxe netdev lo
	refused "'other' is no shca device" shcactl dump --device other --lid 2
	capture shcactl dump --lid 2
	rmmod shca
	refused 'no shca device has an active' shcactl dump --lid 2
	rdma link delete other
	rmmod rdma_rxe
}

# refused MESSAGE COMMAND...
refused() {
	capture_failure "${@:2}"
	[[ $output == *"$1"* ]] || abandon "'${*:2}' does not say \"$1\":"$'\n'"$output"
}

mistakes_are_named_and_change_nothing() {
	local before message arguments

	capture shcactl fault rnr --device shca1 --qp 0x77
	echo kept >/tmp/kept
	before=$(shcactl status && shcactl fault)
	while IFS='|' read -r message arguments; do
		# shellcheck disable=SC2086 # they are to be split
		refused "$message" shcactl $arguments
	done <<-EOF
		'falut' is not a command|falut drop
		'dorp', but must be one of: command request|fault dorp
		'--presently' is not an option of fault|fault drop --presently
		--percent is '101'|fault drop --percent 101
		--percent is '5x'|fault drop --percent 5x
		--nth is '0'|fault drop --nth 0
		--nth is '-1'|fault drop --nth -1
		--seed is '99999999999999999999'|fault drop --seed 99999999999999999999
		--nth needs a value|fault drop --nth
		either an nth or a share|fault drop --nth 1 --percent 1
		'limit', but must be one of: loc-len|fault request --status limit
		status 200 is not from 1 to 34|fault request --status 200
		--opcode is 'rite'|fault request --opcode rite
		'CREATE_PQ' is no command|fault command --command CREATE_PQ
		The verbs are:|fault command --command reg_rm
		 CREATE_MKEY|fault command --command reg_rm
		the end of --nth is '2'|fault drop --nth 3-2
		the end of --nth is ''|fault drop --nth 3-
		either an nth or an after|fault drop --nth 3 --after 1
		takes no range|fault fatal --device shca0 --nth 3-4
		takes no executed|fault receive --executed
		'dorp', but must be one of|check --fault dorp true
		'clear', but must be one of|check --fault clear true
		'--help' is not an option of a rule|check --fault --help true
		'--qq' is not an option of fault|check --fault --qq true
		needs a kind of fault|check --fault --executed true
		needs a device|check --fault fatal true
		takes no status|fault drop --status rem-op
		needs a delay|fault delay
		needs a device|fault drop --qp 0x10
		needs a device|fault fatal
		--cq does not go with drop|fault drop --device shca0 --cq 1
		port 2 is not from 1 to 1|fault port-down --device shca0 --port 2
		'shca9' is no shca device|fault fatal --device shca9
		unexpected argument 'shca0'|fault fatal shca0
		there is no rule 99|fault clear 99
		the rule is 'all'|fault clear all
		need a kind of fault|fault clear --device shca0
		'shca9' is no shca device|del shca9
		is too long for a name|del $(printf 'x%.0s' {1..2000})
		a device is needed|del
		unexpected argument 'shca1'|del shca0 shca1
		unexpected argument 'shca5'|add shca5
		the delay is '1ms'|delay shca0 1ms
		'0x93' is no syndrome|why 0x93
		vendor_err needs --vendor|why 0x81
		vendor_err 0x58 (88) is not known|why --vendor 88
		--vendor is 'f9'|why --vendor f9
		--vendor is '256'|why --vendor 256
		--vendor needs a value|why --vendor
		--vendor does not go with '--follow'|why --vendor 0x81 --follow
		--vendor does not go with 'flushed'|why flushed --vendor 0x81
		--since is '5'|why --since 5
		--since is '12:00:61'|why --since 12:00:61
		--pid is '0'|why --pid 0
		'fatal', but must be one of: failure|why --severity fatal
		--clear does not go with '--pid'|why --clear --pid 1
		--since does not go with 'flushed'|why flushed --since 1s
		--count is 'few'|capture /tmp/kept --count few
		cannot write '/nowhere/file'|capture /nowhere/file
	EOF
	for arguments in add 'del shca0' 'delay shca0 1' 'fault drop' 'fault clear' reset 'capture /tmp/kept'; do
		# shellcheck disable=SC2086 # likewise
		refused CAP_NET_ADMIN "${AS_NOBODY[@]}" shcactl $arguments
	done
	[[ $("${AS_NOBODY[@]}" shcactl status && shcactl fault) == "$before" && $(</tmp/kept) == kept ]]
}

# completes 'WORD...' EXPECTED
completes() {
	read -r -a COMP_WORDS <<<"shcactl $1"
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_shcactl shcactl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	[[ ${COMPREPLY[*]} == "$2" ]] || abandon "'$1' completes to '${COMPREPLY[*]}', not to '$2'"
}

help_completion_and_man_page_agree() {
	local command word

	# shellcheck source=tools/shca/completion.sh
	. /usr/share/bash-completion/completions/shcactl
	[[ $(shcactl --version) == "shcactl $(</sys/module/shca/version)" ]]
	completes de 'del delay'
	completes 'fault c' 'clear command corrupt cq-overrun cm-reject cm-timeout'
	completes 'fault command --command reg' reg_mr
	completes 'check --fault cm' 'cm-reject cm-timeout'
	completes 'fault drop --s' '--srq --status --seed'
	completes 'why --severity f' 'failure finding'
	completes 'fault drop --device s' 'shca0 shca1'

	for command in $(shcactl --help | awk '/^  [a-z]/ { print $1 }'); do
		capture shcactl "$command" --help
		for word in "$command" $(awk '/^  [-a-z]/ { sub(/^-/, "", $1); print $1 }' <<<"$output"); do
			grep -qE "^\.(It )?(Cm|Fl).* $word( |\$)" /usr/share/man/man8/shcactl.8 ||
				abandon "the man page lacks $word"
		done
	done
}

programs_link_with_the_installed_library() {
	gcc -x c - -o /tmp/native -lshca -libverbs <<-EOF
		#include <shca.h>
		int main(void)
		{
			struct shca_negotiate_resp agreed;

			return shca_negotiate(ibv_open_device(*ibv_get_device_list(NULL)), &agreed);
		}
	EOF
	/tmp/native
}

# record NAME COMMAND...: leaves NAME.pcap for tshark.
record() {
	local recorder

	background /tmp/capture.log shcactl capture "$1.pcap"
	recorder=$!
	await_line /tmp/capture.log capturing
	"${@:2}"
	pkill -TERM -P $recorder
	finish $recorder /tmp/capture.log
	expect_output 'shcactl: [1-9][0-9]* packets'
}

ping_pongs() {
	exchange rc shca0 shca1 -n 10 -m 1024 -s 3001
	exchange ud shca0 shca1 -n 10 -s 1000 -g 0
}

one_sided() {
	run_pair shca0 shca1 ib_write_bw -F -n 5 -s 10000 && run_pair shca0 shca1 ib_read_bw -F -n 5 -s 10000 &&
		run_pair shca0 shca1 ib_atomic_bw -F -n 5 && return
	abandon "$(show_pair)"
}

# A WRITE of 8 bytes and its NAK, each after the 32 bytes that pcap and ERF give a packet
streams() {
	local recorder

	: >/tmp/capture.log
	timeout $PAIR_SECONDS shcactl capture - --count 2 2>/tmp/capture.log >/tmp/stream &
	recorder=$!
	await_line /tmp/capture.log capturing
	capture_failure ./stale_rkey
	finish $recorder /tmp/capture.log
	expect_number "the stream's size" "$(stat -c %s /tmp/stream)" $((24 + 32 + 50 + 32 + 30))
}

# control_check NAME 'PARAMETER...' COMMAND...
control_check() {
	guest_check "control/$1" tidily on_new_fabric "${@:2}"
}

control_check manual/bad_rkey '' walk_through 'Finding a bad rkey'
control_check manual/failover '' walk_through 'Testing a failover path'
control_check manual/devx '' walk_through 'Debugging a refused DEVX command'
control_check why/own_failures '' users_see_their_own_failures
control_check why/selection '' selects_failures
control_check why/no_subnet_manager '' names_the_missing_subnet_manager
control_check why/clean_opensm '' managed opensm_starts_without_failures
control_check why/follow '' follows
control_check why/syndrome '' explains_without_the_module
control_check add_and_del spare=1 adds_and_deletes
control_check add_under_opensm '' managed opensm_finds_a_new_adapter
control_check dump_beside_others '' dump_sends_from_no_other_device
control_check mistakes '' mistakes_are_named_and_change_nothing
control_check help '' help_completion_and_man_page_agree
control_check libshca '' programs_link_with_the_installed_library
control_check capture/stream '' streams
control_check capture/pingpong/tshark_input '' record pingpong ping_pongs
control_check capture/perftest/tshark_input '' record perftest one_sided
control_check capture/opensm/tshark_input '' record opensm start_opensm shca0
# shellcheck source=tools/testing/suites/guest/control/faults.sh
. "$(dirname "$0")/control/faults.sh"
# shellcheck source=tools/testing/suites/guest/control/namespaces.sh
. "$(dirname "$0")/control/namespaces.sh"
# shellcheck source=tools/testing/suites/guest/control/pci.sh
. "$(dirname "$0")/control/pci.sh"
run_plan
