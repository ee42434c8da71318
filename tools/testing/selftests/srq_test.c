// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shared receive queues.
 */
#include "lib/test.h"

#define SRQ_DEPTH	15
#define MAX_SRQ_SGE	31
#define LENGTH		200

static struct ibv_srq *create_srq(struct ibv_pd *pd, uint32_t sges)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = SRQ_DEPTH, .max_sge = sges } };
	struct ibv_srq *srq = ibv_create_srq(pd, &init);

	require(srq);
	return srq;
}

static struct ibv_srq_attr query(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	require(!ibv_query_srq(srq, &attr));
	return attr;
}

static int set_limit(struct ibv_srq *srq, uint32_t limit)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = limit }, IBV_SRQ_LIMIT);
}

static void consume(struct pair *pair, int count)
{
	while (count--) {
		post_send(&pair->a, IBV_WR_SEND, LENGTH);
		expect_send(&pair->a);
		expect_recv(&pair->b, LENGTH);
	}
}

static void provide(struct pair *pair, int count)
{
	while (count--)
		post_recv(&pair->b, LENGTH);
}

/* Two connections whose second ends share the SRQ. */
FIXTURE(srq)
{
	struct hca *hca;
	struct ibv_srq *srq;
	struct pair first, second;
};

FIXTURE_SETUP(srq)
{
	self->hca = shared_hca(1);
	self->srq = create_srq(self->hca->pd, MAX_SRQ_SGE);
	pair_open(&self->first, OPTIONS(.srq = self->srq, .size = 3 * BURST));
	pair_open(&self->second, OPTIONS(.srq = self->srq, .size = 3 * BURST));
}

FIXTURE_TEARDOWN(srq)
{
	EXPECT_EQ(EBUSY, ibv_destroy_srq(self->srq));
	pair_close(&self->first);
	pair_close(&self->second);
	EXPECT_EQ(0, ibv_destroy_srq(self->srq));
}

TEST_F(srq, serves_several_qps)
{
	struct pair datagram;

	pair_open(&datagram, OPTIONS(.type = IBV_QPT_UD, .srq = self->srq));
	for (int round = 0; round < 2 * SRQ_DEPTH; round++) {
		transfer(&self->first.a, IBV_WR_SEND, round ? LENGTH : 2 * BURST + 1);
		transfer(&self->second.a, IBV_WR_RDMA_WRITE_WITH_IMM, LENGTH);
		transfer(&datagram.a, IBV_WR_SEND_WITH_IMM, round);
	}
	pair_close(&datagram);
}

/* The library links a slot back in when it is polled, so this shuffles the list. */
TEST_F(srq, slots_return_out_of_order)
{
	for (int round = 0; round < 4 * SRQ_DEPTH; round++) {
		provide(&self->first, 1);
		post_send(&self->first.a, IBV_WR_SEND, round);
		expect_send(&self->first.a);
		for (int i = 0; i < round % 3; i++)
			transfer(&self->second.a, IBV_WR_SEND, LENGTH);
		expect_recv(&self->first.b, round);
	}
}

TEST_F(srq, many_sges)
{
	struct endpoint *a = &self->first.a, *b = &self->first.b;
	struct ibv_sge list[MAX_SRQ_SGE];

	for (int i = 0; i < MAX_SRQ_SGE; i++)
		list[i] = buffer_sge(b, (MAX_SRQ_SGE - i) * PATH_MTU - 1, LENGTH);
	post_recv_list(b, list, MAX_SRQ_SGE);
	fill_pattern(a->buffer, MAX_SRQ_SGE * LENGTH);
	post_send(a, IBV_WR_SEND, MAX_SRQ_SGE * LENGTH);
	expect_recv(b, MAX_SRQ_SGE * LENGTH);
	for (int i = 0; i < MAX_SRQ_SGE; i++)
		expect_bytes((void *)(uintptr_t)list[i].addr, a->buffer + i * LENGTH, LENGTH);
}

TEST_F(srq, empty_means_rnr)
{
	post_send(&self->first.a, IBV_WR_SEND, LENGTH);
	expect_endpoint_reason(&self->first.b, SHCA_SYND_RECV_EMPTY);
	provide(&self->first, 1);
	expect_recv(&self->first.b, LENGTH);
	expect_send(&self->first.a);
}

TEST_F(srq, one_limit_event_for_each_arming)
{
	provide(&self->first, 10);
	for (int limit = 8; limit >= 2; limit -= 3) {
		begin_case("limit %d", limit);
		ASSERT_EQ(0, set_limit(self->srq, limit));
		consume(&self->first, limit == 8 ? 2 : 1);
		expect_no_event(self->hca);
		EXPECT_EQ(limit, query(self->srq).srq_limit);

		consume(&self->first, 1);
		expect_event(self->hca, IBV_EVENT_SRQ_LIMIT_REACHED, self->srq);
		EXPECT_EQ(0, query(self->srq).srq_limit);
		consume(&self->first, 1);
		expect_no_event(self->hca);
	}
}

TEST(limit_event_names_its_srq)
{
	struct hca *hca = shared_hca(1);
	struct ibv_srq *srqs[3];
	struct pair pair;

	for (int i = 0; i < ARRAY_SIZE(srqs); i++)
		srqs[i] = create_srq(hca->pd, 1);
	pair_open(&pair, OPTIONS(.srq = srqs[1]));
	provide(&pair, 1);
	for (int i = 0; i < ARRAY_SIZE(srqs); i++)
		ASSERT_EQ(0, set_limit(srqs[i], 1));
	consume(&pair, 1);
	expect_event(hca, IBV_EVENT_SRQ_LIMIT_REACHED, srqs[1]);
	expect_no_event(hca);
}

