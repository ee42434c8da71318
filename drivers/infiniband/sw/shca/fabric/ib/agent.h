/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Management datagrams, and the agents that answer them.
 */
#ifndef SHCA_AGENT_H
#define SHCA_AGENT_H

#include <rdma/ib_pma.h>

#include "fabric/port.h"

/* The statuses with which an agent refuses a request */
#define SHCA_MAD_BAD_VERSION	IB_MGMT_MAD_STATUS_BAD_VERSION
#define SHCA_MAD_BAD_METHOD	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD
#define SHCA_MAD_BAD_ATTRIBUTE	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define SHCA_MAD_BAD_VALUE	IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE

/**
 * struct shca_mad - a private copy of a MAD, and the burst that sends it
 * @hdr: the common MAD header
 * @smp: the whole MAD, if its class is subnet management
 * @pma: the whole MAD, if its class is performance management
 * @span: describes the bytes of the MAD
 * @burst: the packet that carries the MAD
 */
struct shca_mad {
	union {
		struct ib_mad_hdr hdr;
		struct ib_smp smp;
		struct ib_pma_mad pma;
	} __aligned(8);
	struct shca_span span;
	struct shca_burst burst;
};

/**
 * struct shca_mad_request - a Get or Set request, as it is passed to an agent
 * @port: the port at which the request arrived
 * @data: the attribute in the request, which the agent overwrites with the attribute of the
 *	response
 * @modifier: the attribute modifier
 * @is_set: the method is Set rather than Get
 * @is_local: the request comes from the node's own driver
 * @has_mkey: the request has the port's M_Key, or does not need an M_Key
 */
struct shca_mad_request {
	struct shca_port *port;
	void *data;
	u32 modifier;
	bool is_set;
	bool is_local;
	bool has_mkey;
};

/* Handles one attribute under shca_fabric_lock, and returns the MAD status of the response. */
typedef u16 shca_attribute_fn(const struct shca_mad_request *request);

/* answer.c */
void shca_mad_address(struct shca_mad *mad, const struct shca_port *from,
		      const struct shca_path *path, u32 dest_qpn);
bool shca_mad_answer(struct shca_port *port, struct shca_mad *mad, bool is_local,
		     struct shca_log *log);

/* sma.c */
bool shca_sma_admits(struct shca_mad_request *request, __be64 mkey);
u16 shca_sma(const struct shca_mad_request *request, __be16 attribute);

/* port_info.c */
shca_attribute_fn shca_sma_port_info;
shca_attribute_fn shca_sma_vendor_port_info;

/* pma.c */
u16 shca_pma(const struct shca_mad_request *request, __be16 attribute);

/* Returns the NodeType of NodeInfo, which notices have too. */
static inline u8 shca_node_type(const struct shca_node *node)
{
	if (node->is_switch)
		return RDMA_NODE_IB_SWITCH;
	return node->is_router ? RDMA_NODE_IB_ROUTER : RDMA_NODE_IB_CA;
}

#endif /* SHCA_AGENT_H */
