// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Valid work of every kind, mutated before and while the device reads it. Whatever becomes of
 * it, each error is explained, and nothing is written that the keys do not allow.
 */
#include <infiniband/tm_types.h>

#include "lib/fuzz.h"
#include "lib/mkey.h"
#include "lib/native.h"
#include "lib/tags.h"
#include "lib/test.h"

#define ROUNDS		60
#define REQUESTS	8
#define SIZE		(2 * BURST)
#define MAX_INLINE	64
#define TAGS		7

/* OFFLOADED needs the latest model. */
enum shape { PLAIN, SHARED, TAGGED, KEYED, OFFLOADED };

/* What one round makes */
static struct trial {
	struct pair pair;
	enum shape shape;
	struct ibv_srq *srq;
	struct ibv_cq_ex *tag_cq;
	struct mlx5dv_mkey *mkey;
	struct ibv_mw *window;
	struct ibv_cq *compressing_cq;
	struct ring rings[2];
	struct scribbler scribbler;
} trial;

/* Each adapter has the same bytes read-only in the trial's context, and writable in another. */
static uint8_t *forbidden, *forbidden_copy;
static struct ibv_mr *read_only[2], *foreign[2];
/* Other kinds of memory on the first adapter */
static struct ibv_mr *implicit, *on_device, *on_dmabuf;
static struct ibv_xrcd *xrcd;
static unsigned long successes, errors;

static void set_up(void)
{
	forbidden = map_buffer(PAGE);
	forbidden_copy = map_buffer(PAGE);
	fill_pattern(forbidden, PAGE);
	memcpy(forbidden_copy, forbidden, PAGE);
	for (int i = 0; i < 2; i++) {
		read_only[i] = register_memory(shared_hca(i)->pd, forbidden, PAGE,
					       IBV_ACCESS_REMOTE_READ);
		foreign[i] = register_memory(hca_open(i)->pd, forbidden, PAGE, FULL_ACCESS);
	}
	xrcd = open_xrcd(shared_hca(1), -1);
}

/* The implicit MR is read-only, because it also covers this program's own variables. */
static void register_other_memory(void)
{
	struct hca *hca = shared_hca(0);
	struct ibv_dm *dm = ibv_alloc_dm(hca->context, &(struct ibv_alloc_dm_attr) { SIZE });

	require(dm);
	implicit = ibv_reg_mr(hca->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND);
	on_device = ibv_reg_dm_mr(hca->pd, dm, 0, SIZE, FULL_ACCESS | IBV_ACCESS_ZERO_BASED);
	on_dmabuf = ibv_reg_dmabuf_mr(hca->pd, 0, SIZE, 0, create_dmabuf(SIZE, NULL), FULL_ACCESS);
	require(implicit && on_device && on_dmabuf);
}

static void choose_offloads(struct options *options)
{
	struct mlx5dv_cq_init_attr compressed = {
		MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE, 1 << below(3)
	};

	options->dv_send_ops = MLX5DV_QP_EX_WITH_MEMCPY;
	if (one_in(2)) {
		options->type = IBV_QPT_DRIVER;
		options->streams = (struct mlx5dv_dci_streams) { 2, below(4) };
		return;
	}
	options->dv_flags = MLX5DV_QP_CREATE_OOO_DP;
	trial.compressing_cq = (void *)mlx5dv_create_cq(shared_hca(1)->context,
		&(struct ibv_cq_init_attr_ex) { DEFAULT_DEPTH }, &compressed);
	require(trial.compressing_cq);
}

static void create_pair(void)
{
	static const enum ibv_qp_type types[] = {
		IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_XRC_SEND, IBV_QPT_DRIVER,
	};
	struct ibv_srq_init_attr shared = { .attr = { DEFAULT_DEPTH, 1 } };
	struct options options = { .size = SIZE, .max_inline = MAX_INLINE, .xrcd = xrcd };

	if (trial.shape == KEYED)
		options = *OPTIONS(CONFIGURES_KEYS, .size = SIZE,
				   .send_ops = IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV |
					       IBV_QP_EX_WITH_SEND_WITH_INV);
	else if (trial.shape == PLAIN)
		options.type = one_of(types);
	else if (trial.shape == OFFLOADED)
		choose_offloads(&options);
	else if (trial.shape == SHARED)
		trial.srq = ibv_create_srq(shared_hca(1)->pd, &shared);
	else
		trial.srq = try_create_tag_srq(shared_hca(1), TAGS, &trial.tag_cq);

	options.srq = trial.srq;
	options.recv_cq = trial.compressing_cq ?: ibv_cq_ex_to_cq(trial.tag_cq);
	if (trial.shape != TAGGED) {
		pair_create(&trial.pair, &options);
		return;
	}
	endpoint_create(&trial.pair.a, shared_hca(0), &options);
	options.no_send_queue = true;
	endpoint_create(&trial.pair.b, shared_hca(1), &options);
	endpoint_aim(&trial.pair.a, &trial.pair.b);
	endpoint_aim(&trial.pair.b, &trial.pair.a);
}

