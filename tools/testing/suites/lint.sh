#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Static checks, with the root's tools.

# shellcheck source=tools/testing/suites/lib.sh
. "$(dirname "$0")/lib.sh"

# sources DIR... PREDICATE...: like find, without what kbuild generates.
sources() {
	find "$@" -type f ! -name '*.mod.c' | sort
}

# The checkers' verdicts are kept for as long as the root and this script stay the same.
memory=$(build_dir)/lint-$("$VM/root.sh" | cat - "$0" | digest)

# checkpatch reads each file alone, so one that has passed need not be read again.
run_checkpatch() {
	local tools sums passed=$memory/checkpatch

	tools=$("$VM/kernel-tools.sh")
	lock "$passed"
	touch "$passed"
	sums=$(sources drivers include tools -name '*.[ch]' | xargs -d '\n' sha256sum | sort)
	comm -23 - "$passed" <<<"$sums" | cut -d ' ' -f 3- |
		"$VM/in-root.sh" xargs -r -d '\n' -n 4 -P "$(nproc)" \
			"$tools/checkpatch.pl" --no-tree --strict --quiet --terse --no-summary --show-types --file
	echo "$sums" >"$passed"
}

run_shellcheck() {
	sources tools -name '*.sh' | "$VM/in-root.sh" xargs -d '\n' shellcheck -x -f gcc .ci/run \
		tools/testing/vm/{shca-vm,guest/peer}
}

# Compiles the driver and its KUnit suites. Any message is a failure. kbuild checks only what it
# compiles, so objects are kept only from a run that has passed, and with them the list of
# the files that sparse has seen.
run_sparse() {
	local out=$memory/sparse log seen='' unchecked

	lock "$out"
	if [[ -e $out/seen ]]; then
		seen=$(<"$out/seen")
		rm "$out/seen"
	else
		rm -rf "$out"
	fi
	log=$("$VM/kbuild.sh" stock "$out" -k W=1 C=1 CF=-D__CHECK_ENDIAN__ KCFLAGS=-g0 \
		CONFIG_INFINIBAND_SHCA_KUNIT_TEST=y "$DRIVER/") || log+=$'\n'"the build failed"
	if grep -vE '^$|^  (CC|LD|AR|CHECK) ' <<<"$log"; then
		return 1
	fi

	seen=$(awk '$1 == "CHECK" { print $2 }' <<<"$log" | sort -u - <(echo "$seen"))
	unchecked=$(comm -23 <(sources "$DRIVER" -name '*.c') - <<<"$seen")
	[[ -z $unchecked ]] || die "sparse did not see: $unchecked"
	echo "$seen" >"$out/seen"
}

layers_call_downwards() {
	cd "$DRIVER"
	sources . -name '*.[ch]' | cut -c 3- | xargs awk -f "$TESTING/suites/layers.awk" | tsort >/dev/null
}

# Besides the fabric, only the files that create an adapter or describe its ports may ask.
links_are_alike() {
	! grep -rnE 'is_roce|shca_roce_link|rdma_protocol_|AH_ATTR_TYPE_ROCE|dev->netdev' "$DRIVER" --include '*.[ch]' |
		grep -vE "^$DRIVER/(fabric/|tests/|main.c|hca/(hca|query|vport).c|verbs/(device|port).c)"
}

# Their own assertions then check the layouts for both sizes of a pointer.
headers_compile_alone() {
	local header language bits compile=("$VM/in-root.sh" gcc -fsyntax-only -Wall -Wextra -Werror)

	for language in c c++; do
		"${compile[@]}" -x $language -Iinclude/uapi tools/shca/shca.h
		for header in include/uapi/rdma/*.h; do
			for bits in 32 64; do
				"${compile[@]}" -x $language -m$bits -isystem /usr/include/x86_64-linux-gnu "$header"
			done
		done
	done
}

manual_tables_are_current() {
	local fresh table status=0

	fresh=$(mktemp -d)
	"$TESTING/manual-tables.sh" "$fresh"
	for table in "$fresh"/*; do
		diff -u "Documentation/infiniband/shca/${table##*/}" "$table" || status=1
	done
	rm -r "$fresh"
	((status == 0)) || die "run tools/testing/manual-tables.sh"
}

netlink_files_are_current() {
	local fresh file status=0

	fresh=$(mktemp -d)
	"$TESTING/netlink.sh" "$fresh"
	while read -r file; do
		diff -u "$file" "$fresh/$file" || status=1
	done < <(find "$fresh" -type f -printf '%P\n')
	rm -r "$fresh"
	((status == 0)) || die "run tools/testing/netlink.sh"
}

# A reader may paste a command on a machine that also has a real adapter.
commands_name_a_device() {
	local programs='opensm|ib(netdiscover|portstate|route|ping)|(perf|smp|sa)query|mpirun|fi_pingpong'

	! grep -hE "^ {2,}(# )?([^ |].*[ ;'])?($programs|ibv_[a-z]+_pingpong|ib_[a-z]+_(bw|lat)) " \
		README.md Documentation/infiniband/shca/{install,libraries,roce,subnet,walkthroughs}.rst |
		grep -vE '(shca|roce)[0-9]'
}

# The packages, libshca and shcactl take theirs from dkms.conf, which a kernel's tree lacks.
has_one_version() {
	local version

	version=$(sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)
	grep -Fx "MODULE_VERSION(\"$version\");" "$DRIVER/main.c"
	grep -m 1 '^## ' CHANGELOG.md | grep -Fw "$version"
}

cd "$TOP"
check lint/version has_one_version
check lint/manual_commands commands_name_a_device
check lint/layers layers_call_downwards
check lint/links links_are_alike
check lint/manual_tables manual_tables_are_current
check lint/netlink netlink_files_are_current
check lint/manual "$TESTING/manual.sh"
check lint/headers headers_compile_alone
check lint/man_page "$VM/in-root.sh" mandoc -T lint -W warning tools/shca/{shcactl.8,libshca.3} \
	tools/testing/vm/shca-vm.1
# actionlint checks action.yml along with the workflow that uses it.
if command -v actionlint >/dev/null; then
	check lint/action actionlint -shellcheck= .github/workflows/example.yml
elif selected lint/action; then
	plan report_skip lint/action 'actionlint is not installed, and Debian has no package of it.'
fi
check lint/checkpatch run_checkpatch
check lint/shellcheck run_shellcheck
check lint/sparse run_sparse
run_plan
