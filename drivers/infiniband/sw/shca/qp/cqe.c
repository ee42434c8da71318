// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Writing the CQEs of sends and receives.
 */
#include "qp/cqe.h"
#include "qp/responder.h"

static inline void init_cqe(struct mlx5_cqe64 *cqe, const struct shca_qp *qp, u8 opcode,
			    u8 wqe_opcode, u16 counter)
{
	shca_init_cqe(cqe, qp, wqe_opcode, counter);
	cqe->op_own = opcode << 4;
}

static void annotate(struct mlx5_cqe64 *cqe, struct shca_tag_note note)
{
	note.app = SHCA_CQE_APP_TAGS;
	memcpy((void *)cqe, &note.header, sizeof(note.header));
	memcpy(cqe->rsvd40, &note.summary, sizeof(note.summary));
}

/* Starts the CQE of the held receive. */
static void init_recv_cqe(struct mlx5_cqe64 *cqe, const struct shca_qp *qp, u8 opcode)
{
	init_cqe(cqe, qp, opcode, 0, qp->resp.slot);
	if (qp->resp.xrc_srq)
		cqe->srqn = cpu_to_be32(qp->resp.xrc_srq->user_index);
}

static bool push_error(const struct shca_qp *qp, struct shca_cq *cq, struct mlx5_cqe64 *cqe,
		       enum shca_syndrome syndrome, u8 forced_status)
{
	struct mlx5_err_cqe *error = (struct mlx5_err_cqe *)cqe;

	if (syndrome == SHCA_SYND_FLUSHED)
		shca_count(&qp->obj.hca->log, syndrome);
	error->syndrome = syndrome == SHCA_SYND_INJECTED ? forced_status :
							   shca_reason(syndrome)->status;
	error->vendor_err_synd = shca_vendor_err(error->syndrome, syndrome,
						 get_cqe_opcode(cqe) == MLX5_CQE_RESP_ERR);
	return shca_cq_push(cq, cqe, true);
}

/*
 * Writes @cqe with the last @length bytes of @burst in it. @format is SHCA_CQE_DATA32 or
 * SHCA_CQE_DATA64, and @length must fit that format. Returns false on CQ overrun.
 */
static bool push_data(struct shca_cq *cq, struct mlx5_cqe64 *cqe, u8 format,
		      const struct shca_burst *burst, u32 length)
{
	u8 data64[SZ_64] __uninitialized;
	struct shca_span to = { .bytes = cqe, .length = length };
	struct shca_cursor from = burst->payload;

	if (format == SHCA_CQE_DATA64) {
		memset(data64, 0, sizeof(data64));
		to.bytes = data64;
	} else {
		/* The data replaces the fields that describe the sender. */
		memset(cqe, 0, SZ_32);
	}
	from.offset += burst->length - length;
	shca_copy(&to, &from, false);
	cqe->op_own |= format;
	return __shca_cq_push(cq, cqe, format == SHCA_CQE_DATA64 ? data64 : NULL, burst->solicited);
}

/* Writes the CQE of a send WQE that is signalled or has failed. Returns false on CQ overrun. */
bool shca_write_send_cqe(struct shca_qp *qp, const struct shca_wqe *wqe,
			 enum shca_syndrome syndrome)
{
	struct mlx5_cqe64 cqe __uninitialized;

	if (syndrome)
		shca_count_send_error(shca_qp_counters(qp), syndrome);
	if (unlikely(qp->rendezvous))
		return shca_rendezvous_complete(qp, wqe, syndrome);

	if (syndrome) {
		init_cqe(&cqe, qp, MLX5_CQE_REQ_ERR, wqe->opcode, wqe->at.head);
		return push_error(qp, qp->sq.cq, &cqe, syndrome, qp->comp.forced_status);
	}

	init_cqe(&cqe, qp, MLX5_CQE_REQ, wqe->opcode, wqe->at.head);
	cqe.byte_cnt = cpu_to_be32(wqe->length);
	if (wqe->is_scattered) {
		memcpy(&cqe, wqe->response, sizeof(wqe->response));
		cqe.op_own |= SHCA_CQE_DATA32;
	}
	return shca_cq_push(qp->sq.cq, &cqe, false);
}

static u8 recv_opcode(const struct shca_burst *burst)
{
	if (burst->has_inv)
		return MLX5_CQE_RESP_SEND_INV;
	return shca_recv_opcode(burst->op, burst->has_imm);
}

static u16 pkey_index(const struct shca_qp *qp, const struct shca_burst *burst)
{
	if (qp->role == SHCA_ROLE_QP1)
		return max(shca_port_find_pkey(qp->port, burst->pkey), 0);
	return qp->attr.pkey_index;
}

/* Reports the packet's VLAN, because the connection manager replies on the same VLAN. */
static void add_vlan(struct mlx5_cqe64 *cqe, const struct shca_qp *qp,
		     const struct shca_burst *burst)
{
	struct shca_gid_entry own;

	if (shca_port_find_gid(qp->port, &burst->path.dgid, burst, &own) && own.has_vlan) {
		cqe->l4_l3_hdr_type = SHCA_CQE_HAS_VLAN;
		cqe->vlan_info = cpu_to_be16(own.vlan);
	}
}

