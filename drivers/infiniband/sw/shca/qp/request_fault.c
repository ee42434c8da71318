// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fault rules for send WQEs: failing a WQE before or after it is executed, and starting an outage.
 */
#include "qp/requester.h"

/* Has the provider tell the contexts that an outage concerns. */
static void announce_outage(struct shca_hca *hca)
{
	const struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_TYPE_PORT_CHANGE,
		.sub_type = SHCA_PORT_CHANGE_SUBTYPE_OUTAGE,
	};

	hca->event_handler(hca->listener, &eqe);
}

static void try_rules(const struct shca_wqe *wqe)
{
	struct shca_qp *qp = wqe->qp;
	struct shca_effect effect;

	qp->comp.fired_rule = 0;
	if (!shca_fault_fires(&effect, BIT(SHCA_FAULT_REQUEST) | SHCA_OUTAGE_FAULTS,
			      &qp->obj.hca->log, &qp->obj.subject, wqe->opcode))
		return;

	/* The WQE is sent as usual, and is the first that the outage drops. */
	if (effect.kind != SHCA_FAULT_REQUEST) {
		announce_outage(qp->obj.hca);
		return;
	}

	qp->comp.fired_rule = effect.rule;
	qp->comp.forced_status = effect.status;
	qp->comp.fails_afterwards = effect.is_executed;
}

/*
 * Tries the fault rules on a WQE that has not been sent, unless that has been done. Returns whether
 * a rule has fired for the WQE or for an earlier WQE in flight. Such a WQE is sent only when it is
 * the oldest, so the WQEs behind a failure never take effect.
 */
bool shca_wqe_has_fault(const struct shca_wqe *wqe, bool was_sent)
{
	struct shca_qp *qp = wqe->qp;
	struct shca_completer *comp = &qp->comp;
	u16 end = wqe->at.head + wqe->wqebbs - qp->sq.head;

	if (comp->fired_rule && comp->matched_wqebbs)
		return end >= comp->matched_wqebbs;
	if (was_sent || end <= comp->matched_wqebbs)
		return false;

	comp->matched_wqebbs = end;
	try_rules(wqe);
	return comp->fired_rule;
}

/* Tries the fault rules on the oldest WQE. Returns a syndrome if the WQE must fail unsent. */
enum shca_syndrome shca_fail_before_sending(struct shca_send *send)
{
	struct shca_qp *qp = send->qp;

	if (!shca_wqe_has_fault(&send->wqe, shca_wqe_has_started(qp)) || qp->comp.fails_afterwards)
		return 0;
	return shca_blame(&send->why, SHCA_SYND_INJECTED, "fault rule %u fails %s of %u bytes",
			  qp->comp.fired_rule, send->wqe.kind->name, send->wqe.length);
}

/* Whether a rule fails the oldest WQE once it has been executed. If so, fills in the reason. */
bool shca_fails_afterwards(struct shca_send *send)
{
	const struct shca_completer *comp = &send->qp->comp;

	if (!comp->fired_rule || !comp->fails_afterwards || !comp->matched_wqebbs ||
	    send->wqe.wqebbs < comp->matched_wqebbs)
		return false;

	shca_blame(&send->why, SHCA_SYND_INJECTED,
		   "fault rule %u fails %s of %u bytes, which has been executed", comp->fired_rule,
		   send->wqe.kind->name, send->wqe.length);
	return true;
}
