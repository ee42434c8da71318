// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Modifies and queries QPs, by converting between verbs attributes and the device's QP context.
 */
#include "verbs/ethernet.h"
#include "verbs/kernel.h"

#define UNSUPPORTED_ATTRS	(~(IB_QP_ATTR_STANDARD_BITS | IB_QP_RATE_LIMIT))
#define ACCESS_FLAGS		(MLX5_QP_OPTPAR_RRE | MLX5_QP_OPTPAR_RWE | MLX5_QP_OPTPAR_RAE)

static const u8 pm_states[] = {
	[IB_MIG_MIGRATED] = MLX5_QP_PM_MIGRATED,
	[IB_MIG_REARM] = MLX5_QP_PM_REARM,
	[IB_MIG_ARMED] = MLX5_QP_PM_ARMED,
};

static enum ib_mig_state mig_state_of(const struct shca_qpc *qpc)
{
	switch (MLX5_GET(qpc, qpc, pm_state)) {
	case MLX5_QP_PM_REARM:
		return IB_MIG_REARM;
	case MLX5_QP_PM_ARMED:
		return IB_MIG_ARMED;
	default:
		return IB_MIG_MIGRATED;
	}
}

static enum ib_qp_state state_of(const struct shca_qpc *qpc)
{
	return shca_verbs_states[MLX5_GET(qpc, qpc, state)];
}

/*
 * Returns the command for a state transition. The caller has checked that the transition is valid.
 */
static u16 opcode_of(enum ib_qp_state from, enum ib_qp_state to)
{
	switch (to) {
	case IB_QPS_RESET:
		return MLX5_CMD_OP_2RST_QP;
	case IB_QPS_INIT:
		return from == IB_QPS_RESET ? MLX5_CMD_OP_RST2INIT_QP : MLX5_CMD_OP_INIT2INIT_QP;
	case IB_QPS_RTR:
		return MLX5_CMD_OP_INIT2RTR_QP;
	case IB_QPS_RTS:
		if (from == IB_QPS_RTR)
			return MLX5_CMD_OP_RTR2RTS_QP;
		if (from == IB_QPS_SQD)
			return MLX5_CMD_OP_SQD_RTS_QP;
		return from == IB_QPS_SQE ? MLX5_CMD_OP_SQERR2RTS_QP : MLX5_CMD_OP_RTS2RTS_QP;
	case IB_QPS_SQD:
		return from == IB_QPS_RTS ? MLX5_CMD_OP_RTS2SQD_QP : MLX5_CMD_OP_SQD2SQD_QP;
	default:
		return MLX5_CMD_OP_2ERR_QP;
	}
}

/* The limit for an attribute. MLX5_SET() would truncate a larger value silently. */
struct attr_range {
	int bit;
	const char *name;
	u32 value;
	u32 max;
};

static int check_each(struct ib_qp *ibqp, const struct attr_range *ranges, size_t count, int mask)
{
	const struct attr_range *range;

	for (range = ranges; range < ranges + count; range++)
		if (mask & range->bit && range->value > range->max)
			return shca_ib_refuse(ibqp->device, -EINVAL,
					      "modify_qp 0x%x: %s %u is more than %u", ibqp->qp_num,
					      range->name, range->value, range->max);
	return 0;
}

