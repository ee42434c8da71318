// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The capabilities of raw Ethernet. An adapter without a NIC announces none of them.
 */
#include "core/feature.h"
#include "eth/eth.h"

/* The wqe_inline_mode of a card that needs no headers in the WQE */
#define INLINE_NOT_REQUIRED	2

#define SUPPORT(field)		MLX5_SET(flow_table_fields_supported, fields, field, 1)
#define SUPPORT_BOTH(field)	do { SUPPORT(outer_##field); SUPPORT(inner_##field); } while (0)

/* Adds to the general capabilities. */
void shca_eth_general_caps(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(cmd_hca_cap, caps, eth_net_offloads, 1);
	MLX5_SET(cmd_hca_cap, caps, nic_flow_table, 1);
	MLX5_SET(cmd_hca_cap, caps, striding_rq, 1);
	MLX5_SET(cmd_hca_cap, caps, ext_stride_num_range, 1);
	MLX5_SET(cmd_hca_cap, caps, qos, shca_has(hca, SHCA_FEATURE_PACKET_PACING));
	MLX5_SET(cmd_hca_cap, caps, log_max_transport_domain,
		 hca->tables[SHCA_OBJ_TRANSPORT_DOMAIN].log_max);
	MLX5_SET(cmd_hca_cap, caps, log_max_sq, SHCA_LOG_MAX_ETH_QUEUES);
	MLX5_SET(cmd_hca_cap, caps, log_max_rq, SHCA_LOG_MAX_ETH_QUEUES);
	MLX5_SET(cmd_hca_cap, caps, log_max_tis, SHCA_LOG_MAX_ETH_QUEUES);
	MLX5_SET(cmd_hca_cap, caps, log_max_tir, SHCA_LOG_MAX_ETH_QUEUES);
	MLX5_SET(cmd_hca_cap, caps, log_max_rqt, SHCA_LOG_MAX_ETH_QUEUES);
	MLX5_SET(cmd_hca_cap, caps, log_max_rqt_size, SHCA_LOG_MAX_RQT_SIZE);
	MLX5_SET(cmd_hca_cap, caps, max_flow_counter_31_16,
		 BIT(hca->tables[SHCA_OBJ_FLOW_COUNTER].log_max - 16));
}

static void offload_caps(void *caps)
{
	MLX5_SET(per_protocol_networking_offload_caps, caps, csum_cap, 1);
	MLX5_SET(per_protocol_networking_offload_caps, caps, vlan_cap, 1);
	MLX5_SET(per_protocol_networking_offload_caps, caps, wqe_vlan_insert, 1);
	MLX5_SET(per_protocol_networking_offload_caps, caps, scatter_fcs, 1);
	MLX5_SET(per_protocol_networking_offload_caps, caps, enhanced_multi_pkt_send_wqe, 1);
	MLX5_SET(per_protocol_networking_offload_caps, caps, max_lso_cap, ilog2(SHCA_MAX_LSO));
	MLX5_SET(per_protocol_networking_offload_caps, caps, rss_ind_tbl_cap,
		 SHCA_LOG_MAX_RQT_SIZE);
	MLX5_SET(per_protocol_networking_offload_caps, caps, wqe_inline_mode, INLINE_NOT_REQUIRED);
}

static void field_caps(void *fields)
{
	SUPPORT_BOTH(dmac);
	SUPPORT_BOTH(smac);
	SUPPORT_BOTH(ether_type);
	SUPPORT_BOTH(first_prio);
	SUPPORT_BOTH(first_cfi);
	SUPPORT_BOTH(first_vid);
	SUPPORT_BOTH(ip_version);
	SUPPORT_BOTH(sip);
	SUPPORT_BOTH(dip);
	SUPPORT_BOTH(frag);
	SUPPORT_BOTH(ip_protocol);
	SUPPORT_BOTH(ip_ecn);
	SUPPORT_BOTH(ip_dscp);
	SUPPORT_BOTH(udp_sport);
	SUPPORT_BOTH(udp_dport);
	SUPPORT_BOTH(tcp_sport);
	SUPPORT_BOTH(tcp_dport);
	SUPPORT_BOTH(tcp_flags);
	SUPPORT(outer_ipv4_ttl);
	SUPPORT(outer_gre_protocol);
	SUPPORT(outer_gre_key);
	SUPPORT(outer_vxlan_vni);
	SUPPORT(outer_geneve_vni);
	SUPPORT(outer_geneve_oam);
	SUPPORT(outer_geneve_protocol_type);
	SUPPORT(outer_geneve_opt_len);
}

