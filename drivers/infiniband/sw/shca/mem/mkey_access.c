// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Accessing memory through a key. Only shca_mkey_resolve() translates a key into memory. The other
 * functions read, write or walk the span that it returns.
 */
#include <linux/mm.h>
#include <linux/swab.h>

#include "mem/key_history.h"
#include "mem/signature.h"

const char * const shca_access_names[] = {
	[SHCA_LOCAL_READ]	= "local read access",
	[SHCA_LOCAL_WRITE]	= "IBV_ACCESS_LOCAL_WRITE",
	[SHCA_REMOTE_READ]	= "IBV_ACCESS_REMOTE_READ",
	[SHCA_REMOTE_WRITE]	= "IBV_ACCESS_REMOTE_WRITE",
	[SHCA_REMOTE_ATOMIC]	= "IBV_ACCESS_REMOTE_ATOMIC",
};

/* A span of the null key points to this placeholder, which has no pages. */
static const struct shca_mem null_mem = { .length = U64_MAX };

/*
 * Records why @access fails, and returns the syndrome. @local is an lkey syndrome. The rkey
 * syndromes are in the same order, and a remote access gets the one that corresponds to @local.
 */
__printf(4, 5) __cold
static enum shca_syndrome deny(const struct shca_access *access, struct shca_why *why,
			       enum shca_syndrome local, const char *fmt, ...)
{
	bool remote = shca_access_is_remote(access);
	char place[sizeof(" at 0xffffffffffffffff")] = "";
	const char *role = remote ? "rkey" : "lkey";
	va_list args;
	struct va_format fault = { .fmt = fmt, .va = &args };

	/* A kernel consumer's address can be a kernel pointer, so it is not printed. */
	if (access->pd->uid)
		snprintf(place, sizeof(place), " at 0x%llx", access->address);

	va_start(args, fmt);
	shca_blame(why, remote ? local - SHCA_SYND_LKEY_UNKNOWN + SHCA_SYND_RKEY_UNKNOWN : local,
		   "%s of %u bytes%s %pV %s 0x%x", access->what, access->length, place, &fault,
		   access->depth ? "underlying key" : role, access->key);
	va_end(args);
	return why->syndrome;
}

static __cold noinline enum shca_syndrome
deny_unknown(const struct shca_access *access, struct shca_why *why)
{
	deny(access, why, SHCA_SYND_LKEY_UNKNOWN, "names the unknown");
	return shca_explain_key(access->pd, access->key, why);
}

static __cold noinline enum shca_syndrome
deny_pd(const struct shca_region *region, const struct shca_access *access, struct shca_why *why)
{
	deny(access, why, SHCA_SYND_LKEY_PD, "runs in pd 0x%x, not in pd 0x%x of", access->pd->id,
	     region->pd->id);
	return shca_append(why, "; register the MR in the QP's protection domain");
}

static __cold noinline enum shca_syndrome
deny_qp(const struct shca_region *region, const struct shca_access *access, struct shca_why *why)
{
	deny(access, why, SHCA_SYND_LKEY_PD, "does not run on qp 0x%x, which has", region->qpn);
	return shca_append(why, "; a type 2 window works only on the QP that bound it");
}

static __cold noinline enum shca_syndrome
deny_flag(enum shca_access_flag flag, const struct shca_access *access, struct shca_why *why)
{
	deny(access, why, SHCA_SYND_LKEY_RIGHTS, "needs %s on", shca_access_names[flag]);
	return shca_append(why, "; add that flag when registering or binding the key");
}

static inline enum shca_syndrome check_owner(const struct shca_region *region,
					     const struct shca_access *access, struct shca_why *why)
{
	enum shca_access_flag flag = access->flag;

	/* Only the outermost key needs remote access flags. Underlying keys need local flags. */
	if (access->depth)
		flag = shca_access_writes(access) ? SHCA_LOCAL_WRITE : SHCA_LOCAL_READ;

	if (region->key != access->key || region->is_free)
		return deny_unknown(access, why);
	if (region->pd != access->pd &&
	    shca_is_other_user(&access->pd->subject, &region->pd->subject))
		return deny_unknown(access, why);
	if (region->pd != access->pd)
		return deny_pd(region, access, why);
	if (region->qpn != SHCA_ANY_QP && region->qpn != access->by->qp->id)
		return deny_qp(region, access, why);
	if (!(region->access_flags & BIT(flag)))
		return deny_flag(flag, access, why);
	return 0;
}

