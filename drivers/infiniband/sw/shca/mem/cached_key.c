// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Filling a cached key.
 */
#include "mem/cached_key.h"

/* Has shca_mkey_resolve() check an access, and returns whether the access's key is now cached. */
bool shca_cache_key(struct shca_cached_key *cached, __be32 key, enum shca_access_flag flag,
		    u64 address, u32 length)
{
	const struct shca_access access = {
		"access", cached->by, cached->pd, address, length, be32_to_cpu(key), flag
	};
	struct shca_why ignored __uninitialized;
	struct shca_mkey *mkey;
	struct shca_span span;
	bool may_cache;

	if (shca_mkey_resolve(&access, &span, &ignored))
		return false;

	/* A work request changes a key without a command, and a check must see every access. */
	mkey = shca_span_is_plain(&span) ? shca_span_key(&span) : NULL;
	may_cache = mkey && !mkey->is_mutable && !mkey->region.mapping;
	if (may_cache) {
		shca_obj_cache(&mkey->obj);
		cached->mem = mkey->region.mem;
		cached->iova = mkey->region.iova;
		cached->key = key;
		cached->access_flags = mkey->region.access_flags;
	}
	shca_span_release(&span);
	return may_cache;
}
