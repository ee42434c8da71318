# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Helpers shared by the scripts that run in a guest.

set -euo pipefail

TRACING=/sys/kernel/tracing
# shellcheck disable=SC2034 # for the scripts that source this one
DOORBELL_MODES=(auto trap poll)

# reload_module [PARAMETER...]
reload_module() {
	[[ ! -e /sys/module/shca ]] || rmmod shca || return
	modprobe shca "$@"
}

# doze SECONDS: sleep without starting a program, which would disturb measurements under emulation.
doze() {
	[[ -p /tmp/silence ]] || mkfifo /tmp/silence
	read -r -t "$1" <>/tmp/silence || true
}

# first_lines HEADING: print HEADING and up to 40 lines of standard input, unless it is empty.
first_lines() {
	awk -v heading="$1" '{
		if (!count++)
			print heading
		if (count <= 40)
			print
	} END {
		if (count > 40)
			print "... and " count - 40 " more"
	}'
}

# Read the trace, because unlike the journal of "shcactl why" it survives a reload of the module.
show_reasons() {
	awk '/shca_reason:/' $TRACING/trace | first_lines 'shca: reasons in the trace:'
}
