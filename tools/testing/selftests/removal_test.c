// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shca1 is removed while a program uses it.
 */
#include "lib/native.h"
#include "lib/test.h"

#define DRIVER		"/sys/bus/platform/drivers/shca/"
#define MOST_SECONDS	10

FIXTURE(removal)
{
	struct pair pair;
};

FIXTURE_VARIANT(removal)
{
	const char *remove, *restore;
};

FIXTURE_VARIANT_ADD(removal, unbind) {
	"echo shca.1 >" DRIVER "unbind", "echo shca.1 >" DRIVER "bind"
};

FIXTURE_VARIANT_ADD(removal, unplug) {
	"echo 1 >/sys/class/infiniband/shca1/device/remove",
	"echo 1 >/sys/class/pci_bus/5348:02/rescan"
};

FIXTURE_VARIANT_ADD(removal, del) { "shcactl del shca1", "shcactl add" };
FIXTURE_VARIANT_ADD(removal, fatal) { "shcactl fault fatal --device shca1", "shcactl fault clear" };

FIXTURE_SETUP(removal)
{
	pair_create(&self->pair, OPTIONS(.size = 4 * BURST));
	self->pair.a.attr.timeout = 14;
	pair_start(&self->pair);
}

FIXTURE_TEARDOWN_PARENT(removal)
{
	if (access(DRIVER "shca.1", F_OK))
		run("%s", variant->restore);
}

static void remove_device(struct hca *hca, const char *how)
{
	uint64_t start = now_ns();

	run("%s", how);
	require(now_ns() - start < MOST_SECONDS * NS_PER_S);
	expect_event(hca, IBV_EVENT_DEVICE_FATAL, NULL);
}

static void *wait_for_notification(void *channel)
{
	struct ibv_cq *cq;
	void *context;

	require(ibv_get_cq_event(channel, &cq, &context) && errno == EIO);
	return NULL;
}

TEST_F(removal, while_waiting_for_events)
{
	struct endpoint *b = &self->pair.b;
	struct ibv_comp_channel *channel = ibv_create_comp_channel(b->hca->context);
	struct ibv_cq *cq = ibv_create_cq(b->hca->context, 1, NULL, channel, 0);
	struct ibv_port_attr port;
	pthread_t waiter;

	ASSERT_TRUE(channel && cq);
	ASSERT_EQ(0, ibv_req_notify_cq(cq, 0));
	ASSERT_EQ(0, pthread_create(&waiter, NULL, wait_for_notification, channel));
	settle();
	remove_device(b->hca, variant->remove);
	ASSERT_EQ(0, pthread_join(waiter, NULL));

	EXPECT_EQ(EIO, ibv_query_port(b->hca->context, PORT, &port));
	EXPECT_EQ(EIO, endpoint_try_move(b, IBV_QPS_ERR, IBV_QP_STATE));
	EXPECT_TRUE(!ibv_alloc_pd(b->hca->context) && errno == EIO);

	begin_case("stores are swallowed");
	ASSERT_EQ(0, ibv_req_notify_cq(cq, 0));
	fill_pattern(b->buffer, PAGE);
	post_send(b, IBV_WR_RDMA_WRITE, PAGE);
	expect_no_completion(b);
	expect_zero(self->pair.a.buffer, PAGE);
}

TEST_F(removal, in_mid_traffic)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	struct stream there, back;
	struct pair local;

	fill_pattern(a->buffer, a->size);
	stream_start(&there, a, IBV_WR_RDMA_WRITE, a->size);
	stream_start(&back, b, IBV_WR_RDMA_READ, 8);
	remove_device(b->hca, variant->remove);
	memset(b->buffer, 0, b->size);
	stream_expect_error(&there, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	stream_abandon(&back);
	expect_zero(b->buffer, b->size);

	pair_open(&local, OPTIONS(.same_hca = true));
	expect_pair_works(&local);
}

TEST_F(removal, and_return)
{
	struct pair *pair = &self->pair;
	struct endpoint old = pair->b;

	remove_device(old.hca, variant->remove);
	post_send(&pair->a, IBV_WR_SEND, 1);
	expect_reason(pair->a.hca, SHCA_SYND_NO_ROUTE);
	endpoint_move(&pair->a, IBV_QPS_RESET);
	run("%s", variant->restore);

	endpoint_create(&pair->b, hca_open(1), OPTIONS());
	endpoint_aim(&pair->a, &pair->b);
	endpoint_aim(&pair->b, &pair->a);
	pair_start(pair);
	/* The old context's UAR page stays dead, and does not reach the new device. */
	post_send(&old, IBV_WR_SEND, 1);
	expect_pair_works(pair);
	expect_no_completion(&old);
}

/* Two adapters can agree by chance, so the test fails only if three of them agree. */
TEST(new_adapters_start_at_different_numbers)
{
	uint32_t qpns[3], indices[3];

	for (int i = 0; i < ARRAY_SIZE(qpns); i++) {
		struct endpoint end;
		struct hca *hca;

		run("shcactl del shca1 && shcactl add");
		hca = hca_open(1);
		endpoint_create(&end, hca, OPTIONS());
		qpns[i] = end.qp->qp_num;
		indices[i] = end.mr->rkey >> 8;
	}
	EXPECT_FALSE(qpns[0] == qpns[1] && qpns[1] == qpns[2]);
	EXPECT_FALSE(indices[0] == indices[1] && indices[1] == indices[2]);
}

TEST_HARNESS_MAIN
