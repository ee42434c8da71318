// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets that arrive after the call that sent them has returned.
 */
#include "qp/requester.h"
#include "qp/responder.h"

static bool is_from_peer(const struct shca_wqe *wqe, const struct shca_burst *reply)
{
	return reply->qp_type == wqe->qp->qp_type && shca_is_from_destination(wqe, reply);
}

/* Stale replies are normal after a loss, so those near the current PSN are only counted. */
static void drop_stray(struct shca_qp *qp, const struct shca_burst *reply)
{
	if (abs(shca_psn_diff(reply->psn, qp->comp.psn)) <= SHCA_MAX_CWND)
		shca_count(&qp->obj.hca->log, SHCA_SYND_STRAY_REPLY);
	else
		shca_obj_report_with(&qp->obj, qp->attr.dest_qpn, SHCA_SYND_STRAY_REPLY,
				     "qp 0x%x: a reply from %s is for PSN 0x%x, and the QP is at 0x%x; sq_psn must equal the peer's rq_psn",
				     qp->obj.id, shca_source(reply), reply->psn, qp->comp.psn);
}

/* Whether @reply is the unsolicited ACK that announces a new receive after an RNR NAK */
static bool announces_recv(struct shca_send *send, const struct shca_burst *reply)
{
	const struct shca_qp *qp = send->qp;

	return qp->req.wait == SHCA_WAIT_RNR && reply->op == SHCA_OP_ACK &&
	       !(reply->aeth & SHCA_AETH_KIND) && shca_psn_add(reply->psn, 1) == qp->comp.psn &&
	       shca_fetch_oldest(send) && is_from_peer(&send->wqe, reply);
}

/*
 * Returns whether @reply is from the peer of the oldest WQE, which it copies into @send. The
 * requester decides how fast READ responses come, so it reacts to their ECN marks itself.
 */
static bool admit_reply(struct shca_send *send, const struct shca_burst *reply)
{
	struct shca_qp *qp = send->qp;
	struct shca_path buffer;

	/* A reply can make a retransmission needless while it waits for its turn. */
	if ((!shca_requester_awaits_reply(qp) && qp->req.wait != SHCA_WAIT_TURN) ||
	    !shca_fetch_oldest(send) || !is_from_peer(&send->wqe, reply))
		return false;

	if (shca_is_marked(reply) && reply->op == SHCA_OP_READ_RESPONSE && qp->req.sender.cwnd) {
		shca_cwnd_note_congestion(qp->req.sender.cwnd);
		shca_send_cnp(qp, reply, shca_wqe_path(&send->wqe, &buffer),
			      shca_wqe_peer(&send->wqe));
	}
	return true;
}

/*
 * Passes a late reply to the completer, and returns whether the caller must run the QP. If the
 * send window was open and still is, another CPU is already sending, and a second sender would
 * only contend with that CPU.
 */
static noinline_for_stack bool take_reply(struct shca_qp *qp, const struct shca_burst *reply)
{
	struct shca_send send __uninitialized;
	bool was_open = shca_window_is_open(qp);

	lockdep_assert_held(&qp->req.lock);

	send.qp = qp;
	send.read_source = NULL;
	if (admit_reply(&send, reply) && shca_completer_take(&send, reply, BIT(qp->attr.log_mtu))) {
		if (qp->req.accessor.has_sig_error)
			shca_stop_for_signature(qp);
	} else if (announces_recv(&send, reply)) {
		/* The retry still waits for the RNR timer, but is no longer throttled. */
		WRITE_ONCE(qp->req.peer_has_recv, true);
	} else {
		drop_stray(qp, reply);
		return false;
	}
	if (unlikely(qp->window.lent))
		shca_overlap_settle(qp);
	return !was_open || !shca_window_is_open(qp);
}

static void receive_reply(struct shca_port *port, const struct shca_burst *burst)
{
	struct shca_hca *hca = port->node->hca;
	struct shca_qp *qp = shca_obj_get(hca, SHCA_OBJ_QP, burst->dest_qpn);
	bool must_run;

	/* A user's own fault rule can delay a reply, and must not fill the kernel's journal. */
	if (!qp && !shca_is_from_network(burst)) {
		shca_count(&hca->log, SHCA_SYND_STRAY_REPLY);
		return;
	}
	if (!qp) {
		shca_report(&hca->log, NULL, SHCA_SYND_STRAY_REPLY,
			    "qp 0x%x: the reply to PSN 0x%x from %s: there is no such QP",
			    burst->dest_qpn, burst->psn, shca_source(burst));
		return;
	}
	spin_lock(&qp->req.lock);
	must_run = take_reply(qp, burst);
	spin_unlock(&qp->req.lock);
	if (must_run)
		shca_qp_ring(&qp->obj, false);
	shca_obj_put(&qp->obj);
}

/*
 * Handles a packet whose sender is not waiting in the call. The reply to a request is sent after
 * the responder's lock has been dropped. Nothing answers a reply, so the recursion ends there.
 */
void shca_receive_late(struct shca_port *port, const struct shca_burst *burst, void *bounce)
{
	struct shca_reply reply = { .bounce = bounce };

	if (unlikely(burst->op == SHCA_OP_CNP)) {
		shca_receive_cnp(port, burst);
		return;
	}
	if (shca_is_reply(burst)) {
		receive_reply(port, burst);
		return;
	}

	if (shca_responder_receive(port, burst, &reply))
		shca_port_reply(port, &reply.burst, burst->was_queued);
	shca_span_release(&reply.data);

	if (reply.to_kick) {
		shca_qp_ring(&reply.to_kick->obj, false);
		shca_obj_put(&reply.to_kick->obj);
	}
}