static int check_ranges(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask)
{
	const struct ib_device_attr *limits = &ibqp->device->attrs;
	const struct attr_range ranges[] = {
		{ IB_QP_PATH_MTU, "path_mtu", attr->path_mtu, IB_MTU_4096 },
		{ IB_QP_PKEY_INDEX, "pkey_index", attr->pkey_index,
		  shca_ib_nr_pkeys(to_sdev(ibqp->device)) - 1 },
		{ IB_QP_TIMEOUT, "timeout", attr->timeout, 31 },
		{ IB_QP_RETRY_CNT, "retry_cnt", attr->retry_cnt, 7 },
		{ IB_QP_RNR_RETRY, "rnr_retry", attr->rnr_retry, 7 },
		{ IB_QP_MIN_RNR_TIMER, "min_rnr_timer", attr->min_rnr_timer, 31 },
		{ IB_QP_DEST_QPN, "dest_qp_num", attr->dest_qp_num, SHCA_24_BITS },
		{ IB_QP_AV, "sl", attr->ah_attr.sl, 15 },
		{ IB_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", attr->max_rd_atomic,
		  limits->max_qp_init_rd_atom },
		{ IB_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic", attr->max_dest_rd_atomic,
		  limits->max_qp_rd_atom },
	};

	return check_each(ibqp, ranges, ARRAY_SIZE(ranges), mask);
}

static int check_migration(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask)
{
	const struct attr_range ranges[] = {
		{ IB_QP_ALT_PATH, "alt_ah_attr.sl", attr->alt_ah_attr.sl, 15 },
		{ IB_QP_ALT_PATH, "alt_timeout", attr->alt_timeout, 31 },
		{ IB_QP_ALT_PATH, "alt_pkey_index", attr->alt_pkey_index,
		  shca_ib_nr_pkeys(to_sdev(ibqp->device)) - 1 },
		{ IB_QP_PATH_MIG_STATE, "path_mig_state", attr->path_mig_state, IB_MIG_ARMED },
	};

	if (mask & IB_QP_ALT_PATH &&
	    shca_ib_check_rate(ibqp->device, "modify_qp", &attr->alt_ah_attr))
		return -EINVAL;
	return check_each(ibqp, ranges, ARRAY_SIZE(ranges), mask);
}

/* ib_modify_qp_is_ok() does not know DC. These are the masks that mlx5_ib takes for a DCI. */
static bool is_valid_for_dci(enum ib_qp_state from, enum ib_qp_state to, int mask)
{
	static const struct dci_step {
		enum ib_qp_state from, to;
		int required, optional;
	} steps[] = {
		{ IB_QPS_RESET, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT },
		{ IB_QPS_INIT, IB_QPS_INIT, 0, IB_QP_PKEY_INDEX | IB_QP_PORT },
		{ IB_QPS_INIT, IB_QPS_RTR, IB_QP_PATH_MTU, IB_QP_PKEY_INDEX | IB_QP_AV },
		{ IB_QPS_RTR, IB_QPS_RTS,
		  IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		  IB_QP_MAX_QP_RD_ATOMIC, IB_QP_MIN_RNR_TIMER },
		{ IB_QPS_RTS, IB_QPS_RTS, 0, IB_QP_MIN_RNR_TIMER },
	};
	const struct dci_step *step;

	if (to == IB_QPS_RESET || (to == IB_QPS_ERR && from != IB_QPS_RESET))
		return mask == IB_QP_STATE;
	/* mlx5_ib drains no QP of any type. shca drains a DCI by the rules for RC. */
	if (from == IB_QPS_SQD || to == IB_QPS_SQD)
		return ib_modify_qp_is_ok(from, to, IB_QPT_RC, mask);

	for (step = steps; step < steps + ARRAY_SIZE(steps); step++)
		if (step->from == from && step->to == to)
			return (mask & ~step->optional) == (IB_QP_STATE | step->required);
	return false;
}

static bool is_valid(enum ib_qp_state from, enum ib_qp_state to, enum ib_qp_type type, int mask)
{
	/* Only a raw Ethernet QP can have a rate limit. */
	if (mask & IB_QP_RATE_LIMIT)
		return false;
	return type == IB_QPT_DRIVER ? is_valid_for_dci(from, to, mask) :
				       ib_modify_qp_is_ok(from, to, type, mask);
}

