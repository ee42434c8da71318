// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Splitting a burst into packets, and writing a packet from its first header to its ICRC. The
 * first header is an LRH on InfiniBand, a GRH on RoCE v1, and an IP header on RoCE v2.
 */
#include <linux/bitfield.h>
#include <linux/crc32.h>
#include <net/ip.h>

#include "fabric/wire.h"

#define XRCETH_BYTES		4
#define DC_HEADER_BYTES		20
#define MASKED_HEADER_BYTES	20

#define LRH_VL15		(IB_SC_MASK << IB_SC_SHIFT)
#define LRH_NEXT_BTH		2
#define LRH_NEXT_GRH		3

/* The offset of the byte in the BTH that the ICRC does not cover */
#define BTH_VARIANT_AT		4

#define FIRST	.first = true
#define LAST	.last = true
#define ONLY	.first = true, .last = true
#define IMM	.has_imm = true
#define INV	.has_inv = true

const struct shca_wire_op shca_wire_ops[SHCA_NUM_WIRE_OPS] = {
	[IB_OPCODE_SEND_FIRST]			= { SHCA_OP_SEND, SHCA_CONNECTED, FIRST },
	[IB_OPCODE_SEND_MIDDLE]			= { SHCA_OP_SEND, SHCA_CONNECTED },
	[IB_OPCODE_SEND_LAST]			= { SHCA_OP_SEND, SHCA_CONNECTED, LAST },
	[IB_OPCODE_SEND_LAST_WITH_IMMEDIATE]	= { SHCA_OP_SEND, SHCA_CONNECTED, LAST, IMM },
	[IB_OPCODE_SEND_LAST_WITH_INVALIDATE]	= { SHCA_OP_SEND, SHCA_RELIABLE, LAST, INV },
	[IB_OPCODE_SEND_ONLY]			= { SHCA_OP_SEND, SHCA_ANY_QP_TYPE, ONLY },
	[IB_OPCODE_SEND_ONLY_WITH_IMMEDIATE]	= { SHCA_OP_SEND, SHCA_ANY_QP_TYPE, ONLY, IMM },
	[IB_OPCODE_SEND_ONLY_WITH_INVALIDATE]	= { SHCA_OP_SEND, SHCA_RELIABLE, ONLY, INV },
	[IB_OPCODE_RDMA_WRITE_FIRST]		= { SHCA_OP_WRITE, SHCA_CONNECTED, FIRST },
	[IB_OPCODE_RDMA_WRITE_MIDDLE]		= { SHCA_OP_WRITE, SHCA_CONNECTED },
	[IB_OPCODE_RDMA_WRITE_LAST]		= { SHCA_OP_WRITE, SHCA_CONNECTED, LAST },
	[IB_OPCODE_RDMA_WRITE_LAST_WITH_IMMEDIATE] = { SHCA_OP_WRITE, SHCA_CONNECTED, LAST, IMM },
	[IB_OPCODE_RDMA_WRITE_ONLY]		= { SHCA_OP_WRITE, SHCA_CONNECTED, ONLY },
	[IB_OPCODE_RDMA_WRITE_ONLY_WITH_IMMEDIATE] = { SHCA_OP_WRITE, SHCA_CONNECTED, ONLY, IMM },
	[IB_OPCODE_RDMA_READ_REQUEST]		= { SHCA_OP_READ, SHCA_RELIABLE, ONLY },
	[IB_OPCODE_RDMA_READ_RESPONSE_FIRST]	= { SHCA_OP_READ_RESPONSE, SHCA_RELIABLE, FIRST },
	[IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE]	= { SHCA_OP_READ_RESPONSE, SHCA_RELIABLE },
	[IB_OPCODE_RDMA_READ_RESPONSE_LAST]	= { SHCA_OP_READ_RESPONSE, SHCA_RELIABLE, LAST },
	[IB_OPCODE_RDMA_READ_RESPONSE_ONLY]	= { SHCA_OP_READ_RESPONSE, SHCA_RELIABLE, ONLY },
	[IB_OPCODE_ACKNOWLEDGE]			= { SHCA_OP_ACK, SHCA_RELIABLE, ONLY },
	[IB_OPCODE_ATOMIC_ACKNOWLEDGE]		= { SHCA_OP_ATOMIC_ACK, SHCA_RELIABLE, ONLY },
	[IB_OPCODE_COMPARE_SWAP]		= { SHCA_OP_COMPARE_SWAP, SHCA_RELIABLE, ONLY },
	[IB_OPCODE_FETCH_ADD]			= { SHCA_OP_FETCH_ADD, SHCA_RELIABLE, ONLY },
	[SHCA_OPCODE_MASKED_SWAP % 32]		= { SHCA_OP_MASKED_COMPARE_SWAP, SHCA_RELIABLE,
						    ONLY },
	[SHCA_OPCODE_MASKED_ADD % 32]		= { SHCA_OP_MASKED_FETCH_ADD, SHCA_RELIABLE, ONLY },
};

