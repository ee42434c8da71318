# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the functions of lib.sh set and read these variables
# Large fat trees. Their times and memory are reported as diagnostics.

FIGURES=/tmp/figures

available_mib() {
	awk '$1 == "MemAvailable:" { print int($2 / 1024) }' /proc/meminfo
}

# comes_up ADAPTERS: opensm starts when the fabric has been built.
comes_up() {
	local before start=$EPOCHSECONDS built ready used

	before=$(available_mib)
	PAIR_SECONDS=1500 up --fat-tree 3 --hosts "$1" --routing ftree --ip-hosts 'host[1-8]'
	ready=$((EPOCHSECONDS - start)) used=$((before - $(available_mib)))
	built=$(($(stat -c %Y /run/shca-cluster/opensm/conf) - start))
	echo "$1 $built $used" >>$FIGURES

	capture "${ON[@]}" host1 ibnetdiscover -C shca0
	expect_count "$1" '^Ca'
	exchange_at_random "$1" $(($1 / 10))
	start=$EPOCHSECONDS
	PAIR_SECONDS=1500 capture shcactl cluster down
	echo "$1 adapters: built in $built s, up in $ready s, $used MiB, down in $((EPOCHSECONDS - start)) s" \
		>>$FIGURES.txt
}

# A busy host can double a time, which is still far from the tenfold of quadratic growth.
grows_with_the_fabric() {
	awk 'NR == 1 { time = $2 / $1; memory = $3 / $1 }
	     NR == 2 { is_linear = $2 / $1 <= 2.5 * time && $3 / $1 <= 1.1 * memory }
	     END { exit !is_linear }' $FIGURES || abandon "$(<$FIGURES.txt)"
}

report_figures() {
	run_check "$@"
	diagnose "$(<$FIGURES.txt)"
}

if selected topology/large/growth; then
	topology_test 100_adapters comes_up 100
	topology_test 1024_adapters comes_up 1024
	plan report_figures topology/large/growth grows_with_the_fabric
fi
