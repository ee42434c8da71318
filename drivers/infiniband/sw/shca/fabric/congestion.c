// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Congestion windows: whose turn it is to send, and how large a window is.
 */
#include <linux/math64.h>
#include <linux/minmax.h>

#include "core/workqueue.h"
#include "fabric/congestion.h"

/* The longest time that packets should spend in queues: a quarter of the usual ACK timeout */
#define TARGET_DELAY_US		(32 * USEC_PER_MSEC)
/* A window is aged at this interval, or every two round trips if that is longer. */
#define MIN_AGING_US		(4 * TARGET_DELAY_US)
/* The most intervals that an epoch lasts */
#define MAX_AGE			8
/* Longer round trips count as this long, so that one user cannot slow the aging down further. */
#define MAX_RTT_US		((s64)USEC_PER_SEC / 2)
/* After this time without a reply, an empty window starts afresh. */
#define IDLE_MS			1000
/* For this long after a loss, the path is taken to be lossy. */
#define LOSSY_MS		10000
/* An early retransmission waits for this long beyond two round trips, to allow for scheduling. */
#define JITTER_US		2000

/* Replaces the number of packets that the window counts for @sender. */
static void count(struct shca_sender *sender, u32 packets)
{
	struct shca_cwnd *cwnd = sender->cwnd;
	u32 *before = &cwnd->in_flight[sender->epoch % 2], *now = &cwnd->in_flight[cwnd->epoch % 2];

	lockdep_assert_held(&cwnd->lock);

	if (cwnd->epoch - sender->epoch < 2)
		WRITE_ONCE(*before, *before - sender->packets);
	WRITE_ONCE(*now, *now + packets);
	WRITE_ONCE(sender->packets, packets);
	sender->epoch = cwnd->epoch;
}

/* One burst or READ takes at most half of the window, so that the next can be on its way too. */
static u32 share_of(struct shca_cwnd *cwnd, u32 wanted)
{
	cwnd->was_full |= wanted > cwnd->size / 2;
	return min(wanted, cwnd->size / 2);
}

static bool has_space(const struct shca_cwnd *cwnd, u32 packets)
{
	return shca_cwnd_in_flight(cwnd) + packets <= cwnd->size;
}

static void give_turn(struct shca_sender *sender, u32 packets)
{
	list_del(&sender->entry);
	count(sender, packets);
	sender->has_turn = true;
	WRITE_ONCE(sender->is_waiting, false);
	sender->wake(sender);
}

static void wake_waiters(struct shca_cwnd *cwnd)
{
	struct shca_sender *sender, *next;

	list_for_each_entry_safe(sender, next, &cwnd->waiters, entry) {
		u32 packets = share_of(cwnd, sender->wanted);

		if (!has_space(cwnd, packets))
			return;
		give_turn(sender, packets);
	}
}

static u32 aging_us(const struct shca_cwnd *cwnd)
{
	return max_t(u32, MIN_AGING_US, 2 * cwnd->srtt_us);
}

static void age_later(struct shca_cwnd *cwnd)
{
	queue_delayed_work(shca_wq, &cwnd->aging, usecs_to_jiffies(aging_us(cwnd)));
}

/* Forgets the packets of the senders that have had no reply since the last epoch began. */
static void start_epoch(struct shca_cwnd *cwnd)
{
	cwnd->epoch++;
	WRITE_ONCE(cwnd->in_flight[cwnd->epoch % 2], 0);
	cwnd->epoch_end = cwnd->nr_acked + shca_cwnd_in_flight(cwnd);
	cwnd->age = 0;
}

/* An epoch goes on while the destination is still answering the packets that preceded it. */
static void shca_cwnd_age(struct work_struct *work)
{
	struct shca_cwnd *cwnd = container_of(work, struct shca_cwnd, aging.work);
	struct shca_sender *sender, *next;
	bool is_silent;

	spin_lock(&cwnd->lock);
	is_silent = ktime_us_delta(ktime_get(), cwnd->replied_at) > aging_us(cwnd);
	if (is_silent || (s32)(cwnd->nr_acked - cwnd->epoch_end) >= 0 || ++cwnd->age == MAX_AGE)
		start_epoch(cwnd);
	if (is_silent)
		list_for_each_entry_safe(sender, next, &cwnd->waiters, entry)
			give_turn(sender, 1);
	wake_waiters(cwnd);
	if (!list_empty(&cwnd->waiters))
		age_later(cwnd);
	spin_unlock(&cwnd->lock);
}

/* Counts @packets more for @sender and returns true, if they fit and nobody waits before them. */
static bool admit(struct shca_sender *sender, u32 packets)
{
	struct shca_cwnd *cwnd = sender->cwnd;

	if (list_empty(&cwnd->waiters) && has_space(cwnd, packets)) {
		count(sender, sender->packets + packets);
		return true;
	}
	cwnd->was_full = true;
	age_later(cwnd);
	return false;
}

