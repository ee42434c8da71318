// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The usual shapes of a fabric: one switch, one switch for each rail, a fat tree and a torus.
 */
#include <sys/param.h>

#include "topology.h"

#define DEFAULT_HOSTS	2
#define SMALLEST_RADIX	4
/* A cluster's only switch has free ports, for the adapters that are added later. */
#define SPARE_PORTS	8

/**
 * struct shape - a shape that is being made
 * @topology: the result
 * @hosts: the number of hosts
 * @rails: the number of adapters in each host
 * @adapters: the adapters, host by host
 */
struct shape {
	struct topology *topology;
	unsigned int hosts;
	unsigned int rails;
	struct node **adapters;
};

static struct node *add(struct shape *shape, enum node_type type, unsigned int nr_ports,
			const char *description)
{
	const struct topology *topology = shape->topology;

	if (nr_ports > SHCA_MAX_NODE_PORTS)
		usage_error("a switch would need %u ports, and the limit is %u; %s", nr_ports,
			    SHCA_MAX_NODE_PORTS, "choose a shape with more switches");
	if (topology->nr_nodes == MAX_TOPOLOGY_NODES ||
	    topology->nr_ports + nr_ports > MAX_TOPOLOGY_PORTS)
		usage_error("a topology can have at most %u nodes and %u ports", MAX_TOPOLOGY_NODES,
			    MAX_TOPOLOGY_PORTS);
	return add_node(shape->topology, type, nr_ports, description);
}

static void add_adapters(struct shape *shape)
{
	for (unsigned int host = 1; host <= shape->hosts; host++)
		for (unsigned int rail = 1; rail <= shape->rails; rail++)
			add(shape, ADAPTER, 1, format_text("host%u HCA-%u", host, rail))->host =
				format_text("host%u", host);
	shape->adapters = shape->topology->nodes;
}

/* Adds switches that are named @prefix and a number. Returns where the topology lists them. */
static struct node **add_switches(struct shape *shape, const char *prefix, unsigned int count,
				  unsigned int nr_ports)
{
	struct node **first = shape->topology->nodes + shape->topology->nr_nodes;

	for (unsigned int i = 1; i <= count; i++)
		add(shape, SWITCH, nr_ports, format_text("%s%u", prefix, i));
	return first;
}

static void plug(struct node *adapter, struct node *leaf)
{
	connect_ports(adapter, 1, leaf, first_free_port(leaf));
}

/*
 * Spreads the adapters evenly, rail by rail, so that the adapters of one rail are close together.
 */
static void plug_by_rail(const struct shape *shape, struct node **leaves, unsigned int nr_leaves)
{
	uint64_t total = shape->hosts * shape->rails;

	for (uint64_t i = 0; i < total; i++)
		plug(shape->adapters[i % shape->hosts * shape->rails + i / shape->hosts],
		     leaves[i * nr_leaves / total]);
}

static void make_single_switch(struct shape *shape)
{
	unsigned int nr_ports = shape->hosts * shape->rails;

	if (nr_ports + SPARE_PORTS <= SHCA_MAX_NODE_PORTS)
		nr_ports += SPARE_PORTS;
	plug_by_rail(shape, add_switches(shape, "switch", 1, nr_ports), 1);
}

/* One spine joins the rails, so that they are one subnet. */
static void make_rails(struct shape *shape)
{
	struct node **leaves = add_switches(shape, "rail", shape->rails, shape->hosts + 1);
	struct node *spine = *add_switches(shape, "spine", 1, shape->rails);

	plug_by_rail(shape, leaves, shape->rails);
	for (unsigned int rail = 0; rail < shape->rails; rail++)
		connect_ports(leaves[rail], shape->hosts + 1, spine, rail + 1);
	spine->is_root = true;
}

/*
 * Returns how many leaves a fat tree of @radix needs, or 0 if it is too small. Each leaf serves one
 * rail. In three levels all pods are whole, because opensm's ftree wants the switches of a level to
 * be alike.
 */
static unsigned int count_leaves(const struct shape *shape, const struct layout *layout,
				 unsigned int radix)
{
	unsigned int half = radix / 2, down = half * (layout->oversubscription ?: 1);
	unsigned int leaves = shape->rails * howmany(shape->hosts, down);

	while (layout->levels == 3 && leaves > half && leaves % half)
		leaves += shape->rails;
	return leaves <= (layout->levels == 3 ? radix * half : radix) ? leaves : 0;
}

