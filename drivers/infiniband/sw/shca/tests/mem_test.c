// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for copying to and from memory that is described by a list of pages.
 */
#include <kunit/test.h>

#include "core/span.h"

/* With 16-byte pages, even a short copy crosses many page boundaries. */
#define SHIFT	4
#define PAGES	4
#define SIZE	(PAGES << SHIFT)

struct scattered {
	u8 bytes[SIZE] __aligned(8);
	void *pages[PAGES];
	struct shca_mem mem;
};

/* Lays the pages out in reverse order, so that a copy that overruns a page is detected. */
static void scatter(struct scattered *s)
{
	unsigned int i;

	memset(s->bytes, 0, SIZE);
	for (i = 0; i < PAGES; i++)
		s->pages[i] = s->bytes + ((PAGES - 1 - i) << SHIFT);
	s->mem = shca_mem_of(s->pages, SHIFT, SIZE);
}

static void every_offset_and_length(struct kunit *test)
{
	u8 source[SIZE], seen[SIZE], wanted[SIZE];
	const struct shca_span spans[] = {
		{ .bytes = source, .length = 5 },
		{ .bytes = source + 5, .length = 1 },
		{ .bytes = source + 6, .length = SIZE - 6 },
	};
	struct scattered target;
	u32 offset, length;

	for (offset = 0; offset < SIZE; offset++)
		source[offset] = offset + 1;

	for (offset = 0; offset < SIZE; offset++) {
		for (length = 1; offset + length <= SIZE; length++) {
			struct shca_span to = { &target.mem, { offset }, length };
			struct shca_cursor from = { spans, SIZE - length };

			scatter(&target);
			shca_copy(&to, &from, true);
			shca_mem_read(&target.mem, 0, seen, SIZE);

			memset(wanted, 0, SIZE);
			memcpy(wanted + offset, source + SIZE - length, length);
			KUNIT_ASSERT_MEMEQ_MSG(test, seen, wanted, SIZE, "%u at %u",
					       length, offset);
		}
	}
}

static void bounds_do_not_wrap(struct kunit *test)
{
	const struct shca_mem mem = { .length = SIZE };

	KUNIT_EXPECT_TRUE(test, shca_mem_holds(&mem, 0, SIZE));
	KUNIT_EXPECT_TRUE(test, shca_mem_holds(&mem, SIZE, 0));
	KUNIT_EXPECT_FALSE(test, shca_mem_holds(&mem, 1, SIZE));
	KUNIT_EXPECT_FALSE(test, shca_mem_holds(&mem, U64_MAX, 2));
	KUNIT_EXPECT_FALSE(test, shca_mem_holds(&mem, 2, U64_MAX));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_offset_and_length),
	KUNIT_CASE(bounds_do_not_wrap),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_mem",
	.test_cases = cases,
};

kunit_test_suite(suite);
