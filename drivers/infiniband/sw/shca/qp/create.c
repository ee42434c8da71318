// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Creating, querying and destroying queue pairs.
 */
#include <linux/slab.h>

#include "core/feature.h"
#include "core/uctx.h"
#include "mem/umem.h"
#include "qp/check.h"
#include "qp/requester.h"

/* The values of enum shca_qp_type are those of the "st" field of the QP context. */
static_assert((int)SHCA_RC - MLX5_QP_ST_RC == 0);
static_assert((int)SHCA_UC - MLX5_QP_ST_UC == 0);
static_assert((int)SHCA_UD - MLX5_QP_ST_UD == 0);
static_assert((int)SHCA_XRC - MLX5_QP_ST_XRC == 0);
static_assert((int)SHCA_DC - MLX5_QP_ST_DCI == 0);

static const struct shca_field qpc_limits[] = {
	SHCA_RANGE(qpc, log_rq_stride, 0, ilog2(SHCA_MAX_RECV_WQE_SIZE) - SHCA_LOG_MIN_STRIDE),
	SHCA_ABSENT(qpc, wq_signature),
	SHCA_SUPPORTED(qpc, offload_type, MLX5_QPC_OFFLOAD_TYPE_RNDV),
	SHCA_NOT_PHYSICAL(qpc, rlky),
	SHCA_ABSENT(qpc, ulp_stateless_offload_mode),
	SHCA_SUPPORTED(shca_qpc, send_dbr_mode, SHCA_NO_DBR_EXT),
	SHCA_ABSENT(qpc, cd_master),
	SHCA_ABSENT(qpc, cd_slave_send),
	SHCA_ABSENT(qpc, cd_slave_receive),
	{}
};

static enum shca_syndrome read_qp_type(struct shca_command *cmd, struct shca_qp *qp,
				       const void *qpc)
{
	u32 st = MLX5_GET(qpc, qpc, st);

	if (st <= MLX5_QP_ST_XRC || st == MLX5_QP_ST_DCI) {
		qp->qp_type = st;
		if (st == MLX5_QP_ST_DCI)
			return shca_require(cmd, SHCA_FEATURE_DC);
		return st == MLX5_QP_ST_XRC ? shca_require(cmd, SHCA_FEATURE_XRC) : 0;
	}
	if (st != MLX5_QP_ST_QP0 && st != MLX5_QP_ST_QP1)
		return shca_refuse(cmd, UNSUPPORTED, "st %u is not supported", st);
	if (cmd->uid)
		return shca_refuse(cmd, FIELD, "st %u is for the kernel alone", st);

	qp->qp_type = SHCA_UD;
	qp->role = st == MLX5_QP_ST_QP0 ? SHCA_ROLE_QP0 : SHCA_ROLE_QP1;
	return 0;
}

/* Returns the port's free slot for this QP0 or QP1, or refuses the command and returns NULL. */
static u32 *find_management_slot(struct shca_command *cmd, struct shca_qp *qp, const void *qpc)
{
	u32 *slot, num = MLX5_GET(qpc, qpc, primary_address_path.vhca_port_num);

	if (!shca_find_port(cmd, num, "vhca_port_num"))
		return NULL;

	slot = &cmd->hca->management_qps[num - 1][shca_qp_wire_number(qp)];
	if (!*slot)
		return slot;
	shca_refuse(cmd, EXISTS, "port %u has its QP%u", num, shca_qp_wire_number(qp));
	return NULL;
}

static enum shca_syndrome use_shared_queue(struct shca_command *cmd, struct shca_qp *qp, u32 id)
{
	enum shca_obj_type type = shca_srq_type(id) == SHCA_OBJ_XRQ ? SHCA_OBJ_XRQ : SHCA_OBJ_SRQ;

