// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Commands that query or modify a port.
 */
#include "core/counters.h"
#include "fabric/ib/agent.h"
#include "fabric/roce/roce.h"
#include "hca/opcodes.h"

/*
 * Returns the port that a vport command selects, or refuses the command and returns NULL. All vport
 * commands have port_num at the same offset. A port_num of 0 selects port 1.
 */
static struct shca_port *find_vport(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(query_hca_vport_context_in, other_vport),
		{}
	};

	if (shca_check(cmd, cmd->in, limits))
		return NULL;
	return shca_find_port(cmd, MLX5_GET(query_hca_vport_context_in, cmd->in, port_num) ?: 1,
			      "port_num");
}

/*
 * Returns the port's default counter set, which counts for QPs that have no Q counter, and the
 * counters of the link.
 */
enum shca_syndrome shca_query_port_counters(struct shca_command *cmd)
{
	const struct shca_port *port = shca_find_port(cmd, MLX5_GET(shca_in, cmd->in, id), "port");

	if (!port)
		return cmd->why.syndrome;

	shca_read_counters(&cmd->hca->port_counters[port->num - 1], false, cmd->out);
	MLX5_SET64(shca_port_counters_out, cmd->out, rp_cnp_ignored,
		   atomic64_read(&port->cnps_ignored));
	MLX5_SET64(shca_port_counters_out, cmd->out, rp_cnp_handled,
		   atomic64_read(&port->cnps_handled));
	MLX5_SET64(shca_port_counters_out, cmd->out, np_cnp_sent, atomic64_read(&port->cnps_sent));
	MLX5_SET64(shca_port_counters_out, cmd->out, np_ecn_marked_roce_packets,
		   atomic64_read(&port->ecn_marked));
	MLX5_SET64(shca_port_counters_out, cmd->out, rx_icrc_encapsulated,
		   atomic64_read(&port->icrc_errors));
	return 0;
}

enum shca_syndrome shca_query_vport_context(struct shca_command *cmd)
{
	void *ctx = MLX5_ADDR_OF(query_hca_vport_context_out, cmd->out, hca_vport_context);
	const struct shca_port *port = find_vport(cmd);

	if (!port)
		return cmd->why.syndrome;

	MLX5_SET(hca_vport_context, ctx, has_smi, !shca_is_roce(cmd->hca));
	MLX5_SET64(hca_vport_context, ctx, system_image_guid, port->node->system_guid);
	MLX5_SET64(hca_vport_context, ctx, node_guid, port->node->guid);
	MLX5_SET64(hca_vport_context, ctx, port_guid, be64_to_cpu(port->guids[0]));
	MLX5_SET(hca_vport_context, ctx, pkey_violation_counter,
		 atomic_read(&port->errors[SHCA_PKEY_VIOLATIONS]));
	MLX5_SET(hca_vport_context, ctx, qkey_violation_counter,
		 atomic_read(&port->errors[SHCA_QKEY_VIOLATIONS]));

	read_seqlock_excl(&shca_fabric_lock);
	MLX5_SET(hca_vport_context, ctx, port_physical_state, port->phys_state);
	MLX5_SET(hca_vport_context, ctx, port_state, port->state);
	MLX5_SET(hca_vport_context, ctx, vport_state, port->state);
	MLX5_SET(hca_vport_context, ctx, cap_mask1, port->cap_mask);
	MLX5_SET(hca_vport_context, ctx, lid, port->lid);
	MLX5_SET(hca_vport_context, ctx, lmc, port->lmc);
	MLX5_SET(hca_vport_context, ctx, sm_lid, port->sm_lid);
	MLX5_SET(hca_vport_context, ctx, sm_sl, port->sm_sl);
	MLX5_SET(hca_vport_context, ctx, subnet_timeout, port->info.clientrereg_resv_subnetto);
	read_sequnlock_excl(&shca_fabric_lock);
	return 0;
}

enum shca_syndrome shca_modify_vport_context(struct shca_command *cmd)
{
	const void *ctx = MLX5_ADDR_OF(modify_hca_vport_context_in, cmd->in, hca_vport_context);
	struct shca_port *port = find_vport(cmd);

	if (!port)
		return cmd->why.syndrome;

