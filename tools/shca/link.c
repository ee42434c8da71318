// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl link: listing, adding, changing and removing cables.
 */
#include <string.h>

#include "cluster/cluster.h"
#include "netlink.h"

#define MIN_RATE_BPS	1e5
#define MAX_RATE_BPS	1e13
#define MIN_BER		(1 / 1e18)
#define MIN_FLAP_NS	1e8
#define MAX_FLAP_NS	(24 * 3600 * 1e9)
#define NS_PER_MS	1000000
#define MAX_SCALE	1000000

struct unit {
	const char *name;
	double factor;
};

/**
 * struct settings - what the options change
 * @values: the value of each numeric attribute that @is_given
 * @is_given: indexed by attribute
 * @speed: the speed, or ANY_SPEED to leave it
 * @resets: what is not given returns to that of a good cable
 * @is_empty: no option was given
 */
struct settings {
	uint64_t values[SHCA_NUM_ATTRIBUTES];
	bool is_given[SHCA_NUM_ATTRIBUTES];
	enum speed speed;
	bool resets;
	bool is_empty;
};

/* Parses a number with one of @units, or 0, which turns the setting off. */
static uint64_t parse_amount(const char *option, const struct unit *units, double least,
			     double most, const char *range)
{
	char *unit;
	double number = strtod(optarg, &unit);

	if (unit != optarg && !number && !*unit)
		return 0;

	unit += strspn(unit, " ");
	/* A capital B would mean bytes, so the units differ from it. */
	for (; units->name && !strchr(unit, 'B'); units++)
		if (unit != optarg && !strcasecmp(unit, units->name) &&
		    (!number ||
		     (number * units->factor >= least && number * units->factor <= most)))
			return number * units->factor + 0.5;
	usage_error("%s is '%s', but must be 0 or %s", option, optarg, range);
}

static uint64_t parse_rate(void)
{
	static const struct unit units[] = {
		{ "kb/s", 1e3 }, { "kbps", 1e3 }, { "kbit", 1e3 }, { "k", 1e3 },
		{ "Mb/s", 1e6 }, { "Mbps", 1e6 }, { "Mbit", 1e6 }, { "M", 1e6 },
		{ "Gb/s", 1e9 }, { "Gbps", 1e9 }, { "Gbit", 1e9 }, { "G", 1e9 }, {}
	};

	return parse_amount("--rate", units, MIN_RATE_BPS, MAX_RATE_BPS,
			    "from 100kb/s to 10000Gb/s, in bits");
}

