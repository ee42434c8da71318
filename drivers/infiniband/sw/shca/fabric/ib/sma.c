// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The subnet management agent.
 */
#include "fabric/ib/switch.h"

#define PKEYS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(u16))

/* Stock tools query this vendor attribute on any device that identifies itself as a ConnectX. */
#define ATTR_VENDOR_PORT_INFO	cpu_to_be16(0xff90)

/* The switch keeps its addresses and keys on port 0, whichever port a request arrives at. */
static struct shca_port *end_port(const struct shca_mad_request *request)
{
	struct shca_port *port = request->port;

	return port->node->is_switch ? shca_node_port(port->node, 0) : port;
}

/*
 * Checks the M_Key, and returns whether the request may proceed. A Set always needs the port's
 * M_Key. A Get needs the M_Key only if the protection level covers reading.
 */
bool shca_sma_admits(struct shca_mad_request *request, __be64 mkey)
{
	struct shca_port *port = end_port(request);

	request->has_mkey = request->is_local || !port->info.mkey || port->info.mkey == mkey;
	if (request->has_mkey || (!request->is_set && !(port->info.mkeyprot_resv_lmc & BIT(7))))
		return true;

	shca_port_count(port, SHCA_MKEY_VIOLATIONS);
	return false;
}

static u16 node_description(const struct shca_mad_request *request)
{
	struct shca_node *node = request->port->node;

	if (request->is_set && !request->is_local)
		return SHCA_MAD_BAD_ATTRIBUTE;

	if (request->is_set)
		memcpy(node->description, request->data, sizeof(node->description));
	memcpy(request->data, node->description, sizeof(node->description));
	return 0;
}

static u16 node_info(const struct shca_mad_request *request)
{
	const struct shca_node *node = request->port->node;
	struct ib_node_info *info = request->data;

	if (request->is_set)
		return SHCA_MAD_BAD_ATTRIBUTE;

	memset(request->data, 0, IB_SMP_DATA_SIZE);
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->node_type = node->is_switch ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA;
	info->num_ports = node->nr_ports;
	info->sys_guid = cpu_to_be64(node->guid);
	info->node_guid = cpu_to_be64(node->guid);
	info->port_guid = end_port(request)->guids[0];
	info->partition_cap = cpu_to_be16(SHCA_NUM_PKEYS);
	info->device_id = cpu_to_be16(node->device);
	info->local_port_num = request->port->num;
	put_unaligned_be24(node->vendor, info->vendor_id);
	return 0;
}

/* The GUID table is a single block. Its first entry is the port GUID, which cannot be set. */
static u16 guid_info(const struct shca_mad_request *request)
{
	struct shca_port *port = end_port(request);
	__be64 *guids = request->data;
	unsigned int i;

	static_assert(sizeof(port->guids) == IB_SMP_DATA_SIZE);
	if (request->modifier)
		return SHCA_MAD_BAD_VALUE;

	if (request->is_set && memcmp(guids + 1, port->guids + 1, sizeof(port->guids) - 8)) {
		for (i = 1; i < SHCA_NUM_GIDS; i++)
			WRITE_ONCE(port->guids[i], guids[i]);
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_GUID);
	}
	memcpy(guids, port->guids, sizeof(port->guids));
	return 0;
}

static u16 pkey_table(const struct shca_mad_request *request)
{
	struct shca_port *port = end_port(request);
	u32 block = request->modifier;
	__be16 *pkeys = request->data;
	bool changed = false;
	unsigned int i;

	/*
	 * On the switch, the upper half of the modifier is a port. Only port 0 has a P_Key table.
	 */
	if (!port->node->is_switch)
		block = lower_16_bits(block);
	if (block >= SHCA_NUM_PKEYS / PKEYS_PER_BLOCK)
		return SHCA_MAD_BAD_VALUE;

	for (i = 0; i < PKEYS_PER_BLOCK; i++) {
		u16 *entry = &port->pkeys[block * PKEYS_PER_BLOCK + i];

		if (request->is_set && *entry != be16_to_cpu(pkeys[i])) {
			WRITE_ONCE(*entry, be16_to_cpu(pkeys[i]));
			changed = true;
		}
		pkeys[i] = cpu_to_be16(*entry);
	}
	if (changed)
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_PKEY);
	return 0;
}

/*
 * Answers with zeros. Every service level maps to virtual lane 0, which is the only virtual lane,
 * and no link has a vendor-specific speed.
 */
static u16 all_zero(const struct shca_mad_request *request)
{
	memset(request->data, 0, IB_SMP_DATA_SIZE);
	return 0;
}

static const struct attribute_row {
	__be16 id;
	bool switch_only;
	shca_attribute_fn *handler;
} attributes[] = {
	{ IB_SMP_ATTR_NODE_DESC, false, node_description },
	{ IB_SMP_ATTR_NODE_INFO, false, node_info },
	{ IB_SMP_ATTR_GUID_INFO, false, guid_info },
	{ IB_SMP_ATTR_PORT_INFO, false, shca_sma_port_info },
	{ IB_SMP_ATTR_PKEY_TABLE, false, pkey_table },
	{ IB_SMP_ATTR_SL_TO_VL_TABLE, false, all_zero },
	{ ATTR_VENDOR_PORT_INFO, false, all_zero },
	{ IB_SMP_ATTR_SWITCH_INFO, true, shca_sma_switch_info },
	{ IB_SMP_ATTR_LINEAR_FORWARD_TABLE, true, shca_sma_linear_table },
	{ IB_SMP_ATTR_MCAST_FORWARD_TABLE, true, shca_sma_multicast_table },
};

/* Handles a subnet management request, and returns the MAD status of the response. */
u16 shca_sma(const struct shca_mad_request *request, __be16 attribute)
{
	const struct attribute_row *row;

	lockdep_assert_held(&shca_fabric_lock.lock);

	for (row = attributes; row < attributes + ARRAY_SIZE(attributes); row++)
		if (row->id == attribute && (!row->switch_only || request->port->node->is_switch))
			return row->handler(request);
	return SHCA_MAD_BAD_ATTRIBUTE;
}
