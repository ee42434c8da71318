// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The journal. Each severity has a fixed number of entries. When all of them are in use, a new
 * entry replaces the oldest entry of the user who has the most entries of that severity.
 */
#include <linux/cred.h>
#include <linux/ktime.h>
#include <linux/pid.h>
#include <linux/spinlock.h>

#include "diag/check.h"
#include "diag/journal.h"

#define CREATE_TRACE_POINTS
#include "diag/trace.h"

#define NUM_FAILURES	1024
#define NUM_OTHERS	256
#define NUM_SHARES	128

/* How many of a user's latest entries are searched for one that a new failure repeats */
#define FOLDING_DEPTH	8

/* How many of a user's entries of each severity are searched for a cause, and how far back */
#define CAUSE_DEPTH	128
#define CAUSE_AGE_NS	(60 * NSEC_PER_SEC)

/**
 * struct holding - one user's entries of one severity
 * @records: the list of entries, oldest first
 * @count: the number of entries in @records
 * @lost: the number of failures whose entries have been evicted
 */
struct holding {
	struct list_head records;
	unsigned int count;
	u64 lost;
};

/**
 * struct share - one user's part of the journal
 * @user: the user, or INVALID_UID for the kernel
 * @latest: the sequence number of the user's latest failure
 * @holdings: the user's entries, indexed by enum shca_severity
 */
struct share {
	kuid_t user;
	u64 latest;
	struct holding holdings[SHCA_NUM_SEVERITIES];
};

struct record {
	struct list_head link;
	struct holding *holding;
	struct shca_entry entry;
};

/* This lock protects the variables below. Kernel consumers can fail in any context. */
static DEFINE_SPINLOCK(journal_lock);
static struct record records[NUM_FAILURES + (SHCA_NUM_SEVERITIES - 1) * NUM_OTHERS];
static unsigned int nr_records, nr_of_severity[SHCA_NUM_SEVERITIES];
static LIST_HEAD(cleared_records);
static struct share shares[NUM_SHARES];
static unsigned int nr_shares;
static u64 latest;

/* Sets @owner to the current process, or to the kernel in an interrupt or a kernel thread. */
void shca_owner_init(struct shca_owner *owner)
{
	*owner = (struct shca_owner) { INVALID_UID, INVALID_UID };
	if (!in_task() || current->flags & PF_KTHREAD)
		return;

	owner->user = current_uid();
	owner->share = shca_current_user();
	owner->pid = task_tgid_nr(current);
	owner->check = shca_current_check();
	strscpy(owner->name, current->comm);
}

/*
 * Returns the user's share. If all shares are taken, a new user takes over the share whose latest
 * failure is the oldest.
 */
static struct share *find_share(kuid_t user)
{
	struct share *share, *quietest = shares;
	unsigned int i;

	for (share = shares; share < shares + nr_shares; share++) {
		if (uid_eq(share->user, user))
			return share;
		if (share->latest < quietest->latest)
			quietest = share;
	}

	if (nr_shares == NUM_SHARES) {
		share = quietest;
		share->holdings[SHCA_FAILURE].lost = 0;
	} else {
		nr_shares++;
		for (i = 0; i < SHCA_NUM_SEVERITIES; i++)
			INIT_LIST_HEAD(&share->holdings[i].records);
	}
	share->user = user;
	return share;
}

/*
 * Returns whether @entry repeats @earlier. The text is not compared for drops and harmless events
 * on an object, because the text differs in the PSN from one packet to the next.
 */
static bool repeats(const struct shca_entry *entry, const struct shca_entry *earlier, u8 severity)
{
	return entry->syndrome == earlier->syndrome && entry->owner.pid == earlier->owner.pid &&
	       uid_eq(entry->owner.user, earlier->owner.user) && entry->type == earlier->type &&
	       entry->id == earlier->id && !strcmp(entry->device, earlier->device) &&
	       entry->net_cookie == earlier->net_cookie && entry->cause == earlier->cause &&
	       ((severity != SHCA_FAILURE && entry->type) ||
		!strcmp(entry->sentence, earlier->sentence));
}

