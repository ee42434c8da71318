/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Block signatures: integrity fields that a key adds, checks and strips.
 */
#ifndef SHCA_SIGNATURE_H
#define SHCA_SIGNATURE_H

#include "mem/mkey.h"

/**
 * DOC: Signatures
 *
 * A signature key presents the same data in two domains: memory and the wire. In either domain,
 * each block of data can be followed by a signature field. WQEs and packets address the key by
 * offsets in the wire domain, and the key's KLM list maps the memory domain.
 *
 * No partial guard is kept between accesses. The access that reaches the end of a block computes
 * the block's signature field from the data in memory. A message can therefore be split into bursts
 * at any byte, and a burst can be repeated.
 *
 * The code holds a signature field in a u64, with the field's first byte in the most significant
 * position.
 */

enum shca_guard_type {
	SHCA_GUARD_NONE,
	SHCA_GUARD_CRC32,
	SHCA_GUARD_CRC32C,
	SHCA_GUARD_CRC64,
	SHCA_GUARD_DIF_CRC,
	SHCA_GUARD_DIF_CHECKSUM,
};

/* The parts of a T10-DIF field */
#define SHCA_DIF_GUARD	GENMASK_ULL(63, 48)
#define SHCA_DIF_APPTAG	GENMASK_ULL(47, 32)
#define SHCA_DIF_REFTAG	GENMASK_ULL(31, 0)

/**
 * struct shca_guard - the state of computing the guard of one block
 * @type: an enum shca_guard_type
 * @length: the number of bytes added so far
 * @state: the checksum or CRC remainder of the bytes added so far
 */
struct shca_guard {
	u8 type;
	u32 length;
	u64 state;
};

/**
 * struct shca_psv - a protection signature value, which holds the initial values for one domain
 * @obj: the device object
 * @pd: the PSV's protection domain
 * @start: the seed of the first block's guard and, for T10-DIF, the application tag and the first
 *	reference tag, in the format of a signature field
 * @has_failed: a signature error has been reported since the last SET_PSV WQE
 */
struct shca_psv {
	struct shca_obj obj;
	const struct shca_obj *pd;
	u64 start;
	atomic_t has_failed;
};

/**
 * struct shca_domain - the format of the data in memory or on the wire
 * @seed: the guard's seed for every block but the first, in the format of a signature field
 * @escape: a signature field that has all of these bits set is not checked; 0 if every field is
 *	checked
 * @psv: the number of the domain's PSV, which is looked up again at each use
 * @block: the number of data bytes before each signature field
 * @field: the size of a signature field in bytes; 0 if the domain has no signature fields
 * @type: an enum shca_guard_type
 * @counts_blocks: the reference tag is incremented for each block
 */
struct shca_domain {
	u64 seed;
	u64 escape;
	u32 psv;
	u16 block;
	u8 field;
	u8 type;
	bool counts_blocks;
};

/**
 * struct shca_signature - the block signature settings of a key, parsed from a BSF
 * @memory: the format of the data in memory
 * @wire: the format of the data on the wire
 * @checked: the bits of an input signature field that are verified
 * @copied: the bits of an output signature field that are copied from the input field instead of
 *	being computed
 * @memory_length: the key's length in the memory domain, as the user configured it
 * @is_enabled: block signatures are turned on; otherwise the key is an ordinary indirect key
 */
struct shca_signature {
	struct shca_domain memory;
	struct shca_domain wire;
	u64 checked;
	u64 copied;
	u64 memory_length;
	bool is_enabled;
};

/* Returns whether a key with this @signature, which may be NULL, has signature fields. */
static inline bool shca_is_signed(const struct shca_signature *signature)
{
	return signature && signature->is_enabled &&
	       (signature->memory.field || signature->wire.field);
}

static inline bool shca_is_dif(enum shca_guard_type type)
{
	return type >= SHCA_GUARD_DIF_CRC;
}

/* Converts @data, an offset that counts only data bytes, to an offset in @domain. */
static inline u64 shca_domain_offset(const struct shca_domain *domain, u64 data)
{
	return domain->field ? data + data / domain->block * domain->field : data;
}

/* guard.c */
struct shca_guard shca_guard_begin(enum shca_guard_type type, u64 seed);
void shca_guard_add(struct shca_guard *guard, const void *bytes, u32 length);
u64 shca_guard_end(const struct shca_guard *guard);

/* signature.c */
extern const struct shca_class shca_psv_class;
shca_handler_fn shca_create_psv;
struct shca_psv *shca_psv_get(const struct shca_obj *pd, u32 number, struct shca_why *why);
enum shca_syndrome shca_signature_load(struct shca_signature *signature,
				       const struct mlx5_bsf *bsf, struct shca_why *why);
u64 shca_signature_wire_length(const struct shca_signature *signature);

/* signature_walk.c */
enum shca_syndrome shca_signature_walk(const struct shca_mkey *mkey, const struct shca_span *span,
				       const struct shca_access *access,
				       struct shca_visitor *visitor, struct shca_why *why);

#endif /* SHCA_SIGNATURE_H */
