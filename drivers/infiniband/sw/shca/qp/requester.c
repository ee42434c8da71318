// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The requester, which works through a send queue and turns its WQEs into bursts.
 */
#include <linux/sched.h>

#include "diag/fault.h"
#include "qp/check.h"
#include "qp/requester.h"

static enum shca_syndrome apply_fault_rules(struct shca_send *send)
{
	return shca_faults_may_apply(send->qp) ? shca_fail_before_sending(send) : 0;
}

/* Log2 of the size limit of a new burst. Fault rules match single packets, not bursts. */
__always_inline u8 shca_log_burst(const struct shca_qp *qp)
{
	if (shca_qp_has_packet_faults(qp))
		return qp->attr.log_mtu;
	return min(qp->attr.log_mtu + qp->port->link->log_burst_packets, ilog2(SHCA_MAX_BURST));
}

/*
 * The length of the oldest burst, on a link that delivers it together with its reply. A
 * retransmitted READ must not end after the first transmission, or the responder does not
 * recognize it as a duplicate.
 */
static u32 burst_length(const struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	u32 rest = send->wqe.length - qp->comp.acked;

	if (unlikely(qp->window.unacked) && send->wqe.kind->scatters)
		return min3(rest, qp->window.unacked << qp->attr.log_mtu, (u32)SHCA_MAX_BURST);
	if (!qp->req.log_burst)
		qp->req.log_burst = shca_log_burst(qp);
	return min_t(u32, rest, BIT(qp->req.log_burst));
}

/*
 * Fills in the zeroed @burst with the next @length bytes of the WQE. On success, the caller must
 * release @gather.
 */
__always_inline enum shca_syndrome
shca_load_burst(struct shca_send *send, u32 length, struct shca_burst *burst,
		struct shca_gather *gather)
{
	const struct shca_wqe *wqe = &send->wqe;

	if (unlikely(send->qp->check))
		shca_check_burst(wqe, length);

	/*
	 * An atomic whose result finds a page missing is sent again. A DC target may have forgotten
	 * the initiator by then, and would repeat the operation, so wait for the page beforehand.
	 */
	if (unlikely(wqe->kind->is_atomic) && send->qp->qp_type == SHCA_DC &&
	    shca_sgl_fault_in(&wqe->sgl, length, &send->why))
		return send->why.syndrome;

	/* Either the request or its response has a payload, so they can share the bounce buffer. */
	gather->bounce = send->bounce;
	burst->length = wqe->kind->scatters ? 0 : length;
	burst->payload.span = gather->spans;
	if (shca_build_headers(wqe, length, burst, &send->why) ||
	    shca_gather(&wqe->sgl, wqe->at.sent, burst->length, gather, &send->why))
		return send->why.syndrome;

	/* A multicast group can have many members, so charge the whole budget. */
	send->cost = shca_is_multicast(burst) ? SHCA_BUDGET : max_t(u32, length, SHCA_STEP_COST);
	return 0;
}

/* Schedules the QP that has been given work by the burst that @reply answers, if there is one. */
__always_inline void shca_kick_responder(const struct shca_reply *reply)
{
	if (unlikely(reply->to_kick)) {
		shca_qp_kick(reply->to_kick);
		shca_obj_put(&reply->to_kick->obj);
	}
}

/* Handles a reply that a link has delivered to the requester. Returns false if it is stray. */
__always_inline bool shca_take_reply(struct shca_send *send, u32 length,
				     const struct shca_burst *reply)
{
	struct shca_qp *qp = send->qp;
	u32 peer;

	if (likely(reply->dest_qpn == qp->obj.id) && shca_completer_take(send, reply, length))
		return true;

	peer = shca_wqe_peer(&send->wqe);
	/* The reply's QP number and PSN may belong to another user, so do not report them. */
	if (reply->dest_qpn != qp->obj.id)
		shca_obj_report_with(&qp->obj, peer, SHCA_SYND_STRAY_REPLY,
				     "qp 0x%x: PSN 0x%x went to qp 0x%x, which is connected to another QP; set each QP's dest_qp_num to the other's qp_num",
				     qp->obj.id, qp->comp.psn, peer);
	else
		shca_obj_report_with(&qp->obj, peer, SHCA_SYND_STRAY_REPLY,
				     "qp 0x%x: PSN 0x%x was answered with a reply for PSN 0x%x; sq_psn must equal the peer's rq_psn",
				     qp->obj.id, qp->comp.psn, reply->psn);
	return false;
}

