// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory keys, and the one function that turns a key into memory.
 */
#include "hca/mkey.h"

/**
 * struct shca_mkey - a memory key
 * @obj: the object, whose number is the key's index
 * @mem: the memory
 * @pd: its protection domain
 * @iova: the address by which work requests know the first byte
 * @key: the whole key
 * @rights: a bit for each enum shca_right
 * @pages: of a fast key, room for the list that a work request gives it; else NULL
 * @max_pages: the size of that room
 * @accesses: of a fast key, the accesses in flight, plus INVALID while it is not valid
 *
 * A fast key changes only while it is invalid and has no access in flight. Any
 * other is constant once it is published.
 */
struct shca_mkey {
	struct shca_obj obj;
	struct shca_mem mem;
	const struct shca_obj *pd;
	u64 iova;
	u32 key;
	u8 rights;
	void **pages;
	u32 max_pages;
	atomic_t accesses;
};

#define INVALID	INT_MIN

static void mkey_teardown(struct shca_obj *obj)
{
	kfree(container_of(obj, struct shca_mkey, obj)->pages);
}

const struct shca_class shca_mkey_class = {
	.size = sizeof(struct shca_mkey),
	/* Key 0x100 ends a scatter list. */
	.first_id = 2,
	.log_max = 20,
	.teardown = mkey_teardown,
};

const char * const shca_right_names[] = {
	[SHCA_LOCAL_READ]	= "local read",
	[SHCA_LOCAL_WRITE]	= "local write",
	[SHCA_REMOTE_READ]	= "remote read",
	[SHCA_REMOTE_WRITE]	= "remote write",
	[SHCA_REMOTE_ATOMIC]	= "remote atomic",
};

#define WRITING_RIGHTS (BIT(SHCA_LOCAL_WRITE) | BIT(SHCA_REMOTE_WRITE) | BIT(SHCA_REMOTE_ATOMIC))

static const struct shca_rule create_rules[] = {
	SHCA_ABSENT(create_mkey_in, pg_access),
	{}
};

static const struct shca_rule mkc_rules[] = {
	SHCA_ABSENT(mkc, access_mode_4_2),
	SHCA_SUPPORTED(mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT),
	SHCA_RULE(mkc, access_mode_1_0, PHYSICAL, MLX5_MKC_ACCESS_MODE_MTT, U32_MAX),
	SHCA_ABSENT(mkc, free),
	SHCA_ABSENT(mkc, length64),
	SHCA_ABSENT(mkc, bsf_en),
	{}
};

static u8 rights_in(const void *mkc)
{
	return MLX5_GET(mkc, mkc, lr) << SHCA_LOCAL_READ |
	       MLX5_GET(mkc, mkc, lw) << SHCA_LOCAL_WRITE |
	       MLX5_GET(mkc, mkc, rr) << SHCA_REMOTE_READ |
	       MLX5_GET(mkc, mkc, rw) << SHCA_REMOTE_WRITE |
	       MLX5_GET(mkc, mkc, a) << SHCA_REMOTE_ATOMIC;
}

static enum shca_syndrome build_on_umem(struct shca_command *cmd, struct shca_mkey *mkey,
					const void *mkc)
{
	u64 length = MLX5_GET64(mkc, mkc, len);

	if (shca_check(cmd, cmd->in, create_rules) || shca_check(cmd, mkc, mkc_rules))
		return cmd->why.syndrome;

	mkey->iova = MLX5_GET64(mkc, mkc, start_addr);
	if (length && mkey->iova + length - 1 < mkey->iova)
		return shca_refuse(cmd, FIELD, "start_addr 0x%llx and len %llu wrap around",
				   mkey->iova, length);

	return shca_use_memory(cmd, "mkey_umem_id", MLX5_GET(shca_mkey_in, cmd->in, umem_id),
			       MLX5_GET64(shca_mkey_in, cmd->in, umem_offset), length,
			       mkey->rights & WRITING_RIGHTS ? SHCA_FOR_WRITING : SHCA_FOR_READING,
			       &mkey->mem);
}