static int check_transition(struct ib_qp *ibqp, enum ib_qp_state from, enum ib_qp_state to,
			    const struct ib_qp_attr *attr, int mask)
{
	bool has_apm = SHCA_CAP(to_sdev(ibqp->device), apm);
	u32 unsupported = mask & (UNSUPPORTED_ATTRS | (has_apm ? 0 : IB_QP_ALT_PATH));

	if (unsupported)
		return shca_ib_refuse_attributes(ibqp, unsupported);
	if (!has_apm && mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		return shca_ib_refuse(ibqp->device, -EOPNOTSUPP,
				      "modify_qp 0x%x: alternate paths are not supported, so path_mig_state must be IBV_MIG_MIGRATED",
				      ibqp->qp_num);
	if (!is_valid(from, to, ibqp->qp_type, mask))
		return shca_ib_refuse_mask(ibqp, is_valid, from, to, mask);
	if (mask & (IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE) && check_migration(ibqp, attr, mask))
		return -EINVAL;
	return check_ranges(ibqp, attr, mask) ?:
	       mask & IB_QP_AV ? shca_ib_check_rate(ibqp->device, "modify_qp", &attr->ah_attr) : 0;
}

static void set_path(void *ads, const struct rdma_ah_attr *ah)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(ah);

	MLX5_SET(ads, ads, rlid, rdma_ah_get_dlid(ah));
	MLX5_SET(ads, ads, mlid, rdma_ah_get_path_bits(ah));
	MLX5_SET(ads, ads, sl, rdma_ah_get_sl(ah));
	if (!(rdma_ah_get_ah_flags(ah) & IB_AH_GRH))
		return;

	MLX5_SET(ads, ads, grh, 1);
	MLX5_SET(ads, ads, src_addr_index, grh->sgid_index);
	MLX5_SET(ads, ads, hop_limit, grh->hop_limit);
	MLX5_SET(ads, ads, tclass, grh->traffic_class);
	MLX5_SET(ads, ads, flow_label, grh->flow_label);
	memcpy(MLX5_ADDR_OF(ads, ads, rgid_rip), &grh->dgid, sizeof(grh->dgid));
}

static void get_path(struct ib_device *ibdev, const void *ads, struct rdma_ah_attr *ah)
{
	union ib_gid dgid;

	ah->type = rdma_ah_find_type(ibdev, 1);
	rdma_ah_set_port_num(ah, MLX5_GET(ads, ads, vhca_port_num));
	rdma_ah_set_dlid(ah, MLX5_GET(ads, ads, rlid));
	rdma_ah_set_path_bits(ah, MLX5_GET(ads, ads, mlid));
	rdma_ah_set_sl(ah, MLX5_GET(ads, ads, sl));
	if (!MLX5_GET(ads, ads, grh))
		return;

	memcpy(&dgid, MLX5_ADDR_OF(ads, ads, rgid_rip), sizeof(dgid));
	rdma_ah_set_grh(ah, &dgid, MLX5_GET(ads, ads, flow_label),
			MLX5_GET(ads, ads, src_addr_index), MLX5_GET(ads, ads, hop_limit),
			MLX5_GET(ads, ads, tclass));
}

/*
 * Fills in every field regardless of the mask. The device reads only the fields it needs for the
 * transition.
 */
