// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP's use of a congestion window: its packets in flight, its round-trip times, and how long it
 * waits for a reply.
 */
#include "diag/fault.h"
#include "qp/requester.h"

/*
 * Everything that follows a lost packet is sent in vain. So after a loss, a QP keeps at most
 * RECOVERY_PACKETS in flight, plus one for every RECOVERY_STEP packets that are acknowledged. If
 * most of a round trip is spent in queues, half as many packets keep the path just as busy.
 */
#define RECOVERY_PACKETS	128U
#define RECOVERY_STEP		4

/* The most packets of a READ response that are handled without restarting the ACK timer */
#define MAX_SKIPPED		15

/* How often one ACK timeout can be extended on a congested path */
#define MAX_BACKOFFS		3

/*
 * Looks up the congestion window for the destination of @wqe, which is the oldest WQE. Pass NULL
 * to leave the current window.
 */
void shca_pacing_choose(struct shca_qp *qp, const struct shca_wqe *wqe)
{
	struct shca_sender *sender = &qp->req.sender;
	struct shca_cwnd *cwnd = NULL;
	struct shca_path buffer;

	lockdep_assert_held(&qp->req.lock);

	/* Only the responder resources can answer the duplicates of requests that were queued. */
	if (wqe && sender->cwnd && qp->window.unacked)
		return;
	if (wqe && !qp->window.lent)
		cwnd = shca_port_cwnd(qp->port, shca_wqe_path(wqe, &buffer));
	if (cwnd == sender->cwnd)
		return;

	if (sender->cwnd)
		shca_cwnd_update(sender, 0);
	sender->cwnd = cwnd;
	memset(&qp->pacing, 0, sizeof(qp->pacing));
}

/* Returns the QP's own limit on packets in flight, which applies besides its congestion window. */
u32 shca_pacing_limit(const struct shca_qp *qp)
{
	if (!qp->pacing.recovery_packets)
		return U32_MAX;
	return qp->pacing.recovery_packets +
	       shca_psn_diff(qp->comp.psn, qp->pacing.lost_psn) / RECOVERY_STEP;
}

/*
 * Tells the congestion window what the QP has in flight. A QP whose reply is overdue counts no
 * packets, so that QPs whose peers are gone leave the window to the others.
 */
void shca_pacing_settle(struct shca_qp *qp)
{
	bool is_sending = shca_qp_is_sending(qp);
	u32 in_flight = 0;

	lockdep_assert_held(&qp->req.lock);

	if (is_sending && qp->req.wait == SHCA_WAIT_TURN)
		return;
	if (is_sending && shca_requester_awaits_reply(qp) && !qp->comp.has_timed_out)
		in_flight = shca_packets_in_flight(qp);
	shca_cwnd_update(&qp->req.sender, in_flight);
}

/* Times the burst that has just been sent. A retransmission makes any reply ambiguous. */
void shca_pacing_note_burst(struct shca_qp *qp, bool is_new)
{
	struct shca_pacing *pacing = &qp->pacing;

	if (!is_new) {
		pacing->timed_at = 0;
	} else if (!pacing->timed_at) {
		pacing->timed_at = ktime_get();
		pacing->timed_psn = qp->window.next.psn;
		pacing->timed_in_flight = shca_cwnd_in_flight(qp->req.sender.cwnd);
	}
}

/*
 * Returns whether one more packet from the middle of a READ response can leave the ACK timer and
 * the congestion window as they are. Updating those for each packet would cost as much as the
 * packet's data. The timer then expires up to a tick early, so it must be much longer than that.
 */
bool shca_pacing_skips_response(struct shca_qp *qp)
{
	struct shca_pacing *pacing = &qp->pacing;

	if (!qp->req.sender.cwnd || pacing->nr_skipped == MAX_SKIPPED ||
	    time_is_before_jiffies(pacing->timer_jiffies) || pacing->timer_ns < 8 * TICK_NSEC ||
	    shca_packets_in_flight(qp) <= 0)
		return false;

	pacing->nr_skipped++;
	return true;
}

