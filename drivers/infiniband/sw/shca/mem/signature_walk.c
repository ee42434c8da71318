// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Accessing memory through a signature key. Data goes through the key's KLM list, and signature
 * fields are generated or checked at the block boundaries.
 */
#include "mem/signature.h"

/**
 * struct walk - the parameters of one access through a signature key
 * @klms: the key's KLM list
 * @signature: the key's block signature settings
 * @access: the access
 * @visitor: called for each piece of the wire domain, whether data or signature field
 * @why: receives the reason for a failure
 */
struct walk {
	const struct shca_klm_list *klms;
	const struct shca_signature *signature;
	const struct shca_access *access;
	struct shca_visitor *visitor;
	struct shca_why *why;
};

/* Reads a range of the memory domain through @visitor, even if the access is a write. */
static enum shca_syndrome read_memory(const struct walk *walk, u64 offset, u32 length,
				      struct shca_visitor *visitor)
{
	struct shca_access reading = *walk->access;

	reading.flag = shca_access_is_remote(&reading) ? SHCA_REMOTE_READ : SHCA_LOCAL_READ;
	return shca_klm_walk(walk->klms, offset, length, &reading, visitor, walk->why);
}

/* Limits @length so that the data at offset @data ends at or before the next field of @domain. */
static u32 run_length(const struct shca_domain *domain, u64 data, u32 length)
{
	return domain->field ? min_t(u32, length, domain->block - data % domain->block) : length;
}

struct checksum {
	struct shca_visitor visitor;
	struct shca_guard guard;
};

static void sum_piece(struct shca_visitor *visitor, const struct shca_span *piece)
{
	struct checksum *checksum = container_of(visitor, struct checksum, visitor);
	struct shca_cursor from = { .span = piece };
	u8 bytes[128];
	struct shca_span chunk = { .bytes = bytes };
	u32 left;

	for (left = piece->length; left; left -= chunk.length) {
		chunk.length = min_t(u32, left, sizeof(bytes));
		shca_copy(&chunk, &from, false);
		shca_guard_add(&checksum->guard, bytes, chunk.length);
	}
}

/* Computes the correct signature field for block @index of @domain from the data in memory. */
static enum shca_syndrome compute(const struct walk *walk, const struct shca_domain *domain,
				  u64 index, u64 *field)
{
	struct shca_psv *psv = shca_psv_get(walk->access->pd, domain->psv, walk->why);
	const struct shca_domain *memory = &walk->signature->memory;
	u64 start, data = index * domain->block;
	struct checksum checksum = { { sum_piece } };
	u32 left, length;

	if (!psv)
		return walk->why->syndrome;
	start = READ_ONCE(psv->start);
	shca_obj_put(&psv->obj);

	checksum.guard = shca_guard_begin(domain->type, index ? domain->seed : start);
	for (left = domain->block; left; left -= length, data += length) {
		length = run_length(memory, data, left);
		if (read_memory(walk, shca_domain_offset(memory, data), length, &checksum.visitor))
			return walk->why->syndrome;
	}

	*field = shca_guard_end(&checksum.guard);
	if (shca_is_dif(domain->type))
		*field |= (start & SHCA_DIF_APPTAG) |
			  lower_32_bits(start + (domain->counts_blocks ? index : 0));
	return 0;
}

static u64 memory_field_offset(const struct walk *walk, u64 index)
{
	const struct shca_domain *memory = &walk->signature->memory;

	return index * (memory->block + memory->field) + memory->block;
}

static enum shca_syndrome load_field(const struct walk *walk, u64 index, u64 *field)
{
	__be64 bytes = 0;
	struct shca_reader reader = { { shca_read_piece }, &bytes };

	if (read_memory(walk, memory_field_offset(walk, index), walk->signature->memory.field,
			&reader.visitor))
		return walk->why->syndrome;

	*field = be64_to_cpu(bytes);
	return 0;
}

