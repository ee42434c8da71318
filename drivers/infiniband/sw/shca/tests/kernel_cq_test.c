// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the CQs of kernel consumers: arming, and the CQEs of destroyed QPs.
 */
#include <linux/iopoll.h>

#include "queue/cq.h"
#include "tests/consumer.h"

/* Posts an empty RDMA WRITE, and waits until the device has written its CQE. */
static void complete_unpolled(struct kunit *test, struct ib_qp *qp, u64 id)
{
	const struct ib_rdma_wr write = { .wr = { .opcode = IB_WR_RDMA_WRITE, .wr_id = id } };
	struct consumer *c = test->priv;
	struct shca_cq *cq = shca_obj_get(c->dev->hca, SHCA_OBJ_CQ, to_scq(c->cq)->cqn);
	u32 produced, before = READ_ONCE(cq->produced);

	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &write.wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, 0, read_poll_timeout(READ_ONCE, produced, produced != before, 1000,
						   10 * USEC_PER_SEC, false, cq->produced));
	/* The device advances its index first, and writes the CQE before it drops the lock. */
	spin_lock(&cq->lock);
	spin_unlock(&cq->lock);
	shca_obj_put(&cq->obj);
}

/* Arms the consumer's CQ, and returns the number of events so far once the arm has taken effect. */
static int events_after_arming(struct kunit *test, enum ib_cq_notify_flags flags)
{
	struct consumer *c = test->priv;

	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(c->cq, flags), 0);
	flush_workqueue(shca_wq);
	flush_work(&to_scq(c->cq)->interrupt);
	return atomic_read(&c->completion_events);
}

static void arming_announces_an_unpolled_completion_once(struct kunit *test)
{
	struct consumer *c = test->priv;

	complete_unpolled(test, c->qp, 0);
	KUNIT_EXPECT_EQ(test, events_after_arming(test, IB_CQ_SOLICITED), 0);
	KUNIT_EXPECT_EQ(test, events_after_arming(test, IB_CQ_NEXT_COMP), 1);
	KUNIT_EXPECT_EQ(test, events_after_arming(test, IB_CQ_NEXT_COMP), 1);
}

static void arming_ignores_a_polled_completion(struct kunit *test)
{
	struct consumer *c = test->priv;

	complete_unpolled(test, c->qp, 0);
	shca_consumer_expect(test, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, events_after_arming(test, IB_CQ_NEXT_COMP), 0);
}

/* The QPs that come and go write more CQEs in all than the CQ has entries, so the ring wraps. */
static void destroyed_qps_leave_their_cq_entries_free(struct kunit *test)
{
	struct ib_qp_cap cap = { .max_send_wr = CQ_SIZE / 2 };
	struct consumer *c = test->priv;
	unsigned int round, i;
	struct ib_wc wc;

	for (round = 0; round < DEPTH; round++) {
		struct ib_qp *passing = shca_consumer_make_qp(test, NULL, &cap);

		for (i = 0; i < CQ_SIZE / 2; i++) {
			if (i == round)
				complete_unpolled(test, c->qp, round);
			complete_unpolled(test, passing, U64_MAX);
		}
		KUNIT_EXPECT_EQ(test, ib_destroy_qp(passing), 0);
	}
	for (round = 0; round < DEPTH; round++)
		KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).wr_id, round);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(c->cq, 1, &wc), 0);
}

#ifndef SHCA_HAS_resize_user_cq

static void post_write(struct kunit *test, u64 id)
{
	struct ib_rdma_wr wr = { .wr = { .wr_id = id, .opcode = IB_WR_RDMA_WRITE } };

	shca_consumer_post(test, &wr.wr, 0, 0);
}

/* Each size moves two unpolled CQEs, at another place in the ring. */
static void resizing_keeps_the_completions(struct kunit *test)
{
	static const int sizes[] = { 100, 7, 7, 8, 1000, 7 };
	struct consumer *c = test->priv;
	u64 posted = 0, polled = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		post_write(test, posted++);
		post_write(test, posted++);
		KUNIT_ASSERT_EQ(test, ib_resize_cq(c->cq, sizes[i]), 0);
		KUNIT_EXPECT_EQ(test, c->cq->cqe, roundup_pow_of_two(sizes[i] + 1) - 1);
		post_write(test, posted++);
		while (polled < posted)
			KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).wr_id,
					polled++);
	}
	KUNIT_EXPECT_EQ(test, ib_resize_cq(c->cq, 0), -EINVAL);
}

#endif

static struct kunit_case cases[] = {
#ifndef SHCA_HAS_resize_user_cq
	KUNIT_CASE(resizing_keeps_the_completions),
#endif
	KUNIT_CASE(arming_announces_an_unpolled_completion_once),
	KUNIT_CASE(arming_ignores_a_polled_completion),
	KUNIT_CASE(destroyed_qps_leave_their_cq_entries_free),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_kernel_cq",
	.init = shca_consumer_init,
	.exit = shca_consumer_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