/*
 * Returns the DMA address of the first byte of a fast-registration MR. If the kernel consumer has
 * replaced the iova that the provider chose, returns the consumer's iova instead.
 */
static u64 dma_address_of(const struct shca_mkey *mkey)
{
	const struct shca_region *region = &mkey->region;

	if (mkey->pages && region->iova == region->mem.start)
		return (uintptr_t)shca_mem_at(&region->mem, 0);
	if (mkey->klms && !region->iova)
		return mkey->klms->entries[0].address;
	return region->iova;
}

/*
 * Returns the address of the key's first byte, in the address space that @access uses.
 *
 * The provider reduces the iova of a fast-registration MR to an offset in a page, to keep kernel
 * pointers off the wire. SMC and SRP ignore that iova and advertise the DMA address, so both
 * addresses are accepted.
 */
static u64 start_of(const struct shca_mkey *mkey, const struct shca_access *access)
{
	u64 dma_address;

	if (likely(mkey->obj.uid) || !mkey->is_mutable)
		return mkey->region.iova;

	dma_address = dma_address_of(mkey);
	return access->address - dma_address < mkey->region.mem.length ? dma_address :
									 mkey->region.iova;
}

static __cold noinline enum shca_syndrome
deny_range(const struct shca_region *region, u64 start, const struct shca_access *access,
	   struct shca_why *why)
{
	u64 offset = access->address - start;

	/* The distance from the region could reveal a kernel pointer, so it is not printed. */
	if (!access->pd->uid && offset > region->mem.length)
		return deny(access, why, SHCA_SYND_LKEY_BOUNDS, "is not within");
	if (access->address < start)
		deny(access, why, SHCA_SYND_LKEY_BOUNDS, "starts %llu bytes before", -offset);
	else
		deny(access, why, SHCA_SYND_LKEY_BOUNDS, "ends %llu bytes past",
		     offset - region->mem.length + access->length);
	if (!access->pd->uid)
		return why->syndrome;

	shca_append(why, ", which covers %llu bytes at 0x%llx", region->mem.length, start);
	if (access->address < start && access->address < region->mem.length)
		return shca_append(why, "; give an address, not an offset into the MR");
	if (swab64(access->address) - start < region->mem.length)
		return shca_append(why, "; the address has its bytes swapped");
	return why->syndrome;
}

static enum shca_syndrome check_bounds(const struct shca_region *region, u64 start,
				       const struct shca_access *access, struct shca_why *why)
{
	u64 offset = access->address - start;

	if (access->address >= start && shca_mem_holds(&region->mem, offset, access->length))
		return 0;
	return deny_range(region, start, access, why);
}

/*
 * Keeps the key from changing until end_access(). A key that is free or is being changed is
 * reported as unknown.
 */
static enum shca_syndrome begin_access(struct shca_mkey *mkey, const struct shca_access *access,
				       struct shca_why *why)
{
	/* An access from another PD must not delay a change, so refuse it before counting it. */
	if (mkey->region.pd != access->pd)
		return check_owner(&mkey->region, access, why);
	if (mkey->is_mutable && !atomic_inc_unless_negative(&mkey->accesses))
		return deny_unknown(access, why);
	return 0;
}

static __always_inline void end_access(struct shca_mkey *mkey)
{
	/* Pairs with the atomic_cmpxchg() in close_key(). */
	if (mkey->is_mutable)
		atomic_dec_return_release(&mkey->accesses);
	shca_obj_put(&mkey->obj);
}

