// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The commands that create, modify and query memory keys.
 */
#include <linux/slab.h>

#include "core/feature.h"
#include "mem/dmabuf.h"
#include "mem/key_history.h"
#include "mem/mapping.h"
#include "mem/memic.h"
#include "mem/signature.h"
#include "mem/umem.h"

static struct shca_mkey *mkey_of(const struct shca_command *cmd)
{
	return container_of(cmd->obj, struct shca_mkey, obj);
}

static void mkey_teardown(struct shca_obj *obj)
{
	struct shca_mkey *mkey = container_of(obj, struct shca_mkey, obj);

	shca_remember_key(obj, mkey->region.key);
	if (mkey->max_entries) {
		kvfree(mkey->klms);
		kfree(mkey->signature);
		kvfree(mkey->pages);
	}
	shca_backing_destroy(mkey->backing);
}

const struct shca_class shca_mkey_class = {
	.size = sizeof(struct shca_mkey),
	/* The lowest indices are reserved for special keys, such as SHCA_NULL_KEY. */
	.first_id = 0x10,
	.log_max = 20,
	.is_named_by_peers = true,
	.teardown = mkey_teardown,
};

/* Returns the access flags in an mkey context, with a bit for each enum shca_access_flag. */
u8 shca_mkc_access_flags(const void *mkc)
{
	return MLX5_GET(mkc, mkc, lr) << SHCA_LOCAL_READ |
	       MLX5_GET(mkc, mkc, lw) << SHCA_LOCAL_WRITE |
	       MLX5_GET(mkc, mkc, rr) << SHCA_REMOTE_READ |
	       MLX5_GET(mkc, mkc, rw) << SHCA_REMOTE_WRITE |
	       MLX5_GET(mkc, mkc, a) << SHCA_REMOTE_ATOMIC;
}

/* Only the provider may ask for device memory, as mlx5_ib makes every DEVX key use a umem. */
static bool is_memic(const struct shca_command *cmd, const void *mkc)
{
	return !cmd->user && MLX5_GET(mkc, mkc, access_mode_4_2) == MLX5_MKC_ACCESS_MODE_MEMIC >> 2;
}

/* Reads the fields of the mkey context that are common to all kinds of key. */
static enum shca_syndrome read_region(struct shca_command *cmd, const void *mkc,
				      struct shca_region *region)
{
	static const struct shca_field limits[] = {
		SHCA_ABSENT(create_mkey_in, memory_key_mkey_entry.access_mode_4_2),
		{}
	};

	*region = (struct shca_region) {
		.mem.length = MLX5_GET64(mkc, mkc, len),
		.iova = MLX5_GET64(mkc, mkc, start_addr),
		.key = FIELD_PREP(SHCA_KEY_INDEX, cmd->obj->id) | MLX5_GET(mkc, mkc, mkey_7_0),
		.qpn = SHCA_ANY_QP,
		.access_flags = shca_mkc_access_flags(mkc),
		.is_free = MLX5_GET(mkc, mkc, free),
		.peers_invalidate = MLX5_GET(mkc, mkc, en_rinval),
		.is_relaxed = MLX5_GET(mkc, mkc, relaxed_ordering_write),
	};
	if (cmd->user && shca_check(cmd, cmd->in, limits))
		return cmd->why.syndrome;
	if (region->mem.length && region->iova + region->mem.length - 1 < region->iova)
		return shca_refuse(cmd, FIELD, "start_addr 0x%llx and len %llu wrap around",
				   region->iova, region->mem.length);

	region->pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(mkc, mkc, pd), "pd");
	return region->pd ? 0 : cmd->why.syndrome;
}

/*
 * Builds a direct key or, if @physical_length is not 0, a sparse key that repeats that many bytes.
 */
