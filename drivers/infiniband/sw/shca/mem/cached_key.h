/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Caching a key that has been resolved, so that the next access to it needs no lookup.
 */
#ifndef SHCA_CACHED_KEY_H
#define SHCA_CACHED_KEY_H

#include "mem/mkey.h"

/**
 * struct shca_cached_key - the direct key of the latest access in a series
 * @by: the requester or responder that makes the accesses
 * @pd: the protection domain that the keys must be in
 * @mem: the memory that the key maps
 * @iova: the address of the key's first byte
 * @key: the lkey or rkey
 * @access_flags: a bit for each enum shca_access_flag that the key allows; 0 if no key is cached
 *
 * The rules of core/cache.h apply.
 */
struct shca_cached_key {
	struct shca_accessor *by;
	const struct shca_obj *pd;
	struct shca_mem mem;
	u64 iova;
	__be32 key;
	u8 access_flags;
};

bool shca_cache_key(struct shca_cached_key *cached, __be32 key, enum shca_access_flag flag,
		    u64 address, u32 length);

/**
 * shca_resolve_cached() - check an access to a direct key, and translate it into a plain span
 * @cached: the key of the previous access; receives the key of this access
 * @key: the lkey or rkey
 * @flag: the access flag that the key must have
 * @address: the address of the first byte
 * @span: has the length of the access, and receives the memory. It is valid until the next access
 *	through @cached, and needs no release.
 *
 * Return: false if the access is not allowed, or if the key is of another kind.
 */
static __always_inline bool shca_resolve_cached(struct shca_cached_key *cached, __be32 key,
						enum shca_access_flag flag, u64 address,
						struct shca_span *span)
{
	if (unlikely(cached->key != key || !(cached->access_flags & BIT(flag))) &&
	    !shca_cache_key(cached, key, flag, address, span->length))
		return false;

	/*
	 * A key does not wrap around, so an address before its start gives an offset past its end.
	 */
	span->mem = &cached->mem;
	span->offset = address - cached->iova;
	return shca_mem_holds(span->mem, span->offset, span->length);
}

#endif /* SHCA_CACHED_KEY_H */
