// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl fault and reset: add, list and clear fault rules.
 */
#include <ctype.h>
#include <string.h>

#include <rdma/shca-abi.h>

#include "fault.h"

#define PPM_PER_PERCENT	(SHCA_PPM / 100.0)
#define MAX_NUMBER	0xffffff
#define MAX_WORDS	32
#define LINE_WIDTH	80

/* An array of struct name ends with an empty entry. */
struct name {
	const char *word;
	unsigned int value;
};

static const struct name kinds[] = {
#include "fault-names.inc"
	{}
};

/* The status codes in the reply to a device command */
static const struct name command_statuses[] = {
	{ "internal", 0x01 }, { "bad-opcode", 0x02 }, { "bad-parameter", 0x03 },
	{ "bad-system-state", 0x04 }, { "bad-resource", 0x05 }, { "busy", 0x06 },
	{ "limit", 0x08 }, { "bad-resource-state", 0x09 }, { "no-resources", 0x0f },
	{ "bad-qp-state", 0x10 },
	{}
};

/* The syndromes of an error CQE, each named after the enum ibv_wc_status that it maps to */
static const struct name work_statuses[] = {
	{ "loc-len", 0x01 }, { "loc-qp-op", 0x02 }, { "loc-prot", 0x04 }, { "wr-flush", 0x05 },
	{ "mw-bind", 0x06 }, { "bad-resp", 0x10 }, { "loc-access", 0x11 }, { "rem-inv-req", 0x12 },
	{ "rem-access", 0x13 }, { "rem-op", 0x14 }, { "retry-exc", 0x15 },
	{ "rnr-retry-exc", 0x16 }, { "rem-abort", 0x22 },
	{}
};

/* The opcodes of a send WQE */
static const struct name opcodes[] = {
	{ "send-inv", 0x01 }, { "write", 0x08 }, { "write-imm", 0x09 }, { "send", 0x0a },
	{ "send-imm", 0x0b }, { "read", 0x10 }, { "compare-swap", 0x11 }, { "fetch-add", 0x12 },
	{ "umr", 0x25 },
	{}
};

static const struct name *statuses_of(unsigned int kind)
{
	return kind == SHCA_FAULT_COMMAND ? command_statuses : work_statuses;
}

/* Returns the name of the option that selects the queue for a rule of this @kind. */
static const char *queue_of(unsigned int kind)
{
	if (kind == SHCA_FAULT_CQ_OVERRUN)
		return "cq";
	return kind == SHCA_FAULT_SRQ_ERROR ? "srq" : "qp";
}

static unsigned int parse_name(const char *what, const char *word, const struct name *names)
{
	char known[256] = "";

	for (; names->word; names++) {
		if (!strcmp(names->word, word))
			return names->value;
		snprintf(known + strlen(known), sizeof(known) - strlen(known), " %s", names->word);
	}
	usage_error("%s is '%s', but must be one of:%s", what, word, known);
}

static unsigned int parse_name_or_number(const char *what, const char *word,
					 const struct name *names)
{
	if (isdigit((unsigned char)*word))
		return parse_number(what, word, 0, UINT8_MAX);
	return parse_name(what, word, names);
}

static uintmax_t parse_percent(const char *text)
{
	char *end;
	double ppm = strtod(text, &end) * PPM_PER_PERCENT;

	if (!isdigit((unsigned char)*text) || *end || !(ppm >= 1 && ppm <= SHCA_PPM))
		usage_error("--percent is '%s', but must be a number from 0.0001 to 100", text);
	return ppm + 0.5;
}

static void name_field(struct json_object *rule, const char *key, const struct name *names)
{
	for (; text_of(rule, key) && names->word; names++) {
		if (names->value == number_of(rule, key)) {
			set_text(rule, key, names->word);
			return;
		}
	}
}

static void print_option(FILE *file, const struct json_object *rule, const char *option,
			 const char *key)
{
	if (text_of(rule, key))
		fprintf(file, " --%s %s", option, text_of(rule, key));
}

