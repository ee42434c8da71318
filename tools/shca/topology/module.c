// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fabric in the module: reading it, finding its nodes, and adding to it.
 */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "netlink.h"
#include "topology.h"

static struct topology *loading;
/* Maps the GUID of each node that has been loaded to its index. */
static struct json_object *indices;
static struct node *creating;

static void take_node(struct json_object *record)
{
	enum node_type type = ADAPTER;
	struct node *node;

	while (type < ROUTER && strcmp(text_of(record, "node_type"), type_names[type]))
		type++;

	node = add_node(loading, type, number_of(record, "ports"),
			copy_text(text_of(record, "description")));
	node->guid = number_of(record, "guid");
	node->system_guid = number_of(record, "system_guid");
	node->label = number_of(record, "label");
	node->ports[type != SWITCH].lid = number_of(record, "lid");
	node->speed = find_speed(text_of(record, "speed"));
	node->is_passive = !text_of(record, "device");
	if (!node->is_passive) {
		node->device = copy_text(text_of(record, "device"));
		node->model = copy_text(text_of(record, "model"));
		node->numa_node = number_of(record, "numa_node");
	}
	set_number(indices, guid_text(node->guid), node->index);
}

/* Returns the node that has a port, or NULL if another program has added it during our dumps. */
static struct node *node_of(const struct json_object *record, const char *guid, const char *port)
{
	const char *key = guid_text(number_of(record, guid));
	struct node *node = text_of(indices, key) ? loading->nodes[number_of(indices, key)] : NULL;

	return node && number_of(record, port) <= node->nr_ports ? node : NULL;
}

static void take_cable(struct json_object *record)
{
	struct node *node = node_of(record, "guid", "port");
	struct node *peer = node_of(record, "peer_guid", "peer_port");
	struct port *port;

	if (!node || !peer)
		return;

	connect_ports(node, number_of(record, "port"), peer, number_of(record, "peer_port"));
	port = &node->ports[number_of(record, "port")];
	port->guid = number_of(record, "port_guid");
	port->lanes = number_of(record, "active_width");
	port->speed = find_speed(text_of(record, "active_speed"));
	port->status = json_object_get(record);
}

/* Fills in the empty @topology from the module. Returns false if the module refuses to tell. */
bool load_topology(struct topology *topology, bool with_cables)
{
	loading = topology;
	json_object_put(indices);
	indices = json_object_new_object();

	request_begin(SHCA_NL_GET_NODES);
	if (request_try(take_node))
		return false;
	name_nodes(topology);
	if (!with_cables)
		return true;

	request_begin(SHCA_NL_GET_CABLES);
	return !request_try(take_cable);
}

/* Returns the node that has @name as its device, GUID, description or host, or NULL. */
struct node *find_node(const struct topology *topology, const char *name)
{
	struct node *found = NULL;
	char *end;
	uint64_t guid = strtoull(name, &end, 16);

	/* An unset shell variable must not name a node that has no description. */
	if (!*name)
		return NULL;

	for_each_node(topology)
		if ((node->device && !strcmp(name, node->device)) ||
		    (!strncasecmp(name, "0x", 2) && !*end && guid == node->guid))
			return node;

	for_each_node(topology) {
		if (strcmp(name, node->description) &&
		    (!node->host || strcasecmp(name, node->host)))
			continue;
		if (found)
			errx(EXIT_FAILURE, "'%s' could be %s or %s; use one of those names", name,
			     found->name, node->name);
		found = node;
	}
	return found;
}

/* Finds the node of "NODE" or "NODE:PORT", or exits. Sets @port to the port's number, or to 0. */
struct node *find_endpoint(const struct topology *topology, const char *text, unsigned int *port)
{
	struct node *node = find_node(topology, text);
	const char *colon = strrchr(text, ':');

	*port = 0;
	if (node)
		return node;

	if (colon && isdigit((unsigned char)colon[1]))
		node = find_node(topology, format_text("%.*s", (int)(colon - text), text));
	if (!node)
		errx(EXIT_FAILURE, "'%s' is no node; 'shcactl cluster show' lists the nodes", text);
	*port = parse_number(format_text("the port of %s", node->name), colon + 1, 1,
			     node->nr_ports);
	return node;
}

/* Returns the node of @text, and the port that it names or else the first free one. */
struct node *find_free_port(const struct topology *topology, const char *text, unsigned int *port)
{
	struct node *node = find_endpoint(topology, text, port);

	if (*port && node->ports[*port].peer)
		errx(EXIT_FAILURE, "port %u of %s has a cable already", *port, node->name);
	*port = *port ?: first_free_port(node);
	if (!*port)
		errx(EXIT_FAILURE, "%s has no free port", node->name);
	return node;
}

