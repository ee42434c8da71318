/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Stepping over the usual x86-64 store. This is inline, because every trapped doorbell does it.
 */
#ifndef SHCA_STORE_X86_H
#define SHCA_STORE_X86_H

#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "doorbell/store.h"

#define SHCA_REX_R	BIT(2)
#define SHCA_REX_W	BIT(3)

struct shca_store shca_x86_decode_and_step(struct pt_regs *regs);

static __always_inline int shca_x86_register(u8 rex, u8 modrm)
{
	return (modrm >> 3 & 7) | (rex & SHCA_REX_R) << 1;
}

/*
 * Nearly every doorbell is a mov from a 64-bit register to an address without a displacement. The
 * 4 bytes in @code are enough to decode that.
 */
static __always_inline bool shca_x86_is_usual(u32 code, struct shca_x86_store *insn)
{
	u8 rex = code, modrm = code >> 16;
	bool has_sib = (modrm & 7) == 4;

	insn->length = 3 + has_sib;
	insn->source = shca_x86_register(rex, modrm);
	/* The ModRM byte's mod field must be 0, and a base of 5 would still mean a displacement. */
	return (code & 0xc0fff8) == (0x89 << 8 | 0x40 | SHCA_REX_W) &&
	       (code >> (has_sib ? 24 : 16) & 7) != 5;
}

/* Returns the offset of a general register in struct pt_regs. */
static __always_inline u8 shca_x86_register_offset(u8 number)
{
	static const u8 offsets[] = {
		offsetof(struct pt_regs, ax), offsetof(struct pt_regs, cx),
		offsetof(struct pt_regs, dx), offsetof(struct pt_regs, bx),
		offsetof(struct pt_regs, sp), offsetof(struct pt_regs, bp),
		offsetof(struct pt_regs, si), offsetof(struct pt_regs, di),
		offsetof(struct pt_regs, r8), offsetof(struct pt_regs, r9),
		offsetof(struct pt_regs, r10), offsetof(struct pt_regs, r11),
		offsetof(struct pt_regs, r12), offsetof(struct pt_regs, r13),
		offsetof(struct pt_regs, r14), offsetof(struct pt_regs, r15),
	};

	return offsets[number];
}

static __always_inline unsigned long shca_x86_read_register(const struct pt_regs *regs, u8 number)
{
	return *(const unsigned long *)((const void *)regs + shca_x86_register_offset(number));
}

static __always_inline struct shca_store shca_x86_step(struct pt_regs *regs,
						       struct shca_x86_store insn)
{
	struct shca_store store = { .is_done = true, .has_value = insn.source >= 0 };

	if (store.has_value)
		store.value = (__force __be64)shca_x86_read_register(regs, insn.source);

	regs->ip += insn.length;
	/*
	 * The fault set RF to suppress a breakpoint on the store. Clear RF, so that it does not
	 * suppress a breakpoint on the next instruction.
	 */
	regs->flags &= ~X86_EFLAGS_RF;
	return store;
}

/* Returns the 4 bytes at @ip, or 0. The caller is a page fault handler, so this must not fault. */
static __always_inline u32 shca_x86_peek(const u32 __user *ip)
{
	u32 code;

	pagefault_disable();
	if (!user_read_access_begin(ip, sizeof(*ip)))
		goto refused;
	unsafe_get_user(code, ip, faulted);
	user_read_access_end();
	pagefault_enable();
	return code;

faulted:
	user_read_access_end();
refused:
	pagefault_enable();
	return 0;
}

static __always_inline struct shca_store shca_store_step(struct pt_regs *regs)
{
	struct shca_x86_store insn;

	/* If a debugger is single-stepping, the CPU must run the store and raise the trap. */
	if (!user_64bit_mode(regs) || regs->flags & X86_EFLAGS_TF)
		return (struct shca_store) {};
	if (!shca_x86_is_usual(shca_x86_peek((const u32 __user *)regs->ip), &insn))
		return shca_x86_decode_and_step(regs);
	return shca_x86_step(regs, insn);
}

#endif /* SHCA_STORE_X86_H */
