#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The selftests that need gigabytes, rdma-core's suite on RoCE, and on the debug kernel what
# other suites run only on Debian's.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

: "${TIMEOUT:=6000}"
enter_selftests
MEMORY=${MEMORY:-6144} in_guest stock selftests.sh soak
in_guest stock pyverbs_roce.sh
in_guest debug consumers.sh debug 16
in_guest debug roce_transport.sh
in_guest debug selftests.sh trap poll
