/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The port of an adapter: its addresses, and the way onto the fabric.
 */
#ifndef SHCA_PORT_H
#define SHCA_PORT_H

#include "fabric/packet.h"
#include "reason.h"

#define SHCA_LOG_MAX_MTU	12
#define SHCA_NUM_GIDS		8
#define SHCA_NUM_PKEYS		128

/* Locally administered, and "SHCA" in ASCII */
#define SHCA_GUID_BASE		0x0253484341000000ULL

struct shca_port;

/* Handles a burst, and returns whether it has filled in @reply. Must not send. */
typedef bool shca_receive_fn(struct shca_port *port, const struct shca_burst *burst,
			     struct shca_reply *reply);

/**
 * struct shca_port - one end of a cable to the switch
 * @receive: takes the bursts that arrive
 * @log: where drops are reported
 * @gid_prefix: the subnet's prefix
 * @guids: the lower halves of the GIDs; 0 marks an empty entry
 * @pkeys: the partition table
 * @lid: the port's LID
 * @cable: the port of the switch at the other end
 */
struct shca_port {
	shca_receive_fn *receive;
	struct shca_log *log;
	__be64 gid_prefix;
	__be64 guids[SHCA_NUM_GIDS];
	u16 pkeys[SHCA_NUM_PKEYS];
	u16 lid;
	u8 cable;
};

void shca_port_init(struct shca_port *port, u64 guid, struct shca_log *log,
		    shca_receive_fn *receive);
void shca_port_address(const struct shca_port *port, struct shca_burst *burst,
		       const struct shca_path *path, u16 pkey_index);
bool shca_port_send(struct shca_port *port, const struct shca_burst *burst,
		    struct shca_reply *reply);

static inline bool shca_port_has_gid_index(const struct shca_port *port, u32 index)
{
	return index < SHCA_NUM_GIDS && port->guids[index];
}

/* Two ends share a partition if their keys agree and one is a full member. */
static inline bool shca_pkeys_match(u16 a, u16 b)
{
	return (a & 0x7fff) && !((a ^ b) & 0x7fff) && ((a | b) & 0x8000);
}

#endif /* SHCA_PORT_H */