static uint64_t parse_time(const char *option, double least, double most, const char *range)
{
	static const struct unit units[] = {
		{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, {}
	};

	return parse_amount(option, units, least, most, range);
}

static uint64_t parse_bits_per_error(void)
{
	char *end;
	double rate = strtod(optarg, &end);

	if (end == optarg || *end || (rate && !(rate >= MIN_BER && rate <= 1)))
		usage_error("--ber is '%s', but must be 0 or from 1e-18 to 1", optarg);
	return rate ? 1 / rate + 0.5 : 0;
}

static unsigned int parse_width(void)
{
	char *end;
	unsigned long lanes = strtoul(optarg, &end, 10);

	if ((*end && strcasecmp(end, "x")) || lanes > UINT8_MAX || !is_width(lanes))
		usage_error("--width is '%s', but must be 1x, 2x, 4x, 8x or 12x", optarg);
	return lanes;
}

static void set(struct settings *settings, enum shca_nl_attribute attribute, uint64_t value)
{
	settings->values[attribute] = value;
	settings->is_given[attribute] = true;
}

static void read_option(struct settings *settings, int option)
{
	switch (option) {
	case 'w':
		set(settings, SHCA_A_WIDTH, parse_width());
		break;
	case 's':
		settings->speed = find_speed(optarg);
		if (!settings->speed)
			usage_error("--speed is '%s', but must be %s", optarg,
				    "SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR");
		break;
	case 'p':
	case 'u':
		set(settings, SHCA_A_PACED, option == 'p');
		if (option == 'u' || !settings->is_given[SHCA_A_RATE_BPS])
			set(settings, SHCA_A_RATE_BPS, 0);
		break;
	case 'r':
		set(settings, SHCA_A_RATE_BPS, parse_rate());
		set(settings, SHCA_A_PACED, settings->values[SHCA_A_RATE_BPS] != 0);
		break;
	case 'l':
		set(settings, SHCA_A_LATENCY_NS,
		    parse_time("--latency", 1, NS_PER_S, "from 1ns to 1s"));
		break;
	case 'b':
		set(settings, SHCA_A_BITS_PER_ERROR, parse_bits_per_error());
		break;
	case 'f':
		set(settings, SHCA_A_FLAP_MS,
		    parse_time("--flap", MIN_FLAP_NS, MAX_FLAP_NS, "from 100ms to 86400s") /
		    NS_PER_MS);
		break;
	case 'D':
	case 'U':
		set(settings, SHCA_A_PULLED, option == 'D');
		break;
	default:
		settings->resets = true;
	}
}

static void change_cable(const struct node *node, unsigned int number,
			 const struct settings *settings)
{
	static const enum shca_nl_attribute attributes[] = {
		SHCA_A_PACED, SHCA_A_RATE_BPS, SHCA_A_LATENCY_NS, SHCA_A_BITS_PER_ERROR,
		SHCA_A_FLAP_MS, SHCA_A_PULLED,
	};
	struct nlmsghdr *request = request_about(SHCA_NL_SET_CABLE, node, number);
	const struct json_object *status = node->ports[number].status;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (settings->is_given[attributes[i]] || settings->resets)
			mnl_attr_put_u64(request, attributes[i], settings->values[attributes[i]]);

	if (settings->is_given[SHCA_A_WIDTH])
		mnl_attr_put_u64(request, SHCA_A_WIDTH, settings->values[SHCA_A_WIDTH]);
	else if (settings->resets && status)
		mnl_attr_put_u64(request, SHCA_A_WIDTH, number_of(status, "supported_width"));
	if (settings->speed)
		mnl_attr_put_strz(request, SHCA_A_SPEED, speed_names[settings->speed]);
	else if (settings->resets && status)
		mnl_attr_put_strz(request, SHCA_A_SPEED, text_of(status, "supported_speed"));
	request_run(NULL);
}

static void remove_cable(const struct node *node, unsigned int number,
			 const struct settings *settings)
{
	(void)settings;
	request_about(SHCA_NL_DEL_CABLE, node, number);
	request_run(NULL);
}

/* Refuses a speed that an adapter lacks before any cable has been changed. */
static void check_speed(const struct node *node, unsigned int number,
			const struct settings *settings)
{
	const struct node *ends[] = { node, node->ports[number].peer };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i]->type == ADAPTER && settings->speed > ends[i]->speed)
			errx(EXIT_FAILURE,
			     "%s supports speeds up to %s; choose a later model for it",
			     ends[i]->name, speed_names[ends[i]->speed]);
}

typedef void cable_fn(const struct node *node, unsigned int number,
		      const struct settings *settings);

/* Calls @act once for each cable that @which names. */
static void for_cables(const struct topology *topology, const char *which, cable_fn *act,
		       const struct settings *settings)
{
	const struct node *only = NULL;
	unsigned int only_port = 0;

	if (strcmp(which, "all"))
		only = find_endpoint(topology, which, &only_port);
	if (only_port && !only->ports[only_port].peer)
		errx(EXIT_FAILURE, "port %u of %s has no cable", only_port, only->name);
	if (only_port) {
		act(only, only_port, settings);
		return;
	}

	for_each_node(topology)
		for_each_port(node)
			if (is_first_end(node, port) &&
			    (!only || node == only || port->peer == only))
				act(node, port_number(node, port), settings);
}

static void add_cable(const struct topology *topology, const struct settings *settings)
{
	unsigned int a_port, b_port;
	struct node *a = find_free_port(topology, operands[1], &a_port), *b;
	struct nlmsghdr *request;

	/* Both ends may be on one node, so the first port must count as taken. */
	a->ports[a_port].peer = a;
	b = find_free_port(topology, operands[2], &b_port);
	connect_ports(a, a_port, b, b_port);
	check_speed(a, a_port, settings);

	request = request_about(SHCA_NL_ADD_CABLE, a, a_port);
	mnl_attr_put_u64(request, SHCA_A_PEER_GUID, b->guid);
	mnl_attr_put_u64(request, SHCA_A_PEER_PORT, b_port);
	if (settings->is_given[SHCA_A_WIDTH])
		mnl_attr_put_u64(request, SHCA_A_WIDTH, settings->values[SHCA_A_WIDTH]);
	if (settings->speed)
		mnl_attr_put_strz(request, SHCA_A_SPEED, speed_names[settings->speed]);
	request_run(NULL);
	if (!settings->is_empty)
		change_cable(a, a_port, settings);
}

