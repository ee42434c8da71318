// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl status, add, del and delay: listing and managing adapters and switches.
 */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include <rdma/shca-abi.h>

#include "cluster/cluster.h"
#include "netlink.h"

#define DEFAULT_SWITCH_PORTS	36
#define ROW	"%-9s %-4s %-7s %-5s %-6s %-18s %-8s %s"

static unsigned int rules;

static void print_port(const struct json_object *port)
{
	const char *device = text_of(port, "device"), *renamed = text_of(port, "ib_device");
	const char *manager = number_of(port, "sm_lid") ? text_of(port, "sm_lid") : "-";

	printf(ROW, device, text_of(port, "port"), text_of(port, "state"),
	       text_of(port, "lid") ?: "-", manager, text_of(port, "guid") ?: "-",
	       text_of(port, "delay_us") ?: "-", text_of(port, "failures") ?: "-");
	if (text_of(port, "netdev"))
		printf("  (RoCE on %s)", text_of(port, "netdev"));
	if (renamed && strcmp(renamed, device))
		printf("  (now %s)", renamed);
	if (text_of(port, "address"))
		printf("  (%s at %s)", text_of(port, "host"), text_of(port, "address"));
	else if (text_of(port, "host"))
		printf("  (%s)", text_of(port, "host"));
	putchar('\n');
}

/* Print the GUID as a string, because many JSON parsers round 64-bit numbers. */
static void take_port(struct json_object *port)
{
	const struct host *host = host_with_device(text_of(port, "device"));

	if (host)
		set_text(port, "host", host->name);
	if (host && host->address)
		set_text(port, "address", host->address);
	if (text_of(port, "guid"))
		set_text(port, "guid", guid_text(number_of(port, "guid")));
	print_record(port, print_port);
}

static void count_rule(struct json_object *rule)
{
	(void)rule;
	rules++;
}

static void run_status(int argc, char **argv)
{
	read_options(argc, argv);
	request_begin(SHCA_NL_GET_RULES);
	request_run(count_rule);
	if (load_cluster() && !cluster.is_up)
		warnx("the cluster is incomplete; if 'up' has ended, run 'shcactl cluster down'");

	if (!wants_json)
		printf(ROW "\n", "DEVICE", "PORT", "STATE", "LID", "SM LID", "NODE GUID",
		       "DELAY US", "FAILURES");
	request_begin(SHCA_NL_GET_PORTS);
	request_run(take_port);
	if (rules && !wants_json)
		printf("Fault rules: %u; see 'shcactl fault'.\n", rules);
}

static void print_name(const struct json_object *added)
{
	puts(text_of(added, "device") ?: text_of(added, "guid"));
}

static void take_name(struct json_object *device)
{
	print_record(device, print_name);
}

static void add_at_default_switch(const struct node *wanted)
{
	struct nlmsghdr *request = request_begin(SHCA_NL_ADD_DEVICE);

	if (wanted->nr_ports)
		mnl_attr_put_u64(request, SHCA_A_PORTS, wanted->nr_ports);
	if (wanted->numa_node >= 0)
		mnl_attr_put_u64(request, SHCA_A_NUMA_NODE, wanted->numa_node);
	if (wanted->model)
		mnl_attr_put_strz(request, SHCA_A_MODEL, wanted->model);
	request_put_name(SHCA_A_DESCRIPTION, wanted->description);
	request_run(take_name);
}

/* The node that must not stay if a later step of "add" fails */
static struct node *unfinished;

static void remove_unfinished(void)
{
	if (!unfinished)
		return;

	request_about(SHCA_NL_DEL_NODE, unfinished, 0);
	request_try(NULL);
}

/* Adds a switch, or an adapter that is cabled to @to. While a cluster is up, it owns the node. */
static void add_to_fabric(const struct node *wanted, const char *to)
{
	struct json_object *record = json_object_new_object();
	unsigned int nr_ports = wanted->type == SWITCH ? DEFAULT_SWITCH_PORTS : 1, port = 0;
	struct topology topology = {};
	struct node *node, *peer;

	load_fabric(&topology);
	peer = to ? find_free_port(&topology, to, &port) : NULL;
	if (topology.nr_nodes == SHCA_MAX_NODES)
		errx(EXIT_FAILURE, "there are %u nodes already", SHCA_MAX_NODES);

	node = add_node(&topology, wanted->type, wanted->nr_ports ?: nr_ports, wanted->description);
	node->model = wanted->model;
	node->numa_node = wanted->numa_node;
	node->label = peer ? peer->label : cluster.label;
	create_node(node);
	unfinished = node;
	atexit(remove_unfinished);
	if (peer) {
		connect_ports(node, 1, peer, port);
		create_cable(node, 1);
	}
	if (node->type == ADAPTER) {
		create_device(node, true);
		set_text(record, "device", node->device);
	}
	unfinished = NULL;
	set_text(record, "guid", guid_text(node->guid));
	print_record(record, print_name);
}

