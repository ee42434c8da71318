#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# "make vm": call shca-vm with the settings of make, which are in the environment. Unlike shca-vm,
# "make vm" runs on a Debian root, makes no hosts, and gives its command no input.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

check_choice SUBNET "${SUBNET:=0}" 0 1
check_choice PEER "${PEER:=0}" 0 1
[[ -z $CMD ]] || : "${TIMEOUT:=600}"
: "${DISTRO:=debian13}"

options=()
for setting in KERNEL DISTRO PARAMS BOOTARGS CPUS MEMORY ACCEL TIMEOUT; do
	[[ -z ${!setting-} ]] || options+=("--${setting,,}=${!setting}")
done
((!SUBNET)) || options+=(--subnet)
((!PEER)) || options+=(--peer)
((SUBNET || PEER)) || options+=(--hosts=0)

cd "$CALLER_DIR"
[[ -z $CMD ]] || exec "$VM/shca-vm" "${options[@]}" bash -c "$CMD" </dev/null
[[ -t 0 ]] || die "a shell needs a terminal; give a command with CMD='...'"
# The last command that was typed into the shell does not fail the run.
SHCA_INPUT=terminal exec "$VM/shca-vm" "${options[@]}" sh -c 'bash -i; exit 0'
