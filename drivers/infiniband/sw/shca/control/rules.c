// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Adding, listing and clearing fault rules.
 */
#include "control/rule.h"
#include "core/share.h"
#include "diag/check.h"

#define MAX_RULES	64
#define MAX_CHECK_RULES	16

/*
 * The rules by number, under shca_control_lock. Those of checks are kept apart, so that users
 * cannot lengthen the walks over the administrator's rules.
 */
static DEFINE_XARRAY(admin_rules);
static DEFINE_XARRAY(check_rules);

#define for_each_admin_rule(number, rule) xa_for_each(&admin_rules, number, rule)

static struct xarray *table_of(const struct shca_rule *rule)
{
	return rule->fault.check ? &check_rules : &admin_rules;
}

static struct shca_rule *find(u32 number)
{
	return xa_load(&admin_rules, number) ?: xa_load(&check_rules, number);
}

static void forget(struct shca_rule *rule)
{
	xa_erase(table_of(rule), rule->fault.effect.rule);
	shca_fault_remove(&rule->fault);
}

static int check_limits(struct genl_info *info, const struct shca_fault *fault)
{
	unsigned int limit = fault->check ? MAX_CHECK_RULES : MAX_RULES;
	struct list_head *others = shca_faults_of(fault->check);
	const struct shca_fault *other;
	u8 kind = fault->effect.kind;

	if (!others)
		return 0;
	if (list_count_nodes(others) == limit)
		return shca_nl_refuse(info, -ENOSPC, "there are %u rules already", limit);

	list_for_each_entry(other, others, entry)
		if (BIT(kind) & SHCA_OUTAGE_FAULTS && other->effect.kind == kind &&
		    other->port == fault->port && !strcmp(other->device, fault->device))
			return shca_nl_refuse(info, -EEXIST, "rule %u does that already",
					      other->effect.rule);
	return 0;
}

/* Really disables the port or removes the adapter, if an administrator's rule is in its outage. */
static void apply(struct shca_rule *rule)
{
	struct shca_fault *fault = &rule->fault;

	if (fault->check || READ_ONCE(fault->stage) != SHCA_RULE_IN_OUTAGE)
		return;

	if (fault->port)
		shca_adapter_enable_port(rule->adapter, fault->port, false);
	else
		shca_adapter_set_failed(rule->adapter, true);
	WRITE_ONCE(fault->stage, SHCA_RULE_APPLIED);
}

static void shca_apply_rules(struct work_struct *work)
{
	struct shca_rule *rule;
	unsigned long number;

	guard(mutex)(&shca_control_lock);

	for_each_admin_rule(number, rule)
		apply(rule);
}

static DECLARE_WORK(applier, shca_apply_rules);

/*
 * Numbers and adds a rule. After a failure, the caller must free the rule by RCU, because
 * shca_rules_net_exit() may have seen it.
 */
static int add(struct genl_info *info, struct shca_rule *rule)
{
	struct shca_fault *fault = &rule->fault;
	static u32 latest;
	int err;

	err = shca_rule_read(info, rule) ?: check_limits(info, fault);
	if (err)
		return err;

	do
		fault->effect.rule = ++latest;
	while (!latest || find(latest));
	if (!fault->check && fault->stage == SHCA_RULE_IN_OUTAGE) {
		atomic64_set(&fault->seen, 1);
		atomic64_set(&fault->hits, 1);
	}

	/* Reply before the rule can act, so that a request that fails has changed nothing. */
	err = xa_err(xa_store(table_of(rule), latest, rule, GFP_KERNEL | __GFP_NOWARN)) ?:
	      shca_nl_reply(info, shca_rule_describe, rule) ?:
	      shca_fault_add(fault);
	if (err)
		xa_erase(table_of(rule), latest);
	return err;
}

int shca_nl_add_rule_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);
	int err;

	if (!rule)
		return -ENOMEM;

	rule->net = genl_info_net(info);
	rule->fault.effect.user = INVALID_UID;
	rule->fault.on_outage = &applier;

	guard(mutex)(&shca_control_lock);

	err = add(info, rule);
	if (err)
		kfree_rcu(rule, fault.rcu);
	else
		apply(rule);
	return err;
}

int shca_nl_add_check_rule_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_rule *rule = kzalloc(sizeof(*rule), SHCA_GFP_CALLER);
	const struct shca_check *check;
	int err;

	if (!rule)
		return -ENOMEM;

	guard(mutex)(&shca_control_lock);

	check = shca_check_of_request(skb);
	if (check) {
		rule->fault.check = check->id;
		rule->fault.effect.user = shca_current_user();
		err = add(info, rule);
	} else {
		err = shca_nl_refuse(info, -ESRCH, "the socket has no check");
	}
	if (err)
		kfree_rcu(rule, fault.rcu);
	return err;
}

static bool is_applied(const struct shca_rule *rule)
{
	return READ_ONCE(rule->fault.stage) == SHCA_RULE_APPLIED;
}

static int recover_adapter(int adapter)
{
	int err = shca_adapter_set_failed(adapter, false);
	const struct shca_rule *rule;
	unsigned long number;

	for_each_admin_rule(number, rule)
		if (rule->adapter == adapter && rule->fault.port && is_applied(rule))
			shca_adapter_enable_port(adapter, rule->fault.port, false);
	return err;
}

