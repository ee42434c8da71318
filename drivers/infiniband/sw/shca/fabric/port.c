// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Ports and their addresses.
 */
#include "fabric/port.h"

#define CAPABILITIES	(IB_PORT_TRAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP | \
			 IB_PORT_EXTENDED_SPEEDS_SUP)
#define ADAPTER_CAPABILITIES	(IB_PORT_CAP_MASK_NOTICE_SUP | IB_PORT_CLIENT_REG_SUP)

DEFINE_SEQLOCK(shca_fabric_lock);

/*
 * Initializes the ports of @node, with no cables. All ports of the switch have the node GUID, and
 * so does port 1 of an adapter, as on a ConnectX-5.
 */
void shca_node_init_ports(struct shca_node *node, const struct shca_link_ops *link)
{
	unsigned int num;

	for (num = !node->is_switch; num <= node->nr_ports; num++) {
		struct shca_port *port = shca_node_port(node, num);

		port->node = node;
		port->link = link;
		port->num = num;
		port->state = IB_PORT_DOWN;
		port->phys_state = IB_PORT_PHYS_STATE_POLLING;
		port->cap_mask = CAPABILITIES | (node->is_switch ? 0 : ADAPTER_CAPABILITIES);
		port->gid_prefix = cpu_to_be64(SHCA_DEFAULT_GID_PREFIX);
		port->guids[0] = cpu_to_be64(node->guid + (node->is_switch ? 0 : num - 1));
		port->pkeys[0] = IB_DEFAULT_PKEY_FULL;
		port->info.clientrereg_resv_subnetto = SHCA_RESPONSE_TIME;
	}
}

const char *shca_name_destination(char *text, const struct shca_path *path)
{
	if (!path->is_roce)
		snprintf(text, INET6_ADDRSTRLEN, "LID %u", path->dlid);
	else if (shca_gid_is_ipv4(&path->dgid))
		snprintf(text, INET6_ADDRSTRLEN, "%pI4", &shca_gid_ip(&path->dgid)->s6_addr32[3]);
	else
		snprintf(text, INET6_ADDRSTRLEN, "%pI6c", &path->dgid);
	return text;
}

const char *shca_name_source(char *text, const struct shca_burst *burst)
{
	const struct shca_path back = {
		.dgid = burst->sgid,
		.dlid = burst->slid,
		.is_roce = burst->path.is_roce,
	};

	return shca_name_destination(text, &back);
}

/* Returns the index of an entry of the P_Key table that matches @pkey, or -ENOENT. */
int shca_port_find_pkey(const struct shca_port *port, u16 pkey)
{
	int i;

	for (i = 0; i < SHCA_NUM_PKEYS; i++)
		if (shca_pkeys_match(pkey, READ_ONCE(port->pkeys[i])))
			return i;
	return -ENOENT;
}

/* Returns port @num. If there is no such port, refuses @cmd, naming @field, and returns NULL. */
struct shca_port *shca_find_port(struct shca_command *cmd, u32 num, const char *field)
{
	const struct shca_node *node = cmd->hca->node;

	if (num && num <= node->nr_ports)
		return shca_node_port(node, num);

	shca_refuse(cmd, FIELD, "%s %u is outside 1 to %u", field, num, node->nr_ports);
	return NULL;
}

/* Returns whether the source address of @burst belongs to @port. */
bool shca_port_has_sent(const struct shca_port *port, const struct shca_burst *burst)
{
	struct shca_gid_entry entry;

	return shca_port_find_gid(port, &burst->sgid, burst, &entry) ||
	       shca_port_has_lid(port, burst->slid);
}

/* Changes @path so that it leads from @port back to the sender of @burst. */
void shca_port_reverse_path(const struct shca_port *port, const struct shca_burst *burst,
			    struct shca_path *path)
{
	struct shca_gid_entry own;

	path->dlid = burst->slid;
	path->sl = burst->path.sl;
	path->path_bits = burst->path.dlid & shca_port_path_mask(port);
	path->global = burst->path.global;
	path->dgid = burst->sgid;
	path->udp_sport = burst->path.udp_sport;
	memcpy(path->dmac, burst->smac, ETH_ALEN);
	if (shca_port_find_gid(port, &burst->path.dgid, burst, &own))
		path->sgid_index = own.index;
}
