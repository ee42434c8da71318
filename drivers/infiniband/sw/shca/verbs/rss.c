// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The hash configuration of an RSS QP, which becomes the context of a TIR.
 */
#include "verbs/ethernet.h"

#define IPV4	(MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_DST_IPV4)
#define IPV6	(MLX5_RX_HASH_SRC_IPV6 | MLX5_RX_HASH_DST_IPV6)
#define TCP	(MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_DST_PORT_TCP)
#define UDP	(MLX5_RX_HASH_SRC_PORT_UDP | MLX5_RX_HASH_DST_PORT_UDP)

/* Checks the hash of @req, and fills in the parts of @tirc that choose an RQ of @table. */
int shca_ib_describe_rss(struct ib_device *ibdev, const struct ib_rwq_ind_table *table,
			 const struct mlx5_ib_create_qp_rss *req, struct shca_tirc *tirc)
{
	void *select = MLX5_ADDR_OF(tirc, tirc, rx_hash_field_selector_outer);
	u64 fields = req->rx_hash_fields_mask;

	if (req->comp_mask || req->rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ ||
	    fields & ~(u64)(IPV4 | IPV6 | TCP | UDP))
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "create_qp: rx_hash_function 0x%x with rx_hash_fields_mask 0x%llx is not supported; see rss_caps",
				      req->rx_hash_function, fields);
	if (req->rx_key_len != MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key))
		return shca_ib_refuse(ibdev, -EINVAL, "create_qp: rx_hash_key_len %u is not %zu",
				      req->rx_key_len,
				      MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key));
	if (!fields && table->log_ind_tbl_size)
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: a table of several WQs needs an rx_hash_fields_mask");
	if ((fields & IPV4 && fields & IPV6) || (fields & TCP && fields & UDP))
		return shca_ib_refuse(ibdev, -EINVAL,
				      "create_qp: rx_hash_fields_mask 0x%llx mixes IPv4 with IPv6, or TCP with UDP; use a QP for each",
				      fields);

	MLX5_SET(tirc, tirc, disp_type, MLX5_TIRC_DISP_TYPE_INDIRECT);
	MLX5_SET(tirc, tirc, indirect_table, table->ind_tbl_num);
	MLX5_SET(tirc, tirc, rx_hash_fn, MLX5_RX_HASH_FN_TOEPLITZ);
	memcpy(MLX5_ADDR_OF(tirc, tirc, rx_hash_toeplitz_key), req->rx_hash_key,
	       MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key));
	MLX5_SET(rx_hash_field_select, select, l3_prot_type,
		 fields & IPV6 ? MLX5_L3_PROT_TYPE_IPV6 : MLX5_L3_PROT_TYPE_IPV4);
	MLX5_SET(rx_hash_field_select, select, l4_prot_type,
		 fields & UDP ? MLX5_L4_PROT_TYPE_UDP : MLX5_L4_PROT_TYPE_TCP);
	/* In the verbs and in the TIR, the bit of a destination follows that of its source. */
	MLX5_SET(rx_hash_field_select, select, selected_fields,
		 (FIELD_GET(IPV4, fields) | FIELD_GET(IPV6, fields)) * MLX5_HASH_FIELD_SEL_SRC_IP |
		 (FIELD_GET(TCP, fields) | FIELD_GET(UDP, fields)) * MLX5_HASH_FIELD_SEL_L4_SPORT);
	return 0;
}