static enum shca_syndrome resolve_null(const struct shca_access *access, struct shca_span *span,
				       struct shca_why *why)
{
	if (access->key != SHCA_NULL_KEY || (shca_access_is_remote(access) && !access->depth))
		return deny_unknown(access, why);
	/* An atomic would return data that other QPs have written to the shared discard page. */
	if (access->flag == SHCA_REMOTE_ATOMIC)
		return deny(access, why, SHCA_SYND_LKEY_RIGHTS, "cannot work on the null");

	*span = (struct shca_span) { .mem = &null_mem, .length = access->length };
	return 0;
}

/**
 * shca_mkey_resolve() - check an access, and translate its key, address and length into a span
 * @access: the access
 * @span: receives the memory, which stays registered until shca_span_release()
 * @why: receives the reason for a failure
 *
 * A protection domain belongs to one context, so the PD check also verifies the key's owner.
 *
 * Return: 0, or the syndrome of the failure.
 */
enum shca_syndrome shca_mkey_resolve(const struct shca_access *access, struct shca_span *span,
				     struct shca_why *why)
{
	struct shca_mkey *mkey = shca_mkey_get(access->pd->hca, access->key);
	u64 start;

	if (!mkey)
		return resolve_null(access, span, why);
	if (begin_access(mkey, access, why)) {
		shca_obj_put(&mkey->obj);
		return why->syndrome;
	}

	start = start_of(mkey, access);
	if (check_owner(&mkey->region, access, why) ||
	    check_bounds(&mkey->region, start, access, why)) {
		end_access(mkey);
		return why->syndrome;
	}

	span->mem = &mkey->region.mem;
	span->offset = access->address - start;
	span->length = access->length;
	if (unlikely(mkey->region.mapping))
		shca_begin_checked_access(access, span);
	return 0;
}

void __shca_span_release(const struct shca_span *span)
{
	if (span->mem == &null_mem)
		return;

	if (unlikely(shca_span_key(span)->region.mapping))
		shca_end_checked_access(span);
	end_access(shca_span_key(span));
}

/* Reads from the null key return zeros, and writes to it are discarded. */
static void walk_nowhere(u32 length, const struct shca_access *access, struct shca_visitor *visitor)
{
	static u8 drain[PAGE_SIZE];
	void *zeros = page_address(ZERO_PAGE(0));
	struct shca_span piece = { .bytes = shca_access_writes(access) ? drain : zeros };

	for (; length; length -= piece.length) {
		piece.length = min_t(u32, length, PAGE_SIZE);
		visitor->visit(visitor, &piece);
	}
}

static void walk_repeats(const struct shca_mem *repeated, const struct shca_span *span,
			 struct shca_visitor *visitor)
{
	struct shca_span piece = { .mem = repeated, .offset = span->offset % repeated->length };
	u32 left;

	for (left = span->length; left; left -= piece.length, piece.offset = 0) {
		piece.length = min_t(u64, left, repeated->length - piece.offset);
		visitor->visit(visitor, &piece);
	}
}

/* Tells a check if @access has failed because the key beneath it, in @inner, no longer exists. */
static __cold enum shca_syndrome note_lost_key(const struct shca_access *access,
					       const struct shca_access *inner,
					       const struct shca_why *why)
{
	const struct shca_request request = {
		access->what, .address = access->address, .length = access->length
	};
	struct shca_obj *qp = access->by->qp;

	if (why->syndrome == SHCA_SYND_LKEY_UNKNOWN || why->syndrome == SHCA_SYND_RKEY_UNKNOWN)
		shca_report_misuse(&qp->hca->log, &qp->subject, SHCA_SYND_KEY_IN_USE, &request,
				   "qp 0x%x: %s of %u bytes at 0x%llx uses key 0x%x, whose underlying key 0x%x is gone",
				   qp->id, access->what, access->length, access->address,
				   access->key, inner->key);
	return why->syndrome;
}

/*
 * Visits @length bytes at @offset in @klms, which is the KLM list of the key that @access names.
 * Each underlying key is resolved and then walked with shca_span_walk().
 */
enum shca_syndrome shca_klm_walk(const struct shca_klm_list *klms, u64 offset, u32 length,
				 const struct shca_access *access, struct shca_visitor *visitor,
				 struct shca_why *why)
{
	struct shca_access inner = *access;
	u32 done;

