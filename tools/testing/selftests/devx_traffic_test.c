// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DEVX queues and keys carry traffic, among themselves and mixed with verbs objects.
 */
#include "lib/devx_work.h"
#include "lib/netlink.h"
#include "lib/test.h"

/* Enough for every ring to wrap */
#define ROUNDS		(QUEUE_DEPTH + 2)
#define COUNTER(name)	FIELD(query_q_counter_out, name)

FIXTURE(traffic)
{
	struct scene *scene;
	struct link link;
};

FIXTURE_SETUP(traffic)
{
	self->scene = scene_open(0);
}

FIXTURE_TEARDOWN(traffic)
{
	scene_clear(self->scene);
}

static void exchange_messages(struct link *link)
{
	for (int round = 0; round < ROUNDS; round++) {
		link_send(link);
		link_receive(link);
	}
}

STEP(traffic, messages)
{
	static const enum kind kinds[] = { QP, QP_ON_SRQ, QP_ON_RMP };

	for (int i = 0; i < ARRAY_SIZE(kinds); i++) {
		begin_case("%s", recipes[kinds[i]].name);
		link_open(&self->link, self->scene, kinds[i]);
		exchange_messages(&self->link);
	}
}

/* A CQ of DEVX cannot ask for timestamps, so it always gets them. */
STEP(traffic, timestamps)
{
	struct link *link = &self->link;
	uint64_t before = now_ns(), timestamp;

	link_open(link, self->scene, QP);
	post_recv(&link->peer, MESSAGE_SIZE);
	link_post(link, MLX5_OPCODE_SEND_IMM, MESSAGE_SIZE);
	timestamp = be64toh(expect_cqe(link->cq, MLX5_CQE_REQ).timestamp);
	require(timestamp >= before && timestamp <= now_ns());
	expect_recv(&link->peer, MESSAGE_SIZE);
}

STEP(traffic, cyclic_rmp)
{
	create(&self->scene->objects[RMP], self->scene, CYCLIC_RMP);
	link_open(&self->link, self->scene, QP_ON_RMP);
	exchange_messages(&self->link);
}

STEP(traffic, uninitialized_doorbell_record)
{
	struct object *qp = &self->scene->objects[QP];
	struct command command;

	draft_create(&command, qp, self->scene, QP);
	qp->record[MLX5_SND_DBR] = htobe32(0x5a5a);
	run_command(&command);
	link_open(&self->link, self->scene, QP);
	link_receive(&self->link);
	link_send(&self->link);
}

static void complete(struct link *link, uint8_t opcode, uint32_t length)
{
	link_post(link, opcode, length);
	expect_cqe(link->cq, MLX5_CQE_REQ);
}

static void complete_at_peer(struct link *link, enum ibv_wr_opcode opcode, uint32_t length)
{
	post_send(&link->peer, opcode, length);
	expect_send(&link->peer);
}

