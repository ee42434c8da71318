#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The steps of action.yml, for a Debian or Ubuntu machine whose user may use sudo.
#   action.sh install [RELEASE]         for that kernel, by default the running one
#   action.sh start HOSTS LINK PARAMS

set -euo pipefail

APT=(sudo env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)

die() {
	echo "shca: $*" >&2
	exit 2
}

install_shca() {
	local release=${1:-$(uname -r)} packages make=(make -C "$(dirname "$0")/../..")

	command -v apt-get >/dev/null || die "the action needs a runner with Debian or Ubuntu"
	packages=(
		"linux-headers-$release" gcc libc6-dev make kmod iproute2 opensm ibverbs-providers ibverbs-utils
		rdmacm-utils libibumad-dev libibverbs-dev libjson-c-dev libmnl-dev librdmacm-dev
	)
	"${APT[@]}" update
	# Ubuntu keeps IPoIB and other RDMA modules apart from its kernels.
	if apt-cache show "linux-modules-extra-$release" &>/dev/null; then
		packages+=("linux-modules-extra-$release")
	fi
	"${APT[@]}" install -y --no-install-recommends "${packages[@]}"

	"${make[@]}" -j"$(nproc)" KDIR="/lib/modules/$release/build"
	sudo "${make[@]}" KDIR="/lib/modules/$release/build" install
}

start_shca() {
	local hosts=$1 link=$2 parameters

	[[ $hosts =~ ^(0|[1-9][0-9]{0,2})$ ]] || die "hosts is '$hosts', but must be a number"
	read -r -d '' -a parameters <<<"$3" || true
	((!hosts)) || parameters=(hcas=0 "spare=$((hosts + 8))" "${parameters[@]}")

	# The job's later steps inherit the limit.
	sudo prlimit --pid $PPID --memlock=unlimited
	sudo modprobe -- shca "${parameters[@]}"
	((!hosts)) || sudo shcactl cluster up --hosts "$hosts" --link "$link"
}

case ${1-}/$# in
install/[12]) install_shca "${2-}" ;;
start/4) start_shca "${@:2}" ;;
*) die "usage: $0 install [RELEASE] | start HOSTS LINK PARAMS" ;;
esac
