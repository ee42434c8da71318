// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl status, add, del and delay: the subcommands that list and manage adapters.
 */
#include <string.h>

#include <rdma/shca-abi.h>

#include "cluster/cluster.h"
#include "netlink.h"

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
	if (text_of(port, "host"))
		printf("  (%s at %s)", text_of(port, "host"), text_of(port, "address"));
	putchar('\n');
}

/* Print the GUID as a string, because many JSON parsers round 64-bit numbers. */
static void take_port(struct json_object *port)
{
	const struct host *host = host_with_device(text_of(port, "device"));
	char guid[sizeof("0x0123456789abcdef")];

	if (host) {
		set_text(port, "host", host->name);
		set_text(port, "address", host->address);
	}
	snprintf(guid, sizeof(guid), "%#018jx", number_of(port, "guid"));
	if (text_of(port, "guid"))
		set_text(port, "guid", guid);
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

static void print_name(const struct json_object *device)
{
	puts(text_of(device, "device"));
}

static void take_name(struct json_object *device)
{
	print_record(device, print_name);
}

static void run_add(int argc, char **argv)
{
	read_options(argc, argv);
	request_begin(SHCA_NL_ADD_DEVICE);
	request_run(take_name);
}

static void run_del(int argc, char **argv)
{
	read_options(argc, argv);
	if (!operands[0])
		usage_error("a device is needed");

	request_begin(SHCA_NL_DEL_DEVICE);
	request_put_name(SHCA_A_DEVICE, operands[0]);
	request_run(NULL);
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
	.summary = "add an adapter",
	.help = "Usage: shcactl add [--json]\n"
		"Add an adapter at the first free slot of the switch, and print its name.\n",
	.run = run_add,
};

const struct command del_command = {
	.name = "del",
	.summary = "remove an adapter",
	.help = "Usage: shcactl del DEVICE\n"
		"Remove an adapter and its fault rules. Programs that use the adapter get\n"
		"IBV_EVENT_DEVICE_FATAL.\n",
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
