// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The completer: the one state machine for every ACK, NAK, response and timeout.
 *
 * It does not matter to the completer whether a reply has come back inside the call that sent the
 * request, or later from a link that queues.
 */
#include "diag/fault.h"
#include "mem/key_history.h"
#include "qp/check.h"
#include "qp/requester.h"

#define RNR_RETRY_FOREVER	7

/*
 * The time in an RNR NAK is a minimum. After this many NAKs in a row we wait at least
 * BACKOFF_RNR_US, so that a responder without receives does not cost a whole CPU.
 */
#define EAGER_RNR_RETRIES	8
#define BACKOFF_RNR_US		500U

/*
 * The specification's table of RNR timer codes. From code 2 on, the delay grows in turn by half
 * and by a third. Code 0 is the longest, and stands for 32.
 */
static u32 rnr_delay_us(u8 code)
{
	if (code == 1)
		return 10;
	code = code ?: 32;
	return (code & 1 ? 30 : 20) << (code / 2 - 1);
}

/* Starts a wait of @ns, at whose end the oldest burst is sent again. */
void shca_wait_for(struct shca_qp *qp, enum shca_wait wait, u64 ns)
{
	WRITE_ONCE(qp->req.wait, wait);
	WRITE_ONCE(qp->req.peer_has_recv, false);
	/* An RNR NAK refuses only one copy of the request. Another copy may still be executed. */
	WRITE_ONCE(qp->req.may_have_run, wait != SHCA_WAIT_RNR || qp->window.was_resent);
	shca_barrier_cancel(&qp->req.barrier);
	if (wait != SHCA_WAIT_FOREVER)
		hrtimer_start(&qp->req.timer, ns, HRTIMER_MODE_REL);
}

/* Starts the ACK timer, or starts it again. */
void shca_await_reply(struct shca_qp *qp)
{
	u64 timeout = shca_ack_timeout_ns(qp);

	if (qp->req.sender.cwnd && timeout)
		timeout = shca_pacing_timeout_ns(qp, timeout);
	shca_wait_for(qp, timeout ? SHCA_WAIT_ACK : SHCA_WAIT_FOREVER, timeout);
}

/* Clears the retransmission state of the oldest burst, which will not be sent again. */
static void forget_burst(struct shca_qp *qp)
{
	qp->req.log_burst = 0;
	WRITE_ONCE(qp->req.may_have_run, false);
}

/* Removes the oldest WQE from the send queue. Returns false if its CQE was lost. */
__always_inline bool shca_complete_send(struct shca_qp *qp, const struct shca_wqe *wqe,
					enum shca_syndrome syndrome)
{
	struct shca_deferral *deferral = &qp->deferral;

	lockdep_assert_held(&qp->req.lock);

	if (unlikely(qp->check))
		shca_check_retire(qp, wqe->wqebbs);
	shca_retire_wqe(qp, wqe->wqebbs);
	WRITE_ONCE(qp->comp.acked, 0);
	WRITE_ONCE(qp->flush.wqebbs, max(qp->flush.wqebbs - wqe->wqebbs, 0));
	deferral->delayed_wqebbs = max(deferral->delayed_wqebbs - wqe->wqebbs, 0);
	if (unlikely(qp->comp.matched_wqebbs))
		qp->comp.matched_wqebbs = max(qp->comp.matched_wqebbs - wqe->wqebbs, 0);
	if (deferral->steps && syndrome != SHCA_SYND_FLUSHED)
		WRITE_ONCE(deferral->steps, deferral->steps - 1);
	if (syndrome > SHCA_SYND_FLUSHED)
		qp->comp.reason = syndrome;
	forget_burst(qp);

	shca_qp_publish_requester(qp);
	if (!syndrome && !shca_wqe_is_signalled(wqe) && !qp->rendezvous)
		return true;
	return shca_write_send_cqe(qp, wqe, syndrome);
}

static void stop_sending(struct shca_qp *qp)
{
	spin_lock(&qp->resp.lock);
	WRITE_ONCE(qp->resp.has_failed, true);
	if (qp->state != MLX5_QP_STATE_ERR)
		shca_qp_set_state(qp, shca_is_reliable(qp->qp_type) ? MLX5_QP_STATE_ERR :
								      MLX5_QP_STATE_SQER);
	spin_unlock(&qp->resp.lock);
}

