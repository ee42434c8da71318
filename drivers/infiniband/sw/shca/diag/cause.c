// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Which reasons are consequences of which. A NAK carries no syndrome and a lost packet leaves no
 * trace at its sender, so a requester cannot name the cause of its failure. The journal looks for
 * the cause among the latest reasons of the two QPs instead.
 */
#include <rdma/ib_hdrs.h>

#include "diag/journal.h"

/* Returns whether an earlier reason can be the cause of a reason about @subject. */
bool shca_may_have_cause(const struct shca_subject *subject, enum shca_syndrome syndrome)
{
	switch (syndrome) {
	case SHCA_SYND_RETRY_EXCEEDED:
	case SHCA_SYND_RNR_EXCEEDED:
	case SHCA_SYND_NAK_INVALID:
	case SHCA_SYND_NAK_ACCESS:
	case SHCA_SYND_NAK_OPERATION:
	case SHCA_SYND_STRAY_REPLY:
	case SHCA_SYND_PSN_AHEAD:
	case SHCA_SYND_CQ_BROKEN:
		return subject->type;
	case SHCA_SYND_QP_STATE:
		return subject->has_failed;
	default:
		return false;
	}
}

/* Returns whether @entry is about a QP's traffic, as opposed to a call or a CQ. */
static bool is_about_traffic(const struct shca_entry *entry)
{
	return entry->type && entry->syndrome < SHCA_SYND_CMD_OPCODE &&
	       entry->syndrome != SHCA_SYND_CQ_OVERRUN;
}

/* Returns whether @earlier, which is about the same QP as @entry, has caused @entry. */
static bool own_reason_explains(const struct shca_entry *earlier, const struct shca_entry *entry)
{
	if (entry->syndrome == SHCA_SYND_QP_STATE)
		return earlier->severity == SHCA_FAILURE;

	/* A drop that has a peer is about a packet that the QP has received, not sent. */
	return entry->syndrome == SHCA_SYND_RETRY_EXCEEDED && earlier->severity == SHCA_DROP &&
	       (!earlier->peer || earlier->syndrome == SHCA_SYND_STRAY_REPLY);
}

/* Returns whether @earlier, which is about the QP at the other end, has caused @entry. */
static bool peers_reason_explains(const struct shca_entry *earlier, const struct shca_entry *entry)
{
	u16 syndrome = earlier->syndrome;

	switch (entry->syndrome) {
	case SHCA_SYND_RETRY_EXCEEDED:
		return earlier->severity != SHCA_HARMLESS || syndrome == SHCA_SYND_PSN_DUPLICATE;
	case SHCA_SYND_RNR_EXCEEDED:
		return earlier->severity == SHCA_HARMLESS && syndrome != SHCA_SYND_PSN_DUPLICATE;
	case SHCA_SYND_NAK_INVALID:
		return shca_reason(syndrome)->nak == IB_NAK_INVALID_REQUEST;
	case SHCA_SYND_NAK_ACCESS:
		return shca_reason(syndrome)->nak == IB_NAK_REMOTE_ACCESS_ERROR;
	case SHCA_SYND_NAK_OPERATION:
		return shca_reason(syndrome)->nak == IB_NAK_REMOTE_OPERATIONAL_ERROR;
	case SHCA_SYND_STRAY_REPLY:
		return syndrome == SHCA_SYND_PSN_AHEAD || syndrome == SHCA_SYND_PSN_DUPLICATE;
	case SHCA_SYND_PSN_AHEAD:
		return syndrome == SHCA_SYND_DROPPED;
	default:
		return false;
	}
}

/*
 * Returns whether @entry is a consequence of @earlier. Both must belong to the same user, so that
 * the link tells nobody about a reason that they may not read.
 */
bool shca_is_cause(const struct shca_entry *earlier, const struct shca_entry *entry)
{
	bool is_same_process = earlier->owner.pid == entry->owner.pid;

	if (!uid_eq(earlier->owner.user, entry->owner.user) ||
	    earlier->net_cookie != entry->net_cookie)
		return false;
	if (entry->syndrome == SHCA_SYND_CQ_BROKEN)
		return earlier->syndrome == SHCA_SYND_CQ_OVERRUN && is_same_process &&
		       !strcmp(earlier->device, entry->device);
	if (!is_about_traffic(earlier))
		return false;

	/* A packet can be dropped at any adapter on its path, so the adapters are not compared. */
	if (earlier->id == entry->id && is_same_process && own_reason_explains(earlier, entry))
		return true;
	return earlier->id == entry->peer && (!earlier->peer || earlier->peer == entry->id) &&
	       peers_reason_explains(earlier, entry);
}
