# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the suites share on the host.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"
# shellcheck source=tools/testing/suites/report.sh
. "$TESTING/suites/report.sh"

# A suite that wants opensm and IPoIB from the start sets this itself.
export SUBNET=0

# in_guest stock|debug PROGRAM [ARGUMENT...]: run a program of suites/guest.
in_guest() {
	KERNEL=$1 PARAMS='' TIMEOUT=${TIMEOUT:-1800} \
		"$VM/run.sh" env TEST="${TEST-}" "$GUEST_TESTING/suites/guest/$2" "${@:3}"
}
