// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues: entry sizes, resizing, arming and overrun.
 */
#include <poll.h>
#include <sys/mman.h>

#include "lib/cpu.h"
#include "lib/test.h"

#define ENTRIES 8
#define TRIES 20

/* The CQ under test takes the receives of the pair's second end. */
FIXTURE(cq)
{
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct pair pair;
};

FIXTURE_VARIANT(cq)
{
	uint16_t entry_size;
};

FIXTURE_VARIANT_ADD(cq, cqe64) { 64 };
FIXTURE_VARIANT_ADD(cq, cqe128) { 128 };

static struct ibv_cq *create_cq(struct ibv_comp_channel *channel, uint16_t entry_size, int flags)
{
	struct mlx5dv_cq_init_attr dv = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
		.cqe_size = entry_size,
	};
	struct ibv_cq_init_attr_ex init = {
		.cqe = ENTRIES - 1,
		.channel = channel,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = flags,
	};
	struct ibv_cq_ex *cq = mlx5dv_create_cq(channel->context, &init, &dv);

	require(cq && cq->cqe == ENTRIES - 1);
	return ibv_cq_ex_to_cq(cq);
}

FIXTURE_SETUP(cq)
{
	self->channel = ibv_create_comp_channel(shared_hca(1)->context);
	ASSERT_NE(NULL, self->channel);
	self->cq = create_cq(self->channel, variant->entry_size, 0);
	pair_open(&self->pair, OPTIONS(.recv_cq = self->cq));
}

FIXTURE_TEARDOWN(cq)
{
	pair_close(&self->pair);
	EXPECT_EQ(0, ibv_destroy_cq(self->cq));
	EXPECT_EQ(0, ibv_destroy_comp_channel(self->channel));
}

static void arm(struct ibv_cq *cq, bool solicited_only)
{
	require(!ibv_req_notify_cq(cq, solicited_only));
}

static bool is_notified(struct ibv_cq *cq)
{
	struct pollfd channel = { .fd = cq->channel->fd, .events = POLLIN };

	return poll(&channel, 1, 0);
}

static void expect_notification(struct ibv_cq *cq)
{
	struct ibv_cq *source;
	void *context;

	wait_until(is_notified(cq));
	require(!ibv_get_cq_event(cq->channel, &source, &context));
	require(source == cq);
	ibv_ack_cq_events(cq, 1);
}

static void expect_no_notification(struct ibv_cq *cq)
{
	settle();
	require(!is_notified(cq));
}

/* Leaves one more completion in the receiver's CQ. */
static void deliver(struct pair *pair, enum ibv_wr_opcode opcode, int flags)
{
	struct request request;

	post_recv(&pair->b, 1);
	request_init(&request, &pair->a, opcode, 1);
	request.wr.send_flags |= flags;
	post_request(&pair->a, &request);
	expect_send(&pair->a);
}

static void drain(struct endpoint *end)
{
	while (end->recvs_done < end->recvs_posted)
		expect_recv(end, 1);
}

TEST_F(cq, holds_every_entry_lap_after_lap)
{
	for (int lap = 0; lap < 5; lap++) {
		for (int i = 0; i < ENTRIES; i++)
			deliver(&self->pair, IBV_WR_SEND, 0);
		drain(&self->pair.b);
		transfer(&self->pair.a, IBV_WR_SEND_WITH_IMM, 20);
	}
	expect_no_notification(self->cq);
	expect_no_event(self->pair.b.hca);
}

/* Old libraries look for a result that was scattered into the entry at the wrong offset. */
TEST_F(cq, small_results_reach_their_buffer)
{
	struct pair pair;

	pair_open(&pair, OPTIONS(.send_cq = self->cq, .recv_cq = self->cq));
	for (uint32_t length = 4; length <= 64; length *= 2)
		transfer(&pair.b, IBV_WR_RDMA_READ, length);
	pair_close(&pair);
}