	qp->srq = shca_use(cmd, type, id, "srqn_rmpn_xrqn");
	if (!qp->srq)
		return cmd->why.syndrome;
	if (qp->srq->tags && qp->qp_type != SHCA_RC)
		return shca_refuse(cmd, UNSUPPORTED,
				   "srqn_rmpn_xrqn 0x%x matches tags, which needs RC", id);
	return 0;
}

static enum shca_syndrome use_receive_queue(struct shca_command *cmd, struct shca_qp *qp,
					    const void *qpc)
{
	u32 rq_type = MLX5_GET(qpc, qpc, rq_type);

	/* Hardware requires an SRQ here. Ignore it, because each XRC request names its own SRQ. */
	if (qp->qp_type == SHCA_XRC && rq_type == MLX5_SRQ_RQ)
		return 0;

	switch (rq_type) {
	case MLX5_NON_ZERO_RQ:
		if (qp->qp_type == SHCA_XRC || qp->qp_type == SHCA_DC)
			return shca_refuse(cmd, FIELD, "rq_type %u gives an RQ to a QP of %s",
					   rq_type, shca_qp_type_name(qp->qp_type));
		qp->rq.size = BIT(MLX5_GET(qpc, qpc, log_rq_size));
		qp->rq.log_stride = MLX5_GET(qpc, qpc, log_rq_stride) + SHCA_LOG_MIN_STRIDE;
		qp->rq.pd = qp->pd;
		return 0;
	case MLX5_SRQ_RQ:
		return use_shared_queue(cmd, qp, MLX5_GET(qpc, qpc, srqn_rmpn_xrqn));
	case MLX5_ZERO_LEN_RQ:
		return 0;
	default:
		return shca_refuse(cmd, UNSUPPORTED, "rq_type %u is not supported", rq_type);
	}
}

/* A QP needs a send CQ only if it has a send queue, and a receive CQ only if it has receives. */
static enum shca_syndrome use_cqs(struct shca_command *cmd, struct shca_qp *qp, const void *qpc)
{
	if (qp->sq.size) {
		qp->sq.cq = shca_use(cmd, SHCA_OBJ_CQ, MLX5_GET(qpc, qpc, cqn_snd), "cqn_snd");
		if (!qp->sq.cq)
			return cmd->why.syndrome;
	}
	if (qp->rq.size || qp->srq) {
		qp->recv_cq = shca_use(cmd, SHCA_OBJ_CQ, MLX5_GET(qpc, qpc, cqn_rcv), "cqn_rcv");
		if (!qp->recv_cq)
			return cmd->why.syndrome;
	}
	return 0;
}

/* One buffer holds the receive ring, then the send ring. */
static enum shca_syndrome use_rings(struct shca_command *cmd, struct shca_qp *qp, const void *qpc)
{
	u32 rq_bytes = qp->rq.size << qp->rq.log_stride;
	u32 sq_bytes = qp->sq.size * MLX5_SEND_WQE_BB;
	struct shca_mem rings = {}, slice;
	__be32 *dbrec;

	if (shca_use_ring(cmd, rq_bytes + sq_bytes, SHCA_FOR_READING, &rings) ||
	    shca_use_dbrec(cmd, SHCA_FOR_READING, &slice))
		return cmd->why.syndrome;

	dbrec = shca_mem_at(&slice, 0);
	qp->writable_dbrec = slice.writable ? dbrec : NULL;
	qp->rq.ring = shca_mem_slice(&rings, 0, rq_bytes);
	qp->rq.dbrec = &dbrec[MLX5_RCV_DBR];
	qp->sq.ring = shca_mem_slice(&rings, rq_bytes, sq_bytes);
	qp->sq.dbrec = MLX5_GET(shca_qpc, qpc, send_dbr_mode) ? &qp->sq.doorbell.producer :
								&dbrec[MLX5_SND_DBR];
	return 0;
}

/* Gives the QP a send queue for rendezvous, unless the user program has its own on this QP. */
static enum shca_syndrome add_rendezvous(struct shca_command *cmd, struct shca_qp *qp)
{
	struct shca_rendezvous *queue;

