// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The commands that prefetch the pages of an on-demand key, and that read its counters.
 */
#include "mem/mkey.h"

static enum shca_syndrome check_prefetch(struct shca_command *cmd, const struct shca_mkey *mkey,
					 const struct shca_range *range)
{
	u32 pdn = MLX5_GET(shca_in, cmd->in, id), key = MLX5_GET(shca_prefetch_in, cmd->in, lkey);

	/* A key with a backing does not change while a reference is held. */
	if (!mkey || mkey->obj.uid != cmd->uid || !mkey->backing || mkey->region.key != key)
		return shca_refuse(cmd, NO_OBJECT,
				   "lkey 0x%x is no MR of this context with IBV_ACCESS_ON_DEMAND",
				   key);
	if (mkey->region.pd->id != pdn)
		return shca_refuse(cmd, UID, "lkey 0x%x is in pd 0x%x, not in pd 0x%x", key,
				   mkey->region.pd->id, pdn);
	if (range->writes && !(mkey->region.access_flags & SHCA_WRITE_FLAGS))
		return shca_refuse(cmd, UMEM_READ_ONLY, "lkey 0x%x lacks IBV_ACCESS_LOCAL_WRITE",
				   key);
	if (!shca_mem_holds(&mkey->region.mem, range->offset, range->length))
		return shca_refuse(cmd, UMEM_RANGE, "%u bytes at 0x%llx are not within lkey 0x%x",
				   range->length, range->offset + mkey->region.iova, key);
	return 0;
}

/*
 * Runs SHCA_PREFETCH. A page fault can block for ever, so this holds neither the adapter's lock nor
 * the key while it waits.
 */
enum shca_syndrome shca_prefetch(struct shca_command *cmd)
{
	u32 key = MLX5_GET(shca_prefetch_in, cmd->in, lkey);
	u64 address = MLX5_GET64(shca_prefetch_in, cmd->in, address);
	u16 advice = MLX5_GET(shca_in, cmd->in, op_mod);
	struct shca_mkey *mkey = shca_mkey_get(cmd->hca, key);
	const struct shca_range range = {
		.offset = address - (mkey ? READ_ONCE(mkey->region.iova) : 0),
		.length = MLX5_GET(shca_prefetch_in, cmd->in, length),
		.writes = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE,
		.only_resident = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT,
	};
	struct shca_backing *backing = check_prefetch(cmd, mkey, &range) ? NULL : mkey->backing;
	int err = 0;

	if (backing)
		kref_get(&backing->holders);
	if (mkey)
		shca_obj_put(&mkey->obj);
	if (!backing)
		return cmd->why.syndrome;

	if (MLX5_GET(shca_prefetch_in, cmd->in, flush))
		err = shca_prefetch_now(backing, range);
	else if (range.length)
		err = shca_prefetch_later(backing, range);
	shca_backing_put(backing);

	if (err == -ENOMEM)
		return shca_refuse(cmd, NO_MEMORY, "no memory for the pages of lkey 0x%x", key);
	if (err)
		return shca_refuse(cmd, UMEM_RANGE, "%u bytes at 0x%llx are not all mapped for %s",
				   range.length, address, range.writes ? "writing" : "reading");
	return 0;
}

enum shca_syndrome shca_query_paging(struct shca_command *cmd)
{
	const struct shca_backing *backing = container_of(cmd->obj, struct shca_mkey, obj)->backing;
	u64 *counters = cmd->out + MLX5_ST_SZ_BYTES(shca_out);
	unsigned int i;

	for (i = 0; backing && i < SHCA_NUM_PAGING_COUNTERS; i++)
		counters[i] = atomic64_read(&backing->counters[i]);
	return 0;
}