STEP(traffic, rdma_in_both_directions)
{
	struct link *link = &self->link;
	uint64_t *ours, *theirs;

	link_open(link, self->scene, QP);
	ours = (uint64_t *)link->key->ring;
	theirs = (uint64_t *)link->peer.buffer;

	fill_pattern(ours, KEY_LENGTH);
	complete(link, MLX5_OPCODE_RDMA_WRITE, KEY_LENGTH);
	expect_bytes(theirs, ours, KEY_LENGTH);
	fill_pattern(theirs, KEY_LENGTH);
	complete(link, MLX5_OPCODE_RDMA_READ, KEY_LENGTH);
	expect_bytes(ours, theirs, KEY_LENGTH);
	*theirs = 41;
	complete(link, MLX5_OPCODE_ATOMIC_FA, ATOMIC_SIZE);
	EXPECT_TRUE(*ours == 41 && *theirs == 42);

	fill_pattern(theirs, KEY_LENGTH);
	complete_at_peer(link, IBV_WR_RDMA_WRITE, KEY_LENGTH);
	expect_bytes(ours, theirs, KEY_LENGTH);
	fill_pattern(ours, KEY_LENGTH);
	complete_at_peer(link, IBV_WR_RDMA_READ, KEY_LENGTH);
	expect_bytes(theirs, ours, KEY_LENGTH);

	begin_case("the key ends before its umem does");
	post_send(&link->peer, IBV_WR_RDMA_WRITE, KEY_LENGTH + 1);
	expect_send_error(&link->peer, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_reason(self->scene->hca, SHCA_SYND_RKEY_BOUNDS);
}

STEP(traffic, xrc)
{
	link_open(&self->link, self->scene, XRC_INITIATOR);
	for (int round = 0; round < ROUNDS; round++)
		link_send(&self->link);

	link_open(&self->link, self->scene, XRC_TARGET);
	for (int round = 0; round < ROUNDS; round++)
		link_receive(&self->link);
}

STEP(traffic, dc_target)
{
	struct link *link = &self->link;
	struct command command;

	link_create(link, self->scene, DCT);
	endpoint_start(&link->peer, IBV_QPS_RTS);
	for (int round = 0; round < ROUNDS; round++)
		link_receive(link);
	fill_pattern(link->peer.buffer, KEY_LENGTH);
	complete_at_peer(link, IBV_WR_RDMA_WRITE, KEY_LENGTH);
	expect_bytes(link->key->ring, link->peer.buffer, KEY_LENGTH);

	query(&command, need(self->scene, Q_COUNTER));
	EXPECT_EQ(ROUNDS + 1, DEVX_GET(query_q_counter_out, command.out, rx_dct_connect));
	endpoint_destroy(&link->peer);
}

/* The entries name the scene's key, out of order. */
static void create_ksm_key(struct object *ksm, struct link *link, const int *pieces, int count,
			   int log_size)
{
	struct mlx5_wqe_umr_klm_seg *list;
	struct command command;
	void *mkc;

	draft_create(&command, ksm, link->scene, MKEY);
	mkc = DEVX_ADDR_OF(create_mkey_in, command.in, memory_key_mkey_entry);
	DEVX_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_KSM);
	DEVX_SET(mkc, mkc, log_page_size, log_size);
	DEVX_SET(mkc, mkc, translations_octword_size, count);
	DEVX_SET(create_mkey_in, command.in, translations_octword_actual_size, count);
	list = (void *)command.in + command.in_length;
	for (int i = 0; i < count; i++) {
		list[i].mkey = htobe32(key_of(link->key));
		list[i].address = htobe64(KEY_ADDRESS + (pieces[i] << log_size));
	}
	command.in_length += count * sizeof(*list);
	run_command(&command);
}

STEP(traffic, ksm_key)
{
	static const int pieces[] = { 2, 0, 3, 1 };
	const size_t size = KEY_LENGTH / ARRAY_SIZE(pieces);
	struct link *link = &self->link;
	struct object ksm;

	link_open(link, self->scene, QP);
	create_ksm_key(&ksm, link, pieces, ARRAY_SIZE(pieces), __builtin_ctz(size));
	link->peer.remote.rkey = key_of(&ksm);
	fill_pattern(link->peer.buffer, KEY_LENGTH);
	complete_at_peer(link, IBV_WR_RDMA_WRITE, KEY_LENGTH);
	for (int i = 0; i < ARRAY_SIZE(pieces); i++)
		expect_bytes(link->key->ring + pieces[i] * size, link->peer.buffer + i * size,
			     size);

	begin_case("it does not hold the key beneath it");
	destroy(link->key);
	post_send(&link->peer, IBV_WR_RDMA_READ, 1);
	expect_send_error(&link->peer, IBV_WC_REM_ACCESS_ERR, SHCA_SYND_NAK_ACCESS);
	expect_reason(self->scene->hca, SHCA_SYND_RKEY_UNKNOWN);
	destroy(&ksm);
}

