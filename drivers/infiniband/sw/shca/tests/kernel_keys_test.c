// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the keys of kernel consumers: fast registration, invalidation and the DMA key.
 */
#include "diag/journal.h"
#include "tests/consumer.h"

static void invalidate(struct kunit *test, u32 key, enum ib_wc_status status)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = key };

	shca_consumer_post(test, &wr, 0, 0);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, status).opcode, IB_WC_LOCAL_INV);
}

/* Checks that the text of the latest journal entry with @syndrome contains @words. */
static void expect_sentence(struct kunit *test, enum shca_syndrome syndrome, const char *words)
{
	struct shca_entry entry = {};
	bool has_words = false;

	while (shca_journal_read(entry.sequence, &entry))
		if (entry.syndrome == syndrome)
			has_words = strstr(entry.sentence, words);
	KUNIT_EXPECT_TRUE_MSG(test, has_words, "%s", words);
}

static void fast_region_hides_its_address(struct kunit *test)
{
	struct consumer *c = test->priv;

	shca_consumer_register(test, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, c->mr->iova, offset_in_page(REGION_OFFSET));
	shca_consumer_write(test, c->mr->rkey, c->mr->iova, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, c->buffer + REGION_OFFSET, c->buffer, LENGTH);
	shca_consumer_write(test, c->mr->rkey, c->mr->iova + 1, IB_WC_REM_ACCESS_ERR);
}

/* SMC and SRP send their peers the address from sg_dma_address() instead of the MR's iova. */
static void fast_region_works_by_its_dma_address(struct kunit *test)
{
	struct consumer *c = test->priv;
	u64 address = (uintptr_t)c->buffer + REGION_OFFSET;

	shca_consumer_register(test, IB_WC_SUCCESS);
	shca_consumer_write(test, c->mr->rkey, address, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, c->buffer + REGION_OFFSET, c->buffer, LENGTH);
	shca_consumer_write(test, c->mr->rkey, address + 1, IB_WC_REM_ACCESS_ERR);
	expect_sentence(test, SHCA_SYND_RKEY_BOUNDS, "WRITE of 100 bytes ends 1 bytes past rkey");
}

static void remake_mr(struct kunit *test, enum ib_mr_type type, u32 max_entries)
{
	struct consumer *c = test->priv;
	struct ib_mr *mr = made(test, ib_alloc_mr(c->pd, type, max_entries));

	KUNIT_EXPECT_EQ(test, ib_dereg_mr(c->mr), 0);
	c->mr = mr;
}

static void fast_region_can_have_gaps(struct kunit *test)
{
	struct consumer *c = test->priv;
	u8 *first = c->buffer + 3 * PAGE_SIZE + 5, *second = c->buffer + PAGE_SIZE + 7;
	const u64 addresses[] = { 0, (uintptr_t)first };
	const u32 cut = 33;
	struct scatterlist sg[2];
	unsigned int i;

	remake_mr(test, IB_MR_TYPE_SG_GAPS, 2);
	sg_init_table(sg, 2);
	sg_set_buf(&sg[0], first, cut);
	sg_set_buf(&sg[1], second, LENGTH - cut);
	shca_consumer_register_list(test, sg, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, c->mr->iova, 0);

	for (i = 0; i < ARRAY_SIZE(addresses); i++) {
		get_random_bytes(c->buffer, LENGTH);
		shca_consumer_write(test, c->mr->rkey, addresses[i], IB_WC_SUCCESS);
		KUNIT_EXPECT_MEMEQ(test, first, c->buffer, cut);
		KUNIT_EXPECT_MEMEQ(test, second, c->buffer + cut, LENGTH - cut);
		KUNIT_EXPECT_EQ(test, first[cut], 0);
	}
	invalidate(test, ib_inc_rkey(c->mr->rkey), IB_WC_MW_BIND_ERR);
}

/* All entries of the scatterlist but the last point to one page, to need little memory. */
static void fast_regions_are_as_long_as_reported(struct kunit *test)
{
	struct consumer *c = test->priv;
	u32 i, count = c->dev->ibdev.attrs.max_fast_reg_page_list_len;
	struct scatterlist *sg = made(test, kunit_kcalloc(test, count, sizeof(*sg), GFP_KERNEL));
	u8 *page = c->buffer + PAGE_SIZE;
	enum ib_mr_type type;

	KUNIT_EXPECT_EQ(test, count, 65536);
	sg_init_table(sg, count);
	for (i = 0; i < count; i++)
		sg_set_buf(&sg[i], page + PAGE_SIZE, PAGE_SIZE);

	for (type = IB_MR_TYPE_MEM_REG; type <= IB_MR_TYPE_SG_GAPS; type++) {
		remake_mr(test, type, count);
		/* One UMR WQE can have no more KLM entries than this. */
		if (type == IB_MR_TYPE_SG_GAPS)
			count = U16_MAX;
		sg_set_buf(&sg[count - 1], page, PAGE_SIZE);
		shca_consumer_register_list(test, sg, count, IB_WC_SUCCESS);
		get_random_bytes(c->buffer, LENGTH);
		shca_consumer_write(test, c->mr->rkey, count * PAGE_SIZE - LENGTH, IB_WC_SUCCESS);
		KUNIT_EXPECT_MEMEQ(test, page + PAGE_SIZE - LENGTH, c->buffer, LENGTH);
	}
}

