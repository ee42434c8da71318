// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Lists the module's journal of reasons, with the consequences of each cause beneath that cause.
 */
#include <ctype.h>
#include <string.h>
#include <time.h>

#include "journal.h"
#include "netlink.h"

#define NS_PER_US	1000

static const char * const severities[] = { "failure", "drop", "harmless", "finding", "note" };

/* The records of one dump, oldest first */
static struct json_object *records;
static uintmax_t latest;

/* Returns the bit of the severity @name, or 0 if there is no such severity. */
static unsigned int severity_bit(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(severities); i++)
		if (!strcmp(name, severities[i]))
			return 1U << i;
	return 0;
}

unsigned int parse_severity(const char *name)
{
	if (!severity_bit(name))
		usage_error("--severity is '%s', but must be one of: %s", name,
			    "failure drop harmless finding note");
	return severity_bit(name);
}

static bool is_selected(const struct json_object *record, const struct selection *selection)
{
	if (selection->pid && text_of(record, "process") && !text_of(record, "pid"))
		errx(EXIT_FAILURE, "--pid works only in the initial PID namespace");

	return number_of(record, "time_ns") >= selection->since_ns &&
	       (!selection->pid || number_of(record, "pid") == selection->pid) &&
	       (!selection->severities ||
		selection->severities & severity_bit(text_of(record, "severity")));
}

/* Prints the part of a line that a cause and a consequence have in common, and the flushes. */
static void print_reason(const struct json_object *record)
{
	uintmax_t flushed = number_of(record, "flushed");

	printf("%s", text_of(record, "process") ?: "kernel");
	if (text_of(record, "pid"))
		printf("[%s]", text_of(record, "pid"));
	printf(" %s: %s (%#jx): %s", text_of(record, "device"), text_of(record, "reason"),
	       number_of(record, "syndrome"), text_of(record, "sentence"));
	if (number_of(record, "count") > 1)
		printf(" (%ju times)", number_of(record, "count"));
	putchar('\n');

	if (flushed)
		printf("  then %s flushed %ju work request%s of qp %#jx\n",
		       text_of(record, "device"), flushed, flushed == 1 ? "" : "s",
		       number_of(record, "number"));
}

static void print_cause(const struct json_object *record)
{
	uintmax_t ns = number_of(record, "time_ns");
	time_t seconds = ns / NS_PER_S;
	char clock[sizeof("00:00:00")];

	strftime(clock, sizeof(clock), "%T", localtime(&seconds));
	printf("%s.%06ju %-8s ", clock, ns % NS_PER_S / NS_PER_US,
	       text_of(record, "severity") ?: "-");
	print_reason(record);
}

static void print_consequence(const struct json_object *record)
{
	printf("  then ");
	print_reason(record);
}

/* Returns a number that a cause shares with its consequences, and with no other record. */
static uintmax_t group_of(const struct json_object *record)
{
	return number_of(record, "cause") ?: number_of(record, "first_sequence") ?:
	       number_of(record, "sequence");
}

/*
 * Prints the record at @start with the later records of its group, if any of them is selected.
 * @groups has the group of each record, and 0 for a record that has been dealt with.
 */
static void print_group(uintmax_t *groups, size_t start, const struct selection *selection)
{
	static uintmax_t previous;
	size_t count = json_object_array_length(records);
	const struct json_object *cause = NULL;
	uintmax_t group = groups[start];
	bool is_wanted = false;

	for (size_t i = start; i < count; i++) {
		const struct json_object *record = json_object_array_get_idx(records, i);

		if (groups[i] != group)
			continue;
		is_wanted |= is_selected(record, selection);
		if (!number_of(record, "cause"))
			cause = record;
	}

	/* The cause may have been evicted, or printed by an earlier round of --follow. */
	if (!cause && group != previous)
		cause = json_object_array_get_idx(records, start);
	if (is_wanted && cause)
		print_cause(cause);
	if (is_wanted)
		previous = group;

	for (size_t i = start; i < count; i++) {
		const struct json_object *record = json_object_array_get_idx(records, i);

		if (groups[i] != group)
			continue;
		groups[i] = 0;
		if (is_wanted && record != cause)
			print_consequence(record);
	}
}

static void print_groups(const struct selection *selection)
{
	size_t count = json_object_array_length(records);
	uintmax_t *groups = allocate((count + 1) * sizeof(*groups));

	for (size_t i = 0; i < count; i++)
		groups[i] = group_of(json_object_array_get_idx(records, i));

	for (size_t i = 0; i < count; i++) {
		const struct json_object *record = json_object_array_get_idx(records, i);

		if (number_of(record, "lost") && is_selected(record, selection))
			printf("(%ju earlier failures are no longer kept)\n",
			       number_of(record, "lost"));
		if (groups[i])
			print_group(groups, i, selection);
	}
	free(groups);
}

/*
 * Any user can choose a process name, which can also appear in a sentence. Keep control characters
 * in it from reaching another user's terminal.
 */
static void make_printable(struct json_object *record, const char *key)
{
	const char *raw = text_of(record, key);
	char *text;

	if (!raw)
		return;

	text = copy_text(raw);
	for (char *c = text; *c; c++)
		if (!isprint((unsigned char)*c))
			*c = '?';
	set_text(record, key, text);
	free(text);
}

static void take_reason(struct json_object *record)
{
	latest = number_of(record, "sequence");
	make_printable(record, "process");
	make_printable(record, "sentence");
	if (json_object_array_add(records, json_object_get(record)))
		errx(EXIT_FAILURE, "cannot get memory for the list of reasons");
}

bool print_new_reasons(const struct selection *selection)
{
	size_t count;

	records = json_object_new_array();
	mnl_attr_put_u64(request_begin(SHCA_NL_GET_REASONS), SHCA_A_SEQUENCE, latest);
	request_run(take_reason);

	count = json_object_array_length(records);
	if (!wants_json)
		print_groups(selection);
	for (size_t i = 0; wants_json && i < count; i++)
		if (is_selected(json_object_array_get_idx(records, i), selection))
			print_record(json_object_array_get_idx(records, i), print_cause);

	json_object_put(records);
	flush_output(stdout);
	return count;
}