static void fail_wqe(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	u32 peer = 0;

	/* Only the transport's errors involve a peer. After any other error, the WQE may be bad. */
	if (send->why.syndrome >= SHCA_SYND_RETRY_EXCEEDED &&
	    send->why.syndrome <= SHCA_SYND_BAD_RESPONSE)
		peer = shca_wqe_peer(&send->wqe);
	shca_obj_report_with(&qp->obj, peer, send->why.syndrome, "qp 0x%x wqe %u: %s",
			     qp->obj.id, qp->sq.head, send->why.text);

	/* A user program that sees the CQE must find the QP in its new state. */
	if (!qp->streams || !shca_stream_fail(send))
		stop_sending(qp);

	WRITE_ONCE(qp->window.unacked, 0);
	if (shca_complete_send(qp, &send->wqe, send->why.syndrome))
		return;

	/* The CQ has overrun, so only an event can report the failure. */
	spin_lock(&qp->resp.lock);
	shca_qp_set_state(qp, MLX5_QP_STATE_ERR);
	spin_unlock(&qp->resp.lock);
	shca_hca_raise(qp->obj.hca, MLX5_EVENT_TYPE_WQ_CATAS_ERROR, qp->obj.id);
}

/* Fails a QP whose WQE has succeeded, but has found no room for its CQE. */
void shca_fail_for_lost_cqe(struct shca_qp *qp, struct shca_why *why)
{
	shca_blame(why, SHCA_SYND_CQ_BROKEN, "its send_cq has overrun");
	shca_qp_lock_and_fail(qp, why);
}

/*
 * Completes the oldest WQE if @syndrome is 0. After a busy key or a page fault the WQE is tried
 * again, and any other syndrome fails it.
 */
__always_inline void shca_finish_wqe(struct shca_send *send, enum shca_syndrome syndrome)
{
	struct shca_qp *qp = send->qp;

	if (syndrome == SHCA_SYND_KEY_BUSY) {
		shca_count(&qp->obj.hca->log, syndrome);
		send->cost = SHCA_BUDGET;
	} else if (syndrome == SHCA_SYND_PAGE_FAULT) {
		shca_count(&qp->obj.hca->log, syndrome);
		shca_wait_for(qp, SHCA_WAIT_PAGE, SHCA_PAGE_RETRY_NS);
	} else if (syndrome || (unlikely(qp->comp.matched_wqebbs) && shca_fails_afterwards(send))) {
		fail_wqe(send);
	} else if (!shca_complete_send(qp, &send->wqe, SHCA_SYND_NONE)) {
		shca_fail_for_lost_cqe(qp, &send->why);
	}
}

/* Marks the next @length bytes of the oldest WQE as done, and completes the WQE at its end. */
__always_inline void shca_advance(struct shca_send *send, u32 length)
{
	struct shca_qp *qp = send->qp;
	struct shca_completer *comp = &qp->comp;
	u32 packets = shca_packets(length, qp->attr.log_mtu);

	comp->psn = shca_psn_add(comp->psn, packets);
	shca_note_progress(comp);
	WRITE_ONCE(comp->acked, comp->acked + length);
	WRITE_ONCE(qp->window.unacked, qp->window.unacked - min(qp->window.unacked, packets));
	if (comp->acked == send->wqe.length)
		shca_finish_wqe(send, SHCA_SYND_NONE);
	else
		forget_burst(qp);
}

/*
 * Copies the oldest WQE into @send, and returns whether that WQE can get a reply. If the user
 * program has corrupted the WQE, the requester reports the error after the ACK timeout.
 */
bool shca_fetch_oldest(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	u16 posted = shca_sq_posted(&qp->sq);

	return shca_qp_is_sending(qp) && posted && posted <= qp->sq.size &&
	       !shca_wqe_fetch(qp, shca_oldest(qp), posted, &send->wqe, &send->why) &&
	       !send->wqe.kind->is_local;
}

/*
 * Marks the oldest @packets as acknowledged. Stops at a READ or an atomic, which only its
 * response can complete. Returns true if a WQE is still unacknowledged, and leaves that WQE in
 * @send.
 */
static __always_inline bool acknowledge(struct shca_send *send, u32 packets)
{
	struct shca_qp *qp = send->qp;

	while (packets && !send->wqe.kind->scatters) {
		u32 length = min(send->wqe.length - qp->comp.acked, packets << qp->attr.log_mtu);

		packets -= shca_packets(length, qp->attr.log_mtu);
		shca_advance(send, length);
		if (!qp->window.unacked || !shca_fetch_oldest(send))
			return false;
	}
	return true;
}

