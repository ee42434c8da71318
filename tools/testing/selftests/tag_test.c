// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tag matching: the list, its counts, and eager and rendezvous messages.
 */
#include <infiniband/tm_types.h>

#include "lib/tags.h"
#include "lib/test.h"

#define TAGS		31
#define LENGTH		100
#define LONG		(2 * BURST + 5)
#define EXACTLY		UINT64_MAX
#define CONTEXT		0xc0ffee
#define MATCH_AND_DATA	(IBV_WC_TM_MATCH | IBV_WC_TM_DATA_VALID)
/* Where in the sender's buffer the data of a rendezvous is, and where its answer lands */
#define DATA		PAGE
#define ANSWER		(PAGE / 2)

struct headers {
	struct ibv_tmh tag;
	struct ibv_rvh rendezvous;
};

struct completion {
	enum ibv_wc_status status;
	enum ibv_wc_opcode opcode;
	unsigned int flags;
	uint64_t id;
	uint32_t length;
	struct ibv_wc_tm_info info;
};

/* The pair's second end is on the SRQ. */
FIXTURE(tags)
{
	struct ibv_cq_ex *cq;
	struct ibv_srq *srq;
	struct pair pair;
	/* What the next operation on the list tells the device */
	uint32_t unexpected_seen;
};

FIXTURE_SETUP(tags)
{
	struct ibv_cq *cq;

	self->srq = try_create_tag_srq(shared_hca(1), TAGS, &self->cq);
	ASSERT_NE(NULL, self->srq);
	cq = ibv_cq_ex_to_cq(self->cq);
	endpoint_create(&self->pair.a, shared_hca(0), OPTIONS(.size = 3 * BURST, .depth = 32));
	endpoint_create(&self->pair.b, shared_hca(1),
			OPTIONS(.size = 3 * BURST, .srq = self->srq, .recv_cq = cq,
				.no_send_queue = true));
	endpoint_aim(&self->pair.a, &self->pair.b);
	endpoint_aim(&self->pair.b, &self->pair.a);
	pair_start(&self->pair);
}

FIXTURE_TEARDOWN(tags)
{
	pair_close(&self->pair);
	EXPECT_EQ(0, ibv_destroy_srq(self->srq));
}

static struct completion next(struct ibv_cq_ex *cq)
{
	struct ibv_poll_cq_attr attr = {};
	struct completion got;

	wait_until(!ibv_start_poll(cq, &attr));
	got = (struct completion) {
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.flags = ibv_wc_read_wc_flags(cq),
		.id = cq->wr_id,
		.length = ibv_wc_read_byte_len(cq),
	};
	ibv_wc_read_tm_info(cq, &got.info);
	ibv_end_poll(cq);
	return got;
}

static struct completion expect(struct ibv_cq_ex *cq, enum ibv_wc_opcode opcode, unsigned int flags,
				uint64_t id, uint32_t length)
{
	struct completion got = next(cq);

	if (got.status || got.opcode != opcode || got.flags != flags || got.id != id ||
	    got.length != length)
		fail("got \"%s\", opcode %d, flags %#x, id %lu, %u bytes, not %d, %#x, %lu, %u",
		     ibv_wc_status_str(got.status), got.opcode, got.flags, got.id, got.length,
		     opcode, flags, id, length);
	return got;
}

static struct completion operate(struct _test_data_tags *self, struct ibv_ops_wr *wr)
{
	struct ibv_ops_wr *refused;

	wr->flags = IBV_OPS_SIGNALED | IBV_OPS_TM_SYNC;
	wr->tm.unexpected_cnt = self->unexpected_seen;
	require(!ibv_post_srq_ops(self->srq, wr, &refused));
	return next(self->cq);
}