static void table_caps(void *caps, bool is_rx)
{
	MLX5_SET(flow_table_prop_layout, caps, ft_support, 1);
	MLX5_SET(flow_table_prop_layout, caps, flow_counter, 1);
	MLX5_SET(flow_table_prop_layout, caps, flow_modify_en, 1);
	MLX5_SET(flow_table_prop_layout, caps, identified_miss_table_mode, 1);
	MLX5_SET(flow_table_prop_layout, caps, reformat, 1);
	MLX5_SET(flow_table_prop_layout, caps, reformat_and_modify_action, 1);
	MLX5_SET(flow_table_prop_layout, caps, decap, is_rx);
	MLX5_SET(flow_table_prop_layout, caps, reformat_l3_tunnel_to_l2, is_rx);
	MLX5_SET(flow_table_prop_layout, caps, reformat_l2_to_l3_tunnel, !is_rx);
	MLX5_SET(flow_table_prop_layout, caps, max_ft_level, U8_MAX);
	MLX5_SET(flow_table_prop_layout, caps, log_max_ft_size, SHCA_LOG_MAX_TABLE_SIZE);
	MLX5_SET(flow_table_prop_layout, caps, log_max_ft_num, shca_flow_table_class.log_max);
	MLX5_SET(flow_table_prop_layout, caps, log_max_flow, shca_flow_entry_class.log_max);
	MLX5_SET(flow_table_prop_layout, caps, log_max_destination, ilog2(SHCA_MAX_DESTINATIONS));
	MLX5_SET(flow_table_prop_layout, caps, log_max_flow_counter,
		 shca_flow_counter_class.log_max);
	MLX5_SET(flow_table_prop_layout, caps, log_max_modify_header_context,
		 shca_modify_header_class.log_max);
	MLX5_SET(flow_table_prop_layout, caps, max_modify_header_actions, SHCA_MAX_HEADER_ACTIONS);
	field_caps(MLX5_ADDR_OF(flow_table_prop_layout, caps, ft_field_support));
	field_caps(MLX5_ADDR_OF(flow_table_prop_layout, caps, ft_field_bitmask_support));
}

static void steering_caps(void *caps)
{
	MLX5_SET(flow_table_nic_cap, caps, nic_rx_multi_path_tirs, 1);
	MLX5_SET(flow_table_nic_cap, caps, allow_sniffer_and_nic_rx_shared_tir, 1);
	MLX5_SET(flow_table_nic_cap, caps, encap_general_header, 1);
	MLX5_SET(flow_table_nic_cap, caps, log_max_packet_reformat_context,
		 shca_reformat_class.log_max);
	MLX5_SET(flow_table_nic_cap, caps, max_encap_header_size, SHCA_MAX_REFORMAT_SIZE);
	table_caps(MLX5_ADDR_OF(flow_table_nic_cap, caps, flow_table_properties_nic_receive), true);
	table_caps(MLX5_ADDR_OF(flow_table_nic_cap, caps, flow_table_properties_nic_transmit),
		   false);
}

static void pacing_caps(void *caps)
{
	MLX5_SET(qos_cap, caps, packet_pacing, 1);
	MLX5_SET(qos_cap, caps, packet_pacing_burst_bound, 1);
	MLX5_SET(qos_cap, caps, packet_pacing_typical_size, 1);
	MLX5_SET(qos_cap, caps, packet_pacing_uid, 1);
	MLX5_SET(qos_cap, caps, packet_pacing_min_rate, SHCA_MIN_RATE);
	MLX5_SET(qos_cap, caps, packet_pacing_max_rate, SHCA_MAX_RATE);
	MLX5_SET(qos_cap, caps, packet_pacing_rate_table_size, BIT(SHCA_LOG_MAX_RATE_LIMITS));
}

/* Fills in the page @type of the capabilities, if it is about Ethernet. */
void shca_eth_caps(const struct shca_hca *hca, enum mlx5_cap_type type, void *caps, size_t size)
{
	if (type == MLX5_CAP_ETHERNET_OFFLOADS)
		offload_caps(caps);
	else if (type == MLX5_CAP_QOS && shca_has(hca, SHCA_FEATURE_PACKET_PACING))
		pacing_caps(caps);
	/* This page is longer than the shortest output that the command accepts. */
	else if (type == MLX5_CAP_FLOW_TABLE &&
		 size >= MLX5_BYTE_OFF(flow_table_nic_cap, flow_table_properties_nic_transmit_rdma))
		steering_caps(caps);
}
