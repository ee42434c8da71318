# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2016 # the scripts in single quotes are for other shells
# The command shcactl check itself: its options, its reports, and which processes it covers.

# Two bugs that need no luck, and a note
A_BUG='./planted mtus_differ'
ANOTHER_BUG='./planted psn_behind'
A_NOTE='./planted closed_without_destroying'

# fifos NAME...
fifos() {
	rm -f "$@"
	mkfifo -m 666 "$@"
}

# await FIFO: wait until a command has written a line to it, which is left in $REPLY.
await() {
	read -r -t "$PAIR_SECONDS" <>"$1" || abandon "nothing came through $1"
}

# start_check NAME SCRIPT: in the background, with NAME.json and NAME.log. Leaves its id in $!.
start_check() {
	rm -f "$1.json"
	"${AS_NOBODY[@]}" shcactl check --json "$1.json" sh -c "$2" &>"$1.log" &
}

# finish_check PID NAME STATUS REASONS
finish_check() {
	local status=0

	wait "$1" || status=$?
	output=$(<"$2.log")
	((status == $3)) || abandon "the check ended with status $status, not $3:"$'\n'"$output"
	REPORT=$2.json expect_reasons "$4"
}

has_exit_statuses() {
	checked 0 true
	expect_output 'shcactl: the command opened no shca device, so nothing was checked'
	checked 3 sh -c "$A_BUG; exit 3"
	expect_report '.status == 3 and .command_status == 3 and .findings[0].reason == "mtu_mismatch"'
	checked $((128 + 9)) sh -c 'kill -KILL $$'
	checked 127 ./no_such_program
	expect_output 'shcactl: cannot run ./no_such_program: No such file or directory'
	checked 126 ./stale_cache.c
}

passes_input_and_options_on() {
	checked 0 --seed 18446744073709551615 sh -c 'read -r line; echo "$line $*"' sh --seed -h <<<word
	expect_output 'word --seed -h' 'shcactl: checking with --seed 18446744073709551615'
	checked 0 --seed 7 -- echo --json
	expect_report '.seed == 7 and .command == ["echo", "--json"]'
}

# A line that took several writes could be torn apart by the command's own output.
writes_whole_lines() {
	expect_status "$FOUND" strace -o writes -s 4096 -e trace=write -e signal=none shcactl check sh -c "$A_BUG"
	output=$(grep '^write(2, ' writes)
	expect_output 'write\(2, "shcactl: finding mtu_mismatch: .*'
	expect_count 0 '([^n]|[^\\]n)", [0-9]+\) += '
}

suppresses() {
	checked "$FOUND" --suppress mtu_mismatch sh -c "$A_BUG; $ANOTHER_BUG"
	expect_count 0 'finding mtu_mismatch'
	expect_output 'shcactl: 1 finding, 0 notes, 1 suppressed, .*'
	expect_report '.findings | map([.reason, .suppressed]) ==
		[["mtu_mismatch", true], ["psn_mismatch", false]]'
	checked 0 --fail-on-notes --suppress mtu-mismatch,objects_left --suppress psn_mismatch \
		sh -c "$A_BUG; $ANOTHER_BUG; $A_NOTE"
	expect_output 'shcactl: 0 findings, 0 notes, 3 suppressed, .*'
}

fails_on_notes() {
	checked 0 sh -c "$A_NOTE"
	expect_output 'shcactl: note objects_left: .*' 'shcactl: 0 findings, 1 note, .*'
	checked "$FOUND" --fail-on-notes sh -c "$A_NOTE"
	checked 0 --fail-on-notes ./planted send_in_init
	expect_output 'shcactl: failure call_refused: .*'
}

# The name ends in half of a UTF-8 character where the kernel cuts it to 15 bytes.
writes_valid_reports() {
	local name=$'<&"\'\\\e[2J\xff]]>\n\xc3\xa9' argument=$'\x01\xfe</testcase>\xef\xbf\xbe%s\xc3\xa9'

	cp planted "$name"
	ln -sf /bin/sh "sh$name"
	rm -f report.xml
	checked 5 --junit report.xml --suppress psn_mismatch "./sh$name" -c \
		'"./$0" mtus_differ; "./$0" psn_behind; "./$0" closed_without_destroying; exit 5' \
		"$name" "$argument"
	[[ $output != *$'\e'* ]] || abandon "a control character has reached the terminal: ${output@Q}"

	python3 - "$REPORT" report.xml <<-'EOF'
		import json, sys
		from xml.etree import ElementTree

		with open(sys.argv[1], encoding='utf-8') as file:
		    report = json.load(file)
		name = '<&"\'\\?[2J?]]>?'
		finding = report['findings'][0]
		assert report['command'][0] == f'./sh{name}é', report
		assert report['command'][-1] == '??</testcase>???%sé', report
		assert finding['process'] == name + '?', finding
		assert finding['file'].endswith(name + 'é'), finding
		assert finding['function'] == 'write_once' and finding['source'].endswith('queues.c'), finding
		assert (finding['operation'], finding['length']) == ('RDMA WRITE', 256), finding

		suite = ElementTree.parse(sys.argv[2]).getroot()
		cases = [(case.get('name'), case[0].tag) for case in suite.iter('testcase')]
		assert cases == [(report['command'][0], 'failure'), ('mtu_mismatch.1', 'failure'),
		                 ('psn_mismatch.2', 'skipped'), ('objects_left.3', 'system-out')], cases
		assert (suite.get('tests'), suite.get('failures')) == ('4', '2'), suite.attrib
		assert suite.find('properties/property').get('value') == str(report['seed'])
		failure = suite.findall('testcase/failure')[1]
		assert failure.get('message') == finding['sentence'] and finding['process'] in failure.text
	EOF
}

