// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The flow actions that change a frame: header modification, encapsulation and decapsulation.
 */
#include <linux/if_vlan.h>

#include "eth/checksum.h"
#include "eth/rewrite.h"

enum header { ETHERNET, VLAN, ETHERTYPE, IPV4, IPV6, IP, TCP, UDP };

#define FIELD(name)	MLX5_ACTION_IN_FIELD_OUT_##name

/* The fields that an action can name. @offset counts bits from the start of @header. */
static const struct header_field {
	u8 header;
	u16 offset;
	u8 width;
} header_fields[] = {
	[FIELD(DMAC_47_16)]	= { ETHERNET, 0, 32 },
	[FIELD(DMAC_15_0)]	= { ETHERNET, 32, 16 },
	[FIELD(SMAC_47_16)]	= { ETHERNET, 48, 32 },
	[FIELD(SMAC_15_0)]	= { ETHERNET, 80, 16 },
	[FIELD(FIRST_VID)]	= { VLAN, 4, 12 },
	[FIELD(ETHERTYPE)]	= { ETHERTYPE, 0, 16 },
	[FIELD(IP_DSCP)]	= { IP, 0, 6 },
	[FIELD(IP_TTL)]		= { IPV4, 64, 8 },
	[FIELD(SIPV4)]		= { IPV4, 96, 32 },
	[FIELD(DIPV4)]		= { IPV4, 128, 32 },
	[FIELD(IPV6_HOPLIMIT)]	= { IPV6, 56, 8 },
	[FIELD(SIPV6_127_96)]	= { IPV6, 64, 32 },
	[FIELD(SIPV6_95_64)]	= { IPV6, 96, 32 },
	[FIELD(SIPV6_63_32)]	= { IPV6, 128, 32 },
	[FIELD(SIPV6_31_0)]	= { IPV6, 160, 32 },
	[FIELD(DIPV6_127_96)]	= { IPV6, 192, 32 },
	[FIELD(DIPV6_95_64)]	= { IPV6, 224, 32 },
	[FIELD(DIPV6_63_32)]	= { IPV6, 256, 32 },
	[FIELD(DIPV6_31_0)]	= { IPV6, 288, 32 },
	[FIELD(TCP_SPORT)]	= { TCP, 0, 16 },
	[FIELD(TCP_DPORT)]	= { TCP, 16, 16 },
	[FIELD(TCP_SEQ_NUM)]	= { TCP, 32, 32 },
	[FIELD(TCP_ACK_NUM)]	= { TCP, 64, 32 },
	[FIELD(TCP_FLAGS)]	= { TCP, 103, 9 },
	[FIELD(UDP_SPORT)]	= { UDP, 0, 16 },
	[FIELD(UDP_DPORT)]	= { UDP, 16, 16 },
};

/* Returns the number of bits in an MLX5_ACTION_IN_FIELD_*, or 0 if the field is not supported. */
u8 shca_header_field_width(u16 field)
{
	return field < ARRAY_SIZE(header_fields) ? header_fields[field].width : 0;
}

/* Returns the offset in bits at which the frame has @header, or -1. For IP, that of the DSCP. */
static int find_header(const struct shca_headers *outer, enum header header)
{
	switch (header) {
	case ETHERNET:
		return outer->l3 ? 0 : -1;
	case VLAN:
		return outer->l3 > ETH_HLEN ? ETH_HLEN * 8 : -1;
	case ETHERTYPE:
		return outer->l3 ? (outer->l3 - ETH_TLEN) * 8 : -1;
	case IP:
		return outer->ip_version ? outer->l3 * 8 + (outer->ip_version == 4 ? 8 : 4) : -1;
	case IPV4:
	case IPV6:
		return outer->ip_version == (header == IPV4 ? 4 : 6) ? outer->l3 * 8 : -1;
	case TCP:
		return shca_is_tcp(outer) ? outer->l4 * 8 : -1;
	default:
		return shca_is_udp(outer) ? outer->l4 * 8 : -1;
	}
}