static void offer_words(void)
{
	const struct endpoint *ends[] = { &trial.pair.a, &trial.pair.b };

	for (int i = 0; i < 2; i++) {
		offer_word(ends[i]->mr->lkey);
		offer_word(ends[i]->qp->qp_num);
		offer_word((uintptr_t)ends[i]->buffer + SIZE - below(64));
		offer_word(read_only[i]->lkey);
		offer_word(foreign[i]->lkey);
	}
	offer_word((uintptr_t)forbidden);
}

static uint32_t random_length(void)
{
	return below(trial.pair.a.qp->qp_type == IBV_QPT_UD ? PATH_MTU : 1 << below(18));
}

static void post_transfer(struct endpoint *end)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	enum ibv_qp_type type = end->qp->qp_type;
	unsigned int choices = type == IBV_QPT_UD ? 2 : type == IBV_QPT_UC ? 4 : 6;
	enum ibv_wr_opcode opcode = opcodes[below(choices)];
	uint32_t length = operation_of(opcode)->is_atomic ? ATOMIC_SIZE : random_length();
	struct request request;

	request_init(&request, end, opcode, length);
	if (trial.mkey && one_in(2)) {
		length = length / 512 * 512 ?: length;
		request.sge = (struct ibv_sge) { 0, length, trial.mkey->lkey };
	} else if (one_in(16)) {
		request.sge = (struct ibv_sge) {
			(uintptr_t)forbidden, ATOMIC_SIZE, read_only[0]->lkey,
		};
	} else if (type != IBV_QPT_UD && one_in(16)) {
		request.sge.length = ATOMIC_SIZE;
		request_set_target(&request, (uintptr_t)forbidden,
				   (one_in(2) ? read_only : foreign)[1]->rkey);
	} else if (length <= MAX_INLINE && opcode < IBV_WR_RDMA_READ && type != IBV_QPT_DRIVER) {
		request.wr.send_flags |= IBV_SEND_INLINE;
	}
	post_request(end, &request);
}

static void post_key_configuration(struct endpoint *end)
{
	const struct mlx5dv_sig_crc crc = { MLX5DV_SIG_CRC_TYPE_CRC32 };
	const struct mlx5dv_sig_block_domain domain = { MLX5DV_SIG_TYPE_CRC, .sig.crc = &crc };
	struct mlx5dv_sig_block_attr signature = { &domain, one_in(2) ? &domain : NULL };
	struct ibv_sge list[] = { buffer_sge(end, 0, 101), buffer_sge(end, 101, SIZE - 101) };
	struct mlx5dv_mr_interleaved rows[] = {
		{ list[0].addr, 512, 8, list[0].lkey },
		{ list[0].addr + 512, 8, 512, list[0].lkey },
	};
	bool signs = one_in(2);
	struct mlx5dv_qp_ex *qp = begin_configuring(end, trial.mkey, 1 + signs);

	if (one_in(2))
		mlx5dv_wr_set_mkey_layout_list(qp, ARRAY_SIZE(list), list);
	else
		mlx5dv_wr_set_mkey_layout_interleaved(qp, 200, ARRAY_SIZE(rows), rows);
	if (signs)
		mlx5dv_wr_set_mkey_sig_block(qp, &signature);
	finish_request(end);
}

static void post_key_request(struct endpoint *end)
{
	struct ibv_mw_bind_info range = {
		end->mr, (uintptr_t)end->buffer, PAGE, IBV_ACCESS_REMOTE_WRITE,
	};
	struct ibv_qp_ex *qp = begin_request(end, 0);

	if (one_in(3))
		ibv_wr_local_inv(qp, one_in(2) ? trial.window->rkey : trial.mkey->lkey);
	else
		ibv_wr_bind_mw(qp, trial.window, trial.window->rkey, &range);
	finish_request(end);
}

