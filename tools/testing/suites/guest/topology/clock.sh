# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Times and costs, which are exact on the instruction clock.

with_fat_tree() {
	start_afresh hcas=0
	up --fat-tree 3 --ip-hosts host1
}

plan_program topology/clock clock_cables with_fat_tree
