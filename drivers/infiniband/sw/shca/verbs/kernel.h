/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Verbs for kernel consumers. The provider does for them what libmlx5 does for user programs: it
 * owns the rings, builds WQEs and reads CQEs. The device handles both kinds of queue alike.
 */
#ifndef SHCA_KERNEL_H
#define SHCA_KERNEL_H

#include "verbs/verbs.h"

/**
 * struct shca_ib_posted - the details of a posted WR that its CQE does not carry
 * @wr_id: the ID that the consumer gave to the WR
 * @end: the number of send WRs posted to the QP up to and including this WR; sends only
 * @opcode: the enum ib_wc_opcode to report in the WR's completion; sends only
 * @status: the enum ib_wc_status to report if the WQE succeeds; sends only
 */
struct shca_ib_posted {
	u64 wr_id;
	u16 end;
	u8 opcode;
	u8 status;
};

static inline void *shca_ib_wq_entry(const struct shca_ib_wq *wq, u32 counter)
{
	return wq->ring + ((counter & (wq->size - 1)) << wq->log_stride);
}

static inline struct shca_ib_posted *shca_ib_wq_posted(const struct shca_ib_wq *wq, u32 counter)
{
	return &wq->posted[counter & (wq->size - 1)];
}

/* kernel_queue.c. shca_ib_queue_release() frees the rings that the init functions allocate. */
int shca_ib_kernel_cq_init(struct shca_ib_cq *cq, struct shca_queue_mem *mem);
int shca_ib_kernel_cq_resize(struct shca_ib_cq *cq, u32 entries);
void shca_ib_kernel_cq_exit(struct shca_ib_cq *cq);
int shca_ib_kernel_srq_init(struct shca_ib_srq *srq, u32 entries, u32 stride,
			    struct shca_queue_mem *mem);
int shca_ib_kernel_qp_init(struct shca_ib_qp *qp, struct shca_queue_mem *mem);
void shca_ib_kernel_qp_reset(struct shca_ib_qp *qp);

/* kernel_mr.c */
void shca_ib_set_fast_reg(struct shca_mkc *mkc, enum ib_mr_type type, u32 max_entries);
struct ib_mr *shca_ib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_entries);
void shca_ib_empty_list(struct shca_ib_mr *mr);
int shca_ib_add_klms(struct shca_ib_mr *mr, struct scatterlist *list, int count,
		     unsigned int *offset);

/* kernel_post.c */
u64 shca_ib_size_wqes(struct shca_ib_qp *qp);

/* cm_fault.c */
bool shca_ib_cm_times_out(const struct shca_ib_qp *qp, const struct ib_send_wr *wr);

/* kernel_poll.c */
void shca_ib_cq_interrupt(struct work_struct *work);
void shca_ib_cq_finish_resize(struct shca_ib_cq *cq);
void shca_ib_cq_purge(struct ib_cq *ibcq, struct shca_ib_qp *qp);

#endif /* SHCA_KERNEL_H */