	if (++inner.depth == SHCA_MAX_KEY_DEPTH)
		return deny(access, why, SHCA_SYND_LKEY_UNKNOWN,
			    "needs more than %u keys, and ends at", SHCA_MAX_KEY_DEPTH);

	for (done = 0; done < length; done += inner.length) {
		struct shca_klm_location at = shca_klm_find(klms, offset + done);
		enum shca_syndrome syndrome;
		struct shca_span piece;

		inner.key = at.key;
		inner.address = at.address;
		inner.length = min_t(u64, at.length, length - done);
		if (shca_mkey_resolve(&inner, &piece, why))
			return note_lost_key(access, &inner, why);

		syndrome = shca_span_walk(&piece, &inner, visitor, why);
		shca_span_release(&piece);
		if (syndrome)
			return syndrome;
	}
	return 0;
}

static bool klms_allow_cqe_data(const struct shca_klm_list *klms, u64 offset,
				const struct shca_access *access, struct shca_why *why)
{
	struct shca_access inner = *access;
	u32 done;

	if (++inner.depth == SHCA_MAX_KEY_DEPTH)
		return false;

	for (done = 0; done < access->length; done += inner.length) {
		struct shca_klm_location at = shca_klm_find(klms, offset + done);

		inner.key = at.key;
		inner.address = at.address;
		inner.length = min_t(u64, at.length, access->length - done);
		if (!shca_mkey_allows_cqe_data(&inner, why))
			return false;
	}
	return true;
}

/*
 * Returns whether the data of @access may go to a CQE instead of to the key's memory. The access
 * must pass all checks of its keys. The null key, sparse keys and keys with block signatures need
 * the device to place the data. No memory is touched, so an on-demand key causes no page fault.
 *
 * This function recurses once for each indirect key, and may overwrite @why.
 */
bool shca_mkey_allows_cqe_data(const struct shca_access *access, struct shca_why *why)
{
	const struct shca_mkey *mkey;
	struct shca_span span;
	bool allows;

	if (shca_mkey_resolve(access, &span, why) || span.mem == &null_mem)
		return false;

	mkey = shca_span_key(&span);
	allows = shca_span_is_plain(&span) || mkey->backing;
	if (allows)
		shca_note_cqe_data(&span);
	if (!allows && mkey->klms && !shca_is_signed(mkey->signature))
		allows = klms_allow_cqe_data(mkey->klms, span.offset, access, why);
	shca_span_release(&span);
	return allows;
}

static void visit_page(void *context, void *page, u32 offset, u32 length)
{
	const struct shca_mem mem = shca_mem_of(&page, PAGE_SHIFT, PAGE_SIZE);
	struct shca_visitor *visitor = context;

	visitor->visit(visitor, &(struct shca_span) { &mem, .offset = offset, .length = length });
}

static enum shca_syndrome walk_backing(const struct shca_span *span,
				       const struct shca_access *access,
				       struct shca_visitor *visitor, struct shca_why *why)
{
	const struct shca_range range = { span->offset, span->length, shca_access_writes(access) };
	struct shca_backing *backing = shca_span_key(span)->backing;

	if (backing->ops->resolve(backing, &range, visit_page, visitor)) {
		if (range.writes)
			shca_note_backed_write(access);
		return 0;
	}
	if (!shca_request_pages(access->by->page_request(access->by), backing, &range)) {
		deny(access, why, SHCA_SYND_LKEY_RIGHTS, "finds no page mapped for %s in",
		     range.writes ? "writing" : "reading");
		return shca_append(why, "; keep on-demand memory mapped while it is in use");
	}
	return shca_blame(why, SHCA_SYND_PAGE_FAULT,
			  "%s of %u bytes at 0x%llx waits for a page of key 0x%x",
			  access->what, access->length, access->address, access->key);
}

static enum shca_syndrome walk_key(const struct shca_span *span, const struct shca_access *access,
				   struct shca_visitor *visitor, struct shca_why *why)
{
	const struct shca_mkey *mkey = shca_span_key(span);

