// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Polls and arms the CQs of kernel consumers. Both verbs can be called in any context.
 */
#include <linux/bitfield.h>

#include "verbs/integrity.h"
#include "verbs/kernel.h"

static struct mlx5_cqe64 *entry_at(const struct shca_ib_cq *cq, u32 index)
{
	return cq->cqes + (index & cq->ibcq.cqe);
}

/* Returns the CQE at @index if the device has written it, or NULL. */
static struct mlx5_cqe64 *written(const struct shca_ib_cq *cq, u32 index)
{
	struct mlx5_cqe64 *cqe = entry_at(cq, index);
	bool is_odd_lap = index & (cq->ibcq.cqe + 1);
	/* Pairs with the release store of op_own in the device's write_entry(). */
	u8 op_own = smp_load_acquire(&cqe->op_own);

	if (op_own >> 4 == MLX5_CQE_INVALID || (op_own & MLX5_CQE_OWNER_MASK) != is_odd_lap)
		return NULL;
	return cqe;
}

static bool is_send(struct mlx5_cqe64 *cqe)
{
	return get_cqe_opcode(cqe) == MLX5_CQE_REQ || get_cqe_opcode(cqe) == MLX5_CQE_REQ_ERR;
}

static enum ib_wc_status status_of(u8 syndrome)
{
	static const u8 statuses[MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR + 1] = {
		[MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR]		= IB_WC_LOC_LEN_ERR,
		[MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR]		= IB_WC_LOC_QP_OP_ERR,
		[MLX5_CQE_SYNDROME_LOCAL_PROT_ERR]		= IB_WC_LOC_PROT_ERR,
		[MLX5_CQE_SYNDROME_WR_FLUSH_ERR]		= IB_WC_WR_FLUSH_ERR,
		[MLX5_CQE_SYNDROME_MW_BIND_ERR]			= IB_WC_MW_BIND_ERR,
		[MLX5_CQE_SYNDROME_BAD_RESP_ERR]		= IB_WC_BAD_RESP_ERR,
		[MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR]		= IB_WC_LOC_ACCESS_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR]	= IB_WC_REM_INV_REQ_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR]		= IB_WC_REM_ACCESS_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_OP_ERR]		= IB_WC_REM_OP_ERR,
		[MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR]	= IB_WC_RETRY_EXC_ERR,
		[MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR]		= IB_WC_RNR_RETRY_EXC_ERR,
	};

	return statuses[syndrome] ?: IB_WC_GENERAL_ERR;
}

/* Retires the completed send WR, and with it all earlier unsignalled WRs. */
static void retire_send(struct shca_ib_qp *qp, const struct mlx5_cqe64 *cqe, struct ib_wc *wc)
{
	const struct shca_ib_posted *posted = shca_ib_wq_posted(&qp->kernel->sq,
								be16_to_cpu(cqe->wqe_counter));
	u8 wqe_opcode = be32_to_cpu(cqe->sop_drop_qpn) >> 24;

	wc->wr_id = posted->wr_id;
	wc->opcode = posted->opcode;
	wc->status = posted->status;
	if (wqe_opcode == MLX5_OPCODE_SEND_IMM || wqe_opcode == MLX5_OPCODE_RDMA_WRITE_IMM)
		wc->wc_flags = IB_WC_WITH_IMM;
	WRITE_ONCE(qp->kernel->sq_freed, be16_to_cpu(cqe->wqe_counter));
	/* Pairs with the acquire in is_full(), after which the ring entries are reused. */
	smp_store_release(&qp->kernel->sq.tail, posted->end);
}

/* Retires a receive WR and returns its wr_id. An SRQ's WQE goes to the end of the free list. */
static u64 retire_recv(struct shca_ib_qp *qp, u16 counter)
{
	struct shca_ib_wq *wq = qp->ibqp.srq ? &to_ssrq(qp->ibqp.srq)->wq : &qp->kernel->rq;
	u64 wr_id = shca_ib_wq_posted(wq, counter)->wr_id;
	struct mlx5_wqe_srq_next_seg *link;

	if (!qp->ibqp.srq) {
		/* Pairs with the acquire in shca_ib_post_recv(), which then reuses the WQE. */
		smp_store_release(&wq->tail, counter + 1);
		return wr_id;
	}

	spin_lock(&wq->lock);
	link = shca_ib_wq_entry(wq, wq->tail);
	link->next_wqe_index = cpu_to_be16(counter);
	wq->tail = counter;
	spin_unlock(&wq->lock);
	return wr_id;
}

