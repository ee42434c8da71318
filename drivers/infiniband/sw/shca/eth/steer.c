// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Steering: passing a frame through lists of rules. This runs under RCU, often in a softirq.
 */
#include <linux/rculist.h>

#include "eth/steer.h"

static bool matches(const struct shca_rule *rule, const struct shca_frame *frame)
{
	unsigned int i;

	for (i = 0; i < SHCA_MATCH_WORDS; i++)
		if ((frame->fields.words[i] & rule->mask.words[i]) != rule->value.words[i])
			return false;
	return true;
}

/* Returns the first rule of @rules that matches and has at least the order @least, or NULL. */
static const struct shca_rule *find_rule(const struct list_head *rules,
					 const struct shca_frame *frame, u32 least)
{
	const struct shca_rule *rule;

	list_for_each_entry_rcu(rule, rules, entry)
		if (rule->order >= least && matches(rule, frame))
			return rule;
	return NULL;
}

bool shca_any_rule_matches(const struct list_head *rules, const struct shca_frame *frame)
{
	return find_rule(rules, frame, 0);
}

/* Twins are adjacent in their list. */
static const struct shca_rule *next_twin(const struct list_head *rules,
					 const struct shca_rule *rule)
{
	const struct shca_rule *next;

	next = list_entry_rcu(rule->entry.next, struct shca_rule, entry);
	if (&next->entry == rules || !next->is_twin || !shca_rules_are_twins(rule, next))
		return NULL;
	return next;
}

static void count(const struct shca_rule *rule, u32 length)
{
	unsigned int i;

	for (i = rule->nr_tirs; i < rule->nr_tirs + rule->nr_counters; i++) {
		struct shca_flow_counter *counter;

		counter = container_of(rule->targets[i], struct shca_flow_counter, obj);
		atomic64_inc(&counter->packets);
		atomic64_add(length, &counter->octets);
	}
}

static bool rewrite(const struct shca_rule *rule, struct shca_frame *frame)
{
	const struct shca_reformat *reformat = rule->reformat;
	bool decapsulates = reformat && reformat->type == MLX5_REFORMAT_TYPE_L3_TUNNEL_TO_L2;

	if (!reformat && !rule->modify && !(rule->action & MLX5_FLOW_CONTEXT_ACTION_DECAP))
		return true;

	/* An earlier rule may have sent a clone to a TIR. */
	if (skb_unclone(frame->skb, GFP_ATOMIC) ||
	    (rule->action & MLX5_FLOW_CONTEXT_ACTION_DECAP && !shca_decapsulate(frame)) ||
	    (decapsulates && !shca_reformat(frame, reformat)))
		return false;
	if (rule->modify)
		shca_modify_header(frame, rule->modify);
	return !reformat || decapsulates || shca_reformat(frame, reformat);
}

static bool has_copy_for(struct sk_buff_head *copies, const struct shca_obj *tir)
{
	struct sk_buff *skb;

	skb_queue_walk(copies, skb)
		if (shca_delivery_of(skb)->tirn == tir->id)
			return true;
	return false;
}

static void copy_to_tirs(const struct shca_rule *rule, const struct shca_frame *frame, u32 tag,
			 struct sk_buff_head *copies)
{
	unsigned int i;

	for (i = 0; i < rule->nr_tirs; i++) {
		const struct shca_obj *tir = rule->targets[i];
		struct sk_buff *skb;

		if (has_copy_for(copies, tir))
			continue;

		skb = skb_clone(frame->skb, GFP_ATOMIC | __GFP_NOWARN);
		if (!skb) {
			shca_count(&tir->hca->log, SHCA_SYND_LINK_OVERRUN);
			continue;
		}
		*shca_delivery_of(skb) = (struct shca_delivery) {
			tir->id, tir->uid, tag, frame->domain
		};
		__skb_queue_tail(copies, skb);
	}
}

/*
 * Applies @rule and its twins, and stores the table in which the frame continues in @next. Returns
 * false if the frame cannot be rewritten.
 */
static bool apply(const struct list_head *rules, const struct shca_rule *rule,
		  struct shca_frame *frame, u32 *tag, const struct shca_flow_table **next,
		  struct sk_buff_head *copies)
{
	u32 length = frame->skb->len;
	bool is_rewritten = rewrite(rule, frame);
	struct sk_buff_head own;

	__skb_queue_head_init(&own);
	*tag = rule->tag ?: *tag;
	for (*next = NULL; rule; rule = next_twin(rules, rule)) {
		count(rule, length);
		if (is_rewritten)
			copy_to_tirs(rule, frame, *tag, &own);
		*next = *next ?: rule->next;
	}
	skb_queue_splice_tail(&own, copies);
	return is_rewritten;
}

/* Each table has a higher level than the table before it, so the loop ends. */
static enum shca_verdict follow_tables(const struct shca_flow_table *table,
				       struct shca_frame *frame, bool is_tx, u32 tag,
				       struct sk_buff_head *copies)
{
	for (;;) {
		const struct shca_rule *rule = find_rule(&table->rules, frame, 0);

		if (!rule && !table->miss)
			return is_tx ? SHCA_ALLOWED : SHCA_TAKEN;
		if (!rule)
			table = table->miss;
		else if (!apply(&table->rules, rule, frame, &tag, &table, copies))
			return SHCA_TAKEN;
		else if (!table)
			return rule->action & MLX5_FLOW_CONTEXT_ACTION_ALLOW ? SHCA_ALLOWED :
									       SHCA_TAKEN;
	}
}

/**
 * shca_steer() - pass a frame through the flows of one root, and the tables that they lead to
 * @rules: the rules of the flows
 * @frame: the parsed frame, which the rules may rewrite
 * @is_tx: the frame is being sent
 * @copies: receives a clone for each TIR that gets the frame; see &struct shca_delivery
 *
 * Return: what becomes of the frame itself.
 */
enum shca_verdict shca_steer(const struct list_head *rules, struct shca_frame *frame, bool is_tx,
			     struct sk_buff_head *copies)
{
	const struct shca_flow_table *next;
	const struct shca_rule *rule;
	u32 least = 0, tag = 0;

	while ((rule = find_rule(rules, frame, least))) {
		if (!apply(rules, rule, frame, &tag, &next, copies))
			return SHCA_TAKEN;
		if (next)
			return follow_tables(next, frame, is_tx, tag, copies);
		if (!rule->dont_trap)
			return rule->action & MLX5_FLOW_CONTEXT_ACTION_ALLOW ? SHCA_ALLOWED :
									       SHCA_TAKEN;
		least = rule->order + 1;
	}
	return SHCA_MISSED;
}
