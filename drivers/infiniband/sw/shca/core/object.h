/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What all device objects have in common: a number, an owner and a life cycle.
 */
#ifndef SHCA_OBJECT_H
#define SHCA_OBJECT_H

#include <linux/wait_bit.h>

#include "core/adapter.h"
#include "core/cache.h"
#include "core/share.h"

/**
 * struct shca_obj - the first member of every device object
 * @hca: the adapter that the object belongs to
 * @id: the object's number
 * @uid: the context that owns the object; 0 is the kernel
 * @type: an enum shca_obj_type
 * @is_cached: a CPU may have cached the object; see core/cache.h
 * @refs: counts the uses by the data path. SHCA_WITHDRAWN is added while the object is being
 *	created, rebuilt or destroyed. Each thread holds only a few references, so the count cannot
 *	overflow.
 * @users: the number of objects that depend on this object; it cannot be destroyed until that is 0
 * @nr_uses: the number of entries in @uses
 * @max_uses: how many entries @uses has room for
 * @uses: the objects that this object depends on. Each of them is older than this object or has no
 *	dependencies itself, so there are no cycles. A flow entry can depend on younger objects, but
 *	nothing depends on a flow entry.
 * @first_uses: the memory of @uses while that is enough, as it is for a memory key
 * @input: a copy of the command that created the object, if its class has a context offset
 * @input_len: the length of @input in bytes
 * @user: the user whose share of the table the object counts against
 * @reason: the syndrome of the object's latest failure
 * @subject: identifies the object and its owner in the journal
 * @desc: the object's descriptor if a user program watches the object, otherwise NULL
 * @doorbell: the doorbell state if the object is a queue that is rung through a UAR, otherwise NULL
 * @rcu: delays freeing, because a concurrent lookup may still try to take a reference
 */
struct shca_obj {
	struct shca_hca *hca;
	u32 id;
	u16 uid;
	u8 type;
	bool is_cached;
	atomic_t refs;
	u32 users;
	u32 nr_uses;
	u32 max_uses;
	struct shca_obj **uses;
	struct shca_obj *first_uses[3];
	void *input;
	u32 input_len;
	kuid_t user;
	u16 reason;
	struct shca_subject subject;
	struct shca_descriptor *desc;
	struct shca_doorbell *doorbell;
	struct rcu_head rcu;
};

struct shca_command;
struct shca_field;

#define SHCA_ANY_ID	U32_MAX
#define SHCA_WITHDRAWN	INT_MIN

/**
 * struct shca_class - describes a type of object
 * @size: the size of the structure that begins with struct shca_obj, or 0 for a bare shca_obj
 * @slab: optional; points to the slab cache of the objects, if kmalloc() would waste much of @size
 * @first_id: the lowest object number
 * @log_max: log2 of the maximum number of objects per adapter, unless its model has fewer
 * @log_step: log2 of how many consecutive numbers each object occupies
 * @is_named_by_peers: packets carry the object's number, so numbering starts at a random place
 * @context: if not 0, the byte offset of the object's context in its create command. The object
 *	then keeps a copy of that command, and a query returns the copy from this offset on.
 * @key: the fields, other than the object number, by which commands identify an object. They are at
 *	the same offsets in every command on the object. A class with a @key needs a @context.
 * @number: computes the object number, for types that commands identify by @key alone. Returns
 *	SHCA_ANY_ID if no object has that key, in which case a new object may get any number.
 * @teardown: undoes a successful create handler; runs after the data path has dropped its
 *	references
 * @free: optional; replaces the freeing of a torn-down object that may have other holders
 */
struct shca_class {
	size_t size;
	struct kmem_cache * const *slab;
	u32 first_id;
	u8 log_max;
	u8 log_step;
	bool is_named_by_peers;
	u16 context;
	const struct shca_field *key;
	u32 (*number)(const struct shca_command *cmd);
	void (*teardown)(struct shca_obj *obj);
	void (*free)(struct shca_obj *obj);
};

