#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Build the manual with Sphinx and the kernel's kernel-doc. Any warning fails.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/vm/lib.sh"

tools=$("$VM/kernel-tools.sh")
out=$(build_dir)/manual

cd "$TOP"
lock "$out"
"$VM/in-root.sh" env PYTHONPATH="$tools" PYTHONDONTWRITEBYTECODE=1 KDOC_WERROR=1 srctree="$TOP" \
	sphinx-build -q -E -W -c Documentation -D kerneldoc_bin="$tools/kernel-doc" \
	-D kerneldoc_srctree="$TOP" Documentation/infiniband/shca "$out"
say "the manual is $out/index.html"
