// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The netlink commands that add, list and remove the nodes of the InfiniBand fabric, and that start
 * adapters on them.
 */
#include "control/pci.h"
#include "control/slot.h"
#include "control/topology.h"

#define MAX_LMC		7

static u64 number_or(const struct genl_info *info, int attribute, u64 otherwise)
{
	return info->attrs[attribute] ? nla_get_u64(info->attrs[attribute]) : otherwise;
}

/* Returns the node whose GUID is in @attribute, or an error pointer. */
static struct shca_node *find_node(struct genl_info *info, int attribute)
{
	int err = shca_nl_require_initial_net(genl_info_net(info), info->extack);
	u64 guid = number_or(info, attribute, 0);

	lockdep_assert_held(&shca_control_lock);

	if (err)
		return ERR_PTR(err);
	return shca_node_find(guid) ?:
	       ERR_PTR(shca_nl_refuse(info, -ENODEV, "no node has the GUID 0x%016llx", guid));
}

/* Returns the port that two attributes of a request name, or an error pointer. */
struct shca_port *shca_nl_find_port(struct genl_info *info, int guid_attribute, int port_attribute)
{
	struct shca_node *node = find_node(info, guid_attribute);
	u64 num = number_or(info, port_attribute, 1);

	if (IS_ERR(node))
		return ERR_CAST(node);
	return shca_node_find_port(node, num) ?:
	       ERR_PTR(shca_nl_refuse(info, -ENODEV, "node 0x%016llx has no port %llu", node->guid,
				      num));
}

/* Reads an enum shca_speed, or leaves @speed unchanged if the request has none. */
int shca_nl_read_speed(struct genl_info *info, int *speed)
{
	const char *name;

	if (!info->attrs[SHCA_A_SPEED])
		return 0;

	name = nla_data(info->attrs[SHCA_A_SPEED]);
	*speed = match_string(shca_speed_names, SHCA_NUM_SPEEDS, name);
	return *speed < 0 ? shca_nl_refuse(info, -EINVAL, "'%.32s' is no speed", name) : 0;
}

/* Reads the attributes that both add-node and add-device take. */
static int read_node(struct genl_info *info, enum shca_node_type type, u64 nr_ports, u64 most_ports,
		     struct shca_node_attr *attr)
{
	const struct nlattr *description = info->attrs[SHCA_A_DESCRIPTION];
	const struct shca_model *model = shca_default_model;
	int err;

	if (info->attrs[SHCA_A_MODEL]) {
		const char *name = nla_data(info->attrs[SHCA_A_MODEL]);

		model = shca_find_model(name);
		if (!model)
			return shca_nl_refuse(info, -EINVAL, "the model '%.16s' is not %s", name,
					      SHCA_MODEL_NAMES);
	}
	err = shca_nl_read(info, SHCA_A_PORTS, "the number of ports", 1, most_ports, &nr_ports);
	if (err)
		return err;

	shca_node_attr_init(attr, type, model);
	attr->nr_ports = nr_ports;
	if (description && strscpy(attr->description, nla_data(description)) < 0)
		return shca_nl_refuse(info, -EINVAL, "a description has at most %u bytes",
				      IB_SMP_DATA_SIZE);
	return 0;
}

static int read_identity(struct genl_info *info, struct shca_node_attr *attr)
{
	u64 vendor = attr->vendor, device = attr->device;
	int err, speed = attr->speed;

	err = shca_nl_read(info, SHCA_A_VENDOR_ID, "the vendor ID", 0, SHCA_24_BITS, &vendor) ?:
	      shca_nl_read(info, SHCA_A_DEVICE_ID, "the device ID", 0, U16_MAX, &device) ?:
	      shca_nl_read_speed(info, &speed);
	attr->vendor = vendor;
	attr->device = device;
	attr->speed = speed;
	attr->guid = number_or(info, SHCA_A_GUID, 0);
	attr->system_guid = number_or(info, SHCA_A_SYSTEM_GUID, 0);
	attr->label = number_or(info, SHCA_A_LABEL, 0);
	attr->has_enhanced_port0 = number_or(info, SHCA_A_ENHANCED_PORT0, 0);
	return err;
}

static bool describe_guid(struct sk_buff *skb, const void *node)
{
	return shca_put_number(skb, SHCA_A_GUID, ((const struct shca_node *)node)->guid);
}

int shca_nl_add_node_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *name = info->attrs[SHCA_A_NODE_TYPE];
	int type = name ? match_string(shca_node_types, SHCA_NUM_NODE_TYPES, nla_data(name)) : -1;
	struct shca_node_attr attr;
	struct shca_node *node;
	int err;

	if (type < 0)
		return shca_nl_refuse(info, -EINVAL, "a node is an adapter, a switch or a router");

	err = shca_nl_require_initial_net(genl_info_net(info), info->extack) ?:
	      read_node(info, type, 1, SHCA_MAX_NODE_PORTS, &attr) ?: read_identity(info, &attr);
	if (err)
		return err;
	/* The GUIDs that the module makes up leave space for two ports. */
	if (type != SHCA_SWITCH && attr.nr_ports > SHCA_MAX_PORTS && !attr.guid)
		return shca_nl_refuse(info, -EINVAL,
				      "an end node of more than %u ports needs a GUID",
				      SHCA_MAX_PORTS);

	guard(mutex)(&shca_control_lock);

	node = shca_node_add(&attr);
	if (node == ERR_PTR(-EEXIST))
		return shca_nl_refuse(info, -EEXIST, "another node has that GUID");
	if (node == ERR_PTR(-EBUSY))
		return shca_nl_refuse(info, -ENOSPC, "there are %u nodes already", SHCA_MAX_NODES);
	if (IS_ERR(node))
		return PTR_ERR(node);

	err = shca_nl_reply(info, describe_guid, node);
	if (err)
		shca_node_remove(node);
	return err;
}

