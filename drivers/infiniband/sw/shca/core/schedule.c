// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The scheduler: a pool of workers that run QPs, shared fairly between contexts.
 */
#include <linux/sched/clock.h>

#include "core/schedule.h"
#include "core/uctx.h"

/**
 * DOC: Scheduling
 *
 * Work that the posting thread or the poller does not finish runs on a pool of workers, with at
 * most one worker per CPU. The workers serve contexts round-robin, and the QPs within each context
 * round-robin too. A QP does one bounded piece of work per turn.
 *
 * A hardware adapter retries at no cost to its host, but here every retry uses CPU time. Retries
 * that make no progress are therefore limited to 3% of one CPU, for all adapters together. When
 * many QPs are retrying, each QP retries less often than its timer specifies. To make up for that,
 * the device then scans the receive doorbell records, and a responder that has new receive WQEs
 * notifies its requester.
 */

/* Retries that make no progress may use 1/RETRY_SHARE of one CPU. */
#define RETRY_SHARE		32
/* The most idle time that counts toward later retries, and the shortest pause of retries */
#define MAX_SAVED_NS		(64 * NSEC_PER_MSEC)
#define MIN_PAUSE_NS		(2 * NSEC_PER_MSEC)
/* Each pause ends with an interrupt that no retry is charged for, so a long queue pauses longer. */
#define LATE_PAUSE_NS		(8 * NSEC_PER_MSEC)
/* The most time charged for one retry. A retry that appears to take longer was preempted. */
#define MAX_RETRY_NS		(500 * NSEC_PER_USEC)
/* With this many retries queued, each retry waits far longer than its timer specifies. */
#define LATE_RETRIES		32

struct worker {
	struct work_struct work;
	struct list_head entry;
};

/* There is one worker per CPU, but the workers are not bound to CPUs. */
static DEFINE_PER_CPU(struct worker, workers);
static struct hrtimer pause_timer;

/* This leaf lock protects the variables below. QPs can be scheduled from any context. */
static DEFINE_SPINLOCK(schedule_lock);
static struct list_head run_queues[SHCA_NUM_TURNS];
static unsigned int nr_waiting[SHCA_NUM_TURNS];
static LIST_HEAD(idle_workers);
static unsigned int nr_busy_workers;
static u64 no_retry_before;

static struct shca_run_queue *run_queue_of(const struct shca_task *task)
{
	const struct shca_obj *obj = task->obj;

	return (obj->uid ? shca_uctx_of(obj)->run_queues : obj->hca->run_queues) + task->turn;
}

static void enqueue(struct shca_task *task)
{
	struct shca_run_queue *queue = run_queue_of(task);
	u8 turn = task->turn;

	if (list_empty(&queue->tasks))
		list_add_tail(&queue->entry, &run_queues[turn]);
	list_add_tail(&task->entry, &queue->tasks);
	WRITE_ONCE(nr_waiting[turn], nr_waiting[turn] + 1);
}

/* Cancels the task's pending turn, if it has one. */
static void dequeue(struct shca_task *task)
{
	struct shca_run_queue *queue = run_queue_of(task);
	u8 turn = task->turn;

	WRITE_ONCE(task->turn, SHCA_TURN_NONE);
	if (!turn || task->is_running)
		return;

	list_del(&task->entry);
	if (list_empty(&queue->tasks))
		list_del(&queue->entry);
	WRITE_ONCE(nr_waiting[turn], nr_waiting[turn] - 1);
}

/* Returns whether a retry may run now. If retries are out of CPU time, arms a timer to resume. */
static bool may_retry(void)
{
	u64 now, pause_ns;

	if (!nr_waiting[SHCA_TURN_RETRY] || hrtimer_is_queued(&pause_timer))
		return false;

	now = ktime_get_ns();
	if (now >= no_retry_before)
		return true;
	pause_ns = shca_retries_are_late() ? LATE_PAUSE_NS : MIN_PAUSE_NS;
	hrtimer_start(&pause_timer, max(no_retry_before - now, pause_ns), HRTIMER_MODE_REL);
	return false;
}

static void charge_retry(u64 ns)
{
	u64 now = ktime_get_ns();

	if (no_retry_before + MAX_SAVED_NS < now)
		no_retry_before = now - MAX_SAVED_NS;
	no_retry_before += min_t(u64, ns, MAX_RETRY_NS) * RETRY_SHARE;
}

