#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The selftests that need gigabytes, and rdma-core's suite on RoCE, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
MEMORY=${MEMORY:-6144} in_guest stock selftests.sh soak
in_guest stock pyverbs_roce.sh