void print_arguments(FILE *file, const struct json_object *rule)
{
	fputs(text_of(rule, "kind"), file);
	print_option(file, rule, "device", "device");
	print_option(file, rule, "port", "port");
	if (text_of(rule, "number"))
		fprintf(file, " --%s %#jx", text_of(rule, "object"), number_of(rule, "number"));
	print_option(file, rule, "command", "command");
	print_option(file, rule, "opcode", "opcode");
	print_option(file, rule, "status", "status");
	if (number_of(rule, "executed"))
		fputs(" --executed", file);
	print_option(file, rule, "delay", "delay_us");
	print_option(file, rule, "after", "after");
	print_option(file, rule, "nth", "nth");
	if (text_of(rule, "last_nth"))
		fprintf(file, "-%s", text_of(rule, "last_nth"));
	if (text_of(rule, "share_ppm"))
		fprintf(file, " --percent %g", number_of(rule, "share_ppm") / PPM_PER_PERCENT);
	print_option(file, rule, "seed", "seed");
}

static void print_rule(const struct json_object *rule)
{
	printf("%s: ", text_of(rule, "rule"));
	print_arguments(stdout, rule);
	printf(" (hit %s of %s)", text_of(rule, "hits"), text_of(rule, "seen"));
	if (text_of(rule, "check"))
		printf(" in check %s", text_of(rule, "check"));
	putchar('\n');
}

void name_rule(struct json_object *rule)
{
	unsigned int kind = number_of(rule, "kind");

	if (text_of(rule, "number"))
		set_text(rule, "object", queue_of(kind));
	name_field(rule, "status", statuses_of(kind));
	name_field(rule, "opcode", opcodes);
	name_field(rule, "kind", kinds);
}

static void take_rule(struct json_object *rule)
{
	name_rule(rule);
	print_record(rule, print_rule);
}

/* Each port of an adapter reports the adapter's delay. */
static void print_delay(struct json_object *port)
{
	if (number_of(port, "port") == 1 && number_of(port, "delay_us"))
		printf("%s delays every send work request by %s microseconds\n",
		       text_of(port, "device"), text_of(port, "delay_us"));
}

/* An array of the names that --command takes */
static struct json_object *commands;

static void take_command(struct json_object *record)
{
	json_object_array_add(commands, json_object_new_string(text_of(record, "command")));
}

static const char *command_at(size_t index)
{
	return json_object_get_string(json_object_array_get_idx(commands, index));
}

/* The names of verbs are in lower case, and those of device commands in upper case. */
static void list_commands(const char *title, bool lists_verbs)
{
	int column = LINE_WIDTH;
	const char *name;

	fputs(title, stderr);
	for (size_t i = 0; (name = command_at(i)); i++) {
		if (!!islower((unsigned char)*name) != lists_verbs)
			continue;
		if (column + strlen(name) >= LINE_WIDTH)
			column = fprintf(stderr, "\n ") - 1;
		column += fprintf(stderr, " %s", name);
	}
	fputc('\n', stderr);
}

/* The module's own message would be too short to hold the choices. */
static void check_command_name(const char *word)
{
	if (!commands) {
		commands = json_object_new_array();
		request_begin(SHCA_NL_GET_COMMANDS);
		request_run(take_command);
	}
	for (size_t i = 0; command_at(i); i++)
		if (!strcasecmp(command_at(i), word))
			return;

	warnx("'%.40s' is no command of the device, and no verb", word);
	list_commands("The verbs are:", true);
	list_commands("The commands are:", false);
	exit(EXIT_USAGE);
}

/*
 * An option's value is the netlink attribute that it sets, plus UINT8_MAX so that it cannot
 * collide with the option letters.
 */
#define OPTION(name, attribute) { name, required_argument, NULL, UINT8_MAX + SHCA_A_##attribute }

static const struct option options[] = {
	HELP_OPTION, JSON_OPTION,
	OPTION("device", DEVICE), OPTION("port", PORT), OPTION("command", COMMAND),
	OPTION("opcode", OPCODE), OPTION("status", STATUS), OPTION("delay", DELAY_US),
	OPTION("nth", NTH), OPTION("percent", SHARE_PPM), OPTION("seed", SEED),
	OPTION("after", AFTER),
	{ "executed", no_argument, NULL, UINT8_MAX + SHCA_A_EXECUTED },
	{ "qp", required_argument, NULL, 'q' },
	{ "cq", required_argument, NULL, 'c' },
	{ "srq", required_argument, NULL, 's' },
	{}
};