static struct record *find_repeated(const struct holding *holding, const struct shca_entry *entry,
				    u8 severity)
{
	unsigned int depth = 0;
	struct record *record;

	list_for_each_entry_reverse(record, &holding->records, link) {
		if (repeats(entry, &record->entry, severity))
			return record;
		if (++depth == FOLDING_DEPTH)
			break;
	}
	return NULL;
}

/* Returns what the @cause of @entry must be, from the latest entry in @share that explains it. */
static u64 find_cause(const struct share *share, const struct shca_entry *entry)
{
	const struct shca_entry *best = NULL;
	const struct record *record;
	unsigned int severity, depth;

	for (severity = 0; severity < SHCA_NUM_SEVERITIES; severity++) {
		depth = 0;
		list_for_each_entry_reverse(record, &share->holdings[severity].records, link) {
			if (depth++ == CAUSE_DEPTH ||
			    record->entry.time_ns + CAUSE_AGE_NS < entry->time_ns ||
			    (best && record->entry.sequence < best->sequence))
				break;
			if (shca_is_cause(&record->entry, entry))
				best = &record->entry;
		}
	}
	return best ? best->cause ?: best->first_sequence : 0;
}

static void release(struct record *record)
{
	list_del(&record->link);
	record->holding->count--;
}

static struct record *alloc_record(struct holding *own, u8 severity)
{
	struct holding *largest = own;
	struct record *record;
	struct share *share;

	if (nr_of_severity[severity] < (severity == SHCA_FAILURE ? NUM_FAILURES : NUM_OTHERS)) {
		nr_of_severity[severity]++;
		if (list_empty(&cleared_records))
			return &records[nr_records++];

		record = list_first_entry(&cleared_records, struct record, link);
		list_del(&record->link);
		return record;
	}

	for (share = shares; share < shares + nr_shares; share++)
		if (share->holdings[severity].count > largest->count)
			largest = &share->holdings[severity];
	record = list_first_entry(&largest->records, struct record, link);
	largest->lost += record->entry.count;
	release(record);
	return record;
}

static u8 severity_of(const struct shca_subject *subject, enum shca_syndrome syndrome)
{
	u8 severity = shca_reason(syndrome)->severity;

	return severity == SHCA_FAILURE && subject->is_drop ? SHCA_DROP : severity;
}

static void store(struct shca_entry *entry, bool may_have_cause)
{
	struct share *share = find_share(entry->owner.share);
	struct holding *holding = &share->holdings[entry->severity];
	struct record *record;

	if (may_have_cause)
		entry->cause = find_cause(share, entry);

	record = find_repeated(holding, entry, entry->severity);
	if (record) {
		entry->first_sequence = record->entry.first_sequence;
		entry->count += record->entry.count;
		entry->flushed = record->entry.flushed;
		release(record);
	} else {
		entry->first_sequence = entry->sequence;
		record = alloc_record(holding, entry->severity);
	}

	record->entry = *entry;
	record->holding = holding;
	list_add_tail(&record->link, &holding->records);
	holding->count++;
	share->latest = entry->sequence;
}

/* Counts and traces a reason, and gives it to the journal and to the check of its owner. */
static void add_entry(struct shca_log *log, const struct shca_subject *subject,
		      enum shca_syndrome syndrome, const struct shca_request *request,
		      struct va_format *sentence)
{
	/* This is static to save stack space, because failures are reported from deep calls. */
	static struct shca_entry entry;
	struct shca_owner owner = { INVALID_UID, INVALID_UID };
	unsigned long flags;

	shca_count(log, syndrome);
	trace_shca_reason(log, shca_reason(syndrome), sentence);

	if (subject->is_callers)
		shca_owner_init(&owner);
	else if (subject->owner)
		owner = *subject->owner;

	spin_lock_irqsave(&journal_lock, flags);
	entry = (struct shca_entry) {
		.sequence = ++latest,
		.time_ns = ktime_get_real_ns(),
		.count = 1,
		.net_cookie = READ_ONCE(log->net_cookie),
		.owner = owner,
		.type = subject->type,
		.id = subject->id,
		.peer = subject->peer,
		.syndrome = syndrome,
		.severity = severity_of(subject, syndrome),
	};
	strscpy(entry.device, log->name);
	snprintf(entry.sentence, sizeof(entry.sentence), "%pV", sentence);
	store(&entry, shca_may_have_cause(subject, syndrome));
	if (entry.owner.check && !subject->is_drop)
		shca_check_record(log, &entry.owner, subject, syndrome, request, entry.sentence);
	spin_unlock_irqrestore(&journal_lock, flags);
}

