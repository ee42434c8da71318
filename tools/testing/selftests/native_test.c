// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The native ABI: its versions, its requests, memory types and post-mortems.
 */
#include "lib/native.h"
#include "lib/test.h"

#define LENGTH	100
#define TIB	(MIB * MIB)

static int negotiate(struct hca *hca, uint16_t version, struct shca_negotiate_resp *resp)
{
	const struct shca_negotiate_req req = { .version = version };

	return shca_call(hca->context, SHCA_METHOD_NEGOTIATE, &req, sizeof(req), resp,
			 sizeof(*resp),
			 NULL);
}

TEST(versions)
{
	const struct shca_plain_req plain = {};
	struct shca_negotiate_resp resp;
	struct shca_post_mortem record;
	struct hca *hca = hca_open(0);

	EXPECT_EQ(-EPROTO, negotiate(hca, (SHCA_ABI_MAJOR + 1) << 8, &resp));
	EXPECT_STREQ("negotiate: the program speaks ABI 2.0 and the module 1.1",
		     expect_reason(hca, SHCA_SYND_VERB_INVALID));
	EXPECT_EQ(-EPROTO, shca_call(hca->context, SHCA_METHOD_POST_MORTEM, &plain, sizeof(plain),
				     &record, sizeof(record), NULL));

	memset(&resp, 0xff, sizeof(resp));
	ASSERT_EQ(0, negotiate(hca, SHCA_ABI_VERSION | 0xff, &resp));
	EXPECT_EQ(SHCA_ABI_VERSION, resp.version);
	EXPECT_EQ(0, resp.comp_mask);
	expect_zero(resp.reserved, sizeof(resp.reserved));
	for (int kind = 0; kind < SHCA_NUM_DESCRIPTOR_KINDS; kind++)
		EXPECT_EQ(PAGE, resp.stride[kind] * resp.per_block[kind]);

	begin_case("a device that is not shca");
	sprintf(hca->context->device->ibdev_path, "/sys/class/net/lo");
	EXPECT_EQ(-ENODEV, shca_negotiate(hca->context, &resp));
}

FIXTURE(native)
{
	struct pair pair;
};

FIXTURE_SETUP(native)
{
	pair_open(&self->pair, OPTIONS(.size = 2 * BURST));
}

FIXTURE_TEARDOWN(native)
{
	pair_close(&self->pair);
}

TEST_F(native, unknown_bits_and_bytes_are_refused)
{
	struct endpoint *a = &self->pair.a;
	const struct {
		const char *name;
		enum shca_methods method;
		size_t size;
		bool responds;
		const uint32_t *handle;
	} methods[] = {
		{ "negotiate", SHCA_METHOD_NEGOTIATE, sizeof(struct shca_negotiate_req), true },
		{ "watch", SHCA_METHOD_WATCH, sizeof(struct shca_watch_req), true },
		{ "flags", SHCA_METHOD_SET_QP_FLAGS, sizeof(struct shca_qp_flags_req) },
		{ "step", SHCA_METHOD_STEP, sizeof(struct shca_step_req) },
		{ "flush", SHCA_METHOD_FLUSH, sizeof(struct shca_flush_req) },
		{ "memory", SHCA_METHOD_SET_MEMORY_TYPE, sizeof(struct shca_memory_req), false,
		  &a->mr->handle },
		{ "post-mortem", SHCA_METHOD_POST_MORTEM, sizeof(struct shca_plain_req), true },
	};

	set_flags(a, 0, 0);
	for_each_case(methods) {
		const size_t places[] = { 0, row->size - 1, row->size };

		for (int i = 0; i < ARRAY_SIZE(places); i++) {
			uint8_t request[64] = {}, response[64];

			trace_forget();
			request[places[i]] = 1;
			require(shca_call(a->hca->context, row->method, request, row->size + 8,
					  row->responds ? response : NULL, sizeof(response),
					  row->handle) == (i == 1 ? -EINVAL : -EOPNOTSUPP));
			require(i != 1 || strstr(trace_text(), "reserved bytes are not zero"));
		}
	}
	EXPECT_EQ(-EOPNOTSUPP, shca_set_qp_flags(a->qp, SHCA_QP_LOW_LATENCY << 1, 0));
	EXPECT_EQ(-EOPNOTSUPP, shca_set_qp_flags(a->qp, 1U << 31, 0));
	EXPECT_EQ(-EINVAL, shca_set_qp_flags(a->qp, SHCA_QP_STEPPED, 1));
	EXPECT_EQ(-EINVAL, shca_set_qp_flags(a->qp, SHCA_QP_DEFERRED, SHCA_MAX_DELAY_US + 1));
	EXPECT_EQ(-EINVAL, shca_step(a->qp, 1));
	EXPECT_EQ(-EINVAL, shca_flush(a->qp, SHCA_SEND_QUEUE | SHCA_RECEIVE_QUEUE));
	expect_pair_works(&self->pair);
}