static void make_fat_tree(struct shape *shape, const struct layout *layout)
{
	unsigned int radix = layout->radix ?: SMALLEST_RADIX, half, down, nr_leaves, nr_pods;
	unsigned int pod_size;
	struct node **leaves, **spines, **cores;

	while (!(nr_leaves = count_leaves(shape, layout, radix))) {
		radix += 2;
		if (layout->radix || radix > SHCA_MAX_NODE_PORTS)
			usage_error("%u adapters do not fit in %u levels of switches with %u ports",
				    shape->hosts * shape->rails, layout->levels, radix - 2);
	}

	half = radix / 2;
	down = half * (layout->oversubscription ?: 1);
	pod_size = layout->levels == 3 ? half : nr_leaves;
	nr_pods = howmany(nr_leaves, pod_size);
	leaves = add_switches(shape, "leaf", nr_leaves, down + half);
	spines = add_switches(shape, "spine", nr_pods * half, radix);
	plug_by_rail(shape, leaves, nr_leaves);
	for (unsigned int leaf = 0; leaf < nr_leaves; leaf++)
		for (unsigned int up = 0; up < half; up++)
			connect_ports(leaves[leaf], down + up + 1,
				      spines[leaf / pod_size * half + up], leaf % pod_size + 1);

	for (unsigned int spine = 0; layout->levels == 2 && spine < half; spine++)
		spines[spine]->is_root = true;
	if (layout->levels == 2)
		return;

	cores = add_switches(shape, "core", half * half, radix);
	for (unsigned int core = 0; core < half * half; core++) {
		cores[core]->is_root = true;
		for (unsigned int pod = 0; pod < nr_pods; pod++)
			connect_ports(cores[core], pod + 1, spines[pod * half + core / half],
				      half + core % half + 1);
	}
}

static unsigned int count_torus(const struct layout *layout)
{
	uint64_t count = 1;

	for (unsigned int i = 0; i < MAX_DIMENSIONS && layout->torus[i]; i++)
		count *= layout->torus[i];
	if (count > MAX_TOPOLOGY_NODES)
		usage_error("a topology can have at most %u nodes", MAX_TOPOLOGY_NODES);
	return count;
}

/* The first ports of each switch lead to its hosts, and two for each dimension follow. */
static void make_torus(struct shape *shape, const struct layout *layout)
{
	unsigned int count = count_torus(layout), dimensions = 0, stride = 1;
	unsigned int down = howmany(shape->hosts, count) * shape->rails;
	struct node **switches = shape->topology->nodes + shape->topology->nr_nodes;
	const unsigned int *sizes = layout->torus;

	while (dimensions < MAX_DIMENSIONS && sizes[dimensions])
		dimensions++;
	for (unsigned int i = 0; i < count; i++) {
		const char *name = "switch";

		for (unsigned int d = 0, rest = i; d < dimensions; rest /= sizes[d++])
			name = format_text("%s-%u", name, rest % sizes[d]);
		add(shape, SWITCH, down + 2 * dimensions, name);
	}

	for (unsigned int d = 0; d < dimensions; stride *= sizes[d++]) {
		for (unsigned int i = 0; i < count; i++) {
			bool wraps = i / stride % sizes[d] == sizes[d] - 1;

			connect_ports(switches[i], down + 2 * d + 1,
				      switches[wraps ? i + stride - stride * sizes[d] : i + stride],
				      down + 2 * d + 2);
		}
	}
	for (uint64_t i = 0; i < shape->hosts * shape->rails; i++)
		plug(shape->adapters[i], switches[i / shape->rails * count / shape->hosts]);
}

/* Returns how many hosts fit in a fat tree of the user's radix, or of the smallest that will do. */
static unsigned int fill_fat_tree(const struct layout *layout)
{
	struct shape shape = { .hosts = 1, .rails = layout->rails ?: 1 };
	unsigned int radix = layout->radix ?: SMALLEST_RADIX;

	while (!layout->radix && !count_leaves(&shape, layout, radix))
		radix += 2;
	while (shape.hosts <= MAX_TOPOLOGY_NODES && count_leaves(&shape, layout, radix))
		shape.hosts++;
	return shape.hosts - 1 ?: 1;
}

static unsigned int default_hosts(const struct layout *layout)
{
	if (*layout->torus)
		return count_torus(layout);
	return layout->levels ? fill_fat_tree(layout) : DEFAULT_HOSTS;
}

/* Fills in the empty @topology. The module chooses the GUIDs. */
void make_shape(struct topology *topology, const struct layout *layout)
{
	struct shape shape = { topology, layout->hosts ?: default_hosts(layout), layout->rails ?: 1,
			       NULL };

	add_adapters(&shape);
	if (layout->levels)
		make_fat_tree(&shape, layout);
	else if (*layout->torus)
		make_torus(&shape, layout);
	else if (shape.rails > 1)
		make_rails(&shape);
	else
		make_single_switch(&shape);
}