/* The entry is known by @id, and its buffer is @id lengths into the second end's. */
static uint32_t append(struct _test_data_tags *self, uint64_t id, uint64_t tag, uint64_t mask,
		       uint32_t length, unsigned int flags)
{
	struct ibv_sge room = buffer_sge(&self->pair.b, id * length, length);
	struct ibv_ops_wr wr = { .opcode = IBV_WR_TAG_ADD, .tm.add = { id, &room, 1, tag, mask } };
	struct completion got = operate(self, &wr);

	require(!got.status && got.opcode == IBV_WC_TM_ADD && got.flags == flags);
	return wr.tm.handle;
}

static enum ibv_wc_status delete(struct _test_data_tags *self, uint32_t handle)
{
	return operate(self, &(struct ibv_ops_wr) {
			       .opcode = IBV_WR_TAG_DEL, .tm.handle = handle }).status;
}

static void post_eager(struct endpoint *end, uint64_t tag, uint32_t length)
{
	fill_pattern(end->buffer + sizeof(struct ibv_tmh), length);
	*(struct ibv_tmh *)end->buffer = (struct ibv_tmh) {
		IBV_TMH_EAGER, .app_ctx = htobe32(CONTEXT), .tag = htobe64(tag) };
	post_send(end, IBV_WR_SEND, sizeof(struct ibv_tmh) + length);
}

static void expect_match(struct _test_data_tags *self, uint64_t tag, uint64_t id)
{
	struct endpoint *a = &self->pair.a;
	struct completion got;

	post_eager(a, tag, LENGTH);
	expect_send(a);
	got = expect(self->cq, IBV_WC_TM_RECV, MATCH_AND_DATA, id, LENGTH);
	require(got.info.tag == tag && got.info.priv == CONTEXT);
	expect_bytes(self->pair.b.buffer + id * LENGTH, a->buffer + sizeof(struct ibv_tmh), LENGTH);
}

/* The message lands whole, with its header. */
static void expect_no_match(struct _test_data_tags *self, uint64_t tag, uint32_t length)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint32_t whole = sizeof(struct ibv_tmh) + length;

	post_recv(b, whole);
	post_eager(a, tag, length);
	expect_send(a);
	expect(self->cq, IBV_WC_TM_RECV, 0, b->recvs_done++, whole);
	expect_bytes(b->buffer, a->buffer, whole);
}

static void post_rendezvous(struct endpoint *end, uint64_t tag, uint32_t length, uint32_t rkey)
{
	struct headers *headers = (struct headers *)end->buffer + tag;
	struct ibv_sge room = buffer_sge(end, ANSWER, sizeof(*headers));
	struct request request;

	*headers = (struct headers) {
		{ IBV_TMH_RNDV, .app_ctx = htobe32(CONTEXT), .tag = htobe64(tag) },
		{ htobe64((uintptr_t)end->buffer + DATA), htobe32(rkey), htobe32(length) },
	};
	post_recv_list(end, &room, 1);
	request_init(&request, end, IBV_WR_SEND, sizeof(*headers));
	request.sge.addr = (uintptr_t)headers;
	post_request(end, &request);
}

TEST_F(tags, oldest_match_wins)
{
	uint64_t before = hca_counter(self->pair.b.hca, "tags_matched");

	append(self, 0, 0x1234, EXACTLY, LENGTH, 0);
	append(self, 1, 0x1200, 0xff00, LENGTH, 0);
	append(self, 2, 0x1234, EXACTLY, LENGTH, 0);
	append(self, 3, 0, 0, LENGTH, 0);
	expect_match(self, 0x1234, 0);
	expect_match(self, 0x5678, 3);
	expect_match(self, 0x1234, 1);
	expect_match(self, 0x1234, 2);
	expect_no_match(self, 0x1234, LENGTH);
	EXPECT_EQ(before + 4, hca_counter(self->pair.b.hca, "tags_matched"));

	begin_case("an untagged message counts for nothing");
	memset(self->pair.a.buffer, 0, LENGTH);
	post_recv(&self->pair.b, LENGTH);
	post_send(&self->pair.a, IBV_WR_SEND, LENGTH);
	expect(self->cq, IBV_WC_TM_NO_TAG, 0, self->pair.b.recvs_done++, LENGTH);
	self->unexpected_seen = 1;
	append(self, 0, 0, 0, LENGTH, 0);
}

