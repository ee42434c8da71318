// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Running a QP: in the posting thread, in the poller or on a worker.
 */
#include <linux/bottom_half.h>
#include <linux/irqflags.h>
#include <linux/local_lock.h>
#include <linux/slab.h>

#include "qp/requester.h"
#include "qp/responder.h"

/*
 * A QP in ERR polls for new receives at doubling intervals between these limits. After the
 * longest interval, it relies on recv_scan.c.
 */
#define MIN_POLL_US	100U
#define MAX_POLL_US	25000U

/**
 * struct bounce_buffer - per-CPU space for the payload of one burst
 * @lock: reserves the buffer for the QP that this CPU is running
 * @bytes: the buffer, of SHCA_MAX_BURST bytes
 */
struct bounce_buffer {
	local_lock_t lock;
	void *bytes;
};

static DEFINE_PER_CPU(struct bounce_buffer, bounce_buffers) = { .lock = INIT_LOCAL_LOCK(lock) };

void shca_bounce_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		kvfree(per_cpu(bounce_buffers, cpu).bytes);
}

int shca_bounce_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(bounce_buffers, cpu).bytes = kvmalloc_node(SHCA_MAX_BURST, GFP_KERNEL,
								   cpu_to_node(cpu));
		if (!per_cpu(bounce_buffers, cpu).bytes) {
			shca_bounce_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

/* Requests and responses have separate budgets, so a long response cannot starve requests. */
static void send(struct shca_qp *qp, int *budget)
{
	local_lock(&bounce_buffers.lock);
	shca_requester_run(qp, this_cpu_read(bounce_buffers.bytes), budget);
	if (shca_responses_are_due(qp))
		*budget = min(*budget, shca_resources_run(qp, this_cpu_read(bounce_buffers.bytes)));
	local_unlock(&bounce_buffers.lock);
}

static void poll_recvs_later(struct shca_qp *qp, bool was_busy)
{
	struct shca_flush *flush = &qp->flush;

	shca_recv_scan_for_flush(qp, true);
	if (was_busy || !flush->poll_us)
		flush->poll_us = MIN_POLL_US;
	else if (!shca_timer_is_pending(qp) && 2 * flush->poll_us <= MAX_POLL_US)
		flush->poll_us *= 2;
	else
		return;

	hrtimer_start(&qp->req.timer, flush->poll_us * NSEC_PER_USEC, HRTIMER_MODE_REL);
}

/* Does whatever work the QP has, within @budget. Returns what is left of the budget. */
static int run_slow_path(struct shca_qp *qp, int budget)
{
	u8 state;

	if (shca_sends_await_flush(qp))
		shca_flush_sends(qp, qp->flush.wqebbs, &budget);
	send(qp, &budget);
	/* The WQE that held up the flush has finished, so have the QP run again at once. */
	if (shca_sends_await_flush(qp))
		budget = 0;
	if (unlikely(READ_ONCE(qp->resp.is_flushing)))
		shca_flush_requested_recvs(qp, &budget);

	state = READ_ONCE(qp->state);
	if (state == MLX5_QP_STATE_SQER || state == MLX5_QP_STATE_ERR)
		shca_flush_sends(qp, shca_sq_posted(&qp->sq), &budget);
	/* Flushed rendezvous write to the receive CQ, so they must precede the last-WQE event. */
	if (state == MLX5_QP_STATE_ERR && !(qp->rendezvous && shca_sq_posted(&qp->sq))) {
		shca_flush_recvs(qp, &budget);
		if (qp->rq.size)
			poll_recvs_later(qp, budget < SHCA_BUDGET);
	}
	if (unlikely(qp->req.sender.cwnd))
		shca_pacing_settle(qp);
	if (unlikely(qp->window.lent))
		shca_overlap_settle(qp);
	return budget;
}

/* Whether the receiving half has left work for whoever runs the QP next */
static __always_inline bool responder_has_work(struct shca_qp *qp)
{
	return unlikely(READ_ONCE(qp->resp.is_flushing)) || shca_responses_are_due(qp);
}

/* Runs the QP for at most one budget, and returns what is left of the budget. */
static __always_inline int run(struct shca_qp *qp)
{
	int left = shca_run_fast_path(qp);

	if (left == SHCA_FAST_PATH_DONE && !responder_has_work(qp))
		return SHCA_BUDGET;
	return run_slow_path(qp, min(left, SHCA_BUDGET));
}

/* Runs the QP for one budget under the requester's lock. Returns whether the budget was spent. */
bool shca_qp_run(struct shca_qp *qp)
{
	if (run(qp) > 0)
		return false;

	/* Requeue the QP instead of looping, so that other QPs and other threads get to run. */
	shca_qp_kick(qp);
	return true;
}

/* Checks for work without taking a lock, so that scanning an idle QP is cheap. */
static __always_inline bool may_have_work(struct shca_qp *qp)
{
	if (shca_sends_await_flush(qp) || responder_has_work(qp))
		return true;

	switch (READ_ONCE(qp->state)) {
	case MLX5_QP_STATE_RTS:
		if (shca_requester_waits(qp))
			return shca_window_has_work(qp);
		return shca_sq_posted(&qp->sq) &&
		       !(shca_qp_is_deferred(qp) && shca_awaits_step(qp));
	case MLX5_QP_STATE_SQ_DRAINING:
		return !shca_requester_waits(qp) || shca_window_has_work(qp);
	case MLX5_QP_STATE_SQER:
		return shca_sq_posted(&qp->sq);
	case MLX5_QP_STATE_ERR:
		return shca_sq_posted(&qp->sq) || !READ_ONCE(qp->resp.drained) ||
		       (qp->rq.size && shca_rq_posted(&qp->rq));
	default:
		return false;
	}
}

/* Calls run() unless another CPU holds the QP. Then returns 0, as if the budget were spent. */
static __always_inline int try_run(struct shca_qp *qp)
{
	int left;

	if (!spin_trylock(&qp->req.lock))
		return 0;

	left = run(qp);
	spin_unlock(&qp->req.lock);
	return left;
}

/*
 * Runs each low-latency QP that shares a worker with @bulk, before @bulk itself runs. Any user
 * can create low-latency QPs, so the kernel's QPs do not wait for them.
 */
static void serve_low_latency_qps(const struct shca_qp *bulk)
{
	struct xarray *qps = &bulk->obj.hca->low_latency_qps;
	unsigned long number = 0;
	struct shca_obj *obj;

	if (likely(xa_empty(qps)) || !bulk->obj.uid || READ_ONCE(bulk->flags) & SHCA_QP_LOW_LATENCY)
		return;

	while ((obj = shca_obj_get_after(qps, &number))) {
		struct shca_qp *qp = shca_to_qp(obj);

		if (shca_share_worker(qp, bulk) && may_have_work(qp) && try_run(qp) <= 0)
			shca_qp_kick(qp);
		shca_obj_put(&qp->obj);
		cond_resched();
	}
}

/* A number that changes whenever the QP gets a request acknowledged or sends a response */
static u32 progress_of(const struct shca_qp *qp)
{
	return READ_ONCE(qp->comp.psn) + (qp->resources ? READ_ONCE(qp->resources->nr_bursts) : 0);
}

/* Runs the QP for one budget, and returns whether it made progress. */
static bool run_on_worker(struct shca_obj *obj)
{
	struct shca_qp *qp = shca_to_qp(obj);
	u32 progress = progress_of(qp);

	serve_low_latency_qps(qp);

	shca_hold_softirqs(qp);
	spin_lock(&qp->req.lock);
	shca_qp_run(qp);
	spin_unlock(&qp->req.lock);
	shca_release_softirqs(qp);
	return progress_of(qp) != progress;
}

static void shca_qp_proxy_work(struct kthread_work *work)
{
	run_on_worker(&container_of(work, struct shca_qp, proxy_work)->obj);
}

/* Whether the QP's next run is a retry that could repeat indefinitely without progress */
static bool is_retrying(const struct shca_qp *qp)
{
	u8 wait = READ_ONCE(qp->req.wait);

	return (wait == SHCA_WAIT_RNR && !READ_ONCE(qp->req.peer_has_recv)) ||
	       wait == SHCA_WAIT_LINK || wait == SHCA_WAIT_PAGE ||
	       READ_ONCE(qp->state) == MLX5_QP_STATE_ERR;
}

static enum hrtimer_restart shca_qp_timer(struct hrtimer *timer)
{
	struct shca_qp *qp = container_of(timer, struct shca_qp, req.timer);

	if (is_retrying(qp))
		shca_schedule(&qp->task, SHCA_TURN_RETRY);
	else
		shca_qp_kick(qp);
	if (shca_retries_are_late())
		shca_recv_scan_soon();
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart shca_resources_timer(struct hrtimer *timer)
{
	const struct shca_resources *resources = container_of(timer, struct shca_resources, timer);

	shca_schedule(&resources->qp->task,
		      READ_ONCE(resources->is_late) ? SHCA_TURN_READY : SHCA_TURN_RETRY);
	return HRTIMER_NORESTART;
}

/* Whether the poller has work on the QP. If so, lets the low-latency QPs go first. */
static noinline bool prepare_to_poll(struct shca_qp *qp)
{
	if (!may_have_work(qp))
		return false;
	serve_low_latency_qps(qp);
	return true;
}

/* Another CPU is running the QP, and may miss the new WQE. Returns whether there is work. */
static noinline bool ring_later(struct shca_qp *qp, bool polling)
{
	if (!may_have_work(qp))
		return false;
	if (!polling)
		shca_qp_kick(qp);
	return true;
}

/* Spends the budget that the fast path has @left, and unlocks the QP. Returns as shca_qp_ring(). */
static noinline bool finish_ring(struct shca_qp *qp, int left, bool polling)
__releases(&qp->req.lock)
{
	bool has_work = may_have_work(qp);

	if (has_work && shca_needs_worker(qp)) {
		spin_unlock(&qp->req.lock);
		shca_qp_kick(qp);
		/* Report no work to the poller, whose spinning would take a CPU from the worker. */
		return !polling;
	}

	if (has_work)
		left = run_slow_path(qp, left);
	spin_unlock(&qp->req.lock);
	if (left <= 0 && !polling && may_have_work(qp))
		shca_qp_kick(qp);
	return left < SHCA_BUDGET;
}

/*
 * Reads the QP's doorbell record, and runs the QP for at most one budget. Remaining work goes to
 * a worker, unless the caller is @polling and so will call again. Returns whether there was work.
 */
bool shca_qp_ring(struct shca_obj *obj, bool polling)
{
	struct shca_qp *qp = shca_to_qp(obj);
	int left;

	shca_qp_publish_posted(qp);
	if (unlikely(polling) && !prepare_to_poll(qp))
		return false;
	if (unlikely(!spin_trylock(&qp->req.lock)))
		return ring_later(qp, polling);

	left = shca_run_fast_path(qp);
	if (unlikely(left != SHCA_FAST_PATH_DONE))
		return finish_ring(qp, left, polling);
	if (unlikely(responder_has_work(qp)))
		return finish_ring(qp, SHCA_BUDGET - SHCA_STEP_COST, polling);
	spin_unlock(&qp->req.lock);
	return true;
}

static void pages_are_present(struct shca_page_request *request)
{
	shca_qp_kick(container_of(request, struct shca_qp, req.accessor.pages));
}

static void turn_has_come(struct shca_sender *sender)
{
	shca_qp_kick(container_of(sender, struct shca_qp, req.sender));
}

/* The request may have been delivered only just now, so give its reply some time to come back. */
static void barrier_has_passed(struct shca_barrier *barrier)
{
	struct shca_qp *qp = container_of(barrier, struct shca_qp, req.barrier);
	u64 ns = READ_ONCE(qp->pacing.is_early) ? 0 : shca_ack_timeout_ns(qp) / 4;

	hrtimer_start(&qp->req.timer, max_t(u64, ns, SHCA_LINK_WAIT_NS), HRTIMER_MODE_REL);
}

/* Initializes the timers, work items and wake-up callbacks of a new QP. */
void shca_qp_start(struct shca_qp *qp)
{
	qp->req.accessor.pages.wake = pages_are_present;
	qp->req.barrier.wake = barrier_has_passed;
	qp->req.sender.wake = turn_has_come;
	qp->task = (struct shca_task) { run_on_worker, &qp->obj };
	kthread_init_work(&qp->proxy_work, shca_qp_proxy_work);
	hrtimer_setup(&qp->req.timer, shca_qp_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

/*
 * Gives an RC QP or an XRC target its responder resources, which it needs once requests are queued.
 * The QP is new, or the caller holds the responder's lock. Returns false if there is no memory.
 */
bool shca_qp_add_resources(struct shca_qp *qp, gfp_t gfp)
{
	struct shca_resources *resources;

	if (qp->resources || (qp->qp_type != SHCA_RC && !qp->xrcd))
		return true;

	resources = kzalloc(sizeof(*resources), gfp);
	if (!resources)
		return false;

	resources->qp = qp;
	hrtimer_setup(&resources->timer, shca_resources_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	/* Those who look for work read the resources through this pointer without the lock. */
	smp_store_release(&qp->resources, resources);
	return true;
}

/* Cancels the QP's timers and work. The QP must be in RESET, so that nothing restarts them. */
void shca_qp_stop(struct shca_qp *qp)
{
	hrtimer_cancel(&qp->req.timer);
	if (qp->resources)
		hrtimer_cancel(&qp->resources->timer);
	kthread_cancel_work_sync(&qp->proxy_work);
	shca_unschedule(&qp->task);
}