static enum shca_syndrome build_direct(struct shca_command *cmd, const void *mkc,
				       u64 physical_length, struct shca_region *region)
{
	static const struct shca_field limits[] = {
		SHCA_FIELD(mkc, access_mode_1_0, PHYSICAL, MLX5_MKC_ACCESS_MODE_MTT, U32_MAX),
		SHCA_ABSENT(mkc, free),
		SHCA_ABSENT(mkc, bsf_en),
		SHCA_ABSENT(mkc, length64),
		{}
	};
	u64 offset = MLX5_GET64(shca_mkey_in, cmd->in, umem_offset);
	u32 umem_id = MLX5_GET(shca_mkey_in, cmd->in, umem_id);
	bool writes = region->access_flags & SHCA_WRITE_FLAGS;

	if (shca_check(cmd, mkc, limits) ||
	    shca_use_memory(cmd, "mkey_umem_id", umem_id, offset,
			    physical_length ?: region->mem.length,
			    writes ? SHCA_FOR_WRITING : SHCA_FOR_READING,
			    physical_length ? &region->repeated : &region->mem))
		return cmd->why.syndrome;

	region->mapping = physical_length ? NULL : shca_umem_mapping(cmd, umem_id);
	if (region->mapping)
		region->user_address = region->mapping->address + offset;
	return 0;
}

/* Builds a direct key on pages that the provider has pinned for exactly this key. */
static enum shca_syndrome build_on_pages(struct shca_command *cmd, struct shca_region *region)
{
	region->mem = shca_mem_of((void *)(uintptr_t)MLX5_GET64(shca_mkey_in, cmd->in, list),
				  MLX5_GET(shca_mkey_in, cmd->in, page_shift), region->mem.length);
	region->mem.start = MLX5_GET64(shca_mkey_in, cmd->in, umem_offset);
	region->mem.writable = MLX5_GET(shca_mkey_in, cmd->in, writable);
	if (region->access_flags & SHCA_WRITE_FLAGS && !region->mem.writable)
		return shca_refuse(cmd, UMEM_READ_ONLY, "the key's pages are not writable");

	mkey_of(cmd)->has_own_pages = true;
	return 0;
}

/* Builds a direct key on device memory. The RDMA core has checked the range. */
static enum shca_syndrome build_on_memic(struct shca_command *cmd, struct shca_region *region)
{
	struct shca_memic *memic = shca_use(cmd, SHCA_OBJ_MEMIC,
					    MLX5_GET(shca_mkey_in, cmd->in, umem_id), "memic");

	if (!memic)
		return cmd->why.syndrome;

	region->mem = shca_mem_slice(&memic->mem, MLX5_GET64(shca_mkey_in, cmd->in, umem_offset),
				     region->mem.length);
	return 0;
}

/* A DMA address is a kernel pointer, so no peer may ever use this key. */
static enum shca_syndrome build_dma(struct shca_command *cmd, struct shca_region *region)
{
	/* An identity mapping of the whole address space, as two pages of half its size */
	static void * const halves[] = { NULL, (void *)BIT(BITS_PER_LONG - 1) };

	if (region->access_flags >= BIT(SHCA_REMOTE_READ))
		return shca_refuse(cmd, PHYSICAL, "a DMA key can have no remote access");

	region->mem = shca_mem_of(halves, BITS_PER_LONG - 1, U64_MAX);
	region->mem.writable = true;
	return 0;
}

static bool is_indirect(const void *mkc)
{
	u8 mode = MLX5_GET(mkc, mkc, access_mode_1_0);

	return mode == MLX5_MKC_ACCESS_MODE_KLMS || mode == MLX5_MKC_ACCESS_MODE_KSM;
}

/* Only kernel consumers may create keys that take DMA addresses. */
static bool is_dma(const struct shca_command *cmd, const void *mkc)
{
	return !cmd->uid && MLX5_GET(mkc, mkc, access_mode_1_0) == MLX5_MKC_ACCESS_MODE_PA;
}

static bool is_fast_reg(const struct shca_command *cmd, const void *mkc)
{
	return !cmd->uid && MLX5_GET(mkc, mkc, free) && !is_indirect(mkc) && !is_dma(cmd, mkc);
}

/* The size in bytes of the KLM list of an indirect key, or of the page list of any other key */
static size_t list_size(const void *mkc)
{
	u32 octwords = MLX5_GET(mkc, mkc, translations_octword_size);

	if (!is_indirect(mkc))
		return 2 * octwords * sizeof(void *);
	return sizeof(struct shca_klm_list) + octwords * sizeof(struct shca_klm_entry);
}

