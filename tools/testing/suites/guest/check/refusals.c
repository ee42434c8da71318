// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Calls that are refused before they reach shca. Each program checks the call's result and errno,
 * which the preloaded library must not change.
 */
#include "planted.h"

/* A call that returns an object must fail with EINVAL because of the bug, and only then. */
static void expect_object(bool bug, const void *object)
{
	EXPECT(bug ? !object && errno == EINVAL : !!object);
}

REFUSED(qp_on_port_0, "^ibv_modify_qp: port_num is 0, but ports are numbered from 1")
{
	create_qps(IBV_QPT_RC);
	near.attr.port_num = !bug;
	EXPECT(try_to_move(&near, IBV_QPS_INIT) == (bug ? EINVAL : 0));
}

REFUSED(path_on_port_0, "^ibv_modify_qp: ah_attr.port_num is 0")
{
	create_qps(IBV_QPT_RC);
	near.attr.ah_attr.port_num = !bug;
	EXPECT(!try_to_move(&near, IBV_QPS_INIT));
	EXPECT(try_to_move(&near, IBV_QPS_RTR) == (bug ? EINVAL : 0));
}

REFUSED(gid_beyond_the_table, "^ibv_modify_qp: port 1 has no GID at .*sgid_index 200")
{
	create_qps(IBV_QPT_RC);
	near.attr.ah_attr.is_global = true;
	near.attr.ah_attr.grh.sgid_index = bug ? 200 : 0;
	EXPECT(!ibv_query_gid(far.context, 1, 0, &near.attr.ah_attr.grh.dgid));
	EXPECT(!try_to_move(&near, IBV_QPS_INIT));
	EXPECT(!try_to_move(&near, IBV_QPS_RTR) != bug);
}

REFUSED(query_of_port_0, "^ibv_query_port: port_num is 0")
{
	struct ibv_port_attr port;

	EXPECT(CULPRIT(ibv_query_port(near.context, !bug, &port)) == (bug ? EINVAL : 0));
}

/* libmlx5 sets no errno for this one. */
REFUSED(handle_on_port_2, "^ibv_create_ah: ah_attr.port_num is 2, .* the device has 1")
{
	near.attr.ah_attr.port_num = 1 + bug;
	errno = EDOM;
	near.ah = CULPRIT(ibv_create_ah(near.pd, &near.attr.ah_attr));
	EXPECT(!near.ah == bug && errno == EDOM);
}

REFUSED(remote_write_alone, "^ibv_reg_mr: IBV_ACCESS_REMOTE_WRITE needs IBV_ACCESS_LOCAL_WRITE")
{
	deregister(&near);
	if (bug)
		near.mr = CULPRIT(ibv_reg_mr(near.pd, near.buffer, PAGE, IBV_ACCESS_REMOTE_WRITE));
	else
		near.mr = ibv_reg_mr(near.pd, near.buffer, PAGE, ACCESS);
	expect_object(bug, near.mr);
}

REFUSED(remote_atomic_alone, "^ibv_reg_mr: IBV_ACCESS_REMOTE_ATOMIC needs")
{
	unsigned int access = IBV_ACCESS_REMOTE_ATOMIC | (bug ? 0 : IBV_ACCESS_LOCAL_WRITE);

	deregister(&near);
	near.mr = CULPRIT(ibv_reg_mr_iova2(near.pd, near.buffer, PAGE, 0, access));
	expect_object(bug, near.mr);
}

/* The CQ is too small for these QPs, but that is no note while they stay in RESET. */
static void create_with(bool bug, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = near.cq,
		.recv_cq = near.cq,
		.cap = cap,
	};

	near.qp = CULPRIT(ibv_create_qp(near.pd, &attr));
	expect_object(bug, near.qp);
}

REFUSED(send_queue_too_deep, "^ibv_create_qp: max_send_wr is 8193, but .* at most 8192 WRs")
{
	create_with(bug, (struct ibv_qp_cap) { .max_send_wr = 8192 + bug, .max_send_sge = 1 });
}

REFUSED(receive_queue_too_deep, "^ibv_create_qp: max_recv_wr is 32769")
{
	create_with(bug, (struct ibv_qp_cap) { .max_recv_wr = 32768 + bug, .max_recv_sge = 1 });
}

REFUSED(inline_size_too_large, "^ibv_create_qp: .*max_inline_data 829 does not fit")
{
	create_with(bug, (struct ibv_qp_cap) { .max_send_wr = 1, .max_inline_data = 828 + bug });
}

REFUSED(srq_too_deep, "^ibv_create_srq: max_wr is 1000000")
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = bug ? 1000000 : 1, .max_sge = 1 } };

	near.srq = CULPRIT(ibv_create_srq(near.pd, &attr));
	expect_object(bug, near.srq);
}