	shca_port_set_caps(port, MLX5_GET(hca_vport_context, ctx, cap_mask1_field_select),
			   MLX5_GET(hca_vport_context, ctx, cap_mask1));
	return 0;
}

/*
 * Like find_vport(), for a query of the GID or P_Key table. Also checks the index, and that the
 * output has space for an entry of @size bytes after the fixed part of the reply.
 */
static const struct shca_port *find_table(struct shca_command *cmd,
					  const struct shca_field *index_limits, size_t size)
{
	if (cmd->out_len < cmd->op->out_len + size) {
		shca_refuse(cmd, OUT_LENGTH, "the output has %zu bytes and needs %zu",
			    cmd->out_len, cmd->op->out_len + size);
		return NULL;
	}
	return shca_check(cmd, cmd->in, index_limits) ? NULL : find_vport(cmd);
}

enum shca_syndrome shca_query_vport_gid(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(query_hca_vport_gid_in, gid_index, 0, SHCA_NUM_GIDS - 1),
		{}
	};
	struct shca_gid *gid = MLX5_ADDR_OF(query_hca_vport_gid_out, cmd->out, gid);
	const struct shca_port *port = find_table(cmd, limits, sizeof(*gid));

	if (!port)
		return cmd->why.syndrome;
	if (shca_is_roce(cmd->hca))
		return shca_refuse(cmd, UNSUPPORTED, "the port is RoCE; use QUERY_ROCE_ADDRESS");

	MLX5_SET(query_hca_vport_gid_out, cmd->out, gids_num, 1);
	gid->guid = READ_ONCE(port->guids[MLX5_GET(query_hca_vport_gid_in, cmd->in, gid_index)]);
	/*
	 * Set this in empty entries too: the RDMA core takes the subnet prefix from the last one.
	 */
	gid->prefix = READ_ONCE(port->gid_prefix);
	return 0;
}

enum shca_syndrome shca_query_vport_pkey(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(query_hca_vport_pkey_in, pkey_index, 0, SHCA_NUM_PKEYS - 1),
		{}
	};
	const struct shca_port *port = find_table(cmd, limits, MLX5_ST_SZ_BYTES(pkey));
	u32 index = MLX5_GET(query_hca_vport_pkey_in, cmd->in, pkey_index);

	if (!port)
		return cmd->why.syndrome;

	MLX5_SET(query_hca_vport_pkey_out, cmd->out, pkey[0].pkey, READ_ONCE(port->pkeys[index]));
	return 0;
}

/*
 * Returns the port that SET_ROCE_ADDRESS or QUERY_ROCE_ADDRESS selects, or refuses the command and
 * returns NULL. Both commands have the port and the index at the same offsets.
 */
static struct shca_port *find_roce_port(struct shca_command *cmd)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(query_roce_address_in, roce_address_index, 0, SHCA_NUM_ROCE_GIDS - 1),
		{}
	};

	if (!shca_is_roce(cmd->hca)) {
		shca_refuse(cmd, UNSUPPORTED, "the port is InfiniBand");
		return NULL;
	}
	if (shca_check(cmd, cmd->in, limits))
		return NULL;
	return shca_find_port(cmd, MLX5_GET(query_roce_address_in, cmd->in, vhca_port_num) ?: 1,
			      "vhca_port_num");
}

enum shca_syndrome shca_set_roce_address(struct shca_command *cmd)
{
	const void *entry = MLX5_ADDR_OF(set_roce_address_in, cmd->in, roce_address);
	struct shca_port *port = find_roce_port(cmd);
	struct shca_gid_entry address = {
		.ifindex = MLX5_GET(shca_roce_addr, entry, ifindex),
		.vlan = MLX5_GET(roce_addr_layout, entry, vlan_id),
		.has_vlan = MLX5_GET(roce_addr_layout, entry, vlan_valid),
		.is_v1 = MLX5_GET(roce_addr_layout, entry, roce_version) == MLX5_ROCE_VERSION_1,
		.index = MLX5_GET(set_roce_address_in, cmd->in, roce_address_index),
	};

	if (!port)
		return cmd->why.syndrome;

