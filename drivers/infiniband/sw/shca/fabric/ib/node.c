// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Adding, finding and removing the nodes of the InfiniBand fabric, and running adapters on them.
 */
#include <linux/ctype.h>
#include <linux/slab.h>
#include <rdma/shca_netlink.h>

#include "core/feature.h"
#include "fabric/ib/subnet.h"
#include "fabric/packet_fault.h"

static DEFINE_XARRAY_ALLOC(nodes);
static DEFINE_HASHTABLE(nodes_by_guid, 12);

const char * const shca_node_types[SHCA_NUM_NODE_TYPES] = {
	[SHCA_ADAPTER] = "adapter", [SHCA_SWITCH] = "switch", [SHCA_ROUTER] = "router",
};

/* The most switches that a multicast packet can pass without being in a loop */
unsigned int shca_nr_switches;

/* Whether a cable has ever been modelled. Until then, adapters need no congestion windows. */
static bool may_queue;

/* Sets the attributes that a node of @type has unless the user chooses others. */
void shca_node_attr_init(struct shca_node_attr *attr, enum shca_node_type type,
			 const struct shca_model *model)
{
	bool is_adapter = type == SHCA_ADAPTER;

	*attr = (struct shca_node_attr) {
		.model = model,
		.vendor = is_adapter ? SHCA_VENDOR_OUI : SHCA_GUID_BASE >> 40,
		.device = is_adapter ? model->device_id : 0,
		.type = type,
		.nr_ports = 1,
		.speed = is_adapter ? model->speed : SHCA_XDR,
	};
}

static unsigned int count_ports(const struct shca_node *node)
{
	return node->nr_ports + node->is_switch;
}

static struct shca_port *end_of_ports(const struct shca_node *node)
{
	return node->ports + count_ports(node);
}

static void free_node(struct shca_ib_node *ib)
{
	struct shca_node *node = &ib->node;

	if (node->ports) {
		kvfree(node->ports->cwnds);
		kvfree(node->ports->priv);
		kvfree(node->ports);
	}
	if (node->is_switch)
		shca_switch_exit(shca_to_switch(node));
	free_percpu(ib->counters);
	kvfree(ib);
}

static int add_ports(struct shca_ib_node *ib)
{
	unsigned int i, count = count_ports(&ib->node);
	struct shca_node *node = &ib->node;
	struct shca_ib_port *privs;

	ib->counters = __alloc_percpu(count * SHCA_NUM_TRAFFIC * sizeof(u64), sizeof(u64));
	node->ports = kvcalloc(count, sizeof(*node->ports), GFP_KERNEL);
	if (!ib->counters || !node->ports)
		return -ENOMEM;

	privs = kvcalloc(count, sizeof(*privs), GFP_KERNEL);
	if (!privs)
		return -ENOMEM;

	shca_node_init_ports(node, &shca_ib_link);
	for (i = 0; i < count; i++) {
		node->ports[i].priv = &privs[i];
		node->ports[i].traffic[SHCA_XMIT] = ib->counters + i * SHCA_NUM_TRAFFIC;
		/* As on hardware, a port reports the lowest speed until its link has trained. */
		node->ports[i].speeds.active = BIT(SHCA_SDR);
		INIT_WORK(&node->ports[i].trap, shca_port_trap);
		timerqueue_init_head(&privs[i].waiting);
	}
	return 0;
}

/* A description can be any bytes, and the name goes into reasons and traces. */
static void make_name(struct shca_ib_node *ib, const struct shca_node_attr *attr)
{
	char *c;

	strscpy(ib->log.name, shca_node_types[attr->type]);
	snprintf(ib->name, sizeof(ib->name), "%s 0x%016llx (%s)", ib->log.name, ib->node.guid,
		 attr->description);
	for (c = ib->name; *c; c++)
		if (!isascii(*c) || !isprint(*c))
			*c = '?';
}

/* Returns a new node without cables, or -EEXIST if its GUID is taken, -EBUSY or -ENOMEM. */
struct shca_node *shca_node_add(const struct shca_node_attr *attr)
{
	bool is_switch = attr->type == SHCA_SWITCH;
	struct shca_ib_node *ib;
	struct shca_node *node;
	int err;

	ib = kvzalloc(is_switch ? sizeof(struct shca_switch) : sizeof(*ib), GFP_KERNEL);
	if (!ib)
		return ERR_PTR(-ENOMEM);

	err = xa_alloc(&nodes, &ib->index, ib, XA_LIMIT(0, SHCA_MAX_NODES - 1), GFP_KERNEL);
	if (err) {
		kvfree(ib);
		return ERR_PTR(err);
	}

