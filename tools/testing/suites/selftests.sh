#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The C selftests: in the default doorbell mode on the debug kernel, and in the others on
# Debian's, where they take a fraction of the time. The soak suite has those on the debug kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

enter_selftests
[[ ${TEST-} == *auto/* ]] || in_guest stock selftests.sh trap poll
[[ ${TEST-} == *@(trap|poll)/* ]] || TIMEOUT=${TIMEOUT:-3000} in_guest debug selftests.sh auto
