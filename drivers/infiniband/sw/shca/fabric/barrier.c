// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Barriers, with which a requester waits for the workers that deliver packets.
 *
 * On a busy machine, a packet can wait for such a worker for longer than an ACK timeout. A real
 * fabric would have delivered the packet by then, so the requester waits for a barrier before it
 * counts the timeout. The barrier first waits for the held packets that were due when it started,
 * and then for the packets that have arrived at the port by that point. Later packets do not
 * prolong the wait.
 */
#include "fabric/packet_fault.h"

/* Guards every barrier and the list of pending barriers. It nests inside a QP's locks. */
static DEFINE_SPINLOCK(barrier_lock);
static LIST_HEAD(pending);

/* Advances a pending barrier as far as possible, and returns whether the barrier has passed. */
static bool advance(struct shca_barrier *barrier)
{
	const struct shca_link_ops *link = barrier->port->link;

	lockdep_assert_held(&barrier_lock);

	if (barrier->state == SHCA_BARRIER_HELD) {
		if (shca_holds_packets_due(barrier->since) ||
		    (link->is_behind && link->is_behind(barrier->since)))
			return false;
		barrier->nr_arrived = READ_ONCE(barrier->port->nr_arrived);
		WRITE_ONCE(barrier->state, SHCA_BARRIER_ARRIVALS);
	}
	if ((s32)(READ_ONCE(barrier->port->nr_delivered) - barrier->nr_arrived) < 0)
		return false;

	list_del(&barrier->entry);
	WRITE_ONCE(barrier->state, SHCA_BARRIER_PASSED);
	return true;
}

/*
 * Starts the barrier if it is idle, and returns whether it has passed. If this returns true, the
 * barrier's wake function is not running and will not be called.
 */
bool shca_barrier_start(struct shca_barrier *barrier, const struct shca_port *port)
{
	bool has_passed;

	spin_lock(&barrier_lock);
	if (barrier->state == SHCA_BARRIER_IDLE) {
		barrier->port = port;
		barrier->since = ktime_get();
		WRITE_ONCE(barrier->state, SHCA_BARRIER_HELD);
		list_add_tail(&barrier->entry, &pending);
		advance(barrier);
	}
	has_passed = barrier->state == SHCA_BARRIER_PASSED;
	spin_unlock(&barrier_lock);
	return has_passed;
}

/* Makes the barrier idle. After this returns, the barrier's wake function is not called. */
void shca_barrier_cancel(struct shca_barrier *barrier)
{
	/* Only the caller can start the barrier, so an idle barrier stays idle without the lock. */
	if (READ_ONCE(barrier->state) == SHCA_BARRIER_IDLE)
		return;

	spin_lock(&barrier_lock);
	if (shca_barrier_is_pending(barrier))
		list_del(&barrier->entry);
	WRITE_ONCE(barrier->state, SHCA_BARRIER_IDLE);
	spin_unlock(&barrier_lock);
}

/* Wakes the barriers that have passed. Called after packets have been delivered or discarded. */
void shca_barriers_advance(void)
{
	struct shca_barrier *barrier, *next;

	spin_lock(&barrier_lock);
	list_for_each_entry_safe(barrier, next, &pending, entry) {
		if (advance(barrier))
			barrier->wake(barrier);
		/* The barriers after this one are younger, and can pass when this one does. */
		else if (barrier->state == SHCA_BARRIER_HELD)
			break;
	}
	spin_unlock(&barrier_lock);
}
