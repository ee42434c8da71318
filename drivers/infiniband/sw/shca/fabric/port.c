// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Ports and their addresses.
 */
#include "fabric/port.h"

#define CAPABILITIES	(IB_PORT_TRAP_SUP | IB_PORT_SL_MAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP | \
			 IB_PORT_EXTENDED_SPEEDS_SUP | IB_PORT_CAP_MASK2_SUP)
#define ADAPTER_CAPABILITIES	(IB_PORT_CAP_MASK_NOTICE_SUP | IB_PORT_CLIENT_REG_SUP)

/* Bits of the second capability mask that older kernels do not name */
#define CAP2_NDR	BIT(10)
#define CAP2_XDR	(BIT(11) | BIT(12))

DEFINE_SEQLOCK(shca_fabric_lock);

/* Forgets all that a subnet manager or a driver has set, as when the node loses power. */
void shca_port_reset(struct shca_port *port)
{
	unsigned int i;

	WRITE_ONCE(port->lid, 0);
	WRITE_ONCE(port->lmc, 0);
	WRITE_ONCE(port->sm_lid, 0);
	WRITE_ONCE(port->sl_to_vl, 0);
	WRITE_ONCE(port->gid_prefix, cpu_to_be64(SHCA_DEFAULT_GID_PREFIX));
	for (i = 1; i < SHCA_NUM_GIDS; i++)
		WRITE_ONCE(port->guids[i], 0);
	for (i = 0; i < SHCA_NUM_PKEYS; i++)
		WRITE_ONCE(port->pkeys[i], i ? 0 : IB_DEFAULT_PKEY_FULL);
	for (i = 0; i < SHCA_NUM_PORT_ERRORS; i++)
		atomic_set(&port->errors[i], 0);
	atomic64_set(&port->xmit_wait, 0);
	port->sm_sl = 0;
	port->phys_state = IB_PORT_PHYS_STATE_POLLING;
	port->cap_mask = CAPABILITIES | (port->node->is_switch ? 0 : ADAPTER_CAPABILITIES);
	port->info = (struct ib_port_info) { .clientrereg_resv_subnetto = SHCA_RESPONSE_TIME };
	port->mkey_expiry = 0;
	port->widths.enabled = port->widths.supported;
	port->speeds.enabled = port->speeds.supported;
}

/* Makes the port support and enable every width up to @lanes, and every speed up to @speed. */
void shca_port_support(struct shca_port *port, u8 lanes, enum shca_speed speed)
{
	port->widths.supported = shca_widths_up_to(lanes);
	port->widths.enabled = port->widths.supported;
	port->speeds.supported = GENMASK(speed, 0);
	/* FDR10 is a vendor's speed, which only the cards of FDR's time have. */
	if (speed > SHCA_FDR)
		port->speeds.supported &= ~BIT(SHCA_FDR10);
	port->speeds.enabled = port->speeds.supported;
}

u16 shca_port_cap_mask2(const struct shca_port *port)
{
	enum shca_speed speed = port->node->speed;

	return IB_PORT_LINK_WIDTH_2X_SUP | (speed >= SHCA_HDR ? IB_PORT_LINK_SPEED_HDR_SUP : 0) |
	       (speed >= SHCA_NDR ? CAP2_NDR : 0) | (speed >= SHCA_XDR ? CAP2_XDR : 0);
}

/*
 * Initializes the ports of @node, with no cables. All ports of a switch have the node GUID, and so
 * does port 1 of an adapter, as on a ConnectX.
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
		port->nr_vls = shca_port_vl_cap(port);
		port->guids[0] = cpu_to_be64(node->guid + (node->is_switch ? 0 : num - 1));
		port->widths.active = IB_WIDTH_4X;
		port->speeds.active = BIT(node->speed);
		shca_port_support(port, SHCA_USUAL_LANES, node->speed);
		shca_port_reset(port);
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
