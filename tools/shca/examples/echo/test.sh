#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# test.sh PROGRAM: run the server on host2, and the client on host1 once the server listens.

set -euo pipefail

exec 3< <(exec shcactl cluster exec host2 "$1" server host2)
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
read -r -u 3
shcactl cluster exec host1 "$1" client host2
wait $server
