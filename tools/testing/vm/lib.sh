# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Paths, messages and the cache, shared by the host-side scripts.

set -euo pipefail
shopt -s inherit_errexit

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
TESTING=$TOP/tools/testing
# shellcheck disable=SC2034 # for the scripts that source this one
{
	VM=$TESTING/vm
	DRIVER=drivers/infiniband/sw/shca
	DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
	GUEST_TESTING=/run/shca/testing
	FORWARDED_SIGNALS=(HUP INT QUIT TERM USR1 USR2)
}
CACHE=$(realpath -m "${SHCA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/shca}")

# The architectures have Debian's names.
case $HOSTTYPE in
x86_64) HOST_ARCH=amd64 ;;
aarch64) HOST_ARCH=arm64 ;;
*) HOST_ARCH=$HOSTTYPE ;;
esac

# use_flavour NAME: choose one of Debian's kernels for the guests, such as arm64-16k, and with it their
# architecture. The default is the host's.
use_flavour() {
	export SHCA_FLAVOUR=${1:-$HOST_ARCH}
	GUEST_ARCH=${SHCA_FLAVOUR%%-*}
	case $GUEST_ARCH in
	arm64) GUEST_CPU=aarch64 QEMU_PACKAGE=qemu-system-arm ;;
	*) GUEST_CPU=x86_64 QEMU_PACKAGE=qemu-system-x86 ;;
	esac
	TRIPLET=$GUEST_CPU-linux-gnu
}

use_flavour "${SHCA_FLAVOUR-}"

say() {
	printf 'shca: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit 2
}

# check_choice NAME VALUE CHOICE...
check_choice() {
	local name=$1 value=$2 choice
	shift 2

	for choice; do
		[[ $value != "$choice" ]] || return 0
	done
	die "$name is '$value', but must be one of: $*"
}

# check_number NAME VALUE LEAST MOST
check_number() {
	[[ $2 =~ ^(0|[1-9][0-9]{0,8})$ ]] && (($2 >= $3 && $2 <= $4)) && return
	die "$1 is '$2', but must be a number from $3 to $4"
}

# check_machine NAME...: check the five settings below. The NAMEs are what the user calls them.
check_machine() {
	check_choice "$1" "$KERNEL" stock debug consumers coverage
	check_number "$2" "$CPUS" 1 64
	check_number "$3" "$MEMORY" 512 1048576
	check_number "$4" "$TIMEOUT" 0 1000000
	[[ -z $ACCEL ]] || check_choice "$5" "$ACCEL" kvm tcg
}

# Print a short hash of standard input.
digest() {
	sha256sum | cut -c1-12
}

without_comments() {
	sed -e 's/[[:space:]]*#.*//' -e '/^$/d' "$@"
}

