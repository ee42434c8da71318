// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posts the work requests of kernel consumers. The post verbs can be called in any context.
 */
#include <linux/bitfield.h>

#include "diag/fault.h"
#include "verbs/integrity.h"
#include "verbs/kernel.h"

#define UMR_SIZE	(sizeof(struct mlx5_wqe_umr_ctrl_seg) + sizeof(struct mlx5_mkey_seg))
#define SGE_SIZE	sizeof(struct mlx5_wqe_data_seg)
/* An integrity registration has a UMR WQE for each of two keys, and two SET_PSV WQEs. */
#define INTEGRITY_WQEBBS	(3 + 4 + 2)

static const struct send_op {
	bool is_known;
	u8 wqe;
	u8 wc;
} send_ops[] = {
	[IB_WR_SEND]			= { true, MLX5_OPCODE_SEND, IB_WC_SEND },
	[IB_WR_SEND_WITH_IMM]		= { true, MLX5_OPCODE_SEND_IMM, IB_WC_SEND },
	[IB_WR_SEND_WITH_INV]		= { true, MLX5_OPCODE_SEND_INVAL, IB_WC_SEND },
	[IB_WR_RDMA_WRITE]		= { true, MLX5_OPCODE_RDMA_WRITE, IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM]	= { true, MLX5_OPCODE_RDMA_WRITE_IMM, IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_READ]		= { true, MLX5_OPCODE_RDMA_READ, IB_WC_RDMA_READ },
	[IB_WR_ATOMIC_CMP_AND_SWP]	= { true, MLX5_OPCODE_ATOMIC_CS, IB_WC_COMP_SWAP },
	[IB_WR_ATOMIC_FETCH_AND_ADD]	= { true, MLX5_OPCODE_ATOMIC_FA, IB_WC_FETCH_ADD },
	[IB_WR_LOCAL_INV]		= { true, MLX5_OPCODE_UMR, IB_WC_LOCAL_INV },
	[IB_WR_REG_MR]			= { true, MLX5_OPCODE_UMR, IB_WC_REG_MR },
	[IB_WR_REG_MR_INTEGRITY]	= { true, MLX5_OPCODE_SET_PSV, IB_WC_REG_MR },
};

/**
 * struct builder - a send WQE under construction, copied to the ring only when it is complete
 * @size: the number of bytes built so far
 * @ctrl: the WQE's control segment
 * @bytes: the whole WQE, starting with the control segment
 */
struct builder {
	u32 size;
	union {
		struct mlx5_wqe_ctrl_seg ctrl;
		u8 bytes[MLX5_SEND_WQE_MAX_SIZE];
	} __aligned(8);
};

static bool is_datagram(const struct shca_ib_qp *qp)
{
	return qp->ibqp.qp_type != IB_QPT_RC && qp->ibqp.qp_type != IB_QPT_UC;
}

/*
 * Returns the bytes to reserve in each send WQE besides the data. The amount is the same as in
 * mlx5_ib, because it determines the depth of the send queue.
 */
static u32 wqe_overhead(const struct shca_ib_qp *qp)
{
	u32 ctrl = sizeof(struct mlx5_wqe_ctrl_seg);

	if (is_datagram(qp))
		return ctrl + sizeof(struct mlx5_av);
	return ctrl + UMR_SIZE + (qp->ibqp.qp_type == IB_QPT_RC ? sizeof(__be32) : 0);
}

/*
 * Returns the size in bytes that the QP's send WQEs need. If the device supports that size, also
 * raises max_send_sge and max_inline_data in qp->cap to what fits in such a WQE.
 */
