// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The state machine of a queue pair.
 */
#include "core/feature.h"
#include "qp/check.h"
#include "qp/requester.h"
#include "qp/responder.h"

/*
 * Groups of QP context fields, as bits of opt_param_mask. RESPONDER and REQUESTER are internal
 * bits for fields that are never optional.
 */
#define ACCESS		(MLX5_QP_OPTPAR_RRE | MLX5_QP_OPTPAR_RWE | MLX5_QP_OPTPAR_RAE)
#define PARTITION	(MLX5_QP_OPTPAR_PKEY_INDEX | MLX5_QP_OPTPAR_Q_KEY)
#define COUNTERS	MLX5_QP_OPTPAR_COUNTER_SET_ID
#define MIGRATION	(MLX5_QP_OPTPAR_ALT_ADDR_PATH | MLX5_QP_OPTPAR_PM_STATE)
#define TUNABLE		(ACCESS | MLX5_QP_OPTPAR_Q_KEY | MLX5_QP_OPTPAR_RNR_TIMEOUT | COUNTERS | \
			 MIGRATION)
#define INBOUND		(MLX5_QP_OPTPAR_PRIMARY_ADDR_PATH | MLX5_QP_OPTPAR_RRA_MAX | \
			 MLX5_QP_OPTPAR_RNR_TIMEOUT)
#define OUTBOUND	(MLX5_QP_OPTPAR_SRA_MAX | MLX5_QP_OPTPAR_RETRY_COUNT | \
			 MLX5_QP_OPTPAR_RNR_RETRY | MLX5_QP_OPTPAR_ACK_TIMEOUT)
#define RESPONDER	BIT(30)
#define REQUESTER	BIT(31)

#define ANY_STATE	U8_MAX

static const struct transition {
	u16 opcode;
	u8 from;
	u8 to;
	u32 required;
	u32 optional;
	u32 optional_95_32;
} transitions[] = {
	{ MLX5_CMD_OP_RST2INIT_QP, MLX5_QP_STATE_RST, MLX5_QP_STATE_INIT,
	  .required = ACCESS | PARTITION | MLX5_QP_OPTPAR_PRI_PORT, .optional = COUNTERS },
	{ MLX5_CMD_OP_INIT2INIT_QP, MLX5_QP_STATE_INIT, MLX5_QP_STATE_INIT,
	  .optional = ACCESS | PARTITION | MLX5_QP_OPTPAR_PRI_PORT | SHCA_QP_OPTPAR_DRAIN_SIGERR,
	  .optional_95_32 = SHCA_QP_OPTPAR_MMO },
	{ MLX5_CMD_OP_INIT2RTR_QP, MLX5_QP_STATE_INIT, MLX5_QP_STATE_RTR,
	  .required = RESPONDER | INBOUND,
	  .optional = ACCESS | PARTITION | MLX5_QP_OPTPAR_ALT_ADDR_PATH },
	{ MLX5_CMD_OP_RTR2RTS_QP, MLX5_QP_STATE_RTR, MLX5_QP_STATE_RTS,
	  .required = REQUESTER | OUTBOUND, .optional = TUNABLE },
	{ MLX5_CMD_OP_RTS2RTS_QP, MLX5_QP_STATE_RTS, MLX5_QP_STATE_RTS, .optional = TUNABLE,
	  .optional_95_32 = SHCA_QP_OPTPAR_STREAM | SHCA_QP_OPTPAR_UDP_SPORT },
	{ MLX5_CMD_OP_RTS2SQD_QP, MLX5_QP_STATE_RTS, MLX5_QP_STATE_SQ_DRAINING },
	{ MLX5_CMD_OP_SQD2SQD_QP, MLX5_QP_STATE_SQD, MLX5_QP_STATE_SQD,
	  .optional = TUNABLE | PARTITION | INBOUND | OUTBOUND | MLX5_QP_OPTPAR_PRI_PORT },
	{ MLX5_CMD_OP_SQD_RTS_QP, MLX5_QP_STATE_SQD, MLX5_QP_STATE_RTS, .optional = TUNABLE },
	{ MLX5_CMD_OP_SQERR2RTS_QP, MLX5_QP_STATE_SQER, MLX5_QP_STATE_RTS, .optional = TUNABLE },
	{ MLX5_CMD_OP_2ERR_QP, ANY_STATE, MLX5_QP_STATE_ERR },
	{ MLX5_CMD_OP_2RST_QP, ANY_STATE, MLX5_QP_STATE_RST },
};

