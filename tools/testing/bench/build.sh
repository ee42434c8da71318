#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Build what the benchmarks need besides stock programs, and print its directory.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

root=$("$VM/root.sh")
kdir=$("$VM/kernel.sh" stock)/build
out=$(build_dir)/bench-$(digest <<<"$root")

# build_module DIR [ARGUMENT...]
build_module() {
	"$VM/in-root.sh" make -s -j"$(nproc)" -C "$kdir" M="$1" CONFIG_DEBUG_INFO_BTF_MODULES= \
		"${@:2}" modules >&2
}

build_siw() {
	cd "$1"
	"$VM/in-root.sh" tar -x -f "$root"/usr/src/linux-source-*.tar.xz --strip-components=5 \
		--wildcards '*/drivers/infiniband/sw/siw'
	build_module "$1" CONFIG_RDMA_SIW=m
}

siw=$(cached "siw-$(digest <<<"$root")" "building siw from linux-source" build_siw)

lock "$out"
mkdir -p "$out"
cd "$out"
cp -p "$siw/siw.ko" "$TESTING/bench/memcpy_speed.c" .
echo 'obj-m := memcpy_speed.o' >Kbuild
build_module "$out" || die "the module that times memcpy does not build"
for program in cost scale; do
	"$VM/in-root.sh" gcc -O2 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
		-Werror -o $program "$TESTING"/bench/{$program,connection}.c \
		-lmlx5 -lrdmacm -libverbs >&2 || die "the benchmark $program does not build"
done
echo "$out"
