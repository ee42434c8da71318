#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Print the directory that holds checkpatch, kernel-doc and the kselftest headers.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

root=$("$VM/root.sh")
files=(
	scripts/{checkpatch.pl,const_structs.checkpatch,spelling.txt,kernel-doc}
	Documentation/sphinx/{kerneldoc.py,kernellog.py}
	tools/testing/selftests/{kselftest.h,kselftest_harness.h}
)

extract() {
	cd "$1"
	"$VM/in-root.sh" tar -x -f "$root"/usr/src/linux-source-*.tar.xz --transform='s|.*/||' \
		--wildcards --no-wildcards-match-slash "${files[@]/#/*/}"
}

cached "kernel-tools-$(digest <<<"$root ${files[*]}")" \
	"taking checkpatch, kernel-doc and the kselftest headers from linux-source" extract