const u8 shca_pm_states[] = {
	[SHCA_MIGRATED] = MLX5_QP_PM_MIGRATED,
	[SHCA_REARM] = MLX5_QP_PM_REARM,
	[SHCA_ARMED] = MLX5_QP_PM_ARMED,
};

const char *shca_qp_state_name(enum mlx5_qp_state state)
{
	return state == MLX5_QP_STATE_RST ? "RESET" : mlx5_qp_state_str(state);
}

static void set_access_flag(struct shca_qp_attr *attr, enum shca_access_flag flag, bool granted)
{
	attr->access_flags = (attr->access_flags & ~BIT(flag)) | granted << flag;
}

static enum shca_syndrome read_path(struct shca_command *cmd, const void *ads, u8 port_num,
				    struct shca_path *path)
{
	const struct shca_port *port = &cmd->hca->ports[(port_num ?: 1) - 1];

	*path = (struct shca_path) {
		.dlid = MLX5_GET(ads, ads, rlid),
		.sl = MLX5_GET(ads, ads, sl),
		.path_bits = MLX5_GET(ads, ads, mlid),
		.global = MLX5_GET(ads, ads, grh),
	};
	/* A DC initiator takes its paths from its WQEs, so it needs no GRH here. */
	if (!path->global &&
	    (!port->link->grh_required || shca_to_qp(cmd->obj)->qp_type == SHCA_DC))
		return 0;

	path->sgid_index = MLX5_GET(ads, ads, src_addr_index);
	if (!shca_port_has_gid_index(port, path->sgid_index))
		return shca_refuse(cmd, FIELD, "%s %u holds no GID; ibv_devinfo -v lists the GIDs",
				   cmd->user ? "src_addr_index" : "sgid_index", path->sgid_index);

	path->hop_limit = MLX5_GET(ads, ads, hop_limit);
	path->tclass = MLX5_GET(ads, ads, tclass);
	path->flow_label = MLX5_GET(ads, ads, flow_label);
	memcpy(&path->dgid, MLX5_ADDR_OF(ads, ads, rgid_rip), sizeof(path->dgid));
	memcpy(path->dmac, MLX5_ADDR_OF(ads, ads, rmac_47_32), ETH_ALEN);
	shca_port_complete_path(port, path, MLX5_GET(ads, ads, udp_sport),
				MLX5_GET(ads, ads, dscp));
	return 0;
}

static enum shca_syndrome read_ordering(struct shca_command *cmd, const void *qpc,
					struct shca_qp_attr *attr)
{
	attr->dp_ordering = MLX5_GET(shca_qpc, qpc, dp_ordering_1) << 1 |
			    MLX5_GET(shca_qpc, qpc, dp_ordering_0);
	if (!attr->dp_ordering)
		return 0;
	if (attr->dp_ordering > SHCA_OOO_ALL)
		return shca_refuse(cmd, FIELD, "dp_ordering_0 and dp_ordering_1 are both set");
	if (shca_to_qp(cmd->obj)->qp_type != SHCA_RC)
		return shca_refuse(cmd, UNSUPPORTED, "only an RC QP can place data out of order");
	return shca_require(cmd, SHCA_FEATURE_OUT_OF_ORDER);
}

