// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The checks that a MAD must pass at QP0 or QP1, on any link.
 */
#include "fabric/port.h"

/* An adapter does not forward SMPs, so a directed route that reaches an adapter must end there. */
static bool ends_here(const struct ib_smp *smp)
{
	if (smp->status & IB_SMP_DIRECTION)
		return smp->hop_ptr <= 1;
	return smp->hop_ptr == smp->hop_cnt && smp->dr_dlid == IB_LID_PERMISSIVE;
}

/*
 * Checks a MAD that has arrived for QP0 or QP1, and returns 0 or the syndrome for dropping it.
 *
 * MADs that the RDMA core would discard are dropped here, so that they are counted. This also keeps
 * a packet of the wrong size from moving QP0 or QP1 to the error state. The sender can still change
 * the payload, so @smp receives the copy that was checked.
 */
enum shca_syndrome shca_mad_admit(struct shca_port *port, const struct shca_burst *burst,
				  struct ib_smp *smp, struct shca_why *why)
{
	const struct shca_span copy = { .bytes = smp, .length = sizeof(*smp) };
	struct shca_cursor from = burst->payload;

	if (burst->is_smp != !burst->dest_qpn)
		return shca_blame(why, SHCA_SYND_WRONG_SERVICE, "QP0 talks only to QP0");
	if (!burst->is_smp && shca_port_find_pkey(port, burst->pkey) < 0) {
		shca_port_count(port, SHCA_PKEY_VIOLATIONS);
		return shca_blame(why, SHCA_SYND_WRONG_PKEY,
				  "P_Key 0x%x is not in the port's table", burst->pkey);
	}
	if (!burst->is_smp && burst->qkey != IB_QP1_QKEY) {
		shca_port_count(port, SHCA_QKEY_VIOLATIONS);
		return shca_blame(why, SHCA_SYND_WRONG_QKEY, "Q_Key 0x%x is not that of QP1",
				  burst->qkey);
	}
	if (burst->length != sizeof(*smp))
		return shca_blame(why, SHCA_SYND_MAD_MALFORMED, "a MAD has %zu bytes, not %u",
				  sizeof(*smp), burst->length);

	shca_copy(&copy, &from, false);
	if (smp->base_version != IB_MGMT_BASE_VERSION ||
	    shca_is_smp_class(smp->mgmt_class) != burst->is_smp)
		return shca_blame(why, SHCA_SYND_MAD_MALFORMED,
				  "base version %u with class 0x%x is not for this QP",
				  smp->base_version, smp->mgmt_class);
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE && !port->node->is_switch &&
	    !ends_here(smp))
		return shca_blame(why, SHCA_SYND_MAD_MALFORMED,
				  "a directed route goes on beyond the adapter, at hop %u of %u",
				  smp->hop_ptr, smp->hop_cnt);
	return 0;
}

/*
 * Reports a request to the subnet administrator that has reached the port of a subnet manager that
 * has exited. The request is still delivered, and the RDMA core refuses it, as on hardware.
 */
void shca_mad_note_missing_sm(const struct shca_port *port, const struct ib_smp *mad)
{
	if (mad->mgmt_class != IB_MGMT_CLASS_SUBN_ADM || mad->method & IB_MGMT_METHOD_RESP ||
	    !shca_port_has_lid(port, READ_ONCE(port->sm_lid)))
		return;

	/* A stale value only adds or omits one reason. */
	if (!(data_race(port->cap_mask) & IB_PORT_SM))
		shca_report(port->node->log, &(const struct shca_subject) { .is_drop = true },
			    SHCA_SYND_NO_SM,
			    "port %u: the subnet manager has exited, and rdma_cm and IPoIB need one; start it with: opensm --daemon --guid 0x%016llx",
			    port->num, be64_to_cpu(port->guids[0]));
}
