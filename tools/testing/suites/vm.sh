#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shca-vm, as a user calls it. The tests that need stock RDMA programs take the Debian root as an
# image, because this machine may lack them.
# shellcheck disable=SC2016 # the scripts in single quotes are for the guest's shell

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

SHCA_VM=("$VM/shca-vm" --timeout 300)
image=$("$VM/root.sh" debian13)
examples=$("$VM/examples.sh")

# vm STATUS ARGUMENT...: shca-vm must exit with STATUS. Leaves what it printed in $out and $err.
vm() {
	local status=0

	"${SHCA_VM[@]}" "${@:2}" >../out 2>../err || status=$?
	out=$(<../out) err=$(<../err)
	((status == $1)) || die "'shca-vm ${*:2}' ended with status $status, not $1:"$'\n'"$out"$'\n'"$err"
}

# expect TEXT PATTERN: the shell pattern must match the whole text.
expect() {
	# shellcheck disable=SC2053 # it is a pattern
	[[ $1 == $2 ]] || die "'$2' does not match:"$'\n'"$1"
}

passes_status_and_words() {
	vm 7 -- sh -c 'printf "[%s]" "$@"; echo oops >&2; exit 7' sh '' 'a  b' '$x*' $'"\n\'' --help
	[[ $out == $'[][a  b][$x*]["\n\'][--help]' ]] || die "the command printed $out"
	expect "$err" '*oops'
	vm 127 ./a=b
	expect "$err" '*cannot run ./a=b: No such file*'
}

passes_input_and_output() {
	head -c 3000000 /dev/urandom >../random
	"${SHCA_VM[@]}" cat <../random >../copy
	cmp ../random ../copy
	vm 0 wc -c </dev/null
	expect "$out" 0
	vm 0 <<<'echo from a shell'
	expect "$out" 'from a shell'
}

ends_endless_pipes() {
	set +o pipefail
	yes | "${SHCA_VM[@]}" cat | head -n 1 >../out
	expect "${PIPESTATUS[1]} $(<../out)" "$((128 + 13)) y"
}

# signalled SIGNAL STATUS SCRIPT [OPTION]: send SIGNAL to shca-vm once SCRIPT has printed a line.
signalled() {
	local status=0 pid

	exec 3< <(exec env --default-signal "$VM/shca-vm" --timeout 300 "${@:4}" sh -c "$3")
	pid=$!
	read -r -u 3
	kill -s "$1" $pid
	out=$(cat <&3)
	wait $pid || status=$?
	((status == $2)) || die "after SIG$1 the status is $status, not $2"
}

forwards_signals() {
	signalled TERM 5 'trap "echo caught; exit 5" TERM; echo ready; while :; do sleep 0.1; done'
	expect "$out" caught
	# The child prints the line, because dash holds back a SIGINT that comes just before it forks.
	signalled INT 130 'tail -n 1 -f /etc/passwd; exit 1'
}

forwards_signals_with_a_peer() {
	signalled USR1 6 'trap "exit 6" USR1; peer echo ready; while :; do sleep 0.1; done' --peer
}

# The pipe ends only when every process of the run has.
leaves_nothing_when_killed() {
	signalled KILL 137 'echo ready; sleep 1000'
}

# on_terminal SCRIPT: bash runs SCRIPT on a terminal, with shca-vm as $0. Leaves the output in $out.
on_terminal() {
	mkfifo keyboard
	out=$(SCRIPT=$1 script -qec "bash -c \"\$SCRIPT\" ${VM@Q}/shca-vm" /dev/null <>keyboard)
}

has_a_terminal() {
	on_terminal 'stty rows 31 columns 97; "$0" sh -c "tty; stty size; exit 3"; echo status $?; stty'
	expect "$out" $'*/dev/pts/0\r\n31 97\r\nstatus 3*'
	[[ $out != *-icanon* ]] || die "the terminal was left raw: $out"
}

forwards_signals_on_a_terminal() {
	on_terminal '"$0" sh -c "tty >ready; sleep 200" <&0 &
		until [[ -s ready ]]; do sleep 0.1; done; kill $!; wait $!; echo status $?'
	expect "$(<ready) $out" '/dev/pts/0 *status 143*'
}

