#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rdma-core's own test suite on a RoCE device of the latest model. It uses one device for both ends.

# shellcheck source=tools/testing/suites/guest/veth.sh
. "$(dirname "$0")/veth.sh"

reload_module hcas=0 model=cx8
use_network far
modprobe rdma_ucm
"$(dirname "$0")/run_pyverbs.py" shca0 "$(dirname "$0")"/../pyverbs{_roce,}.list