TEST(resize_to_nothing_is_invalid)
{
	struct ibv_cq *cq = ibv_create_cq(shared_hca(0)->context, 4, NULL, NULL, 0);

	ASSERT_NE(NULL, cq);
	EXPECT_EQ(EINVAL, ibv_resize_cq(cq, 0));
	EXPECT_EQ(0, ibv_resize_cq(cq, 1));
}

TEST_F(cq, resize_keeps_the_entries)
{
	static const int sizes[] = { 2 * ENTRIES, ENTRIES / 2, 8 * ENTRIES, ENTRIES };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (int entry = 0; entry < 3; entry++)
			deliver(&self->pair, IBV_WR_SEND, 0);
		EXPECT_EQ(EINVAL, ibv_resize_cq(self->cq, 1));
		ASSERT_EQ(0, ibv_resize_cq(self->cq, sizes[i] - 1));
		ASSERT_EQ(sizes[i] - 1, self->cq->cqe);
		deliver(&self->pair, IBV_WR_SEND, 0);
		drain(&self->pair.b);

		for (int entry = 0; entry < sizes[i] && entry < DEFAULT_DEPTH; entry++)
			deliver(&self->pair, IBV_WR_SEND, 0);
		drain(&self->pair.b);
	}
	expect_no_event(self->pair.b.hca);
}

/*
 * A card has written the CQEs by the time that it sees the command. If the resize succeeded, they
 * would overrun the smaller CQ. The first tries may be so slow that the WRs are no longer late.
 */
TEST(resize_counts_the_completions_of_late_wrs)
{
	struct request writes[3];
	struct pair pair;

	for (int try = 0; try < TRIES; try++) {
		pair_open(&pair, OPTIONS());
		for (int i = 0; i < ARRAY_SIZE(writes); i++) {
			request_init(&writes[i], &pair.a, IBV_WR_RDMA_WRITE, 1);
			if (i)
				writes[i - 1].wr.next = &writes[i].wr;
		}
		post_request(&pair.a, writes);
		ASSERT_EQ(EINVAL, ibv_resize_cq(pair.a.send_cq, 1));
		ASSERT_EQ(ARRAY_SIZE(writes), take_sends(&pair.a));
		pair_close(&pair);
	}
}

/*
 * Posts a WRITE of @length bytes on each of @count QPs that share a CQ, and resizes the CQ while
 * the device's workers are kept from running. Returns how many WRITEs had completed by then.
 */
static int completed_by_resize(int count, uint32_t length)
{
	struct ibv_cq *cq = ibv_create_cq(shared_hca(0)->context, 2 * count, NULL, NULL, 0);
	struct endpoint *ends = calloc(count, sizeof(*ends));
	struct ibv_wc *wcs = calloc(count, sizeof(*wcs));
	uint8_t *buffer = map_buffer(2 * length);
	struct request write;
	struct ibv_mr *mr;
	int completed;

	require(cq && ends && wcs);
	mr = register_memory(shared_hca(0)->pd, buffer, 2 * length, FULL_ACCESS);
	for (int i = 0; i < count; i++) {
		endpoint_create(&ends[i], shared_hca(0), OPTIONS(.send_cq = cq, .recv_cq = cq));
		endpoint_aim(&ends[i], &ends[i]);
		endpoint_start(&ends[i], IBV_QPS_RTS);
	}

	hold_every_cpu();
	for (int i = 0; i < count; i++) {
		request_init(&write, &ends[i], IBV_WR_RDMA_WRITE, length);
		write.sge = (struct ibv_sge) { (uintptr_t)buffer, length, mr->lkey };
		request_set_target(&write, (uintptr_t)buffer + length, mr->rkey);
		post_request(&ends[i], &write);
	}
	require(!ibv_resize_cq(cq, 4 * count));
	completed = ibv_poll_cq(cq, count, wcs);
	release_cpus();

	require(completed >= 0);
	for (int i = completed; i < count; i++)
		wcs[i] = wait_completion(cq);
	for (int i = 0; i < count; i++) {
		expect_status(&wcs[i], IBV_WC_SUCCESS, SHCA_SYND_NONE);
		endpoint_destroy(&ends[i]);
	}
	require(!ibv_dereg_mr(mr) && !ibv_destroy_cq(cq) && !munmap(buffer, 2 * length));
	free(wcs);
	free(ends);
	return completed;
}

