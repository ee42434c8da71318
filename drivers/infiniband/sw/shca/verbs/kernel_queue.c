// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Allocates and resets the rings of kernel consumers.
 */
#include <linux/vmalloc.h>

#include "verbs/kernel.h"

/*
 * Allocates one buffer for the ring, the doorbell record and an array of @nr_posted struct
 * shca_ib_posted, in that order. Registers the ring and the doorbell record as a umem, which does
 * not cover the array. Returns the array, or an error pointer.
 */
static struct shca_ib_posted *alloc_queue(struct ib_device *ibdev, u32 ring_size, u32 nr_posted,
					  struct shca_ib_queue *queue, struct shca_queue_mem *mem)
{
	u32 dbrec_offset = ALIGN(ring_size, SMP_CACHE_BYTES);
	u32 shared_size = dbrec_offset + SMP_CACHE_BYTES;
	/* Do not warn on failure: the consumer chose the size, and gets the error. */
	void *buffer = __vmalloc(shared_size + nr_posted * sizeof(struct shca_ib_posted),
				 GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	/*
	 * The buffer is contiguous in the kernel's address space, so it counts as one large page.
	 */
	const struct shca_pages pages = {
		.list = &queue->buffer,
		.length = shared_size,
		.shift = BITS_PER_TYPE(shared_size),
		.writable = true,
		.allows_write = true,
	};
	int err;

	if (!buffer)
		return ERR_PTR(-ENOMEM);

	queue->buffer = buffer;
	err = shca_cmd_create_umem(shca_ib_kernel(to_sdev(ibdev)), &pages, &queue->ring.id);
	if (err) {
		queue->buffer = NULL;
		vfree(buffer);
		return ERR_PTR(err);
	}

	queue->dbrec = buffer + dbrec_offset;
	*mem = (struct shca_queue_mem) { 0, dbrec_offset, queue->ring.id, queue->ring.id };
	return buffer + shared_size;
}

static int alloc_cqes(struct ib_device *ibdev, u32 entries, struct shca_ib_queue *queue,
		      struct shca_queue_mem *mem)
{
	int err = PTR_ERR_OR_ZERO(alloc_queue(ibdev, entries * sizeof(struct mlx5_cqe64), 0, queue,
					      mem));
	struct mlx5_cqe64 *cqes = queue->buffer;

	while (!err && entries--)
		cqes[entries].op_own = MLX5_CQE_INVALID << 4;
	return err;
}

/* Allocates the ring of a kernel CQ, and describes it in @mem for the create command. */
int shca_ib_kernel_cq_init(struct shca_ib_cq *cq, struct shca_queue_mem *mem)
{
	int err = alloc_cqes(cq->ibcq.device, cq->ibcq.cqe + 1, &cq->queue, mem);

	cq->cqes = cq->queue.buffer;
	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->interrupt, shca_ib_cq_interrupt);
	return err;
}

static void free_ring(struct shca_ib_cq *cq, struct shca_ib_queue *queue)
{
	if (queue)
		shca_ib_queue_release(cq->by, queue);
	kfree(queue);
}

/* Moves a kernel CQ, with its unpolled CQEs, to a new ring of @entries. */
int shca_ib_kernel_cq_resize(struct shca_ib_cq *cq, u32 entries)
{
	/* The ring's umem points into this structure, which therefore must not move. */
	struct shca_ib_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);
	struct shca_queue_mem mem;
	struct shca_cqc cqc = {};
	int err;

	err = queue ? alloc_cqes(cq->ibcq.device, entries, queue, &mem) : -ENOMEM;
	if (err) {
		kfree(queue);
		return err;
	}

	guard(mutex)(&cq->resize_lock);
	scoped_guard(spinlock_irq, &cq->lock) {
		cq->next_cqes = queue->buffer;
		cq->next_size = entries;
	}
	MLX5_SET(cqc, &cqc, log_cq_size, ilog2(entries));
	err = shca_cmd_resize_cq(cq->by, cq->cqn, &cqc, queue->ring.id);
	shca_ib_cq_finish_resize(cq);
	if (!err)
		swap(cq->resized, queue);
	free_ring(cq, queue);
	return err;
}

/* Undoes what only a kernel CQ has, after the device has destroyed the CQ. */
void shca_ib_kernel_cq_exit(struct shca_ib_cq *cq)
{
	cancel_work_sync(&cq->interrupt);
	free_ring(cq, cq->resized);
}

/* Allocates the ring of a kernel SRQ, and links all of its WQEs into the free list. */
int shca_ib_kernel_srq_init(struct shca_ib_srq *srq, u32 entries, u32 stride,
			    struct shca_queue_mem *mem)
{
	struct shca_ib_wq *wq = &srq->wq;
	u32 i;

	wq->posted = alloc_queue(srq->ibsrq.device, entries * stride, entries, &srq->queue, mem);
	if (IS_ERR(wq->posted))
		return PTR_ERR(wq->posted);