	node = &ib->node;
	node->log = &ib->log;
	/* The lower numbers belong to the adapters at the default switch. */
	node->guid = attr->guid ?: shca_node_guid(SHCA_MAX_ADAPTERS + 1 + ib->index);
	node->system_guid = attr->system_guid ?: node->guid;
	node->vendor = attr->vendor;
	node->device = attr->device;
	node->nr_ports = attr->nr_ports;
	node->is_switch = is_switch;
	node->is_router = attr->type == SHCA_ROUTER;
	node->speed = attr->speed;
	memcpy(node->description, attr->description, sizeof(node->description));
	ib->model = attr->model;
	ib->label = attr->label;
	make_name(ib, attr);

	err = shca_node_find(node->guid) ? -EEXIST : add_ports(ib);
	if (!err && is_switch) {
		shca_to_switch(node)->has_enhanced_port0 = attr->has_enhanced_port0;
		err = shca_switch_init(shca_to_switch(node));
	}
	if (err) {
		xa_erase(&nodes, ib->index);
		free_node(ib);
		return ERR_PTR(err);
	}

	hash_add(nodes_by_guid, &ib->by_guid, node->guid);
	WRITE_ONCE(shca_nr_switches, shca_nr_switches + is_switch);
	return node;
}

/* Waits until no packet refers to @node, which can neither send nor be reached any more. */
static void quiesce(struct shca_node *node)
{
	struct shca_port *port;

	/* A large fabric has thousands of nodes, which are removed one after the other. */
	synchronize_rcu_expedited();
	shca_forget_held_packets(node);
	shca_transit_forget(node);
	/* The last packets may have raised traps, and a fault rule may hold those too. */
	for (port = node->ports; port < end_of_ports(node); port++) {
		cancel_work_sync(&port->trap);
		port->due_traps = 0;
	}
	shca_forget_held_packets(node);
}

/* Removes a node with its cables. No adapter may be running on it. */
void shca_node_remove(struct shca_node *node)
{
	struct shca_ib_node *ib = shca_to_ib_node(node);
	struct shca_port *port;

	for (port = node->ports; port < end_of_ports(node); port++)
		shca_cable_remove(port);
	quiesce(node);
	if (node->ports->cwnds)
		for (port = node->ports; port < end_of_ports(node); port++)
			shca_cwnds_exit(port->cwnds);

	WRITE_ONCE(shca_nr_switches, shca_nr_switches - node->is_switch);
	hash_del(&ib->by_guid);
	xa_erase(&nodes, ib->index);
	free_node(ib);
	if (xa_empty(&nodes))
		xa_destroy(&nodes);
}

/* Returns the node that has @guid, or NULL. */
struct shca_node *shca_node_find(u64 guid)
{
	struct shca_ib_node *ib;

	hash_for_each_possible(nodes_by_guid, ib, by_guid, guid)
		if (ib->node.guid == guid)
			return &ib->node;
	return NULL;
}

/* Returns the first node at or after @index and stores its index there, or returns NULL. */
struct shca_node *shca_node_next(unsigned long *index)
{
	struct shca_ib_node *ib = xa_find(&nodes, index, ULONG_MAX, XA_PRESENT);

	return ib ? &ib->node : NULL;
}

/* Fills in the node's attributes as they are now, and returns the LID of its first port. */
u16 shca_node_query(const struct shca_node *node, struct shca_node_attr *attr)
{
	const struct shca_ib_node *ib = shca_to_ib_node(node);

	*attr = (struct shca_node_attr) {
		.model = ib->model,
		.guid = node->guid,
		.system_guid = node->system_guid,
		.label = ib->label,
		.vendor = node->vendor,
		.device = node->device,
		.type = node->is_switch ? SHCA_SWITCH :
			node->is_router ? SHCA_ROUTER :
					  SHCA_ADAPTER,
		.nr_ports = node->nr_ports,
		.speed = node->speed,
		.has_enhanced_port0 = node->is_switch && shca_to_switch(node)->has_enhanced_port0,
	};
	read_seqlock_excl(&shca_fabric_lock);
	memcpy(attr->description, node->description, sizeof(node->description));
	read_sequnlock_excl(&shca_fabric_lock);
	return READ_ONCE(node->ports->lid);
}

const struct shca_model *shca_node_model(const struct shca_node *node)
{
	return shca_to_ib_node(node)->model;
}

/* Returns what reasons call the node. The caller is in an RCU read-side section. */
const char *shca_node_name(const struct shca_node *node)
{
	const struct shca_hca *hca = READ_ONCE(node->hca);

	return hca ? hca->log.name : shca_to_ib_node(node)->name;
}