static enum shca_syndrome read_responder(struct shca_command *cmd, const void *qpc,
					 struct shca_qp_attr *attr)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(qpc, mtu, MLX5_QPC_MTU_256_BYTES, MLX5_QPC_MTU_4K_BYTES),
		SHCA_RANGE(qpc, log_msg_max, 0, SHCA_LOG_MAX_MESSAGE),
		{}
	};

	/* A datagram is one packet. */
	if (shca_to_qp(cmd->obj)->qp_type == SHCA_UD) {
		attr->log_mtu = SHCA_LOG_MAX_MTU;
		attr->log_max_message = SHCA_LOG_MAX_MTU;
		return 0;
	}

	/* The provider has checked the upper limit. */
	if (!cmd->user && !MLX5_GET(qpc, qpc, mtu))
		return shca_refuse(cmd, FIELD,
				   "path_mtu 0 is no MTU; set it to one of IBV_MTU_256 to IBV_MTU_4096");

	attr->log_mtu = MLX5_GET(qpc, qpc, mtu) + SHCA_LOG_MTU_BASE;
	attr->log_max_message = MLX5_GET(qpc, qpc, log_msg_max);
	attr->dest_qpn = MLX5_GET(qpc, qpc, remote_qpn);
	return shca_check(cmd, qpc, limits);
}

/* Reads the connection's attributes, which can change only in SQD once they have been set. */
static enum shca_syndrome read_connection(struct shca_command *cmd, const void *qpc, u32 fields,
					  struct shca_qp_attr *attr)
{
	const void *ads = MLX5_ADDR_OF(qpc, qpc, primary_address_path);

	if (fields & MLX5_QP_OPTPAR_RRA_MAX)
		attr->log_rra_max = MLX5_GET(qpc, qpc, log_rra_max);
	if (fields & MLX5_QP_OPTPAR_SRA_MAX)
		attr->log_sra_max = MLX5_GET(qpc, qpc, log_sra_max);
	if (max(attr->log_rra_max, attr->log_sra_max) > SHCA_LOG_MAX_RD_ATOMIC)
		return shca_refuse(cmd, FIELD,
				   "log_rra_max %u or log_sra_max %u is outside 0 to %u",
				   attr->log_rra_max, attr->log_sra_max, SHCA_LOG_MAX_RD_ATOMIC);

	if (fields & MLX5_QP_OPTPAR_RETRY_COUNT)
		attr->retry_count = MLX5_GET(qpc, qpc, retry_count);
	if (fields & MLX5_QP_OPTPAR_RNR_RETRY)
		attr->rnr_retry = MLX5_GET(qpc, qpc, rnr_retry);
	if (fields & MLX5_QP_OPTPAR_ACK_TIMEOUT)
		attr->ack_timeout = MLX5_GET(ads, ads, ack_timeout);
	if (fields & MLX5_QP_OPTPAR_PRIMARY_ADDR_PATH)
		return read_path(cmd, ads, attr->port_num, &attr->path);
	return 0;
}

static enum shca_syndrome read_migration(struct shca_command *cmd, const void *qpc, u32 fields,
					 struct shca_qp_attr *attr)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(qpc, secondary_address_path.pkey_index, 0, SHCA_NUM_PKEYS - 1),
		{}
	};
	const void *ads = MLX5_ADDR_OF(qpc, qpc, secondary_address_path);
	u8 pm_state = MLX5_GET(qpc, qpc, pm_state);
	struct shca_alt_path *alt = &attr->alt;

	if (fields & MLX5_QP_OPTPAR_PM_STATE) {
		const u8 *found = memchr(shca_pm_states, pm_state, sizeof(shca_pm_states));

		if (!found)
			return shca_refuse(cmd, FIELD, "pm_state %u is no migration state",
					   pm_state);
		attr->migration = found - shca_pm_states;
	}
	if (!attr->migration && !(fields & MLX5_QP_OPTPAR_ALT_ADDR_PATH))
		return 0;

	if (shca_require(cmd, SHCA_FEATURE_APM))
		return cmd->why.syndrome;
	if (shca_is_connectionless(shca_to_qp(cmd->obj)->qp_type))
		return shca_refuse(cmd, FIELD, "only a connected QP can have an alternate path");
	if (!(fields & MLX5_QP_OPTPAR_ALT_ADDR_PATH))
		return 0;

	alt->has_refused = false;
	alt->port_num = MLX5_GET(ads, ads, vhca_port_num);
	alt->pkey_index = MLX5_GET(ads, ads, pkey_index);
	alt->ack_timeout = MLX5_GET(ads, ads, ack_timeout);
	if (!shca_find_port(cmd, alt->port_num, "the alternate vhca_port_num") ||
	    shca_check(cmd, qpc, limits))
		return cmd->why.syndrome;
	return read_path(cmd, ads, alt->port_num, &alt->path);
}

