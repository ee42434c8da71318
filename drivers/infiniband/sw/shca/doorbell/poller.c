// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Polled mode: deciding when to open a UAR, polling the UAR while it is open, and closing it.
 */
#include <linux/mm.h>
#include <linux/sched.h>

#include "doorbell/uar.h"

/* SHCA_STREAM_DOORBELLS trapped doorbells within STREAM_NS count as a stream, and start a probe. */
#define STREAM_NS		(SHCA_STREAM_DOORBELLS * 200 * NSEC_PER_USEC)

/*
 * A probe lasts as long as 8 doorbells of the stream took. It succeeds if 3 doorbells arrive, which
 * is more than a ping-pong has in flight.
 */
#define PROBE_SHARE		(SHCA_STREAM_DOORBELLS / 8)
#define PROBE_DOORBELLS		3

#define IDLE_NS			(200 * NSEC_PER_USEC)
#define SLICE_NS		(500 * NSEC_PER_USEC)
#define STARVED_NS		(2 * NSEC_PER_MSEC)

/* If a UAR is closed sooner than this, opening it did not pay, and the next probe is delayed. */
#define WORTHWHILE_NS		(10 * NSEC_PER_MSEC)
#define MIN_BACKOFF_NS		(2 * NSEC_PER_MSEC)
#define MAX_BACKOFF_NS		NSEC_PER_SEC

enum shca_doorbell_mode shca_doorbell_mode;

static struct kthread_worker *closer;

/* The number of pollers that are queued but not running. Running pollers yield to them. */
static atomic_t nr_waiting;

static void queue_poller(struct shca_poller *poller)
{
	if (queue_work(shca_poll_wq, &poller->work))
		atomic_inc(&nr_waiting);
}

static void back_off(struct shca_poller *poller, u64 now)
{
	u64 delay = clamp(2 * READ_ONCE(poller->backoff_ns), (u64)MIN_BACKOFF_NS,
			  (u64)MAX_BACKOFF_NS);

	WRITE_ONCE(poller->backoff_ns, delay);
	WRITE_ONCE(poller->next_probe, now + delay);
}

/*
 * Spins while the UAR is still closed, to see whether doorbells keep coming. If they stop, this
 * thread has taken the CPU from the user program or from its peer, so polling would do harm.
 */
static void probe(struct shca_poller *poller)
{
	u64 now, deadline = ktime_get_ns() + READ_ONCE(poller->probe_ns);
	u32 start = READ_ONCE(poller->doorbells);

	do {
		if (READ_ONCE(poller->doorbells) - start >= PROBE_DOORBELLS)
			set_bit(SHCA_POLLER_WANTED, &poller->flags);
		now = ktime_get_ns();
	} while (!test_bit(SHCA_POLLER_OPEN, &poller->flags) && now < deadline && !need_resched());

	clear_bit(SHCA_POLLER_WANTED, &poller->flags);
	if (!test_bit(SHCA_POLLER_OPEN, &poller->flags))
		back_off(poller, now);
}

static void poll(struct shca_uar *uar)
{
	struct shca_poller *poller = &uar->poller;
	u64 start = ktime_get_ns(), now = start;

	while (test_bit(SHCA_POLLER_OPEN, &poller->flags)) {
		bool busy = shca_doorbell_poll(uar, now);

		now = ktime_get_ns();
		WRITE_ONCE(poller->passes, poller->passes + 1);
		if (busy) {
			WRITE_ONCE(poller->last_busy, now);
		} else if (now > READ_ONCE(poller->last_busy) + IDLE_NS) {
			kthread_queue_work(closer, &poller->close);
			return;
		}
		if (now - start > SLICE_NS && atomic_read(&nr_waiting) > 0) {
			queue_poller(poller);
			return;
		}
		cond_resched();
	}
	/*
	 * Sweep again. The sweep at closing may have skipped a QP that this poller was running, and
	 * that QP may still have work.
	 */
	queue_work(shca_wq, &uar->sweep);
}

static void shca_poller_work(struct work_struct *work)
{
	struct shca_uar *uar = container_of(work, struct shca_uar, poller.work);
	struct shca_poller *poller = &uar->poller;

	atomic_dec(&nr_waiting);
	rcu_assign_pointer(poller->task, current);
	if (test_bit(SHCA_POLLER_PROBING, &poller->flags)) {
		probe(poller);
		clear_bit(SHCA_POLLER_PROBING, &poller->flags);
	}
	poll(uar);
	RCU_INIT_POINTER(poller->task, NULL);
}

/*
 * Returns whether the poller has finished a pass since the watchdog was started, or is on a CPU
 * now. The second test is needed because one pass on a slow CPU can outlast the watchdog's period.
 */
