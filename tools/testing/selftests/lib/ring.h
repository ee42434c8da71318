/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A send queue driven by hand, for the WQEs and doorbells that libmlx5 would never write.
 * The library loses count of such a queue, so do not post to it as well until it is reset.
 */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include "endpoint.h"

#define SEND_REGISTER	0x800
#define SEGMENT_SIZE	16
#define RING_PAYLOAD	64

struct write_wqe {
	struct mlx5_wqe_ctrl_seg control;
	struct mlx5_wqe_raddr_seg remote;
	struct mlx5_wqe_data_seg data;
};

struct ring {
	struct endpoint *end;
	struct mlx5dv_qp dv;
	uint16_t head;
};

void ring_attach(struct ring *ring, struct endpoint *end);
void *ring_uar_page(const struct ring *ring);
/* Put an RDMA write of fresh data at the head. The device does not know of it yet. */
struct write_wqe *ring_build_write(struct ring *ring);
/* Move the head on and write the doorbell record. */
void ring_announce(struct ring *ring, uint16_t blocks);
/* The value that libmlx5 would store for that WQE. */
uint64_t doorbell_value(const struct write_wqe *wqe);
void ring_doorbell(const struct ring *ring, uint64_t value);
void ring_submit(struct ring *ring, const struct write_wqe *wqe);
/* The write completes, and its data has arrived. */
void ring_expect_write(struct ring *ring);
void expect_ring_works(struct ring *ring);

#endif
