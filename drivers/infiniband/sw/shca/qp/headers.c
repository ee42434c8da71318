// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Building the headers of a burst from a send WQE.
 */
#include <rdma/ib_mad.h>

#include "qp/wqe.h"

/* Returns the number of the WQE's destination QP. */
u32 shca_wqe_peer(const struct shca_wqe *wqe)
{
	const struct shca_qp *qp = wqe->qp;

	if (shca_is_connectionless(qp->qp_type))
		return be32_to_cpu(wqe->av->dqp_dct) & SHCA_24_BITS;
	return qp->attr.dest_qpn;
}

/* Converts the address vector @av into @path, and returns @path. */
static struct shca_path *read_path(const struct shca_qp *qp, const struct mlx5_av *av,
				   struct shca_path *path)
{
	const struct shca_port *port = qp->port;
	u32 grh = shca_av_is_compact(av) ? 0 : be32_to_cpu(av->grh_gid_fl);

	*path = (struct shca_path) {
		.dlid = be16_to_cpu(av->rlid),
		.sl = FIELD_GET(SHCA_AV_SL, av->stat_rate_sl),
		.path_bits = FIELD_GET(SHCA_AV_PATH_BITS, av->fl_mlid),
		.global = grh & SHCA_AV_GRH,
	};
	if (shca_av_is_compact(av) || (!path->global && !port->link->grh_required))
		return path;

	path->sgid_index = FIELD_GET(SHCA_AV_SGID_INDEX, grh);
	path->flow_label = FIELD_GET(SHCA_AV_FLOW_LABEL, grh);
	path->tclass = av->tclass;
	path->hop_limit = av->hop_limit;
	memcpy(&path->dgid, av->rgid, sizeof(path->dgid));
	memcpy(path->dmac, av->rmac, ETH_ALEN);
	shca_port_complete_path(port, path, be16_to_cpu(av->udp_sport), 0);
	return path;
}

/* Returns the WQE's path. On UD and DC, the path is built in @buffer from the address vector. */
const struct shca_path *shca_wqe_path(const struct shca_wqe *wqe, struct shca_path *buffer)
{
	const struct shca_qp *qp = wqe->qp;

	return shca_is_connectionless(qp->qp_type) ? read_path(qp, wqe->av, buffer) :
						     &qp->attr.path;
}

/* Returns whether @packet has the source address and the partition of the WQE's destination. */
bool shca_is_from_destination(const struct shca_wqe *wqe, const struct shca_burst *packet)
{
	const struct shca_qp *qp = wqe->qp;
	struct shca_path buffer;

	return shca_pkeys_match(packet->pkey, shca_qp_pkey(qp)) &&
	       shca_comes_from(qp->port, packet, shca_wqe_path(wqe, &buffer));
}

static enum shca_syndrome address_by_vector(const struct shca_qp *qp, const struct mlx5_av *av,
					    struct shca_burst *burst, struct shca_why *why)
{
	u32 qkey = be32_to_cpu(av->key.qkey.qkey);
	u16 pkey_index = qp->attr.pkey_index;
	struct shca_path path;

	read_path(qp, av, &path);
	if (!path.global && qp->port->link->grh_required)
		return shca_blame(why, SHCA_SYND_WQE_ADDRESS,
				  "RoCE needs a whole address vector; create the AH with is_global set");
	if (path.global && !shca_port_has_gid_index(qp->port, path.sgid_index))
		return shca_blame(why, SHCA_SYND_WQE_ADDRESS,
				  "sgid_index %u holds no GID; ibv_devinfo -v lists the GIDs",
				  path.sgid_index);

	/* QP1 serves every partition, so its WQEs carry a P_Key index in a reserved word. */
	if (qp->role == SHCA_ROLE_QP1)
		pkey_index = be32_to_cpu(av->key.qkey.reserved) % SHCA_NUM_PKEYS;

	shca_port_address(qp->port, burst, &path, pkey_index);
	burst->src_qpn = shca_qp_wire_number(qp);
	if (qp->qp_type == SHCA_DC) {
		burst->dc_key = be64_to_cpu(av->key.dc_key);
		burst->dc_serial = qp->req.serial;
		return 0;
	}

	burst->is_smp = qp->role == SHCA_ROLE_QP0;
	/* A WQE cannot name a controlled Q_Key. With the high bit set, the QP's Q_Key is used. */
	burst->qkey = qkey & IB_QP_SET_QKEY ? qp->attr.qkey : qkey;
	return 0;
}

static u64 operand(const struct shca_wqe *wqe, unsigned int index)
{
	if (wqe->operand_size == sizeof(u32))
		return be32_to_cpup((const __be32 *)wqe->operands + index);
	return be64_to_cpup((const __be64 *)wqe->operands + index);
}

static void add_operands(const struct shca_wqe *wqe, struct shca_burst *burst)
{
	burst->swap_add = operand(wqe, 0);
	burst->compare = operand(wqe, 1);
	if (wqe->kind->op == SHCA_OP_MASKED_COMPARE_SWAP) {
		burst->swap_mask = operand(wqe, 2);
		burst->compare_mask = operand(wqe, 3);
	}
}

/* Fills in the headers for the next @length bytes of the message. */
enum shca_syndrome shca_build_headers(const struct shca_wqe *wqe, u32 length,
				      struct shca_burst *burst, struct shca_why *why)
{
	const struct shca_wqe_kind *kind = wqe->kind;
	const struct shca_qp *qp = wqe->qp;
	u32 sent = wqe->at.sent;

	burst->sender = qp->obj.subject;
	burst->qp_type = qp->qp_type;
	burst->op = kind->op;
	burst->dest_qpn = shca_wqe_peer(wqe);
	burst->psn = wqe->at.psn;
	burst->wants_ack = shca_is_reliable(qp->qp_type);
	burst->log_mtu = qp->attr.log_mtu;
	burst->is_armed = shca_has_alt_path_ready(qp);

	/* A long READ is sent as several READ requests, each of which is a separate message. */
	burst->first = kind->scatters || !sent;
	burst->last = kind->scatters || sent + length == wqe->length;
	if (burst->last) {
		burst->solicited = wqe->ctrl.fm_ce_se & MLX5_WQE_CTRL_SOLICITED;
		burst->has_imm = kind->has_imm;
		burst->has_inv = kind->has_inv;
		burst->imm = wqe->ctrl.imm;
	}
	if (burst->first && kind->has_remote) {
		burst->rkey = be32_to_cpu(wqe->remote->rkey);
		burst->va = be64_to_cpu(wqe->remote->raddr) + sent;
		burst->dma_length = kind->scatters ? length : wqe->length;
	}
	if (kind->is_atomic)
		add_operands(wqe, burst);
	if (qp->qp_type == SHCA_XRC)
		burst->srqn = be32_to_cpu(wqe->xrc->xrc_srqn) & SHCA_24_BITS;

	if (shca_is_connectionless(qp->qp_type))
		return address_by_vector(qp, wqe->av, burst, why);

	shca_port_address(qp->port, burst, &qp->attr.path, qp->attr.pkey_index);
	return 0;
}
