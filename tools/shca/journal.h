/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Listing the module's journal of reasons.
 */
#ifndef SHCACTL_JOURNAL_H
#define SHCACTL_JOURNAL_H

#include "shcactl.h"

/**
 * struct selection - which reasons to list; a member that is 0 selects all
 * @since_ns: the earliest time, by CLOCK_REALTIME
 * @pid: the process
 * @severities: a mask of results of parse_severity()
 */
struct selection {
	uintmax_t since_ns;
	uintmax_t pid;
	unsigned int severities;
};

unsigned int parse_severity(const char *name);
/* Prints the selected reasons that are new since the last call. Returns whether any was new. */
bool print_new_reasons(const struct selection *selection);

#endif /* SHCACTL_JOURNAL_H */