/* Returns port @num, or NULL if the node has no such port. */
struct shca_port *shca_node_find_port(const struct shca_node *node, u64 num)
{
	return num >= !node->is_switch && num <= node->nr_ports ? shca_node_port(node, num) : NULL;
}

/*
 * Sets the addresses of port 0 of a switch, or of a port that has no cable and has never had an
 * adapter. A @guid of 0 leaves the port GUID as it is. Returns -EINVAL for any other port.
 */
int shca_port_set_addresses(struct shca_port *port, u64 guid, u16 lid, u8 lmc)
{
	if (port != shca_end_port(port) || rcu_access_pointer(port->peer) ||
	    shca_to_ib_node(port->node)->had_adapter || shca_is_default_switch(port->node))
		return -EINVAL;

	write_seqlock(&shca_fabric_lock);
	if (guid)
		WRITE_ONCE(port->guids[0], cpu_to_be64(guid));
	WRITE_ONCE(port->lid, lid);
	WRITE_ONCE(port->lmc, lmc);
	write_sequnlock(&shca_fabric_lock);
	return 0;
}

static int add_cwnds(struct shca_node *node)
{
	struct shca_cwnd *cwnds;
	unsigned int i;

	if (node->ports->cwnds)
		return 0;

	cwnds = kvcalloc(node->nr_ports * SHCA_NUM_CWNDS, sizeof(*cwnds), GFP_KERNEL);
	if (!cwnds)
		return -ENOMEM;

	for (i = 0; i < node->nr_ports; i++, cwnds += SHCA_NUM_CWNDS) {
		shca_cwnds_init(cwnds);
		/* The QPs of the port use the windows through this pointer without a lock. */
		smp_store_release(&node->ports[i].cwnds, cwnds);
	}
	return 0;
}

/*
 * Prepares all adapters for cables that queue. The transport does not ask whether a path queues
 * until its port has congestion windows, so a fabric without such cables pays nothing for them.
 */
int shca_nodes_may_queue(void)
{
	struct shca_ib_node *ib;
	unsigned long index;

	if (may_queue)
		return 0;

	xa_for_each(&nodes, index, ib)
		if (ib->had_adapter && add_cwnds(&ib->node))
			return -ENOMEM;
	may_queue = true;
	return 0;
}

/*
 * Starts @hca on @node, whose receive functions are set. The first call for a node counts as a
 * change to the topology. Returns 0 or -ENOMEM.
 */
int shca_node_attach(struct shca_node *node, struct shca_hca *hca)
{
	struct shca_ib_node *ib = shca_to_ib_node(node);
	struct shca_port *port;

	if (!ib->had_adapter && may_queue && add_cwnds(node))
		return -ENOMEM;

	write_seqlock(&shca_fabric_lock);
	WRITE_ONCE(node->log, &hca->log);
	/* A packet that finds the adapter also finds the receive functions. */
	smp_store_release(&node->hca, hca);
	WRITE_ONCE(ib->had_adapter, true);
	ib->is_off = false;
	for (port = node->ports; port < end_of_ports(node); port++) {
		if (shca_has(hca, SHCA_FEATURE_APM))
			port->cap_mask |= IB_PORT_AUTO_MIGR_SUP;
		/* A passive node's links are up already. */
		if (port->state == IB_PORT_DOWN)
			shca_cable_train(port);
	}
	write_sequnlock(&shca_fabric_lock);
	return 0;
}

/* Takes the links of @node down. When this returns, the fabric no longer refers to its adapter. */
void shca_node_detach(struct shca_node *node)
{
	struct shca_ib_node *ib = shca_to_ib_node(node);
	struct shca_port *port;
	unsigned int dir, i;

	write_seqlock(&shca_fabric_lock);
	ib->is_off = true;
	for (port = node->ports; port < end_of_ports(node); port++)
		shca_cable_train(port);
	write_sequnlock(&shca_fabric_lock);
	quiesce(node);

	write_seqlock(&shca_fabric_lock);
	WRITE_ONCE(node->hca, NULL);
	WRITE_ONCE(node->log, &ib->log);
	for (port = node->ports; port < end_of_ports(node); port++) {
		shca_port_reset(port);
		for (dir = SHCA_XMIT; dir <= SHCA_RCV; dir++)
			for (i = 0; i < SHCA_NUM_TRAFFIC; i++)
				port->traffic_zero[dir][i] = shca_port_traffic(port, dir, i);
	}
	write_sequnlock(&shca_fabric_lock);
	/* A reason about one of the node's links may be using the adapter's name. */
	synchronize_rcu_expedited();
}
