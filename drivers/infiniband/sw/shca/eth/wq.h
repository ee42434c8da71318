/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ethernet send queues (SQs) and receive queues (RQs).
 */
#ifndef SHCA_WQ_H
#define SHCA_WQ_H

#include <linux/hrtimer.h>

#include "core/counters.h"
#include "core/schedule.h"
#include "eth/frame.h"
#include "queue/cq.h"
#include "queue/sgl.h"
#include "queue/sq.h"
#include "queue/srq.h"

/* SQs and RQs have the same states, with the same numbers. */
#define SHCA_WQ_RST	MLX5_SQC_STATE_RST
#define SHCA_WQ_RDY	MLX5_SQC_STATE_RDY
#define SHCA_WQ_ERR	MLX5_SQC_STATE_ERR

/**
 * struct shca_wq - what SQs and RQs have in common
 * @obj: the device object
 * @lock: protects @state, @accessor and the position in the ring
 * @state: SHCA_WQ_RST, SHCA_WQ_RDY or SHCA_WQ_ERR
 * @flushes: in the error state, each WQE completes with a flush error
 * @user_index: the value in the CQEs by which libmlx5 finds the queue
 * @cq: the CQ
 * @accessor: the queue as a user of memory keys
 */
struct shca_wq {
	struct shca_obj obj;
	spinlock_t lock; /* see "Locking" in core/adapter.h */
	u8 state;
	bool flushes;
	u32 user_index;
	struct shca_cq *cq;
	struct shca_accessor accessor;
};

/**
 * struct shca_eth_sq - an SQ
 * @wq: the common part
 * @sq: the ring
 * @pd: the protection domain that the keys in the WQEs must be in
 * @domain: the transport domain of the SQ's TIS
 * @frames_sent: how many frames of the oldest WQE have been sent
 * @task: runs the SQ on a worker
 * @rate: the rate limit in kbit/s, or 0
 * @burst: how many bytes the SQ may send at once after a pause
 * @due: the time, in nanoseconds, before which the rate limit allows no further frame
 * @is_paced: the SQ has had work ever since it last had to wait for @due
 * @timer: expires at @due or when a page is to be asked for again, and only schedules @task
 * @frame: the frame that is being sent
 * @gather: the pieces of one data segment
 * @why: the failure of the current WQE
 * @wqe: the private copy of the current WQE
 */
struct shca_eth_sq {
	struct shca_wq wq;
	struct shca_sq sq;
	const struct shca_obj *pd;
	u32 domain;
	u32 frames_sent;
	struct shca_task task;
	u32 rate;
	u32 burst;
	u64 due;
	bool is_paced;
	struct hrtimer timer;
	struct shca_frame frame;
	struct shca_gather gather;
	struct shca_why why;
	u8 wqe[MLX5_SEND_WQE_MAX_SIZE] __aligned(8);
};

/**
 * struct shca_eth_rq - an RQ
 * @wq: the common part
 * @rq: the ring, unless @rmp is set
 * @rmp: the shared queue that supplies the WQEs, or NULL
 * @counters: the counter set
 * @is_linked: each WQE names the next WQE
 * @strips_vlan: a C-VLAN tag goes to the CQE and not to the buffer
 * @scatters_fcs: the frame check sequence follows the frame in the buffer
 * @log_strides: log2 of the number of strides in a WQE, or 0 if the RQ is not a striding RQ
 * @log_stride_size: log2 of the size of a stride in bytes
 * @shift: how many bytes precede a frame in its first stride
 * @holds_wqe: the RQ has taken the WQE in @slot and has not used it up
 * @slot: the index of that WQE
 * @next: the index of the WQE to take next
 * @stride: the first free stride of that WQE
 * @scan: the entry of the doorbell record in the scan of eth/flush.c, or NULL
 * @is_flushing: the RQ counts as a reason to keep that scan running
 * @list: the private copy of the scatter list of the WQE
 */
struct shca_eth_rq {
	struct shca_wq wq;
	struct shca_rq rq;
	struct shca_srq *rmp;
	struct shca_counters *counters;
	bool is_linked;
	bool strips_vlan;
	bool scatters_fcs;
	u8 log_strides;
	u8 log_stride_size;
	u8 shift;
	bool holds_wqe;
	u16 slot;
	u16 next;
	u32 stride;
	struct shca_scan_entry *scan;
	bool is_flushing;
	struct mlx5_wqe_data_seg list[SHCA_MAX_RECV_WQE_SIZE / sizeof(struct mlx5_wqe_data_seg)];
};

#define shca_to_eth_sq(p)	container_of(p, struct shca_eth_sq, wq.obj)
#define shca_to_eth_rq(p)	container_of(p, struct shca_eth_rq, wq.obj)

/* wq.c */
enum shca_syndrome shca_wq_init(struct shca_command *cmd, const void *ctx);
enum shca_syndrome shca_wq_use_ring(struct shca_command *cmd, const void *wq,
				    const struct shca_obj **pd, struct shca_mem *ring,
				    __be32 **dbrec);
enum shca_syndrome shca_wq_modify(struct shca_command *cmd, shca_handler_fn *modify);
enum shca_syndrome shca_wq_check_modify(struct shca_command *cmd, u64 modifiable);
void shca_wq_push(struct shca_wq *wq, const struct mlx5_cqe64 *cqe);
void shca_wq_push_error(struct shca_wq *wq, u8 wqe_opcode, u16 counter,
			enum shca_syndrome syndrome);
void shca_wq_fail(struct shca_wq *wq, const struct shca_why *why);
void shca_wq_break(struct shca_wq *wq, const struct shca_why *why);

/* send.c */
shca_ring_fn shca_eth_sq_ring;
bool shca_eth_sq_run(struct shca_obj *obj);

/* receive.c */
bool shca_eth_rq_receive(struct shca_eth_rq *rq, const struct shca_frame *frame,
			 struct mlx5_cqe64 *cqe);
bool shca_eth_rq_flush(struct shca_eth_rq *rq);

/* flush.c */
shca_handler_fn shca_rq_watch;
void shca_rq_unwatch(struct shca_eth_rq *rq);
void shca_rq_update_flush(struct shca_eth_rq *rq);

#endif /* SHCA_WQ_H */
