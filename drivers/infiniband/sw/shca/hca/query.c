// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Commands that describe the adapter.
 */
#include "core/feature.h"
#include "eth/eth.h"
#include "fabric/roce/roce.h"
#include "hca/opcodes.h"
#include "qp/qp.h"
#include "queue/cq.h"
#include "queue/tags.h"

/* A card's value. It encodes 268 ms, which lets a worker get a CPU even in a busy VM. */
#define ACK_DELAY		16
#define ATOMIC_SIZES		(sizeof(u32) | sizeof(u64))
#define ATOMIC_HOST_ENDIAN	1
#define ISSI			1
/* A card's value. For a READ with more segments, kernel consumers register an MR. */
#define MAX_FAST_SEGMENTS	3

static u8 log_max(enum shca_obj_type type)
{
	return shca_classes[type]->log_max;
}

static void key_caps(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(cmd_hca_cap, caps, log_max_mkey, log_max(SHCA_OBJ_MKEY));
	MLX5_SET(cmd_hca_cap, caps, log_max_klm_list_size, SHCA_LOG_MAX_KLMS);
	MLX5_SET(cmd_hca_cap, caps, max_indirection, SHCA_MAX_KEY_DEPTH);
	MLX5_SET(cmd_hca_cap, caps, fixed_buffer_size, 1);
	MLX5_SET(cmd_hca_cap, caps, umr_modify_entity_size_disabled, 1);
	MLX5_SET(cmd_hca_cap, caps, imaicl, 1);
	MLX5_SET(cmd_hca_cap, caps, dump_fill_mkey, 1);
	MLX5_SET(cmd_hca_cap, caps, umr_extended_translation_offset, 1);
	MLX5_SET(cmd_hca_cap, caps, pg, shca_has(hca, SHCA_FEATURE_ODP));
	/* mlx5_ib offers implicit on-demand paging if the card has a null key. */
	MLX5_SET(cmd_hca_cap, caps, null_mkey, shca_has(hca, SHCA_FEATURE_IMPLICIT_ODP));
	MLX5_SET(cmd_hca_cap, caps, device_memory, shca_has(hca, SHCA_FEATURE_DEVICE_MEMORY));
}

static void offload_caps(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(cmd_hca_cap, caps, drain_sigerr, shca_has(hca, SHCA_FEATURE_DRAIN_SIGERR));
	if (shca_has(hca, SHCA_FEATURE_SIGNATURES)) {
		MLX5_SET(cmd_hca_cap, caps, sho, 1);
		MLX5_SET(shca_hca_cap, caps, sigerr_domain_and_sig_type, 1);
		MLX5_SET(shca_hca_cap, caps, sig_crc32c, 1);
		MLX5_SET(shca_hca_cap, caps, sig_crc64_xp10, 1);
		MLX5_SET(shca_hca_cap, caps, sig_block_4048, 1);
	}

	MLX5_SET(cmd_hca_cap, caps, log_max_xrq, log_max(SHCA_OBJ_XRQ));
	if (shca_has(hca, SHCA_FEATURE_TAG_MATCHING)) {
		MLX5_SET(cmd_hca_cap, caps, tag_matching, 1);
		MLX5_SET(cmd_hca_cap, caps, rndv_offload_rc, 1);
		MLX5_SET(cmd_hca_cap, caps, log_tag_matching_list_sz, SHCA_LOG_MAX_TAGS);
	}
}