	spin_lock_init(&wq->lock);
	wq->ring = srq->queue.buffer;
	wq->size = entries;
	wq->log_stride = ilog2(stride);
	wq->tail = entries - 1;
	for (i = 0; i < entries; i++) {
		struct mlx5_wqe_srq_next_seg *link = shca_ib_wq_entry(wq, i);

		link->next_wqe_index = cpu_to_be16((i + 1) % entries);
	}
	return 0;
}

static int size_rings(struct shca_ib_qp *qp)
{
	const struct ib_device_attr *limits = &qp->ibqp.device->attrs;
	struct ib_qp_cap *cap = &qp->cap;
	u32 recvs = qp->ibqp.srq ? 0 : cap->max_recv_wr;
	u32 most = shca_ib_max_ring_size(qp->ibqp.device);
	u64 wqe_size = shca_ib_size_wqes(qp);
	u32 per_wqe = wqe_size / MLX5_SEND_WQE_BB;
	u64 wqebbs;

	if (wqe_size > SHCA_MAX_SEND_WQE_SIZE ||
	    (recvs && cap->max_recv_sge > limits->max_recv_sge))
		return shca_ib_refuse(qp->ibqp.device, -EINVAL,
				      "create_qp: max_inline_data %u or max_recv_sge %u is too large",
				      cap->max_inline_data, cap->max_recv_sge);

	wqebbs = (u64)cap->max_send_wr * per_wqe;
	if (wqebbs > most || recvs > most)
		return shca_ib_refuse(qp->ibqp.device, recvs > most ? -EINVAL : -ENOMEM,
				      "create_qp: %llu send WQEBBs or %u receives are more than %u",
				      wqebbs, recvs, most);

	qp->kernel->sq.size = wqebbs ? roundup_pow_of_two(wqebbs) : 0;
	qp->kernel->sq.log_stride = ilog2(MLX5_SEND_WQE_BB);
	qp->kernel->rq.log_stride =
		order_base_2(recvs ? cap->max_recv_sge : 0) + SHCA_LOG_MIN_STRIDE;
	/* The receive ring fills at least one WQEBB, which keeps the send ring aligned. */
	if (recvs)
		qp->kernel->rq.size = max_t(u32, roundup_pow_of_two(recvs),
					    MLX5_SEND_WQE_BB >> qp->kernel->rq.log_stride);

	/* Each queue accepts exactly as many WRs as is reported here. */
	cap->max_send_wr = qp->kernel->sq.size / per_wqe;
	cap->max_recv_wr = qp->kernel->rq.size;
	cap->max_recv_sge = recvs ? BIT(qp->kernel->rq.log_stride - SHCA_LOG_MIN_STRIDE) : 0;
	return 0;
}

/* Sizes and allocates the rings of a kernel QP, and adds the QP to dev->kernel_qps. */
int shca_ib_kernel_qp_init(struct shca_ib_qp *qp, struct shca_queue_mem *mem)
{
	struct shca_ib_wq *sq = &qp->kernel->sq, *rq = &qp->kernel->rq;
	struct shca_ib_dev *dev = to_sdev(qp->ibqp.device);
	u32 *index = &qp->kernel->index;
	u32 rq_bytes;
	int err;

	err = size_rings(qp) ?:
	      xa_alloc(&dev->kernel_qps, index, qp, XA_LIMIT(1, SHCA_24_BITS), GFP_KERNEL);
	if (err)
		return err;

	rq_bytes = rq->size << rq->log_stride;
	rq->posted = alloc_queue(&dev->ibdev, rq_bytes + sq->size * MLX5_SEND_WQE_BB,
				 rq->size + sq->size, &qp->queue, mem);
	if (IS_ERR(rq->posted)) {
		xa_erase(&dev->kernel_qps, *index);
		return PTR_ERR(rq->posted);
	}

	spin_lock_init(&rq->lock);
	spin_lock_init(&sq->lock);
	rq->ring = qp->queue.buffer;
	sq->ring = qp->queue.buffer + rq_bytes;
	sq->posted = rq->posted + rq->size;
	return 0;
}

/*
 * Empties the rings of a kernel QP and purges its CQEs. The device must already have stopped the
 * QP, so that it writes no more CQEs for it.
 */
void shca_ib_kernel_qp_reset(struct shca_ib_qp *qp)
{
	if (qp->ibqp.recv_cq)
		shca_ib_cq_purge(qp->ibqp.recv_cq, qp);
	if (qp->ibqp.send_cq)
		shca_ib_cq_purge(qp->ibqp.send_cq, qp);

	qp->kernel->nr_sends = 0;
	qp->kernel->sq_freed = 0;
	qp->kernel->sq.head = 0;
	qp->kernel->sq.tail = 0;
	qp->kernel->rq.head = 0;
	qp->kernel->rq.tail = 0;
	WRITE_ONCE(qp->queue.dbrec[MLX5_RCV_DBR], 0);
	WRITE_ONCE(qp->queue.dbrec[MLX5_SND_DBR], 0);
}
