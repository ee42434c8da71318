/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A description of an InfiniBand fabric, which comes from a file, from a shape or from the module.
 */
#ifndef SHCACTL_TOPOLOGY_H
#define SHCACTL_TOPOLOGY_H

#include <rdma/shca_netlink.h>

#include "shcactl.h"

/* A subnet has no more unicast LIDs than this, and each node needs one. */
#define MAX_TOPOLOGY_NODES	49151
#define MAX_TOPOLOGY_PORTS	1000000
#define MAX_ADAPTER_PORTS	2
#define MAX_DESCRIPTION		64
#define MAX_RAILS		32
#define MAX_DIMENSIONS		3
#define USUAL_LANES		4
/* The part of a Quantum switch that computes for SHARP shows up as an adapter of its own. */
#define AGGREGATION_NODE	0xcf09

enum node_type { ADAPTER, SWITCH, ROUTER };
enum speed { ANY_SPEED, SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR };

/**
 * struct port - a port, and one end of its cable
 * @peer: the node at the other end of the cable, or NULL
 * @peer_port: the port number at the other end
 * @guid: the port GUID, or 0 to let the module choose
 * @lid: the LID that the port starts with, or 0
 * @lmc: the LMC that the port starts with
 * @lanes: the width of the cable, or 0 for the usual one
 * @speed: the speed of the cable, or ANY_SPEED for that of the adapter's model
 * @line: the line of the file that has described the port, or 0
 * @subnet: the number of the port's subnet, from 1, or 0 if the port has no cable
 * @status: what the module has reported about this end of the cable, or NULL
 */
struct port {
	struct node *peer;
	unsigned int peer_port;
	uint64_t guid;
	unsigned int lid;
	unsigned int lmc;
	unsigned int lanes;
	enum speed speed;
	unsigned int line;
	unsigned int subnet;
	struct json_object *status;
};

/**
 * struct node - an adapter, a switch or a router
 * @type: the type
 * @index: the place of the node in its topology
 * @description: the NodeDescription, as the fabric has it
 * @name: what a user calls the node: its device, its description if that is unique, or its GUID
 * @guid: the node GUID, or 0 until the module has chosen one
 * @system_guid: the system image GUID, or 0 for the node GUID
 * @label: the number by which a cluster recognizes its nodes
 * @vendor_id: the VendorID, or 0 for that of the model
 * @device_id: the DeviceID, or 0 for that of the model
 * @has_enhanced_port0: the switch has an enhanced port 0
 * @is_root: the switch is at the top of a tree that shcactl has laid out
 * @is_passive: the node is to answer MADs only, and gets no RDMA device
 * @model: the adapter's model, or NULL for the module's default
 * @speed: the highest speed that the node supports
 * @expected_speed: the speed that the node is known to reach on a good cable
 * @numa_node: the adapter's NUMA node, or -1 for the module's default
 * @host: the name of the adapter's host, or NULL
 * @device: the name of the adapter's device, once it has one
 * @file: the file that has described the node, or NULL
 * @line: the line of @file that has described the node
 * @nr_ports: the number of ports, not counting port 0
 * @ports: the ports by number. Port 0 holds the addresses of a switch, and is otherwise unused.
 */
struct node {
	enum node_type type;
	unsigned int index;
	const char *description;
	const char *name;
	uint64_t guid;
	uint64_t system_guid;
	uint64_t label;
	unsigned int vendor_id;
	unsigned int device_id;
	bool has_enhanced_port0;
	bool is_root;
	bool is_passive;
	const char *model;
	enum speed speed;
	enum speed expected_speed;
	int numa_node;
	const char *host;
	const char *device;
	const char *file;
	unsigned int line;
	unsigned int nr_ports;
	struct port ports[];
};

/**
 * struct topology - a fabric
 * @nodes: the nodes, in the order in which they were added, followed by NULL
 * @nr_nodes: the number of nodes
 * @nr_ports: the number of ports of all nodes
 * @nr_subnets: the number of subnets, once they have been found
 */