/*
 * The adapter is locked while a resize runs WRs, so it leaves a large backlog to the workers.
 * A worker can still run if the resize sleeps, so only one try has to show a remainder.
 */
TEST(resize_runs_a_limited_backlog)
{
	static const struct {
		const char *name;
		int qps;
		uint32_t length;
		int least_completed;
	} backlogs[] = { { "of one QP", 1, 16 * MIB, 0 }, { "of many QPs", 96, MIB, 16 } };

	for_each_case(backlogs) {
		int completed = row->qps;

		for (int try = 0; try < TRIES && completed == row->qps; try++)
			completed = completed_by_resize(row->qps, row->length);
		EXPECT_GE(completed, row->least_completed);
		EXPECT_LT(completed, row->qps);
	}
}

static void moderate(struct ibv_cq *cq, uint16_t count, uint16_t period_us)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, period_us } };

	require(!ibv_modify_cq(cq, &attr));
}

TEST_F(cq, moderation_holds_an_event_back)
{
	const uint16_t period_us = 4000;

	moderate(self->cq, ENTRIES, period_us);
	for (int round = 0; round < 8; round++) {
		uint64_t start;

		arm(self->cq, false);
		start = now_ns();
		deliver(&self->pair, IBV_WR_SEND, 0);
		expect_notification(self->cq);
		EXPECT_LE(period_us * 1000, now_ns() - start);
		drain(&self->pair.b);
	}

	begin_case("the count ends the period, and its timer brings no second event");
	moderate(self->cq, 2, period_us);
	arm(self->cq, false);
	deliver(&self->pair, IBV_WR_SEND, 0);
	deliver(&self->pair, IBV_WR_SEND, 0);
	expect_notification(self->cq);
	expect_no_notification(self->cq);
}

TEST(timestamps_tell_the_time)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = ENTRIES,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	};
	struct ibv_cq_ex *cq = ibv_create_cq_ex(shared_hca(1)->context, &init);
	uint64_t start, start_of_day;
	struct pair pair;

	ASSERT_NE(NULL, cq);
	pair_open(&pair, OPTIONS(.recv_cq = ibv_cq_ex_to_cq(cq)));
	start = now_ns();
	start_of_day = clock_ns(CLOCK_REALTIME);
	deliver(&pair, IBV_WR_SEND, 0);
	ASSERT_EQ(0, ibv_start_poll(cq, &(struct ibv_poll_cq_attr) {}));
	EXPECT_LT(start, ibv_wc_read_completion_ts(cq));
	EXPECT_GT(now_ns(), ibv_wc_read_completion_ts(cq));
	EXPECT_LT(start_of_day, ibv_wc_read_completion_wallclock_ns(cq));
	EXPECT_GT(clock_ns(CLOCK_REALTIME), ibv_wc_read_completion_wallclock_ns(cq));
	ibv_end_poll(cq);
}

TEST_F(cq, one_event_for_each_arm)
{
	/* More rounds than the two bits of the arm's sequence number can count. */
	for (int round = 0; round < 6; round++) {
		begin_case("round %d", round);
		arm(self->cq, false);
		arm(self->cq, false);
		expect_no_notification(self->cq);
		deliver(&self->pair, IBV_WR_SEND, 0);
		expect_notification(self->cq);
		deliver(&self->pair, IBV_WR_SEND, 0);
		expect_no_notification(self->cq);
		drain(&self->pair.b);
	}
}

