// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The vendor-class MAD agent, which answers queries from the subnet for an adapter's objects.
 *
 * process_mad() can reply with only one MAD, and the object table needs RMPP, so the agent is an
 * ordinary client of the RDMA core. As a client, it is also removed before the ports are.
 */
#include <linux/module.h>
#include <rdma/ib_mad.h>

#include "verbs/provider.h"
#include "verbs/verbs.h"

/* The MAD layer waits 2 s for each RMPP ACK, so a silent requester holds its slot for 6 s. */
#define RESENDS 2

/**
 * struct slot - an RMPP reply that is being sent
 * @tid: the transaction ID of the request
 * @lid: the LID of the requester
 * @in_use: the slot is taken, and @tid and @lid are valid
 */
struct slot {
	__be64 tid;
	u32 lid;
	bool in_use;
};

/**
 * struct port_agent - the MAD agent of one port
 * @mad_agent: the MAD layer's agent, or NULL if it is not registered
 * @lock: protects @is_leaving and @slots, and is held while a request is answered
 * @is_leaving: the agent is being unregistered, and must not send any more replies
 * @slots: the replies in flight; the fixed number limits the memory that requesters can tie up
 */
struct port_agent {
	struct ib_mad_agent *mad_agent;
	struct mutex lock; /* taken before the device's locks */
	bool is_leaving;
	struct slot slots[SHCA_MAD_MAX_REPLIES];
};

/* The MAD encodes an object type as enum shca_obj_type + 1, and a QP state as ib_qp_state + 1. */
static_assert(SHCA_NUM_OBJ_TYPES - SHCA_MAD_TYPE_RATE_LIMIT == 0 &&
	      SHCA_OBJ_RATE_LIMIT + 1 == SHCA_MAD_TYPE_RATE_LIMIT);
static_assert(IB_QPS_ERR + 1 == SHCA_MAD_STATE_ERR);

static struct shca_mad_object wire_object(const struct shca_obj_info *info)
{
	struct shca_mad_object object = { .type = info->type + 1 };

	if (info->type != SHCA_OBJ_MKEY)
		object.number = cpu_to_be32(info->id);
	if (info->type == SHCA_OBJ_QP)
		object.state = shca_verbs_states[info->state] + 1;
	else if (info->type == SHCA_OBJ_CQ && info->state)
		object.state = SHCA_MAD_STATE_OVERRUN;
	return object;
}

static const struct ib_mad_hdr *header_of(const struct ib_mad_recv_wc *request)
{
	return &request->recv_buf.mad->mad_hdr;
}

/* Allocates a reply with @length bytes of RMPP data, or a single MAD if @length is 0. */
static struct ib_mad_send_buf *create_reply(struct ib_mad_agent *mad_agent,
					    const struct ib_mad_recv_wc *request, u16 status,
					    size_t length)
{
	struct ib_mad_send_buf *reply;
	struct ib_vendor_mad *mad;
	struct ib_ah *ah;

	ah = ib_create_ah_from_wc(mad_agent->qp->pd, request->wc, request->recv_buf.grh,
				  mad_agent->port_num);
	if (IS_ERR(ah))
		return ERR_CAST(ah);

	reply = ib_create_send_mad(mad_agent, request->wc->src_qp, request->wc->pkey_index,
				   length > 0, IB_MGMT_VENDOR_HDR, length, GFP_KERNEL,
				   IB_MGMT_BASE_VERSION);
	if (IS_ERR(reply)) {
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		return reply;
	}
	reply->ah = ah;
	reply->retries = RESENDS;

	mad = reply->mad;
	mad->mad_hdr = *header_of(request);
	if (mad->mad_hdr.method == IB_MGMT_METHOD_SET)
		mad->mad_hdr.method = IB_MGMT_METHOD_GET;
	mad->mad_hdr.method |= IB_MGMT_METHOD_RESP;
	mad->mad_hdr.status = cpu_to_be16(status);
	put_unaligned_be24(SHCA_MAD_OUI, mad->oui);
	return reply;
}

