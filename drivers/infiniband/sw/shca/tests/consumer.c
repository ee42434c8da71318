// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A kernel consumer for the tests: its adapter, its objects, and the work requests that it posts.
 */
#include <linux/device.h>
#include <linux/iopoll.h>

#include "fabric/port.h"
#include "tests/consumer.h"
#include "tests/fixture.h"
#include "verbs/provider.h"

static void count_completion_events(struct ib_cq *cq, void *context)
{
	struct consumer *c = context;

	atomic_inc(&c->completion_events);
}

static void count_last_wqes(struct ib_event *event, void *context)
{
	struct consumer *c = context;

	c->last_wqes += event->event == IB_EVENT_QP_LAST_WQE_REACHED;
}

static void start_qp(struct kunit *test, struct ib_qp *qp)
{
	struct ib_qp_attr attr = {
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_ATOMIC,
		.port_num = 1,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = IB_RNR_TIMER_000_32,
		.rnr_retry = 7,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = LID },
	};

	attr.qp_state = IB_QPS_INIT;
	KUNIT_ASSERT_EQ(test, 0, ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX |
					      IB_QP_PORT | IB_QP_ACCESS_FLAGS));
	attr.qp_state = IB_QPS_RTR;
	KUNIT_ASSERT_EQ(test, 0, ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU |
					      IB_QP_DEST_QPN | IB_QP_RQ_PSN | IB_QP_MIN_RNR_TIMER |
					      IB_QP_MAX_DEST_RD_ATOMIC));
	attr.qp_state = IB_QPS_RTS;
	KUNIT_ASSERT_EQ(test, 0, ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN |
					      IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
					      IB_QP_MAX_QP_RD_ATOMIC));
}

/* Like shca_consumer_init(), with the @create_flags for the QP. */
int shca_consumer_init_with(struct kunit *test, u32 create_flags)
{
	struct consumer *c = made(test, kunit_kzalloc(test, sizeof(*c), GFP_KERNEL));
	struct ib_srq_init_attr srq = { .attr = { .max_wr = DEPTH - 1, .max_sge = 1 } };
	const struct ib_cq_init_attr cq = { .cqe = CQ_SIZE - 1 };
	struct ib_qp_init_attr qp = {
		.event_handler = count_last_wqes,
		.qp_context = c,
		.create_flags = create_flags,
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap = { .max_send_wr = DEPTH, .max_send_sge = 1, .max_inline_data = LENGTH },
	};
	struct shca_hca *hca;

	test->priv = c;
	c->buffer = made(test, kunit_kzalloc(test, BUFFER_SIZE, GFP_KERNEL));
	get_random_bytes(c->buffer, LENGTH);

	hca = made(test, shca_fixture_add_adapter(2));
	hca->ports[0].lid = LID;
	hca->ports[1].lid = LID + 1;
	c->parent = made(test, root_device_register("shca_test"));
	c->dev = made(test, shca_ib_add(hca, &(struct shca_ib_attr) {
		.parent = c->parent, .name = hca->log.name, .net = &init_net,
	}));
	c->pd = made(test, ib_alloc_pd(&c->dev->ibdev, 0));
	c->cq = made(test, ib_create_cq(&c->dev->ibdev, count_completion_events, NULL, c, &cq));
	c->srq = made(test, ib_create_srq(c->pd, &srq));
	c->mr = made(test, ib_alloc_mr(c->pd, IB_MR_TYPE_MEM_REG, 2));
	qp.send_cq = c->cq;
	qp.recv_cq = c->cq;
	qp.srq = c->srq;
	c->qp = made(test, ib_create_qp(c->pd, &qp));
	start_qp(test, c->qp);
	return 0;
}

int shca_consumer_init(struct kunit *test)
{
	return shca_consumer_init_with(test, 0);
}

