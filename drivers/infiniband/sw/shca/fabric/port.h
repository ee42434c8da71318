/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Nodes and their ports.
 */
#ifndef SHCA_PORT_H
#define SHCA_PORT_H

#include <linux/seqlock.h>
#include <linux/workqueue.h>
#include <rdma/ib_smi.h>

#include "core/command.h"
#include "fabric/link.h"

/**
 * DOC: Fabric
 *
 * The InfiniBand fabric consists of *nodes* and the *cables* between their ports. A node is a
 * switch, an adapter or a router. Switches forward packets by the linear and multicast forwarding
 * tables that a subnet manager writes. A burst crosses any number of switches in one call, and its
 * payload is not touched on the way.
 *
 * A node outlives the adapter that runs on it, so an adapter that fails and restarts keeps its
 * GUIDs, description and cables. An end node that has never had an adapter is *passive*: it answers
 * MADs, and carries no other traffic.
 *
 * The *default switch* exists from the start, and works without a subnet manager: its port *n*
 * leads to LID *n*, a link that comes up goes straight to ACTIVE, and multicast packets are flooded
 * to all ports. That lasts until a subnet manager sets its own LID as the SM LID of the switch.
 *
 * All nodes share the code of their management agents. The agents of an adapter run when the RDMA
 * core passes them a MAD. The agents of other nodes run as soon as a MAD arrives.
 *
 * ``shca_fabric_lock`` serializes all changes to the configuration of ports, switches and cables.
 * It nests inside a requester's lock, and no packet is delivered while it is held. The data path
 * reads the configuration without the lock, and finds the other end of a cable under RCU. The lock
 * is a seqlock, so that its sequence number shows whether a cached route still holds.
 */

#define SHCA_LOG_MAX_MTU	12
#define SHCA_NUM_GIDS		8
#define SHCA_NUM_PKEYS		128
#define SHCA_FIRST_MLID		0xc000
#define SHCA_PERMISSIVE_LID	0xffff
#define SHCA_DEFAULT_GID_PREFIX	0xfe80000000000000ULL

/* The encoded time within which an agent answers a MAD: about a second, to allow for busy guests */
#define SHCA_RESPONSE_TIME	18

/*
 * The base of our GUIDs. It is locally administered, and contains "SHCA" in ASCII. A GUID must not
 * begin with 0x02, because the SRP target uses a GUID as its service ID and the CM reserves the
 * service IDs that begin with 0x02.
 */
#define SHCA_GUID_BASE		0x0653484341000000ULL

enum shca_port_error {
	SHCA_SYMBOL_ERRORS,
	SHCA_LINK_RECOVERIES,
	SHCA_LINK_DOWNED,
	SHCA_RCV_ERRORS,
	SHCA_DLID_MAPPING_ERRORS,
	SHCA_VL_MAPPING_ERRORS,
	SHCA_LOOPING_ERRORS,
	SHCA_XMIT_DISCARDS,
	SHCA_XMIT_CONSTRAINT_ERRORS,
	SHCA_RCV_CONSTRAINT_ERRORS,
	SHCA_LINK_INTEGRITY_ERRORS,
	SHCA_VL15_DROPPED,
	/* PortCounters has the counters above, and PortInfo has those below. */
	SHCA_MKEY_VIOLATIONS,
	SHCA_PKEY_VIOLATIONS,
	SHCA_QKEY_VIOLATIONS,
	SHCA_NUM_PORT_ERRORS
};

/* The traffic counters of one direction of a link. A word is four bytes. */
enum shca_traffic {
	SHCA_WORDS,
	SHCA_UNICAST_PACKETS,
	SHCA_MULTICAST_PACKETS,
	SHCA_NUM_TRAFFIC
};

enum shca_direction { SHCA_XMIT, SHCA_RCV };

enum shca_trap {
	SHCA_TRAP_LINK_STATE,
	SHCA_TRAP_LINK_INTEGRITY,
	SHCA_TRAP_CAPABILITIES,
	SHCA_NUM_TRAPS
};

/**
 * struct shca_link_modes - the widths or the speeds of a port
 * @supported: the modes that the port has
 * @enabled: the modes that the subnet manager lets the next training choose from
 * @active: the one mode that the latest training has chosen
 *
 * A width is an enum ib_port_width, and a speed is the bit of an enum shca_speed.
 */
struct shca_link_modes {
	u16 supported;
	u16 enabled;
	u16 active;
};

/* Handles an arriving burst, and returns whether it has filled in @reply. It must not send. */
typedef bool shca_receive_fn(struct shca_port *port, const struct shca_burst *burst,
			     struct shca_reply *reply);

