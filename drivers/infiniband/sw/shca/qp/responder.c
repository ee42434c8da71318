// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The responder: checking the headers and the PSN of a burst, and choosing the reply.
 */
#include "diag/fault.h"
#include "qp/mcg.h"
#include "qp/responder.h"

/* Returns the number of the QP that sent @burst. A connected QP's packets do not carry it. */
static u32 sender_of(const struct shca_qp *qp, const struct shca_burst *burst)
{
	if (!shca_is_from_network(burst))
		return burst->sender.id;
	return shca_is_connectionless(qp->qp_type) ? burst->src_qpn : qp->attr.dest_qpn;
}

static void report_drop(struct shca_qp *qp, const struct shca_burst *burst,
			const struct shca_why *why)
{
	const struct shca_subject drop = {
		.peer = sender_of(qp, burst),
		.is_drop = true,
		.has_failed = qp->resp.has_failed,
	};

	shca_count_failure(shca_qp_counters(qp), why->syndrome);
	if (shca_is_from_other_user(qp, burst))
		__shca_obj_report(&qp->obj, drop, why->syndrome, "qp 0x%x: a packet from %s: %s",
				  shca_qp_wire_number(qp), shca_source(burst), why->text);
	else
		__shca_obj_report(&qp->obj, drop, why->syndrome, "qp 0x%x: PSN 0x%x from %s: %s",
				  shca_qp_wire_number(qp), burst->psn, shca_source(burst),
				  why->text);
}

/* Drops after a NAK have the same cause as the NAK, so they are counted but not reported. */
static void report_drop_once(struct shca_qp *qp, const struct shca_burst *burst,
			     const struct shca_why *why)
{
	if (qp->resp.nak_sent) {
		shca_count(&qp->obj.hca->log, why->syndrome);
		shca_count_failure(shca_qp_counters(qp), why->syndrome);
	} else {
		report_drop(qp, burst, why);
	}
}

/* Checks a copy of the MAD and discards the copy. The RDMA core checks the received MAD again. */
static noinline_for_stack enum shca_syndrome
admit_mad(struct shca_port *port, const struct shca_burst *burst, struct shca_why *why)
{
	struct ib_smp smp;

	if (shca_mad_admit(port, burst, &smp, why))
		return why->syndrome;

	shca_mad_note_missing_sm(port, &smp);
	return 0;
}

