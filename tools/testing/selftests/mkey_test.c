// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keys that are made of other keys, and the null key.
 */
#include "lib/mkey.h"
#include "lib/test.h"

#define LENGTH		100
#define MAX_DEPTH	4

/* The mkey belongs to the second endpoint, and the first endpoint's WRs refer to it. */
FIXTURE(mkey)
{
	struct pair pair;
	struct mlx5dv_mkey *mkey;
};

static void aim_at_key(struct endpoint *end, const struct mlx5dv_mkey *mkey)
{
	end->remote.rkey = mkey->rkey;
	end->remote.buffer = 0;
}

FIXTURE_SETUP(mkey)
{
	pair_open(&self->pair, OPTIONS(CONFIGURES_KEYS, .size = 6 * BURST));
	self->mkey = create_mkey(&self->pair.b, 0);
	aim_at_key(&self->pair.a, self->mkey);
}

FIXTURE_TEARDOWN(mkey)
{
	EXPECT_EQ(0, mlx5dv_destroy_mkey(self->mkey));
}

static void complete(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length)
{
	post_send(end, opcode, length);
	expect_send(end);
}

/* Checks that @key maps to @pieces, as both source and destination of either endpoint's WRs. */
static void expect_layout(struct pair *pair, uint32_t key, const struct ibv_sge *pieces, int count)
{
	struct endpoint *a = &pair->a, *b = &pair->b;
	struct ibv_sge whole = { .lkey = key };
	struct request request;
	uint8_t *message;

	for (int i = 0; i < count; i++)
		whole.length += pieces[i].length;
	message = map_buffer(whole.length);

	for (int is_local = 0; is_local < 2; is_local++) {
		const uint8_t *next = message;

		fill_pattern(message, whole.length);
		memcpy(a->buffer, message, whole.length);
		if (is_local)
			post_recv_list(b, &whole, 1);
		complete(a, is_local ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, whole.length);
		if (is_local)
			expect_recv(b, whole.length);
		for (int i = 0; i < count; next += pieces[i++].length)
			expect_bytes((void *)(uintptr_t)pieces[i].addr, next, pieces[i].length);

		memset(a->buffer, 0, whole.length);
		if (is_local) {
			request_init(&request, b, IBV_WR_RDMA_WRITE, 0);
			request.sge = whole;
			post_request(b, &request);
			expect_send(b);
		} else {
			complete(a, IBV_WR_RDMA_READ, whole.length);
		}
		expect_bytes(a->buffer, message, whole.length);
	}
}

