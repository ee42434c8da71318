// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The counters of the adapter and of its ports, as hw_counters in sysfs.
 */
#include "verbs/provider.h"
#include "verbs/verbs.h"

#define FIRST_OBJECT	SHCA_NUM_STATS
#define FIRST_REASON	(FIRST_OBJECT + SHCA_NUM_OBJ_TYPES)
#define NUM_COUNTERS	(FIRST_REASON + SHCA_NUM_REASONS)

static struct rdma_stat_desc descs[NUM_COUNTERS] __ro_after_init = {
	[SHCA_DOORBELLS_TRAPPED].name = "doorbells_trapped",
	[SHCA_DOORBELLS_OPENED].name = "doorbells_opened",
	[SHCA_DOORBELLS_STARVED].name = "doorbells_starved",
	[SHCA_FAST_PATH_WQES].name = "fast_path_wqes",
	[SHCA_TAGS_MATCHED].name = "tags_matched",
	[SHCA_TAGS_UNEXPECTED].name = "tags_unexpected",
	[SHCA_TAGS_RENDEZVOUS].name = "tags_rendezvous",
	[SHCA_DEVICE_MEMORY_ALLOCATIONS].name = "device_memory_allocations",
	[SHCA_IMPLICIT_ODP_REGIONS].name = "implicit_odp_regions",
};

#define HEADER	MLX5_ST_SZ_BYTES(shca_out)
#define PORT_COUNTER(field) \
	{ .name = #field, .priv = (void *)MLX5_BYTE_OFF(query_q_counter_out, field) - HEADER }
#define LINK_COUNTER(field) \
	{ .name = #field, .priv = (void *)MLX5_BYTE_OFF(shca_port_counters_out, field) - HEADER }

/* In the device's reply, the 32-bit Q counters end here and the 64-bit link counters follow. */
#define Q_COUNTERS_END	(MLX5_ST_SZ_BYTES(query_q_counter_out) - HEADER)

/*
 * The port counters have the same names and order as on hardware. Each row's priv is the offset of
 * the counter in the device's reply, not counting the header.
 */
static const struct rdma_stat_desc port_descs[] = {
	PORT_COUNTER(rx_write_requests),
	PORT_COUNTER(rx_read_requests),
	PORT_COUNTER(rx_atomic_requests),
	PORT_COUNTER(rx_dct_connect),
	PORT_COUNTER(out_of_buffer),
	PORT_COUNTER(out_of_sequence),
	PORT_COUNTER(duplicate_request),
	PORT_COUNTER(rnr_nak_retry_err),
	PORT_COUNTER(packet_seq_err),
	PORT_COUNTER(implied_nak_seq_err),
	PORT_COUNTER(local_ack_timeout_err),
	PORT_COUNTER(resp_local_length_error),
	PORT_COUNTER(resp_cqe_error),
	PORT_COUNTER(req_cqe_error),
	PORT_COUNTER(req_remote_invalid_request),
	PORT_COUNTER(req_remote_access_errors),
	PORT_COUNTER(resp_remote_access_errors),
	PORT_COUNTER(resp_cqe_flush_error),
	PORT_COUNTER(req_cqe_flush_error),
	PORT_COUNTER(req_transport_retries_exceeded),
	PORT_COUNTER(req_rnr_retries_exceeded),
	PORT_COUNTER(roce_adp_retrans),
	PORT_COUNTER(roce_adp_retrans_to),
	PORT_COUNTER(roce_slow_restart),
	PORT_COUNTER(roce_slow_restart_cnps),
	PORT_COUNTER(roce_slow_restart_trans),
	LINK_COUNTER(rp_cnp_ignored),
	LINK_COUNTER(rp_cnp_handled),
	LINK_COUNTER(np_ecn_marked_roce_packets),
	LINK_COUNTER(np_cnp_sent),
	LINK_COUNTER(rx_icrc_encapsulated),
};

static char object_names[SHCA_NUM_OBJ_TYPES][32] __ro_after_init;

/* Fills in the names of the per-object-type and per-reason counters when the module loads. */
void __init shca_ib_name_counters(void)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_OBJ_TYPES; i++) {
		snprintf(object_names[i], sizeof(object_names[i]), "objects_%s", shca_obj_names[i]);
		descs[FIRST_OBJECT + i].name = object_names[i];
	}
	for (i = 0; i < SHCA_NUM_REASONS; i++)
		descs[FIRST_REASON + i].name = shca_reasons[i].name;
}

static struct rdma_hw_stats *shca_ib_alloc_device_stats(struct ib_device *ibdev)
{
	return rdma_alloc_hw_stats_struct(descs, NUM_COUNTERS, RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static struct rdma_hw_stats *shca_ib_alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(port_descs, ARRAY_SIZE(port_descs),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int get_port_stats(struct shca_ib_dev *dev, struct rdma_hw_stats *stats, u32 port)
{
	u8 counters[MLX5_ST_SZ_BYTES(shca_port_counters_out) - HEADER];
	unsigned int i;
	int err;

	err = shca_cmd_read(shca_ib_kernel(dev), MLX5_CMD_OP_SHCA_QUERY_PORT_COUNTERS, port,
			    counters, sizeof(counters));
	if (err)
		return err;

	for (i = 0; i < ARRAY_SIZE(port_descs); i++) {
		uintptr_t offset = (uintptr_t)port_descs[i].priv;

		stats->value[i] = offset < Q_COUNTERS_END ? get_unaligned_be32(counters + offset) :
							    get_unaligned_be64(counters + offset);
	}
	return ARRAY_SIZE(port_descs);
}

/* The reply has the counters in the order of descs[]. */
static int get_device_stats(struct shca_ib_dev *dev, struct rdma_hw_stats *stats)
{
	unsigned int i;
	int err;

	err = shca_cmd_read(shca_ib_kernel(dev), MLX5_CMD_OP_SHCA_QUERY_STATS, 0, stats->value,
			    NUM_COUNTERS * sizeof(*stats->value));
	if (err)
		return err;

	for (i = 0; i < NUM_COUNTERS; i++)
		be64_to_cpus(&stats->value[i]);
	return NUM_COUNTERS;
}

static int shca_ib_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
				int index)
{
	return port ? get_port_stats(to_sdev(ibdev), stats, port) :
		      get_device_stats(to_sdev(ibdev), stats);
}

const struct ib_device_ops shca_ib_counter_ops = {
	.alloc_hw_device_stats = shca_ib_alloc_device_stats,
	.alloc_hw_port_stats = shca_ib_alloc_port_stats,
	.get_hw_stats = shca_ib_get_hw_stats,
};