TEST_F(tags, list_is_as_long_as_asked)
{
	struct ibv_device_attr_ex device;
	struct ibv_cq_ex *cq;

	for (int lap = 0; lap < 2; lap++) {
		for (int tag = 0; tag < TAGS; tag++)
			append(self, tag, tag, EXACTLY, LENGTH, 0);
		for (int tag = TAGS - 1; tag >= 0; tag--)
			expect_match(self, tag, tag);
	}

	ASSERT_EQ(0, ibv_query_device_ex(self->srq->context, NULL, &device));
	EXPECT_EQ(127, device.tm_caps.max_num_tags);
	EXPECT_NE(NULL, try_create_tag_srq(shared_hca(1), device.tm_caps.max_num_tags, &cq));
	EXPECT_EQ(NULL, try_create_tag_srq(shared_hca(1), device.tm_caps.max_num_tags + 1, &cq));
	EXPECT_EQ(EINVAL, errno);
}

TEST_F(tags, deleting_succeeds_only_in_time)
{
	uint32_t first = append(self, 0, 7, EXACTLY, LENGTH, 0);
	uint32_t second = append(self, 1, 7, EXACTLY, LENGTH, 0);
	struct ibv_ops_wr late = { .opcode = IBV_WR_TAG_DEL, .tm.handle = second };

	EXPECT_EQ(IBV_WC_SUCCESS, delete(self, first));
	post_eager(&self->pair.a, 7, LENGTH);
	expect_send(&self->pair.a);
	EXPECT_EQ(1, operate(self, &late).id);
	EXPECT_EQ(IBV_WC_TM_ERR, next(self->cq).status);
	expect_no_match(self, 7, LENGTH);
}

TEST_F(tags, new_entries_wait_for_the_counts_to_agree)
{
	struct ibv_ops_wr sync = { .opcode = IBV_WR_TAG_SYNC };

	append(self, 1, 1, EXACTLY, LENGTH, 0);
	expect_no_match(self, 2, LONG);
	append(self, 2, 2, EXACTLY, LENGTH, IBV_WC_TM_SYNC_REQ);
	expect_no_match(self, 2, LENGTH);
	expect_match(self, 1, 1);

	self->unexpected_seen = 1;
	EXPECT_EQ(IBV_WC_TM_SYNC, operate(self, &sync).opcode);
	expect_no_match(self, 2, LENGTH);
	self->unexpected_seen = 3;
	EXPECT_EQ(IBV_WC_TM_SYNC, operate(self, &sync).opcode);
	expect_match(self, 2, 2);
}

TEST_F(tags, long_eager_message)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	append(self, 0, 5, EXACTLY, LONG, 0);
	post_eager(a, 5, LONG);
	expect_send(a);
	EXPECT_EQ(5, expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_MATCH, 0, 0).info.tag);
	expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_DATA_VALID, 0, LONG);
	expect_bytes(b->buffer, a->buffer + sizeof(struct ibv_tmh), LONG);

	begin_case("longer than its buffer");
	append(self, 1, 5, EXACTLY, LENGTH, 0);
	post_eager(a, 5, LENGTH + 1);
	expect_send_error(a, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
	expect_endpoint_reason(b, SHCA_SYND_RECV_TOO_SHORT);
	expect_event(b->hca, IBV_EVENT_QP_FATAL, b->qp);
	EXPECT_EQ(IBV_WC_TM_RNDV_INCOMPLETE, next(self->cq).status);
}

/* Each burst finds its pages missing, and the message still matches once. */
TEST_F(tags, buffer_is_registered_on_demand)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint64_t matched = hca_counter(b->hca, "tags_matched");
	const uint32_t length = 2 * BURST;

	ASSERT_EQ(0, ibv_dereg_mr(b->mr));
	b->buffer = map_buffer(b->size);
	b->mr = register_memory(b->hca->pd, b->buffer, b->size,
				IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
	append(self, 0, 7, EXACTLY, length, 0);
	post_eager(a, 7, length);
	expect_send(a);
	expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_MATCH, 0, 0);
	expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_DATA_VALID, 0, length);
	expect_bytes(b->buffer, a->buffer + sizeof(struct ibv_tmh), length);
	EXPECT_EQ(matched + 1, hca_counter(b->hca, "tags_matched"));
}

