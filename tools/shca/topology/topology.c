// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Putting a topology together, and what follows from its cables.
 */
#include <string.h>

#include "topology.h"

const char * const type_names[] = { "adapter", "switch", "router" };
const char * const speed_names[] = {
	[SDR] = "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR",
};

/* Returns the new node. The caller has checked the limits on nodes and ports. */
struct node *add_node(struct topology *topology, enum node_type type, unsigned int nr_ports,
		      const char *description)
{
	struct node *node = allocate(sizeof(*node) + (nr_ports + 1) * sizeof(*node->ports));

	if (!topology->nodes)
		topology->nodes = allocate((SHCA_MAX_NODES + 1) * sizeof(*topology->nodes));
	node->type = type;
	node->nr_ports = nr_ports;
	node->description = description;
	node->numa_node = -1;
	node->index = topology->nr_nodes;
	topology->nodes[topology->nr_nodes++] = node;
	topology->nr_ports += nr_ports;
	return node;
}

void connect_ports(struct node *a, unsigned int a_port, struct node *b, unsigned int b_port)
{
	a->ports[a_port].peer = b;
	a->ports[a_port].peer_port = b_port;
	b->ports[b_port].peer = a;
	b->ports[b_port].peer_port = a_port;
}

/* Returns the number of the first port without a cable, or 0 if there is none. */
unsigned int first_free_port(struct node *node)
{
	for_each_port(node)
		if (!port->peer)
			return port_number(node, port);
	return 0;
}

/* Chooses one end of each cable. In the trees that shcactl lays out, that is the upper end. */
bool is_first_end(const struct node *node, const struct port *port)
{
	if (!port->peer)
		return false;
	if (node->type != port->peer->type)
		return node->type == SWITCH ||
		       (port->peer->type != SWITCH && node->type == ADAPTER);
	if (node == port->peer)
		return port_number(node, port) < port->peer_port;
	return node->index > port->peer->index;
}

/* Returns the speed that has @name in any letter case, or ANY_SPEED. */
enum speed find_speed(const char *name)
{
	for (enum speed speed = SDR; speed <= XDR; speed++)
		if (!strcasecmp(name, speed_names[speed]))
			return speed;
	return ANY_SPEED;
}

bool is_width(unsigned int lanes)
{
	return lanes == 1 || lanes == 2 || lanes == 4 || lanes == 8 || lanes == 12;
}

/* Numbers the cable at @first and all that switches join to it. Other nodes forward nothing. */
static void fill_subnet(struct topology *topology, struct port *first, struct node **queue)
{
	struct node **next = queue, **end = queue;

	first->subnet = ++topology->nr_subnets;
	other_end(first)->subnet = first->subnet;
	if (first->peer->type == SWITCH) {
		first->peer->ports[0].subnet = first->subnet;
		*end++ = first->peer;
	}

	for (; next < end; next++) {
		for_each_port(*next) {
			if (!port->peer)
				continue;

			port->subnet = first->subnet;
			other_end(port)->subnet = first->subnet;
			if (port->peer->type == SWITCH && !port->peer->ports[0].subnet) {
				port->peer->ports[0].subnet = first->subnet;
				*end++ = port->peer;
			}
		}
	}
}

/* Numbers the subnets that have an adapter with a device, in the order of their first adapters. */
void find_subnets(struct topology *topology)
{
	struct node **queue = allocate(topology->nr_nodes * sizeof(*queue));

	for_each_node(topology)
		for_each_port(node)
			if (gets_device(node) && port->peer && !port->subnet)
				fill_subnet(topology, port, queue);
	free(queue);
}

/* Returns the GUID of an adapter's port. Unless a file has chosen one, the module counts up. */
uint64_t port_guid(const struct node *adapter, unsigned int number)
{
	return adapter->ports[number].guid ?: adapter->guid + number - 1;
}

const char *guid_text(uint64_t guid)
{
	return format_text("0x%016jx", (uintmax_t)guid);
}

void name_nodes(struct topology *topology)
{
	struct json_object *counts = json_object_new_object();

	for_each_node(topology) {
		node->name = node->device ?: printable(node->description);
		set_number(counts, node->name, number_of(counts, node->name) + 1);
	}
	for_each_node(topology)
		if (!node->device && node->guid &&
		    (!*node->name || number_of(counts, node->name) > 1))
			node->name = guid_text(node->guid);
	json_object_put(counts);
}