REFUSED(vector_too_high, "^ibv_create_cq: comp_vector is [1-9]")
{
	int vector = near.context->num_comp_vectors - !bug;

	EXPECT(!ibv_destroy_cq(near.cq));
	near.cq = CULPRIT(ibv_create_cq(near.context, 1, NULL, NULL, vector));
	expect_object(bug, near.cq);
}

REFUSED(busy_cq_destroyed, "^ibv_destroy_cq: QPs or SRQs still use the CQ")
{
	if (bug)
		create_qps(IBV_QPT_RC);
	EXPECT(CULPRIT(ibv_destroy_cq(near.cq)) == (bug ? EBUSY : 0));
	if (!bug)
		near.cq = NULL;
}

REFUSED(busy_pd_deallocated, "^ibv_dealloc_pd: .*MRs.* still use the PD")
{
	struct ibv_pd *pd = bug ? near.pd : ibv_alloc_pd(near.context);

	EXPECT(CULPRIT(ibv_dealloc_pd(pd)) == (bug ? EBUSY : 0));
}

static void stop_in_init(bool bug)
{
	create_qps(IBV_QPT_RC);
	EXPECT(!try_to_move(&near, IBV_QPS_INIT));
	if (!bug)
		connect_qps();
}

REFUSED(send_in_init, "^ibv_post_send: qp 0x[0-9a-f]+ is in INIT; move it to RTS")
{
	stop_in_init(bug);
	EXPECT(!CULPRIT(ibv_post_send(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0), &bad_wr)) != bug);
	complete(&near, !bug);
}

REFUSED(built_wr_in_init, "^ibv_wr_complete: qp 0x[0-9a-f]+ is in INIT")
{
	near.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	stop_in_init(bug);
	EXPECT(CULPRIT(ibv_wr_complete(build(IBV_SEND_SIGNALED))) == (bug ? EINVAL : 0));
	complete(&near, !bug);
}

REFUSED(receive_in_reset, "^ibv_post_recv: qp 0x[0-9a-f]+ is in RESET; move it to INIT")
{
	create_qps(IBV_QPT_RC);
	if (!bug)
		connect_qps();
	EXPECT(try_to_receive(&near) == (bug ? EINVAL : 0));
}

/* One signalled WR keeps the queue alive, and the retries must not repeat the reason. */
REFUSED(send_queue_full, "^ibv_post_send: .*the send queue is full with 16 WRs; poll")
{
	struct ibv_send_wr *wr;

	open_connection(IBV_QPT_RC);
	wr = request(IBV_WR_RDMA_WRITE, 0, 0);
	for (int i = 0; i < DEPTH + (bug ? 3 : 0); i++) {
		EXPECT(CULPRIT(ibv_post_send(near.qp, wr, &bad_wr)) == (i < DEPTH ? 0 : ENOMEM));
		wr->send_flags = 0;
	}
	complete(&near, 1);
}

REFUSED(receive_queue_full, "^ibv_post_recv: .*the receive queue is full with 16 WRs")
{
	open_connection(IBV_QPT_RC);
	for (int i = 0; i < DEPTH + bug; i++)
		EXPECT(try_to_receive(&near) == (i < DEPTH ? 0 : ENOMEM));
}

REFUSED(too_many_sges, "^ibv_post_send: .*the WR has 2 SGEs, but max_send_sge is 1")
{
	struct ibv_send_wr *wr;
	struct ibv_sge sges[2];

	near.init.cap.max_send_sge = 2 - bug;
	open_connection(IBV_QPT_RC);
	wr = request(IBV_WR_RDMA_WRITE, 0, 0);
	sges[0] = *wr->sg_list;
	sges[1] = *wr->sg_list;
	wr->sg_list = sges;
	wr->num_sge = 2;
	EXPECT(CULPRIT(ibv_post_send(near.qp, wr, &bad_wr)) == (bug ? ENOMEM : 0));
	complete(&near, !bug);
}

REFUSED(too_much_inline_data, "^ibv_post_send: .*the WR has 256 inline bytes, but max_inline_data")
{
	struct ibv_send_wr *wr;

	near.init.cap.max_inline_data = bug ? 1 : LENGTH;
	open_connection(IBV_QPT_RC);
	wr = request(IBV_WR_RDMA_WRITE, 0, 0);
	wr->send_flags |= IBV_SEND_INLINE;
	EXPECT(CULPRIT(ibv_post_send(near.qp, wr, &bad_wr)) == (bug ? ENOMEM : 0));
	complete(&near, !bug);
}

/* shca refuses this one itself, so the library must add no second reason. */
DEFINE_PROGRAM(retry_count_too_high, "verb_invalid", "retry_cnt", false)
{
	create_qps(IBV_QPT_RC);
	near.attr.retry_cnt = 7 + bug;
	EXPECT(!try_to_move(&near, IBV_QPS_INIT) && !try_to_move(&near, IBV_QPS_RTR));
	EXPECT(try_to_move(&near, IBV_QPS_RTS) == (bug ? EINVAL : 0));
	culprit.function = NULL;
}
