#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# IPoIB, rdma_cm and NVMe over Fabrics: in full on Debian's kernel, and with
# less data on the debug kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

[[ ${TEST-} == *debug/* ]] || in_guest stock consumers.sh stock 256
[[ ${TEST-} == *stock/* ]] || in_guest debug consumers.sh debug 16
