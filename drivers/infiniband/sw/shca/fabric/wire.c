// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Cutting a burst into packets, and writing one out from its LRH to its ICRC.
 */
#include <linux/bitfield.h>
#include <linux/crc32.h>
#include <linux/unaligned.h>
#include <rdma/ib_pack.h>

#include "fabric/wire.h"

#define RETH_BYTES		16
#define AETH_BYTES		4
#define XRCETH_BYTES		4
#define ATOMIC_ETH_BYTES	28

#define LRH_LANE		GENMASK(15, 12)
#define LRH_SL			GENMASK(7, 4)
#define LRH_NEXT_BTH		2
#define LRH_NEXT_GRH		3

#define GRH_VERSION		GENMASK(31, 28)
#define GRH_TCLASS		GENMASK(27, 20)
#define GRH_NEXT_BTH		0x1b

#define BTH_OPCODE		GENMASK(31, 24)
#define BTH_SOLICITED		BIT(23)
#define BTH_MIGRATED		BIT(22)
#define BTH_PAD			GENMASK(21, 20)
#define BTH_WANTS_ACK		BIT(31)
/* The byte of the BTH that the ICRC leaves out */
#define BTH_VARIANT_AT		4

#define AETH_SYNDROME		GENMASK(31, 24)
#define AETH_NO_CREDITS		0x1f

#define OPCODE_XRC		0xa0
/* DC and masked atomics have no public format, and get opcodes from the makers' own range. */
#define OPCODE_DC		0xe0
#define OPCODE_MASKED_SWAP	0xfd
#define OPCODE_MASKED_ADD	0xfe

static bool has_xrceth(const struct shca_burst *burst)
{
	return burst->service == SHCA_XRC && !shca_is_reply(burst);
}

/* Headers that a burst has once, whatever the number of its packets */
static u32 extended_headers(const struct shca_burst *burst, u32 packets)
{
	u32 bytes = burst->has_imm || burst->has_inv ? sizeof(burst->imm) : 0;

	switch (burst->op) {
	case SHCA_OP_SEND:
		return bytes + (burst->service == SHCA_UD ? IB_DETH_BYTES : 0);
	case SHCA_OP_WRITE:
	case SHCA_OP_READ:
		return bytes + (burst->first ? RETH_BYTES : 0);
	case SHCA_OP_ACK:
		return AETH_BYTES;
	case SHCA_OP_READ_RESPONSE:
		return min_t(u32, packets, burst->first + burst->last) * AETH_BYTES;
	case SHCA_OP_ATOMIC_ACK:
		return AETH_BYTES + sizeof(u64);
	default:
		return ATOMIC_ETH_BYTES;
	}
}

/* The bytes of all of the burst's packets, without their VCRCs */
u32 shca_wire_size(const struct shca_burst *burst)
{
	u32 packets = shca_packets(burst->length, burst->log_mtu);
	u32 each = IB_LRH_BYTES + IB_BTH_BYTES + IB_ICRC_BYTES +
		   (burst->path.global ? IB_GRH_BYTES : 0) + (has_xrceth(burst) ? XRCETH_BYTES : 0);

	return packets * each + extended_headers(burst, packets) + ALIGN(burst->length,
									 sizeof(u32));
}

/* Makes @packet the one at @index of @burst, whose payload it borrows. */
void shca_wire_cut(const struct shca_burst *burst, u32 index, struct shca_burst *packet)
{
	u32 offset = index << burst->log_mtu;

	*packet = *burst;
	packet->psn = shca_psn_add(burst->psn, index);
	packet->length = min_t(u32, burst->length - offset, BIT(burst->log_mtu));
	packet->payload.offset += offset;
	packet->first &= !index;
	packet->last &= offset + packet->length == burst->length;
	packet->solicited &= packet->last;
	packet->has_imm &= packet->last;
	packet->has_inv &= packet->last;
}

void shca_wire_grh(const struct shca_burst *packet, struct ib_grh *grh)
{
	const struct shca_path *path = &packet->path;

	grh->version_tclass_flow = cpu_to_be32(FIELD_PREP(GRH_VERSION, 6) |
					       FIELD_PREP(GRH_TCLASS, path->tclass) |
					       path->flow_label);
	grh->paylen = cpu_to_be16(shca_wire_size(packet) - IB_LRH_BYTES - IB_GRH_BYTES);
	grh->next_hdr = GRH_NEXT_BTH;
	grh->hop_limit = path->hop_limit;
	memcpy(&grh->sgid, &packet->sgid, sizeof(grh->sgid));
	memcpy(&grh->dgid, &path->dgid, sizeof(grh->dgid));
}

/* The opcodes of sends and of WRITEs each follow from their first in the same way. */
static u8 place_in_message(const struct shca_burst *packet)
{
	if (!packet->last)
		return packet->first ? IB_OPCODE_SEND_FIRST : IB_OPCODE_SEND_MIDDLE;
	return (packet->first ? IB_OPCODE_SEND_ONLY : IB_OPCODE_SEND_LAST) + packet->has_imm;
}

