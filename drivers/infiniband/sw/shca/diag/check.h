/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Checks: which processes are checked for misuse, and what has been found.
 */
#ifndef SHCA_CHECK_H
#define SHCA_CHECK_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/rbtree_types.h>
#include <rdma/shca_netlink.h>

#include "diag/reason.h"

/**
 * DOC: Checks
 *
 * ``shcactl check`` starts a *check* on its netlink socket, and then runs the command. The check
 * covers each context that a descendant of ``shcactl`` opens, and ends when the socket is closed.
 * The context records the check's number in its owner, so every reason that is reported for the
 * context's objects reaches the check as well as the journal.
 *
 * A check can delay, corrupt and describe the memory accesses of its processes. So it covers only
 * processes of the user who started it, unless that user may trace any process.
 *
 * A check keeps a few reasons for each syndrome, so that a flood of one kind hides no other kind.
 */

#define SHCA_KEPT_PER_SYNDROME	8

/**
 * struct shca_place - an instruction in a program or library
 * @entry: in the list of its check, which keeps the place until the check is freed
 * @check: the number of that check
 * @offset: the offset in @file of the end of the instruction
 * @file: the path of the file
 */
struct shca_place {
	struct list_head entry;
	u32 check;
	u64 offset;
	char file[];
};

/**
 * struct shca_finding - a reason that a check has kept, and its repeats
 * @sequence: numbers the check's reasons from 1; 0 if this entry is unused
 * @time_ns: the CLOCK_REALTIME time of the first occurrence
 * @count: the number of occurrences
 * @lost: the number of other reasons with this syndrome for which there was no space
 * @request: the request of the first occurrence, or zeroed
 * @type: the type name of the object of the first occurrence, or NULL
 * @id: the number of that object
 * @syndrome: the syndrome
 * @pid: the process ID in the initial PID namespace, or 0
 * @process: the command name of the process
 * @device: the name of the adapter
 * @sentence: the text of the first occurrence
 */
struct shca_finding {
	u64 sequence;
	u64 time_ns;
	u64 count;
	u64 lost;
	struct shca_request request;
	const char *type;
	u32 id;
	u16 syndrome;
	pid_t pid;
	char process[TASK_COMM_LEN];
	char device[sizeof_field(struct shca_log, name)];
	char sentence[SHCA_SENTENCE_LEN + 64];
};

/**
 * struct shca_buffers - the local buffers of the WRs that a check's QPs have in flight
 * @lock: protects the members below
 * @trees: the buffers that WRs read, and those that WRs write, by virtual address
 * @nr_writing: how many writes by the device are in progress
 * @epoch: grows with each write by the device whose buffers cannot be marked one by one
 * @next_scattered: the entry of @scattered to replace next
 * @scattered: the first and last address of the latest messages that went to a CQE
 */
struct shca_buffers {
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	struct rb_root_cached trees[2];
	u32 nr_writing;
	u32 epoch;
	u32 next_scattered;
	unsigned long scattered[16][2];
};

/**
 * struct shca_check - one run of shcactl check
 * @by_root: in the table of running checks, hashed by @root and read under RCU
 * @by_id: in the table of all checks, hashed by @id. An ended check keeps its number until freed.
 * @rcu: delays freeing
 * @holders: one reference while the check runs, and one for each context and mapping of the check
 * @id: the check's number, which is never 0
 * @options: a mask of enum shca_check_option
 * @seed: decides all of the check's pseudo-random choices
 * @root: the process that has started the check
 * @user: the effective user ID of that process
 * @group: the effective group ID of that process
 * @may_trace_all: that process had CAP_SYS_PTRACE
 * @memcg: the memory cgroup of that process, which pays for what the check tracks
 * @has_ended: the socket has been closed, so the check's contexts behave like any others
 * @nr_contexts: how many contexts the check has covered
 * @nr_tracked: how many WQEs and data segments the check is tracking
 * @buffers: the buffers in flight
 * @places_lock: protects @places and @nr_places
 * @places: the places from which WRs have been posted
 * @nr_places: the number of entries in @places
 * @latest: the sequence number of the latest entry in @findings
 * @findings: the reasons, in the order of shca_reasons[]
 */
struct shca_check {
	struct hlist_node by_root;
	struct hlist_node by_id;
	struct rcu_head rcu;
	struct kref holders;
	u32 id;
	u32 options;
	u64 seed;
	struct pid *root;
	kuid_t user;
	kgid_t group;
	bool may_trace_all;
	struct mem_cgroup *memcg;
	bool has_ended;
	atomic_t nr_contexts;
	atomic_t nr_tracked;
	struct shca_buffers buffers;
	struct mutex places_lock; /* a leaf, which a trapped doorbell takes */
	struct list_head places;
	u32 nr_places;
	u64 latest;
	struct shca_finding findings[SHCA_NUM_REASONS][SHCA_KEPT_PER_SYNDROME];
};

struct shca_check *shca_check_start(u64 seed, u32 options, bool may_trace_all);
void shca_check_end(struct shca_check *check);
u32 shca_current_check(void);
bool shca_check_runs(u32 id);
struct shca_check *shca_check_join(const struct shca_log *log);
struct shca_check *shca_check_get(u32 id);
void shca_check_put(struct shca_check *check);
void shca_check_record(const struct shca_log *log, const struct shca_owner *owner,
		       const struct shca_subject *subject, enum shca_syndrome syndrome,
		       const struct shca_request *request, const char *sentence);
bool shca_check_read(struct shca_check *check, u64 after, struct shca_finding *finding);
const struct shca_place *shca_check_place(struct shca_check *check, unsigned long address);

static inline bool shca_check_is_running(const struct shca_check *check)
{
	return check && !READ_ONCE(check->has_ended);
}

#endif /* SHCA_CHECK_H */