STEP(traffic, rmp_in_error)
{
	struct link *link = &self->link;
	struct command command;

	link_open(link, self->scene, QP_ON_RMP);
	link_post_recv(link, MESSAGE_SIZE);
	draft(&command, link->receiver, &modifications[RMP_LIMIT].form);
	DEVX_SET(modify_rmp_in, command.in, ctx.state, MLX5_RMPC_STATE_ERR);
	run_command(&command);
	expect_echoes(&command);
	expect_refusal(&command, SHCA_SYND_CMD_STATE);

	post_send(&link->peer, IBV_WR_SEND, 1);
	expect_send_error(&link->peer, IBV_WC_REM_OP_ERR, SHCA_SYND_NAK_OPERATION);
	expect_reason(self->scene->hca, SHCA_SYND_SRQ_ERROR);
}

STEP(traffic, destroyed_key_is_dead)
{
	struct link *link = &self->link;

	link_open(link, self->scene, QP);
	link_send(link);
	destroy(link->key);
	link_post(link, MLX5_OPCODE_RDMA_WRITE, 1);
	expect_error_cqe(link->cq, MLX5_CQE_REQ_ERR, SHCA_SYND_LKEY_UNKNOWN);
}

TEST_F(traffic, devx_objects)
{
	RUN_STEP(messages);
	RUN_STEP(timestamps);
	RUN_STEP(cyclic_rmp);
	RUN_STEP(uninitialized_doorbell_record);
	RUN_STEP(rdma_in_both_directions);
	RUN_STEP(xrc);
	RUN_STEP(dc_target);
	RUN_STEP(ksm_key);
	RUN_STEP(rmp_in_error);
	RUN_STEP(destroyed_key_is_dead);
}

STEP(traffic, devx_qp_on_verbs_objects)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct hca *hca = self->scene->hca;
	struct ibv_cq *cq = ibv_create_cq(hca->context, 4, NULL, NULL, 0);
	struct ibv_srq *srq = ibv_create_srq(hca->pd, &init);
	uint8_t *buffer = map_buffer(PAGE);
	struct ibv_mr *mr = register_memory(hca->pd, buffer, PAGE, FULL_ACCESS);
	struct ibv_sge sge = { (uintptr_t)buffer, PAGE, mr->lkey };
	struct ibv_recv_wr wr = { .sg_list = &sge, .num_sge = 1 }, *refused;
	struct link *link = &self->link;

	adopt(self->scene, PD, hca->pd);
	adopt(self->scene, CQ, cq);
	adopt(self->scene, SRQ, srq);
	link_open(link, self->scene, QP_ON_SRQ);
	link_send(link);
	ASSERT_EQ(0, ibv_post_srq_recv(srq, &wr, &refused));
	complete_at_peer(link, IBV_WR_SEND, MESSAGE_SIZE);
	expect_cqe(link->cq, MLX5_CQE_RESP_SEND);
	expect_bytes(buffer, link->peer.buffer, MESSAGE_SIZE);

	begin_case("the core does not know of these users, and the device does");
	ASSERT_EQ(EINVAL, ibv_destroy_cq(cq));
	ASSERT_EQ(EINVAL, ibv_destroy_srq(srq));
	link_send(link);
	destroy(link->qp);
	EXPECT_EQ(0, ibv_destroy_cq(cq));
	EXPECT_EQ(0, ibv_destroy_srq(srq));
	EXPECT_EQ(0, ibv_dereg_mr(mr));
	ASSERT_EQ(EINVAL, ibv_dealloc_pd(hca->pd));
	destroy(link->key);
	EXPECT_EQ(0, ibv_dealloc_pd(hca->pd));
}

static uint32_t read_counter(struct scene *scene, const struct field *counter)
{
	struct command command;

	query(&command, need(scene, Q_COUNTER));
	return get_field(command.out, counter);
}

