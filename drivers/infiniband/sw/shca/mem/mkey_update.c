// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Changes to keys on the data path: UMR WQEs, and sends with invalidate.
 */
#include "mem/key_history.h"
#include "mem/signature.h"

/*
 * The mkey_mask bits that a UMR may set. Some have no effect, because these keys have no relaxed
 * ordering, and signature errors are always reported.
 */
#define KNOWN_FIELDS	(MLX5_MKEY_MASK_LEN | MLX5_MKEY_MASK_PAGE_SIZE | \
			 MLX5_MKEY_MASK_START_ADDR | MLX5_MKEY_MASK_EN_RINVAL | \
			 MLX5_MKEY_MASK_KEY | MLX5_MKEY_MASK_QPN | SHCA_MKEY_MASK_ACCESS | \
			 MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_SMALL_FENCE | \
			 MLX5_MKEY_MASK_BSF_EN | MLX5_MKEY_MASK_EN_SIGERR | \
			 MLX5_MKEY_MASK_RELAXED_ORDERING_WRITE | \
			 MLX5_MKEY_MASK_RELAXED_ORDERING_READ)

#define refuse(why, ...) shca_blame(why, SHCA_SYND_LKEY_UPDATE, __VA_ARGS__)

/*
 * Blocks new accesses to the key, and returns 0. If an access is in flight, changes nothing and
 * returns SHCA_SYND_KEY_BUSY, and the caller must try again later.
 */
static enum shca_syndrome close_key(struct shca_mkey *mkey, struct shca_why *why)
{
	lockdep_assert_held(&mkey->lock);

	if (atomic_cmpxchg(&mkey->accesses, 0, SHCA_KEY_CLOSED) > 0)
		return shca_blame(why, SHCA_SYND_KEY_BUSY, "key 0x%x is being accessed",
				  mkey->region.key);
	return 0;
}

static enum shca_syndrome refuse_unknown(const struct shca_obj *pd, u32 key, struct shca_why *why)
{
	return shca_blame(why, SHCA_SYND_LKEY_FIXED,
			  "pd 0x%x has no key 0x%x; bind or invalidate a key on a QP of its own protection domain",
			  pd->id, key);
}

static bool is_bound_elsewhere(const struct shca_region *region, u32 qpn)
{
	return region->qpn != SHCA_ANY_QP && region->qpn != qpn;
}

static enum shca_syndrome check_state(const struct shca_mkey *mkey, u32 qpn,
				      const struct shca_key_change *change, struct shca_why *why)
{
	const struct shca_region *region = &mkey->region;

	/* A registration sets a new key byte, but an invalidation must name the current byte. */
	if (!mkey->obj.uid && !(change->mask & MLX5_MKEY_MASK_KEY) && change->key != region->key)
		return refuse(why, "key 0x%x cannot be invalidated as 0x%x", region->key,
			      change->key);
	if (change->mask & ~KNOWN_FIELDS)
		return refuse(why, "mkey_mask 0x%llx has fields that cannot be changed",
			      change->mask);
	if (change->flags & SHCA_UMR_CHECK_FREE && !region->is_free)
		return refuse(why, "key 0x%x is still bound; post IBV_WR_LOCAL_INV for it first",
			      region->key);
	if (change->flags & SHCA_UMR_CHECK_QPN && is_bound_elsewhere(region, qpn))
		return refuse(why, "key 0x%x is bound to qp 0x%x; invalidate it on that QP",
			      region->key, region->qpn);
	return 0;
}

static void take_fields(struct shca_region *region, const struct shca_key_change *change)
{
	/* The access bits of the mask are in the order of enum shca_access_flag. */
	u8 access_flags = FIELD_GET(SHCA_MKEY_MASK_ACCESS, change->mask);
	const void *mkc = change->context;

	region->access_flags = (region->access_flags & ~access_flags) |
			       (shca_mkc_access_flags(mkc) & access_flags);
	if (change->mask & MLX5_MKEY_MASK_LEN)
		region->mem.length = MLX5_GET64(mkc, mkc, len);
	if (change->mask & MLX5_MKEY_MASK_START_ADDR)
		region->iova = MLX5_GET64(mkc, mkc, start_addr);
	if (change->mask & MLX5_MKEY_MASK_KEY)
		u32p_replace_bits(&region->key, MLX5_GET(mkc, mkc, mkey_7_0), SHCA_KEY_TAG);
	if (change->mask & MLX5_MKEY_MASK_QPN)
		region->qpn = MLX5_GET(mkc, mkc, qpn);
	if (change->mask & MLX5_MKEY_MASK_EN_RINVAL)
		region->peers_invalidate = MLX5_GET(mkc, mkc, en_rinval);
	if (change->mask & MLX5_MKEY_MASK_FREE)
		region->is_free = MLX5_GET(mkc, mkc, free);
}

