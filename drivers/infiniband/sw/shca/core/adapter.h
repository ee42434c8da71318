/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of an adapter, and the locking rules of the device.
 */
#ifndef SHCA_ADAPTER_H
#define SHCA_ADAPTER_H

#include <linux/bitfield.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "core/mailbox.h"
#include "core/model.h"
#include "core/workqueue.h"

/**
 * DOC: Locking
 *
 * Commands may sleep. The data path never sleeps and takes no mutex. The exception is the doorbell
 * of a checked QP, which takes its check's ``places_lock`` while it holds no other lock of the
 * device. The device's locks are listed here from the outermost to the innermost.
 *
 * ``hca->lock``
 *	This mutex serializes the commands of an adapter. It protects the object tables and the
 *	dependencies between objects. Three mutexes nest inside it. One is ``changes`` of a scan
 *	table, which is a set of doorbell records that are scanned together. The others are
 *	``groups_lock`` of a RoCE port, and ``hooks_lock``, which guards the ingress hooks.
 *
 * ``qp->req.lock``
 *	Protects a QP's requester. The requester holds this lock while it sends a burst, so the
 *	destination QP's responder can run inside it.
 *
 * ``wq->lock``
 *	Protects an Ethernet SQ or RQ. No thread holds two of these locks, or one of them together
 *	with a lock of a QP.
 *
 * ``peers_lock``
 *	Protects the table of checked QPs.
 *
 * ``shca_cache_lock``
 *	Each CPU has one, and holds it while it uses what it has cached. A command takes each of
 *	them in turn, to wait for those uses.
 *
 * ``qp->resp.lock``
 *	Protects a QP's responder. A responder never waits for a requester's lock, and no thread
 *	holds two responder locks. QPs that send to each other or to themselves therefore cannot
 *	deadlock. A thread holds two requester locks only in shca_follow_request(), which runs
 *	before the responder.
 *
 * ``shca_fabric_lock``
 *	Serializes changes to the configuration of ports, switches and cables. It nests inside a
 *	requester's lock. No packet is delivered while it is held.
 *
 * ``tags->lock``
 *	Protects a tag-matching list, and keeps the changes to the list in the same order as their
 *	completions.
 *
 * ``request_lock``
 *	Protects all requests for missing pages. A QP that waits for a page is woken with this lock
 *	held.
 *
 * ``barrier_lock``
 *	Protects all barriers, which requesters use to wait for packets that are still queued inside
 *	this machine. ``held_lock`` and ``transit_lock`` nest inside it. A QP that waits for a
 *	barrier is woken with this lock held.
 *
 * ``cwnd->lock``
 *	Protects a congestion window. A QP that waits for its turn is woken with this lock held.
 *
 * ``held_lock``, ``lending_lock``, ``routes_lock``, ``addresses_lock``
 *	These protect the packets that fault rules hold back, the pointers between a responder and
 *	the resources that its requester has lent it, the route cache of a RoCE port, and the RoCE
 *	GID tables. The first three are taken inside a QP's locks. No other lock in this list nests
 *	inside any of the four.
 *
 * ``transit_lock``
 *	Protects the packets that are queued on InfiniBand cables. No other lock in this list nests
 *	inside it. The worker that delivers these packets holds the mutex ``delivery_lock`` outside
 *	all the spinlocks.
 *
 * ``late->lock``
 *	Protects the WRITE that a check holds back in one context.
 *
 * ``srq->lock``, ``cq->lock``, ``mkey->lock``, ``table->lock``, ``backing->lock``
 *	Each of these protects one SRQ, CQ, memory key, scan table or backing. ``backing->lock``
 *	nests inside ``backing->gate``. Apart from that, only ``schedule_lock``,
 *	``journal_lock`` and ``checks_lock`` may nest inside them.
 *
 * ``mapping->lock``, ``buffers->lock``
 *	These protect one mapping, and the buffers in flight of one check. Only ``journal_lock`` and
 *	``checks_lock`` may nest inside them.
 *
 * ``history->lock``
 *	Protects an adapter's record of destroyed memory keys. No lock nests inside it.
 *
 * ``schedule_lock``, ``journal_lock``, ``checks_lock``
 *	These protect the scheduler, the journal and the findings of checks, and may be taken in any
 *	context. ``checks_lock`` nests inside ``journal_lock``, and no other lock nests inside them.
 *
 * A trapped doorbell runs in a page fault handler. The spinlocks therefore nest inside
 * ``mmap_lock``, and code that holds any of them must not access user addresses.
 *
 * Only ``schedule_lock``, ``journal_lock`` and ``checks_lock`` are taken outside process context.
 * Timers only queue work, and so does the doorbell of a kernel consumer while interrupts or
 * softirqs are disabled. The softirq that receives a RoCE packet only adds the packet to the port's
 * queue, under that queue's own lock. The softirq that steers an Ethernet frame does likewise.
 *
 * The data path looks up an object by number under RCU, and holds a reference while it uses the
 * object. It never holds a reference for longer than one bounded piece of work. A destroy command
 * first blocks new references and then waits until the existing references are dropped. The fast
 * path caches objects without references, and a destroy command waits for that too; see "Caches".
 */

