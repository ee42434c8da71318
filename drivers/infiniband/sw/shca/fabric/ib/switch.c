// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The tables of a switch, and the attributes with which a subnet manager reads and writes them.
 */
#include <linux/bitfield.h>
#include <linux/slab.h>

#include "fabric/ib/subnet.h"

/* A block of the multicast forwarding table has one mask for each of 32 LIDs. */
#define MLIDS_PER_BLOCK		32
#define MODIFIER_POSITION	GENMASK(31, 28)
#define MODIFIER_BLOCK		GENMASK(8, 0)

/* The modifier of a switch's SL-to-VL table */
#define MODIFIER_ALL_INPUTS	BIT(17)
#define MODIFIER_ALL_OUTPUTS	BIT(16)
#define MODIFIER_INPUT		GENMASK(15, 8)
#define MODIFIER_OUTPUT		GENMASK(7, 0)

/* The fields of life_state */
#define LIFE_TIME		GENMASK(7, 3)
#define PORT_STATE_CHANGE	BIT(2)
#define OPTIMIZED_SL_TO_VL	BIT(0)

/* The fields of flags */
#define ENFORCES_BOTH_WAYS	GENMASK(7, 6)
#define ENHANCED_PORT0		BIT(3)

/* The first fields of SwitchInfo. The other fields describe features that our switches lack. */
struct switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 multicast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 life_state;
	__be16 lids_per_port;
	__be16 enforcement_cap;
	u8 flags;
};

/* Gives a switch empty tables. Call shca_switch_exit() even if this fails. */
int shca_switch_init(struct shca_switch *sw)
{
	struct shca_port *ports = sw->ib.node.ports;
	unsigned int num, last = sw->ib.node.nr_ports;

	memset(sw->linear, SHCA_NO_ROUTE, sizeof(sw->linear));
	for (num = 0; num <= last; num++)
		shca_port_support(&ports[num], SHCA_USUAL_LANES, sw->ib.model->speed);
	ports[0].speeds.active = BIT(sw->ib.model->speed);
	ports[0].state = IB_PORT_ACTIVE;
	ports[0].phys_state = IB_PORT_PHYS_STATE_LINK_UP;

	sw->multicast = kvcalloc(SHCA_NUM_MLIDS * (last / SHCA_PORTS_PER_MASK + 1),
				 sizeof(*sw->multicast), GFP_KERNEL);
	sw->sl_to_vl = kvcalloc((last + 1) * (last + 1), sizeof(*sw->sl_to_vl), GFP_KERNEL);
	return sw->multicast && sw->sl_to_vl ? 0 : -ENOMEM;
}

void shca_switch_exit(struct shca_switch *sw)
{
	kvfree(sw->multicast);
	kvfree(sw->sl_to_vl);
}

/* Sets PortStateChange in SwitchInfo, and sends a trap if there is a subnet manager. */
void shca_switch_link_changed(struct shca_switch *sw)
{
	lockdep_assert_held(&shca_fabric_lock.lock);

	sw->link_changed = true;
	shca_port_raise_trap(sw->ib.node.ports, SHCA_TRAP_LINK_STATE);
}

u16 shca_sma_switch_info(const struct shca_mad_request *request)
{
	struct shca_switch *sw = shca_to_switch(request->port->node);
	struct switch_info *info = request->data;
	u16 status = 0;

	if (request->is_set && be16_to_cpu(info->linear_top) >= SHCA_NUM_LIDS) {
		status = SHCA_MAD_BAD_VALUE;
	} else if (request->is_set) {
		WRITE_ONCE(sw->linear_top, be16_to_cpu(info->linear_top));
		sw->life_time = info->life_state & LIFE_TIME;
		/* The subnet manager clears PortStateChange by writing 1 to it. */
		if (info->life_state & PORT_STATE_CHANGE)
			sw->link_changed = false;
	}

	memset(request->data, 0, IB_SMP_DATA_SIZE);
	info->linear_cap = cpu_to_be16(SHCA_NUM_LIDS);
	info->multicast_cap = cpu_to_be16(SHCA_NUM_MLIDS);
	info->linear_top = cpu_to_be16(sw->linear_top);
	info->life_state = sw->life_time | (sw->link_changed ? PORT_STATE_CHANGE : 0) |
			   OPTIMIZED_SL_TO_VL;
	info->enforcement_cap = cpu_to_be16(SHCA_NUM_SWITCH_PKEYS);
	info->flags = ENFORCES_BOTH_WAYS | (sw->has_enhanced_port0 ? ENHANCED_PORT0 : 0);
	return status;
}

