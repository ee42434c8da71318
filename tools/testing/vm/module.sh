#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# module.sh KERNEL [COPY]: bring shca.ko up to date for a guest kernel, and copy it to COPY. The
# copy is made under the lock, so a later build cannot change the module that a guest uses.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

modules=$("$VM/kernel.sh" "${1-}")
kernel=$modules
if [[ $1 == stock ]]; then
	# Debian 12's "build" link is absolute, so following it here would lead out of the root.
	headers=${modules%/lib/modules/*}/usr/src/linux-headers-${modules##*/}
	# Roots that have the same one of Debian's kernels share a build.
	kernel=$(cat "$headers"/{.config,Module.symvers} | digest)
fi
out=$(build_dir)/module-$1-$(digest <<<"$kernel")

# BTF would need a vmlinux, which Debian's headers lack. Line numbers are enough to read
# an oops, and the rest of the debug information takes long to make and to link.
flags=-g1
# This flag speeds up the build, but makes the compiler warn about the macros of Linux 6.1.
[[ ${DISTRO-} == debian12 ]] || flags+=' -ftrack-macro-expansion=0'
options=(CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS="$flags")
# Our kernels are based on tinyconfig, which sets the stack frame limit of a 32-bit kernel.
[[ $1 == stock ]] || options+=(CONFIG_INFINIBAND_SHCA_KUNIT_TEST=y CONFIG_FRAME_WARN=2048)
[[ $1 != coverage ]] || options+=(GCOV_PROFILE=y)

# Show every message of the compiler, and now and then how far the build has come.
show_progress() {
	local line files=0 shown=$SECONDS

	while IFS= read -r line; do
		if [[ $line != '  '@(CC|LD|MODPOST)' '* ]]; then
			printf '%s\n' "$line"
		elif files=$((files + 1)) && ((SECONDS - shown >= 10)); then
			shown=$SECONDS
			say "  $SECONDS s: $files files compiled"
		fi
	done
}

build() {
	say "building the module for the $1 kernel"
	mkdir -p "$out/$DRIVER"
	ln -sf "$VM/precompiled.mk" "$out/$DRIVER/Kbuild"
	ln -sf "$VM/precompiled.h" "$out/$DRIVER"
	"$VM/kbuild.sh" "$1" "$out" "${options[@]}" modules | show_progress || die "the module does not build"
	# A guest reads the whole file each time it loads the module.
	"$VM/in-root.sh" "$TRIPLET-strip" --strip-debug -o "$out/stripped.ko" "$out/$DRIVER/shca.ko"
}

lock "$out"
cd "$TOP"
unless_current "$out" Kbuild drivers include "$VM"/{module.sh,kbuild.sh,precompiled.*} -- build "$1" >&2
(($# < 2)) || cp "$out/stripped.ko" "$2"
