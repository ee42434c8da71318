// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Receiving SENDs on a tag-matching SRQ.
 */
#include "qp/responder.h"
#include "queue/cq.h"

#define HEADER_SIZE	sizeof(struct shca_tag_header)

static void count(const struct shca_qp *qp, enum shca_stat stat)
{
	this_cpu_inc(qp->obj.hca->stats[stat]);
}

/*
 * Copies the tag-matching headers, and returns whether the message is tagged. The sender can
 * still change the payload, so only this copy may be examined.
 */
static bool read_headers(const struct shca_burst *burst, struct shca_rendezvous_headers *headers)
{
	const struct shca_span to = {
		.bytes = headers,
		.length = min_t(u32, burst->length, sizeof(*headers)),
	};
	struct shca_cursor from = burst->payload;

	if (burst->length < HEADER_SIZE)
		return false;

	shca_copy(&to, &from, false);
	return headers->tag.protocol == SHCA_TAG_EAGER ||
	       headers->tag.protocol == SHCA_TAG_RENDEZVOUS;
}

/* Writes a CQE for the held tag entry. If @burst is given, the CQE also releases the entry. */
static enum shca_syndrome announce(struct shca_qp *qp, enum shca_tag_event event,
				   const struct shca_tag_header *header,
				   const struct shca_burst *burst, u32 length, struct shca_why *why)
{
	struct shca_tag_note note = { .event = event, .index = cpu_to_be16(qp->resp.tag) };

	if (header)
		note.header = *header;
	if (burst)
		qp->resp.holds_tag = false;
	if (!shca_complete_tag(qp, burst, length, note))
		return shca_blame(why, SHCA_SYND_CQ_BROKEN, "its receive CQ has overrun");
	return 0;
}

static u32 capacity(const struct shca_qp *qp)
{
	return be32_to_cpu(qp->resp.tag_buffer.byte_count) & ~MLX5_INLINE_SEG;
}

static struct shca_sgl tag_sgl(struct shca_qp *qp)
{
	struct mlx5_wqe_data_seg *buffer = &qp->resp.tag_buffer;

	return (struct shca_sgl) {
		"tagged receive", &qp->resp.accessor, qp->srq->rq.pd, buffer, buffer + 1
	};
}

/* Places @length bytes at @offset in the buffer of the held tag entry. */
static enum shca_syndrome place(struct shca_qp *qp, struct shca_cursor from, u32 offset, u32 length,
				bool is_last, struct shca_why *why)
{
	const struct shca_sgl sgl = tag_sgl(qp);

	if ((u64)offset + length > capacity(qp))
		return shca_blame(why, SHCA_SYND_RECV_TOO_SHORT,
				  "a message of %s%u bytes does not fit the %u of its tag; add the tag with a longer buffer",
				  is_last ? "" : "more than ", offset + length, capacity(qp));
	return shca_scatter(&sgl, offset, from, length, is_last, why);
}

/*
 * Whether a matched message with @length bytes of data goes to its CQE. The CQE begins with the
 * message's tag header, so only a 128-byte entry has space for the data.
 */
static bool scatters_to_cqe(struct shca_qp *qp, u32 length)
{
	const struct shca_sgl sgl = tag_sgl(qp);

	return qp->cs_res == SHCA_CS_RES_DATA64 && length && length <= SZ_64 &&
	       length <= capacity(qp) && shca_cq_is_wide(qp->srq->cq) &&
	       shca_sgl_allows_cqe_data(&sgl, length);
}

/* Writes the one CQE of a matched message that goes to its CQE, and releases the tag entry. */
static enum shca_syndrome announce_data(struct shca_qp *qp, const struct shca_tag_header *header,
					const struct shca_burst *burst, u32 length,
					struct shca_why *why)
{
	const struct shca_tag_note note = {
		.header = *header,
		.event = SHCA_TAG_CONSUMED_WITH_DATA,
		.index = cpu_to_be16(qp->resp.tag),
	};

	qp->resp.holds_tag = false;
	if (!shca_complete_tag_with_data(qp, burst, length, note))
		return shca_blame(why, SHCA_SYND_CQ_BROKEN, "its receive CQ has overrun");
	return 0;
}

/*
 * Removes the matched entry from the list, after the first burst was placed with the result
 * @placed. A burst that gets an RNR NAK is matched again, so then the entry stays in the list.
 */
static enum shca_syndrome consume(struct shca_qp *qp, const struct shca_burst *burst,
				  enum shca_syndrome placed, struct shca_why *why)
{
	if (placed == SHCA_SYND_PAGE_FAULT || (!placed && shca_send_invalidate(qp, burst, why)))
		return why->syndrome;

	qp->resp.holds_tag = shca_tags_remove(qp->srq->tags, qp->resp.tag);
	count(qp, SHCA_TAGS_MATCHED);
	return placed;
}

static enum shca_syndrome begin_eager(struct shca_qp *qp, const struct shca_burst *burst,
				      const struct shca_tag_header *header, struct shca_why *why)
{
	u32 length = burst->length - HEADER_SIZE;
	struct shca_cursor from = burst->payload;

	if (burst->last && scatters_to_cqe(qp, length))
		return consume(qp, burst, 0, why) ?: announce_data(qp, header, burst, length, why);

	from.offset += HEADER_SIZE;
	if (consume(qp, burst, place(qp, from, 0, length, burst->last, why), why))
		return why->syndrome;
	if (burst->last)
		return announce(qp, SHCA_TAG_CONSUMED_WITH_DATA, header, burst, length, why);
	return announce(qp, SHCA_TAG_CONSUMED, header, NULL, 0, why);
}