/* ACK timeouts and sequence errors share one count of retries. */
static enum shca_syndrome spend_retry(struct shca_send *send, const char *problem)
{
	struct shca_qp *qp = send->qp;

	if (qp->comp.retries++ < qp->attr.retry_count || shca_migrate_if_armed(qp))
		return 0;
	return shca_blame(&send->why, SHCA_SYND_RETRY_EXCEEDED,
			  "qp 0x%x at %s %s PSN 0x%x in %u tries (retry_cnt %u, timeout %u)",
			  shca_wqe_peer(&send->wqe), shca_peer_address(&send->wqe), problem,
			  qp->comp.psn, qp->comp.retries, qp->attr.retry_count,
			  qp->attr.ack_timeout);
}

/* Handles the expiry of the ACK timer. Returns 0 if the oldest burst may be sent again. */
enum shca_syndrome shca_completer_timeout(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	struct shca_counters *counters = shca_qp_counters(qp);

	if (qp->pacing.is_early) {
		shca_counters_inc(counters, SHCA_COUNTER(roce_adp_retrans));
		qp->comp.early_retries++;
		return 0;
	}

	if (qp->comp.early_retries && !qp->comp.has_timed_out)
		shca_counters_inc(counters, SHCA_COUNTER(roce_adp_retrans_to));
	shca_counters_inc(counters, SHCA_COUNTER(local_ack_timeout_err));
	qp->comp.has_timed_out = true;
	return spend_retry(send, "did not answer");
}

/*
 * Makes the requester retransmit from the oldest packet, because that packet or its
 * response was lost. Further signs of the same loss are ignored, and the ACK timer covers a
 * second loss.
 */
static void go_back(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;

	if (qp->comp.went_back)
		return;

	shca_pacing_note_loss(qp);
	qp->comp.went_back = true;
	qp->window.was_resent = true;
	qp->window.next.psn = qp->comp.psn;
	if (spend_retry(send, "did not get through"))
		fail_wqe(send);
}

/* A reply that skips the response to a READ or an atomic is an implied NAK. */
static void take_implied_nak(struct shca_send *send)
{
	shca_counters_inc(shca_qp_counters(send->qp), SHCA_COUNTER(implied_nak_seq_err));
	go_back(send);
}

/* Whether @reply is for a PSN after the oldest WQE, which is in @send */
static bool is_for_later_wqe(const struct shca_send *send, const struct shca_burst *reply)
{
	const struct shca_qp *qp = send->qp;

	return shca_psn_diff(reply->psn, qp->comp.psn) >=
	       (s32)shca_packets(send->wqe.length - qp->comp.acked, qp->attr.log_mtu);
}

static void take_rnr_nak(struct shca_send *send, u8 timer_code)
{
	u32 delay_us = rnr_delay_us(timer_code);
	struct shca_qp *qp = send->qp;

	shca_counters_inc(shca_qp_counters(qp), SHCA_COUNTER(rnr_nak_retry_err));
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER && qp->comp.rnr_naks >= qp->attr.rnr_retry) {
		shca_blame(&send->why, SHCA_SYND_RNR_EXCEEDED,
			   "qp 0x%x at %s had no receive for %u tries; post its receives earlier, or raise rnr_retry from %u (7 retries forever)",
			   shca_wqe_peer(&send->wqe), shca_peer_address(&send->wqe),
			   qp->comp.rnr_naks + 1, qp->attr.rnr_retry);
		fail_wqe(send);
		return;
	}

	if (qp->comp.rnr_naks < EAGER_RNR_RETRIES)
		qp->comp.rnr_naks++;
	else
		delay_us = max(delay_us, BACKOFF_RNR_US);
	shca_forget_retries(&qp->comp);
	/* The responder drops whatever follows the packet that it has refused. */
	qp->window.next.psn = qp->comp.psn;
	/* A fault rule may be holding a duplicate. */
	qp->window.was_resent |= shca_qp_has_packet_faults(qp);
	shca_wait_for(qp, SHCA_WAIT_RNR, delay_us * NSEC_PER_USEC);
}

/*
 * Whether the refused WQE names a key of its own context, although its peer is on another adapter.
 * A responder across a network cannot see that mistake.
 */
static bool names_own_key(const struct shca_wqe *wqe, const struct shca_burst *nak)
{
	const struct shca_qp *qp = wqe->qp;

	return wqe->kind->has_remote && qp->obj.subject.owner &&
	       !shca_port_has_sent(qp->port, nak) &&
	       shca_owner_has_key(qp->obj.subject.owner, be32_to_cpu(wqe->remote->rkey));
}