/* Reads the groups in @fields into @attr. The caller discards @attr if a field is refused. */
static enum shca_syndrome read_attr(struct shca_command *cmd, const void *qpc, u32 fields,
				    struct shca_qp_attr *attr)
{
	static const struct shca_field pkey_limits[] = {
		SHCA_RANGE(qpc, primary_address_path.pkey_index, 0, SHCA_NUM_PKEYS - 1),
		{}
	};

	if (fields & MLX5_QP_OPTPAR_PRI_PORT) {
		attr->port_num = MLX5_GET(qpc, qpc, primary_address_path.vhca_port_num);
		if (!shca_find_port(cmd, attr->port_num, "vhca_port_num"))
			return cmd->why.syndrome;
	}
	if (fields & MLX5_QP_OPTPAR_PKEY_INDEX) {
		if (shca_check(cmd, qpc, pkey_limits))
			return cmd->why.syndrome;
		attr->pkey_index = MLX5_GET(qpc, qpc, primary_address_path.pkey_index);
	}
	if (fields & MLX5_QP_OPTPAR_Q_KEY)
		attr->qkey = MLX5_GET(qpc, qpc, q_key);
	if (fields & MLX5_QP_OPTPAR_RRE)
		set_access_flag(attr, SHCA_REMOTE_READ, MLX5_GET(qpc, qpc, rre));
	if (fields & MLX5_QP_OPTPAR_RWE)
		set_access_flag(attr, SHCA_REMOTE_WRITE, MLX5_GET(qpc, qpc, rwe));
	if (fields & MLX5_QP_OPTPAR_RAE)
		set_access_flag(attr, SHCA_REMOTE_ATOMIC, MLX5_GET(qpc, qpc, rae));
	if (fields & MLX5_QP_OPTPAR_RNR_TIMEOUT)
		attr->rnr_timer = MLX5_GET(qpc, qpc, min_rnr_nak);
	if (fields & SHCA_QP_OPTPAR_DRAIN_SIGERR) {
		if (shca_require(cmd, SHCA_FEATURE_DRAIN_SIGERR))
			return cmd->why.syndrome;
		attr->drains_on_sigerr = MLX5_GET(qpc, qpc, drain_sigerr);
	}
	if ((fields & RESPONDER &&
	     (read_ordering(cmd, qpc, attr) || read_responder(cmd, qpc, attr))) ||
	    (fields & MIGRATION && read_migration(cmd, qpc, fields, attr)))
		return cmd->why.syndrome;
	if (shca_to_qp(cmd->obj)->qp_type == SHCA_UD)
		return 0;
	return read_connection(cmd, qpc, fields, attr);
}

static enum shca_syndrome read_udp_sport(struct shca_command *cmd, const void *qpc,
					 struct shca_path *path)
{
	static const struct shca_field limits[] = {
		SHCA_RANGE(qpc, primary_address_path.udp_sport, IB_ROCE_UDP_ENCAP_VALID_PORT_MIN,
			   IB_ROCE_UDP_ENCAP_VALID_PORT_MAX),
		{}
	};

	if (shca_require(cmd, SHCA_FEATURE_UDP_SPORT))
		return cmd->why.syndrome;
	if (!path->udp_sport || shca_is_connectionless(shca_to_qp(cmd->obj)->qp_type))
		return shca_refuse(cmd, FIELD,
				   "only a connected QP on RoCE v2 has a UDP source port");

