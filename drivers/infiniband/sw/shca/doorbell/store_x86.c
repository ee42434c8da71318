// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A decoder that finds the length of plain x86-64 store instructions. A plain store changes only
 * memory, so skipping the instruction has the same effect as storing to a device register that
 * discards the value. The moves that struct shca_move describes are decoded in full. The kernel's
 * own decoder is not exported to modules.
 */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "doorbell/store_x86.h"

#define MAX_LENGTH	15

/* The prefix that selects a variant of a vector opcode, numbered as in the pp field of VEX */
enum form { PLAIN, WITH_66, WITH_F3, WITH_F2 };

/**
 * struct decoder - the state of decoding one instruction
 * @code: the bytes of the instruction
 * @size: the number of bytes that may be read from @code
 * @used: the number of bytes consumed so far; exceeds @size if the instruction is truncated
 * @rex: the instruction's REX prefix, or 0
 * @form: the instruction's 0x66, 0xf2 or 0xf3 prefix, if any
 */
struct decoder {
	const u8 *code;
	unsigned int size;
	unsigned int used;
	u8 rex;
	enum form form;
};

static u8 next_byte(struct decoder *d)
{
	return d->used++ < d->size ? d->code[d->used - 1] : 0;
}

/* Returns the first byte after the prefixes. */
static u8 read_prefixes(struct decoder *d)
{
	for (;;) {
		u8 byte = next_byte(d);

		switch (byte) {
		case 0x66:
			d->form = d->form ?: WITH_66;
			break;
		case 0xf2:
		case 0xf3:
			d->form = byte == 0xf2 ? WITH_F2 : WITH_F3;
			break;
		/* Segment override and address size prefixes do not change the operand encoding. */
		case 0x26: case 0x2e: case 0x36: case 0x3e: case 0x64: case 0x65: case 0x67:
			break;
		case 0x40 ... 0x4f:
			d->rex = byte;
			return next_byte(d);
		default:
			return byte;
		}
	}
}

/*
 * Consumes the ModRM byte, the SIB byte and the displacement. Returns the number of the register
 * operand, or -1 if the instruction has no memory operand.
 */
static int read_operands(struct decoder *d)
{
	u8 modrm = next_byte(d);
	u8 mod = modrm >> 6, base = modrm & 7;

	if (mod == 3)
		return -1;
	if (base == 4)
		base = next_byte(d) & 7;

	if (mod == 1)
		d->used += 1;
	else if (mod == 2 || base == 5)
		d->used += 4;
	return shca_x86_register(d->rex, modrm);
}

/*
 * Returns whether @opcode, which follows 0x0f, is a vector store. The MMX forms are left out,
 * because they change the x87 state.
 */
static bool is_vector_store(u8 opcode, enum form form)
{
	switch (opcode) {
	case 0x11:	/* movups, movupd, movss, movsd */
		return true;
	case 0x13:	/* movlps, movlpd */
	case 0x17:	/* movhps, movhpd */
	case 0x29:	/* movaps, movapd */
	case 0x2b:	/* movntps, movntpd */
		return form == PLAIN || form == WITH_66;
	case 0x7f:	/* movdqa, movdqu */
		return form != PLAIN;
	case 0x7e:	/* movd, movq */
	case 0xd6:	/* movq */
	case 0xe7:	/* movntdq */
		return form == WITH_66;
	default:
		return false;
	}
}

/* Decodes a store with a 2-byte VEX, 3-byte VEX or EVEX prefix, in the 0x0f opcode map only. */
static bool read_vex(struct decoder *d, u8 escape)
{
	u8 byte;

	if (escape != 0xc5 && (next_byte(d) & (escape == 0xc4 ? 0x1f : 0x0f)) != 1)
		return false;
	byte = next_byte(d);
	if (escape == 0x62)
		next_byte(d);
	return is_vector_store(next_byte(d), byte & 3) && read_operands(d) >= 0;
}

static bool read_register_store(struct decoder *d, struct shca_x86_store *insn)
{
	int source = read_operands(d);

	if (d->rex & SHCA_REX_W)
		insn->source = source;
	return source >= 0;
}

static bool read_escaped(struct decoder *d, struct shca_x86_store *insn)
{
	u8 opcode = next_byte(d);

	if (opcode == 0xc3)	/* movnti */
		return d->form == PLAIN && read_register_store(d, insn);
	if (opcode == 0x38)	/* movbe */
		return next_byte(d) == 0xf1 && d->form <= WITH_66 && read_operands(d) >= 0;
	return is_vector_store(opcode, d->form) && read_operands(d) >= 0;
}

