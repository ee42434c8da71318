#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# In a guest: show stock programs finding the HCAs and moving data between them,
# then the DEVX example, which is in the current directory.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/vm/guest/pair.sh
. /run/shca/testing/vm/guest/pair.sh

# show TITLE LINES PROGRAM [OPTION...]: run a pair, and print the client's lines
# that match the pattern LINES.
show() {
	local title=$1 lines=$2
	shift 2

	printf '\n# %s\n$ %s -d shca0 &\n$ %s -d shca1 localhost\n' "$title" "$*" "$*"
	run_pair shca0 shca1 "$@" || {
		show_pair
		exit 1
	}
	grep -E "$lines" $CLIENT_LOG
}

printf '\n# Linux %s, with shca loaded and no adapter\n$ ibv_devinfo\n' "$(uname -r)"
ibv_devinfo | grep -E 'hca_id|transport|node_guid|board_id|port:|state|active_mtu|port_lid|link_layer'

report='#bytes|^ *[0-9]+ '
show 'Send and receive, with the data checked' 'address|seconds' ibv_rc_pingpong -c
show 'RDMA write bandwidth' "$report" ib_write_bw -F -s 65536
show 'Send latency' "$report" ib_send_lat -F -s 8

printf '\n# Raw device commands: tools/shca/examples/devx_send.c\n$ devx_send shca0\n'
: >$TRACING/trace
./devx_send shca0
printf '\n# Why the device refused\n$ grep -o "shca0: .*" %s\n' $TRACING/trace
grep -o 'shca0: .*' $TRACING/trace

printf '\nTo run a program of your own: ./shca-vm PROGRAM\n'
