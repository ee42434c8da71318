# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Check the includes of the driver's files against its layers, and fail if one is not allowed.
# Print "MODULE INCLUDED_MODULE" for the others, where foo.c and foo.h are one module, so that
# tsort can look for a cycle. Run it in the driver's folder.

BEGIN {
	# From the top down. Folders that are joined by + are side by side, and do not see each other.
	count = split("tests . control verbs cmd hca doorbell qp+eth queue mem " \
		      "fabric/ib+fabric/roce fabric core diag compat", layers)
	for (i = 1; i <= count; i++)
		for (n = split(layers[i], folders, "+"); n; n--)
			depth[folders[n]] = i

	# The provider and the control layer reach the device only through these headers.
	bus = "^(verbs/|cmd/|hca/bus.h|core/(ifc|model|share|workqueue).h|diag/|compat/)"
	only["verbs"] = only["cmd"] = bus
	only["control"] = bus "|^(control/|hca/(hca|opcodes).h|fabric/(capture|wire|ib/topology).h)"
}

function folder(file) {
	return sub("/[^/]*$", "", file) ? file : "."
}

function refuse(why) {
	printf "%s:%d: %s\n", FILENAME, FNR, why >"/dev/stderr"
	has_failed = 1
}

FNR == 1 {
	own = folder(FILENAME)
	if (!(own in depth) || (own == "." && FILENAME != "main.c"))
		refuse("the file is in no layer")
}

/^#include "/ {
	split($0, parts, "\"")
	header = parts[2] ~ "/" ? parts[2] : own "/" parts[2]
	other = folder(header)

	if (other != own && depth[other] <= depth[own])
		refuse(other " is not below " own)
	else if (own in only && header !~ only[own])
		refuse(header " goes around the mailbox")
	else if (other ~ "^fabric/" && own !~ "^(tests|[.]|control|hca|fabric/.*)$")
		refuse(header " goes around the link interface")
	print substr(FILENAME, 1, length(FILENAME) - 2), substr(header, 1, length(header) - 2)
}

END {
	exit has_failed
}