/* Returns the sequence number of the newest entry, or 0 if the journal is empty. */
u64 shca_journal_latest(void)
{
	return READ_ONCE(latest);
}

/* Copies the oldest entry with a sequence number above @after. Returns false if there is none. */
bool shca_journal_read(u64 after, struct shca_entry *entry)
{
	const struct record *record, *oldest = NULL;

	spin_lock_irq(&journal_lock);
	for (record = records; record < records + nr_records; record++)
		if (record->entry.sequence > after &&
		    (!oldest || record->entry.sequence < oldest->entry.sequence))
			oldest = record;
	if (oldest) {
		*entry = oldest->entry;
		if (list_is_first(&oldest->link, &oldest->holding->records))
			entry->lost = oldest->holding->lost;
	}
	spin_unlock_irq(&journal_lock);
	return oldest;
}

/* Removes the entries for which @selects returns true. The adapters' counters do not change. */
void shca_journal_clear(shca_entry_filter_fn *selects, const void *context)
{
	struct record *record;

	spin_lock_irq(&journal_lock);
	for (record = records; record < records + nr_records; record++) {
		if (!record->entry.sequence || !selects(&record->entry, context))
			continue;

		release(record);
		if (!record->holding->count)
			record->holding->lost = 0;
		nr_of_severity[record->entry.severity]--;
		/* No reader asks for the sequence number 0. */
		record->entry.sequence = 0;
		list_add(&record->link, &cleared_records);
	}
	spin_unlock_irq(&journal_lock);
}

/* Adds @count flushed WRs to the latest failure of @qp, if the journal still has that failure. */
void shca_journal_add_flushes(const struct shca_log *log, const struct shca_subject *qp, u32 count)
{
	kuid_t user = qp->owner ? qp->owner->share : INVALID_UID;
	pid_t pid = qp->owner ? qp->owner->pid : 0;
	struct record *record;
	struct share *share;
	unsigned long flags;

	spin_lock_irqsave(&journal_lock, flags);
	for (share = shares; share < shares + nr_shares; share++) {
		if (!uid_eq(share->user, user))
			continue;

		list_for_each_entry_reverse(record, &share->holdings[SHCA_FAILURE].records, link) {
			struct shca_entry *entry = &record->entry;

			if (entry->id == qp->id && entry->type == qp->type &&
			    entry->owner.pid == pid && entry->syndrome < SHCA_SYND_CMD_OPCODE &&
			    !strcmp(entry->device, log->name)) {
				entry->flushed += count;
				break;
			}
		}
	}
	spin_unlock_irqrestore(&journal_lock, flags);
}

/*
 * Counts and traces a failure, and adds it to the journal. Users can cause failures at will, so
 * nothing goes to the kernel log. A NULL @subject attributes the failure to the kernel.
 */
void shca_report(struct shca_log *log, const struct shca_subject *subject,
		 enum shca_syndrome syndrome, const char *fmt, ...)
{
	static const struct shca_subject kernel;
	va_list args;
	struct va_format sentence = { .fmt = fmt, .va = &args };

	subject = subject ?: &kernel;
	if (severity_of(subject, syndrome) == SHCA_FAILURE)
		atomic_long_inc(&log->failures);
	va_start(args, fmt);
	add_entry(log, subject, syndrome, NULL, &sentence);
	va_end(args);
}

/* Like shca_report(), but does nothing unless a check covers the subject. @request may be NULL. */
void shca_report_misuse(struct shca_log *log, const struct shca_subject *subject,
			enum shca_syndrome syndrome, const struct shca_request *request,
			const char *fmt, ...)
{
	va_list args;
	struct va_format sentence = { .fmt = fmt, .va = &args };

	if (subject->is_callers ? !shca_current_check() :
				  !subject->owner || !shca_check_runs(subject->owner->check))
		return;

	va_start(args, fmt);
	add_entry(log, subject, syndrome, request, &sentence);
	va_end(args);
}
