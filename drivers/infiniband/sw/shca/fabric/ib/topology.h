/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Building the InfiniBand fabric from nodes and cables.
 *
 * These functions may sleep, and the caller must not run two of them at a time. Only the restart of
 * an adapter, by shca_node_detach() and shca_node_attach(), may run beside the others.
 */
#ifndef SHCA_TOPOLOGY_H
#define SHCA_TOPOLOGY_H

#include "fabric/port.h"

#define SHCA_MAX_SCALE		1000000
#define SHCA_MAX_LATENCY_NS	NSEC_PER_SEC
/* At this rate, a packet of the largest MTU takes a third of a second. */
#define SHCA_MIN_RATE_BPS	100000ULL

enum shca_node_type { SHCA_ADAPTER, SHCA_SWITCH, SHCA_ROUTER, SHCA_NUM_NODE_TYPES };

/**
 * struct shca_node_attr - what is chosen for a node when it is added
 * @model: the model of the adapter that may run on the node. On a switch, the model only gives
 *	the speed of cables for which none is chosen.
 * @guid: the node GUID, or 0 to make one up
 * @system_guid: the system image GUID, or 0 for the node GUID
 * @label: any number, which is only stored
 * @vendor: the vendor's OUI
 * @device: the device ID
 * @type: an enum shca_node_type
 * @nr_ports: the number of ports, not counting port 0 of a switch
 * @speed: the highest enum shca_speed that the node supports
 * @has_enhanced_port0: the switch reports an enhanced port 0
 * @description: the NodeDescription
 */
struct shca_node_attr {
	const struct shca_model *model;
	u64 guid;
	u64 system_guid;
	u64 label;
	u32 vendor;
	u16 device;
	u8 type;
	u8 nr_ports;
	u8 speed;
	bool has_enhanced_port0;
	char description[IB_SMP_DATA_SIZE + 1];
};

/**
 * struct shca_cable_attr - how a cable behaves, in both directions
 * @rate_bps: if @is_paced, a data rate below that of the link, or 0
 * @latency_ns: how long a packet takes to cross the cable
 * @bits_per_error: the inverse of the bit error rate, or 0 for no errors
 * @flap_ms: the interval at which the link goes down for a moment, or 0
 * @lanes: how many lanes work
 * @speed: the highest enum shca_speed that works
 * @is_paced: the cable carries no more than its data rate
 * @is_pulled: the link stays down
 */
struct shca_cable_attr {
	u64 rate_bps;
	u64 latency_ns;
	u64 bits_per_error;
	u32 flap_ms;
	u8 lanes;
	u8 speed;
	bool is_paced;
	bool is_pulled;
};

/**
 * struct shca_cable_status - a cable, as one of its ports sees it
 * @attr: how the cable behaves
 * @guid: the node GUID at this end
 * @port_guid: the port GUID at this end
 * @peer_guid: the node GUID at the other end
 * @xmit_bytes: how many bytes the port has sent since its counters were cleared
 * @xmit_wait: the port's PortXmitWait
 * @errors: the sum of the port's error counters in PortCounters
 * @scale: the factor by which all cables are slowed down
 * @lid: the LID of the port, or of its switch
 * @port: the port number at this end
 * @peer_port: the port number at the other end
 * @state: the name of the port's state
 * @supported_lanes: the most lanes that the ports support
 * @supported_speed: the highest enum shca_speed that the ports support
 * @highest_speed: the highest enum shca_speed that the two nodes could support
 * @active_lanes: the lanes with which the link has trained last
 * @active_speed: the enum shca_speed at which the link has trained last
 */
struct shca_cable_status {
	struct shca_cable_attr attr;
	u64 guid;
	u64 port_guid;
	u64 peer_guid;
	u64 xmit_bytes;
	u64 xmit_wait;
	u32 errors;
	u32 scale;
	u16 lid;
	u8 port;
	u8 peer_port;
	const char *state;
	u8 supported_lanes;
	u8 supported_speed;
	u8 highest_speed;
	u8 active_lanes;
	u8 active_speed;
};

/* identity.c */
void shca_identity_init(const char *name);
u64 shca_node_guid(u32 number);

/* node.c */
extern const char * const shca_node_types[SHCA_NUM_NODE_TYPES];
void shca_node_attr_init(struct shca_node_attr *attr, enum shca_node_type type,
			 const struct shca_model *model);
struct shca_node *shca_node_add(const struct shca_node_attr *attr);
void shca_node_remove(struct shca_node *node);
struct shca_node *shca_node_find(u64 guid);
struct shca_node *shca_node_next(unsigned long *index);
u16 shca_node_query(const struct shca_node *node, struct shca_node_attr *attr);
struct shca_port *shca_node_find_port(const struct shca_node *node, u64 num);
int shca_port_set_addresses(struct shca_port *port, u64 guid, u16 lid, u8 lmc);
int shca_node_attach(struct shca_node *node, struct shca_hca *hca);
void shca_node_detach(struct shca_node *node);
const struct shca_model *shca_node_model(const struct shca_node *node);
int shca_nodes_may_queue(void);

/* cable.c */
int shca_cable_add(struct shca_port *a, struct shca_port *b, u8 lanes, int speed);
void shca_cable_remove(struct shca_port *port);
bool shca_cable_query(struct shca_port *port, struct shca_cable_status *status);
int shca_cable_modify(struct shca_port *port, const struct shca_cable_attr *attr);
void shca_cables_scale(u32 scale);

/* default_switch.c */
int shca_fabric_init(u8 nr_ports);
void shca_fabric_exit(void);
bool shca_is_default_switch(const struct shca_node *node);
int shca_default_switch_plug(struct shca_node *node);

#endif /* SHCA_TOPOLOGY_H */
