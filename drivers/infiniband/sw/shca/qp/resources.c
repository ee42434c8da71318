// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Responder resources: the READ and atomic responses that are still to be sent, and the ordering of
 * ACKs and NAKs behind those responses.
 */
#include "qp/responder.h"

static void set_due(struct shca_resources *resources, struct shca_resource *res, bool is_due)
{
	WRITE_ONCE(resources->nr_due, resources->nr_due + is_due - res->is_due);
	res->is_due = is_due;
}

void shca_resources_clear(struct shca_resources *resources)
{
	memset_startat(resources, 0, entries);
}

/*
 * Whether the requester has as many READs and atomics outstanding as the QP allows. A duplicate
 * does not count, because the requester may have received the first response by now.
 */
bool shca_resources_are_full(const struct shca_qp *qp, const struct shca_resources *resources)
{
	const struct shca_resource *res = resources->entries;
	unsigned int outstanding = 0;

	for (; res < resources->entries + SHCA_NUM_RESOURCES; res++)
		outstanding += res->is_due && !res->is_duplicate;
	return outstanding >= BIT(qp->attr.log_rra_max);
}

static void wait_for(struct shca_resources *resources, u64 ns, bool is_late)
{
	WRITE_ONCE(resources->is_late, is_late);
	hrtimer_start(&resources->timer, ns, HRTIMER_MODE_REL);
}

/*
 * A card takes time to answer a READ or an atomic, and further requests arrive meanwhile. So a
 * user QP answers late now and then, on the same schedule on which it runs its own WQEs late.
 */
static void sample_late_responses(const struct shca_qp *qp, struct shca_resources *resources)
{
	if (!qp->obj.uid || hrtimer_is_queued(&resources->timer))
		return;
	if (resources->until_late) {
		resources->until_late--;
		return;
	}

	wait_for(resources, shca_late_ns(resources->nr_late), true);
	resources->until_late = shca_count_late_run(&resources->nr_late);
}

/* Saves the latest request in place of the oldest, and returns its entry. */
static struct shca_resource *add(const struct shca_qp *qp, struct shca_resources *resources)
{
	struct shca_resource *res = &resources->entries[resources->oldest];

	res->request = qp->resp.latest;
	res->srqn = qp->resp.srqn;
	res->start = 0;
	res->end = res->request.dma_length;
	res->sent = 0;
	res->is_duplicate = false;
	set_due(resources, res, true);
	resources->oldest = (resources->oldest + 1) % SHCA_NUM_RESOURCES;
	/* A response also acknowledges all earlier requests, so drop any deferred ACK. */
	resources->ack_pending = false;
	if (!resources->is_lent)
		sample_late_responses(qp, resources);
	return res;
}

static bool follows(const struct shca_resource *res, u32 psn)
{
	return res->request.op != SHCA_OP_SEND && shca_psn_diff(res->request.psn, psn) > 0;
}

/**
 * shca_resources_last_acknowledged() - choose the PSN of the ACK for a duplicate packet
 * @qp: the responder
 * @resources: the resources that the responder uses for the packet
 * @psn: the PSN of the duplicate packet
 *
 * The requester may also have lost the responses to later READs and atomics. If an ACK covered
 * such a request, rdma_rxe would treat the request as complete.
 *
 * Return: the PSN before the first READ or atomic that follows @psn. If there is no such request,
 * the latest PSN that was executed.
 */
u32 shca_resources_last_acknowledged(const struct shca_qp *qp,
				     const struct shca_resources *resources, u32 psn)
{
	const struct shca_resource *res = resources->entries;
	u32 next = qp->resp.psn;

	lockdep_assert_held(&qp->resp.lock);

	for (; res < resources->entries + SHCA_NUM_RESOURCES; res++)
		if (follows(res, psn) && shca_psn_diff(res->request.psn, next) < 0)
			next = res->request.psn;
	return shca_psn_add(next, -1);
}

/*
 * Whether an ACK of the latest executed PSN would overtake a response, or could be mistaken for a
 * response that was lost
 */