	if (mkey->backing)
		return walk_backing(span, access, visitor, why);
	if (!shca_is_signed(mkey->signature))
		return shca_klm_walk(mkey->klms, span->offset, span->length, access, visitor, why);

	/*
	 * Atomics cannot use a signature key, and neither can another key. Accessing one byte can
	 * require the guard of a whole block, and nesting would multiply that work without a bound.
	 */
	if (access->depth || access->flag == SHCA_REMOTE_ATOMIC)
		return deny(access, why, SHCA_SYND_LKEY_RIGHTS, "cannot pass the signatures of");
	return shca_signature_walk(mkey, span, access, visitor, why);
}

/**
 * shca_span_walk() - visit the plain pieces of a span, in order
 * @span: the span, of at most SHCA_MAX_BURST bytes
 * @access: the access for which @span was resolved
 * @visitor: called for each piece
 * @why: receives the reason for a failure
 *
 * This function recurses once for each indirect key, so fewer than SHCA_MAX_KEY_DEPTH times.
 *
 * Return: 0, or the syndrome of the failure that stopped the walk.
 */
enum shca_syndrome shca_span_walk(const struct shca_span *span, const struct shca_access *access,
				  struct shca_visitor *visitor, struct shca_why *why)
{
	if (shca_span_is_plain(span))
		visitor->visit(visitor, span);
	else if (span->mem == &null_mem)
		walk_nowhere(span->length, access, visitor);
	else if (shca_span_key(span)->region.repeated.pages)
		walk_repeats(&shca_span_key(span)->region.repeated, span, visitor);
	else
		return walk_key(span, access, visitor, why);
	return 0;
}

static void ignore_piece(struct shca_visitor *visitor, const struct shca_span *piece)
{
}

/*
 * Asks for any pages that @access would find missing, without touching its memory. A wrong key is
 * left for the access itself to report.
 */
enum shca_syndrome shca_mkey_fault_in(const struct shca_access *access, struct shca_why *why)
{
	struct shca_visitor nobody = { ignore_piece };
	enum shca_syndrome syndrome = 0;
	struct shca_span span;

	if (shca_mkey_resolve(access, &span, why))
		return 0;

	if (span.mem != &null_mem && !shca_is_signed(shca_span_key(&span)->signature))
		syndrome = shca_span_walk(&span, access, &nobody, why);
	shca_span_release(&span);
	return syndrome;
}

/* The visitor callback of a struct shca_reader */
void shca_read_piece(struct shca_visitor *visitor, const struct shca_span *piece)
{
	struct shca_reader *reader = container_of(visitor, struct shca_reader, visitor);
	const struct shca_span to = { .bytes = reader->to, .length = piece->length };
	struct shca_cursor from = { .span = piece };

	shca_copy(&to, &from, false);
	reader->to += piece->length;
}

/* Copies a span of any kind to a kernel buffer. */
enum shca_syndrome shca_span_read(const struct shca_span *span, const struct shca_access *access,
				  void *to, struct shca_why *why)
{
	struct shca_reader reader = { { shca_read_piece }, to };

	return shca_span_walk(span, access, &reader.visitor, why);
}

enum shca_syndrome __shca_span_flatten(struct shca_span *span, const struct shca_access *access,
				       void *bounce, struct shca_why *why)
{
	enum shca_syndrome syndrome = shca_span_read(span, access, bounce, why);

	shca_span_release(span);
	span->mem = NULL;
	span->bytes = bounce;
	return syndrome;
}

/* The visitor callback of a struct shca_writer */
void shca_write_piece(struct shca_visitor *visitor, const struct shca_span *piece)
{
	struct shca_writer *writer = container_of(visitor, struct shca_writer, visitor);

	writer->left -= piece->length;
	shca_copy(piece, writer->from, writer->ends_message && !writer->left);
}

enum shca_syndrome __shca_span_write(const struct shca_span *span, const struct shca_access *access,
				     struct shca_cursor *from, bool ends_message,
				     struct shca_why *why)
{
	struct shca_writer writer = { { shca_write_piece }, from, span->length, ends_message };

	return shca_span_walk(span, access, &writer.visitor, why);
}
