// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Which adapters share a host, what that host is called, and on which NUMA nodes they are.
 */
#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <regex.h>
#include <string.h>

#include "topology.h"

/* A host name has at most 63 characters, and a suffix may have to make it unique. */
#define MAX_STEM	56
#define NUMA_NODES	"/sys/devices/system/node/node"

/* rdma-ndd and the vendors' scripts write the host's name, a space and the adapter's name. */
#define USUAL_PATTERN	"^[^[:space:]]+"

/* A card whose host has not named it has the vendor's text, which tells nothing about the host. */
static bool names_no_host(const char *description)
{
	return strstr(description, "Mellanox Technologies") || strstr(description, "NVIDIA ") ||
	       !strncmp(description, "localhost", strlen("localhost"));
}

/*
 * Makes a valid host name from any text. The name becomes part of paths and an argument of ip, so
 * it must not look like an option, a process ID or an address either.
 */
static char *make_valid(const char *text)
{
	bool needs_prefix = !isalpha((unsigned char)*text);
	char *name = format_text("%.*s", MAX_STEM, format_text("%s%s", needs_prefix ? "host-" : "",
							       text));

	for (char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '_' &&
		    (*c != '.' || !isalnum(c[1] & 0xff)))
			*c = '-';
	while (name[strlen(name) - 1] == '-')
		name[strlen(name) - 1] = '\0';
	return name;
}

/* Host names ignore letter case, so @taken has them in lower case, each with its last suffix. */
static const char *make_unique(struct json_object *taken, const char *stem)
{
	const char *key = in_lower_case(stem), *name = stem;
	unsigned int suffix = number_of(taken, key);

	while (text_of(taken, in_lower_case(name)))
		name = format_text("%s-%u", stem, ++suffix);
	set_number(taken, key, suffix ?: 1);
	if (name != stem)
		set_number(taken, in_lower_case(name), 1);
	return name;
}

/* Returns the part of @description that names a host, or NULL. */
static const char *find_host_text(const regex_t *pattern, const char *description)
{
	regmatch_t matches[2], *match = &matches[pattern->re_nsub > 0];

	if (regexec(pattern, description, ARRAY_SIZE(matches), matches, 0) ||
	    match->rm_eo <= match->rm_so)
		return NULL;
	return format_text("%.*s", match->rm_eo - match->rm_so, description + match->rm_so);
}

/* Gives each adapter of a topology file its host. */
void group_adapters(struct topology *topology, const struct layout *layout)
{
	struct json_object *by_text = json_object_new_object(), *seen = json_object_new_object();
	struct json_object *taken = json_object_new_object();
	unsigned int nr_adapters = 0, nr_unnamed = 0;
	const char *latest = NULL;
	regex_t pattern;

	if (regcomp(&pattern, layout->group_by ?: USUAL_PATTERN, REG_EXTENDED))
		usage_error("--group-by '%s' is no extended regular expression", layout->group_by);

	set_number(taken, "localhost", 1);
	for_each_node(topology) {
		const char *text;

		if (node->type != ADAPTER || node->is_passive)
			continue;
		if (layout->rails) {
			if (nr_adapters++ % layout->rails == 0)
				latest = format_text("host%u", ++nr_unnamed);
			node->host = latest;
			continue;
		}

		text = find_host_text(&pattern, node->description);
		/* Two adapters of one host would not have the same description. */
		if (!layout->group_by &&
		    (names_no_host(node->description) || text_of(seen, node->description)))
			text = NULL;
		set_number(seen, node->description, 1);
		if (text && !text_of(by_text, text))
			set_text(by_text, text, make_unique(taken, make_valid(text)));
		if (text)
			node->host = copy_text(text_of(by_text, text));
	}

	/* These come last, so that they take no name that the file has. */
	for_each_node(topology) {
		while (gets_device(node) && !node->host) {
			latest = format_text("host%u", ++nr_unnamed);
			node->host = text_of(taken, latest) ? NULL : latest;
		}
	}
	regfree(&pattern);
	json_object_put(by_text);
	json_object_put(seen);
	json_object_put(taken);
}

static int compare_numbers(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Fills in the machine's NUMA nodes that have CPUs, and returns how many there are. */
static unsigned int list_own_numa_nodes(int *numbers)
{
	unsigned int count = 0;
	glob_t found;

	if (glob(NUMA_NODES "[0-9]*/cpu[0-9]*", 0, NULL, &found))
		return 0;

	for (char **path = found.gl_pathv; *path && count < MAX_RAILS; path++) {
		numbers[count] = atoi(*path + strlen(NUMA_NODES));
		count += !count || numbers[count] != numbers[count - 1];
	}
	globfree(&found);
	qsort(numbers, count, sizeof(*numbers), compare_numbers);
	return count;
}

static unsigned int parse_numa_nodes(const char *list, int *numbers)
{
	char *rest = copy_text(list);
	unsigned int count = 0;

	while (rest) {
		if (count == MAX_RAILS)
			usage_error("--numa takes at most %u nodes", MAX_RAILS);
		numbers[count++] = parse_number("a node of --numa", strsep(&rest, ","), 0, INT_MAX);
	}
	return count;
}

/* Spreads the adapters of each host over the NUMA nodes, with neighbours on the same node. */
void place_adapters(struct topology *topology, const struct layout *layout)
{
	struct json_object *totals = json_object_new_object(), *placed = json_object_new_object();
	int numbers[MAX_RAILS];
	unsigned int count = layout->numa ? parse_numa_nodes(layout->numa, numbers) :
					    list_own_numa_nodes(numbers);

	for_each_node(topology)
		if (node->host)
			set_number(totals, node->host, number_of(totals, node->host) + 1);

	for_each_node(topology) {
		unsigned int index, total;

		if (!node->host || !count)
			continue;

		index = number_of(placed, node->host);
		total = number_of(totals, node->host);
		node->numa_node = numbers[total > count ? index * count / total : index];
		set_number(placed, node->host, index + 1);
	}
	json_object_put(totals);
	json_object_put(placed);
}
