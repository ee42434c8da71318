// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The default switch, which exists from the start and configures its own subnet.
 */
#include <rdma/shca_netlink.h>

#include "fabric/ib/subnet.h"

#define SWITCH_LID	(SHCA_MAX_NODE_PORTS + 1)

static struct shca_node *default_switch;

int shca_fabric_init(u8 nr_ports)
{
	struct shca_node_attr attr;
	struct shca_switch *sw;
	unsigned int num;
	int err;

	err = shca_transit_init();
	if (err)
		return err;

	shca_node_attr_init(&attr, SHCA_SWITCH, shca_default_model);
	attr.guid = shca_node_guid(0);
	attr.nr_ports = nr_ports;
	strscpy(attr.description, "shca software switch");
	default_switch = shca_node_add(&attr);
	if (IS_ERR(default_switch)) {
		shca_transit_exit();
		return PTR_ERR(default_switch);
	}

	sw = shca_to_switch(default_switch);
	strscpy(sw->ib.log.name, "the switch");
	strscpy(sw->ib.name, "the switch");
	default_switch->ports[0].lid = SWITCH_LID;
	default_switch->ports[0].gid_prefix = shca_preset_prefix();
	sw->linear[SWITCH_LID] = 0;
	sw->linear_top = SWITCH_LID;
	for (num = 1; num <= nr_ports; num++)
		sw->linear[num] = num;
	return 0;
}

/* Removes all nodes. No adapter is running any more. */
void shca_fabric_exit(void)
{
	unsigned long index = 0;
	struct shca_node *node;

	while ((node = shca_node_next(&index)))
		shca_node_remove(node);
	shca_transit_exit();
}

bool shca_is_default_switch(const struct shca_node *node)
{
	return node == default_switch;
}

/* Returns whether @node is the default switch, and no subnet manager has ever configured it. */
bool shca_is_preset(const struct shca_node *node)
{
	return node == default_switch && !READ_ONCE(node->ports[0].sm_lid);
}

/*
 * Does a subnet manager's work for a link from @port to @peer that is being trained. Returns
 * whether the link is to become ACTIVE by itself.
 */
bool shca_preset_link(struct shca_port *port, const struct shca_port *peer)
{
	if (port->node->is_switch || !shca_is_preset(peer->node))
		return false;

	if (port->lid != peer->num) {
		WRITE_ONCE(port->lid, peer->num);
		WRITE_ONCE(port->lmc, 0);
		WRITE_ONCE(port->gid_prefix, shca_preset_prefix());
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_LID);
		shca_port_notify(port, MLX5_PORT_CHANGE_SUBTYPE_GUID);
	}
	return true;
}

static bool are_free(unsigned int first, unsigned int count)
{
	while (count--)
		if (rcu_access_pointer(default_switch->ports[first + count].peer))
			return false;
	return true;
}

/* Cables all ports of @node to the first free ports in a row. Returns 0, -ENOSPC or -ENOMEM. */
int shca_default_switch_plug(struct shca_node *node)
{
	unsigned int first, i, count = node->nr_ports;
	int err = 0;

	for (first = 1; first + count - 1 <= default_switch->nr_ports; first++) {
		if (!are_free(first, count))
			continue;

		for (i = 0; i < count && !err; i++)
			err = shca_cable_add(&node->ports[i], &default_switch->ports[first + i],
					     SHCA_USUAL_LANES, -1);
		return err;
	}
	return -ENOSPC;
}