/* A DMA address is a kernel pointer, so no peer may ever use this key. */
static enum shca_syndrome build_dma(struct shca_command *cmd, struct shca_mkey *mkey)
{
	/* All addresses, as two pages that are each where they claim to be */
	static void * const halves[] = { NULL, (void *)BIT(BITS_PER_LONG - 1) };

	if (mkey->rights >= BIT(SHCA_REMOTE_READ))
		return shca_refuse(cmd, PHYSICAL, "a DMA key can have no remote rights");

	mkey->mem = (struct shca_mem) {
		.pages = halves,
		.length = U64_MAX,
		.page_shift = BITS_PER_LONG - 1,
		.writable = true,
	};
	return 0;
}

static enum shca_syndrome build_fast(struct shca_command *cmd, struct shca_mkey *mkey,
				     const void *mkc)
{
	static const struct shca_rule rules[] = {
		SHCA_RANGE(mkc, translations_octword_size, 1, SHCA_MAX_FAST_PAGES / 2),
		{}
	};

	if (shca_check(cmd, mkc, rules))
		return cmd->why.syndrome;

	atomic_set(&mkey->accesses, INVALID);
	mkey->max_pages = 2 * MLX5_GET(mkc, mkc, translations_octword_size);
	mkey->pages = kcalloc(mkey->max_pages, sizeof(*mkey->pages), GFP_KERNEL);
	if (!mkey->pages)
		return shca_refuse(cmd, NO_MEMORY, "no memory for %u pages", mkey->max_pages);
	return 0;
}

enum shca_syndrome shca_create_mkey(struct shca_command *cmd)
{
	const void *mkc = MLX5_ADDR_OF(create_mkey_in, cmd->in, memory_key_mkey_entry);
	struct shca_mkey *mkey = container_of(cmd->obj, struct shca_mkey, obj);

	mkey->pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(mkc, mkc, pd), "pd");
	if (!mkey->pd)
		return cmd->why.syndrome;

	mkey->key = FIELD_PREP(SHCA_KEY_INDEX, mkey->obj.id) | MLX5_GET(mkc, mkc, mkey_7_0);
	mkey->rights = rights_in(mkc);

	/* Keys that take addresses are for the kernel's own protection domains. */
	if (!cmd->uid && MLX5_GET(mkc, mkc, access_mode_1_0) == MLX5_MKC_ACCESS_MODE_PA)
		return build_dma(cmd, mkey);
	if (!cmd->uid && MLX5_GET(mkc, mkc, free))
		return build_fast(cmd, mkey, mkc);
	return build_on_umem(cmd, mkey, mkc);
}

enum shca_syndrome shca_query_mkey(struct shca_command *cmd)
{
	void *mkc = MLX5_ADDR_OF(query_mkey_out, cmd->out, memory_key_mkey_entry);
	const struct shca_mkey *mkey = container_of(cmd->obj, struct shca_mkey, obj);

	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, mkc, pd, mkey->pd->id);
	MLX5_SET(mkc, mkc, mkey_7_0, mkey->key);
	MLX5_SET64(mkc, mkc, start_addr, mkey->iova);
	MLX5_SET64(mkc, mkc, len, mkey->mem.length);
	MLX5_SET(mkc, mkc, lr, mkey->rights >> SHCA_LOCAL_READ);
	MLX5_SET(mkc, mkc, lw, mkey->rights >> SHCA_LOCAL_WRITE);
	MLX5_SET(mkc, mkc, rr, mkey->rights >> SHCA_REMOTE_READ);
	MLX5_SET(mkc, mkc, rw, mkey->rights >> SHCA_REMOTE_WRITE);
	MLX5_SET(mkc, mkc, a, mkey->rights >> SHCA_REMOTE_ATOMIC);
	return 0;
}

