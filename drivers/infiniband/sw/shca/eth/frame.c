// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The parser of Ethernet frames. A frame may come from anyone, so every read is bounded.
 */
#include <linux/if_vlan.h>
#include <net/dsfield.h>
#include <net/gre.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "eth/frame.h"

#define VXLAN_PORT		4789
#define GENEVE_PORT		6081
#define TUNNEL_HEADER_SIZE	8
#define MAX_VLAN_TAGS		2
#define MAX_EXTENSION_HEADERS	4

#define SET(field, value)	MLX5_SET(fte_match_set_lyr_2_4, fields, field, value)
#define AT(field)		MLX5_ADDR_OF(fte_match_set_lyr_2_4, fields, field)
#define SET_MISC(field, value)	MLX5_SET(fte_match_param, match, misc_parameters.field, value)

/* Returns the EtherType of the Ethernet header at @at, or 0 if that header is cut short. */
static u16 parse_l2(const u8 *bytes, u32 length, u32 at, struct shca_headers *headers, void *fields)
{
	unsigned int tags;
	u16 type, tci;

	if (at + ETH_HLEN > length)
		return 0;

	memcpy(AT(dmac_47_16), bytes + at, ETH_ALEN);
	memcpy(AT(smac_47_16), bytes + at + ETH_ALEN, ETH_ALEN);
	at += ETH_HLEN;
	type = get_unaligned_be16(bytes + at - ETH_TLEN);
	for (tags = 0; tags < MAX_VLAN_TAGS && eth_type_vlan(htons(type)); tags++) {
		if (at + VLAN_HLEN > length)
			break;
		tci = get_unaligned_be16(bytes + at);
		if (!tags) {
			SET(cvlan_tag, type == ETH_P_8021Q);
			SET(svlan_tag, type == ETH_P_8021AD);
			SET(first_prio, tci >> VLAN_PRIO_SHIFT);
			SET(first_cfi, !!(tci & VLAN_CFI_MASK));
			SET(first_vid, tci & VLAN_VID_MASK);
		}
		at += VLAN_HLEN;
		type = get_unaligned_be16(bytes + at - ETH_TLEN);
	}
	headers->l3 = at;
	SET(ethertype, type);
	return type;
}

static void set_traffic_class(void *fields, u8 class)
{
	SET(ip_dscp, FIELD_GET(SHCA_TCLASS_DSCP, class));
	SET(ip_ecn, class & INET_ECN_MASK);
}

static void parse_ipv4(const u8 *bytes, u32 length, struct shca_headers *headers, void *fields)
{
	struct iphdr ip;

	if (headers->l3 + sizeof(ip) > length)
		return;
	memcpy(&ip, bytes + headers->l3, sizeof(ip));
	if (ip.version != 4 || ip.ihl * 4 < sizeof(ip) || headers->l3 + ip.ihl * 4 > length)
		return;

	headers->ip_version = 4;
	headers->l4 = headers->l3 + ip.ihl * 4;
	headers->end = clamp(headers->l3 + ntohs(ip.tot_len), headers->l4, length);
	headers->protocol = ip.protocol;
	headers->is_fragment = ip_is_fragment(&ip);
	set_traffic_class(fields, ip.tos);
	SET(ttl_hoplimit, ip.ttl);
	SET(ipv4_ihl, ip.ihl);
	SET(src_ipv4_src_ipv6.ipv4_layout.ipv4, ntohl(ip.saddr));
	SET(dst_ipv4_dst_ipv6.ipv4_layout.ipv4, ntohl(ip.daddr));
}

static bool is_skipped_extension(u8 next)
{
	return next == NEXTHDR_HOP || next == NEXTHDR_ROUTING || next == NEXTHDR_DEST;
}

/* Returns the flow label. */
static u32 parse_ipv6(const u8 *bytes, u32 length, struct shca_headers *headers, void *fields)
{
	u32 i, at = headers->l3 + sizeof(struct ipv6hdr);
	struct ipv6hdr ip;
	u8 next;

	if (at > length)
		return 0;
	memcpy(&ip, bytes + headers->l3, sizeof(ip));
	if (ip.version != 6)
		return 0;

	next = ip.nexthdr;
	for (i = 0; i < MAX_EXTENSION_HEADERS && is_skipped_extension(next); i++) {
		if (at + 8 > length || at + (bytes[at + 1] + 1) * 8 > length)
			break;
		next = bytes[at];
		at += (bytes[at + 1] + 1) * 8;
	}
	headers->is_fragment = next == NEXTHDR_FRAGMENT;
	if (headers->is_fragment && at < length)
		next = bytes[at];

	headers->ip_version = 6;
	headers->l4 = at;
	headers->end = clamp_t(u32, headers->l3 + sizeof(ip) + ntohs(ip.payload_len), at, length);
	headers->protocol = next;
	set_traffic_class(fields, ipv6_get_dsfield(&ip));
	SET(ttl_hoplimit, ip.hop_limit);
	memcpy(AT(src_ipv4_src_ipv6), &ip.saddr, sizeof(ip.saddr));
	memcpy(AT(dst_ipv4_dst_ipv6), &ip.daddr, sizeof(ip.daddr));
	return ntohl(ip6_flowlabel(&ip));
}

