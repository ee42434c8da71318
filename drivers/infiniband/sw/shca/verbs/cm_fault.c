// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fault rules for connection requests.
 *
 * The kernel's CM sends every program's requests through QP1, so the device cannot tell whose they
 * are. The provider can, because the CM posts the first copy of a request inside rdma_connect().
 */
#include <rdma/ib_cm.h>
#include <rdma/ibta_vol1_c12.h>

#include "diag/check.h"
#include "diag/fault.h"
#include "verbs/kernel.h"

/* The CM refuses to listen on a service ID that begins with 0x02. */
#define UNKNOWN_SERVICE_ID	0x02ffffffffffffffULL

/* Returns the MAD of @wr if it is a REQ or a SIDR_REQ. The MAD layer keeps a MAD in one piece. */
static struct ib_mad_hdr *connection_request(const struct ib_send_wr *wr)
{
	struct ib_mad_hdr *mad;

	if (wr->opcode != IB_WR_SEND || wr->num_sge != 2 || wr->sg_list[0].length != sizeof(*mad) ||
	    wr->sg_list[1].addr != wr->sg_list[0].addr + sizeof(*mad) ||
	    wr->sg_list[1].length < IB_MGMT_MAD_DATA)
		return NULL;

	mad = ib_virt_dma_to_ptr(wr->sg_list[0].addr);
	return mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       (mad->attr_id == CM_REQ_ATTR_ID || mad->attr_id == CM_SIDR_REQ_ATTR_ID) ? mad : NULL;
}

/*
 * Applies the fault rules to a WR of QP1. Returns true if the WR must not be sent, and must instead
 * complete with an error. The CM then gives up at once, as it does after its last retransmission,
 * which would take more than a minute.
 */
bool shca_ib_cm_times_out(const struct shca_ib_qp *qp, const struct ib_send_wr *wr)
{
	struct shca_ib_dev *dev = to_sdev(qp->ibqp.device);
	struct shca_log *log = shca_hca_log(dev->hca);
	struct shca_fault_event event = {
		.kinds = BIT(SHCA_FAULT_CM_REJECT) | BIT(SHCA_FAULT_CM_TIMEOUT),
		.log = log,
	};
	struct ib_mad_hdr *mad = connection_request(wr);
	struct shca_effect effect;

	/* Workers post the retransmissions, and the requests of kernel consumers. */
	if (!mad || !in_task() || current->flags & PF_KTHREAD)
		return false;

	if (shca_ib_is_cut_off(dev, qp->ibqp.port)) {
		shca_report(log, SHCA_CALLER, SHCA_SYND_INJECTED,
			    "a connection request times out, because a fault rule has cut off port %u",
			    qp->ibqp.port);
		return true;
	}

	event.check = shca_current_check();
	if (!shca_fault_find(&event, &effect))
		return false;

	shca_report(log, SHCA_CALLER, SHCA_SYND_INJECTED, "fault rule %u %s", effect.rule,
		    effect.kind == SHCA_FAULT_CM_TIMEOUT ? "makes a connection request time out" :
							   "has a connection request rejected");
	if (effect.kind == SHCA_FAULT_CM_TIMEOUT)
		return true;

	/*
	 * The peer's CM finds no listener, and rejects the request. The buffer itself is changed,
	 * so that a retransmission is rejected too. Both requests have the service ID in one place.
	 */
	IBA_SET(CM_REQ_SERVICE_ID, (struct cm_req_msg *)mad, UNKNOWN_SERVICE_ID);
	return false;
}
