// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Failing a QP, and flushing its queues.
 */
#include "diag/journal.h"
#include "qp/check.h"
#include "qp/requester.h"
#include "qp/responder.h"

/*
 * Moves a QP to ERR for a failure that no send WQE has caused. The receive in progress reports
 * the failure if that receive is at fault; otherwise an asynchronous event does. A DC target
 * serves other initiators too, so only the current message fails there.
 */
void shca_qp_fail(struct shca_qp *qp, const struct shca_why *why)
{
	const struct shca_reason *reason = shca_reason(why->syndrome);

	lockdep_assert_held(&qp->resp.lock);

	if (qp->state == MLX5_QP_STATE_ERR)
		return;

	shca_obj_report_with(&qp->obj, shca_is_dct(qp) ? 0 : qp->attr.dest_qpn, why->syndrome,
			     "qp 0x%x: %s", qp->obj.id, why->text);
	if (qp->check)
		shca_check_failed_receive(qp, why);
	shca_count_failure(shca_qp_counters(qp), why->syndrome);
	if (shca_is_dct(qp)) {
		if (qp->resp.holds_recv)
			shca_abort_recv(qp, why->syndrome);
		qp->resp.in_message = false;
		return;
	}

	WRITE_ONCE(qp->resp.has_failed, true);
	shca_qp_set_state(qp, MLX5_QP_STATE_ERR);
	if (!qp->resp.holds_recv || reason->event == MLX5_EVENT_TYPE_WQ_CATAS_ERROR ||
	    !shca_abort_recv(qp, why->syndrome))
		shca_hca_raise(qp->obj.hca, reason->event ?: MLX5_EVENT_TYPE_WQ_CATAS_ERROR,
			       qp->obj.id);

	/*
	 * Flushing needs the requester's lock, which nests outside ours, so leave it to a worker.
	 */
	shca_qp_kick(qp);
}

/* Calls shca_qp_fail() for the sending half, which does not hold the responder's lock. */
void shca_qp_lock_and_fail(struct shca_qp *qp, const struct shca_why *why)
{
	spin_lock(&qp->resp.lock);
	shca_qp_fail(qp, why);
	spin_unlock(&qp->resp.lock);
}

/* Adds @count flushed WRs to the failure that has put the QP in an error state, if there is one. */
static void note_flushes(struct shca_qp *qp, u32 count)
{
	if (count && READ_ONCE(qp->resp.has_failed))
		shca_journal_add_flushes(&qp->obj.hca->log, &qp->obj.subject, count);
}

/* Flushes the WQEs in the next @wqebbs, for as long as @budget lasts. */
void shca_flush_sends(struct shca_qp *qp, u16 wqebbs, int *budget)
{
	struct shca_wqe wqe __uninitialized;
	u16 done, count = 0;

	/* The doorbell record is invalid, and the QP has already failed for that reason. */
	if (wqebbs > qp->sq.size)
		return;

	for (done = 0; done < wqebbs && *budget > 0; done += wqe.wqebbs) {
		shca_wqe_peek(qp, qp->sq.head, wqebbs - done, &wqe);
		shca_complete_send(qp, &wqe, SHCA_SYND_FLUSHED);
		*budget -= SHCA_STEP_COST;
		count++;
	}
	note_flushes(qp, count);

	/* The next WQE starts with fresh retry counts. Only an injected delay keeps running. */
	WRITE_ONCE(qp->window.unacked, 0);
	qp->comp.rnr_naks = 0;
	shca_forget_retries(&qp->comp);
	if (!qp->deferral.delayed_wqebbs || qp->req.wait != SHCA_WAIT_DELAY)
		WRITE_ONCE(qp->req.wait, SHCA_WAIT_NONE);
}

/* Flushes the held receive, or else the next posted receive. Returns false if there is none. */
static bool flush_recv(struct shca_qp *qp, int *budget)
{
	struct shca_why why __uninitialized;

	if (!qp->resp.holds_recv) {
		if (shca_take_own_recv(qp, false, &why))
			return false;
		qp->resp.flush_recvs -= !!qp->resp.flush_recvs;
	}
	shca_abort_recv(qp, SHCA_SYND_FLUSHED);
	*budget -= SHCA_STEP_COST;
	return true;
}

/*
 * Flushes the receives that shca_flush_qp() has marked. Receives complete in order, so the flush
 * waits while a message is filling a receive. A UC message may never end, so it is abandoned.
 */
void shca_flush_requested_recvs(struct shca_qp *qp, int *budget)
{
	struct shca_responder *resp = &qp->resp;

	spin_lock(&resp->lock);
	if (resp->is_flushing && resp->holds_recv && qp->qp_type == SHCA_UC)
		resp->in_message = false;
	while (resp->is_flushing && *budget > 0 && !(resp->holds_recv && resp->in_message))
		if ((!resp->flush_recvs && !resp->holds_recv) || !flush_recv(qp, budget))
			WRITE_ONCE(resp->is_flushing, false);
	spin_unlock(&resp->lock);
}

/*
 * Flushes the receives of a QP in ERR. With an SRQ, only the receive that the QP holds is
 * flushed.
 */
void shca_flush_recvs(struct shca_qp *qp, int *budget)
{
	u32 count;

	spin_lock(&qp->resp.lock);
	shca_abort_tagged(qp);
	count = qp->resp.holds_recv;
	if (qp->resp.holds_recv)
		shca_abort_recv(qp, SHCA_SYND_FLUSHED);
	if (qp->srq && !qp->resp.drained)
		shca_hca_raise(qp->obj.hca, MLX5_EVENT_TYPE_SRQ_LAST_WQE, qp->obj.id);
	WRITE_ONCE(qp->resp.drained, true);

	WRITE_ONCE(qp->resp.is_flushing, false);
	while (*budget > 0 && flush_recv(qp, budget))
		count++;
	note_flushes(qp, count);
	spin_unlock(&qp->resp.lock);
}
