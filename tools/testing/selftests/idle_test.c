// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An idle device uses no CPU, and a test can tell when the device has become idle.
 */
#include "lib/native.h"
#include "lib/test.h"

#define CHANCES 5

/* The module's threads, work items and timers all have its name in theirs. */
static bool wakes_within_a_second(void)
{
	trace_forget();
	sleep(1);
	return strstr(trace_text(), "shca");
}

/* The device may take a moment to stop polling, and a timer may run out once more. */
static void expect_quiet(void)
{
	for (int chance = 0; chance < CHANCES; chance++)
		if (!wakes_within_a_second())
			return;
	fail("the device woke up in each of %d seconds", CHANCES);
}

TEST(no_wake_ups)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct pair pairs[ARRAY_SIZE(types)];
	struct endpoint *end = &pairs[0].a;
	struct stream stream;

	for (int i = 0; i < ARRAY_SIZE(types); i++) {
		pair_open(&pairs[i], OPTIONS(.type = types[i], .size = 2 * BURST));
		expect_pair_works(&pairs[i]);
		post_recv(&pairs[i].b, PATH_MTU);
		ASSERT_EQ(0, ibv_req_notify_cq(pairs[i].b.recv_cq, 0));
	}
	stream_start(&stream, end, IBV_WR_RDMA_WRITE, end->size);
	stream_expect_progress(&stream, 100);
	stream_finish(&stream);

	trace_enable("workqueue/workqueue_execute_start");
	trace_enable("timer/hrtimer_expire_entry");
	trace_enable("timer/timer_expire_entry");
	trace_enable("sched/sched_switch");
	expect_quiet();

	begin_case("a QP in ERR is polled, which proves that wake-ups show");
	endpoint_move(end, IBV_QPS_ERR);
	settle();
	EXPECT_TRUE(wakes_within_a_second());

	begin_case("until it is reset");
	endpoint_move(end, IBV_QPS_RESET);
	expect_quiet();
}

/* Every check that something has not happened relies on this. */
TEST(settling_outwaits_workers_and_short_timers)
{
	struct pair pair;

	pair_open(&pair, OPTIONS(.size = 8 * MIB));
	for (int round = 0; round < 20; round++) {
		set_flags(&pair.a, SHCA_QP_DEFERRED, round % 2 * 20000);
		post_send(&pair.a, IBV_WR_RDMA_WRITE, pair.a.size >> round);
		settle();
		ASSERT_EQ(1, take_sends(&pair.a));
	}
}

TEST_HARNESS_MAIN