bool shca_resources_forbids_ack(const struct shca_qp *qp)
{
	lockdep_assert_held(&qp->resp.lock);

	return qp->resources->nr_due || shca_has_response(qp->resp.op);
}

/* Defers an ACK or a NAK until the due responses are sent, unless a later reply implies it. */
static void owe_ack(struct shca_resources *resources, const struct shca_burst *ack)
{
	const struct shca_resource *res = resources->entries;

	if (resources->ack_pending && shca_psn_diff(ack->psn, resources->ack_psn) < 0)
		return;
	for (; res < resources->entries + SHCA_NUM_RESOURCES; res++)
		if (res->is_due && follows(res, ack->psn))
			return;

	resources->ack_pending = true;
	resources->ack = ack->aeth;
	resources->ack_psn = ack->psn;
}

/**
 * shca_resources_defer_reply() - decide when to send a reply that goes through the resources
 * @qp: the responder, which has just handled the packet
 * @reply: the reply. If @qp must send responses, its to_kick is set to @qp, with a reference.
 * @replied: whether the responder has filled in @reply
 *
 * Return: true if the caller must send @reply now. Only an ACK or a NAK that overtakes no
 * response is sent at once.
 */
bool shca_resources_defer_reply(struct shca_qp *qp, struct shca_reply *reply, bool replied)
{
	struct shca_resources *resources = reply->resources;

	lockdep_assert_held(&qp->resp.lock);

	if (replied && reply->burst.op != SHCA_OP_ACK)
		add(qp, resources);
	else if (replied && resources->nr_due)
		owe_ack(resources, &reply->burst);
	else if (replied)
		resources->ack_pending = false;
	if (!resources->nr_due)
		return replied;

	/* The requester collects the responses from resources that it has lent. */
	if (!resources->is_lent && !reply->to_kick && shca_obj_tryget(&qp->obj))
		reply->to_kick = qp;
	return false;
}

/*
 * Marks the response to a duplicate @request as due again, if the request is still saved. The
 * requester has gone back and will repeat its later requests too, so their replies are abandoned.
 * If they followed this response, the requester would see another gap and go back once more.
 */
void shca_resources_repeat(const struct shca_qp *qp, struct shca_resources *resources,
			   const struct shca_burst *request)
{
	struct shca_resource *res, *first = resources->entries, *found = NULL;

	lockdep_assert_held(&qp->resp.lock);

	for (res = first; res < first + SHCA_NUM_RESOURCES; res++)
		if (shca_is_duplicate_of(qp, request, &res->request))
			found = res;
	/* The first copy may have come by a path that does not queue. */
	if (!found && shca_is_duplicate_of(qp, request, &qp->resp.latest))
		found = add(qp, resources);
	if (!found)
		return;

	for (res = first; res < first + SHCA_NUM_RESOURCES; res++)
		set_due(resources, res,
			res == found || (res->is_due && !follows(res, request->psn)));
	found->start = shca_offset_in_response(qp, request, &found->request);
	found->end = found->start + request->dma_length;
	found->sent = found->start;
	found->is_duplicate = true;
	resources->ack_pending = false;
}

static struct shca_resource *oldest_due(struct shca_resources *resources)
{
	unsigned int i = resources->oldest;

	while (!resources->entries[i].is_due)
		i = (i + 1) % SHCA_NUM_RESOURCES;
	return &resources->entries[i];
}

/* Reads the next burst of a response. The key is resolved each time, and not held in between. */
static enum shca_syndrome read_burst(struct shca_qp *qp, const struct shca_resource *res,
				     struct shca_reply *reply, struct shca_why *why)
{
	const struct shca_burst part = {
		.op = SHCA_OP_READ,
		.rkey = res->request.rkey,
		.va = res->request.va + res->sent,
		.dma_length = min_t(u32, res->end - res->sent, SHCA_MAX_BURST),
	};
	enum shca_syndrome syndrome;

	if (qp->xrcd)
		shca_xrc_choose(qp, res->srqn);
	syndrome = shca_execute_read(qp, &part, reply, why);
	shca_xrc_leave(qp);
	return syndrome;
}

