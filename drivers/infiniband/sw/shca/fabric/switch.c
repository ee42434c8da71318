// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The switch: cables, and a linear forwarding table.
 */
#include <linux/mutex.h>
#include <linux/rcupdate.h>

#include "fabric/port.h"
#include "fabric/switch.h"

#define NUM_LIDS	(SHCA_SWITCH_PORTS + 1)

/* The lock orders changes. Packets read the tables under RCU. */
static DEFINE_MUTEX(switch_lock);
static struct shca_port __rcu *cables[SHCA_SWITCH_PORTS + 1];
static u8 routes[NUM_LIDS];

/*
 * Plugs @port into port @cable of the switch, counted from 1. It gets that
 * number as its LID, and a route, so that no subnet manager is needed.
 */
void shca_switch_plug(struct shca_port *port, u8 cable)
{
	guard(mutex)(&switch_lock);

	port->cable = cable;
	port->lid = cable;
	WRITE_ONCE(routes[port->lid], cable);
	rcu_assign_pointer(cables[cable], port);
}

/* When this returns, nothing is being delivered to @port. */
void shca_switch_unplug(struct shca_port *port)
{
	scoped_guard(mutex, &switch_lock)
		RCU_INIT_POINTER(cables[port->cable], NULL);
	synchronize_rcu();
}

struct shca_port *shca_switch_route(u16 dlid)
{
	return dlid < NUM_LIDS ? rcu_dereference(cables[READ_ONCE(routes[dlid])]) : NULL;
}
