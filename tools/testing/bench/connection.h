/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Both ends of an RC connection in one thread. It is made by rdma_cm, which siw needs.
 */
#ifndef BENCH_CONNECTION_H
#define BENCH_CONNECTION_H

#include <err.h>
#include <stdbool.h>
#include <rdma/rdma_cma.h>

#define QUEUE_DEPTH	64
#define MR_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define must(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

/* An end with the device's default PD, and CQs of its own */
struct end {
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
};

struct connection {
	struct end client, server;
};

/* The moves to INIT, RTR and RTS that give another QP the path of an end's own QP */
struct transitions {
	struct ibv_qp_attr attrs[3];
	int masks[3];
};

double now_us(void);
void connection_open(struct connection *connection, const char *server, const char *client);
void end_register(struct end *end, void *buffer, size_t size);
struct ibv_qp *end_create_qp(const struct end *end);
void transitions_of(const struct end *end, struct transitions *to_rts);
void transitions_apply(struct transitions *to_rts, struct ibv_qp *qp, uint32_t dest_qp_num);
void connection_write(const struct connection *connection);
int connection_poll(const struct connection *connection);

static inline void check_completion(const struct ibv_wc *wc)
{
	if (wc->status)
		errx(1, "a WR ended in \"%s\"", ibv_wc_status_str(wc->status));
}

#endif