TEST_F(cq, late_arm_fires_at_once)
{
	deliver(&self->pair, IBV_WR_SEND, 0);
	arm(self->cq, false);
	expect_notification(self->cq);

	begin_case("notified already");
	arm(self->cq, false);
	expect_no_notification(self->cq);
	deliver(&self->pair, IBV_WR_SEND, 0);
	expect_notification(self->cq);

	begin_case("polled already");
	deliver(&self->pair, IBV_WR_SEND, 0);
	drain(&self->pair.b);
	arm(self->cq, false);
	expect_no_notification(self->cq);
}

TEST_F(cq, solicited)
{
	const struct operation cases[] = {
		*operation_of(IBV_WR_SEND), *operation_of(IBV_WR_RDMA_WRITE_WITH_IMM),
	};

	for_each_case(cases) {
		deliver(&self->pair, row->opcode, 0);
		/* While doorbells are polled, any completion can raise the event. */
		settle();
		arm(self->cq, true);
		deliver(&self->pair, row->opcode, 0);
		expect_no_notification(self->cq);
		deliver(&self->pair, row->opcode, IBV_SEND_SOLICITED);
		expect_notification(self->cq);

		deliver(&self->pair, row->opcode, IBV_SEND_SOLICITED);
		arm(self->cq, true);
		expect_notification(self->cq);
		drain(&self->pair.b);
	}

	begin_case("widened to any completion");
	arm(self->cq, true);
	arm(self->cq, false);
	deliver(&self->pair, IBV_WR_SEND, 0);
	expect_notification(self->cq);
	drain(&self->pair.b);

	begin_case("error");
	arm(self->cq, true);
	post_recv(&self->pair.b, 1);
	endpoint_move(&self->pair.b, IBV_QPS_ERR);
	expect_notification(self->cq);
	expect_recvs_flushed(&self->pair.b);
}

TEST_F(cq, an_arm_is_never_narrowed)
{
	for (int round = 0; round < 20; round++) {
		arm(self->cq, false);
		arm(self->cq, true);
		deliver(&self->pair, IBV_WR_SEND, 0);
		expect_notification(self->cq);
		drain(&self->pair.b);
	}
}

/* The usual loop of an event-driven program, with completions racing against each arm. */
TEST_F(cq, no_event_is_lost)
{
	struct endpoint *b = &self->pair.b;
	struct stream stream;
	struct ibv_wc wc;

	self->pair.b.attr.min_rnr_timer = 1;
	pair_restart(&self->pair);
	for (int i = 0; i < ENTRIES - 1; i++)
		post_recv(b, 1);
	stream_start(&stream, &self->pair.a, IBV_WR_SEND, 1);
	while (b->recvs_posted < 500) {
		arm(self->cq, false);
		expect_notification(self->cq);
		for (int i = 0; i < ENTRIES && poll_completion(self->cq, &wc); i++) {
			expect_status(&wc, IBV_WC_SUCCESS, SHCA_SYND_NONE);
			post_recv(b, 1);
		}
	}
	stream_abandon(&stream);
}

