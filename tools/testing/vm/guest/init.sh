#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The guest's first process: load the module, run the job, unload, look for
# leaks, and only then write the job's status. Without that file the run fails.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /run/shca/testing/vm/guest/lib.sh
# shellcheck source=tools/testing/vm/guest/share.sh
. /run/shca/testing/vm/guest/share.sh
# shellcheck source=tools/testing/vm/guest/job.sh
. /run/shca/testing/vm/guest/job.sh
# shellcheck source=tools/testing/vm/guest/subnet.sh
. /run/shca/testing/vm/guest/subnet.sh
# shellcheck source=tools/testing/vm/guest/network.sh
. /run/shca/testing/vm/guest/network.sh

export PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8
job=/run/shca/job
kmemleak=/sys/kernel/debug/kmemleak
gcov=/sys/kernel/debug/gcov
module_text=/sys/module/shca/sections/.text

fail() {
	echo "$*" >$job/problem
	exit 1
}

# While one emulated CPU sets up PCI devices, QEMU can lose another CPU's write to its interrupt
# controller, and the second CPU then never takes an interrupt again. So the guest boots on one CPU
# and starts the others here.
start_other_cpus() {
	local online

	for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
		[[ ! -e $online ]] || echo 1 >"$online"
	done
}

set_up_system() {
	mount -t proc proc /proc
	mount -t sysfs sysfs /sys
	start_other_cpus
	mkdir -p /dev/pts /dev/shm
	mount -t devpts devpts /dev/pts
	mount -t tmpfs shm /dev/shm
	mount -t debugfs debugfs /sys/kernel/debug
	mount -t tracefs tracefs $TRACING
	mount -t cgroup2 cgroup /sys/fs/cgroup
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr

	echo guest >/proc/sys/kernel/hostname
	printf '127.0.0.1 localhost guest\n' >/etc/hosts
	: >/etc/resolv.conf
	ip link set lo up
	ulimit -l unlimited
	# From here on the host's copy of the kernel log gets every level.
	echo 8 >/proc/sys/kernel/printk
	release=$(</proc/sys/kernel/osrelease)
}

mount_job() {
	share job $job rw
	share modules "/usr/lib/modules/$release" ro,cache=loose
}

# Let "modprobe shca" work for the job too, without the minutes that depmod takes.
install_shca() {
	local depends

	cp -r --no-preserve=ownership $job/usr /run/shca
	cp -r /run/shca/usr /
	depends=$(modinfo -F depends $job/shca.ko)
	mkdir -p /run/modprobe.d
	echo "install shca modprobe -a ib_uverbs ib_umad ${depends//,/ } &&" \
		"insmod $job/shca.ko \$CMDLINE_OPTS &&" \
		"echo 1 >$TRACING/events/shca/shca_reason/enable" >/run/modprobe.d/shca.conf
}

is_active_on_host1() {
	[[ $(ip netns exec host1 cat "/sys/class/infiniband/$1/ports/1/state") == *ACTIVE ]]
}

# The guest is ours, so each host can see its own adapter alone, as in a real cluster. A single host
# gets a second adapter, for the many programs that take one for each end.
start_cluster() {
	rdma system set netns exclusive &&
		/run/shca/usr/bin/shcactl cluster up --hosts "$HOSTS" --link "$LINK" >/dev/null || return
	if [[ $HOSTS == 1 && $LINK == ib ]]; then
		shcactl add >/dev/null && rdma dev set shca1 netns host1 &&
			eventually is_active_on_host1 shca1 || return
	fi
	# Packets that were dropped on the way here say nothing about the command.
	shcactl why --clear >/dev/null
}

# QEMU saves no guest that has a directory of the host mounted. The host resumes the guest for another
# job by sending it a line of random bytes. Poll for that line, because its interrupt may get lost
# while QEMU restores the guest.
await_resumption() {
	umount $job "/usr/lib/modules/$release"
	mount --make-rprivate /
	echo paused >&"$control"
	until read -r -t 0 -u "$control"; do doze 0.02; done
	read -r -u "$control"
	echo "$REPLY" >/dev/urandom
	mount_job
	: >$job/now
	date --set="$(date --reference=$job/now --iso-8601=ns)" >/dev/null
}

scan_for_leaks() {
	[[ -e $kmemleak ]] || return 0
	# kmemleak reports an object only when a second scan finds it unchanged, and at
	# least five seconds old. Cached files would only give the scans more to read.
	sleep 5 &
	echo 3 >/proc/sys/vm/drop_caches
	echo scan >$kmemleak
	wait $!
	echo scan >$kmemleak
	[[ $(<$kmemleak) ]] || return 0

	# Backtraces show our function names only if the module is loaded at its original address.
	if modprobe shca && [[ $(<$module_text) != "$first_text" ]]; then
		rmmod shca
	fi
	head -n 100 $kmemleak >>$job/stderr
	fail "the kernel leaked memory"
}

# The kernel sums the gcov counts over all loads of the module. The files report a size of 0, which
# misleads cp, so copy them with cat.
save_coverage() {
	local file copy

	[[ -d $gcov ]] || return 0
	find $gcov -name '*.gcda' | while IFS= read -r file; do
		copy=$job/gcov${file#"$gcov"}
		[[ -d ${copy%/*} ]] || mkdir -p "${copy%/*}"
		cat "$file" >"$copy"
	done
}

# If the job has unloaded the module, the journal of failures is gone too.
show_failures() {
	[[ ! -e /sys/module/shca ]] || shcactl why | first_lines 'shca: the latest failures:'
}

power_off() {
	sync
	busybox poweroff -f
}

trap power_off EXIT
set_up_system

relays=() parameters=() pauses=0 SUBNET=0 GUEST=0 HOSTS=0 LINK=''
mount_job
# shellcheck source=/dev/null
. $job/settings
exec {control}<>"$(echo /dev/vport*p1)"

# opensm gets a copy of the mounts, and await_resumption() must unmount that copy too.
((!pauses)) || mount --make-rshared /
# If the job brings no module, then the module and the tools are already installed in the root.
[[ ! -e $job/shca.ko ]] || install_shca
((!HOSTS)) || parameters=(hcas=0 "spare=$((HOSTS + 8))" "${parameters[@]}")
modprobe shca "${parameters[@]}" 2>>$job/stderr || fail "the module did not load"
first_text=$(<$module_text)
((!HOSTS)) || start_cluster 2>>$job/stderr || fail "the hosts did not come up"
((!SUBNET)) || start_subnet 2>>$job/stderr || fail "the subnet did not come up"
((!GUEST)) || join_network "$GUEST" 2>>$job/stderr || fail "the other guest was not reached"
((!pauses)) || await_resumption
# shellcheck source=/dev/null
. $job/command
# If the host is killed, the user's environment must not stay behind in the cache.
rm $job/command
mount_directory 2>>$job/stderr

status=0 failures=''
run_command || status=$?
# Ask now, because ending opensm and the command's other processes causes more failures.
((status == 0)) || failures=$(show_failures)
((GUEST != 1)) || dismiss_peer
# With hosts, unloading would double the time of a short run, so do it only for a leak scan.
unloads=1
((!HOSTS)) || [[ -e $kmemleak ]] || unloads=0
((!unloads)) || stop_ipoib 2>>$job/stderr || fail "IPoIB did not unload"
end_leftovers
printf '%s' "${failures:+$failures$'\n'}" >>$job/stderr
if ((unloads)); then
	[[ ! -e /sys/module/shca ]] || rmmod shca 2>>$job/stderr || fail "the module did not unload"
	scan_for_leaks
	save_coverage
fi
echo "$status" >$job/status
