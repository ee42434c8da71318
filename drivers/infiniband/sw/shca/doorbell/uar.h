/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * User access regions (UARs): the pages to which user programs store their doorbells.
 */
#ifndef SHCA_UAR_H
#define SHCA_UAR_H

#include <linux/hrtimer.h>
#include <linux/io.h>
#include <linux/kthread.h>
#include <linux/mlx5/doorbell.h>

#include "queue/doorbell.h"

/**
 * DOC: Doorbells
 *
 * A user program posts work by writing a WQE, updating the doorbell record, and then storing to a
 * UAR page. The program makes no system call, so the device has to notice the store. Only the
 * doorbell record says what has been posted. The stored value is at most a hint that names the
 * queue.
 *
 * While a UAR is *closed*, its page is not mapped, so every store faults. The fault handler steps
 * over the store instruction, and runs a bounded amount of the queue's work in the posting thread.
 * This mode needs no second CPU, but costs a page fault for each doorbell.
 *
 * While a UAR is *open*, a scratch page is mapped, so stores do not fault, and a poller thread
 * scans the doorbell records. This mode is faster for a stream of doorbells, but only while the
 * poller has a CPU to itself. The UAR is therefore closed when its queues become idle or the poller
 * gets no CPU time. Closing first unmaps the page and then scans the doorbell records once more, so
 * no doorbell is lost. That last scan is called a *sweep*.
 */

enum shca_doorbell_mode {
	SHCA_DOORBELL_AUTO,	/* open the UAR for a stream of doorbells, if a CPU is free */
	SHCA_DOORBELL_TRAP,	/* open the UAR only if an access cannot be stepped over */
	SHCA_DOORBELL_POLL,	/* open the UAR at any access */
};

extern enum shca_doorbell_mode shca_doorbell_mode;

#define SHCA_RECENT_QUEUES	4

/* The CQ arm register, and the two pairs of BlueFlame registers that libraries use for sends */
#define SHCA_POLLED_REGISTERS	5

/* After each batch of this many trapped doorbells, shca considers polling instead. */
#define SHCA_STREAM_DOORBELLS	64

enum shca_poller_flag {
	SHCA_POLLER_OPEN,	/* the scratch page may be mapped, and the poller runs */
	SHCA_POLLER_PROBING,	/* the poller is queued or running to test whether a CPU is free */
	SHCA_POLLER_WANTED,	/* the probe has found a free CPU; the next fault opens the UAR */
};

/**
 * struct shca_poller - the state of a UAR's polled mode
 * @work: the work item that probes and polls
 * @watchdog: a timer that detects that the poller gets no CPU time
 * @close: closes the UAR. It runs in a real-time thread, so that it always gets a CPU.
 * @flags: bits of enum shca_poller_flag
 * @task: the thread that is running @work, or NULL
 * @hints: the value that the poller last saw in each polled register
 * @cursor: the position at which the poller continues its scan of the doorbell records
 * @scan_found_work: the current scan has found work on a queue that was not recently active
 * @next_scan: the earliest time at which the next scan begins
 * @nr_closed: the value of the UAR's nr_opened when the UAR was last closed
 * @passes: counts the passes of the polling loop
 * @passes_seen: the value of @passes when the watchdog was last started
 * @doorbells: counts the trapped send doorbells
 * @window_start: the time at which the current batch of trapped send doorbells began; 0 if a CQ has
 *	been armed since then
 * @probe_ns: the longest time that the next probe may spin
 * @opened: the time at which the UAR was last opened
 * @last_busy: the time at which the poller last found work
 * @next_probe: the earliest time at which the next probe may start
 * @backoff_ns: the latest delay before @next_probe. It doubles after a failed probe, and when the
 *	UAR is closed soon after it was opened.
 *
 * Times are in nanoseconds, from ktime_get_ns(). Threads that share a UAR update the doorbell count
 * and the times without a lock. These values only steer the choice of mode, so a race can at worst
 * cause a poor choice.
 */
