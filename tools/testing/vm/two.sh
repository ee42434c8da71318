#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# two.sh [COMMAND...]: like run.sh, but with a second guest at the other end of eth0. The run also
# fails if the second guest's kernel misbehaves.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

check_choice PEER "${PEER:-1}" 0 1
[[ ${KERNEL:-stock} == stock ]] || die "two guests need KERNEL=stock, which has a network driver"
private=$(mktemp -d)
export SHCA_SOCKET=$private/link

SHCA_GUEST=2 SHCA_INPUT=0 TIMEOUT=0 "$VM/run.sh" "$GUEST_TESTING/vm/guest/peer" --serve </dev/null >&2 &
second=$!
trap 'kill "$second" 2>/dev/null || true; rm -rf "$private"' EXIT
until [[ -S $SHCA_SOCKET ]]; do
	kill -0 "$second" 2>/dev/null || die "the second guest did not start"
	sleep 0.2
done

status=0
SHCA_GUEST=1 "$VM/run.sh" "$@" || status=$?
# Unless it crashed, the first guest has already told the second guest to shut down.
timeout 60 tail --pid="$second" -s 0.1 -f /dev/null >/dev/null || kill "$second"
wait "$second" || { say "the second guest failed" && ((status)); } || status=125
exit "$status"