TEST_F(native, other_contexts_have_no_say)
{
	struct ibv_qp stolen = *self->pair.a.qp;
	struct shca_watch watch;

	stolen.context = hca_open(0)->context;
	EXPECT_EQ(-EINVAL, shca_set_qp_flags(&stolen, SHCA_QP_STEPPED, 0));
	EXPECT_EQ(-EINVAL, shca_flush(&stolen, SHCA_RECEIVE_QUEUE));
	EXPECT_EQ(-EINVAL, shca_watch_qp(&stolen, SHCA_DESCRIPTOR_QP, &watch));
	expect_reason(self->pair.a.hca, SHCA_SYND_CMD_NO_OBJECT);
	expect_pair_works(&self->pair);
}

TEST_F(native, read_only_memory)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	ASSERT_EQ(0, shca_set_memory_type(b->mr, SHCA_MEMORY_READ_ONLY, 0, 0));
	transfer(a, IBV_WR_RDMA_READ, LENGTH);
	transfer(b, IBV_WR_SEND, LENGTH);
	memset(b->buffer, 0, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);

	pair_restart(&self->pair);
	post_send(b, IBV_WR_RDMA_READ, LENGTH);
	expect_send_error(b, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_RIGHTS);
	expect_zero(b->buffer, LENGTH);

	pair_restart(&self->pair);
	ASSERT_EQ(0, shca_set_memory_type(b->mr, SHCA_MEMORY_ORDINARY, 0, 0));
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
}

static void post_at(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length,
		    const struct ibv_mr *mr, uint64_t offset)
{
	struct request request;

	request_init(&request, end, opcode, length);
	request_set_target(&request, (uintptr_t)mr->addr + offset, mr->rkey);
	post_request(end, &request);
}

TEST_F(native, a_tebibyte_in_one_page)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	struct ibv_mr *mr = register_memory(b->hca->pd, b->buffer, PAGE, FULL_ACCESS);

	ASSERT_EQ(0, shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, TIB, PAGE));
	fill_pattern(a->buffer, LENGTH);
	post_at(a, IBV_WR_RDMA_WRITE, LENGTH, mr, TIB / 2 - 10);
	expect_send(a);
	expect_bytes(b->buffer + PAGE - 10, a->buffer, 10);
	expect_bytes(b->buffer, a->buffer + 10, LENGTH - 10);
	expect_zero(b->buffer + PAGE, PAGE);

	post_at(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE, mr, TIB - PAGE / 2);
	post_at(a, IBV_WR_RDMA_READ, 2 * BURST, mr, TIB - 2 * BURST);
	expect_all_sends(a);
	EXPECT_EQ(1, *(uint64_t *)(b->buffer + PAGE / 2));
	for (size_t at = 0; at < 2 * BURST; at += PAGE)
		expect_bytes(a->buffer + at, b->buffer, PAGE);

	post_at(a, IBV_WR_RDMA_WRITE, 2, mr, TIB - 1);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_endpoint_reason(b, SHCA_SYND_RKEY_BOUNDS);
	EXPECT_EQ(0, shca_set_memory_type(mr, SHCA_MEMORY_ORDINARY, 0, 0));
	EXPECT_EQ(0, shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, TIB, SHCA_SPARSE_UNIT));
	EXPECT_EQ(0, ibv_dereg_mr(mr));
}

