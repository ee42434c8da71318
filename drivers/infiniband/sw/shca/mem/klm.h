/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * KLM lists: the ranges of other keys that make up an indirect key.
 */
#ifndef SHCA_KLM_H
#define SHCA_KLM_H

#include "core/ifc.h"

#define SHCA_LOG_MAX_KLMS	16

/**
 * struct shca_translations - a private copy of the translation list of a command or a UMR WQE
 * @entries: the list in mlx5 format: either KLM entries, or the header of an interleaved pattern
 *	followed by the pattern's entries
 * @count: the number of 16-byte elements in @entries, including any header and padding
 * @fixed_size: the number of bytes that every entry of a KSM key maps; 0 if each entry has its own
 *	byte count
 */
struct shca_translations {
	const struct mlx5_klm *entries;
	u32 count;
	u32 fixed_size;
};

/**
 * struct shca_klm_entry - a range of an underlying key
 * @address: the start of the range, in the address space of @key
 * @end: the offset at which this entry ends, from the start of one repetition of the list
 * @key: the underlying key, which is looked up again at each access
 * @stride: the number of bytes by which the range advances with each repetition of the list
 */
struct shca_klm_entry {
	u64 address;
	u64 end;
	u32 key;
	u32 stride;
};

/**
 * struct shca_klm_list - the parsed KLM list of an indirect key
 * @capacity: the number of bytes that the list maps, over all repetitions
 * @count: the number of elements in @entries
 * @is_pattern: the list is an interleaved pattern
 * @entries: the KLM entries of one repetition
 *
 * An interleaved pattern repeats its entries several times. An ordinary list has one repetition.
 */
struct shca_klm_list {
	u64 capacity;
	u32 count;
	bool is_pattern;
	struct shca_klm_entry entries[];
};

/**
 * struct shca_klm_location - the result of translating an offset through a KLM list
 * @address: the translated address, in the address space of @key
 * @length: the number of bytes from @address to the end of the KLM entry
 * @key: the underlying key
 */
struct shca_klm_location {
	u64 address;
	u64 length;
	u32 key;
};

bool shca_klm_measure(const struct shca_translations *list, u32 max_entries, u64 *capacity);
void shca_klm_load(struct shca_klm_list *klms, const struct shca_translations *list, u64 capacity);
bool shca_klm_can_merge(const struct shca_klm_list *klms, const struct shca_translations *list);
bool shca_klm_measure_merged(const struct shca_klm_list *klms, const struct shca_translations *list,
			     u64 first, u32 max_entries, u64 *capacity);
void shca_klm_merge(struct shca_klm_list *klms, const struct shca_translations *list, u32 first);
struct shca_klm_location shca_klm_find(const struct shca_klm_list *klms, u64 offset);

#endif /* SHCA_KLM_H */
