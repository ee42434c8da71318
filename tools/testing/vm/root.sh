#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# root.sh [DISTRO]: print the path of a Debian root, making it first if need be.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# A suite can bring a root in which shca is installed.
if (($# == 0)) && [[ ${SHCA_INSTALLED-} ]]; then
	echo "$SHCA_INSTALLED"
	exit
fi

distro=${1:-${DISTRO:-debian13}} suite=trixie list=small options=()
check_choice DISTRO "$distro" debian12 debian13 backports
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
esac
packages=$(package_list "$list")

fill() {
	bootstrap "$1" $suite --include="$packages" "${options[@]}"
}

"$VM/host-packages.sh"
cached "root-$(digest <<<"$distro $packages")" "making the $distro root (once; about 2 minutes)" fill
