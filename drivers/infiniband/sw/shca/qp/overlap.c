// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Late WQEs that overlap, on a link that delivers each burst at once.
 */
#include <linux/slab.h>

#include "diag/fault.h"
#include "qp/requester.h"
#include "qp/responder.h"

/**
 * DOC: Overlap
 *
 * On a card, further requests start while a READ or an atomic waits for its response. On a link
 * that delivers, the response would come back inside the sending call, and would hide a missing
 * fence or a responder with too few resources. So when WQEs run late, their requests overlap.
 *
 * The requester allocates responder resources and *lends* them to the responder with each burst.
 * The responder records its READs and atomics there, and the ACK that must follow their responses,
 * as it does on a link that queues. When the send window allows nothing more, the requester
 * *collects* the oldest reply, and passes it to the completer. The requester frees the resources
 * when nothing is in flight any more, so an idle QP needs no memory for them.
 */

/*
 * Guards the qp pointer of lent resources, and the responder's pointer back. Neither pointer holds
 * a reference. Each side clears both pointers before it goes away.
 */
static DEFINE_SPINLOCK(lending_lock);

static void separate(struct shca_resources *lent)
{
	lockdep_assert_held(&lending_lock);

	if (!lent || !lent->qp)
		return;
	WRITE_ONCE(lent->qp->resp.borrowed, NULL);
	WRITE_ONCE(lent->qp, NULL);
}

/* Makes @qp the responder that answers from @lent. With NULL, the QP abandons those answers. */
void shca_overlap_borrow(struct shca_qp *qp, struct shca_resources *lent)
{
	lockdep_assert_held(&qp->resp.lock);

	if (READ_ONCE(qp->resp.borrowed) == lent)
		return;

	spin_lock(&lending_lock);
	separate(qp->resp.borrowed);
	separate(lent);
	WRITE_ONCE(qp->resp.borrowed, lent);
	if (lent) {
		shca_resources_clear(lent);
		WRITE_ONCE(lent->qp, qp);
	}
	spin_unlock(&lending_lock);
}

/* Starts an overlap if the oldest WQE is a new READ or atomic, and more late WQEs follow it. */
void shca_overlap_begin(const struct shca_send *send)
{
	struct shca_qp *qp = send->qp;

	if (!send->wqe.kind->scatters || qp->deferral.delayed_wqebbs <= send->wqe.wqebbs ||
	    qp->window.lent || qp->window.unacked || qp->qp_type == SHCA_DC ||
	    !shca_window_may_extend(qp) || shca_qp_has_packet_faults(qp))
		return;

	/* Without the memory, the WQEs run one after the other. */
	qp->window.lent = kzalloc(sizeof(*qp->window.lent), GFP_NOWAIT | __GFP_NOWARN);
	if (qp->window.lent)
		qp->window.lent->is_lent = true;
}

static bool has_reply(const struct shca_resources *lent)
{
	return READ_ONCE(lent->qp) && (lent->nr_due || lent->ack_pending);
}

/*
 * Delivers a burst, and returns whether more bursts may follow it. None follow a loss or a NAK.
 * The caller must then pass @reply to shca_overlap_take().
 */
bool shca_overlap_xmit(struct shca_qp *qp, const struct shca_burst *burst, struct shca_reply *reply)
{
	struct shca_resources *lent = qp->window.lent;

	reply->resources = lent;
	shca_port_deliver(qp->port, burst, reply);
	return reply->has_arrived ||
	       (has_reply(lent) && (!lent->ack_pending || lent->ack == SHCA_AETH_ACK));
}

/* Passes @reply to the completer if it has arrived, and releases it. */
void shca_overlap_take(struct shca_send *send, struct shca_reply *reply)
{
	send->read_source = &reply->data;
	if (reply->has_arrived && shca_fetch_oldest(send))
		shca_take_reply(send, SHCA_MAX_BURST, &reply->burst);
	shca_span_release(&reply->data);
	shca_kick_responder(reply);
	shca_overlap_settle(send->qp);
}

/* Has the responder build its oldest reply, and carries it. Returns false if a page is missing. */
static bool fetch_reply(struct shca_qp *qp, struct shca_reply *reply)
{
	struct shca_resources *lent = qp->window.lent;
	struct shca_port *port = NULL;
	struct shca_qp *responder;
	bool is_ready = true;

	/* RCU keeps the responder's lock and port valid, even while it is being destroyed. */
	guard(rcu)();

	responder = READ_ONCE(lent->qp);
	if (!responder)
		return true;

	spin_lock(&responder->resp.lock);
	if (READ_ONCE(lent->qp) == responder) {
		is_ready = shca_resources_next_reply(responder, lent, reply);
		port = responder->port;
	}
	spin_unlock(&responder->resp.lock);

	reply->has_arrived = is_ready && port && shca_port_return(port, &reply->burst, qp->port);
	return is_ready;
}

/* Passes the oldest reply that the responder has kept to the completer. */
noinline_for_stack void shca_overlap_collect(struct shca_send *send)
{
	struct shca_reply reply = { .bounce = send->bounce };
	struct shca_qp *qp = send->qp;

	if (!fetch_reply(qp, &reply))
		shca_wait_for(qp, SHCA_WAIT_LINK, SHCA_PAGE_WAIT_NS);
	send->cost = max_t(u32, reply.burst.length, SHCA_STEP_COST);
	shca_overlap_take(send, &reply);
}

/*
 * Ends the overlap if no response can be needed again. That also holds after an RNR NAK, because
 * the responder has executed nothing from the refused request on.
 */
void shca_overlap_settle(struct shca_qp *qp)
{
	struct shca_send_window *window = &qp->window;

	lockdep_assert_held(&qp->req.lock);

	if (shca_qp_is_sending(qp) && window->unacked && qp->req.wait != SHCA_WAIT_RNR) {
		WRITE_ONCE(window->can_collect,
			   shca_requester_awaits_reply(qp) && has_reply(window->lent));
		return;
	}

	spin_lock(&lending_lock);
	separate(window->lent);
	spin_unlock(&lending_lock);
	kfree(window->lent);
	window->lent = NULL;
	WRITE_ONCE(window->can_collect, false);
}
