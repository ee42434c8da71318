// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the decoder of x86-64 store instructions. The bytes in each row are what GNU as
 * assembles from the row's name.
 */
#include <kunit/test.h>

#include "doorbell/store_x86.h"

#define CODE(...)	.code = (const u8 *)__VA_ARGS__, .length = sizeof(__VA_ARGS__) - 1

struct instruction {
	const char *name;
	const u8 *code;
	u8 length;
	s8 source;
};

static const struct instruction stores[] = {
	{ "mov %rax,(%rdx)", CODE("\x48\x89\x02"), 0 },
	{ "mov %rcx,0x20(%rax)", CODE("\x48\x89\x48\x20"), 1 },
	{ "mov %r15,0x800(%r12)", CODE("\x4d\x89\xbc\x24\x00\x08\x00\x00"), 15 },
	{ "mov %r8,(%rax,%rdx,1)", CODE("\x4c\x89\x04\x10"), 8 },
	{ "mov %rsi,0x0(%r13)", CODE("\x49\x89\x75\x00"), 6 },
	{ "mov %rdi,0x10(,%rax,8)", CODE("\x48\x89\x3c\xc5\x10\x00\x00\x00"), 7 },
	{ "mov %rbx,0x10(%rip)", CODE("\x48\x89\x1d\x10\x00\x00\x00"), 3 },
	{ "mov %rbp,%fs:(%eax)", CODE("\x64\x67\x48\x89\x28"), 5 },
	{ "movnti %r9,(%rax)", CODE("\x4c\x0f\xc3\x08"), 9 },
	{ "mov %eax,(%rdx)", CODE("\x89\x02"), -1 },
	{ "mov %ax,(%rdx)", CODE("\x66\x89\x02"), -1 },
	{ "mov %al,(%rdx)", CODE("\x88\x02"), -1 },
	{ "movb $1,(%rax)", CODE("\xc6\x00\x01"), -1 },
	{ "movw $1,(%rax)", CODE("\x66\xc7\x00\x01\x00"), -1 },
	{ "movl $1,4(%rax)", CODE("\xc7\x40\x04\x01\x00\x00\x00"), -1 },
	{ "movq $1,(%rax)", CODE("\x48\xc7\x00\x01\x00\x00\x00"), -1 },
	{ "movbe %rax,(%rdx)", CODE("\x48\x0f\x38\xf1\x02"), -1 },
	{ "movups %xmm0,0x10(%rax)", CODE("\x0f\x11\x40\x10"), -1 },
	{ "movaps %xmm9,(%rax)", CODE("\x44\x0f\x29\x08"), -1 },
	{ "movdqa %xmm1,(%rax)", CODE("\x66\x0f\x7f\x08"), -1 },
	{ "movdqu %xmm1,(%r8)", CODE("\xf3\x41\x0f\x7f\x08"), -1 },
	{ "movq %xmm0,(%rax)", CODE("\x66\x0f\xd6\x00"), -1 },
	{ "movsd %xmm0,(%rax)", CODE("\xf2\x0f\x11\x00"), -1 },
	{ "movntdq %xmm0,(%rax)", CODE("\x66\x0f\xe7\x00"), -1 },
	{ "vmovdqu %ymm0,0x20(%rax)", CODE("\xc5\xfe\x7f\x40\x20"), -1 },
	{ "vmovups %ymm8,(%r9)", CODE("\xc4\x41\x7c\x11\x01"), -1 },
	{ "vmovdqu64 %zmm0,0x40(%rax)", CODE("\x62\xf1\xfe\x48\x7f\x40\x01"), -1 },
};

static const struct instruction others[] = {
	{ "mov (%rax),%rdx", CODE("\x48\x8b\x10") },
	{ "mov %rax,%rdx", CODE("\x48\x89\xc2") },
	{ "xchg %rax,(%rdx)", CODE("\x48\x87\x02") },
	{ "lock add %rax,(%rdx)", CODE("\xf0\x48\x01\x02") },
	{ "rep movsb", CODE("\xf3\xa4") },
	{ "push %rax", CODE("\x50") },
	{ "movups (%rax),%xmm0", CODE("\x0f\x10\x00") },
	{ "movq (%rax),%xmm0", CODE("\xf3\x0f\x7e\x00") },
	{ "movq %mm0,(%rax)", CODE("\x0f\x7f\x00") },
	{ "vmovdqu (%rax),%ymm0", CODE("\xc5\xfe\x6f\x00") },
	{ "vextracti128 $1,%ymm0,(%rax)", CODE("\xc4\xe3\x7d\x39\x00\x01") },
	{ "movdir64b (%rax),%rdx", CODE("\x66\x0f\x38\xf8\x10") },
	{ "crc32l (%rax),%edx", CODE("\xf2\x0f\x38\xf1\x10") },
	{ "16 bytes", CODE("\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x48\x89\x02") },
};

KUNIT_ARRAY_PARAM_DESC(store, stores, name);
KUNIT_ARRAY_PARAM_DESC(other, others, name);

