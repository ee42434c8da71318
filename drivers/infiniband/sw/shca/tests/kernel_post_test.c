// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the work requests of kernel consumers, and for the queues and ports that carry them.
 */
#include <linux/iopoll.h>
#include <rdma/ib_mad.h>

#include "tests/consumer.h"

static void atomics_return_the_old_value(struct kunit *test)
{
	struct ib_atomic_wr wr = { .wr.opcode = IB_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 5 };
	struct consumer *c = test->priv;
	u64 *target = (u64 *)(c->buffer + REGION_OFFSET);

	shca_consumer_register(test, IB_WC_SUCCESS);
	wr.remote_addr = c->mr->iova;
	wr.rkey = c->mr->rkey;
	shca_consumer_post(test, &wr.wr, 0, sizeof(u64));
	shca_consumer_expect(test, IB_WC_SUCCESS);

	wr.wr.opcode = IB_WR_ATOMIC_CMP_AND_SWP;
	wr.swap = 9;
	shca_consumer_post(test, &wr.wr, 0, sizeof(u64));
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).opcode, IB_WC_COMP_SWAP);
	KUNIT_EXPECT_EQ(test, *(u64 *)c->buffer, 5);
	KUNIT_EXPECT_EQ(test, *target, 9);
}

/* Sends more messages than any ring has entries, so that every ring wraps. */
static void inline_data_is_taken_at_the_post(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE };
	struct consumer *c = test->priv;
	unsigned int i;

	for (i = 1; i <= 8 * DEPTH; i++) {
		KUNIT_ASSERT_EQ(test, shca_consumer_post_recv(c), 0);
		memset(c->buffer, i, LENGTH);
		shca_consumer_post(test, &wr, 0, LENGTH);
		memset(c->buffer, 0, LENGTH);
		KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).byte_len, LENGTH);
		shca_consumer_expect(test, IB_WC_SUCCESS);
		KUNIT_EXPECT_NULL(test, memchr_inv(c->buffer + PAGE_SIZE, i, LENGTH));
	}
}

/* RDS assumes that a post has failed if bad_wr has changed. */
static void success_leaves_bad_wr_alone(struct kunit *test)
{
	const struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };
	const struct ib_send_wr other_send = {};
	const struct ib_recv_wr recv = {}, other_recv = {};
	const struct ib_send_wr *bad_send = &other_send;
	const struct ib_recv_wr *bad_recv = &other_recv;
	struct consumer *c = test->priv;

	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, &write.wr, &bad_send), 0);
	KUNIT_EXPECT_PTR_EQ(test, bad_send, &other_send);
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(c->srq, &recv, &bad_recv), 0);
	KUNIT_EXPECT_PTR_EQ(test, bad_recv, &other_recv);
}

static void send_queue_is_as_deep_as_it_reports(struct kunit *test)
{
	const struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };
	const struct ib_send_wr *wr = &write.wr, *bad_wr = NULL;
	struct consumer *c = test->priv;
	struct ib_qp_init_attr created;
	struct ib_qp_attr attr;
	unsigned int i;

	KUNIT_ASSERT_EQ(test, ib_query_qp(c->qp, &attr, IB_QP_CAP, &created), 0);
	KUNIT_EXPECT_GE(test, attr.cap.max_send_wr, DEPTH);
	for (i = 0; i < attr.cap.max_send_wr; i++)
		KUNIT_ASSERT_EQ(test, ib_post_send(c->qp, wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, wr, &bad_wr), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad_wr, wr);

	shca_consumer_expect(test, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, wr, NULL), -ENOMEM);
}

/* Replaces the consumer's QP with a QP that has no SRQ, and returns what the new QP reports. */
static struct ib_qp_cap remake_qp(struct kunit *test, struct ib_qp_cap cap)
{
	struct consumer *c = test->priv;
	struct ib_qp *qp = shca_consumer_make_qp(test, NULL, &cap);

	KUNIT_EXPECT_EQ(test, ib_destroy_qp(c->qp), 0);
	c->qp = qp;
	return cap;
}

static void reported_limits_can_be_asked_for(struct kunit *test)
{
	struct ib_qp_cap cap = { .max_send_wr = DEPTH, .max_send_sge = SHCA_MAX_SGE }, again;
	struct consumer *c = test->priv;

	cap.max_recv_wr = DEPTH;
	cap.max_recv_sge = c->dev->ibdev.attrs.max_recv_sge;
	KUNIT_EXPECT_EQ(test, cap.max_recv_sge, 32);
	cap = remake_qp(test, cap);
	again = remake_qp(test, cap);
	KUNIT_EXPECT_GT(test, cap.max_inline_data, SHCA_MAX_SGE * sizeof(struct mlx5_wqe_data_seg));
	KUNIT_EXPECT_EQ(test, again.max_inline_data, cap.max_inline_data);
}

