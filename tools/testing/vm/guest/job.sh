# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2154 # init.sh and the job's settings set the variables
# Runs the job's command: its root, its input and output, and the signals from the host.

USER_ROOT=/user
PID_FILE=/run/shca/pid

# mount_point DIR: create DIR in the user's root, and print its path as this script sees it. That
# root may have absolute symbolic links, so look at it from the inside.
mount_point() {
	local path

	# shellcheck disable=SC2016 # for the other shell
	path=$($BUSYBOX chroot $USER_ROOT "$BUSYBOX" sh -c 'mkdir -p "$0" && cd -P "$0" && pwd' "$1") &&
		echo "$USER_ROOT$path"
}

# Put the root that the user has chosen under an overlay. It gets the kernel's modules and file
# systems, and /run, from the root of this script.
mount_user_root() {
	local name point

	share user /lower ro,cache=loose
	overlay /lower $USER_ROOT
	$BUSYBOX mkdir -p $USER_ROOT/{dev,etc,proc,run,sys,tmp}
	for name in dev proc run sys; do
		$BUSYBOX mount --rbind /$name $USER_ROOT/$name
	done
	cp --remove-destination /etc/{hosts,resolv.conf} $USER_ROOT/etc
	# The command runs as root, and git would refuse the repositories of the user.
	printf '\n[safe]\n\tdirectory = *\n' >>$USER_ROOT/etc/gitconfig || true
	point=$(mount_point "/lib/modules/$release")
	$BUSYBOX mount --bind "/lib/modules/$release" "$point"
	point=$(mount_point "$real_directory")
	share directory "$point" rw,cache=mmap
}

mount_directory() {
	if ((has_user_root)); then
		mount_user_root
	else
		share directory "$directory" rw,cache=mmap
	fi
}

# The host sends the name of a signal, or of an output that has lost its reader.
obey_host() {
	local order

	while read -r -u "$control" order; do
		until [[ -s $PID_FILE ]]; do doze 0.01; done
		case $order in
		stdout) kill "${relays[0]}" ;;
		stderr) kill "${relays[1]}" ;;
		# The process leads a group once launch has got that far.
		*) kill -s "$order" -- "-$(<$PID_FILE)" || kill -s "$order" "$(<$PID_FILE)" ;;
		esac || true
	done
}

# The command uses pipes, which it may reopen as /dev/stdin or /dev/stdout without harm.
open_pipes() {
	exec 3> >(exec cat >>"$job/stdout")
	relays=($!)
	exec 4> >(exec cat >>"$job/stderr" 3>&-)
	relays+=($!)
	((!has_input)) || exec < <(exec cat /dev/vport*p2 3>&- 4>&-)
}

run_command() {
	local root=/ launch pid

	((!has_user_root)) || root=$USER_ROOT
	((${#environment[@]})) || environment=("PATH=$PATH" "HOME=$HOME" "LANG=$LANG" "TERM=$terminal")
	if ((HOSTS)); then
		command=(/run/shca/usr/bin/shcactl cluster exec host1 "${command[@]}")
		environment+=('OMPI_ALLOW_RUN_AS_ROOT=1' 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1')
	fi
	launch=(/run/shca/launch "$root" "$directory" "${environment[@]}" -- "${command[@]}")
	# script makes the terminal. It must not get the signals, because it would then exit with 0.
	[[ -z $terminal_size ]] || launch=(env SHELL=/bin/bash script -qec
		"stty $terminal_size; echo \$\$ >$PID_FILE; exec ${launch[*]@Q}" /dev/null)

	exec </dev/null
	open_pipes
	: >"$job/started"
	"${launch[@]}" <&0 >&3 2>&4 3>&- 4>&- {control}>&- &
	pid=$!
	exec 3>&- 4>&-
	[[ $terminal_size ]] || echo $pid >$PID_FILE
	obey_host &
	wait $pid
}

# Kill the processes that the job left running, because they could keep the module in use.
end_leftovers() {
	local pid kernel_threads=2

	for pid in $(ps -N -p "1,$kernel_threads" --ppid $kernel_threads -o pid=); do
		[[ " ${relays[*]} " != *" $pid "* ]] || continue
		kill -KILL "$pid" 2>/dev/null || continue
		while [[ -e /proc/$pid ]]; do doze 0.01; done
	done
	wait "${relays[@]}" || true
}
