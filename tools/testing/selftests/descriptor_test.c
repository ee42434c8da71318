// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The mappings through which a program watches its queues.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "lib/native.h"
#include "lib/test.h"

#define LENGTH 100

static void *map(struct hca *hca, int protection, int flags, uint64_t offset)
{
	return mmap(NULL, PAGE, protection, flags, hca->context->cmd_fd, offset);
}

FIXTURE(descriptors)
{
	struct pair pair;
};

FIXTURE_SETUP(descriptors)
{
	pair_open(&self->pair, OPTIONS());
}

FIXTURE_TEARDOWN(descriptors)
{
	pair_close(&self->pair);
}

TEST_F(descriptors, follow_their_queues)
{
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	const struct shca_descriptor *qp = watch(a, SHCA_DESCRIPTOR_QP);
	const struct shca_descriptor *sq = watch(a, SHCA_DESCRIPTOR_SQ);
	const struct shca_descriptor *cq = watch(a, SHCA_DESCRIPTOR_CQ);
	const struct shca_descriptor *rq = watch(b, SHCA_DESCRIPTOR_RQ);

	EXPECT_TRUE(qp->number == a->qp->qp_num && qp->state == IBV_QPS_RTS && !qp->reason);
	EXPECT_TRUE(rq->size == b->cap.max_recv_wr && cq->size == a->send_cq->cqe + 1);
	set_flags(a, SHCA_QP_STEPPED, 0);
	for (int i = 0; i < 3; i++) {
		post_recv(b, i < 2 ? LENGTH : 1);
		post_send(a, IBV_WR_SEND, LENGTH);
	}
	wait_until(sq->producer == 3);
	EXPECT_EQ(0, sq->consumer);

	for (int i = 1; i <= 2; i++) {
		ASSERT_EQ(0, shca_step(a->qp, 1));
		expect_send(a);
		expect_recv(b, LENGTH);
		EXPECT_TRUE(sq->consumer == i && rq->producer == 3 && rq->consumer == i);
		EXPECT_TRUE(cq->producer == i && cq->consumer == i - 1);
	}
	EXPECT_EQ((a->attr.sq_psn + 2) & PSN_MASK, qp->producer);
	EXPECT_EQ(qp->producer, watch(b, SHCA_DESCRIPTOR_QP)->consumer);

	ASSERT_EQ(0, shca_step(a->qp, 1));
	expect_send_error(a, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
	EXPECT_TRUE(qp->state == IBV_QPS_ERR && qp->reason == SHCA_SYND_NAK_INVALID);
	EXPECT_TRUE(sq->state == IBV_QPS_ERR && sq->reason == SHCA_SYND_NAK_INVALID);
	EXPECT_TRUE(rq->state == IBV_QPS_ERR && rq->reason == SHCA_SYND_RECV_TOO_SHORT);

	endpoint_move(a, IBV_QPS_RESET);
	EXPECT_TRUE(sq->state == IBV_QPS_RESET && !sq->producer && !sq->consumer && !sq->reason);
	endpoint_destroy_qp(a);
	expect_zero(qp, sizeof(*qp));
}

TEST_F(descriptors, tell_of_an_earlier_overrun)
{
	struct ibv_cq *cq = ibv_create_cq(shared_hca(0)->context, 1, NULL, NULL, 0);
	const struct shca_descriptor *view;
	struct pair pair;

	pair_open(&pair, OPTIONS(.send_cq = cq));
	for (int i = 0; i < cq->cqe + 2; i++)
		post_send(&pair.a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_event(pair.a.hca, IBV_EVENT_CQ_ERR, cq);
	view = watch(&pair.a, SHCA_DESCRIPTOR_CQ);
	EXPECT_TRUE(view->state == 1 && view->reason == SHCA_SYND_CQ_OVERRUN);
}

TEST_F(descriptors, stay_read_only)
{
	struct endpoint *a = &self->pair.a;
	int memory = open("/proc/self/mem", O_RDWR);

	for (int kind = 0; kind < SHCA_NUM_DESCRIPTOR_KINDS; kind++) {
		uint64_t offset = shca_mmap_encode(SHCA_MMAP_DESCRIPTORS + kind, 0);
		void *block = (void *)((uintptr_t)watch(a, kind) & -PAGE);

		EXPECT_TRUE(mprotect(block, PAGE, PROT_READ | PROT_WRITE) && errno == EACCES);
		EXPECT_EQ(-1, pwrite(memory, "x", 1, (uintptr_t)block));
		EXPECT_EQ(MAP_FAILED, mremap(block, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
		EXPECT_EQ(MAP_FAILED, map(a->hca, PROT_READ | PROT_WRITE, MAP_SHARED, offset));
		EXPECT_EQ(MAP_FAILED, map(a->hca, PROT_READ, MAP_PRIVATE, offset));
	}
}

TEST_F(descriptors, are_the_contexts_own)
{
	uint64_t offset = shca_mmap_encode(SHCA_MMAP_DESCRIPTORS, 0);
	const struct shca_descriptor *theirs, *ours = watch(&self->pair.a, SHCA_DESCRIPTOR_QP);
	struct hca *hca = self->pair.a.hca, *other = hca_open(0);
	struct endpoint end;

	EXPECT_EQ(MAP_FAILED, map(other, PROT_READ, MAP_SHARED, offset));
	EXPECT_EQ(MAP_FAILED, map(hca, PROT_READ, MAP_SHARED, offset + 4 * KIB));
	EXPECT_EQ(MAP_FAILED, map(hca, PROT_READ, MAP_SHARED, offset + 8 * KIB));
	EXPECT_EQ(MAP_FAILED, map(hca, PROT_READ, MAP_SHARED,
				  shca_mmap_encode(SHCA_MMAP_MAX_COMMAND, SHCA_MMAP_MAX_INDEX)));

	endpoint_create(&end, other, OPTIONS());
	theirs = watch(&end, SHCA_DESCRIPTOR_QP);
	EXPECT_EQ(end.qp->qp_num, theirs->number);
	expect_zero(theirs + 1, PAGE - sizeof(*theirs));
	expect_zero(ours + 1, PAGE - sizeof(*ours));
}

TEST_F(descriptors, fill_one_block_after_another)
{
	struct ibv_context *context = shared_hca(0)->context;
	struct shca_negotiate_resp agreed;
	struct shca_watch first, watch;

	ASSERT_EQ(0, shca_negotiate(context, &agreed));
	for (int i = 0; i <= agreed.per_block[SHCA_DESCRIPTOR_CQ]; i++)
		require(!shca_watch_cq(ibv_create_cq(context, 1, NULL, NULL, 0),
				       i ? &watch : &first));
	EXPECT_EQ(watch.block, watch.descriptor);
	EXPECT_LT(first.descriptor->number, watch.descriptor->number);
	shca_unwatch(&watch);
	EXPECT_EQ(NULL, watch.descriptor);
}

TEST_HARNESS_MAIN