TEST_F(native, bad_memory_types_change_nothing)
{
	struct ibv_mr *mr = self->pair.b.mr;

	EXPECT_EQ(-EPERM, shca_set_memory_type(mr, SHCA_MEMORY_BYPASS, 0, 0));
	EXPECT_EQ(-EOPNOTSUPP, shca_set_memory_type(mr, SHCA_MEMORY_BYPASS + 1, 0, 0));
	EXPECT_EQ(-EINVAL, shca_set_memory_type(mr, SHCA_MEMORY_ORDINARY, TIB, 0));
	EXPECT_EQ(-EINVAL, shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, TIB, 0));
	EXPECT_EQ(-EINVAL, shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, TIB, 1));
	EXPECT_EQ(-EINVAL, shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, TIB, mr->length + PAGE));
	EXPECT_EQ(-EINVAL, shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, UINT64_MAX, PAGE));
	transfer(&self->pair.a, IBV_WR_RDMA_WRITE, 2 * BURST);
}

static unsigned int fill_srq(struct ibv_srq *srq, struct ibv_sge sge)
{
	struct ibv_recv_wr *refused, wr = { .sg_list = &sge, .num_sge = 1 };
	unsigned int count = 0;

	while (!ibv_post_srq_recv(srq, &wr, &refused))
		count++;
	return count;
}

TEST(post_mortem_of_a_qp_on_an_srq)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 7, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(shared_hca(1)->pd, &attr);
	struct pair pair;
	struct endpoint *a = &pair.a, *b = &pair.b;
	struct shca_post_mortem record;
	uint32_t qpn, srqn;

	pair_open(&pair, OPTIONS(.srq = srq));
	qpn = b->qp->qp_num;
	ASSERT_LT(3, fill_srq(srq, buffer_sge(b, 0, LENGTH)));
	for (int i = 0; i < 3; i++)
		post_send(a, IBV_WR_SEND, LENGTH);
	expect_all_sends(a);
	post_send(b, IBV_WR_RDMA_WRITE, LENGTH);
	wait_until(watch(b, SHCA_DESCRIPTOR_CQ)->producer == 1);
	endpoint_move(b, IBV_QPS_ERR);
	expect_event(b->hca, IBV_EVENT_QP_LAST_WQE_REACHED, b->qp);
	endpoint_destroy_qp(a);
	endpoint_destroy_qp(b);

	ASSERT_EQ(0, ibv_get_srq_num(srq, &srqn));
	ASSERT_EQ(0, shca_read_post_mortem(b->hca->context, &record));
	EXPECT_TRUE(record.qpn == qpn && record.srqn == srqn && !record.lost);
	EXPECT_EQ(SHCA_POST_MORTEM_SRQ | SHCA_POST_MORTEM_LAST_WQE, record.flags);
	EXPECT_TRUE(record.sends == 1 && record.receives == 3);
	EXPECT_EQ(3, fill_srq(srq, buffer_sge(b, 0, LENGTH)));
	EXPECT_EQ(-ENOENT, shca_read_post_mortem(b->hca->context, &record));
	EXPECT_EQ(-ENOENT, shca_read_post_mortem(a->hca->context, &record));
}

TEST(old_post_mortems_give_way)
{
	struct shca_post_mortem record;
	struct endpoint end;
	int count = 0;

	for (int i = 0; i < 18; i++) {
		endpoint_create(&end, shared_hca(0), OPTIONS());
		endpoint_move(&end, IBV_QPS_INIT);
		post_recv(&end, LENGTH);
		require(!shca_flush(end.qp, SHCA_RECEIVE_QUEUE));
		wait_until(watch(&end, SHCA_DESCRIPTOR_RQ)->consumer == 1);
		endpoint_destroy(&end);
	}
	for (; !shca_read_post_mortem(shared_hca(0)->context, &record); count++)
		require(!record.flags && record.receives == 1 && record.lost == (count ? 0 : 2));
	EXPECT_EQ(16, count);
}

TEST_HARNESS_MAIN