/* Checks the headers against the QP. A burst that fails is dropped without a reply. */
static enum shca_syndrome admit(const struct shca_qp *qp, struct shca_port *port,
				const struct shca_burst *burst, struct shca_why *why)
{
	u16 pkey = shca_qp_pkey(qp);

	if (shca_faults_may_exist() &&
	    shca_cuts_off(shca_owner_outages(port->node->log, qp->obj.subject.owner), port->num))
		return shca_blame(why, SHCA_SYND_DROPPED, "a fault rule has cut off port %u",
				  port->num);
	if (qp->state < MLX5_QP_STATE_RTR || qp->state == MLX5_QP_STATE_ERR)
		return shca_blame(why, SHCA_SYND_QP_STATE, "the QP is in %s%s",
				  shca_qp_state_name(qp->state),
				  qp->state == MLX5_QP_STATE_ERR ? "" :
				  "; move it to RTR before its peer sends");
	if (burst->qp_type != qp->qp_type)
		return shca_blame(why, SHCA_SYND_WRONG_SERVICE,
				  "the packet is %s and the QP is %s; check the sender's destination QP number, and both qp_types",
				  shca_qp_type_name(burst->qp_type),
				  shca_qp_type_name(qp->qp_type));
	if (qp->qp_type == SHCA_XRC && !qp->xrcd)
		return shca_blame(why, SHCA_SYND_WRONG_SERVICE,
				  "the XRC QP is no target; send to a QP of type IBV_QPT_XRC_RECV");
	if (port != qp->port)
		return shca_blame(why, SHCA_SYND_WRONG_PORT,
				  "it came by port %u, and the QP's port_num is %u; send to the LID of the QP's port",
				  port->num, qp->attr.port_num);
	if (qp->role || burst->is_smp)
		return admit_mad(port, burst, why);

	if (!shca_pkeys_match(burst->pkey, pkey)) {
		shca_port_count(port, SHCA_PKEY_VIOLATIONS);
		return shca_blame(why, SHCA_SYND_WRONG_PKEY,
				  "P_Key 0x%x does not match 0x%x at pkey_index %u; both QPs need the same partition, and one must be a full member",
				  burst->pkey, pkey, qp->attr.pkey_index);
	}
	if (qp->qp_type == SHCA_UD && burst->qkey != qp->attr.qkey) {
		shca_port_count(port, SHCA_QKEY_VIOLATIONS);
		if (shca_is_from_other_user(qp, burst))
			return shca_blame(why, SHCA_SYND_WRONG_QKEY,
					  "its remote_qkey is not the QP's qkey 0x%x",
					  qp->attr.qkey);
		return shca_blame(why, SHCA_SYND_WRONG_QKEY,
				  "remote_qkey 0x%x is not the QP's qkey 0x%x; make them equal",
				  burst->qkey, qp->attr.qkey);
	}
	/* A UD QP has no source GID of its own, so it receives both versions of RoCE. */
	if (burst->path.is_v1 != qp->attr.path.is_v1 && qp->qp_type != SHCA_UD)
		return shca_blame(why, SHCA_SYND_WRONG_SOURCE,
				  "the packet is RoCE v%u, and the QP's sgid_index %u is RoCE v%u; choose GIDs of one version at both ends",
				  burst->path.is_v1 ? 1 : 2, qp->attr.path.sgid_index,
				  qp->attr.path.is_v1 ? 1 : 2);
	if (!shca_is_connectionless(qp->qp_type) && !shca_comes_from(port, burst, &qp->attr.path))
		return shca_blame(why, SHCA_SYND_WRONG_SOURCE,
				  "the QP is connected to %s; check its ah_attr, and the sender's dest_qp_num",
				  shca_destination(&qp->attr.path));
	return 0;
}

/* UC and UD have no NAKs, so a bad request is dropped. A bad receive WQE still fails the QP. */
static void refuse_unreliable(struct shca_qp *qp, const struct shca_burst *burst,
			      const struct shca_why *why)
{
	if (why->syndrome == SHCA_SYND_RECV_TOO_SHORT ||
	    shca_reason(why->syndrome)->nak == IB_NAK_REMOTE_OPERATIONAL_ERROR)
		shca_qp_fail(qp, why);
	else
		report_drop(qp, burst, why);
}

/* On UC, a PSN gap drops the current message. The next message may start at any PSN. */
static enum shca_syndrome respond_uc(struct shca_qp *qp, const struct shca_burst *burst,
				     struct shca_reply *reply, struct shca_why *why)
{
	struct shca_responder *resp = &qp->resp;
	enum shca_syndrome syndrome;

	if (burst->first)
		resp->in_message = false;

	if (resp->in_message && burst->psn != resp->psn)
		syndrome = shca_blame(why, SHCA_SYND_PSN_AHEAD, "PSN 0x%x was expected", resp->psn);
	else
		syndrome = shca_execute(qp, burst, reply, why);
	if (syndrome)
		resp->in_message = false;
	return syndrome;
}

/*
 * Fills in the headers of @reply, whose operation is already set. Always returns true, so that a
 * caller can return the result to say that it has a reply.
 */
bool shca_build_reply(const struct shca_qp *qp, struct shca_reply *reply, u8 aeth, u32 psn)
{
	struct shca_burst *burst = &reply->burst;

	shca_port_address(qp->port, burst, &qp->attr.path, qp->attr.pkey_index);
	/* The reply can outlive the QP, so it must not point to the QP's owner. */
	burst->sender = (struct shca_subject) { .type = qp->obj.subject.type, .id = qp->obj.id };
	burst->qp_type = qp->qp_type;
	burst->dest_qpn = qp->attr.dest_qpn;
	burst->log_mtu = qp->attr.log_mtu;
	burst->first = true;
	burst->last = true;
	burst->aeth = aeth;
	burst->psn = psn;
	burst->msn = qp->resp.msn;
	burst->is_armed = shca_has_alt_path_ready(qp);
	return true;
}

