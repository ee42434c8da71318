// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the pseudo-random choices of a check, and for its record of buffers in flight.
 */
#include <kunit/test.h>

#include "qp/check.h"

#define NUM_CHOICES	64

static struct shca_qp *make_qp(struct kunit *test, u64 seed, u32 ordinal)
{
	struct shca_qp *qp = kunit_kzalloc(test, sizeof(*qp), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, qp);
	qp->obj.hca = kunit_kzalloc(test, sizeof(*qp->obj.hca), GFP_KERNEL);
	qp->check = kunit_kzalloc(test, sizeof(*qp->check), GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, qp->obj.hca && qp->check);
	qp->check->check = kunit_kzalloc(test, sizeof(*qp->check->check), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, qp->check->check);

	qp->obj.id = get_random_u16();
	qp->check->check->seed = seed;
	qp->check->ordinal = ordinal;
	return qp;
}

static unsigned int count_equal_waits(const struct shca_qp *a, const struct shca_qp *b)
{
	unsigned int i, count = 0;

	for (i = 0; i < NUM_CHOICES; i++)
		count += shca_check_late_ns(a, i, i) == shca_check_late_ns(b, i, i);
	return count;
}

/* QP numbers differ from run to run, so they must have no influence. */
static void the_seed_decides_the_choices(struct kunit *test)
{
	const struct shca_qp *qp = make_qp(test, 7, 0);

	KUNIT_EXPECT_EQ(test, count_equal_waits(qp, make_qp(test, 7, 0)), NUM_CHOICES);
	KUNIT_EXPECT_LT(test, count_equal_waits(qp, make_qp(test, 8, 0)), NUM_CHOICES / 8);
	KUNIT_EXPECT_LT(test, count_equal_waits(qp, make_qp(test, 7, 1)), NUM_CHOICES / 8);
}

static void only_unfenced_overlaps_conflict(struct kunit *test)
{
	static const struct {
		const char *name;
		uintptr_t mm, qp;
		unsigned long first;
		u32 nr_fences;
		bool conflicts;
	} rows[] = {
		{ "last byte", 1, 1, 199, 0, true },
		{ "next byte", 1, 1, 200, 0, false },
		{ "fenced", 1, 1, 100, 1, false },
		{ "fenced on another QP", 1, 2, 100, 1, true },
		{ "another process", 2, 2, 100, 0, false },
	};
	const struct shca_user_range written = { (void *)1, 100, 199 };
	struct shca_buffer read = { .qp = (void *)1, .writes = true }, writer;
	struct shca_buffers buffers = {};
	unsigned int i;

	spin_lock_init(&buffers.lock);
	shca_buffer_add(&buffers, &read, &written, &writer);
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct shca_user_range range = { (void *)rows[i].mm, rows[i].first, 300 };
		struct shca_buffer send = { .qp = (void *)rows[i].qp };

		send.nr_fences = rows[i].nr_fences;
		KUNIT_EXPECT_EQ_MSG(test, shca_buffer_add(&buffers, &send, &range, &writer),
				    rows[i].conflicts, "%s", rows[i].name);
		shca_buffer_remove(&buffers, &send);
	}
}

static void the_device_may_overwrite_a_send_buffer(struct kunit *test)
{
	const struct shca_user_range range = { (void *)1, 100, 199 };
	const struct shca_user_range beside = { (void *)1, 200, 299 };
	struct shca_buffer send = {}, writer;
	struct shca_buffers buffers = {};

	spin_lock_init(&buffers.lock);
	shca_buffer_add(&buffers, &send, &range, &writer);
	shca_buffers_begin_write(&buffers);
	KUNIT_EXPECT_TRUE(test, shca_buffer_may_be_overwritten(&buffers, &send));
	shca_buffers_end_write(&buffers, &beside);
	KUNIT_EXPECT_FALSE(test, shca_buffer_may_be_overwritten(&buffers, &send));
	shca_buffers_begin_write(&buffers);
	shca_buffers_end_write(&buffers, &range);
	KUNIT_EXPECT_TRUE(test, shca_buffer_may_be_overwritten(&buffers, &send));

	/* libmlx5 copies a message from its CQE later, perhaps after the buffer has been posted. */
	shca_buffer_remove(&buffers, &send);
	shca_buffers_note_scattered(&buffers, &range);
	send.is_overwritten = false;
	shca_buffer_add(&buffers, &send, &range, &writer);
	KUNIT_EXPECT_TRUE(test, shca_buffer_may_be_overwritten(&buffers, &send));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_seed_decides_the_choices),
	KUNIT_CASE(only_unfenced_overlaps_conflict),
	KUNIT_CASE(the_device_may_overwrite_a_send_buffer),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_check",
	.test_cases = cases,
};

kunit_test_suite(suite);