/*
 * Points @region at the page list of a fast-registration MR, and computes how many bytes the new
 * pages map. Every registration must supply its own pages. Returns false if the page size or the
 * number of pages is too large.
 */
static bool measure_pages(struct shca_mkey *mkey, const struct shca_key_change *change,
			  struct shca_region *region, u64 *capacity)
{
	u8 shift = change->context->log2_page_size;
	u32 count = 2 * change->list.count;

	if (shift > MLX5_MAX_PAGE_SHIFT || count > mkey->max_entries)
		return false;

	region->mem.pages = mkey->pages;
	region->mem.page_mask = BIT_ULL(shift) - 1;
	region->mem.page_shift = shift;
	region->mem.start = region->iova & (BIT_ULL(shift) - 1);
	region->mem.writable = true;
	*capacity = count ? ((u64)count << shift) - region->mem.start : 0;
	return true;
}

/* Whether @change replaces only a part of the key's list */
static bool merges(const struct shca_mkey *mkey, const struct shca_key_change *change)
{
	return change->flags & MLX5_UMR_TRANSLATION_OFFSET_EN && change->list.count &&
	       mkey->klms && shca_klm_can_merge(mkey->klms, &change->list);
}

static bool measure(struct shca_mkey *mkey, const struct shca_key_change *change,
		    struct shca_region *region, u64 *capacity)
{
	if (merges(mkey, change))
		return shca_klm_measure_merged(mkey->klms, &change->list, change->first_entry,
					       mkey->max_entries, capacity);
	if (mkey->pages)
		return measure_pages(mkey, change, region, capacity);

	*capacity = mkey->klms->capacity;
	return !change->list.count || shca_klm_measure(&change->list, mkey->max_entries, capacity);
}

/*
 * Computes the key's new @signature settings, and sets the length of @region to the length in the
 * wire domain, which is the length that WQEs and packets see.
 */
static enum shca_syndrome sign(const struct shca_mkey *mkey, const struct shca_key_change *change,
			       struct shca_region *region, struct shca_signature *signature,
			       struct shca_why *why)
{
	bool sets_state = change->mask & MLX5_MKEY_MASK_BSF_EN;
	bool enables = sets_state && MLX5_GET(mkc, change->context, bsf_en);

	if (!mkey->signature)
		return change->bsf || enables ?
		       refuse(why, "key 0x%x was created without bsf_en", mkey->region.key) : 0;

	*signature = *mkey->signature;
	signature->memory_length = region->mem.length;
	if (sets_state)
		signature->is_enabled = enables;
	if (change->bsf && shca_signature_load(signature, change->bsf, why))
		return why->syndrome;

	region->mem.length = shca_signature_wire_length(signature);
	return 0;
}

/* Applies @change to the key. If the change is refused, the key stays as it was. */
static enum shca_syndrome update(struct shca_mkey *mkey, u32 qpn,
				 struct shca_key_change *change, struct shca_why *why)
{
	struct shca_region region = mkey->region;
	struct shca_signature signature;
	u64 capacity;

	if (check_state(mkey, qpn, change, why))
		return why->syndrome;

	if (mkey->signature)
		region.mem.length = mkey->signature->memory_length;
	take_fields(&region, change);
	change->list.fixed_size = mkey->fixed_size;
	if (change->first_entry && change->list.count && !merges(mkey, change))
		return refuse(why, "the pattern of key 0x%x can be replaced only as a whole",
			      mkey->region.key);
	if (!measure(mkey, change, &region, &capacity))
		return refuse(why, "the list does not fit the %u entries of key 0x%x",
			      mkey->max_entries, mkey->region.key);
	if (!region.is_free && region.mem.length > capacity)
		return refuse(why, "%llu bytes are more than the %llu in the list of key 0x%x",
			      region.mem.length, capacity, mkey->region.key);
	if (sign(mkey, change, &region, &signature, why) || close_key(mkey, why))
		return why->syndrome;

	mkey->region = region;
	if (mkey->signature)
		*mkey->signature = signature;
	if (mkey->pages && change->list.count)
		memcpy(mkey->pages, change->list.entries,
		       change->list.count * sizeof(*change->list.entries));
	else if (merges(mkey, change))
		shca_klm_merge(mkey->klms, &change->list, change->first_entry);
	else if (change->list.count)
		shca_klm_load(mkey->klms, &change->list, capacity);
	/* Allow accesses again. Pairs with the increment in begin_access(). */
	if (!region.is_free)
		atomic_set_release(&mkey->accesses, 0);
	return 0;
}

/*
 * Reserves the staging buffer of the key that @change names, for the list of @change. Returns the
 * key, which the caller must pass to shca_mkey_release_staging(), or NULL with the reason in @why.
 * After SHCA_SYND_KEY_BUSY the caller must try again later.
 */
