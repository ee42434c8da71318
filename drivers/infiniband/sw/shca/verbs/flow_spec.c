// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Converting the header specifications of ibv_create_flow() to a mask and a value.
 */
#include <linux/if_vlan.h>
#include <net/gre.h>
#include <net/inet_ecn.h>

#include "verbs/ethernet.h"

/*
 * Each function sets the fields of one fte_match_param from one filter, and is called for the mask
 * and for the value. @headers is the outer or the inner part of @match.
 */
#define SET(field, value)	MLX5_SET(fte_match_set_lyr_2_4, headers, field, value)
#define AT(field)		MLX5_ADDR_OF(fte_match_set_lyr_2_4, headers, field)
#define SET_MISC(field, value)	MLX5_SET(fte_match_param, match, misc_parameters.field, value)

static void set_eth(void *headers, const struct ib_flow_eth_filter *filter, bool has_vlan)
{
	u16 tci = ntohs(filter->vlan_tag);

	memcpy(AT(dmac_47_16), filter->dst_mac, ETH_ALEN);
	memcpy(AT(smac_47_16), filter->src_mac, ETH_ALEN);
	SET(ethertype, ntohs(filter->ether_type));
	SET(cvlan_tag, has_vlan);
	SET(first_prio, tci >> VLAN_PRIO_SHIFT);
	SET(first_cfi, !!(tci & VLAN_CFI_MASK));
	SET(first_vid, tci & VLAN_VID_MASK);
}

static void set_ip(void *headers, u8 version, u8 protocol, u8 class)
{
	SET(ip_version, version);
	SET(ip_protocol, MLX5_GET(fte_match_set_lyr_2_4, headers, ip_protocol) | protocol);
	SET(ip_dscp, FIELD_GET(SHCA_TCLASS_DSCP, class));
	SET(ip_ecn, class & INET_ECN_MASK);
}

static void set_ipv4(void *headers, const struct ib_flow_ipv4_filter *filter, u8 version)
{
	set_ip(headers, version, filter->proto, filter->tos);
	SET(src_ipv4_src_ipv6.ipv4_layout.ipv4, ntohl(filter->src_ip));
	SET(dst_ipv4_dst_ipv6.ipv4_layout.ipv4, ntohl(filter->dst_ip));
}

static void set_ipv6(void *match, void *headers, const struct ib_flow_ipv6_filter *filter,
		     u8 version)
{
	set_ip(headers, version, filter->next_hdr, filter->traffic_class);
	memcpy(AT(src_ipv4_src_ipv6), filter->src_ip, sizeof(filter->src_ip));
	memcpy(AT(dst_ipv4_dst_ipv6), filter->dst_ip, sizeof(filter->dst_ip));
	if (headers == match)
		SET_MISC(outer_ipv6_flow_label, ntohl(filter->flow_label));
	else
		SET_MISC(inner_ipv6_flow_label, ntohl(filter->flow_label));
}

static void set_ports(void *headers, const struct ib_flow_tcp_udp_filter *filter, bool is_tcp)
{
	if (is_tcp) {
		SET(tcp_sport, ntohs(filter->src_port));
		SET(tcp_dport, ntohs(filter->dst_port));
	} else {
		SET(udp_sport, ntohs(filter->src_port));
		SET(udp_dport, ntohs(filter->dst_port));
	}
}

static void set_gre(void *match, const struct ib_flow_gre_filter *filter)
{
	SET_MISC(gre_protocol, ntohs(filter->protocol));
	SET_MISC(gre_key.key, ntohl(filter->key));
}

/* Returns false if an IP specification has asked for another protocol. */
static bool require_protocol(void *mask, void *value, u8 protocol)
{
	u8 bits = MLX5_GET(fte_match_set_lyr_2_4, mask, ip_protocol);

	if (bits && (bits != U8_MAX ||
		     MLX5_GET(fte_match_set_lyr_2_4, value, ip_protocol) != protocol))
		return false;

	MLX5_SET(fte_match_set_lyr_2_4, mask, ip_protocol, U8_MAX);
	MLX5_SET(fte_match_set_lyr_2_4, value, ip_protocol, protocol);
	return true;
}

static int refuse_field(struct ib_device *ibdev, const char *field)
{
	return shca_ib_refuse(ibdev, -EOPNOTSUPP, "create_flow: a mask for %s is not supported",
			      field);
}

/* The RDMA core has cleared the bits of the value that the mask lacks. */
int shca_ib_add_match(struct ib_device *ibdev, const union ib_flow_spec *spec,
		      struct shca_flow_attr *attr)
{
	bool is_inner = spec->type & IB_FLOW_SPEC_INNER;
	size_t at = is_inner ? MLX5_BYTE_OFF(fte_match_param, inner_headers) : 0;
	void *mask = (void *)&attr->mask + at, *value = (void *)&attr->value + at;
	u32 type = spec->type & ~IB_FLOW_SPEC_INNER;

	switch (type) {
	case IB_FLOW_SPEC_ETH:
		set_eth(mask, &spec->eth.mask, spec->eth.mask.vlan_tag);
		set_eth(value, &spec->eth.val, spec->eth.mask.vlan_tag);
		return 0;
	case IB_FLOW_SPEC_IPV4:
		if (spec->ipv4.mask.ttl || spec->ipv4.mask.flags)
			return refuse_field(ibdev, "ttl or flags");
		set_ipv4(mask, &spec->ipv4.mask, 0xf);
		set_ipv4(value, &spec->ipv4.val, 4);
		return 0;
	case IB_FLOW_SPEC_IPV6:
		if (spec->ipv6.mask.hop_limit)
			return refuse_field(ibdev, "hop_limit");
		set_ipv6(&attr->mask, mask, &spec->ipv6.mask, 0xf);
		set_ipv6(&attr->value, value, &spec->ipv6.val, 6);
		return 0;
	case IB_FLOW_SPEC_TCP:
	case IB_FLOW_SPEC_UDP:
		if (!require_protocol(mask, value,
				      type == IB_FLOW_SPEC_TCP ? IPPROTO_TCP : IPPROTO_UDP))
			break;
		set_ports(mask, &spec->tcp_udp.mask, type == IB_FLOW_SPEC_TCP);
		set_ports(value, &spec->tcp_udp.val, type == IB_FLOW_SPEC_TCP);
		return 0;
	case IB_FLOW_SPEC_GRE:
		if (spec->gre.mask.c_ks_res0_ver)
			return refuse_field(ibdev, "c_ks_res0_ver");
		if (!require_protocol(mask, value, IPPROTO_GRE))
			break;
		set_gre(&attr->mask, &spec->gre.mask);
		set_gre(&attr->value, &spec->gre.val);
		return 0;
	case IB_FLOW_SPEC_VXLAN_TUNNEL:
		MLX5_SET(fte_match_param, &attr->mask, misc_parameters.vxlan_vni,
			 ntohl(spec->tunnel.mask.tunnel_id));
		MLX5_SET(fte_match_param, &attr->value, misc_parameters.vxlan_vni,
			 ntohl(spec->tunnel.val.tunnel_id));
		return 0;
	default:
		return shca_ib_refuse(ibdev, type == IB_FLOW_SPEC_IB ? -EINVAL : -EOPNOTSUPP,
				      "create_flow: a specification of type 0x%x is not supported",
				      spec->type);
	}
	return shca_ib_refuse(ibdev, -EINVAL,
			      "create_flow: a specification of type 0x%x does not fit the IP protocol before it",
			      spec->type);
}