u64 shca_ib_size_wqes(struct shca_ib_qp *qp)
{
	u32 overhead = wqe_overhead(qp), inline_header = sizeof(struct mlx5_wqe_inline_seg);
	struct ib_qp_cap *cap = &qp->cap;
	u32 before_sges = overhead;
	u64 size;

	/* Allow at least one data segment, which a UMR WQE needs to point to its page list. */
	size = max_t(u64, (cap->max_send_sge ?: 1) * SGE_SIZE,
		     (u64)inline_header + cap->max_inline_data);
	size = ALIGN(overhead + size, MLX5_SEND_WQE_BB);
	if (qp->ibqp.integrity_en)
		size = max_t(u64, size, MLX5_SIG_WQE_SIZE);
	if (size > SHCA_MAX_SEND_WQE_SIZE)
		return size;

	if (qp->ibqp.qp_type == IB_QPT_RC)
		before_sges = sizeof(struct mlx5_wqe_ctrl_seg) + sizeof(struct mlx5_wqe_raddr_seg);
	cap->max_send_sge = min_t(u32, (size - before_sges) / SGE_SIZE, SHCA_MAX_SGE);
	cap->max_inline_data = size - overhead - inline_header;
	return size;
}

/* Appends a zeroed segment of at least @size bytes to the WQE, and returns the segment. */
static void *add(struct builder *b, u32 size)
{
	void *segment = b->bytes + b->size;

	size = ALIGN(size, MLX5_SEND_WQE_DS);
	b->size += size;
	return memset(segment, 0, size);
}

static void set_pointer(struct mlx5_wqe_data_seg *seg, u64 address, u32 length, u32 lkey)
{
	seg->byte_count = cpu_to_be32(length);
	seg->lkey = cpu_to_be32(lkey);
	seg->addr = cpu_to_be64(address);
}

static void add_address(struct builder *b, const struct ib_ud_wr *wr)
{
	const struct rdma_ah_attr *ah = &to_sah(wr->ah)->attr;
	const struct ib_global_route *grh = rdma_ah_read_grh(ah);
	struct mlx5_av *av = add(b, sizeof(*av));

	av->key.qkey.qkey = cpu_to_be32(wr->remote_qkey);
	av->key.qkey.reserved = cpu_to_be32(wr->pkey_index);
	av->dqp_dct = cpu_to_be32(wr->remote_qpn | MLX5_EXTENDED_UD_AV);
	av->stat_rate_sl = FIELD_PREP(SHCA_AV_SL, rdma_ah_get_sl(ah));
	av->fl_mlid = FIELD_PREP(SHCA_AV_PATH_BITS, rdma_ah_get_path_bits(ah));
	if (rdma_cap_eth_ah(wr->ah->device, 1)) {
		av->udp_sport = cpu_to_be16(rdma_flow_label_to_udp_sport(grh->flow_label));
		memcpy(av->rmac, ah->roce.dmac, ETH_ALEN);
	} else {
		av->rlid = cpu_to_be16(rdma_ah_get_dlid(ah));
	}
	if (!(rdma_ah_get_ah_flags(ah) & IB_AH_GRH))
		return;

	av->tclass = grh->traffic_class;
	av->hop_limit = grh->hop_limit;
	av->grh_gid_fl = cpu_to_be32(SHCA_AV_GRH | FIELD_PREP(SHCA_AV_SGID_INDEX, grh->sgid_index) |
				     FIELD_PREP(SHCA_AV_FLOW_LABEL, grh->flow_label));
	memcpy(av->rgid, &grh->dgid, sizeof(av->rgid));
}

static void add_remote(struct builder *b, u64 address, u32 rkey)
{
	struct mlx5_wqe_raddr_seg *seg = add(b, sizeof(*seg));

	seg->raddr = cpu_to_be64(address);
	seg->rkey = cpu_to_be32(rkey);
}

static void add_atomic(struct builder *b, const struct ib_atomic_wr *wr)
{
	bool swaps = wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	struct mlx5_wqe_atomic_seg *seg;

	add_remote(b, wr->remote_addr, wr->rkey);
	seg = add(b, sizeof(*seg));
	seg->swap_add = cpu_to_be64(swaps ? wr->swap : wr->compare_add);
	seg->compare = cpu_to_be64(wr->compare_add);
}

