// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The state of a port, its events and its traffic counters.
 */
#include <linux/percpu.h>

#include "fabric/port.h"

/* Allocates the traffic counters of both directions. Freeing traffic[SHCA_XMIT] frees both. */
int shca_port_add_counters(struct shca_port *port)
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

/*
 * Returns the running total of a traffic counter. Clearing the counter does not affect this total.
 */
u64 shca_port_traffic(const struct shca_port *port, enum shca_direction direction,
		      enum shca_traffic counter)
{
	u64 sum = 0;
	int cpu;

	if (port->traffic[direction])
		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu_ptr(port->traffic[direction], cpu)[counter]);
	return sum;
}

/* Raises a port event with an mlx5 @subtype, if the port belongs to an adapter. */
void shca_port_notify(const struct shca_port *port, u8 subtype)
{
	const struct shca_hca *hca = port->node->hca;
	const struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_TYPE_PORT_CHANGE,
		.sub_type = subtype,
		.data.port.port = FIELD_PREP(SHCA_EQE_PORT, port->num),
	};

	lockdep_assert_held(&shca_fabric_lock.lock);
	if (hca && hca->event_handler)
		hca->event_handler(hca->listener, &eqe);
}

void shca_port_set_state(struct shca_port *port, enum ib_port_state state)
{
	u8 old = port->state;

	lockdep_assert_held(&shca_fabric_lock.lock);

	WRITE_ONCE(port->state, state);
	/* The RDMA core caches the port state, and reads it again only after an event. */
	if (state != old && state != IB_PORT_ARMED)
		shca_port_notify(port, state == IB_PORT_ACTIVE ? MLX5_PORT_CHANGE_SUBTYPE_ACTIVE :
								 MLX5_PORT_CHANGE_SUBTYPE_DOWN);
}

/*
 * Restarts a port as if its link had gone down. The new state is DOWN unless @is_up is set. A port
 * that is up enters INIT, and then ACTIVE if @activates is set.
 */
void shca_port_restart(struct shca_port *port, bool is_up, bool activates)
{
	if (port->state != IB_PORT_DOWN)
		shca_port_count(port, SHCA_LINK_DOWNED);
	if (shca_port_is_enabled(port))
		port->phys_state = is_up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING;

	shca_port_set_state(port, is_up ? IB_PORT_INIT : IB_PORT_DOWN);
	if (is_up && activates)
		shca_port_set_state(port, IB_PORT_ACTIVE);
}

/* Enables or disables a port, as a subnet manager does by setting the physical port state. */
void shca_port_enable(struct shca_port *port, bool enable)
{
	write_seqlock(&shca_fabric_lock);
	if (enable != shca_port_is_enabled(port)) {
		port->phys_state =
			enable ? IB_PORT_PHYS_STATE_POLLING : IB_PORT_PHYS_STATE_DISABLED;
		port->link->train(port);
	}
	write_sequnlock(&shca_fabric_lock);
}

/* Sends a trap about @port soon, if there is a subnet manager. */
void shca_port_raise_trap(struct shca_port *port, enum shca_trap trap)
{
	if (READ_ONCE(shca_end_port(port)->sm_lid) && !test_and_set_bit(trap, &port->due_traps))
		queue_work(system_dfl_wq, &port->trap);
}

/* Sets the capability bits in @mask as in @caps, and reports a change to the subnet manager. */
void shca_port_set_caps(struct shca_port *port, u32 mask, u32 caps)
{
	write_seqlock(&shca_fabric_lock);
	caps = (port->cap_mask & ~mask) | (caps & mask);
	if (caps != port->cap_mask)
		shca_port_raise_trap(port, SHCA_TRAP_CAPABILITIES);
	port->cap_mask = caps;
	write_sequnlock(&shca_fabric_lock);
}
