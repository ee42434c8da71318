// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completing a topology whose lines have all been read: joining the ends of its cables, and giving
 * each port a GUID that nothing else has.
 */
#include <string.h>

#include "reader.h"

static void go_to(struct reader *r, const struct node *node, unsigned int line)
{
	r->file = node->file;
	r->line = line ?: node->line;
}

static void refuse_if_taken(struct reader *r, const struct node *node, unsigned int number,
			    const struct node *peer, unsigned int peer_port)
{
	const struct port *port = &node->ports[number];

	if (port->peer && (port->peer != peer || port->peer_port != peer_port))
		refuse(r, "port %u of \"%s\" has a cable already, to port %u of \"%s\"", number,
		       node->name, port->peer_port, port->peer->name);
}

/* One end is enough to describe a cable. If both do, they must agree on where it leads. */
static void connect_cable(struct reader *r, const struct cable *cable)
{
	struct json_object *names = strchr(cable->peer, '@') ? r->aliases : r->ids;
	unsigned int number = cable->peer_port, index = number_of(names, cable->peer);
	struct node *peer;

	go_to(r, cable->node, cable->node->ports[cable->port].line);
	if (!text_of(names, cable->peer))
		refuse(r, "\"%s\" has no record; is the file complete?", cable->peer);
	if (names == r->aliases) {
		number = index & 0xff;
		index >>= 8;
	}

	peer = r->topology->nodes[index];
	if (number > peer->nr_ports)
		refuse(r, "\"%s\" has no port %u", peer->name, number);
	if (peer == cable->node && number == cable->port)
		refuse(r, "the cable leads from port %u to the same port", number);
	refuse_if_taken(r, cable->node, cable->port, peer, number);
	refuse_if_taken(r, peer, number, cable->node, cable->port);
	connect_ports(cable->node, cable->port, peer, number);
	if (!peer->ports[number].guid)
		peer->ports[number].guid = cable->peer_guid;
}

static unsigned int lower(unsigned int a, unsigned int b, unsigned int otherwise)
{
	return (a && (!b || a < b) ? a : b) ?: otherwise;
}

static void claim_guid(struct reader *r, struct json_object *owners, const struct node *node,
		       uint64_t guid, bool may_be_own)
{
	const char *key = guid_text(guid);
	const struct node *owner = r->topology->nodes[number_of(owners, key)];

	if (text_of(owners, key) && (owner != node || !may_be_own))
		refuse(r, "the GUID %s belongs to \"%s\" already, at line %u", key, owner->name,
		       owner->line);
	set_number(owners, key, node->index);
}

/* Gives the ports what the file has left out, in the way that ibsim does. */
static void finish_node(struct reader *r, struct node *node, struct json_object *owners)
{
	bool has_used_node_guid = false;

	go_to(r, node, 0);
	claim_guid(r, owners, node, node->guid, false);
	for_each_port(node) {
		if (port->peer) {
			port->lanes = lower(port->lanes, other_end(port)->lanes, USUAL_LANES);
			port->speed = lower(port->speed, other_end(port)->speed, SDR);
		}
		if (node->type == SWITCH) {
			port->guid = 0;
			continue;
		}

		go_to(r, node, port->line);
		if (!port->guid && port->peer)
			port->guid = node->guid + port_number(node, port);
		if (port->guid)
			claim_guid(r, owners, node, port->guid,
				   port->guid == node->guid && !has_used_node_guid);
		has_used_node_guid |= port->guid == node->guid;
	}
}

/*
 * ibnetdiscover tells nothing about a port without a cable. Such a port gets the GUID that a card
 * would give it, unless another port has that. A dual-port card is often two nodes, whose GUIDs
 * follow each other.
 */
static void name_idle_ports(struct node *node, struct json_object *owners)
{
	for_each_port(node) {
		if (node->type == SWITCH || port->guid)
			continue;

		port->guid = node->guid + port_number(node, port);
		while (!port->guid || text_of(owners, guid_text(port->guid)))
			port->guid += UINT64_C(1) << 32;
		set_number(owners, guid_text(port->guid), node->index);
	}
}

/* Exits if the records contradict each other. */
void resolve_topology(struct reader *r)
{
	struct json_object *owners = json_object_new_object();

	for (unsigned int i = 0; i < r->nr_cables; i++)
		connect_cable(r, &r->cables[i]);
	for_each_node(r->topology)
		finish_node(r, node, owners);
	for_each_node(r->topology)
		name_idle_ports(node, owners);
	json_object_put(owners);
}
