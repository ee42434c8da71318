// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finding and ringing the queues that have work, after a trapped store or during polling.
 */
#include "doorbell/ring.h"

/*
 * The poller scans all doorbell records to find the queues whose hints were overwritten. After a
 * scan that finds no such queue, the poller waits this long before the next scan.
 */
#define SCAN_REST_NS	(400 * NSEC_PER_USEC)

/*
 * The budgets of one call to ring_next(). Checking a chunk of idle queues costs 1, and a queue that
 * has work costs BUSY_COST more.
 */
#define SCAN_BUDGET	16
#define POLL_BUDGET	4
#define BUSY_COST	4

static bool is_recent(const struct shca_uar *uar, u32 index)
{
	unsigned int i;

	for (i = 0; i < SHCA_RECENT_QUEUES; i++)
		if (READ_ONCE(uar->recent[i]) == index)
			return true;
	return false;
}

/* Notes that the queue with the shca_queue_index() @index has had work. */
void shca_remember_queue(struct shca_uar *uar, u32 index)
{
	unsigned int i;

	WRITE_ONCE(uar->latest, index);
	if (is_recent(uar, index))
		return;

	i = READ_ONCE(uar->next_recent);
	WRITE_ONCE(uar->recent[i], index);
	WRITE_ONCE(uar->next_recent, (i + 1) % SHCA_RECENT_QUEUES);
}

static inline bool ring(struct shca_uar *uar, u32 index, bool polling)
{
	struct shca_obj *queue = index ? shca_queue_get(uar->base.obj.hca, index) : NULL;

	return queue && shca_ring_and_put(uar, queue, index, polling);
}

static bool ring_recent(struct shca_uar *uar, bool polling)
{
	bool busy = false;
	unsigned int i;

	for (i = 0; i < SHCA_RECENT_QUEUES; i++)
		busy |= ring(uar, READ_ONCE(uar->recent[i]), polling);
	return busy;
}

/*
 * Rings the queues whose doorbell records have changed, starting at @cursor, until @budget is
 * spent. Advances @cursor, and sets it to 0 at the end of the table. Returns whether a queue had
 * work, not counting the queues in @uar->recent.
 */
static bool ring_next(struct shca_uar *uar, u32 *cursor, int budget, bool polling)
{
	bool found_work = false;

	do {
		struct shca_obj *queue = shca_scan_next(&uar->base.queues, cursor);
		u32 index = queue ? shca_queue_index(queue->type, queue->id) : 0;
		bool is_new = queue && !is_recent(uar, index);

		if (queue && shca_ring_and_put(uar, queue, index, polling)) {
			found_work |= is_new;
			budget -= BUSY_COST;
		}
	} while (*cursor && --budget > 0);
	return found_work;
}

/* The work function that rings every queue of a UAR whose doorbell record has changed */
void shca_doorbell_sweep(struct work_struct *work)
{
	struct shca_uar *uar = container_of(work, struct shca_uar, sweep);
	/* Pairs with shca_poller_close(), so that the sweep sees every store before closing. */
	u32 nr_closed = smp_load_acquire(&uar->poller.nr_closed);
	u32 cursor = 0;

	do {
		ring_next(uar, &cursor, SCAN_BUDGET, false);
		cond_resched();
	} while (cursor);
	WRITE_ONCE(uar->base.nr_swept, nr_closed);
}

/* Checks as many doorbell records as one budget allows, and queues a sweep if any are left. */
void shca_doorbell_scan(struct shca_uar *uar)
{
	u32 cursor = 0;

	ring_recent(uar, false);
	ring_next(uar, &cursor, SCAN_BUDGET, false);
	if (cursor)
		queue_work(shca_wq, &uar->sweep);
}

