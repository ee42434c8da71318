# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the scripts that run in a guest share.

set -euo pipefail

TRACING=/sys/kernel/tracing
# shellcheck disable=SC2034 # for the scripts that source this one
DOORBELL_MODES=(auto trap poll)

# reload_module [PARAMETER...]
reload_module() {
	[[ ! -e /sys/module/shca ]] || rmmod shca || return
	modprobe shca "$@"
}

# first_lines HEADING: of the standard input, if it has any.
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

# Unlike what "shcactl why" reads, the trace can be emptied before each test.
show_reasons() {
	awk '/shca_reason:/' $TRACING/trace | first_lines 'shca: reasons in the trace:'
}
