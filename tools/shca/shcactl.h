/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the subcommands share. Whatever fails says why and ends the program.
 */
#ifndef SHCACTL_H
#define SHCACTL_H

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <stdnoreturn.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE		2

/**
 * struct command - a subcommand
 * @name: as the user types it
 * @summary: its line in the list of commands
 * @help: what its --help prints
 * @run: gets the arguments from @name on
 */
struct command {
	const char *name;
	const char *summary;
	const char *help;
	void (*run)(int argc, char **argv);
};

extern const struct command dump_command;

/* Every table of options begins with this one, which next_option() handles. */
#define HELP_OPTION { "help", no_argument, NULL, 'h' }

/* Returns the next option's value in @options, or -1 after the last. */
int next_option(int argc, char **argv, const struct option *options);
unsigned long number_argument(const char *option, unsigned long least, unsigned long most);
noreturn void usage_error(const char *format, ...);

/* The memory is zeroed. */
void *allocate(size_t size);

#endif /* SHCACTL_H */
