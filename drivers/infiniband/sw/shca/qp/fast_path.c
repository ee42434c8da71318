// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The fast path, for the common requests of an RC connection that has nothing in flight.
 */
#include <linux/sched.h>

#include "fabric/capture.h"
#include "qp/connection.h"
#include "qp/cqe.h"
#include "qp/requester.h"
#include "qp/responder.h"

/**
 * DOC: Fast path
 *
 * Most requests are SENDs, WRITEs and READs on a healthy RC connection within one machine. For
 * these, most of the transport's work would give the same answer every time. So a run first tries
 * the *fast path*, which takes the routes, the responder and the keys from the CPU's cache, and
 * executes one WQE after another without building bursts or replies. It takes messages of up to
 * 1 MiB with one data segment, in pinned MRs.
 *
 * The fast path takes only a WQE that is certain to succeed, and leaves the same data, CQEs, PSNs
 * and counters as the rest of the transport would. At the first WQE that it cannot take, it stops,
 * and the requester continues from there. The fast path therefore never refuses anything, and has
 * no part in retries or reasons. It is not used while WQEs are late, while a check covers either
 * QP, while packets are captured, or while any fault rule exists.
 */

/* The fast path does little besides copying, so a budget lasts for the longest message. */
#define BYTES_PER_COST	(SHCA_MAX_FAST_MESSAGE / SHCA_BUDGET)

/* The places of the segments after the control segment, counted in segments */
enum { SEND_DATA = 1, RDMA_ADDRESS = 1, RDMA_DATA = 2 };

/* What has become of a WQE */
enum outcome {
	COMPLETED,
	DECLINED,	/* the WQE is still the oldest, and the requester must execute it */
	CQE_LOST,	/* the WQE has been executed, but the send CQ has overrun */
};

/* A result of run() that is neither a budget nor SHCA_FAST_PATH_DONE */
#define MUST_FAIL	INT_MIN

/**
 * struct request - the oldest WQE
 * @segs: the first WQEBB, in the ring. The program can change it, so each field is read only once.
 * @offset: the offset of @segs in the ring
 * @posted: how many WQEBBs are posted, from @segs on
 * @ds: the size of the WQE in segments
 * @wqebbs: the size of the WQE in WQEBBs, once the data segment has been read
 * @opcode: the opcode
 * @fm_ce_se: the flags of the control segment
 * @length: the length of the message, once the data segment has been read
 */
struct request {
	const void *segs;
	u32 offset;
	u32 posted;
	u32 ds;
	u32 wqebbs;
	u32 opcode;
	u8 fm_ce_se;
	u32 length;
};

/* Whether nothing but the next WQE decides what the requester does. */
static bool requester_is_idle(const struct shca_qp *qp)
{
	return !qp->req.wait && !qp->req.may_have_run && !qp->req.sender.cwnd && !qp->window.lent &&
	       !(qp->comp.matched_wqebbs | qp->flush.wqebbs | qp->deferral.delayed_wqebbs) &&
	       !(qp->comp.acked | qp->window.unacked | READ_ONCE(qp->obj.hca->delay_us));
}

/* The QP's own responder can fail it at any time, and any WQE can be the next to run late. */
static bool may_start(const struct shca_qp *qp)
{
	return READ_ONCE(qp->state) == MLX5_QP_STATE_RTS && qp->req.serial < qp->deferral.next_late;
}

/* Whether @peer is ready for a new message that begins at @psn */
static bool responder_expects(const struct shca_qp *peer, u32 psn)
{
	const struct shca_responder *resp = &peer->resp;

	return (peer->state == MLX5_QP_STATE_RTS ||
		(peer->state == MLX5_QP_STATE_RTR && resp->established)) &&
	       resp->psn == psn && !(resp->in_message | resp->nak_sent | resp->is_flushing);
}

static struct request fetch(const struct shca_sq *sq, u32 posted)
{
	u32 offset = (sq->head & (sq->size - 1)) * MLX5_SEND_WQE_BB;
	const struct mlx5_wqe_ctrl_seg *ctrl = shca_mem_at(&sq->ring, offset);

	return (struct request) {
		.segs = ctrl,
		.offset = offset,
		.posted = posted,
		.wqebbs = 1,
		.ds = be32_to_cpu(READ_ONCE(ctrl->qpn_ds)) & MLX5_WQE_CTRL_DS_MASK,
		.opcode = be32_to_cpu(READ_ONCE(ctrl->opmod_idx_opcode)) &
			  MLX5_WQE_CTRL_OPCODE_MASK,
		.fm_ce_se = READ_ONCE(ctrl->fm_ce_se),
	};
}

static bool is_signalled(const struct request *request)
{
	return request->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE;
}

