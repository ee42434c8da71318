// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send window: which bursts a requester sends before the oldest is acknowledged.
 */
#include "diag/fault.h"
#include "qp/requester.h"

/*
 * Without a congestion window, the packets in flight are limited only so that their PSNs cannot be
 * mistaken for duplicates, and their length fits 32 bits.
 */
#define MAX_IN_FLIGHT		((u32)BIT(SHCA_LOG_MAX_MESSAGE - SHCA_LOG_MAX_MTU))

/*
 * After a timeout or an RNR NAK, a single burst tests whether the peer accepts packets again.
 * Flushes and the flags of libshca apply to the oldest WQE, so they also need one WQE at a time.
 */
bool shca_window_may_extend(const struct shca_qp *qp)
{
	return !shca_is_probing(qp) && !qp->comp.rnr_naks && !qp->flush.wqebbs &&
	       !qp->flags && !shca_port_is_congested(qp->port, qp->qp_type);
}

/* Whether @wqe may start, or go on, while earlier packets are unacknowledged */
static bool may_follow(const struct shca_qp *qp, const struct shca_wqe *wqe)
{
	u8 fence = shca_wqe_fence(wqe), nr_reads = qp->window.nr_reads;

	if (wqe->kind->is_local)
		return false;
	/* A card needs one responder resource for a READ of any length, so we must not use two. */
	if (wqe->at.sent)
		return !wqe->kind->scatters;
	if (fence == MLX5_FENCE_MODE_STRONG_ORDERING ||
	    (fence >= MLX5_FENCE_MODE_FENCE && nr_reads))
		return false;
	return !wqe->kind->scatters || nr_reads < BIT(qp->attr.log_sra_max);
}

/* How many packets from the start of @wqe's next burst on have been sent before */
static u32 sent_before(const struct shca_qp *qp, const struct shca_wqe *wqe)
{
	return qp->window.unacked - shca_psn_diff(wqe->at.psn, qp->comp.psn);
}

/* Whether the next burst of @wqe repeats a READ or an atomic */
static bool repeats_read(const struct shca_qp *qp, const struct shca_wqe *wqe)
{
	return wqe->kind->scatters && sent_before(qp, wqe);
}

/*
 * Returns how many packets the next burst of @wqe has if the congestion window allows it. A
 * repeated READ ends where its first request ended, because the responder recognizes a duplicate
 * only within one request. A DC target has no responder resources to answer a long READ from.
 */
static u32 packets_wanted(const struct shca_qp *qp, const struct shca_wqe *wqe)
{
	u32 rest = shca_packets(wqe->length - wqe->at.sent, qp->attr.log_mtu);

	if (shca_is_probing(qp))
		return 1;
	if (repeats_read(qp, wqe))
		return min(rest, sent_before(qp, wqe));
	if (!wqe->kind->scatters || qp->qp_type == SHCA_DC || shca_qp_has_packet_faults(qp))
		return min_t(u32, rest, BIT(shca_log_burst(qp) - qp->attr.log_mtu));
	return min3(rest, shca_pacing_limit(qp), MAX_IN_FLIGHT);
}

/* Sends the next @packets of the WQE. Returns false if the WQE has failed or must wait. */
static noinline_for_stack bool send_packets(struct shca_send *send, u32 packets)
{
	struct shca_gather gather __uninitialized;
	const struct shca_wqe *wqe = &send->wqe;
	struct shca_qp *qp = send->qp;
	u32 length = min(wqe->length - wqe->at.sent, packets << qp->attr.log_mtu);
	bool is_new = !sent_before(qp, wqe), is_oldest = wqe->at.psn == qp->comp.psn, is_on_its_way;
	struct shca_reply reply = { .bounce = send->bounce };
	struct shca_burst burst = {};

	if (shca_load_burst(send, length, &burst, &gather))
		return false;

	if (qp->window.lent)
		is_on_its_way = shca_overlap_xmit(qp, &burst, &reply);
	else
		is_on_its_way = shca_port_queue(qp->port, &burst);
	shca_gather_release(&gather);

	/* The bytes of a READ are charged to the budget that handles its response. */
	send->cost = max_t(u32, burst.length, SHCA_STEP_COST);
	if (is_oldest)
		shca_window_begin(qp);
	shca_window_note(send, length);
	/* Nothing follows on a DC initiator, whose next WQE may have another target. */
	WRITE_ONCE(qp->window.is_enabled, is_on_its_way && qp->qp_type != SHCA_DC);
	if (qp->req.sender.cwnd)
		shca_pacing_note_burst(qp, is_new);
	if (is_oldest)
		shca_await_reply(qp);
	if (qp->window.lent)
		shca_overlap_take(send, &reply);
	return true;
}

/*
 * Sends the oldest burst, whose reply will come later. A retry after a timeout or an RNR NAK does
 * not wait for a turn, so that the QP fails in the time that its attributes ask for.
 */
void shca_window_start(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	u32 packets = packets_wanted(qp, &send->wqe), allowed = packets;

	if (qp->req.sender.cwnd && !shca_is_probing(qp) && !qp->comp.rnr_naks)
		allowed = shca_cwnd_take_turn(&qp->req.sender, packets);

	if (!allowed)
		WRITE_ONCE(qp->req.wait, SHCA_WAIT_TURN);
	else if (!send_packets(send, repeats_read(qp, &send->wqe) ? packets : allowed))
		shca_finish_wqe(send, send->why.syndrome);
}

/* Sends one more burst, or marks the window full. A bad WQE fails only when it is the oldest. */
void shca_window_extend(struct shca_send *send, u16 posted)
{
	const struct shca_wqe *wqe = &send->wqe;
	struct shca_qp *qp = send->qp;
	u32 packets, in_flight = shca_packets_in_flight(qp);

	send->cost = 0;
	WRITE_ONCE(qp->window.is_full, true);
	/* On a link that delivers or under a delay, only the WQEs that have waited overlap. */
	if (qp->window.lent || shca_device_delay(qp))
		posted = min(posted, qp->deferral.delayed_wqebbs);
	if (!shca_window_may_extend(qp) || posted <= shca_wqebbs_in_flight(qp) ||
	    shca_wqe_fetch(qp, qp->window.next, posted - shca_wqebbs_in_flight(qp), &send->wqe,
			   &send->why) ||
	    !may_follow(qp, wqe) ||
	    (shca_faults_may_apply(qp) &&
	     shca_wqe_has_fault(wqe, wqe->at.sent || sent_before(qp, wqe))))
		return;

	packets = packets_wanted(qp, wqe);
	if (in_flight + packets > min(shca_pacing_limit(qp), MAX_IN_FLIGHT))
		return;
	if (qp->req.sender.cwnd)
		packets = shca_cwnd_extend(&qp->req.sender, in_flight, packets,
					   !repeats_read(qp, wqe));
	if (packets)
		send_packets(send, packets);
}