/*
 * The data path cannot allocate memory, so a key whose UMR WQEs can have a list longer than a
 * bounce buffer has a staging buffer after its list. Returns the entries of that buffer, or 0.
 */
static u32 staging_entries(const void *mkc)
{
	/* A UMR WQE's list can have the header of a pattern, and is padded to a whole WQEBB. */
	u32 entries = ALIGN(MLX5_GET(mkc, mkc, translations_octword_size) + 1, 4);

	if (is_indirect(mkc) && !MLX5_GET(mkc, mkc, umr_en))
		return 0;
	return entries * sizeof(struct mlx5_klm) > SHCA_MAX_BURST ? entries : 0;
}

static enum shca_syndrome alloc_list(struct shca_command *cmd, const void *mkc, u32 max_octwords)
{
	const struct shca_field limits[] = {
		SHCA_RANGE(mkc, translations_octword_size, 1, max_octwords),
		{}
	};

	lockdep_assert_not_held(&cmd->hca->lock);

	if (shca_check(cmd, mkc, limits))
		return cmd->why.syndrome;

	cmd->list = kvzalloc(list_size(mkc) + staging_entries(mkc) * sizeof(struct mlx5_klm),
			     SHCA_GFP_CALLER);
	return cmd->list ? 0 : shca_refuse(cmd, NO_MEMORY, "no memory for a list of %zu bytes",
					   list_size(mkc));
}

/* Gives the key the memory from alloc_list(), and returns the list. */
static void *take_list(struct shca_command *cmd, const void *mkc)
{
	struct shca_mkey *mkey = mkey_of(cmd);

	mkey->staging_entries = staging_entries(mkc);
	if (mkey->staging_entries)
		mkey->staging = cmd->list + list_size(mkc);
	return no_free_ptr(cmd->list);
}

static enum shca_syndrome build_fast_reg(struct shca_command *cmd, const void *mkc)
{
	struct shca_mkey *mkey = mkey_of(cmd);

	mkey->is_mutable = true;
	mkey->max_entries = 2 * MLX5_GET(mkc, mkc, translations_octword_size);
	mkey->pages = take_list(cmd, mkc);
	return 0;
}

/* Lets the key use block signatures. The key has no signature fields until a UMR sets a BSF. */
static enum shca_syndrome add_signature(struct shca_command *cmd, const void *mkc)
{
	static const struct shca_field limits[] = {
		SHCA_SUPPORTED(mkc, bsf_octword_size, sizeof(struct mlx5_bsf) / MLX5_SEND_WQE_DS),
		{}
	};
	struct shca_mkey *mkey = mkey_of(cmd);

	if (shca_require(cmd, SHCA_FEATURE_SIGNATURES) || shca_check(cmd, mkc, limits))
		return cmd->why.syndrome;

	mkey->signature = kzalloc(sizeof(*mkey->signature), SHCA_GFP_CALLER);
	if (!mkey->signature)
		return shca_refuse(cmd, NO_MEMORY, "no memory for a BSF");

	mkey->signature->memory_length = mkey->region.mem.length;
	mkey->signature->is_enabled = true;
	return 0;
}

static enum shca_syndrome build_indirect(struct shca_command *cmd, const void *mkc, bool is_fixed)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(mkc, log_page_size, 0, 31),
		SHCA_ABSENT(mkc, length64),
		{}
	};
	struct shca_mkey *mkey = mkey_of(cmd);
	struct shca_translations list = {
		.entries = MLX5_ADDR_OF(create_mkey_in, cmd->in, klm_pas_mtt),
		.count = MLX5_GET(create_mkey_in, cmd->in, translations_octword_actual_size),
	};
	u64 capacity;

	if (shca_check(cmd, mkc, limits) ||
	    shca_check_list(cmd, "translations_octword_actual_size", cmd->op->in_len, list.count,
			    sizeof(*list.entries)))
		return cmd->why.syndrome;

	mkey->is_mutable = MLX5_GET(mkc, mkc, umr_en);
	mkey->max_entries = MLX5_GET(mkc, mkc, translations_octword_size);
	mkey->fixed_size = is_fixed ? BIT(MLX5_GET(mkc, mkc, log_page_size)) : 0;
	list.fixed_size = mkey->fixed_size;
	if (!shca_klm_measure(&list, mkey->max_entries, &capacity))
		return shca_refuse(cmd, FIELD, "translations_octword_size %u is less than the list",
				   mkey->max_entries);
	if (!mkey->region.is_free && mkey->region.mem.length > capacity)
		return shca_refuse(cmd, FIELD, "len %llu is more than the %llu bytes of the list",
				   mkey->region.mem.length, capacity);

	if (MLX5_GET(mkc, mkc, bsf_en) && add_signature(cmd, mkc))
		return cmd->why.syndrome;

	mkey->klms = take_list(cmd, mkc);
	shca_klm_load(mkey->klms, &list, capacity);
	return 0;
}