/* Returns the size of the XRC or DC header, which every request packet of those QP types has. */
static u32 qp_type_header(const struct shca_burst *burst)
{
	if (shca_is_reply(burst))
		return 0;
	if (burst->qp_type == SHCA_XRC)
		return XRCETH_BYTES;
	return burst->qp_type == SHCA_DC ? DC_HEADER_BYTES : 0;
}

/* Returns the size of the extended headers that only the first or last packet of a burst has. */
static u32 extended_headers(const struct shca_burst *burst, u32 packets)
{
	u32 bytes = burst->has_imm || burst->has_inv ? sizeof(burst->imm) : 0;

	switch (burst->op) {
	case SHCA_OP_SEND:
		return bytes + (burst->qp_type == SHCA_UD ? IB_DETH_BYTES : 0);
	case SHCA_OP_WRITE:
	case SHCA_OP_READ:
		return bytes + (burst->first ? sizeof(struct ib_reth) : 0);
	case SHCA_OP_ACK:
		return SHCA_AETH_BYTES;
	case SHCA_OP_READ_RESPONSE:
		return min_t(u32, packets, burst->first + burst->last) * SHCA_AETH_BYTES;
	case SHCA_OP_ATOMIC_ACK:
		return SHCA_AETH_BYTES + sizeof(u64);
	case SHCA_OP_CNP:
		return SHCA_CNP_BYTES;
	default:
		return sizeof(struct ib_atomic_eth) +
		       (shca_is_masked(burst) ? MASKED_HEADER_BYTES : 0);
	}
}

/* Returns the size on a wire of all packets of the burst, without their VCRCs. */
u32 shca_wire_size(const struct shca_burst *burst)
{
	u32 packets = shca_packets(burst->length, burst->log_mtu);
	u32 each = shca_routing_headers(&burst->path) + IB_BTH_BYTES + qp_type_header(burst) +
		   IB_ICRC_BYTES;

	return packets * each + extended_headers(burst, packets) +
	       ALIGN(burst->length, sizeof(u32));
}

/* Fills in @packet as packet number @index of @burst. @packet borrows the payload of @burst. */
void shca_wire_cut(const struct shca_burst *burst, u32 index, struct shca_burst *packet)
{
	u32 offset = index << burst->log_mtu;

	*packet = *burst;
	packet->psn = shca_psn_add(burst->psn, index);
	packet->length = min_t(u32, burst->length - offset, BIT(burst->log_mtu));
	packet->payload.offset += offset;
	packet->first &= !index;
	packet->last &= offset + packet->length == burst->length;
	packet->wants_ack &= offset + packet->length == burst->length;
	packet->solicited &= packet->last;
	packet->has_imm &= packet->last;
	packet->has_inv &= packet->last;
}

/* As on a ConnectX, a RoCE v2 packet leaves as ECN-capable, whatever its traffic class says. */
static u8 tclass_of(const struct shca_burst *packet)
{
	u8 tclass = packet->path.tclass;

	if (!shca_path_is_v2(&packet->path) || packet->was_queued)
		return tclass;
	return (tclass & ~INET_ECN_MASK) | INET_ECN_ECT_0;
}

static void write_ipv4(const struct shca_burst *packet, struct iphdr *ip)
{
	*ip = (struct iphdr) {
		.version = IPVERSION,
		.ihl = sizeof(*ip) / sizeof(u32),
		.tos = tclass_of(packet),
		.tot_len = cpu_to_be16(shca_wire_size(packet)),
		.id = cpu_to_be16(packet->ip_id),
		.frag_off = cpu_to_be16(IP_DF),
		.ttl = packet->path.hop_limit,
		.protocol = IPPROTO_UDP,
		.saddr = shca_gid_ipv4(&packet->sgid),
		.daddr = shca_gid_ipv4(&packet->path.dgid),
	};
	ip_send_check(ip);
}

/*
 * Writes the GRH of a packet, or on RoCE v2 its IP header. An IPv4 header is shorter than a GRH,
 * and is placed at the end of @header.
 */