/* Returns the offset in the frame of bit @bit of @field, counted from its lowest bit, or -1. */
static int find_bit(const struct shca_frame *frame, u16 field, u8 bit)
{
	const struct header_field *at = &header_fields[field];
	int start = find_header(&frame->outer, at->header);

	return start < 0 || bit >= at->width ? -1 : start + at->offset + at->width - 1 - bit;
}

static u32 read_field(const struct shca_frame *frame, u16 field, u8 offset, u8 length)
{
	u32 i, value = 0;

	for (i = 0; i < length; i++) {
		int at = find_bit(frame, field, offset + i);

		if (at >= 0 && frame->skb->data[at / 8] & 0x80 >> at % 8)
			value |= BIT(i);
	}
	return value;
}

/* Does nothing if the frame lacks the header that holds @field. */
static void write_field(struct shca_frame *frame, u16 field, u8 offset, u8 length, u32 value)
{
	u32 i;

	for (i = 0; i < length; i++) {
		int at = find_bit(frame, field, offset + i);

		if (at < 0)
			return;
		frame->skb->data[at / 8] &= ~(0x80 >> at % 8);
		frame->skb->data[at / 8] |= (value >> i & 1) << (7 - at % 8);
	}
}

static void apply(struct shca_frame *frame, const void *action)
{
	u8 offset = MLX5_GET(set_action_in, action, offset);
	u8 length = MLX5_GET(set_action_in, action, length) ?: 32;
	u16 field = MLX5_GET(set_action_in, action, field);
	u32 data = MLX5_GET(set_action_in, action, data);

	switch (MLX5_GET(set_action_in, action, action_type)) {
	case MLX5_ACTION_TYPE_SET:
		write_field(frame, field, offset, length, data);
		break;
	case MLX5_ACTION_TYPE_ADD:
		write_field(frame, field, 0, 32, read_field(frame, field, 0, 32) + data);
		break;
	default:
		write_field(frame, MLX5_GET(copy_action_in, action, dst_field),
			    MLX5_GET(copy_action_in, action, dst_offset), length,
			    read_field(frame, field, offset, length));
	}
}

/* Checksums follow the change. Only those that were correct are correct afterwards. */
void shca_modify_header(struct shca_frame *frame, const struct shca_modify_header *modify)
{
	const struct shca_headers *outer = &frame->outer;
	u8 *bytes = frame->skb->data;
	bool l3_was_ok = shca_l3_is_ok(bytes, outer);
	bool l4_was_ok = outer->has_ports && !shca_l4_sum(bytes, outer);
	unsigned int i;

	for (i = 0; i < modify->count; i++)
		apply(frame, modify->actions[i]);
	if (l3_was_ok)
		shca_set_l3_checksum(bytes, outer);
	if (l4_was_ok)
		shca_set_l4_checksum(bytes, outer);
	shca_frame_parse(frame);
}

/* Leaves the Ethernet frame that is in the frame's tunnel. Returns false if there is none. */
bool shca_decapsulate(struct shca_frame *frame)
{
	if (!frame->inner_l2)
		return false;

	skb_pull(frame->skb, frame->inner_l2);
	shca_frame_parse(frame);
	return true;
}

/* Returns false if the frame lacks the headers that @reformat replaces, or there is no memory. */
bool shca_reformat(struct shca_frame *frame, const struct shca_reformat *reformat)
{
	struct sk_buff *skb = frame->skb;

	if (reformat->type == MLX5_REFORMAT_TYPE_L3_TUNNEL_TO_L2) {
		if (!frame->inner.l3)
			return false;
		skb_pull(skb, frame->inner.l3);
	} else if (reformat->type == MLX5_REFORMAT_TYPE_L2_TO_L3_TUNNEL) {
		skb_pull(skb, frame->outer.l3);
	}
	if (skb_cow_head(skb, reformat->size))
		return false;

	memcpy(skb_push(skb, reformat->size), reformat->data, reformat->size);
	shca_frame_parse(frame);
	if (reformat->type != MLX5_REFORMAT_TYPE_L3_TUNNEL_TO_L2) {
		shca_set_lengths(skb->data, skb->len, &frame->outer);
		shca_set_l3_checksum(skb->data, &frame->outer);
	}
	return true;
}
