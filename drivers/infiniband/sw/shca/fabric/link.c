// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Cables: what crosses them, the states of their ends, and the traps that report changes.
 */
#include <linux/percpu.h>
#include <linux/unaligned.h>

#include "fabric/mad.h"
#include "fabric/switch.h"

#define NOTICE_GENERIC		0x80
#define NOTICE_URGENT		1
#define NOTICE_INFORMATION	4
#define TRAP_LINK_STATE		cpu_to_be16(128)

/* Freeing those of SHCA_XMIT frees both. */
int shca_link_add_counters(struct shca_port *port)
{
	u64 __percpu *both = __alloc_percpu(2 * SHCA_NUM_TRAFFIC * sizeof(u64), sizeof(u64));

	if (!both)
		return -ENOMEM;

	port->traffic[SHCA_XMIT] = both;
	port->traffic[SHCA_RCV] = both + SHCA_NUM_TRAFFIC;
	return 0;
}

const char *shca_port_state_name(enum ib_port_state state)
{
	static const char * const names[] = {
		[IB_PORT_DOWN] = "DOWN", [IB_PORT_INIT] = "INIT",
		[IB_PORT_ARMED] = "ARMED", [IB_PORT_ACTIVE] = "ACTIVE",
	};

	return names[state];
}

/* @near and @far are the states of the two ends that have kept the burst from crossing. */
void shca_link_discard(struct shca_port *from, const struct shca_burst *burst, u8 near, u8 far,
		       struct shca_log *log)
{
	shca_port_count(from, SHCA_XMIT_DISCARDS);
	shca_report(log, &burst->sender, SHCA_SYND_LINK_DOWN,
		    "qp 0x%x at LID %u: port %u of %s is %s, and the other end %s",
		    burst->dest_qpn, burst->path.dlid, from->num, from->node->log->name,
		    shca_port_state_name(near), shca_port_state_name(far));
}

/* All that has ever crossed the cable, whenever the port's counters were cleared */
u64 shca_link_traffic(const struct shca_port *port, enum shca_direction direction,
		      enum shca_traffic counter)
{
	u64 sum = 0;
	int cpu;

	if (port->traffic[direction])
		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu_ptr(port->traffic[direction], cpu)[counter]);
	return sum;
}

void shca_port_set_state(struct shca_port *port, enum ib_port_state state)
{
	u8 old = port->state;

	lockdep_assert_held(&shca_fabric_lock);

	WRITE_ONCE(port->state, state);
	/* The core caches the state, and looks again only when it is told to. */
	if (state != old && state != IB_PORT_ARMED)
		shca_port_notify(port, state == IB_PORT_ACTIVE ? SHCA_PORT_ACTIVE : SHCA_PORT_DOWN);
}

static void restart(struct shca_port *port, bool is_up)
{
	bool was_up = port->state != IB_PORT_DOWN;

	if (was_up)
		shca_port_count(port, SHCA_LINK_DOWNED);
	if (port->phys_state != IB_PORT_PHYS_STATE_DISABLED)
		port->phys_state = is_up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING;

	shca_port_set_state(port, is_up ? IB_PORT_INIT : IB_PORT_DOWN);
	if (is_up && (port->roce || !shca_switch_is_managed()))
		shca_port_set_state(port, IB_PORT_ACTIVE);
	if (port->node->is_switch && (was_up || is_up))
		shca_switch_link_changed();
}

/* Takes a link down, and up again if it has a far end and neither end is disabled. */
void shca_link_train(struct shca_port *port)
{
	struct shca_port *peer;
	bool is_up;

	peer = rcu_dereference_protected(port->peer, lockdep_is_held(&shca_fabric_lock));
	is_up = port->phys_state != IB_PORT_PHYS_STATE_DISABLED &&
		(peer ? peer->phys_state != IB_PORT_PHYS_STATE_DISABLED : port->has_carrier);

	restart(port, is_up);
	if (peer)
		restart(peer, is_up);
}

/* Does at the port itself what a subnet manager does by setting its physical state. */
void shca_link_enable(struct shca_port *port, bool enable)
{
	u8 wanted = enable ? IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_DISABLED;
	bool is_enabled;

	spin_lock(&shca_fabric_lock);
	is_enabled = port->phys_state != IB_PORT_PHYS_STATE_DISABLED;
	if (enable != is_enabled) {
		port->phys_state = wanted;
		shca_link_train(port);
	}
	spin_unlock(&shca_fabric_lock);
}

/* Gives the capabilities in @mask the values in @caps. */
void shca_port_set_caps(struct shca_port *port, u32 mask, u32 caps)
{
	spin_lock(&shca_fabric_lock);
	caps = (port->cap_mask & ~mask) | (caps & mask);
	if (caps != port->cap_mask && port->sm_lid)
		schedule_work(&port->trap);
	port->cap_mask = caps;
	spin_unlock(&shca_fabric_lock);
}

/* The switch reports that a link has changed, an adapter that its capabilities have. */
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

/* Sent once. What a lost trap would have said, the manager's next sweep finds. */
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

	spin_lock(&shca_fabric_lock);
	write_notice(port, (struct ib_mad_notice_attr *)mad.smp.data);
	mad.smp.mkey = port->info.mkey;
	path.dlid = port->sm_lid;
	path.sl = port->sm_sl;
	spin_unlock(&shca_fabric_lock);

	shca_mad_address(&mad, port, &path, 0);
	if (port->node->is_switch)
		shca_switch_send(&mad.burst, port->node->log);
	else
		shca_port_send(port, &mad.burst, NULL);
}
