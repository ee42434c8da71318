#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The second step of action.yml, as a runner's user, in a root where its first step has run.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"

ACTION=/opt/action.sh
PATH=/usr/local/bin:$PATH

# as_job SCRIPT: the shell stands for the runner, which starts each step of a job.
as_job() {
	capture prlimit --memlock=65536 setpriv --reuid=runner --regid=runner --clear-groups bash -ec "$1"
}

# brings_up_hosts LINK
brings_up_hosts() {
	rmmod shca
	as_job "$ACTION start 3 $1 doorbell=poll; sh -c 'ulimit -l'; cat /sys/module/shca/parameters/doorbell
		shcactl cluster exec host3 rping -s -C 3 &
		until shcactl cluster exec host1 rping -c -a host3 -C 3 -v; do sleep 0.1; done"
	expect_output unlimited poll 'ping data: rdma-ping-2: .*'
	capture shcactl cluster down
}

loads_the_module_alone() {
	rmmod shca
	as_job "$ACTION start 0 ib ''; ibv_devinfo -l"
	expect_output '2 HCAs found:'
	[[ ! -e /run/shca-cluster ]] || abandon "there is a cluster"
}

# The root's files belong to whoever made it, and are not setuid.
chown -R root /etc/sudo* /usr/libexec/sudo /usr/bin/sudo
chmod u+s /usr/bin/sudo
useradd runner
echo 'runner ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/runner
guest_check hosts/action/ib tidily brings_up_hosts ib
guest_check hosts/action/roce tidily brings_up_hosts roce
guest_check hosts/action/no_hosts tidily loads_the_module_alone
run_plan