/*
 * Handles a packet whose sender is not waiting in a call, and sends the reply. @bounce is a bounce
 * buffer for the payload of that reply.
 */
typedef void shca_receive_late_fn(struct shca_port *port, const struct shca_burst *burst,
				  void *bounce);

/**
 * struct shca_node - an adapter, a switch or a router
 * @receive: handles the bursts that arrive at an adapter while their sender waits in a call
 * @receive_late: handles the packets that a fault rule has held back, or that a link has queued
 * @hca: the adapter that runs on the node, or NULL
 * @log: where the node reports the packets that it drops
 * @slot: where control/ keeps the node's adapter, or NULL. The fabric does not use it.
 * @ports: the ports. The array starts with port 0 on a switch, and otherwise with port 1.
 * @nr_ports: the number of ports, not counting port 0 of a switch
 * @is_switch: the node is a switch
 * @is_router: the node is a router, which here routes nothing
 * @speed: the highest enum shca_speed that the node supports
 * @guid: the node GUID
 * @system_guid: the system image GUID
 * @vendor: the vendor's OUI
 * @device: the device ID
 * @description: the NodeDescription, which is not NUL-terminated if it fills the array
 */
struct shca_node {
	shca_receive_fn *receive;
	shca_receive_late_fn *receive_late;
	struct shca_hca *hca;
	struct shca_log *log;
	struct shca_slot *slot;
	struct shca_port *ports;
	u8 nr_ports;
	bool is_switch;
	bool is_router;
	u8 speed;
	u64 guid;
	u64 system_guid;
	u32 vendor;
	u16 device;
	char description[IB_SMP_DATA_SIZE];
};

/**
 * struct shca_port - a port of a node
 * @node: the node that has the port
 * @link: the type of the port's link
 * @priv: private data of the link type
 * @net: the network namespace of a RoCE port; NULL for an InfiniBand port
 * @peer: the port at the other end of the cable, or NULL
 * @cwnds: SHCA_NUM_CWNDS congestion windows once the link may queue; else NULL
 * @nr_arrived: how many arriving packets the link has queued for the port
 * @nr_delivered: how many of the @nr_arrived packets have been delivered or discarded
 * @traffic: the traffic counters, indexed by enum shca_direction. The two ends of a cable share
 *	their counters: the transmit counters of one end are the receive counters of the other.
 * @lid: the base LID
 * @lmc: log2 of the number of LIDs
 * @num: the port number
 * @state: an enum ib_port_state
 * @phys_state: an enum ib_port_phys_state
 * @is_modelled: the port's cable is paced, delays packets or damages them, or still holds packets
 *	from such a time
 * @nr_vls: how many data virtual lanes are operational
 * @sl_to_vl: on an end port, the SL-to-VL table, with SL 0 in the highest four bits
 * @enforces_pkeys: on a switch, whether the port checks P_Keys, indexed by enum shca_direction
 * @sm_sl: the service level for packets to the subnet manager
 * @sm_lid: the LID of the subnet manager, or 0 if the port has never had a subnet manager
 * @cap_mask: the capability mask of PortInfo
 * @gid_prefix: the subnet prefix
 * @guids: the lower halves of the port's GIDs; 0 marks an empty entry
 * @pkeys: the P_Key table
 * @info: the PortInfo that was set last, for the fields that have no member of their own
 * @widths: the link widths
 * @speeds: the link speeds
 * @mkey_expiry: when the M_Key's lease ends, or 0 if no countdown runs
 * @xmit_wait: the counter PortXmitWait
 * @traffic_zero: the value that each @traffic counter had when it was last cleared
 * @errors: the error counters, indexed by enum shca_port_error
 * @ecn_marked: how many RoCE packets have arrived with the ECN mark Congestion Experienced
 * @cnps_sent: how many congestion notification packets (CNPs) the port has sent
 * @cnps_handled: how many CNPs have arrived and been acted on
 * @cnps_ignored: how many CNPs have arrived for no QP that could slow down
 * @icrc_errors: how many RoCE packets have arrived with a wrong ICRC
 * @due_traps: a bit for each enum shca_trap that is still to be sent
 * @trap: the work that sends @due_traps to the subnet manager. Only InfiniBand ports initialize it.
 */
