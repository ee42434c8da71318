#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# debug.sh SUITE...: the parts of those suites that are for the debug kernel.

# shellcheck source=tools/testing/suites/guest/lib.sh
. "$(dirname "$0")/lib.sh"

here=$(dirname "$0")
# KUnit's results last only until the module is unloaded, so they come first.
[[ $* != *kunit* ]] || group kunit "$here/kunit.sh"
[[ $* != *selftests* ]] || group selftests/auto "$here/selftests.sh" auto
[[ $* != *roce* ]] || group roce/debug "$here/roce.sh"
[[ $* != *topology* ]] || group topology/debug "$here/topology.sh" debug
run_plan
