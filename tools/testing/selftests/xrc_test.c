// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * XRC: one target QP for the SRQs of a domain, whichever processes own them.
 */
#include <sys/mman.h>
#include <sys/socket.h>

#include "lib/test.h"

#define LENGTH 100

FIXTURE(xrc)
{
	int file;
	struct ibv_xrcd *xrcd;
	struct pair pair;
};

FIXTURE_SETUP(xrc)
{
	self->file = memfd_create("xrcd", 0);
	ASSERT_LE(0, self->file);
	self->xrcd = open_xrcd(shared_hca(1), self->file);
	pair_open(&self->pair, OPTIONS(.type = IBV_QPT_XRC_SEND, .xrcd = self->xrcd,
				       .size = 3 * BURST));
}

FIXTURE_TEARDOWN(xrc)
{
	pair_close(&self->pair);
	EXPECT_EQ(0, ibv_close_xrcd(self->xrcd));
}

TEST_F(xrc, every_operation)
{
	uint64_t *ours = (uint64_t *)self->pair.a.buffer, *theirs = (uint64_t *)self->pair.b.buffer;

	transfer_all_ways(&self->pair.a);
	*theirs = 41;
	post_send(&self->pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send(&self->pair.a);
	EXPECT_TRUE(*ours == 41 && *theirs == 42);
}

TEST_F(xrc, srq_of_another_domain_is_refused)
{
	struct ibv_srq *stranger = endpoint_create_srq(&self->pair.b, open_xrcd(shared_hca(1), -1));

	ASSERT_EQ(0, ibv_get_srq_num(stranger, &self->pair.a.remote.srqn));
	post_send(&self->pair.a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(&self->pair.a, IBV_WC_REM_INV_REQ_ERR, SHCA_SYND_NAK_INVALID);
	expect_endpoint_reason(&self->pair.b, SHCA_SYND_XRC_SRQ);
	expect_event(self->pair.b.hca, IBV_EVENT_QP_REQ_ERR, self->pair.b.qp);
	expect_zero(self->pair.b.buffer, LENGTH);
	EXPECT_EQ(0, ibv_destroy_srq(stranger));
}

TEST_F(xrc, limit_event)
{
	struct endpoint *b = &self->pair.b;
	struct ibv_srq_attr attr = { .srq_limit = 1 };

	ASSERT_EQ(0, ibv_modify_srq(b->srq, &attr, IBV_SRQ_LIMIT));
	ASSERT_EQ(0, ibv_query_srq(b->srq, &attr));
	EXPECT_EQ(1, attr.srq_limit);
	transfer(&self->pair.a, IBV_WR_SEND, LENGTH);
	expect_event(b->hca, IBV_EVENT_SRQ_LIMIT_REACHED, b->srq);
}

struct sharing {
	int file, socket;
	uint32_t qpn;
};

/* Opens the parent's target, and echoes its address until the parent has its answer. */
static void receive_in_child(void *argument)
{
	const struct sharing *sharing = argument;
	struct ibv_qp_open_attr open = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = sharing->qpn,
		.xrcd = open_xrcd(shared_hca(1), sharing->file),
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct address address;
	struct endpoint end;

	endpoint_create(&end, shared_hca(1), OPTIONS(.type = IBV_QPT_XRC_RECV, .xrcd = open.xrcd));
	endpoint_destroy_qp(&end);
	end.qp = ibv_open_qp(end.hca->context, &open);
	require(end.qp);
	address = endpoint_address(&end);
	post_recv(&end, LENGTH);
	require(write(sharing->socket, &address, sizeof(address)) == sizeof(address));

	expect_recv(&end, LENGTH);
	require(write(sharing->socket, end.buffer, LENGTH) == LENGTH);
	require(read(sharing->socket, &address, 1) == 1);
}

TEST_F(xrc, target_is_shared_and_outlives_its_creator)
{
	struct sharing sharing = { .file = self->file, .qpn = self->pair.b.qp->qp_num };
	struct endpoint *a = &self->pair.a;
	struct address ours = a->remote;
	uint8_t echo[LENGTH];
	int sockets[2];
	pid_t child;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
	sharing.socket = sockets[1];
	child = start_child(receive_in_child, &sharing);
	close(sockets[1]);
	ASSERT_EQ(sizeof(ours), read(sockets[0], &a->remote, sizeof(ours)));
	endpoint_destroy_qp(&self->pair.b);

	fill_pattern(a->buffer, LENGTH);
	post_send(a, IBV_WR_SEND, LENGTH);
	expect_send(a);
	ASSERT_EQ(LENGTH, read(sockets[0], echo, LENGTH));
	expect_bytes(echo, a->buffer, LENGTH);

	begin_case("the SRQ that a request names chooses the PD of its rkey");
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send(a);
	a->remote.srqn = ours.srqn;
	post_send(a, IBV_WR_RDMA_WRITE, LENGTH);
	expect_send_error(a, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_reason(self->pair.b.hca, SHCA_SYND_RKEY_PD);

	ASSERT_EQ(1, write(sockets[0], "", 1));
	expect_child_passed(child);
}

TEST_HARNESS_MAIN