static void expect_last_wqe(struct endpoint *end)
{
	expect_event(end->hca, IBV_EVENT_QP_LAST_WQE_REACHED, end->qp);
	endpoint_move(end, IBV_QPS_ERR);
	expect_no_event(end->hca);
}

TEST_F(srq, last_wqe_when_idle)
{
	provide(&self->second, 2);
	for (int life = 0; life < 2; life++) {
		endpoint_move(&self->first.b, IBV_QPS_ERR);
		expect_last_wqe(&self->first.b);
		expect_no_completion(&self->first.b);
		consume(&self->second, 1);
		pair_restart(&self->first);
	}
}

TEST_F(srq, last_wqe_when_busy)
{
	struct endpoint *b = &self->first.b;
	struct ibv_wc wc;

	for (int i = 0; i < SRQ_DEPTH; i++)
		post_recv(b, b->size);
	for (int i = 0; i < SRQ_DEPTH; i++)
		post_send(&self->first.a, IBV_WR_SEND, b->size);
	expect_recv(b, b->size);
	endpoint_move(b, IBV_QPS_ERR);
	expect_last_wqe(b);

	/* Only a receive that had begun is flushed, and none is lost. */
	while (poll_completion(b->recv_cq, &wc)) {
		ASSERT_EQ(b->recvs_done++, wc.wr_id);
		if (wc.status) {
			expect_status(&wc, IBV_WC_WR_FLUSH_ERR, SHCA_SYND_FLUSHED);
			expect_no_completion(b);
		}
	}
	self->second.b.recvs_done = b->recvs_done;
	consume(&self->second, SRQ_DEPTH - b->recvs_done);
}

TEST_F(srq, faulty_receive_harms_one_qp)
{
	post_recv(&self->first.b, LENGTH - 1);
	provide(&self->second, 1);
	post_send(&self->first.a, IBV_WR_SEND, LENGTH);
	expect_recv_error(&self->first.b, IBV_WC_LOC_LEN_ERR, SHCA_SYND_RECV_TOO_SHORT);
	expect_last_wqe(&self->first.b);
	consume(&self->second, 1);
}

TEST(keys_belong_to_the_srqs_pd)
{
	struct ibv_pd *pd = ibv_alloc_pd(shared_hca(1)->context);
	struct ibv_sge room;
	struct pair pair;

	ASSERT_NE(NULL, pd);
	pair_open(&pair, OPTIONS(.srq = create_srq(pd, 1)));
	room = buffer_sge(&pair.b, 0, LENGTH);
	room.lkey = register_memory(pd, pair.b.buffer, LENGTH, FULL_ACCESS)->lkey;
	post_recv_list(&pair.b, &room, 1);
	consume(&pair, 1);

	provide(&pair, 1);
	post_send(&pair.a, IBV_WR_SEND, LENGTH);
	expect_recv_error(&pair.b, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_PD);
}

TEST(with_signatures)
{
	struct pair pair;

	ASSERT_EQ(0, setenv("MLX5_SRQ_SIGNATURE", "1", 1));
	pair_open(&pair, OPTIONS(.srq = create_srq(shared_hca(1)->pd, 1)));
	for (int round = 0; round < 2 * SRQ_DEPTH; round++)
		transfer(&pair.a, IBV_WR_SEND, LENGTH);
}

TEST_F(srq, error_state_fails_each_qp_that_needs_a_receive)
{
	struct mlx5dv_srq dv = {};

	ASSERT_EQ(0, mlx5dv_init_obj(&(struct mlx5dv_obj) { .srq = { self->srq, &dv } },
				     MLX5DV_OBJ_SRQ));
	*dv.dbrec = htobe32(4 * SRQ_DEPTH);
	post_send(&self->first.a, IBV_WR_SEND, LENGTH);
	expect_send_error(&self->first.a, IBV_WC_REM_OP_ERR, SHCA_SYND_NAK_OPERATION);
	expect_event(self->hca, IBV_EVENT_SRQ_ERR, self->srq);
	EXPECT_EQ(EINVAL, set_limit(self->srq, 1));

	provide(&self->second, 1);
	transfer(&self->second.a, IBV_WR_RDMA_WRITE, LENGTH);
	post_send(&self->second.a, IBV_WR_SEND, LENGTH);
	expect_send_error(&self->second.a, IBV_WC_REM_OP_ERR, SHCA_SYND_NAK_OPERATION);
	expect_endpoint_reason(&self->second.b, SHCA_SYND_SRQ_ERROR);
	expect_event(self->hca, IBV_EVENT_QP_FATAL, self->second.b.qp);
}

TEST_F(srq, bad_changes_are_refused)
{
	struct ibv_srq_attr before = query(self->srq), larger = { .max_wr = 4 * before.max_wr };

	EXPECT_GE(before.max_wr, SRQ_DEPTH);
	EXPECT_EQ(MAX_SRQ_SGE, before.max_sge);
	EXPECT_NE(0, ibv_modify_srq(self->srq, &larger, IBV_SRQ_MAX_WR));
	EXPECT_EQ(EINVAL, set_limit(self->srq, before.max_wr + 1));
	EXPECT_EQ(EINVAL, set_limit(self->srq, 0x10001));
	EXPECT_EQ(before.max_wr, query(self->srq).max_wr);
	EXPECT_EQ(0, query(self->srq).srq_limit);
}

TEST_HARNESS_MAIN
