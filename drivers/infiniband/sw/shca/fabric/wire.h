/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The wire format of bursts, as InfiniBand packets or as RoCE packets of either version.
 */
#ifndef SHCA_WIRE_H
#define SHCA_WIRE_H

#include <rdma/ib_pack.h>

#include "fabric/packet.h"

/* Upper limits on the size of a packet's headers, and on the size of a whole packet */
#define SHCA_MAX_HEADERS	128U
#define SHCA_MAX_PACKET		(SHCA_MAX_HEADERS + SZ_4K + IB_ICRC_BYTES)

#define SHCA_AETH_BYTES		sizeof_field(union ib_ehdrs, aeth)

#define SHCA_OPCODE_QP_TYPE	GENMASK(7, 5)
#define SHCA_OPCODE_XRC		0xa0
/* A CNP has this many reserved bytes after its BTH. */
#define SHCA_CNP_BYTES		16
/* DC and masked atomics have no public wire format, so they use vendor-specific opcodes. */
#define SHCA_OPCODE_DC		0xe0
#define SHCA_OPCODE_MASKED_SWAP	0xfd
#define SHCA_OPCODE_MASKED_ADD	0xfe

/* The fields of the 32-bit word that follows the BTH of a masked atomic */
#define SHCA_MASKED_QP_TYPE	GENMASK(31, 24)
#define SHCA_MASKED_SIZE	GENMASK(7, 0)

/**
 * struct shca_wire_op - what the low five bits of a BTH opcode mean
 * @op: an enum shca_op
 * @qp_types: a bit for each enum shca_qp_type that has this opcode
 * @first: the packet begins its message
 * @last: the packet ends its message
 * @has_imm: the packet carries immediate data
 * @has_inv: the packet carries a key to invalidate
 */
struct shca_wire_op {
	u8 op;
	u8 qp_types;
	bool first;
	bool last;
	bool has_imm;
	bool has_inv;
};

#define SHCA_NUM_WIRE_OPS	32

extern const struct shca_wire_op shca_wire_ops[SHCA_NUM_WIRE_OPS];

/* Returns the bits of a BTH opcode that stand for @qp_type. */
static inline u8 shca_qp_type_opcode(enum shca_qp_type qp_type)
{
	static const u8 opcodes[] = {
		[SHCA_RC] = IB_OPCODE_RC, [SHCA_UC] = IB_OPCODE_UC, [SHCA_UD] = IB_OPCODE_UD,
		[SHCA_XRC] = SHCA_OPCODE_XRC, [SHCA_DC] = SHCA_OPCODE_DC,
	};

	return opcodes[qp_type];
}

static inline bool shca_is_masked(const struct shca_burst *burst)
{
	return burst->op == SHCA_OP_MASKED_COMPARE_SWAP || burst->op == SHCA_OP_MASKED_FETCH_ADD;
}

/* Returns the size of the headers that come before the BTH. */
static inline u32 shca_routing_headers(const struct shca_path *path)
{
	if (!path->is_roce)
		return IB_LRH_BYTES + (path->global ? IB_GRH_BYTES : 0);
	if (path->is_v1)
		return IB_GRH_BYTES;
	return IB_UDP_BYTES + (shca_gid_is_ipv4(&path->dgid) ? IB_IP4_BYTES : IB_GRH_BYTES);
}

/*
 * Like shca_wire_size() without the routing headers, for a whole RC message of @packets. @op is a
 * SEND, a WRITE or a READ, or the reply to one of those.
 */
static inline u32 shca_message_size(enum shca_op op, u32 length, u32 packets, bool has_imm)
{
	u32 size = packets * (IB_BTH_BYTES + IB_ICRC_BYTES) + ALIGN(length, sizeof(u32));

	if (op == SHCA_OP_WRITE || op == SHCA_OP_READ)
		size += sizeof(struct ib_reth);
	else if (op != SHCA_OP_SEND)
		size += min(packets, 2U) * SHCA_AETH_BYTES;
	return size + has_imm * sizeof(__be32);
}

/* wire.c */
u32 shca_wire_size(const struct shca_burst *burst);
u32 shca_wire_base_size(const struct shca_path *path);
void shca_wire_cut(const struct shca_burst *burst, u32 index, struct shca_burst *packet);
void shca_wire_grh(const struct shca_burst *packet, union rdma_network_hdr *header);
u32 shca_wire_icrc_begin(const struct shca_path *path, const void *bytes);
void shca_wire_write(const struct shca_burst *packet, void *to);

#endif /* SHCA_WIRE_H */