static void transport_caps(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(cmd_hca_cap, caps, rc, 1);
	MLX5_SET(cmd_hca_cap, caps, uc, 1);
	MLX5_SET(cmd_hca_cap, caps, ud, 1);
	MLX5_SET(cmd_hca_cap, caps, sctr_data_cqe, 1);
	MLX5_SET(cmd_hca_cap, caps, max_sgl_for_optimized_performance, MAX_FAST_SEGMENTS);
	MLX5_SET(cmd_hca_cap, caps, apm, shca_has(hca, SHCA_FEATURE_APM));
	MLX5_SET(cmd_hca_cap, caps, atomic, shca_has(hca, SHCA_FEATURE_ATOMICS));
	MLX5_SET(cmd_hca_cap, caps, compact_address_vector, !shca_is_roce(hca));

	if (shca_has(hca, SHCA_FEATURE_XRC)) {
		MLX5_SET(cmd_hca_cap, caps, xrc, 1);
		MLX5_SET(cmd_hca_cap, caps, log_max_xrcd, log_max(SHCA_OBJ_XRCD));
	}
	if (shca_has(hca, SHCA_FEATURE_DC)) {
		MLX5_SET(cmd_hca_cap, caps, dct, 1);
		MLX5_SET(cmd_hca_cap, caps, dc_req_scat_data_cqe, 1);
		MLX5_SET(cmd_hca_cap, caps, log_max_ra_req_dc, SHCA_LOG_MAX_RD_ATOMIC);
		MLX5_SET(cmd_hca_cap, caps, log_max_ra_res_dc, SHCA_LOG_MAX_RD_ATOMIC);
	}
}

static void queue_caps(const struct shca_hca *hca, void *caps)
{
	if (shca_has(hca, SHCA_FEATURE_CQE_COMPRESSION)) {
		MLX5_SET(cmd_hca_cap, caps, cqe_compression, 1);
		MLX5_SET(cmd_hca_cap, caps, cqe_compression_128, 1);
		MLX5_SET(cmd_hca_cap, caps, mini_cqe_resp_stride_index, 1);
		MLX5_SET(cmd_hca_cap, caps, cqe_compression_max_num, SHCA_MAX_COMPRESSED);
		MLX5_SET(cmd_hca_cap, caps, cqe_compression_timeout, SHCA_COMPRESSION_US);
	}
	MLX5_SET(cmd_hca_cap, caps, cqe_128_always, shca_has(hca, SHCA_FEATURE_CQE_PADDING));
	MLX5_SET(shca_hca_cap, caps, dp_ordering_ooo_all_rc,
		 shca_has(hca, SHCA_FEATURE_OUT_OF_ORDER));
	MLX5_SET(shca_hca_cap, caps, rts2rts_qp_udp_sport,
		 shca_is_roce(hca) && shca_has(hca, SHCA_FEATURE_UDP_SPORT));

	if (shca_has(hca, SHCA_FEATURE_DCI_STREAMS)) {
		MLX5_SET(shca_hca_cap, caps, qpc_extension, 1);
		MLX5_SET(cmd_hca_cap, caps, log_max_dci_stream_channels, SHCA_LOG_MAX_STREAMS);
		MLX5_SET(cmd_hca_cap, caps, log_max_dci_errored_streams, SHCA_LOG_MAX_STREAMS);
	}
	if (shca_has(hca, SHCA_FEATURE_DMA_COPY)) {
		MLX5_SET(shca_hca_cap, caps, qpc_extension, 1);
		MLX5_SET(shca_hca_cap, caps, dma_mmo_qp, 1);
		MLX5_SET(shca_hca_cap, caps, log_dma_mmo_max_size, SHCA_LOG_MAX_DMA_COPY);
	}
}

static void general_caps_2(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(shca_hca_cap_2, caps, log_reserved_qpn_granularity,
		 shca_classes[SHCA_OBJ_RESERVED_QPN]->log_step);
	if (shca_has(hca, SHCA_FEATURE_RECORDLESS_DOORBELLS)) {
		MLX5_SET(shca_hca_cap_2, caps, send_dbr_mode_no_dbr_ext, 1);
		MLX5_SET(shca_hca_cap_2, caps, log_max_send_dbr_less_qp_sq,
			 hca->tables[SHCA_OBJ_QP].log_max);
	}
}

