#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shcactl cluster, for an ordinary user, with the programs of the current directory.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"

# Debian's account "games". A missing ID map would show every user as "nobody", and hide a mistake.
USER_ID=5 GROUP_ID=60
AS_USER=(setpriv --reuid "$USER_ID" --regid "$GROUP_ID" --clear-groups)
ON=("${AS_USER[@]}" shcactl cluster exec)
WORK=/tmp/cluster

# up [OPTION...]: as if the user had called sudo.
up() {
	SUDO_UID=$USER_ID capture shcactl cluster up "$@"
}

# device_of HOST
device_of() {
	shcactl status --json | jq -r --arg host "$1" 'select(.host == $host).device'
}

# received_by HOST: sysfs has the counters only in the namespace that owns the adapter.
received_by() {
	local counter

	counter=/sys/class/infiniband/$(device_of "$1")/ports/1/counters/port_rcv_data
	echo $((4 * $(cat "$counter" 2>/dev/null || "${ON[@]}" "$1" cat "$counter")))
}

# Prints everything that a cluster could leave behind.
describe_machine() {
	ip netns list
	ls -d /run/shca-* /sys/module/shca /sys/class/infiniband/* 2>/dev/null || true
	grep nsfs /proc/mounts || true
	pgrep -x 'opensm|shcactl' --runstates D,R,S || true
	rdma system show
	cat /etc/hosts /proc/sys/kernel/hostname
}

restore_machine() {
	end_jobs
	shcactl cluster down 2>/dev/null
	[[ -e /sys/module/shca ]] || modprobe shca
	eventually rdma system set netns shared
}

# leaves_nothing COMMAND...: after COMMAND and a "down", the machine is as it was.
leaves_nothing() {
	local before

	before=$(describe_machine)
	trap restore_machine EXIT
	"$@"
	capture shcactl cluster down
	diff <(echo "$before") <(describe_machine) || abandon "the machine has changed"
}

# cluster_test NAME COMMAND...
cluster_test() {
	guest_check "cluster/$1" tidily leaves_nothing "${@:2}"
}

# The user may not be able to reach the directory that the host has shared.
cp -r . $WORK
cd $WORK
chmod -R a+rwX .
export HOME=$WORK

# shellcheck source=tools/testing/suites/guest/cluster/traffic.sh
. /run/shca/testing/suites/guest/cluster/traffic.sh
# shellcheck source=tools/testing/suites/guest/cluster/command.sh
. /run/shca/testing/suites/guest/cluster/command.sh
run_plan