#define SHCA_LOG_MAX_MESSAGE	30
#define SHCA_LOG_MAX_WQ_SIZE	15
#define SHCA_LOG_MAX_CQ_SIZE	22
#define SHCA_LOG_MAX_RD_ATOMIC	4

/* Why a QP is waiting for a worker. If both apply, SHCA_TURN_READY takes precedence. */
enum shca_turn {
	SHCA_TURN_NONE,
	SHCA_TURN_RETRY,	/* the QP is due for a retry, which may make no progress */
	SHCA_TURN_READY,	/* the QP has work to do */
	SHCA_NUM_TURNS
};

/**
 * struct shca_run_queue - the QPs of one context that wait for a worker with one enum shca_turn
 * @tasks: the tasks of the waiting QPs, in FIFO order
 * @entry: links this run queue into the scheduler's list while @tasks is not empty
 */
struct shca_run_queue {
	struct list_head tasks;
	struct list_head entry;
};

static inline void shca_run_queues_init(struct shca_run_queue queues[SHCA_NUM_TURNS])
{
	unsigned int turn;

	for (turn = 0; turn < SHCA_NUM_TURNS; turn++)
		INIT_LIST_HEAD(&queues[turn].tasks);
}

#define SHCA_CACHED_OBJECTS	16

/**
 * struct shca_table - an adapter's objects of one type
 * @class: describes the object type
 * @objects: the objects, indexed by object number
 * @cache: objects that were created or looked up recently, indexed by the low bits of their numbers
 * @shares: a pointer to the number of objects that each user holds, indexed by user ID
 * @latest_share: the entry of @shares for @latest_user, or NULL
 * @latest_user: the user who created or destroyed an object last
 * @next: where the search for a free number starts; cycling delays the reuse of numbers
 * @count: the number of objects in the table
 * @spare_slot: the index in @objects of an object that was destroyed recently, if @has_spare_slot
 * @has_spare_slot: @spare_slot is still reserved
 * @log_max: log2 of the maximum number of objects
 */
struct shca_table {
	const struct shca_class *class;
	struct xarray objects;
	struct shca_obj __rcu *cache[SHCA_CACHED_OBJECTS];
	struct xarray shares;
	u32 *latest_share;
	kuid_t latest_user;
	u32 next;
	u32 count;
	u32 spare_slot;
	bool has_spare_slot;
	u8 log_max;
};

/**
 * struct shca_hca - an adapter
 * @lock: serializes commands
 * @tables: the adapter's objects, indexed by enum shca_obj_type
 * @model: the card that the adapter imitates
 * @missing_features: a bit for each enum shca_feature that the adapter does not have
 * @node: the adapter as a node of the fabric
 * @ports: the array of the adapter's ports
 * @nic: the Ethernet side of the adapter, or NULL if it lacks the feature raw_ethernet
 * @management_qps: the object numbers of each port's QP0 and QP1, or 0 if that QP does not exist
 * @multicast: the attachments of QPs to multicast groups, hashed by GID and read under RCU
 * @key_history: the memory keys that were destroyed most recently
 * @memic: counts the device memory that is in use
 * @low_latency_qps: the QPs that have SHCA_QP_LOW_LATENCY set, indexed by QP number
 * @run_queues: the run queues for the kernel's QPs
 * @delay_us: if not 0, all user QPs are deferred and delayed by at least this many microseconds
 * @port_counters: one counter set per port, for the QPs that have no Q counter of their own
 * @event_handler: the provider's interrupt handler
 * @listener: the first argument of @event_handler
 * @stats: each CPU's event counts, indexed by enum shca_stat
 * @log: the adapter's failure counters, and its name in traces and in the journal
 */
struct shca_hca {
	struct mutex lock; /* see "DOC: Locking" above */
	struct shca_table tables[SHCA_NUM_OBJ_TYPES];
	const struct shca_model *model;
	unsigned long missing_features;
	struct shca_node *node;
	struct shca_port *ports;
	struct shca_nic *nic;
	u32 management_qps[SHCA_MAX_PORTS][2];
	DECLARE_HASHTABLE(multicast, 8);
	struct shca_key_history *key_history;
	struct shca_memic_pool *memic;
	struct xarray low_latency_qps;
	struct shca_run_queue run_queues[SHCA_NUM_TURNS];
	u32 delay_us;
	struct shca_counters *port_counters;
	shca_event_fn *event_handler;
	void *listener;
	u64 __percpu *stats;
	struct shca_log log;
};

void shca_hca_raise(struct shca_hca *hca, enum mlx5_event type, u32 number);

#endif /* SHCA_ADAPTER_H */
