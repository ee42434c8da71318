// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Rates, latencies and costs on the instruction clock, in a fat tree of 16 adapters. Each two
 * adapters share a leaf, and five switches lie between the first adapter and the last.
 */
#include <sched.h>

#include "lib/migration.h"
#include "lib/test.h"

#define NEIGHBOUR	1
#define FARTHEST	15
#define DEPTH		32
#define WARM_UP_NS	(100 * NS_PER_MS)
#define MEASURE_NS	(500 * NS_PER_MS)
/* The only CPU must have time to spare, or it decides the shares instead of the cable. */
#define HALF_MBPS	200UL
#define REPEATS		2000

/* Messages of @length bytes from one adapter to another. A READ carries them the same way. */
struct flow {
	int from, to;
	enum ibv_wr_opcode opcode;
	uint32_t length;
};

static void open_between(struct pair *pair, int a, int b)
{
	endpoint_create(&pair->a, hca_open(a), OPTIONS(.size = BURST, .depth = DEPTH));
	endpoint_create(&pair->b, hca_open(b), OPTIONS(.size = BURST, .depth = DEPTH));
	endpoint_aim(&pair->a, &pair->b);
	endpoint_aim(&pair->b, &pair->a);
	pair_start(pair);
}

/* Keeps the send queues of two flows full for @ns, and counts their completions. */
static void run_flows(const struct flow *flows, struct pair *pairs, uint64_t ns, uint64_t *done)
{
	for (uint64_t end = now_ns() + ns; now_ns() < end; sleep_until(now_ns() + NS_PER_MS / 10)) {
		for (int i = 0; i < 2; i++) {
			struct endpoint *sender = &pairs[i].a;

			done[i] += take_sends(sender);
			while (sender->sends_posted - sender->sends_done < DEPTH)
				post_send(sender, flows[i].opcode, flows[i].length);
		}
	}
}

TEST(two_flows_get_half_each)
{
	static const struct {
		const char *name;
		const char *cable;
		struct flow flows[2];
	} cases[] = {
		{ "into one adapter",
		  "set shca15 --rate 400Mb/s",
		  { { 0, FARTHEST, IBV_WR_RDMA_WRITE, BURST },
		    { 14, FARTHEST, IBV_WR_RDMA_WRITE, BURST } } },
		{ "out of one adapter",
		  "set shca0 --rate 400Mb/s",
		  { { 0, FARTHEST, IBV_WR_RDMA_WRITE, BURST },
		    { 0, FARTHEST, IBV_WR_RDMA_WRITE, 4 * KIB } } },
		{ "READ beside WRITE",
		  "set shca15 --rate 400Mb/s --latency 100us",
		  { { 0, FARTHEST, IBV_WR_RDMA_READ, BURST },
		    { 4, FARTHEST, IBV_WR_RDMA_WRITE, 2 * KIB } } },
		{ "scaled",
		  "set all --paced && shcactl link scale 250",
		  { { 0, FARTHEST, IBV_WR_RDMA_WRITE, BURST },
		    { 8, FARTHEST, IBV_WR_RDMA_WRITE, BURST } } },
	};
	struct pair pairs[2];

	for_each_case(cases) {
		uint64_t ignored[2] = {}, done[2] = {};

		change_cables(row->cable);
		for (int i = 0; i < 2; i++) {
			const struct flow *flow = &row->flows[i];
			bool reads = flow->opcode == IBV_WR_RDMA_READ;

			open_between(&pairs[i], reads ? flow->to : flow->from,
				     reads ? flow->from : flow->to);
		}
		run_flows(row->flows, pairs, WARM_UP_NS, ignored);
		run_flows(row->flows, pairs, MEASURE_NS, done);

		for (int i = 0; i < 2; i++) {
			uint64_t mbps = done[i] * row->flows[i].length * 8 * 1000 / MEASURE_NS;

			TH_LOG("%s: %lu Mb/s", row->name, mbps);
			EXPECT_LE(HALF_MBPS * 9, mbps * 10);
			EXPECT_GE(HALF_MBPS * 11, mbps * 10);
			expect_all_sends(&pairs[i].a);
			pair_close(&pairs[i]);
		}
		change_cables("set all --reset && shcactl link scale 1");
	}
}

/* Returns the time for one WRITE of 8 bytes, if they are posted in lists of @count. */
static uint64_t time_writes(int to, int count, int repeats)
{
	struct request requests[DEPTH];
	struct ibv_send_wr *bad;
	uint64_t start = 0;
	struct pair pair;
	struct ibv_wc wc;

	open_between(&pair, 0, to);
	for (int i = 0; i < count; i++) {
		request_init(&requests[i], &pair.a, IBV_WR_RDMA_WRITE, 8);
		requests[i].wr.next = i + 1 < count ? &requests[i + 1].wr : NULL;
		requests[i].wr.send_flags = i + 1 < count ? 0 : IBV_SEND_SIGNALED;
	}
	/* The first doorbells are late. */
	for (int i = -10; i < repeats; i++) {
		start = i ? start : now_ns();
		require(!ibv_post_send(pair.a.qp, &requests->wr, &bad));
		while (!ibv_poll_cq(pair.a.send_cq, 1, &wc))
			sched_yield();
		require(!wc.status);
	}
	start = now_ns() - start;
	pair_close(&pair);
	return start / repeats / count;
}

/* Other work on the only CPU, such as a sweep of opensm, can only add to a time. */
static uint64_t least_time(int to, int count)
{
	uint64_t least = UINT64_MAX;

	for (int round = 0; round < 5; round++) {
		uint64_t time = time_writes(to, count, REPEATS / count);

		least = time < least ? time : least;
	}
	return least;
}

TEST(five_switches_cost_little_more_than_one)
{
	for (int count = 1; count <= DEPTH; count *= DEPTH) {
		uint64_t one = least_time(NEIGHBOUR, count), five = least_time(FARTHEST, count);

		TH_LOG("lists of %d: %lu and %lu instructions", count, one, five);
		EXPECT_LE(five * 100, one * 115);
	}
}

TEST(latencies_add_up)
{
	uint64_t round_trip;

	change_cables("set all --latency 100us && shcactl link scale 2");
	round_trip = time_writes(FARTHEST, 1, 20);
	/* Six cables, both ways, at twice their latency */
	EXPECT_LE(2400 * 1000, round_trip);
	EXPECT_GE(2500 * 1000, round_trip);
	/* The requests of a list are in flight together. */
	EXPECT_GT(2 * round_trip, DEPTH * time_writes(FARTHEST, DEPTH, 20));
	change_cables("set all --reset && shcactl link scale 1");
}

TEST_HARNESS_MAIN