/**
 * shca_cwnd_take_turn() - ask to send, for a sender that has nothing in flight
 * @sender: the sender
 * @wanted: how many packets the sender wants to send
 *
 * Return: how many packets the sender may send. If 0, the sender must ask again when it is woken.
 */
u32 shca_cwnd_take_turn(struct shca_sender *sender, u32 wanted)
{
	struct shca_cwnd *cwnd = sender->cwnd;
	u32 packets;

	spin_lock(&cwnd->lock);
	if (sender->has_turn || sender->is_waiting) {
		packets = sender->has_turn ? min(wanted, sender->packets) : 0;
		sender->has_turn = false;
		goto out;
	}

	count(sender, 0);
	wake_waiters(cwnd);
	if (!shca_cwnd_in_flight(cwnd) && ktime_ms_delta(ktime_get(), cwnd->replied_at) > IDLE_MS) {
		cwnd->size = SHCA_INITIAL_CWND;
		WRITE_ONCE(cwnd->min_rtt_us, U32_MAX);
		cwnd->grown_at = 0;
		cwnd->shrunk_at = 0;
	}
	packets = share_of(cwnd, wanted);
	if (!admit(sender, packets)) {
		list_add_tail(&sender->entry, &cwnd->waiters);
		sender->wanted = wanted;
		WRITE_ONCE(sender->is_waiting, true);
		packets = 0;
	}
out:
	spin_unlock(&cwnd->lock);
	return packets;
}

/**
 * shca_cwnd_extend() - ask to send more, for a sender that has packets in flight
 * @sender: the sender
 * @in_flight: how many packets the sender has in flight
 * @wanted: how many packets the sender wants to add
 * @may_split: the sender can also use fewer packets than @wanted
 *
 * Return: how many packets the sender may add. If 0, the sender asks again after its next reply.
 */
u32 shca_cwnd_extend(struct shca_sender *sender, u32 in_flight, u32 wanted, bool may_split)
{
	struct shca_cwnd *cwnd = sender->cwnd;
	u32 packets;

	spin_lock(&cwnd->lock);
	count(sender, in_flight);
	packets = may_split ? share_of(cwnd, wanted) : wanted;
	if (!admit(sender, packets))
		packets = 0;
	spin_unlock(&cwnd->lock);
	return packets;
}

/* Records how many packets @sender has in flight. The sender gives up any wait or turn. */
void shca_cwnd_update(struct shca_sender *sender, u32 in_flight)
{
	struct shca_cwnd *cwnd = sender->cwnd;

	spin_lock(&cwnd->lock);
	if (sender->is_waiting)
		list_del(&sender->entry);
	WRITE_ONCE(sender->is_waiting, false);
	sender->has_turn = false;
	/* Packets that have stopped counting do not count again because their QP has run. */
	if (in_flight != sender->packets)
		count(sender, in_flight);
	wake_waiters(cwnd);
	spin_unlock(&cwnd->lock);
}

/* Records a reply from the destination, which has acknowledged @acked more packets. */
void shca_cwnd_note_reply(struct shca_cwnd *cwnd, u32 acked)
{
	spin_lock(&cwnd->lock);
	WRITE_ONCE(cwnd->nr_acked, cwnd->nr_acked + acked);
	WRITE_ONCE(cwnd->replied_at, ktime_get());
	spin_unlock(&cwnd->lock);
}

static bool is_a_round_trip_ago(const struct shca_cwnd *cwnd, ktime_t time)
{
	return ktime_us_delta(ktime_get(), time) > cwnd->srtt_us;
}

/* Makes the window smaller. It never goes below @floor this way, and it never grows. */
static void shrink(struct shca_cwnd *cwnd, u32 size, u32 floor)
{
	cwnd->size = min(cwnd->size, max(size, floor));
	cwnd->shrunk_at = ktime_get();
}

/**
 * shca_cwnd_note_rtt() - adapt the window to a round-trip time
 * @cwnd: the window
 * @sample_us: the time from the sending of a burst to the acknowledgment of its last packet
 * @in_flight: how many packets the window had in flight when that burst had been sent
 */
