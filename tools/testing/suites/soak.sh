#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the selftests that need gigabytes of memory, rdma-core's suite on RoCE, and DPDK. Also
# repeats on the debug kernel some tests that the other suites run only on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

: "${TIMEOUT:=6000}"
enter_selftests
boot soak/stock/selftests MEMORY="${MEMORY:-6144}" selftests.sh soak
boot soak/stock/pyverbs pyverbs_roce.sh
# DPDK is large and only needed here, so it has a root of its own.
! may_select soak/dpdk/ || boot soak/dpdk DISTRO=minimal MEMORY=2048 \
	SHCA_PACKAGES='dpdk-dev librte-net-mlx5-25 ibverbs-providers' dpdk.sh
boot soak/debug/consumers KERNEL=debug consumers.sh debug 16
boot soak/debug/roce KERNEL=debug roce_transport.sh
boot soak/debug/selftests KERNEL=debug selftests.sh trap poll
run_plan
