#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Subnet management by stock programs. Each test starts with a new fabric.

set -e

modprobe ib_umad
for part in opensm diagnostics counters traffic rdma; do
	"$(dirname "$0")/subnet/$part.sh"
done