static void post_tagged(struct endpoint *end)
{
	struct { struct ibv_tmh tag; struct ibv_rvh data; } *headers = (void *)end->buffer;
	struct ibv_sge room = buffer_sge(end->peer, 0, random_length());
	struct ibv_ops_wr *refused, add = {
		.opcode = IBV_WR_TAG_ADD, .flags = IBV_OPS_SIGNALED,
		.tm.add = { 0, &room, 1, below(2), below(2) },
	};

	/* The list may be full. */
	ibv_post_srq_ops(trial.srq, &add, &refused);
	headers->tag = (struct ibv_tmh) { below(4) };
	headers->data = (struct ibv_rvh) {
		htobe64((uintptr_t)end->buffer), htobe32(end->mr->rkey), htobe32(random_length()),
	};
	post_send(end, IBV_WR_SEND, one_in(2) ? sizeof(*headers) : random_length());
}

static void post_copy(struct endpoint *end)
{
	const struct ibv_mr *to = one_in(2) ? on_device : on_dmabuf;
	const struct ibv_mr *from = one_in(2) ? implicit : end->mr;

	offer_word(implicit->lkey);
	mlx5dv_wr_memcpy(mlx5dv_qp_ex_from_ibv_qp_ex(begin_request(end, 0)), to->lkey, 0,
			 from->lkey, (uintptr_t)end->buffer, random_length() + 1);
	finish_request(end);
}

static void post_work(void)
{
	struct endpoint *a = &trial.pair.a;

	if (trial.shape == KEYED) {
		trial.mkey = create_mkey(a, MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE);
		trial.window = ibv_alloc_mw(a->hca->pd, IBV_MW_TYPE_2);
		require(trial.window);
		offer_word(trial.mkey->lkey);
		offer_word(trial.window->rkey);
		post_key_configuration(a);
	}
	for (int i = 0; i < REQUESTS; i++) {
		post_recv(a->peer, SIZE);
		a->stream = trial.shape == OFFLOADED ? below(4) : 0;
		if (trial.shape == TAGGED)
			post_tagged(a);
		else if (trial.shape == OFFLOADED && one_in(3))
			post_copy(a);
		else if (trial.shape == KEYED && one_in(4))
			post_key_request(a);
		else
			post_transfer(a);
	}
}

/* A store of any width to any register, or a load, which cannot be stepped over */
static void touch_doorbell_page(void)
{
	static const size_t registers[] = { SEND_REGISTER, SEND_REGISTER + 0x100, 0x600, 0x20, 0 };
	size_t offset = one_in(2) ? one_of(registers) : below(PAGE - 16);
	void *at = ring_uar_page(&trial.rings[0]) + offset;
	uint64_t value = htobe64(one_in(2) ? trial.pair.a.qp->qp_num << 8 : odd_word());

	switch (below(32)) {
	case 0:
		__atomic_load_n((uint8_t *)at, __ATOMIC_RELAXED);
		break;
	case 1 ... 2:
		memcpy(at, (uint64_t[]) { value, value }, 2 * sizeof(value));
		break;
	case 3 ... 4:
		memcpy(at, &value, sizeof(uint32_t));
		break;
	case 5 ... 8:
		memcpy(at, &value, sizeof(value));
		break;
	}
}

static struct mlx5dv_cq describe_cq(struct ibv_cq *cq)
{
	struct mlx5dv_cq dv = {};

	require(!mlx5dv_init_obj(&(struct mlx5dv_obj) { .cq = { cq, &dv } }, MLX5DV_OBJ_CQ));
	return dv;
}

/*
 * Chooses the memory to mutate. libmlx5 must have finished posting by now, because it would
 * follow a corrupt link out of its ring.
 */
static void choose_areas(void)
{
	struct scribbler *scribbler = &trial.scribbler;
	struct endpoint *b = &trial.pair.b;
	struct mlx5dv_qp *dv = &trial.rings[0].dv;
	struct mlx5dv_srq srq = {};

	ring_attach(&trial.rings[0], &trial.pair.a);
	/* Add the send ring twice, because it has the most fields to corrupt. */
	for (int i = 0; i < 2; i++)
		scribble_on(scribbler, dv->sq.buf,
			    be32toh(dv->dbrec[MLX5_SND_DBR]) * dv->sq.stride);
	scribble_on(scribbler, dv->dbrec, sizeof(uint64_t));
	scribble_on(scribbler, describe_cq(trial.pair.a.send_cq).dbrec, sizeof(uint64_t));
	scribble_on(scribbler, trial.pair.a.buffer, 32);
	if (b->srq) {
		require(!mlx5dv_init_obj(&(struct mlx5dv_obj) { .srq = { b->srq, &srq } },
					 MLX5DV_OBJ_SRQ));
		scribble_on(scribbler, srq.buf, REQUESTS * srq.stride);
		scribble_on(scribbler, srq.dbrec, sizeof(*srq.dbrec));
	} else {
		ring_attach(&trial.rings[1], b);
		dv = &trial.rings[1].dv;
		scribble_on(scribbler, dv->rq.buf, REQUESTS * dv->rq.stride);
		scribble_on(scribbler, dv->dbrec, sizeof(uint64_t));
	}
	scribbler->then = touch_doorbell_page;
}