static void parse_l4(const u8 *bytes, u32 length, struct shca_headers *headers, void *fields)
{
	const u8 *l4 = bytes + headers->l4;
	u32 rest = length - headers->l4;

	if (headers->protocol == IPPROTO_TCP && rest >= sizeof(struct tcphdr)) {
		headers->has_ports = true;
		SET(tcp_sport, get_unaligned_be16(l4));
		SET(tcp_dport, get_unaligned_be16(l4 + 2));
		SET(tcp_flags, get_unaligned_be16(l4 + 12) & GENMASK(8, 0));
	} else if (headers->protocol == IPPROTO_UDP && rest >= sizeof(struct udphdr)) {
		headers->has_ports = true;
		SET(udp_sport, get_unaligned_be16(l4));
		SET(udp_dport, get_unaligned_be16(l4 + 2));
	}
}

/* Parses the packet of the EtherType @type at headers->l3, and returns its IPv6 flow label. */
static u32 parse_l3(const u8 *bytes, u32 length, u16 type, struct shca_headers *headers,
		    void *fields)
{
	u32 flow_label = 0;

	if (type == ETH_P_IP)
		parse_ipv4(bytes, length, headers, fields);
	else if (type == ETH_P_IPV6)
		flow_label = parse_ipv6(bytes, length, headers, fields);
	if (!headers->ip_version)
		return 0;

	SET(ip_version, headers->ip_version);
	SET(ip_protocol, headers->protocol);
	SET(frag, headers->is_fragment);
	if (!headers->is_fragment)
		parse_l4(bytes, length, headers, fields);
	return flow_label;
}

static u16 parse_gre(const u8 *bytes, u32 length, u32 *at, void *match)
{
	__be16 flags;
	u16 type;

	if (*at + sizeof(struct gre_base_hdr) > length)
		return 0;

	flags = get_unaligned((const __be16 *)(bytes + *at));
	type = get_unaligned_be16(bytes + *at + 2);
	SET_MISC(gre_c_present, !!(flags & GRE_CSUM));
	SET_MISC(gre_k_present, !!(flags & GRE_KEY));
	SET_MISC(gre_s_present, !!(flags & GRE_SEQ));
	SET_MISC(gre_protocol, type);
	*at += sizeof(struct gre_base_hdr) + (flags & GRE_CSUM ? sizeof(u32) : 0);
	if (flags & GRE_KEY && *at + sizeof(u32) <= length)
		SET_MISC(gre_key.key, get_unaligned_be32(bytes + *at));
	*at += hweight16(ntohs(flags & (GRE_KEY | GRE_SEQ))) * sizeof(u32);
	return type;
}

/* Returns the EtherType of what the frame's tunnel carries, or 0. Stores its offset in @at. */
static u16 parse_tunnel(struct shca_frame *frame, const u8 *bytes, u32 length, u32 *at)
{
	const struct shca_headers *outer = &frame->outer;
	void *match = &frame->fields;
	const u8 *tunnel;
	u16 port;

	*at = outer->l4;
	if (!outer->ip_version || outer->is_fragment)
		return 0;
	if (outer->protocol == IPPROTO_GRE)
		return parse_gre(bytes, length, at, match);
	if (!shca_is_udp(outer) || *at + sizeof(struct udphdr) + TUNNEL_HEADER_SIZE > length)
		return 0;

	port = get_unaligned_be16(bytes + *at + offsetof(struct udphdr, dest));
	tunnel = bytes + *at + sizeof(struct udphdr);
	*at += sizeof(struct udphdr) + TUNNEL_HEADER_SIZE;
	if (port == VXLAN_PORT) {
		SET_MISC(vxlan_vni, get_unaligned_be24(tunnel + 4));
		return ETH_P_TEB;
	}
	if (port != GENEVE_PORT)
		return 0;

	SET_MISC(geneve_opt_len, tunnel[0] & GENMASK(5, 0));
	SET_MISC(geneve_oam, tunnel[1] >> 7);
	SET_MISC(geneve_protocol_type, get_unaligned_be16(tunnel + 2));
	SET_MISC(geneve_vni, get_unaligned_be24(tunnel + 4));
	*at += (tunnel[0] & GENMASK(5, 0)) * sizeof(u32);
	return get_unaligned_be16(tunnel + 2);
}