static void free_reply(struct ib_mad_send_buf *reply)
{
	rdma_destroy_ah(reply->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(reply);
}

static int post_reply(struct ib_mad_send_buf *reply)
{
	int err = ib_post_send_mad(reply, NULL);

	if (err)
		free_reply(reply);
	return err;
}

/* Neither the table's header nor any of its rows straddles two RMPP segments. */
static_assert(sizeof(struct shca_mad_table) % sizeof(struct shca_mad_object) == 0);
static_assert(IB_MGMT_VENDOR_DATA % sizeof(struct shca_mad_object) == 0);

static void *payload_at(struct ib_mad_send_buf *reply, size_t offset)
{
	return ib_get_rmpp_segment(reply, offset / IB_MGMT_VENDOR_DATA + 1) +
	       offset % IB_MGMT_VENDOR_DATA;
}

static int send_table(struct ib_mad_agent *mad_agent, const struct ib_mad_recv_wc *request,
		      struct slot *slot)
{
	u32 max_entries = be32_to_cpu(header_of(request)->attr_mod) ?: SHCA_MAD_MAX_OBJECTS;
	struct shca_obj_info *info __free(kvfree) =
		kvmalloc_array(max_entries, sizeof(*info), GFP_KERNEL);
	struct shca_mad_table table = { .node_guid = mad_agent->device->node_guid };
	struct ib_mad_send_buf *reply;
	u32 total, count, i;
	int err;

	if (!info)
		return -ENOMEM;
	err = shca_cmd_query_objects(shca_ib_kernel(to_sdev(mad_agent->device)), info, max_entries,
				     &total);
	if (err)
		return err;
	count = min(total, max_entries);

	reply = create_reply(mad_agent, request, 0, struct_size(&table, objects, count));
	if (IS_ERR(reply))
		return PTR_ERR(reply);
	reply->context[0] = slot;

	/* RMPP segments are only 4-byte aligned, so build the header here and copy it. */
	table.total = cpu_to_be32(total);
	table.count = cpu_to_be32(count);
	memcpy(payload_at(reply, 0), &table, sizeof(table));
	for (i = 0; i < count; i++) {
		struct shca_mad_object *row = payload_at(reply, struct_size(&table, objects, i));

		*row = wire_object(&info[i]);
	}
	return post_reply(reply);
}

static struct shca_log *log_of(struct ib_mad_agent *mad_agent)
{
	return shca_hca_log(to_sdev(mad_agent->device)->hca);
}

/* Reports why a request is refused, and replies with @status. Sends no reply if @status is 0. */
static __printf(4, 5) void refuse(struct ib_mad_agent *mad_agent,
				  const struct ib_mad_recv_wc *request, u16 status,
				  const char *fmt, ...)
{
	va_list args;
	struct va_format why = { .fmt = fmt, .va = &args };
	struct ib_mad_send_buf *reply;

	va_start(args, fmt);
	shca_report(log_of(mad_agent), NULL, SHCA_SYND_MAD_REFUSED,
		    "port %u agent: request from LID %#x: %pV", mad_agent->port_num,
		    request->wc->slid, &why);
	va_end(args);
	if (!status)
		return;

	/* If the error reply cannot be sent, the requester times out as for a lost MAD. */
	reply = create_reply(mad_agent, request, status, 0);
	if (!IS_ERR(reply))
		post_reply(reply);
}

static void get_objects(struct ib_mad_agent *mad_agent, const struct ib_mad_recv_wc *request)
{
	struct slot wanted = { header_of(request)->tid, request->wc->slid, true };
	struct port_agent *agent = mad_agent->context;
	struct slot *slot, *vacant = NULL;
	int err;

	for (slot = agent->slots; slot < agent->slots + SHCA_MAD_MAX_REPLIES; slot++) {
		if (!slot->in_use) {
			vacant = slot;
		} else if (slot->tid == wanted.tid && slot->lid == wanted.lid) {
			/* The requester could not tell the segments of two replies apart. */
			refuse(mad_agent, request, 0, "it repeats one that is being answered");
			return;
		}
	}
	if (!vacant) {
		refuse(mad_agent, request, IB_MGMT_MAD_STATUS_BUSY, "%d replies are in flight",
		       SHCA_MAD_MAX_REPLIES);
		return;
	}

	err = send_table(mad_agent, request, vacant);
	if (err)
		refuse(mad_agent, request, IB_MGMT_MAD_STATUS_BUSY, "the reply failed with %pe",
		       ERR_PTR(err));
	else
		*vacant = wanted;
}

/*
 * The class version needs no check here. The MAD layer routes requests by class version, and
 * rejects versions for which no agent is registered.
 */
static void answer(struct ib_mad_agent *mad_agent, const struct ib_mad_recv_wc *request)
{
	const struct ib_mad_hdr *header = header_of(request);
	u16 attribute = be16_to_cpu(header->attr_id);
	u32 modifier = be32_to_cpu(header->attr_mod);
	u8 method = header->method;

	if (method == IB_MGMT_METHOD_SEND || method == IB_MGMT_METHOD_TRAP)
		refuse(mad_agent, request, 0, "method %#x is not Get, and has no response", method);
	else if (method != IB_MGMT_METHOD_GET)
		refuse(mad_agent, request, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD,
		       "method %#x is not Get", method);
	else if (attribute != SHCA_MAD_ATTR_OBJECTS)
		refuse(mad_agent, request, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB,
		       "there is no attribute %#x", attribute);
	else if (modifier > SHCA_MAD_MAX_OBJECTS)
		refuse(mad_agent, request, IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE,
		       "it asks for %u objects, and the limit is %d", modifier,
		       SHCA_MAD_MAX_OBJECTS);
	else
		get_objects(mad_agent, request);
}

static void request_arrived(struct ib_mad_agent *mad_agent, struct ib_mad_send_buf *unused,
			    struct ib_mad_recv_wc *request)
{
	struct port_agent *agent = mad_agent->context;

	mutex_lock(&agent->lock);
	if (!agent->is_leaving)
		answer(mad_agent, request);
	mutex_unlock(&agent->lock);
	ib_free_recv_mad(request);
}

static void reply_ended(struct ib_mad_agent *mad_agent, struct ib_mad_send_wc *wc)
{
	struct port_agent *agent = mad_agent->context;
	struct slot *slot = wc->send_buf->context[0];

	free_reply(wc->send_buf);
	if (!slot)
		return;

	mutex_lock(&agent->lock);
	if (wc->status == IB_WC_RESP_TIMEOUT_ERR)
		shca_report(log_of(mad_agent), NULL, SHCA_SYND_MAD_REFUSED,
			    "port %u agent: reply to LID %#x: no ACK came after %d resends",
			    mad_agent->port_num, slot->lid, RESENDS);
	slot->in_use = false;
	mutex_unlock(&agent->lock);
}

static int start_agent(struct port_agent *agent, struct ib_device *ibdev, u32 port)
{
	struct ib_mad_reg_req wanted = {
		.mgmt_class = SHCA_MAD_CLASS,
		.mgmt_class_version = SHCA_MAD_CLASS_VERSION,
	};
	struct ib_mad_agent *mad_agent;

	put_unaligned_be24(SHCA_MAD_OUI, wanted.oui);
	/*
	 * Register for all methods. The MAD layer would silently drop most methods other than Get.
	 */
	bitmap_fill(wanted.method_mask, IB_MGMT_MAX_METHODS);

	mutex_init(&agent->lock);
	/* On RoCE any host on the network could send a query, so accept no requests there. */
	mad_agent = ib_register_mad_agent(ibdev, port, IB_QPT_GSI,
					  rdma_cap_ib_smi(ibdev, port) ? &wanted : NULL,
					  IB_MGMT_RMPP_VERSION, reply_ended, request_arrived, agent,
					  0);
	if (IS_ERR(mad_agent)) {
		ibdev_warn(ibdev, "port %u has no MAD agent: %pe\n", port, mad_agent);
		return PTR_ERR(mad_agent);
	}
	agent->mad_agent = mad_agent;
	return 0;
}

static void stop_agent(struct port_agent *agent)
{
	/*
	 * ib_unregister_mad_agent() cancels the agent's sends before it stops delivering requests.
	 * It would wait forever for an RMPP reply that was posted in between.
	 */
	mutex_lock(&agent->lock);
	agent->is_leaving = true;
	mutex_unlock(&agent->lock);

	ib_unregister_mad_agent(agent->mad_agent);
	mutex_destroy(&agent->lock);
}

static void stop_agents(struct ib_device *ibdev, struct port_agent *agents)
{
	u32 i;

	for (i = 0; i < ibdev->phys_port_cnt && agents[i].mad_agent; i++)
		stop_agent(&agents[i]);
	kfree(agents);
}

/*
 * Stops the MAD layer from answering requests, and waits for the answers in progress. When a device
 * is removed, the MAD layer frees the agents that send its answers while it is still receiving, and
 * does not wait for an answer that it has begun.
 */
static void stop_answers(struct ib_device *ibdev, struct port_agent *agents)
{
	u32 i;

	WRITE_ONCE(to_sdev(ibdev)->is_leaving, true);
	/* QP0 and QP1 of a port share this CQ. */
	for (i = 0; i < ibdev->phys_port_cnt; i++)
		shca_flush_cq_handlers(agents[i].mad_agent->qp->recv_cq);
}

static void remove_agents(struct ib_device *ibdev, void *agents)
{
	stop_answers(ibdev, agents);
	stop_agents(ibdev, agents);
}

static struct ib_client client;

static int add_agents(struct ib_device *ibdev)
{
	struct port_agent *agents;
	u32 port;
	int err;

	/*
	 * Recognize shca devices by their module, because real mlx5 adapters share the driver ID.
	 */
	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;

	agents = kcalloc(ibdev->phys_port_cnt, sizeof(*agents), GFP_KERNEL);
	if (!agents)
		return -ENOMEM;

	rdma_for_each_port(ibdev, port) {
		err = start_agent(&agents[port - 1], ibdev, port);
		if (err) {
			stop_agents(ibdev, agents);
			return err;
		}
	}
	ib_set_client_data(ibdev, &client, agents);
	return 0;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_agents,
	.remove = remove_agents,
};

/* Registers the RDMA client that starts a MAD agent on each port of every shca device. */
int shca_agent_init(void)
{
	return ib_register_client(&client);
}

void shca_agent_exit(void)
{
	ib_unregister_client(&client);
}
