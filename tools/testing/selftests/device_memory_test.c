// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Device memory: allocation, MRs on it, import, and its atomic operations.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/native.h"
#include "lib/test.h"

#define TOTAL		(128 * KIB)
#define SIZE		(2 * PAGE + 64)
#define ACCESS		(FULL_ACCESS | IBV_ACCESS_ZERO_BASED)
#define INCREMENT	0
#define TEST_AND_SET	1

static struct ibv_dm *try_alloc(struct ibv_context *context, size_t size)
{
	return ibv_alloc_dm(context, &(struct ibv_alloc_dm_attr) { size });
}

static uint8_t *mapping_of(struct ibv_dm *dm)
{
	struct mlx5dv_dm layout = {};

	require(dm && !mlx5dv_init_obj(&(struct mlx5dv_obj) { .dm = { dm, &layout } },
				       MLX5DV_OBJ_DM));
	return layout.buf;
}

TEST(peers_and_the_cpu_see_the_same_bytes)
{
	const size_t offset = 64, length = SIZE - offset;
	struct endpoint *a;
	struct ibv_dm *dm;
	struct ibv_mr *mr;
	struct pair pair;
	uint8_t *memory;

	pair_open(&pair, OPTIONS());
	a = &pair.a;
	dm = try_alloc(pair.b.hca->context, SIZE);
	memory = mapping_of(dm);
	expect_zero(memory, SIZE);
	mr = ibv_reg_dm_mr(pair.b.hca->pd, dm, offset, length, ACCESS);
	ASSERT_NE(NULL, mr);
	a->remote.buffer = 0;
	a->remote.rkey = mr->rkey;

	fill_pattern(a->buffer, length);
	post_send(a, IBV_WR_RDMA_WRITE, length);
	expect_send(a);
	expect_zero(memory, offset);
	expect_bytes(memory + offset, a->buffer, length);

	ASSERT_EQ(0, ibv_memcpy_to_dm(dm, offset, &(uint64_t) { 41 }, ATOMIC_SIZE));
	post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send(a);
	EXPECT_TRUE(*(uint64_t *)a->buffer == 41 && *(uint64_t *)(memory + offset) == 42);

	post_send(a, IBV_WR_RDMA_READ, length + 1);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);

	begin_case("the mapping cannot be pinned, and the MR keeps the memory");
	EXPECT_EQ(NULL, ibv_reg_mr(pair.b.hca->pd, memory, PAGE, 0));
	EXPECT_EQ(EBUSY, ibv_free_dm(dm));
	EXPECT_TRUE(!ibv_dereg_mr(mr) && !ibv_free_dm(dm));
}

TEST(contexts_share_what_a_card_has)
{
	struct ibv_context *first = hca_open(0)->context, *second = hca_open(0)->context;
	struct ibv_dm *most = try_alloc(first, TOTAL - 64), *rest = try_alloc(second, 1);

	ASSERT_TRUE(most && rest);
	EXPECT_EQ(NULL, try_alloc(second, 1));
	expect_reason(shared_hca(0), SHCA_SYND_CMD_LIMIT);
	EXPECT_TRUE(!ibv_free_dm(most) && !ibv_free_dm(rest));
	EXPECT_EQ(NULL, try_alloc(first, 0));
	EXPECT_EQ(NULL, ibv_alloc_dm(first, &(struct ibv_alloc_dm_attr) { 64, 13 }));
	EXPECT_NE(NULL, try_alloc(second, TOTAL));
}

TEST(an_importer_keeps_its_mapping)
{
	struct ibv_context *context = hca_open(0)->context;
	struct ibv_dm *dm = try_alloc(context, TOTAL), *imported;
	uint8_t *theirs;

	fill_pattern(mapping_of(dm), TOTAL);
	imported = ibv_import_dm(ibv_import_device(dup(context->cmd_fd)), dm->handle);
	theirs = mapping_of(imported);
	expect_bytes(theirs, mapping_of(dm), TOTAL);

	ASSERT_EQ(0, ibv_free_dm(dm));
	fill_pattern(theirs, TOTAL);
	EXPECT_EQ(NULL, try_alloc(context, 1));
	ibv_unimport_dm(imported);
	EXPECT_NE(NULL, try_alloc(context, 1));
}

FIXTURE(cx7)
{
};

FIXTURE_SETUP(cx7)
{
	reload_module("model=cx7");
}

FIXTURE_TEARDOWN_PARENT(cx7)
{
	reload_module("");
}

static void store_word(void *address)
{
	*(uint32_t *)address = 1;
}

TEST_F(cx7, atomic_operations)
{
	struct ibv_dm *dm = try_alloc(hca_open(0)->context, SIZE);
	uint8_t *increment = mlx5dv_dm_map_op_addr(dm, INCREMENT);
	uint8_t *test_and_set = mlx5dv_dm_map_op_addr(dm, TEST_AND_SET);
	uint8_t *memory = mapping_of(dm);
	const size_t at = PAGE + 4;
	int status;

	ASSERT_TRUE(increment && test_and_set);
	__atomic_store_n(&increment[at], 200, __ATOMIC_RELAXED);
	__atomic_store_n(&increment[at], getpid(), __ATOMIC_RELAXED);
	EXPECT_EQ((uint8_t)(200 + getpid()), __atomic_load_n(&test_and_set[at], __ATOMIC_RELAXED));
	EXPECT_EQ(1, __atomic_load_n(&test_and_set[at], __ATOMIC_RELAXED));
	EXPECT_TRUE(memory[at] == 1 && !memory[at - 1] && !memory[at + 1]);
	EXPECT_EQ(NULL, mlx5dv_dm_map_op_addr(dm, 2));

	waitpid(start_child(store_word, increment + at), &status, 0);
	EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
	EXPECT_EQ(1, reason_count(shared_hca(0), SHCA_SYND_MEMIC_ACCESS));
}

TEST_HARNESS_MAIN