static struct mlx5_mkey_seg *add_umr(struct builder *b, u32 key, u8 flags, u64 mask, u32 octwords)
{
	struct mlx5_wqe_umr_ctrl_seg *umr = add(b, sizeof(*umr));

	b->ctrl.umr_mkey = cpu_to_be32(key);
	umr->flags = flags;
	umr->mkey_mask = cpu_to_be64(MLX5_MKEY_MASK_FREE | mask);
	umr->xlt_octowords = cpu_to_be16(octwords);
	return add(b, sizeof(struct mlx5_mkey_seg));
}

/* Adds the segments that give @key the range of @ibmr, and a list of @octwords. */
static void add_umr_range(struct builder *b, const struct ib_mr *ibmr, u32 key, int access,
			  u8 flags, u32 octwords)
{
	const u64 mask = MLX5_MKEY_MASK_KEY | MLX5_MKEY_MASK_START_ADDR | MLX5_MKEY_MASK_LEN |
			 MLX5_MKEY_MASK_PAGE_SIZE | SHCA_MKEY_MASK_ACCESS;
	struct mlx5_mkey_seg *seg = add_umr(b, key, flags, mask, octwords);

	shca_ib_set_access(seg, access);
	MLX5_SET(mkc, seg, mkey_7_0, key);
	seg->start_addr = cpu_to_be64(ibmr->iova);
	seg->len = cpu_to_be64(ibmr->length);
	seg->log2_page_size = ilog2(ibmr->page_size);
}

static void add_list(struct builder *b, const struct shca_ib_qp *qp, const struct shca_ib_mr *mr,
		     u32 key, int access, u8 flags)
{
	u32 octwords = shca_ib_list_octwords(mr->ibmr.type, mr->nr_entries);

	add_umr_range(b, &mr->ibmr, key, access, flags, octwords);
	set_pointer(add(b, SGE_SIZE), (uintptr_t)mr->pages, octwords * sizeof(*mr->klms),
		    qp->ibqp.pd->local_dma_lkey);
}

static int add_registration(struct builder *b, const struct shca_ib_qp *qp,
			    const struct ib_reg_wr *wr)
{
	const struct shca_ib_mr *mr = to_smr(wr->mr);

	if (!mr->nr_entries || mr->integrity || wr->wr.send_flags & IB_SEND_INLINE)
		return -EINVAL;

	add_list(b, qp, mr, wr->key, wr->access, SHCA_UMR_CHECK_FREE);
	return 0;
}

static void begin_wqe(struct builder *b)
{
	b->size = 0;
	add(b, sizeof(b->ctrl));
}

/* Copies the WQE to the head of the ring. @posted describes its completion. */
static void end_wqe(struct builder *b, struct shca_ib_qp *qp, u8 opcode,
		    struct shca_ib_posted posted)
{
	u32 i, wqebbs = DIV_ROUND_UP(b->size, MLX5_SEND_WQE_BB);
	struct shca_ib_wq *sq = &qp->kernel->sq;

	b->ctrl.opmod_idx_opcode = cpu_to_be32(sq->head << 8 | opcode);
	b->ctrl.qpn_ds = cpu_to_be32(qp->qpn << MLX5_WQE_CTRL_QPN_SHIFT |
				     b->size / MLX5_SEND_WQE_DS);
	for (i = 0; i < wqebbs; i++)
		memcpy(shca_ib_wq_entry(sq, sq->head + i), b->bytes + i * MLX5_SEND_WQE_BB,
		       min_t(u32, MLX5_SEND_WQE_BB, b->size - i * MLX5_SEND_WQE_BB));
	*shca_ib_wq_posted(sq, sq->head) = posted;
	sq->head += wqebbs;
}

