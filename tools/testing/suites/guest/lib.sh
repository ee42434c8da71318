# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the suites share in a guest.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/vm/guest/pair.sh
. /run/shca/testing/vm/guest/pair.sh
# shellcheck source=tools/testing/suites/ktap.sh
. /run/shca/testing/suites/ktap.sh

# Name the test in the kernel log, where a report will then follow its cause.
mark_log() {
	echo "test $1" >/dev/kmsg
}

# Give up on the current check, saying why.
abandon() {
	echo "$*"
	show_reasons
	exit 1
}

# expect_line TEXT PATTERN
expect_line() {
	grep -qE "^\s*$2\s*\$" <<<"$1" || abandon "no line matches '$2' in:"$'\n'"$1"
}

# cm_listens [link DEVICE]: whether an rdma_cm server is ready for its client.
cm_listens() {
	[[ $(rdma resource show cm_id "$@") == *'state LISTEN'* ]]
}

# run_marked NAME COMMAND...
run_marked() {
	mark_log "$1"
	: >$TRACING/trace
	"${@:2}"
}

# guest_check NAME COMMAND...: a check that starts with an empty trace.
guest_check() {
	check "$1" run_marked "$@"
}

# Have the module loaded in that mode, with the default number of HCAs.
use_doorbell() {
	local parameters=/sys/module/shca/parameters

	[[ -e $parameters && $(<$parameters/doorbell) == "$1" && $(<$parameters/hcas) == 2 ]] && return
	reload_module doorbell="$1"
	[[ $(<$parameters/doorbell) == "$1" ]] || abandon "the doorbell parameter does not read $1"
}