struct shca_port {
	struct shca_node *node;
	const struct shca_link_ops *link;
	void *priv;
	struct net *net;
	struct shca_port __rcu *peer;
	struct shca_cwnd *cwnds;
	u32 nr_arrived;
	u32 nr_delivered;
	u64 __percpu *traffic[2];
	u16 lid;
	u8 lmc;
	u8 num;
	u8 state;
	u8 phys_state;
	bool is_modelled;
	u8 nr_vls;
	u64 sl_to_vl;
	bool enforces_pkeys[2];
	u8 sm_sl;
	u16 sm_lid;
	u32 cap_mask;
	__be64 gid_prefix;
	__be64 guids[SHCA_NUM_GIDS];
	u16 pkeys[SHCA_NUM_PKEYS];
	struct ib_port_info info;
	struct shca_link_modes widths;
	struct shca_link_modes speeds;
	ktime_t mkey_expiry;
	atomic64_t xmit_wait;
	u64 traffic_zero[2][SHCA_NUM_TRAFFIC];
	atomic_t errors[SHCA_NUM_PORT_ERRORS];
	atomic64_t ecn_marked;
	atomic64_t cnps_sent;
	atomic64_t cnps_handled;
	atomic64_t cnps_ignored;
	atomic64_t icrc_errors;
	unsigned long due_traps;
	struct work_struct trap;
};

extern seqlock_t shca_fabric_lock;

/* port.c */
struct shca_port *shca_find_port(struct shca_command *cmd, u32 num, const char *field);
void shca_port_reset(struct shca_port *port);
void shca_port_support(struct shca_port *port, u8 lanes, enum shca_speed speed);
u16 shca_port_cap_mask2(const struct shca_port *port);
void shca_node_init_ports(struct shca_node *node, const struct shca_link_ops *link);
int shca_port_find_pkey(const struct shca_port *port, u16 pkey);
bool shca_port_has_sent(const struct shca_port *port, const struct shca_burst *burst);
void shca_port_reverse_path(const struct shca_port *port, const struct shca_burst *burst,
			    struct shca_path *path);

/* port_state.c */
int shca_port_add_counters(struct shca_port *port);
u64 shca_port_traffic(const struct shca_port *port, enum shca_direction direction,
		      enum shca_traffic counter);
const char *shca_port_state_name(enum ib_port_state state);
void shca_port_notify(const struct shca_port *port, u8 subtype);
void shca_port_set_state(struct shca_port *port, enum ib_port_state state);
void shca_port_restart(struct shca_port *port, bool is_up, bool activates);
void shca_port_enable(struct shca_port *port, bool enable);
void shca_port_raise_trap(struct shca_port *port, enum shca_trap trap);
void shca_port_set_caps(struct shca_port *port, u32 mask, u32 caps);

/* mad.c */
enum shca_syndrome shca_mad_admit(struct shca_port *port, const struct shca_burst *burst,
				  struct ib_smp *smp, struct shca_why *why);
void shca_mad_note_missing_sm(const struct shca_port *port, const struct ib_smp *mad);

