// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * From a store, or the suspicion of one, to the queues that have work.
 */
#include "hca/cq.h"
#include "hca/qp.h"
#include "hca/uar.h"

/* Send doorbells are a row of registers, each long enough for a copy of a WQE. */
#define REGISTER_SIZE	0x100

/* What a scan may spend: an idle queue costs 1, a busy one far more. */
#define SCAN_BUDGET	64
#define POLL_BUDGET	8
#define BUSY_COST	16

static void remember(struct shca_uar *uar, u32 index)
{
	unsigned int i;

	for (i = 0; i < SHCA_RECENT_QUEUES; i++)
		if (READ_ONCE(uar->recent[i]) == index)
			return;

	i = READ_ONCE(uar->next_recent);
	WRITE_ONCE(uar->recent[i], index);
	WRITE_ONCE(uar->next_recent, (i + 1) % SHCA_RECENT_QUEUES);
}

/*
 * Returns whether the queue at @index had work. Only the queues of the UAR's own
 * context are in its table, so a hint cannot reach any other.
 */
static bool ring(struct shca_uar *uar, u32 index, bool polling)
{
	struct shca_obj *queue = index ? shca_obj_get_from(&uar->queues, index) : NULL;
	bool busy;

	if (!queue)
		return false;

	if (queue->type == SHCA_OBJ_CQ)
		busy = shca_cq_ring(queue);
	else
		busy = queue->hca->engine->ring(shca_to_qp(queue), polling);
	shca_obj_put(queue);

	if (busy)
		remember(uar, index);
	return busy;
}

static bool ring_recent(struct shca_uar *uar, bool polling)
{
	bool busy = false;
	unsigned int i;

	for (i = 0; i < SHCA_RECENT_QUEUES; i++)
		busy |= ring(uar, READ_ONCE(uar->recent[i]), polling);
	return busy;
}

/* Rings the queues after @cursor while @budget lasts. At their end, @cursor is 0. */
static bool ring_next(struct shca_uar *uar, unsigned long *cursor, int budget, bool polling)
{
	bool busy = false;

	for (; budget > 0; budget--) {
		if (!xa_find_after(&uar->queues, cursor, ULONG_MAX, XA_PRESENT)) {
			*cursor = 0;
			break;
		}
		if (ring(uar, *cursor, polling)) {
			busy = true;
			budget -= BUSY_COST;
		}
	}
	return busy;
}

void shca_doorbell_sweep(struct work_struct *work)
{
	struct shca_uar *uar = container_of(work, struct shca_uar, sweep);
	unsigned long cursor = 0;

	do {
		ring_next(uar, &cursor, SCAN_BUDGET, false);
		cond_resched();
	} while (cursor);
}

/* Sees to it that every record is looked at, in bounded time for the caller. */
static void scan(struct shca_uar *uar)
{
	unsigned long cursor = 0;

	ring_recent(uar, false);
	ring_next(uar, &cursor, SCAN_BUDGET, false);
	if (cursor)
		queue_work(shca_wq, &uar->sweep);
}

/* An arm doorbell ends with the CQ's number, a send doorbell with the QP's and a size. */
static u32 hinted_index(unsigned int offset, __be64 value)
{
	u32 low = lower_32_bits(be64_to_cpu(value));

	if (offset == MLX5_CQ_DOORBELL)
		return shca_queue_index(SHCA_OBJ_CQ, low & SHCA_24_BITS);
	return shca_queue_index(SHCA_OBJ_QP, low >> MLX5_WQE_CTRL_QPN_SHIFT);
}

/**
 * shca_doorbell_store() - act on a store that was trapped
 * @uar: the UAR
 * @offset: where in its page
 * @value: the 8 bytes stored, or NULL if they are not known
 */
void shca_doorbell_store(struct shca_uar *uar, unsigned int offset, const __be64 *value)
{
	/* The other stores of a copied WQE say nothing that its first has not. */
	if (offset != MLX5_CQ_DOORBELL && (offset < MLX5_BF_OFFSET || offset % REGISTER_SIZE))
		return;

	if (!value || !ring(uar, hinted_index(offset, *value), false))
		scan(uar);
}

/* One pass of the poller, which goes on from @cursor. Returns whether it found work. */
bool shca_doorbell_poll(struct shca_uar *uar, unsigned long *cursor)
{
	const __be64 *latest = page_address(uar->scratch) + MLX5_BF_OFFSET;
	bool busy;

	busy = ring(uar, hinted_index(MLX5_BF_OFFSET, READ_ONCE(*latest)), true);
	busy |= ring_recent(uar, true);
	busy |= ring_next(uar, cursor, POLL_BUDGET, true);
	return busy;
}
