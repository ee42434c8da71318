// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The subnet management agent.
 */
#include "fabric/ib/subnet.h"

#define PKEYS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(u16))

/* Stock tools query this vendor attribute on any device that identifies itself as a ConnectX. */
#define ATTR_VENDOR_PORT_INFO	cpu_to_be16(0xff90)

#define MKEY_PROTECTION		GENMASK(7, 6)
#define MKEY_PROTECTS_READS	BIT(7)

static struct shca_port *end_port(const struct shca_mad_request *request)
{
	return shca_end_port(request->port);
}

/*
 * Checks the M_Key, and returns whether the request may proceed. A Set always needs the port's
 * M_Key. A Get needs the M_Key only if the protection level covers reading.
 *
 * A refused SMP starts the countdown of the M_Key's lease, and one with the right M_Key stops it.
 * When the lease ends, anyone may read the M_Key, so that a new subnet manager can take over.
 */
bool shca_sma_admits(struct shca_mad_request *request, __be64 mkey)
{
	struct shca_port *port = end_port(request);
	u16 lease_period = be16_to_cpu(port->info.mkey_lease_period);

	if (port->mkey_expiry && ktime_after(ktime_get(), port->mkey_expiry)) {
		port->info.mkeyprot_resv_lmc &= ~MKEY_PROTECTION;
		port->mkey_expiry = 0;
	}

	request->has_mkey = request->is_local || !port->info.mkey || port->info.mkey == mkey;
	if (request->has_mkey && !request->is_local)
		port->mkey_expiry = 0;
	if (request->has_mkey ||
	    (!request->is_set && !(port->info.mkeyprot_resv_lmc & MKEY_PROTECTS_READS)))
		return true;

	if (lease_period && !port->mkey_expiry)
		port->mkey_expiry = ktime_add_ms(ktime_get(), lease_period * MSEC_PER_SEC);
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
	info->node_type = shca_node_type(node);
	info->num_ports = node->nr_ports;
	info->sys_guid = cpu_to_be64(node->system_guid);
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

static unsigned int pkey_table_size(const struct shca_port *port)
{
	return port == shca_end_port(port) ? SHCA_NUM_PKEYS : SHCA_NUM_SWITCH_PKEYS;
}

static u16 pkey_table(const struct shca_mad_request *request)
{
	u16 block = lower_16_bits(request->modifier);
	struct shca_port *port = request->port;
	__be16 *pkeys = request->data;
	bool changed = false;
	unsigned int i;

	/* On a switch, the upper half of the modifier is a port. */
	if (port->node->is_switch)
		port = shca_node_find_port(port->node, upper_16_bits(request->modifier));
	if (!port || block >= pkey_table_size(port) / PKEYS_PER_BLOCK)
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
	{ IB_SMP_ATTR_SL_TO_VL_TABLE, false, shca_sma_sl_to_vl },
	{ ATTR_VENDOR_PORT_INFO, false, shca_sma_vendor_port_info },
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
