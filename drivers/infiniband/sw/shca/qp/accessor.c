// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The callbacks by which memory keys reach the QP that accesses them.
 */
#include "core/feature.h"
#include "qp/dct.h"
#include "queue/cq.h"
#include "queue/srq.h"

/* A DC target serves many initiators in turn, and each can be waiting for other pages. */
static struct shca_page_request *page_request(struct shca_accessor *by)
{
	struct shca_qp *qp = shca_to_qp(by->qp);

	if (qp->is_devx && !shca_has(qp->obj.hca, SHCA_FEATURE_DEVX_ODP) && qp->check)
		shca_report_misuse(&qp->obj.hca->log, &qp->obj.subject, SHCA_SYND_NOT_ON_CARD, NULL,
				   "qp 0x%x: this DEVX QP has had a page fault, and the adapter does not announce mem_page_fault; create the QP through verbs, or pin the memory",
				   qp->obj.id);
	return shca_is_dct(qp) ? &shca_to_dct(qp)->current_peer->pages : &by->pages;
}

static void push_cqe(const struct shca_accessor *by, const struct mlx5_cqe64 *cqe)
{
	const struct shca_qp *qp = shca_to_qp(by->qp);
	struct shca_cq *cq;

	if (by == &qp->req.accessor)
		cq = qp->rendezvous ? qp->srq->cq : qp->sq.cq;
	else
		cq = qp->resp.xrc_srq ? qp->resp.xrc_srq->cq : qp->recv_cq ?: qp->sq.cq;
	if (cq)
		shca_cq_push(cq, cqe, true);
}

/* Prepares the locks and the accessors of a new QP or DC target. */
void shca_qp_init(struct shca_qp *qp)
{
	spin_lock_init(&qp->req.lock);
	spin_lock_init(&qp->resp.lock);
	qp->req.accessor = (struct shca_accessor) { &qp->obj, page_request, push_cqe };
	qp->resp.accessor = qp->req.accessor;
}