struct shca_poller {
	struct work_struct work;
	struct hrtimer watchdog;
	struct kthread_work close;
	unsigned long flags;
	struct task_struct __rcu *task;
	__be64 hints[SHCA_POLLED_REGISTERS];
	u32 cursor;
	bool scan_found_work;
	u64 next_scan;
	u32 nr_closed;
	u32 passes;
	u32 passes_seen;
	u32 doorbells;
	u64 window_start;
	u64 probe_ns;
	u64 opened;
	u64 last_busy;
	u64 next_probe;
	u64 backoff_ns;
};

/**
 * struct shca_uar - a user access region
 * @base: the device object, and the members that the attached queues need
 * @is_checked: a check covers the UAR's context, and must see each doorbell in the posting thread
 * @nr_maps: the number of VMAs that map the UAR
 * @recent: the shca_queue_index() of each queue that has had work most recently
 * @latest: the entry of @recent whose queue has had work last
 * @next_recent: the entry of @recent to replace next
 * @sweep: a work item that checks the doorbell records of all attached queues, for callers that
 *	must not take that long
 * @poller: the state of polled mode
 */
struct shca_uar {
	struct shca_uar_base base;
	bool is_checked;
	atomic_t nr_maps;
	u32 recent[SHCA_RECENT_QUEUES];
	u32 latest;
	u32 next_recent;
	struct work_struct sweep;
	struct shca_poller poller;
};

/* Encodes the type and the number of a QP, an SQ or a CQ in one index, which is never 0. */
static inline u32 shca_queue_index(enum shca_obj_type type, u32 id)
{
	return id << 1 | (type == SHCA_OBJ_CQ);
}

/*
 * Returns the queue for a shca_queue_index() with a reference, or NULL if there is no such queue.
 */
static inline struct shca_obj *shca_queue_get(struct shca_hca *hca, u32 index)
{
	if (index & 1)
		return shca_obj_get(hca, SHCA_OBJ_CQ, index >> 1);
	return shca_obj_get(hca, SHCA_OBJ_QP, index >> 1) ?:
	       shca_obj_get(hca, SHCA_OBJ_SQ, index >> 1);
}

static inline void shca_uar_count(struct shca_uar *uar, enum shca_stat stat)
{
	this_cpu_inc(uar->base.obj.hca->stats[stat]);
}

/* uar.c */
extern const struct shca_class shca_uar_class;
shca_handler_fn shca_alloc_uar;

/* uar_map.c */
int shca_uar_map(struct shca_uar *uar, struct vm_area_struct *vma);

/* ring.c */
bool shca_doorbell_poll(struct shca_uar *uar, u64 now);
void shca_doorbell_sweep(struct work_struct *work);

/* poller.c */
int shca_pollers_init(void);
void shca_pollers_exit(void);
void shca_poller_init(struct shca_uar *uar);
void shca_poller_stop(struct shca_uar *uar);
void shca_poller_consider(struct shca_uar *uar);
void shca_poller_start(struct shca_uar *uar);

/* Returns whether a faulting store should open the UAR, even if the store could be trapped. */
static inline bool shca_poller_wants(const struct shca_uar *uar)
{
	return unlikely(shca_doorbell_mode == SHCA_DOORBELL_POLL ||
			test_bit(SHCA_POLLER_WANTED, &uar->poller.flags)) &&
	       !uar->is_checked && !READ_ONCE(uar->base.never_opens);
}

/* Counts a trapped send doorbell, to find out whether the doorbells form a stream. */
static inline void shca_poller_note_send(struct shca_uar *uar)
{
	u32 count = READ_ONCE(uar->poller.doorbells) + 1;

	WRITE_ONCE(uar->poller.doorbells, count);
	if (unlikely(!(count % SHCA_STREAM_DOORBELLS)))
		shca_poller_consider(uar);
}

/* A program that arms a CQ is about to sleep, so the poller should not spin a CPU for it. */
static inline void shca_poller_note_arm(struct shca_uar *uar)
{
	WRITE_ONCE(uar->poller.window_start, 0);
}

#endif /* SHCA_UAR_H */