static void describe_network(struct mlx5_cqe64 *cqe, struct ib_wc *wc)
{
	if (wc->sl == MLX5_CQE_ROCE_L3_HEADER_TYPE_GRH)
		wc->network_hdr_type = RDMA_NETWORK_ROCE_V1;
	else if (wc->sl == MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV4)
		wc->network_hdr_type = RDMA_NETWORK_IPV4;
	else
		wc->network_hdr_type = RDMA_NETWORK_IPV6;
	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->sl = 0;
	if (cqe_has_vlan(cqe)) {
		wc->vlan_id = be16_to_cpu(cqe->vlan_info);
		wc->wc_flags |= IB_WC_WITH_VLAN;
	}
}

static void describe_message(struct mlx5_cqe64 *cqe, struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->flags_rqpn);

	wc->slid = be16_to_cpu(cqe->slid);
	wc->sl = FIELD_GET(SHCA_CQE_SL, source);
	wc->src_qp = source & SHCA_24_BITS;
	wc->dlid_path_bits = cqe->ml_path;
	wc->wc_flags = source & SHCA_CQE_GRH ? IB_WC_GRH : 0;
	if (rdma_cap_eth_ah(wc->qp->device, 1))
		describe_network(cqe, wc);

	switch (get_cqe_opcode(cqe)) {
	case MLX5_CQE_RESP_WR_IMM:
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
		fallthrough;
	case MLX5_CQE_RESP_SEND_IMM:
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->immediate;
		break;
	case MLX5_CQE_RESP_SEND_INV:
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = be32_to_cpu(cqe->inval_rkey);
		break;
	default:
		if (wc->qp->qp_type == IB_QPT_GSI)
			wc->pkey_index = be32_to_cpu(cqe->pkey);
		break;
	}
}

static void read_entry(struct shca_ib_qp *qp, struct mlx5_cqe64 *cqe, struct ib_wc *wc)
{
	const struct mlx5_err_cqe *error = (const struct mlx5_err_cqe *)cqe;

	*wc = (struct ib_wc) {
		.qp = &qp->ibqp,
		.opcode = IB_WC_RECV,
		.byte_len = be32_to_cpu(cqe->byte_cnt),
		.port_num = qp->ibqp.port,
	};

	if (is_send(cqe))
		retire_send(qp, cqe, wc);
	else
		wc->wr_id = retire_recv(qp, be16_to_cpu(cqe->wqe_counter));

	if (get_cqe_opcode(cqe) >= MLX5_CQE_REQ_ERR) {
		wc->status = status_of(error->syndrome);
		wc->vendor_err = error->vendor_err_synd;
	} else if (!is_send(cqe)) {
		describe_message(cqe, wc);
	}
}

static void publish_consumed(struct shca_ib_cq *cq)
{
	/* Pairs with the acquire in shca_cq_has_room(), by which the device checks for space. */
	smp_store_release(&cq->queue.dbrec[SHCA_CQ_CONSUMER],
			  cpu_to_be32(cq->consumed & SHCA_24_BITS));
}

/*
 * If the device has ended the ring with a RESIZE_CQ CQE, changes to the new ring. The device goes
 * on after the index of that CQE, so each unpolled CQE moves to the next higher index.
 */
static void change_ring(struct shca_ib_cq *cq)
{
	u32 index, end = cq->consumed;
	struct mlx5_cqe64 *cqe;

	lockdep_assert_held(&cq->lock);

	if (!cq->next_cqes)
		return;
	while ((cqe = written(cq, end)) && get_cqe_opcode(cqe) != MLX5_CQE_RESIZE_CQ)
		end++;
	if (!cqe)
		return;

	for (index = cq->consumed + 1; index != end + 1; index++) {
		cqe = &cq->next_cqes[index & (cq->next_size - 1)];
		*cqe = *entry_at(cq, index - 1);
		u8p_replace_bits(&cqe->op_own, !!(index & cq->next_size), MLX5_CQE_OWNER_MASK);
	}
	cq->cqes = no_free_ptr(cq->next_cqes);
	cq->ibcq.cqe = cq->next_size - 1;
	cq->consumed++;
}

/* Called after the command that resizes the CQ. If that has failed, the old ring stays. */
void shca_ib_cq_finish_resize(struct shca_ib_cq *cq)
{
	spin_lock_irq(&cq->lock);
	change_ring(cq);
	cq->next_cqes = NULL;
	publish_consumed(cq);
	spin_unlock_irq(&cq->lock);
}