static enum shca_syndrome continue_eager(struct shca_qp *qp, const struct shca_burst *burst,
					 struct shca_why *why)
{
	u32 offset = qp->resp.received - HEADER_SIZE;

	if (place(qp, burst->payload, offset, burst->length, burst->last, why) ||
	    shca_send_invalidate(qp, burst, why))
		return why->syndrome;
	if (!burst->last)
		return 0;
	return announce(qp, SHCA_TAG_DATA_ARRIVED, NULL, burst, offset + burst->length, why);
}

static enum shca_syndrome begin_rendezvous(struct shca_qp *qp, const struct shca_burst *burst,
					   const struct shca_rendezvous_headers *headers,
					   struct shca_reply *reply, struct shca_why *why)
{
	u32 length = min(burst->length, capacity(qp));

	/* If the device cannot do the rendezvous, pass its headers to the user program. */
	if (!qp->rendezvous || be32_to_cpu(headers->length) > capacity(qp))
		return consume(qp, burst, place(qp, burst->payload, 0, length, true, why), why) ?:
		       announce(qp, SHCA_TAG_LEFT_TO_SOFTWARE, &headers->tag, burst, length, why);

	if (consume(qp, burst, 0, why) ||
	    announce(qp, SHCA_TAG_CONSUMED, &headers->tag, NULL, 0, why))
		return why->syndrome;

	shca_rendezvous_post(qp, headers);
	qp->resp.holds_tag = false;
	count(qp, SHCA_TAGS_RENDEZVOUS);
	/*
	 * Kick the QP only after the ACK. As on hardware, the sender's SEND then completes before
	 * the message that finishes the rendezvous arrives.
	 */
	if (shca_obj_tryget(&qp->obj))
		reply->to_kick = qp;
	return 0;
}

/* A rendezvous with too short or too long headers is left for the user program to match. */
static bool may_match(const struct shca_burst *burst, const struct shca_rendezvous_headers *headers)
{
	return headers->tag.protocol == SHCA_TAG_EAGER ||
	       (burst->length >= sizeof(*headers) && burst->length <= SHCA_MAX_RNDV_HEADERS);
}

static enum shca_syndrome begin_unmatched(struct shca_qp *qp, const struct shca_burst *burst,
					  bool is_tagged, struct shca_why *why)
{
	enum shca_syndrome syndrome;

	if (shca_recv_take(qp, why))
		return why->syndrome;

	qp->resp.is_unexpected = is_tagged;
	syndrome = shca_recv_send(qp, burst, why);
	/* Do not count a failed message. The user program does not, and a retry counts as new. */
	if (syndrome) {
		qp->resp.is_unexpected = false;
	} else if (is_tagged) {
		qp->srq->tags->hw_phase_cnt++;
		count(qp, SHCA_TAGS_UNEXPECTED);
	}
	return syndrome;
}

static enum shca_syndrome begin(struct shca_qp *qp, const struct shca_burst *burst,
				struct shca_reply *reply, struct shca_why *why)
{
	struct shca_tags *tags = qp->srq->tags;
	struct shca_rendezvous_headers headers;
	bool is_tagged = read_headers(burst, &headers);
	struct shca_tag *entry = NULL;

	lockdep_assert_held(&tags->lock);

	if (is_tagged && may_match(burst, &headers))
		entry = shca_tags_find(tags, headers.tag.tag);
	if (!entry)
		return begin_unmatched(qp, burst, is_tagged, why);
	if (headers.tag.protocol == SHCA_TAG_RENDEZVOUS && qp->rendezvous &&
	    !shca_rendezvous_can_post(qp))
		return shca_blame(why, SHCA_SYND_RECV_EMPTY, "%u rendezvous are in progress",
				  SHCA_RENDEZVOUS_WQEBBS / 2);

	qp->resp.tag = entry - tags->entries;
	qp->resp.tag_buffer = entry->buffer;
	if (headers.tag.protocol == SHCA_TAG_EAGER)
		return begin_eager(qp, burst, &headers.tag, why);
	return begin_rendezvous(qp, burst, &headers, reply, why);
}

/* Places a burst of a SEND in the buffer of the matching tag entry, or else in a receive. */
enum shca_syndrome shca_recv_tagged(struct shca_qp *qp, const struct shca_burst *burst,
				    struct shca_reply *reply, struct shca_why *why)
{
	enum shca_syndrome syndrome;

	if (burst->first) {
		spin_lock(&qp->srq->tags->lock);
		syndrome = begin(qp, burst, reply, why);
		spin_unlock(&qp->srq->tags->lock);
		return syndrome;
	}
	if (!qp->resp.holds_tag)
		return shca_recv_send(qp, burst, why);
	return continue_eager(qp, burst, why);
}

/* Cancels the tagged message in progress, if any, because the QP is in ERR or is being reset. */
void shca_abort_tagged(struct shca_qp *qp)
{
	struct shca_why why;

	lockdep_assert_held(&qp->resp.lock);

	if (qp->resp.holds_tag)
		announce(qp, SHCA_TAG_CANCELLED, NULL, NULL, 0, &why);
	qp->resp.holds_tag = false;

	/* The user program does not count a failed receive as unexpected, so undo our count. */
	if (qp->resp.is_unexpected) {
		struct shca_tags *tags = qp->srq->tags;

		spin_lock(&tags->lock);
		tags->hw_phase_cnt--;
		shca_tags_sync(tags, tags->sw_phase_cnt);
		spin_unlock(&tags->lock);
		qp->resp.is_unexpected = false;
	}
}