static void expect_denied(struct pair *pair, uint32_t length, enum shca_syndrome cause)
{
	post_send(&pair->a, IBV_WR_RDMA_WRITE, length);
	expect_send_error(&pair->a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_endpoint_reason(&pair->b, cause);
	pair_restart(pair);
}

TEST_F(mkey, list)
{
	struct endpoint *b = &self->pair.b;
	struct ibv_sge list[] = {
		buffer_sge(b, 5 * BURST, 1), buffer_sge(b, 3, 2 * BURST),
		buffer_sge(b, 3 * BURST, 77),
	};

	expect_denied(&self->pair, 1, SHCA_SYND_RKEY_UNKNOWN);
	configure_list(b, self->mkey, list, ARRAY_SIZE(list));
	expect_layout(&self->pair, self->mkey->lkey, list, ARRAY_SIZE(list));
	expect_denied(&self->pair, 2 * BURST + 79, SHCA_SYND_RKEY_BOUNDS);

	begin_case("configured anew");
	configure_list(b, self->mkey, list + 2, 1);
	expect_layout(&self->pair, self->mkey->lkey, list + 2, 1);
}

TEST_F(mkey, interleaved)
{
	struct endpoint *b = &self->pair.b;
	struct mlx5dv_mr_interleaved pattern[] = {
		{ (uintptr_t)b->buffer, 4000, 96, b->mr->lkey },
		{ (uintptr_t)b->buffer + 5 * BURST, 8, 0, b->mr->lkey },
	};
	struct ibv_sge pieces[2 * 40];

	for (int i = 0; i < ARRAY_SIZE(pieces); i++)
		pieces[i] = i % 2 ? buffer_sge(b, 5 * BURST + i / 2 * 8, 8) :
				    buffer_sge(b, i / 2 * 4096, 4000);
	mlx5dv_wr_set_mkey_layout_interleaved(begin_configuring(b, self->mkey, 1), 40, 2, pattern);
	finish_request(b);
	expect_send(b);
	expect_layout(&self->pair, self->mkey->lkey, pieces, ARRAY_SIZE(pieces));
}

/*
 * libmlx5 puts a list in the WQE. A long list must lie in memory, which needs a raw WQE. A
 * list with a @first entry other than 0 replaces only a part of the key's list.
 */
static void configure_from_memory(struct endpoint *end, const struct mlx5dv_mkey *mkey,
				  const struct ibv_mr *list, uint16_t first, uint16_t count,
				  uint64_t length)
{
	struct {
		struct mlx5_wqe_ctrl_seg control;
		struct mlx5_wqe_umr_ctrl_seg umr;
		struct mlx5_wqe_mkey_context_seg context;
		struct mlx5_wqe_data_seg pointer;
	} wqe = {
		.umr.flags = first ? MLX5_WQE_UMR_CTRL_FLAG_TRNSLATION_OFFSET : 0,
		.umr.klm_octowords = htobe16(count),
		.umr.translation_offset = htobe16(first),
		.umr.mkey_mask = htobe64(MLX5_WQE_UMR_CTRL_MKEY_MASK_LEN |
					 MLX5_WQE_UMR_CTRL_MKEY_MASK_FREE |
					 MLX5_WQE_UMR_CTRL_MKEY_MASK_ACCESS_REMOTE_WRITE),
		.context.access_flags = MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE,
		.context.len = htobe64(length),
	};

	mlx5dv_set_ctrl_seg(&wqe.control, 0, MLX5_OPCODE_UMR, 0, end->qp->qp_num,
			    MLX5_WQE_CTRL_CQ_UPDATE, sizeof(wqe) / SEGMENT_SIZE, 0,
			    htobe32(mkey->lkey));
	mlx5dv_set_data_seg(&wqe.pointer, count * SEGMENT_SIZE, list->lkey, (uintptr_t)list->addr);
	mlx5dv_wr_raw_wqe(mlx5dv_qp_ex_from_ibv_qp_ex(begin_request(end, 0)), &wqe);
	finish_request(end);
}

TEST(part_of_a_list_is_replaced)
{
	struct mlx5_wqe_umr_klm_seg *klms = (void *)map_buffer(PAGE);
	struct mlx5dv_mkey_init_attr init = {
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT, .max_entries = 12,
	};
	struct mlx5dv_mkey *mkey;
	struct endpoint *a, *b;
	struct ibv_mr *list;
	struct pair pair;

	pair_open(&pair, OPTIONS(.dv_send_ops = MLX5DV_QP_EX_WITH_RAW_WQE, .max_inline = 256));
	a = &pair.a;
	b = &pair.b;
	init.pd = b->hca->pd;
	mkey = mlx5dv_create_mkey(&init);
	list = register_memory(b->hca->pd, klms, PAGE, 0);

	/* Twelve entries of 10 bytes, whose middle four then become entries of 20 at offset 1000 */
	for (int i = 0; i < 12; i++)
		mlx5dv_set_data_seg((void *)&klms[i], 10, b->mr->lkey,
				    (uintptr_t)b->buffer + 10 * i);
	configure_from_memory(b, mkey, list, 0, 12, 120);
	expect_send(b);
	for (int i = 0; i < 4; i++)
		mlx5dv_set_data_seg((void *)&klms[i], 20, b->mr->lkey,
				    (uintptr_t)b->buffer + 1000 + 20 * i);
	configure_from_memory(b, mkey, list, 4, 4, 160);
	expect_send(b);

	aim_at_key(a, mkey);
	fill_pattern(a->buffer, 160);
	complete(a, IBV_WR_RDMA_WRITE, 160);
	expect_bytes(b->buffer, a->buffer, 40);
	expect_zero(b->buffer + 40, 40);
	expect_bytes(b->buffer + 1000, a->buffer + 40, 80);
	expect_bytes(b->buffer + 80, a->buffer + 120, 40);

	configure_from_memory(b, mkey, list, 12, 4, 160);
	expect_send_error(b, IBV_WC_MW_BIND_ERR, SHCA_SYND_LKEY_UPDATE);
}

TEST(longest_list)
{
	const uint16_t count = 65532;
	const size_t size = count * sizeof(struct mlx5_wqe_umr_klm_seg);
	struct mlx5_wqe_umr_klm_seg *klms = (void *)map_buffer(size);
	struct mlx5dv_mkey_init_attr init = {
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT, .max_entries = count,
	};
	struct mlx5dv_mkey *mkey;
	struct endpoint *a, *b;
	struct ibv_mr *list;
	struct pair pair;

	pair_open(&pair, OPTIONS(.dv_send_ops = MLX5DV_QP_EX_WITH_RAW_WQE, .size = BURST,
				 .max_inline = 256));
	a = &pair.a;
	b = &pair.b;
	init.pd = b->hca->pd;
	mkey = mlx5dv_create_mkey(&init);
	ASSERT_NE(NULL, mkey);

	/* Each entry maps one byte, from the end of the buffer to its start. */
	for (int i = 0; i < count; i++)
		klms[i] = (struct mlx5_wqe_umr_klm_seg) {
			.byte_count = htobe32(1),
			.mkey = htobe32(b->mr->lkey),
			.address = htobe64((uintptr_t)b->buffer + count - 1 - i),
		};
	list = register_memory(b->hca->pd, klms, size, 0);
	configure_from_memory(b, mkey, list, 0, count, count);
	expect_send(b);

	aim_at_key(a, mkey);
	fill_pattern(a->buffer, count);
	complete(a, IBV_WR_RDMA_WRITE, count);
	for (int i = 0; i < count; i++)
		require(b->buffer[count - 1 - i] == a->buffer[i]);

	begin_case("a key for a short list");
	configure_from_memory(b, create_mkey(b, 0), list, 0, count, count);
	expect_send_error(b, IBV_WC_MW_BIND_ERR, SHCA_SYND_LKEY_UPDATE);
}

TEST_F(mkey, nesting_has_a_limit)
{
	struct endpoint *b = &self->pair.b;
	struct ibv_sge memory = buffer_sge(b, 0, LENGTH), inner = memory;

	for (int depth = 2; depth <= MAX_DEPTH + 1; depth++) {
		struct mlx5dv_mkey *mkey = create_mkey(b, 0);

		configure_list(b, mkey, &inner, 1);
		aim_at_key(&self->pair.a, mkey);
		if (depth <= MAX_DEPTH)
			expect_layout(&self->pair, mkey->lkey, &memory, 1);
		else
			expect_denied(&self->pair, LENGTH, SHCA_SYND_RKEY_UNKNOWN);
		inner = (struct ibv_sge) { 0, LENGTH, mkey->lkey };
	}

	begin_case("a key that names itself");
	inner.lkey = self->mkey->lkey;
	configure_list(b, self->mkey, &inner, 1);
	aim_at_key(&self->pair.a, self->mkey);
	expect_denied(&self->pair, LENGTH, SHCA_SYND_RKEY_UNKNOWN);
}

TEST_F(mkey, cannot_reach_another_context)
{
	struct endpoint stranger;
	struct ibv_sge theirs;

	endpoint_create(&stranger, hca_open(1), OPTIONS(CONFIGURES_KEYS));
	theirs = buffer_sge(&stranger, 0, LENGTH);
	configure_list(&self->pair.b, self->mkey, &theirs, 1);
	fill_pattern(self->pair.a.buffer, LENGTH);
	expect_denied(&self->pair, LENGTH, SHCA_SYND_RKEY_PD);
	expect_zero(stranger.buffer, LENGTH);

	endpoint_aim(&stranger, &stranger);
	endpoint_start(&stranger, IBV_QPS_RTS);
	begin_configuring(&stranger, self->mkey, 0);
	finish_request(&stranger);
	expect_send_error(&stranger, IBV_WC_MW_BIND_ERR, SHCA_SYND_LKEY_FIXED);
}

TEST_F(mkey, null_region)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	struct ibv_mr *null = ibv_alloc_null_mr(b->hca->pd);
	struct ibv_sge nowhere = { .length = 2 * BURST };
	struct request request;

	ASSERT_NE(NULL, null);
	nowhere.lkey = null->lkey;
	fill_pattern(a->buffer, nowhere.length);
	post_recv_list(b, &nowhere, 1);
	complete(a, IBV_WR_SEND, nowhere.length);
	expect_recv(b, nowhere.length);

	request_init(&request, b, IBV_WR_RDMA_WRITE, 0);
	request.sge = nowhere;
	post_request(b, &request);
	expect_send(b);
	expect_zero(a->buffer, nowhere.length);

	a->remote.rkey = null->lkey;
	expect_denied(&self->pair, LENGTH, SHCA_SYND_RKEY_UNKNOWN);
}

TEST_HARNESS_MAIN