/* The NFS server and RTRS ask for max_qp_wr when they would like a deeper queue than that. */
static void send_queue_can_have_max_qp_wr(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct ib_qp_cap cap = { .max_send_wr = c->dev->ibdev.attrs.max_qp_wr, .max_send_sge = 1 };

	KUNIT_EXPECT_GE(test, remake_qp(test, cap).max_send_wr, cap.max_send_wr);
}

static void inline_data_must_fit_a_wqe(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct ib_qp_init_attr wanted = {
		.qp_type = IB_QPT_RC,
		.send_cq = c->cq,
		.recv_cq = c->cq,
		.cap = { .max_send_wr = DEPTH, .max_inline_data = SHCA_MAX_SEND_WQE_SIZE },
	};

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(ib_create_qp(c->pd, &wanted)), -EINVAL);
	wanted.cap.max_inline_data = U32_MAX;
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(ib_create_qp(c->pd, &wanted)), -EINVAL);
}

/* Fills the SRQ, and then consumes one of its WQEs without polling the completion. */
static void leave_receive_unpolled(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	struct consumer *c = test->priv;
	int missed;

	while (!shca_consumer_post_recv(c))
		;
	shca_consumer_post(test, &wr, 0, LENGTH);
	KUNIT_ASSERT_EQ(test, 0, read_poll_timeout(ib_req_notify_cq, missed, missed, 1000,
						   10 * USEC_PER_SEC, false, c->cq,
						   IB_CQ_SOLICITED | IB_CQ_REPORT_MISSED_EVENTS));
	KUNIT_EXPECT_EQ(test, shca_consumer_post_recv(c), -ENOMEM);
}

static void hasty_destroy_loses_neither_receive_nor_event(struct kunit *test)
{
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };
	struct consumer *c = test->priv;

	leave_receive_unpolled(test);
	KUNIT_ASSERT_EQ(test, ib_modify_qp(c->qp, &error, IB_QP_STATE), 0);
	KUNIT_ASSERT_EQ(test, ib_destroy_qp(c->qp), 0);
	c->qp = NULL;
	KUNIT_EXPECT_EQ(test, c->last_wqes, 1);
	KUNIT_EXPECT_EQ(test, shca_consumer_post_recv(c), 0);
}

static void reset_returns_unpolled_receives(struct kunit *test)
{
	struct ib_qp_attr reset = { .qp_state = IB_QPS_RESET };
	struct consumer *c = test->priv;
	struct ib_wc wc;

	leave_receive_unpolled(test);
	KUNIT_ASSERT_EQ(test, ib_modify_qp(c->qp, &reset, IB_QP_STATE), 0);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(c->cq, 1, &wc), 0);
	KUNIT_EXPECT_EQ(test, shca_consumer_post_recv(c), 0);
}

static void errors_have_the_vendor_bytes_of_a_card(struct kunit *test)
{
	struct ib_rdma_wr wr = { .wr.opcode = IB_WR_RDMA_WRITE };
	struct consumer *c = test->priv;

	wr.rkey = c->mr->rkey;
	shca_consumer_post(test, &wr.wr, 0, LENGTH);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_REM_ACCESS_ERR).vendor_err, 0x88);
	shca_consumer_post(test, &wr.wr, 0, LENGTH);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_WR_FLUSH_ERR).vendor_err, 0xf9);
}

static void both_completions_tell_of_immediate_data(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_IMM };

	KUNIT_ASSERT_EQ(test, shca_consumer_post_recv(test->priv), 0);
	shca_consumer_post(test, &wr, 0, LENGTH);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).wc_flags, IB_WC_WITH_IMM);
}

static void bad_posts_get_the_errno_of_mlx5_ib(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct ib_sge sges[SHCA_MAX_SGE + 1] = { sge_at(c, 0, SHCA_MAX_SEND_WQE_SIZE) };
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE, .sg_list = sges, .num_sge = 1,
	};

	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, &wr, NULL), -ENOMEM);
	sges[0].length = 1;
	wr.num_sge = ARRAY_SIZE(sges);
	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, &wr, NULL), -EINVAL);
	wr = (struct ib_send_wr) { .opcode = IB_WR_MASKED_ATOMIC_CMP_AND_SWP };
	KUNIT_EXPECT_EQ(test, ib_post_send(c->qp, &wr, NULL), -EOPNOTSUPP);
}