static void take_fatal_nak(struct shca_send *send, const struct shca_burst *nak)
{
	enum shca_syndrome syndrome = SHCA_SYND_NAK_OPERATION;
	const char *as = "for an error of its own";

	if (nak->aeth == IB_NAK_INVALID_REQUEST) {
		syndrome = SHCA_SYND_NAK_INVALID;
		as = "as an invalid request";
	} else if (nak->aeth == IB_NAK_REMOTE_ACCESS_ERROR) {
		syndrome = SHCA_SYND_NAK_ACCESS;
		as = send->qp->qp_type == SHCA_DC ? "for its rkey or access key" : "for its rkey";
	}
	shca_blame(&send->why, syndrome, "qp 0x%x at %s refused %s of %u bytes %s",
		   shca_wqe_peer(&send->wqe), shca_source(nak), send->wqe.kind->name,
		   send->wqe.length, as);
	if (syndrome == SHCA_SYND_NAK_ACCESS && names_own_key(&send->wqe, nak))
		shca_append(&send->why, "; the rkey is that of one of the sender's own MRs");
	fail_wqe(send);
}

static void take_nak(struct shca_send *send, const struct shca_burst *nak)
{
	if (nak->aeth == IB_NAK_PSN_ERROR)
		go_back(send);
	else if (is_for_later_wqe(send, nak))
		take_implied_nak(send);
	else if ((nak->aeth & SHCA_AETH_KIND) == IB_RNR_NAK)
		take_rnr_nak(send, FIELD_GET(SHCA_AETH_VALUE, nak->aeth));
	else
		take_fatal_nak(send, nak);
}

/* Whether the response to @wqe goes to its CQE */
static bool scatters_to_cqe(const struct shca_qp *qp, const struct shca_wqe *wqe)
{
	return shca_wqe_is_signalled(wqe) && shca_response_fits_cqe(qp, wqe->length) &&
	       (!wqe->kind->is_atomic || qp->is_devx) && !qp->rendezvous &&
	       shca_sgl_allows_cqe_data(&wqe->sgl, wqe->length);
}

/* Keeps the whole response to @wqe for its CQE, in which an atomic's result is big-endian. */
static void keep_for_cqe(struct shca_wqe *wqe, const struct shca_burst *response)
{
	const struct shca_span to = { .bytes = wqe->response, .length = wqe->length };
	struct shca_cursor from = response->payload;

	wqe->is_scattered = true;
	memset(wqe->response, 0, sizeof(wqe->response));
	if (!wqe->kind->is_atomic)
		shca_copy(&to, &from, false);
	else if (wqe->length == sizeof(u32))
		put_unaligned_be32(response->swap_add, wqe->response);
	else
		put_unaligned_be64(response->swap_add, wqe->response);
}

/* Places the next part of the response to a READ, or the response to an atomic. */
static void take_response(struct shca_send *send, const struct shca_burst *response, u32 max_length)
{
	const struct shca_wqe *wqe = &send->wqe;
	struct shca_qp *qp = send->qp;
	u32 length = min(wqe->length - qp->comp.acked, max_length);
	/* As on hardware, a result of 8 bytes is in the CPU's order and one of 4 is big-endian. */
	__be32 short_result = cpu_to_be32(response->swap_add);
	u64 long_result = response->swap_add;
	const struct shca_span result = {
		.bytes = length == sizeof(u32) ? (void *)&short_result : &long_result,
		.length = length,
	};
	struct shca_cursor from = response->payload;

	if (wqe->kind->is_atomic) {
		from = (struct shca_cursor) { .span = &result };
	} else if (response->length != length || !shca_burst_fits(response, qp->attr.log_mtu)) {
		shca_blame(&send->why, SHCA_SYND_BAD_RESPONSE,
			   "READ of %u bytes at MTU %lu was answered with %u at MTU %lu; give both QPs the same path_mtu",
			   length, BIT(qp->attr.log_mtu), response->length, BIT(response->log_mtu));
		fail_wqe(send);
		return;
	}

	if (shca_faults_may_exist() && shca_fails_afterwards(send)) {
		/* The response counts as lost, so the program must not find it in its buffer. */
	} else if (length == wqe->length && scatters_to_cqe(qp, wqe)) {
		keep_for_cqe(&send->wqe, response);
	} else if (shca_scatter(&wqe->sgl, qp->comp.acked, from, length,
				qp->comp.acked + length == wqe->length, &send->why)) {
		shca_finish_wqe(send, send->why.syndrome);
		return;
	}

	/* A user program that sees the CQE may invalidate the remote key at once. */
	if (send->read_source) {
		shca_span_release(send->read_source);
		send->read_source->mem = NULL;
	}
	if (qp->comp.acked + length == wqe->length && qp->window.nr_reads)
		qp->window.nr_reads--;
	shca_advance(send, length);
}

