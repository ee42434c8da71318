// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl: the table of subcommands, and the parsing of arguments.
 */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "shcactl.h"

static const struct command * const commands[] = {
	&dump_command,
};

static const struct command *command;

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vwarnx(format, arguments);
	va_end(arguments);
	fprintf(stderr, "Try 'shcactl %s%s--help'.\n", command ? command->name : "",
		command ? " " : "");
	exit(EXIT_USAGE);
}

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(EXIT_FAILURE, "cannot get %zu bytes of memory", size);
	return memory;
}

static noreturn void finish(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	exit(EXIT_SUCCESS);
}

int next_option(int argc, char **argv, const struct option *options)
{
	const char *word = argv[optind];
	int option = getopt_long(argc, argv, "+:h", options, NULL);

	if (option == 'h') {
		fputs(command->help, stdout);
		finish();
	}
	if (option == ':')
		usage_error("%s needs a value", word);
	if (option == '?')
		usage_error("'%s' is not an option of %s", word, command->name);
	if (option == -1 && optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	return option;
}

/* Decimal, or hexadecimal after 0x. A leading zero does not mean octal. */
unsigned long number_argument(const char *option, unsigned long least, unsigned long most)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, strncasecmp(optarg, "0x", 2) ? 10 : 16);

	if (!isdigit((unsigned char)*optarg) || *end || value < least || value > most)
		usage_error("%s is '%s', but must be a number from %lu to %lu", option, optarg,
			    least, most);
	return value;
}

static void list_commands(void)
{
	puts("Usage: shcactl COMMAND [OPTION]...\n\nCommands, each with its own --help:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		usage_error("a command is needed");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		list_commands();
		finish();
	}

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			command = commands[i];
	if (!command)
		usage_error("'%s' is not a command", argv[1]);
	command->run(argc - 1, argv + 1);
	finish();
}