	if (!qp->srq || !qp->srq->tags)
		return shca_refuse(cmd, FIELD, "offload_type 1 needs a tag-matching queue");
	if (qp->sq.size)
		return 0;

	queue = kzalloc(sizeof(*queue), SHCA_GFP_CALLER);
	if (!queue)
		return shca_refuse(cmd, NO_MEMORY, "no memory for a queue of rendezvous");

	queue->page = queue->ring;
	qp->rendezvous = queue;
	qp->sq.ring = shca_mem_of(&queue->page, ilog2(sizeof(queue->ring)), sizeof(queue->ring));
	qp->sq.dbrec = &queue->dbrec;
	qp->sq.size = SHCA_RENDEZVOUS_WQEBBS;
	return 0;
}

static enum shca_syndrome add_to_recv_scan(struct shca_command *cmd, struct shca_qp *qp)
{
	const struct shca_rq *rq = qp->srq ? &qp->srq->rq : &qp->rq;

	if (!rq->size)
		return 0;

	qp->rq_scan = shca_scan_add(&shca_recv_dbrecs, &qp->obj, rq->dbrec);
	return qp->rq_scan ? 0 : shca_refuse(cmd, NO_MEMORY, "no memory for another receive queue");
}

/* Sets up the PD, the queues and the doorbell. The command must not fail after this succeeds. */
static enum shca_syndrome use_queues(struct shca_command *cmd, struct shca_qp *qp, const void *qpc)
{
	qp->pd = shca_use(cmd, SHCA_OBJ_PD, MLX5_GET(qpc, qpc, pd), "pd");
	if (!qp->pd || use_receive_queue(cmd, qp, qpc) || use_cqs(cmd, qp, qpc) ||
	    use_rings(cmd, qp, qpc) ||
	    (MLX5_GET(qpc, qpc, offload_type) && add_rendezvous(cmd, qp)))
		return cmd->why.syndrome;

	if (!add_to_recv_scan(cmd, qp) &&
	    !shca_doorbell_attach(cmd, &qp->sq.doorbell, MLX5_GET(qpc, qpc, uar_page), qp->sq.dbrec,
				  qp->check ? shca_checked_qp_ring : shca_qp_ring))
		return 0;
	shca_scan_remove(&shca_recv_dbrecs, qp->rq_scan);
	kfree(qp->rendezvous);
	return cmd->why.syndrome;
}

/* Reads the parts of the context that only some adapters support. */
static enum shca_syndrome read_options(struct shca_command *cmd, struct shca_qp *qp,
				       const void *qpc)
{
	qp->created_drain_sigerr = MLX5_GET(qpc, qpc, drain_sigerr);
	qp->created_mmo = MLX5_GET(shca_qp_in, cmd->in, qpc_ext) &&
			  MLX5_GET(shca_qp_in, cmd->in, ext.mmo);
	qp->attr.drains_on_sigerr = qp->created_drain_sigerr;
	qp->attr.has_mmo = qp->created_mmo;

	if ((qp->created_drain_sigerr && shca_require(cmd, SHCA_FEATURE_DRAIN_SIGERR)) ||
	    (qp->created_mmo && shca_require(cmd, SHCA_FEATURE_DMA_COPY)))
		return cmd->why.syndrome;
	if (MLX5_GET(shca_qpc, qpc, send_dbr_mode))
		return shca_require(cmd, SHCA_FEATURE_RECORDLESS_DOORBELLS);
	return 0;
}

enum shca_syndrome shca_create_qp(struct shca_command *cmd)
{
	const void *qpc = MLX5_ADDR_OF(create_qp_in, cmd->in, qpc);
	struct shca_qp *qp = shca_to_qp(cmd->obj);
	u32 *slot = NULL;