/* The message takes a receive, gets an RNR NAK for a missing page, and matches on the retry. */
TEST_F(tags, late_match_leaves_the_receive_alone)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint8_t *absent = map_buffer(PAGE);
	struct ibv_mr *mr = register_memory(b->hca->pd, absent, PAGE,
					    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
	struct ibv_sge room = { (uintptr_t)absent, PAGE, mr->lkey };
	uint64_t misses = reason_count(b->hca, SHCA_SYND_PAGE_FAULT);

	append(self, 1, 1, EXACTLY, LENGTH, 0);
	/* The longest, 655 ms */
	b->attr.min_rnr_timer = 0;
	ASSERT_EQ(0, endpoint_try_move(b, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_MIN_RNR_TIMER));
	post_recv_list(b, &room, 1);
	post_recv(b, PAGE);
	post_eager(a, 2, LENGTH);
	wait_until(reason_count(b->hca, SHCA_SYND_PAGE_FAULT) > misses);
	append(self, 2, 2, EXACTLY, LENGTH, 0);
	expect_send(a);
	expect(self->cq, IBV_WC_TM_RECV, MATCH_AND_DATA, 2, LENGTH);

	post_eager(a, 3, LENGTH);
	expect_send(a);
	expect(self->cq, IBV_WC_TM_RECV, 0, 0, sizeof(struct ibv_tmh) + LENGTH);
	expect_bytes(absent, a->buffer, sizeof(struct ibv_tmh) + LENGTH);
}

/* The library frees a receive for each completion with data that it purges. */
TEST_F(tags, cancelled_match_frees_no_receive)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	struct mlx5dv_srq srq = {};
	struct mlx5dv_obj obj = { .srq = { self->srq, &srq } };
	uint32_t tail;

	append(self, 0, 5, EXACTLY, LENGTH, 0);
	post_eager(a, 5, LENGTH + 1);
	expect_send_error(a, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
	expect_endpoint_reason(b, SHCA_SYND_RECV_TOO_SHORT);
	expect_event(b->hca, IBV_EVENT_QP_FATAL, b->qp);

	ASSERT_EQ(0, mlx5dv_init_obj(&obj, MLX5DV_OBJ_SRQ));
	tail = srq.tail;
	ASSERT_EQ(0, ibv_modify_qp(b->qp, &(struct ibv_qp_attr) { .qp_state = IBV_QPS_RESET },
				   IBV_QP_STATE));
	ASSERT_EQ(0, mlx5dv_init_obj(&obj, MLX5DV_OBJ_SRQ));
	EXPECT_EQ(tail, srq.tail);
}

TEST_F(tags, rendezvous)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	const struct headers *answer = (void *)a->buffer + ANSWER;

	fill_pattern(a->buffer + DATA, LONG);
	append(self, 0, 1, EXACTLY, LONG, 0);
	post_rendezvous(a, 1, LONG, a->mr->rkey);
	expect_send(a);
	EXPECT_EQ(1, expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_MATCH, 0, 0).info.tag);
	expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_DATA_VALID, 0, LONG);
	expect_bytes(b->buffer, a->buffer + DATA, LONG);
	expect_recv(a, sizeof(*answer));
	EXPECT_TRUE(answer->tag.opcode == IBV_TMH_FIN && be32toh(answer->tag.app_ctx) == CONTEXT);

	begin_case("too long for its buffer, which gets the headers");
	append(self, 0, 0, EXACTLY, LENGTH, 0);
	post_rendezvous(a, 0, LENGTH + 1, a->mr->rkey);
	expect_send(a);
	EXPECT_EQ(IBV_WC_TM_RNDV_INCOMPLETE, next(self->cq).status);
	expect_bytes(b->buffer, a->buffer, sizeof(*answer));

	begin_case("with a wrong key");
	append(self, 0, 0, EXACTLY, LENGTH, 0);
	post_rendezvous(a, 0, LENGTH, a->mr->rkey + 1);
	expect(self->cq, IBV_WC_TM_RECV, IBV_WC_TM_MATCH, 0, 0);
	EXPECT_EQ(IBV_WC_TM_RNDV_INCOMPLETE, next(self->cq).status);
	expect_endpoint_reason(b, SHCA_SYND_NAK_ACCESS);
	expect_event(b->hca, IBV_EVENT_QP_FATAL, b->qp);
}

