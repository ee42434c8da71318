// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Announcing raw Ethernet, and the privilege that it needs.
 */
#include "verbs/ethernet.h"

#define HASH_FIELDS	(MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_DST_IPV4 | MLX5_RX_HASH_SRC_IPV6 | \
			 MLX5_RX_HASH_DST_IPV6 | MLX5_RX_HASH_SRC_PORT_TCP | \
			 MLX5_RX_HASH_DST_PORT_TCP | MLX5_RX_HASH_SRC_PORT_UDP | \
			 MLX5_RX_HASH_DST_PORT_UDP)

/* Adds the verbs of raw Ethernet to a device whose adapter has that feature. */
void shca_ib_enable_ethernet(struct ib_device *ibdev)
{
	if (!shca_ib_has_ethernet(ibdev))
		return;

	ib_set_device_ops(ibdev, &shca_ib_wq_ops);
	ib_set_device_ops(ibdev, &shca_ib_flow_ops);
	ib_set_device_ops(ibdev, &shca_ib_flow_action_ops);
	ib_set_device_ops(ibdev, &shca_ib_flow_counter_ops);
}

/* Adds to the attributes of the device. */
void shca_ib_describe_ethernet(struct ib_device *ibdev, struct ib_device_attr *attr,
			       struct mlx5_ib_query_device_resp *resp)
{
	const struct shca_ib_dev *dev = to_sdev(ibdev);
	const u32 types = BIT(IB_QPT_RAW_PACKET);

	if (!shca_ib_has_ethernet(ibdev))
		return;

	attr->device_cap_flags |= IB_DEVICE_RAW_IP_CSUM | IB_DEVICE_RAW_SCATTER_FCS |
				  IB_DEVICE_MANAGED_FLOW_STEERING;
	attr->raw_packet_caps = IB_RAW_PACKET_CAP_IP_CSUM | IB_RAW_PACKET_CAP_CVLAN_STRIPPING |
				IB_RAW_PACKET_CAP_SCATTER_FCS;
	attr->max_wq_type_rq = BIT(SHCA_CAP(dev, log_max_rq));
	attr->rss_caps = (struct ib_rss_caps) {
		.supported_qpts = types,
		.max_rwq_indirection_tables = BIT(SHCA_CAP(dev, log_max_rqt)),
		.max_rwq_indirection_table_size = BIT(SHCA_CAP(dev, log_max_rqt_size)),
	};

	resp->tso_caps = (struct mlx5_ib_tso_caps) { SHCA_MAX_LSO, types };
	resp->rss_caps.rx_hash_fields_mask = HASH_FIELDS;
	resp->rss_caps.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ;
	resp->mlx5_ib_support_multi_pkt_send_wqes = MLX5_IB_SUPPORT_EMPW;
	resp->striding_rq_caps = (struct mlx5_ib_striding_rq_caps) {
		SHCA_LOG_MIN_STRIDE_SIZE, SHCA_LOG_MAX_STRIDE_SIZE, SHCA_LOG_MIN_STRIDES,
		SHCA_LOG_MAX_STRIDES, types
	};
	if (SHCA_CAP(dev, qos))
		resp->packet_pacing_caps = (struct mlx5_packet_pacing_caps) {
			SHCA_MIN_RATE, SHCA_MAX_RATE, types, MLX5_IB_PP_SUPPORT_BURST
		};
}

int shca_ib_check_net_raw(struct ib_device *ibdev, const char *verb)
{
	if (shca_ib_has_net_raw(to_sdev(ibdev)))
		return 0;
	return shca_ib_refuse(ibdev, -EPERM,
			      "%s: this needs CAP_NET_RAW in the network namespace of the interface",
			      verb);
}
