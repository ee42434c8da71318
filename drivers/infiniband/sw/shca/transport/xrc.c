// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * XRC targets, whose every request names the shared queue that it is for.
 */
#include "transport/transport.h"

/*
 * Gives the responder its queue for one burst, if its domain has that one. The
 * queue may be another process's, which can destroy it between two bursts.
 */
void shca_xrc_enter(struct shca_qp *qp, u32 srqn)
{
	struct shca_responder *resp = &qp->resp;

	lockdep_assert_held(&resp->lock);

	/* A message stays with the queue that it began on. */
	if (!resp->in_message && !resp->holds_recv)
		resp->srqn = srqn;

	resp->xrc_srq = shca_obj_get(qp->obj.hca, SHCA_OBJ_XRC_SRQ, resp->srqn);
	if (resp->xrc_srq && resp->xrc_srq->xrcd != qp->xrcd)
		shca_xrc_leave(qp);
}

void shca_xrc_leave(struct shca_qp *qp)
{
	if (qp->resp.xrc_srq)
		shca_obj_put(&qp->resp.xrc_srq->obj);
	qp->resp.xrc_srq = NULL;
}
