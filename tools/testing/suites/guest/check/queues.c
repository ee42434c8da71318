// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Bugs in the setup of connections, and in the use of queues and address handles.
 */
#include <pthread.h>

#include "planted.h"

#define THREADS		4
#define WRS_PER_THREAD	64

static void write_once(bool bug)
{
	connect_qps();
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_WRITE, 0, 0)));
	complete(&near, 1);
	EXPECT(bug || are_equal(0, 0));
}

PROGRAM(psn_behind, "psn_mismatch")
{
	create_qps(IBV_QPT_RC);
	near.attr.sq_psn -= bug;
	write_once(bug);
}

PROGRAM(psn_far_behind, "psn_mismatch")
{
	create_qps(IBV_QPT_RC);
	near.attr.sq_psn -= bug ? 100 : 0;
	write_once(bug);
}

PROGRAM(psn_ahead, "psn_mismatch")
{
	create_qps(IBV_QPT_RC);
	near.attr.sq_psn += bug;
	write_once(bug);
}

PROGRAM(mtus_differ, "mtu_mismatch")
{
	create_qps(IBV_QPT_RC);
	far.attr.path_mtu = IBV_MTU_4096;
	near.attr.path_mtu = bug ? IBV_MTU_1024 : IBV_MTU_4096;
	write_once(bug);
}

/* Without a subnet manager, only the first entry of a P_Key table is set. */
PROGRAM(pkey_index_guessed, "pkey_mismatch")
{
	create_qps(IBV_QPT_RC);
	far.attr.pkey_index = bug;
	write_once(bug);
}

PROGRAM(peer_has_own_number, "peer_mismatch")
{
	create_qps(IBV_QPT_RC);
	far.attr.dest_qp_num = bug ? far.qp->qp_num : near.qp->qp_num;
	/* The two numbers can be the same by chance. */
	far.attr.dest_qp_num += bug && far.qp->qp_num == near.qp->qp_num;
	write_once(bug);
}

PROGRAM(peer_has_own_lid, "peer_mismatch")
{
	create_qps(IBV_QPT_RC);
	far.attr.ah_attr.dlid = bug ? far.lid : near.lid;
	write_once(bug);
}

PROGRAM(read_depths_differ, "depth_mismatch")
{
	create_qps(IBV_QPT_RC);
	far.attr.max_dest_rd_atomic = 2;
	near.attr.max_rd_atomic = bug ? 16 : 1;
	connect_qps();
	CULPRIT(POST(near.qp, request(IBV_WR_RDMA_READ, 0, 0)));
	complete(&near, 1);
	EXPECT(are_equal(0, 0));
}

PROGRAM(drained_through_sqd, "not_on_card")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!try_to_move(&near, bug ? IBV_QPS_SQD : IBV_QPS_ERR));
	culprit.function = NULL;
}

static struct ibv_send_wr *write_with(unsigned int flags)
{
	struct ibv_send_wr *wr = request(IBV_WR_RDMA_WRITE, 0, 0);

	wr->send_flags = flags;
	return wr;
}

/* The twin ends with a queue full of unsignalled WRs, which is right if no more follow. */
PROGRAM(signalled_too_rarely, "unsignalled_queue")
{
	uint32_t depth, interval;
	int err = 0;

	open_connection(IBV_QPT_RC);
	depth = near.init.cap.max_send_wr;
	interval = depth + bug;
	for (uint32_t i = 1; i <= 2 * depth && !err; i++) {
		unsigned int flags = i == interval ? IBV_SEND_SIGNALED : 0;

		err = CULPRIT(ibv_post_send(near.qp, write_with(flags), &bad_wr));
		complete(&near, flags && !err);
	}
	EXPECT(err == (bug ? ENOMEM : 0));
}

PROGRAM(built_wrs_never_signalled, "unsignalled_queue")
{
	int err = 0;

	near.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	near.init.sq_sig_all = !bug;
	open_connection(IBV_QPT_RC);
	/* A WR that is aborted takes no space, and does not count as signalled. */
	for (uint32_t i = 0; i <= near.init.cap.max_send_wr && !err; i++) {
		if (i == 1)
			ibv_wr_abort(build(IBV_SEND_SIGNALED));
		err = CULPRIT(ibv_wr_complete(build(0)));
		complete(&near, !bug);
	}
	EXPECT(err == (bug ? ENOMEM : 0));
}

