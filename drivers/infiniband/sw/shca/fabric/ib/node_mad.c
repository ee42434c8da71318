// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * MADs at switches and passive nodes: answering the MADs that are addressed to such a node, and
 * forwarding directed-route SMPs. On an adapter, the RDMA core does this work.
 */
#include "fabric/capture.h"
#include "fabric/ib/subnet.h"
#include "fabric/wire.h"

/**
 * struct visit - a MAD that a node is handling
 * @in: the port at which the MAD has arrived
 * @log: the log of the MAD's sender
 * @sender: the QP that has sent the MAD
 * @mad: a copy of the MAD, and the packet that has carried it. The node turns these into the
 *	response or the forwarded MAD.
 *
 * The functions below return the port by which the node sends @mad, or NULL if it sends nothing.
 */
struct visit {
	struct shca_port *in;
	struct shca_log *log;
	const struct shca_subject *sender;
	struct shca_mad mad;
};

static struct shca_port *drop_directed(struct visit *v)
{
	const struct ib_smp *smp = &v->mad.smp;

	shca_port_count(v->in, SHCA_VL15_DROPPED);
	shca_report(v->log, v->sender, SHCA_SYND_MAD_MALFORMED,
		    "port %u of %s: a directed route leads nowhere at hop %u of %u",
		    v->in->num, shca_node_name(v->in->node), smp->hop_ptr, smp->hop_cnt);
	return NULL;
}

static struct shca_port *send_to_lid(struct visit *v, u16 dlid)
{
	const struct shca_burst *request = &v->mad.burst;
	const struct shca_path path = {
		.dlid = dlid,
		.sl = request->path.sl,
		.global = request->path.global,
		.dgid = request->sgid,
	};

	shca_mad_address(&v->mad, shca_end_port(v->in), &path, request->src_qpn);
	return shca_end_port(v->in);
}

static struct shca_port *send_by_port(struct visit *v, u8 num)
{
	const struct shca_path path = { .dlid = SHCA_PERMISSIVE_LID };

	if (!num || num > v->in->node->nr_ports)
		return drop_directed(v);

	shca_mad_address(&v->mad, shca_end_port(v->in), &path, 0);
	return shca_node_port(v->in->node, num);
}

/*
 * Forwards or answers an outgoing directed-route SMP. If the hop pointer is 0, the SMP has arrived
 * by LID routing, and the directed part of its route begins at this node.
 */
static struct shca_port *go_out(struct visit *v)
{
	struct ib_smp *smp = &v->mad.smp;

	if (smp->hop_ptr)
		smp->return_path[smp->hop_ptr] = v->in->num;

	if (smp->hop_ptr < smp->hop_cnt && v->in->node->is_switch)
		return send_by_port(v, smp->initial_path[++smp->hop_ptr]);
	if (smp->hop_ptr < smp->hop_cnt || smp->dr_dlid != IB_LID_PERMISSIVE)
		return drop_directed(v);
	if (!shca_mad_answer(v->in, &v->mad, false, v->log))
		return NULL;
	return smp->hop_cnt ? send_by_port(v, v->in->num) : send_to_lid(v, v->mad.burst.slid);
}

static struct shca_port *go_back(struct visit *v)
{
	struct ib_smp *smp = &v->mad.smp;

	if (!v->in->node->is_switch || !smp->hop_ptr)
		return drop_directed(v);
	if (smp->hop_ptr > 1)
		return send_by_port(v, smp->return_path[--smp->hop_ptr]);
	if (smp->dr_slid == IB_LID_PERMISSIVE)
		return drop_directed(v);

	smp->hop_ptr = 0;
	return send_to_lid(v, be16_to_cpu(smp->dr_slid));
}

static struct shca_port *handle(struct visit *v)
{
	struct ib_smp *smp = &v->mad.smp;

	if (smp->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return shca_mad_answer(v->in, &v->mad, false, v->log) ?
		       send_to_lid(v, v->mad.burst.slid) : NULL;
	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || smp->hop_ptr > smp->hop_cnt)
		return drop_directed(v);
	return ib_get_smp_direction(smp) ? go_back(v) : go_out(v);
}

/*
 * Sends a datagram of a node's own by @out. If the datagram has reached another node without an
 * adapter, returns the port there. Otherwise the datagram has been dealt with.
 */
static struct shca_port *send(struct shca_port *out, const struct shca_burst *burst,
			      struct shca_log *log)
{
	struct shca_trip trip = {
		.burst = burst,
		.from = shca_end_port(out),
		.log = log,
		.size = shca_wire_size(burst),
	};

	shca_capture(out, burst);
	if (shca_trip_leave(&trip, out) != SHCA_DELIVERED)
		return NULL;
	if (!READ_ONCE(trip.in->node->hca))
		return trip.in;

	if (shca_trip_ends_at_adapter(&trip))
		trip.in->node->receive(trip.in, burst, NULL);
	return NULL;
}

static enum shca_syndrome admit(struct shca_port *in, const struct shca_burst *burst,
				struct ib_smp *smp, struct shca_why *why)
{
	u16 dlid = burst->path.dlid;

	if (dlid != SHCA_PERMISSIVE_LID && !shca_port_has_lid(shca_end_port(in), dlid))
		return shca_blame(why, SHCA_SYND_WRONG_LID, "it does not have LID %u", dlid);
	if (burst->qp_type != SHCA_UD || burst->dest_qpn > 1)
		return shca_blame(why, SHCA_SYND_NO_QP, "it has only QP0 and QP1");
	return shca_mad_admit(shca_end_port(in), burst, smp, why);
}

/*
 * Handles a burst that has arrived at a node without an adapter. The MAD is followed from node to
 * node in a loop, which ends because each pass moves the hop pointer or makes a response.
 */
void shca_node_take(const struct shca_trip *trip)
{
	struct visit v = { .in = trip->in, .log = trip->log, .sender = &trip->burst->sender };
	struct shca_port *out;
	struct shca_why why;

	if (admit(v.in, trip->burst, &v.mad.smp, &why)) {
		shca_report(v.log, v.sender, why.syndrome, "qp 0x%x of %s: %s",
			    trip->burst->dest_qpn, shca_node_name(v.in->node), why.text);
		return;
	}

	v.mad.burst = *trip->burst;
	do {
		out = handle(&v);
		v.in = out ? send(out, &v.mad.burst, v.log) : NULL;
	} while (v.in);
}

/* Sends a trap from the end port @from of a node without an adapter. Only adapters take traps. */
void shca_node_send(struct shca_port *from, const struct shca_burst *burst)
{
	guard(rcu)();

	send(from, burst, from->node->log);
}
