/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Stepping over the instruction that stored to a UAR, that accessed an operation address of
 * device memory, or that read the device clock.
 */
#ifndef SHCA_STORE_H
#define SHCA_STORE_H

#include <linux/mm.h>

#define SHCA_MAX_STORE_SIZE	64

struct pt_regs;

/**
 * struct shca_store - a trapped store
 * @value: the bytes that were stored; valid only if @has_value is set
 * @is_done: the instruction has been stepped over. If not, the CPU must execute it.
 * @has_value: the instruction stored 8 bytes from a general register
 */
struct shca_store {
	__be64 value;
	bool is_done;
	bool has_value;
};

/**
 * struct shca_x86_store - a decoded store instruction
 * @length: the length of the instruction in bytes
 * @source: the number of the general register whose 8 bytes are stored; -1 for any other store
 */
struct shca_x86_store {
	u8 length;
	s8 source;
};

/**
 * struct shca_arm64_store - a decoded store instruction
 * @source: the number of the general register whose 8 bytes come first; -1 for any other store
 * @base: the number of the register that holds the address
 * @writeback: what the instruction adds to @base
 */
struct shca_arm64_store {
	s8 source;
	u8 base;
	s16 writeback;
};

/**
 * struct shca_move - a decoded instruction that stores one byte, or that loads 1, 4 or 8 bytes
 * @is_load: the instruction is a load
 * @width: how many bytes of memory the instruction accesses
 * @value: those bytes, in the CPU's order. For a load, the caller sets this before it steps.
 * @swaps: a load reverses the order of the bytes
 * @has_immediate: @value is a part of the instruction, and no register is involved
 * @is_signed: a load extends the sign of the byte
 * @length: the length of the instruction in bytes
 * @reg: the number of the general register that is loaded or stored
 * @shift: the position of the byte in the register, in bits
 * @size: how many bytes of the register a load sets. A size of 4 also clears the upper half.
 * @base: on arm64, the number of the register that holds the address
 * @writeback: what the instruction adds to @base
 */
struct shca_move {
	bool is_load;
	u8 width;
	u64 value;
	bool swaps;
	bool has_immediate;
	bool is_signed;
	u8 length;
	u8 reg;
	u8 shift;
	u8 size;
	u8 base;
	s16 writeback;
};

/* Returns the contents of a register that held @old, after the load @move. */
static inline u64 shca_loaded_register(const struct shca_move *move, u64 old)
{
	u64 mask = GENMASK_ULL(move->size * BITS_PER_BYTE - 1, 0) << move->shift;
	u64 value = move->is_signed ? (u64)(s8)move->value : move->value;

	if (move->swaps)
		value = swab64(value) >> (sizeof(value) - move->width) * BITS_PER_BYTE;
	return (move->size < sizeof(u32) ? old & ~mask : 0) | (value << move->shift & mask);
}

/*
 * Returns whether the fault comes from a user-mode access by the current task. Only then do the
 * task's saved registers describe the faulting instruction.
 */
static inline bool shca_is_own_fault(const struct vm_fault *vmf)
{
	return (vmf->flags & (FAULT_FLAG_USER | FAULT_FLAG_REMOTE)) == FAULT_FLAG_USER &&
	       vmf->vma->vm_mm == current->mm;
}

bool shca_x86_decode_move(const u8 *code, unsigned int size, struct shca_move *move);
bool shca_arm64_decode_move(u32 code, struct shca_move *move);
bool shca_x86_decode(const u8 *code, unsigned int size, struct shca_x86_store *insn);
bool shca_arm64_decode(u32 code, struct shca_arm64_store *insn);

/*
 * shca_store_step() steps over the store instruction that has just faulted. @regs are the user
 * registers of the current task. If the result is done, they now point to the next instruction.
 * Otherwise nothing has changed. store_x86.h has the function for x86.
 */
#ifdef CONFIG_ARM64

struct shca_store shca_store_step(struct pt_regs *regs);

#elif !defined(CONFIG_X86_64)

/* Other architectures have no instruction decoder, so every doorbell is polled. */
static inline struct shca_store shca_store_step(struct pt_regs *regs)
{
	return (struct shca_store) {};
}

#endif

/*
 * shca_move_decode() returns whether the instruction that has just faulted is a move that
 * struct shca_move can describe. shca_move_step() then completes the instruction in the user
 * registers @regs.
 */
#if defined(CONFIG_ARM64) || defined(CONFIG_X86_64)

#define SHCA_EMULATES_MOVES	true
bool shca_move_decode(struct pt_regs *regs, struct shca_move *move);
void shca_move_step(struct pt_regs *regs, const struct shca_move *move);

#else

#define SHCA_EMULATES_MOVES	false

static inline bool shca_move_decode(struct pt_regs *regs, struct shca_move *move)
{
	return false;
}

static inline void shca_move_step(struct pt_regs *regs, const struct shca_move *move) {}

#endif

#endif /* SHCA_STORE_H */