# timeout puts its command into a process group of its own.
runs_in_the_background() {
	on_terminal 'timeout 200 "$0" cat; echo status $?'
	expect "$out" '*status 0*'
}

fails_if_output_is_lost() {
	local status=0

	"${SHCA_VM[@]}" echo lost >/dev/full || status=$?
	expect $status 125
}

spares_a_checkout() {
	mkdir -p share/shca/work
	! make -s -C "$TOP" install-vm PREFIX="$PWD" || die "it installs"
	rmdir share/shca/work share/shca
	make -s -C "$TOP" install-vm PREFIX="$PWD"
	make -s -C "$TOP" install-vm PREFIX="$PWD"
	expect "$(bin/shca-vm --version)" 'shca-vm [0-9]*'
}

shares_the_hosts_files() {
	echo outside >../file
	vm 0 sh -c 'cat ../file /etc/os-release; echo changed >../file; pwd >here'
	[[ $out == "$(cat ../file /etc/os-release)" && $(<../file) == outside ]] || die "the guest saw $out"
	[[ $(<here) == "$PWD" && -O here ]] || die "the guest's file is wrong: $(ls -l here)"
}

# These settings make a guest be saved while the secret is in the environment.
passes_the_environment() {
	local secret=secret-$RANDOM-$RANDOM

	TIMEOUT=1 KERNEL=none SECRET=$secret vm 0 --hosts 0 --bootargs "nonce=$RANDOM" printenv TIMEOUT KERNEL SECRET
	expect "$out" $'1\nnone\n'"$secret"
	! grep -rlF "$secret" "$CACHE"/snapshot-*
}

resumes_afresh() {
	local first

	vm 0 shcactl check true
	first=$(grep -o 'seed [0-9]*' <<<"$err")
	touch ../before
	vm 0 shcactl check date +%s
	[[ $(grep -o 'seed [0-9]*' <<<"$err") != "$first" ]] || die "two guests chose the same $first"
	((out >= $(date -r ../before +%s) && out <= EPOCHSECONDS)) || die "the guest's time is $out"
}

# A script for the guest that runs rping to the host $0. rping exits with 0 if its server gives up.
RPING='shcactl cluster exec "$0" rping -s -C 3 &
	until shcactl cluster exec "$0" rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
	rping -c -a "$0" -C 3 -v && wait $!'

has_rdma_cm_by_default() {
	vm 0 --root "$image" sh -c "ibv_devinfo -l; $RPING" host1
	expect "$out" '2 HCAs found:*rdma-ping-2*'
}

# makes_hosts LINK
makes_hosts() {
	vm 0 --root "$image" --hosts 3 --link "$1" sh -c "shcactl cluster exec host3 ibv_devinfo -l; $RPING" host3
	expect "$out" '1 HCA found:*rdma-ping-2*'
}

runs_the_checker() {
	cp "$examples/reused_buffer" .
	vm 66 --root "$image" --check ./reused_buffer
	expect "$err" '*finding buffer_changed*reused_buffer.c:*'
	vm 0 --root "$image" --check ./reused_buffer fixed
}

# The limit is documented, and the library is built on a newer system than most users have.
preloads_with_older_c_library() {
	vm 0 cp /run/shca/usr/lib/shca/libshca-check.so .
	out=$(grep -aoE 'GLIBC_[0-9.]+' libshca-check.so | sort -V | tail -n 1)
	expect "$out" GLIBC_2.34
}

runs_on_a_bare_image() {
	mkdir -p ../image/{etc,opt,srv}
	cp "$image/usr/bin/busybox" ../image/opt
	echo ID=ubuntu >../image/etc/os-release
	ln -s /nowhere ../image/etc/hosts
	ln -s /srv ../image/lib
	vm 0 --root ../image /opt/busybox ls /srv/modules
	expect "$out" '[0-9]*'
	expect "$err" '*/image lacks * install the package ibverbs-providers in it*'
	[[ ! -e ../image/srv/modules ]] || die "the image was changed"
}

