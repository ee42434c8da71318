/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The contents of CQEs, as far as cqe.c and the fast path share them.
 */
#ifndef SHCA_CQE_H
#define SHCA_CQE_H

#include "qp/qp.h"
#include "queue/cq.h"

/* Starts the body of the CQE for the WQE at @counter. For a receive, @wqe_opcode is 0. */
static __always_inline void shca_init_cqe(struct mlx5_cqe64 *cqe, const struct shca_qp *qp,
					  u8 wqe_opcode, u16 counter)
{
	/* One longer memset() would become a string instruction, which is slow to start. */
	memset(cqe, 0, SZ_32);
	memset((void *)cqe + SZ_32, 0, offsetof(struct mlx5_cqe64, sop_drop_qpn) - SZ_32);
	cqe->srqn = cpu_to_be32(qp->user_index);
	cqe->sop_drop_qpn = cpu_to_be32((u32)wqe_opcode << 24 | qp->obj.id);
	cqe->wqe_counter = cpu_to_be16(counter);
	cqe->signature = 0;
}

/* Returns the opcode of the CQE for a message that invalidates no key. */
static inline u8 shca_recv_opcode(enum shca_op op, bool has_imm)
{
	if (op == SHCA_OP_WRITE)
		return MLX5_CQE_RESP_WR_IMM;
	return has_imm ? MLX5_CQE_RESP_SEND_IMM : MLX5_CQE_RESP_SEND;
}

void shca_describe_recv(struct mlx5_cqe64 *cqe, const struct shca_qp *qp,
			const struct shca_burst *burst);

#endif /* SHCA_CQE_H */