struct topology {
	struct node **nodes;
	unsigned int nr_nodes;
	unsigned int nr_ports;
	unsigned int nr_subnets;
};

/**
 * struct layout - how the user wants a fabric laid out; 0 or NULL stands for the default
 * @file: the topology file
 * @levels: the levels of a fat tree
 * @radix: the ports of each switch of the fat tree
 * @oversubscription: how many adapters share each uplink of a leaf switch
 * @torus: the size of a torus in each dimension
 * @hosts: the number of hosts in a shape
 * @rails: the number of adapters in each host
 * @group_by: a regular expression that takes a host's name from an adapter's description
 * @model: the model of all adapters
 * @numa: the NUMA nodes of each host's adapters, separated by commas
 * @devices: the most adapters that get an RDMA device
 */
struct layout {
	const char *file;
	unsigned int levels;
	unsigned int radix;
	unsigned int oversubscription;
	unsigned int torus[MAX_DIMENSIONS];
	unsigned int hosts;
	unsigned int rails;
	const char *group_by;
	const char *model;
	const char *numa;
	unsigned int devices;
};

/* Visits the nodes of a topology, in the variable node. */
#define for_each_node(topology) \
	for (struct node **next__ = (topology)->nodes, *node; next__ && (node = *next__); next__++)

static inline struct port *port_range(const struct node *node, struct port **last)
{
	struct port *ports = (struct port *)node->ports;

	*last = ports + node->nr_ports;
	return ports + 1;
}

/* Visits the ports of a node that can take a cable, in the variable port. */
#define for_each_port(node) \
	for (struct port *last__, *port = port_range(node, &last__); port <= last__; port++)

extern const char * const type_names[];
extern const char * const speed_names[];

/* topology.c */
struct node *add_node(struct topology *topology, enum node_type type, unsigned int nr_ports,
		      const char *description);
void connect_ports(struct node *a, unsigned int a_port, struct node *b, unsigned int b_port);
unsigned int first_free_port(struct node *node);
bool is_first_end(const struct node *node, const struct port *port);
enum speed find_speed(const char *name);
bool is_width(unsigned int lanes);
void find_subnets(struct topology *topology);
void name_nodes(struct topology *topology);
uint64_t port_guid(const struct node *adapter, unsigned int number);
const char *guid_text(uint64_t guid);

/* read.c */
void read_topology(struct topology *topology, const char *path);

/* shape.c */
void make_shape(struct topology *topology, const struct layout *layout);

/* hosts.c */
void group_adapters(struct topology *topology, const struct layout *layout);
void place_adapters(struct topology *topology, const struct layout *layout);

/* layout.c */
const struct option *with_layout_options(const struct option *own);
bool read_layout_option(struct layout *layout, int option);
const char *parse_model(const char *name);
void lay_out(struct topology *topology, const struct layout *layout);

/* module.c */
bool load_topology(struct topology *topology, bool with_cables);
struct node *find_node(const struct topology *topology, const char *name);
struct node *find_endpoint(const struct topology *topology, const char *text, unsigned int *port);
struct node *find_free_port(const struct topology *topology, const char *text, unsigned int *port);
struct nlmsghdr *request_about(enum shca_nl_command command, const struct node *node,
			       unsigned int port);
void create_node(struct node *node);
void create_cable(const struct node *node, unsigned int port);
void create_device(struct node *node, bool has_ipoib);
void delete_node(const struct node *node);

/* show.c */
void show_nodes(const struct topology *topology);
void show_cables(const struct topology *topology, const struct node *only, unsigned int only_port);
void draw_topology(const struct topology *topology);

static inline unsigned int port_number(const struct node *node, const struct port *port)
{
	return port - node->ports;
}

static inline struct port *other_end(const struct port *port)
{
	return &port->peer->ports[port->peer_port];
}

static inline bool gets_device(const struct node *node)
{
	return node->type == ADAPTER && !node->is_passive;
}

#endif /* SHCACTL_TOPOLOGY_H */
