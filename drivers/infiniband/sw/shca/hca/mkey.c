// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory keys, and the one function that turns a key into memory.
 */
#include "hca/mkey.h"

/**
 * struct shca_mkey - a memory key; constant once it is published
 * @obj: the object, whose number is the key's index
 * @mem: the memory
 * @pd: its protection domain
 * @iova: the address by which work requests know the first byte
 * @key: the whole key
 * @rights: a bit for each enum shca_right
 */
struct shca_mkey {
	struct shca_obj obj;
	struct shca_mem mem;
	const struct shca_obj *pd;
	u64 iova;
	u32 key;
	u8 rights;
};

const struct shca_class shca_mkey_class = {
	.size = sizeof(struct shca_mkey),
	/* Key 0x100 ends a scatter list. */
	.first_id = 2,
	.log_max = 20,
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

enum shca_syndrome shca_create_mkey(struct shca_command *cmd)
{
	const void *mkc = MLX5_ADDR_OF(create_mkey_in, cmd->in, memory_key_mkey_entry);
	struct shca_mkey *mkey = container_of(cmd->obj, struct shca_mkey, obj);
	u64 length = MLX5_GET64(mkc, mkc, len);

	if (shca_check(cmd, cmd->in, create_rules) || shca_check(cmd, mkc, mkc_rules))
		return cmd->why.syndrome;

	mkey->pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(mkc, mkc, pd), "pd");
	if (!mkey->pd)
		return cmd->why.syndrome;

	mkey->iova = MLX5_GET64(mkc, mkc, start_addr);
	if (length && mkey->iova + length - 1 < mkey->iova)
		return shca_refuse(cmd, FIELD, "start_addr 0x%llx and len %llu wrap around",
				   mkey->iova, length);

	mkey->key = FIELD_PREP(SHCA_KEY_INDEX, mkey->obj.id) | MLX5_GET(mkc, mkc, mkey_7_0);
	mkey->rights = MLX5_GET(mkc, mkc, lr) << SHCA_LOCAL_READ |
		       MLX5_GET(mkc, mkc, lw) << SHCA_LOCAL_WRITE |
		       MLX5_GET(mkc, mkc, rr) << SHCA_REMOTE_READ |
		       MLX5_GET(mkc, mkc, rw) << SHCA_REMOTE_WRITE |
		       MLX5_GET(mkc, mkc, a) << SHCA_REMOTE_ATOMIC;

	return shca_use_memory(cmd, "mkey_umem_id", MLX5_GET(shca_mkey_in, cmd->in, umem_id),
			       MLX5_GET64(shca_mkey_in, cmd->in, umem_offset), length,
			       mkey->rights & WRITING_RIGHTS ? SHCA_FOR_WRITING : SHCA_FOR_READING,
			       &mkey->mem);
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
	va_list args;
	struct va_format fault = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	shca_blame(why, remote ? local - SHCA_SYND_LKEY_UNKNOWN + SHCA_SYND_RKEY_UNKNOWN : local,
		   "%s of %u bytes at 0x%llx %pV %s 0x%x", access->what, access->length,
		   access->address, &fault, remote ? "rkey" : "lkey", access->key);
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
	if (access->address < mkey->iova)
		return deny(access, why, SHCA_SYND_LKEY_BOUNDS, "starts %llu bytes before",
			    mkey->iova - access->address);

	offset = access->address - mkey->iova;
	if (!shca_mem_holds(&mkey->mem, offset, access->length))
		return deny(access, why, SHCA_SYND_LKEY_BOUNDS, "ends %llu bytes past",
			    offset - mkey->mem.length + access->length);
	return 0;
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
	struct shca_mkey *mkey;

	mkey = shca_obj_get(access->pd->hca, SHCA_OBJ_MKEY, FIELD_GET(SHCA_KEY_INDEX, access->key));
	if (check_access(mkey, access, why)) {
		if (mkey)
			shca_obj_put(&mkey->obj);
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
		shca_obj_put(&container_of(span->mem, struct shca_mkey, mem)->obj);
}