/* Records a reply that the completer has taken, and which has acknowledged @acked packets. */
void shca_pacing_note_reply(struct shca_qp *qp, u32 acked)
{
	struct shca_cwnd *cwnd = qp->req.sender.cwnd;
	struct shca_pacing *pacing = &qp->pacing;

	shca_cwnd_note_reply(cwnd, acked + pacing->nr_skipped);
	pacing->nr_skipped = 0;
	if (pacing->timed_at && shca_psn_diff(qp->comp.psn, pacing->timed_psn) >= 0) {
		shca_cwnd_note_rtt(cwnd, ktime_us_delta(ktime_get(), pacing->timed_at),
				   pacing->timed_in_flight);
		pacing->timed_at = 0;
	}
	if (shca_pacing_limit(qp) > SHCA_MAX_CWND)
		pacing->recovery_packets = 0;
	shca_pacing_settle(qp);
}

/* Records that the oldest packet, or its reply, was lost. */
void shca_pacing_note_loss(struct shca_qp *qp)
{
	struct shca_cwnd *cwnd = qp->req.sender.cwnd;

	/* A loss that a fault rule has caused says nothing about the path. */
	if (!cwnd || shca_qp_has_packet_faults(qp))
		return;

	shca_cwnd_note_loss(cwnd);
	qp->pacing.lost_psn = qp->comp.psn;
	qp->pacing.recovery_packets = RECOVERY_PACKETS >> shca_cwnd_mostly_queues(cwnd);
}

/**
 * shca_pacing_timeout_ns() - choose the time for an ACK timer that is about to start
 * @qp: a QP that has a congestion window
 * @timeout: the QP's ACK timeout, which is not infinite
 *
 * Nothing reveals the loss of a last packet but a timeout. So a QP can retransmit early, as a
 * ConnectX does with adaptive retransmission. Each such wait is twice as long as the one before,
 * until the ACK timeout takes over. Early retransmissions spend no retries.
 *
 * Return: the time in nanoseconds.
 */
u64 shca_pacing_timeout_ns(struct shca_qp *qp, u64 timeout)
{
	const struct shca_sender *sender = &qp->req.sender;
	const struct shca_cwnd *cwnd = sender->cwnd;
	u64 early = shca_cwnd_early_timeout_ns(cwnd, timeout) << qp->comp.early_retries;
	struct shca_pacing *pacing = &qp->pacing;

	pacing->queue_end = READ_ONCE(cwnd->nr_acked) + shca_cwnd_in_flight(cwnd) -
			    READ_ONCE(sender->packets);
	pacing->timer_jiffies = jiffies;
	pacing->nr_backoffs = 0;
	pacing->is_early = early && early <= timeout / 2 && !qp->comp.has_timed_out &&
			   !shca_qp_has_packet_faults(qp);
	pacing->timer_ns = pacing->is_early ? early : timeout;
	return pacing->timer_ns;
}

/*
 * Extends an expired ACK timer and returns true, if the destination is still answering the packets
 * that were ahead of ours. Ours are then likely to be in a queue, which a retransmission would only
 * make longer. A destination that is silent gets no more time than the QP's attributes give it.
 */
bool shca_pacing_backs_off(struct shca_qp *qp)
{
	const struct shca_cwnd *cwnd = qp->req.sender.cwnd;
	struct shca_pacing *pacing = &qp->pacing;

	if (!cwnd || pacing->nr_backoffs == MAX_BACKOFFS ||
	    (s32)(pacing->queue_end - READ_ONCE(cwnd->nr_acked)) <= 0 ||
	    ktime_get() - READ_ONCE(cwnd->replied_at) > pacing->timer_ns)
		return false;

	shca_wait_for(qp, SHCA_WAIT_ACK, pacing->timer_ns << pacing->nr_backoffs++);
	return true;
}