static void list_cables(const struct topology *topology, const char *which)
{
	const struct node *only = NULL;
	unsigned int port = 0;

	if (which && strcmp(which, "all"))
		only = find_endpoint(topology, which, &port);
	show_cables(topology, only, port);
}

static void check_arguments(const char *action, const struct settings *settings)
{
	static const struct {
		const char *name;
		unsigned int least, most;
		const char *needs;
	} actions[] = {
		{ "list", 0, 1, "at most one port or node" },
		{ "add", 2, 2, "two ports" },
		{ "set", 1, 1, "one port, one node or 'all'" },
		{ "del", 1, 1, "one port, one node or 'all'" },
		{ "scale", 1, 1, "one number" },
	};
	unsigned int count = !!operands[1] + !!operands[2];
	size_t i = 0;

	while (strcmp(action, actions[i].name))
		if (++i == ARRAY_SIZE(actions))
			usage_error("'%s' is not list, add, set, del or scale", action);
	if (count < actions[i].least || count > actions[i].most)
		usage_error("'link %s' needs %s", action, actions[i].needs);
	if (!strcmp(action, "set") && settings->is_empty)
		usage_error("'link set' needs an option that says what to change");
	if (strcmp(action, "set") && strcmp(action, "add") && !settings->is_empty)
		usage_error("'link %s' takes no settings", action);
}

static void run_link(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION,
		JSON_OPTION,
		{ "width", required_argument, NULL, 'w' },
		{ "speed", required_argument, NULL, 's' },
		{ "paced", no_argument, NULL, 'p' },
		{ "unpaced", no_argument, NULL, 'u' },
		{ "rate", required_argument, NULL, 'r' },
		{ "latency", required_argument, NULL, 'l' },
		{ "ber", required_argument, NULL, 'b' },
		{ "flap", required_argument, NULL, 'f' },
		{ "down", no_argument, NULL, 'D' },
		{ "up", no_argument, NULL, 'U' },
		{ "reset", no_argument, NULL, 'R' },
		{}
	};
	struct settings settings = { .is_empty = true };
	struct topology topology = {};
	const char *action;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		read_option(&settings, option);
		settings.is_empty = false;
	}
	action = operands[0] ?: "list";
	check_arguments(action, &settings);

	if (!strcmp(action, "scale")) {
		uint64_t scale = parse_number("the scale", operands[1], 1, MAX_SCALE);

		mnl_attr_put_u64(request_begin(SHCA_NL_SET_SCALE), SHCA_A_SCALE, scale);
		request_run(NULL);
		return;
	}

	load_fabric(&topology);
	if (!strcmp(action, "list")) {
		list_cables(&topology, operands[1]);
	} else if (!strcmp(action, "add")) {
		add_cable(&topology, &settings);
	} else if (!strcmp(action, "del")) {
		for_cables(&topology, operands[1], remove_cable, NULL);
	} else {
		for_cables(&topology, operands[1], check_speed, &settings);
		for_cables(&topology, operands[1], change_cable, &settings);
	}
}

const struct command link_command = {
	.name = "link",
	.summary = "list, add, change and remove InfiniBand cables",
	.help = "Usage: shcactl link [list [CABLES]] [--json]\n"
		"       shcactl link add NODE[:PORT] NODE[:PORT] [SETTING]...\n"
		"       shcactl link set CABLES SETTING...\n"
		"       shcactl link del CABLES\n"
		"       shcactl link scale FACTOR\n"
		"CABLES is NODE:PORT for one cable, NODE for all cables of a node, or 'all'. A\n"
		"NODE is a device, a GUID, a description or a host that has one adapter. 'scale'\n"
		"divides the rates of all paced cables by FACTOR, and multiplies all latencies by\n"
		"it. The settings are:\n\n"
		"  --width WIDTH   train to 1x, 2x, 4x, 8x or 12x at most\n"
		"  --speed SPEED   train to SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR at most\n"
		"  --paced         carry no more than the link's data rate\n"
		"  --rate RATE     carry no more than RATE either, such as 500Mb/s\n"
		"  --unpaced       carry data as fast as the machine can, which is the default\n"
		"  --latency TIME  delay each packet by TIME, such as 50us\n"
		"  --ber RATE      damage this share of the bits, such as 1e-9\n"
		"  --flap TIME     take the link down for the last tenth of every TIME\n"
		"  --down          keep the link down\n"
		"  --up            let the link come up again\n"
		"  --reset         undo all settings but those that are given too\n",
	.operands = 3,
	.run = run_link,
};