void shca_table_init(struct shca_table *table, const struct shca_class *class);
void shca_table_destroy(struct shca_table *table);
struct shca_obj *shca_obj_reserve(struct shca_hca *hca, enum shca_obj_type type, u32 id, u16 uid);
int shca_obj_use(struct shca_obj *obj, struct shca_obj *used);
void shca_obj_unuse(struct shca_obj *obj, struct shca_obj *used);
void shca_obj_unuse_since(struct shca_obj *obj, u32 nr_uses);
void shca_obj_unuse_before(struct shca_obj *obj, u32 nr_uses);
void shca_obj_withdraw(struct shca_obj *obj);
void shca_obj_publish(struct shca_obj *obj);
void shca_obj_abort(struct shca_obj *obj);
void shca_obj_destroy(struct shca_obj *obj);
struct shca_obj *__shca_obj_find(struct shca_table *table, u32 id);
struct shca_obj *__shca_obj_get(struct shca_table *table, u32 id);
struct shca_obj *shca_obj_get_after(struct xarray *objects, unsigned long *index);

__printf(4, 5) __cold
void __shca_obj_report(struct shca_obj *obj, struct shca_subject subject,
		       enum shca_syndrome syndrome, const char *fmt, ...);

/* Reports a failure of @obj to its owner. */
#define shca_obj_report(obj, ...) \
	__shca_obj_report(obj, (struct shca_subject) {}, __VA_ARGS__)
/* Reports a failure of the QP @obj in its exchange with the QP that has the number @qpn. */
#define shca_obj_report_with(obj, qpn, ...) \
	__shca_obj_report(obj, (struct shca_subject) { .peer = (qpn) }, __VA_ARGS__)
/* Reports a dropped packet to the owner of @obj. Anyone can cause a drop, and @obj is unharmed. */
#define shca_obj_report_drop(obj, ...) \
	__shca_obj_report(obj, (struct shca_subject) { .is_drop = true }, __VA_ARGS__)

/*
 * Looks up an object for a command. Takes no reference, because hca->lock keeps the object alive.
 */
static inline struct shca_obj *shca_obj_find(struct shca_hca *hca, enum shca_obj_type type, u32 id)
{
	struct shca_table *table = &hca->tables[type];
	struct shca_obj *obj = rcu_dereference_protected(table->cache[id % SHCA_CACHED_OBJECTS],
							 lockdep_is_held(&hca->lock));

	return obj && obj->id == id ? obj : __shca_obj_find(table, id);
}

static inline const struct shca_class *shca_obj_class(const struct shca_obj *obj)
{
	return obj->hca->tables[obj->type].class;
}

static inline bool shca_obj_is_withdrawn(const struct shca_obj *obj)
{
	return atomic_read(&obj->refs) < 0;
}

/* shca_obj_withdraw() may free @obj before it is woken, but waking uses only the address. */
static inline void shca_obj_put(struct shca_obj *obj)
{
	if (unlikely(atomic_add_negative(-1, &obj->refs)))
		wake_up_var(&obj->refs);
}

/* The caller must keep @obj from being freed, as RCU does. */
static inline bool shca_obj_tryget(struct shca_obj *obj)
{
	/* The full barrier pairs with shca_obj_publish(), so that we see the whole object. */
	return likely(atomic_inc_unless_negative(&obj->refs));
}

/* Looks up an object for the data path. Returns it with a reference held, or NULL. */
static inline void *shca_obj_get(struct shca_hca *hca, enum shca_obj_type type, u32 id)
{
	struct shca_table *table = &hca->tables[type];
	struct shca_obj *obj;

	/* Disabling preemption is an RCU read-side section that needs no function call. */
	guard(preempt)();
	obj = rcu_dereference_sched(table->cache[id % SHCA_CACHED_OBJECTS]);
	return likely(obj && obj->id == id && shca_obj_tryget(obj)) ? obj :
								      __shca_obj_get(table, id);
}

/* Marks @obj as cached. The caller must hold a reference to @obj, or one of its locks. */
static inline void shca_obj_cache(struct shca_obj *obj)
{
	lockdep_assert_held(this_cpu_ptr(&shca_cache_lock));

	/* Another CPU may be using the object, so do not dirty its cache line needlessly. */
	if (!READ_ONCE(obj->is_cached))
		WRITE_ONCE(obj->is_cached, true);
}

/* Returns when no CPU uses anything that it has cached about @obj before this call. */
static inline void shca_obj_uncache(struct shca_obj *obj)
{
	lockdep_assert_held(&obj->hca->lock);

	if (READ_ONCE(obj->is_cached)) {
		WRITE_ONCE(obj->is_cached, false);
		shca_invalidate_caches();
	}
}

#endif /* SHCA_OBJECT_H */
