#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rsh.sh HOST WORD...: what mpirun has in place of ssh. There is only one other host.

exec peer bash -c "${*:2}"