struct shca_mkey *shca_mkey_claim_staging(const struct shca_obj *pd,
					  const struct shca_key_change *change,
					  struct shca_why *why)
{
	struct shca_mkey *mkey = shca_mkey_get(pd->hca, change->key);

	if (!mkey || READ_ONCE(mkey->region.pd) != pd)
		refuse_unknown(pd, change->key, why);
	else if (change->list.count > mkey->staging_entries)
		refuse(why, "the list does not fit the %u entries of key 0x%x", mkey->max_entries,
		       change->key);
	else if (atomic_xchg(&mkey->is_staging, 1))
		shca_blame(why, SHCA_SYND_KEY_BUSY, "key 0x%x is being changed", change->key);
	else
		return mkey;

	if (mkey)
		shca_obj_put(&mkey->obj);
	return NULL;
}

void shca_mkey_release_staging(struct shca_mkey *mkey)
{
	/* Pairs with the atomic_xchg() of the next claim, after which the buffer is overwritten. */
	atomic_set_release(&mkey->is_staging, 0);
	shca_obj_put(&mkey->obj);
}

/**
 * shca_mkey_update() - bind, configure, register or invalidate a key
 * @pd: the protection domain of the QP that runs the UMR WQE
 * @qpn: the number of the QP that runs the UMR WQE
 * @change: the change to apply
 * @why: receives the reason for a failure
 *
 * Only kernel consumers have fast-registration MRs, so a list from a user program is never
 * interpreted as page addresses.
 *
 * Return: 0 on success, SHCA_SYND_KEY_BUSY if an access is in flight and the caller must try again,
 * or the syndrome of the failure.
 */
enum shca_syndrome shca_mkey_update(const struct shca_obj *pd, u32 qpn,
				    struct shca_key_change *change, struct shca_why *why)
{
	struct shca_mkey *mkey = shca_mkey_get(pd->hca, change->key);
	enum shca_syndrome syndrome;

	if (!mkey)
		return refuse_unknown(pd, change->key, why);

	spin_lock(&mkey->lock);
	if (mkey->region.pd != pd)
		syndrome = refuse_unknown(pd, change->key, why);
	else if (!mkey->is_mutable)
		syndrome = shca_blame(why, SHCA_SYND_LKEY_FIXED,
				      "key 0x%x cannot be bound or invalidated; use a window from ibv_alloc_mw(), not an MR",
				      change->key);
	else
		syndrome = update(mkey, qpn, change, why);
	spin_unlock(&mkey->lock);

	shca_obj_put(&mkey->obj);
	return syndrome;
}

static enum shca_syndrome invalidate(struct shca_mkey *mkey, u32 qpn, struct shca_why *why)
{
	struct shca_region *region = &mkey->region;

	if (!mkey->is_mutable || !region->peers_invalidate)
		return shca_blame(why, SHCA_SYND_RKEY_FIXED,
				  "key 0x%x cannot be invalidated by a peer; IBV_WR_SEND_WITH_INV needs a type 2 window",
				  region->key);
	if (is_bound_elsewhere(region, qpn))
		return shca_blame(why, SHCA_SYND_RKEY_PD,
				  "key 0x%x is bound to qp 0x%x; send the invalidation to that QP",
				  region->key, region->qpn);
	if (close_key(mkey, why))
		return why->syndrome;

	region->is_free = true;
	region->qpn = SHCA_ANY_QP;
	return 0;
}

/*
 * Invalidates @key for a send with invalidate that has arrived on QP @qpn in @pd. Returns 0,
 * SHCA_SYND_KEY_BUSY if an access is in flight, or the syndrome of the failure.
 */
enum shca_syndrome shca_mkey_invalidate(const struct shca_obj *pd, u32 qpn, u32 key,
					struct shca_why *why)
{
	struct shca_mkey *mkey = shca_mkey_get(pd->hca, key);
	enum shca_syndrome syndrome = SHCA_SYND_RKEY_UNKNOWN;
	bool is_elsewhere = false;

	if (mkey) {
		spin_lock(&mkey->lock);
		if (mkey->region.pd == pd && mkey->region.key == key)
			syndrome = invalidate(mkey, qpn, why);
		else if (mkey->region.key == key)
			is_elsewhere = !shca_is_other_user(&pd->subject, &mkey->obj.subject);
		spin_unlock(&mkey->lock);
		shca_obj_put(&mkey->obj);
	}
	if (syndrome != SHCA_SYND_RKEY_UNKNOWN)
		return syndrome;

	shca_blame(why, syndrome, "pd 0x%x does not have invalidate_rkey 0x%x", pd->id, key);
	/* A key that exists is in another protection domain, which the text has said. */
	return is_elsewhere ? syndrome : shca_explain_key(pd, key, why);
}
