// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "ring.h"
#include "work.h"

void ring_attach(struct ring *ring, struct endpoint *end)
{
	struct mlx5dv_obj object = { .qp = { .in = end->qp, .out = &ring->dv } };

	*ring = (struct ring) { .end = end, .dv.comp_mask = MLX5DV_QP_MASK_UAR_MMAP_OFFSET };
	require(!mlx5dv_init_obj(&object, MLX5DV_OBJ_QP));
}

void *ring_uar_page(const struct ring *ring)
{
	return (void *)((uintptr_t)ring->dv.bf.reg & -PAGE);
}

struct write_wqe *ring_build_write(struct ring *ring)
{
	size_t slot = ring->head & (ring->dv.sq.wqe_cnt - 1);
	struct write_wqe *wqe = ring->dv.sq.buf + slot * ring->dv.sq.stride;
	struct endpoint *end = ring->end;

	fill_pattern(end->buffer, RING_PAYLOAD);
	memset(wqe, 0, sizeof(*wqe));
	mlx5dv_set_ctrl_seg(&wqe->control, ring->head, MLX5_OPCODE_RDMA_WRITE, 0, end->qp->qp_num,
			    MLX5_WQE_CTRL_CQ_UPDATE, sizeof(*wqe) / SEGMENT_SIZE, 0, 0);
	wqe->remote.raddr = htobe64(end->remote.buffer);
	wqe->remote.rkey = htobe32(end->remote.rkey);
	mlx5dv_set_data_seg(&wqe->data, RING_PAYLOAD, end->mr->lkey, (uintptr_t)end->buffer);
	return wqe;
}

void ring_announce(struct ring *ring, uint16_t blocks)
{
	ring->head += blocks;
	__atomic_store_n(&ring->dv.dbrec[MLX5_SND_DBR], htobe32(ring->head), __ATOMIC_SEQ_CST);
}

uint64_t doorbell_value(const struct write_wqe *wqe)
{
	uint64_t value;

	memcpy(&value, wqe, sizeof(value));
	return value;
}

void ring_doorbell(const struct ring *ring, uint64_t value)
{
	__atomic_store_n((uint64_t *)ring->dv.bf.reg, value, __ATOMIC_RELEASE);
}

void ring_submit(struct ring *ring, const struct write_wqe *wqe)
{
	ring_announce(ring, 1);
	ring_doorbell(ring, doorbell_value(wqe));
}

void ring_expect_write(struct ring *ring)
{
	struct ibv_wc wc = wait_completion(ring->end->send_cq);

	expect_status(&wc, IBV_WC_SUCCESS, SHCA_SYND_NONE);
	require(wc.qp_num == ring->end->qp->qp_num);
	expect_bytes(ring->end->peer->buffer, ring->end->buffer, RING_PAYLOAD);
}

void expect_ring_works(struct ring *ring)
{
	ring_submit(ring, ring_build_write(ring));
	ring_expect_write(ring);
}
