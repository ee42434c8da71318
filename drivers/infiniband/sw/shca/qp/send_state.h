/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of a QP's sending half. The requester's lock guards all of it.
 */
#ifndef SHCA_SEND_STATE_H
#define SHCA_SEND_STATE_H

#include <linux/hrtimer.h>

#include "fabric/link.h"
#include "mem/mkey.h"

/*
 * What a requester waits for. In SHCA_WAIT_ACK and the values after it, the oldest WQE may have
 * reached the remote QP.
 */
enum shca_wait {
	SHCA_WAIT_NONE,
	SHCA_WAIT_DELAY,	/* an injected delay, or the time by which WQEs run late */
	SHCA_WAIT_TURN,		/* the QP's turn in a congestion window that is full */
	SHCA_WAIT_LINK,		/* a link that is congested */
	SHCA_WAIT_RNR,		/* the time that an RNR NAK has asked for */
	SHCA_WAIT_ACK,		/* a reply, until the ACK timeout */
	SHCA_WAIT_PAGE,		/* a page of an on-demand region */
	SHCA_WAIT_FOREVER,	/* a reply, on a QP whose ACK timeout is infinite */
};

/**
 * struct shca_position - a packet boundary in a send queue
 * @psn: the PSN of the packet that begins at the boundary
 * @sent: how many bytes of the packet's WQE come before the boundary
 * @head: the WQEBB at which the packet's WQE begins
 */
struct shca_position {
	u32 psn;
	u32 sent;
	u16 head;
};

/**
 * struct shca_requester - turns WQEs into bursts
 * @lock: whoever holds this lock runs the sending half
 * @timer: ends @wait, or in ERR triggers the next poll for receives. It only schedules the QP.
 * @barrier: postpones an ACK timeout until the fabric has delivered the packets that it holds
 * @sender: the QP's use of the congestion window for its destination
 * @accessor: identifies the requester when it accesses memory through a key
 * @serial: counts the WQEs, so that a DC target can tell a new WQE from a retransmission
 * @wait: an enum shca_wait
 * @peer_has_recv: the responder has announced a new receive since its latest RNR NAK
 * @log_burst: log2 of the size limit of the oldest unacknowledged burst, or 0 if there is none. A
 *	retransmission keeps this limit.
 * @may_have_run: an earlier transmission of the oldest burst may have been executed, or may still
 *	be executed
 * @announces_drain: the QP raises SQ_DRAINED when the current drain ends
 */
struct shca_requester {
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	struct hrtimer timer;
	struct shca_barrier barrier;
	struct shca_sender sender;
	struct shca_accessor accessor;

	/* A reset clears all members from here on. */
	u64 serial;
	u8 wait;
	bool peer_has_recv;
	u8 log_burst;
	bool may_have_run;
	bool announces_drain;
};

/**
 * struct shca_completer - turns replies into completions, and counts retries
 * @psn: the PSN of the oldest packet that has not been acknowledged
 * @acked: how many bytes of the oldest WQE have been acknowledged
 * @fired_rule: the fault rule that has fired for the last WQE of @matched_wqebbs, or 0
 * @matched_wqebbs: WQEBBs after the send queue's head on which the fault rules have been tried
 * @reason: the syndrome of the latest WQE that failed
 * @forced_status: the CQE status that a fault rule has chosen for the WQE that it fails
 * @fails_afterwards: that WQE is executed before it fails
 * @retries: retries for ACK timeouts and sequence errors since @psn last advanced, or since the
 *	latest RNR NAK
 * @early_retries: retransmissions before the first ACK timeout since @psn last advanced
 * @rnr_naks: RNR NAKs since @psn last advanced; stops growing at EAGER_RNR_RETRIES
 * @has_timed_out: one of @retries was for an ACK timeout
 * @went_back: a sequence error has caused a retransmission since @psn last advanced
 */