u16 shca_sma_linear_table(const struct shca_mad_request *request)
{
	u8 *entries, *block = request->data;
	unsigned int i;

	if (request->modifier >= SHCA_NUM_LIDS / IB_SMP_DATA_SIZE)
		return SHCA_MAD_BAD_VALUE;

	entries =
		shca_to_switch(request->port->node)->linear + request->modifier * IB_SMP_DATA_SIZE;
	for (i = 0; i < IB_SMP_DATA_SIZE; i++) {
		if (request->is_set)
			WRITE_ONCE(entries[i], block[i]);
		block[i] = entries[i];
	}
	return 0;
}

u16 shca_sma_multicast_table(const struct shca_mad_request *request)
{
	u32 first = FIELD_GET(MODIFIER_BLOCK, request->modifier) * MLIDS_PER_BLOCK;
	u32 position = FIELD_GET(MODIFIER_POSITION, request->modifier);
	struct shca_node *node = request->port->node;
	__be16 *masks = request->data;
	unsigned int i;

	if (first >= SHCA_NUM_MLIDS || position > node->nr_ports / SHCA_PORTS_PER_MASK)
		return SHCA_MAD_BAD_VALUE;

	for (i = 0; i < MLIDS_PER_BLOCK; i++) {
		u16 *mask = shca_switch_masks(shca_to_switch(node), first + i) + position;

		if (request->is_set)
			WRITE_ONCE(*mask, be16_to_cpu(masks[i]));
		masks[i] = cpu_to_be16(*mask);
	}
	return 0;
}

/* Writes the tables of all pairs of ports that @modifier selects. */
static void set_sl_to_vl(struct shca_switch *sw, u32 modifier, u64 table)
{
	unsigned int first_in = FIELD_GET(MODIFIER_INPUT, modifier), last_in = first_in, in;
	unsigned int first_out = FIELD_GET(MODIFIER_OUTPUT, modifier), last_out = first_out, out;

	if (modifier & MODIFIER_ALL_INPUTS) {
		first_in = 0;
		last_in = sw->ib.node.nr_ports;
	}
	if (modifier & MODIFIER_ALL_OUTPUTS) {
		first_out = 0;
		last_out = sw->ib.node.nr_ports;
	}
	for (in = first_in; in <= last_in; in++)
		for (out = first_out; out <= last_out; out++)
			WRITE_ONCE(*shca_switch_sl_to_vl(sw, in, out), table);
	WRITE_ONCE(sw->filters, true);
}

/*
 * A switch has an SL-to-VL table for each pair of ports, and any other node has one for each port.
 */
u16 shca_sma_sl_to_vl(const struct shca_mad_request *request)
{
	u8 in = FIELD_GET(MODIFIER_INPUT, request->modifier);
	u8 out = FIELD_GET(MODIFIER_OUTPUT, request->modifier);
	u64 table = get_unaligned_be64(request->data);
	struct shca_port *port = request->port;

	if (!port->node->is_switch) {
		if (request->is_set)
			WRITE_ONCE(port->sl_to_vl, table);
		table = port->sl_to_vl;
	} else if (max(in, out) > port->node->nr_ports) {
		return SHCA_MAD_BAD_VALUE;
	} else if (request->is_set) {
		set_sl_to_vl(shca_to_switch(port->node), request->modifier, table);
	} else {
		table = *shca_switch_sl_to_vl(shca_to_switch(port->node), in, out);
	}
	memset(request->data, 0, IB_SMP_DATA_SIZE);
	put_unaligned_be64(table, request->data);
	return 0;
}
