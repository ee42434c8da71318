// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Traffic while its cables change, on adapters with two ports at the default switch.
 */
#include "lib/migration.h"
#include "lib/test.h"

#define LENGTH		(3 * BURST)
#define TIMEOUT_17_MS	11
#define REQUESTS	50

TEST(streams_migrate_when_a_cable_is_pulled)
{
	struct stream out, back;
	struct pair pair;

	pair_create(&pair, OPTIONS(.size = LENGTH));
	aim_alternate(&pair.a, 2, pair.b.hca->lid + 1, 0);
	aim_alternate(&pair.b, 2, pair.a.hca->lid + 1, 0);
	pair.a.attr.timeout = TIMEOUT_17_MS;
	pair_start(&pair);
	load_alternate(&pair.a, IBV_MIG_REARM);
	load_alternate(&pair.b, IBV_MIG_REARM);
	stream_start(&out, &pair.a, IBV_WR_RDMA_WRITE, LENGTH);
	stream_start(&back, &pair.b, IBV_WR_RDMA_READ, LENGTH);

	change_cables("set shca1:1 --down");
	stream_expect_progress(&out, REQUESTS);
	stream_expect_progress(&back, REQUESTS);
	stream_finish(&out);
	stream_finish(&back);
	expect_event(pair.a.hca, IBV_EVENT_PATH_MIG, pair.a.qp);
	expect_event(pair.b.hca, IBV_EVENT_PATH_MIG, pair.b.qp);
	EXPECT_EQ(2, endpoint_query(&pair.a).port_num);
	EXPECT_EQ(2, endpoint_query(&pair.b).port_num);
	expect_pair_works(&pair);

	change_cables("set all --reset");
	pair_close(&pair);
}

static void start_armed(struct pair *pair, uint8_t timeout)
{
	pair_create(pair, OPTIONS());
	aim_alternate(&pair->a, 2, pair->b.hca->lid + 1, 0);
	aim_alternate(&pair->b, 2, pair->a.hca->lid + 1, 0);
	pair->a.attr.timeout = timeout;
	pair_start(pair);
	load_alternate(&pair->a, IBV_MIG_ARMED);
	load_alternate(&pair->b, IBV_MIG_ARMED);
	memset(pair->b.buffer, 0, ATOMIC_SIZE);
}

/* With an infinite timeout, only the migration itself can make the QP send again. */
TEST(atomics_in_flight_survive_a_migration)
{
	const uint64_t *counter;
	struct pair pair;

	start_armed(&pair, 0);
	counter = (uint64_t *)pair.b.buffer;
	change_cables("set shca1:1 --latency 1s");
	post_send(&pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	post_send(&pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	wait_until(__atomic_load_n(counter, __ATOMIC_RELAXED) == 2);
	change_cables("set shca1:1 --down");

	pair.a.attr.path_mig_state = IBV_MIG_MIGRATED;
	ASSERT_EQ(0, ibv_modify_qp(pair.a.qp, &pair.a.attr, IBV_QP_PATH_MIG_STATE));
	expect_all_sends(&pair.a);
	EXPECT_EQ(2, *counter);
	expect_event(pair.a.hca, IBV_EVENT_PATH_MIG, pair.a.qp);
	change_cables("set all --reset");
	expect_pair_works(&pair);
	expect_event(pair.b.hca, IBV_EVENT_PATH_MIG, pair.b.qp);
	pair_close(&pair);
}

/* Each atomic must take effect once, also as the cable changes between delivering and queueing. */
TEST(atomics_count_across_changes)
{
	static const char * const changes[] = {
		"set shca0:1 --latency 2ms", "set all --reset", "set shca1:1 --ber 1e-5 --rate 1M",
		"set all --reset", "set all --paced --latency 100us --ber 2e-5", "set all --reset",
	};
	struct stream stream;
	struct pair pair;

	pair_create(&pair, OPTIONS());
	pair.a.attr.timeout = TIMEOUT_17_MS;
	pair_start(&pair);
	memset(pair.b.buffer, 0, ATOMIC_SIZE);
	stream_start(&stream, &pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		change_cables(changes[i]);
		stream_expect_progress(&stream, 10 * REQUESTS);
	}
	stream_finish(&stream);
	EXPECT_EQ(pair.a.sends_posted, *(uint64_t *)pair.b.buffer);
	pair_close(&pair);
}

TEST(data_survives_bit_errors)
{
	uint64_t damaged = reason_count(shared_hca(0), SHCA_SYND_BIT_ERROR);
	struct pair pair;

	pair_create(&pair, OPTIONS(.size = LENGTH + PAGE));
	pair.a.attr.timeout = TIMEOUT_17_MS;
	pair_start(&pair);
	change_cables("set shca1:1 --ber 5e-7");
	for (int i = 0; i < REQUESTS; i++) {
		transfer(&pair.a, IBV_WR_SEND, LENGTH);
		transfer(&pair.a, IBV_WR_RDMA_READ, LENGTH);
	}
	EXPECT_LT(damaged, reason_count(pair.a.hca, SHCA_SYND_BIT_ERROR));
	change_cables("set all --reset");
	pair_close(&pair);
}

TEST_HARNESS_MAIN
