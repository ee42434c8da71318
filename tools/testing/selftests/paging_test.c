// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Regions that are registered on demand.
 */
#include <sys/mman.h>

#include "lib/test.h"

#define SIZE	(3 * BURST)
#define LENGTH	100

static void register_on_demand(struct endpoint *end, size_t size)
{
	require(!ibv_dereg_mr(end->mr));
	end->mr = register_memory(end->hca->pd, end->buffer, size,
				  FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
	end->peer->remote.rkey = end->mr->rkey;
}

static bool is_resident(void *page)
{
	unsigned char flags;

	require(!mincore(page, PAGE, &flags));
	return flags & 1;
}

FIXTURE(paging)
{
	struct pair pair;
};

FIXTURE_SETUP(paging)
{
	pair_open(&self->pair, OPTIONS(.size = SIZE));
	register_on_demand(&self->pair.a, SIZE);
	register_on_demand(&self->pair.b, SIZE);
}

FIXTURE_TEARDOWN(paging)
{
	pair_close(&self->pair);
}

TEST_F(paging, every_operation)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	/* The result waits for its page after the addition has been made. */
	*(uint64_t *)b->buffer = 41;
	post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send(a);
	EXPECT_EQ(41, *(uint64_t *)a->buffer);
	EXPECT_EQ(42, *(uint64_t *)b->buffer);
	transfer_all_ways(a);
}

TEST_F(paging, only_what_is_used_is_fetched)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint64_t faults = reason_count(b->hca, SHCA_SYND_PAGE_FAULT);

	ASSERT_EQ(0, madvise(b->buffer, SIZE, MADV_DONTNEED));
	register_on_demand(b, 1UL << 30);
	fill_pattern(a->buffer, LENGTH);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send(a);
	EXPECT_TRUE(is_resident(b->buffer) && !is_resident(b->buffer + BURST));
	EXPECT_LT(faults, reason_count(b->hca, SHCA_SYND_PAGE_FAULT));
	expect_bytes(b->buffer, a->buffer, LENGTH);
}

TEST_F(paging, follows_the_mapping)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	for (int round = 0; round < 20; round++) {
		transfer(a, round % 2 ? IBV_WR_RDMA_READ : IBV_WR_SEND, BURST);
		ASSERT_EQ(0, madvise(a->buffer, SIZE, MADV_DONTNEED));
		ASSERT_EQ(b->buffer, mmap(b->buffer, SIZE, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	}
}

TEST_F(paging, obeys_the_mapping)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;

	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
	ASSERT_EQ(0, mprotect(b->buffer, PAGE, PROT_READ));
	post_send(a, IBV_WR_RDMA_READ, LENGTH);
	expect_send(a);
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_endpoint_reason(b, SHCA_SYND_RKEY_RIGHTS);

	begin_case("the sender's own page");
	pair_restart(&self->pair);
	ASSERT_EQ(0, mprotect(a->buffer, PAGE, PROT_NONE));
	post_send(a, IBV_WR_SEND, LENGTH);
	expect_send_error(a, IBV_WC_LOC_PROT_ERR, SHCA_SYND_LKEY_RIGHTS);

	begin_case("mapped again");
	pair_restart(&self->pair);
	ASSERT_EQ(0, mprotect(a->buffer, PAGE, PROT_READ | PROT_WRITE));
	ASSERT_EQ(0, mprotect(b->buffer, PAGE, PROT_READ | PROT_WRITE));
	transfer(a, IBV_WR_RDMA_WRITE, LENGTH);
}

TEST_F(paging, what_it_cannot_do_is_refused)
{
	struct endpoint *a = &self->pair.a;

	EXPECT_EQ(NULL, ibv_reg_mr(a->hca->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND));
	EXPECT_EQ(EOPNOTSUPP, errno);
	EXPECT_EQ(NULL, ibv_reg_mr(a->hca->pd, (void *)-(2 * PAGE), PAGE, IBV_ACCESS_ON_DEMAND));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_NE(0, ibv_rereg_mr(a->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS));
	expect_reason(a->hca, SHCA_SYND_VERB_UNSUPPORTED);
	expect_pair_works(&self->pair);
}

TEST_HARNESS_MAIN