static u8 operation(const struct shca_burst *packet)
{
	static const u8 read_responses[2][2] = {
		{ IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE, IB_OPCODE_RDMA_READ_RESPONSE_LAST },
		{ IB_OPCODE_RDMA_READ_RESPONSE_FIRST, IB_OPCODE_RDMA_READ_RESPONSE_ONLY },
	};
	static const u8 others[] = {
		[SHCA_OP_READ]			= IB_OPCODE_RDMA_READ_REQUEST,
		[SHCA_OP_COMPARE_SWAP]		= IB_OPCODE_COMPARE_SWAP,
		[SHCA_OP_FETCH_ADD]		= IB_OPCODE_FETCH_ADD,
		[SHCA_OP_MASKED_COMPARE_SWAP]	= OPCODE_MASKED_SWAP,
		[SHCA_OP_MASKED_FETCH_ADD]	= OPCODE_MASKED_ADD,
		[SHCA_OP_ACK]			= IB_OPCODE_ACKNOWLEDGE,
		[SHCA_OP_ATOMIC_ACK]		= IB_OPCODE_ATOMIC_ACKNOWLEDGE,
	};

	if (packet->has_inv)
		return IB_OPCODE_SEND_LAST_WITH_INVALIDATE + packet->first;
	if (packet->op == SHCA_OP_SEND)
		return place_in_message(packet);
	if (packet->op == SHCA_OP_WRITE)
		return IB_OPCODE_RDMA_WRITE_FIRST + place_in_message(packet);
	if (packet->op == SHCA_OP_READ_RESPONSE)
		return read_responses[packet->first][packet->last];
	return others[packet->op];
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

static void put_routing(void **to, const struct shca_burst *packet)
{
	u32 route = (packet->is_smp ? LRH_LANE : 0) | FIELD_PREP(LRH_SL, packet->path.sl) |
		    (packet->path.global ? LRH_NEXT_GRH : LRH_NEXT_BTH);
	struct ib_grh grh;

	put_32(to, route << 16 | packet->path.dlid);
	put_32(to, shca_wire_size(packet) / sizeof(u32) << 16 | packet->slid);
	if (packet->path.global) {
		shca_wire_grh(packet, &grh);
		memcpy(*to, &grh, sizeof(grh));
		*to += sizeof(grh);
	}
}

static void put_bth(void **to, const struct shca_burst *packet)
{
	static const u8 services[] = {
		[SHCA_RC] = IB_OPCODE_RC, [SHCA_UC] = IB_OPCODE_UC, [SHCA_UD] = IB_OPCODE_UD,
		[SHCA_XRC] = OPCODE_XRC, [SHCA_DC] = OPCODE_DC,
	};
	bool wants_ack = packet->last && shca_is_reliable(packet->service) &&
			 !shca_is_reply(packet);

	put_32(to, FIELD_PREP(BTH_OPCODE, services[packet->service] | operation(packet)) |
		   (packet->solicited ? BTH_SOLICITED : 0) | BTH_MIGRATED |
		   FIELD_PREP(BTH_PAD, -packet->length % sizeof(u32)) | packet->pkey);
	put_32(to, packet->dest_qpn);
	put_32(to, (wants_ack ? BTH_WANTS_ACK : 0) | packet->psn);
}

static void put_extended_headers(void **to, const struct shca_burst *packet)
{
	if (has_xrceth(packet))
		put_32(to, packet->srqn);

	if (packet->service == SHCA_UD) {
		put_32(to, packet->qkey);
		put_32(to, packet->src_qpn);
	} else if (shca_is_reply(packet)) {
		if (packet->first || packet->last)
			put_32(to, FIELD_PREP(AETH_SYNDROME, packet->aeth ?: AETH_NO_CREDITS));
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

/* What a switch or a router may change counts as all ones. */
static u32 icrc(const u8 *bytes, u32 length, bool is_global)
{
	u32 bth = IB_LRH_BYTES + (is_global ? IB_GRH_BYTES : 0), size = bth + IB_BTH_BYTES;
	u8 headers[IB_LRH_BYTES + IB_GRH_BYTES + IB_BTH_BYTES] __aligned(8);
	struct ib_grh *grh = (void *)headers + IB_LRH_BYTES;

	memcpy(headers, bytes, size);
	headers[0] |= LRH_LANE >> BITS_PER_BYTE;
	headers[bth + BTH_VARIANT_AT] = U8_MAX;
	if (is_global) {
		memset(headers, U8_MAX, IB_LRH_BYTES);
		grh->version_tclass_flow |= cpu_to_be32(GRH_TCLASS | IB_GRH_FLOWLABEL_MASK);
		grh->hop_limit = U8_MAX;
	}
	return ~crc32_le(crc32_le(U32_MAX, headers, size), bytes + size, length - size);
}

/* Writes the shca_wire_size() bytes of a burst that is one packet. */
void shca_wire_write(const struct shca_burst *packet, void *to)
{
	u32 covered = shca_wire_size(packet) - IB_ICRC_BYTES;
	struct shca_cursor from = packet->payload;
	void *next = to;

	put_routing(&next, packet);
	put_bth(&next, packet);
	put_extended_headers(&next, packet);
	shca_copy(&(struct shca_span) { .bytes = next, .length = packet->length }, &from, false);
	memset(next + packet->length, 0, -packet->length % sizeof(u32));
	put_unaligned_le32(icrc(to, covered, packet->path.global), to + covered);
}
