/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Congestion windows, which the QPs of a port share on a link that queues.
 */
#ifndef SHCA_CONGESTION_H
#define SHCA_CONGESTION_H

#include <linux/ktime.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/**
 * DOC: Congestion
 *
 * A lossless path queues packets instead of dropping them. If every QP could fill that queue on
 * its own, the packets at its end would wait for longer than an ACK timeout. So all QPs of a port
 * that send to the same destination share one *congestion window*, which limits their
 * unacknowledged packets. A READ counts with the packets of its response. A QP that has nothing in
 * flight and finds the window full waits for its turn, and its ACK timer does not run meanwhile.
 *
 * The window grows while it is full and packets spend less than 32 ms in queues. It shrinks when
 * they spend longer, when a packet is lost, and when the destination reports congestion.
 *
 * QPs that get no reply must not stall the others. So packets stop counting after a time, even if
 * they are never acknowledged. If the destination does not answer at all, each waiting QP gets to
 * send one packet, and then runs out of retries in its usual time.
 */

/* The sizes of a congestion window, in packets */
#define SHCA_MIN_CWND		32U
#define SHCA_INITIAL_CWND	256U
#define SHCA_MAX_CWND		2048U

/* The number of windows of a port. Destinations with the same hash share a window. */
#define SHCA_NUM_CWNDS		32

/**
 * struct shca_cwnd - a congestion window
 * @lock: guards the other members
 * @waiters: the senders that wait for their turn, oldest first
 * @aging: the work that starts new epochs, queued whenever the window has refused a sender
 * @size: how many packets may be in flight
 * @in_flight: the packets in flight that were counted in the latest even and odd epochs
 * @epoch: the number of the current epoch
 * @epoch_end: the value of @nr_acked at which the packets from before this epoch have left
 * @age: how often @aging has run in this epoch
 * @nr_acked: counts the packets that have been acknowledged
 * @rtt_us: the latest round-trip time
 * @srtt_us: the smoothed round-trip time, or 0 if none has been measured
 * @min_rtt_us: the round-trip time of the path without queueing
 * @replied_at: when the latest reply arrived
 * @grown_at: when @size last grew
 * @shrunk_at: when @size last shrank
 * @lost_at: when the latest loss was noticed, or 0 if there has been none
 * @was_full: @size has held a sender back since @grown_at
 */
struct shca_cwnd {
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	struct list_head waiters;
	struct delayed_work aging;
	u32 size;
	u32 in_flight[2];
	u32 epoch;
	u32 epoch_end;
	u32 age;
	u32 nr_acked;
	u32 rtt_us;
	u32 srtt_us;
	u32 min_rtt_us;
	ktime_t replied_at;
	ktime_t grown_at;
	ktime_t shrunk_at;
	ktime_t lost_at;
	bool was_full;
};

/**
 * struct shca_sender - one QP's use of a congestion window
 * @wake: called when the sender's turn has come. It must not sleep.
 * @cwnd: the window, or NULL if the link does not queue the QP's packets. Only the QP changes it.
 * @entry: in the waiters of @cwnd, if @is_waiting
 * @packets: how many packets the window counts for this sender, or keeps free for its turn
 * @epoch: the epoch in which @packets was counted
 * @wanted: how many packets the sender waits to send
 * @is_waiting: the sender waits for its turn
 * @has_turn: the sender has been woken, and has not used its turn yet
 */
struct shca_sender {
	void (*wake)(struct shca_sender *sender);
	struct shca_cwnd *cwnd;
	struct list_head entry;
	u32 packets;
	u32 epoch;
	u32 wanted;
	bool is_waiting;
	bool has_turn;
};

void shca_cwnds_init(struct shca_cwnd *cwnds);
void shca_cwnds_exit(struct shca_cwnd *cwnds);
u32 shca_cwnd_take_turn(struct shca_sender *sender, u32 wanted);
u32 shca_cwnd_extend(struct shca_sender *sender, u32 in_flight, u32 wanted, bool may_split);
void shca_cwnd_update(struct shca_sender *sender, u32 in_flight);
void shca_cwnd_note_reply(struct shca_cwnd *cwnd, u32 acked);
void shca_cwnd_note_rtt(struct shca_cwnd *cwnd, s64 sample_us, u32 in_flight);
void shca_cwnd_note_loss(struct shca_cwnd *cwnd);
void shca_cwnd_stay_lossy(struct shca_cwnd *cwnd);
void shca_cwnd_note_congestion(struct shca_cwnd *cwnd);
u64 shca_cwnd_early_timeout_ns(const struct shca_cwnd *cwnd, u64 timeout_ns);

/* The packets that all senders of the window have in flight. Exact only under the lock. */
static inline u32 shca_cwnd_in_flight(const struct shca_cwnd *cwnd)
{
	return READ_ONCE(cwnd->in_flight[0]) + READ_ONCE(cwnd->in_flight[1]);
}

/* Whether packets spend more than half of a round trip in queues */
static inline bool shca_cwnd_mostly_queues(const struct shca_cwnd *cwnd)
{
	return READ_ONCE(cwnd->srtt_us) / 2 > READ_ONCE(cwnd->min_rtt_us);
}

#endif /* SHCA_CONGESTION_H */
