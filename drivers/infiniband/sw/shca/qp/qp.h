/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Queue pairs.
 */
#ifndef SHCA_QP_H
#define SHCA_QP_H

#include <linux/kthread.h>

#include "core/counters.h"
#include "core/schedule.h"
#include "fabric/port.h"
#include "qp/recv_state.h"
#include "qp/send_state.h"
#include "queue/rq.h"
#include "queue/sq.h"

/* Where a QP is in automatic path migration; see migration.c. A reset QP has the first value. */
enum shca_migration {
	SHCA_MIGRATED,
	SHCA_REARM,
	SHCA_ARMED,
};

/**
 * struct shca_alt_path - the alternate path of a QP, with the attributes that go with a path
 * @path: the path to the remote QP
 * @pkey_index: the index of the P_Key in the port's table
 * @port_num: the number of the port, or 0 if the QP has no alternate path
 * @ack_timeout: the local ACK timeout code
 * @has_refused: an event has reported a request to migrate that did not come by this path
 */
struct shca_alt_path {
	struct shca_path path;
	u16 pkey_index;
	u8 port_num;
	u8 ack_timeout;
	bool has_refused;
};

/**
 * struct shca_qp_attr - what modify commands and path migration set, under both of a QP's locks
 * @path: the path to the remote QP
 * @dest_qpn: the number of the remote QP
 * @qkey: the Q_Key that incoming datagrams must carry
 * @pkey_index: the index of the QP's P_Key in the port's table
 * @port_num: the number of the port; 0 in RESET
 * @access_flags: a bit for each remote enum shca_access_flag that the responder grants
 * @log_mtu: log2 of the path MTU
 * @log_max_message: log2 of the maximum message size
 * @log_rra_max: log2 of the number of READs and atomics that the remote QP may have outstanding
 * @log_sra_max: log2 of the number of READs and atomics that this QP may have outstanding
 * @rnr_timer: the RNR timer code that the responder puts in its RNR NAKs
 * @ack_timeout: the local ACK timeout code; 0 means an infinite timeout
 * @retry_count: how many retries are allowed for ACK timeouts and sequence errors
 * @rnr_retry: how many retries are allowed for RNR NAKs; 7 means no limit
 * @has_no_resources: the QP was given a max_dest_rd_atomic of 0. Only reasons use this.
 * @drains_on_sigerr: a signature error in a send WQE moves the QP to SQD
 * @dp_ordering: an enum shca_dp_ordering
 * @has_mmo: the QP accepts WQEs that copy memory
 * @migration: an enum shca_migration. Arming needs only the responder's lock.
 * @alt: the alternate path
 */
struct shca_qp_attr {
	struct shca_path path;
	u32 dest_qpn;
	u32 qkey;
	u16 pkey_index;
	u8 port_num;
	u8 access_flags;
	u8 log_mtu;
	u8 log_max_message;
	u8 log_rra_max;
	u8 log_sra_max;
	u8 rnr_timer;
	u8 ack_timeout;
	u8 retry_count;
	u8 rnr_retry;
	bool has_no_resources;
	bool drains_on_sigerr;
	u8 dp_ordering;
	bool has_mmo;
	u8 migration;
	struct shca_alt_path alt;
};

/* QP0 and QP1 are UD QPs whose number on the wire differs from their object number. */
enum shca_role {
	SHCA_ROLE_ORDINARY,
	SHCA_ROLE_QP0,
	SHCA_ROLE_QP1,
};

/**
 * struct shca_qp - a queue pair
 * @obj: the common part of a device object
 * @by_context: in the list of its context's QPs, unless the kernel owns the QP
 * @pd: the protection domain
 * @xrcd: the XRC domain if the QP is an XRC target; else NULL
 * @recv_cq: the CQ for receive completions
 * @srq: the SRQ that supplies the QP's receives, or NULL if the QP has none
 * @rq_scan: the QP's entry in shca_recv_dbrecs, or NULL if it has neither @rq nor @srq
 * @counters: the QP's counter set, or NULL to use the port's; changed under both locks
 * @port: the port that @attr names, or the first port while the QP is in RESET
 * @rendezvous: the send queue that the device posts to for tag-matching rendezvous, or NULL
 * @resources: the responder resources of an RC QP or XRC target once its link may queue; else NULL
 * @check: the state that a check keeps for the QP, or NULL if no check has covered it
 * @sq: the send queue, which the requester owns
 * @writable_dbrec: both words of the doorbell record, or NULL if the device may not write them
 * @rq: the QP's own receive queue, which the responder owns
 * @user_index: the value in each CQE by which the user library finds the QP
 * @sq_desc: the descriptor of the send queue if the QP is watched; else NULL
 * @rq_desc: the descriptor of the receive queue if the QP is watched; else NULL
 * @desc_slot: the index of the QP's descriptors in their descriptor blocks
 * @cnp_sent_us: when the QP last sent a CNP, in microseconds; guarded by no lock
 * @delay_us: the injected delay before the WQEs of a deferred QP start
 * @flags: bits of enum shca_qp_flags; changed under both locks
 * @qp_type: an enum shca_qp_type
 * @role: an enum shca_role
 * @cs_res: the context's field that enables scatter to CQE for received SENDs
 * @cs_req: the context's field that enables scatter to CQE for responses
 * @is_devx: DEVX has created the QP, so @cs_req also applies to the results of atomics
 * @blocks_own_multicast: the QP does not receive the multicast datagrams that it sends
 * @created_drain_sigerr: the value of @attr.drains_on_sigerr at creation, which a reset restores
 * @created_mmo: the same for @attr.has_mmo
 * @state: an enum mlx5_qp_state; written under the responder's lock
 * @attr: the attributes that modify commands set
 * @task: runs the QP on the scheduler's workers
 * @proxy_work: runs the QP on a proxy thread if @flags has SHCA_QP_PROXY
 * @req: the requester
 * @send_progress: groups @comp, @window, @pacing, @deferral and @flush, which a reset clears
 * @comp: the completer
 * @window: the send window
 * @pacing: what the QP has learned about its path, on a link that queues
 * @deferral: which WQEs must wait before they start
 * @flush: the flushing that is left to do
 * @resp: the responder
 * @streams: the streams of a DC initiator that has some; else NULL
 */
