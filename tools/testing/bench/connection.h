/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Both ends of an RC connection in one thread. It is made by rdma_cm, which siw needs.
 */
#ifndef BENCH_CONNECTION_H
#define BENCH_CONNECTION_H

#include <err.h>
#include <rdma/rdma_cma.h>

#define QUEUE_DEPTH 16

#define must(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

/* An end with the device's default PD, and CQs of its own */
struct end {
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
};

struct connection {
	struct end client, server;
};

extern const struct ibv_qp_init_attr rc_qp;

void connection_open(struct connection *connection, const char *server, const char *client);
void end_register(struct end *end, void *buffer, size_t size);
void connection_write(const struct connection *connection);
int connection_poll(const struct connection *connection);

#endif
