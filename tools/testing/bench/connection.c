// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <time.h>
#include <arpa/inet.h>

#include "connection.h"

#define PATIENCE_MS 10000

static const struct ibv_qp_init_attr rc_qp = {
	.qp_type = IBV_QPT_RC,
	.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
};

double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static struct rdma_cm_id *create_id(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_cm_id *id;

	must(channel && !rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	return id;
}

/* Returns the id that the event is about. */
static struct rdma_cm_id *await(const struct rdma_cm_id *of, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	must(!rdma_get_cm_event(of->channel, &event));
	if (event->event != type)
		errx(1, "%s in place of %s", rdma_event_str(event->event), rdma_event_str(type));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static void create_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = rc_qp;

	must(!rdma_create_qp(id, NULL, &attr));
}

void connection_open(struct connection *connection, const char *server, const char *client)
{
	struct sockaddr_in to = { .sin_family = AF_INET }, from = to;
	struct rdma_cm_id *listener = create_id(), *near = create_id(), *far;

	if (!inet_aton(server, &to.sin_addr) || !inet_aton(client, &from.sin_addr))
		errx(2, "%s and %s must be IPv4 addresses", server, client);
	must(!rdma_bind_addr(listener, (struct sockaddr *)&to) && !rdma_listen(listener, 1));
	to.sin_port = rdma_get_src_port(listener);

	must(!rdma_resolve_addr(near, (void *)&from, (void *)&to, PATIENCE_MS));
	await(near, RDMA_CM_EVENT_ADDR_RESOLVED);
	must(!rdma_resolve_route(near, PATIENCE_MS));
	await(near, RDMA_CM_EVENT_ROUTE_RESOLVED);
	create_qp(near);
	must(!rdma_connect(near, NULL));

	far = await(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
	create_qp(far);
	must(!rdma_accept(far, NULL));
	await(near, RDMA_CM_EVENT_ESTABLISHED);
	await(far, RDMA_CM_EVENT_ESTABLISHED);
	*connection = (struct connection){ .client.id = near, .server.id = far };
}

void end_register(struct end *end, void *buffer, size_t size)
{
	end->mr = ibv_reg_mr(end->id->pd, buffer, size, MR_ACCESS);
	must(end->mr);
}

/* Creates another QP on the PD and the CQs of @end. */
struct ibv_qp *end_create_qp(const struct end *end)
{
	struct ibv_qp_init_attr attr = rc_qp;
	struct ibv_qp *qp;

	attr.send_cq = end->id->send_cq;
	attr.recv_cq = end->id->recv_cq;
	qp = ibv_create_qp(end->id->pd, &attr);
	must(qp);
	return qp;
}

void transitions_of(const struct end *end, struct transitions *to_rts)
{
	for (size_t i = 0; i < ARRAY_SIZE(to_rts->attrs); i++) {
		to_rts->attrs[i].qp_state = IBV_QPS_INIT + i;
		must(!rdma_init_qp_attr(end->id, &to_rts->attrs[i], &to_rts->masks[i]));
	}
}

void transitions_apply(struct transitions *to_rts, struct ibv_qp *qp, uint32_t dest_qp_num)
{
	for (size_t i = 0; i < ARRAY_SIZE(to_rts->attrs); i++) {
		to_rts->attrs[i].dest_qp_num = dest_qp_num;
		must(!ibv_modify_qp(qp, &to_rts->attrs[i], to_rts->masks[i]));
	}
}

/* Posts a WRITE of all of the client's memory. */
void connection_write(const struct connection *connection)
{
	const struct ibv_mr *from = connection->client.mr, *to = connection->server.mr;
	struct ibv_sge sge = { (uintptr_t)from->addr, from->length, from->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_RDMA_WRITE,
		.sg_list = &sge,
		.num_sge = 1,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)to->addr, to->rkey },
	};

	must(!ibv_post_send(connection->client.id->qp, &wr, &bad));
}

/* Returns whether a WRITE has completed. */
int connection_poll(const struct connection *connection)
{
	struct ibv_wc wc;
	int count = ibv_poll_cq(connection->client.id->send_cq, 1, &wc);

	must(count >= 0);
	if (count)
		check_completion(&wc);
	return count;
}
