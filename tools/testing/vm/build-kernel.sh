#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# build-kernel.sh debug|consumers|coverage: print the path of that kernel, building it
# first if need be. It is laid out like the root: boot/vmlinuz-* and lib/modules/*/build.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

[[ ${DISTRO:-debian13} == debian13 ]] || die "KERNEL=$1 needs DISTRO=debian13"
[[ $GUEST_ARCH == amd64 ]] || die "KERNEL=$1 exists only for x86-64"
root=$("$VM/root.sh")
fragments=("$VM/base.config" "$VM/$1.config")

settings() {
	grep -hE '^(CONFIG_|# CONFIG_.* is not set)' "${fragments[@]}"
}

# Not the root's own name: another package in the root needs no new kernel.
inputs() {
	settings
	grep -E '^(Package|Version):' "$root/var/lib/dpkg/status" | paste - - |
		grep -E 'Package: (linux-source|gcc-[0-9]+)\s'
}

# The warnings would not be about our code, and the compiler spends a fifth of its time on them.
kbuild() {
	"$VM/in-root.sh" make -j"$(nproc)" KCFLAGS='-w -ftrack-macro-expansion=0' "$@"
}

build() {
	local out=$1 release ignored

	mkdir "$out/source" "$out/boot"
	cd "$out/source"
	"$VM/in-root.sh" tar -x --strip-components=1 -f "$root"/usr/src/linux-source-*.tar.xz

	kbuild tinyconfig
	"$VM/in-root.sh" scripts/kconfig/merge_config.sh -m .config "${fragments[@]}" >/dev/null
	kbuild olddefconfig
	if ignored=$(settings | grep -vxFf .config); then
		die "Kconfig did not accept:"$'\n'"$ignored"
	fi

	kbuild bzImage modules
	kbuild modules_install INSTALL_MOD_PATH="$out"
	release=$(<include/config/kernel.release)
	cp arch/x86/boot/bzImage "$out/boot/vmlinuz-$release"
	cp .config "$out/boot/config-$release"

	# Keep only what building a module needs, a twentieth of the tree.
	rm "$out/lib/modules/$release/build"
	mkdir "$out/lib/modules/$release/build"
	cp -a --parents .config Makefile Module.symvers include scripts arch/x86/{Makefile*,include} \
		tools/objtool/objtool "$out/lib/modules/$release/build"
	cd "$out"
	rm -rf source
}

cached "$1-kernel-$(inputs | digest)" \
	"building the $1 kernel (once; about 10 minutes on 2 CPUs)" build