static enum shca_syndrome prepare_on_demand(struct shca_command *cmd, u64 start, u64 length)
{
	bool is_implicit = MLX5_GET(shca_mkey_in, cmd->in, implicit);

	if (shca_require(cmd, is_implicit ? SHCA_FEATURE_IMPLICIT_ODP : SHCA_FEATURE_ODP))
		return cmd->why.syndrome;

	cmd->prepared = shca_odp_create(start, length);
	if (!cmd->prepared)
		return shca_refuse(cmd, NO_MEMORY, "no memory for an on-demand key");
	if (is_implicit)
		this_cpu_inc(cmd->hca->stats[SHCA_IMPLICIT_ODP_REGIONS]);
	return 0;
}

/*
 * Allocates the key's list or creates its backing, before CREATE_MKEY takes the adapter's lock. A
 * list can take megabytes, and creating a backing can wait for the caller's mmap_lock. Neither
 * must block other users' commands.
 */
enum shca_syndrome shca_prepare_mkey(struct shca_command *cmd)
{
	const void *mkc = MLX5_ADDR_OF(create_mkey_in, cmd->in, memory_key_mkey_entry);
	const void *dmabuf = MLX5_ADDR_OF(shca_mkey_in, cmd->in, dmabuf);
	u64 offset = MLX5_GET64(shca_mkey_in, cmd->in, umem_offset);

	if (is_indirect(mkc))
		return alloc_list(cmd, mkc, BIT(SHCA_LOG_MAX_KLMS));
	if (is_fast_reg(cmd, mkc))
		return alloc_list(cmd, mkc, SHCA_MAX_FAST_REG_PAGES / 2);
	if (cmd->user)
		return 0;
	if (shca_names_dmabuf(dmabuf))
		return shca_prepare_dmabuf(cmd, dmabuf, offset, MLX5_GET64(mkc, mkc, len), false);
	if (MLX5_GET(shca_mkey_in, cmd->in, on_demand))
		return prepare_on_demand(cmd, offset, MLX5_GET64(mkc, mkc, len));
	return 0;
}

/* Runs after CREATE_MKEY, and destroys the prepared backing if the command has failed. */
void shca_finish_mkey(struct shca_command *cmd)
{
	shca_backing_destroy(cmd->prepared);
}

enum shca_syndrome shca_create_mkey(struct shca_command *cmd)
{
	const void *mkc = MLX5_ADDR_OF(create_mkey_in, cmd->in, memory_key_mkey_entry);
	u8 mode = MLX5_GET(mkc, mkc, access_mode_1_0);
	struct shca_mkey *mkey = mkey_of(cmd);

	if (read_region(cmd, mkc, &mkey->region))
		return cmd->why.syndrome;

	spin_lock_init(&mkey->lock);
	if (mkey->region.is_free)
		atomic_set(&mkey->accesses, SHCA_KEY_CLOSED);

	mkey->backing = no_free_ptr(cmd->prepared);
	if (mkey->backing)
		return 0;
	if (is_indirect(mkc))
		return build_indirect(cmd, mkc, mode == MLX5_MKC_ACCESS_MODE_KSM);
	if (is_memic(cmd, mkc))
		return build_on_memic(cmd, &mkey->region);
	if (is_dma(cmd, mkc))
		return build_dma(cmd, &mkey->region);
	if (is_fast_reg(cmd, mkc))
		return build_fast_reg(cmd, mkc);
	if (!cmd->user && MLX5_GET64(shca_mkey_in, cmd->in, list))
		return build_on_pages(cmd, &mkey->region);
	return build_direct(cmd, mkc, 0, &mkey->region);
}