static inline bool shca_is_smp_class(u8 class)
{
	return class == IB_MGMT_CLASS_SUBN_LID_ROUTED || class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool shca_port_is_enabled(const struct shca_port *port)
{
	return port->phys_state != IB_PORT_PHYS_STATE_DISABLED;
}

static inline struct shca_port *shca_node_port(const struct shca_node *node, u8 num)
{
	return &node->ports[node->is_switch ? num : num - 1];
}

/* Returns the port that holds the addresses and keys for @port. On a switch, that is port 0. */
static inline struct shca_port *shca_end_port(const struct shca_port *port)
{
	return shca_node_port(port->node, port->node->is_switch ? 0 : port->num);
}

/* Returns how many data virtual lanes the port has. PortInfo encodes this as its log2 plus one. */
static inline u8 shca_port_vl_cap(const struct shca_port *port)
{
	return port->node->is_switch ? 8 : 4;
}

static inline void shca_port_count(struct shca_port *port, enum shca_port_error error)
{
	atomic_add_unless(&port->errors[error], 1, U16_MAX);
}

/* Returns the mask of the path bits, which select one of the port's LIDs. */
static inline u16 shca_port_path_mask(const struct shca_port *port)
{
	return BIT(READ_ONCE(port->lmc)) - 1;
}

/* Returns whether two LIDs belong to the same port, if that port has the LMC of @port. */
static inline bool shca_lids_match(const struct shca_port *port, u16 a, u16 b)
{
	return !((u32)(a ^ b) >> READ_ONCE(port->lmc));
}

static inline bool shca_port_has_lid(const struct shca_port *port, u16 lid)
{
	return lid && shca_lids_match(port, lid, READ_ONCE(port->lid));
}

static inline u16 shca_source_lid(const struct shca_port *port, const struct shca_path *path)
{
	return READ_ONCE(port->lid) | (path->path_bits & shca_port_path_mask(port));
}

static inline bool shca_port_has_gid_index(const struct shca_port *port, u32 index)
{
	return port->link->get_gid(port, index, &(struct shca_gid_entry) {});
}

/*
 * Looks for @gid, which is one of the GIDs of @burst, in the GID table. Always returns false on a
 * link that addresses ports by LID.
 */
static inline bool shca_port_find_gid(const struct shca_port *port, const struct shca_gid *gid,
				      const struct shca_burst *burst, struct shca_gid_entry *entry)
{
	return port->link->find_gid && port->link->find_gid(port, gid, burst, entry);
}

static inline void shca_port_complete_path(const struct shca_port *port, struct shca_path *path,
					   u16 udp_sport, u8 dscp)
{
	struct shca_gid_entry source;

	if (!port->link->complete_path)
		return;

	/* The source GID chooses the RoCE version. */
	port->link->get_gid(port, path->sgid_index, &source);
	path->is_v1 = source.is_v1;
	port->link->complete_path(path, udp_sport, dscp);
}

static inline bool shca_port_is_congested(const struct shca_port *port, enum shca_qp_type qp_type)
{
	return unlikely(READ_ONCE(port->cwnds)) && port->link->is_congested(port, qp_type);
}

/* Returns the value for the SL field of a receive CQE. On RoCE, it is the type of L3 header. */
static inline u8 shca_cqe_sl(const struct shca_burst *burst)
{
	if (!burst->path.is_roce)
		return burst->path.sl;
	if (burst->path.is_v1)
		return MLX5_CQE_ROCE_L3_HEADER_TYPE_GRH;
	return shca_gid_is_ipv4(&burst->sgid) ? MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV4 :
						MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV6;
}

/*
 * Returns whether the source of @burst is the destination of @path. Any LID of the remote port
 * matches. All ports are assumed to have the same LMC as @port.
 */
static inline bool shca_comes_from(const struct shca_port *port, const struct shca_burst *burst,
				   const struct shca_path *path)
{
	if (path->is_roce)
		return shca_gids_equal(&burst->sgid, &path->dgid) &&
		       burst->path.is_v1 == path->is_v1;
	return shca_lids_match(port, burst->slid, path->dlid);
}

static inline bool shca_leads_to_group(const struct shca_path *path)
{
	if (path->is_roce)
		return shca_gid_is_group(&path->dgid);
	return path->dlid >= SHCA_FIRST_MLID && path->dlid != SHCA_PERMISSIVE_LID;
}

static inline bool shca_is_multicast(const struct shca_burst *burst)
{
	return burst->qp_type == SHCA_UD && shca_leads_to_group(&burst->path);
}

/* Fills in the addresses of a burst. The caller has checked the GID index and the P_Key index. */
static inline void shca_port_address(const struct shca_port *port, struct shca_burst *burst,
				     const struct shca_path *path, u16 pkey_index)
{
	burst->path = *path;
	burst->pkey = READ_ONCE(port->pkeys[pkey_index]);
	if (path->global) {
		struct shca_gid_entry source;

		/* If the RoCE GID has been removed since that check, the link drops the burst. */
		port->link->get_gid(port, path->sgid_index, &source);
		burst->sgid = source.gid;
		burst->ifindex = source.ifindex;
		memcpy(burst->smac, source.mac, ETH_ALEN);
	}

	/* A directed-route SMP uses the permissive LID at both ends, and so must its reply. */
	if (path->dlid == SHCA_PERMISSIVE_LID)
		burst->slid = SHCA_PERMISSIVE_LID;
	else
		burst->slid = shca_source_lid(port, path);
}

/* Adds a burst to the traffic counters. @size is how many bytes the burst would take on a wire. */
static inline void shca_port_count_traffic(struct shca_port *port, enum shca_direction direction,
					   const struct shca_burst *burst, u32 size)
{
	u64 __percpu *traffic = port->traffic[direction];
	u32 packets = shca_packets(burst->length, burst->log_mtu);

	this_cpu_add(traffic[SHCA_WORDS], size / sizeof(u32));
	this_cpu_add(traffic[shca_is_multicast(burst) ? SHCA_MULTICAST_PACKETS :
						       SHCA_UNICAST_PACKETS], packets);
}

/* Two P_Keys match if they name the same valid partition and at least one is a full member. */
static inline bool shca_pkeys_match(u16 a, u16 b)
{
	return (a & 0x7fff) && !((a ^ b) & 0x7fff) && ((a | b) & 0x8000);
}

#endif /* SHCA_PORT_H */
