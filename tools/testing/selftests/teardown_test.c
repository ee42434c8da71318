// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Objects and processes that go away under traffic. Once the call has returned,
 * the device touches their memory no more.
 */
#include "lib/test.h"

#define LENGTH (4 * BURST)

FIXTURE(busy)
{
	struct pair pair;
	struct stream stream;
	struct endpoint *source, *sink;
};

FIXTURE_VARIANT(busy)
{
	enum ibv_wr_opcode opcode;
};

FIXTURE_VARIANT_ADD(busy, write) { IBV_WR_RDMA_WRITE };
FIXTURE_VARIANT_ADD(busy, read) { IBV_WR_RDMA_READ };

FIXTURE_SETUP(busy)
{
	bool is_read = variant->opcode == IBV_WR_RDMA_READ;

	pair_create(&self->pair, OPTIONS(.size = LENGTH));
	self->source = is_read ? &self->pair.b : &self->pair.a;
	self->sink = is_read ? &self->pair.a : &self->pair.b;
	self->pair.a.attr.timeout = 14;
	pair_start(&self->pair);
	fill_pattern(self->source->buffer, LENGTH);
	stream_start(&self->stream, &self->pair.a, variant->opcode, LENGTH);
}

FIXTURE_TEARDOWN(busy)
{
	pair_close(&self->pair);
}

static void deregister(struct endpoint *end)
{
	require(!ibv_dereg_mr(end->mr));
	end->mr = NULL;
}

static void expect_key_error(struct stream *stream, const struct endpoint *owner)
{
	if (owner == stream->end)
		stream_expect_error(stream, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_UNKNOWN);
	else
		stream_expect_error(stream, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
}

TEST_F(busy, sink_is_deregistered)
{
	deregister(self->sink);
	memset(self->sink->buffer, 0, LENGTH);
	expect_key_error(&self->stream, self->sink);
	expect_zero(self->sink->buffer, LENGTH);
}

TEST_F(busy, source_is_deregistered)
{
	deregister(self->source);
	memset(self->source->buffer, 0, LENGTH);
	expect_key_error(&self->stream, self->source);
	EXPECT_EQ(NULL, memchr(self->sink->buffer, 0, LENGTH));
}

TEST_F(busy, responder_is_destroyed)
{
	uint64_t drops = reason_count(self->pair.b.hca, SHCA_SYND_NO_QP);

	endpoint_destroy_qp(&self->pair.b);
	memset(self->sink->buffer, 0, LENGTH);
	stream_expect_error(&self->stream, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	EXPECT_GT(reason_count(self->pair.b.hca, SHCA_SYND_NO_QP), drops);
	/* The response to a read may have left before the QP did. */
	if (self->sink == &self->pair.b)
		expect_zero(self->sink->buffer, LENGTH);
}

static void expect_silence(struct endpoint *requester, struct endpoint *sink)
{
	memset(sink->buffer, 0, LENGTH);
	expect_no_completion(requester);
	expect_zero(sink->buffer, LENGTH);
}

TEST_F(busy, requester_is_destroyed)
{
	stream_abandon(&self->stream);
	post_send(&self->pair.a, variant->opcode, LENGTH);
	endpoint_destroy_qp(&self->pair.a);
	expect_silence(&self->pair.a, self->sink);
}

TEST_F(busy, requester_is_reset)
{
	stream_abandon(&self->stream);
	post_send(&self->pair.a, variant->opcode, LENGTH);
	endpoint_move(&self->pair.a, IBV_QPS_RESET);
	expect_silence(&self->pair.a, self->sink);
	pair_restart(&self->pair);
	expect_pair_works(&self->pair);
}

TEST_F(busy, requester_is_put_in_error)
{
	endpoint_move(&self->pair.a, IBV_QPS_ERR);
	stream_expect_error(&self->stream, IBV_WC_WR_FLUSH_ERR, SHCA_SYND_FLUSHED);
	expect_silence(&self->pair.a, self->sink);
}

/* Leaves QPs that stream, wait for an RNR timer, wait for an ACK and are polled in ERR. */
static void run_until_killed(void *ready)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct pair flooding, refused, ignored;
	struct stream there, back;

	pair_open(&refused, OPTIONS(.srq = ibv_create_srq(shared_hca(1)->pd, &init)));
	require(refused.b.qp->srq);
	post_send(&refused.a, IBV_WR_SEND, 1);
	pair_open(&ignored, OPTIONS());
	endpoint_move(&ignored.b, IBV_QPS_ERR);
	post_send(&ignored.a, IBV_WR_SEND, 1);
	pair_open(&flooding, OPTIONS(.size = LENGTH));
	stream_start(&there, &flooding.a, IBV_WR_RDMA_WRITE, LENGTH);
	stream_start(&back, &flooding.b, IBV_WR_RDMA_READ, 8);
	require(write(*(int *)ready, "", 1) == 1);
	pause();
}

TEST(sigkill_leaves_nothing)
{
	struct object_counts before[HCA_COUNT];
	struct pair bystander;
	int ready[2], status;
	pid_t child;
	char byte;

	pair_open(&bystander, OPTIONS());
	for (int i = 0; i < HCA_COUNT; i++)
		before[i] = count_objects(shared_hca(i));
	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, pipe(ready));
		child = start_child(run_until_killed, &ready[1]);
		close(ready[1]);
		ASSERT_EQ(1, read(ready[0], &byte, 1));
		close(ready[0]);
		ASSERT_EQ(0, kill(child, SIGKILL));
		ASSERT_EQ(child, waitpid(child, &status, 0));
		EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
		for (int i = 0; i < HCA_COUNT; i++)
			expect_objects(shared_hca(i), &before[i]);
		expect_pair_works(&bystander);
	}
}

/* libmlx5 destroys the context's UAR first, while its QPs and CQs still name it. */
TEST(close_with_objects_left)
{
	struct object_counts before = count_objects(shared_hca(0));
	struct endpoint end;

	endpoint_create(&end, hca_open(0), OPTIONS());
	endpoint_aim(&end, &end);
	endpoint_start(&end, IBV_QPS_RTS);
	post_send(&end, IBV_WR_SEND, 1);
	expect_endpoint_reason(&end, SHCA_SYND_RECV_EMPTY);
	hca_close(end.hca);
	expect_objects(shared_hca(0), &before);
}

TEST_HARNESS_MAIN
