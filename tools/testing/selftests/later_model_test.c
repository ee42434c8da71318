// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What only the QPs of later models have: DCI streams, DMA copies, doorbells without a record, and
 * out-of-order placement.
 */
#include <signal.h>
#include <sys/wait.h>

#include "lib/devx_work.h"
#include "lib/native.h"
#include "lib/netlink.h"
#include "lib/ring.h"
#include "lib/test.h"

#define LENGTH			100
#define LONGEST_COPY		(2 * MIB)
#define RECORDLESS_REGISTER	0x600

FIXTURE(cx8)
{
};

FIXTURE_SETUP(cx8)
{
	reload_module("model=cx8");
}

FIXTURE_TEARDOWN_PARENT(cx8)
{
	reload_module("");
}

static void fail_stream(struct endpoint *end, uint16_t stream)
{
	end->stream = stream;
	end->dc_key++;
	post_send(end, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(end, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	end->dc_key--;
}

TEST_F(cx8, streams_fail_separately)
{
	struct endpoint *a;
	struct pair pair;

	pair_open(&pair, OPTIONS(.type = IBV_QPT_DRIVER, .streams = { 2, 1 }));
	a = &pair.a;
	fail_stream(a, 1);
	expect_state(a, IBV_QPS_RTS);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_sends_flushed(a);
	a->stream = 2;
	transfer(a, IBV_WR_SEND, LENGTH);

	begin_case("only a failed stream can be reset");
	EXPECT_EQ(EINVAL, mlx5dv_dci_stream_id_reset(a->qp, 2));
	ASSERT_EQ(0, mlx5dv_dci_stream_id_reset(a->qp, 1));
	a->stream = 1;
	transfer(a, IBV_WR_RDMA_READ, LENGTH);

	begin_case("the second failed stream fails the QP");
	fail_stream(a, 3);
	expect_state(a, IBV_QPS_RTS);
	fail_stream(a, 1);
	expect_state(a, IBV_QPS_ERR);

	begin_case("a reset of the QP resets its streams");
	pair_restart(&pair);
	a->stream = 3;
	transfer(a, IBV_WR_SEND, LENGTH);
}

/* Copies from the start of the endpoint's buffer to the start of @to. */
static void post_copy(struct endpoint *end, const struct ibv_mr *to, size_t length)
{
	mlx5dv_wr_memcpy(mlx5dv_qp_ex_from_ibv_qp_ex(begin_request(end, 0)), to->lkey,
			 (uintptr_t)to->addr, end->mr->lkey, (uintptr_t)end->buffer, length);
	finish_request(end);
}

TEST_F(cx8, copies_memory)
{
	static const size_t lengths[] = { 1, BURST, BURST + 1, LONGEST_COPY };
	struct ibv_mr *on_demand, *read_only;
	struct write_wqe *wqe;
	struct endpoint *a;
	struct ring ring;
	struct pair pair;

	pair_open(&pair, OPTIONS(.size = LONGEST_COPY, .dv_send_ops = MLX5DV_QP_EX_WITH_MEMCPY));
	a = &pair.a;
	on_demand = ibv_reg_mr(a->hca->pd, map_buffer(LONGEST_COPY), LONGEST_COPY,
			       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
	read_only = ibv_reg_mr(a->hca->pd, map_buffer(PAGE), PAGE, 0);
	ASSERT_TRUE(on_demand && read_only);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		begin_case("%zu bytes", lengths[i]);
		fill_pattern(a->buffer, LONGEST_COPY);
		post_copy(a, on_demand, lengths[i]);
		EXPECT_EQ((int)MLX5DV_WC_MEMCPY, (int)expect_send(a).opcode);
		expect_bytes(on_demand->addr, a->buffer, lengths[i]);
		expect_zero(on_demand->addr + lengths[i], lengths[i] < LONGEST_COPY);
	}
	expect_pair_works(&pair);

	begin_case("a destination that is read-only");
	post_copy(a, read_only, LENGTH);
	expect_send_error(a, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_RIGHTS);
	expect_zero(read_only->addr, LENGTH);

	begin_case("a QP that has not asked for copies");
	pair_open(&pair, OPTIONS());
	ring_attach(&ring, &pair.a);
	wqe = ring_build_write(&ring);
	wqe->control.opmod_idx_opcode = htobe32(1 << 24 | MLX5_OPCODE_MMO);
	ring_submit(&ring, wqe);
	EXPECT_EQ(IBV_WC_LOC_QP_OP_ERR, wait_completion(pair.a.send_cq).status);
	EXPECT_NE(NULL, strstr(expect_endpoint_reason(&pair.a, SHCA_SYND_WQE_OPCODE), "MEMCPY"));
}

TEST_F(cx8, a_check_wants_a_fence_after_a_copy)
{
	const struct options *options = OPTIONS(.dv_send_ops = MLX5DV_QP_EX_WITH_MEMCPY);
	struct endpoint a, b;

	start_check(1, 0);
	endpoint_create(&a, hca_open(0), options);
	endpoint_create(&b, hca_open(1), options);
	endpoint_aim(&a, &b);
	endpoint_aim(&b, &a);
	endpoint_start(&a, IBV_QPS_RTS);
	endpoint_start(&b, IBV_QPS_RTS);

	for (int is_fenced = 1; is_fenced >= 0; is_fenced--) {
		struct ibv_qp_ex *qp = begin_request(&a, 0);

		/* One doorbell posts both, so the copy cannot finish in between. */
		fill_pattern(a.buffer + PAGE, LENGTH);
		mlx5dv_wr_memcpy(mlx5dv_qp_ex_from_ibv_qp_ex(qp), a.mr->lkey, (uintptr_t)a.buffer,
				 a.mr->lkey, (uintptr_t)a.buffer + PAGE, LENGTH);
		qp->wr_id = a.sends_posted++;
		qp->wr_flags |= is_fenced ? IBV_SEND_FENCE : 0;
		ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buffer);
		ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.buffer, LENGTH);
		finish_request(&a);
		expect_all_sends(&a);
		EXPECT_EQ(!is_fenced, has_qp_reason(a.hca, a.qp->qp_num, SHCA_SYND_MISSING_FENCE));
		EXPECT_FALSE(has_qp_reason(a.hca, a.qp->qp_num, SHCA_SYND_BUFFER_CHANGED));
	}
}

