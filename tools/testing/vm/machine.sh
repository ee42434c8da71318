# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh sets the variables
# Describes the guest's machine to QEMU, in the array $machine. run.sh sources this file.

# On x86, if the CPU has neither the vmx nor the svm flag, /dev/kvm may open but its guests hang.
default_accelerator() {
	if [[ -w /dev/kvm && $GUEST_ARCH == "$HOST_ARCH" ]] &&
		{ [[ $HOST_ARCH == arm64 ]] || grep -qwE 'vmx|svm' /proc/cpuinfo; }; then
		echo kvm
	else
		echo tcg
	fi
}

# share TAG DIR [OPTION]
share() {
	machine+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:+,$3}")
}

# The second of two guests listens for the first on a Unix socket. TCP would be too slow: QEMU
# leaves Nagle's algorithm on at the listening end, and a round trip then takes 40 ms.
add_link() {
	local listens=off

	((GUEST == 1)) || listens=on
	machine+=(
		-netdev "stream,id=link,server=$listens,addr.type=unix,addr.path=${SHCA_SOCKET//,/,,}"
		-device "virtio-net-pci,netdev=link,mac=02:53:48:43:41:0$GUEST,romfile="
		# The module makes its GUIDs from the UUID before the guest has a host name.
		-uuid "53484341-0000-4000-8000-00000000000$GUEST"
	)
}

# Each CPU is a NUMA node, with an equal part of the memory.
add_numa_nodes() {
	local node

	for ((node = 0; node < CPUS; node++)); do
		machine+=(
			-object "memory-backend-ram,id=memory$node,size=$((MEMORY / CPUS))M"
			-numa "node,cpus=$node,memdev=memory$node"
		)
	done
	machine+=(-smp "sockets=$CPUS")
}

add_processors() {
	case $GUEST_ARCH/$ACCEL in
	amd64/kvm) machine+=(-machine q35 -cpu host) ;;
	# "rep movsb", "rep stosb" and five-level page tables all emulate slowly.
	amd64/tcg) machine+=(-machine q35 -cpu 'max,-erms,-fsrm,-fsrs,-la57') ;;
	arm64/kvm) machine+=(-machine 'virt,gic-version=host' -cpu host) ;;
	# Later models have pointer authentication and SVE, which emulate slowly.
	arm64/tcg) machine+=(-machine 'virt,gic-version=3' -cpu neoverse-n1) ;;
	esac
	machine+=(-accel "$ACCEL" -smp "$CPUS" -m "$MEMORY")
	[[ -z ${SHCA_NUMA-} ]] || add_numa_nodes
	# On the instruction clock, a nanosecond of the guest is one instruction, whatever the host does.
	[[ -z ${SHCA_ICOUNT-} ]] || machine+=(-icount 'shift=0,sleep=off')
}

add_kernel() {
	local console=ttyS0

	[[ $GUEST_ARCH == amd64 ]] || console=ttyAMA0
	# Any kernel warning or error causes a panic. The NMI that we send to a hung guest makes it
	# show every CPU and every blocked task (panic_print). The timer options keep a busy host
	# from making the guest mark its clocks unstable. guest/init.sh starts the other CPUs.
	local arguments=(
		"console=$console" loglevel=5 panic=-1 oops=panic panic_on_warn=1 softlockup_panic=1
		hung_task_panic=1 unknown_nmi_panic panic_print=0xc0 no_timer_check tsc=reliable
		pty.legacy_count=0 maxcpus=1 noreplace-smp "${BOOTARGS-}"
	)

	machine+=(
		-kernel "${modules%/lib/modules/*}/boot/vmlinuz-${modules##*/}"
		-initrd "$initramfs" -append "${arguments[*]}" -serial "file:$job/console"
	)
}

describe_machine() {
	system=$("$VM/system.sh")
	modules=$("$VM/kernel.sh" "$KERNEL")
	initramfs=$("$VM/initramfs.sh" "$KERNEL")

	machine=(
		-nodefaults -no-user-config -display none -no-reboot -nic none -monitor "pipe:$job/monitor"
		-device 'virtio-serial-pci,max_ports=3'
		-chardev "pipe,id=control,path=${job//,/,,}/control" -device 'virtserialport,chardev=control,nr=1'
		-chardev 'file,id=stdin,path=/dev/null,input-path=/dev/stdin'
		-device 'virtserialport,chardev=stdin,nr=2'
	)
	add_processors
	add_kernel
	((!GUEST)) || add_link
	share root "$system" readonly=on
	share modules "$modules" readonly=on
	share testing "$TESTING" readonly=on
	share job "$job"
	share directory "$PWD"
	[[ -z ${SHCA_ROOT-} ]] || share user "$SHCA_ROOT" readonly=on
}