static void add_psv(struct builder *b, u32 psv, const struct ib_sig_domain *domain)
{
	struct mlx5_seg_set_psv *seg = add(b, sizeof(*seg));

	seg->psv_num = cpu_to_be32(psv);
	seg->transient_sig = cpu_to_be32(domain->sig.dif.bg << 16 | domain->sig.dif.app_tag);
	seg->ref_tag = cpu_to_be32(domain->sig.dif.ref_tag);
}

/*
 * Posts all WQEs of an integrity registration but the last, which it leaves in @b. As with mlx5_ib,
 * a flush completes the WR once for each of its WQEs.
 */
static noinline_for_stack int add_integrity(struct builder *b, struct shca_ib_qp *qp,
					    const struct ib_reg_wr *wr)
{
	const struct shca_ib_posted unfinished = {
		wr->wr.wr_id, qp->kernel->nr_sends, IB_WC_REG_MR
	};
	const struct shca_ib_mr *mr = to_smr(wr->mr);
	struct shca_ib_integrity *integrity = mr->integrity;
	struct mlx5_wqe_umr_ctrl_seg *umr = (void *)(&b->ctrl + 1);
	struct mlx5_bsf bsf = {};

	if (!integrity || !qp->ibqp.integrity_en || integrity->is_unchecked || wr->wr.num_sge ||
	    wr->access & IB_ACCESS_REMOTE_ATOMIC || !mr->nr_entries ||
	    shca_ib_describe_signatures(mr, &bsf))
		return -EINVAL;

	integrity->is_unchecked = true;
	add_list(b, qp, mr, integrity->inner_key, IB_ACCESS_LOCAL_WRITE, 0);
	end_wqe(b, qp, MLX5_OPCODE_UMR, unfinished);

	begin_wqe(b);
	add_umr_range(b, wr->mr, wr->mr->rkey, wr->access, MLX5_UMR_INLINE | SHCA_UMR_CHECK_FREE,
		      SHCA_IB_SIGNATURE_KLMS);
	umr->bsf_octowords = cpu_to_be16(sizeof(bsf) / MLX5_SEND_WQE_DS);
	shca_ib_describe_layout(mr, add(b, SHCA_IB_SIGNATURE_KLMS * sizeof(struct mlx5_klm)));
	memcpy(add(b, sizeof(bsf)), &bsf, sizeof(bsf));
	end_wqe(b, qp, MLX5_OPCODE_UMR, unfinished);

	begin_wqe(b);
	add_psv(b, integrity->memory_psv, &wr->mr->sig_attrs->mem);
	end_wqe(b, qp, MLX5_OPCODE_SET_PSV, unfinished);

	begin_wqe(b);
	add_psv(b, integrity->wire_psv, &wr->mr->sig_attrs->wire);
	return 0;
}

static int add_data(struct builder *b, const struct shca_ib_qp *qp, const struct ib_send_wr *wr)
{
	const struct ib_sge *sge, *end = wr->sg_list + wr->num_sge;
	struct mlx5_wqe_inline_seg *seg;
	u64 length = 0;
	void *next;

	if (!(wr->send_flags & IB_SEND_INLINE)) {
		for (sge = wr->sg_list; sge < end; sge++)
			set_pointer(add(b, SGE_SIZE), sge->addr, sge->length, sge->lkey);
		return 0;
	}

	for (sge = wr->sg_list; sge < end; sge++)
		length += sge->length;
	if (length > qp->cap.max_inline_data)
		return -ENOMEM;

	seg = add(b, sizeof(*seg) + length);
	seg->byte_count = cpu_to_be32(length | MLX5_INLINE_SEG);
	for (next = seg->data, sge = wr->sg_list; sge < end; next += sge++->length)
		memcpy(next, ib_virt_dma_to_ptr(sge->addr), sge->length);
	return 0;
}

