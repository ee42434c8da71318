# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Bash completion for shcactl. Commands, fault kinds and options are read from its --help output.

_shcactl_words() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]}

	if ((COMP_CWORD == 1)); then
		"$program" --help | awk '/^  [a-z]/ { print $1 }'
	elif [[ $previous == check && $word != -* || $previous == -- ]]; then
		compgen -c -- "$word"
	elif [[ $word == -* ]]; then
		echo --help --json
		"$program" "$command" --help | awk '/^  --/ { print $1 }'
	elif [[ $previous =~ ^(--device|del)$ || ($previous == delay && $command == delay) ]]; then
		"$program" status | awk '/^shca/ { print $1 }'
	elif [[ $previous == cluster ]]; then
		echo up show exec down
	elif [[ $previous == link ]]; then
		echo list add set del scale
	elif [[ $previous == --model ]]; then
		echo cx5 cx6 cx7 cx8
	elif [[ $previous == exec ]]; then
		awk '{ print $1 }' /run/shca-cluster/hostfile
	elif [[ $previous == --link ]]; then
		echo ib roce
	elif [[ $previous == --severity ]]; then
		echo failure drop harmless finding note
	elif [[ $previous == fault ]]; then
		echo clear
		"$program" fault --help | awk '/^  [a-z]/ { print $1 }'
	elif [[ $previous == clear ]]; then
		"$program" fault | awk -F: '/^[0-9]/ { print $1 }'
	elif [[ $previous == --fault ]]; then
		"$program" fault --help | awk '/^  [a-z]/ { print $1 }'
	elif [[ $previous == --command ]]; then
		# The message for an unknown name lists the choices.
		"$program" fault command --command '?' 2>&1 | grep '^  '
	fi
}

_shcactl() {
	mapfile -t COMPREPLY < <(compgen -W "$(_shcactl_words "$@" 2>/dev/null)" -- "$2")
}

complete -o default -F _shcactl shcactl
