// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the decoder of A64 store instructions. The code in each row is what GNU as assembles
 * from the row's name.
 */
#include <kunit/test.h>

#include "doorbell/store.h"

struct instruction {
	const char *name;
	u32 code;
	struct shca_arm64_store decoded;
};

static const struct instruction stores[] = {
	{ "str x1, [x0]", 0xf9000001, { 1, 0, 0 } },
	{ "str x30, [x29, #2048]", 0xf90403be, { 30, 29, 0 } },
	{ "str xzr, [x2]", 0xf900005f, { 31, 2, 0 } },
	{ "str x3, [x4, x5]", 0xf8256883, { 3, 4, 0 } },
	{ "str x3, [x4, w5, uxtw #3]", 0xf8255883, { 3, 4, 0 } },
	{ "stur x6, [x7, #-1]", 0xf81ff0e6, { 6, 7, 0 } },
	{ "sttr x6, [x7]", 0xf80008e6, { 6, 7, 0 } },
	{ "str x1, [x2], #8", 0xf8008441, { 1, 2, 8 } },
	{ "str x1, [x2, #-256]!", 0xf8100c41, { 1, 2, -256 } },
	{ "str x1, [x2, #8184]", 0xf90ffc41, { 1, 2, 0 } },
	{ "str w1, [x2, #4]", 0xb9000441, { -1, 2, 0 } },
	{ "strh w1, [x2]", 0x79000041, { -1, 2, 0 } },
	{ "strb w1, [x2], #255", 0x380ff441, { -1, 2, 255 } },
	{ "str d0, [x1]", 0xfd000020, { -1, 1, 0 } },
	{ "str q0, [x1, #16]", 0x3d800420, { -1, 1, 0 } },
	{ "str q0, [x1], #16", 0x3c810420, { -1, 1, 16 } },
	{ "stlr x1, [x2]", 0xc89ffc41, { 1, 2, 0 } },
	{ "stlr w1, [x2]", 0x889ffc41, { -1, 2, 0 } },
	{ "stp x1, x2, [x3]", 0xa9000861, { 1, 3, 0 } },
	{ "stnp x1, x2, [x3, #16]", 0xa8010861, { 1, 3, 0 } },
	{ "stp x1, x2, [x3], #16", 0xa8810861, { 1, 3, 16 } },
	{ "stp w1, w2, [x3, #-8]!", 0x29bf0861, { -1, 3, -8 } },
	{ "stp d1, d2, [x3], #-512", 0x6ca00861, { -1, 3, -512 } },
	{ "stp q1, q2, [x3, #32]", 0xad010861, { -1, 3, 0 } },
	{ "stp q1, q2, [x3], #1008", 0xac9f8861, { -1, 3, 1008 } },
	{ "st1 {v0.16b-v3.16b}, [x1]", 0x4c002020, { -1, 1, 0 } },
	{ "st1 {v0.8b}, [x1], #8", 0x0c9f7020, { -1, 1, 8 } },
	{ "st2 {v0.4s, v1.4s}, [x1], #32", 0x4c9f8820, { -1, 1, 32 } },
	{ "st3 {v0.8b-v2.8b}, [x1], #24", 0x0c9f4020, { -1, 1, 24 } },
	{ "st4 {v0.2d-v3.2d}, [x1], #64", 0x4c9f0c20, { -1, 1, 64 } },
};