/* Whether a WQE of this @kind can get @reply */
static bool expects(const struct shca_wqe_kind *kind, const struct shca_burst *reply)
{
	if (reply->aeth & SHCA_AETH_KIND || !kind->scatters)
		return reply->op == SHCA_OP_ACK;
	return reply->op == (kind->is_atomic ? SHCA_OP_ATOMIC_ACK : SHCA_OP_READ_RESPONSE);
}

/* After a reply, waits for the packets still in flight. Only progress restarts the timer. */
static void keep_waiting(struct shca_qp *qp, enum shca_wait before, bool has_advanced)
{
	if (qp->window.unacked && shca_packets_in_flight(qp) > 0) {
		if (has_advanced || !before)
			shca_await_reply(qp);
		else
			WRITE_ONCE(qp->req.wait, before);
	} else if (before) {
		shca_barrier_cancel(&qp->req.barrier);
		hrtimer_try_to_cancel(&qp->req.timer);
	}
}

/**
 * shca_completer_take() - handle a reply from the remote QP
 * @send: holds the oldest WQE
 * @reply: an ACK, a NAK or a response
 * @max_length: how many bytes of a READ one response can carry
 *
 * Any reply also acknowledges every SEND and WRITE before its PSN.
 *
 * Return: false if @reply does not answer any unacknowledged packet. At most a counter has
 * changed in that case.
 */
bool shca_completer_take(struct shca_send *send, const struct shca_burst *reply, u32 max_length)
{
	struct shca_qp *qp = send->qp;
	u32 psn = qp->comp.psn, earlier = (reply->psn - psn) & SHCA_PSN_MASK;
	enum shca_wait before = qp->req.wait;
	bool was_full = qp->window.is_full;

	lockdep_assert_held(&qp->req.lock);

	if (unlikely(reply->aeth == IB_NAK_PSN_ERROR))
		shca_counters_inc(shca_qp_counters(qp), SHCA_COUNTER(packet_seq_err));
	if (earlier >= qp->window.unacked ||
	    (unlikely(!expects(send->wqe.kind, reply)) && !is_for_later_wqe(send, reply)))
		return false;

	if (unlikely(reply->is_armed))
		shca_arm_for_reply(qp);

	/* The peer is alive, so the timeouts were due to a loss. */
	if (unlikely(qp->comp.has_timed_out))
		shca_pacing_note_loss(qp);
	else if (unlikely(qp->comp.early_retries) && qp->req.sender.cwnd)
		shca_cwnd_stay_lossy(qp->req.sender.cwnd);

	WRITE_ONCE(qp->req.wait, SHCA_WAIT_NONE);
	WRITE_ONCE(qp->window.is_full, false);
	if (unlikely(reply->aeth & SHCA_AETH_KIND)) {
		if (acknowledge(send, earlier))
			take_nak(send, reply);
	} else if (reply->op == SHCA_OP_ACK) {
		/* The ACK of a duplicate can cover READs whose duplicates are still to come. */
		if (acknowledge(send, earlier + 1) && is_for_later_wqe(send, reply) &&
		    !qp->window.was_resent)
			take_implied_nak(send);
	} else if (acknowledge(send, earlier)) {
		if (unlikely(reply->psn != qp->comp.psn))
			take_implied_nak(send);
		else if (expects(send->wqe.kind, reply))
			take_response(send, reply, max_length);
	}

	if (unlikely(!reply->last) && !qp->req.wait && before == SHCA_WAIT_ACK &&
	    qp->comp.psn == shca_psn_add(psn, 1) && shca_pacing_skips_response(qp)) {
		WRITE_ONCE(qp->req.wait, before);
		WRITE_ONCE(qp->window.is_full, was_full);
		return true;
	}
	if (!qp->req.wait)
		keep_waiting(qp, before, qp->comp.psn != psn);
	if (unlikely(qp->req.sender.cwnd))
		shca_pacing_note_reply(qp, shca_psn_diff(qp->comp.psn, psn));
	return true;
}
