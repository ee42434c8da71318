// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When the WQEs of a QP may start, and which worker runs them: deferred, stepped and proxy QPs,
 * and the WQEs that every user QP runs late.
 */
#include <linux/sched/rt.h>
#include <linux/sched/task_stack.h>

#include "core/uctx.h"
#include "qp/check.h"
#include "qp/requester.h"
#include "queue/cq.h"

#define NO_PROXY	SHCA_NUM_PROXIES

/* The most work, by bytes_moved(), that a command does for one QP and for several QPs */
#define QP_CATCH_UP	SZ_4M
#define TOTAL_CATCH_UP	SZ_64M

/* How long the receive of a checked SEND holds poison, as a part of the time that WQEs are late */
#define POISON_DIVISOR	2

/* One in this many doorbells of a kernel QP goes to a worker, even if it need not. */
#define KERNEL_SAMPLE	64

static struct kthread_worker *proxies[SHCA_NUM_PROXIES];

void shca_proxies_exit(void)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_PROXIES && !IS_ERR(proxies[i]); i++)
		kthread_destroy_worker(proxies[i]);
}

int shca_proxies_init(void)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_PROXIES; i++) {
		proxies[i] = kthread_run_worker(0, "shca-proxy%u", i);
		if (IS_ERR(proxies[i])) {
			shca_proxies_exit();
			return PTR_ERR(proxies[i]);
		}
	}
	return 0;
}

/* A kthread_work must stay with one worker, so the QP's number chooses it. */
static unsigned int proxy_of(const struct shca_qp *qp)
{
	return READ_ONCE(qp->flags) & SHCA_QP_PROXY ? qp->obj.id % SHCA_NUM_PROXIES : NO_PROXY;
}

/* Queues the QP on the scheduler or on its proxy thread. May be called in any context. */
void shca_qp_kick(struct shca_qp *qp)
{
	unsigned int proxy = proxy_of(qp);

	if (likely(proxy == NO_PROXY))
		shca_schedule(&qp->task, SHCA_TURN_READY);
	else
		kthread_queue_work(proxies[proxy], &qp->proxy_work);
}

/*
 * Whether the transport may run in the caller. Its locks are for process context, and together with
 * the network stack it can need half of the stack. On PREEMPT_RT, nothing shows that the caller
 * holds a lock that its completion handler takes too.
 */
static bool may_run_here(void)
{
	long stack_left = (void *)&stack_left - (void *)end_of_stack(current);

	return !IS_ENABLED(CONFIG_PREEMPT_RT) && in_task() && !softirq_count() &&
	       !irqs_disabled() && abs(stack_left) > THREAD_SIZE * 3 / 4;
}

/*
 * Rings the doorbell of a kernel consumer, in any context. Waking a worker costs more than most
 * requests, so an RC QP runs in the caller where that is safe. A sample of doorbells still goes to
 * a worker, to show the bugs of consumers that treat a posted WR as if it had completed.
 */
void shca_kernel_qp_ring(struct shca_qp *qp)
{
	if (qp->qp_type != SHCA_RC || !may_run_here() || !(get_random_u8() % KERNEL_SAMPLE)) {
		shca_qp_kick(qp);
		return;
	}

	shca_hold_softirqs(qp);
	shca_qp_ring(&qp->obj, false);
	shca_release_softirqs(qp);
}

/* Whether both QPs run on the same proxy thread, or both on the scheduler's workers */
bool shca_share_worker(const struct shca_qp *a, const struct shca_qp *b)
{
	return proxy_of(a) == proxy_of(b);
}

/* Whether the QP must run on a worker, and never in the thread that rings its doorbell */
bool shca_needs_worker(const struct shca_qp *qp)
{
	return READ_ONCE(qp->flags) & (SHCA_QP_DEFERRED | SHCA_QP_PROXY) || shca_device_delay(qp);
}