static bool gets_a_cpu(const struct shca_poller *poller)
{
	struct task_struct *task;

	guard(rcu)();
	task = rcu_dereference(poller->task);
	return READ_ONCE(poller->passes) != READ_ONCE(poller->passes_seen) ||
	       (task && owner_on_cpu(task));
}

static void watch(struct shca_poller *poller)
{
	WRITE_ONCE(poller->passes_seen, READ_ONCE(poller->passes));
	hrtimer_start(&poller->watchdog, STARVED_NS, HRTIMER_MODE_REL);
}

/* Closes the UAR if the poller gets no CPU time, which the poller cannot detect by itself. */
static enum hrtimer_restart shca_poller_watchdog(struct hrtimer *timer)
{
	struct shca_uar *uar = container_of(timer, struct shca_uar, poller.watchdog);
	struct shca_poller *poller = &uar->poller;

	if (!test_bit(SHCA_POLLER_OPEN, &poller->flags))
		return HRTIMER_NORESTART;

	if (gets_a_cpu(poller))
		watch(poller);
	else if (kthread_queue_work(closer, &poller->close))
		shca_uar_count(uar, SHCA_DOORBELLS_STARVED);
	return HRTIMER_NORESTART;
}

static void shca_poller_close(struct kthread_work *work)
{
	struct shca_uar *uar = container_of(work, struct shca_uar, poller.close);
	struct shca_poller *poller = &uar->poller;
	u32 nr_opened = READ_ONCE(uar->base.nr_opened);
	u64 now = ktime_get_ns();

	if (!test_and_clear_bit(SHCA_POLLER_OPEN, &poller->flags))
		return;

	if (now < READ_ONCE(poller->opened) + WORTHWHILE_NS)
		back_off(poller, now);
	else
		WRITE_ONCE(poller->backoff_ns, 0);

	/* The sweep finds a store made before the unmapping, and any later store faults. */
	shca_uar_unmap(&uar->base);
	/* Pairs with the smp_load_acquire() in shca_doorbell_sweep(). */
	smp_store_release(&poller->nr_closed, nr_opened);
	queue_work(shca_wq, &uar->sweep);
}

/* Marks the UAR open and starts its poller. The caller has just mapped the scratch page. */
void shca_poller_start(struct shca_uar *uar)
{
	struct shca_poller *poller = &uar->poller;
	u64 now = ktime_get_ns();

	WRITE_ONCE(poller->last_busy, now);
	if (test_and_set_bit(SHCA_POLLER_OPEN, &poller->flags))
		return;

	WRITE_ONCE(poller->opened, now);
	WRITE_ONCE(uar->base.nr_opened, uar->base.nr_opened + 1);
	shca_uar_count(uar, SHCA_DOORBELLS_OPENED);
	watch(poller);
	queue_poller(poller);
}

/* Starts a probe if the latest SHCA_STREAM_DOORBELLS trapped doorbells have formed a stream. */
void shca_poller_consider(struct shca_uar *uar)
{
	struct shca_poller *poller = &uar->poller;
	u64 now, window;

	if (shca_doorbell_mode != SHCA_DOORBELL_AUTO || uar->is_checked)
		return;

	now = ktime_get_ns();
	window = now - READ_ONCE(poller->window_start);
	WRITE_ONCE(poller->window_start, now);
	if (window > STREAM_NS || now < READ_ONCE(poller->next_probe))
		return;

	WRITE_ONCE(poller->probe_ns, window / PROBE_SHARE);
	if (!test_and_set_bit(SHCA_POLLER_PROBING, &poller->flags))
		queue_poller(poller);
}

void shca_poller_init(struct shca_uar *uar)
{
	struct shca_poller *poller = &uar->poller;

	INIT_WORK(&poller->work, shca_poller_work);
	kthread_init_work(&poller->close, shca_poller_close);
	hrtimer_setup(&poller->watchdog, shca_poller_watchdog, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

/*
 * Stops polling a UAR that is being destroyed, so that no page fault can restart the poller. The
 * order matters: both the watchdog and the poller can queue the close work.
 */
void shca_poller_stop(struct shca_uar *uar)
{
	struct shca_poller *poller = &uar->poller;

	clear_bit(SHCA_POLLER_OPEN, &poller->flags);
	hrtimer_cancel(&poller->watchdog);
	if (cancel_work_sync(&poller->work))
		atomic_dec(&nr_waiting);
	kthread_cancel_work_sync(&poller->close);
}

int shca_pollers_init(void)
{
	closer = kthread_run_worker(0, "shca_close");
	if (IS_ERR(closer))
		return PTR_ERR(closer);

	/*
	 * This thread must run even while user programs spin on every CPU. It therefore has
	 * real-time priority, and must do nothing that takes long.
	 */
	sched_set_fifo_low(closer->task);
	return 0;
}

void shca_pollers_exit(void)
{
	kthread_destroy_worker(closer);
}
