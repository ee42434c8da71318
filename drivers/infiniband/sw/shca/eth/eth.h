/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The commands and the objects of raw Ethernet. Without a NIC, as on InfiniBand, DEVX can create
 * most of these objects, but no frame passes through them.
 */
#ifndef SHCA_ETH_H
#define SHCA_ETH_H

#include "core/command.h"

#define SHCA_LOG_MAX_TABLE_SIZE		14
#define SHCA_LOG_MAX_RATE_LIMITS	12
#define SHCA_MAX_DESTINATIONS		32

/* Like shca_use(), for a transport domain. Every context has a domain with the number 0. */
static inline enum shca_syndrome shca_use_domain(struct shca_command *cmd, u32 id)
{
	if (id && !shca_use(cmd, SHCA_OBJ_TRANSPORT_DOMAIN, id, "transport_domain"))
		return cmd->why.syndrome;
	return 0;
}

/* Returns a number, never 0, that identifies the transport domain @id of a TIS or a TIR. */
static inline u32 shca_domain_of(const struct shca_obj *obj, u32 id)
{
	return id ?: BIT(24) | obj->uid;
}

/* caps.c */
void shca_eth_general_caps(const struct shca_hca *hca, void *caps);
void shca_eth_caps(const struct shca_hca *hca, enum mlx5_cap_type type, void *caps, size_t size);

/* sq.c */
extern const struct shca_class shca_tis_class, shca_sq_class, shca_rate_limit_class;
shca_handler_fn shca_create_tis;
shca_handler_fn shca_create_sq;
shca_handler_fn shca_modify_sq;
shca_handler_fn shca_alloc_rate_limit;

/* rq.c */
extern const struct shca_class shca_rq_class;
shca_handler_fn shca_create_rq;
shca_handler_fn shca_modify_rq;

/* flush.c */
int shca_rq_scan_init(void);
void shca_rq_scan_exit(void);

/* wq.c */
shca_handler_fn shca_query_wq;

/* tir.c */
extern const struct shca_class shca_rqt_class, shca_tir_class;
shca_handler_fn shca_create_rqt;
shca_handler_fn shca_create_tir;
void shca_deliver_frames(struct work_struct *work);

/* port.c */
extern const struct shca_class shca_sched_class, shca_vxlan_class, shca_l2_class;
shca_handler_fn shca_create_sched_element;
shca_handler_fn shca_add_vxlan_port;
shca_handler_fn shca_set_l2_entry;
shca_handler_fn shca_query_nic_context;

/* flow.c */
extern const struct shca_class shca_flow_table_class, shca_flow_group_class, shca_flow_entry_class,
			       shca_flow_class;
shca_handler_fn shca_create_flow_table;
shca_handler_fn shca_create_flow_group;
shca_handler_fn shca_query_flow_group;
shca_handler_fn shca_set_flow_entry;
shca_handler_fn shca_modify_flow_entry;
shca_handler_fn shca_create_flow;

/* flow_action.c */
extern const struct shca_class shca_flow_counter_class, shca_reformat_class,
			       shca_modify_header_class;
shca_handler_fn shca_alloc_flow_counter;
shca_handler_fn shca_query_flow_counter;
shca_handler_fn shca_alloc_reformat;
shca_handler_fn shca_alloc_modify_header;

#endif /* SHCA_ETH_H */