/* Fills in the CQE of the held receive, but for its length. @burst ends the message. */
void shca_describe_recv(struct mlx5_cqe64 *cqe, const struct shca_qp *qp,
			const struct shca_burst *burst)
{
	u32 source = FIELD_PREP(SHCA_CQE_SL, shca_cqe_sl(burst)) | burst->src_qpn;

	if (qp->qp_type == SHCA_UD && burst->path.global)
		source |= SHCA_CQE_GRH;

	init_recv_cqe(cqe, qp, recv_opcode(burst));
	cqe->slid = cpu_to_be16(burst->slid);
	cqe->flags_rqpn = cpu_to_be32(source);
	cqe->ml_path = burst->path.dlid & shca_port_path_mask(qp->port);
	cqe->immediate = burst->has_imm || burst->has_inv ? burst->imm :
							    cpu_to_be32(pkey_index(qp, burst));
	if (qp->role)
		add_vlan(cqe, qp, burst);
}

/*
 * Completes the held receive for a message of @length bytes that ends with @burst. @format is 0 if
 * the message is in memory. Otherwise it is the SHCA_CQE_DATA flag with which the CQE carries the
 * message.
 */
enum shca_syndrome shca_complete_recv(struct shca_qp *qp, const struct shca_burst *burst,
				      u32 length, u8 format, struct shca_why *why)
{
	struct shca_cq *cq = shca_responder_cq(qp);
	struct mlx5_cqe64 cqe __uninitialized;

	lockdep_assert_held(&qp->resp.lock);

	shca_describe_recv(&cqe, qp, burst);
	cqe.byte_cnt = cpu_to_be32(length);
	qp->resp.holds_recv = false;
	if (shca_qp_tags(qp)) {
		annotate(&cqe, (struct shca_tag_note) {
			.event = qp->resp.is_unexpected ? SHCA_TAG_UNEXPECTED : SHCA_TAG_UNTAGGED,
		});
		qp->resp.is_unexpected = false;
	}

	if (format ? !push_data(cq, &cqe, format, burst, length) :
		     !shca_cq_push(cq, &cqe, burst->solicited))
		return shca_blame(why, SHCA_SYND_CQ_BROKEN, "its recv_cq has overrun");
	/* An XRC SRQ can be destroyed at any time, and then no CQE of it may follow. */
	if (unlikely(qp->xrcd))
		shca_cq_write_held(cq);
	return 0;
}

static void init_tag_cqe(struct mlx5_cqe64 *cqe, const struct shca_qp *qp,
			 const struct shca_burst *burst, u32 length, struct shca_tag_note note)
{
	init_cqe(cqe, qp, burst ? recv_opcode(burst) : SHCA_CQE_NO_PACKET, 0, 0);
	cqe->byte_cnt = cpu_to_be32(length);
	if (burst && (burst->has_imm || burst->has_inv))
		cqe->immediate = burst->imm;
	annotate(cqe, note);
}

/**
 * shca_complete_tag() - write a tag-matching CQE, which consumes no receive
 * @qp: a QP that is attached to a tag-matching SRQ
 * @burst: the last burst of the message that the CQE completes, or NULL if it reports no data
 * @length: the length of the message's data
 * @note: the tag-matching fields of the CQE
 *
 * Return: false if the CQ has overrun.
 */
bool shca_complete_tag(struct shca_qp *qp, const struct shca_burst *burst, u32 length,
		       struct shca_tag_note note)
{
	struct mlx5_cqe64 cqe;

	init_tag_cqe(&cqe, qp, burst, length, note);
	return shca_cq_push(qp->srq->cq, &cqe,
			    note.event == SHCA_TAG_CANCELLED || (burst && burst->solicited));
}

/* Like shca_complete_tag(), but a 128-byte entry carries the last @length bytes of @burst. */
bool shca_complete_tag_with_data(struct shca_qp *qp, const struct shca_burst *burst, u32 length,
				 struct shca_tag_note note)
{
	struct mlx5_cqe64 cqe;

	init_tag_cqe(&cqe, qp, burst, length, note);
	return push_data(qp->srq->cq, &cqe, SHCA_CQE_DATA64, burst, length);
}

/* Completes the held receive with an error. Returns false if the CQE was lost. */
bool shca_abort_recv(struct shca_qp *qp, enum shca_syndrome syndrome)
{
	bool is_between_bursts = qp->xrcd && !qp->resp.xrc_srq;
	struct mlx5_cqe64 cqe;
	bool is_written = false;

	lockdep_assert_held(&qp->resp.lock);

	if (is_between_bursts)
		shca_xrc_enter(qp, qp->resp.srqn);

	/* If the XRC SRQ has been destroyed, the receive no longer exists and gets no CQE. */
	if (!qp->xrcd || qp->resp.xrc_srq) {
		shca_count_recv_error(shca_qp_counters(qp), syndrome);
		if (syndrome != SHCA_SYND_FLUSHED)
			qp->resp.reason = syndrome;
		shca_qp_publish_responder(qp);
		init_recv_cqe(&cqe, qp, MLX5_CQE_RESP_ERR);
		is_written = push_error(qp, shca_responder_cq(qp), &cqe, syndrome,
					qp->resp.forced_status);
	}
	qp->resp.holds_recv = false;

	if (is_between_bursts)
		shca_xrc_leave(qp);
	return is_written;
}