/* An ACK carries the latest PSN that it covers. A response carries the PSN of its request. */
static inline bool acknowledge(const struct shca_qp *qp, const struct shca_burst *burst,
			       struct shca_reply *reply)
{
	if (reply->burst.op != SHCA_OP_ACK)
		return shca_build_reply(qp, reply, SHCA_AETH_ACK, burst->psn);
	if (burst->was_queued && !burst->wants_ack)
		return false;
	return shca_build_reply(qp, reply, SHCA_AETH_ACK, shca_psn_add(qp->resp.psn, -1));
}

/*
 * Whether the responder fails without a NAK, so that the requester runs out of retries. The
 * specification has no NAK for a key that cannot be invalidated, or for a CQ overrun. A DC target
 * survives the failure, and each retry would cost it another receive, so it does send a NAK.
 */
static bool fails_silently(const struct shca_qp *qp, const struct shca_burst *burst,
			   enum shca_syndrome syndrome)
{
	return !shca_is_dct(qp) &&
	       (syndrome == SHCA_SYND_CQ_BROKEN ||
		(burst->has_inv && shca_reason(syndrome)->nak == IB_NAK_REMOTE_ACCESS_ERROR));
}

static bool refuse(struct shca_qp *qp, const struct shca_burst *burst, struct shca_reply *reply,
		   const struct shca_why *why)
{
	if (why->syndrome != SHCA_SYND_RECV_EMPTY && why->syndrome != SHCA_SYND_KEY_BUSY &&
	    why->syndrome != SHCA_SYND_PAGE_FAULT) {
		shca_qp_fail(qp, why);
		return !fails_silently(qp, burst, why->syndrome) &&
		       shca_build_reply(qp, reply, shca_reason(why->syndrome)->nak, burst->psn);
	}

	report_drop_once(qp, burst, why);
	qp->resp.nak_sent = true;
	qp->resp.lacks_recv = why->syndrome == SHCA_SYND_RECV_EMPTY && qp->rq_scan;
	if (qp->resp.lacks_recv)
		shca_scan_forget(qp->rq_scan);
	return shca_build_reply(qp, reply, IB_RNR_NAK | qp->attr.rnr_timer, burst->psn);
}

static inline bool respond_in_sequence(struct shca_qp *qp, const struct shca_burst *burst,
				       struct shca_reply *reply, struct shca_why *why)
{
	if (shca_execute(qp, burst, reply, why))
		return refuse(qp, burst, reply, why);

	qp->resp.nak_sent = false;
	qp->resp.lacks_recv = false;
	return acknowledge(qp, burst, reply);
}

/* Returns the offset in the response to @request at which the PSN of @burst lies. */
u64 shca_offset_in_response(const struct shca_qp *qp, const struct shca_burst *burst,
			    const struct shca_saved_request *request)
{
	return (u64)((burst->psn - request->psn) & SHCA_PSN_MASK) << qp->attr.log_mtu;
}

/* Whether @burst is a duplicate of @request, or asks again for some of that READ's packets */
bool shca_is_duplicate_of(const struct shca_qp *qp, const struct shca_burst *burst,
			  const struct shca_saved_request *request)
{
	u64 skipped = shca_offset_in_response(qp, burst, request);

	if (burst->op != request->op || burst->rkey != request->rkey ||
	    burst->va != request->va + skipped)
		return false;
	if (burst->op == SHCA_OP_READ && burst->dma_length)
		return skipped + burst->dma_length <= request->dma_length;
	return !skipped && burst->dma_length == request->dma_length;
}

