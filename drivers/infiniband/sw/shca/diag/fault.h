/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Fault rules, which inject failures on purpose.
 */
#ifndef SHCA_FAULT_H
#define SHCA_FAULT_H

#include <linux/jump_label_ratelimit.h>
#include <linux/list.h>
#include <rdma/shca_netlink.h>

#include "diag/reason.h"

/**
 * DOC: Faults
 *
 * At each point where a failure can be injected, the code describes the *event* and asks whether a
 * fault rule fires for it. The rules are tried from oldest to newest until one fires. Each rule
 * counts the events that it matches, and uses only that count and its seed to decide whether to
 * fire. The same traffic therefore always gets the same faults.
 *
 * The administrator's rules are tried first. After them, an event meets the rules of the check that
 * covers the event's owner, and never those of another check.
 *
 * A check cannot be allowed to disable a port or to remove an adapter. Its ``port-down`` and
 * ``fatal`` rules start an *outage* instead: the adapter goes on working, but drops the packets of
 * the check's QPs and reports the failure to the check's processes. An administrator's rule that
 * fires in the data path starts an outage for all programs, which lasts until a worker has really
 * disabled the port or removed the adapter.
 *
 * While no rule exists, static keys remove all of this from the code. Any user can add rules to a
 * check, and changing a key interrupts every CPU. So a key stays on for a second after its last
 * rule has gone, and says only that rules may exist.
 */

#define SHCA_ANY	U32_MAX

#define SHCA_PACKET_FAULTS	GENMASK(SHCA_FAULT_CORRUPT, SHCA_FAULT_DROP)
#define SHCA_OUTAGE_FAULTS	(BIT(SHCA_FAULT_PORT_DOWN) | BIT(SHCA_FAULT_FATAL))

/* In a mask of outages, bit n stands for port n, and this bit for the whole adapter. */
#define SHCA_ADAPTER_OUTAGE	BIT(0)

/* How far a rule of SHCA_OUTAGE_FAULTS has got. Rules of other kinds are always waiting. */
enum shca_fault_stage {
	SHCA_RULE_WAITING,
	SHCA_RULE_IN_OUTAGE,
	SHCA_RULE_APPLIED,	/* the port is really disabled, or the adapter really removed */
};

/**
 * struct shca_effect - what a fault rule does when it fires
 * @rule: the rule's number
 * @delay_us: how long a packet is held back, in microseconds
 * @chance: pseudo-random bits for this firing, derived from the rule's seed and its count of events
 * @user: the user who is charged for held packets, or INVALID_UID for an administrator's rule
 * @kind: an enum shca_fault_kind
 * @status: the status of the failed command, or the syndrome of the error CQE
 * @is_executed: a request takes effect before it fails
 */
struct shca_effect {
	u32 rule;
	u32 delay_us;
	u32 chance;
	kuid_t user;
	u8 kind;
	u8 status;
	bool is_executed;
};

/**
 * struct shca_fault - a fault rule
 * @entry: links the rule into the list of its check, or into the administrator's list
 * @rcu: delays freeing until readers of that list are done
 * @effect: what the rule does when it fires
 * @device: the name of the adapter to match, or empty to match all adapters
 * @check: the number of the check that has the rule, or 0 for an administrator's rule
 * @number: the number of the QP, CQ or SRQ to match, or SHCA_ANY
 * @opcode: the opcode of the command or WQE to match, or SHCA_ANY
 * @share: the rule fires for this many out of every SHCA_PPM events between @after and @last
 * @port: the port that a SHCA_FAULT_PORT_DOWN rule takes down; else 0
 * @stage: an enum shca_fault_stage
 * @commands: NULL, or the opcodes of the commands to match in place of @opcode, ending with 0
 * @on_outage: NULL, or the work to queue when an event starts the rule's outage
 * @after: how many matching events pass before the rule may fire
 * @last: the count of the last matching event for which the rule may fire
 * @seed: seeds the pseudo-random choice of the events that make up @share
 * @seen: the number of events that the rule has matched
 * @hits: the number of times that the rule has fired
 */
struct shca_fault {
	struct list_head entry;
	struct rcu_head rcu;
	struct shca_effect effect;
	char device[sizeof_field(struct shca_log, name)];
	u32 check;
	u32 number;
	u32 opcode;
	u32 share;
	u8 port;
	u8 stage;
	const u16 *commands;
	struct work_struct *on_outage;
	u64 after;
	u64 last;
	u64 seed;
	atomic64_t seen;
	atomic64_t hits;
};

/**
 * struct shca_fault_event - an operation that a fault rule could make fail
 * @kinds: a bit for each enum shca_fault_kind that applies to the operation
 * @log: the log of the adapter, which supplies the adapter's name
 * @number: the number of the QP, CQ or SRQ
 * @opcode: the opcode of the command or WQE
 * @check: the number of the check that covers the operation, or 0
 * @is_kernels: the operation is the kernel's own, and matches only rules that name its queue or
 *	command explicitly. This keeps wildcard rules from taking the subnet down.
 */
struct shca_fault_event {
	u32 kinds;
	const struct shca_log *log;
	u32 number;
	u32 opcode;
	u32 check;
	bool is_kernels;
};

extern struct static_key_false_deferred shca_fault_key, shca_packet_fault_key;

/* The callers of these three functions must serialize. */
int shca_fault_add(struct shca_fault *fault);
void shca_fault_remove(struct shca_fault *fault);
struct list_head *shca_faults_of(u32 check);

void shca_faults_exit(void);
bool shca_fault_find(const struct shca_fault_event *event, struct shca_effect *effect);
bool shca_faults_apply(u32 check, u32 kinds);
u32 shca_outages(const struct shca_log *log, u32 check);
u32 shca_owner_outages(const struct shca_log *log, const struct shca_owner *owner);

/* Whether a rule may exist that is not one of SHCA_PACKET_FAULTS */
static __always_inline bool shca_faults_may_exist(void)
{
	return static_branch_unlikely(&shca_fault_key.key);
}

/* Whether a rule of SHCA_PACKET_FAULTS or SHCA_OUTAGE_FAULTS may exist */
static __always_inline bool shca_packet_faults_may_exist(void)
{
	return static_branch_unlikely(&shca_packet_fault_key.key);
}

static inline u32 shca_check_of(const struct shca_subject *subject)
{
	return subject->owner ? subject->owner->check : 0;
}

/*
 * Returns whether a rule of one of the @kinds fires for @queue, and if so fills in @effect. @opcode
 * is that of the queue's WQE, if there is one.
 */
static __always_inline bool shca_fault_fires(struct shca_effect *effect, u32 kinds,
					     const struct shca_log *log,
					     const struct shca_subject *queue, u32 opcode)
{
	struct shca_fault_event event __uninitialized;

	if (!shca_faults_may_exist())
		return false;

	event = (struct shca_fault_event) {
		kinds, log, queue->id, opcode, shca_check_of(queue), !queue->owner
	};
	return shca_fault_find(&event, effect);
}

/* Whether rules of SHCA_PACKET_FAULTS are tried on the packets of @qp */
static __always_inline bool shca_has_packet_faults(const struct shca_subject *qp)
{
	return shca_packet_faults_may_exist() &&
	       shca_faults_apply(shca_check_of(qp), SHCA_PACKET_FAULTS);
}

/* Whether a mask of @outages keeps packets from passing @port */
static inline bool shca_cuts_off(u32 outages, u8 port)
{
	return outages & (SHCA_ADAPTER_OUTAGE | BIT(port));
}

#endif /* SHCA_FAULT_H */
