// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl why: lists the latest failures, or explains a syndrome or a vendor byte.
 */
#include <ctype.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "journal.h"
#include "netlink.h"

#define FOLLOW_US	100000

static const char * const vendor_errors[UINT8_MAX + 1] = {
#include "vendor-errors.inc"
};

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

static void take_port(struct json_object *port)
{
	static bool has_warned;

	/* A RoCE port has no SM LID, and needs no subnet manager. */
	if (has_warned || !text_of(port, "sm_lid") || number_of(port, "sm_lid"))
		return;

	has_warned = true;
	warnx("no reasons are recorded, but no subnet manager is running, and %s %#018jx",
	      "rdma_cm and IPoIB need one; start it with: modprobe ib_umad && opensm --daemon --guid",
	      number_of(port, "guid"));
}

/*
 * Without a subnet manager IPoIB has no carrier, so rdma_cm usually fails to resolve an address
 * before it has called the module. Then only the state of the subnet explains the failure.
 */
static void warn_of_missing_manager(void)
{
	if (access("/sys/class/misc/rdma_cm", F_OK))
		return;

	request_begin(SHCA_NL_GET_PORTS);
	request_run(take_port);
}

/* Reads decimal seconds with an optional fraction into @ns. Returns the rest of @text, or NULL. */
static const char *read_seconds(const char *text, uintmax_t *ns)
{
	uintmax_t seconds, scale = NS_PER_S;
	char *rest;

	seconds = strtoull(text, &rest, 10);
	if (!isdigit((unsigned char)*text) || seconds > UINT32_MAX)
		return NULL;

	*ns = seconds * NS_PER_S;
	if (*rest == '.')
		while (isdigit((unsigned char)*++rest))
			*ns += (*rest - '0') * (scale /= 10);
	return rest;
}

/* Reads HH:MM or HH:MM:SS into @ns, as the latest such time up to @now. */
static bool read_time_of_day(const char *text, uintmax_t now, uintmax_t *ns)
{
	time_t today = now / NS_PER_S;
	uintmax_t seconds = 0;
	struct tm day;

	localtime_r(&today, &day);
	text = strptime(text, "%H:%M", &day);
	if (text && *text == ':')
		text = read_seconds(text + 1, &seconds);
	if (!text || *text || seconds >= 60 * NS_PER_S)
		return false;

	day.tm_sec = 0;
	do {
		day.tm_isdst = -1;
		*ns = mktime(&day) * NS_PER_S + seconds;
		day.tm_mday--;
	} while (*ns > now);
	return true;
}

/* Reads an age such as 90s into @ns, as the time that long before @now. */
static bool read_age(const char *text, uintmax_t now, uintmax_t *ns)
{
	static const unsigned int unit_seconds[] = { 1, 60, 60 * 60, 24 * 60 * 60 };
	static const char units[] = "smhd";
	uintmax_t age, unit;

	text = read_seconds(text, &age);
	if (!text || strlen(text) != 1 || !strchr(units, *text))
		return false;

	unit = unit_seconds[strchr(units, *text) - units];
	*ns = age < now / unit ? now - age * unit : 0;
	return true;
}

static uintmax_t parse_since(const char *text)
{
	struct timespec clock;
	const char *rest;
	uintmax_t now, ns;

	clock_gettime(CLOCK_REALTIME, &clock);
	now = clock.tv_sec * NS_PER_S + clock.tv_nsec;
	if (read_time_of_day(text, now, &ns) || read_age(text, now, &ns))
		return ns;

	rest = *text == '@' ? read_seconds(text + 1, &ns) : NULL;
	if (!rest || *rest)
		usage_error("--since is '%s', but must be an age such as 90s, 5m, 2h or 1d, %s",
			    text, "a time of day such as 14:05:30, or @ and a Unix time");
	return ns;
}

static void run_why(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION, JSON_OPTION,
		{ "clear", no_argument, NULL, 'c' },
		{ "follow", no_argument, NULL, 'f' },
		{ "pid", required_argument, NULL, 'p' },
		{ "severity", required_argument, NULL, 'l' },
		{ "since", required_argument, NULL, 's' },
		{ "vendor", required_argument, NULL, 'v' },
		{}
	};
	const char *vendor = NULL, *listing = NULL, *other;
	bool clears = false, follows = false;
	struct selection selection = {};
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		switch (option) {
		case 'c':
			clears = true;
			break;
		case 'f':
			follows = true;
			listing = "--follow";
			break;
		case 'p':
			selection.pid = number_argument("--pid", 1, INT32_MAX);
			listing = "--pid";
			break;
		case 'l':
			selection.severities |= parse_severity(optarg);
			listing = "--severity";
			break;
		case 's':
			selection.since_ns = parse_since(optarg);
			listing = "--since";
			break;
		default:
			vendor = optarg;
		}
	}

	other = operands[0] ?: listing;
	if (vendor && (other || clears))
		usage_error("--vendor does not go with '%s'", other ?: "--clear");
	if (clears && other)
		usage_error("--clear does not go with '%s'", other);
	if (operands[0] && listing)
		usage_error("%s does not go with '%s'", listing, operands[0]);

	if (vendor) {
		explain_vendor_error(vendor);
	} else if (operands[0]) {
		explain(operands[0]);
	} else if (clears) {
		request_begin(SHCA_NL_CLEAR_REASONS);
		request_run(NULL);
	} else if (!print_new_reasons(&selection) && !listing && !wants_json) {
		warn_of_missing_manager();
	}
	while (follows) {
		usleep(FOLLOW_US);
		print_new_reasons(&selection);
	}
}

const struct command why_command = {
	.name = "why",
	.summary = "list the latest failures, or explain a syndrome or a vendor_err",
	.help = "Usage: shcactl why [--since TIME] [--pid PID] [--severity NAME]... [--follow]\n"
		"       shcactl why --clear\n"
		"       shcactl why SYNDROME\n"
		"       shcactl why --vendor BYTE\n"
		"List your latest failures, oldest first, each with its consequences beneath it.\n"
		"With CAP_NET_ADMIN, list everyone's. --json gives every record a line of its own.\n"
		"A SYNDROME is a name or a number from that list.\n\n"
		"  --since TIME     only since an age (90s, 5m, 2h, 1d), HH:MM[:SS] or @UNIX_TIME\n"
		"  --pid PID        only the failures of this process\n"
		"  --severity NAME  only this severity: failure, drop, harmless, finding or note\n"
		"  --follow         keep printing failures as they happen\n"
		"  --clear          remove all the failures that you can list\n"
		"  --vendor BYTE    explain a completion's vendor_err, in decimal or after 0x\n",
	.operands = 1,
	.run = run_why,
};
