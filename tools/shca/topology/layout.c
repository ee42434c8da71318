// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * From the options of "cluster up" and "cluster show" to a topology with its hosts and models.
 */
#include <string.h>

#include "topology.h"

#define MAX_OVERSUBSCRIPTION	16

static const struct model {
	const char *name;
	unsigned int device_id;
	enum speed speed;
} models[] = {
	{ "cx5", 0x1017, EDR },
	{ "cx6", 0x101b, HDR },
	{ "cx7", 0x1021, NDR },
	{ "cx8", 0x1023, XDR },
};

static const struct model *find_model(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcasecmp(name, models[i].name))
			return &models[i];
	usage_error("--model is '%s', but must be cx5, cx6, cx7 or cx8", name);
}

const char *parse_model(const char *name)
{
	return find_model(name)->name;
}

static void parse_torus(unsigned int *sizes, const char *text)
{
	char *rest = copy_text(text);

	memset(sizes, 0, MAX_DIMENSIONS * sizeof(*sizes));
	for (unsigned int i = 0; rest; i++) {
		if (i == MAX_DIMENSIONS)
			usage_error("--torus has at most %u dimensions", MAX_DIMENSIONS);
		sizes[i] = parse_number("a size of --torus", strsep(&rest, "xX"), 2,
					MAX_TOPOLOGY_NODES);
	}
}

/* Returns the options of a layout, followed by those in @own. */
const struct option *with_layout_options(const struct option *own)
{
	static const struct option options[] = {
		{ "topology", required_argument, NULL, 'T' },
		{ "fat-tree", required_argument, NULL, 'F' },
		{ "radix", required_argument, NULL, 'R' },
		{ "oversubscription", required_argument, NULL, 'O' },
		{ "torus", required_argument, NULL, 'U' },
		{ "hosts", required_argument, NULL, 'H' },
		{ "rails", required_argument, NULL, 'L' },
		{ "group-by", required_argument, NULL, 'G' },
		{ "model", required_argument, NULL, 'M' },
		{ "numa", required_argument, NULL, 'N' },
		{ "devices", required_argument, NULL, 'D' },
	};
	struct option *all;
	size_t count = 0;

	while (own[count++].name)
		continue;
	all = allocate(sizeof(options) + count * sizeof(*own));
	memcpy(mempcpy(all, options, sizeof(options)), own, count * sizeof(*own));
	return all;
}

/* Takes an option of a layout, and returns false for any other option. */
bool read_layout_option(struct layout *layout, int option)
{
	switch (option) {
	case 'T':
		layout->file = optarg;
		break;
	case 'F':
		layout->levels = number_argument("--fat-tree", 2, 3);
		break;
	case 'R':
		layout->radix = number_argument("--radix", 2, SHCA_MAX_NODE_PORTS);
		break;
	case 'O':
		layout->oversubscription = number_argument("--oversubscription", 1,
							   MAX_OVERSUBSCRIPTION);
		break;
	case 'U':
		parse_torus(layout->torus, optarg);
		break;
	case 'H':
		layout->hosts = number_argument("--hosts", 1, MAX_TOPOLOGY_NODES);
		break;
	case 'L':
		layout->rails = number_argument("--rails", 1, MAX_RAILS);
		break;
	case 'G':
		layout->group_by = optarg;
		break;
	case 'M':
		layout->model = parse_model(optarg);
		break;
	case 'N':
		layout->numa = optarg;
		break;
	case 'D':
		layout->devices = number_argument("--devices", 1, SHCA_MAX_ADAPTERS);
		break;
	default:
		return false;
	}
	return true;
}

static void check_layout(const struct layout *layout)
{
	if (!!layout->file + !!layout->levels + !!*layout->torus > 1)
		usage_error("only one of --topology, --fat-tree and --torus can be given");
	if (layout->file && layout->hosts)
		usage_error("--hosts is for shapes; a topology file has its own hosts");
	if (!layout->levels && (layout->radix || layout->oversubscription))
		usage_error("--radix and --oversubscription need --fat-tree");
	if (layout->radix % 2)
		usage_error("--radix must be even, because half of the ports lead up");
	if (layout->group_by && (!layout->file || layout->rails))
		usage_error("--group-by needs --topology, and cannot be combined with --rails");
}

/* Returns the model that has the adapter's device ID, or else the first that is fast enough. */
static const struct model *choose_model(const struct node *node)
{
	const struct model *model = models;

	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (models[i].device_id == node->device_id)
			model = &models[i];
	while (model->speed < node->speed && model < models + ARRAY_SIZE(models) - 1)
		model++;
	return model;
}

/* An adapter of the user's model has that model's ID, and its cables are no faster than it is. */
static void impose_model(struct node *node, const struct model *model)
{
	node->model = model->name;
	if (!gets_device(node))
		return;

	node->device_id = 0;
	for_each_port(node) {
		if (port->peer && port->speed > model->speed) {
			port->speed = model->speed;
			other_end(port)->speed = model->speed;
		}
	}
}

static void choose_models(struct topology *topology, const struct layout *layout)
{
	for_each_node(topology)
		if (layout->model)
			impose_model(node, find_model(layout->model));

	for_each_node(topology) {
		for_each_port(node)
			if (port->peer && port->speed > node->speed)
				node->speed = port->speed;
		node->expected_speed = node->speed;
		if (node->type != ADAPTER || !layout->file)
			continue;

		node->model = node->model ?: choose_model(node)->name;
		if (node->speed < find_model(node->model)->speed)
			node->speed = find_model(node->model)->speed;
		/* Any other card may be older than its model. */
		if (node->device_id == find_model(node->model)->device_id)
			node->expected_speed = node->speed;
	}
}

static void limit_devices(struct topology *topology, unsigned int limit)
{
	unsigned int count = 0;

	for_each_node(topology) {
		if (gets_device(node) && ++count > (limit ?: SHCA_MAX_ADAPTERS)) {
			node->is_passive = true;
			node->host = NULL;
		}
	}
	if (!limit && count > SHCA_MAX_ADAPTERS)
		warnx("only the first %u of the %u adapters get an RDMA device; %s",
		      SHCA_MAX_ADAPTERS, count, "the others only answer MADs");
}

static void find_passive_adapters(struct topology *topology)
{
	for_each_node(topology) {
		if (node->type != ADAPTER)
			continue;

		node->is_passive = node->device_id == AGGREGATION_NODE ||
				   node->nr_ports > MAX_ADAPTER_PORTS;
		if (node->nr_ports > MAX_ADAPTER_PORTS)
			warnx("%s:%u: an adapter with more than %u ports only answers MADs",
			      printable(node->file), node->line, MAX_ADAPTER_PORTS);
	}
}

/* Fills in the empty @topology as @layout says, or exits. */
void lay_out(struct topology *topology, const struct layout *layout)
{
	check_layout(layout);
	if (layout->file) {
		read_topology(topology, layout->file);
		find_passive_adapters(topology);
		group_adapters(topology, layout);
	} else {
		make_shape(topology, layout);
	}
	limit_devices(topology, layout->devices);
	choose_models(topology, layout);
	place_adapters(topology, layout);
	find_subnets(topology);
	name_nodes(topology);
}
