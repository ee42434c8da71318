// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * How a checked QP places a WRITE in the least convenient legal way: late, or out of order.
 */
#include <linux/delay.h>
#include <linux/slab.h>

#include "core/uctx.h"
#include "qp/check.h"

/* The end of a WRITE that overtakes the rest, and the time by which it does */
#define TAIL_SIZE		64
#define TAIL_LEAD_US		20

/* After a QP's first messages, only one WRITE in REORDER_INTERVAL is placed out of order. */
#define NUM_REORDERED		128
#define REORDER_INTERVAL	16

static void place(struct shca_late_write *late)
{
	const struct shca_span data = { .bytes = late->bytes, .length = late->length };
	const struct shca_access access = {
		"RDMA WRITE", &late->accessor, late->pd, late->address, late->length, late->rkey,
		SHCA_REMOTE_WRITE
	};
	struct shca_why ignored __uninitialized;
	struct shca_cursor from = { &data };
	struct shca_span span;

	lockdep_assert_held(&late->lock);

	late->length = 0;
	if (!data.length || shca_mkey_resolve(&access, &span, &ignored))
		return;

	shca_span_write(&span, &access, &from, true, &ignored);
	shca_span_release(&span);
}

/*
 * Places the WRITE that @late holds, if there is one. This must happen before the next request of
 * the context, and before a command changes a key or a QP. Does nothing if @late is NULL.
 */
void shca_place_late_write(struct shca_late_write *late)
{
	if (!late)
		return;

	spin_lock(&late->lock);
	place(late);
	spin_unlock(&late->lock);
}

static void shca_late_write_work(struct work_struct *work)
{
	shca_place_late_write(container_of(work, struct shca_late_write, work));
}

static enum hrtimer_restart shca_late_write_timer(struct hrtimer *timer)
{
	queue_work(shca_wq, &container_of(timer, struct shca_late_write, timer)->work);
	return HRTIMER_NORESTART;
}

/* Makes @qp a user of its context's held WRITE. Returns NULL if there is no memory for that. */
struct shca_late_write *shca_late_write_get(const struct shca_qp *qp)
{
	struct shca_uctx *uctx = shca_uctx_of(&qp->obj);
	struct shca_late_write *late = uctx->late_write;

	if (!late) {
		late = kzalloc(sizeof(*late), SHCA_GFP_CALLER);
		if (!late)
			return NULL;

		hrtimer_setup(&late->timer, shca_late_write_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL);
		INIT_WORK(&late->work, shca_late_write_work);
		spin_lock_init(&late->lock);
		uctx->late_write = late;
	}
	late->users++;
	return late;
}

/* Undoes shca_late_write_get() for a QP that no longer receives. */
void shca_late_write_put(const struct shca_qp *qp)
{
	struct shca_uctx *uctx = shca_uctx_of(&qp->obj);
	struct shca_late_write *late = uctx->late_write;

	shca_place_late_write(late);
	if (--late->users)
		return;

	hrtimer_cancel(&late->timer);
	cancel_work_sync(&late->work);
	kfree(late);
	uctx->late_write = NULL;
}

static void hold_end(struct shca_qp *qp, const struct shca_span *span,
		     const struct shca_access *access, struct shca_cursor from)
{
	struct shca_late_write *late = qp->check->late_write;
	u32 length = min_t(u32, span->length, sizeof(late->bytes));
	const struct shca_span front = shca_span_part(span, 0, span->length - length);

	spin_lock(&late->lock);
	place(late);
	shca_copy(&front, &from, false);
	shca_copy(&(struct shca_span) { .bytes = late->bytes, .length = length }, &from, false);
	late->accessor.qp = &qp->obj;
	late->pd = access->pd;
	late->address = access->address + front.length;
	late->rkey = access->key;
	late->length = length;
	hrtimer_start(&late->timer, shca_check_late_ns(qp, qp->resp.msn, qp->resp.msn),
		      HRTIMER_MODE_REL);
	spin_unlock(&late->lock);
}

static void place_tail_first(const struct shca_span *span, struct shca_cursor from)
{
	const struct shca_span front = shca_span_part(span, 0, span->length - TAIL_SIZE);
	const struct shca_span tail = shca_span_part(span, front.length, TAIL_SIZE);

	shca_copy(&tail, &(struct shca_cursor) { from.span, from.offset + front.length }, true);
	udelay(TAIL_LEAD_US);
	shca_copy(&front, &from, false);
}

/* Places a burst of a WRITE in @span, for a QP that has a check. */
enum shca_syndrome shca_checked_write(struct shca_qp *qp, const struct shca_burst *burst,
				      const struct shca_span *span,
				      const struct shca_access *access, struct shca_why *why)
{
	const struct shca_region *region = shca_checked_region(span, qp->check->check);
	struct shca_cursor from = burst->payload;
	u32 msn = qp->resp.msn;

	if (!region || !burst->last || !shca_qp_is_checked(qp))
		return shca_span_write(span, access, &from, burst->last, why);

	/* An XRC target takes its PD from an SRQ, which can be destroyed at any time. */
	if (qp->check->late_write && !burst->has_imm && !qp->xrcd)
		hold_end(qp, span, access, from);
	else if (region->is_relaxed && span->length > TAIL_SIZE &&
		 (msn < NUM_REORDERED || !(shca_check_choice(qp, msn) % REORDER_INTERVAL)))
		place_tail_first(span, from);
	else
		shca_copy(span, &from, true);
	return 0;
}
