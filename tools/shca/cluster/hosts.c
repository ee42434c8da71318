// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The hosts of a new cluster: their names, which of them get a network, and their addresses.
 */
#include <fnmatch.h>
#include <string.h>

#include "cluster.h"

/*
 * Unless the RDMA core's mode is exclusive, it shows every adapter in every network namespace, and
 * each such view takes memory and time. This many are enough for 128 hosts with an adapter each.
 */
#define MAX_VIEWS		16384
#define MAX_SMALL_NETWORK	254
#define RAIL_PREFIX		20
#define MAX_IP_HOSTS		((1U << (32 - RAIL_PREFIX)) - 2)

/*
 * Returns the address of one interface of the host that is the @number-th with a network. The
 * networks are reserved for documentation and for benchmarks, so they cannot be mistaken for real
 * ones. Each rail has its own, so that an address chooses an adapter.
 */
const char *make_address(unsigned int number, unsigned int rail, unsigned int *prefix)
{
	unsigned int offset = rail << (32 - RAIL_PREFIX) | number;

	if (!rail && cluster.nr_ip_hosts <= MAX_SMALL_NETWORK) {
		*prefix = 24;
		return format_text("203.0.113.%u", number);
	}
	*prefix = RAIL_PREFIX;
	return format_text("198.%u.%u.%u", 18 + (offset >> 16), offset >> 8 & 0xff, offset & 0xff);
}

static void give_addresses(const bool *is_chosen)
{
	unsigned int number = 0, prefix;

	for (unsigned int i = 0; i < cluster.nr_hosts; i++)
		cluster.nr_ip_hosts += is_chosen[i];
	for (unsigned int i = 0; i < cluster.nr_hosts; i++)
		if (is_chosen[i])
			cluster.hosts[i].address = make_address(++number, 0, &prefix);
}

static unsigned int choose_by_patterns(const char *patterns, bool *is_chosen)
{
	char *rest = copy_text(patterns);
	unsigned int count = 0;

	while (rest) {
		const char *pattern = strsep(&rest, ",");
		bool matches = false;

		for (unsigned int i = 0; i < cluster.nr_hosts; i++) {
			if (fnmatch(pattern, cluster.hosts[i].name, FNM_CASEFOLD))
				continue;
			matches = true;
			count += !is_chosen[i];
			is_chosen[i] = true;
		}
		if (!matches)
			usage_error("'%s' in --ip-hosts matches no host", pattern);
	}
	return count;
}

/* Fills in the cluster's hosts. @patterns names those that get a network, or is NULL. */
void plan_hosts(const struct topology *topology, const char *patterns)
{
	unsigned int nr_devices = 0, most = MAX_IP_HOSTS;
	bool *is_chosen;

	cluster.hosts = allocate((topology->nr_nodes + 1) * sizeof(*cluster.hosts));
	for_each_node(topology) {
		nr_devices += gets_device(node);
		if (gets_device(node) && !find_host(node->host))
			add_host(node->host);
	}
	if (!nr_devices)
		errx(EXIT_FAILURE, "the topology has no adapter that could get an RDMA device");

	if (namespaces_share_adapters())
		most = MAX_VIEWS / nr_devices;
	is_chosen = allocate(cluster.nr_hosts * sizeof(*is_chosen));
	for (unsigned int i = 0; !patterns && i < cluster.nr_hosts; i++)
		is_chosen[i] = i < most;
	if (patterns && choose_by_patterns(patterns, is_chosen) > most)
		usage_error("at most %u hosts can have a network beside %u adapters; %s", most,
			    nr_devices, "for more, run 'rdma system set netns exclusive' first");
	/* opensm runs on a host, and in exclusive mode only its own host shows it the adapter. */
	for (unsigned int i = 1; i <= topology->nr_subnets && !namespaces_share_adapters(); i++)
		is_chosen[find_host(find_manager(topology, i, NULL)->host) - cluster.hosts] = true;
	give_addresses(is_chosen);
	free(is_chosen);
}

static const char *append(const char *list, const char *item)
{
	return list ? format_text("%s,%s", list, item) : item;
}

/* Records the devices that the hosts' adapters have got. */
void note_devices(const struct topology *topology)
{
	for_each_node(topology) {
		struct host *host = node->device ? find_host(node->host) : NULL;

		if (!host)
			continue;

		host->devices = append(host->devices, node->device);
		for_each_port(node)
			if (port->peer)
				host->ports = append(host->ports,
						     format_text("%s:%u", node->device,
								 port_number(node, port)));
	}
}