void shca_cwnd_note_rtt(struct shca_cwnd *cwnd, s64 sample_us, u32 in_flight)
{
	u32 rtt_us = min(sample_us, MAX_RTT_US), steady_us, target_us;

	spin_lock(&cwnd->lock);
	/* A single slow round trip only shows that one end has waited for a CPU. */
	steady_us = min(rtt_us, cwnd->rtt_us);
	cwnd->rtt_us = rtt_us;
	/* The first round trip after a fresh start replaces the older ones. */
	WRITE_ONCE(cwnd->srtt_us,
		   cwnd->min_rtt_us == U32_MAX ? rtt_us : (3 * cwnd->srtt_us + rtt_us) / 4);
	WRITE_ONCE(cwnd->min_rtt_us, min(cwnd->min_rtt_us, rtt_us));
	target_us = cwnd->min_rtt_us + TARGET_DELAY_US;

	if (steady_us > target_us) {
		/* If the smallest window meets such a delay, the path itself has become longer. */
		if (cwnd->size == SHCA_MIN_CWND && in_flight <= SHCA_MIN_CWND)
			WRITE_ONCE(cwnd->min_rtt_us, steady_us);
		/* The path carried @in_flight packets in that time, which gives its rate. */
		shrink(cwnd, div_u64((u64)in_flight * target_us, steady_us), SHCA_MIN_CWND);
	} else if (rtt_us <= target_us && cwnd->was_full &&
		   is_a_round_trip_ago(cwnd, max(cwnd->grown_at, cwnd->shrunk_at))) {
		cwnd->size = min(cwnd->size + cwnd->size / 4, SHCA_MAX_CWND);
		cwnd->grown_at = ktime_get();
		cwnd->was_full = false;
	}
	spin_unlock(&cwnd->lock);
}

/* All signs of congestion within one round trip have the same cause, so they count once. */
static void back_off(struct shca_cwnd *cwnd, u32 floor)
{
	if (is_a_round_trip_ago(cwnd, cwnd->shrunk_at))
		shrink(cwnd, cwnd->size * 3 / 4, floor);
}

/* Records a lost packet. A path can lose packets at random, so losses leave a useful window. */
void shca_cwnd_note_loss(struct shca_cwnd *cwnd)
{
	spin_lock(&cwnd->lock);
	WRITE_ONCE(cwnd->lost_at, ktime_get());
	back_off(cwnd, SHCA_INITIAL_CWND);
	spin_unlock(&cwnd->lock);
}

/*
 * Records a reply after an early retransmission. That may have been needless, so the window keeps
 * its size. But early retransmissions hide losses, so the path must count as lossy.
 */
void shca_cwnd_stay_lossy(struct shca_cwnd *cwnd)
{
	spin_lock(&cwnd->lock);
	WRITE_ONCE(cwnd->lost_at, ktime_get());
	spin_unlock(&cwnd->lock);
}

/* Records that a switch or a router on the path has marked a packet with ECN. */
void shca_cwnd_note_congestion(struct shca_cwnd *cwnd)
{
	spin_lock(&cwnd->lock);
	back_off(cwnd, SHCA_MIN_CWND);
	spin_unlock(&cwnd->lock);
}

static bool is_recent(ktime_t time, s64 ms)
{
	return time && ktime_ms_delta(ktime_get(), time) <= ms;
}

/*
 * Returns the time after which a reply is overdue for a QP with the ACK timeout @timeout_ns, or 0
 * if the QP must wait for that timeout. On a path that has lost nothing, packets can be in queues,
 * so only a QP whose timeout is very long retransmits early, and only if the destination is alive.
 */
u64 shca_cwnd_early_timeout_ns(const struct shca_cwnd *cwnd, u64 timeout_ns)
{
	u64 ns = (2ULL * READ_ONCE(cwnd->srtt_us) + JITTER_US) * NSEC_PER_USEC;

	if (is_recent(READ_ONCE(cwnd->lost_at), LOSSY_MS))
		return ns;
	if (!is_recent(READ_ONCE(cwnd->replied_at), IDLE_MS))
		return 0;

	ns = max3(2 * ns, (u64)MIN_AGING_US * NSEC_PER_USEC, timeout_ns / 16);
	return ns <= timeout_ns / 8 ? ns : 0;
}

/* Initializes a zeroed array of SHCA_NUM_CWNDS windows. */
void shca_cwnds_init(struct shca_cwnd *cwnds)
{
	struct shca_cwnd *cwnd;

	for (cwnd = cwnds; cwnd < cwnds + SHCA_NUM_CWNDS; cwnd++) {
		spin_lock_init(&cwnd->lock);
		INIT_LIST_HEAD(&cwnd->waiters);
		INIT_DELAYED_WORK(&cwnd->aging, shca_cwnd_age);
		cwnd->size = SHCA_INITIAL_CWND;
		cwnd->min_rtt_us = U32_MAX;
	}
}

/* Stops the work of an array of windows that have no senders left. */
void shca_cwnds_exit(struct shca_cwnd *cwnds)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_CWNDS; i++)
		cancel_delayed_work_sync(&cwnds[i].aging);
}