fails_with_the_guest() {
	vm 125 sh -c 'echo c >/proc/sysrq-trigger'
	expect "$err" '*Kernel panic*'
	vm 125 --timeout 1 sleep 1000
	expect "$err" '*still running after its timeout of 1 s*'
	vm 125 --params doorbell=knock true
	expect "$err" '*the module did not load*'
}

runs_the_debug_kernel() {
	vm 0 --kernel debug --hosts 2 sh -c 'ls /sys/kernel/debug/kmemleak && shcactl cluster exec host2 uname -n'
	expect "$out" '*kmemleak*host2'
}

refuses_mistakes() {
	local words message

	while IFS='|' read -r message words; do
		eval "vm 2 $words touch ran </dev/null"
		expect "$err" "*$message*"
	done <<-'END'
		unrecognized option '--host-count'|--host-count 2
		--hosts is 'two'|--hosts two
		--hosts is '33', but must be a number from 0 to 32|--link RoCE --hosts 33
		--cpus is '0'|--cpus 0
		--memory is '4G'|--memory 4G
		--distro is 'fedora'|--distro fedora
		--root needs a value|--root ''
		--root is 'nowhere'|--root nowhere
		--root and --distro do not go together|--root / --distro debian13
		--subnet and --hosts do not go together|--subnet --hosts 2
		'./evil.deb' is not the name of a Debian package|--packages 'gdb, ./evil.deb'
		hcas needs --hosts 0|--params hcas=4
	END
	[[ ! -e ran ]] || die "the command has run"
}

# A stand-in for bubblewrap fails as the real one does under Ubuntu's restriction.
explains_apparmor() {
	mkdir bin kernel
	printf '#!/bin/sh\nexit 1\n' >bin/bwrap
	chmod +x bin/bwrap
	echo 1 >kernel/apparmor_restrict_unprivileged_userns
	SHCA_VM=(bwrap --dev-bind / / --ro-bind kernel /proc/sys/kernel env PATH="$PWD/bin:$PATH" "$VM/shca-vm")
	SHCA_CACHE=$PWD/cache vm 2 true
	expect "$err" '*sudo apparmor_parser --replace /etc/apparmor.d/bwrap-userns-restrict'
}

keeps_the_meaning_of_make_vm() {
	out=$(make -s -C "$TOP" vm SUBNET=1 PARAMS=hcas=3 CPUS=1 \
		CMD='echo "$(nproc) $(wc -c) $PWD" $(ls /sys/class/net) $(command -v mpicc)' <<<input)
	expect "$out" "1 0 $PWD ib0 ib1 ib2 lo /usr/bin/mpicc"
}

in_new_directory() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	mkdir "$scratch/a, b"
	cd "$scratch/a, b"
	"$@" </dev/null
}

vm_check() {
	check "vm/$1" in_new_directory "${@:2}"
}

vm_check mistakes refuses_mistakes
vm_check apparmor explains_apparmor
vm_check status passes_status_and_words
vm_check input passes_input_and_output
vm_check pipes ends_endless_pipes
vm_check signals forwards_signals
vm_check killed leaves_nothing_when_killed
vm_check terminal has_a_terminal
vm_check terminal_signals forwards_signals_on_a_terminal
vm_check background runs_in_the_background
vm_check full_disk fails_if_output_is_lost
vm_check install spares_a_checkout
vm_check files shares_the_hosts_files
vm_check afresh resumes_afresh
vm_check rdma_cm has_rdma_cm_by_default
vm_check check runs_the_checker
vm_check c_library preloads_with_older_c_library
vm_check bare_image runs_on_a_bare_image
vm_check guest_fails fails_with_the_guest
vm_check environment passes_the_environment
vm_check hosts/ib makes_hosts ib
vm_check hosts/roce makes_hosts roce
vm_check debug_kernel runs_the_debug_kernel
vm_check peer forwards_signals_with_a_peer
vm_check make_vm keeps_the_meaning_of_make_vm
run_plan
