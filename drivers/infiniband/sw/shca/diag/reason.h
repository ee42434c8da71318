/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reasons. Every failure has a reason, which consists of a syndrome, a counter and explanatory
 * text.
 */
#ifndef SHCA_REASON_H
#define SHCA_REASON_H

#include <linux/atomic.h>
#include <linux/cred.h>
#include <linux/sched.h>
#include <linux/user_namespace.h>
#include <rdma/shca-abi.h>

#include "compat/compat.h"

#define SHCA_NUM_REASONS	116
#define SHCA_SENTENCE_LEN	256

struct shca_hca;

/* The journal stores each severity separately, so minor events cannot evict serious failures. */
enum shca_severity {
	SHCA_FAILURE,	/* a call, a work request or a queue has failed */
	SHCA_DROP,	/* a packet was dropped, which anyone can cause on any QP */
	SHCA_HARMLESS,	/* happens routinely to correct programs */
	SHCA_FINDING,	/* a check has found a bug that may have had no effect */
	SHCA_NOTE,	/* a check has seen something that a correct program may do on purpose */
	SHCA_NUM_SEVERITIES
};

/**
 * struct shca_reason - a syndrome, and how hardware would report the same failure
 * @name: the name used in traces and counters
 * @syndrome: the syndrome's number, which is part of the ABI
 * @status: the status of the failed command, or the syndrome of the error CQE
 * @nak: the AETH syndrome of the NAK that an RC responder sends
 * @event: the asynchronous event to raise if there is no work request to complete
 * @severity: an enum shca_severity
 */
struct shca_reason {
	const char *name;
	u16 syndrome;
	u8 status;
	u8 nak;
	u8 event;
	u8 severity;
};

/**
 * struct shca_why - a failure that has been detected but not yet reported
 * @syndrome: the syndrome of the failure's reason
 * @text: the last part of the explanatory text, including the values that failed the check
 *
 * A check knows what is wrong, but not which command or queue it is running for. The check fills in
 * this structure and returns the syndrome. The caller that reports the failure puts the name of the
 * command or queue in front of @text.
 */
struct shca_why {
	enum shca_syndrome syndrome;
	char text[SHCA_SENTENCE_LEN];
};

/**
 * struct shca_log - the failure reporting state of one adapter
 * @name: the adapter's name in traces and in the journal
 * @net_cookie: the cookie of the adapter's network namespace, whose administrator may read the
 *	adapter's journal entries
 * @failures: the number of reasons that were reported with the severity SHCA_FAILURE
 * @counts: the number of occurrences of each reason, in the order of shca_reasons[]
 */
struct shca_log {
	char name[16];
	u64 net_cookie;
	atomic_long_t failures;
	atomic_long_t counts[SHCA_NUM_REASONS];
};

/**
 * struct shca_owner - the process that a failure is attributed to
 * @user: the real user ID of the process; this user may read the journal entry
 * @share: the user whose share of the journal holds the entry
 * @pid: the process ID in the initial PID namespace, or 0 for the kernel
 * @check: the number of the check that covers the process, or 0
 * @name: the command name of the process
 * @hca: if this is the owner of a context, the context's adapter. The pointer is not valid in a
 *	journal entry, which can outlive the adapter.
 */
struct shca_owner {
	kuid_t user;
	kuid_t share;
	pid_t pid;
	u32 check;
	char name[TASK_COMM_LEN];
	struct shca_hca *hca;
};

/**
 * struct shca_subject - the object and owner that a failure is reported for
 * @owner: the process that owns the object, or NULL for the kernel
 * @type: the type name of the object, or NULL if there is no object
 * @id: the object's number
 * @peer: if the failure is about a packet from or to a QP at the other end, that QP's number;
 *	otherwise 0
 * @is_callers: attribute the failure to the current process instead of @owner
 * @is_drop: the object only dropped a packet, so record SHCA_DROP even if the reason's usual
 *	severity is SHCA_FAILURE
 * @has_failed: the object is in an error state because of an earlier failure
 *
 * Every burst carries a subject, so the last members share one word.
 */
struct shca_subject {
	const struct shca_owner *owner;
	const char *type;
	u32 id;
	u32 peer : 24;
	u32 is_callers : 1;
	u32 is_drop : 1;
	u32 has_failed : 1;
};

/**
 * struct shca_request - the request that a check reports on
 * @operation: the name of the request's opcode, or NULL
 * @place: the code that has posted the request, or NULL if that is not known
 * @address: the address of the memory concerned
 * @length: the length of the memory concerned, or 0
 */
struct shca_request {
	const char *operation;
	const struct shca_place *place;
	u64 address;
	u32 length;
};

#define SHCA_CALLER	(&(const struct shca_subject) { .is_callers = true })

/*
 * Returns the user to charge for resources. All IDs in a user namespace, and in the namespaces
 * nested inside it, count as the user who created the outermost of these namespaces.
 */
static inline kuid_t shca_current_user(void)
{
	const struct user_namespace *ns;
	kuid_t user = current_euid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		user = ns->owner;
	return user;
}

/*
 * Returns whether @other belongs to the kernel or to a different user than @reader does. If so, the
 * reasons reported to @reader must reveal nothing about @other. A kernel @reader may see
 * everything.
 */
static inline bool shca_is_other_user(const struct shca_subject *reader,
				      const struct shca_subject *other)
{
	return reader->owner && (!other->owner || !uid_eq(reader->owner->user, other->owner->user));
}

extern const struct shca_reason shca_reasons[];

const struct shca_reason *shca_reason(enum shca_syndrome syndrome);
const char *shca_severity_name(enum shca_severity severity);
u8 shca_vendor_err(u8 status, enum shca_syndrome syndrome, bool is_recv);

__printf(3, 4) __cold
enum shca_syndrome shca_blame(struct shca_why *why, enum shca_syndrome syndrome,
			      const char *fmt, ...);

__printf(2, 3) __cold
enum shca_syndrome shca_append(struct shca_why *why, const char *fmt, ...);

__printf(4, 5) __cold
void shca_report(struct shca_log *log, const struct shca_subject *subject,
		 enum shca_syndrome syndrome, const char *fmt, ...);

__printf(5, 6) __cold
void shca_report_misuse(struct shca_log *log, const struct shca_subject *subject,
			enum shca_syndrome syndrome, const struct shca_request *request,
			const char *fmt, ...);

void shca_count(struct shca_log *log, enum shca_syndrome syndrome);

#endif /* SHCA_REASON_H */
