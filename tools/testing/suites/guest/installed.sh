#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# installed.sh LABEL: an ordinary user, in a root where shca is installed and udev runs.

# shellcheck source=tools/testing/suites/guest/fabric.sh
. "$(dirname "$0")/fabric.sh"

AS_USER=(prlimit --memlock=$((8 << 20)) setpriv --reuid=nobody --regid=nogroup --clear-groups)
PATH=/usr/local/bin:$PATH

# rdma-core's rules rename most adapters.
loads_under_udev() {
	rmmod shca
	/lib/systemd/systemd-udevd --daemon &>/dev/null
	modprobe shca
	udevadm settle
	capture "${AS_USER[@]}" shcactl status
	expect_output 'shca0 +1 +ACTIVE +1 [^(]*' 'shca1 +1 +ACTIVE +2 [^(]*'
}

runs_pingpong() {
	run_pair shca0 shca1 "${AS_USER[@]}" ibv_rc_pingpong -c || abandon "$(show_pair)"
	expect_line "$(<$CLIENT_LOG)" '1000 iters in .*'
}

links_libshca() {
	local flags

	cat >/tmp/user.c <<-'EOF'
		#include <shca.h>

		int main(void)
		{
			struct shca_negotiate_resp agreed;

			return shca_negotiate(ibv_open_device(*ibv_get_device_list(NULL)), &agreed);
		}
	EOF
	read -r -a flags < <(pkg-config --cflags --libs libshca)
	capture gcc -o /tmp/user /tmp/user.c "${flags[@]}"
	capture "${AS_USER[@]}" /tmp/user
}

finds_checkers_library() {
	capture "${AS_USER[@]}" shcactl check printenv LD_PRELOAD
	expect_output '/usr(/local)?/lib/shca/libshca-check.so'
	expect_count 0 'cannot be preloaded'
}

check "$1/modprobe" loads_under_udev
check "$1/pingpong" runs_pingpong
check "$1/libshca" links_libshca
check "$1/check" finds_checkers_library
run_plan