/* Sends the oldest burst that has not been acknowledged, and takes its reply if one comes back. */
static noinline_for_stack void send_burst(struct shca_send *send)
{
	struct shca_reply reply = { .bounce = send->bounce };
	struct shca_gather gather __uninitialized;
	u32 length = burst_length(send);
	struct shca_qp *qp = send->qp;
	struct shca_burst burst = {};

	if (shca_load_burst(send, length, &burst, &gather)) {
		shca_finish_wqe(send, send->why.syndrome);
		return;
	}

	shca_port_xmit(qp->port, &burst, &reply);
	shca_gather_release(&gather);

	if (!shca_is_reliable(qp->qp_type)) {
		shca_advance(send, length);
	} else {
		shca_window_begin(qp);
		shca_window_note(send, length);
		send->read_source = &reply.data;
		if (!reply.has_arrived || !shca_take_reply(send, length, &reply.burst))
			shca_await_reply(qp);
	}
	shca_span_release(&reply.data);
	shca_kick_responder(&reply);
}

/* Decides whether the oldest burst starts a send window, because its reply will come later. */
static __always_inline bool uses_window(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;

	if (unlikely(READ_ONCE(qp->port->cwnds)) && shca_is_reliable(qp->qp_type)) {
		shca_pacing_choose(qp, &send->wqe);
		if (qp->req.sender.cwnd)
			return true;
	}
	if (unlikely(qp->deferral.delayed_wqebbs))
		shca_overlap_begin(send);
	return unlikely(qp->window.lent);
}

/* Changes the state unless the responder has failed the QP meanwhile. Returns true if changed. */
static bool move(struct shca_qp *qp, enum mlx5_qp_state from, enum mlx5_qp_state to)
{
	bool moves;

	spin_lock(&qp->resp.lock);
	moves = qp->state == from;
	if (moves)
		shca_qp_set_state(qp, to);
	spin_unlock(&qp->resp.lock);
	return moves;
}

/* After a signature error in a send WQE, starts draining the send queue if the QP asks for it. */
void shca_stop_for_signature(struct shca_qp *qp)
{
	qp->req.accessor.has_sig_error = false;
	if (qp->attr.drains_on_sigerr && move(qp, MLX5_QP_STATE_RTS, MLX5_QP_STATE_SQ_DRAINING))
		qp->req.announces_drain = true;
}

/*
 * Whether the QP's state allows sending. A draining QP finishes the WQE that it has begun, and
 * then this function moves it to SQD.
 */
static bool may_send(struct shca_qp *qp)
{
	u8 state = READ_ONCE(qp->state);

	if (likely(state != MLX5_QP_STATE_SQ_DRAINING))
		return state == MLX5_QP_STATE_RTS;
	if (shca_wqe_has_started(qp))
		return true;

	if (move(qp, state, MLX5_QP_STATE_SQD) && qp->req.announces_drain)
		shca_hca_raise(qp->obj.hca, MLX5_EVENT_TYPE_SQ_DRAINED, qp->obj.id);
	return false;
}

static void run_local(struct shca_send *send)
{
	const struct shca_wqe *wqe = &send->wqe;

	if (wqe->opcode == SHCA_OPCODE_MMO) {
		shca_run_dma_copy(send);
		return;
	}
	if (wqe->opcode == MLX5_OPCODE_UMR)
		send->cost = max_t(u32, shca_umr_list_size(wqe), SHCA_STEP_COST);
	shca_finish_wqe(send, wqe->kind->run ? wqe->kind->run(wqe, send->bounce, &send->why) : 0);
}

