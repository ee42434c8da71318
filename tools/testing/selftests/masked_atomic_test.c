// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Masked atomics of 4 and 8 bytes, which only a raw WQE can ask for.
 */
#include "lib/test.h"

#define NEIGHBOUR 0x5a5a5a5a00000000

static const struct masked {
	const char *name;
	uint8_t opcode, size;
	/* Swap, compare and their masks; or add, and the top bit of each field */
	uint64_t operands[4];
	uint64_t before, after;
} cases[] = {
	{ "add of 4", MLX5_OPCODE_ATOMIC_MASKED_FA, 4, { 2 }, 0xffffffff, 1 },
	{ "add of 8", MLX5_OPCODE_ATOMIC_MASKED_FA, 8, { 2 }, 0xffffffff, 0x100000001 },
	{ "add of bytes", MLX5_OPCODE_ATOMIC_MASKED_FA, 4, { 0x01028001, 0x80808080 },
	  0x10ff80ff, 0x11010000 },
	{ "exclusive or", MLX5_OPCODE_ATOMIC_MASKED_FA, 8, { 0xff00ff00ff, -1 },
	  0x0f0f0f0f0f, 0xf00ff00ff0 },
	{ "swap of 4", MLX5_OPCODE_ATOMIC_MASKED_CS, 4, { 0x11223344, 0, -1, 0 }, 7, 0x11223344 },
	{ "compared bits agree", MLX5_OPCODE_ATOMIC_MASKED_CS, 8,
	  { -1, 0x1234, 0xff00000000, 0xff }, 0x9934, 0xff00009934 },
	{ "compared bits differ", MLX5_OPCODE_ATOMIC_MASKED_CS, 8,
	  { -1, 0x1234, -1, 0xfff }, 0x9934, 0x9934 },
};

static void post_masked(struct endpoint *end, const struct masked *atomic, size_t offset)
{
	int count = atomic->opcode == MLX5_OPCODE_ATOMIC_MASKED_CS ? 4 : 2;
	uint64_t blocks[2 * MLX5_SEND_WQE_BB / sizeof(uint64_t)] = {};
	void *wqe = blocks;
	void *operands = wqe + 2 * SEGMENT_SIZE;
	void *data = operands + (count * atomic->size > SEGMENT_SIZE ? 2 : 1) * SEGMENT_SIZE;

	mlx5dv_set_ctrl_seg(wqe, 0, atomic->opcode, atomic->size == 4 ? 8 : 9,
			    end->qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE,
			    (data - wqe) / SEGMENT_SIZE + 1, 0, 0);
	*(struct mlx5_wqe_raddr_seg *)(wqe + SEGMENT_SIZE) = (struct mlx5_wqe_raddr_seg) {
		.raddr = htobe64(end->remote.buffer + offset),
		.rkey = htobe32(end->remote.rkey),
	};
	for (int i = 0; i < count; i++)
		if (atomic->size == 4)
			((__be32 *)operands)[i] = htobe32(atomic->operands[i]);
		else
			((__be64 *)operands)[i] = htobe64(atomic->operands[i]);
	mlx5dv_set_data_seg(data, atomic->size, end->mr->lkey, (uintptr_t)end->buffer);

	mlx5dv_wr_raw_wqe(mlx5dv_qp_ex_from_ibv_qp_ex(begin_request(end, 0)), wqe);
	finish_request(end);
}

TEST(masked_atomics)
{
	uint64_t *result, *target;
	struct pair pair;

	pair_open(&pair, OPTIONS(.dv_send_ops = MLX5DV_QP_EX_WITH_RAW_WQE, .max_inline = 64));
	result = (uint64_t *)pair.a.buffer;
	target = (uint64_t *)pair.b.buffer;
	for_each_case(cases) {
		uint64_t neighbour = row->size == 4 ? NEIGHBOUR : 0;

		*result = 0;
		*target = neighbour | row->before;
		post_masked(&pair.a, row, 0);
		expect_send(&pair.a);
		require(*target == (neighbour | row->after));
		/* As on hardware, a result of 4 bytes is big-endian. */
		require(*result == (row->size == 4 ? htobe32(row->before) : row->before));
	}

	begin_case("misaligned");
	post_masked(&pair.a, &cases[0], 2);
	expect_send_error(&pair.a, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
	expect_endpoint_reason(&pair.b, SHCA_SYND_ATOMIC_ALIGN);
}

TEST_HARNESS_MAIN