	if (read_qp_type(cmd, qp, qpc) || shca_check(cmd, qpc, qpc_limits) ||
	    read_options(cmd, qp, qpc))
		return cmd->why.syndrome;
	if (qp->role) {
		slot = find_management_slot(cmd, qp, qpc);
		if (!slot)
			return cmd->why.syndrome;
	}

	qp->blocks_own_multicast = MLX5_GET(qpc, qpc, block_lb_mc);
	qp->user_index = MLX5_GET(qpc, qpc, user_index);
	qp->cs_res = MLX5_GET(qpc, qpc, cs_res);
	qp->cs_req = MLX5_GET(qpc, qpc, cs_req);
	/*
	 * UCX expects the result of an atomic to be big-endian in a CQE, but libmlx5 copies the
	 * result unchanged. Either may poll a verbs QP, so only DEVX QPs get such results.
	 */
	qp->is_devx = cmd->user;
	if (!MLX5_GET(qpc, qpc, no_sq))
		qp->sq.size = BIT(MLX5_GET(qpc, qpc, log_sq_size));

	if (shca_use_counters(cmd, MLX5_GET(qpc, qpc, counter_set_id), &qp->counters))
		return cmd->why.syndrome;
	if (qp->qp_type == SHCA_XRC && MLX5_GET(qpc, qpc, xrcd)) {
		qp->xrcd = shca_use_xrcd(cmd, MLX5_GET(qpc, qpc, xrcd));
		if (!qp->xrcd)
			return cmd->why.syndrome;
	}
	if (READ_ONCE(cmd->hca->ports->cwnds) && !shca_qp_add_resources(qp, SHCA_GFP_CALLER))
		return shca_refuse(cmd, NO_MEMORY, "no memory for the QP's responses");
	/* An XRC target that sends nothing has no queue, no PD and no doorbell. */
	if (shca_streams_create(cmd, qpc) ||
	    (qp->xrcd && !qp->sq.size ? shca_check_no_addresses(cmd) :
					shca_check_create(cmd, qp) || use_queues(cmd, qp, qpc))) {
		shca_check_destroy(qp);
		kfree(qp->streams);
		kfree(qp->resources);
		return cmd->why.syndrome;
	}

	/*
	 * Hardware reads the send counter only after a doorbell, so a DEVX program may leave it
	 * uninitialized. We can read the counter at any time, so clear it.
	 */
	if (cmd->user && qp->writable_dbrec)
		WRITE_ONCE(qp->writable_dbrec[MLX5_SND_DBR], 0);

	qp->port = cmd->hca->ports;
	shca_qp_init(qp);
	shca_qp_start(qp);
	if (qp->check)
		shca_check_publish(qp);
	if (cmd->uid)
		list_add(&qp->by_context, &shca_uctx_of(&qp->obj)->qps);
	if (slot)
		WRITE_ONCE(*slot, qp->obj.id);
	return 0;
}

static void qp_teardown(struct shca_obj *obj)
{
	struct shca_qp *qp = shca_to_qp(obj);
	bool has_failed, was_drained;
	unsigned int i;

	for (i = 0; qp->role && i < SHCA_MAX_PORTS; i++)
		cmpxchg(&obj->hca->management_qps[i][shca_qp_wire_number(qp)], obj->id, 0);

	xa_erase(&obj->hca->low_latency_qps, obj->id);
	if (obj->uid)
		list_del(&qp->by_context);

	shca_qp_catch_up(qp);
	shca_qp_lock(qp);
	has_failed = qp->state == MLX5_QP_STATE_ERR;
	was_drained = qp->resp.drained;
	shca_qp_reset(qp);
	shca_qp_unlock(qp);
	shca_qp_stop(qp);
	/* The last runs of the QP may have cached it again. */
	shca_obj_uncache(obj);
	shca_check_destroy(qp);
	if (qp->sq.doorbell.uar)
		shca_doorbell_detach(&qp->sq.doorbell);
	shca_scan_remove(&shca_recv_dbrecs, qp->rq_scan);

	/* The QP may be destroyed before its worker has raised the last-WQE event. */
	if (qp->srq && has_failed && !was_drained)
		shca_hca_raise(obj->hca, MLX5_EVENT_TYPE_SRQ_LAST_WQE, obj->id);
	shca_write_post_mortem(qp, has_failed);
	shca_unwatch_qp(qp);
	kfree(qp->resources);
	kfree(qp->rendezvous);
	kfree(qp->streams);
}