/* Whether a stepped QP has no steps left for its next WQE. A WQE that has begun is not held. */
bool shca_awaits_step(const struct shca_qp *qp)
{
	return READ_ONCE(qp->flags) & SHCA_QP_STEPPED && !READ_ONCE(qp->deferral.steps) &&
	       !shca_wqe_has_started(qp);
}

static void start_delay(struct shca_qp *qp, u16 posted, u64 ns)
{
	qp->deferral.delayed_wqebbs = posted;
	WRITE_ONCE(qp->req.wait, SHCA_WAIT_DELAY);
	hrtimer_start(&qp->req.timer, ns, HRTIMER_MODE_REL);
}

/*
 * Returns whether the requester may go on now, and starts the injected delay if that is due. One
 * delay covers all WQEBBs that are @posted when it starts. Each WQE therefore waits for at least
 * one delay, but the delay does not limit the rate of the queue.
 */
bool shca_may_begin(struct shca_qp *qp, u16 posted)
{
	u32 delay_us = max(qp->delay_us, shca_device_delay(qp));

	lockdep_assert_held(&qp->req.lock);

	if (shca_awaits_step(qp))
		return false;
	if (!delay_us || qp->deferral.delayed_wqebbs || shca_wqe_has_started(qp))
		return true;

	start_delay(qp, posted, (u64)delay_us * NSEC_PER_USEC);
	return false;
}

/*
 * Whether the oldest WQE is a datagram for a multicast group. A sender may leave its group right
 * after posting, as mckey does. A card has sent the datagrams before the subnet manager reacts.
 */
static noinline_for_stack bool sends_to_group(const struct shca_qp *qp, u16 posted)
{
	struct shca_wqe wqe __uninitialized;
	const struct mlx5_av *av = (const void *)wqe.bytes + sizeof(wqe.ctrl);

	if (qp->qp_type != SHCA_UD)
		return false;
	shca_wqe_peek(qp, qp->sq.head, posted, &wqe);
	return (be32_to_cpu(av->dqp_dct) & SHCA_24_BITS) == IB_MULTICAST_QPN;
}

static bool may_start_late(const struct shca_qp *qp, u16 posted)
{
	/* A real-time thread that polls its CQ might keep the worker from ever running. */
	return !qp->deferral.delayed_wqebbs && !shca_wqe_has_started(qp) && !rt_task(current) &&
	       !sends_to_group(qp, posted);
}

/* Like shca_runs_late(), for a checked QP, all of whose WQEs are late. */
static bool checked_runs_late(struct shca_qp *qp, u16 posted)
{
	struct shca_qp_check *state = qp->check;
	u64 ns = shca_check_late_ns(qp, state->nr_batches, state->nr_completed);

	if (qp->req.wait == SHCA_WAIT_DELAY) {
		qp->deferral.delayed_wqebbs = posted;
	} else if (may_start_late(qp, posted)) {
		state->nr_batches++;
		state->may_poison = true;
		start_delay(qp, posted, ns);
		return true;
	}

	shca_check_peer(qp);
	if (!state->may_poison)
		return false;

	state->may_poison = false;
	if (!shca_poison_receive(qp))
		return false;
	start_delay(qp, posted, ns / POISON_DIVISOR);
	return true;
}

/*
 * A card runs a WQE after the post has returned, so a program that touches a buffer or an MR too
 * early can fail there. Running every WQE that late would be slow, so a user QP does it for its
 * first doorbells, and then after a random number of WQEs, 32,768 on average.
 *
 * Returns whether the @posted WQEBBs must wait.
 */
bool shca_runs_late(struct shca_qp *qp, u16 posted)
{
	struct shca_deferral *deferral = &qp->deferral;

	lockdep_assert_held(&qp->req.lock);

	/* A late change to a tag list would only turn expected messages into unexpected ones. */
	if (!qp->obj.uid || (qp->srq && qp->srq->tags)) {
		deferral->next_late = U64_MAX;
		return false;
	}
	if (shca_qp_is_checked(qp))
		return checked_runs_late(qp, posted);

	/* The wait is over. WQEs that were posted during the wait run together with the rest. */
	if (qp->req.wait == SHCA_WAIT_DELAY) {
		deferral->delayed_wqebbs = posted;
		deferral->next_late = qp->req.serial + shca_count_late_run(&deferral->nr_late);
		return false;
	}
	if (!may_start_late(qp, posted))
		return false;

	start_delay(qp, posted, shca_late_ns(deferral->nr_late));
	return true;
}