static void set_context(struct shca_qpc *qpc, const struct shca_ib_dev *dev,
			const struct ib_qp_attr *attr, const struct shca_ib_qp_saved *saved)
{
	void *ads = MLX5_ADDR_OF(qpc, qpc, primary_address_path);
	int access = saved->access_flags;

	/* Without responder resources, the QP must refuse RDMA READs and atomics. */
	if (!saved->max_dest_rd_atomic)
		access &= IB_ACCESS_REMOTE_WRITE;

	set_path(ads, &attr->ah_attr);
	MLX5_SET(ads, ads, pkey_index, attr->pkey_index);
	MLX5_SET(ads, ads, ack_timeout, attr->timeout);
	MLX5_SET(qpc, qpc, q_key, attr->qkey);
	MLX5_SET(qpc, qpc, rre, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(qpc, qpc, rwe, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(qpc, qpc, rae, !!(access & IB_ACCESS_REMOTE_ATOMIC));
	MLX5_SET(qpc, qpc, mtu, attr->path_mtu);
	MLX5_SET(qpc, qpc, log_msg_max, SHCA_CAP(dev, log_max_msg));
	MLX5_SET(qpc, qpc, remote_qpn, attr->dest_qp_num);
	MLX5_SET(qpc, qpc, next_rcv_psn, attr->rq_psn);
	MLX5_SET(qpc, qpc, next_send_psn, attr->sq_psn);
	MLX5_SET(qpc, qpc, min_rnr_nak, attr->min_rnr_timer);
	MLX5_SET(qpc, qpc, retry_count, attr->retry_cnt);
	MLX5_SET(qpc, qpc, rnr_retry, attr->rnr_retry);
	MLX5_SET(qpc, qpc, log_rra_max, order_base_2(saved->max_dest_rd_atomic));
	MLX5_SET(qpc, qpc, log_sra_max, order_base_2(attr->max_rd_atomic));
}

static void set_alternate_path(struct shca_qpc *qpc, const struct ib_qp_attr *attr)
{
	void *ads = MLX5_ADDR_OF(qpc, qpc, secondary_address_path);

	set_path(ads, &attr->alt_ah_attr);
	MLX5_SET(ads, ads, vhca_port_num, attr->alt_port_num);
	MLX5_SET(ads, ads, pkey_index, attr->alt_pkey_index);
	MLX5_SET(ads, ads, ack_timeout, attr->alt_timeout);
}

static void get_alternate_path(struct ib_device *ibdev, const struct shca_qpc *qpc,
			       struct ib_qp_attr *attr)
{
	const void *ads = MLX5_ADDR_OF(qpc, qpc, secondary_address_path);

	get_path(ibdev, ads, &attr->alt_ah_attr);
	attr->alt_port_num = MLX5_GET(ads, ads, vhca_port_num);
	attr->alt_pkey_index = MLX5_GET(ads, ads, pkey_index);
	attr->alt_timeout = MLX5_GET(ads, ads, ack_timeout);
}

static u32 optional_fields(int mask)
{
	static const struct {
		int verbs;
		u32 device;
	} fields[] = {
		{ IB_QP_ACCESS_FLAGS, ACCESS_FLAGS },
		{ IB_QP_MAX_DEST_RD_ATOMIC, ACCESS_FLAGS | MLX5_QP_OPTPAR_RRA_MAX },
		{ IB_QP_MAX_QP_RD_ATOMIC, MLX5_QP_OPTPAR_SRA_MAX },
		{ IB_QP_PKEY_INDEX, MLX5_QP_OPTPAR_PKEY_INDEX },
		{ IB_QP_PORT, MLX5_QP_OPTPAR_PRI_PORT },
		{ IB_QP_QKEY, MLX5_QP_OPTPAR_Q_KEY },
		{ IB_QP_AV, MLX5_QP_OPTPAR_PRIMARY_ADDR_PATH },
		{ IB_QP_ALT_PATH, MLX5_QP_OPTPAR_ALT_ADDR_PATH },
		{ IB_QP_PATH_MIG_STATE, MLX5_QP_OPTPAR_PM_STATE },
		{ IB_QP_MIN_RNR_TIMER, MLX5_QP_OPTPAR_RNR_TIMEOUT },
		{ IB_QP_TIMEOUT, MLX5_QP_OPTPAR_ACK_TIMEOUT },
		{ IB_QP_RETRY_CNT, MLX5_QP_OPTPAR_RETRY_COUNT },
		{ IB_QP_RNR_RETRY, MLX5_QP_OPTPAR_RNR_RETRY },
	};
	u32 optional = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(fields); i++)
		if (mask & fields[i].verbs)
			optional |= fields[i].device;
	return optional;
}

static void update_saved(struct shca_ib_qp_saved *saved, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		saved->access_flags = attr->qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		saved->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_AV)
		saved->static_rate = rdma_ah_get_static_rate(&attr->ah_attr);
}