static struct kmem_cache *qp_slab;

int shca_qps_init(void)
{
	qp_slab = KMEM_CACHE(shca_qp, SLAB_HWCACHE_ALIGN);
	return qp_slab ? 0 : -ENOMEM;
}

void shca_qps_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(qp_slab);
}

const struct shca_class shca_qp_class = {
	.size = sizeof(struct shca_qp),
	.slab = &qp_slab,
	/* The lowest QP numbers have special meanings on the wire. */
	.first_id = 0x10,
	.log_max = 18,
	.is_named_by_peers = true,
	.teardown = qp_teardown,
};

static void describe_path(const struct shca_path *path, u8 port_num, u16 pkey_index, u8 ack_timeout,
			  void *ads)
{
	MLX5_SET(ads, ads, pkey_index, pkey_index);
	MLX5_SET(ads, ads, vhca_port_num, port_num);
	MLX5_SET(ads, ads, ack_timeout, ack_timeout);
	MLX5_SET(ads, ads, rlid, path->dlid);
	MLX5_SET(ads, ads, mlid, path->path_bits);
	MLX5_SET(ads, ads, sl, path->sl);
	MLX5_SET(ads, ads, udp_sport, path->udp_sport);
	MLX5_SET(ads, ads, dscp, path->dscp);
	MLX5_SET(ads, ads, grh, path->global);
	MLX5_SET(ads, ads, src_addr_index, path->sgid_index);
	MLX5_SET(ads, ads, hop_limit, path->hop_limit);
	MLX5_SET(ads, ads, tclass, path->tclass);
	MLX5_SET(ads, ads, flow_label, path->flow_label);
	memcpy(MLX5_ADDR_OF(ads, ads, rgid_rip), &path->dgid, sizeof(path->dgid));
	memcpy(MLX5_ADDR_OF(ads, ads, rmac_47_32), path->dmac, ETH_ALEN);
}

static void describe_attr(const struct shca_qp_attr *attr, void *qpc)
{
	const struct shca_alt_path *alt = &attr->alt;

	describe_path(&attr->path, attr->port_num, attr->pkey_index, attr->ack_timeout,
		      MLX5_ADDR_OF(qpc, qpc, primary_address_path));
	if (alt->port_num)
		describe_path(&alt->path, alt->port_num, alt->pkey_index, alt->ack_timeout,
			      MLX5_ADDR_OF(qpc, qpc, secondary_address_path));
	MLX5_SET(qpc, qpc, pm_state, shca_pm_states[attr->migration]);
	MLX5_SET(qpc, qpc, remote_qpn, attr->dest_qpn);
	MLX5_SET(qpc, qpc, q_key, attr->qkey);
	MLX5_SET(qpc, qpc, rre, !!(attr->access_flags & BIT(SHCA_REMOTE_READ)));
	MLX5_SET(qpc, qpc, rwe, !!(attr->access_flags & BIT(SHCA_REMOTE_WRITE)));
	MLX5_SET(qpc, qpc, rae, !!(attr->access_flags & BIT(SHCA_REMOTE_ATOMIC)));
	MLX5_SET(qpc, qpc, mtu, attr->log_mtu ? attr->log_mtu - SHCA_LOG_MTU_BASE : 0);
	MLX5_SET(qpc, qpc, log_msg_max, attr->log_max_message);
	MLX5_SET(qpc, qpc, log_rra_max, attr->log_rra_max);
	MLX5_SET(qpc, qpc, log_sra_max, attr->log_sra_max);
	MLX5_SET(qpc, qpc, min_rnr_nak, attr->rnr_timer);
	MLX5_SET(qpc, qpc, retry_count, attr->retry_count);
	MLX5_SET(qpc, qpc, rnr_retry, attr->rnr_retry);
	MLX5_SET(qpc, qpc, drain_sigerr, attr->drains_on_sigerr);
	MLX5_SET(shca_qpc, qpc, dp_ordering_0, attr->dp_ordering == SHCA_OOO_RW);
	MLX5_SET(shca_qpc, qpc, dp_ordering_1, attr->dp_ordering == SHCA_OOO_ALL);
}