void shca_wire_grh(const struct shca_burst *packet, union rdma_network_hdr *header)
{
	const struct shca_path *path = &packet->path;
	struct ib_grh *grh = &header->ibgrh;

	if (shca_path_is_ipv4(path)) {
		memset(header->reserved, 0, sizeof(header->reserved));
		write_ipv4(packet, &header->roce4grh);
		return;
	}

	grh->version_tclass_flow = cpu_to_be32(IB_GRH_VERSION << IB_GRH_VERSION_SHIFT |
					       tclass_of(packet) << IB_GRH_TCLASS_SHIFT |
					       path->flow_label);
	grh->paylen = cpu_to_be16(shca_wire_size(packet) - IB_GRH_BYTES -
				  (path->is_roce ? 0 : IB_LRH_BYTES));
	grh->next_hdr = shca_path_is_v2(path) ? IPPROTO_UDP : IB_GRH_NEXT_HDR;
	grh->hop_limit = path->hop_limit;
	memcpy(&grh->sgid, &packet->sgid, sizeof(grh->sgid));
	memcpy(&grh->dgid, &path->dgid, sizeof(grh->dgid));
}

static u32 opcode_of(const struct shca_burst *packet)
{
	const struct shca_wire_op *row = shca_wire_ops;

	while (row < shca_wire_ops + SHCA_NUM_WIRE_OPS - 1 &&
	       (row->op != packet->op || row->first != packet->first || row->last != packet->last ||
		row->has_imm != packet->has_imm || row->has_inv != packet->has_inv))
		row++;
	return shca_qp_type_opcode(shca_is_masked(packet) ? SHCA_DC : packet->qp_type) |
	       (row - shca_wire_ops);
}

static void put_32(void **to, u32 value)
{
	put_unaligned_be32(value, *to);
	*to += sizeof(value);
}

static void put_64(void **to, u64 value)
{
	put_unaligned_be64(value, *to);
	*to += sizeof(value);
}

static void put_grh(void **to, const struct shca_burst *packet, u32 size)
{
	union rdma_network_hdr header;

	shca_wire_grh(packet, &header);
	memcpy(*to, (u8 *)&header + sizeof(header) - size, size);
	*to += size;
}

/* The UDP checksum is 0, because the ICRC protects the packet. */
static void put_ip_and_udp(void **to, const struct shca_burst *packet)
{
	u32 ip_bytes = shca_routing_headers(&packet->path) - IB_UDP_BYTES;

	put_grh(to, packet, ip_bytes);
	put_32(to, (u32)packet->path.udp_sport << 16 | ROCE_V2_UDP_DPORT);
	put_32(to, (shca_wire_size(packet) - ip_bytes) << 16);
}

static void put_lrh_and_grh(void **to, const struct shca_burst *packet)
{
	u32 route = (packet->is_smp ? LRH_VL15 : 0) | packet->path.sl << IB_SL_SHIFT |
		    (packet->path.global ? LRH_NEXT_GRH : LRH_NEXT_BTH);

	put_32(to, route << 16 | packet->path.dlid);
	put_32(to, shca_wire_size(packet) / sizeof(u32) << 16 | packet->slid);
	if (packet->path.global)
		put_grh(to, packet, IB_GRH_BYTES);
}

static void put_bth(void **to, const struct shca_burst *packet)
{
	put_32(to, opcode_of(packet) << IB_BTH_OPCODE_SHIFT | packet->pkey |
		   (packet->is_armed ? 0 : IB_BTH_MIG_REQ) |
		   (packet->solicited ? IB_BTH_SOLICITED : 0) |
		   (-packet->length & IB_BTH_PAD_MASK) << IB_BTH_PAD_SHIFT);
	put_32(to, packet->dest_qpn);
	put_32(to, (packet->wants_ack ? IB_BTH_REQ_ACK : 0) | packet->psn);
}

static void put_cnp(void **to, const struct shca_burst *packet)
{
	put_32(to, IB_BTH_OPCODE_CNP << IB_BTH_OPCODE_SHIFT | packet->pkey);
	put_32(to, IB_BECN_SMASK | packet->dest_qpn);
	put_32(to, 0);
	memset(*to, 0, SHCA_CNP_BYTES);
	*to += SHCA_CNP_BYTES;
}

