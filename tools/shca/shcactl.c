// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl: the table of subcommands, and the helpers for argument parsing and output.
 */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "cluster/cluster.h"

static const struct command * const commands[] = {
	&check_command, &cluster_command, &status_command, &why_command, &fault_command,
	&reset_command, &capture_command, &add_command, &del_command, &link_command, &delay_command,
	&dump_command,
};

static const struct command *command;
static unsigned int nr_operands;

const char *operands[MAX_OPERANDS];
bool wants_json;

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

char *copy_text(const char *text)
{
	char *copy = strdup(text);

	if (!copy)
		err(EXIT_FAILURE, "cannot get memory for a string");
	return copy;
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		err(EXIT_FAILURE, "cannot get memory for a string");
	va_end(arguments);
	return text;
}

char *in_lower_case(const char *text)
{
	char *copy = copy_text(text);

	for (char *c = copy; *c; c++)
		*c = tolower((unsigned char)*c);
	return copy;
}

/* The locale is set only here, so that host names and keywords keep to ASCII's letters. */
char *printable(const char *text)
{
	static locale_t utf8;
	char *copy = copy_text(text);

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	uselocale(utf8);
	for (char *c = copy; *c;) {
		wchar_t wide;
		size_t length = mbrtowc(&wide, c, strnlen(c, MB_LEN_MAX), &(mbstate_t) {});

		if (length <= MB_LEN_MAX && iswprint(wide))
			c += length;
		else
			*c++ = '?';
	}
	uselocale(LC_GLOBAL_LOCALE);
	return copy;
}

void exec_command(char **command)
{
	execvp(command[0], command);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", command[0]);
}

const char *text_of(const struct json_object *record, const char *key)
{
	return json_object_get_string(json_object_object_get(record, key));
}

uintmax_t number_of(const struct json_object *record, const char *key)
{
	return json_object_get_uint64(json_object_object_get(record, key));
}

void set_text(struct json_object *record, const char *key, const char *text)
{
	json_object_object_add(record, key, json_object_new_string(text));
}

void set_number(struct json_object *record, const char *key, uintmax_t number)
{
	json_object_object_add(record, key, json_object_new_uint64(number));
}

void print_record(struct json_object *record, print_fn *as_text)
{
	if (wants_json)
		puts(json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE));
	else
		as_text(record);
}

void flush_output(FILE *file)
{
	if (fflush(file) || ferror(file))
		err(EXIT_FAILURE, "cannot write the output");
}

static noreturn void finish(void)
{
	flush_output(stdout);
	exit(EXIT_SUCCESS);
}

static void add_operand(const char *word)
{
	if (nr_operands == command->operands)
		usage_error("unexpected argument '%s'", word);
	operands[nr_operands++] = word;
}

void restart_options(const struct command *as)
{
	command = as;
	memset(operands, 0, sizeof(operands));
	nr_operands = 0;
	optind = 0;
}

int next_option(int argc, char **argv, const struct option *options)
{
	for (;;) {
		const char *word = argv[optind ?: 1];
		int option = getopt_long(argc, argv, command->runs_command ? "+:h" : "-:h", options,
					 NULL);

		switch (option) {
		case 'h':
			fputs(command->help, stdout);
			finish();
		case ':':
			usage_error("%s needs a value", word);
		case '?':
			usage_error("'%s' is not an option of %s", word, command->name);
		case 'j':
			wants_json = true;
			break;
		case 1:
			add_operand(optarg);
			break;
		case -1:
			while (optind < argc && !command->runs_command)
				add_operand(argv[optind++]);
			return option;
		default:
			return option;
		}
	}
}

void read_options(int argc, char **argv)
{
	static const struct option options[] = { HELP_OPTION, JSON_OPTION, {} };

	next_option(argc, argv, options);
}

/* Parses a decimal number, or a hexadecimal one after 0x. A leading zero does not mean octal. */
uintmax_t parse_number(const char *what, const char *text, uintmax_t least, uintmax_t most)
{
	uintmax_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value < least || value > most)
		usage_error("%s is '%s', but must be a number from %ju to %ju", what,
			    text, least, most);
	return value;
}

uintmax_t number_argument(const char *option, uintmax_t least, uintmax_t most)
{
	return parse_number(option, optarg, least, most);
}

static void list_commands(void)
{
	puts("Usage: shcactl COMMAND [OPTION]...\n       shcactl --version\n\n"
	     "Commands, each with --help and --json:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
}

int main(int argc, char **argv)
{
	/* A checked command shares standard error, and must not write into our lines. */
	setlinebuf(stderr);
	if (!strcmp(program_invocation_short_name, LAUNCHER_NAME))
		run_launcher(argc, argv);
	if (argc < 2)
		usage_error("a command is needed");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		list_commands();
		finish();
	}
	if (!strcmp(argv[1], "--version")) {
		puts("shcactl " VERSION);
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
