/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A fault rule as the control layer sees it.
 */
#ifndef SHCA_RULE_H
#define SHCA_RULE_H

#include "control/control.h"
#include "diag/fault.h"

/**
 * struct shca_rule - a fault rule, with the fields that only the control layer needs
 * @fault: the rule. It must be the first member, because shca_fault_remove() frees its address.
 * @adapter: the index of the rule's adapter, or -1 for all adapters
 * @net: the network namespace from which an administrator's rule was added; NULL once that
 *	namespace has exited
 * @command: the name of the command or verb that the rule matches, or NULL
 * @has_nth: the rule was given the events to fire for, and not the number of events to let pass
 */
struct shca_rule {
	struct shca_fault fault;
	int adapter;
	const struct net *net;
	const char *command;
	bool has_nth;
};

int shca_rule_read(struct genl_info *info, struct shca_rule *rule);
shca_describe_fn shca_rule_describe;

#endif /* SHCA_RULE_H */
