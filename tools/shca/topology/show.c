// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Listing a topology as text or JSON, and drawing it in the language of Graphviz.
 */
#include <string.h>

#include "topology.h"

#define NODE_ROW	"%-7s %-18s %-5s %-5s %-9s %-5s %-12s %s\n"
#define CABLE_ROW	"%-20s %-20s %-6s %-7s %-9s %-9s %-6s%s\n"

/* Writes an amount with three digits and the largest of @units, each 1000 times the one before. */
static const char *with_unit(double amount, const char * const *units)
{
	for (; amount >= 999.5 && units[1]; units++)
		amount /= 1000;
	return format_text("%.3g%s", amount, *units);
}

static const char *bytes_text(const struct json_object *cable, const char *key)
{
	static const char * const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB", NULL };

	return text_of(cable, key) ? with_unit(number_of(cable, key), units) : "-";
}

/* Returns the options of "shcactl link set" that would give a good cable these settings. */
static const char *settings_text(const struct json_object *cable)
{
	static const char * const rates[] = { "b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s", NULL };
	static const char * const times[] = { "ns", "us", "ms", "s", NULL };
	const char *text = "";

	if (number_of(cable, "width") < number_of(cable, "supported_width"))
		text = format_text("%s --width %sx", text, text_of(cable, "width"));
	if (text_of(cable, "speed") &&
	    strcmp(text_of(cable, "speed"), text_of(cable, "supported_speed")))
		text = format_text("%s --speed %s", text, text_of(cable, "speed"));
	if (number_of(cable, "paced") && number_of(cable, "rate_bps"))
		text = format_text("%s --rate %s", text,
				   with_unit(number_of(cable, "rate_bps"), rates));
	else if (number_of(cable, "paced"))
		text = format_text("%s --paced", text);
	if (number_of(cable, "latency_ns"))
		text = format_text("%s --latency %s", text,
				   with_unit(number_of(cable, "latency_ns"), times));
	if (number_of(cable, "bits_per_error"))
		text = format_text("%s --ber %.3g", text, 1.0 / number_of(cable, "bits_per_error"));
	if (number_of(cable, "flap_ms"))
		text = format_text("%s --flap %gs", text, number_of(cable, "flap_ms") / 1000.0);
	return number_of(cable, "pulled") ? format_text("%s --down", text) : text;
}

static const char *rate_text(const struct json_object *cable)
{
	return format_text("%sx%s", text_of(cable, "active_width"),
			   text_of(cable, "active_speed") ?: "");
}

static uintmax_t errors_of(const struct json_object *cable)
{
	return number_of(cable, "errors") + number_of(cable, "peer_errors");
}

/* A GUID is a string, because many JSON parsers round 64-bit numbers. */
static void set_guid(struct json_object *record, const char *key, uint64_t guid)
{
	if (guid)
		set_text(record, key, guid_text(guid));
}

static struct json_object *describe_node(const struct node *node)
{
	struct json_object *record = json_object_new_object();

	set_text(record, "node_type", type_names[node->type]);
	set_text(record, "name", node->name);
	set_guid(record, "guid", node->guid);
	set_guid(record, "system_guid", node->system_guid ?: node->guid);
	set_text(record, "description", printable(node->description));
	set_number(record, "ports", node->nr_ports);
	set_number(record, "lid", node->ports[node->type != SWITCH].lid);
	if (node->device)
		set_text(record, "device", node->device);
	if (gets_device(node) && node->model)
		set_text(record, "model", node->model);
	if (node->numa_node >= 0)
		set_number(record, "numa_node", node->numa_node);
	if (node->host)
		set_text(record, "host", node->host);
	return record;
}

static void print_node(const struct json_object *node)
{
	printf(NODE_ROW, text_of(node, "node_type"), text_of(node, "guid") ?: "-",
	       number_of(node, "lid") ? text_of(node, "lid") : "-", text_of(node, "ports"),
	       text_of(node, "device") ?: "-", text_of(node, "model") ?: "-",
	       text_of(node, "host") ?: "-", text_of(node, "description"));
}

void show_nodes(const struct topology *topology)
{
	if (!wants_json)
		printf(NODE_ROW, "TYPE", "GUID", "LID", "PORTS", "DEVICE", "MODEL", "HOST",
		       "DESCRIPTION");
	for_each_node(topology) {
		struct json_object *record = describe_node(node);

		print_record(record, print_node);
		json_object_put(record);
	}
}

