// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reading and clearing the journal. A user can read their own failures. An administrator can also
 * read the failures of the adapters in their network namespace, or of all adapters from the initial
 * namespace. Anyone can clear exactly what they can read.
 */
#include <linux/pid_namespace.h>

#include "control/control.h"
#include "diag/journal.h"

/**
 * struct reader - the sender of a netlink request
 * @net: the network namespace of the sender's socket
 * @user: the sender's real user ID
 * @is_administrator: the sender has CAP_NET_ADMIN
 */
struct reader {
	const struct net *net;
	kuid_t user;
	bool is_administrator;
};

static struct reader reader_of(const struct sk_buff *request)
{
	return (struct reader) {
		sock_net(request->sk), current_uid(), netlink_capable(request, CAP_NET_ADMIN)
	};
}

static bool describe_owner(struct sk_buff *skb, const struct shca_owner *owner)
{
	/* The process may have exited, so its PID cannot be translated to another PID namespace. */
	return nla_put_string(skb, SHCA_A_PROCESS, owner->name) ||
	       shca_put_number(skb, SHCA_A_USER,
			       from_kuid_munged(current_user_ns(), owner->user)) ||
	       (task_is_in_init_pid_ns(current) && shca_put_number(skb, SHCA_A_PID, owner->pid));
}

static bool describe(struct sk_buff *skb, const void *object)
{
	const struct shca_entry *entry = object;

	return shca_put_number(skb, SHCA_A_SEQUENCE, entry->sequence) ||
	       shca_put_number(skb, SHCA_A_FIRST_SEQUENCE, entry->first_sequence) ||
	       (entry->cause && shca_put_number(skb, SHCA_A_CAUSE, entry->cause)) ||
	       (entry->flushed && shca_put_number(skb, SHCA_A_FLUSHED, entry->flushed)) ||
	       shca_put_number(skb, SHCA_A_TIME_NS, entry->time_ns) ||
	       shca_put_number(skb, SHCA_A_COUNT, entry->count) ||
	       (entry->lost && shca_put_number(skb, SHCA_A_LOST, entry->lost)) ||
	       (entry->owner.pid && describe_owner(skb, &entry->owner)) ||
	       nla_put_string(skb, SHCA_A_DEVICE, entry->device) ||
	       (entry->type && (nla_put_string(skb, SHCA_A_OBJECT, entry->type) ||
				shca_put_number(skb, SHCA_A_NUMBER, entry->id))) ||
	       shca_put_number(skb, SHCA_A_SYNDROME, entry->syndrome) ||
	       nla_put_string(skb, SHCA_A_REASON, shca_reason(entry->syndrome)->name) ||
	       nla_put_string(skb, SHCA_A_SEVERITY, shca_severity_name(entry->severity)) ||
	       nla_put_string(skb, SHCA_A_SENTENCE, entry->sentence);
}

static bool may_read(const struct shca_entry *entry, const void *context)
{
	const struct reader *reader = context;

	return uid_eq(entry->owner.user, reader->user) ||
	       (reader->is_administrator &&
		(shca_net_is_initial(reader->net) || entry->net_cookie == reader->net->net_cookie));
}

/* A dump stops at the entry that was newest when it began, however fast new entries are added. */
int shca_nl_get_reasons_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct nlattr *after = genl_info_dump(cb)->attrs[SHCA_A_SEQUENCE];
	const struct reader reader = reader_of(cb->skb);
	struct { u64 done, last; } *dump = (void *)cb->ctx;
	struct shca_entry entry;

	if (!dump->last) {
		dump->done = after ? nla_get_u64(after) : 0;
		dump->last = shca_journal_latest();
	}

	for (; dump->done < dump->last && shca_journal_read(dump->done, &entry);
	     dump->done = entry.sequence)
		if (may_read(&entry, &reader) && shca_nl_dump_one(skb, cb, describe, &entry))
			return -EMSGSIZE;
	return 0;
}

int shca_nl_clear_reasons_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct reader reader = reader_of(skb);

	shca_journal_clear(may_read, &reader);
	return 0;
}
