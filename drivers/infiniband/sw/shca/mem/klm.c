// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Parsing the KLM list of an indirect key, and translating an offset through the list.
 */
#include <linux/math64.h>
#include <linux/string.h>

#include "mem/klm.h"

static const struct mlx5_stride_block_ctrl_seg *pattern_of(const struct shca_translations *list)
{
	if (list->fixed_size || !list->count || be32_to_cpu(list->entries->key) != SHCA_PATTERN_KEY)
		return NULL;
	return (const void *)list->entries;
}

static u32 count_entries(const struct shca_translations *list)
{
	const struct mlx5_stride_block_ctrl_seg *pattern = pattern_of(list);
	u32 count = list->count;

	if (pattern)
		return be16_to_cpu(pattern->num_entries);

	/* A list is padded with zeroed entries to a multiple of 64 bytes. */
	while (count && !memchr_inv(&list->entries[count - 1], 0, sizeof(*list->entries)))
		count--;
	return count;
}

/* Parses KLM entry @index of @list. @start is the total size of the entries before it. */
static struct shca_klm_entry read_entry(const struct shca_translations *list, u32 index, u64 start)
{
	const struct mlx5_klm *piece = &list->entries[index];
	const struct mlx5_stride_block_entry *member = (const void *)(piece + 1);

	if (pattern_of(list))
		return (struct shca_klm_entry) {
			.address = be64_to_cpu(member->va),
			.end = start + be16_to_cpu(member->bcount),
			.key = be32_to_cpu(member->key),
			.stride = be16_to_cpu(member->stride),
		};
	return (struct shca_klm_entry) {
		.address = be64_to_cpu(piece->va),
		.end = start + (list->fixed_size ?: be32_to_cpu(piece->bcount)),
		.key = be32_to_cpu(piece->key),
	};
}

/*
 * Validates @list, and stores the number of bytes that it maps in @capacity. Returns false if the
 * list is truncated or has more than @max_entries KLM entries.
 */
bool shca_klm_measure(const struct shca_translations *list, u32 max_entries, u64 *capacity)
{
	const struct mlx5_stride_block_ctrl_seg *pattern = pattern_of(list);
	u32 i, count = count_entries(list);
	u64 round = 0;

	if (count > max_entries || (pattern && count >= list->count))
		return false;

	for (i = 0; i < count; i++)
		round = read_entry(list, i, round).end;
	*capacity = pattern ? round * be32_to_cpu(pattern->repeat_count) : round;
	return true;
}

/* Fills @klms from @list, which shca_klm_measure() must have accepted. */
void shca_klm_load(struct shca_klm_list *klms, const struct shca_translations *list, u64 capacity)
{
	u32 i;

	klms->capacity = capacity;
	klms->count = count_entries(list);
	klms->is_pattern = pattern_of(list);
	for (i = 0; i < klms->count; i++)
		klms->entries[i] = read_entry(list, i, i ? klms->entries[i - 1].end : 0);
}

/* Whether @list can replace a part of @klms. An interleaved pattern is replaced only as a whole. */
bool shca_klm_can_merge(const struct shca_klm_list *klms, const struct shca_translations *list)
{
	return !klms->is_pattern && !pattern_of(list);
}

static u32 count_merged(const struct shca_klm_list *klms, const struct shca_translations *list,
			u32 first)
{
	return max(klms->count, first + count_entries(list));
}

/*
 * Walks the entries that @klms has after @list has replaced those from @first on, and returns how
 * many bytes they map. Stores the entries in @to, which may be NULL or the entries of @klms.
 */
static u64 walk_merged(const struct shca_klm_list *klms, const struct shca_translations *list,
		       u32 first, struct shca_klm_entry *to)
{
	u32 i, count = count_merged(klms, list, first);
	u64 old_start = 0, start = 0;

	for (i = 0; i < count; i++) {
		struct shca_klm_entry entry = { .end = old_start + list->fixed_size };
		u64 size;

		if (i < klms->count)
			entry = klms->entries[i];
		size = entry.end - old_start;
		old_start = entry.end;
		entry.end = start + size;

		if (i >= first && i - first < list->count)
			entry = read_entry(list, i - first, start);
		start = entry.end;
		if (to)
			to[i] = entry;
	}
	return start;
}

/* Like shca_klm_measure(), for the list that shca_klm_merge() would make. */
bool shca_klm_measure_merged(const struct shca_klm_list *klms, const struct shca_translations *list,
			     u64 first, u32 max_entries, u64 *capacity)
{
	if (first + count_entries(list) > max_entries)
		return false;

	*capacity = walk_merged(klms, list, first, NULL);
	return true;
}

/* Replaces the entries of @klms from @first on with @list, and keeps the other entries. */
void shca_klm_merge(struct shca_klm_list *klms, const struct shca_translations *list, u32 first)
{
	klms->capacity = walk_merged(klms, list, first, klms->entries);
	klms->count = count_merged(klms, list, first);
}

/* Translates @offset, which must be less than the list's capacity, to a key and an address. */
struct shca_klm_location shca_klm_find(const struct shca_klm_list *klms, u64 offset)
{
	const struct shca_klm_entry *entries = klms->entries;
	u32 low = 0, high = klms->count - 1;
	u64 round = div64_u64_rem(offset, entries[high].end, &offset);

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (entries[middle].end > offset)
			high = middle;
		else
			low = middle + 1;
	}

	return (struct shca_klm_location) {
		.address = entries[low].address + round * entries[low].stride + offset -
			   (low ? entries[low - 1].end : 0),
		.length = entries[low].end - offset,
		.key = entries[low].key,
	};
}