static struct json_object *describe_cable(const struct node *node, const struct port *port)
{
	static const char * const counters[] = { "xmit_bytes", "xmit_wait", "errors" };
	const struct port *end = other_end(port);
	struct json_object *record = port->status ?: json_object_new_object();

	set_text(record, "name", node->name);
	set_guid(record, "guid", node->guid);
	set_number(record, "port", port_number(node, port));
	set_guid(record, "port_guid", port->guid);
	set_text(record, "peer_name", port->peer->name);
	set_guid(record, "peer_guid", port->peer->guid);
	set_number(record, "peer_port", port->peer_port);
	set_guid(record, "peer_port_guid", end->guid);
	set_number(record, "active_width", port->lanes ?: USUAL_LANES);
	if (port->speed)
		set_text(record, "active_speed", speed_names[port->speed]);
	for (size_t i = 0; end->status && i < ARRAY_SIZE(counters); i++)
		set_number(record, format_text("peer_%s", counters[i]),
			   number_of(end->status, counters[i]));
	return record;
}

static void print_cable(const struct json_object *cable)
{
	printf(CABLE_ROW, format_text("%s:%s", text_of(cable, "name"), text_of(cable, "port")),
	       format_text("%s:%s", text_of(cable, "peer_name"), text_of(cable, "peer_port")),
	       text_of(cable, "state") ?: "-", rate_text(cable), bytes_text(cable, "xmit_bytes"),
	       bytes_text(cable, "peer_xmit_bytes"),
	       text_of(cable, "errors") ? format_text("%ju", errors_of(cable)) : "-",
	       settings_text(cable));
}

/* Lists all cables, or those of the node @only, or that of its port @only_port. */
void show_cables(const struct topology *topology, const struct node *only, unsigned int only_port)
{
	uintmax_t scale = 0;

	if (!wants_json)
		printf(CABLE_ROW, "FROM", "TO", "STATE", "LINK", "SENT", "RECEIVED", "ERRORS",
		       " SETTINGS");
	for_each_node(topology) {
		for_each_port(node) {
			if (!(only ? node == only && port->peer : is_first_end(node, port)) ||
			    (only_port && only_port != port_number(node, port)))
				continue;

			print_record(describe_cable(node, port), print_cable);
			scale = number_of(port->status, "scale");
		}
	}
	if (scale > 1 && !wants_json)
		printf("Rates are divided by %ju, and latencies multiplied by it.\n", scale);
}

/* Within quotes, Graphviz gives a meaning to backslashes and to the entities of HTML. */
static void put_dot_text(const char *text)
{
	for (text = printable(text); *text; text++) {
		if (*text == '"' || *text == '\\')
			putchar('\\');
		if (*text == '&')
			fputs("&amp;", stdout);
		else
			putchar(*text);
	}
}

static void draw_node(const struct node *node)
{
	printf("\tn%u [shape=%s, label=\"", node->index, node->type == SWITCH ? "box" : "ellipse");
	put_dot_text(*node->description ? node->description : node->name);
	if (node->device) {
		fputs("\\n", stdout);
		put_dot_text(node->device);
	}
	puts("\"];");
}

static const char *colour_of(const struct json_object *cable)
{
	const char *state = text_of(cable, "state") ?: "ACTIVE";

	if (!strcmp(state, "DOWN"))
		return "red";
	if (errors_of(cable) || strstr(settings_text(cable), "--width") ||
	    strstr(settings_text(cable), "--speed"))
		return "orange";
	return strcmp(state, "ACTIVE") ? "gray" : "black";
}

static void draw_cable(const struct node *node, const struct port *port)
{
	const struct json_object *cable = describe_cable(node, port);

	printf("\tn%u -- n%u [color=%s, taillabel=%u, headlabel=%u, label=\"%s", node->index,
	       port->peer->index, colour_of(cable), port_number(node, port), port->peer_port,
	       rate_text(cable));
	if (port->status)
		printf(" %s\\n%s / %s", text_of(cable, "state"), bytes_text(cable, "xmit_bytes"),
		       bytes_text(cable, "peer_xmit_bytes"));
	if (errors_of(cable))
		printf("\\n%ju errors", errors_of(cable));
	if (*settings_text(cable))
		printf("\\n%s", settings_text(cable) + 1);
	puts("\"];");
}

void draw_topology(const struct topology *topology)
{
	puts("graph fabric {\n\tedge [fontsize=8];");
	for_each_node(topology)
		draw_node(node);
	for_each_node(topology)
		for_each_port(node)
			if (is_first_end(node, port))
				draw_cable(node, port);
	puts("}");
}
