#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The KUnit suites, which run as the module loads into the debug kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

BOOTARGS="kunit.enable=1 ${BOOTARGS-}" in_guest debug kunit.sh
