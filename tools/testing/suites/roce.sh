#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# RoCE between the namespaces of one guest: the transport's selftests on Debian's kernel,
# and the life of links and hostile packets on the debug kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
[[ ${TEST-} == *@(link/|_roce)* ]] || in_guest stock roce_transport.sh
[[ ${TEST-} == *_test* ]] || in_guest debug roce.sh
