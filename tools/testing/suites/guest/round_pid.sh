#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# round_pid.sh COMMAND...: run it with a process id that is a multiple of 256.
#
# UCX 1.18 aims the atomics of rc_mlx5 and dc_mlx5 at 8 * (id % 256) bytes past their
# target, for a key that takes that off again. Without DEVX it makes no such key.

LAST_PID=/proc/sys/kernel/ns_last_pid
MISSED=200

status=$MISSED
while ((status == MISSED)); do
	read -r last <$LAST_PID
	echo $((last | 255)) >$LAST_PID
	(
		((BASHPID % 256 == 0)) || exit $MISSED
		exec "$@"
	)
	status=$?
done
exit $status
