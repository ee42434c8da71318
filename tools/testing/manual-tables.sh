#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# manual-tables.sh [DIR]: write the manual's tables from those of the code.

set -euo pipefail

top=$(dirname "$0")/../..
out=${1-$top/Documentation/infiniband/shca}

# begin SOURCE WIDTHS HEADING...
begin() {
	printf '.. SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB\n'
	printf '.. Made from %s by tools/testing/manual-tables.sh.\n\n' "$1"
	printf '.. list-table::\n   :header-rows: 1\n   :widths: %s\n\n   * - %s\n' "$2" "$3"
	printf '     - %s\n' "${@:4}"
}

syndromes() {
	begin shca-abi.h '1 2 7' Number Name Meaning
	awk '
		$2 ~ /^@SHCA_SYND_/ { name = substr($2, 2, length($2) - 2); $1 = $2 = "" }
		/^ \*$/ { name = "" }
		name { sub(/^ \*\t|^ +/, ""); text[name] = text[name] (text[name] ? " " : "") $0 }
		$1 ~ /^SHCA_SYND_/ && $1 != "SHCA_SYND_NONE" {
			printf "   * - %s\n", substr($3, 1, length($3) - 1)
			printf "     - ``%s``\n     - %s\n", tolower(substr($1, 11)), text[$1]
		}' "$top/include/uapi/rdma/shca-abi.h"
}

syndromes >"$out/syndromes.inc"
