/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Steering: passing a frame through lists of rules.
 */
#ifndef SHCA_STEER_H
#define SHCA_STEER_H

#include "eth/rewrite.h"

struct shca_flow_counter {
	struct shca_obj obj;
	atomic64_t packets;
	atomic64_t octets;
};

/**
 * struct shca_flow_table - a flow table
 * @obj: the device object
 * @rules: the rules of the table's entries
 * @miss: the table in which a frame that matches no rule continues, or NULL
 */
struct shca_flow_table {
	struct shca_obj obj;
	struct list_head rules;
	const struct shca_flow_table *miss;
};

/**
 * struct shca_rule - a flow or a flow entry, in the form that steering reads under RCU
 * @entry: in a list of rules that is sorted by @order
 * @rcu: delays freeing
 * @order: the level of a flow, or the index of a flow entry
 * @is_twin: an earlier rule has the same order, mask and value; see shca_rules_are_twins()
 * @dont_trap: the frame also continues with the rules of a higher order
 * @action: a mask of MLX5_FLOW_CONTEXT_ACTION_*
 * @tag: the flow tag, or 0
 * @mask: the bits that are compared
 * @value: what those bits must be
 * @modify: the header modification, or NULL
 * @reformat: the packet reformat, or NULL
 * @next: the table that the rule forwards to, or NULL
 * @nr_tirs: the number of TIRs at the start of @targets
 * @nr_counters: the number of flow counters that follow the TIRs
 * @targets: the TIRs and the flow counters
 *
 * The rule's object uses every object that the rule points to. Those objects are freed after a
 * grace period, so they stay valid for a reader that has found the rule.
 */
struct shca_rule {
	struct list_head entry;
	struct rcu_head rcu;
	u32 order;
	bool is_twin;
	bool dont_trap;
	u16 action;
	u32 tag;
	struct shca_match mask;
	struct shca_match value;
	const struct shca_modify_header *modify;
	const struct shca_reformat *reformat;
	const struct shca_flow_table *next;
	u8 nr_tirs;
	u8 nr_counters;
	struct shca_obj *targets[];
};

/**
 * struct shca_delivery - the control buffer of a copy of a frame that is on its way to a TIR
 * @tirn: the number of the TIR
 * @uid: the context of the TIR, because another context can get the number in the meantime
 * @tag: the flow tag
 * @domain: the transport domain that has sent the frame, or 0 for a frame from the network
 */
struct shca_delivery {
	u32 tirn;
	u16 uid;
	u32 tag;
	u32 domain;
};

static inline struct shca_delivery *shca_delivery_of(struct sk_buff *skb)
{
	return (struct shca_delivery *)skb->cb;
}

enum shca_verdict {
	SHCA_MISSED,	/* no rule has trapped the frame */
	SHCA_ALLOWED,	/* the frame goes on to the network or to the kernel's stack */
	SHCA_TAKEN,	/* the frame goes nowhere but to the TIRs that have got a copy */
};

/* mlx5_core makes one entry of flows that differ only in their destinations and counters. */
static inline bool shca_rules_are_twins(const struct shca_rule *a, const struct shca_rule *b)
{
	return a->order == b->order && !memcmp(&a->mask, &b->mask, sizeof(a->mask)) &&
	       !memcmp(&a->value, &b->value, sizeof(a->value));
}

bool shca_any_rule_matches(const struct list_head *rules, const struct shca_frame *frame);
enum shca_verdict shca_steer(const struct list_head *rules, struct shca_frame *frame, bool is_tx,
			     struct sk_buff_head *copies);

#endif /* SHCA_STEER_H */