/* Finds the data of an inline segment at @place, unless it wraps around the end of the ring. */
static bool find_inline(const struct shca_sq *sq, struct request *request, u32 place,
			struct shca_span *span)
{
	u32 start = place * MLX5_SEND_WQE_DS + sizeof(struct mlx5_wqe_inline_seg);

	request->wqebbs = DIV_ROUND_UP(request->ds, MLX5_SEND_WQE_BB / MLX5_SEND_WQE_DS);
	span->mem = &sq->ring;
	span->offset = request->offset + start;
	return request->ds == DIV_ROUND_UP(start + span->length, MLX5_SEND_WQE_DS) &&
	       request->wqebbs <= request->posted &&
	       span->offset + span->length <= sq->ring.length;
}

/* Finds the memory of the data segment at @place, which must be the WQE's last segment. */
static bool find_local(struct shca_connection *connection, struct request *request, u32 place,
		       enum shca_access_flag flag, struct shca_span *span)
{
	const struct mlx5_wqe_data_seg *seg = request->segs + place * MLX5_SEND_WQE_DS;
	u32 byte_count = be32_to_cpu(READ_ONCE(seg->byte_count));

	request->length = byte_count & ~MLX5_INLINE_SEG;
	span->length = request->length;
	if (unlikely(span->length - 1 >= connection->max_length))
		return false;
	if (byte_count & MLX5_INLINE_SEG)
		return flag == SHCA_LOCAL_READ &&
		       find_inline(&connection->qp->sq, request, place, span);
	return request->ds == place + 1 &&
	       shca_resolve_cached(&connection->local_key, READ_ONCE(seg->lkey), flag,
				   be64_to_cpu(READ_ONCE(seg->addr)), span);
}

static bool find_remote(struct shca_connection *connection, const struct request *request,
			enum shca_access_flag flag, struct shca_span *span)
{
	const struct mlx5_wqe_raddr_seg *seg = request->segs + RDMA_ADDRESS * MLX5_SEND_WQE_DS;

	span->length = request->length;
	return connection->peer->attr.access_flags & BIT(flag) &&
	       shca_resolve_cached(&connection->remote_key, READ_ONCE(seg->rkey), flag,
				   be64_to_cpu(READ_ONCE(seg->raddr)), span);
}

static noinline bool take_shared_receive(struct shca_qp *peer)
{
	struct shca_why ignored __uninitialized;

	return !shca_recv_take(peer, &ignored);
}

/* If the fast path then declines the WQE, the responder still holds the receive for it. */
static bool take_receive(const struct shca_connection *connection)
{
	struct shca_qp *peer = connection->peer;

	if (unlikely(peer->resp.holds_recv))
		return true;
	if (!shca_rq_has_receive(connection->rq))
		return false;
	if (peer->srq)
		return take_shared_receive(peer);

	peer->resp.slot = peer->rq.taken++;
	peer->resp.holds_recv = true;
	return true;
}

/* Finds the memory of the held receive, if the message fits in its first segment. */
static bool find_receive(struct shca_connection *connection, const struct request *request,
			 struct shca_span *span)
{
	u32 offset = shca_rq_list_at(connection->rq, connection->peer->resp.slot);
	const struct mlx5_wqe_data_seg *seg = shca_mem_at(&connection->rq->ring, offset);

	span->length = request->length;
	return span->length <= (be32_to_cpu(READ_ONCE(seg->byte_count)) & ~MLX5_HW_START_PADDING) &&
	       shca_resolve_cached(&connection->receive_key, READ_ONCE(seg->lkey), SHCA_LOCAL_WRITE,
				   be64_to_cpu(READ_ONCE(seg->addr)), span);
}

/* Accounts for one request and its reply, as the responder and the links would. */
static void note_exchange(const struct shca_connection *connection, enum shca_op op, u32 length,
			  bool has_imm)
{
	struct shca_qp *peer = connection->peer;
	u32 packets = shca_packets(length, peer->attr.log_mtu);

	if (op == SHCA_OP_READ) {
		shca_route_count(&connection->out, op, 0, 1, false);
		shca_route_count(&connection->back, SHCA_OP_READ_RESPONSE, length, packets, false);
		this_cpu_inc(connection->counters[SHCA_COUNTER(rx_read_requests)]);
	} else {
		shca_route_count(&connection->out, op, length, packets, has_imm);
		shca_route_count(&connection->back, SHCA_OP_ACK, 0, 1, false);
		if (op == SHCA_OP_WRITE)
			this_cpu_inc(connection->counters[SHCA_COUNTER(rx_write_requests)]);
	}
	peer->resp.psn = shca_psn_add(peer->resp.psn, packets);
	connection->qp->comp.psn = peer->resp.psn;
	peer->resp.msn++;
	shca_qp_publish_responder(peer);
}