void shca_consumer_exit(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct shca_hca *hca;

	if (!c || !c->mr)
		return;

	if (c->qp)
		ib_destroy_qp(c->qp);
	ib_dereg_mr(c->mr);
	ib_destroy_srq(c->srq);
	ib_destroy_cq(c->cq);
	ib_dealloc_pd(c->pd);
	hca = c->dev->hca;
	shca_ib_remove(c->dev);
	shca_fixture_remove_adapter(hca);
	root_device_unregister(c->parent);
}

/* Starts an RC QP on the consumer's CQ, and updates @cap to what the new QP reports. */
struct ib_qp *shca_consumer_make_qp(struct kunit *test, struct ib_srq *srq, struct ib_qp_cap *cap)
{
	struct consumer *c = test->priv;
	struct ib_qp_init_attr wanted = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.send_cq = c->cq,
		.recv_cq = c->cq,
		.srq = srq,
		.cap = *cap,
	};
	struct ib_qp *qp = made(test, ib_create_qp(c->pd, &wanted));

	start_qp(test, qp);
	*cap = wanted.cap;
	return qp;
}

/* Waits for the next completion, and checks that it has @status. */
struct ib_wc shca_consumer_expect(struct kunit *test, enum ib_wc_status status)
{
	struct consumer *c = test->priv;
	struct ib_wc wc;
	int count;

	KUNIT_ASSERT_EQ(test, 0, read_poll_timeout(ib_poll_cq, count, count, 1000,
						   10 * USEC_PER_SEC, false, c->cq, 1, &wc));
	KUNIT_EXPECT_EQ(test, wc.status, status);
	return wc;
}

/* Posts @wr with the @length bytes at @offset in the buffer as its data. */
void shca_consumer_post(struct kunit *test, struct ib_send_wr *wr, u32 offset, u32 length)
{
	struct consumer *c = test->priv;
	struct ib_sge sge = sge_at(c, offset, length);

	wr->sg_list = &sge;
	wr->num_sge = !!length;
	KUNIT_ASSERT_EQ(test, ib_post_send(c->qp, wr, NULL), 0);
	wr->sg_list = NULL;
}

/* Posts a receive for the second page of the buffer. Returns 0 or a negative errno. */
int shca_consumer_post_recv(struct consumer *c)
{
	struct ib_sge sge = sge_at(c, PAGE_SIZE, LENGTH);
	const struct ib_recv_wr wr = { .wr_id = LENGTH, .sg_list = &sge, .num_sge = 1 };

	return ib_post_srq_recv(c->srq, &wr, NULL);
}

/* Registers @sg as the MR under a new key, and expects a completion with @status. */
void shca_consumer_register_list(struct kunit *test, struct scatterlist *sg, int count,
				 enum ib_wc_status status)
{
	struct consumer *c = test->priv;
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = c->mr,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC,
	};

	KUNIT_ASSERT_EQ(test, ib_dma_map_sg(&c->dev->ibdev, sg, count, DMA_BIDIRECTIONAL), count);
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(c->mr, sg, count, NULL, PAGE_SIZE), count);
	ib_update_fast_reg_key(c->mr, ib_inc_rkey(c->mr->rkey));
	wr.key = c->mr->rkey;
	shca_consumer_post(test, &wr.wr, 0, 0);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, status).opcode, IB_WC_REG_MR);
}

/* Registers the LENGTH bytes at REGION_OFFSET as the MR, and expects a completion with @status. */
void shca_consumer_register(struct kunit *test, enum ib_wc_status status)
{
	struct consumer *c = test->priv;
	struct scatterlist sg;

	sg_init_one(&sg, c->buffer + REGION_OFFSET, LENGTH);
	shca_consumer_register_list(test, &sg, 1, status);
}

/* WRITEs the first LENGTH bytes of the buffer, and expects a completion with @status. */
void shca_consumer_write(struct kunit *test, u32 rkey, u64 address, enum ib_wc_status status)
{
	struct ib_rdma_wr wr = { .wr.opcode = IB_WR_RDMA_WRITE, .remote_addr = address, rkey };

	shca_consumer_post(test, &wr.wr, 0, LENGTH);
	shca_consumer_expect(test, status);
}