static u16 modifier(const struct ib_qp_attr *attr, int mask, const struct shca_ib_qp_saved *saved)
{
	bool notifies = mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;

	return (notifies ? SHCA_SQD_NOTIFY : 0) |
	       (saved->max_dest_rd_atomic ? 0 : SHCA_NO_RESOURCES);
}

static int get_request(struct ib_qp *ibqp, struct ib_udata *udata, struct mlx5_ib_modify_qp *req)
{
	size_t options = offsetofend(typeof(*req), comp_mask);
	u32 known = ibqp->qp_type == IB_QPT_RC ? SHCA_MODIFY_QP_OOO_DP : 0;
	int err;

	if (!udata || !udata->inlen)
		return 0;

	err = shca_ib_request(ibqp->device, "modify_qp", udata, req, sizeof(*req));
	if (!err && (req->comp_mask & ~known ||
		     memchr_inv((void *)req + options, 0, sizeof(*req) - options)))
		return shca_ib_refuse(ibqp->device, -EOPNOTSUPP,
				      "modify_qp 0x%x: mlx5 options are not supported",
				      ibqp->qp_num);
	return err;
}

int shca_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	const u8 *dmac = rdma_ah_retrieve_dmac(&attr->ah_attr);
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct shca_ib_qp_saved saved = {};
	struct mlx5_ib_modify_qp req = {};
	enum ib_qp_state from, to;
	struct shca_qpc qpc;
	int err;

	if (ibqp->qp_type == IB_QPT_RAW_PACKET)
		return shca_ib_modify_raw_qp(qp, attr, mask, udata);

	err = get_request(ibqp, udata, &req);
	if (err)
		return err;

	guard(mutex)(&qp->lock);

	if (qp->dct)
		return check_ranges(ibqp, attr, mask) ?: shca_ib_modify_dct(qp, attr, mask, udata);

	/* Query the current state, because an error may have changed it in the device. */
	err = shca_cmd_query_qp(shca_ib_qp_owner(qp), qp->qpn, &qpc);
	if (err)
		return err;

	/* The MAD layer assumes SQE after any failed send, but cm-timeout leaves QP1 in RTS. */
	from = mask & IB_QP_CUR_STATE && ibqp->qp_type != IB_QPT_GSI ? attr->cur_qp_state :
								       state_of(&qpc);
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	err = check_transition(ibqp, from, to, attr, mask);
	if (err)
		return err;

	if (to != IB_QPS_RESET)
		saved = qp->saved;
	update_saved(&saved, attr, mask);
	/* libmlx5 asks for this on the way to INIT, and the device takes it on the way to RTR. */
	saved.is_out_of_order |= req.comp_mask & SHCA_MODIFY_QP_OOO_DP;

	memset(&qpc, 0, sizeof(qpc));
	set_context(&qpc, to_sdev(ibqp->device), attr, &saved);
	MLX5_SET(qpc, &qpc, primary_address_path.udp_sport,
		 rdma_get_udp_sport(attr->ah_attr.grh.flow_label, qp->qpn, attr->dest_qp_num));
	MLX5_SET(shca_qpc, &qpc, dp_ordering_1, saved.is_out_of_order);
	if (dmac)
		memcpy(MLX5_ADDR_OF(qpc, &qpc, primary_address_path.rmac_47_32), dmac, ETH_ALEN);
	if (mask & IB_QP_ALT_PATH)
		set_alternate_path(&qpc, attr);
	if (mask & IB_QP_PATH_MIG_STATE)
		MLX5_SET(qpc, &qpc, pm_state, pm_states[attr->path_mig_state]);
	/* QP0 and QP1 get their port number at creation, and not through IB_QP_PORT. */
	MLX5_SET(qpc, &qpc, primary_address_path.vhca_port_num,
		 mask & IB_QP_PORT ? attr->port_num : ibqp->port);
	err = shca_cmd_modify_qp(shca_ib_qp_owner(qp), opcode_of(from, to),
				 modifier(attr, mask, &saved), qp->qpn, optional_fields(mask),
				 &qpc);
	if (err)
		return err;

	qp->saved = saved;
	if (to == IB_QPS_RESET && qp->queue.buffer)
		shca_ib_kernel_qp_reset(qp);
	return 0;
}

