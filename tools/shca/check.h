/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parts of shcactl check.
 */
#ifndef SHCACTL_CHECK_H
#define SHCACTL_CHECK_H

#include "netlink.h"

/**
 * struct outcome - the result of a check
 * @command: the command and its arguments, ending with NULL
 * @seed: the seed of the check
 * @command_status: the exit status of the command, or 128 plus the signal that killed it
 * @status: the exit status of shcactl
 * @faults: an array of the check's fault rules
 */
struct outcome {
	char **command;
	uintmax_t seed;
	int command_status;
	int status;
	struct json_object *faults;
};

/* check_fault.c */

/* Adds a fault rule to the check for each of the @texts, which end with NULL. */
void add_rules(const char * const *texts);
/* Makes a finding of each rule that has never fired, and returns an array of all the rules. */
struct json_object *judge_rules(void);

/* environment.c */

/* Sets the environment variables that make the command preload the checker's library. */
void preload_library(void);

/* findings.c */
extern bool notes_fail;

/* Suppresses the findings in a comma-separated list of names. */
void suppress(char *names);
/* Fetches the reasons of the check, and prints those that have not been printed yet. */
void update_findings(void);
/* Adds a finding that has no syndrome and no device. update_findings() must not follow. */
void add_own_finding(const char *name, const char *sentence, const char *meaning);
/* Returns how many findings fail the check. */
unsigned int count_failing(void);
void print_summary(const struct outcome *outcome);
void write_json(FILE *file, const struct outcome *outcome);
void write_junit(FILE *file, const struct outcome *outcome);

/* place.c */

/* Sets the keys "function", "source" and "line" from "file" and "offset", as far as possible. */
void resolve_place(struct json_object *record);

#endif /* SHCACTL_CHECK_H */
