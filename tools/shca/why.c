// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl why: lists the latest failures, or explains a syndrome or a vendor byte.
 */
#include <ctype.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "netlink.h"

#define NS_PER_S	1000000000
#define NS_PER_US	1000
#define FOLLOW_US	100000

static const char * const vendor_errors[UINT8_MAX + 1] = {
#include "vendor-errors.inc"
};

static uintmax_t latest;

static void print_meaning(const struct json_object *record)
{
	printf("%s (%#jx): %s\n", text_of(record, "reason"), number_of(record, "syndrome"),
	       text_of(record, "meaning"));
}

static void explain(const char *word)
{
	uintmax_t number = isdigit((unsigned char)*word) ?
			  parse_number("the syndrome", word, 0, UINT32_MAX) : 0;
	const struct syndrome *syndrome = find_syndrome(number, word);
	struct json_object *record = json_object_new_object();

	if (!syndrome)
		usage_error("'%s' is no syndrome of shca's; a number in hex needs 0x, %s", word,
			    "and a completion's vendor_err needs --vendor");
	if (number && number <= UINT8_MAX && vendor_errors[number] && !wants_json)
		warnx("if %s is a completion's vendor_err, use --vendor %s", word, word);

	set_number(record, "syndrome", syndrome->number);
	set_text(record, "reason", syndrome->name);
	set_text(record, "meaning", syndrome->meaning);
	print_record(record, print_meaning);
	json_object_put(record);
}

static void print_vendor_error(const struct json_object *record)
{
	uintmax_t byte = number_of(record, "vendor_err");

	printf("vendor_err %#jx (%ju): %s\n", byte, byte, text_of(record, "meaning"));
}

static void explain_vendor_error(const char *word)
{
	uintmax_t byte = parse_number("--vendor", word, 0, UINT8_MAX);
	struct json_object *record;

	if (!vendor_errors[byte])
		usage_error("vendor_err %#jx (%ju) is not known to shca; a number in hex needs 0x",
			    byte, byte);

	record = json_object_new_object();
	set_number(record, "vendor_err", byte);
	set_text(record, "meaning", vendor_errors[byte]);
	print_record(record, print_vendor_error);
	json_object_put(record);
}

static void print_failure(const struct json_object *record)
{
	uintmax_t ns = number_of(record, "time_ns");
	time_t seconds = ns / NS_PER_S;
	char clock[sizeof("00:00:00")];

	if (number_of(record, "lost"))
		printf("(%ju earlier failures are no longer kept)\n", number_of(record, "lost"));

	strftime(clock, sizeof(clock), "%T", localtime(&seconds));
	printf("%s.%06ju %s", clock, ns % NS_PER_S / NS_PER_US,
	       text_of(record, "process") ?: "kernel");
	if (text_of(record, "pid"))
		printf("[%s]", text_of(record, "pid"));
	printf(" %s: %s (%#jx): %s", text_of(record, "device"), text_of(record, "reason"),
	       number_of(record, "syndrome"), text_of(record, "sentence"));
	if (number_of(record, "count") > 1)
		printf(" (%ju times)", number_of(record, "count"));
	putchar('\n');
}

/*
 * Any user can choose a process name, so keep control characters in it from reaching another
 * user's terminal.
 */
static void make_printable(struct json_object *record, const char *key)
{
	char text[32];

	if (!text_of(record, key))
		return;

	snprintf(text, sizeof(text), "%s", text_of(record, key));
	for (char *c = text; *c; c++)
		if (!isprint((unsigned char)*c))
			*c = '?';
	set_text(record, key, text);
}

static void take_failure(struct json_object *record)
{
	latest = number_of(record, "sequence");
	make_printable(record, "process");
	print_record(record, print_failure);
}

static void print_new_failures(void)
{
	mnl_attr_put_u64(request_begin(SHCA_NL_GET_REASONS), SHCA_A_SEQUENCE, latest);
	request_run(take_failure);
	flush_output(stdout);
}

static void run_why(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION, JSON_OPTION,
		{ "follow", no_argument, NULL, 'f' },
		{ "vendor", required_argument, NULL, 'v' },
		{}
	};
	const char *vendor = NULL;
	bool follows = false;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'v')
			vendor = optarg;
		else
			follows = true;
	}
	if (vendor && (operands[0] || follows))
		usage_error("--vendor does not go with '%s'", operands[0] ?: "--follow");
	if (vendor) {
		explain_vendor_error(vendor);
		return;
	}
	if (operands[0] && follows)
		usage_error("--follow does not go with '%s'", operands[0]);
	if (operands[0]) {
		explain(operands[0]);
		return;
	}

	print_new_failures();
	while (follows) {
		usleep(FOLLOW_US);
		print_new_failures();
	}
}

const struct command why_command = {
	.name = "why",
	.summary = "list the latest failures, or explain a syndrome or a vendor_err",
	.help = "Usage: shcactl why [--follow] [--json]\n"
		"       shcactl why SYNDROME [--json]\n"
		"       shcactl why --vendor BYTE [--json]\n"
		"List your latest failures, oldest first. With CAP_NET_ADMIN, list everyone's.\n"
		"A SYNDROME is a name or a number from that list.\n\n"
		"  --follow       keep printing failures as they happen\n"
		"  --vendor BYTE  explain a completion's vendor_err, in decimal or after 0x\n",
	.operands = 1,
	.run = run_why,
};