/* Local and remote keys fail in the same ways, each with its own syndromes. */
__printf(4, 5) __cold
static enum shca_syndrome deny(const struct shca_access *access, struct shca_why *why,
			       enum shca_syndrome local, const char *fmt, ...)
{
	bool remote = access->right >= SHCA_REMOTE_READ;
	/* The kernel's local addresses are pointers. */
	u64 address = remote || access->pd->uid ? access->address : 0;
	va_list args;
	struct va_format fault = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	shca_blame(why, remote ? local - SHCA_SYND_LKEY_UNKNOWN + SHCA_SYND_RKEY_UNKNOWN : local,
		   "%s of %u bytes at 0x%llx %pV %s 0x%x", access->what, access->length,
		   address, &fault, remote ? "rkey" : "lkey", access->key);
	va_end(args);
	return why->syndrome;
}

static enum shca_syndrome check_access(const struct shca_mkey *mkey,
				       const struct shca_access *access, struct shca_why *why)
{
	u64 offset;

	if (!mkey || mkey->key != access->key)
		return deny(access, why, SHCA_SYND_LKEY_UNKNOWN, "names the unknown");
	if (mkey->pd != access->pd)
		return deny(access, why, SHCA_SYND_LKEY_PD, "runs in pd 0x%x, not in pd 0x%x of",
			    access->pd->id, mkey->pd->id);
	if (!(mkey->rights & BIT(access->right)))
		return deny(access, why, SHCA_SYND_LKEY_RIGHTS, "lacks %s access to",
			    shca_right_names[access->right]);
	if (!access->pd->uid && access->right < SHCA_REMOTE_READ &&
	    !shca_mem_holds(&mkey->mem, access->address - mkey->iova, access->length))
		return deny(access, why, SHCA_SYND_LKEY_BOUNDS, "is not within");
	if (access->address < mkey->iova)
		return deny(access, why, SHCA_SYND_LKEY_BOUNDS, "starts %llu bytes before",
			    mkey->iova - access->address);

	offset = access->address - mkey->iova;
	if (!shca_mem_holds(&mkey->mem, offset, access->length))
		return deny(access, why, SHCA_SYND_LKEY_BOUNDS, "ends %llu bytes past",
			    offset - mkey->mem.length + access->length);
	return 0;
}

static struct shca_mkey *get_key(const struct shca_obj *pd, u32 key)
{
	return shca_obj_get(pd->hca, SHCA_OBJ_MKEY, FIELD_GET(SHCA_KEY_INDEX, key));
}

/* Holds a key as it is until end_access(). An invalid one is as good as none. */
static struct shca_mkey *begin_access(const struct shca_obj *pd, u32 key)
{
	struct shca_mkey *mkey = get_key(pd, key);

	if (!mkey || !mkey->pages || atomic_inc_unless_negative(&mkey->accesses))
		return mkey;

	shca_obj_put(&mkey->obj);
	return NULL;
}

static void end_access(struct shca_mkey *mkey)
{
	/* Pairs with the invalidation that finds no access left. */
	if (mkey->pages)
		atomic_dec_return_release(&mkey->accesses);
	shca_obj_put(&mkey->obj);
}

/**
 * shca_mkey_resolve() - turn a key, an address and a length into memory
 * @access: what is wanted
 * @span: receives the memory, which stays registered until shca_span_release()
 * @why: receives the failure
 *
 * A protection domain belongs to one context, so checking it checks the owner.
 *
 * Return: 0, or the syndrome of the failure.
 */
enum shca_syndrome shca_mkey_resolve(const struct shca_access *access, struct shca_span *span,
				     struct shca_why *why)
{
	struct shca_mkey *mkey = begin_access(access->pd, access->key);

	if (check_access(mkey, access, why)) {
		if (mkey)
			end_access(mkey);
		return why->syndrome;
	}

	span->mem = &mkey->mem;
	span->offset = access->address - mkey->iova;
	span->length = access->length;
	return 0;
}