static void reasons_reveal_no_dma_address(struct kunit *test)
{
	struct consumer *c = test->priv;

	shca_consumer_register(test, IB_WC_SUCCESS);
	shca_consumer_write(test, c->mr->rkey, (uintptr_t)c->buffer, IB_WC_REM_ACCESS_ERR);
	expect_sentence(test, SHCA_SYND_RKEY_BOUNDS, "WRITE of 100 bytes is not within rkey");
}

static void local_invalidation_ends_access(struct kunit *test)
{
	struct consumer *c = test->priv;

	shca_consumer_register(test, IB_WC_SUCCESS);
	invalidate(test, c->mr->rkey, IB_WC_SUCCESS);
	shca_consumer_write(test, c->mr->rkey, c->mr->iova, IB_WC_REM_ACCESS_ERR);
}

static void local_invalidation_needs_the_key_byte(struct kunit *test)
{
	struct consumer *c = test->priv;

	shca_consumer_register(test, IB_WC_SUCCESS);
	invalidate(test, ib_inc_rkey(c->mr->rkey), IB_WC_MW_BIND_ERR);
}

static void valid_region_cannot_be_registered(struct kunit *test)
{
	shca_consumer_register(test, IB_WC_SUCCESS);
	shca_consumer_register(test, IB_WC_MW_BIND_ERR);
}

static void remote_invalidation_ends_access(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV };
	struct consumer *c = test->priv;
	struct ib_wc wc;

	shca_consumer_register(test, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, shca_consumer_post_recv(c), 0);
	wr.ex.invalidate_rkey = c->mr->rkey;
	shca_consumer_post(test, &wr, 0, LENGTH);

	wc = shca_consumer_expect(test, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, c->mr->rkey);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).opcode, IB_WC_SEND);
	shca_consumer_write(test, c->mr->rkey, c->mr->iova, IB_WC_REM_ACCESS_ERR);
}

static void old_key_dies_with_its_registration(struct kunit *test)
{
	struct consumer *c = test->priv;
	u32 old;

	shca_consumer_register(test, IB_WC_SUCCESS);
	old = c->mr->rkey;
	invalidate(test, old, IB_WC_SUCCESS);
	shca_consumer_register(test, IB_WC_SUCCESS);
	shca_consumer_write(test, c->mr->rkey, c->mr->iova, IB_WC_SUCCESS);
	shca_consumer_write(test, old, c->mr->iova, IB_WC_REM_ACCESS_ERR);
}

static void dma_key_is_never_remote(struct kunit *test)
{
	struct consumer *c = test->priv;

	KUNIT_EXPECT_EQ(test, PTR_ERR(c->pd->device->ops.get_dma_mr(c->pd, IB_ACCESS_REMOTE_READ)),
			-EINVAL);
	shca_consumer_write(test, c->pd->local_dma_lkey, (uintptr_t)c->buffer + PAGE_SIZE,
			    IB_WC_REM_ACCESS_ERR);
	KUNIT_EXPECT_NULL(test, memchr_inv(c->buffer + PAGE_SIZE, 0, LENGTH));
}

/* The consumer's MR was allocated for two pages. */
static void fast_region_is_rounded_up_to_four_pages(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct scatterlist sg;

	sg_init_one(&sg, c->buffer, 4 * PAGE_SIZE);
	shca_consumer_register_list(test, &sg, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, c->mr->length, 4 * PAGE_SIZE);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(fast_region_hides_its_address),
	KUNIT_CASE(fast_region_works_by_its_dma_address),
	KUNIT_CASE(fast_region_can_have_gaps),
	KUNIT_CASE(fast_regions_are_as_long_as_reported),
	KUNIT_CASE(reasons_reveal_no_dma_address),
	KUNIT_CASE(local_invalidation_ends_access),
	KUNIT_CASE(local_invalidation_needs_the_key_byte),
	KUNIT_CASE(valid_region_cannot_be_registered),
	KUNIT_CASE(remote_invalidation_ends_access),
	KUNIT_CASE(old_key_dies_with_its_registration),
	KUNIT_CASE(dma_key_is_never_remote),
	KUNIT_CASE(fast_region_is_rounded_up_to_four_pages),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_kernel_keys",
	.init = shca_consumer_init,
	.exit = shca_consumer_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