static enum shca_syndrome store_field(const struct walk *walk, u64 index, u64 field)
{
	__be64 bytes = cpu_to_be64(field);
	const struct shca_span span = { .bytes = &bytes, .length = walk->signature->memory.field };
	struct shca_cursor from = { .span = &span };
	struct shca_writer writer = { { shca_write_piece }, &from, span.length };

	return shca_klm_walk(walk->klms, memory_field_offset(walk, index), span.length,
			     walk->access, &writer.visitor, walk->why);
}

static u16 faults_of(const struct shca_domain *domain, u64 wrong)
{
	if (!shca_is_dif(domain->type))
		return SHCA_SIG_BAD_GUARD;
	return (wrong & SHCA_DIF_GUARD ? SHCA_SIG_BAD_GUARD : 0) |
	       (wrong & SHCA_DIF_APPTAG ? SHCA_SIG_BAD_APPTAG : 0) |
	       (wrong & SHCA_DIF_REFTAG ? SHCA_SIG_BAD_REFTAG : 0);
}

static noinline_for_stack void announce(const struct walk *walk, const struct shca_domain *domain,
					u64 index, u64 found, u64 computed, u64 wrong)
{
	bool in_memory = domain == &walk->signature->memory;
	const struct shca_access *access = walk->access;
	union {
		struct mlx5_sig_err_cqe error;
		struct mlx5_cqe64 entry;
	} cqe = { .error = {
		.expected_trans_sig = cpu_to_be32(upper_32_bits(found)),
		.expected_reftag = cpu_to_be32(found),
		.actual_trans_sig = cpu_to_be32(upper_32_bits(computed)),
		.actual_reftag = cpu_to_be32(computed),
		.syndrome = cpu_to_be16(faults_of(domain, wrong)),
		/* The signature type (0 for block signatures), then the domain */
		.rsvd22 = { 0, in_memory },
		.mkey = cpu_to_be32(access->key),
		.err_offset = cpu_to_be64(shca_domain_offset(&walk->signature->wire,
							     index * domain->block)),
		.qpn = cpu_to_be32(access->by->qp->id),
		.op_own = MLX5_CQE_SIG_ERR << 4,
	} };

	shca_obj_report(access->by->qp, SHCA_SYND_BAD_SIGNATURE,
			"qp 0x%x: %s finds %0*llx after block %llu of key 0x%x %s, in place of %0*llx",
			access->by->qp->id, access->what, 2 * domain->field,
			found >> (64 - BITS_PER_BYTE * domain->field), index, access->key,
			in_memory ? "in memory" : "on the wire", 2 * domain->field,
			computed >> (64 - BITS_PER_BYTE * domain->field));
	access->by->push_cqe(access->by, &cqe.entry);
}

/*
 * Compares the signature field @found with @computed. Only the first error is reported, until the
 * PSV is set again.
 *
 * If a field is split between two bursts, @unseen marks the bits that have not arrived. Those bits
 * might complete the escape value, so they are assumed to be set until they arrive.
 */
static enum shca_syndrome check(const struct walk *walk, const struct shca_domain *domain,
				u64 index, u64 found, u64 computed, u64 unseen)
{
	u64 wrong = (found ^ computed) & walk->signature->checked;
	struct shca_psv *psv;

	if (domain->escape && ((found | unseen) & domain->escape) == domain->escape)
		return 0;
	if (!wrong)
		return 0;

	psv = shca_psv_get(walk->access->pd, domain->psv, walk->why);
	if (!psv)
		return walk->why->syndrome;
	if (!atomic_xchg(&psv->has_failed, true))
		announce(walk, domain, index, found, computed, wrong);
	shca_obj_put(&psv->obj);

	walk->access->by->has_sig_error = true;
	return 0;
}

/*
 * Called when the access has transferred the last byte of block @index in the memory domain. A
 * write stores the block's signature field, and a read checks it.
 */
static enum shca_syndrome finish_memory_block(const struct walk *walk, u64 index)
{
	const struct shca_domain *memory = &walk->signature->memory;
	u64 found, computed;

	if (compute(walk, memory, index, &computed))
		return walk->why->syndrome;
	if (shca_access_writes(walk->access))
		return store_field(walk, index, computed);
	return load_field(walk, index, &found) ?: check(walk, memory, index, found, computed, 0);
}

