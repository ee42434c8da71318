// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Passing a MAD to the agent for its class, and building the response.
 */
#include "fabric/ib/subnet.h"

/* Fills in @mad->burst as a packet from port @from. The class of the MAD selects QP0 or QP1. */
void shca_mad_address(struct shca_mad *mad, const struct shca_port *from,
		      const struct shca_path *path, u32 dest_qpn)
{
	bool is_smp = shca_is_smp_class(mad->hdr.mgmt_class);

	mad->span = (struct shca_span) { .bytes = &mad->smp, .length = sizeof(mad->smp) };
	mad->burst = (struct shca_burst) {
		.qp_type = SHCA_UD,
		.op = SHCA_OP_SEND,
		.first = true,
		.last = true,
		.is_smp = is_smp,
		.log_mtu = SHCA_LOG_MAX_MTU,
		.dest_qpn = dest_qpn,
		.src_qpn = !is_smp,
		.qkey = is_smp ? 0 : IB_QP1_QKEY,
		.length = sizeof(mad->smp),
		.payload.span = &mad->span,
	};
	shca_port_address(from, &mad->burst, path, 0);
}

static u16 run_agent(struct shca_mad *mad, struct shca_mad_request *request)
{
	const struct ib_mad_hdr *hdr = &mad->hdr;

	if (!shca_is_smp_class(hdr->mgmt_class) && hdr->mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return SHCA_MAD_BAD_ATTRIBUTE;
	if (hdr->class_version != 1)
		return SHCA_MAD_BAD_VERSION;
	if (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET)
		return SHCA_MAD_BAD_METHOD;

	if (hdr->mgmt_class == IB_MGMT_CLASS_PERF_MGMT) {
		request->data = mad->pma.data;
		return shca_pma(request, hdr->attr_id);
	}
	request->data = mad->smp.data;
	return shca_sma(request, hdr->attr_id);
}

static void report(struct shca_log *log, enum shca_syndrome syndrome, const struct shca_port *port,
		   const struct ib_mad_hdr *hdr, const char *fate)
{
	shca_report(log, NULL, syndrome,
		    "port %u of %s: class 0x%x version %u method 0x%x attribute 0x%x modifier 0x%x %s",
		    port->num, shca_node_name(port->node), hdr->mgmt_class, hdr->class_version,
		    hdr->method, be16_to_cpu(hdr->attr_id), be32_to_cpu(hdr->attr_mod), fate);
}

static const char *explain(u16 status)
{
	switch (status) {
	case SHCA_MAD_BAD_VERSION:
		return "has an unknown version";
	case SHCA_MAD_BAD_VALUE:
		return "has an invalid modifier or value";
	default:
		return "is not supported";
	}
}

/**
 * shca_mad_answer() - let the agents of a node answer a MAD
 * @port: the port at which the MAD arrived
 * @mad: the request, which is overwritten with the response
 * @is_local: the MAD comes from the node's own driver
 * @log: where a refusal is reported
 *
 * Return: whether there is a response.
 */
bool shca_mad_answer(struct shca_port *port, struct shca_mad *mad, bool is_local,
		     struct shca_log *log)
{
	struct ib_mad_hdr *hdr = &mad->hdr;
	struct shca_mad_request request = {
		.port = port,
		.modifier = be32_to_cpu(hdr->attr_mod),
		.is_set = hdr->method == IB_MGMT_METHOD_SET,
		.is_local = is_local,
	};
	bool is_admitted, reroutes;
	u16 status = 0;

	/* Traps are never repeated, so a TrapRepress has nothing to stop. */
	if (hdr->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return false;
	if (hdr->method & IB_MGMT_METHOD_RESP) {
		report(log, SHCA_SYND_MAD_MALFORMED, port, hdr, "answers no request");
		return false;
	}

	/* Only a subnet manager's Set can change a route, so other MADs leave the cached ones. */
	reroutes = request.is_set && shca_is_smp_class(hdr->mgmt_class);
	read_seqlock_excl(&shca_fabric_lock);
	if (reroutes)
		write_seqcount_begin(&shca_fabric_lock.seqcount);
	is_admitted = !shca_is_smp_class(hdr->mgmt_class) ||
		      shca_sma_admits(&request, mad->smp.mkey);
	if (is_admitted)
		status = run_agent(mad, &request);
	if (reroutes)
		write_seqcount_end(&shca_fabric_lock.seqcount);
	read_sequnlock_excl(&shca_fabric_lock);

	if (!is_admitted) {
		report(log, SHCA_SYND_WRONG_MKEY, port, hdr, "lacks the port's M_Key");
		return false;
	}
	if (status)
		report(log, SHCA_SYND_MAD_REFUSED, port, hdr, explain(status));

	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(status);
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		hdr->status |= IB_SMP_DIRECTION;
	return true;
}