/* Fills in the headers and the fields of @frame from its first @length bytes. */
void shca_frame_parse_bytes(struct shca_frame *frame, const u8 *bytes, u32 length)
{
	void *match = &frame->fields;
	void *fields = MLX5_ADDR_OF(fte_match_param, match, outer_headers);
	u32 at, flow_label;
	u16 type;

	frame->outer = (struct shca_headers) {};
	frame->inner = (struct shca_headers) {};
	frame->inner_l2 = 0;
	memset(match, 0, sizeof(frame->fields));
	SET_MISC(source_sqn, frame->sqn);

	type = parse_l2(bytes, length, 0, &frame->outer, fields);
	flow_label = parse_l3(bytes, length, type, &frame->outer, fields);
	SET_MISC(outer_ipv6_flow_label, flow_label);

	type = parse_tunnel(frame, bytes, length, &at);
	if (!type || at >= length)
		return;

	fields = MLX5_ADDR_OF(fte_match_param, match, inner_headers);
	if (type == ETH_P_TEB) {
		type = parse_l2(bytes, length, at, &frame->inner, fields);
		frame->inner_l2 = frame->inner.l3 ? at : 0;
	} else {
		frame->inner.l3 = at;
		SET(ethertype, type);
	}
	flow_label = parse_l3(bytes, length, type, &frame->inner, fields);
	SET_MISC(inner_ipv6_flow_label, flow_label);
}

bool shca_frame_carries_rdma(const struct shca_frame *frame)
{
	return MLX5_GET(fte_match_param, &frame->fields, outer_headers.ethertype) == ETH_P_IBOE ||
	       MLX5_GET(fte_match_param, &frame->fields, outer_headers.udp_dport) ==
	       ROCE_V2_UDP_DPORT;
}

#define BITS_OF(...)	{ __mlx5_bit_off(__VA_ARGS__), __mlx5_bit_sz(__VA_ARGS__) }
#define HEADER(field)	BITS_OF(fte_match_param, outer_headers.field)
#define MISC(field)	BITS_OF(fte_match_param, misc_parameters.field)
#define INNER_OFFSET	__mlx5_bit_off(fte_match_param, inner_headers)

/* The fields that the parser fills in. It fills in the same inner headers as outer headers. */
static const struct {
	u16 offset;
	u16 width;
} parsed[] = {
	HEADER(smac_47_16), HEADER(smac_15_0), HEADER(ethertype), HEADER(dmac_47_16),
	HEADER(dmac_15_0), HEADER(first_prio), HEADER(first_cfi), HEADER(first_vid),
	HEADER(ip_protocol), HEADER(ip_dscp), HEADER(ip_ecn), HEADER(cvlan_tag), HEADER(svlan_tag),
	HEADER(frag), HEADER(ip_version), HEADER(tcp_flags), HEADER(tcp_sport), HEADER(tcp_dport),
	HEADER(ipv4_ihl), HEADER(ttl_hoplimit), HEADER(udp_sport), HEADER(udp_dport),
	HEADER(src_ipv4_src_ipv6), HEADER(dst_ipv4_dst_ipv6),
	MISC(gre_c_present), MISC(gre_k_present), MISC(gre_s_present), MISC(gre_protocol),
	MISC(gre_key), MISC(vxlan_vni), MISC(geneve_vni), MISC(geneve_oam), MISC(geneve_opt_len),
	MISC(geneve_protocol_type), MISC(outer_ipv6_flow_label), MISC(inner_ipv6_flow_label),
	MISC(source_sqn),
};

static bool is_parsed(unsigned int bit)
{
	unsigned int i;

	if (bit - INNER_OFFSET < __mlx5_bit_sz(fte_match_param, inner_headers))
		bit -= INNER_OFFSET;
	for (i = 0; i < ARRAY_SIZE(parsed); i++)
		if (bit - parsed[i].offset < parsed[i].width)
			return true;
	return false;
}

/* Returns the offset of a bit of the fte_match_param @mask that no frame supplies, or -1. */
int shca_find_unmatchable(const u8 *mask)
{
	unsigned int bit;

	for (bit = 0; bit < MLX5_ST_SZ_BYTES(fte_match_param) * BITS_PER_BYTE; bit++)
		if (mask[bit / BITS_PER_BYTE] & 0x80 >> bit % BITS_PER_BYTE && !is_parsed(bit))
			return bit;
	return -1;
}
