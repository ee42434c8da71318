#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# run.sh [COMMAND...]: run COMMAND, or a shell, in a guest that has the module
# loaded and the current directory shared. "make help" lists the settings, and shca-vm sets some more.
# Exits with COMMAND's status, or with GUEST_FAILED if the kernel misbehaved.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/vm/machine.sh
. "$VM/machine.sh"
# shellcheck source=tools/testing/vm/snapshot.sh
. "$VM/snapshot.sh"

GUEST_FAILED=125

# The kernel would stop a process that reads its terminal from the background.
is_in_background() {
	local group foreground

	read -r _ _ _ _ group _ _ foreground _ </proc/$$/stat
	[[ -t 0 ]] && ((foreground > 0 && foreground != group))
}

# SHCA_INPUT is 1 to pass standard input on, or "terminal" to insist on a terminal as a shell does.
choose_input() {
	local input=${SHCA_INPUT:-0}

	(($#)) || input=terminal
	[[ $input != 0 ]] && ! is_in_background || return 0
	has_input=1
	[[ -t 0 && ($input == terminal || -t 1 && -t 2) ]] || return 0
	terminal_size=$(stty size | sed -E 's/(.*) (.*)/rows \1 columns \2/')
}

# The guest reads this file only after it has been saved, so that no snapshot holds a user's secrets.
write_command() {
	local command=("$@") environment=() terminal=${TERM:-vt100}
	local directory=$PWD real_directory=$PWD has_user_root=0

	(($#)) || command=(bash)
	if [[ ${SHCA_ROOT-} ]]; then
		has_user_root=1
		[[ $SHCA_ROOT != / ]] || real_directory=$(pwd -P)
		mapfile -d '' -u "$SHCA_ENVIRONMENT" environment
	fi
	declare -p command environment terminal terminal_size directory real_directory has_user_root \
		has_input >"$job/command"
}

write_job() {
	local parameters

	read -r -a parameters <<<"${PARAMS-}"
	declare -p parameters pauses SUBNET GUEST HOSTS LINK >"$job/settings"
	if [[ -z ${SHCA_INSTALLED-} ]]; then
		"$VM/module.sh" "$KERNEL" "$job/shca.ko"
		"$VM/shcactl.sh" "$job"
	fi
	touch "$job"/{stdout,stderr,console,monitor.out,control.out}
	mkfifo "$job"/{monitor,control}.in
	exec {control}<>"$job/control.in"
}

# order WORD: send a line to guest/job.sh.
order() {
	echo "$1" >&"$control"
}

# QEMU gets a session of its own, because a signal from the terminal is meant for the command.
start_qemu() {
	setsid setpriv --pdeathsig KILL "$VM/qemu.sh" "${machine[@]}" "$@" <&0 &
	qemu=$!
}

# QEMU opens its input again by name, which would fail for a socket, and rewind a file.
relay_input() {
	trap '' "${FORWARDED_SIGNALS[@]}"
	((!has_input)) || exec setpriv --pdeathsig KILL cat 2>/dev/null
}

# relay stdout|stderr: if our own reader goes away, the command must lose its reader too.
relay() {
	trap '' "${FORWARDED_SIGNALS[@]}"
	env --default-signal=PIPE tail --pid="$qemu" -s 0.02 -c +1 -f "$job/$1" && return
	(($? == 128 + $(kill -l PIPE))) || touch "$job/lost"
	order "$1"
}

# shellcheck disable=SC2317 # a trap calls it
forward_signal() {
	signal=$1
	if [[ -e $job/started ]]; then
		order "$1"
	else
		raise_signal
	fi
}

# Die of the signal that has ended the command, so that a calling shell stops too.
raise_signal() {
	trap - "$signal"
	clean_up
	kill -s "$signal" $$
	exit $((128 + $(kill -l "$signal")))
}

# guest_ends_within SECONDS: succeed if QEMU exits in that time. 0 means no limit.
guest_ends_within() {
	local watcher

	timeout "$1" tail --pid="$qemu" -s 0.02 -f /dev/null >/dev/null &
	watcher=$!
	# A signal interrupts the wait.
	while [[ -e /proc/$watcher ]]; do wait $watcher || true; done
	[[ ! -e /proc/$qemu ]]
}

boot() {
	local name relays=()

	for name in "${FORWARDED_SIGNALS[@]}"; do
		# shellcheck disable=SC2064 # the name is to be expanded now
		trap "forward_signal $name" "$name"
	done
	[[ -z $terminal_size ]] || { terminal_mode=$(stty -g) && stty raw -echo; }
	start_qemu < <(relay_input)
	relay stdout &
	relays+=($!)
	relay stderr >&2 &
	relays+=($!)

	if ! guest_ends_within "$TIMEOUT"; then
		problem="the guest was still running after its timeout of $TIMEOUT s"
		echo nmi 1<>"$job/monitor.in"
		guest_ends_within 20 || kill -KILL "$qemu"
	fi
	qemu=
	trap - "${FORWARDED_SIGNALS[@]}"
	wait "${relays[@]}"
	[[ ! -e $job/lost ]] || : "${problem:=some output of the command could not be written}"
	restore_terminal
}

judge() {
	local reports='BUG:|WARNING:|UBSAN:|Oops|INFO: (task|rcu|trying)|Call Trace:|Kernel panic' first

	first=$(grep -a -n -m 1 -E "$reports" "$job/console" | cut -d: -f1) || true
	if [[ $first ]]; then
		: "${problem:=the kernel reported an error}"
		sed -n "$((first > 15 ? first - 15 : 1)),+150p" "$job/console" >&2
	elif [[ ! -s $job/status ]]; then
		: "${problem:=$(cat "$job/problem" 2>/dev/null || echo "the guest gave no verdict")}"
		tail -n 10 "$job/console" >&2
	fi
	[[ $problem ]] || return 0

	mv "$job/console" "$job.log"
	say "$problem; the whole kernel log is in $job.log"
	exit $GUEST_FAILED
}

restore_terminal() {
	[[ -z $terminal_mode ]] || stty "$terminal_mode"
	terminal_mode=
}

clean_up() {
	[[ -z $qemu ]] || kill -KILL "$qemu" 2>/dev/null || true
	restore_terminal
	rm -rf "$job"
}

: "${KERNEL:=stock}" "${CPUS:=2}" "${MEMORY:=2048}" "${ACCEL:=$(default_accelerator)}"
: "${TIMEOUT:=$(($# ? 600 : 0))}" "${SUBNET:=0}"
# two.sh numbers its guests from 1.
GUEST=${SHCA_GUEST:-0} HOSTS=${SHCA_HOSTS:-0} LINK=${SHCA_LINK:-ib}
check_machine KERNEL CPUS MEMORY TIMEOUT ACCEL
check_choice SUBNET "$SUBNET" 0 1
check_shareable "$PWD"

has_input=0 terminal_size='' terminal_mode=''
choose_input "$@"
machine=() qemu='' problem='' signal='' pauses=0
! can_be_saved || pauses=1

mkdir -p "$CACHE/runs"
job=$(mktemp -d "$CACHE/runs/XXXXXX")
trap clean_up EXIT
write_job </dev/null
describe_machine </dev/null
((!pauses)) || resume_guest </dev/null
write_command "$@"
boot
[[ ! -d $job/gcov || -z ${SHCA_COVERAGE-} ]] || mv "$job/gcov" "$SHCA_COVERAGE/${job##*/}"
judge

status=$(<"$job/status")
[[ -z $signal ]] || ((status != 128 + $(kill -l "$signal"))) || raise_signal
exit "$status"
