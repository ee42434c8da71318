// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The cluster's nodes in the module. All are new, so the adapters that were there stay as they are.
 *
 * Each node has the cluster's label. "down" finds the nodes by that, even if "up" was killed, and
 * even if a later adapter has taken the name of a host's.
 */
#include <glob.h>
#include <inttypes.h>
#include <string.h>

#include "cluster.h"
#include "netlink.h"

/* Roughly what the kernel and the stock programs need for each part, in KiB */
#define ADAPTER_KIB	1280
#define IPOIB_KIB	(18 * 1024)
#define SWITCH_KIB	128
#define PORT_KIB	2
#define VIEW_KIB	48

static struct json_object *devices;

static bool is_loaded(void)
{
	return exists("/sys/module/shca");
}

static void take_port(struct json_object *port)
{
	set_number(devices, text_of(port, "device"), 1);
}

static struct json_object *list_devices(void)
{
	json_object_put(devices);
	devices = json_object_new_object();
	if (is_loaded()) {
		request_begin(SHCA_NL_GET_PORTS);
		request_run(take_port);
	}
	return devices;
}

bool has_adapters(void)
{
	return json_object_object_length(list_devices());
}

bool namespaces_share_adapters(void)
{
	static const char mode[] = "/sys/module/ib_core/parameters/netns_mode";

	return !exists(mode) || *read_file(mode) == 'Y';
}

/* Reads the module's fabric with the hosts of its adapters, or exits. */
void load_fabric(struct topology *topology)
{
	if (!load_topology(topology, true))
		request_fail();

	load_cluster();
	for_each_node(topology) {
		const struct host *host = node->device ? host_with_device(node->device) : NULL;

		if (host && node->label == cluster.label)
			node->host = host->name;
	}
}

/* sysfs writes a GUID as four groups of digits, which are also the last four groups of a GID. */
static void note_guids(struct json_object *owners, const char *pattern)
{
	static const char class[] = "/sys/class/infiniband/";
	glob_t found;

	if (glob(format_text("%s%s", class, pattern), GLOB_NOSORT, NULL, &found))
		return;

	for (char **path = found.gl_pathv; *path; path++) {
		const char *device = *path + strlen(class);
		FILE *file = fopen(*path, "re");
		uint64_t guid = 0;
		unsigned int group;

		while (file && fscanf(file, "%4x:", &group) == 1)
			guid = guid << 16 | group;
		if (file)
			fclose(file);
		set_text(owners, guid_text(guid),
			 format_text("%.*s", (int)strcspn(device, "/"), device));
	}
	globfree(&found);
}

static void refuse_guid(const struct json_object *owners, const struct node *node, uint64_t guid,
			unsigned int line)
{
	const char *owner = guid ? text_of(owners, guid_text(guid)) : NULL;

	if (owner)
		errx(EXIT_FAILURE, "%s:%u: the GUID %s belongs to %s of this machine; %s",
		     printable(node->file), line ?: node->line, guid_text(guid), printable(owner),
		     "give the node another GUID, or remove its record and its peers' lines for it");
}

/* A program that was told a GUID must never reach a real adapter in place of ours. */
static void refuse_taken_guids(const struct topology *topology)
{
	struct json_object *owners = json_object_new_object();
	struct topology present = {};

	note_guids(owners, "*/node_guid");
	note_guids(owners, "*/ports/*/gids/0");
	if (is_loaded() && load_topology(&present, false))
		for_each_node(&present)
			set_text(owners, guid_text(node->guid), node->name);

	for_each_node(topology) {
		refuse_guid(owners, node, node->guid, 0);
		for_each_port(node)
			refuse_guid(owners, node, port->guid, port->line);
	}
	json_object_put(owners);
}

/* The kernel would end programs to get the memory, so do not begin what cannot fit. */
static void refuse_without_memory(const struct topology *topology)
{
	const char *field = strstr(read_file("/proc/meminfo"), "MemAvailable:");
	uintmax_t available = field ? strtoumax(strchr(field, ':') + 1, NULL, 10) : UINTMAX_MAX;
	uintmax_t needed = (uintmax_t)topology->nr_ports * PORT_KIB, views = 0;

	for (const struct host *host = cluster.hosts; host->name; host++)
		views += host->address && namespaces_share_adapters();
	for_each_node(topology) {
		if (node->type == SWITCH)
			needed += SWITCH_KIB +
				  node->nr_ports * node->nr_ports * sizeof(uint64_t) / 1024;
		else if (gets_device(node))
			needed += node->nr_ports * (ADAPTER_KIB + views * VIEW_KIB +
						    !!find_host(node->host)->address * IPOIB_KIB);
	}
	if (needed > available)
		errx(EXIT_FAILURE, "the cluster needs about %ju MiB, and %ju MiB are available; %s",
		     needed / 1024, available / 1024, "see --devices and --ip-hosts");
}

/* Exits if the machine cannot take @topology. */
void check_fabric(const struct topology *topology)
{
	for_each_node(topology)
		if (node->numa_node > 0 &&
		    !exists(format_text("/sys/devices/system/node/node%d", node->numa_node)))
			errx(EXIT_FAILURE, "this machine has no NUMA node %d; see --numa",
			     node->numa_node);
	refuse_taken_guids(topology);
	refuse_without_memory(topology);
}

static void move_to_host(const char *device, const char *host)
{
	if (!namespaces_share_adapters() && find_host(host)->address)
		must_run("rdma dev set %s netns %s", device, host);
}

static void add_adapter(struct node *node)
{
	if (!gets_device(node) || node->device)
		return;

	create_device(node, find_host(node->host)->address);
	move_to_host(node->device, node->host);
}

/* Builds @topology in the module, and sets the device of each adapter. */
void build_fabric(struct topology *topology)
{
	for_each_node(topology) {
		node->label = cluster.label;
		create_node(node);
	}
	for_each_node(topology)
		for_each_port(node)
			if (is_first_end(node, port))
				create_cable(node, port_number(node, port));

	/* libibumad opens only the machine's first ports, so opensm's adapters come first. */
	for (unsigned int subnet = 1; subnet <= topology->nr_subnets; subnet++)
		add_adapter(find_manager(topology, subnet, NULL));
	for_each_node(topology)
		add_adapter(node);
}

void add_roce_adapter(struct host *host)
{
	const char *name = format_text("shca_%s", host->name);

	if (text_of(list_devices(), name))
		errx(EXIT_FAILURE, "there already is an adapter %s; delete it first", name);
	host->devices = name;
	host->ports = format_text("%s:1", name);
	save_cluster();

	enter_network(host->name);
	must_run("rdma link add %s type shca netdev eth0", name);
	enter_network(NULL);
	move_to_host(name, host->name);
}

void remove_fabric(void)
{
	struct topology present = {};

	list_devices();
	for (const struct host *host = cluster.hosts; cluster.is_roce && host->name; host++) {
		if (!host->devices || !text_of(devices, host->devices))
			continue;

		request_begin(SHCA_NL_DEL_DEVICE);
		request_put_name(SHCA_A_DEVICE, host->devices);
		request_run(NULL);
	}

	if (!is_loaded() || cluster.is_roce)
		return;
	if (!load_topology(&present, false))
		request_fail();
	for_each_node(&present)
		if (node->label == cluster.label)
			delete_node(node);
}
