// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The traps that tell the subnet manager of a change.
 */
#include "fabric/ib/switch.h"

#define NOTICE_GENERIC		0x80
#define NOTICE_URGENT		1
#define NOTICE_INFORMATION	4
#define TRAP_LINK_STATE		cpu_to_be16(128)

/* The switch reports a change of link state. An adapter reports a change of its capabilities. */
static void write_notice(const struct shca_port *port, struct ib_mad_notice_attr *notice)
{
	__be16 lid = cpu_to_be16(port->lid);

	notice->issuer_lid = lid;
	if (port->node->is_switch) {
		notice->generic_type = NOTICE_GENERIC | NOTICE_URGENT;
		notice->prod_type_lsb = cpu_to_be16(RDMA_NODE_IB_SWITCH);
		notice->trap_num = TRAP_LINK_STATE;
		memcpy(&notice->details, &lid, sizeof(lid));
	} else {
		notice->generic_type = NOTICE_GENERIC | NOTICE_INFORMATION;
		notice->prod_type_lsb = cpu_to_be16(RDMA_NODE_IB_CA);
		notice->trap_num = IB_NOTICE_TRAP_CAP_MASK_CHG;
		notice->details.ntc_144.lid = lid;
		notice->details.ntc_144.new_cap_mask = cpu_to_be32(port->cap_mask);
	}
}

/* Sends a trap once. If the trap is lost, the subnet manager's next sweep finds the change. */
void shca_port_trap(struct work_struct *work)
{
	struct shca_port *port = container_of(work, struct shca_port, trap);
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
	write_notice(port, (struct ib_mad_notice_attr *)mad.smp.data);
	mad.smp.mkey = port->info.mkey;
	path.dlid = port->sm_lid;
	path.sl = port->sm_sl;
	read_sequnlock_excl(&shca_fabric_lock);

	shca_mad_address(&mad, port, &path, 0);
	if (port->node->is_switch)
		shca_switch_send(&mad.burst, port->node->log);
	else
		shca_port_xmit(port, &mad.burst, NULL);
}
