// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fault rules of shcactl check: adding them, and failing the run if one has never fired.
 */
#include "check.h"
#include "fault.h"

/* An array of the check's rules, as the module has last described them */
static struct json_object *rules;

static struct json_object *rule_at(size_t index)
{
	return json_object_array_get_idx(rules, index);
}

static void take_new_rule(struct json_object *rule)
{
	name_rule(rule);
	/* This stays true if the module no longer lists the rule at the end. */
	json_object_object_add(rule, "cleared", json_object_new_boolean(true));
	json_object_array_add(rules, json_object_get(rule));
}

void add_rules(const char * const *texts)
{
	rules = json_object_new_array();
	for (; *texts; texts++)
		add_check_rule(*texts, take_new_rule);
}

static void take_counts(struct json_object *record)
{
	struct json_object *rule;

	for (size_t i = 0; (rule = rule_at(i)); i++) {
		if (number_of(rule, "rule") != number_of(record, "rule"))
			continue;
		set_number(rule, "seen", number_of(record, "seen"));
		set_number(rule, "hits", number_of(record, "hits"));
		json_object_object_add(rule, "cleared", json_object_new_boolean(false));
	}
}

static void judge(const struct json_object *rule)
{
	uintmax_t hits = number_of(rule, "hits"), seen = number_of(rule, "seen");
	char *text;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		err(EXIT_FAILURE, "cannot format a rule");
	fprintf(memory, "fault rule %s (", text_of(rule, "rule"));
	print_arguments(memory, rule);
	if (json_object_get_boolean(json_object_object_get(rule, "cleared")))
		fputs(") was cleared by an administrator", memory);
	else
		fprintf(memory, ") fired for %ju of %ju matching events", hits, seen);
	fclose(memory);

	if (hits)
		warnx("%s", text);
	else
		add_own_finding("fault_not_fired", text,
				"The run has not tested the failure that the rule describes. Change the rule so that it matches what the command does.");
	free(text);
}

struct json_object *judge_rules(void)
{
	request_begin(SHCA_NL_GET_RULES);
	request_run(take_counts);
	for (size_t i = 0; rule_at(i); i++)
		judge(rule_at(i));
	return rules;
}
