// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Atomic operations. They use the CPU's byte order, and are also atomic with respect to the CPU.
 */
#include "qp/responder.h"

/* Bounds the cmpxchg loop, which a user program could prolong by writing to the target. */
#define MAX_ATTEMPTS	1000

/**
 * struct operation - an atomic operation in progress
 * @visitor: is called with the memory that the key resolves to
 * @burst: the request
 * @size: the size of the target in bytes
 * @original: the value that the target held before the operation
 * @is_aligned: the target is aligned and contiguous in memory
 * @is_done: the operation has been applied
 */
struct operation {
	struct shca_visitor visitor;
	const struct shca_burst *burst;
	u32 size;
	u64 original;
	bool is_aligned;
	bool is_done;
};

static u64 compute(const struct shca_burst *burst, u64 old)
{
	u64 boundaries = burst->compare;

	switch (burst->op) {
	case SHCA_OP_COMPARE_SWAP:
		return old == burst->compare ? burst->swap_add : old;
	case SHCA_OP_FETCH_ADD:
		return old + burst->swap_add;
	case SHCA_OP_MASKED_COMPARE_SWAP:
		if ((old ^ burst->compare) & burst->compare_mask)
			return old;
		return (old & ~burst->swap_mask) | (burst->swap_add & burst->swap_mask);
	default:
		/* Add the top bit of each field separately, so that no carry leaves the field. */
		return ((old & ~boundaries) + (burst->swap_add & ~boundaries)) ^
		       ((old ^ burst->swap_add) & boundaries);
	}
}

static bool apply_32(struct operation *op, u32 *target)
{
	u32 old = READ_ONCE(*target);

	op->original = old;
	return try_cmpxchg(target, &old, (u32)compute(op->burst, old));
}

static bool apply_64(struct operation *op, u64 *target)
{
	u64 old = READ_ONCE(*target);

	op->original = old;
	return try_cmpxchg(target, &old, compute(op->burst, old));
}

static void apply(struct shca_visitor *visitor, const struct shca_span *piece)
{
	struct operation *op = container_of(visitor, struct operation, visitor);
	void *target = shca_mem_at(piece->mem, piece->offset);
	unsigned int attempt;

	/* A key can add an offset, so an aligned address may resolve to unaligned memory. */
	if (piece->length != op->size || !IS_ALIGNED((uintptr_t)target, op->size))
		return;

	op->is_aligned = true;
	for (attempt = 0; attempt < MAX_ATTEMPTS && !op->is_done; attempt++)
		op->is_done = op->size == sizeof(u32) ? apply_32(op, target) : apply_64(op, target);
}

/**
 * shca_atomic() - execute an atomic request
 * @access: the key, address and size of the target
 * @burst: the request
 * @original: receives the value that the target held before
 * @why: receives the reason for a failure
 *
 * Return: 0, or a syndrome with the target unchanged. SHCA_SYND_KEY_BUSY means that the request
 * must be retried.
 */
enum shca_syndrome shca_atomic(const struct shca_access *access, const struct shca_burst *burst,
			       u64 *original, struct shca_why *why)
{
	struct operation op = { { apply }, burst, access->length };
	enum shca_syndrome syndrome;
	struct shca_span span;

	if (IS_ALIGNED(access->address, op.size)) {
		if (shca_mkey_resolve(access, &span, why))
			return why->syndrome;

		syndrome = shca_span_walk(&span, access, &op.visitor, why);
		shca_span_release(&span);
		if (syndrome)
			return syndrome;
	}
	/* An address in a kernel consumer's key can be a kernel pointer, so do not report it. */
	if (!op.is_aligned && !access->pd->uid)
		return shca_blame(why, SHCA_SYND_ATOMIC_ALIGN, "%s is not %u-byte aligned",
				  access->what, op.size);
	if (!op.is_aligned)
		return shca_blame(why, SHCA_SYND_ATOMIC_ALIGN,
				  "%s at 0x%llx is not %u-byte aligned; align remote_addr",
				  access->what, access->address, op.size);
	if (!op.is_done)
		return shca_blame(why, SHCA_SYND_KEY_BUSY, "the target of %s keeps changing",
				  access->what);

	*original = op.original;
	return 0;
}