int shca_nl_del_node_doit(struct sk_buff *skb, struct genl_info *info)
{
	scoped_guard(mutex, &shca_control_lock) {
		struct shca_node *node = find_node(info, SHCA_A_GUID);

		if (IS_ERR(node))
			return PTR_ERR(node);
		if (shca_is_default_switch(node))
			return shca_nl_refuse(info, -EPERM, "the default switch cannot be removed");

		if (node->slot)
			shca_slot_empty(node->slot->index);
		else
			shca_node_remove(node);
	}
	shca_pci_flush();
	return 0;
}

int shca_nl_set_port_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_port *port;
	u64 lid = 0, lmc = 0;
	int err;

	guard(mutex)(&shca_control_lock);

	port = shca_nl_find_port(info, SHCA_A_GUID, SHCA_A_PORT);
	err = PTR_ERR_OR_ZERO(port) ?:
	      shca_nl_read(info, SHCA_A_LID, "the LID", 0, SHCA_FIRST_MLID - 1, &lid) ?:
	      shca_nl_read(info, SHCA_A_LMC, "the LMC", 0, MAX_LMC, &lmc);
	if (err)
		return err;

	if (shca_port_set_addresses(port, number_or(info, SHCA_A_PORT_GUID, 0), lid, lmc))
		return shca_nl_refuse(info, -EINVAL, "that port has no addresses, or is in use");
	return 0;
}

static bool describe_node(struct sk_buff *skb, const void *object)
{
	const struct shca_node *node = object;
	const struct shca_slot *slot = node->slot;
	struct shca_node_attr attr;
	u16 lid = shca_node_query(node, &attr);

	return shca_put_number(skb, SHCA_A_GUID, attr.guid) ||
	       nla_put_string(skb, SHCA_A_NODE_TYPE, shca_node_types[attr.type]) ||
	       shca_put_number(skb, SHCA_A_PORTS, attr.nr_ports) ||
	       nla_put_string(skb, SHCA_A_DESCRIPTION, attr.description) ||
	       shca_put_number(skb, SHCA_A_SYSTEM_GUID, attr.system_guid) ||
	       shca_put_number(skb, SHCA_A_LABEL, attr.label) ||
	       shca_put_number(skb, SHCA_A_LID, lid) ||
	       nla_put_string(skb, SHCA_A_SPEED, shca_speed_names[attr.speed]) ||
	       (slot && (nla_put_string(skb, SHCA_A_DEVICE, slot->name) ||
			 nla_put_string(skb, SHCA_A_MODEL, slot->model->name) ||
			 shca_put_number(skb, SHCA_A_NUMA_NODE, slot->numa_node)));
}

int shca_nl_get_nodes_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	int err = shca_nl_require_initial_net(sock_net(skb->sk), cb->extack);
	unsigned long index = cb->args[0];
	const struct shca_node *node;

	guard(mutex)(&shca_control_lock);

	for (; !err && (node = shca_node_next(&index)); index++) {
		err = shca_nl_dump_one(skb, cb, describe_node, node);
		cb->args[0] = index + !err;
	}
	return err;
}

/* Returns the index of the new adapter, or a negative errno. */
static int add_adapter(struct genl_info *info, int numa_node)
{
	bool refuses_ipoib = number_or(info, SHCA_A_NO_IPOIB, 0);
	struct shca_node_attr attr;
	struct shca_node *node;

	if (!info->attrs[SHCA_A_GUID])
		return read_node(info, SHCA_ADAPTER, shca_default_ports(), SHCA_MAX_PORTS, &attr) ?:
		       shca_slot_add_at_switch(&attr, numa_node, refuses_ipoib);

	node = find_node(info, SHCA_A_GUID);
	if (IS_ERR(node))
		return PTR_ERR(node);

	shca_node_query(node, &attr);
	if (attr.type != SHCA_ADAPTER || attr.nr_ports > SHCA_MAX_PORTS || node->slot)
		return shca_nl_refuse(info, -EINVAL,
				      "the node is no free adapter of up to %u ports",
				      SHCA_MAX_PORTS);
	return shca_slot_add(node, numa_node, refuses_ipoib);
}

static bool describe_name(struct sk_buff *skb, const void *slot)
{
	return nla_put_string(skb, SHCA_A_DEVICE, ((const struct shca_slot *)slot)->name);
}

int shca_nl_add_device_doit(struct sk_buff *skb, struct genl_info *info)
{
	u64 numa_node = number_or(info, SHCA_A_NUMA_NODE, shca_default_numa_node());
	int index = shca_nl_require_initial_net(genl_info_net(info), info->extack);

	if (index)
		return index;
	if (numa_node >= MAX_NUMNODES || !node_online(numa_node))
		return shca_nl_refuse(info, -EINVAL, "this machine has no NUMA node %llu",
				      numa_node);

	guard(shca_pci_rescan)();
	guard(mutex)(&shca_control_lock);

	index = add_adapter(info, numa_node);
	if (index >= 0)
		return shca_nl_reply(info, describe_name, shca_slot(index));
	if (info->extack->_msg)
		return index;
	if (index == -ENOSPC)
		return shca_nl_refuse(info, index, "the switch is full; see the parameter spare");
	if (index == -EMFILE)
		return shca_nl_refuse(info, -ENOSPC, "there are %u adapters already",
				      SHCA_MAX_ADAPTERS);
	if (index == -EEXIST)
		return shca_nl_refuse(info, index, "another node has the new adapter's GUID");
	return shca_nl_refuse(info, index, "the adapter did not start; see the kernel log");
}