STEP(traffic, verbs_qp_with_devx_state_key_and_counter)
{
	static const struct field writes = COUNTER(rx_write_requests);
	struct link *link = &self->link;
	struct command command;
	struct request request;
	struct endpoint end;

	endpoint_create(&end, self->scene->hca, OPTIONS());
	adopt(self->scene, PD, end.hca->pd);
	adopt(self->scene, QP, end.qp);
	link_create(link, self->scene, QP);
	draft(&command, link->qp, &modifications[QP_TO_INIT].form);
	DEVX_SET(rst2init_qp_in, command.in, qpc.counter_set_id,
		 need(self->scene, Q_COUNTER)->number);
	run_command(&command);
	link_finish_start(link);
	expect_state(&end, IBV_QPS_RTS);

	fill_pattern(link->peer.buffer, MESSAGE_SIZE);
	complete_at_peer(link, IBV_WR_RDMA_WRITE, MESSAGE_SIZE);
	expect_bytes(link->key->ring, link->peer.buffer, MESSAGE_SIZE);
	EXPECT_EQ(1, read_counter(self->scene, &writes));

	fill_pattern(link->key->ring, MESSAGE_SIZE);
	end.remote = endpoint_address(&link->peer);
	request_init(&request, &end, IBV_WR_RDMA_WRITE, MESSAGE_SIZE);
	request.sge = (struct ibv_sge) { KEY_ADDRESS, MESSAGE_SIZE, key_of(link->key) };
	post_request(&end, &request);
	expect_send(&end);
	expect_bytes(link->peer.buffer, link->key->ring, MESSAGE_SIZE);

	begin_case("verbs go on from the state that DEVX has set");
	ASSERT_EQ(0, endpoint_try_move(&end, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_MIN_RNR_TIMER));
	expect_busy(need(self->scene, Q_COUNTER));
	endpoint_destroy(&end);
}

TEST_F(traffic, mixed_with_verbs)
{
	RUN_STEP(verbs_qp_with_devx_state_key_and_counter);
	RUN_STEP(devx_qp_on_verbs_objects);
}

