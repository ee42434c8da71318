#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# two.sh [COMMAND...]: like run.sh, but with a second guest at the other end of eth0. The run also
# fails if the second guest's kernel misbehaves.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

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

SHCA_GUEST=1 env --default-signal=INT,QUIT "$VM/run.sh" "$@" <&0 &
first=$! status=0
for name in "${FORWARDED_SIGNALS[@]}"; do
	# shellcheck disable=SC2064 # the name is to be expanded now
	trap "kill -s $name $first || true" "$name"
done
# A signal interrupts the wait.
while [[ -e /proc/$first ]]; do wait $first || true; done
wait $first || status=$?
# Unless it crashed, the first guest has already told the second guest to shut down.
timeout 60 tail --pid="$second" -s 0.1 -f /dev/null >/dev/null || kill "$second"
wait "$second" || { say "the second guest failed" && ((status)); } || status=125
exit "$status"
