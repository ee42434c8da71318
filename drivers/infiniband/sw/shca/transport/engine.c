// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Who runs a QP's work, and when: the posting thread, the poller or a worker.
 */
#include <linux/random.h>

#include "transport/transport.h"

/* Receives ring no doorbell, so a QP in ERR looks for new ones, ever more rarely. */
#define MIN_POLL_US	100U
#define MAX_POLL_US	250000U

static void poll_recvs_later(struct shca_qp *qp, bool was_busy)
{
	struct shca_requester *req = &qp->req;

	if (was_busy || !req->poll_us)
		req->poll_us = MIN_POLL_US;
	else if (!hrtimer_is_queued(&req->timer))
		req->poll_us = min(2 * req->poll_us, MAX_POLL_US);
	else
		return;

	hrtimer_start(&req->timer, req->poll_us * NSEC_PER_USEC, HRTIMER_MODE_REL);
}

/* Does one piece of work, and returns what is left of its budget. */
static int run(struct shca_qp *qp)
{
	int budget = SHCA_BUDGET;
	u8 state;

	lockdep_assert_held(&qp->req.lock);

	if (qp->req.doomed)
		qp->req.doomed -= shca_flush_sends(qp, qp->req.doomed, &budget);
	if (!qp->req.doomed)
		shca_requester_run(qp, &budget);

	state = READ_ONCE(qp->state);
	if (state == MLX5_QP_STATE_SQER || state == MLX5_QP_STATE_ERR)
		shca_flush_sends(qp, shca_sq_posted(qp), &budget);
	/* Rendezvous complete on the receive CQ, and so before the last WQE is announced. */
	if (state == MLX5_QP_STATE_ERR && !(qp->rendezvous && shca_sq_posted(qp))) {
		shca_flush_recvs(qp, &budget);
		if (qp->rq.size)
			poll_recvs_later(qp, budget < SHCA_BUDGET);
	}
	return budget;
}

/* A look without the lock, so that scanning an idle QP is cheap. */
static bool may_have_work(struct shca_qp *qp)
{
	switch (READ_ONCE(qp->state)) {
	case MLX5_QP_STATE_RTS:
		return shca_sq_posted(qp) && !shca_requester_waits(qp);
	case MLX5_QP_STATE_SQ_DRAINING:
		return !shca_requester_waits(qp);
	case MLX5_QP_STATE_SQER:
		return shca_sq_posted(qp);
	case MLX5_QP_STATE_ERR:
		return shca_sq_posted(qp) || !READ_ONCE(qp->resp.drained) ||
		       (qp->rq.size && shca_rq_posted(&qp->rq));
	default:
		return false;
	}
}

static void shca_qp_work(struct work_struct *work)
{
	struct shca_qp *qp = container_of(work, struct shca_qp, req.work);

	/* The softirqs of kernel consumers then run once, on the way out. */
	spin_lock_bh(&qp->req.lock);
	/* Going to the back of the queue lets other QPs, and the scheduler, in. */
	if (run(qp) <= 0)
		queue_work(shca_wq, work);
	spin_unlock_bh(&qp->req.lock);
}

static void engine_kick(struct shca_qp *qp)
{
	queue_work(shca_wq, &qp->req.work);
}

static enum hrtimer_restart shca_qp_timer(struct hrtimer *timer)
{
	engine_kick(container_of(timer, struct shca_qp, req.timer));
	return HRTIMER_NORESTART;
}

/* As run(), but a QP that has an owner is left alone, as if the budget were spent. */
static int try_run(struct shca_qp *qp)
{
	int left;

	if (!spin_trylock(&qp->req.lock))
		return 0;

	left = run(qp);
	spin_unlock(&qp->req.lock);
	return left;
}

static bool engine_ring(struct shca_qp *qp, bool polling)
{
	int left;

	if (!may_have_work(qp))
		return false;

	/* A doorbell never waits. An owner may be past its last look, so leave word. */
	left = try_run(qp);
	if (left <= 0 && !polling && may_have_work(qp))
		engine_kick(qp);
	return left < SHCA_BUDGET;
}

static void engine_entered(struct shca_qp *qp, enum mlx5_qp_state from)
{
	if (shca_is_dct(qp)) {
		shca_dc_flush(qp);
		return;
	}

	/* Targets may remember an earlier initiator that had this number. */
	if (from == MLX5_QP_STATE_RTR && qp->service == SHCA_DC)
		qp->req.serial = get_random_u64();
	if (from == MLX5_QP_STATE_SQER)
		qp->req.doomed = min_t(u32, shca_sq_posted(qp), qp->sq_size);
	if (qp->state != MLX5_QP_STATE_RST)
		return;

	hrtimer_try_to_cancel(&qp->req.timer);
	shca_abort_tagged(qp);
	/* The library frees the entry of a shared queue when it purges this completion. */
	if ((qp->srq || qp->xrcd) && qp->resp.holds_recv)
		shca_abort_recv(qp, SHCA_SYND_FLUSHED);
}

static void engine_attach(struct shca_qp *qp)
{
	INIT_WORK(&qp->req.work, shca_qp_work);
	hrtimer_init(&qp->req.timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	qp->req.timer.function = shca_qp_timer;
}

/* The QP is in RESET, where nothing starts the timer or queues the work again. */
static void engine_detach(struct shca_qp *qp)
{
	hrtimer_cancel(&qp->req.timer);
	cancel_work_sync(&qp->req.work);
}

const struct shca_engine shca_transport = {
	.attach = engine_attach,
	.detach = engine_detach,
	.ring = engine_ring,
	.kick = engine_kick,
	.entered = engine_entered,
	.receive = shca_responder_receive,
};
