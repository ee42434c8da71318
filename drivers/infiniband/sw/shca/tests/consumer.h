/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The kernel consumer that the tests of the kernel's verbs share. Each test gets its own adapter,
 * which is not cabled to the switch.
 */
#ifndef SHCA_CONSUMER_H
#define SHCA_CONSUMER_H

#include <kunit/test.h>
#include <rdma/ib_verbs.h>

#include "verbs/verbs.h"

#define LID		1
#define DEPTH		4
#define CQ_SIZE		(8 * DEPTH)
#define BUFFER_SIZE	(4 * PAGE_SIZE)
#define LENGTH		100
/* At this offset, the MR starts in one page and ends in the next. */
#define REGION_OFFSET	(2 * PAGE_SIZE - 40)

/**
 * struct consumer - an RC QP that is connected to itself, with the objects that it needs
 * @parent: the parent device of the adapter
 * @dev: the provider's device for the adapter
 * @pd: the protection domain
 * @cq: the CQ for both sends and receives
 * @srq: the SRQ from which the QP takes its receives
 * @mr: a fast-registration MR
 * @qp: the QP
 * @buffer: the memory for all transfers; the data to send is at its start
 * @last_wqes: the number of IB_EVENT_QP_LAST_WQE_REACHED events received
 * @completion_events: the number of calls to the completion handler of @cq
 */
struct consumer {
	struct device *parent;
	struct shca_ib_dev *dev;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_mr *mr;
	struct ib_qp *qp;
	u8 *buffer;
	unsigned int last_wqes;
	atomic_t completion_events;
};

static inline void *made(struct kunit *test, void *object)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, object);
	return object;
}

static inline struct ib_sge sge_at(const struct consumer *c, u32 offset, u32 length)
{
	return (struct ib_sge) { (uintptr_t)c->buffer + offset, length, c->pd->local_dma_lkey };
}

int shca_consumer_init_with(struct kunit *test, u32 create_flags);
int shca_consumer_init(struct kunit *test);
void shca_consumer_exit(struct kunit *test);
struct ib_qp *shca_consumer_make_qp(struct kunit *test, struct ib_srq *srq, struct ib_qp_cap *cap);
struct ib_wc shca_consumer_expect(struct kunit *test, enum ib_wc_status status);
void shca_consumer_post(struct kunit *test, struct ib_send_wr *wr, u32 offset, u32 length);
int shca_consumer_post_recv(struct consumer *c);
void shca_consumer_register_list(struct kunit *test, struct scatterlist *sg, int count,
				 enum ib_wc_status status);
void shca_consumer_register(struct kunit *test, enum ib_wc_status status);
void shca_consumer_write(struct kunit *test, u32 rkey, u64 address, enum ib_wc_status status);

#endif /* SHCA_CONSUMER_H */