/**
 * struct arguments - the options of "shcactl fault", not yet parsed
 * @values: the text of each option's argument, indexed by netlink attribute
 * @queue: "qp", "cq" or "srq", for the option that gave the queue number; NULL if none did
 * @count: number of options given
 */
struct arguments {
	const char *values[SHCA_NUM_ATTRIBUTES];
	const char *queue;
	unsigned int count;
};

static uintmax_t parse_value(int attribute, const char *text, unsigned int kind)
{
	switch (attribute) {
	case SHCA_A_NUMBER:
		return parse_number("the queue's number", text, 0, MAX_NUMBER);
	case SHCA_A_PORT:
		return parse_number("--port", text, 1, UINT8_MAX);
	case SHCA_A_OPCODE:
		return parse_name_or_number("--opcode", text, opcodes);
	case SHCA_A_STATUS:
		return parse_name_or_number("--status", text, statuses_of(kind));
	case SHCA_A_DELAY_US:
		return parse_number("--delay", text, 1, SHCA_MAX_DELAY_US);
	case SHCA_A_AFTER:
		return parse_number("--after", text, 1, UINT64_MAX - 1);
	case SHCA_A_EXECUTED:
		return 1;
	case SHCA_A_SHARE_PPM:
		return parse_percent(text);
	default:
		return parse_number("--seed", text, 0, UINT64_MAX);
	}
}

/* Adds the N or FIRST-LAST of --nth to @request. */
static void put_nth(struct nlmsghdr *request, const char *text)
{
	const char *hyphen = isdigit((unsigned char)*text) ? strchr(text, '-') : NULL;
	size_t length = hyphen ? (size_t)(hyphen - text) : strlen(text);
	char *first = memcpy(allocate(length + 1), text, length);
	uintmax_t nth = parse_number("--nth", first, 1, UINT64_MAX);

	mnl_attr_put_u64(request, SHCA_A_NTH, nth);
	if (hyphen)
		mnl_attr_put_u64(request, SHCA_A_LAST_NTH,
				 parse_number("the end of --nth", hyphen + 1, nth, UINT64_MAX));
	free(first);
}

static void add(const struct arguments *arguments, enum shca_nl_command command,
		void (*take)(struct json_object *rule))
{
	unsigned int kind = parse_name("the kind of fault", operands[0], kinds);
	struct nlmsghdr *request;

	if (operands[1])
		usage_error("unexpected argument '%s'", operands[1]);
	if (arguments->queue && strcmp(arguments->queue, queue_of(kind)))
		usage_error("--%s does not go with %s", arguments->queue, operands[0]);
	if (arguments->values[SHCA_A_COMMAND])
		check_command_name(arguments->values[SHCA_A_COMMAND]);

	request = request_begin(command);
	mnl_attr_put_u64(request, SHCA_A_KIND, kind);
	for (int i = 0; i < SHCA_NUM_ATTRIBUTES; i++) {
		const char *value = arguments->values[i];

		if (value && (i == SHCA_A_DEVICE || i == SHCA_A_COMMAND))
			request_put_name(i, value);
		else if (value && i == SHCA_A_NTH)
			put_nth(request, value);
		else if (value)
			mnl_attr_put_u64(request, i, parse_value(i, value, kind));
	}
	request_run(take);
}

static void clear(void)
{
	uintmax_t rule = operands[1] ? parse_number("the rule", operands[1], 1, UINT32_MAX) : 0;
	struct nlmsghdr *request = request_begin(SHCA_NL_DEL_RULE);

	if (rule)
		mnl_attr_put_u64(request, SHCA_A_RULE, rule);
	request_run(NULL);
}

static struct arguments read_arguments(int argc, char **argv)
{
	struct arguments arguments = {};
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option <= UINT8_MAX)
			arguments.queue = option == 'q' ? "qp" : option == 'c' ? "cq" : "srq";
		arguments.values[option > UINT8_MAX ? option - UINT8_MAX : SHCA_A_NUMBER] =
			optarg ?: "";
		arguments.count++;
	}
	return arguments;
}

