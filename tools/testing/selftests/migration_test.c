// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Automatic path migration, between two paths that differ in their service level.
 */
#include "lib/migration.h"
#include "lib/test.h"

#define ALTERNATE_SL	5
#define LENGTH		64

static void open_with_alternates(struct pair *pair, enum ibv_qp_type type)
{
	pair_create(pair, OPTIONS(.type = type));
	aim_alternate(&pair->a, PORT, pair->b.hca->lid, ALTERNATE_SL);
	aim_alternate(&pair->b, PORT, pair->a.hca->lid, ALTERNATE_SL);
}

static void expect_migrated(struct endpoint *end)
{
	expect_event(end->hca, IBV_EVENT_PATH_MIG, end->qp);
	expect_migration_state(end, IBV_MIG_MIGRATED);
	require(endpoint_query(end).ah_attr.sl == ALTERNATE_SL);
}

TEST(is_announced)
{
	struct ibv_device_attr device;

	ASSERT_EQ(0, ibv_query_device(shared_hca(0)->context, &device));
	EXPECT_TRUE(device.device_cap_flags & IBV_DEVICE_AUTO_PATH_MIG);
}

TEST(arms_when_both_ends_have_a_path)
{
	struct ibv_qp_attr attr;
	struct pair pair;

	open_with_alternates(&pair, IBV_QPT_RC);
	pair_start(&pair);
	load_alternate(&pair.a, IBV_MIG_REARM);
	expect_pair_works(&pair);
	expect_migration_state(&pair.a, IBV_MIG_REARM);

	load_alternate(&pair.b, IBV_MIG_REARM);
	transfer(&pair.a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_migration_state(&pair.a, IBV_MIG_ARMED);
	expect_migration_state(&pair.b, IBV_MIG_ARMED);

	attr = endpoint_query(&pair.a);
	EXPECT_EQ(pair.b.hca->lid, attr.alt_ah_attr.dlid);
	EXPECT_EQ(ALTERNATE_SL, attr.alt_ah_attr.sl);
	EXPECT_EQ(PORT, attr.alt_port_num);
	EXPECT_EQ(pair.a.attr.alt_timeout, attr.alt_timeout);
	expect_no_event(pair.a.hca);
	pair_close(&pair);
}

TEST(peer_follows_a_program)
{
	static const struct {
		const char *name;
		enum ibv_qp_type type;
	} cases[] = { { "RC", IBV_QPT_RC }, { "UC", IBV_QPT_UC } };
	struct pair pair;

	for_each_case(cases) {
		open_with_alternates(&pair, row->type);
		pair_start(&pair);
		/* A QP can be armed again after it has migrated. */
		for (int round = 0; round < 2; round++) {
			load_alternate(&pair.a, IBV_MIG_REARM);
			load_alternate(&pair.b, IBV_MIG_REARM);
			expect_pair_works(&pair);

			pair.a.attr.path_mig_state = IBV_MIG_MIGRATED;
			ASSERT_EQ(0, ibv_modify_qp(pair.a.qp, &pair.a.attr, IBV_QP_PATH_MIG_STATE));
			expect_migrated(&pair.a);
			expect_migration_state(&pair.b, IBV_MIG_ARMED);
			expect_pair_works(&pair);
			expect_migrated(&pair.b);
		}
		pair_close(&pair);
	}
}

/* Arms both ends, and gives the requester a primary path that leads nowhere. */
static void start_on_a_dead_path(struct pair *pair)
{
	pair->a.attr.ah_attr.dlid = UNROUTED_LID;
	pair->a.attr.timeout = SHORT_TIMEOUT;
	pair->a.attr.retry_cnt = 1;
	pair_start(pair);
	load_alternate(&pair->a, IBV_MIG_ARMED);
	load_alternate(&pair->b, IBV_MIG_ARMED);
}

TEST(migrates_instead_of_failing)
{
	struct pair pair;

	open_with_alternates(&pair, IBV_QPT_RC);
	start_on_a_dead_path(&pair);
	transfer(&pair.a, IBV_WR_RDMA_READ, LENGTH);
	expect_migrated(&pair.a);
	expect_migrated(&pair.b);
	EXPECT_EQ(pair.a.attr.alt_timeout, endpoint_query(&pair.a).timeout);
	expect_pair_works(&pair);
	pair_close(&pair);
}

TEST(peer_refuses_another_path)
{
	struct pair pair;

	open_with_alternates(&pair, IBV_QPT_RC);
	pair.a.attr.alt_timeout = SHORT_TIMEOUT;
	pair.b.attr.alt_ah_attr.dlid = UNROUTED_LID;
	start_on_a_dead_path(&pair);
	post_send(&pair.a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(&pair.a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	expect_event(pair.a.hca, IBV_EVENT_PATH_MIG, pair.a.qp);
	expect_event(pair.b.hca, IBV_EVENT_PATH_MIG_ERR, pair.b.qp);
	expect_endpoint_reason(&pair.b, SHCA_SYND_WRONG_ALT_PATH);
	expect_no_event(pair.b.hca);
	expect_migration_state(&pair.b, IBV_MIG_ARMED);
	pair_close(&pair);
}

TEST(bad_paths_change_nothing)
{
	const int mask = IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE;
	struct ibv_qp_attr bad[5];
	struct pair pair;

	open_with_alternates(&pair, IBV_QPT_RC);
	pair_start(&pair);
	pair.a.attr.path_mig_state = IBV_MIG_REARM;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = pair.a.attr;
	bad[0].alt_port_num = 3;
	bad[1].alt_pkey_index = 128;
	bad[2].alt_timeout = 32;
	bad[3].alt_ah_attr.sl = 16;
	bad[4].path_mig_state = IBV_MIG_ARMED + 1;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(EINVAL, ibv_modify_qp(pair.a.qp, &bad[i], mask));
	expect_migration_state(&pair.a, IBV_MIG_MIGRATED);
	EXPECT_EQ(0, endpoint_query(&pair.a).alt_port_num);
	pair_close(&pair);
}

TEST_HARNESS_MAIN
