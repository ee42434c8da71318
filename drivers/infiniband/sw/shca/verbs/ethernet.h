/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's objects of raw Ethernet.
 */
#ifndef SHCA_ETHERNET_H
#define SHCA_ETHERNET_H

#include <linux/bitfield.h>

#include "cmd/eth.h"
#include "verbs/verbs.h"

/* Flows have this many priorities, and a lower number comes first. */
#define SHCA_FLOW_PRIORITIES	16
#define SHCA_MAX_FLOW_ACTIONS	2

/* The device objects of a raw packet QP, in the order in which they are destroyed */
enum shca_raw_part {
	SHCA_RAW_TIR,
	SHCA_RAW_RQ,
	SHCA_RAW_SQ,
	SHCA_RAW_TIS,
	SHCA_NUM_RAW_PARTS
};

/**
 * struct shca_ib_raw_qp - the additional state of a raw packet QP
 * @parts: the device objects, by enum shca_raw_part. The number of a part that the QP lacks is 0.
 * @sq: the memory of the SQ; the RQ has that of the QP
 * @has_sq_memory: @sq is pinned
 * @has_rq_memory: the memory of the RQ is pinned
 * @state: the state that the QP was last given
 * @create_flags: the flags that the QP was created with
 * @rate_limit: the number of the SQ's rate limit, or 0
 * @rate: that limit in kbit/s
 */
struct shca_ib_raw_qp {
	struct shca_ib_route parts[SHCA_NUM_RAW_PARTS];
	struct shca_ib_queue sq;
	bool has_sq_memory;
	bool has_rq_memory;
	enum ib_qp_state state;
	u32 create_flags;
	u32 rate_limit;
	u32 rate;
};

struct shca_ib_rwq {
	struct ib_wq ibwq;
	struct shca_issuer by;
	struct shca_ib_route route;
	struct shca_ib_queue queue;
};

struct shca_ib_ind_table {
	struct ib_rwq_ind_table ibtable;
	struct shca_issuer by;
	struct shca_ib_route route;
};

/**
 * struct shca_ib_flow - a flow
 * @ibflow: the RDMA core's flow
 * @by: the adapter and context that own the flow
 * @id: the flow's number in the device
 * @matcher_users: the count of the flows of the flow's matcher, or NULL
 * @actions: the actions of a flow that has a matcher; the RDMA core holds those of other flows
 * @counters: the verbs counters of the flow, or NULL
 */
struct shca_ib_flow {
	struct ib_flow ibflow;
	struct shca_issuer by;
	u32 id;
	atomic_t *matcher_users;
	struct ib_flow_action *actions[SHCA_MAX_FLOW_ACTIONS];
	struct ib_counters *counters;
};

#define to_srwq(p)	container_of(p, struct shca_ib_rwq, ibwq)
#define to_stable(p)	container_of(p, struct shca_ib_ind_table, ibtable)

static inline bool shca_ib_has_ethernet(struct ib_device *ibdev)
{
	return SHCA_CAP(to_sdev(ibdev), eth_net_offloads);
}

extern const struct ib_device_ops shca_ib_wq_ops, shca_ib_flow_ops, shca_ib_flow_action_ops,
				  shca_ib_flow_counter_ops;
extern const struct uapi_definition shca_ib_matcher_defs[], shca_ib_flow_action_defs[],
				    shca_ib_pacing_defs[];

/* ethernet.c */
void shca_ib_enable_ethernet(struct ib_device *ibdev);
void shca_ib_describe_ethernet(struct ib_device *ibdev, struct ib_device_attr *attr,
			       struct mlx5_ib_query_device_resp *resp);
int shca_ib_check_net_raw(struct ib_device *ibdev, const char *verb);

/* raw_qp.c */
int shca_ib_create_raw_qp(struct shca_ib_qp *qp, const struct ib_qp_init_attr *attr,
			  struct ib_udata *udata);
int shca_ib_modify_raw_qp(struct shca_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata);
int shca_ib_query_raw_qp(struct shca_ib_qp *qp, struct ib_qp_attr *attr,
			 struct ib_qp_init_attr *init_attr);
int shca_ib_destroy_raw_qp(struct shca_ib_qp *qp, struct shca_issuer by);
struct shca_name shca_ib_raw_part_for(const struct shca_ib_qp *qp, u16 opcode);

/* rss.c */
int shca_ib_describe_rss(struct ib_device *ibdev, const struct ib_rwq_ind_table *table,
			 const struct mlx5_ib_create_qp_rss *req, struct shca_tirc *tirc);

/* wq.c */
int shca_ib_check_ring(struct ib_device *ibdev, const char *verb, u32 count, u32 log_stride);

/* flow.c */
u8 shca_ib_flow_level(u16 priority, bool dont_trap, bool is_multicast);
int shca_ib_forward_to_qp(struct ib_qp *ibqp, struct shca_flow_attr *attr);
struct shca_ib_flow *shca_ib_add_flow(struct shca_issuer by, struct shca_flow_attr *attr);

/* flow_spec.c */
int shca_ib_add_match(struct ib_device *ibdev, const union ib_flow_spec *spec,
		      struct shca_flow_attr *attr);

/* flow_action.c */
int shca_ib_add_action(struct ib_flow_action *ibaction, struct shca_flow_attr *attr);

/* flow_counters.c */
int shca_ib_bind_counters(struct ib_counters *ibcounters, struct ib_udata *udata, u32 *id);
void shca_ib_unbind_counters(struct ib_counters *ibcounters);

#endif /* SHCA_ETHERNET_H */