struct shca_completer {
	u32 psn;
	u32 acked;
	u32 fired_rule;
	u16 matched_wqebbs;
	u16 reason;
	u8 forced_status;
	bool fails_afterwards;
	u8 retries;
	u8 early_retries;
	u8 rnr_naks;
	bool has_timed_out;
	bool went_back;
};

/**
 * struct shca_send_window - the packets that have been sent and not acknowledged
 * @next: where the next new burst begins. A retransmission moves this back.
 * @unacked: how many PSNs, from the oldest unacknowledged PSN on, have been sent at least once
 * @lent: the responder resources that the QP has lent to its peer while late WQEs overlap, or NULL
 * @nr_reads: how many READs and atomics lie between the oldest packet and @next
 * @is_enabled: the oldest burst has no reply yet, and more bursts may follow before its reply
 * @is_full: nothing more is sent until the next reply
 * @was_resent: one of the @unacked packets may exist more than once
 * @can_collect: a reply waits in @lent
 */
struct shca_send_window {
	struct shca_position next;
	u32 unacked;
	struct shca_resources *lent;
	u8 nr_reads;
	bool is_enabled;
	bool is_full;
	bool was_resent;
	bool can_collect;
};

/**
 * struct shca_pacing - what a QP with a congestion window has learned about its path
 * @timed_at: when the burst that is being timed was sent, or 0 if no burst is being timed
 * @timer_ns: the time for which the running ACK timer was started
 * @timer_jiffies: when the running ACK timer was started
 * @timed_psn: the PSN after the burst that is being timed
 * @timed_in_flight: how many packets the congestion window had in flight at @timed_at
 * @lost_psn: the PSN of the latest packet that was lost, if @recovery_packets is not 0
 * @queue_end: the congestion window's count of acknowledged packets at which all packets that were
 *	ahead of this QP's, when its ACK timer started, will have left the path
 * @nr_skipped: how many response packets the congestion window has not been told about
 * @nr_backoffs: how often the running ACK timer has been extended
 * @is_early: the ACK timer runs for an early retransmission
 * @recovery_packets: how many packets the QP allowed in flight right after the loss, or 0 if it has
 *	recovered
 */
struct shca_pacing {
	ktime_t timed_at;
	u64 timer_ns;
	unsigned long timer_jiffies;
	u32 timed_psn;
	u32 timed_in_flight;
	u32 lost_psn;
	u32 queue_end;
	u8 nr_skipped;
	u8 nr_backoffs;
	bool is_early;
	u8 recovery_packets;
};

/**
 * struct shca_deferral - which WQEs must wait before they start
 * @next_late: the requester's serial number from which on the next WQEs run late
 * @steps: how many more WQEs a stepped QP may run
 * @delayed_wqebbs: WQEBBs after the send queue's head whose delay has already started
 * @nr_late: how often WQEs have run late; stops growing at the last of the QP's first late runs
 */
struct shca_deferral {
	u64 next_late;
	u32 steps;
	u16 delayed_wqebbs;
	u8 nr_late;
};

/**
 * struct shca_flush - the flushing that is left to do
 * @poll_us: in ERR, the interval at which the QP polls for new receives
 * @wqebbs: WQEBBs after the send queue's head that must be flushed, whatever the QP's state
 * @scans_recvs: the QP is in ERR, and keeps the scan of receive doorbell records running
 */
struct shca_flush {
	u32 poll_us;
	u16 wqebbs;
	bool scans_recvs;
};

/**
 * struct shca_streams - the streams of a DC initiator, which fail separately
 * @log_concurrent: log2 of the number of streams that may run at once; only a query reads it
 * @log_errored: log2 of the number of failed streams at which the whole QP fails
 * @nr_failed: the number of entries in @failed
 * @failed: the IDs of the streams that have failed, and have not been reset since
 */
struct shca_streams {
	u8 log_concurrent;
	u8 log_errored;
	u8 nr_failed;
	u16 failed[BIT(SHCA_LOG_MAX_STREAMS)];
};

#endif /* SHCA_SEND_STATE_H */