STEP(traffic, counters_count_requests)
{
	static const struct {
		const char *name;
		enum ibv_wr_opcode opcode;
		struct field counter;
	} requests[] = {
		{ "write", IBV_WR_RDMA_WRITE, COUNTER(rx_write_requests) },
		{ "read", IBV_WR_RDMA_READ, COUNTER(rx_read_requests) },
		{ "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD, COUNTER(rx_atomic_requests) },
	};
	struct link *link = &self->link, uncounted;
	struct command command;

	link_open(link, self->scene, QP);
	link_open(&uncounted, self->scene, QP_ON_SRQ);
	for_each_case(requests) {
		require(!read_counter(self->scene, &row->counter));
		complete_at_peer(&uncounted, row->opcode, ATOMIC_SIZE);
		for (int count = 1; count <= 3; count++) {
			complete_at_peer(link, row->opcode, ATOMIC_SIZE);
			require(read_counter(self->scene, &row->counter) == count);
		}
	}

	begin_case("clearing returns the counts once more");
	draft(&command, need(self->scene, Q_COUNTER), &recipes[Q_COUNTER].query);
	DEVX_SET(query_q_counter_in, command.in, clear, 1);
	run_command(&command);
	EXPECT_EQ(3, DEVX_GET(query_q_counter_out, command.out, rx_read_requests));
	run_command(&command);
	expect_zero(command.out, command.out_length);
}

static void peer_sends_unasked(struct link *link)
{
	link_start(link);
	post_send(&link->peer, IBV_WR_SEND, 1);
}

static void peer_skips_a_psn(struct link *link)
{
	link->peer.attr.sq_psn++;
	peer_sends_unasked(link);
}

static void peer_repeats_a_psn(struct link *link)
{
	link->peer.attr.sq_psn--;
	peer_sends_unasked(link);
}

static void peer_sends_too_much(struct link *link)
{
	link_start(link);
	link_post_recv(link, 1);
	link_post_recv(link, 1);
	post_send(&link->peer, IBV_WR_SEND, 2);
}

static void peer_has_wrong_key(struct link *link)
{
	link_start(link);
	link->peer.remote.rkey++;
	post_send(&link->peer, IBV_WR_RDMA_WRITE, 1);
}

static void start_impatient(struct link *link)
{
	struct command command;

	modify(link->qp, QP_TO_INIT);
	link_make_ready(link);
	draft(&command, link->qp, &modifications[QP_TO_RTS].form);
	DEVX_SET(rtr2rts_qp_in, command.in, qpc.retry_count, 1);
	DEVX_SET(rtr2rts_qp_in, command.in, qpc.rnr_retry, 1);
	DEVX_SET(rtr2rts_qp_in, command.in, qpc.primary_address_path.ack_timeout, SHORT_TIMEOUT);
	run_command(&command);
}

static void peer_is_silent(struct link *link)
{
	start_impatient(link);
	link_post(link, MLX5_OPCODE_SEND, 1);
}

static void peer_has_no_receive(struct link *link)
{
	endpoint_start(&link->peer, IBV_QPS_RTS);
	peer_is_silent(link);
}

static void peer_has_short_receive(struct link *link)
{
	link_start(link);
	post_recv(&link->peer, 1);
	link_post(link, MLX5_OPCODE_SEND, 2);
}

static void peer_forbids_access(struct link *link)
{
	link_start(link);
	link->peer.mr->rkey++;
	link_post(link, MLX5_OPCODE_RDMA_WRITE, 1);
	link_post(link, MLX5_OPCODE_RDMA_WRITE, 1);
}

#define TROUBLE(provoke, ...) { #provoke, provoke, { __VA_ARGS__ } }

STEP(traffic, counters_count_trouble)
{
	static const struct {
		const char *name;
		void (*provoke)(struct link *link);
		struct field counters[4];
	} troubles[] = {
		TROUBLE(peer_sends_unasked, COUNTER(out_of_buffer)),
		TROUBLE(peer_skips_a_psn, COUNTER(out_of_sequence)),
		TROUBLE(peer_repeats_a_psn, COUNTER(duplicate_request)),
		TROUBLE(peer_sends_too_much, COUNTER(resp_local_length_error),
			COUNTER(resp_cqe_error), COUNTER(resp_cqe_flush_error)),
		TROUBLE(peer_has_wrong_key, COUNTER(resp_remote_access_errors)),
		TROUBLE(peer_is_silent, COUNTER(local_ack_timeout_err),
			COUNTER(req_transport_retries_exceeded), COUNTER(req_cqe_error)),
		TROUBLE(peer_has_no_receive, COUNTER(rnr_nak_retry_err),
			COUNTER(req_rnr_retries_exceeded)),
		TROUBLE(peer_has_short_receive, COUNTER(req_remote_invalid_request)),
		TROUBLE(peer_forbids_access, COUNTER(req_remote_access_errors),
			COUNTER(req_cqe_flush_error)),
	};

	for_each_case(troubles) {
		link_create(&self->link, self->scene, QP);
		for (const struct field *counter = row->counters; counter->name; counter++)
			require(!read_counter(self->scene, counter));
		row->provoke(&self->link);
		for (const struct field *counter = row->counters; counter->name; counter++) {
			uint64_t since = now_ns();

			while (!read_counter(self->scene, counter))
				yield_or_time_out(since, counter->name);
		}
		endpoint_destroy(&self->link.peer);
		scene_clear(self->scene);
	}
}

TEST_F(traffic, counters)
{
	RUN_STEP(counters_count_requests);
	RUN_STEP(counters_count_trouble);
}

/* The preloaded library sees no post here, so the device itself must notice the full queue. */
TEST(a_check_finds_a_queue_of_unsignalled_wqes)
{
	int check = start_check(1, 0);
	struct link link;
	uint64_t doorbell;

	link_open(&link, scene_open(0), QP);
	for (int i = 0; i < QUEUE_DEPTH; i++) {
		struct mlx5_wqe_ctrl_seg *ctrl =
			(void *)link.qp->ring + QUEUE_DEPTH * SEGMENT_SIZE + i * MLX5_SEND_WQE_BB;

		doorbell = link_announce(&link, MLX5_OPCODE_RDMA_WRITE, key_of(link.key), 1);
		ctrl->fm_ce_se = 0;
	}
	store_doorbell(link.scene, doorbell);
	EXPECT_NE(NULL, strstr(expect_reason(link.scene->hca, SHCA_SYND_UNSIGNALLED_QUEUE),
			       "WQEBBs is signalled"));
	close(check);
}

TEST_HARNESS_MAIN