/*
 * Re-registers a direct or sparse key, or changes the PD and the access flags of an on-demand key.
 * While the region is being replaced, an access finds the key unknown, as if the key had been
 * destroyed.
 */
enum shca_syndrome shca_modify_mkey(struct shca_command *cmd)
{
	const void *mkc = MLX5_ADDR_OF(create_mkey_in, cmd->in, memory_key_mkey_entry);
	struct shca_mkey *mkey = mkey_of(cmd);
	u64 physical_length = MLX5_GET64(shca_mkey_in, cmd->in, physical_length);
	struct shca_region region;

	/* Repeating a shorter slice would split one burst into too many copies. */
	if (physical_length % SHCA_SPARSE_UNIT)
		return shca_refuse(cmd, FIELD, "physical_length %llu is no multiple of %u",
				   physical_length, SHCA_SPARSE_UNIT);
	if (!cmd->uid || mkey->klms)
		return shca_refuse(cmd, STATE, "mkey 0x%x is on no umem", mkey->obj.id);
	if (read_region(cmd, mkc, &region) ||
	    (!mkey->backing && build_direct(cmd, mkc, physical_length, &region)))
		return cmd->why.syndrome;
	if (mkey->backing)
		region.mem = mkey->region.mem;

	shca_obj_withdraw(&mkey->obj);
	swap(mkey->region, region);
	shca_obj_publish(&mkey->obj);

	shca_obj_unuse(&mkey->obj, region.pd);
	if (!mkey->has_own_pages && !mkey->backing)
		shca_unuse_memory(&mkey->obj,
				  region.repeated.pages ? &region.repeated : &region.mem);
	mkey->has_own_pages = false;
	return 0;
}

static u8 access_mode(const struct shca_mkey *mkey)
{
	if (!mkey->klms)
		return MLX5_MKC_ACCESS_MODE_MTT;
	return mkey->fixed_size ? MLX5_MKC_ACCESS_MODE_KSM : MLX5_MKC_ACCESS_MODE_KLMS;
}

enum shca_syndrome shca_query_mkey(struct shca_command *cmd)
{
	void *mkc = MLX5_ADDR_OF(query_mkey_out, cmd->out, memory_key_mkey_entry);
	struct shca_mkey *mkey = mkey_of(cmd);
	struct shca_region region;

	spin_lock(&mkey->lock);
	region = mkey->region;
	if (mkey->signature) {
		region.mem.length = mkey->signature->memory_length;
		MLX5_SET(mkc, mkc, bsf_en, mkey->signature->is_enabled);
	}
	spin_unlock(&mkey->lock);

	MLX5_SET(mkc, mkc, access_mode_1_0, access_mode(mkey));
	MLX5_SET(mkc, mkc, translations_octword_size, mkey->max_entries);
	MLX5_SET(mkc, mkc, log_page_size, mkey->fixed_size ? ilog2(mkey->fixed_size) : 0);
	MLX5_SET(mkc, mkc, umr_en, mkey->is_mutable);
	MLX5_SET(mkc, mkc, free, region.is_free);
	MLX5_SET(mkc, mkc, en_rinval, region.peers_invalidate);
	MLX5_SET(mkc, mkc, pd, region.pd->id);
	MLX5_SET(mkc, mkc, qpn, region.qpn);
	MLX5_SET(mkc, mkc, mkey_7_0, region.key);
	MLX5_SET64(mkc, mkc, start_addr, region.iova);
	MLX5_SET64(mkc, mkc, len, region.mem.length);
	MLX5_SET(mkc, mkc, lr, region.access_flags >> SHCA_LOCAL_READ);
	MLX5_SET(mkc, mkc, lw, region.access_flags >> SHCA_LOCAL_WRITE);
	MLX5_SET(mkc, mkc, rr, region.access_flags >> SHCA_REMOTE_READ);
	MLX5_SET(mkc, mkc, rw, region.access_flags >> SHCA_REMOTE_WRITE);
	MLX5_SET(mkc, mkc, a, region.access_flags >> SHCA_REMOTE_ATOMIC);
	return 0;
}
