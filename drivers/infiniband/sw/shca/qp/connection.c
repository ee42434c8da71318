// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finding out whether the fast path can serve a connection, and caching what it needs for that.
 */
#include "qp/connection.h"
#include "qp/cqe.h"
#include "qp/requester.h"
#include "qp/responder.h"

struct shca_connection __percpu *shca_connections;

int shca_connections_init(void)
{
	shca_connections = __alloc_percpu(SHCA_CACHED_CONNECTIONS * sizeof(*shca_connections),
					  SMP_CACHE_BYTES);
	return shca_connections ? 0 : -ENOMEM;
}

void shca_connections_exit(void)
{
	free_percpu(shca_connections);
}

/* The fast path reads a WQEBB in place, so a WQEBB must not cross a page. */
static bool suits_as_requester(const struct shca_qp *qp)
{
	return qp->qp_type == SHCA_RC && !qp->check && !qp->rendezvous && !qp->flags &&
	       shca_cq_is_plain(qp->sq.cq) && !qp->attr.dp_ordering &&
	       !READ_ONCE(qp->attr.migration) && IS_ALIGNED(qp->sq.ring.start, MLX5_SEND_WQE_BB);
}

/* Whether the SRQ matches no tags, and its WQEs have room for a data segment */
static bool is_plain(const struct shca_srq *srq)
{
	return !srq->tags && BIT(srq->rq.log_stride) > srq->rq.header;
}

/* Whether @peer accepts the packets that @qp sends on @route, and addresses its replies to @qp */
static bool suits_as_responder(const struct shca_qp *peer, const struct shca_qp *qp,
			       const struct shca_route *route)
{
	return peer->qp_type == SHCA_RC && !peer->check && (!peer->srq || is_plain(peer->srq)) &&
	       (!peer->recv_cq || shca_cq_is_plain(peer->recv_cq)) && !peer->attr.dp_ordering &&
	       peer->port == route->to && shca_route_comes_from(route, &peer->attr.path) &&
	       peer->attr.dest_qpn == qp->obj.id && peer->attr.log_mtu == qp->attr.log_mtu &&
	       peer->attr.path.is_v1 == qp->attr.path.is_v1 && !peer->attr.migration &&
	       shca_pkeys_match(shca_qp_pkey(peer), shca_qp_pkey(qp));
}

static void init_key(struct shca_cached_key *key, struct shca_accessor *by,
		     const struct shca_obj *pd)
{
	key->by = by;
	key->pd = pd;
	key->access_flags = 0;
}

static bool fill(struct shca_connection *connection, struct shca_qp *qp, struct shca_qp *peer)
{
	struct shca_burst burst = { .op = SHCA_OP_SEND };

	lockdep_assert_held(&peer->resp.lock);

	if (!suits_as_responder(peer, qp, &connection->out) ||
	    !shca_find_route(peer->port, &peer->attr.path, qp->attr.log_mtu, shca_qp_pkey(peer),
			     &connection->back) ||
	    connection->back.to != qp->port)
		return false;

	shca_obj_cache(&qp->obj);
	shca_obj_cache(&peer->obj);
	connection->qp = qp;
	connection->peer = peer;
	connection->rq = shca_responder_rq(peer);
	connection->recv_cq = shca_responder_cq(peer);
	connection->counters = shca_qp_counters(peer)->words;
	connection->max_length = min_t(u32, BIT(qp->attr.log_max_message), SHCA_MAX_FAST_MESSAGE);
	connection->max_burst = BIT(shca_log_burst(qp));
	connection->max_in_cqe = shca_cqe_format(peer, SZ_32) == SHCA_CQE_DATA32 ? SZ_32 : 0;
	connection->stats = qp->obj.hca->stats;
	init_key(&connection->local_key, &qp->req.accessor, qp->pd);
	init_key(&connection->remote_key, &peer->resp.accessor, peer->pd);
	init_key(&connection->receive_key, &peer->resp.accessor, connection->rq->pd);

	shca_port_address(qp->port, &burst, &qp->attr.path, qp->attr.pkey_index);
	shca_describe_recv(&connection->recv_cqe, peer, &burst);
	return true;
}

/* Replaces the contents of @connection. Returns false if the fast path cannot serve @qp. */
bool shca_cache_connection(struct shca_connection *connection, struct shca_qp *qp)
{
	struct shca_qp *peer;
	bool is_cached;

	if (!suits_as_requester(qp))
		return false;

	connection->qp = NULL;
	/*
	 * Read the generation before marking objects as cached. A concurrent shca_obj_uncache()
	 * then either leaves our marks, or outdates this entry.
	 */
	connection->generation = atomic64_read_acquire(&shca_cache_generation);

	/* The routes outlast this guard, because the caller's spinlocks hold up RCU too. */
	guard(rcu)();
	if (!shca_find_route(qp->port, &qp->attr.path, qp->attr.log_mtu, shca_qp_pkey(qp),
			     &connection->out))
		return false;
	peer = shca_obj_get(connection->out.to->node->hca, SHCA_OBJ_QP, qp->attr.dest_qpn);
	if (!peer)
		return false;

	spin_lock(&peer->resp.lock);
	is_cached = fill(connection, qp, peer);
	spin_unlock(&peer->resp.lock);
	shca_obj_put(&peer->obj);
	return is_cached;
}