# package_list NAME [PACKAGE...]: print the packages of vm/packages/NAME and the other PACKAGEs,
# separated by commas.
package_list() {
	{ without_comments "$VM/packages/$1" && (($# < 2)) || echo "${*:2}"; } |
		sed -e "s/FLAVOUR/$SHCA_FLAVOUR/g; s/ARCH/$GUEST_ARCH/g; s/QEMU/$QEMU_PACKAGE/" \
			-e "s/GCC/gcc-${TRIPLET/_/-}/" |
		tr -s ' ' '\n' | sed '/^$/d' | sort -u | paste -sd,
}

# bootstrap DIR SUITE [OPTION...]: make a Debian root. Piping it through tar leaves every file owned
# by the caller, who can then delete the root. INITRD=No skips Debian's initramfs, because guests
# boot with ours. dpkg need not sync, because an unfinished root is never used.
bootstrap() (
	local mode=unshare

	((EUID != 0)) || mode=root
	umask 022
	INITRD=No mmdebstrap --verbose --mode=$mode --variant=apt --format=tar --dpkgopt=force-unsafe-io \
		--keyring="$DEBIAN_KEYRING" "${@:3}" "$2" - |
		tar -x -C "$1" --no-same-owner --no-same-permissions --exclude='./dev/*'
)

# unpack DIR ARCHITECTURES PACKAGES: unpack Debian's packages and their dependencies. Their scripts
# do not run, so this is fast, needs no privilege, and works for any architecture.
unpack() (
	local mode=chrootless

	((EUID != 0)) || mode=root
	umask 022
	mmdebstrap --verbose --mode=$mode --variant=extract --skip=check/qemu --keyring="$DEBIAN_KEYRING" \
		--architectures="$2" --include="$3" --setup-hook="upload '$VM/packages/unneeded' /var/lib/dpkg/status" \
		trixie "$1"
	# mawk's script would have made this link.
	ln -s mawk "$1/usr/bin/awk"
)

# from_root ROOT PROGRAM [ARGUMENT...]: exec a program of ROOT with the libraries of ROOT. Unlike
# in-root.sh, this needs no namespace, and the program sees the host's files.
from_root() {
	local libraries=$1/usr/lib/$HOSTTYPE-linux-gnu

	exec "$libraries"/ld-linux-*.so.? --library-path "$libraries" "$1$2" "${@:3}"
}

# Print the directory for the build output of this source tree. make cannot tell the age of
# installed sources by their times, so each installation has a directory of its own.
build_dir() {
	local installation=''

	[[ ! -e $TOP/installation ]] || installation=$(<"$TOP/installation")
	echo "$CACHE/build-$(digest <<<"$TOP$installation")"
}

# lock PATH: wait for PATH.lock, and hold it until this (sub)shell ends.
lock() {
	mkdir -p "$(dirname "$1")"
	exec 9>"$1.lock"
	flock -n 9 && return
	say "waiting for another run that is building $1"
	flock 9
}

# with_progress TITLE LOG COMMAND...: keep a long step's output in LOG, and
# show its latest line now and then.
with_progress() {
	local title=$1 log=$2 start=$SECONDS
	shift 2

	say "$title"
	"$@" 2>&1 | tee "$log" | {
		local line shown=$SECONDS
		while IFS= read -r line; do
			((SECONDS - shown >= 10)) || continue
			shown=$SECONDS
			say "  $((SECONDS - start)) s: ${line:0:90}"
		done
	}
	say "  done in $((SECONDS - start)) s"
}

# cached NAME TITLE FUNCTION: print the path of the cache entry NAME. If the entry does not exist,
# FUNCTION first fills a temporary directory, which is renamed only when it is complete.
cached() {
	local entry=$CACHE/$1 title=$2 fill=$3

	[[ -d $entry ]] || (
		lock "$entry"
		[[ ! -d $entry ]] || exit 0
		rm -rf "$entry.partial"
		mkdir "$entry.partial"
		trap '[[ -d $entry ]] || { tail -n 20 "$entry.log" >&2; say "stopped; see $entry.log"; }' EXIT
		with_progress "$title" "$entry.log" "$fill" "$entry.partial"
		mv "$entry.partial" "$entry"
	)
	echo "$entry"
}

# unless_current DIR SOURCE... -- COMMAND...: run COMMAND, unless it has already built DIR from the
# same sources. make takes too long to find that out, because it is asked before every guest.
unless_current() {
	local stamp=$1/inputs sources=() inputs

	while shift && [[ $1 != -- ]]; do
		sources+=("$1")
	done
	inputs=$(find "${sources[@]}" -type f -exec sha256sum {} + | digest)
	! grep -qsx "$inputs" "$stamp" || return 0
	rm -f "$stamp"
	"${@:2}"
	echo "$inputs" >"$stamp"
}

# A shared directory is mounted at its host path, so refuse any path where it would hide part of the
# Debian root.
check_shareable() {
	case $1/ in
	// | /usr/ | /usr/src/ | /run/ | /run/shca/* | /var/ | /dev/ | /proc/* | /sys/* | /etc/* | \
		/bin/* | /sbin/* | /lib/* | /usr/bin/* | /usr/sbin/* | /usr/lib/* | /usr/share/*)
		die "cannot share the system directory $1; run from another one"
		;;
	esac
}