static int shca_ib_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wcs)
{
	struct shca_ib_dev *dev = to_sdev(ibcq->device);
	struct shca_ib_cq *cq = to_scq(ibcq);
	struct mlx5_cqe64 *cqe;
	unsigned long flags;
	int count = 0;

	spin_lock_irqsave(&cq->lock, flags);
	while (count < num_entries && (cqe = written(cq, cq->consumed))) {
		if (get_cqe_opcode(cqe) == MLX5_CQE_RESIZE_CQ) {
			change_ring(cq);
			continue;
		}

		/* A QP stays in kernel_qps until its CQEs are purged. */
		if (get_cqe_opcode(cqe) == MLX5_CQE_SIG_ERR)
			shca_ib_take_signature_error(dev, (const void *)cqe);
		else
			read_entry(xa_load(&dev->kernel_qps, be32_to_cpu(cqe->srqn)), cqe,
				   &wcs[count++]);
		cq->consumed++;
	}
	publish_consumed(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

/* The owner bit belongs to the position in the ring, so it does not move with the CQE. */
static void move_entry(struct mlx5_cqe64 *to, const struct mlx5_cqe64 *from)
{
	u8 owner = to->op_own & MLX5_CQE_OWNER_MASK;

	*to = *from;
	to->op_own = (from->op_own & ~MLX5_CQE_OWNER_MASK) | owner;
}

/*
 * Removes the unpolled CQEs of @qp, and returns their receive WQEs to the SRQ if the QP has one.
 * Older CQEs of other QPs move up into the gaps, so that the device can reuse the space at once.
 */
void shca_ib_cq_purge(struct ib_cq *ibcq, struct shca_ib_qp *qp)
{
	struct shca_ib_cq *cq = to_scq(ibcq);
	u32 index, removed = 0;

	spin_lock_irq(&cq->lock);
	change_ring(cq);
	index = cq->consumed;
	while (written(cq, index))
		index++;

	while (index-- != cq->consumed) {
		struct mlx5_cqe64 *cqe = entry_at(cq, index);

		if (get_cqe_opcode(cqe) != MLX5_CQE_SIG_ERR &&
		    be32_to_cpu(cqe->srqn) == qp->kernel->index) {
			if (!is_send(cqe))
				retire_recv(qp, be16_to_cpu(cqe->wqe_counter));
			removed++;
		} else if (removed) {
			move_entry(entry_at(cq, index + removed), cqe);
		}
	}
	cq->consumed += removed;
	publish_consumed(cq);
	spin_unlock_irq(&cq->lock);
}

static int shca_ib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct shca_ib_cq *cq = to_scq(ibcq);
	__be32 *request = &cq->queue.dbrec[SHCA_CQ_ARM];
	u32 kind = MLX5_CQ_DB_REQ_NOT;
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	/* Do not downgrade a pending request for all completions to solicited completions only. */
	if ((notify & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED)
		kind = be32_to_cpu(READ_ONCE(*request)) & MLX5_CQ_DB_REQ_NOT_SOL;
	WRITE_ONCE(*request, cpu_to_be32(kind | (cq->consumed & SHCA_24_BITS)));
	/*
	 * Pairs with the barrier in __shca_cq_push(), between writing a CQE and reading the arm
	 * request. Either the device sees this request, or the check below sees the CQE.
	 */
	smp_mb();
	missed = written(cq, cq->consumed);
	spin_unlock_irqrestore(&cq->lock, flags);

	/*
	 * A card raises an event for a CQE that is already there. A caller that is told about the
	 * CQE needs no event, and the RDMA core could free its CQ before a late event arrived.
	 */
	if (notify & IB_CQ_REPORT_MISSED_EVENTS)
		return missed;
	if (missed)
		shca_hca_kick_cq(cq->by.hca, cq->cqn);
	return 0;
}

/* Calls the completion handler of a kernel CQ with bottom halves disabled. */
void shca_ib_cq_interrupt(struct work_struct *work)
{
	struct ib_cq *ibcq = &container_of(work, struct shca_ib_cq, interrupt)->ibcq;

	/* On kernels without BH workqueues, this work runs in a thread and not in a softirq. */
	local_bh_disable();
	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	local_bh_enable();
}

const struct ib_device_ops shca_ib_poll_ops = {
	.poll_cq = shca_ib_poll_cq,
	.req_notify_cq = shca_ib_req_notify_cq,
};
