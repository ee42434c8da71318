// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The responder of a DC target, which switches between many initiators.
 */
#include <linux/jiffies.h>

#include "qp/dct.h"
#include "qp/responder.h"

/* If an initiator stalls in a message for this long, a new initiator may take its peer entry. */
#define PEER_TIMEOUT	(5 * HZ)

static bool is_in_message(const struct shca_dc_peer *peer)
{
	return peer->stream.in_message || peer->stream.holds_recv;
}

static bool is_sender(const struct shca_dct *dct, const struct shca_dc_peer *peer,
		      const struct shca_burst *burst)
{
	return peer->qpn == burst->src_qpn && peer->path.dlid == burst->slid &&
	       shca_comes_from(dct->qp.port, burst, &peer->path);
}

/*
 * Returns the sender's peer entry. For a new sender, returns a stalled entry, a free entry or the
 * least recently used idle entry, in that order of preference, or NULL if all are busy.
 */
static struct shca_dc_peer *find_peer(struct shca_dct *dct, const struct shca_burst *burst)
{
	struct shca_dc_peer *peer, *oldest = NULL, *stalled = NULL;

	/* Entries are filled in order and never freed, so the first free entry ends the search. */
	for (peer = dct->peers; peer < dct->peers + SHCA_DC_PEERS && peer->qpn; peer++) {
		if (is_sender(dct, peer, burst))
			return peer;
		if (!is_in_message(peer) &&
		    (!oldest || time_before(peer->last_seen, oldest->last_seen)))
			oldest = peer;
		if (is_in_message(peer) && time_is_before_jiffies(peer->last_seen + PEER_TIMEOUT))
			stalled = peer;
	}
	return stalled ?: peer < dct->peers + SHCA_DC_PEERS ? peer : oldest;
}

static void refuse_key(struct shca_dct *dct, const struct shca_burst *burst, struct shca_why *why)
{
	/* Never report the correct key, or a key that another user has sent. */
	if (shca_is_from_other_user(&dct->qp, burst))
		shca_blame(why, SHCA_SYND_DC_KEY, "its access key is not the target's");
	else
		shca_blame(why, SHCA_SYND_DC_KEY,
			   "access key 0x%llx is not the target's; set remote_dc_key to the target's dct_access_key",
			   burst->dc_key);
	dct->key_violations++;
	if (dct->is_armed)
		shca_hca_raise(dct->qp.obj.hca, MLX5_EVENT_TYPE_DCT_KEY_VIOLATION, dct->qp.obj.id);
	dct->is_armed = false;
}

/* Aborts the message that @peer has in progress, and clears its stream and the responder's. */
static void forget(struct shca_qp *qp, struct shca_dc_peer *peer, enum shca_syndrome syndrome)
{
	shca_cancel_page_request(&peer->pages);
	qp->resp.stream = peer->stream;
	if (qp->resp.holds_recv) {
		if (syndrome != SHCA_SYND_FLUSHED)
			shca_obj_report(&qp->obj, syndrome,
					"qp 0x%x: qp 0x%x at %s stopped after %u bytes of a message",
					qp->obj.id, peer->qpn, shca_destination(&peer->path),
					qp->resp.received);
		shca_abort_recv(qp, syndrome);
	}
	memset(&qp->resp.stream, 0, sizeof(qp->resp.stream));
	peer->stream = qp->resp.stream;
}

/**
 * shca_dc_enter() - load a DC target's responder with the state for the sender of a burst
 * @qp: the DC target
 * @burst: the request
 * @why: receives the reason for a failure
 *
 * There is no connection handshake. An initiator gives each WQE the next serial number. When the
 * responder sees a new serial number, it accepts the PSN that the message begins with, and counts
 * a connection.
 *
 * Return: the peer entry to pass to shca_dc_leave(), or NULL if the burst is refused. In both
 * cases the QP's path leads back to the sender, so the caller can reply.
 */
struct shca_dc_peer *shca_dc_enter(struct shca_qp *qp, const struct shca_burst *burst,
				   struct shca_why *why)
{
	struct shca_dct *dct = shca_to_dct(qp);
	struct shca_dc_peer *peer = find_peer(dct, burst);
	bool is_known = peer && is_sender(dct, peer, burst);

	lockdep_assert_held(&qp->resp.lock);

	dct->current_peer = peer;
	qp->attr.dest_qpn = burst->src_qpn;
	shca_port_reverse_path(qp->port, burst, &qp->attr.path);
	if (burst->dc_key != dct->key) {
		refuse_key(dct, burst, why);
	} else if (!burst->src_qpn) {
		shca_blame(why, SHCA_SYND_MALFORMED, "no initiator is QP0");
	} else if (!peer) {
		shca_blame(why, SHCA_SYND_DC_BUSY, "%u other initiators are in a message",
			   SHCA_DC_PEERS);
	} else if (is_known && burst->dc_serial == peer->serial) {
		qp->resp.stream = peer->stream;
		qp->resp.accessor.split_field = peer->split_field;
		return peer;
	} else if (is_known && burst->dc_serial < peer->serial) {
		shca_blame(why, SHCA_SYND_PSN_DUPLICATE, "its initiator has gone on since");
	} else if (!burst->first) {
		shca_blame(why, SHCA_SYND_PACKET_ORDER, "it continues a message that is not known");
	} else {
		forget(qp, peer, SHCA_SYND_DC_ABANDONED);
		peer->qpn = burst->src_qpn;
		peer->path = qp->attr.path;
		peer->serial = burst->dc_serial;
		qp->resp.psn = burst->psn;
		shca_counters_inc(shca_qp_counters(qp), SHCA_COUNTER(rx_dct_connect));
		return peer;
	}
	return NULL;
}

/* Saves the responder's state in @peer after a burst. */
void shca_dc_leave(struct shca_qp *qp, struct shca_dc_peer *peer)
{
	peer->stream = qp->resp.stream;
	peer->split_field = qp->resp.accessor.split_field;
	peer->last_seen = jiffies;
}

/* Flushes every SRQ receive that is held for an initiator, and clears all streams. */
void shca_dc_flush(struct shca_qp *qp)
{
	unsigned int i;

	for (i = 0; i < SHCA_DC_PEERS; i++)
		forget(qp, &shca_to_dct(qp)->peers[i], SHCA_SYND_FLUSHED);
}
