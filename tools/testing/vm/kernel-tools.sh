#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Print the directory that holds checkpatch, kernel-doc, ynl-gen-c and the kselftest headers.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# Only this root has the kernel's sources.
export DISTRO=debian13 SHCA_PACKAGES=''
use_flavour "$HOST_ARCH"
root=$("$VM/root.sh")
files=(
	scripts/{checkpatch.pl,const_structs.checkpatch,spelling.txt,kernel-doc}
	Documentation/sphinx/{kerneldoc.py,kernellog.py}
	tools/testing/selftests/{kselftest.h,kselftest_harness.h}
	tools/net/ynl/{ynl-gen-c.py,lib/nlspec.py} Documentation/netlink/genetlink-legacy.yaml
)

extract() {
	cd "$1"
	"$VM/in-root.sh" tar -x -f "$root"/usr/src/linux-source-*.tar.xz --transform='s|.*/||' \
		--wildcards --no-wildcards-match-slash "${files[@]/#/*/}"
}

cached "kernel-tools-$(digest <<<"$root ${files[*]}")" \
	"taking the kernel's tools from linux-source" extract
