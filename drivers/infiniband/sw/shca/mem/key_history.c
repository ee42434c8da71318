// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Explaining why a key is unknown. An explanation uses only the keys of the user who will read it,
 * so another user's key, live or destroyed, reads exactly like a key that has never existed.
 */
#include <linux/swab.h>

#include "mem/key_history.h"
#include "mem/mkey.h"

static kuid_t user_of(const struct shca_obj *obj)
{
	return obj->subject.owner ? obj->subject.owner->user : INVALID_UID;
}

/* Records that the current process is destroying @mkey, whose full key is @key. */
void shca_remember_key(const struct shca_obj *mkey, u32 key)
{
	struct shca_key_history *history = mkey->hca->key_history;
	/* The key's owner reads the entry, and must not learn of another user's process. */
	bool is_owner = !(current->flags & PF_KTHREAD) && uid_eq(current_uid(), user_of(mkey));
	struct shca_dead_key dead = {
		.time = ktime_get(),
		.key = key,
		.user = user_of(mkey),
		.pid = is_owner ? task_tgid_vnr(current) : 0,
		.was_exiting = current->flags & PF_EXITING,
	};

	memcpy(dead.name, current->comm, sizeof(dead.name) - 1);
	spin_lock(&history->lock);
	history->keys[history->count++ % SHCA_NUM_DEAD_KEYS] = dead;
	spin_unlock(&history->lock);
}

/* Finds the latest destruction of @key among the keys of the user who owns @pd. */
static bool find_dead(const struct shca_obj *pd, u32 key, struct shca_dead_key *dead)
{
	struct shca_key_history *history = pd->hca->key_history;
	bool is_found = false;
	u32 age;

	spin_lock(&history->lock);
	for (age = 1; age <= SHCA_NUM_DEAD_KEYS && !is_found; age++) {
		const struct shca_dead_key *entry =
			&history->keys[(history->count - age) % SHCA_NUM_DEAD_KEYS];

		is_found = entry->key == key && uid_eq(entry->user, user_of(pd));
		if (is_found)
			*dead = *entry;
	}
	spin_unlock(&history->lock);
	return is_found;
}

/*
 * Returns the current value of the key that has the same index as @key, or 0 if the user who owns
 * @pd has no such key.
 */
static u32 find_live(const struct shca_obj *pd, u32 key)
{
	struct shca_mkey *mkey = shca_mkey_get(pd->hca, key);
	u32 live;

	if (!mkey)
		return 0;

	/* A bind may be changing the key, and either value will do for an explanation. */
	live = uid_eq(user_of(&mkey->obj), user_of(pd)) ? data_race(mkey->region.key) : 0;
	shca_obj_put(&mkey->obj);
	return live;
}

/* Returns whether @key is a live key of the context that @owner has opened. */
bool shca_owner_has_key(const struct shca_owner *owner, u32 key)
{
	struct shca_mkey *mkey = shca_mkey_get(owner->hca, key);
	bool has_key;

	if (!mkey)
		return false;

	/* A bind may be changing the key, and either value will do for an explanation. */
	has_key = mkey->obj.subject.owner == owner && data_race(mkey->region.key) == key;
	shca_obj_put(&mkey->obj);
	return has_key;
}

static enum shca_syndrome explain_dead(const struct shca_dead_key *dead, struct shca_why *why)
{
	s32 us;
	s64 seconds = div_s64_rem(ktime_us_delta(ktime_get(), dead->time), USEC_PER_SEC, &us);

	if (dead->pid)
		shca_append(why, ", which %s[%d] deregistered", dead->name, dead->pid);
	else
		shca_append(why, ", which the kernel deregistered");
	return shca_append(why, "%s %lld.%06d s earlier; keep a key registered while it is in use",
			   dead->was_exiting ? " by exiting" : "", seconds, us);
}

/**
 * shca_explain_key() - add to a reason why a key is of no use
 * @pd: the protection domain in which the key was looked up. Its owner reads the reason.
 * @key: the lkey or rkey
 * @why: the reason, whose text must end with @key
 *
 * Return: the syndrome in @why.
 */
enum shca_syndrome shca_explain_key(const struct shca_obj *pd, u32 key, struct shca_why *why)
{
	u32 live = find_live(pd, key);
	struct shca_dead_key dead;

	if (!key)
		return shca_append(why, "; set the key from the MR that ibv_reg_mr() returned");
	if (live == key)
		return shca_append(why, ", which is invalidated or not bound yet; %s",
				   "bind it, and wait for that completion before using it");
	if (find_dead(pd, key, &dead))
		return explain_dead(&dead, why);
	if (find_live(pd, swab32(key)) == swab32(key))
		return shca_append(why, ", which is 0x%x with its bytes swapped; %s", swab32(key),
				   "convert the key's byte order at both ends or at neither");
	if (live)
		return shca_append(why, ", which differs from 0x%x in its low byte; %s", live,
				   "each bind of a window gives a new key, so use the latest");
	return shca_append(why, "; use the key of an MR in the QP's protection domain");
}