static bool read_instruction(struct decoder *d, struct shca_x86_store *insn)
{
	u8 opcode = read_prefixes(d);

	if (opcode == 0x0f)
		return read_escaped(d, insn);
	if (d->form > WITH_66)
		return false;

	switch (opcode) {
	case 0x88:	/* mov from a byte register */
		return read_operands(d) >= 0;
	case 0x89:	/* mov from a 16-, 32- or 64-bit register */
		return read_register_store(d, insn);
	case 0xc6:	/* mov of an immediate, if the register field is 0 */
	case 0xc7:
		if (read_operands(d) & 7)
			return false;
		if (opcode == 0xc6)
			d->used += 1;
		else
			d->used += d->form == WITH_66 && !(d->rex & SHCA_REX_W) ? 2 : 4;
		return true;
	case 0x62:
	case 0xc4:
	case 0xc5:
		return read_vex(d, opcode);
	default:
		return false;
	}
}

/* Returns whether the @size bytes at @code begin with a complete plain store, and fills @insn. */
bool shca_x86_decode(const u8 *code, unsigned int size, struct shca_x86_store *insn)
{
	struct decoder d = { .code = code, .size = min_t(size_t, size, MAX_LENGTH) };

	insn->source = -1;
	if (!read_instruction(&d, insn) || d.used > d.size)
		return false;

	insn->length = d.used;
	return true;
}

/*
 * Returns whether the @size bytes at @code begin with a move that struct shca_move can describe,
 * and fills @move.
 */
bool shca_x86_decode_move(const u8 *code, unsigned int size, struct shca_move *move)
{
	struct decoder d = { .code = code, .size = min_t(size_t, size, MAX_LENGTH) };
	u8 opcode = read_prefixes(&d);
	bool extends = opcode == 0x0f, swaps;
	int reg;

	if (extends)
		opcode = next_byte(&d);
	swaps = extends && opcode == 0x38 && next_byte(&d) == 0xf0;
	reg = read_operands(&d);
	if (reg < 0 || d.form > WITH_66)
		return false;

	*move = (struct shca_move) { .reg = reg, .width = 1, .size = 1 };
	if ((swaps || (!extends && opcode == 0x8b)) && d.form != WITH_66) {	/* movbe, mov */
		move->is_load = true;
		move->swaps = swaps;
		move->width = d.rex & SHCA_REX_W ? 8 : 4;
		move->size = move->width;
	} else if (extends && (opcode == 0xb6 || opcode == 0xbe)) {	/* movzx, movsx */
		move->is_load = true;
		move->is_signed = opcode == 0xbe;
		move->size = d.rex & SHCA_REX_W ? 8 : d.form == WITH_66 ? 2 : 4;
	} else if (!extends && (opcode == 0x88 || opcode == 0x8a)) {	/* mov */
		move->is_load = opcode == 0x8a;
		/* Without a REX prefix, the numbers 4 to 7 mean ah, ch, dh and bh. */
		if (!d.rex && reg >= 4) {
			move->reg = reg - 4;
			move->shift = BITS_PER_BYTE;
		}
	} else if (!extends && opcode == 0xc6 && !(reg & 7)) {	/* mov of an immediate */
		move->has_immediate = true;
		move->value = next_byte(&d);
	} else {
		return false;
	}
	move->length = d.used;
	return d.used <= d.size;
}

/*
 * Copies the instruction that has faulted, and returns how many bytes it has copied. The
 * instruction may end just before a page that is not mapped.
 */
static unsigned int fetch(const struct pt_regs *regs, u8 code[MAX_LENGTH])
{
	const void __user *ip = (const void __user *)regs->ip;
	unsigned int size = min_t(size_t, MAX_LENGTH, PAGE_SIZE - offset_in_page(ip));

	if (!copy_from_user_nofault(code, ip, MAX_LENGTH))
		return MAX_LENGTH;
	return copy_from_user_nofault(code, ip, size) ? 0 : size;
}

/* Steps over any plain store. */
struct shca_store shca_x86_decode_and_step(struct pt_regs *regs)
{
	struct shca_x86_store insn;
	u8 code[MAX_LENGTH];

	if (!shca_x86_decode(code, fetch(regs, code), &insn))
		return (struct shca_store) {};
	return shca_x86_step(regs, insn);
}

bool shca_move_decode(struct pt_regs *regs, struct shca_move *move)
{
	u8 code[MAX_LENGTH];

	if (!user_64bit_mode(regs) ||
	    !shca_x86_decode_move(code, fetch(regs, code), move))
		return false;

	if (!move->has_immediate)
		move->value = (u8)(shca_x86_read_register(regs, move->reg) >> move->shift);
	return true;
}

void shca_move_step(struct pt_regs *regs, const struct shca_move *move)
{
	unsigned long *reg = (void *)regs + shca_x86_register_offset(move->reg);

	if (move->is_load)
		*reg = shca_loaded_register(move, *reg);
	shca_x86_step(regs, (struct shca_x86_store) { move->length, .source = -1 });
}