/* Adds all the segments that follow the control segment. */
static int add_body(struct builder *b, struct shca_ib_qp *qp, const struct ib_send_wr *wr)
{
	b->ctrl.imm = wr->ex.imm_data;
	if (is_datagram(qp)) {
		/*
		 * ib_drain_sq() posts an RDMA WRITE, which has no address handle. The QP is in the
		 * error state by then, and only flushes the WR.
		 */
		if (send_ops[wr->opcode].wc == IB_WC_SEND)
			add_address(b, ud_wr(wr));
		return add_data(b, qp, wr);
	}

	switch (wr->opcode) {
	case IB_WR_REG_MR:
		return add_registration(b, qp, reg_wr(wr));
	case IB_WR_REG_MR_INTEGRITY:
		return add_integrity(b, qp, reg_wr(wr));
	case IB_WR_LOCAL_INV:
		add_umr(b, wr->ex.invalidate_rkey, 0, 0, 0)->status = MLX5_MKEY_STATUS_FREE;
		return 0;
	case IB_WR_SEND_WITH_INV:
		b->ctrl.imm = cpu_to_be32(wr->ex.invalidate_rkey);
		break;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		add_remote(b, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		/* The atomic segment uses the space of all the SGEs but one. */
		if (wr->num_sge > 1)
			return -EINVAL;
		add_atomic(b, atomic_wr(wr));
		break;
	default:
		break;
	}
	return add_data(b, qp, wr);
}

/*
 * The ring has room for max_send_wr WRs, unless some are integrity registrations, which are larger.
 * So on a QP that can have those, the WQEBBs are counted too.
 */
static bool is_full(const struct shca_ib_qp *qp, const struct ib_send_wr *wr)
{
	const struct shca_ib_wq *sq = &qp->kernel->sq;
	/* Pairs with the release in retire_send(), which has finished with the ring entries. */
	u16 nr_sends = qp->kernel->nr_sends - smp_load_acquire(&sq->tail);
	u16 wqebbs = nr_sends ? sq->head - READ_ONCE(qp->kernel->sq_freed) : 0;

	if (nr_sends >= qp->cap.max_send_wr)
		return true;
	return qp->ibqp.integrity_en &&
	       wqebbs + (wr->opcode == IB_WR_REG_MR_INTEGRITY ? INTEGRITY_WQEBBS :
			 sq->size / qp->cap.max_send_wr) > sq->size;
}

static int post_one_send(struct shca_ib_qp *qp, const struct ib_send_wr *wr)
{
	struct builder b __uninitialized;
	u8 opcode, status = IB_WC_SUCCESS;
	int err;

	if (wr->opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP)
		return -EOPNOTSUPP;
	if (wr->opcode >= ARRAY_SIZE(send_ops) || !send_ops[wr->opcode].is_known ||
	    wr->num_sge > qp->cap.max_send_sge)
		return -EINVAL;
	if (is_full(qp, wr))
		return -ENOMEM;

	begin_wqe(&b);
	err = add_body(&b, qp, wr);
	if (err)
		return err;

	opcode = send_ops[wr->opcode].wqe;
	/* A WQE that really failed would flush the MADs of other users, so post a NOP instead. */
	if (shca_faults_may_exist() && qp->ibqp.qp_type == IB_QPT_GSI &&
	    shca_ib_cm_times_out(qp, wr)) {
		opcode = MLX5_OPCODE_NOP;
		b.size = sizeof(b.ctrl);
		status = IB_WC_RESP_TIMEOUT_ERR;
	}

	if (wr->send_flags & IB_SEND_SIGNALED || qp->signals_all)
		b.ctrl.fm_ce_se |= MLX5_WQE_CTRL_CQ_UPDATE;
	if (wr->send_flags & IB_SEND_SOLICITED)
		b.ctrl.fm_ce_se |= MLX5_WQE_CTRL_SOLICITED;
	if (wr->send_flags & IB_SEND_FENCE)
		b.ctrl.fm_ce_se |= MLX5_FENCE_MODE_SMALL_AND_FENCE;

	end_wqe(&b, qp, opcode, (struct shca_ib_posted) {
		wr->wr_id, ++qp->kernel->nr_sends, send_ops[wr->opcode].wc, status
	});
	return 0;
}

static void publish(__be32 *dbrec, u16 count)
{
	/* Pairs with the device's acquire load of the doorbell record before it reads WQEs. */
	smp_store_release(dbrec, cpu_to_be32(count));
}

static int refuse(struct ib_device *ibdev, int err, const char *queue, u32 number)
{
	if (err == -ENOMEM)
		return shca_ib_refuse(ibdev, err, "%s 0x%x has no room for that WR", queue, number);
	return shca_ib_refuse(ibdev, err, "%s 0x%x was not made for that opcode or that many SGEs",
			      queue, number);
}

static int shca_ib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->kernel->sq.lock, flags);
	for (; wr; wr = wr->next) {
		err = post_one_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	publish(&qp->queue.dbrec[MLX5_SND_DBR], qp->kernel->sq.head);
	spin_unlock_irqrestore(&qp->kernel->sq.lock, flags);

	shca_hca_kick(to_sdev(ibqp->device)->hca, qp->qpn);
	return err ? refuse(ibqp->device, err, "the send queue of qp", qp->qpn) : 0;
}