static void put_extended_headers(void **to, const struct shca_burst *packet)
{
	if (shca_is_masked(packet)) {
		put_32(to, FIELD_PREP(SHCA_MASKED_QP_TYPE, shca_qp_type_opcode(packet->qp_type)) |
			   FIELD_PREP(SHCA_MASKED_SIZE, packet->dma_length));
		put_64(to, packet->swap_mask);
		put_64(to, packet->compare_mask);
	}

	if (qp_type_header(packet) == XRCETH_BYTES) {
		put_32(to, packet->srqn);
	} else if (qp_type_header(packet)) {
		put_32(to, packet->src_qpn);
		put_64(to, packet->dc_key);
		put_64(to, packet->dc_serial);
	}

	if (packet->qp_type == SHCA_UD) {
		put_32(to, packet->qkey);
		put_32(to, packet->src_qpn);
	} else if (shca_is_reply(packet)) {
		if (packet->first || packet->last)
			put_32(to, (packet->aeth ?: IB_AETH_CREDIT_INVAL) << IB_AETH_CREDIT_SHIFT |
				   (packet->msn & IB_MSN_MASK));
		if (packet->op == SHCA_OP_ATOMIC_ACK)
			put_64(to, packet->swap_add);
	} else if (packet->op != SHCA_OP_SEND && packet->first) {
		put_64(to, packet->va);
		put_32(to, packet->rkey);
		if (packet->op <= SHCA_OP_READ) {
			put_32(to, packet->dma_length);
		} else {
			put_64(to, packet->swap_add);
			put_64(to, packet->compare);
		}
	}

	if (packet->has_imm || packet->has_inv)
		put_32(to, be32_to_cpu(packet->imm));
}

/* Returns the size of the headers of a packet on @path, up to and including the BTH. */
u32 shca_wire_base_size(const struct shca_path *path)
{
	return shca_routing_headers(path) + IB_BTH_BYTES;
}

/*
 * Starts the ICRC of the packet at @bytes. Returns the CRC up to the end of the BTH, which the
 * caller continues over the rest of the packet. The fields that a switch or a router may change
 * count as all ones, and so does the LRH that a RoCE packet lacks.
 */
u32 shca_wire_icrc_begin(const struct shca_path *path, const void *bytes)
{
	u8 headers[IB_LRH_BYTES + IB_GRH_BYTES + IB_UDP_BYTES + IB_BTH_BYTES] __aligned(8);
	u32 start = path->is_roce ? IB_LRH_BYTES : 0, bth = start + shca_routing_headers(path);
	struct ib_grh *grh = (void *)headers + IB_LRH_BYTES;
	struct iphdr *ip = (void *)grh;

	memcpy(headers + start, bytes, shca_wire_base_size(path));
	headers[bth + BTH_VARIANT_AT] = U8_MAX;
	if (path->global)
		memset(headers, U8_MAX, IB_LRH_BYTES);
	else
		headers[0] |= LRH_VL15 >> BITS_PER_BYTE;

	if (shca_path_is_v2(path))
		((struct udphdr *)&headers[bth - IB_UDP_BYTES])->check = CSUM_MANGLED_0;
	if (shca_path_is_ipv4(path)) {
		ip->tos = U8_MAX;
		ip->ttl = U8_MAX;
		ip->check = CSUM_MANGLED_0;
	} else if (path->global) {
		grh->version_tclass_flow |= cpu_to_be32(BIT(IB_GRH_VERSION_SHIFT) - 1);
		grh->hop_limit = U8_MAX;
	}
	return crc32_le(U32_MAX, headers, bth + IB_BTH_BYTES);
}

/* Writes a burst of one packet in wire format. @to must have space for shca_wire_size() bytes. */
void shca_wire_write(const struct shca_burst *packet, void *to)
{
	u32 covered = shca_wire_size(packet) - IB_ICRC_BYTES;
	u32 crc, base = shca_wire_base_size(&packet->path);
	struct shca_cursor from = packet->payload;
	void *next = to;

	if (packet->path.is_v1)
		put_grh(&next, packet, IB_GRH_BYTES);
	else if (packet->path.is_roce)
		put_ip_and_udp(&next, packet);
	else
		put_lrh_and_grh(&next, packet);
	if (packet->op == SHCA_OP_CNP) {
		put_cnp(&next, packet);
	} else {
		put_bth(&next, packet);
		put_extended_headers(&next, packet);
	}
	shca_copy(&(struct shca_span) { .bytes = next, .length = packet->length }, &from, false);
	memset(next + packet->length, 0, -packet->length % sizeof(u32));
	crc = shca_crc32(shca_wire_icrc_begin(&packet->path, to), to + base, covered - base);
	put_unaligned_le32(~crc, to + covered);
}