static void start_worker(void)
{
	struct worker *worker = list_first_entry_or_null(&idle_workers, struct worker, entry);

	if (!worker || nr_busy_workers >= num_online_cpus())
		return;

	list_del(&worker->entry);
	nr_busy_workers++;
	queue_work(shca_task_wq, &worker->work);
}

static enum hrtimer_restart shca_pause_timer(struct hrtimer *timer)
{
	unsigned long flags;

	spin_lock_irqsave(&schedule_lock, flags);
	start_worker();
	spin_unlock_irqrestore(&schedule_lock, flags);
	return HRTIMER_NORESTART;
}

static void give_turn(struct shca_task *task, enum shca_turn turn)
{
	dequeue(task);
	WRITE_ONCE(task->turn, turn);
	if (task->is_running)
		return;

	enqueue(task);
	if (turn == SHCA_TURN_READY || may_retry())
		start_worker();
}

/* Queues the task's QP to run on a worker. May be called in any context. */
void shca_schedule(struct shca_task *task, enum shca_turn turn)
{
	unsigned long flags;

	spin_lock_irqsave(&schedule_lock, flags);
	if (task->turn < turn)
		give_turn(task, turn);
	spin_unlock_irqrestore(&schedule_lock, flags);
}

/* Takes a QP that is being destroyed off its run queue. No worker may still be running the QP. */
void shca_unschedule(struct shca_task *task)
{
	spin_lock_irq(&schedule_lock);
	dequeue(task);
	spin_unlock_irq(&schedule_lock);
}

/* Returns whether so many retries are queued that they run much later than their timers. */
bool shca_retries_are_late(void)
{
	return READ_ONCE(nr_waiting[SHCA_TURN_RETRY]) >= LATE_RETRIES;
}

/* Picks the kind of task to run next. Retries and ready tasks alternate while both are waiting. */
static enum shca_turn next_turn(enum shca_turn previous)
{
	bool is_ready = nr_waiting[SHCA_TURN_READY];

	if (!(is_ready && previous == SHCA_TURN_RETRY) && may_retry())
		return SHCA_TURN_RETRY;
	return is_ready ? SHCA_TURN_READY : SHCA_TURN_NONE;
}

/* Dequeues the next task and takes a reference to its QP. Returns NULL if the QP is going away. */
static struct shca_task *take_next(enum shca_turn turn)
{
	struct shca_run_queue *queue;
	struct shca_task *task;

	queue = list_first_entry(&run_queues[turn], struct shca_run_queue, entry);
	list_move_tail(&queue->entry, &run_queues[turn]);
	task = list_first_entry(&queue->tasks, struct shca_task, entry);
	dequeue(task);
	task->is_running = shca_obj_tryget(task->obj);
	return task->is_running ? task : NULL;
}

/* Runs the task. Returns the nanoseconds spent if it was a retry that made no progress, else 0. */
static u64 run(struct shca_task *task, enum shca_turn turn)
{
	u64 start = turn == SHCA_TURN_RETRY ? local_clock() : 0;

	return !task->run(task->obj) && turn == SHCA_TURN_RETRY ? local_clock() - start : 0;
}

static void shca_worker(struct work_struct *work)
{
	struct worker *worker = container_of(work, struct worker, work);
	enum shca_turn turn = SHCA_TURN_NONE;

	spin_lock_irq(&schedule_lock);
	while ((turn = next_turn(turn))) {
		struct shca_task *task = take_next(turn);
		u64 wasted_ns;

		if (!task)
			continue;
		spin_unlock_irq(&schedule_lock);
		wasted_ns = run(task, turn);
		spin_lock_irq(&schedule_lock);

		if (wasted_ns)
			charge_retry(wasted_ns);
		task->is_running = false;
		if (task->turn)
			enqueue(task);
		spin_unlock_irq(&schedule_lock);
		shca_obj_put(task->obj);
		cond_resched();
		spin_lock_irq(&schedule_lock);
	}
	list_add(&worker->entry, &idle_workers);
	nr_busy_workers--;
	spin_unlock_irq(&schedule_lock);
}

int shca_scheduler_init(void)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_TURNS; i++)
		INIT_LIST_HEAD(&run_queues[i]);
	for_each_possible_cpu(i) {
		INIT_WORK(&per_cpu(workers, i).work, shca_worker);
		list_add(&per_cpu(workers, i).entry, &idle_workers);
	}
	hrtimer_setup(&pause_timer, shca_pause_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	return 0;
}

/* All QPs are gone by now, so nothing can restart the timer. */
void shca_scheduler_exit(void)
{
	hrtimer_cancel(&pause_timer);
}
