// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The findings of shcactl check: fetching them, and writing them as text, JSON and JUnit XML.
 */
#include <string.h>

#include <rdma/shca-abi.h>

#include "check.h"

#define LINE_WIDTH	88
#define INDENT		"    "

#define for_each_finding(record) \
	for (size_t __i = 0; ((record) = finding_at(__i)); __i++)

bool notes_fail;

static bool is_suppressed[SHCA_SYND_CALL_REFUSED + 1], is_explained[SHCA_SYND_CALL_REFUSED + 1];
/* An array of all reasons of the check, in the order of their sequence numbers */
static struct json_object *findings;

static struct json_object *finding_at(size_t index)
{
	return json_object_array_get_idx(findings, index);
}

void suppress(char *names)
{
	for (char *name; (name = strsep(&names, ","));) {
		const struct syndrome *syndrome;

		for (char *hyphen = name; (hyphen = strchr(hyphen, '-'));)
			*hyphen = '_';
		syndrome = find_syndrome(0, name);
		if (syndrome && syndrome->number < ARRAY_SIZE(is_suppressed)) {
			is_suppressed[syndrome->number] = true;
			continue;
		}

		warnx("'%s' is no finding; the findings and notes are:", name);
		for (int i = SHCA_SYND_BUFFER_CHANGED; i < SHCA_SYND_CALL_REFUSED; i++)
			fprintf(stderr, INDENT "%s\n", find_syndrome(i, "")->name);
		exit(EXIT_USAGE);
	}
}

/* Programs choose their names and paths, and those must break neither a terminal nor a report. */
static struct json_object *printable_string(const char *text)
{
	char *copy = printable(text);
	struct json_object *string = json_object_new_string(copy);

	free(copy);
	return string;
}

static bool has_severity(const struct json_object *record, const char *severity)
{
	return !strcmp(text_of(record, "severity"), severity);
}

static bool is_shown(const struct json_object *record)
{
	return !json_object_get_boolean(json_object_object_get(record, "suppressed"));
}

static bool fails(const struct json_object *record)
{
	return is_shown(record) &&
	       (has_severity(record, "finding") || (notes_fail && has_severity(record, "note")));
}

static void print_wrapped(FILE *file, const char *text)
{
	while (*text) {
		int length = strlen(text);
		const char *space = length > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;

		if (space)
			length = space - text;
		fprintf(file, INDENT "%.*s\n", length, text);
		text += length + !!text[length];
	}
}

static void print_place(FILE *file, const struct json_object *record)
{
	fprintf(file, INDENT "at ");
	if (text_of(record, "function"))
		fprintf(file, "%s() in ", text_of(record, "function"));
	if (text_of(record, "source"))
		fprintf(file, "%s:%s\n", text_of(record, "source"), text_of(record, "line"));
	else
		fprintf(file, "%s+%#jx\n", text_of(record, "file"), number_of(record, "offset"));
}

static void print_finding(FILE *file, const struct json_object *record, bool explains)
{
	fprintf(file, "%s %s", text_of(record, "severity"), text_of(record, "reason"));
	if (text_of(record, "device"))
		fprintf(file, ": %s", text_of(record, "process") ?: "a process");
	if (text_of(record, "pid"))
		fprintf(file, "[%s]", text_of(record, "pid"));
	if (text_of(record, "device"))
		fprintf(file, " on %s", text_of(record, "device"));
	fputc('\n', file);
	print_wrapped(file, text_of(record, "sentence"));
	if (text_of(record, "file"))
		print_place(file, record);
	if (explains && !has_severity(record, "failure"))
		print_wrapped(file, text_of(record, "meaning"));
}

static void add_finding(struct json_object *record)
{
	static const char * const untrusted[] = {
		"process", "sentence", "file", "function", "source"
	};
	const struct syndrome *syndrome = find_syndrome(number_of(record, "syndrome"), "");
	size_t index = number_of(record, "syndrome");

	/* A newer module may know more syndromes. */
	if (index >= ARRAY_SIZE(is_suppressed))
		index = SHCA_SYND_NONE;
	set_text(record, "meaning", syndrome ? syndrome->meaning : "");
	json_object_object_add(record, "suppressed", json_object_new_boolean(is_suppressed[index]));
	resolve_place(record);
	for (size_t i = 0; i < ARRAY_SIZE(untrusted); i++)
		if (text_of(record, untrusted[i]))
			json_object_object_add(record, untrusted[i],
					       printable_string(text_of(record, untrusted[i])));
	json_object_array_add(findings, json_object_get(record));
	if (!is_shown(record))
		return;

	fputs("shcactl: ", stderr);
	print_finding(stderr, record, !is_explained[index]);
	is_explained[index] = true;
}

