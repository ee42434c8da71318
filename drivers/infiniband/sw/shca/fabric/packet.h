/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The form in which packets travel inside the module: paths, bursts and replies.
 */
#ifndef SHCA_PACKET_H
#define SHCA_PACKET_H

#include <linux/bitops.h>
#include <linux/if_ether.h>
#include <linux/inet.h>
#include <linux/types.h>
#include <net/inet_ecn.h>
#include <net/ipv6.h>
#include <rdma/ib_hdrs.h>

#include "core/span.h"
#include "diag/reason.h"

#define SHCA_PSN_MASK		GENMASK(23, 0)

/* The fields of an AETH syndrome: its kind (ACK, RNR NAK or NAK), and an RNR timer or NAK code */
#define SHCA_AETH_KIND		GENMASK(6, 5)
#define SHCA_AETH_VALUE		GENMASK(4, 0)
#define SHCA_AETH_ACK		0x00

enum shca_qp_type {
	SHCA_RC,
	SHCA_UC,
	SHCA_UD,
	SHCA_XRC,
	SHCA_DC = 5,
};

/* Sets of QP types, with a bit for each enum shca_qp_type */
#define SHCA_RELIABLE		(BIT(SHCA_RC) | BIT(SHCA_XRC) | BIT(SHCA_DC))
#define SHCA_CONNECTED		(SHCA_RELIABLE | BIT(SHCA_UC))
#define SHCA_ANY_QP_TYPE	(SHCA_CONNECTED | BIT(SHCA_UD))

enum shca_op {
	SHCA_OP_SEND,
	SHCA_OP_WRITE,
	SHCA_OP_READ,
	SHCA_OP_COMPARE_SWAP,
	SHCA_OP_FETCH_ADD,
	SHCA_OP_MASKED_COMPARE_SWAP,
	SHCA_OP_MASKED_FETCH_ADD,
	SHCA_OP_ACK,
	SHCA_OP_READ_RESPONSE,
	SHCA_OP_ATOMIC_ACK,
	SHCA_OP_CNP,
};

struct shca_gid {
	__be64 prefix;
	__be64 guid;
};

/**
 * struct shca_path - the destination of packets, and the other address fields that a sender chooses
 * @dgid: the destination GID, if @global is set
 * @flow_label: the flow label in the GRH
 * @dlid: the destination LID
 * @udp_sport: on RoCE v2, the UDP source port, which distinguishes this flow from others
 * @dmac: on RoCE v1, the destination MAC address. RoCE v2 leaves the choice to the IP stack.
 * @sl: the service level
 * @path_bits: the low bits of the source LID
 * @sgid_index: the index of the source GID in the port's GID table
 * @tclass: the traffic class in the GRH
 * @dscp: on RoCE v2, the DSCP, which is the upper six bits of @tclass; else 0
 * @hop_limit: the hop limit in the GRH
 * @global: the packets have a GRH
 * @is_roce: the packets cross Ethernet, so they have no LRH, and the GIDs are IP addresses
 * @is_v1: the packets are RoCE v1, and have a GRH where RoCE v2 has IP and UDP headers
 */
struct shca_path {
	struct shca_gid dgid;
	u32 flow_label;
	u16 dlid;
	u16 udp_sport;
	u8 dmac[ETH_ALEN];
	u8 sl;
	u8 path_bits;
	u8 sgid_index;
	u8 tclass;
	u8 dscp;
	u8 hop_limit;
	bool global;
	bool is_roce;
	bool is_v1;
};