static void run_add(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION,
		JSON_OPTION,
		{ "switch", no_argument, NULL, 's' },
		{ "to", required_argument, NULL, 't' },
		{ "ports", required_argument, NULL, 'p' },
		{ "description", required_argument, NULL, 'd' },
		{ "model", required_argument, NULL, 'm' },
		{ "numa", required_argument, NULL, 'n' },
		{}
	};
	struct node wanted = { .description = "", .numa_node = -1 };
	const char *to = NULL, *ports = NULL;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 's')
			wanted.type = SWITCH;
		else if (option == 't')
			to = optarg;
		else if (option == 'p')
			ports = optarg;
		else if (option == 'd')
			wanted.description = optarg;
		else if (option == 'm')
			wanted.model = parse_model(optarg);
		else
			wanted.numa_node = number_argument("--numa", 0, INT_MAX);
	}
	if (ports)
		wanted.nr_ports = parse_number("--ports", ports, 1, wanted.type == SWITCH ?
					       SHCA_MAX_NODE_PORTS : MAX_ADAPTER_PORTS);
	if (strlen(wanted.description) > MAX_DESCRIPTION)
		usage_error("--description has more than %u bytes", MAX_DESCRIPTION);
	if (wanted.type == SWITCH && wanted.numa_node >= 0)
		usage_error("a switch has no NUMA node");

	if (wanted.type == SWITCH || to)
		add_to_fabric(&wanted, to);
	else
		add_at_default_switch(&wanted);
}

static void run_del(int argc, char **argv)
{
	struct topology topology = {};
	const struct node *node;
	int error;

	read_options(argc, argv);
	if (!operands[0])
		usage_error("a device is needed");

	request_begin(SHCA_NL_DEL_DEVICE);
	request_put_name(SHCA_A_DEVICE, operands[0]);
	error = request_try(NULL);
	if (!error)
		return;
	if (error != ENODEV)
		request_fail();

	node = load_topology(&topology, false) ? find_node(&topology, operands[0]) : NULL;
	if (!node)
		errx(EXIT_FAILURE, "'%s' is no shca device", operands[0]);
	delete_node(node);
}

static void run_delay(int argc, char **argv)
{
	uintmax_t delay_us;

	read_options(argc, argv);
	if (!operands[1])
		usage_error("a device and a delay are needed");
	delay_us = parse_number("the delay", operands[1], 0, SHCA_MAX_DELAY_US);

	mnl_attr_put_u64(request_begin(SHCA_NL_SET_DELAY), SHCA_A_DELAY_US, delay_us);
	request_put_name(SHCA_A_DEVICE, operands[0]);
	request_run(NULL);
}

const struct command status_command = {
	.name = "status",
	.summary = "show the adapters and their ports",
	.help = "Usage: shcactl status [--json]\n"
		"Show each port's state and LID, and each adapter's delay and count of failures.\n"
		"An adapter of a cluster has its host's name and address.\n",
	.run = run_status,
};

const struct command add_command = {
	.name = "add",
	.summary = "add an adapter or a switch",
	.help = "Usage: shcactl add [OPTION]...\n"
		"Add an adapter at the first free ports of the default switch, and print its name.\n\n"
		"  --switch            add a switch instead, and print its GUID\n"
		"  --to NODE[:PORT]    cable port 1 to that port, or to the node's first free one\n"
		"  --ports N           give it N ports; a switch has 36 by default\n"
		"  --description TEXT  set its NodeDescription\n"
		"  --model MODEL       make it a cx5, cx6, cx7 or cx8\n"
		"  --numa NODE         put the adapter on that NUMA node\n",
	.run = run_add,
};

const struct command del_command = {
	.name = "del",
	.summary = "remove an adapter or a switch",
	.help = "Usage: shcactl del DEVICE\n"
		"Remove an adapter and its fault rules. Programs that use the adapter get\n"
		"IBV_EVENT_DEVICE_FATAL. A GUID or a description in place of DEVICE names any\n"
		"node, such as a switch. The node's cables are removed too.\n",
	.operands = 1,
	.run = run_del,
};

const struct command delay_command = {
	.name = "delay",
	.summary = "delay the send work requests of all programs on an adapter",
	.help = "Usage: shcactl delay DEVICE MICROSECONDS\n"
		"Make each send work request wait at least MICROSECONDS before the adapter\n"
		"accesses its buffer. A value of 0 turns the delay off.\n",
	.operands = 2,
	.run = run_delay,
};
