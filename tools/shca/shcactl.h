/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the subcommands share. Whatever fails says why and ends the program.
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
#define MAX_OPERANDS		2

/**
 * struct command - a subcommand
 * @name: as the user types it
 * @summary: its line in the list of commands
 * @help: what its --help prints
 * @operands: how many arguments it can have besides options
 * @run: gets the arguments from @name on
 */
struct command {
	const char *name;
	const char *summary;
	const char *help;
	unsigned int operands;
	void (*run)(int argc, char **argv);
};

extern const struct command add_command, capture_command, del_command, delay_command, dump_command,
			    fault_command, status_command, why_command;

/* Every table of options begins with these, which next_option() handles. */
#define HELP_OPTION { "help", no_argument, NULL, 'h' }
#define JSON_OPTION { "json", no_argument, NULL, 'j' }

/* What next_option() has met. Missing operands are NULL. */
extern const char *operands[MAX_OPERANDS];
extern bool wants_json;

/* Returns the next option's value in @options, or -1 after the last. */
int next_option(int argc, char **argv, const struct option *options);
/* For a command that has only the common ones */
void read_options(int argc, char **argv);
uintmax_t parse_number(const char *what, const char *text, uintmax_t least, uintmax_t most);
uintmax_t number_argument(const char *option, uintmax_t least, uintmax_t most);
noreturn void usage_error(const char *format, ...);

/* A record is a JSON object. A missing field is NULL, or 0. */
const char *text_of(const struct json_object *record, const char *key);
uintmax_t number_of(const struct json_object *record, const char *key);
void set_text(struct json_object *record, const char *key, const char *text);
void set_number(struct json_object *record, const char *key, uintmax_t number);

/* Prints a line of JSON if that is wanted, and else calls @as_text. */
typedef void print_fn(const struct json_object *record);
void print_record(struct json_object *record, print_fn *as_text);
void flush_output(FILE *file);

/* The memory is zeroed. */
void *allocate(size_t size);

#endif /* SHCACTL_H */
