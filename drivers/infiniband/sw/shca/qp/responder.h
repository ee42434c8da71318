/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The parts of the responder.
 */
#ifndef SHCA_RESPONDER_H
#define SHCA_RESPONDER_H

#include "qp/transport.h"
#include "queue/cq.h"

/* Whether the responder resources have a response that can be sent now */
static inline bool shca_responses_are_due(struct shca_qp *qp)
{
	return unlikely(qp->resources) && READ_ONCE(qp->resources->nr_due) &&
	       !hrtimer_is_queued(&qp->resources->timer);
}

/* The PD for checking a request's keys. On XRC, this is the PD of the SRQ that it names. */
static inline const struct shca_obj *shca_responder_pd(const struct shca_qp *qp)
{
	return qp->resp.xrc_srq ? qp->resp.xrc_srq->rq.pd : qp->pd;
}

static inline struct shca_srq *shca_responder_srq(const struct shca_qp *qp)
{
	return qp->resp.xrc_srq ?: qp->srq;
}

static inline const struct shca_rq *shca_responder_rq(const struct shca_qp *qp)
{
	const struct shca_srq *srq = shca_responder_srq(qp);

	return srq ? &srq->rq : &qp->rq;
}

/* The CQ that gets the completion of the held receive */
static inline struct shca_cq *shca_responder_cq(const struct shca_qp *qp)
{
	const struct shca_srq *srq = shca_responder_srq(qp);

	return srq && srq->cq ? srq->cq : qp->recv_cq;
}

/*
 * Returns the SHCA_CQE_DATA flag with which a receive CQE can carry a message of @length bytes, or
 * 0. A DC target needs the first 32 bytes of the CQE to identify the sender.
 */
static inline u8 shca_cqe_format(const struct shca_qp *qp, u32 length)
{
	if (!length || length > SZ_64)
		return 0;
	if (length <= SZ_32 && !shca_is_dct(qp) &&
	    (qp->cs_res == SHCA_CS_RES_DATA32 || qp->cs_res == SHCA_CS_RES_DATA64))
		return SHCA_CQE_DATA32;
	if (qp->cs_res == SHCA_CS_RES_DATA64 && shca_cq_is_wide(shca_responder_cq(qp)))
		return SHCA_CQE_DATA64;
	return 0;
}

/* The list of tags that the QP's messages are matched against, or NULL */
static inline struct shca_tags *shca_qp_tags(const struct shca_qp *qp)
{
	return qp->srq ? qp->srq->tags : NULL;
}

/*
 * Whether @burst was sent by another user of this machine. That user may have reached the wrong
 * QP, so this QP's reasons must not reveal the burst's PSN or keys.
 */
static inline bool shca_is_from_other_user(const struct shca_qp *qp, const struct shca_burst *burst)
{
	return !shca_is_from_network(burst) && shca_is_other_user(&qp->obj.subject, &burst->sender);
}

/* tag_receive.c */
enum shca_syndrome shca_recv_tagged(struct shca_qp *qp, const struct shca_burst *burst,
				    struct shca_reply *reply, struct shca_why *why);
void shca_abort_tagged(struct shca_qp *qp);

/* rendezvous.c */
bool shca_rendezvous_can_post(const struct shca_qp *qp);
void shca_rendezvous_post(struct shca_qp *qp, const struct shca_rendezvous_headers *headers);
bool shca_rendezvous_complete(struct shca_qp *qp, const struct shca_wqe *wqe,
			      enum shca_syndrome syndrome);

/* receive.c */
enum shca_syndrome shca_take_own_recv(struct shca_qp *qp, bool may_skip, struct shca_why *why);
enum shca_syndrome shca_recv_take(struct shca_qp *qp, struct shca_why *why);
u64 shca_recv_fetch(struct shca_qp *qp, struct mlx5_wqe_data_seg *segs, struct shca_sgl *sgl);
enum shca_syndrome shca_send_invalidate(struct shca_qp *qp, const struct shca_burst *burst,
					struct shca_why *why);
enum shca_syndrome shca_recv_send(struct shca_qp *qp, const struct shca_burst *burst,
				  struct shca_why *why);
enum shca_syndrome shca_recv_datagram(struct shca_qp *qp, const struct shca_burst *burst,
				      struct shca_why *why);

/* execute.c */
enum shca_syndrome shca_execute_read(struct shca_qp *qp, const struct shca_burst *burst,
				     struct shca_reply *reply, struct shca_why *why);
enum shca_syndrome shca_execute(struct shca_qp *qp, const struct shca_burst *burst,
				struct shca_reply *reply, struct shca_why *why);

/* atomic.c */
enum shca_syndrome shca_atomic(const struct shca_access *access, const struct shca_burst *burst,
			       u64 *original, struct shca_why *why);

/* xrc.c */
void shca_xrc_choose(struct shca_qp *qp, u32 srqn);
void shca_xrc_enter(struct shca_qp *qp, u32 srqn);
void shca_xrc_leave(struct shca_qp *qp);

/* dc.c */
struct shca_dc_peer *shca_dc_enter(struct shca_qp *qp, const struct shca_burst *burst,
				   struct shca_why *why);
void shca_dc_leave(struct shca_qp *qp, struct shca_dc_peer *peer);
void shca_dc_flush(struct shca_qp *qp);

/* responder.c */
shca_receive_fn shca_responder_receive;
bool shca_build_reply(const struct shca_qp *qp, struct shca_reply *reply, u8 aeth, u32 psn);
u64 shca_offset_in_response(const struct shca_qp *qp, const struct shca_burst *burst,
			    const struct shca_saved_request *request);
bool shca_is_duplicate_of(const struct shca_qp *qp, const struct shca_burst *burst,
			  const struct shca_saved_request *request);

/* resources.c */
bool shca_resources_are_full(const struct shca_qp *qp, const struct shca_resources *resources);
bool shca_resources_defer_reply(struct shca_qp *qp, struct shca_reply *reply, bool replied);
u32 shca_resources_last_acknowledged(const struct shca_qp *qp,
				     const struct shca_resources *resources, u32 psn);
bool shca_resources_forbids_ack(const struct shca_qp *qp);
void shca_resources_repeat(const struct shca_qp *qp, struct shca_resources *resources,
			   const struct shca_burst *request);
bool shca_resources_next_reply(struct shca_qp *qp, struct shca_resources *resources,
			       struct shca_reply *reply);
int shca_resources_run(struct shca_qp *qp, void *bounce);
void shca_resources_clear(struct shca_resources *resources);

/* overlap.c */
void shca_overlap_borrow(struct shca_qp *qp, struct shca_resources *lent);

#endif /* SHCA_RESPONDER_H */
