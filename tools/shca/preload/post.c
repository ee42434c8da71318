// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Hooks the calls that post WRs: names their callers to the module, follows what they put into the
 * send queue, and explains why libmlx5 has refused one.
 *
 * The hooks read the WQEs back from the ring. That shows exactly what was posted, whichever of the
 * many ibv_wr_*() and mlx5dv_wr_*() calls has built it.
 */
#include <endian.h>
#include <string.h>

#include "preload.h"

#define DS_MASK		0x3f
#define DS_PER_WQEBB	4

IMPORT(mlx5dv_init_obj, MLX5_1.2);

/* Needs the lock of the records, and the lock of the send queue. */
static void begin_epoch(struct send_queue *sq, uint16_t producer)
{
	static uint64_t latest;

	sq->epoch = ++latest;
	sq->posted = producer;
	sq->unsignalled = 0;
}

/* The QP has been reset, which empties its queues. */
void forget_posts(struct qp *qp)
{
	pthread_mutex_lock(&qp->sq.lock);
	lock_records();
	begin_epoch(&qp->sq, 0);
	unlock_records();
	qp->sq.caller = 0;
	pthread_mutex_unlock(&qp->sq.lock);
}

static void find_ring(struct send_queue *sq, struct ibv_qp *ibqp)
{
	struct mlx5dv_qp layout = {};
	struct mlx5dv_obj obj = { .qp = { .in = ibqp, .out = &layout } };

	if (REAL(mlx5dv_init_obj)(&obj, MLX5DV_OBJ_QP) || !layout.sq.wqe_cnt)
		return;
	sq->ring = layout.sq.buf;
	sq->size = layout.sq.wqe_cnt;
	sq->doorbell = &layout.dbrec[MLX5_SND_DBR];
}

static uint16_t read_producer(const struct send_queue *sq)
{
	return be32toh(__atomic_load_n(sq->doorbell, __ATOMIC_ACQUIRE));
}

/* A QP without a send queue has no doorbell for the module or this library to look at. */
static void before_post(const struct call *call, struct qp *qp, struct ibv_qp *ibqp)
{
	struct send_queue *sq = &qp->sq;

	if (!qp->cap.max_send_wr || ibqp->qp_type == IBV_QPT_XRC_RECV || !ibqp->qp_num)
		return;
	if (!sq->ring)
		find_ring(sq, ibqp);
	if (sq->caller != call->caller)
		set_caller(call);
	sq->caller = call->caller;

	/* The program can also write WQEs itself. Assume nothing about those. */
	if (sq->ring && (!sq->epoch || read_producer(sq) != (uint16_t)sq->posted)) {
		lock_records();
		begin_epoch(sq, read_producer(sq));
		unlock_records();
	}
}