static void describe_queues(const struct shca_qp *qp, void *qpc)
{
	MLX5_SET(qpc, qpc, no_sq, !qp->sq.cq);
	MLX5_SET(qpc, qpc, offload_type, qp->rendezvous ? MLX5_QPC_OFFLOAD_TYPE_RNDV : 0);
	if (qp->sq.cq) {
		MLX5_SET(qpc, qpc, log_sq_size, ilog2(qp->sq.size));
		MLX5_SET(qpc, qpc, cqn_snd, qp->sq.cq->obj.id);
	}
	MLX5_SET(shca_qpc, qpc, send_dbr_mode, qp->sq.doorbell.lacks_record);
	if (qp->streams) {
		MLX5_SET(qpc, qpc, log_num_dci_stream_channels, qp->streams->log_concurrent);
		MLX5_SET(qpc, qpc, log_num_dci_errored_streams, qp->streams->log_errored);
	}
	if (qp->recv_cq)
		MLX5_SET(qpc, qpc, cqn_rcv, qp->recv_cq->obj.id);

	if (qp->srq) {
		MLX5_SET(qpc, qpc, rq_type, MLX5_SRQ_RQ);
		MLX5_SET(qpc, qpc, srqn_rmpn_xrqn, qp->srq->obj.id);
	} else if (qp->rq.size) {
		MLX5_SET(qpc, qpc, log_rq_size, ilog2(qp->rq.size));
		MLX5_SET(qpc, qpc, log_rq_stride, qp->rq.log_stride - SHCA_LOG_MIN_STRIDE);
	} else {
		MLX5_SET(qpc, qpc, rq_type, MLX5_ZERO_LEN_RQ);
	}
}

enum shca_syndrome shca_query_qp(struct shca_command *cmd)
{
	void *qpc = MLX5_ADDR_OF(query_qp_out, cmd->out, qpc);
	struct shca_qp *qp = shca_to_qp(cmd->obj);

	MLX5_SET(qpc, qpc, st, qp->qp_type);
	MLX5_SET(qpc, qpc, user_index, qp->user_index);
	MLX5_SET(qpc, qpc, cs_res, qp->cs_res);
	MLX5_SET(qpc, qpc, cs_req, qp->cs_req);
	if (qp->sq.doorbell.uar) {
		MLX5_SET(qpc, qpc, pd, qp->pd->id);
		MLX5_SET(qpc, qpc, uar_page, qp->sq.doorbell.uar->obj.id);
	}
	if (qp->xrcd)
		MLX5_SET(qpc, qpc, xrcd, qp->xrcd->id);
	if (qp->counters)
		MLX5_SET(qpc, qpc, counter_set_id, qp->counters->obj.id);
	describe_queues(qp, qpc);

	shca_qp_lock(qp);
	describe_attr(&qp->attr, qpc);
	MLX5_SET(qpc, qpc, state, qp->state);
	MLX5_SET(qpc, qpc, next_send_psn, qp->comp.psn);
	MLX5_SET(qpc, qpc, next_rcv_psn, qp->resp.psn);
	MLX5_SET(qpc, qpc, hw_sq_wqebb_counter, qp->sq.head);
	MLX5_SET(qpc, qpc, hw_rq_counter, qp->rq.taken);
	shca_qp_unlock(qp);
	return 0;
}