	path->udp_sport = MLX5_GET(qpc, qpc, primary_address_path.udp_sport);
	return shca_check(cmd, qpc, limits);
}

/* Reads the fields that opt_param_mask_95_32 names, but for the stream to reset. */
static enum shca_syndrome read_extension(struct shca_command *cmd, const struct transition *step,
					 const void *qpc, struct shca_qp_attr *attr)
{
	u64 asked = MLX5_GET64(shca_qp_in, cmd->in, opt_param_mask_95_32);

	if (asked & ~(u64)step->optional_95_32)
		return shca_refuse(cmd, FIELD, "opt_param_mask_95_32 0x%llx has bits outside 0x%x",
				   asked, step->optional_95_32);
	if (asked & ~SHCA_QP_OPTPAR_UDP_SPORT && !MLX5_GET(shca_qp_in, cmd->in, qpc_ext))
		return shca_refuse(cmd, FIELD, "opt_param_mask_95_32 0x%llx needs qpc_ext", asked);

	if (asked & SHCA_QP_OPTPAR_MMO) {
		attr->has_mmo = MLX5_GET(shca_qp_in, cmd->in, ext.mmo);
		return shca_require(cmd, SHCA_FEATURE_DMA_COPY);
	}
	return asked & SHCA_QP_OPTPAR_UDP_SPORT ? read_udp_sport(cmd, qpc, &attr->path) : 0;
}

/* Sets the state of a QP or DC target, with the side effects of the change. Both locks are held. */
void shca_qp_change_state(struct shca_qp *qp, enum mlx5_qp_state to)
{
	enum mlx5_qp_state from = qp->state;

	/* After a reset, the doorbell record can return to the value that a scan saw last. */
	if (qp->sq.doorbell.scan)
		shca_scan_forget(qp->sq.doorbell.scan);
	if (to != from)
		WRITE_ONCE(qp->resp.has_failed, false);
	shca_qp_set_state(qp, to);
	if (qp->check)
		shca_check_transition(qp, from);
	if (shca_is_dct(qp)) {
		shca_dc_flush(qp);
		return;
	}

	/*
	 * A DC target may remember an earlier initiator with this QP number, even from before a
	 * reboot. Start the serial numbers from the clock, so that they are higher.
	 */
	if (from == MLX5_QP_STATE_RTR && qp->qp_type == SHCA_DC)
		qp->req.serial = ktime_get_real_ns();
	if (from == MLX5_QP_STATE_SQER)
		qp->flush.wqebbs = min_t(u32, shca_sq_posted(&qp->sq), qp->sq.size);
	if (to == MLX5_QP_STATE_ERR || to == MLX5_QP_STATE_RST) {
		if (qp->resources)
			shca_resources_clear(qp->resources);
		shca_overlap_borrow(qp, NULL);
	}
	if (to != MLX5_QP_STATE_RST)
		return;

	if (qp->window.lent)
		shca_overlap_settle(qp);
	shca_pacing_choose(qp, NULL);
	shca_barrier_cancel(&qp->req.barrier);
	hrtimer_try_to_cancel(&qp->req.timer);
	shca_recv_scan_for_flush(qp, false);
	shca_cancel_page_request(&qp->req.accessor.pages);
	shca_cancel_page_request(&qp->resp.accessor.pages);
	shca_abort_tagged(qp);
	/* The user library frees the held SRQ entry only when it purges a CQE for that entry. */
	if ((qp->srq || qp->xrcd) && qp->resp.holds_recv)
		shca_abort_recv(qp, SHCA_SYND_FLUSHED);
}