static void run_work(void)
{
	struct scribbler *scribbler = &trial.scribbler;
	bool races = one_in(2);

	for (int count = below(4); count; count--) {
		typeof(*scribbler->areas) *area = &scribbler->areas[below(scribbler->count)];

		mutate(area->start, area->size);
	}
	if (races)
		scribbler_start(scribbler);
	for (int i = 0; i < 2 * REQUESTS; i++)
		require(!shca_step(trial.pair.a.qp, 1));
	require(!shca_step(trial.pair.a.qp, UINT16_MAX));
	usleep(2000);
	if (races)
		scribbler_stop(scribbler);
}

/*
 * Reads the CQEs directly, because libmlx5 trusts the ring that a CQE refers to. Each CQE is then
 * invalidated, so that libmlx5 finds nothing to clean up.
 */
static void check_completions(const struct hca *hca, struct ibv_cq *cq)
{
	struct mlx5dv_cq dv = describe_cq(cq);

	for (struct mlx5_err_cqe *cqe = dv.buf; cqe < (typeof(cqe))dv.buf + dv.cqe_cnt; cqe++) {
		uint8_t opcode = cqe->op_own >> 4;

		if (cq == trial.compressing_cq) {
			/* The entry may be an array of mini CQEs. */
		} else if (opcode == MLX5_CQE_REQ_ERR || opcode == MLX5_CQE_RESP_ERR) {
			struct ibv_wc wc = decode_error_cqe(cqe);

			expect_explained(hca, &wc, opcode == MLX5_CQE_RESP_ERR);
			errors += cqe->syndrome != MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
		} else {
			successes += opcode != MLX5_CQE_INVALID;
		}
		cqe->op_own = MLX5_CQE_INVALID << 4;
	}
}

static void end_trial(void)
{
	struct endpoint *a = &trial.pair.a, *b = &trial.pair.b;

	check_completions(a->hca, a->send_cq);
	check_completions(b->hca, b->recv_cq);
	require(!trial.window || !ibv_dealloc_mw(trial.window));
	require(!trial.mkey || !mlx5dv_destroy_mkey(trial.mkey));
	pair_close(&trial.pair);
	require(!trial.compressing_cq || !ibv_destroy_cq(trial.compressing_cq));
	require(!trial.srq || !ibv_destroy_srq(trial.srq));
	require(!trial.tag_cq || !ibv_destroy_cq(ibv_cq_ex_to_cq(trial.tag_cq)));
}

static void run_trials(bool has_offloads)
{
	struct pair bystander;

	set_up();
	pair_open(&bystander, OPTIONS());
	while (next_round(ROUNDS)) {
		trial = (struct trial) { .shape = OFFLOADED };
		if (!has_offloads)
			trial.shape = one_in(3) ? PLAIN : below(OFFLOADED);
		create_pair();
		trial.pair.a.attr.timeout = SHORT_TIMEOUT;
		pair_start(&trial.pair);
		set_flags(&trial.pair.a, SHCA_QP_STEPPED | (one_in(4) ? SHCA_QP_DEFERRED : 0), 0);
		offer_words();
		post_work();
		choose_areas();
		run_work();
		end_trial();

		expect_bytes(forbidden, forbidden_copy, PAGE);
		expect_pair_works(&bystander);
	}
	/* Otherwise the mutations are too weak, or too strong to get anywhere. */
	require(errors && errors < successes);
}

TEST(random_work)
{
	run_trials(false);
}

FIXTURE(cx8)
{
};

FIXTURE_SETUP(cx8)
{
	reload_module("model=cx8");
}

FIXTURE_TEARDOWN_PARENT(cx8)
{
	reload_module("");
}

TEST_F(cx8, random_offloads)
{
	register_other_memory();
	run_trials(true);
}

TEST_HARNESS_MAIN