/* Builds the next burst of a response, or a NAK. Returns false if the memory must be waited for. */
static bool build_response(struct shca_qp *qp, struct shca_resources *resources,
			   struct shca_reply *reply)
{
	struct shca_resource *res = oldest_due(resources);
	u32 psn = shca_psn_add(res->request.psn, res->sent >> qp->attr.log_mtu);
	struct shca_why why __uninitialized;
	enum shca_syndrome syndrome = 0;

	if (res->request.op == SHCA_OP_READ) {
		syndrome = read_burst(qp, res, reply, &why);
	} else {
		reply->burst.op = SHCA_OP_ATOMIC_ACK;
		reply->burst.swap_add = res->request.result;
	}

	if (syndrome == SHCA_SYND_PAGE_FAULT || syndrome == SHCA_SYND_KEY_BUSY) {
		shca_count(&qp->obj.hca->log, syndrome);
		return false;
	}
	if (syndrome && res->is_duplicate) {
		/*
		 * The key may have been invalidated legitimately after the first response, so do
		 * not fail the QP. A requester that already has the response ignores the NAK.
		 */
		shca_obj_report_drop(&qp->obj, syndrome, "qp 0x%x: PSN 0x%x came again: %s",
				     qp->obj.id, psn, why.text);
		set_due(resources, res, false);
	} else if (syndrome) {
		shca_qp_fail(qp, &why);
		shca_resources_clear(resources);
	}
	if (syndrome)
		return shca_build_reply(qp, reply, shca_reason(syndrome)->nak, psn);

	shca_build_reply(qp, reply, SHCA_AETH_ACK, psn);
	if (res->request.op == SHCA_OP_READ) {
		reply->burst.first = res->sent == res->start;
		res->sent += reply->burst.length;
		reply->burst.last = res->sent == res->end;
	}
	WRITE_ONCE(resources->nr_bursts, resources->nr_bursts + 1);
	set_due(resources, res, !reply->burst.last);
	return true;
}

/**
 * shca_resources_next_reply() - build the oldest reply that is still to be sent
 * @qp: the responder
 * @resources: resources that hold a due response or a deferred ACK
 * @reply: zeroed but for its bounce buffer. The caller must release its data.
 *
 * Return: false if the reply cannot be built yet, because a page is missing or a key is busy.
 */
bool shca_resources_next_reply(struct shca_qp *qp, struct shca_resources *resources,
			       struct shca_reply *reply)
{
	lockdep_assert_held(&qp->resp.lock);

	reply->burst.op = SHCA_OP_ACK;
	if (resources->nr_due)
		return build_response(qp, resources, reply);

	resources->ack_pending = false;
	return shca_build_reply(qp, reply, resources->ack, resources->ack_psn);
}

/* Sends the next reply from the QP's own resources, and returns what that has cost. */
static noinline_for_stack u32 send_reply(struct shca_qp *qp, void *bounce)
{
	struct shca_reply reply = { .bounce = bounce };

	if (shca_resources_next_reply(qp, qp->resources, &reply))
		shca_port_queue(qp->port, &reply.burst);
	else
		wait_for(qp->resources, SHCA_PAGE_WAIT_NS, false);
	shca_span_release(&reply.data);
	return max_t(u32, reply.burst.length, SHCA_STEP_COST);
}

/*
 * Sends due responses for at most one budget, and returns what is left of the budget. @bounce has
 * space for one burst.
 */
int shca_resources_run(struct shca_qp *qp, void *bounce)
{
	struct shca_resources *resources = qp->resources;
	int budget = SHCA_BUDGET;

	spin_lock(&qp->resp.lock);
	while (budget > 0 && shca_responses_are_due(qp)) {
		if (shca_port_is_congested(qp->port, qp->qp_type))
			wait_for(resources, SHCA_LINK_WAIT_NS, false);
		else
			budget -= send_reply(qp, bounce);
		if (need_resched())
			budget = 0;
	}
	if (!resources->nr_due && resources->ack_pending)
		send_reply(qp, bounce);
	spin_unlock(&qp->resp.lock);
	return budget;
}