/*
 * Accounts for a message of several bursts as the requester would send it. Each burst of a READ is
 * a request of its own, and each burst of a SEND or a WRITE gets an ACK.
 */
static noinline void note_bursts(const struct shca_connection *connection, enum shca_op op,
				 u32 length, bool has_imm)
{
	u32 left;

	for (left = length; left > connection->max_burst; left -= connection->max_burst) {
		if (op == SHCA_OP_READ)
			note_exchange(connection, op, connection->max_burst, false);
		else
			shca_route_count(&connection->back, SHCA_OP_ACK, 0, 1, false);
	}
	note_exchange(connection, op, op == SHCA_OP_READ ? left : length, has_imm);
}

static void note_request(const struct shca_connection *connection, enum shca_op op, u32 length,
			 bool has_imm)
{
	if (likely(length <= connection->max_burst))
		note_exchange(connection, op, length, has_imm);
	else
		note_bursts(connection, op, length, has_imm);
}

/* Fills the first half of @cqe with @data. */
static void put_data(struct mlx5_cqe64 *cqe, const struct shca_span *data)
{
	memset(cqe, 0, SZ_32);
	if (likely(shca_mem_is_in_page(data->mem, data->offset, data->length)))
		shca_copy_tail_last(cqe, shca_mem_at(data->mem, data->offset), data->length);
	else
		__shca_mem_read(data->mem, data->offset, cqe, data->length);
}

/*
 * Completes the held receive, with @data in the CQE unless that is NULL. Returns false if the CQ
 * has overrun. The request then counts as not executed, and the responder will find the CQ broken.
 */
static bool complete_receive(const struct shca_connection *connection,
			     const struct request *request, enum shca_op op, bool has_imm,
			     const struct shca_span *data)
{
	const struct mlx5_wqe_ctrl_seg *ctrl = request->segs;
	struct shca_cq *cq = connection->recv_cq;
	struct mlx5_cqe64 *cqe = shca_cq_begin(cq);
	u8 op_own = shca_recv_opcode(op, has_imm) << 4;
	struct shca_qp *peer = connection->peer;

	if (!cqe)
		return false;

	peer->resp.holds_recv = false;
	note_request(connection, op, request->length, has_imm);
	if (data)
		put_data(cqe, data);
	else
		memcpy(cqe, &connection->recv_cqe, SZ_32);
	memcpy((void *)cqe + SZ_32, (void *)&connection->recv_cqe + SZ_32, SHCA_CQE_BODY - SZ_32);
	cqe->byte_cnt = cpu_to_be32(request->length);
	cqe->wqe_counter = cpu_to_be16(peer->resp.slot);
	if (has_imm)
		cqe->immediate = READ_ONCE(ctrl->imm);
	shca_cq_end(cq, cqe, data ? op_own | SHCA_CQE_DATA32 : op_own,
		    request->fm_ce_se & MLX5_WQE_CTRL_SOLICITED);
	return true;
}

/* Removes the executed WQE from the send queue, with @data in its CQE unless that is NULL. */
static enum outcome complete_send(const struct shca_connection *connection,
				  const struct request *request, const struct shca_span *data)
{
	struct shca_qp *qp = connection->qp;
	u8 op_own = MLX5_CQE_REQ << 4;
	u16 head = qp->sq.head;
	struct mlx5_cqe64 *cqe;
	struct shca_cq *cq;

	this_cpu_inc(connection->stats[SHCA_FAST_PATH_WQES]);
	shca_note_progress(&qp->comp);
	shca_retire_wqe(qp, request->wqebbs);
	shca_qp_publish_requester(qp);
	if (!is_signalled(request))
		return COMPLETED;

	cq = qp->sq.cq;
	cqe = shca_cq_begin(cq);
	if (!cqe)
		return CQE_LOST;

	shca_init_cqe(cqe, qp, request->opcode, head);
	cqe->byte_cnt = cpu_to_be32(request->length);
	if (data)
		put_data(cqe, data);
	shca_cq_end(cq, cqe, data ? op_own | SHCA_CQE_DATA32 : op_own, false);
	return COMPLETED;
}

static enum outcome execute_send(struct shca_connection *connection, struct request *request,
				 bool has_imm)
{
	struct shca_span from, to;
	bool is_received;

	if (!find_local(connection, request, SEND_DATA, SHCA_LOCAL_READ, &from) ||
	    !take_receive(connection) || !find_receive(connection, request, &to))
		return DECLINED;

	if (from.length <= connection->max_in_cqe) {
		is_received = complete_receive(connection, request, SHCA_OP_SEND, has_imm, &from);
	} else if (shca_cqe_format(connection->peer, from.length)) {
		/* The message belongs in a 128-byte entry, which only the responder fills. */
		is_received = false;
	} else {
		shca_copy_message(&to, &from);
		is_received = complete_receive(connection, request, SHCA_OP_SEND, has_imm, NULL);
	}
	return is_received ? complete_send(connection, request, NULL) : DECLINED;
}

