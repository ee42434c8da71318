/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The journal keeps the latest failures of all adapters, for the affected users to read.
 */
#ifndef SHCA_JOURNAL_H
#define SHCA_JOURNAL_H

#include "diag/reason.h"

/**
 * struct shca_entry - a journal entry, which covers one failure and its repeats
 * @sequence: the sequence number, starting from 1; each repeat gives the entry a new number
 * @first_sequence: the sequence number of the first occurrence, which identifies the entry
 * @cause: the @first_sequence of the entry that this one is a consequence of, or 0. That entry has
 *	no cause itself, and may have been evicted.
 * @flushed: the number of WRs that have been flushed because of the failure
 * @time_ns: the CLOCK_REALTIME time of the latest occurrence
 * @count: the number of times that the failure has occurred
 * @lost: the number of earlier failures of the same user and severity that have been evicted. Only
 *	the oldest remaining entry of that user and severity has this set.
 * @net_cookie: the cookie of the network namespace that the adapter was in
 * @owner: the process that the failure is attributed to
 * @type: the type name of the affected object, or NULL if there is no object
 * @id: the number of the affected object
 * @peer: the number of the QP at the other end, or 0; see struct shca_subject
 * @syndrome: the syndrome of the failure's reason
 * @severity: an enum shca_severity
 * @device: the name of the adapter
 * @sentence: the text that explains what happened
 */
struct shca_entry {
	u64 sequence;
	u64 first_sequence;
	u64 cause;
	u64 flushed;
	u64 time_ns;
	u64 count;
	u64 lost;
	u64 net_cookie;
	struct shca_owner owner;
	const char *type;
	u32 id;
	u32 peer;
	u16 syndrome;
	u8 severity;
	char device[sizeof_field(struct shca_log, name)];
	char sentence[SHCA_SENTENCE_LEN + 64];
};

typedef bool shca_entry_filter_fn(const struct shca_entry *entry, const void *context);

/* journal.c */
void shca_owner_init(struct shca_owner *owner);
u64 shca_journal_latest(void);
bool shca_journal_read(u64 after, struct shca_entry *entry);
void shca_journal_clear(shca_entry_filter_fn *selects, const void *context);
void shca_journal_add_flushes(const struct shca_log *log, const struct shca_subject *qp, u32 count);

/* cause.c */
bool shca_may_have_cause(const struct shca_subject *subject, enum shca_syndrome syndrome);
bool shca_is_cause(const struct shca_entry *earlier, const struct shca_entry *entry);

#endif /* SHCA_JOURNAL_H */