/* Does nothing for a span that is not in registered memory, or is zeroed. */
void shca_span_release(const struct shca_span *span)
{
	if (span->mem)
		end_access(container_of(span->mem, struct shca_mkey, mem));
}

/**
 * shca_mkey_invalidate() - end the validity of a fast key
 * @pd: the protection domain of the QP that asks
 * @key: the key; its owner need only get the index right
 * @is_remote: a peer asks
 * @why: receives the failure
 *
 * The engine cannot wait for accesses in flight, whose owners may need a lock
 * that it holds. No new one begins, so the caller tries again.
 *
 * Return: 0 once nothing touches the memory, SHCA_SYND_KEY_BUSY, or a failure.
 */
enum shca_syndrome shca_mkey_invalidate(const struct shca_obj *pd, u32 key, bool is_remote,
					struct shca_why *why)
{
	struct shca_mkey *mkey = get_key(pd, key);
	enum shca_syndrome syndrome = 0;

	if (!mkey || mkey->pd != pd || (is_remote && READ_ONCE(mkey->key) != key))
		syndrome = shca_blame(why,
				      is_remote ? SHCA_SYND_RKEY_UNKNOWN : SHCA_SYND_LKEY_UNKNOWN,
				      "pd 0x%x has no key 0x%x to invalidate", pd->id, key);
	else if (!mkey->pages)
		syndrome = shca_blame(why, is_remote ? SHCA_SYND_RKEY_FIXED : SHCA_SYND_LKEY_FIXED,
				      "key 0x%x cannot be invalidated", key);
	else if (atomic_fetch_or(INVALID, &mkey->accesses) & ~INVALID)
		syndrome = shca_blame(why, SHCA_SYND_KEY_BUSY, "key 0x%x is being accessed", key);

	if (mkey)
		shca_obj_put(&mkey->obj);
	return syndrome;
}

static enum shca_syndrome load(struct shca_mkey *mkey, u32 key, const struct mlx5_mkey_seg *seg,
			       const struct shca_span *list, struct shca_why *why)
{
	const struct shca_span room = { .bytes = mkey->pages, .length = list->length };
	u64 iova = be64_to_cpu(seg->start_addr), length = be64_to_cpu(seg->len);
	u32 count = list->length / sizeof(*mkey->pages);
	struct shca_cursor from = { .span = list };
	u8 shift = seg->log2_page_size;
	u64 start;

	if (shift > MLX5_MAX_PAGE_SHIFT || list->length > mkey->max_pages * sizeof(*mkey->pages))
		return shca_blame(why, SHCA_SYND_LKEY_BOUNDS, "key 0x%x has no room for %u pages",
				  key, count);

	start = iova & (BIT_ULL(shift) - 1);
	if (length > (u64)count << shift || start + length > (u64)count << shift)
		return shca_blame(why, SHCA_SYND_LKEY_BOUNDS,
				  "%llu bytes are more than the %u pages of key 0x%x",
				  length, count, key);

	shca_copy(&room, &from, false);
	mkey->mem = (struct shca_mem) { mkey->pages, start, length, shift, .writable = true };
	mkey->iova = iova;
	mkey->rights = rights_in(seg);
	WRITE_ONCE(mkey->key, key);
	/* Pairs with the first access. */
	atomic_set_release(&mkey->accesses, 0);
	return 0;
}

/* Gives a fast key that has just been invalidated its new tag, rights and @list of pages. */
enum shca_syndrome shca_mkey_register(const struct shca_obj *pd, u32 key,
				      const struct mlx5_mkey_seg *seg, const struct shca_span *list,
				      struct shca_why *why)
{
	struct shca_mkey *mkey = get_key(pd, key);
	enum shca_syndrome syndrome;

	if (!mkey)
		return shca_blame(why, SHCA_SYND_LKEY_UNKNOWN, "key 0x%x has been destroyed", key);

	syndrome = load(mkey, key, seg, list, why);
	shca_obj_put(&mkey->obj);
	return syndrome;
}