/* Undoes and removes a rule. A fatal rule is kept if its adapter fails to restart. */
static int undo(struct shca_rule *rule)
{
	if (is_applied(rule) && rule->fault.port)
		shca_adapter_enable_port(rule->adapter, rule->fault.port, true);
	else if (is_applied(rule) && recover_adapter(rule->adapter))
		return -ENODEV;

	forget(rule);
	return 0;
}

static int clear(struct genl_info *info, struct shca_rule *rule)
{
	if (!undo(rule))
		return 0;
	return shca_nl_refuse(info, -ENODEV, "%s did not start; see the kernel log",
			      rule->fault.device);
}

static void shca_reap_rules(struct work_struct *work)
{
	struct shca_rule *rule;
	unsigned long number;

	guard(mutex)(&shca_control_lock);

	for_each_admin_rule(number, rule)
		if (!READ_ONCE(rule->net))
			undo(rule);
}

static DECLARE_WORK(reaper, shca_reap_rules);

/*
 * Clears the rules that were added from @net. The adapters of an exiting namespace return to the
 * initial namespace, which must not inherit those rules. A worker clears the rules, because
 * restarting an adapter can need pernet_ops_rwsem, which the caller holds.
 */
void shca_rules_net_exit(const struct net *net)
{
	struct shca_rule *rule;
	unsigned long number;

	/* The initial namespace is passed here only when the module is unloaded. */
	if (shca_net_is_initial(net))
		return;

	guard(rcu)();
	for_each_admin_rule(number, rule)
		if (cmpxchg(&rule->net, net, NULL) == net)
			queue_work(system_dfl_wq, &reaper);
}

/* Must run when all adapters and rules are gone, so that nothing can queue the workers any more. */
void shca_rules_exit(void)
{
	flush_work(&reaper);
	flush_work(&applier);
	shca_faults_exit();
}

/* The rules of checks concern no namespace, so only the initial one's administrator has a say. */
static bool may_clear(struct genl_info *info, const struct shca_rule *rule)
{
	return shca_net_controls(genl_info_net(info), rule->fault.check ? -1 : rule->adapter);
}

static int clear_all(struct genl_info *info, struct xarray *rules)
{
	struct shca_rule *rule;
	unsigned long number;
	int err = 0;

	xa_for_each(rules, number, rule)
		if (may_clear(info, rule))
			err = clear(info, rule) ?: err;
	return err;
}

int shca_nl_del_rule_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct shca_rule *rule;
	u64 wanted = 0;
	int err;

	err = shca_nl_read(info, SHCA_A_RULE, "rule", 1, U32_MAX, &wanted);
	if (err)
		return err;

	guard(mutex)(&shca_control_lock);

	if (!wanted)
		return clear_all(info, &check_rules) ?: clear_all(info, &admin_rules);

	rule = find(wanted);
	if (!rule)
		return shca_nl_refuse(info, -ENOENT, "there is no rule %llu", wanted);
	if (!may_clear(info, rule))
		return shca_nl_refuse(info, -EPERM,
				      "rule %llu belongs to another network namespace", wanted);
	return clear(info, rule);
}

/*
 * Removes the administrator's rules for an adapter that is being removed. If @adapter is -1,
 * removes those that name no adapter. A check keeps its rules, to learn whether they have fired.
 */
void shca_rules_forget(int adapter)
{
	struct shca_rule *rule;
	unsigned long number;

	lockdep_assert_held(&shca_control_lock);

	for_each_admin_rule(number, rule)
		if (rule->adapter == adapter)
			forget(rule);
}

/* Removes the rules of the check with the number @check. */
void shca_rules_end_check(u32 check)
{
	struct list_head *faults;

	lockdep_assert_held(&shca_control_lock);

	while ((faults = shca_faults_of(check)))
		forget(list_first_entry(faults, struct shca_rule, fault.entry));
}

/* Dumps the rules from the number @next on that the reader's network namespace sees. */
static int dump_table(struct sk_buff *skb, struct netlink_callback *cb, struct xarray *rules,
		      long *next)
{
	const struct shca_rule *rule;
	unsigned long number;

	xa_for_each_start(rules, number, rule, *next) {
		*next = number;
		if ((rule->fault.check || shca_net_sees(sock_net(skb->sk), rule->adapter)) &&
		    shca_nl_dump_one(skb, cb, shca_rule_describe, rule))
			return -EMSGSIZE;
		*next = number + 1;
	}
	return 0;
}

static int dump_check(struct sk_buff *skb, struct netlink_callback *cb, u32 check)
{
	struct list_head *faults = shca_faults_of(check);
	long *done = &cb->args[2], index = 0;
	const struct shca_rule *rule;

	if (!faults)
		return 0;

	list_for_each_entry(rule, faults, fault.entry) {
		if (index++ < *done)
			continue;
		if (shca_nl_dump_one(skb, cb, shca_rule_describe, rule))
			return -EMSGSIZE;
		*done = index;
	}
	return 0;
}

int shca_nl_get_rules_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	bool sees_checks = shca_net_is_initial(sock_net(skb->sk)) &&
			   netlink_capable(cb->skb, CAP_NET_ADMIN);
	const struct shca_check *check;

	guard(mutex)(&shca_control_lock);

	check = shca_check_of_request(cb->skb);
	if (check)
		return dump_check(skb, cb, check->id);
	return dump_table(skb, cb, &admin_rules, &cb->args[0]) ?:
	       sees_checks ? dump_table(skb, cb, &check_rules, &cb->args[1]) : 0;
}