static const struct instruction others[] = {
	{ "ldr x1, [x0]", 0xf9400001 },
	{ "ldr q0, [x1]", 0x3dc00020 },
	{ "ldrsb x1, [x0]", 0x39800001 },
	{ "ldp x1, x2, [x3]", 0xa9400861 },
	{ "ld4 {v0.2d-v3.2d}, [x1]", 0x4c400c20 },
	{ "ldar x1, [x0]", 0xc8dffc01 },
	{ "prfm pstl1keep, [x0]", 0xf9800010 },
	{ "stxr w2, x1, [x0]", 0xc8027c01 },
	{ "stlxp w4, x1, x2, [x0]", 0xc8248801 },
	{ "swp x1, x2, [x0]", 0xf8218002 },
	{ "stadd x1, [x0]", 0xf821001f },
	{ "cas x1, x2, [x0]", 0xc8a17c02 },
	{ "casl x1, x2, [x0]", 0xc8a1fc02 },
	{ "stgp x1, x2, [x3]", 0x69000861 },
	{ "st1 {v0.16b}, [x1], x2", 0x4c827020 },
	{ "st1 {v0.d}[1], [x1]", 0x4d008420 },
	{ "st1d {z0.d}, p0, [x0]", 0xe5e0e000 },
	{ "st64b x0, [x8]", 0xf83f9100 },
	{ "cpyfp [x0]!, [x1]!, x2!", 0x19010440 },
	{ "dc zva, x0", 0xd50b7420 },
	{ "add x0, x1, x2", 0x8b020020 },
};

KUNIT_ARRAY_PARAM_DESC(store, stores, name);
KUNIT_ARRAY_PARAM_DESC(other, others, name);

static void store_is_decoded(struct kunit *test)
{
	const struct instruction *store = test->param_value;
	struct shca_arm64_store insn;

	KUNIT_ASSERT_TRUE(test, shca_arm64_decode(store->code, &insn));
	KUNIT_EXPECT_EQ(test, insn.source, store->decoded.source);
	KUNIT_EXPECT_EQ(test, insn.base, store->decoded.base);
	KUNIT_EXPECT_EQ(test, insn.writeback, store->decoded.writeback);
}

static void other_is_left_to_the_cpu(struct kunit *test)
{
	const struct instruction *other = test->param_value;
	struct shca_arm64_store insn;

	KUNIT_EXPECT_FALSE(test, shca_arm64_decode(other->code, &insn));
}

/* Each instruction uses x0 for the address and x1 for the data. Each load reads the byte 0x80. */
static void byte_moves_are_decoded(struct kunit *test)
{
	static const struct {
		u32 code;
		s16 writeback;
		u64 loaded;
	} moves[] = {
		{ 0x39000001 },				/* strb w1, [x0] */
		{ 0x39400001, 0, 0x80 },		/* ldrb w1, [x0] */
		{ 0x38401401, 1, 0x80 },		/* ldrb w1, [x0], #1 */
		{ 0x38626801, 0, 0x80 },		/* ldrb w1, [x0, x2] */
		{ 0x39c00001, 0, 0xffffff80 },		/* ldrsb w1, [x0] */
		{ 0x39800001, 0, -0x80ULL },		/* ldrsb x1, [x0] */
	};
	struct shca_move move;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(moves); i++) {
		KUNIT_ASSERT_TRUE(test, shca_arm64_decode_move(moves[i].code, &move));
		KUNIT_EXPECT_TRUE(test, move.reg == 1 && move.base == 0);
		KUNIT_EXPECT_EQ(test, move.writeback, moves[i].writeback);
		move.value = 0x80;
		KUNIT_EXPECT_EQ(test, moves[i].loaded,
				move.is_load ? shca_loaded_register(&move, U64_MAX) : 0);
	}
	/* ldr w1, [x0] and ldr x1, [x0] */
	KUNIT_EXPECT_TRUE(test, shca_arm64_decode_move(0xb9400001, &move) && move.width == 4);
	KUNIT_EXPECT_TRUE(test, shca_arm64_decode_move(0xf9400001, &move) && move.width == 8);
	/* str w1, [x0] and ldaddb w2, w1, [x0] */
	KUNIT_EXPECT_FALSE(test, shca_arm64_decode_move(0xb9000001, &move));
	KUNIT_EXPECT_FALSE(test, shca_arm64_decode_move(0x38220001, &move));
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(store_is_decoded, store_gen_params),
	KUNIT_CASE_PARAM(other_is_left_to_the_cpu, other_gen_params),
	KUNIT_CASE(byte_moves_are_decoded),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_store_arm64",
	.test_cases = cases,
};

kunit_test_suite(suite);