static void general_caps(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(cmd_hca_cap, caps, port_type,
		 shca_is_roce(hca) ? MLX5_CAP_PORT_TYPE_ETH : MLX5_CAP_PORT_TYPE_IB);
	MLX5_SET(cmd_hca_cap, caps, roce, shca_is_roce(hca));
	MLX5_SET(cmd_hca_cap, caps, num_ports, hca->node->nr_ports);
	/*
	 * Both sizes are encoded as log2 of a multiple of the minimum: 8 GIDs and 128 P_Keys. The
	 * size of a RoCE port's GID table is in the RoCE capabilities instead.
	 */
	MLX5_SET(cmd_hca_cap, caps, gid_table_size, ilog2(SHCA_NUM_GIDS / 8));
	MLX5_SET(cmd_hca_cap, caps, pkey_table_size,
		 ilog2(SHCA_NUM_PKEYS / MLX5_MIN_PKEY_TABLE_SIZE));

	/* Hardware announces DEVX support with a nonzero log_max_uctx. */
	if (shca_has(hca, SHCA_FEATURE_DEVX)) {
		MLX5_SET(cmd_hca_cap, caps, log_max_uctx, log_max(SHCA_OBJ_UCTX));
		MLX5_SET(cmd_hca_cap, caps, uctx_cap, MLX5_UCTX_CAP_RAW_TX);
	}
	MLX5_SET(cmd_hca_cap, caps, log_max_pd, log_max(SHCA_OBJ_PD));
	MLX5_SET(cmd_hca_cap, caps, log_max_umem, log_max(SHCA_OBJ_UMEM));
	MLX5_SET(cmd_hca_cap, caps, log_max_cq, log_max(SHCA_OBJ_CQ));
	MLX5_SET(cmd_hca_cap, caps, log_max_srq, log_max(SHCA_OBJ_SRQ));
	MLX5_SET(cmd_hca_cap, caps, log_max_qp, hca->tables[SHCA_OBJ_QP].log_max);

	MLX5_SET(cmd_hca_cap, caps, log_max_cq_sz, SHCA_LOG_MAX_CQ_SIZE);
	MLX5_SET(cmd_hca_cap, caps, log_max_srq_sz, SHCA_LOG_MAX_WQ_SIZE);
	MLX5_SET(cmd_hca_cap, caps, log_max_qp_sz, SHCA_LOG_MAX_WQ_SIZE);
	MLX5_SET(cmd_hca_cap, caps, max_wqe_sz_sq, SHCA_MAX_SEND_WQE_SIZE);
	MLX5_SET(cmd_hca_cap, caps, max_wqe_sz_rq, SHCA_MAX_RECV_WQE_SIZE);
	MLX5_SET(cmd_hca_cap, caps, log_max_msg, SHCA_LOG_MAX_MESSAGE);
	MLX5_SET(cmd_hca_cap, caps, log_max_ra_req_qp, SHCA_LOG_MAX_RD_ATOMIC);
	MLX5_SET(cmd_hca_cap, caps, log_max_ra_res_qp, SHCA_LOG_MAX_RD_ATOMIC);
	MLX5_SET(cmd_hca_cap, caps, log_pg_sz, PAGE_SHIFT);
	MLX5_SET(cmd_hca_cap, caps, log_uar_page_sz, PAGE_SHIFT - MLX5_ADAPTER_PAGE_SHIFT);
	MLX5_SET(cmd_hca_cap, caps, num_of_uars_per_page, 1);
	MLX5_SET(cmd_hca_cap, caps, cqe_version, 1);
	MLX5_SET(cmd_hca_cap, caps, device_frequency_khz, SHCA_CLOCK_KHZ);
	MLX5_SET(cmd_hca_cap, caps, device_frequency_mhz, SHCA_CLOCK_KHZ / 1000);

	key_caps(hca, caps);
	transport_caps(hca, caps);
	offload_caps(hca, caps);
	queue_caps(hca, caps);
	if (hca->nic)
		shca_eth_general_caps(hca, caps);
	MLX5_SET(cmd_hca_cap, caps, cq_oi, 1);
	MLX5_SET(cmd_hca_cap, caps, cq_resize, 1);
	MLX5_SET(cmd_hca_cap, caps, cq_moderation, 1);
	MLX5_SET(cmd_hca_cap, caps, pkv, 1);
	MLX5_SET(cmd_hca_cap, caps, qkv, 1);
	MLX5_SET(cmd_hca_cap, caps, block_lb_mc, 1);
	MLX5_SET(cmd_hca_cap, caps, log_max_mcg, log_max(SHCA_OBJ_MCG));
	MLX5_SET(cmd_hca_cap, caps, max_qp_mcg, SHCA_MAX_GROUP_MEMBERS);
	MLX5_SET(cmd_hca_cap, caps, local_ca_ack_delay, ACK_DELAY);

	MLX5_SET(cmd_hca_cap, caps, log_max_rmp, log_max(SHCA_OBJ_SRQ));
	MLX5_SET(cmd_hca_cap, caps, log_max_wq_sz, SHCA_LOG_MAX_WQ_SIZE);
	MLX5_SET(cmd_hca_cap, caps, max_qp_cnt, BIT(log_max(SHCA_OBJ_Q_COUNTER)));
	MLX5_SET(cmd_hca_cap, caps, out_of_seq_cnt, 1);
	MLX5_SET(cmd_hca_cap, caps, retransmission_q_counters, 1);
	MLX5_SET(cmd_hca_cap, caps, enhanced_error_q_counters, 1);
	MLX5_SET(cmd_hca_cap, caps, rts2rts_qp_counters_set_id, 1);
	MLX5_SET(cmd_hca_cap, caps, hca_cap_2, 1);
	MLX5_SET64(cmd_hca_cap, caps, general_obj_types, BIT_ULL(SHCA_OBJ_TYPE_RESERVED_QPN));
}