/* Returns a QP to the state in which it was created. Both locks are held. */
void shca_qp_reset(struct shca_qp *qp)
{
	shca_qp_change_state(qp, MLX5_QP_STATE_RST);

	memset(&qp->attr, 0, sizeof(qp->attr));
	qp->port = qp->obj.hca->ports;
	qp->attr.drains_on_sigerr = qp->created_drain_sigerr;
	qp->attr.has_mmo = qp->created_mmo;
	memset_startat(&qp->req, 0, serial);
	memset(&qp->send_progress, 0, sizeof(qp->send_progress));
	memset_startat(&qp->resp, 0, flush_recvs);
	WRITE_ONCE(qp->sq.head, 0);
	WRITE_ONCE(qp->sq.doorbell.producer, 0);
	qp->rq.taken = 0;
	if (qp->streams)
		qp->streams->nr_failed = 0;
	/* The user library now removes the QP's CQEs, so none of them may come later. */
	if (qp->recv_cq)
		shca_cq_write_held(qp->recv_cq);
	if (qp->rendezvous)
		qp->rendezvous->dbrec = 0;
}

/* A draining QP may return to RTS, but SQD2SQD must wait until the QP is drained. */
static bool starts_from(const struct transition *step, enum mlx5_qp_state state)
{
	return step->from == ANY_STATE || step->from == state ||
	       (step->opcode == MLX5_CMD_OP_SQD_RTS_QP && state == MLX5_QP_STATE_SQ_DRAINING);
}

/* READ responses and WRITEs are the first to lose their order, and SENDs the last. */
static void set_ordering(struct shca_qp *qp)
{
	u8 ordering = qp->attr.dp_ordering;

	qp->req.accessor.unordered = ordering ? BIT(SHCA_LOCAL_WRITE) : 0;
	qp->resp.accessor.unordered = (ordering ? BIT(SHCA_REMOTE_WRITE) : 0) |
				      (ordering == SHCA_OOO_ALL ? BIT(SHCA_LOCAL_WRITE) : 0);
	qp->req.accessor.log_mtu = qp->attr.log_mtu;
	qp->resp.accessor.log_mtu = qp->attr.log_mtu;
}

/* A command that takes an armed QP to the migrated state makes it change to its alternate path. */
static void set_attr(struct shca_qp *qp, const struct shca_qp_attr *attr)
{
	bool migrates = qp->attr.migration == SHCA_ARMED && !attr->migration && attr->alt.port_num;

	qp->attr = *attr;
	qp->port = &qp->obj.hca->ports[(attr->port_num ?: 1) - 1];
	set_ordering(qp);
	if (migrates)
		shca_migrate(qp);
}

static enum shca_syndrome enter(struct shca_command *cmd, const struct transition *step,
				const void *qpc, const struct shca_qp_attr *attr)
{
	struct shca_qp *qp = shca_to_qp(cmd->obj);

	/* Check the state under the locks, because the transport can fail the QP at any time. */
	if (!starts_from(step, qp->state))
		return shca_refuse(cmd, QP_STATE, "qp 0x%x is in %s, not in %s", qp->obj.id,
				   shca_qp_state_name(qp->state), shca_qp_state_name(step->from));

	if (step->to == MLX5_QP_STATE_RST) {
		shca_qp_reset(qp);
		/*
		 * Hardware reads the doorbell record only after a doorbell, so UCX leaves the old
		 * counts there when it reuses a QP. We can read the record at any time, so clear
		 * it.
		 */
		if (qp->writable_dbrec) {
			WRITE_ONCE(qp->writable_dbrec[MLX5_RCV_DBR], 0);
			WRITE_ONCE(qp->writable_dbrec[MLX5_SND_DBR], 0);
		}
		return 0;
	}

	if (step->optional_95_32 &&
	    MLX5_GET64(shca_qp_in, cmd->in, opt_param_mask_95_32) & SHCA_QP_OPTPAR_STREAM &&
	    shca_stream_reset(cmd, MLX5_GET(shca_qp_in, cmd->in, ext.dci_stream_channel_id)))
		return cmd->why.syndrome;

	set_attr(qp, attr);
	if (step->required & RESPONDER)
		qp->resp.psn = MLX5_GET(qpc, qpc, next_rcv_psn);
	if (step->required & REQUESTER)
		qp->comp.psn = MLX5_GET(qpc, qpc, next_send_psn);
	if (step->to == MLX5_QP_STATE_SQ_DRAINING)
		qp->req.announces_drain = MLX5_GET(shca_in, cmd->in, op_mod) & SHCA_SQD_NOTIFY;
	shca_qp_change_state(qp, step->to);
	return 0;
}

