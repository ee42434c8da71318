/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What each CPU caches about the RC connections that have used the fast path on it.
 */
#ifndef SHCA_CONNECTION_H
#define SHCA_CONNECTION_H

#include "fabric/route.h"
#include "mem/cached_key.h"
#include "qp/qp.h"

#define SHCA_MAX_FAST_MESSAGE	SZ_1M

/**
 * struct shca_connection - one direction of an RC connection whose two QPs agree with each other
 * @qp: the requester, or NULL if nothing is cached here
 * @generation: the value of shca_cache_generation for which all this holds
 * @peer: the responder
 * @out: the route of requests
 * @back: the route of replies
 * @rq: the queue that supplies the responder's receives
 * @recv_cq: the CQ that gets the responder's completions
 * @counters: the responder's Q counters
 * @stats: the event counts of the requester's adapter
 * @max_length: the length of the longest message for the fast path
 * @max_burst: the length of the longest burst
 * @max_in_cqe: the length of the longest SEND that a CQE of 64 bytes carries; may be 0
 * @local_key: the key of the latest data segment
 * @remote_key: the key of the latest WRITE or READ
 * @receive_key: the key of the latest receive
 * @recv_cqe: the fields that the CQEs of all receives have in common
 *
 * Only a command or a change to the fabric can outdate these facts. What the transport itself
 * changes, such as states and PSNs, is not cached.
 */
struct shca_connection {
	struct shca_qp *qp;
	s64 generation;
	struct shca_qp *peer;
	struct shca_route out;
	struct shca_route back;
	const struct shca_rq *rq;
	struct shca_cq *recv_cq;
	u32 __percpu *counters;
	u64 __percpu *stats;
	u32 max_length;
	u32 max_burst;
	u32 max_in_cqe;
	struct shca_cached_key local_key;
	struct shca_cached_key remote_key;
	struct shca_cached_key receive_key;
	struct mlx5_cqe64 recv_cqe;
};

#define SHCA_CACHED_CONNECTIONS	8

extern struct shca_connection __percpu *shca_connections;

int shca_connections_init(void);
void shca_connections_exit(void);
bool shca_cache_connection(struct shca_connection *connection, struct shca_qp *qp);

/*
 * Returns the connection of which @qp is the requester, or NULL if the fast path cannot serve it.
 * The caller holds the requester's lock and this CPU's shca_cache_lock for as long as it uses the
 * result.
 */
static __always_inline struct shca_connection *shca_connection_of(struct shca_qp *qp)
{
	struct shca_connection *connection = this_cpu_ptr(shca_connections) +
					     qp->obj.id % SHCA_CACHED_CONNECTIONS;

	if (likely(connection->qp == qp && shca_route_is_current(&connection->out) &&
		   connection->generation == atomic64_read(&shca_cache_generation)))
		return connection;
	return shca_cache_connection(connection, qp) ? connection : NULL;
}

#endif /* SHCA_CONNECTION_H */