/* The WQEs of this SRQ have space for three SGEs. */
static void srq_takes_only_the_sges_that_were_asked_for(struct kunit *test)
{
	struct ib_srq_init_attr wanted = { .attr = { .max_wr = DEPTH, .max_sge = 2 } };
	struct consumer *c = test->priv;
	struct ib_srq *srq = made(test, ib_create_srq(c->pd, &wanted));
	struct ib_sge sges[3] = {};
	struct ib_recv_wr wr = { .sg_list = sges, .num_sge = 3 };
	struct ib_srq_attr attr = {};

	KUNIT_EXPECT_EQ(test, ib_query_srq(srq, &attr), 0);
	KUNIT_EXPECT_EQ(test, attr.max_sge, 2);
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(srq, &wr, NULL), -EINVAL);
	wr.num_sge = 2;
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(srq, &wr, NULL), 0);
	ib_destroy_srq(srq);
}

static void receive_queue_fills_one_wqebb_at_least(struct kunit *test)
{
	struct ib_qp_cap cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_recv_sge = 1 };
	struct consumer *c = test->priv;
	const struct ib_recv_wr wr = {};

	KUNIT_EXPECT_EQ(test, remake_qp(test, cap).max_recv_wr, 4);
	cap.max_recv_sge = 3;
	cap = remake_qp(test, cap);
	KUNIT_EXPECT_EQ(test, cap.max_recv_sge, 4);
	KUNIT_EXPECT_EQ(test, ib_post_recv(c->qp, &wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_post_recv(c->qp, &wr, NULL), -ENOMEM);
}

static void modify_port_changes_only_capabilities(struct kunit *test)
{
	struct ib_port_modify modify = { .set_port_cap_mask = IB_PORT_DEVICE_MGMT_SUP };
	struct consumer *c = test->priv;
	struct ib_port_attr before, after;

	KUNIT_ASSERT_EQ(test, ib_query_port(&c->dev->ibdev, 1, &before), 0);
	KUNIT_EXPECT_EQ(test, ib_modify_port(&c->dev->ibdev, 1, IB_PORT_SHUTDOWN, &modify), 0);
	KUNIT_ASSERT_EQ(test, ib_query_port(&c->dev->ibdev, 1, &after), 0);
	KUNIT_EXPECT_EQ(test, after.port_cap_flags ^ before.port_cap_flags,
			IB_PORT_DEVICE_MGMT_SUP);
	KUNIT_EXPECT_EQ(test, after.phys_state, before.phys_state);
}

static bool is_draining(struct ib_qp *qp)
{
	struct ib_qp_init_attr created;
	struct ib_qp_attr attr;

	return ib_query_qp(qp, &attr, IB_QP_STATE, &created) || attr.sq_draining;
}

/* The adapter has no cable, so only the second port itself can reach the second port's LID. */
static void drained_qp_can_change_its_port(struct kunit *test)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_SQD,
		.port_num = 2,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 2, .ib.dlid = LID + 1 },
	};
	struct consumer *c = test->priv;
	bool drains;

	shca_consumer_register(test, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, ib_modify_qp(c->qp, &attr, IB_QP_STATE), 0);
	KUNIT_ASSERT_EQ(test, 0, read_poll_timeout(is_draining, drains, !drains, 1000,
						   10 * USEC_PER_SEC, false, c->qp));
	KUNIT_ASSERT_EQ(test, ib_modify_qp(c->qp, &attr, IB_QP_PORT | IB_QP_AV), 0);
	attr.qp_state = IB_QPS_RTS;
	KUNIT_ASSERT_EQ(test, ib_modify_qp(c->qp, &attr, IB_QP_STATE), 0);
	shca_consumer_write(test, c->mr->rkey, c->mr->iova, IB_WC_SUCCESS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(atomics_return_the_old_value),
	KUNIT_CASE(inline_data_is_taken_at_the_post),
	KUNIT_CASE(success_leaves_bad_wr_alone),
	KUNIT_CASE(send_queue_is_as_deep_as_it_reports),
	KUNIT_CASE(reported_limits_can_be_asked_for),
	KUNIT_CASE(send_queue_can_have_max_qp_wr),
	KUNIT_CASE(inline_data_must_fit_a_wqe),
	KUNIT_CASE(hasty_destroy_loses_neither_receive_nor_event),
	KUNIT_CASE(reset_returns_unpolled_receives),
	KUNIT_CASE(errors_have_the_vendor_bytes_of_a_card),
	KUNIT_CASE(both_completions_tell_of_immediate_data),
	KUNIT_CASE(bad_posts_get_the_errno_of_mlx5_ib),
	KUNIT_CASE(srq_takes_only_the_sges_that_were_asked_for),
	KUNIT_CASE(receive_queue_fills_one_wqebb_at_least),
	KUNIT_CASE(modify_port_changes_only_capabilities),
	KUNIT_CASE(drained_qp_can_change_its_port),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_kernel_post",
	.init = shca_consumer_init,
	.exit = shca_consumer_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