static void atomic_caps(void *caps)
{
	MLX5_SET(atomic_caps, caps, atomic_operations,
		 MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD |
		 MLX5_ATOMIC_OPS_EXTENDED_CMP_SWAP | MLX5_ATOMIC_OPS_EXTENDED_FETCH_ADD);
	MLX5_SET(atomic_caps, caps, atomic_size_qp, ATOMIC_SIZES);
	MLX5_SET(atomic_caps, caps, atomic_size_dc, ATOMIC_SIZES);
	MLX5_SET(atomic_caps, caps, atomic_req_8B_endianness_mode, ATOMIC_HOST_ENDIAN);
	MLX5_SET(atomic_caps, caps, supported_atomic_req_8B_endianness_mode_1, 1);
}

static void reliable_odp_caps(const struct shca_hca *hca, void *caps, bool has_rq)
{
	MLX5_SET(odp_per_transport_service_cap, caps, send, 1);
	MLX5_SET(odp_per_transport_service_cap, caps, receive, has_rq);
	MLX5_SET(odp_per_transport_service_cap, caps, srq_receive, 1);
	MLX5_SET(odp_per_transport_service_cap, caps, write, 1);
	MLX5_SET(odp_per_transport_service_cap, caps, read, 1);
	MLX5_SET(odp_per_transport_service_cap, caps, atomic, shca_has(hca, SHCA_FEATURE_ATOMICS));
}

/*
 * As on a card, on-demand paging is not announced for UC, and on UD only for sends. A message that
 * hits a missing page at the receiver would be lost.
 */
static void odp_scheme_caps(const struct shca_hca *hca, void *caps)
{
	reliable_odp_caps(hca, MLX5_ADDR_OF(shca_odp_scheme, caps, rc), true);
	MLX5_SET(shca_odp_scheme, caps, ud.send, 1);
	if (shca_has(hca, SHCA_FEATURE_XRC))
		reliable_odp_caps(hca, MLX5_ADDR_OF(shca_odp_scheme, caps, xrc), false);
	if (shca_has(hca, SHCA_FEATURE_DC))
		reliable_odp_caps(hca, MLX5_ADDR_OF(shca_odp_scheme, caps, dc), false);
}

