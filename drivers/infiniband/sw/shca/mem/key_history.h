/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Explaining why a key is unknown, from the adapter's live keys and its latest destroyed keys.
 */
#ifndef SHCA_KEY_HISTORY_H
#define SHCA_KEY_HISTORY_H

#include "core/object.h"

#define SHCA_NUM_DEAD_KEYS	512

/**
 * struct shca_dead_key - a key that has been destroyed
 * @time: when the key was destroyed
 * @key: the full lkey or rkey, or 0 if the entry has never been used
 * @user: the user who owned the key, or INVALID_UID for the kernel
 * @pid: the process that destroyed the key, as that process knows itself; 0 for a kernel thread
 * @was_exiting: the key was destroyed because that process exited
 * @name: the command name of that process
 */
struct shca_dead_key {
	ktime_t time;
	u32 key;
	kuid_t user;
	pid_t pid;
	bool was_exiting;
	char name[TASK_COMM_LEN];
};

/**
 * struct shca_key_history - the keys that an adapter has destroyed most recently
 * @lock: protects the other members
 * @count: how many keys have been destroyed; the next key overwrites the oldest entry
 * @keys: a ring of entries
 */
struct shca_key_history {
	spinlock_t lock; /* an innermost lock; see "Locking" in core/adapter.h */
	u32 count;
	struct shca_dead_key keys[SHCA_NUM_DEAD_KEYS];
};

void shca_remember_key(const struct shca_obj *mkey, u32 key);
__cold bool shca_owner_has_key(const struct shca_owner *owner, u32 key);
__cold enum shca_syndrome shca_explain_key(const struct shca_obj *pd, u32 key,
					   struct shca_why *why);

#endif /* SHCA_KEY_HISTORY_H */
