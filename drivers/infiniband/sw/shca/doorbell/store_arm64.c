// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A decoder for plain A64 store instructions. A plain store changes only memory, and perhaps the
 * register that holds its address. Exclusive and atomic accesses, SVE and the instructions for
 * memcpy() are left to the CPU. The moves that struct shca_move describes are decoded in full.
 *
 * The names of the fields are those of the Arm Architecture Reference Manual.
 */
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "doorbell/store.h"

#define SIZE		GENMASK(31, 30)
#define Q		BIT(30)
/* The data is in a SIMD register. */
#define V		BIT(26)
#define OPC		GENMASK(23, 22)
#define IMM7		GENMASK(21, 15)
#define IMM9		GENMASK(20, 12)
#define OPCODE		GENMASK(15, 12)
#define RN		GENMASK(9, 5)
#define RT		GENMASK(4, 0)

#define STACK_POINTER	31

static bool matches(u32 code, u32 mask, u32 value)
{
	return (code & mask) == value;
}

/* STR, STUR and STTR, with their forms for bytes and halfwords */
static bool decode_single(u32 code, struct shca_arm64_store *insn)
{
	const bool is_q = matches(code, SIZE | V | GENMASK(23, 22), V | BIT(23));
	const bool has_unsigned_offset = code & BIT(24);

	if (code & GENMASK(23, 22) && !is_q)
		return false;

	/* Of the forms with bit 21, all but the one with a register offset are atomic. */
	if (!has_unsigned_offset && code & BIT(21) && !matches(code, GENMASK(11, 10), BIT(11)))
		return false;
	if (matches(code, BIT(24) | BIT(10), BIT(10)))
		insn->writeback = sign_extend32(FIELD_GET(IMM9, code), 8);
	if (matches(code, SIZE | V, SIZE))
		insn->source = FIELD_GET(RT, code);
	return true;
}

/* STP and STNP */
static bool decode_pair(u32 code, struct shca_arm64_store *insn)
{
	unsigned int opc = FIELD_GET(SIZE, code);
	int register_size = code & V ? 4 << opc : 4 << opc / 2;

	/* STGP also stores a tag. */
	if (opc == 3 || (opc == 1 && !(code & V)))
		return false;

	if (code & BIT(23))
		insn->writeback = sign_extend32(FIELD_GET(IMM7, code), 6) * register_size;
	if (opc == 2 && !(code & V))
		insn->source = FIELD_GET(RT, code);
	return true;
}

/* ST1 to ST4, for whole registers */
static bool decode_structures(u32 code, struct shca_arm64_store *insn)
{
	static const u8 nr_registers[16] = {
		[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2
	};
	unsigned int size = nr_registers[FIELD_GET(OPCODE, code)] * (code & Q ? 16 : 8);

	if (code & BIT(23))
		insn->writeback = size;
	return size;
}

/**
 * shca_arm64_decode() - decode a plain store
 * @code: the instruction
 * @insn: receives the result
 *
 * Return: whether @code is a plain store of at most %SHCA_MAX_STORE_SIZE bytes.
 */
bool shca_arm64_decode(u32 code, struct shca_arm64_store *insn)
{
	*insn = (struct shca_arm64_store) { .source = -1, .base = FIELD_GET(RN, code) };

	if (matches(code, 0x3a000000, 0x38000000))
		return decode_single(code, insn);
	if (matches(code, 0x3a400000, 0x28000000))
		return decode_pair(code, insn);
	/* Without an offset, and with an immediate post-index */
	if (matches(code, 0xbfff0000, 0x0c000000) || matches(code, 0xbfff0000, 0x0c9f0000))
		return decode_structures(code, insn);

	/* STLR */
	if (!matches(code, 0x3ffffc00, 0x089ffc00))
		return false;
	if (matches(code, SIZE, SIZE))
		insn->source = FIELD_GET(RT, code);
	return true;
}

/* Returns whether @code is a move that struct shca_move can describe, and fills @move. */
bool shca_arm64_decode_move(u32 code, struct shca_move *move)
{
	unsigned int opc = FIELD_GET(OPC, code), width = BIT(FIELD_GET(SIZE, code));
	struct shca_arm64_store store;

	/* A load is encoded like the store with the same addressing mode, apart from OPC. */
	if (!matches(code, V | 0x3a000000, 0x38000000) || width == 2 || (width > 1 && opc != 1) ||
	    !shca_arm64_decode(code & ~OPC, &store))
		return false;

	*move = (struct shca_move) {
		.is_load = opc,
		.width = width,
		.is_signed = opc >= 2,
		.length = sizeof(code),
		.reg = FIELD_GET(RT, code),
		.size = opc == 3 ? sizeof(u32) : sizeof(u64),
		.base = store.base,
		.writeback = store.writeback,
	};
	return move->base != STACK_POINTER;
}

/* Other architectures build this file only to test the decoder. */
#ifdef CONFIG_ARM64

static void advance(struct pt_regs *regs, u8 base, s16 writeback)
{
	regs->regs[base] += writeback;
	regs->pc += sizeof(u32);
	/* The next instruction is not the target of a branch. */
	regs->pstate &= ~PSR_BTYPE_MASK;
}

struct shca_store shca_store_step(struct pt_regs *regs)
{
	struct shca_store store = {};
	struct shca_arm64_store insn;
	__le32 code;

	/* If a debugger is single-stepping, the CPU must run the store and raise the exception. */
	if (compat_user_mode(regs) || test_thread_flag(TIF_SINGLESTEP))
		return store;
	if (copy_from_user_nofault(&code, (const void __user *)regs->pc, sizeof(code)) ||
	    !shca_arm64_decode(le32_to_cpu(code), &insn) || insn.base == STACK_POINTER)
		return store;

	store.is_done = true;
	store.has_value = insn.source >= 0;
	if (store.has_value)
		store.value = (__force __be64)pt_regs_read_reg(regs, insn.source);

	advance(regs, insn.base, insn.writeback);
	return store;
}

bool shca_move_decode(struct pt_regs *regs, struct shca_move *move)
{
	__le32 code;

	if (compat_user_mode(regs) ||
	    copy_from_user_nofault(&code, (const void __user *)regs->pc, sizeof(code)) ||
	    !shca_arm64_decode_move(le32_to_cpu(code), move))
		return false;

	move->value = (u8)pt_regs_read_reg(regs, move->reg);
	return true;
}

void shca_move_step(struct pt_regs *regs, const struct shca_move *move)
{
	if (move->is_load)
		pt_regs_write_reg(regs, move->reg, shca_loaded_register(move, 0));
	advance(regs, move->base, move->writeback);
}

#endif