/* Transfers @length data bytes at offset @data. They must lie within one block of each domain. */
static enum shca_syndrome pass_data(const struct walk *walk, u64 data, u32 length)
{
	const struct shca_domain *memory = &walk->signature->memory;

	if (shca_klm_walk(walk->klms, shca_domain_offset(memory, data), length, walk->access,
			  walk->visitor, walk->why))
		return walk->why->syndrome;
	if (!memory->field || (data + length) % memory->block)
		return 0;
	return finish_memory_block(walk, data / memory->block);
}

/* The bits of a signature field that hold its bytes from @start up to, but not including, @end */
static u64 bits_of(u32 start, u32 end)
{
	return GENMASK_ULL(63 - BITS_PER_BYTE * start, 64 - BITS_PER_BYTE * end);
}

static u64 blend(u64 own, u64 other, u64 bits)
{
	return (own & ~bits) | (other & bits);
}

/*
 * Checks the bytes @start to @end of a field that has arrived on the wire. If the latest access of
 * the same QP has brought the bytes before them, those are checked again together with them.
 */
static enum shca_syndrome check_arrived(const struct walk *walk, u64 index, u32 start, u32 end,
					u64 found, u64 computed)
{
	struct shca_split_field *split = &walk->access->by->split_field;
	const struct shca_domain *wire = &walk->signature->wire;
	u64 offset = index * (wire->block + wire->field) + wire->block;

	if (start && split->key == walk->access->key && split->end == offset + start) {
		found = blend(found, split->bytes, bits_of(0, start));
		start = 0;
	}
	*split = (struct shca_split_field) { found, offset + end, walk->access->key };
	return check(walk, wire, index, found, computed, ~bits_of(start, end));
}

/*
 * Transfers @length bytes of the signature field that follows block @index on the wire, beginning
 * at byte @start of the field. A read generates the bytes, and a write checks them.
 */
static enum shca_syndrome pass_field(const struct walk *walk, u64 index, u32 start, u32 length)
{
	u64 computed, stored = 0, copied = walk->signature->copied & bits_of(start, start + length);
	const struct shca_domain *wire = &walk->signature->wire;
	__be64 bytes;
	const struct shca_span piece = { .bytes = (void *)&bytes + start, .length = length };

	if (compute(walk, wire, index, &computed) || (copied && load_field(walk, index, &stored)))
		return walk->why->syndrome;

	bytes = cpu_to_be64(blend(computed, stored, copied));
	walk->visitor->visit(walk->visitor, &piece);
	if (!shca_access_writes(walk->access))
		return 0;

	if (copied && store_field(walk, index, blend(stored, be64_to_cpu(bytes), copied)))
		return walk->why->syndrome;
	return check_arrived(walk, index, start, start + length, be64_to_cpu(bytes), computed);
}

/*
 * Implements shca_span_walk() for a span of the signature key @mkey. A wrong signature is reported
 * in a separate CQE, and does not fail the access.
 */
enum shca_syndrome shca_signature_walk(const struct shca_mkey *mkey, const struct shca_span *span,
				       const struct shca_access *access,
				       struct shca_visitor *visitor, struct shca_why *why)
{
	const struct walk walk = { mkey->klms, mkey->signature, access, visitor, why };
	const struct shca_domain *wire = &mkey->signature->wire;
	u32 step = wire->block + wire->field, done, length;
	enum shca_syndrome syndrome = 0;

	for (done = 0; done < span->length && !syndrome; done += length) {
		u64 offset = span->offset + done;
		u64 index = wire->field ? offset / step : 0;
		u64 data = offset - index * wire->field, within = offset - index * step;

		length = span->length - done;
		if (wire->field && within >= wire->block) {
			length = min_t(u32, length, step - within);
			syndrome = pass_field(&walk, index, within - wire->block, length);
		} else {
			length = run_length(&mkey->signature->memory, data,
					    run_length(wire, data, length));
			syndrome = pass_data(&walk, data, length);
		}
	}
	return syndrome;
}
