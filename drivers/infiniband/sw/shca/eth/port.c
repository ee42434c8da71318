// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Port-wide Ethernet objects: the NIC context, scheduling elements, VXLAN UDP ports and L2 entries.
 */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "eth/eth.h"
#include "eth/nic.h"
#include "fabric/port.h"

#define LOG_L2_ENTRIES	10

static const struct shca_field sched_key[] = {
	SHCA_ID_FIELD(create_scheduling_element_in, scheduling_hierarchy),
	{}
};

const struct shca_class shca_sched_class = {
	.first_id = 1,
	.log_max = 12,
	.context = MLX5_BYTE_OFF(create_scheduling_element_in, scheduling_context),
	.key = sched_key,
};

static u32 element_type(const void *mailbox)
{
	return MLX5_GET(create_scheduling_element_in, mailbox, scheduling_context.element_type);
}

/*
 * Scheduling elements form trees of arbiters (TSARs) with queue groups as the leaves. A root is an
 * arbiter whose parent ID is 0.
 */
enum shca_syndrome shca_create_sched_element(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_FIELD(create_scheduling_element_in, scheduling_hierarchy, UNSUPPORTED,
			   SCHEDULING_HIERARCHY_NIC, SCHEDULING_HIERARCHY_NIC),
		{}
	};
	u32 parent_id = MLX5_GET(create_scheduling_element_in, cmd->in,
				 scheduling_context.parent_element_id);
	u32 type = element_type(cmd->in);
	const struct shca_obj *parent;

	if (shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;
	if (type == SCHEDULING_CONTEXT_ELEMENT_TYPE_TSAR && !parent_id)
		return 0;
	if (type != SCHEDULING_CONTEXT_ELEMENT_TYPE_TSAR &&
	    type != SCHEDULING_CONTEXT_ELEMENT_TYPE_QUEUE_GROUP)
		return shca_refuse(cmd, UNSUPPORTED, "element_type %u is not supported", type);

	parent = shca_use(cmd, SHCA_OBJ_SCHED_ELEMENT, parent_id, "parent_element_id");
	if (!parent)
		return cmd->why.syndrome;
	if (element_type(parent->input) != SCHEDULING_CONTEXT_ELEMENT_TYPE_TSAR)
		return shca_refuse(cmd, FIELD, "parent_element_id 0x%x is a leaf", parent_id);
	return 0;
}

static const struct shca_field vxlan_key[] = {
	SHCA_RANGE(add_vxlan_udp_dport_in, vxlan_udp_port, 1, U16_MAX),
	{}
};

static u32 vxlan_number(const struct shca_command *cmd)
{
	return MLX5_GET(add_vxlan_udp_dport_in, cmd->in, vxlan_udp_port);
}

const struct shca_class shca_vxlan_class = {
	.log_max = 6,
	.context = MLX5_BYTE_OFF(add_vxlan_udp_dport_in, vxlan_udp_port),
	.key = vxlan_key,
	.number = vxlan_number,
};

enum shca_syndrome shca_add_vxlan_port(struct shca_command *cmd)
{
	return shca_check(cmd, cmd->in, vxlan_key);
}

static const struct shca_field l2_key[] = {
	SHCA_RANGE(set_l2_table_entry_in, table_index, 0, BIT(LOG_L2_ENTRIES) - 1),
	{}
};

static u32 l2_number(const struct shca_command *cmd)
{
	return MLX5_GET(set_l2_table_entry_in, cmd->in, table_index);
}

const struct shca_class shca_l2_class = {
	.log_max = LOG_L2_ENTRIES,
	.context = MLX5_BYTE_OFF(set_l2_table_entry_in, vlan),
	.key = l2_key,
	.number = l2_number,
};

enum shca_syndrome shca_set_l2_entry(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(set_l2_table_entry_in, silent_mode_valid),
		{}
	};
	const u8 *mac = MLX5_ADDR_OF(set_l2_table_entry_in, cmd->in, mac_address.mac_addr_47_32);

	if (is_multicast_ether_addr(mac))
		return shca_refuse(cmd, FIELD, "mac_address %pM is not unicast", mac);
	return shca_check(cmd, cmd->in, l2_key) ?: shca_check(cmd, cmd->in, limits);
}

/* The context has no list of the interface's addresses. */
enum shca_syndrome shca_query_nic_context(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(query_nic_vport_context_in, other_vport),
		SHCA_ABSENT(query_nic_vport_context_in, allowed_list_type),
		{}
	};
	void *ctx = MLX5_ADDR_OF(query_nic_vport_context_out, cmd->out, nic_vport_context);
	const struct net_device *netdev = cmd->hca->nic->netdev;

	if (shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;

	MLX5_SET(nic_vport_context, ctx, roce_en, 1);
	MLX5_SET(nic_vport_context, ctx, mtu, READ_ONCE(netdev->mtu) + VLAN_ETH_HLEN + ETH_FCS_LEN);
	MLX5_SET64(nic_vport_context, ctx, node_guid, cmd->hca->node->guid);
	MLX5_SET64(nic_vport_context, ctx, system_image_guid, cmd->hca->node->system_guid);
	memcpy(MLX5_ADDR_OF(nic_vport_context, ctx, permanent_address.mac_addr_47_32),
	       netdev->dev_addr, ETH_ALEN);
	return 0;
}