/* Reads the WQEs that a call has just posted. On a UD QP, each has an entry in @qp->handles. */
static void after_post(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	uint32_t next_handle = 0;
	uint64_t end;

	if (!sq->ring)
		return;

	lock_records();
	end = sq->posted + (uint16_t)(read_producer(sq) - sq->posted);
	while (sq->posted < end) {
		const struct mlx5_wqe_ctrl_seg *ctrl =
			sq->ring + (sq->posted & (sq->size - 1)) * MLX5_SEND_WQE_BB;
		uint32_t word = be32toh(ctrl->qpn_ds);
		/* libmlx5 writes 64 segments as 0, with a carry into the next bit. */
		uint32_t segments = word & DS_MASK ?: word & (DS_MASK + 1);

		if (next_handle < qp->nr_handles)
			remember_handle(qp, qp->handles[next_handle++], sq->posted);
		sq->unsignalled++;
		if (ctrl->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
			sq->unsignalled = 0;
		sq->posted += (segments + DS_PER_WQEBB - 1) / DS_PER_WQEBB ?: 1;
	}
	unlock_records();
}

static void add_handle(struct qp *qp, const struct ibv_ah *ah)
{
	if (qp->nr_handles < qp->cap.max_send_wr)
		qp->handles[qp->nr_handles++] = ah;
}

static const char *state_name(enum ibv_qp_state state)
{
	static const char * const names[] = { "RESET", "INIT", "RTR" };

	return state < IBV_QPS_RTS ? names[state] : "ERR";
}

static uint64_t inline_length(const struct ibv_send_wr *wr)
{
	uint64_t length = 0;

	for (int i = 0; wr->send_flags & IBV_SEND_INLINE && i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

/* Returns false if libmlx5 has nothing against the contents of @wr. */
static bool explain_wr(const struct call *call, const struct qp *qp, const struct ibv_send_wr *wr,
		       int err)
{
	if (err == EINVAL && wr->opcode > IBV_WR_DRIVER1)
		refused(call, "qp 0x%x: libmlx5 has no opcode %d; check the WR's opcode",
			call->qpn, wr->opcode);
	else if (wr->num_sge > (int)qp->cap.max_send_sge)
		refused(call,
			"qp 0x%x: the WR has %d SGEs, but max_send_sge is %u; create the QP with more",
			call->qpn, wr->num_sge, qp->cap.max_send_sge);
	else if (inline_length(wr) > qp->cap.max_inline_data)
		refused(call,
			"qp 0x%x: the WR has %ju inline bytes, but max_inline_data is %u; create the QP with more, or leave out IBV_SEND_INLINE",
			call->qpn, (uintmax_t)inline_length(wr), qp->cap.max_inline_data);
	else
		return false;
	return true;
}

/* @wr is the refused WR, or NULL if it was built with ibv_wr_*(). */
static void explain_send(const struct call *call, struct qp *qp, const struct ibv_qp *ibqp,
			 const struct ibv_send_wr *wr, int err)
{
	bool is_unready = ibqp->state < IBV_QPS_RTS || ibqp->state == IBV_QPS_ERR;
	uint32_t depth = qp->cap.max_send_wr;

	/*
	 * A program may fill the queue with unsignalled WRs if it has nothing more to send. So the
	 * finding waits for the post that proves otherwise.
	 */
	bool is_stuck = err == ENOMEM && depth && qp->sq.unsignalled == depth;
	int cause = is_stuck ? -1 : err;

	/* Some programs retry until the queue has space. One reason is enough for that. */
	if (qp->sq.refused_caller == call->caller && qp->sq.refused_err == cause)
		return;
	qp->sq.refused_caller = call->caller;
	qp->sq.refused_err = cause;

	if (is_stuck)
		report(call, SHCA_SYND_UNSIGNALLED_QUEUE,
		       "qp 0x%x: all %u WRs in the send queue are unsignalled, so this post and every later one fails",
		       call->qpn, depth);
	/* @ibqp->state is stale if DEVX has modified the QP, so an earlier post overrules it. */
	else if (is_unready && !qp->sq.posted)
		refused(call, "qp 0x%x is in %s; move it to RTS before you post a send", call->qpn,
			state_name(ibqp->state));
	else if (wr && explain_wr(call, qp, wr, err))
		return;
	else if (err == ENOMEM && wr)
		refused(call,
			"qp 0x%x: the send queue is full with %u WRs; poll the send CQ first, or create the QP with a larger max_send_wr",
			call->qpn, depth);
	else if (err == ENOMEM)
		refused(call,
			"qp 0x%x: the send queue of %u WRs is full, or a WR has over %u SGEs or %u inline bytes; poll the send CQ first, or create a larger QP",
			call->qpn, depth, qp->cap.max_send_sge, qp->cap.max_inline_data);
	else
		refused(call,
			"qp 0x%x: libmlx5 has refused a WR with %s; check its opcode and arguments against the QP's type",
			call->qpn, strerrorname_np(err) ?: "an error");
}

static int post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	const struct call *call = CALL("ibv_post_send", ibqp->context, INLINE_CALLER, ibqp->qp_num);
	const struct ibv_context_ops *real = &find_context(ibqp->context)->real.context.ops;
	struct qp *qp = find_qp(ibqp);
	int err;

	if (!qp)
		return real->post_send(ibqp, wr, bad_wr);

	pthread_mutex_lock(&qp->sq.lock);
	/* Once a WR has completed, another thread may free it. So read the list now. */
	qp->nr_handles = 0;
	for (const struct ibv_send_wr *next = wr;
	     next && ibqp->qp_type == IBV_QPT_UD && qp->nr_handles < qp->cap.max_send_wr;
	     next = next->next)
		add_handle(qp, next->wr.ud.ah);

	before_post(call, qp, ibqp);
	err = real->post_send(ibqp, wr, bad_wr);
	after_post(qp);
	if (err)
		explain_send(call, qp, ibqp, *bad_wr, err);
	pthread_mutex_unlock(&qp->sq.lock);
	return err;
}

/* ibv_bind_mw() posts a WR too. */
static int bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	const struct call *call = CALL("ibv_bind_mw", ibqp->context, INLINE_CALLER, ibqp->qp_num);
	const struct ibv_context_ops *real = &find_context(ibqp->context)->real.context.ops;
	struct qp *qp = find_qp(ibqp);
	int err;

	if (!qp)
		return real->bind_mw(ibqp, mw, bind);

	pthread_mutex_lock(&qp->sq.lock);
	qp->nr_handles = 0;
	before_post(call, qp, ibqp);
	err = real->bind_mw(ibqp, mw, bind);
	after_post(qp);
	if (err)
		explain_send(call, qp, ibqp, &(const struct ibv_send_wr) {}, err);
	pthread_mutex_unlock(&qp->sq.lock);
	return err;
}

static int wr_complete(struct ibv_qp_ex *extended)
{
	struct ibv_qp *ibqp = &extended->qp_base;
	const struct call *call = CALL("ibv_wr_complete", ibqp->context, INLINE_CALLER,
				       ibqp->qp_num);
	struct qp *qp = look_up(QP_RECORD, ibqp);
	int err;

	before_post(call, qp, ibqp);
	err = qp->wr_complete(extended);
	after_post(qp);
	if (err)
		explain_send(call, qp, ibqp, NULL, err);
	pthread_mutex_unlock(&qp->sq.lock);
	return err;
}

/* libmlx5 holds its own lock from here until the WRs are posted, so ours must be taken first. */
static void wr_start(struct ibv_qp_ex *extended)
{
	struct qp *qp = look_up(QP_RECORD, extended);

	pthread_mutex_lock(&qp->sq.lock);
	qp->nr_handles = 0;
	/* libmlx5 replaces this function whenever the QP enters RESET or RTS. */
	if (extended->wr_complete != wr_complete) {
		qp->wr_complete = extended->wr_complete;
		extended->wr_complete = wr_complete;
	}
	qp->wr_start(extended);
}

static void wr_abort(struct ibv_qp_ex *extended)
{
	struct qp *qp = look_up(QP_RECORD, extended);

	qp->wr_abort(extended);
	pthread_mutex_unlock(&qp->sq.lock);
}

static void wr_set_ud_addr(struct ibv_qp_ex *extended, struct ibv_ah *ah, uint32_t qpn,
			   uint32_t qkey)
{
	struct qp *qp = look_up(QP_RECORD, extended);

	add_handle(qp, ah);
	qp->wr_set_ud_addr(extended, ah, qpn, qkey);
}

void hook_builders(struct qp *qp, struct ibv_qp_ex *extended)
{
	qp->wr_start = extended->wr_start;
	extended->wr_start = wr_start;
	qp->wr_abort = extended->wr_abort;
	extended->wr_abort = wr_abort;
	if (extended->qp_base.qp_type == IBV_QPT_UD) {
		qp->wr_set_ud_addr = extended->wr_set_ud_addr;
		extended->wr_set_ud_addr = wr_set_ud_addr;
	}
}

static int post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	const struct call *call = CALL("ibv_post_recv", ibqp->context, INLINE_CALLER, ibqp->qp_num);
	int err = find_context(ibqp->context)->real.context.ops.post_recv(ibqp, wr, bad_wr);
	const struct qp *qp = err ? find_qp(ibqp) : NULL;

	if (!qp)
		return err;

	if (ibqp->srq)
		refused(call, "qp 0x%x uses an SRQ; call ibv_post_srq_recv() instead", call->qpn);
	else if (err == ENOMEM)
		refused(call,
			"qp 0x%x: the receive queue is full with %u WRs; poll the receive CQ first, or create the QP with a larger max_recv_wr",
			call->qpn, qp->cap.max_recv_wr);
	else if ((*bad_wr)->num_sge > (int)qp->cap.max_recv_sge)
		refused(call,
			"qp 0x%x: the WR has %d SGEs, but max_recv_sge is %u; create the QP with more",
			call->qpn, (*bad_wr)->num_sge, qp->cap.max_recv_sge);
	else
		refused(call, "qp 0x%x is in %s; move it to INIT before you post a receive",
			call->qpn, state_name(ibqp->state));
	return err;
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	const struct call *call = CALL("ibv_post_srq_recv", srq->context, INLINE_CALLER, 0);
	int err = find_context(srq->context)->real.context.ops.post_srq_recv(srq, wr, bad_wr);

	if (err == ENOMEM)
		refused(call,
			"the SRQ is full; poll its completions first, or create it with a larger max_wr");
	else if (err)
		refused(call,
			"the WR has %d SGEs, which is more than the SRQ's max_sge; create the SRQ with more",
			(*bad_wr)->num_sge);
	return err;
}

void hook_posts(struct verbs_context *context)
{
	struct ibv_context_ops *ops = &context->context.ops;

	ops->post_send = post_send;
	ops->bind_mw = bind_mw;
	ops->post_recv = post_recv;
	ops->post_srq_recv = post_srq_recv;
}
