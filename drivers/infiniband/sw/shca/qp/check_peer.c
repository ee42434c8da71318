// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finding the peer of a checked QP, and comparing the two ends of their connection.
 */
#include <linux/hashtable.h>

#include "qp/check.h"

/* Protects the table of all checked QPs. It nests between a requester's and a responder's lock. */
static DEFINE_SPINLOCK(peers_lock);
static DEFINE_HASHTABLE(peers, 10);

void shca_peers_add(struct shca_qp *qp)
{
	spin_lock(&peers_lock);
	hash_add(peers, &qp->check->by_number, qp->obj.id);
	spin_unlock(&peers_lock);
}

void shca_peers_remove(struct shca_qp *qp)
{
	spin_lock(&peers_lock);
	hash_del(&qp->check->by_number);
	spin_unlock(&peers_lock);
}

/* Whether @qp is connected to @other. One lock of each QP is held. */
static noinline_for_stack bool points_at(const struct shca_qp *qp, const struct shca_qp *other)
{
	struct shca_burst from_other = {};

	if (qp->attr.dest_qpn != other->obj.id || qp->port->link != other->port->link)
		return false;

	shca_port_address(other->port, &from_other, &other->attr.path, other->attr.pkey_index);
	return shca_comes_from(qp->port, &from_other, &qp->attr.path);
}

static bool is_connected(const struct shca_qp *qp)
{
	u8 state = READ_ONCE(qp->state);

	return (qp->qp_type == SHCA_RC || qp->qp_type == SHCA_UC) && state >= MLX5_QP_STATE_RTR &&
	       state != MLX5_QP_STATE_ERR;
}

/*
 * Returns the QP to which @qp is connected, with a reference, if that QP is checked, connected and
 * of the same user. Otherwise returns NULL. The caller holds @qp's requester lock.
 */
struct shca_qp *shca_peer_get(struct shca_qp *qp)
{
	const struct shca_qp_check *state;
	struct shca_qp *found = NULL;

	lockdep_assert_held(&qp->req.lock);

	if (!is_connected(qp))
		return NULL;

	spin_lock(&peers_lock);
	hash_for_each_possible(peers, state, by_number, qp->attr.dest_qpn) {
		struct shca_qp *other = state->qp;

		if (other->obj.id != qp->attr.dest_qpn || other->qp_type != qp->qp_type ||
		    shca_is_other_user(&qp->obj.subject, &other->obj.subject) ||
		    !shca_qp_is_checked(other))
			continue;

		spin_lock(&other->resp.lock);
		if (is_connected(other) && points_at(qp, other) && shca_obj_tryget(&other->obj))
			found = other;
		spin_unlock(&other->resp.lock);
		if (found)
			break;
	}
	spin_unlock(&peers_lock);
	return found;
}

static void compare_psns(struct shca_qp *qp, const struct shca_qp *peer,
			 const struct shca_request *request)
{
	u32 psn = qp->check->first_psn;
	s32 ahead = shca_psn_diff(psn, peer->resp.psn);

	/* Either the first request has arrived already, or only this end has been reset. */
	if (!ahead || psn == peer->check->first_recv_psn)
		return;

	shca_qp_misuse(qp, PSN_MISMATCH, request,
		       "its sq_psn is 0x%x, and its peer qp 0x%x expects 0x%x, so requests %s",
		       psn, peer->obj.id, peer->resp.psn,
		       ahead < 0 ? "count as duplicates and have no effect" : "are refused");
}

static void compare(struct shca_qp *qp, const struct shca_qp *peer,
		    const struct shca_request *request)
{
	/* UC has no acknowledgments, and accepts any PSN at the start of a message. */
	if (qp->qp_type == SHCA_RC && !points_at(peer, qp)) {
		shca_qp_misuse(qp, PEER_MISMATCH, request,
			       "its peer qp 0x%x is connected to qp 0x%x at %s", peer->obj.id,
			       peer->attr.dest_qpn, shca_destination(&peer->attr.path));
		return;
	}
	if (qp->qp_type == SHCA_RC)
		compare_psns(qp, peer, request);
	if (qp->attr.log_mtu != peer->attr.log_mtu)
		shca_qp_misuse(qp, MTU_MISMATCH, request,
			       "its path_mtu is %lu bytes, and that of its peer qp 0x%x is %lu",
			       BIT(qp->attr.log_mtu), peer->obj.id, BIT(peer->attr.log_mtu));
	if (!shca_pkeys_match(shca_qp_pkey(qp), shca_qp_pkey(peer)))
		shca_qp_misuse(qp, PKEY_MISMATCH, request,
			       "its P_Key is 0x%x, and that of its peer qp 0x%x is 0x%x",
			       shca_qp_pkey(qp), peer->obj.id, shca_qp_pkey(peer));
}

static void compare_depths(struct shca_qp *qp, const struct shca_qp *peer,
			   const struct shca_request *request)
{
	if (qp->attr.log_sra_max > peer->attr.log_rra_max)
		shca_qp_misuse(qp, DEPTH_MISMATCH, request,
			       "its max_rd_atomic is %lu, and the max_dest_rd_atomic of its peer qp 0x%x is %lu",
			       BIT(qp->attr.log_sra_max), peer->obj.id,
			       BIT(peer->attr.log_rra_max));
}

/*
 * Compares a QP that is about to send with its peer. The peer may not be connected yet, so this is
 * tried until a request has been acknowledged. The READ depths matter only to a QP that READs.
 */
void shca_check_peer(struct shca_qp *qp)
{
	struct shca_qp_check *state = qp->check;
	const struct shca_tracked *tracked = shca_first_unsent(qp);
	const struct shca_request *request = tracked ? &tracked->request : NULL;
	bool is_first = !state->is_compared && qp->comp.psn == state->first_psn;
	bool has_reads = state->has_reads && !state->depths_are_compared;
	struct shca_qp *peer = is_first || has_reads ? shca_peer_get(qp) : NULL;

	if (!peer) {
		state->depths_are_compared |= has_reads && !is_first;
		return;
	}

	spin_lock(&peer->resp.lock);
	if (is_first && is_connected(peer))
		compare(qp, peer, request);
	if (has_reads && is_connected(peer))
		compare_depths(qp, peer, request);
	spin_unlock(&peer->resp.lock);
	shca_obj_put(&peer->obj);
	state->is_compared = true;
	state->depths_are_compared |= has_reads;
}