void add_check_rule(const char *text, void (*take)(struct json_object *rule))
{
	char *copy = copy_text(text);
	char *words[MAX_WORDS + 1] = { "fault" };
	struct arguments arguments;
	int count = 1;

	for (char *word = strtok(copy, " \t\n"); word; word = strtok(NULL, " \t\n")) {
		if (count == MAX_WORDS)
			usage_error("the rule '%s' has too many words", text);
		/* Printing help would end the run with success, and without the command. */
		if (!strncmp(word, "-h", 2) || !strncmp(word, "--h", 3))
			usage_error("'%s' is not an option of a rule", word);
		words[count++] = word;
	}

	restart_options(&fault_command);
	arguments = read_arguments(count, words);
	if (!operands[0])
		usage_error("the rule '%s' needs a kind of fault", text);
	add(&arguments, SHCA_NL_ADD_CHECK_RULE, take);
	restart_options(&check_command);
	free(copy);
}

static void run_fault(int argc, char **argv)
{
	struct arguments arguments = read_arguments(argc, argv);

	if (operands[0] && strcmp(operands[0], "clear")) {
		add(&arguments, SHCA_NL_ADD_RULE, take_rule);
	} else if (arguments.count) {
		usage_error("the options of a rule need a kind of fault");
	} else if (operands[0]) {
		clear();
	} else {
		request_begin(SHCA_NL_GET_RULES);
		request_run(take_rule);
		/* Scripts take each JSON record for a rule. They get delays from "status". */
		request_begin(SHCA_NL_GET_PORTS);
		request_run(wants_json ? NULL : print_delay);
	}
}

static void run_reset(int argc, char **argv)
{
	read_options(argc, argv);
	request_begin(SHCA_NL_DEL_RULE);
	request_run(NULL);
	request_begin(SHCA_NL_SET_DELAY);
	request_run(NULL);
	request_begin(SHCA_NL_CLEAR_REASONS);
	request_run(NULL);
}

const struct command fault_command = {
	.name = "fault",
	.summary = "add, list or clear fault injection rules",
	.help = "Usage: shcactl fault [--json]            list the rules, their hits and delays\n"
		"       shcactl fault KIND [OPTION]...    add a rule\n"
		"       shcactl fault clear [RULE]        clear one rule, or all rules\n\n"
		"Kinds:\n"
		"  command     fail a device command, and so the verb that issued it\n"
		"  request     fail a send work request\n"
		"  receive     fail a receive work request\n"
		"  drop        drop a packet\n"
		"  delay       deliver a packet late\n"
		"  duplicate   deliver a packet a second time\n"
		"  reorder     deliver a packet after the next packet of its QP\n"
		"  corrupt     flip a bit of a packet's payload, leaving the CRCs valid\n"
		"  rnr         treat a message as if no receive were posted\n"
		"  cq-overrun  overrun a CQ when a completion is added to it\n"
		"  srq-error   put an SRQ in the error state when a message arrives for it\n"
		"  cm-reject   have a connection request of rdma_cm rejected\n"
		"  cm-timeout  make a connection request of rdma_cm time out\n"
		"  port-down   disable a port until the rule is cleared\n"
		"  fatal       fail an adapter until the rule is cleared\n"
		"The last two act at once, or at the send work request that the options choose.\n\n"
		"Options:\n"
		"  --device NAME   match only this adapter; a packet belongs to its sender\n"
		"  --qp N          match only this QP of the adapter given by --device\n"
		"  --cq N          match only this CQ\n"
		"  --srq N         match only this SRQ\n"
		"  --port N        the port to disable (default 1)\n"
		"  --command NAME  match only this verb or command, such as reg_mr or CREATE_QP\n"
		"  --opcode NAME   match only work requests with this opcode, such as write\n"
		"  --status NAME   fail with this status, such as limit or retry-exc\n"
		"  --executed      let a request take effect at the peer before it fails\n"
		"  --delay US      delay the packet, or its duplicate, by US microseconds\n"
		"  --nth N         fire only on the Nth matching event (default: on all)\n"
		"                  N may be a range, such as 3-5\n"
		"  --after N       let N matching events pass before firing\n"
		"  --percent P     fire on P percent of the matching events\n"
		"  --seed N        seed for choosing the events of --percent (default 0)\n",
	.operands = 2,
	.run = run_fault,
};

const struct command reset_command = {
	.name = "reset",
	.summary = "clear all fault rules, delays and reasons",
	.help = "Usage: shcactl reset\n"
		"Clear all fault rules, the delays of all adapters, and the reasons that why lists.\n",
	.run = run_reset,
};