/* As with mlx5_ib, the result has the values that are in effect, not the values asked for. */
int shca_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_qp_init_attr *init_attr)
{
	struct shca_ib_qp *qp = to_sqp(ibqp);
	struct shca_qpc qpc;
	const void *ads = MLX5_ADDR_OF(qpc, &qpc, primary_address_path);
	int err;

	guard(mutex)(&qp->lock);

	if (qp->dct) {
		*init_attr = (struct ib_qp_init_attr) {};
		return shca_ib_query_dct(qp, attr, mask);
	}

	*init_attr = (struct ib_qp_init_attr) {
		.qp_type = ibqp->qp_type,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = qp->cap,
		.sq_sig_type = qp->signals_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.create_flags = qp->blocks_loopback ? IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0,
	};
	if (ibqp->qp_type == IB_QPT_RAW_PACKET)
		return shca_ib_query_raw_qp(qp, attr, init_attr);

	err = shca_cmd_query_qp(shca_ib_qp_owner(qp), qp->qpn, &qpc);
	if (err)
		return err;

	*attr = (struct ib_qp_attr) {
		.qp_state = state_of(&qpc),
		.cur_qp_state = state_of(&qpc),
		.sq_draining = MLX5_GET(qpc, &qpc, state) == MLX5_QP_STATE_SQ_DRAINING,
		.path_mig_state = mig_state_of(&qpc),
		.path_mtu = MLX5_GET(qpc, &qpc, mtu),
		.qkey = MLX5_GET(qpc, &qpc, q_key),
		.rq_psn = MLX5_GET(qpc, &qpc, next_rcv_psn),
		.sq_psn = MLX5_GET(qpc, &qpc, next_send_psn),
		.dest_qp_num = MLX5_GET(qpc, &qpc, remote_qpn),
		.min_rnr_timer = MLX5_GET(qpc, &qpc, min_rnr_nak),
		.retry_cnt = MLX5_GET(qpc, &qpc, retry_count),
		.rnr_retry = MLX5_GET(qpc, &qpc, rnr_retry),
		.pkey_index = MLX5_GET(ads, ads, pkey_index),
		.port_num = MLX5_GET(ads, ads, vhca_port_num),
		.timeout = MLX5_GET(ads, ads, ack_timeout),
		.qp_access_flags = shca_ib_remote_access(MLX5_GET(qpc, &qpc, rre),
							 MLX5_GET(qpc, &qpc, rwe),
							 MLX5_GET(qpc, &qpc, rae)),
		.max_rd_atomic = BIT(MLX5_GET(qpc, &qpc, log_sra_max)),
		.max_dest_rd_atomic = BIT(MLX5_GET(qpc, &qpc, log_rra_max)),
		.cap = qp->cap,
	};
	/* Only a connected QP has a path of its own. */
	if (MLX5_GET(qpc, &qpc, st) == MLX5_QP_ST_UD || ibqp->qp_type == IB_QPT_DRIVER)
		return 0;

	get_path(ibqp->device, ads, &attr->ah_attr);
	rdma_ah_set_static_rate(&attr->ah_attr, qp->saved.static_rate);
	get_alternate_path(ibqp->device, &qpc, attr);
	return 0;
}