/* In the memory scheme, a page fault names no QP, so the driver can serve DEVX QPs too. */
static void odp_caps(const struct shca_hca *hca, void *caps)
{
	odp_scheme_caps(hca, MLX5_ADDR_OF(shca_odp_cap, caps, transport_scheme));
	if (shca_has(hca, SHCA_FEATURE_DEVX_ODP)) {
		MLX5_SET(shca_odp_cap, caps, mem_page_fault, 1);
		odp_scheme_caps(hca, MLX5_ADDR_OF(shca_odp_cap, caps, memory_scheme));
	}
}

static void device_memory_caps(const struct shca_hca *hca, void *caps)
{
	MLX5_SET(device_mem_cap, caps, memic, 1);
	MLX5_SET(device_mem_cap, caps, log_min_memic_alloc_size, SHCA_LOG_MEMIC_UNIT);
	MLX5_SET(device_mem_cap, caps, log_max_memic_addr_alignment,
		 MLX5_ADAPTER_PAGE_SHIFT - SHCA_LOG_MEMIC_UNIT);
	MLX5_SET(device_mem_cap, caps, max_memic_size, SHCA_MEMIC_SIZE);
	if (shca_has(hca, SHCA_FEATURE_DEVICE_MEMORY_OPS)) {
		MLX5_SET(device_mem_cap, caps, memic_operations,
			 BIT(SHCA_MEMIC_INCREMENT) | BIT(SHCA_MEMIC_TEST_AND_SET));
		MLX5_SET(shca_device_mem_cap, caps, increment_sizes, sizeof(u8));
		MLX5_SET(shca_device_mem_cap, caps, test_and_set_sizes, sizeof(u8));
	}
}

static void roce_caps(void *caps)
{
	MLX5_SET(roce_cap, caps, roce_version, MLX5_ROCE_VERSION_1_CAP | MLX5_ROCE_VERSION_2_CAP);
	MLX5_SET(roce_cap, caps, l3_type, MLX5_ROCE_L3_TYPE_IPV4_CAP | MLX5_ROCE_L3_TYPE_IPV6_CAP);
	MLX5_SET(roce_cap, caps, roce_address_table_size, SHCA_NUM_ROCE_GIDS);
	MLX5_SET(roce_cap, caps, sw_r_roce_src_udp_port, 1);
	MLX5_SET(roce_cap, caps, r_roce_dest_udp_port, ROCE_V2_UDP_DPORT);
	MLX5_SET(roce_cap, caps, r_roce_min_src_udp_port, IB_ROCE_UDP_ENCAP_VALID_PORT_MIN);
	MLX5_SET(roce_cap, caps, r_roce_max_src_udp_port, IB_ROCE_UDP_ENCAP_VALID_PORT_MAX);
}

enum shca_syndrome shca_query_hca_cap(struct shca_command *cmd)
{
	void *caps = MLX5_ADDR_OF(query_hca_cap_out, cmd->out, capability);
	u16 op_mod = MLX5_GET(query_hca_cap_in, cmd->in, op_mod);

	if (MLX5_GET(query_hca_cap_in, cmd->in, other_function))
		return shca_refuse(cmd, UNSUPPORTED, "other_function 1 is not supported");

	/* Bit 0 selects the maximum or the current capabilities, which are the same here. */
	switch (op_mod >> 1) {
	case MLX5_CAP_GENERAL:
		general_caps(cmd->hca, caps);
		return 0;
	case MLX5_CAP_GENERAL_2:
		general_caps_2(cmd->hca, caps);
		return 0;
	case MLX5_CAP_ATOMIC:
		if (shca_has(cmd->hca, SHCA_FEATURE_ATOMICS))
			atomic_caps(caps);
		return 0;
	case MLX5_CAP_ODP:
		if (shca_has(cmd->hca, SHCA_FEATURE_ODP))
			odp_caps(cmd->hca, caps);
		return 0;
	case MLX5_CAP_DEV_MEM:
		if (shca_has(cmd->hca, SHCA_FEATURE_DEVICE_MEMORY))
			device_memory_caps(cmd->hca, caps);
		return 0;
	case MLX5_CAP_ROCE:
		if (shca_is_roce(cmd->hca))
			roce_caps(caps);
		return 0;
	}

