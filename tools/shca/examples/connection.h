/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Helpers for the examples: an RC connection between two devices, with both ends in one process.
 */
#ifndef CONNECTION_H
#define CONNECTION_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/verbs.h>

#define ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
		 IBV_ACCESS_REMOTE_ATOMIC)
#define DEPTH	2

struct end {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	struct ibv_port_attr port;
	uint64_t word;
};

static inline void *made(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "cannot get %s", what);
	return object;
}

static inline void open_end(struct end *end, const char *name)
{
	struct ibv_device **device = made(ibv_get_device_list(NULL), "the list of devices");
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = DEPTH, .max_send_sge = 1 },
		.sq_sig_all = 1,
	};
	struct ibv_context *context;

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	if (!*device)
		errx(EXIT_FAILURE, "there is no device %s", name);

	context = made(ibv_open_device(*device), name);
	made(ibv_query_port(context, 1, &end->port) ? NULL : end, "the port's attributes");
	end->pd = made(ibv_alloc_pd(context), "a PD");
	end->cq = made(ibv_create_cq(context, DEPTH, NULL, NULL, 0), "a CQ");
	end->mr = made(ibv_reg_mr(end->pd, &end->word, sizeof(end->word), ACCESS), "a region");
	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	end->qp = made(ibv_create_qp(end->pd, &attr), "a QP");
}

static inline void connect_end(struct end *end, const struct end *peer)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.ah_attr = { .dlid = peer->port.lid, .port_num = 1 },
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = peer->qp->qp_num,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.timeout = 14,
		.retry_cnt = 1,
	};

	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		if (ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | masks[attr.qp_state]))
			errx(EXIT_FAILURE, "cannot move a QP to state %d", attr.qp_state);
}

static inline void open_connection(struct end *near, const char *from, struct end *far,
				   const char *to)
{
	open_end(near, from);
	open_end(far, to);
	connect_end(near, far);
	connect_end(far, near);
}

static inline void close_end(struct end *end)
{
	struct ibv_context *context = end->pd->context;

	if (ibv_destroy_qp(end->qp) || ibv_dereg_mr(end->mr) || ibv_destroy_cq(end->cq) ||
	    ibv_dealloc_pd(end->pd) || ibv_close_device(context))
		errx(EXIT_FAILURE, "cannot destroy an object");
}

static inline struct ibv_sge sge_of(const struct ibv_mr *mr)
{
	return (struct ibv_sge) { (uintptr_t)mr->addr, mr->length, mr->lkey };
}

/* Returns a READ or a WRITE between the local buffer @sge and @far->word. */
static inline struct ibv_send_wr wr_of(enum ibv_wr_opcode opcode, struct ibv_sge *sge,
				       const struct end *far)
{
	return (struct ibv_send_wr) {
		.opcode = opcode,
		.sg_list = sge,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)&far->word, far->mr->rkey },
	};
}

static inline struct ibv_wc await_completion(struct end *end)
{
	struct ibv_wc wc;

	while (!ibv_poll_cq(end->cq, 1, &wc))
		;
	return wc;
}

/* Copies @near->word to @far->word with an RDMA WRITE, and returns the completion. */
static inline struct ibv_wc write_word(struct end *near, struct end *far, uint32_t rkey)
{
	struct ibv_sge sge = sge_of(near->mr);
	struct ibv_send_wr *refused, wr = wr_of(IBV_WR_RDMA_WRITE, &sge, far);

	wr.wr.rdma.rkey = rkey;
	if (ibv_post_send(near->qp, &wr, &refused))
		errx(EXIT_FAILURE, "cannot post");
	return await_completion(near);
}

#endif /* CONNECTION_H */
