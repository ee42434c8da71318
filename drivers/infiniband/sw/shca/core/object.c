// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The life cycle of device objects. Creating an object reserves its number, initializes the object,
 * and publishes it as the last step.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "core/object.h"

/* A card hands out small numbers first, and programs may rely on that, so keep the start small. */
#define RANDOM_STARTS	SZ_16K

/*
 * If two adapters handed out the same numbers, a program that sends to its own QP number or rkey
 * instead of its peer's would work here and fail on a cluster.
 */
void shca_table_init(struct shca_table *table, const struct shca_class *class)
{
	table->class = class;
	table->log_max = class->log_max;
	xa_init_flags(&table->objects, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	xa_init(&table->shares);
	if (class->is_named_by_peers)
		table->next = class->first_id + get_random_u16() % RANDOM_STARTS;
}

void shca_table_destroy(struct shca_table *table)
{
	WARN_ON(table->count);
	xa_destroy(&table->objects);
	xa_destroy(&table->shares);
}

/* Returns the count of the objects that @user holds, or NULL if there are none. */
static u32 *share_of(struct shca_table *table, kuid_t user)
{
	if (!table->latest_share || !uid_eq(table->latest_user, user)) {
		table->latest_share = xa_load(&table->shares, __kuid_val(user));
		table->latest_user = user;
	}
	return table->latest_share;
}

static int take_share(struct shca_table *table, kuid_t user)
{
	u32 vacant = BIT(table->log_max) - table->count;
	u32 *held = share_of(table, user);

	if (!vacant)
		return -ENOSPC;
	if (!shca_is_within_share(held ? *held : 0, vacant))
		return -EDQUOT;

	if (!held) {
		held = kzalloc(sizeof(*held), SHCA_GFP_CALLER);
		if (!held || xa_insert(&table->shares, __kuid_val(user), held, GFP_KERNEL)) {
			kfree(held);
			return -ENOMEM;
		}
	}
	++*held;
	table->count++;
	return 0;
}

static void return_share(struct shca_table *table, kuid_t user)
{
	table->count--;
	if (--*share_of(table, user))
		return;

	kfree(xa_erase(&table->shares, __kuid_val(user)));
	table->latest_share = NULL;
}

static void free_spare_slot(struct shca_table *table)
{
	if (table->has_spare_slot)
		xa_erase(&table->objects, table->spare_slot);
	table->has_spare_slot = false;
}

/*
 * A program that creates and destroys one object after another would make the xarray allocate and
 * free a node each time. So one slot of the latest node stays reserved, unless a command can ask
 * for its number.
 */
static void release_slot(struct shca_table *table, u32 slot)
{
	if (table->class->number ||
	    (table->has_spare_slot && table->spare_slot / XA_CHUNK_SIZE == slot / XA_CHUNK_SIZE)) {
		xa_erase(&table->objects, slot);
		return;
	}

	free_spare_slot(table);
	xa_store(&table->objects, slot, NULL, GFP_KERNEL);
	table->spare_slot = slot;
	table->has_spare_slot = true;
}

static int reserve_number(struct shca_table *table, struct shca_obj *obj, u32 *id)
{
	u32 first = table->class->first_id >> table->class->log_step;
	int err;

	if (*id != SHCA_ANY_ID)
		return xa_insert(&table->objects, *id, obj, SHCA_GFP_CALLER);

	if (table->count == BIT(table->log_max))
		free_spare_slot(table);
	err = xa_alloc_cyclic(&table->objects, id, obj,
			      XA_LIMIT(first, first + BIT(table->log_max) - 1), &table->next,
			      SHCA_GFP_CALLER);
	*id <<= table->class->log_step;
	return min(err, 0);
}

/* Returns a withdrawn object that is in the table and has only its number, or an error pointer. */
static struct shca_obj *new_object(struct shca_table *table, u32 id)
{
	size_t size = table->class->size ?: sizeof(struct shca_obj);
	struct shca_obj *obj;
	int err;

	obj = table->class->slab ? kmem_cache_zalloc(*table->class->slab, SHCA_GFP_CALLER) :
				   kzalloc(size, SHCA_GFP_CALLER);
	if (!obj)
		return ERR_PTR(-ENOMEM);

	atomic_set(&obj->refs, SHCA_WITHDRAWN);
	err = reserve_number(table, obj, &id);
	if (err) {
		kfree(obj);
		return ERR_PTR(err);
	}
	obj->id = id;
	return obj;
}

static unsigned long slot_of(const struct shca_obj *obj)
{
	return obj->id >> shca_obj_class(obj)->log_step;
}

static struct shca_obj __rcu **cache_slot_of(const struct shca_obj *obj)
{
	return &obj->hca->tables[obj->type].cache[obj->id % SHCA_CACHED_OBJECTS];
}

/*
 * Allocates a zeroed object with number @id, or with any free number if @id is SHCA_ANY_ID. Lookups
 * do not find the object until shca_obj_publish(). Fails with -ENOSPC if the table is full, -EDQUOT
 * if the calling user's share is used up, -EBUSY if @id is taken, or -ENOMEM.
 */
struct shca_obj *shca_obj_reserve(struct shca_hca *hca, enum shca_obj_type type, u32 id, u16 uid)
{
	struct shca_table *table = &hca->tables[type];
	kuid_t user = shca_current_user();
	struct shca_obj *obj;
	int err;

	lockdep_assert_held(&hca->lock);

	err = take_share(table, user);
	if (err)
		return ERR_PTR(err);

	obj = new_object(table, id);
	if (IS_ERR(obj)) {
		return_share(table, user);
		return obj;
	}

	obj->hca = hca;
	obj->type = type;
	obj->uid = uid;
	obj->user = user;
	obj->subject = (struct shca_subject) { .type = shca_obj_names[type], .id = obj->id };
	obj->uses = obj->first_uses;
	obj->max_uses = ARRAY_SIZE(obj->first_uses);
	return obj;
}

/* The slow path of shca_obj_find(), which searches the xarray and fills the cache. */
struct shca_obj *__shca_obj_find(struct shca_table *table, u32 id)
{
	struct shca_obj *obj = xa_load(&table->objects, id >> table->class->log_step);

	/* A withdrawn object is being created or destroyed by this command. */
	if (!obj || obj->id != id || shca_obj_is_withdrawn(obj))
		return NULL;

	rcu_assign_pointer(*cache_slot_of(obj), obj);
	return obj;
}

/* The slow path of shca_obj_get(), which searches the xarray and fills the cache. */
struct shca_obj *__shca_obj_get(struct shca_table *table, u32 id)
{
	struct shca_obj *obj = xa_load(&table->objects, id);

	if (!obj || !shca_obj_tryget(obj))
		return NULL;

	/* shca_obj_withdraw() waits for our reference, so it clears the cache after this store. */
	rcu_assign_pointer(table->cache[id % SHCA_CACHED_OBJECTS], obj);
	return obj;
}

/*
 * Returns the first live object after @index in @objects with a reference held, and updates @index.
 * Returns NULL if there is no such object.
 */
struct shca_obj *shca_obj_get_after(struct xarray *objects, unsigned long *index)
{
	struct shca_obj *obj;

	guard(rcu)();
	do
		obj = xa_find_after(objects, index, ULONG_MAX, XA_PRESENT);
	while (obj && !shca_obj_tryget(obj));
	return obj;
}

/* Reports a failure of @obj. The owner, type and number in @subject are taken from @obj. */
void __shca_obj_report(struct shca_obj *obj, struct shca_subject subject,
		       enum shca_syndrome syndrome, const char *fmt, ...)
{
	struct shca_descriptor *desc = READ_ONCE(obj->desc);
	va_list args;

	WRITE_ONCE(obj->reason, syndrome);
	if (desc)
		WRITE_ONCE(desc->reason, syndrome);

	subject.owner = obj->subject.owner;
	subject.type = obj->subject.type;
	subject.id = obj->subject.id;
	va_start(args, fmt);
	shca_report(&obj->hca->log, &subject, syndrome, "%pV", &(struct va_format) { fmt, &args });
	va_end(args);
}

static int grow_uses(struct shca_obj *obj)
{
	u32 max_uses = max(2 * obj->max_uses, 8U);
	struct shca_obj **uses = kmalloc_array(max_uses, sizeof(*uses), SHCA_GFP_CALLER);

	if (!uses)
		return -ENOMEM;

	memcpy(uses, obj->uses, obj->nr_uses * sizeof(*uses));
	if (obj->uses != obj->first_uses)
		kfree(obj->uses);
	obj->uses = uses;
	obj->max_uses = max_uses;
	return 0;
}

/* Keeps @used from being destroyed for as long as @obj exists. */
int shca_obj_use(struct shca_obj *obj, struct shca_obj *used)
{
	lockdep_assert_held(&obj->hca->lock);

	if (obj->nr_uses == obj->max_uses && grow_uses(obj))
		return -ENOMEM;

	obj->uses[obj->nr_uses++] = used;
	used->users++;
	return 0;
}

/* Undoes one shca_obj_use(). @obj must currently use @used. */
void shca_obj_unuse(struct shca_obj *obj, struct shca_obj *used)
{
	struct shca_obj **use = obj->uses;

	lockdep_assert_held(&obj->hca->lock);

	while (*use != used)
		use++;
	*use = obj->uses[--obj->nr_uses];
	used->users--;
}

/* Drops all but the first @nr_uses dependencies of @obj, to undo recent shca_obj_use() calls. */
void shca_obj_unuse_since(struct shca_obj *obj, u32 nr_uses)
{
	lockdep_assert_held(&obj->hca->lock);

	while (obj->nr_uses > nr_uses)
		obj->uses[--obj->nr_uses]->users--;
}

/*
 * Drops the first @nr_uses dependencies of @obj, which later shca_obj_use() calls have replaced.
 * The dependency on the context that owns @obj stays.
 */
void shca_obj_unuse_before(struct shca_obj *obj, u32 nr_uses)
{
	u32 i, kept = 0;

	lockdep_assert_held(&obj->hca->lock);

	for (i = 0; i < obj->nr_uses; i++) {
		if (i < nr_uses && obj->uses[i]->type != SHCA_OBJ_UCTX)
			obj->uses[i]->users--;
		else
			obj->uses[kept++] = obj->uses[i];
	}
	obj->nr_uses = kept;
}

/* Stops the data path from finding @obj, and waits until it no longer uses @obj. */
void shca_obj_withdraw(struct shca_obj *obj)
{
	/* The acquire pairs with shca_obj_put(), so that every access under a reference is over. */
	if (atomic_add_return(SHCA_WITHDRAWN, &obj->refs) != SHCA_WITHDRAWN)
		wait_var_event(&obj->refs, atomic_read_acquire(&obj->refs) == SHCA_WITHDRAWN);
	RCU_INIT_POINTER(*cache_slot_of(obj), NULL);
	shca_obj_uncache(obj);
}

/* Makes a reserved or withdrawn object visible to commands and to the data path. */
void shca_obj_publish(struct shca_obj *obj)
{
	/* The data path can already reach the object. Pairs with shca_obj_tryget(). */
	atomic_set_release(&obj->refs, 0);
	rcu_assign_pointer(*cache_slot_of(obj), obj);
}

static void release_number_and_uses(struct shca_obj *obj)
{
	struct shca_table *table = &obj->hca->tables[obj->type];

	shca_obj_unuse_since(obj, 0);
	if (obj->uses != obj->first_uses)
		kfree(obj->uses);
	kfree(obj->input);
	release_slot(table, slot_of(obj));
	return_share(table, obj->user);
}

static void free_after_grace_period(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct shca_obj, rcu));
}

/* rcu_barrier() does not wait for kfree_rcu(), so a slab cache could be destroyed too early. */
static void free_object(struct shca_obj *obj)
{
	if (shca_obj_class(obj)->slab)
		call_rcu(&obj->rcu, free_after_grace_period);
	else
		kfree_rcu(obj, rcu);
}

/* Frees an object that was reserved but never published. */
void shca_obj_abort(struct shca_obj *obj)
{
	release_number_and_uses(obj);
	free_object(obj);
}

/* Destroys a published object. On return, the device no longer accesses the object's buffers. */
void shca_obj_destroy(struct shca_obj *obj)
{
	const struct shca_class *class = shca_obj_class(obj);

	shca_obj_withdraw(obj);

	if (class->teardown)
		class->teardown(obj);
	release_number_and_uses(obj);
	if (class->free)
		class->free(obj);
	else
		free_object(obj);
}