/* Whether the QP has WQEs or responses that may be late */
static bool is_behind(const struct shca_qp *qp)
{
	if (!qp->obj.uid || shca_qp_is_deferred(qp))
		return false;
	return (READ_ONCE(qp->state) == MLX5_QP_STATE_RTS && shca_sq_posted(&qp->sq)) ||
	       (qp->resources && READ_ONCE(qp->resources->nr_due));
}

/* A count that grows with the bytes that the QP sends, and with those that are acknowledged */
static u32 bytes_moved(const struct shca_qp *qp)
{
	return ((2 * qp->comp.psn + qp->window.unacked) << qp->attr.log_mtu) +
	       (qp->resources ? READ_ONCE(qp->resources->nr_bursts) * SHCA_MAX_BURST : 0);
}

/*
 * Runs the WQEs and responses that are late, and the WQEs whose doorbell has not been noticed yet,
 * before a command modifies or destroys their QP. A card would have sent them in the time that the
 * command takes. The adapter is locked meanwhile, so the work is limited. It is not counted in
 * budgets, because a run can end after a single small packet. Returns the work in bytes.
 */
int shca_qp_catch_up(struct shca_qp *qp)
{
	bool has_more = is_behind(qp);
	int spent = 0;

	while (has_more && spent < QP_CATCH_UP) {
		u32 before;

		spin_lock(&qp->req.lock);
		qp->deferral.delayed_wqebbs = shca_sq_posted(&qp->sq);
		if (qp->req.wait == SHCA_WAIT_DELAY)
			WRITE_ONCE(qp->req.wait, SHCA_WAIT_NONE);
		if (qp->check)
			qp->check->may_poison = false;
		if (qp->resources)
			hrtimer_try_to_cancel(&qp->resources->timer);
		before = bytes_moved(qp);
		has_more = shca_qp_run(qp);
		spent += clamp_t(u32, bytes_moved(qp) - before, SHCA_STEP_COST, 2 * SHCA_BUDGET);
		spin_unlock(&qp->req.lock);
		cond_resched();
	}
	return spent;
}

/* Calls shca_qp_catch_up() for the QPs of the command's context, or only for those of @cq. */
static void catch_up_all(const struct shca_command *cmd, const struct shca_obj *cq)
{
	const struct shca_uctx *uctx = shca_issuing_uctx(cmd);
	int budget = TOTAL_CATCH_UP;
	struct shca_qp *qp;

	if (!uctx)
		return;

	list_for_each_entry_reverse(qp, &uctx->qps, by_context) {
		if (!cq || (qp->sq.cq && &qp->sq.cq->obj == cq))
			budget -= shca_qp_catch_up(qp);
		if (budget <= 0)
			break;
		cond_resched();
	}
}

/* Handles MODIFY_CQ. A resize first runs the CQ's late WQEs, to leave space for their CQEs. */
enum shca_syndrome shca_catch_up_and_modify_cq(struct shca_command *cmd)
{
	if (MLX5_GET(modify_cq_in, cmd->in, op_mod) == MLX5_CQ_OPMOD_RESIZE)
		catch_up_all(cmd, cmd->obj);
	return shca_modify_cq(cmd);
}

/*
 * The RDMA core destroys the objects of a closed context from the newest to the oldest, so an MR
 * can go before the QP whose late WQE needs it. A card sends that WQE while the process exits.
 */
enum shca_syndrome shca_close_uctx(struct shca_command *cmd)
{
	shca_check_leftovers(cmd);
	catch_up_all(cmd, NULL);
	return 0;
}