	memcpy(&address.gid, MLX5_ADDR_OF(roce_addr_layout, entry, source_l3_address),
	       sizeof(address.gid));
	memcpy(address.mac, MLX5_ADDR_OF(roce_addr_layout, entry, source_mac_47_32), ETH_ALEN);
	if (!address.ifindex)
		shca_roce_clear_gid(port, address.index);
	else if (shca_roce_set_gid(port, &address))
		return shca_refuse(cmd, NO_MEMORY, "no memory for %pI6c", &address.gid);
	return 0;
}

enum shca_syndrome shca_query_roce_address(struct shca_command *cmd)
{
	u32 index = MLX5_GET(query_roce_address_in, cmd->in, roce_address_index);
	void *entry = MLX5_ADDR_OF(query_roce_address_out, cmd->out, roce_address);
	const struct shca_port *port = find_roce_port(cmd);
	struct shca_gid_entry address;

	if (!port)
		return cmd->why.syndrome;
	if (!shca_roce_get_gid(port, index, &address))
		return 0;

	memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_l3_address), &address.gid,
	       sizeof(address.gid));
	memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_mac_47_32), address.mac, ETH_ALEN);
	MLX5_SET(roce_addr_layout, entry, vlan_valid, address.has_vlan);
	MLX5_SET(roce_addr_layout, entry, vlan_id, address.vlan);
	MLX5_SET(roce_addr_layout, entry, roce_version,
		 address.is_v1 ? MLX5_ROCE_VERSION_1 : MLX5_ROCE_VERSION_2);
	/* RoCE v1 has no IP header, so mlx5_ib leaves the L3 type of such an entry 0. */
	if (!address.is_v1)
		MLX5_SET(roce_addr_layout, entry, roce_l3_type,
			 shca_gid_is_ipv4(&address.gid) ? MLX5_ROCE_L3_TYPE_IPV4 :
							  MLX5_ROCE_L3_TYPE_IPV6);
	return 0;
}

/* Passes a MAD to the port's management agents. The reply stays zeroed if they do not respond. */
enum shca_syndrome shca_mad_ifc(struct shca_command *cmd)
{
	struct shca_port *port = shca_find_port(cmd, MLX5_GET(mad_ifc_in, cmd->in, port), "port");
	bool is_local = MLX5_GET(mad_ifc_in, cmd->in, op_mod) & SHCA_MAD_IFC_LOCAL;
	struct shca_mad mad;

	if (!port)
		return cmd->why.syndrome;

	memcpy(&mad.smp, MLX5_ADDR_OF(mad_ifc_in, cmd->in, mad), sizeof(mad.smp));
	if (shca_mad_answer(port, &mad, is_local, &cmd->hca->log))
		memcpy(MLX5_ADDR_OF(mad_ifc_out, cmd->out, response_mad_packet), &mad.smp,
		       sizeof(mad.smp));
	return 0;
}

enum shca_syndrome shca_query_status(struct shca_command *cmd)
{
	const struct shca_port *port = shca_find_port(cmd, MLX5_GET(shca_in, cmd->in, id), "port");
	struct shca_port_status *status = cmd->out + MLX5_ST_SZ_BYTES(shca_out);

	if (!port)
		return cmd->why.syndrome;

	status->guid = port->node->guid;
	status->delay_us = cmd->hca->delay_us;
	status->lid = READ_ONCE(port->lid);
	status->sm_lid = READ_ONCE(port->sm_lid);
	status->cap_mask2 = shca_port_cap_mask2(port);
	status->vl_cap = fls(shca_port_vl_cap(port));
	read_seqlock_excl(&shca_fabric_lock);
	status->active_speed = port->speeds.active;
	status->active_width = port->widths.active;
	read_sequnlock_excl(&shca_fabric_lock);
	strscpy(status->state, shca_port_state_name(READ_ONCE(port->state)));
	status->failures = atomic_long_read(&cmd->hca->log.failures);
	return 0;
}

enum shca_syndrome shca_enable_port(struct shca_command *cmd)
{
	struct shca_port *port = shca_find_port(cmd, MLX5_GET(shca_in, cmd->in, id), "port");

	if (!port)
		return cmd->why.syndrome;

	shca_port_enable(port, MLX5_GET(shca_in, cmd->in, argument));
	return 0;
}
