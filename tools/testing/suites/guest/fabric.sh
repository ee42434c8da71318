# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the suites that need a managed subnet share.

# shellcheck source=tools/testing/suites/guest/lib.sh
. /run/shca/testing/suites/guest/lib.sh
# shellcheck source=tools/testing/vm/guest/subnet.sh
. /run/shca/testing/vm/guest/subnet.sh

SWITCH_LID=255

# capture COMMAND...: it must succeed. What it printed is left in $output.
capture() {
	output=$(timeout $PAIR_SECONDS "$@" 2>&1) || abandon "'$*' ended with status $?:"$'\n'"$output"
}

capture_failure() {
	! output=$(timeout $PAIR_SECONDS "$@" 2>&1) || abandon "'$*' succeeded:"$'\n'"$output"
}

# expect_status STATUS COMMAND...: what the command printed is left in $output.
expect_status() {
	local status=0

	output=$(timeout $PAIR_SECONDS "${@:2}" 2>&1) || status=$?
	((status == $1)) || abandon "'${*:2}' ended with status $status, not $1:"$'\n'"$output"
}

# expect_output PATTERN...: each matches a whole line of $output.
expect_output() {
	local pattern

	for pattern; do
		expect_line "$output" "$pattern"
	done
}

# expect_count NUMBER PATTERN: that many lines of $output contain a match.
expect_count() {
	local count

	count=$(grep -cE "$2" <<<"$output") || true
	((count == $1)) || abandon "$count lines match '$2', not $1, in:"$'\n'"$output"
}

# expect_number WHAT VALUE LEAST [MOST]
expect_number() {
	(($2 >= $3 && $2 <= ${4:-$3})) || abandon "$1 is $2, not $3${4:+ to $4}"
}

# background LOG COMMAND...: leaves the process id in $!.
background() {
	: >"$1"
	timeout $PAIR_SECONDS stdbuf -oL "${@:2}" &>>"$1" &
}

# finish PID LOG: the background program must succeed. LOG is left in $output.
finish() {
	local status=0

	wait "$1" || status=$?
	output=$(<"$2")
	((status == 0)) || abandon "the program behind $2 ended with status $status:"$'\n'"$output"
}

# await_line LOG PATTERN
await_line() {
	eventually grep -qE "$2" "$1" || abandon "$(tail -n 30 "$1")"
}

# "timeout" leads a process group, and other jobs do not.
end_jobs() {
	local pid

	for pid in $(jobs -p); do
		kill -KILL -- "-$pid" || kill -KILL "$pid" || true
		wait "$pid" || true
	done 2>/dev/null
}

# tidily COMMAND...: say which step failed, and leave no program running.
tidily() {
	set -E
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
	trap end_jobs EXIT
	"$@"
}

# port_value DEVICE FILE [PORT]
port_value() {
	echo "$(<"/sys/class/infiniband/$1/ports/${3:-1}/$2")"
}

# port_reads DEVICE FILE VALUE [PORT]
port_reads() {
	[[ $(port_value "$1" "$2" "${4-}") == "$3" ]]
}

# port_bytes DEVICE xmit|rcv [PORT]: the counters are in words of four bytes.
port_bytes() {
	echo $((4 * $(port_value "$1" "counters/port_$2_data" "${3-}")))
}

# has_sent DEVICE BYTES
has_sent() {
	(($(port_bytes "$1" xmit) > $2))
}

# cut_link N: disable the switch's port to the one-port HCA shcaN.
cut_link() {
	capture ibportstate $SWITCH_LID $(($1 + 1)) disable
	eventually port_reads "shca$1" state '1: DOWN'
}

# mend_link N: returns when the port is active again.
mend_link() {
	capture ibportstate $SWITCH_LID $(($1 + 1)) enable
	eventually port_reads "shca$1" state '4: ACTIVE'
}