/* Writes @wr to the WQE at the head of @wq. Each WQE has @header bytes before its SGEs. */
static int write_recv(struct shca_ib_wq *wq, u32 header, const struct ib_recv_wr *wr)
{
	struct mlx5_wqe_data_seg *segs = shca_ib_wq_entry(wq, wq->head) + header;
	u32 i, max_sge = (BIT(wq->log_stride) - header) / SGE_SIZE;

	if (wr->num_sge > max_sge)
		return -EINVAL;

	for (i = 0; i < wr->num_sge; i++)
		set_pointer(&segs[i], wr->sg_list[i].addr, wr->sg_list[i].length,
			    wr->sg_list[i].lkey);
	if (i < max_sge)
		segs[i].lkey = MLX5_TERMINATE_SCATTER_LIST_LKEY;
	shca_ib_wq_posted(wq, wq->head)->wr_id = wr->wr_id;
	return 0;
}

static int shca_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			     const struct ib_recv_wr **bad_wr)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct shca_ib_wq *rq = &qp->kernel->rq;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		/* Pairs with the release in retire_recv(), which has finished with the WQE. */
		err = (u16)(rq->head - smp_load_acquire(&rq->tail)) >= rq->size ?
		      -ENOMEM : write_recv(rq, 0, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
		rq->head++;
	}
	publish(&qp->queue.dbrec[MLX5_RCV_DBR], rq->head);
	spin_unlock_irqrestore(&rq->lock, flags);

	return err ? refuse(ibqp->device, err, "the receive queue of qp", qp->qpn) : 0;
}

static int shca_ib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				 const struct ib_recv_wr **bad_wr)
{
	struct shca_ib_srq *srq = to_ssrq(ibsrq);
	struct shca_ib_wq *wq = &srq->wq;
	unsigned long flags;
	int err = 0;
	u16 count;

	spin_lock_irqsave(&wq->lock, flags);
	for (count = be32_to_cpu(*srq->queue.dbrec); wr; wr = wr->next, count++) {
		const struct mlx5_wqe_srq_next_seg *link = shca_ib_wq_entry(wq, wq->head);

		if (wr->num_sge > srq->max_sge)
			err = -EINVAL;
		else
			err = wq->head == wq->tail ? -ENOMEM : write_recv(wq, sizeof(*link), wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
		wq->head = be16_to_cpu(link->next_wqe_index);
	}
	publish(srq->queue.dbrec, count);
	spin_unlock_irqrestore(&wq->lock, flags);

	return err ? refuse(ibsrq->device, err, "srq", srq->srqn) : 0;
}

const struct ib_device_ops shca_ib_post_ops = {
	.post_recv = shca_ib_post_recv,
	.post_send = shca_ib_post_send,
	.post_srq_recv = shca_ib_post_srq_recv,
};