	if (cmd->hca->nic)
		shca_eth_caps(cmd->hca, op_mod >> 1, caps, cmd->out + cmd->out_len - caps);

	/* An all-zero capability page tells user programs that the feature is missing. */
	if (op_mod >> 1 < MLX5_CAP_NUM)
		return 0;
	return shca_refuse(cmd, UNSUPPORTED, "op_mod 0x%x names no page of capabilities", op_mod);
}

enum shca_syndrome shca_query_adapter(struct shca_command *cmd)
{
	void *block = MLX5_ADDR_OF(query_adapter_out, cmd->out, query_adapter_struct);

	MLX5_SET(query_adapter_param_block, block, ieee_vendor_id, SHCA_VENDOR_OUI);
	strscpy(MLX5_ADDR_OF(query_adapter_param_block, block, vsd_contd_psid), SHCA_BOARD_ID,
		MLX5_FLD_SZ_BYTES(query_adapter_param_block, vsd_contd_psid));
	return 0;
}

/* The ISSI is the version of the command interface. mlx5_core selects version 1 on a card. */
enum shca_syndrome shca_query_issi(struct shca_command *cmd)
{
	MLX5_SET(query_issi_out, cmd->out, current_issi, ISSI);
	MLX5_SET(query_issi_out, cmd->out, supported_issi_dw0, BIT(ISSI));
	return 0;
}

static u64 sum_of(const struct shca_hca *hca, enum shca_stat stat)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(hca->stats[stat], cpu));
	return sum;
}

/* Returns the adapter's event counts, object counts and reason counts. */
enum shca_syndrome shca_query_stats(struct shca_command *cmd)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_STATS; i++)
		MLX5_ARRAY_SET64(shca_query_stats_out, cmd->out, events, i, sum_of(cmd->hca, i));
	for (i = 0; i < SHCA_NUM_OBJ_TYPES; i++)
		MLX5_ARRAY_SET64(shca_query_stats_out, cmd->out, objects, i,
				 cmd->hca->tables[i].count);
	for (i = 0; i < SHCA_NUM_REASONS; i++)
		MLX5_ARRAY_SET64(shca_query_stats_out, cmd->out, reasons, i,
				 atomic_long_read(&cmd->hca->log.counts[i]));
	return 0;
}

static u8 state_of(struct shca_obj *obj)
{
	if (obj->type == SHCA_OBJ_QP)
		return READ_ONCE(shca_to_qp(obj)->state);
	return obj->type == SHCA_OBJ_CQ && READ_ONCE(shca_to_cq(obj)->overrun);
}

/* Lists the objects of all contexts, as many as fit in the output, and returns their total. */
enum shca_syndrome shca_query_objects(struct shca_command *cmd)
{
	void *entry = MLX5_ADDR_OF(shca_query_objects_out, cmd->out, objects);
	const void *last = cmd->out + cmd->out_len - MLX5_ST_SZ_BYTES(shca_object);
	struct shca_obj *obj;
	u32 type, total = 0;
	unsigned long slot;

	for (type = 0; type < SHCA_NUM_OBJ_TYPES; type++) {
		total += cmd->hca->tables[type].count;
		xa_for_each(&cmd->hca->tables[type].objects, slot, obj) {
			if (entry > last)
				break;
			MLX5_SET(shca_object, entry, type, type);
			MLX5_SET(shca_object, entry, id, obj->id);
			MLX5_SET(shca_object, entry, state, state_of(obj));
			entry += MLX5_ST_SZ_BYTES(shca_object);
		}
	}
	MLX5_SET(shca_query_objects_out, cmd->out, total, total);
	return 0;
}