TEST_F(cq, overrun)
{
	struct endpoint *b = &self->pair.b;
	struct pair bystander;

	pair_open(&bystander, OPTIONS());
	self->pair.a.attr.timeout = SHORT_TIMEOUT;
	pair_restart(&self->pair);
	for (int i = 0; i < ENTRIES + 3; i++) {
		post_recv(b, 1);
		post_send(&self->pair.a, IBV_WR_SEND, 1);
	}
	/* An overrun gets no NAK. */
	for (int i = 0; i < ENTRIES; i++)
		expect_send(&self->pair.a);
	expect_send_error(&self->pair.a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	expect_event(b->hca, IBV_EVENT_CQ_ERR, self->cq);
	expect_event(b->hca, IBV_EVENT_QP_FATAL, b->qp);
	expect_reason(b->hca, SHCA_SYND_CQ_OVERRUN);
	expect_endpoint_reason(b, SHCA_SYND_CQ_BROKEN);
	expect_state(b, IBV_QPS_ERR);
	expect_no_event(b->hca);
	for (int i = 0; i < ENTRIES; i++)
		expect_recv(b, 1);
	expect_pair_works(&bystander);
}

TEST_F(cq, a_lost_error_completion_raises_an_event)
{
	struct endpoint *b = &self->pair.b;

	for (int i = 0; i <= ENTRIES; i++) {
		post_recv(b, 1);
		post_send(&self->pair.a, IBV_WR_SEND, i < ENTRIES ? 1 : 2);
	}
	expect_event(b->hca, IBV_EVENT_CQ_ERR, self->cq);
	expect_event(b->hca, IBV_EVENT_QP_FATAL, b->qp);
	expect_endpoint_reason(b, SHCA_SYND_RECV_TOO_SHORT);
}

/* If its error CQE fitted, neither QP would get an event, and the UC QP would only go to SQE. */
TEST_F(cq, a_lost_send_error_raises_an_event)
{
	static const struct {
		const char *name;
		enum ibv_qp_type type;
	} types[] = { { "RC", IBV_QPT_RC }, { "UC", IBV_QPT_UC } };
	struct request unknown_key;
	struct pair pair;

	for_each_case(types) {
		struct ibv_cq *cq = create_cq(self->channel, variant->entry_size, 0);
		struct endpoint *b = &pair.b;

		pair_open(&pair, OPTIONS(.type = row->type, .send_cq = cq));
		for (int i = 0; i < ENTRIES; i++)
			post_send(b, IBV_WR_RDMA_WRITE, 1);
		request_init(&unknown_key, b, IBV_WR_RDMA_WRITE, 1);
		unknown_key.sge.lkey ^= 1;
		post_request(b, &unknown_key);

		expect_event(b->hca, IBV_EVENT_CQ_ERR, cq);
		expect_event(b->hca, IBV_EVENT_QP_FATAL, b->qp);
		expect_endpoint_reason(b, SHCA_SYND_LKEY_UNKNOWN);
		expect_state(b, IBV_QPS_ERR);
		expect_no_event(b->hca);
		for (int i = 0; i < ENTRIES; i++)
			expect_send(b);
		expect_no_completion(b);
		pair_close(&pair);
		EXPECT_EQ(0, ibv_destroy_cq(cq));
	}
}

TEST_F(cq, overrun_ignored)
{
	struct ibv_cq *cq = create_cq(self->channel, variant->entry_size,
				      IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	struct pair pair;

	pair_open(&pair, OPTIONS(.recv_cq = cq));
	for (int i = 0; i < ENTRIES + 3; i++)
		deliver(&pair, IBV_WR_SEND, 0);
	expect_no_event(pair.b.hca);
	expect_state(&pair.b, IBV_QPS_RTS);
	pair_close(&pair);
	EXPECT_EQ(0, ibv_destroy_cq(cq));
}

TEST_F(cq, shared_by_qps_that_come_and_go)
{
	struct pair passing;

	pair_open(&passing, OPTIONS(.recv_cq = self->cq));
	for (int i = 0; i < 3; i++) {
		deliver(&passing, IBV_WR_SEND, 0);
		deliver(&self->pair, IBV_WR_SEND, 0);
	}
	EXPECT_EQ(EBUSY, ibv_destroy_cq(self->cq));
	/* libmlx5 removes the destroyed QP's CQEs, which frees space in the CQ. */
	pair_close(&passing);
	for (int i = 3; i < ENTRIES; i++)
		deliver(&self->pair, IBV_WR_SEND, 0);
	drain(&self->pair.b);
	expect_no_completion(&self->pair.b);
}

TEST_HARNESS_MAIN