/* Handles a burst whose first @seen packets are duplicates, which must not take effect again. */
static bool respond_to_repeat(struct shca_qp *qp, const struct shca_burst *burst, u32 seen,
			      struct shca_reply *reply, struct shca_why *why)
{
	struct shca_responder *resp = &qp->resp;

	if (seen < shca_packets(burst->length, burst->log_mtu)) {
		struct shca_burst rest = *burst;

		rest.first = false;
		rest.psn = resp->psn;
		rest.length -= seen << burst->log_mtu;
		rest.payload.offset += seen << burst->log_mtu;
		return respond_in_sequence(qp, &rest, reply, why);
	}

	if (!shca_has_response(burst->op) && !reply->resources)
		return acknowledge(qp, burst, reply);
	if (!shca_has_response(burst->op))
		return burst->wants_ack &&
		       shca_build_reply(qp, reply, SHCA_AETH_ACK,
					shca_resources_last_acknowledged(qp, reply->resources,
									 burst->psn));
	if (reply->resources) {
		shca_resources_repeat(qp, reply->resources, burst);
		return false;
	}
	/*
	 * Half of all PSNs count as duplicates. Ignore an unknown request, or another user could
	 * fail the QP without knowing its PSN.
	 */
	if (!shca_is_duplicate_of(qp, burst, &resp->latest))
		return false;

	if (burst->op != SHCA_OP_READ) {
		reply->burst.op = SHCA_OP_ATOMIC_ACK;
		reply->burst.swap_add = resp->latest.result;
	} else if (shca_execute_read(qp, burst, reply, why)) {
		return refuse(qp, burst, reply, why);
	}
	return acknowledge(qp, burst, reply);
}

/* Adds to @why the attribute that is probably wrong, if the PSN of @burst points to one. */
static void explain_psn(const struct shca_qp *qp, const struct shca_burst *burst, s32 ahead,
			struct shca_why *why)
{
	if (shca_is_dct(qp))
		return;

	if (sender_of(qp, burst) != qp->attr.dest_qpn)
		shca_append(why, ", from qp 0x%x, but another QP sent this; %s", qp->attr.dest_qpn,
			    "set each QP's dest_qp_num to the other's qp_num");
	else if (!qp->resp.msn && !qp->resp.in_message)
		shca_append(why,
			    ", which is the QP's rq_psn%s set the sender's sq_psn to that value",
			    ahead > 0 ? "; unless the first packet was lost," :
					", so the packet is taken for a duplicate and ignored;");
}

static bool respond_out_of_sequence(struct shca_qp *qp, const struct shca_burst *burst, s32 ahead,
				    struct shca_reply *reply, struct shca_why *why)
{
	struct shca_responder *resp = &qp->resp;

	shca_blame(why, ahead > 0 ? SHCA_SYND_PSN_AHEAD : SHCA_SYND_PSN_DUPLICATE,
		   "PSN 0x%x was expected", resp->psn);
	explain_psn(qp, burst, ahead, why);
	if (ahead > 0 && burst->was_queued)
		report_drop_once(qp, burst, why);
	else
		report_drop(qp, burst, why);
	if (ahead < 0)
		return respond_to_repeat(qp, burst, -ahead, reply, why);
	if (resp->nak_sent)
		return false;

	resp->nak_sent = true;
	return shca_build_reply(qp, reply, IB_NAK_PSN_ERROR, resp->psn);
}

static inline bool respond_rc(struct shca_qp *qp, const struct shca_burst *burst,
			      struct shca_reply *reply, struct shca_why *why)
{
	s32 ahead = shca_psn_diff(burst->psn, qp->resp.psn);

	reply->burst.op = SHCA_OP_ACK;
	if (unlikely(ahead))
		return respond_out_of_sequence(qp, burst, ahead, reply, why);
	return respond_in_sequence(qp, burst, reply, why);
}

static bool respond_xrc(struct shca_qp *qp, const struct shca_burst *burst,
			struct shca_reply *reply, struct shca_why *why)
{
	bool replied;