/* Returns the index of the queue that a doorbell names. An arm doorbell ends with the CQ number. */
static u32 hinted_index(unsigned int offset, __be64 value)
{
	if (offset == MLX5_CQ_DOORBELL)
		return shca_queue_index(SHCA_OBJ_CQ, be64_to_cpu(value) & SHCA_24_BITS);
	return shca_queue_index(SHCA_OBJ_QP, shca_hinted_qpn(value));
}

/* Handles a trapped @store to the register that arms CQs. */
void shca_doorbell_arm(struct shca_uar *uar, struct shca_store store)
{
	if (!store.has_value || !ring(uar, hinted_index(MLX5_CQ_DOORBELL, store.value), false))
		shca_doorbell_scan(uar);
}

/*
 * The value of a doorbell is the start of a control segment, with the index and the size of the
 * last WQE. Threads can ring out of order, so a doorbell never moves the counter back.
 */
static void advance_producer(struct shca_doorbell *doorbell, u64 value)
{
	u32 bytes = (value & MLX5_WQE_CTRL_DS_MASK) * MLX5_SEND_WQE_DS;
	u16 end = (upper_32_bits(value) >> MLX5_WQE_CTRL_WQE_INDEX_SHIFT) +
		  DIV_ROUND_UP(bytes, MLX5_SEND_WQE_BB);
	__be32 old = READ_ONCE(doorbell->producer);

	while ((u16)(end - be32_to_cpu(old)) <= BIT(SHCA_LOG_MAX_WQ_SIZE) &&
	       !try_cmpxchg(&doorbell->producer, &old, cpu_to_be32(end)))
		;
}

/* Handles a trapped @store to the register for send queues without a doorbell record. */
void shca_doorbell_without_record(struct shca_uar *uar, struct shca_store store)
{
	u32 index = hinted_index(SHCA_RECORDLESS_DOORBELL, store.value);
	struct shca_obj *qp = store.has_value ? shca_queue_get(uar->base.obj.hca, index) : NULL;

	if (qp && qp->doorbell && qp->doorbell->uar == &uar->base && qp->doorbell->lacks_record) {
		advance_producer(qp->doorbell, be64_to_cpu(store.value));
		shca_ring_and_put(uar, qp, index, false);
		return;
	}

	shca_obj_report(&uar->base.obj, SHCA_SYND_DOORBELL_ACCESS,
			"uar 0x%x: a store to offset 0x%x must have 8 bytes from a general register, and name a QP of this UAR with send_dbr_mode 1",
			uar->base.obj.id, SHCA_RECORDLESS_DOORBELL);
	if (qp)
		shca_obj_put(qp);
}

/* Rings the queue named by each register of the scratch page that has changed since last time. */
static bool ring_hinted(struct shca_uar *uar)
{
	const void *page = page_address(uar->base.scratch);
	bool busy = false;
	unsigned int i;

	for (i = 0; i < SHCA_POLLED_REGISTERS; i++) {
		u32 offset = i ? MLX5_BF_OFFSET + (i - 1) * SHCA_REGISTER_SIZE : MLX5_CQ_DOORBELL;
		__be64 value = READ_ONCE(*(const __be64 *)(page + offset));

		if (value == uar->poller.hints[i])
			continue;
		uar->poller.hints[i] = value;
		busy |= ring(uar, hinted_index(offset, value), true);
	}
	return busy;
}

/* Makes one pass of the poller at the time @now. Returns whether the pass found work. */
bool shca_doorbell_poll(struct shca_uar *uar, u64 now)
{
	struct shca_poller *poller = &uar->poller;
	bool busy = ring_hinted(uar);

	busy |= ring_recent(uar, true);
	if (now < poller->next_scan)
		return busy;
	if (ring_next(uar, &poller->cursor, POLL_BUDGET, true)) {
		poller->scan_found_work = true;
		busy = true;
	}
	if (poller->cursor)
		return busy;

	poller->next_scan = poller->scan_found_work ? now : now + SCAN_REST_NS;
	poller->scan_found_work = false;
	return busy;
}
