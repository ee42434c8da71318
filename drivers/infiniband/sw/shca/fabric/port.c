// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sending from a port, and delivery to one.
 */
#include <linux/rcupdate.h>
#include <rdma/ib_mad.h>

#include "fabric/port.h"
#include "fabric/switch.h"

#define DEFAULT_GID_PREFIX	0xfe80000000000000ULL

void shca_port_init(struct shca_port *port, u64 guid, struct shca_log *log,
		    shca_receive_fn *receive)
{
	port->receive = receive;
	port->log = log;
	port->gid_prefix = cpu_to_be64(DEFAULT_GID_PREFIX);
	port->guids[0] = cpu_to_be64(guid);
	port->pkeys[0] = IB_DEFAULT_PKEY_FULL;
}

/* Fills in the addresses of a burst. The caller has checked both indices. */
void shca_port_address(const struct shca_port *port, struct shca_burst *burst,
		       const struct shca_path *path, u16 pkey_index)
{
	burst->path = *path;
	burst->slid = port->lid;
	burst->pkey = port->pkeys[pkey_index];
	if (path->global) {
		burst->sgid.prefix = port->gid_prefix;
		burst->sgid.guid = port->guids[path->sgid_index];
	}
}

static bool has_gid(const struct shca_port *port, const struct shca_gid *gid)
{
	unsigned int i;

	if (!gid->guid ||
	    (gid->prefix != port->gid_prefix && gid->prefix != cpu_to_be64(DEFAULT_GID_PREFIX)))
		return false;

	for (i = 0; i < SHCA_NUM_GIDS; i++)
		if (port->guids[i] == gid->guid)
			return true;
	return false;
}

/* The port that takes @burst in, or NULL if it is dropped on the way. */
static struct shca_port *carry(struct shca_port *from, const struct shca_burst *burst)
{
	const struct shca_path *path = &burst->path;
	struct shca_port *to;

	to = path->dlid == from->lid ? from : shca_switch_route(path->dlid);
	if (!to) {
		shca_report(from->log, SHCA_SYND_NO_ROUTE,
			    "qp 0x%x at LID %u: the switch has no route to that LID",
			    burst->dest_qpn, path->dlid);
		return NULL;
	}
	if (path->global && !has_gid(to, &path->dgid)) {
		shca_report(to->log, SHCA_SYND_WRONG_GID,
			    "qp 0x%x: a packet from LID %u is for GID %pI6c, which this port lacks",
			    burst->dest_qpn, burst->slid, &path->dgid);
		return NULL;
	}
	return to;
}

/**
 * shca_port_send() - deliver a burst, and carry its reply back
 * @port: the source
 * @burst: the packets
 * @reply: room for the reply, zeroed
 *
 * The responder runs inside this call, and has been left when it returns.
 *
 * Return: whether a reply has come back to @port.
 */
bool shca_port_send(struct shca_port *port, const struct shca_burst *burst,
		    struct shca_reply *reply)
{
	struct shca_port *peer;

	guard(rcu)();

	peer = carry(port, burst);
	if (!peer || !peer->receive(peer, burst, reply))
		return false;

	/* A responder answers only the LID that it is connected to. */
	return carry(peer, &reply->burst) == port;
}