	/*
	 * A message took a receive and got an RNR NAK, and the requester now sends to a different
	 * SRQ instead. Flush the held receive.
	 */
	if (qp->resp.holds_recv && !qp->resp.in_message && burst->psn == qp->resp.psn &&
	    burst->srqn != qp->resp.srqn)
		shca_abort_recv(qp, SHCA_SYND_FLUSHED);

	shca_xrc_enter(qp, burst->srqn);
	replied = respond_rc(qp, burst, reply, why);
	shca_xrc_leave(qp);
	return replied;
}

static bool respond_dc(struct shca_qp *qp, const struct shca_burst *burst,
		       struct shca_reply *reply, struct shca_why *why)
{
	struct shca_dc_peer *peer = shca_dc_enter(qp, burst, why);
	bool replied;
	u8 nak;

	if (peer) {
		replied = respond_rc(qp, burst, reply, why);
		shca_dc_leave(qp, peer);
		return replied;
	}

	report_drop(qp, burst, why);
	nak = why->syndrome == SHCA_SYND_DC_BUSY ? IB_RNR_NAK | qp->attr.rnr_timer :
						   shca_reason(why->syndrome)->nak;
	/* A NAK acknowledges all earlier PSNs, but the start of this message may have been lost. */
	if (burst->was_queued && !burst->first)
		return false;

	reply->burst.op = SHCA_OP_ACK;
	return nak && shca_build_reply(qp, reply, nak, burst->psn);
}

static bool respond(struct shca_qp *qp, struct shca_port *port, const struct shca_burst *burst,
		    struct shca_reply *reply)
{
	struct shca_why why __uninitialized;
	enum shca_syndrome syndrome;

	if (admit(qp, port, burst, &why)) {
		report_drop(qp, burst, &why);
		return false;
	}
	if (qp->state == MLX5_QP_STATE_RTR && !shca_is_connectionless(qp->qp_type) &&
	    !qp->resp.established) {
		qp->resp.established = true;
		shca_hca_raise(qp->obj.hca, MLX5_EVENT_TYPE_COMM_EST, qp->obj.id);
	}

	/* Only a sender that knows the PSN may replace the resources that the QP has borrowed. */
	if (reply && unlikely(reply->resources) && reply->resources->is_lent) {
		if (burst->psn == qp->resp.psn)
			shca_overlap_borrow(qp, reply->resources);
		else if (READ_ONCE(qp->resp.borrowed) != reply->resources)
			reply->resources = NULL;
	}

	if (qp->qp_type == SHCA_RC)
		return respond_rc(qp, burst, reply, &why);
	if (qp->qp_type == SHCA_XRC)
		return respond_xrc(qp, burst, reply, &why);
	if (qp->qp_type == SHCA_DC)
		return respond_dc(qp, burst, reply, &why);

	if (qp->qp_type == SHCA_UC)
		syndrome = respond_uc(qp, burst, reply, &why);
	else
		syndrome = shca_recv_datagram(qp, burst, &why);
	if (syndrome)
		refuse_unreliable(qp, burst, &why);
	if (syndrome && burst->is_smp)
		shca_port_count(port, SHCA_VL15_DROPPED);
	return false;
}

/* Gives a multicast datagram to one group member. Returns whether @qp is on @port. */
static bool copy_to_member(struct shca_qp *qp, struct shca_port *port,
			   const struct shca_burst *burst)
{
	bool is_own = burst->src_qpn == qp->obj.id && shca_port_has_sent(port, burst);
	bool is_here;

	spin_lock(&qp->resp.lock);
	is_here = qp->port == port;
	if (is_here && !(is_own && qp->blocks_own_multicast))
		respond(qp, port, burst, NULL);
	spin_unlock(&qp->resp.lock);
	return is_here;
}

