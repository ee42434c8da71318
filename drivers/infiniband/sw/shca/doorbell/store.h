/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Stepping over the instruction that stored to a UAR.
 */
#ifndef SHCA_STORE_H
#define SHCA_STORE_H

#include <linux/types.h>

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

#endif /* SHCA_STORE_H */
