// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flushing RQs that are in the error state. A new receive rings no doorbell, so one periodic scan
 * looks at the doorbell records of all such RQs.
 */
#include "eth/eth.h"
#include "eth/wq.h"

#define PERIOD_MS	40

/* The doorbell records of all RQs that flush when they are in the error state */
static struct shca_scan_table dbrecs;
static atomic_t nr_flushing;
static struct delayed_work scan;

enum shca_syndrome shca_rq_watch(struct shca_command *cmd)
{
	struct shca_eth_rq *rq = shca_to_eth_rq(cmd->obj);

	if (!rq->wq.flushes || !cmd->hca->nic)
		return 0;

	rq->scan = shca_scan_add(&dbrecs, cmd->obj, rq->rq.dbrec);
	return rq->scan ? 0 : shca_refuse(cmd, NO_MEMORY, "no memory for another rq");
}

void shca_rq_unwatch(struct shca_eth_rq *rq)
{
	if (rq->scan)
		shca_scan_remove(&dbrecs, rq->scan);
	if (rq->is_flushing)
		atomic_dec(&nr_flushing);
}

/* Starts or stops flushing, to match the state of the RQ. */
void shca_rq_update_flush(struct shca_eth_rq *rq)
{
	bool is_flushing = rq->scan && rq->wq.state == SHCA_WQ_ERR;

	lockdep_assert_held(&rq->wq.lock);

	if (is_flushing != rq->is_flushing)
		atomic_add(is_flushing ? 1 : -1, &nr_flushing);
	rq->is_flushing = is_flushing;
	if (!is_flushing)
		return;

	if (shca_eth_rq_flush(rq)) {
		queue_delayed_work(shca_wq, &scan, msecs_to_jiffies(PERIOD_MS));
	} else {
		shca_scan_forget(rq->scan);
		mod_delayed_work(shca_wq, &scan, 0);
	}
}

static void shca_rq_scan(struct work_struct *work)
{
	u32 cursor = 0;

	do {
		struct shca_obj *obj = shca_scan_next(&dbrecs, &cursor);

		if (obj) {
			struct shca_eth_rq *rq = shca_to_eth_rq(obj);

			spin_lock(&rq->wq.lock);
			shca_rq_update_flush(rq);
			spin_unlock(&rq->wq.lock);
			shca_obj_put(obj);
		}
		cond_resched();
	} while (cursor);

	if (atomic_read(&nr_flushing))
		queue_delayed_work(shca_wq, &scan, msecs_to_jiffies(PERIOD_MS));
}

int shca_rq_scan_init(void)
{
	shca_scan_init(&dbrecs);
	INIT_DELAYED_WORK(&scan, shca_rq_scan);
	return 0;
}

void shca_rq_scan_exit(void)
{
	cancel_delayed_work_sync(&scan);
}