/* Sends one burst of the oldest WQE, or runs that WQE if it sends nothing. */
static void step(struct shca_send *send, u16 posted)
{
	const struct shca_wqe *wqe = &send->wqe;
	struct shca_qp *qp = send->qp;
	bool has_timed_out = qp->req.wait == SHCA_WAIT_ACK;
	enum shca_syndrome syndrome;

	send->cost = SHCA_STEP_COST;
	if (unlikely(has_timed_out) && shca_pacing_backs_off(qp))
		return;

	syndrome = shca_wqe_fetch(qp, shca_oldest(qp), posted, &send->wqe, &send->why);
	if (unlikely(qp->streams) && shca_stream_has_failed(wqe))
		syndrome = SHCA_SYND_FLUSHED;
	syndrome = syndrome ?: apply_fault_rules(send);
	WRITE_ONCE(qp->req.wait, SHCA_WAIT_NONE);

	if (syndrome == SHCA_SYND_FLUSHED)
		shca_complete_send(qp, wqe, syndrome);
	else if (syndrome)
		shca_finish_wqe(send, syndrome);
	else if (wqe->kind->is_local)
		run_local(send);
	else if (unlikely(has_timed_out) && shca_completer_timeout(send))
		shca_finish_wqe(send, send->why.syndrome);
	else if (uses_window(send))
		shca_window_start(send);
	else
		send_burst(send);

	/*
	 * Nothing is awaited now. Forget any PSNs that are left over because the user program has
	 * replaced a WQE in flight with a shorter WQE.
	 */
	if (!qp->req.wait)
		WRITE_ONCE(qp->window.unacked, 0);
}

/* Whether the oldest WQE would add to the packets that its port has queued */
static noinline_for_stack bool would_queue(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;
	const struct shca_path *path;
	struct shca_path buffer;

	if (!shca_fetch_oldest(send))
		return false;

	path = shca_wqe_path(&send->wqe, &buffer);
	return qp->req.sender.cwnd || shca_leads_to_group(path) || shca_port_cwnd(qp->port, path);
}

/*
 * Starts a wait and returns true if the link is congested. A retransmission after a timeout does
 * not wait, because the retry count already limits its traffic. SMPs have their own virtual lane.
 */
static bool waits_for_link(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;

	if (!shca_port_is_congested(qp->port, qp->qp_type) || qp->req.wait > SHCA_WAIT_RNR ||
	    qp->role == SHCA_ROLE_QP0 || !would_queue(send))
		return false;

	WRITE_ONCE(qp->req.wait, SHCA_WAIT_LINK);
	hrtimer_start(&qp->req.timer, SHCA_LINK_WAIT_NS, HRTIMER_MODE_REL);
	return true;
}

static bool is_put_off(struct shca_qp *qp, u16 posted)
{
	if (shca_qp_is_deferred(qp))
		return !shca_may_begin(qp, posted);
	return unlikely(qp->req.serial >= qp->deferral.next_late) && shca_runs_late(qp, posted);
}

/* Works on the send queue until it is empty, must wait, fails or has spent @budget. */
void shca_requester_run(struct shca_qp *qp, void *bounce, int *budget)
{
	struct shca_send send __uninitialized;

	send.qp = qp;
	send.bounce = bounce;
	while (may_send(qp) && *budget > 0) {
		bool waits = unlikely(qp->window.can_collect) || shca_requester_waits(qp) ||
			     (unlikely(qp->req.wait == SHCA_WAIT_ACK) &&
			      (!shca_barrier_start(&qp->req.barrier, qp->port) ||
			       shca_timer_is_pending(qp)));
		u16 posted = shca_sq_posted(&qp->sq);

		if (!posted || shca_sends_await_flush(qp) || (waits && !shca_window_has_work(qp)))
			return;
		if (posted > qp->sq.size) {
			shca_blame(&send.why, SHCA_SYND_DOORBELL_RECORD,
				   "the doorbell record announces %u WQEBBs in a send ring of %u",
				   posted, qp->sq.size);
			shca_qp_lock_and_fail(qp, &send.why);
			return;
		}

		if (!waits && (is_put_off(qp, posted) || waits_for_link(&send)))
			return;

		if (!waits)
			step(&send, posted);
		else if (qp->window.can_collect && !shca_window_is_open(qp))
			shca_overlap_collect(&send);
		else
			shca_window_extend(&send, posted);
		if (unlikely(qp->req.accessor.has_sig_error))
			shca_stop_for_signature(qp);
		/* A burst of many fragments costs more than its bytes, so honour need_resched(). */
		*budget -= need_resched() ? SHCA_BUDGET : send.cost;
	}
}
