/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory keys.
 */
#ifndef SHCA_MKEY_H
#define SHCA_MKEY_H

#include "hca/command.h"

enum shca_right {
	SHCA_LOCAL_READ,
	SHCA_LOCAL_WRITE,
	SHCA_REMOTE_READ,
	SHCA_REMOTE_WRITE,
	SHCA_REMOTE_ATOMIC,
};

/**
 * struct shca_access - what a work request or a packet wants of a key
 * @what: its name, for the sentence if it fails
 * @pd: the protection domain in which it runs
 * @address: the first byte, in the key's own address space
 * @length: how many, not 0
 * @key: the lkey or rkey
 * @right: the right that it needs
 */
struct shca_access {
	const char *what;
	const struct shca_obj *pd;
	u64 address;
	u32 length;
	u32 key;
	enum shca_right right;
};

extern const struct shca_class shca_mkey_class;
extern const char * const shca_right_names[];

shca_handler_fn shca_create_mkey;
shca_handler_fn shca_query_mkey;

enum shca_syndrome shca_mkey_resolve(const struct shca_access *access, struct shca_span *span,
				     struct shca_why *why);
void shca_span_release(const struct shca_span *span);
enum shca_syndrome shca_mkey_invalidate(const struct shca_obj *pd, u32 key, bool is_remote,
					struct shca_why *why);
enum shca_syndrome shca_mkey_register(const struct shca_obj *pd, u32 key,
				      const struct mlx5_mkey_seg *seg, const struct shca_span *list,
				      struct shca_why *why);

#endif /* SHCA_MKEY_H */
