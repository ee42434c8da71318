/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ethernet frames: finding their headers, and the fields that flows match.
 */
#ifndef SHCA_FRAME_H
#define SHCA_FRAME_H

#include <linux/bitfield.h>
#include <linux/skbuff.h>

#include "core/ifc.h"

/* Flows match the outer headers, the miscellaneous parameters and the inner headers. */
#define SHCA_MATCH_BYTES	MLX5_BYTE_OFF(fte_match_param, misc_parameters_2)
#define SHCA_MATCH_WORDS	(SHCA_MATCH_BYTES / sizeof(u64))

/* The start of an fte_match_param */
struct shca_match {
	u64 words[SHCA_MATCH_WORDS];
};

/**
 * struct shca_headers - where the headers of a frame, or of the packet in its tunnel, are
 * @l3: the offset of the header that follows the Ethernet header and its VLAN tags
 * @l4: the offset of what follows the IP header, if @ip_version is not 0
 * @end: the offset of the end of the IP packet, or of the frame if that comes first
 * @ip_version: 4 or 6, or 0 if there is no whole IP header
 * @protocol: the IP protocol, after any IPv6 extension headers
 * @is_fragment: the IP packet is a fragment
 * @has_ports: a whole TCP or UDP header is at @l4
 */
struct shca_headers {
	u32 l3;
	u32 l4;
	u32 end;
	u8 ip_version;
	u8 protocol;
	bool is_fragment;
	bool has_ports;
};

/**
 * struct shca_frame - a parsed frame
 * @skb: holds the frame, without its FCS, in linear data that no other buffer shares
 * @outer: the frame's own headers
 * @inner: the headers of the packet in the frame's tunnel; zeroed if there is no tunnel
 * @inner_l2: the offset of the Ethernet header in the tunnel, or 0 if there is none
 * @sqn: the SQ that has sent the frame, or 0 if the frame has come from the network
 * @domain: the transport domain of that SQ, or 0
 * @fields: the values of the fields that flows match
 */
struct shca_frame {
	struct sk_buff *skb;
	struct shca_headers outer;
	struct shca_headers inner;
	u32 inner_l2;
	u32 sqn;
	u32 domain;
	struct shca_match fields;
};

void shca_frame_parse_bytes(struct shca_frame *frame, const u8 *bytes, u32 length);
bool shca_frame_carries_rdma(const struct shca_frame *frame);
int shca_find_unmatchable(const u8 *mask);

static inline void shca_frame_parse(struct shca_frame *frame)
{
	shca_frame_parse_bytes(frame, frame->skb->data, frame->skb->len);
}

static inline bool shca_is_tcp(const struct shca_headers *headers)
{
	return headers->has_ports && headers->protocol == IPPROTO_TCP;
}

static inline bool shca_is_udp(const struct shca_headers *headers)
{
	return headers->has_ports && headers->protocol == IPPROTO_UDP;
}

#endif /* SHCA_FRAME_H */
