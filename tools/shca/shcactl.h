/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Helpers that the subcommands share. On failure, each helper prints an error message and exits.
 */
#ifndef SHCACTL_H
#define SHCACTL_H

#include <err.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdnoreturn.h>

#include <json-c/json.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE		2
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define MAX_OPERANDS		3
#define NS_PER_S		UINTMAX_C(1000000000)

/**
 * struct command - a subcommand
 * @name: the word that selects the subcommand
 * @summary: one-line description for "shcactl --help"
 * @help: text that the subcommand's own --help prints
 * @operands: maximum number of arguments that are not options
 * @runs_command: the first argument that is no option begins a command line, and ends the options
 * @run: runs the subcommand; argv[0] is the subcommand's name
 */
struct command {
	const char *name;
	const char *summary;
	const char *help;
	unsigned int operands;
	bool runs_command;
	void (*run)(int argc, char **argv);
};

extern const struct command add_command, capture_command, check_command, cluster_command,
	del_command, delay_command, dump_command, fault_command, link_command, reset_command,
	status_command, why_command;

/* Every option table begins with these two options, which next_option() handles itself. */
#define HELP_OPTION { "help", no_argument, NULL, 'h' }
#define JSON_OPTION { "json", no_argument, NULL, 'j' }

/* next_option() sets these variables. An operand that was not given is NULL. */
extern const char *operands[MAX_OPERANDS];
extern bool wants_json;

/* Returns the val field of the next option found in @argv, or -1 after the last option. */
int next_option(int argc, char **argv, const struct option *options);
/* Makes next_option() start again, on other arguments and as if for the subcommand @as. */
void restart_options(const struct command *as);
/* Parses the arguments of a subcommand whose only options are --help and --json. */
void read_options(int argc, char **argv);
uintmax_t parse_number(const char *what, const char *text, uintmax_t least, uintmax_t most);
uintmax_t number_argument(const char *option, uintmax_t least, uintmax_t most);
noreturn void usage_error(const char *format, ...);

/* A record is a JSON object. For a missing field, text_of() returns NULL and number_of() 0. */
const char *text_of(const struct json_object *record, const char *key);
uintmax_t number_of(const struct json_object *record, const char *key);
void set_text(struct json_object *record, const char *key, const char *text);
void set_number(struct json_object *record, const char *key, uintmax_t number);

/* print_record() prints one line of JSON if --json was given, and otherwise calls @as_text. */
typedef void print_fn(const struct json_object *record);
void print_record(struct json_object *record, print_fn *as_text);
void flush_output(FILE *file);

/**
 * struct syndrome - a row of the table of syndromes
 * @number: the syndrome's number
 * @name: the name of its reason
 * @meaning: one or more sentences that explain it
 */
struct syndrome {
	unsigned int number;
	const char *name;
	const char *meaning;
};

/* Returns the syndrome that has @number or @name, or NULL. */
const struct syndrome *find_syndrome(uintmax_t number, const char *name);

/* Returns zeroed memory. */
void *allocate(size_t size);
/* Like strdup(), but exits if there is no memory. */
char *copy_text(const char *text);
/* Like asprintf(), but returns the string, and exits if there is no memory. */
__attribute((format(printf, 1, 2)))
char *format_text(const char *format, ...);
char *in_lower_case(const char *text);
/* Returns a copy of @text that has a ? for each byte that is no part of printable UTF-8. */
char *printable(const char *text);
/* Replaces this process with @command, or exits as a shell does if that fails. */
noreturn void exec_command(char **command);

#endif /* SHCACTL_H */
