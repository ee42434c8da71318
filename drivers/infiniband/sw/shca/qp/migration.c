// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Automatic path migration: changing a connected QP from its primary path to its alternate path.
 */
#include "qp/requester.h"

/**
 * DOC: Path migration
 *
 * A QP starts in the *migrated* state, in which its packets have the MigReq bit set. The program
 * loads an alternate path and moves the QP to *rearm*, which clears that bit. When a packet without
 * MigReq arrives, both ends have an alternate path, and the QP becomes *armed*.
 *
 * An armed QP migrates when it runs out of retries, when the program moves it to the migrated
 * state, or when a request with MigReq arrives by its alternate path. The alternate path then
 * becomes the primary path, and the retries start afresh.
 */

/* Changes to the alternate path. Both of the QP's locks are held. */
void shca_migrate(struct shca_qp *qp)
{
	struct shca_qp_attr *attr = &qp->attr;

	lockdep_assert_held(&qp->req.lock);
	lockdep_assert_held(&qp->resp.lock);

	/* The replies on the old path no longer count, so send their requests again at once. */
	if (shca_requester_awaits_reply(qp) && !qp->window.lent) {
		qp->window.was_resent = true;
		qp->window.next.psn = qp->comp.psn;
		WRITE_ONCE(qp->req.wait, SHCA_WAIT_NONE);
		hrtimer_try_to_cancel(&qp->req.timer);
	}
	/* The barrier is about the old port. */
	shca_barrier_cancel(&qp->req.barrier);
	WRITE_ONCE(qp->window.is_enabled, false);
	shca_forget_retries(&qp->comp);

	attr->path = attr->alt.path;
	attr->pkey_index = attr->alt.pkey_index;
	attr->port_num = attr->alt.port_num;
	attr->ack_timeout = attr->alt.ack_timeout;
	attr->alt = (struct shca_alt_path) {};
	WRITE_ONCE(attr->migration, SHCA_MIGRATED);
	WRITE_ONCE(qp->port, &qp->obj.hca->ports[attr->port_num - 1]);
	shca_hca_raise(qp->obj.hca, MLX5_EVENT_TYPE_PATH_MIG, qp->obj.id);
}

static bool is_armed(const struct shca_qp *qp)
{
	return qp->attr.migration == SHCA_ARMED && qp->attr.alt.port_num &&
	       qp->state >= MLX5_QP_STATE_RTR && qp->state != MLX5_QP_STATE_ERR;
}

static void arm(struct shca_qp *qp)
{
	lockdep_assert_held(&qp->resp.lock);

	if (qp->attr.migration == SHCA_REARM && qp->attr.alt.port_num)
		WRITE_ONCE(qp->attr.migration, SHCA_ARMED);
}

/* Notes a reply without MigReq. The caller holds the requester's lock. */
void shca_arm_for_reply(struct shca_qp *qp)
{
	spin_lock(&qp->resp.lock);
	arm(qp);
	spin_unlock(&qp->resp.lock);
}

/* Migrates the QP and returns true, if it is armed. The caller holds the requester's lock. */
bool shca_migrate_if_armed(struct shca_qp *qp)
{
	bool migrates;

	spin_lock(&qp->resp.lock);
	migrates = is_armed(qp);
	if (migrates)
		shca_migrate(qp);
	spin_unlock(&qp->resp.lock);
	return migrates;
}

static bool comes_by(const struct shca_port *port, const struct shca_burst *burst,
		     const struct shca_path *path, u8 port_num, u16 pkey_index)
{
	return port->num == port_num && shca_comes_from(port, burst, path) &&
	       shca_pkeys_match(burst->pkey, READ_ONCE(port->pkeys[pkey_index]));
}

static void refuse_migration(struct shca_qp *qp, const struct shca_port *port,
			     const struct shca_burst *burst)
{
	const struct shca_alt_path *alt = &qp->attr.alt;

	shca_obj_report_drop(&qp->obj, SHCA_SYND_WRONG_ALT_PATH,
			     "qp 0x%x: %s asks by port %u to migrate, but the alternate path leads from port %u to %s; load matching alternate paths at both ends",
			     qp->obj.id, shca_source(burst), port->num, alt->port_num,
			     shca_destination(&alt->path));
	/* Anyone can send such packets, and unread events take the program's memory. */
	if (!alt->has_refused)
		shca_hca_raise(qp->obj.hca, MLX5_EVENT_TYPE_PATH_MIG_FAILED, qp->obj.id);
	qp->attr.alt.has_refused = true;
}

/**
 * shca_follow_request() - act on the MigReq bit of a request, before the responder sees it
 * @qp: a QP that is not in the migrated state
 * @port: the port at which the request has arrived
 * @burst: the request
 *
 * The caller may hold the requester lock of the sending QP, and takes that of @qp too. That cannot
 * deadlock: only a migrated QP waits here, it waits only for a QP that it has seen armed, and a QP
 * stays migrated while its lock is held. So in a cycle, the last QP to look would not wait.
 *
 * Return: whether the responder may go on with the request.
 */
bool shca_follow_request(struct shca_qp *qp, struct shca_port *port, const struct shca_burst *burst)
{
	const struct shca_qp_attr *attr = &qp->attr;
	bool asks, matches;

	spin_lock(&qp->resp.lock);
	if (burst->is_armed && comes_by(port, burst, &attr->path, attr->port_num, attr->pkey_index))
		arm(qp);
	asks = !burst->is_armed && is_armed(qp) && burst->qp_type == qp->qp_type;
	matches = comes_by(port, burst, &attr->alt.path, attr->alt.port_num, attr->alt.pkey_index);
	if (asks && !matches)
		refuse_migration(qp, port, burst);
	spin_unlock(&qp->resp.lock);
	if (!asks || !matches)
		return !asks;

	spin_lock_nested(&qp->req.lock, SINGLE_DEPTH_NESTING);
	shca_migrate_if_armed(qp);
	spin_unlock(&qp->req.lock);
	shca_qp_kick(qp);
	return true;
}