/* Whether the command changes the counter set. In RST2INIT, any nonzero counter_set_id does. */
static bool changes_counters(const struct transition *step, const void *in)
{
	if (step->from == MLX5_QP_STATE_RST && MLX5_GET(rst2init_qp_in, in, qpc.counter_set_id))
		return true;
	return step->from != ANY_STATE && MLX5_GET(rst2init_qp_in, in, opt_param_mask) & COUNTERS;
}

static enum shca_syndrome read_command(struct shca_command *cmd, const struct transition *step,
				       const void *qpc, struct shca_qp_attr *attr)
{
	u32 allowed = (step->required | step->optional) & ~(RESPONDER | REQUESTER);
	u32 asked;

	if (step->from == ANY_STATE)
		return 0;

	asked = MLX5_GET(rst2init_qp_in, cmd->in, opt_param_mask);
	if (asked & ~allowed)
		return shca_refuse(cmd, FIELD, "opt_param_mask 0x%x has bits outside 0x%x",
				   asked, allowed);
	if (!cmd->user)
		attr->has_no_resources = MLX5_GET(shca_in, cmd->in, op_mod) & SHCA_NO_RESOURCES;
	return read_attr(cmd, qpc, step->required | asked, attr) ?:
	       read_extension(cmd, step, qpc, attr);
}

static struct shca_qp_attr locked_attr(struct shca_qp *qp)
{
	struct shca_qp_attr attr;

	spin_lock(&qp->resp.lock);
	attr = qp->attr;
	spin_unlock(&qp->resp.lock);
	return attr;
}

enum shca_syndrome shca_modify_qp(struct shca_command *cmd)
{
	/* All modify commands that carry a QP context have it at the same offset. */
	const void *qpc = MLX5_ADDR_OF(rst2init_qp_in, cmd->in, qpc);
	const struct transition *step = transitions;
	struct shca_qp *qp = shca_to_qp(cmd->obj);
	enum shca_syndrome syndrome = SHCA_SYND_NONE;
	struct shca_counters *counters = NULL;
	struct shca_qp_attr attr;
	bool recount, may_migrate;

	while (step->opcode != cmd->op->opcode)
		step++;

	attr = locked_attr(qp);
	may_migrate = attr.migration;
	recount = changes_counters(step, cmd->in);
	if (read_command(cmd, step, qpc, &attr) ||
	    (recount && shca_use_counters(cmd, MLX5_GET(qpc, qpc, counter_set_id), &counters)))
		return cmd->why.syndrome;

	shca_qp_catch_up(qp);
	shca_qp_lock(qp);
	/* The QP may have changed its path meanwhile. */
	if (may_migrate) {
		attr = qp->attr;
		syndrome = read_command(cmd, step, qpc, &attr);
	}
	syndrome = syndrome ?: enter(cmd, step, qpc, &attr);
	if (recount && !syndrome)
		swap(qp->counters, counters);
	shca_qp_publish_requester(qp);
	shca_qp_publish_responder(qp);
	shca_qp_unlock(qp);
	shca_obj_uncache(&qp->obj);

	/* Release the old counter set, or the new counter set if the command has failed. */
	if (counters)
		shca_obj_unuse(&qp->obj, &counters->obj);

	/* Run the QP, to flush what the new state requires and to start WQEs posted before RTS. */
	if (!syndrome && cmd->uid)
		shca_qp_ring(&qp->obj, false);
	else if (!syndrome)
		shca_qp_kick(qp);
	return syndrome;
}
