// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The lists of fault rules, and the code that decides when a rule fires.
 */
#include <linux/rculist.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "diag/fault.h"

/**
 * struct rule_set - the rules of one check, or those of the administrator
 * @faults: the rules from oldest to newest, read under RCU
 * @kinds: a bit for each enum shca_fault_kind among @faults
 * @rcu: delays freeing until readers are done
 */
struct rule_set {
	struct list_head faults;
	u32 kinds;
	struct rcu_head rcu;
};

/* The sets that are not empty, by the number of their check. The administrator's set is 0. */
static DEFINE_XARRAY(sets);

DEFINE_STATIC_KEY_DEFERRED_FALSE(shca_fault_key, HZ);
DEFINE_STATIC_KEY_DEFERRED_FALSE(shca_packet_fault_key, HZ);

/* No rule may be left. */
void shca_faults_exit(void)
{
	static_key_deferred_flush(&shca_fault_key);
	static_key_deferred_flush(&shca_packet_fault_key);
}

/* Returns the list of the rules of @check, or NULL if there are none. */
struct list_head *shca_faults_of(u32 check)
{
	struct rule_set *set = xa_load(&sets, check);

	return set ? &set->faults : NULL;
}

/* Returns 0 or -ENOMEM. */
int shca_fault_add(struct shca_fault *fault)
{
	struct rule_set *set = xa_load(&sets, fault->check);
	u32 kind = BIT(fault->effect.kind);

	if (!set) {
		set = kzalloc(sizeof(*set), GFP_KERNEL | __GFP_NOWARN);
		if (!set)
			return -ENOMEM;
		INIT_LIST_HEAD(&set->faults);
		if (xa_is_err(xa_store(&sets, fault->check, set, GFP_KERNEL | __GFP_NOWARN))) {
			kfree(set);
			return -ENOMEM;
		}
	}

	if (kind & ~SHCA_PACKET_FAULTS)
		static_branch_deferred_inc(&shca_fault_key);
	if (kind & (SHCA_PACKET_FAULTS | SHCA_OUTAGE_FAULTS))
		static_branch_deferred_inc(&shca_packet_fault_key);
	list_add_tail_rcu(&fault->entry, &set->faults);
	WRITE_ONCE(set->kinds, set->kinds | kind);
	return 0;
}

/* Removes the rule from its list, and frees it after an RCU grace period. */
void shca_fault_remove(struct shca_fault *fault)
{
	struct rule_set *set = xa_load(&sets, fault->check);
	u32 kind = BIT(fault->effect.kind), others = 0;
	const struct shca_fault *other;

	list_del_rcu(&fault->entry);
	list_for_each_entry(other, &set->faults, entry)
		others |= BIT(other->effect.kind);
	WRITE_ONCE(set->kinds, others);
	if (!others) {
		xa_erase(&sets, fault->check);
		kfree_rcu(set, rcu);
	}

	if (kind & ~SHCA_PACKET_FAULTS)
		static_branch_slow_dec_deferred(&shca_fault_key);
	if (kind & (SHCA_PACKET_FAULTS | SHCA_OUTAGE_FAULTS))
		static_branch_slow_dec_deferred(&shca_packet_fault_key);
	kfree_rcu(fault, rcu);
}

/* Returns the set of @check if it has a rule of one of the @kinds. The caller is an RCU reader. */
static struct rule_set *set_with(u32 check, u32 kinds)
{
	struct rule_set *set = xa_load(&sets, check);

	return set && READ_ONCE(set->kinds) & kinds ? set : NULL;
}

/* Whether the administrator or @check, which may be 0, has a rule of one of the @kinds */
bool shca_faults_apply(u32 check, u32 kinds)
{
	guard(rcu)();
	return set_with(0, kinds) || (check && set_with(check, kinds));
}

static bool matches_opcode(const struct shca_fault *fault, u32 opcode)
{
	const u16 *command = fault->commands;

	if (!command)
		return fault->opcode == SHCA_ANY || fault->opcode == opcode;

	while (*command && *command != opcode)
		command++;
	return *command;
}

static bool matches(const struct shca_fault *fault, const struct shca_fault_event *event)
{
	bool is_named = fault->commands || fault->number != SHCA_ANY ||
			(fault->effect.kind == SHCA_FAULT_COMMAND && fault->opcode != SHCA_ANY);

	return event->kinds & BIT(fault->effect.kind) &&
	       READ_ONCE(fault->stage) == SHCA_RULE_WAITING &&
	       (is_named || !event->is_kernels) &&
	       (fault->number == SHCA_ANY || fault->number == event->number) &&
	       matches_opcode(fault, event->opcode) &&
	       (!fault->device[0] || !strcmp(fault->device, event->log->name));
}

static bool fires(struct shca_fault *fault, struct shca_effect *effect)
{
	const siphash_key_t key = { { fault->seed, fault->effect.kind } };
	u64 count = atomic64_inc_return(&fault->seen);
	u64 bits = siphash_1u64(count, &key);

	if (count <= fault->after || count > fault->last ||
	    reciprocal_scale(upper_32_bits(bits), SHCA_PPM) >= fault->share)
		return false;

	atomic64_inc(&fault->hits);
	*effect = fault->effect;
	effect->chance = lower_32_bits(bits);

	/* Such a rule fires for a single count, so only one CPU gets here. */
	if (BIT(effect->kind) & SHCA_OUTAGE_FAULTS) {
		WRITE_ONCE(fault->stage, SHCA_RULE_IN_OUTAGE);
		if (fault->on_outage)
			queue_work(system_dfl_wq, fault->on_outage);
	}
	return true;
}

static bool find_in(u32 check, const struct shca_fault_event *event, struct shca_effect *effect)
{
	struct shca_fault *fault;
	struct rule_set *set;

	guard(rcu)();

	set = set_with(check, event->kinds);
	if (!set)
		return false;

	list_for_each_entry_rcu(fault, &set->faults, entry)
		if (matches(fault, event) && fires(fault, effect))
			return true;
	return false;
}

/* Returns whether a rule fires for @event. If so, fills in @effect. */
bool shca_fault_find(const struct shca_fault_event *event, struct shca_effect *effect)
{
	return find_in(0, event, effect) || (event->check && find_in(event->check, event, effect));
}

static u32 outages_in(u32 check, const struct shca_log *log)
{
	struct shca_fault *fault;
	struct rule_set *set;
	u32 outages = 0;

	guard(rcu)();

	set = set_with(check, SHCA_OUTAGE_FAULTS);
	if (!set)
		return 0;

	list_for_each_entry_rcu(fault, &set->faults, entry) {
		if (READ_ONCE(fault->stage) != SHCA_RULE_IN_OUTAGE ||
		    strcmp(fault->device, log->name))
			continue;

		outages |= BIT(fault->port);
		/* An outage that needed no event has fired once the check uses the adapter. */
		if (!atomic64_read(&fault->hits)) {
			atomic64_set(&fault->seen, 1);
			atomic64_set(&fault->hits, 1);
		}
	}
	return outages;
}

/* Returns the mask of the outages that the rules of @check have started on an adapter. */
u32 shca_outages(const struct shca_log *log, u32 check)
{
	return check ? outages_in(check, log) : 0;
}

/* Returns the mask of the outages that apply to the queues of @owner. The kernel has none. */
u32 shca_owner_outages(const struct shca_log *log, const struct shca_owner *owner)
{
	return owner ? outages_in(0, log) | shca_outages(log, owner->check) : 0;
}