# The reason for an unknown key names the process that has destroyed the key.
cleans_names_in_sentences() {
	local name=$'\e[2J\xff'

	cp planted "$name"
	checked "$FOUND" "./$name" message_for_deregistered_receive
	expect_report 'any(.findings[].sentence; contains("which ?[2J?["))'
	iconv -f UTF-8 -t UTF-8 "$REPORT" >/dev/null
}

# Each command has its bug while the other check is running.
run_side_by_side() {
	local first second

	fifos started finished
	start_check first "read -r _ <started; $A_BUG; echo >finished"
	first=$!
	start_check second "$ANOTHER_BUG; echo >started; read -r _ <finished"
	second=$!
	finish_check $first first "$FOUND" mtu_mismatch
	finish_check $second second "$FOUND" psn_mismatch
}

# The daemon has its bug only after its parent has exited.
covers_a_daemon() {
	fifos orphaned finished
	checked "$FOUND" sh -c "(setsid sh -c 'read -r _ <orphaned; $A_BUG; echo >finished' &)
		echo >orphaned; read -r _ <finished"
	expect_reasons mtu_mismatch
}

leaves_a_lasting_daemon() {
	local daemon

	checked 0 sh -c 'setsid sleep 1000 >/dev/null 2>&1 & echo $! >daemon.pid'
	daemon=$(<daemon.pid)
	kill "$daemon"
	expect_output 'shcactl: the command has left processes running, .*'
}

# The process outside has the same user, and even the library.
ignores_other_processes() {
	local check

	fifos started finished
	start_check inside 'echo >started; read -r _ <finished'
	check=$!
	await started
	capture "${AS_NOBODY[@]}" env LD_PRELOAD=/usr/lib/shca/libshca-check.so \
		sh -c "$A_BUG && ./planted signalled_too_rarely"
	echo >finished
	finish_check $check inside 0 ''
	expect_output 'shcactl: the command opened no shca device.*'
}

forwards_signals() {
	local check

	fifos started
	start_check ended "$A_BUG; echo >started; exec sleep 1000"
	check=$!
	await started
	kill -TERM $check
	finish_check $check ended $((128 + 15)) mtu_mismatch
}

has_qp() {
	[[ $(rdma resource show qp) == *"pid $1 "* ]]
}

is_gone() {
	[[ ! -e /proc/$1/fd/0 ]] && ! has_qp "$1"
}

leaves_nothing_when_killed() {
	local check command files

	fifos started
	: >killed.log
	files=$(find /tmp /dev/shm /run -xdev | sort)
	"${AS_NOBODY[@]}" shcactl check sh -c 'echo $$ >started; exec ibv_rc_pingpong -d shca0' \
		&>killed.log &
	check=$!
	await started
	command=$REPLY
	eventually has_qp "$command"
	kill -KILL $check
	wait $check || true

	eventually is_gone "$command"
	diff - <(find /tmp /dev/shm /run -xdev | sort) <<<"$files"
	eventually rmmod shca
	modprobe shca
	chmod 666 /dev/infiniband/uverbs*
}

# A check must not look into a process that its user could not trace. Root may trace any.
reports_unchecked_processes() {
	install -m 2755 -g daemon planted setgid
	checked "$FOUND" ./setgid mtus_differ
	expect_report '.findings | length > 0 and all(.reason == "unchecked" and .pid == null)'

	expect_status "$FOUND" shcactl check --json "$REPORT" "${AS_NOBODY[@]}" ./setgid mtus_differ
	expect_reasons mtu_mismatch
}

refuses_mistakes() {
	local status message arguments

	while IFS='|' read -r status message arguments; do
		# shellcheck disable=SC2086 # they are to be split
		expect_status "$status" "${AS_NOBODY[@]}" shcactl check $arguments
		[[ $output == *"$message"* ]] || abandon "'$arguments' does not say \"$message\": $output"
	done <<-EOF
		2|a command to check is needed|
		2|a command to check is needed|--seed 1 --
		2|'--quickly' is not an option of check|--quickly touch ran
		2|--seed needs a value|--seed
		2|--seed is 'touch'|--seed touch ran
		2|--seed is '-1'|--seed -1 touch ran
		2|--seed is '18446744073709551616'|--seed 18446744073709551616 touch ran
		2|'typo' is no finding|--suppress small_cq,typo touch ran
		2|    buffer_changed|--suppress , touch ran
		1|cannot write /nowhere/file|--json /nowhere/file touch ran
		1|cannot write /nowhere/file|--junit /nowhere/file touch ran
		1|No space left on device|--json /dev/full true
	EOF
	[[ ! -e ran ]] || abandon "the command has run"
}

check_test command/statuses has_exit_statuses
check_test command/arguments passes_input_and_options_on
check_test command/whole_lines writes_whole_lines
check_test command/suppress suppresses
check_test command/fail_on_notes fails_on_notes
check_test command/reports writes_valid_reports
check_test command/names_in_sentences cleans_names_in_sentences
check_test command/side_by_side run_side_by_side
check_test command/daemon covers_a_daemon
check_test command/lasting_daemon leaves_a_lasting_daemon
check_test command/outsider ignores_other_processes
check_test command/sigterm forwards_signals
check_test command/sigkill leaves_nothing_when_killed
check_test command/unchecked reports_unchecked_processes
check_test command/mistakes refuses_mistakes
