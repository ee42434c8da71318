#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The kernel's consumers, on Debian's kernel.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

! may_select consumers/stock/ || boot consumers/stock consumers.sh stock 256
for link in infiniband roce; do
	! may_select consumers/$link/ || boot consumers/$link protocols.sh $link
done
run_plan