/**
 * struct shca_burst - consecutive packets of one message, with parsed headers
 * @path: the destination, and the other address fields that the sender chose
 * @sender: the QP that sent the burst. A drop on the path is reported against this QP.
 * @sgid: the source GID, if the path is global
 * @ifindex: on RoCE, the interface through which the burst leaves or has arrived
 * @smac: on RoCE v1, the source MAC address
 * @slid: the source LID
 * @pkey: the P_Key
 * @qp_type: an enum shca_qp_type
 * @op: an enum shca_op
 * @first: the first packet begins the message
 * @last: the last packet ends the message
 * @has_imm: the last packet carries immediate data in @imm
 * @has_inv: the last packet carries an rkey to invalidate in @imm
 * @is_smp: the burst travels on virtual lane 15, which only QP0 can use
 * @solicited: the last packet asks for a solicited event
 * @wants_ack: the last packet asks for an acknowledgment
 * @is_armed: the sender has an alternate path ready, so the MigReq bit of its packets is clear
 * @was_queued: the burst is one packet that a link has queued, so its sender is not waiting in a
 *	call for the reply
 * @log_mtu: log2 of the payload size of every packet except the last packet of the message
 * @aeth: the AETH syndrome of a reply
 * @ip_id: the identification in the IPv4 header of a packet that is being sent
 * @dest_qpn: the number of the destination QP
 * @psn: the PSN of the first packet
 * @msn: in a reply, how many messages the responder has completed
 * @src_qpn: the number of the source QP of a datagram or a DC request
 * @srqn: the number of the SRQ that an XRC request is for
 * @qkey: the Q_Key of a datagram
 * @imm: the immediate data, or the rkey to invalidate
 * @rkey: the rkey, in the first packet of an RDMA or atomic request
 * @dma_length: the length of the whole operation, in the first packet of an RDMA or atomic request
 * @va: the remote address, in the first packet of an RDMA or atomic request
 * @swap_add: the value that an atomic swaps in or adds. In the reply, the original value.
 * @compare: the value that an atomic compares with. In a masked add, the field boundaries: the bits
 *	whose carry is discarded.
 * @swap_mask: the bits that a masked compare-and-swap changes
 * @compare_mask: the bits that a masked compare-and-swap compares
 * @dc_key: the access key of a DC request
 * @dc_serial: in a DC request, the serial number of the initiator's WQE
 * @length: the length of the payload in bytes
 * @payload: the location of the payload. The memory is borrowed, and valid only during delivery.
 */
struct shca_burst {
	struct shca_path path;
	struct shca_subject sender;
	struct shca_gid sgid;
	int ifindex;
	u8 smac[ETH_ALEN];
	u16 slid;
	u16 pkey;
	u8 qp_type;
	u8 op;
	bool first;
	bool last;
	bool has_imm;
	bool has_inv;
	bool is_smp;
	bool solicited;
	bool wants_ack;
	bool is_armed;
	bool was_queued;
	u8 log_mtu;
	u8 aeth;
	u16 ip_id;
	u32 dest_qpn;
	u32 psn;
	u32 msn;
	u32 src_qpn;
	u32 srqn;
	u32 qkey;
	__be32 imm;
	u32 rkey;
	u32 dma_length;
	u64 va;
	u64 swap_add;
	u64 compare;
	u64 swap_mask;
	u64 compare_mask;
	u64 dc_key;
	u64 dc_serial;
	u32 length;
	struct shca_cursor payload;
};

/**
 * struct shca_reply - what a responder sends back for one burst
 * @burst: the acknowledgment or response
 * @data: the payload of a READ response. The code that supplied this struct releases the payload.
 * @bounce: a bounce buffer, in which the payload is assembled if it is not contiguous
 * @resources: the responder resources that record a READ or an atomic for a later response, or
 *	NULL if the response is due at once. Only the transport uses this member.
 * @to_kick: a QP that has work to do once the reply has been handled, or NULL. Only the transport
 *	uses this member.
 * @has_arrived: @burst has come back to the requester's port inside shca_port_xmit()
 */
struct shca_reply {
	struct shca_burst burst;
	struct shca_span data;
	void *bounce;
	struct shca_resources *resources;
	struct shca_qp *to_kick;
	bool has_arrived;
};

/*
 * These format an address for the text of a reason, such as "LID 2" or "192.0.2.1". The string is
 * valid until the end of the enclosing C block.
 */
