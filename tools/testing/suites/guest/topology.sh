#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# topology.sh PART: the tests of topology/PART.sh. Each starts without a module or a cluster.
# shellcheck disable=SC2034 # the parts read these variables

# shellcheck source=tools/testing/suites/guest/subnet/lib.sh
. "$(dirname "$0")/subnet/lib.sh"
# shellcheck source=tools/testing/suites/guest/kselftest.sh
. "$(dirname "$0")/kselftest.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

PART=$1
ON=(shcactl cluster exec)
LAB=/run/shca/testing/suites/guest/topology/lab.net
MANAGER_LOG=/run/shca-cluster/opensm/log

# start_afresh PARAMETER...
start_afresh() {
	[[ ! -e /run/shca-cluster ]] || shcactl cluster down
	[[ $(rdma system) != *exclusive* ]] || eventually rdma system set netns shared
	rm -rf "$OPENSM_STATE"
	reload_module "$@"
}

afresh() {
	start_afresh hcas=0
	"$@"
}

# topology_test NAME COMMAND...
topology_test() {
	guest_check "topology/$PART/$1" tidily afresh "${@:2}"
}

up() {
	capture shcactl cluster up "$@"
}

# field_of NODE KEY: from the node's record in "cluster show".
field_of() {
	shcactl cluster show --json | jq -r --arg name "$1" "select(.node_type and .name == \$name).$2"
}

# cable_value NODE:PORT KEY
cable_value() {
	shcactl link list "$1" --json | jq -r ".$2"
}

# cable_reads NODE:PORT KEY VALUE
cable_reads() {
	[[ $(cable_value "$1" "$2") == "$3" ]]
}

# cable_has_sent NODE:PORT BYTES
cable_has_sent() {
	(($(cable_value "$1" xmit_bytes) > $2))
}

# routes_to FROM_DEVICE TO_DEVICE: opensm has set a whole path, which ends up in $output.
routes_to() {
	output=$(ibtracert -C shca0 "$(($(port_value "$1" lid)))" "$(($(port_value "$2" lid)))" 2>&1)
}

# expect_reason NAME PATTERN
expect_reason() {
	capture shcactl why --json
	output=$(jq -r --arg name "$1" 'select(.reason == $name).sentence' <<<"$output")
	expect_output "$2"
}

# Prints the records of a topology, one to a line and in order, so that two can be compared.
sorted_records() {
	grep -v '^#' | awk -v RS= '{ gsub("\n", " | "); print }' | sort
}

# exchange_at_random ADAPTERS PAIRS: verified RDMA between that many pairs, the same in each run.
exchange_at_random() {
	local server client pair

	RANDOM=1
	for ((pair = 0; pair < $2; pair++)); do
		server=$((RANDOM % $1))
		client=$(((server + 1 + RANDOM % ($1 - 1)) % $1))
		expect_traffic "shca$server" "shca$client" -e
	done
}

modprobe ib_umad
# shellcheck source=/dev/null # each part is checked by itself
. "$(dirname "$0")/topology/$PART.sh"
run_plan
[[ ! -e /run/shca-cluster ]] || shcactl cluster down
