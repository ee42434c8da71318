#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# root.sh [DISTRO]: print the path of the Debian root that has the guest's kernel and the compiler,
# making it first if need be. system.sh gives the root that the guest runs on.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# A suite can bring a root in which shca is installed.
if (($# == 0)) && [[ ${SHCA_INSTALLED-} ]]; then
	echo "$SHCA_INSTALLED"
	exit
fi

distro=${1:-${DISTRO:-debian13}} suite=trixie list=small options=() added=${SHCA_PACKAGES-}
check_choice DISTRO "$distro" debian12 debian13 backports minimal
# shellcheck disable=SC2016 # for the hook's shell
case $distro in
debian12) suite=bookworm ;;
debian13) list=debian13 ;;
backports)
	options=(
		--setup-hook='sed -i "1{p;s/ trixie / trixie-backports /}" "$1/etc/apt/sources.list"'
		--aptopt='APT::Default-Release "trixie-backports"'
	)
	;;
minimal)
	list=toolchain added=''
	# Building the selftests runs them.
	[[ $GUEST_ARCH == "$HOST_ARCH" ]] || added=qemu-user
	;;
esac
packages=$(package_list "$list" "$added")

install_root() {
	bootstrap "$1" $suite --include="$packages" "${options[@]}"
}

unpack_root() {
	local modules

	unpack "$1" "$HOST_ARCH,$GUEST_ARCH" "$packages"
	modules=$(echo "$1"/lib/modules/*)
	# depmod would spend most of its time on drivers for hardware that no guest has.
	rm -rf "$modules"/kernel/{sound,drivers/{gpu,iio,media,usb,net/wireless}}
	from_root "$1" /usr/sbin/depmod -b "$1" "${modules##*/}"
}

[[ $distro == minimal || $GUEST_ARCH == "$HOST_ARCH" ]] ||
	die "a guest of another architecture needs DISTRO=minimal"
name=root-$(digest <<<"$distro $packages")
[[ -d $CACHE/$name ]] || "$VM/host-packages.sh" "$distro"
if [[ $distro == minimal ]]; then
	cached "$name" "fetching QEMU, a kernel and a compiler (once; 250 MB)" unpack_root
else
	cached "$name" "making the $distro root (once; about 2 minutes)" install_root
fi
