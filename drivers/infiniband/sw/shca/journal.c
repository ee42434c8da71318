// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The journal: a ring in which each failure takes the place of the oldest.
 */
#include <linux/cred.h>
#include <linux/ktime.h>
#include <linux/pid.h>
#include <linux/spinlock.h>

#include "journal.h"

#define NUM_ENTRIES	1024

/* A leaf. Kernel consumers can fail in any context. */
static DEFINE_SPINLOCK(journal_lock);
static struct shca_entry entries[NUM_ENTRIES];
static u64 latest;

/* Makes the current process the owner, unless it is the kernel that runs. */
void shca_owner_init(struct shca_owner *owner)
{
	*owner = (struct shca_owner) { INVALID_UID };
	if (!in_task() || current->flags & PF_KTHREAD)
		return;

	owner->user = current_uid();
	owner->pid = task_tgid_nr(current);
	strscpy(owner->name, current->comm);
}

void shca_journal_add(const struct shca_log *log, const struct shca_subject *subject,
		      enum shca_syndrome syndrome, struct va_format *sentence)
{
	struct shca_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&journal_lock, flags);
	entry = &entries[++latest % NUM_ENTRIES];
	entry->sequence = latest;
	entry->time_ns = ktime_get_real_ns();
	entry->type = subject->type;
	entry->id = subject->id;
	entry->syndrome = syndrome;
	if (subject->is_callers)
		shca_owner_init(&entry->owner);
	else if (subject->owner)
		entry->owner = *subject->owner;
	else
		entry->owner = (struct shca_owner) { INVALID_UID };
	strscpy(entry->device, log->name);
	snprintf(entry->sentence, sizeof(entry->sentence), "%pV", sentence);
	spin_unlock_irqrestore(&journal_lock, flags);
}

u64 shca_journal_latest(void)
{
	return READ_ONCE(latest);
}

/* Copies the oldest entry that is later than @after, and returns whether there is one. */
bool shca_journal_read(u64 after, struct shca_entry *entry)
{
	bool exists;

	spin_lock_irq(&journal_lock);
	exists = after < latest;
	if (exists && latest - after > NUM_ENTRIES)
		after = latest - NUM_ENTRIES;
	if (exists)
		*entry = entries[(after + 1) % NUM_ENTRIES];
	spin_unlock_irq(&journal_lock);
	return exists;
}