static uint64_t *recordless_register(const struct scene *scene)
{
	return scene->uar->base_addr + RECORDLESS_REGISTER;
}

static void ring_without_record(const struct link *link, uint64_t value)
{
	__atomic_store_n(recordless_register(link->scene), value, __ATOMIC_RELEASE);
}

static void load_from_uar(void *scene)
{
	__atomic_load_n(recordless_register(scene), __ATOMIC_RELAXED);
}

static uint64_t announce_write(struct link *link)
{
	fill_pattern(link->key->ring, LENGTH);
	return link_announce(link, MLX5_OPCODE_RDMA_WRITE, key_of(link->key), LENGTH);
}

static void expect_write(struct link *link)
{
	expect_cqe(link->cq, MLX5_CQE_REQ);
	expect_bytes(link->peer.buffer, link->key->ring, LENGTH);
}

static void open_recordless(struct link *link)
{
	struct scene *scene = scene_open(0);
	struct command command;

	draft_create(&command, &scene->objects[QP], scene, QP);
	set_field(command.in, &SEND_DBR_MODE, 1);
	run_command(&command);
	link_open(link, scene, QP);
}

static void open_and_load(void *unused)
{
	struct link link;

	open_recordless(&link);
	load_from_uar(link.scene);
}

TEST_F(cx8, doorbells_without_a_record)
{
	uint64_t older, newer;
	struct link link;
	int status;

	ASSERT_LT(0, waitpid(start_child(open_and_load, NULL), &status, 0));
	EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);

	begin_case("the record and the usual register do nothing");
	open_recordless(&link);
	older = announce_write(&link);
	store_doorbell(link.scene, older);
	settle();
	EXPECT_FALSE(has_cqe(link.cq));
	ring_without_record(&link, older);
	expect_write(&link);

	begin_case("a stream of doorbells, which would open another UAR");
	for (int i = 0; i < 1000; i++) {
		ring_without_record(&link, announce_write(&link));
		expect_write(&link);
	}

	begin_case("doorbells out of order");
	older = announce_write(&link);
	newer = announce_write(&link);
	ring_without_record(&link, newer);
	ring_without_record(&link, older);
	expect_write(&link);
	expect_write(&link);

	begin_case("the index of the next WQE, with no size");
	announce_write(&link);
	ring_without_record(&link, htobe64((uint64_t)link.qp->sends << 40 | link.qp->number << 8));
	expect_write(&link);

	begin_case("another QP");
	ring_without_record(&link, htobe64((uint64_t)UNUSED_QPN << 8));
	expect_reason(link.scene->hca, SHCA_SYND_DOORBELL_ACCESS);
}

TEST_F(cx8, places_out_of_order)
{
	static const uint64_t order[] = { 1, 0, 3, 2, 4 };
	uint8_t expected[2 * PATH_MTU];
	struct request request;
	struct endpoint *a, *b;
	struct ibv_mr *mr;
	struct pair pair;

	pair_open(&pair, OPTIONS(.dv_flags = MLX5DV_QP_CREATE_OOO_DP, .size = 4 * BURST));
	a = &pair.a;
	b = &pair.b;
	transfer_all_ways(a);

	begin_case("only a WRITE that begins with its last packet can move bytes up intact");
	mr = ibv_reg_mr(b->hca->pd, a->buffer, a->size, FULL_ACCESS);
	ASSERT_NE(NULL, mr);
	fill_pattern(a->buffer, sizeof(expected));
	memcpy(expected, a->buffer, sizeof(expected));
	request_init(&request, a, IBV_WR_RDMA_WRITE, sizeof(expected));
	request_set_target(&request, (uintptr_t)a->buffer + PATH_MTU, mr->rkey);
	post_request(a, &request);
	expect_send(a);
	expect_bytes(a->buffer + PATH_MTU, expected, sizeof(expected));

	begin_case("receives change places in pairs");
	b->recvs_posted = 0;
	for (int i = 0; i < ARRAY_SIZE(order); i++)
		post_recv(b, PAGE);
	for (int i = 0; i < ARRAY_SIZE(order); i++) {
		/* The receive that was skipped is flushed too. */
		if (i == 3)
			endpoint_move(b, IBV_QPS_ERR);
		if (i < 3)
			post_send(a, IBV_WR_SEND, LENGTH);
		EXPECT_EQ(order[i], wait_completion(b->recv_cq).wr_id);
	}
}

TEST_HARNESS_MAIN