static void take_finding(struct json_object *record)
{
	struct json_object *known = finding_at(number_of(record, "sequence") - 1);

	if (!known) {
		add_finding(record);
		return;
	}
	set_number(known, "count", number_of(record, "count"));
	if (number_of(record, "lost"))
		set_number(known, "lost", number_of(record, "lost"));
}

void update_findings(void)
{
	if (!findings)
		findings = json_object_new_array();
	request_begin(SHCA_NL_GET_FINDINGS);
	request_run(take_finding);
}

void add_own_finding(const char *name, const char *sentence, const char *meaning)
{
	struct json_object *record = json_object_new_object();

	set_number(record, "sequence", json_object_array_length(findings) + 1);
	set_number(record, "count", 1);
	set_text(record, "reason", name);
	set_text(record, "severity", "finding");
	set_text(record, "sentence", sentence);
	set_text(record, "meaning", meaning);
	json_object_object_add(record, "suppressed", json_object_new_boolean(false));
	json_object_array_add(findings, record);
	fputs("shcactl: ", stderr);
	print_finding(stderr, record, true);
}

unsigned int count_failing(void)
{
	const struct json_object *record;
	unsigned int count = 0;

	for_each_finding(record)
		count += fails(record);
	return count;
}

void print_summary(const struct outcome *outcome)
{
	unsigned int nr_findings = 0, nr_notes = 0, nr_suppressed = 0;
	const struct json_object *record;

	for_each_finding(record) {
		nr_findings += is_shown(record) && has_severity(record, "finding");
		nr_notes += is_shown(record) && has_severity(record, "note");
		nr_suppressed += !is_shown(record);
		if (is_shown(record) && number_of(record, "lost"))
			warnx("%s occurred %ju more times in other places",
			      text_of(record, "reason"), number_of(record, "lost"));
	}
	warnx("%u finding%s, %u note%s, %u suppressed, with --seed %ju", nr_findings,
	      nr_findings == 1 ? "" : "s", nr_notes, nr_notes == 1 ? "" : "s", nr_suppressed,
	      outcome->seed);
}

static struct json_object *command_of(const struct outcome *outcome)
{
	struct json_object *words = json_object_new_array();

	for (char **word = outcome->command; *word; word++)
		json_object_array_add(words, printable_string(*word));
	return words;
}

void write_json(FILE *file, const struct outcome *outcome)
{
	struct json_object *report = json_object_new_object();

	json_object_object_add(report, "command", command_of(outcome));
	set_number(report, "seed", outcome->seed);
	set_number(report, "command_status", outcome->command_status);
	set_number(report, "status", outcome->status);
	json_object_object_add(report, "faults", json_object_get(outcome->faults));
	json_object_object_add(report, "findings", json_object_get(findings));
	fprintf(file, "%s\n", json_object_to_json_string_ext(report, JSON_C_TO_STRING_PRETTY |
							     JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(report);
}

static void write_escaped(FILE *file, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(file, "&#%d;", *text);
		else
			fputc(*text, file);
	}
}

static void write_test_case(FILE *file, const struct json_object *record)
{
	const char *harmless = is_shown(record) ? "system-out" : "skipped";
	const char *element = fails(record) ? "failure" : harmless;
	char *text;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		err(EXIT_FAILURE, "cannot format a finding");
	print_finding(memory, record, true);
	fclose(memory);

	fprintf(file, "  <testcase classname=\"shcactl.check\" name=\"%s.%s\">\n    <%s",
		text_of(record, "reason"), text_of(record, "sequence"), element);
	if (fails(record)) {
		fputs(" message=\"", file);
		write_escaped(file, text_of(record, "sentence"));
		fputc('"', file);
	}
	fputc('>', file);
	write_escaped(file, text);
	fprintf(file, "</%s>\n  </testcase>\n", element);
	free(text);
}

/* The command is one test case, and each reason is another. */
void write_junit(FILE *file, const struct outcome *outcome)
{
	struct json_object *name = printable_string(outcome->command[0]);
	const struct json_object *record;

	fprintf(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	fprintf(file, "<testsuite name=\"shcactl check\" tests=\"%zu\" failures=\"%u\">\n",
		json_object_array_length(findings) + 1,
		count_failing() + !!outcome->command_status);
	fprintf(file, "  <properties><property name=\"seed\" value=\"%ju\"/></properties>\n",
		outcome->seed);
	fputs("  <testcase classname=\"shcactl.check\" name=\"", file);
	write_escaped(file, json_object_get_string(name));
	fputs("\">\n", file);
	if (outcome->command_status)
		fprintf(file, "    <failure message=\"exit status %d\"/>\n",
			outcome->command_status);
	fputs("  </testcase>\n", file);
	for_each_finding(record)
		write_test_case(file, record);
	fputs("</testsuite>\n", file);
	json_object_put(name);
}
