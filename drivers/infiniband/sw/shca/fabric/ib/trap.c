// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The traps that tell the subnet manager of a change.
 */
#include "fabric/ib/subnet.h"

#define NOTICE_GENERIC		0x80
#define NOTICE_URGENT		1
#define NOTICE_INFORMATION	4
#define TRAP_LINK_STATE		cpu_to_be16(128)

static void write_notice(const struct shca_port *port, enum shca_trap trap,
			 struct ib_mad_notice_attr *notice)
{
	__be16 lid = cpu_to_be16(shca_end_port(port)->lid);

	notice->generic_type =
		NOTICE_GENERIC |
		(trap == SHCA_TRAP_CAPABILITIES ? NOTICE_INFORMATION : NOTICE_URGENT);
	notice->prod_type_lsb = cpu_to_be16(shca_node_type(port->node));
	notice->issuer_lid = lid;
	if (trap == SHCA_TRAP_LINK_STATE) {
		notice->trap_num = TRAP_LINK_STATE;
		memcpy(&notice->details, &lid, sizeof(lid));
	} else if (trap == SHCA_TRAP_LINK_INTEGRITY) {
		notice->trap_num = IB_NOTICE_TRAP_LLI_THRESH;
		notice->details.ntc_129_131.lid = lid;
		notice->details.ntc_129_131.port_num = port->num;
	} else {
		notice->trap_num = IB_NOTICE_TRAP_CAP_MASK_CHG;
		notice->details.ntc_144.lid = lid;
		notice->details.ntc_144.new_cap_mask = cpu_to_be32(port->cap_mask);
	}
}

/* Sends a trap once. If the trap is lost, the subnet manager's next sweep finds the change. */
static void send_trap(struct shca_port *port, enum shca_trap trap)
{
	struct shca_port *source = shca_end_port(port);
	static atomic64_t transactions;
	struct shca_path path = {};
	struct shca_mad mad = {
		.smp = {
			.base_version = IB_MGMT_BASE_VERSION,
			.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
			.class_version = 1,
			.method = IB_MGMT_METHOD_TRAP,
			.attr_id = IB_SMP_ATTR_NOTICE,
			.tid = cpu_to_be64(atomic64_inc_return(&transactions)),
		},
	};

	read_seqlock_excl(&shca_fabric_lock);
	write_notice(port, trap, (struct ib_mad_notice_attr *)mad.smp.data);
	mad.smp.mkey = source->info.mkey;
	path.dlid = source->sm_lid;
	path.sl = source->sm_sl;
	read_sequnlock_excl(&shca_fabric_lock);

	shca_mad_address(&mad, source, &path, 0);
	if (READ_ONCE(port->node->hca))
		shca_port_xmit(source, &mad.burst, NULL);
	else
		shca_node_send(source, &mad.burst);
}

void shca_port_trap(struct work_struct *work)
{
	struct shca_port *port = container_of(work, struct shca_port, trap);
	enum shca_trap trap;

	for (trap = 0; trap < SHCA_NUM_TRAPS; trap++)
		if (test_and_clear_bit(trap, &port->due_traps))
			send_trap(port, trap);
}