static enum outcome execute_write(struct shca_connection *connection, struct request *request,
				  bool has_imm)
{
	struct shca_span from, to;

	if (!find_local(connection, request, RDMA_DATA, SHCA_LOCAL_READ, &from) ||
	    !find_remote(connection, request, SHCA_REMOTE_WRITE, &to) ||
	    (has_imm && !take_receive(connection)))
		return DECLINED;

	shca_copy_message(&to, &from);
	if (!has_imm)
		note_request(connection, SHCA_OP_WRITE, request->length, false);
	else if (!complete_receive(connection, request, SHCA_OP_WRITE, true, NULL))
		return DECLINED;
	return complete_send(connection, request, NULL);
}

static enum outcome execute_read(struct shca_connection *connection, struct request *request)
{
	struct shca_span from, to;

	if (!find_local(connection, request, RDMA_DATA, SHCA_LOCAL_WRITE, &to) ||
	    !find_remote(connection, request, SHCA_REMOTE_READ, &from))
		return DECLINED;

	note_request(connection, SHCA_OP_READ, request->length, false);
	if (shca_response_fits_cqe(connection->qp, request->length) && is_signalled(request))
		return complete_send(connection, request, &from);

	shca_copy_message(&to, &from);
	return complete_send(connection, request, NULL);
}

static enum outcome execute(struct shca_connection *connection, struct request *request)
{
	if (request->opcode == MLX5_OPCODE_RDMA_WRITE)
		return execute_write(connection, request, false);
	if (request->opcode == MLX5_OPCODE_SEND)
		return execute_send(connection, request, false);
	if (request->opcode == MLX5_OPCODE_RDMA_READ)
		return execute_read(connection, request);
	if (request->opcode == MLX5_OPCODE_RDMA_WRITE_IMM)
		return execute_write(connection, request, true);
	if (request->opcode == MLX5_OPCODE_SEND_IMM)
		return execute_send(connection, request, true);
	return DECLINED;
}

/* Executes the @posted WQEBBs. The caller holds the responder's lock. */
static int run(struct shca_connection *connection, u32 posted)
{
	int budget = SHCA_BUDGET;

	do {
		struct request request = fetch(&connection->qp->sq, posted);
		enum outcome outcome = execute(connection, &request);

		if (unlikely(outcome != COMPLETED))
			return outcome == CQE_LOST ? MUST_FAIL : budget;

		posted -= request.wqebbs;
		if (!posted)
			return SHCA_FAST_PATH_DONE;
		budget -= SHCA_STEP_COST + request.length / BYTES_PER_COST;
	} while (budget > 0 && !need_resched() && may_start(connection->qp));
	return budget;
}

static __cold noinline int fail_for_lost_cqe(struct shca_qp *qp)
{
	struct shca_why why;

	shca_fail_for_lost_cqe(qp, &why);
	return SHCA_BUDGET - SHCA_STEP_COST;
}

/**
 * shca_run_fast_path() - execute the oldest WQEs, for as long as the fast path can take them
 * @qp: the QP, with its requester's lock held
 *
 * Calls would be a large part of the cost, so everything is inlined here. The function is marked
 * as hot, because the compiler would otherwise optimize the code after its many tests for size.
 *
 * Return: SHCA_FAST_PATH_DONE if every posted WQE has been executed, and at least one. Otherwise
 * what is left of one budget for the rest of the transport.
 */
__flatten __attribute__((__hot__))
int shca_run_fast_path(struct shca_qp *qp)
{
	/* Read this first, so that what a command changes applies to WQEs posted after it. */
	u32 posted = shca_sq_posted(&qp->sq);
	struct shca_connection *connection;
	int result = SHCA_BUDGET;

	lockdep_assert_held(&qp->req.lock);

	if (shca_faults_may_exist() || shca_packet_faults_may_exist() || shca_is_capturing() ||
	    posted - 1 >= qp->sq.size || !may_start(qp) || !requester_is_idle(qp))
		return result;

	spin_lock(this_cpu_ptr(&shca_cache_lock));
	connection = shca_connection_of(qp);
	if (likely(connection)) {
		spin_lock(&connection->peer->resp.lock);
		if (likely(responder_expects(connection->peer, qp->comp.psn)))
			result = run(connection, posted);
		spin_unlock(&connection->peer->resp.lock);
	}
	spin_unlock(this_cpu_ptr(&shca_cache_lock));
	return unlikely(result == MUST_FAIL) ? fail_for_lost_cqe(qp) : result;
}
