# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh and machine.sh set the variables
# Under emulation, booting and bringing up the hosts take several times as long as a short command.
# So a guest is saved at that point, and later runs with the same settings resume it. run.sh sources
# this file.

KEPT_SNAPSHOTS=4
BOOT_SECONDS=600

# KVM boots fast enough, and its state may not fit the next host that is given this cache.
can_be_saved() {
	[[ ${SHCA_ROOT-} && ${DISTRO-} == minimal && $ACCEL == tcg ]] && ((!GUEST && !SUBNET))
}

pack_disk() {
	"$VM/in-root.sh" mkfs.erofs --all-root -b 4096 --exclude-path=usr/share/{doc,locale,man} "$1/disk" "$system"
}

# Without the section "global state", the guest runs as soon as it is loaded, although it was stopped.
save_guest() {
	local monitor deadline=$((SECONDS + BOOT_SECONDS))

	exec {monitor}<>"$job/monitor.in"
	# The guest must not see the end of its input.
	mkfifo "$job/silence"
	start_qemu -global migration.store-global-state=off <>"$job/silence"
	until [[ -s $job/control.out ]]; do
		kill -0 "$qemu" 2>/dev/null || { cat "$job/stderr" && judge; }
		[[ -d $job ]] || die "the run was interrupted"
		((SECONDS < deadline)) || die "the guest was not up after $BOOT_SECONDS s: $(tail "$job/console")"
		sleep 0.1
	done
	printf '%s\n' stop 'migrate_set_parameter max-bandwidth 100G' "migrate \"file:$1/state\"" \
		'info migrate' quit >&$monitor
	wait "$qemu"
	grep -aq 'status:.*completed' "$job/monitor.out" ||
		die "QEMU could not save the guest: $(grep -av '^(qemu)' "$job/monitor.out")"
}

# Each snapshot is as large as the memory that its guest has used.
forget_old_snapshots() {
	find "$CACHE" -maxdepth 1 -type d -name 'snapshot-*' ! -name '*.partial' -printf '%T@ %p\0' | sort -zrn |
		tail -zn +$((KEPT_SNAPSHOTS + 1)) | cut -zd ' ' -f 2- | xargs -0r rm -rf
}

# Add to $machine what makes it resume a saved guest, saving one first if need be.
resume_guest() {
	local disk inputs snapshot

	disk=$(cached "disk-${system##*-}" "packing the guest's disk" pack_disk)
	machine+=(-drive "file=${disk//,/,,}/disk,format=raw,if=virtio,readonly=on")
	inputs=$({
		echo "$disk $initramfs $CPUS $MEMORY $HOSTS $LINK ${PARAMS-} / ${BOOTARGS-}"
		cat "$VM"/{machine.sh,snapshot.sh,guest/*} "$job"/{shca.ko,usr/bin/shcactl,usr/lib/shca/*}
	} | digest)
	snapshot=$(cached "snapshot-$inputs" "booting a guest with these settings, to resume it from now on" save_guest)
	touch -c "$snapshot"
	forget_old_snapshots
	machine+=(-incoming "file:$snapshot/state")
	order "$(</proc/sys/kernel/random/uuid)"
}
