/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parts of shcactl fault that shcactl check uses too.
 */
#ifndef SHCACTL_FAULT_H
#define SHCACTL_FAULT_H

#include "netlink.h"

/* Adds a rule to the socket's check, from the arguments of "shcactl fault" in one string. */
void add_check_rule(const char *text, void (*take)(struct json_object *rule));
/* Replaces the numbers in a rule from the module by their names. */
void name_rule(struct json_object *rule);
/* Prints a rule that name_rule() has seen, in the form of the arguments that would add it. */
void print_arguments(FILE *file, const struct json_object *rule);

#endif /* SHCACTL_FAULT_H */