static void receive_multicast(struct shca_hca *hca, struct shca_port *port,
			      const struct shca_burst *burst)
{
	bool has_member = false;
	struct shca_mcg *mcg;

	if (!burst->path.global || burst->dest_qpn != IB_MULTICAST_QPN) {
		shca_report(&hca->log, &burst->sender, SHCA_SYND_NO_QP,
			    "qp 0x%x: a packet for the group at %s needs is_global in its AH and remote_qpn 0x%x",
			    burst->dest_qpn, shca_destination(&burst->path), IB_MULTICAST_QPN);
		return;
	}

	/* The fabric delivers under RCU, which keeps each entry readable. */
	hash_for_each_possible_rcu(hca->multicast, mcg, entry, shca_mcg_hash(&burst->path.dgid)) {
		if (shca_mcg_is_of(mcg, &burst->path.dgid) && shca_obj_tryget(&mcg->obj)) {
			has_member |= copy_to_member(mcg->qp, port, burst);
			shca_obj_put(&mcg->obj);
		}
	}
	if (!has_member)
		shca_count(&hca->log, SHCA_SYND_NO_MEMBER);
}

/* Looks up a QP by its number on the wire. QP0 and QP1 cannot be reached by object number. */
static struct shca_qp *get_qp(struct shca_hca *hca, const struct shca_port *port, u32 qpn)
{
	u32 id = qpn <= 1 ? READ_ONCE(hca->management_qps[port->num - 1][qpn]) : qpn;
	struct shca_qp *qp = shca_obj_get(hca, SHCA_OBJ_QP, id);

	if (!qp || shca_qp_wire_number(qp) == qpn)
		return qp;
	shca_obj_put(&qp->obj);
	return NULL;
}

/* A cable can begin to queue after the QP was created. Without memory, the request is lost. */
static bool find_resources(struct shca_qp *qp, struct shca_reply *reply)
{
	if (!shca_qp_add_resources(qp, GFP_NOWAIT | __GFP_NOWARN)) {
		shca_count(&qp->obj.hca->log, SHCA_SYND_LINK_OVERRUN);
		return false;
	}
	reply->resources = qp->resources;
	return true;
}

/* Runs the responder of the burst's destination QP. Returns whether @reply must be sent. */
bool shca_responder_receive(struct shca_port *port, const struct shca_burst *burst,
			    struct shca_reply *reply)
{
	struct shca_hca *hca = port->node->hca;
	struct shca_qp *qp;
	bool replied;

	if (shca_is_multicast(burst)) {
		receive_multicast(hca, port, burst);
		return false;
	}

	if (burst->qp_type == SHCA_DC)
		qp = shca_obj_get(hca, SHCA_OBJ_DCT, burst->dest_qpn);
	else
		qp = get_qp(hca, port, burst->dest_qpn);
	if (!qp) {
		shca_report(&hca->log, &burst->sender, SHCA_SYND_NO_QP,
			    "qp 0x%x: PSN 0x%x from %s: there is no such QP; it was destroyed, or the sender's %s or destination address is wrong",
			    burst->dest_qpn, burst->psn, shca_source(burst),
			    burst->qp_type == SHCA_UD ? "remote_qpn" :
			    burst->qp_type == SHCA_DC ? "remote_dctn" : "dest_qp_num");
		return false;
	}

	if (unlikely(READ_ONCE(qp->attr.migration)) && !shca_follow_request(qp, port, burst)) {
		shca_obj_put(&qp->obj);
		return false;
	}

	spin_lock(&qp->resp.lock);
	replied = (likely(!burst->was_queued) || find_resources(qp, reply)) &&
		  respond(qp, port, burst, reply);
	if (reply && unlikely(reply->resources))
		replied = shca_resources_defer_reply(qp, reply, replied);
	if (unlikely(shca_is_marked(burst)) && qp->qp_type != SHCA_UD)
		shca_send_cnp(qp, burst, &qp->attr.path, qp->attr.dest_qpn);
	shca_qp_publish_responder(qp);
	/* A requested flush may be waiting for the end of this message. */
	if (unlikely(qp->resp.is_flushing))
		shca_qp_kick(qp);
	spin_unlock(&qp->resp.lock);
	shca_obj_put(&qp->obj);
	return replied;
}