/* Begins a request about a port. */
struct nlmsghdr *request_about(enum shca_nl_command command, const struct node *node,
			       unsigned int port)
{
	struct nlmsghdr *request = request_begin(command);

	mnl_attr_put_u64(request, SHCA_A_GUID, node->guid);
	mnl_attr_put_u64(request, SHCA_A_PORT, port);
	return request;
}

static void put_unless_zero(struct nlmsghdr *request, enum shca_nl_attribute attribute,
			    uint64_t value)
{
	if (value)
		mnl_attr_put_u64(request, attribute, value);
}

static void take_guid(struct json_object *record)
{
	creating->guid = number_of(record, "guid");
}

/* Adds a node without cables, and sets its GUID if the module has chosen that. */
void create_node(struct node *node)
{
	struct nlmsghdr *request = request_begin(SHCA_NL_ADD_NODE);

	mnl_attr_put_strz(request, SHCA_A_NODE_TYPE, type_names[node->type]);
	mnl_attr_put_u64(request, SHCA_A_PORTS, node->nr_ports);
	request_put_name(SHCA_A_DESCRIPTION, node->description);
	put_unless_zero(request, SHCA_A_GUID, node->guid);
	put_unless_zero(request, SHCA_A_SYSTEM_GUID, node->system_guid);
	put_unless_zero(request, SHCA_A_VENDOR_ID, node->vendor_id);
	put_unless_zero(request, SHCA_A_DEVICE_ID, node->device_id);
	put_unless_zero(request, SHCA_A_ENHANCED_PORT0, node->has_enhanced_port0);
	put_unless_zero(request, SHCA_A_LABEL, node->label);
	if (node->model)
		mnl_attr_put_strz(request, SHCA_A_MODEL, node->model);
	if (node->type == ADAPTER && node->speed)
		mnl_attr_put_strz(request, SHCA_A_SPEED, speed_names[node->speed]);
	creating = node;
	request_run(take_guid);

	for (unsigned int number = 0; number <= node->nr_ports; number++) {
		const struct port *port = &node->ports[number];

		if (!port->guid && !port->lid)
			continue;

		request = request_about(SHCA_NL_SET_PORT, node, number);
		put_unless_zero(request, SHCA_A_PORT_GUID, port->guid);
		put_unless_zero(request, SHCA_A_LID, port->lid);
		put_unless_zero(request, SHCA_A_LMC, port->lmc);
		request_run(NULL);
	}
}

static void put_rate(struct nlmsghdr *request, unsigned int lanes, enum speed speed)
{
	put_unless_zero(request, SHCA_A_WIDTH, lanes);
	if (speed)
		mnl_attr_put_strz(request, SHCA_A_SPEED, speed_names[speed]);
}

/*
 * Adds the cable of a port. If it is slower or narrower than both nodes show elsewhere, it is a bad
 * cable between good ports, which is how the diagnostics recognize it. Two lanes are usually half
 * of a split cable, and no fault.
 */
void create_cable(const struct node *node, unsigned int number)
{
	struct nlmsghdr *request = request_about(SHCA_NL_ADD_CABLE, node, number);
	const struct port *port = &node->ports[number];
	enum speed best = MIN(node->expected_speed, port->peer->expected_speed);
	unsigned int widest = port->lanes == 1 ? USUAL_LANES : port->lanes;

	best = best > port->speed && port->speed != FDR10 ? best : port->speed;
	mnl_attr_put_u64(request, SHCA_A_PEER_GUID, port->peer->guid);
	mnl_attr_put_u64(request, SHCA_A_PEER_PORT, port->peer_port);
	put_rate(request, widest, best);
	request_run(NULL);
	if (widest == port->lanes && best == port->speed)
		return;

	put_rate(request_about(SHCA_NL_SET_CABLE, node, number), port->lanes, port->speed);
	request_run(NULL);
}

static void take_device(struct json_object *record)
{
	creating->device = copy_text(text_of(record, "device"));
}

/* Starts an adapter on a node that has been created, and sets the node's device. */
void create_device(struct node *node, bool has_ipoib)
{
	struct nlmsghdr *request = request_begin(SHCA_NL_ADD_DEVICE);

	mnl_attr_put_u64(request, SHCA_A_GUID, node->guid);
	if (node->numa_node >= 0)
		mnl_attr_put_u64(request, SHCA_A_NUMA_NODE, node->numa_node);
	put_unless_zero(request, SHCA_A_NO_IPOIB, !has_ipoib);
	creating = node;
	request_run(take_device);
}

void delete_node(const struct node *node)
{
	mnl_attr_put_u64(request_begin(SHCA_NL_DEL_NODE), SHCA_A_GUID, node->guid);
	request_run(NULL);
}