#define shca_destination(path)	shca_name_destination((char[INET6_ADDRSTRLEN]) {}, path)
#define shca_source(burst)	shca_name_source((char[INET6_ADDRSTRLEN]) {}, burst)

const char *shca_name_destination(char *text, const struct shca_path *path);
const char *shca_name_source(char *text, const struct shca_burst *burst);

static inline const struct in6_addr *shca_gid_ip(const struct shca_gid *gid)
{
	return (const struct in6_addr *)gid;
}

static inline bool shca_gid_is_ipv4(const struct shca_gid *gid)
{
	return ipv6_addr_v4mapped(shca_gid_ip(gid));
}

static inline __be32 shca_gid_ipv4(const struct shca_gid *gid)
{
	return shca_gid_ip(gid)->s6_addr32[3];
}

static inline bool shca_gids_equal(const struct shca_gid *a, const struct shca_gid *b)
{
	return a->prefix == b->prefix && a->guid == b->guid;
}

static inline bool shca_gid_is_group(const struct shca_gid *gid)
{
	return shca_gid_is_ipv4(gid) ? ipv4_is_multicast(shca_gid_ipv4(gid)) :
				       ipv6_addr_is_multicast(shca_gid_ip(gid));
}

/* Returns whether the packets on @path have IP and UDP headers. */
static inline bool shca_path_is_v2(const struct shca_path *path)
{
	return path->is_roce && !path->is_v1;
}

/* Returns whether the packets on @path have an IPv4 header. RoCE v1 has a GRH for any address. */
static inline bool shca_path_is_ipv4(const struct shca_path *path)
{
	return shca_path_is_v2(path) && shca_gid_is_ipv4(&path->dgid);
}

static inline const char *shca_qp_type_name(enum shca_qp_type qp_type)
{
	static const char names[][4] = {
		[SHCA_RC] = "RC", [SHCA_UC] = "UC", [SHCA_UD] = "UD", [SHCA_XRC] = "XRC",
		[SHCA_DC] = "DC",
	};

	return names[qp_type];
}

static inline bool shca_is_reliable(enum shca_qp_type qp_type)
{
	return BIT(qp_type) & SHCA_RELIABLE;
}

/* Returns whether each WQE of this QP type has its own address vector. */
static inline bool shca_is_connectionless(enum shca_qp_type qp_type)
{
	return qp_type == SHCA_UD || qp_type == SHCA_DC;
}

static inline bool shca_is_reply(const struct shca_burst *burst)
{
	return burst->op >= SHCA_OP_ACK;
}

/* Returns whether the packet has crossed a network, so that @burst->sender says nothing. */
static inline bool shca_is_from_network(const struct shca_burst *burst)
{
	return burst->was_queued && burst->path.is_roce;
}

/* Returns whether the network has marked the packet with ECN, to report congestion. */
static inline bool shca_is_marked(const struct shca_burst *burst)
{
	return burst->was_queued && shca_path_is_v2(&burst->path) &&
	       INET_ECN_is_ce(burst->path.tclass);
}

/* Returns whether a request of type @op gets a response with data, as a READ or an atomic does. */
static inline bool shca_has_response(enum shca_op op)
{
	return op != SHCA_OP_SEND && op != SHCA_OP_WRITE;
}

/* Returns how many packets carry @length bytes. An empty message takes one packet. */
static inline u32 shca_packets(u32 length, u8 log_mtu)
{
	return length ? ((length - 1) >> log_mtu) + 1 : 1;
}

static inline u32 shca_psn_add(u32 psn, u32 count)
{
	return (psn + count) & SHCA_PSN_MASK;
}

/* Returns how far PSN @a is ahead of PSN @b, or a negative number if @a is behind. */
static inline s32 shca_psn_diff(u32 a, u32 b)
{
	return sign_extend32(a - b, 23);
}

#endif /* SHCA_PACKET_H */