static void *post_many(void *flags)
{
	for (int i = 0; i < WRS_PER_THREAD; i += 2) {
		POST(near.qp, write_with(*(unsigned int *)flags));
		EXPECT(!ibv_wr_complete(build(*(unsigned int *)flags)));
	}
	return NULL;
}

/* The finding needs an exact count of WRs that several threads have posted in both ways. */
PROGRAM(threads_never_signal, "unsignalled_queue")
{
	unsigned int flags = bug ? 0 : IBV_SEND_SIGNALED;
	pthread_t threads[THREADS];

	near.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	near.init.cap.max_send_wr = THREADS * WRS_PER_THREAD;
	open_connection(IBV_QPT_RC);
	for (int i = 0; i < THREADS; i++)
		EXPECT(!pthread_create(&threads[i], NULL, post_many, &flags));
	for (int i = 0; i < THREADS; i++)
		EXPECT(!pthread_join(threads[i], NULL));
	complete(&near, bug ? 0 : THREADS * WRS_PER_THREAD);
	EXPECT(CULPRIT(ibv_post_send(near.qp, write_with(0), &bad_wr)) == (bug ? ENOMEM : 0));
}

/* The twin knows from the receiver that the datagram was sent, and never polls for the send. */
RACY(handle_destroyed_early, "ah_in_use")
{
	struct ibv_send_wr *wr;

	open_connection(IBV_QPT_UD);
	EXPECT(!try_to_receive(&far));
	wr = request(IBV_WR_SEND, 0, 0);
	wr->send_flags = 0;
	POST(near.qp, wr);
	complete(&far, !bug);
	EXPECT(!CULPRIT(ibv_destroy_ah(near.ah)));
	near.ah = NULL;
	complete(&far, bug);
}

/* The twin destroys the handle of the finished WR while the next WR is in flight. */
RACY(wrong_handle_destroyed, "ah_in_use")
{
	struct ibv_ah *handles[2];

	near.init.send_ops_flags = IBV_QP_EX_WITH_SEND;
	open_connection(IBV_QPT_UD);
	handles[0] = near.ah;
	handles[1] = ibv_create_ah(near.pd, &near.attr.ah_attr);
	EXPECT(handles[1] && !try_to_receive(&far) && !try_to_receive(&far));

	EXPECT(!ibv_wr_complete(build(IBV_SEND_SIGNALED)));
	complete(&near, 1);
	near.ah = handles[1];
	EXPECT(!ibv_wr_complete(build(IBV_SEND_SIGNALED)));
	EXPECT(!CULPRIT(ibv_destroy_ah(handles[bug])));
	near.ah = handles[!bug];
	complete(&near, 1);
	complete(&far, 2);
}

/* The twin grows its CQ only after it has created the QP. */
PROGRAM(cq_sized_for_one_queue, "small_cq")
{
	EXPECT(!ibv_resize_cq(near.cq, DEPTH));
	create_qps(IBV_QPT_RC);
	if (!bug)
		EXPECT(!ibv_resize_cq(near.cq, 2 * DEPTH));
	connect_qps();
}

/* In the twin, the CQ is large enough only if the SRQ of the two QPs counts once. */
PROGRAM(cq_sized_without_srq, "small_cq")
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 200, .max_sge = 1 } };
	struct ibv_qp *first, *peer;

	far.srq = ibv_create_srq(far.pd, &attr);
	EXPECT(far.srq && !ibv_resize_cq(far.cq, 2 * DEPTH + (bug ? 0 : 200)));
	open_connection(IBV_QPT_RC);
	first = far.qp;
	peer = near.qp;
	open_connection(IBV_QPT_RC);
	EXPECT(!ibv_destroy_qp(first) && !ibv_destroy_qp(peer));
}

PROGRAM(closed_without_destroying, "objects_left")
{
	open_connection(IBV_QPT_RC);
	if (bug)
		abandon_end(&near);
}

/* The receive has completed by the time that the send has. */
PROGRAM(closed_without_polling, "objects_left,unpolled")
{
	open_connection(IBV_QPT_RC);
	EXPECT(!try_to_receive(&far));
	POST(near.qp, request(IBV_WR_SEND, 0, 0));
	complete(&near, 1);
	if (bug)
		abandon_end(&far);
	else
		complete(&far, 1);
}