struct shca_qp {
	struct shca_obj obj;
	struct list_head by_context;
	const struct shca_obj *pd;
	const struct shca_obj *xrcd;
	struct shca_cq *recv_cq;
	struct shca_srq *srq;
	struct shca_scan_entry *rq_scan;
	struct shca_counters *counters;
	struct shca_port *port;
	struct shca_rendezvous *rendezvous;
	struct shca_resources *resources;
	struct shca_qp_check *check;
	struct shca_sq sq;
	__be32 *writable_dbrec;
	struct shca_rq rq;
	u32 user_index;
	struct shca_descriptor *sq_desc;
	struct shca_descriptor *rq_desc;
	u32 desc_slot;
	u32 cnp_sent_us;
	u32 delay_us;
	u8 flags;
	u8 qp_type;
	u8 role;
	u8 cs_res;
	u8 cs_req;
	bool is_devx;
	bool blocks_own_multicast;
	bool created_drain_sigerr;
	bool created_mmo;
	u8 state;
	struct shca_qp_attr attr;
	struct shca_task task;
	struct kthread_work proxy_work;
	struct shca_requester req;

	struct_group(send_progress, /* a reset clears these */
		struct shca_completer comp;
		struct shca_send_window window;
		struct shca_pacing pacing;
		struct shca_deferral deferral;
		struct shca_flush flush;
	);
	struct shca_responder resp;
	struct shca_streams *streams;
};

/* Maps enum shca_migration to the pm_state of a QP context. */
extern const u8 shca_pm_states[SHCA_ARMED + 1];

extern const struct shca_class shca_qp_class;
int shca_qps_init(void);
void shca_qps_exit(void);

shca_handler_fn shca_create_qp;
shca_handler_fn shca_modify_qp;
shca_handler_fn shca_query_qp;
shca_handler_fn shca_set_qp_flags;
shca_handler_fn shca_set_delay;
shca_handler_fn shca_step_qp;
shca_handler_fn shca_flush_qp;
shca_handler_fn shca_watch_qp;

extern const struct shca_class shca_reserved_qpn_class;
shca_handler_fn shca_reserve_qpns;

void shca_qp_init(struct shca_qp *qp);
void shca_qp_change_state(struct shca_qp *qp, enum mlx5_qp_state to);
void shca_qp_reset(struct shca_qp *qp);
void shca_unwatch_qp(struct shca_qp *qp);
void shca_write_post_mortem(const struct shca_qp *qp, bool reached_last_wqe);
void __shca_qp_publish_posted(const struct shca_qp *qp);
void __shca_qp_publish_requester(const struct shca_qp *qp);
void __shca_qp_publish_responder(const struct shca_qp *qp);

static inline struct shca_qp *shca_to_qp(struct shca_obj *obj)
{
	return container_of(obj, struct shca_qp, obj);
}

static inline bool shca_is_dct(const struct shca_qp *qp)
{
	return qp->obj.type == SHCA_OBJ_DCT;
}

static inline struct shca_counters *shca_qp_counters(const struct shca_qp *qp)
{
	return qp->counters ?: &qp->obj.hca->port_counters[qp->port->num - 1];
}

static inline u16 shca_qp_pkey(const struct shca_qp *qp)
{
	return READ_ONCE(qp->port->pkeys[qp->attr.pkey_index]);
}

/* Whether the packets of the QP have their MigReq bit clear */
static inline bool shca_has_alt_path_ready(const struct shca_qp *qp)
{
	return unlikely(READ_ONCE(qp->attr.migration)) && qp->attr.alt.port_num;
}

static inline u32 shca_qp_wire_number(const struct shca_qp *qp)
{
	return qp->role ? qp->role - SHCA_ROLE_QP0 : qp->obj.id;
}

static inline void shca_qp_lock(struct shca_qp *qp)
__acquires(&qp->req.lock) __acquires(&qp->resp.lock)
{
	spin_lock(&qp->req.lock);
	spin_lock(&qp->resp.lock);
}

static inline void shca_qp_unlock(struct shca_qp *qp)
__releases(&qp->resp.lock) __releases(&qp->req.lock)
{
	spin_unlock(&qp->resp.lock);
	spin_unlock(&qp->req.lock);
}

/*
 * The next three functions update the descriptors of a watched QP. Call them before writing a
 * CQE, so that a user program that sees the CQE also sees the new values.
 */
static inline void shca_qp_publish_posted(const struct shca_qp *qp)
{
	if (unlikely(READ_ONCE(qp->sq_desc)))
		__shca_qp_publish_posted(qp);
}

static inline void shca_qp_publish_requester(const struct shca_qp *qp)
{
	if (unlikely(qp->sq_desc))
		__shca_qp_publish_requester(qp);
}

static inline void shca_qp_publish_responder(const struct shca_qp *qp)
{
	if (unlikely(qp->sq_desc))
		__shca_qp_publish_responder(qp);
}

static inline void shca_qp_set_state(struct shca_qp *qp, enum mlx5_qp_state state)
{
	lockdep_assert_held(&qp->resp.lock);
	WRITE_ONCE(qp->state, state);
	shca_qp_publish_responder(qp);
}

const char *shca_qp_state_name(enum mlx5_qp_state state);

#endif /* SHCA_QP_H */