static void store_is_measured(struct kunit *test)
{
	const struct instruction *store = test->param_value;
	struct shca_x86_store insn;
	unsigned int size;
	u8 code[15];

	memset(code, 0xff, sizeof(code));
	memcpy(code, store->code, store->length);
	KUNIT_ASSERT_TRUE(test, shca_x86_decode(code, sizeof(code), &insn));
	KUNIT_EXPECT_EQ(test, insn.length, store->length);
	KUNIT_EXPECT_EQ(test, insn.source, store->source);

	KUNIT_EXPECT_TRUE(test, shca_x86_decode(code, store->length, &insn));
	for (size = 0; size < store->length; size++)
		KUNIT_EXPECT_FALSE_MSG(test, shca_x86_decode(code, size, &insn), "cut at %u", size);
}

static void other_is_left_to_the_cpu(struct kunit *test)
{
	const struct instruction *other = test->param_value;
	struct shca_x86_store insn;
	u8 code[32] = {};

	memcpy(code, other->code, other->length);
	KUNIT_EXPECT_FALSE(test, shca_x86_decode(code, sizeof(code), &insn));
}

/* Tries mov with every REX prefix and ModRM byte, and with every base in the SIB byte. */
static void usual_store_agrees_with_the_decoder(struct kunit *test)
{
	unsigned int i, nr_usual = 0;

	for (i = 0; i < 16 * 256 * 8; i++) {
		const u8 code[16] = { 0x40 | i % 16, 0x89, i / 16 % 256, i / 16 / 256 };
		struct shca_x86_store usual, decoded;

		if (!shca_x86_is_usual(*(const u32 *)code, &usual))
			continue;

		KUNIT_ASSERT_TRUE(test, shca_x86_decode(code, sizeof(code), &decoded));
		KUNIT_ASSERT_EQ_MSG(test, usual.length, decoded.length, "%4ph", code);
		KUNIT_ASSERT_EQ_MSG(test, usual.source, decoded.source, "%4ph", code);
		nr_usual++;
	}
	KUNIT_EXPECT_GT(test, nr_usual, 0);
}

/* Each load reads the byte 0x80 into a register that was full of 0x11. */
static void byte_moves_are_decoded(struct kunit *test)
{
	static const struct {
		u8 code[8];
		u8 length, reg;
		u64 loaded;
	} moves[] = {
		{ { 0x8a, 0x0e }, 2, 1, 0x1111111111111180 },		/* mov (%rsi),%cl */
		{ { 0x8a, 0x2e }, 2, 1, 0x1111111111118011 },		/* mov (%rsi),%ch */
		{ { 0x40, 0x8a, 0x2e }, 3, 5, 0x1111111111111180 },	/* mov (%rsi),%bpl */
		{ { 0x0f, 0xb6, 0x4e, 0x04 }, 4, 1, 0x80 },		/* movzbl 4(%rsi),%ecx */
		{ { 0x0f, 0xbe, 0x0e }, 3, 1, 0xffffff80 },		/* movsbl (%rsi),%ecx */
		{ { 0x4c, 0x0f, 0xbe, 0x0e }, 4, 9, -0x80ULL },		/* movsbq (%rsi),%r9 */
		{ { 0x66, 0x0f, 0xb6, 0x0e }, 4, 1, 0x1111111111110080 }, /* movzbw (%rsi),%cx */
		{ { 0x88, 0x0f }, 2, 1 },				/* mov %cl,(%rdi) */
		{ { 0xc6, 0x07, 0x05 }, 3, 0 },				/* movb $5,(%rdi) */
	};
	struct shca_move move;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(moves); i++) {
		KUNIT_ASSERT_TRUE(test, shca_x86_decode_move(moves[i].code, 8, &move));
		KUNIT_EXPECT_EQ(test, move.length, moves[i].length);
		KUNIT_EXPECT_EQ(test, move.reg, moves[i].reg);
		move.value = 0x80;
		KUNIT_EXPECT_EQ(test, moves[i].loaded,
				move.is_load ? shca_loaded_register(&move, 0x1111111111111111) : 0);
		KUNIT_EXPECT_FALSE(test, shca_x86_decode_move(moves[i].code, moves[i].length - 1,
							      &move));
	}
	/* movbe (%rdi),%ecx */
	KUNIT_ASSERT_TRUE(test, shca_x86_decode_move("\x0f\x38\xf0\x0f", 4, &move));
	move.value = 0x01020304;
	KUNIT_EXPECT_EQ(test, shca_loaded_register(&move, U64_MAX), 0x04030201);
	/* mov %ecx,(%rdi) */
	KUNIT_EXPECT_FALSE(test, shca_x86_decode_move((const u8[]) { 0x89, 0x0f }, 2, &move));
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(store_is_measured, store_gen_params),
	KUNIT_CASE_PARAM(other_is_left_to_the_cpu, other_gen_params),
	KUNIT_CASE(usual_store_agrees_with_the_decoder),
	KUNIT_CASE(byte_moves_are_decoded),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_store_x86",
	.test_cases = cases,
};

kunit_test_suite(suite);