/* While it is drained the QP carries none out, so they pile up until it has to refuse one. */
TEST_F(tags, many_rendezvous_at_once)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	int matched = 0, arrived = 0;

	fill_pattern(a->buffer + DATA, LENGTH);
	for (int tag = 0; tag < TAGS; tag++)
		append(self, tag, tag, EXACTLY, LENGTH, 0);
	endpoint_move(b, IBV_QPS_SQD);
	for (int tag = 0; tag < TAGS; tag++)
		post_rendezvous(a, tag, LENGTH, a->mr->rkey);
	expect_endpoint_reason(b, SHCA_SYND_RECV_EMPTY);
	ASSERT_EQ(0, endpoint_try_move(b, IBV_QPS_RTS, IBV_QP_STATE));

	while (arrived < TAGS) {
		struct completion got = next(self->cq);

		ASSERT_EQ(IBV_WC_SUCCESS, got.status);
		ASSERT_EQ(got.flags == IBV_WC_TM_MATCH ? matched++ : arrived++, got.id);
	}
	for (int tag = 0; tag < TAGS; tag++) {
		expect_send(a);
		expect_recv(a, sizeof(struct headers));
		expect_bytes(b->buffer + tag * LENGTH, a->buffer + DATA, LENGTH);
	}
}

TEST_F(tags, bad_operations_fail_their_qp)
{
	static const struct {
		const char *name;
		uint8_t opcode, segments;
		uint16_t index;
		bool has_list;
		enum shca_syndrome syndrome;
	} cases[] = {
		{ "removing beyond the list", 0x20, 3, TAGS + 1, true, SHCA_SYND_TAG_LIST },
		{ "appending beyond it", 0x10, 4, UINT16_MAX, true, SHCA_SYND_TAG_LIST },
		{ "no buffer", 0x10, 3, 0, true, SHCA_SYND_WQE_FORMAT },
		{ "unknown", 0x30, 3, 0, true, SHCA_SYND_TAG_LIST },
		{ "no list", 0, 3, 0, false, SHCA_SYND_TAG_LIST },
	};
	struct endpoint end;
	struct ibv_wc wc;
	struct ring ring;

	for_each_case(cases) {
		struct write_wqe *wqe;

		endpoint_create(&end, shared_hca(1),
				OPTIONS(.srq = row->has_list ? self->srq : NULL));
		endpoint_aim(&end, &end);
		endpoint_start(&end, IBV_QPS_RTS);
		ring_attach(&ring, &end);
		wqe = ring_build_write(&ring);
		mlx5dv_set_ctrl_seg(&wqe->control, 0, MLX5_OPCODE_TAG_MATCHING, 0, end.qp->qp_num,
				    0, row->segments, 0, 0);
		*(struct mlx5_wqe_tm_seg *)((void *)wqe + SEGMENT_SIZE) = (struct mlx5_wqe_tm_seg) {
			.opcode = row->opcode, .index = htobe16(row->index) };
		ring_submit(&ring, wqe);
		wc = wait_completion(end.send_cq);
		expect_status(&wc, IBV_WC_LOC_QP_OP_ERR, row->syndrome);
		claim_reason(end.hca, &wc, row->syndrome);
		endpoint_destroy(&end);
	}
	append(self, 0, 0, 0, LENGTH, 0);
	expect_match(self, 0, 0);
}

TEST_HARNESS_MAIN
