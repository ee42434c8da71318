// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each allocation and user copy of each call that creates, modifies or registers fails in turn.
 * The call then gives an error or copes, and nothing is left behind.
 */
#include <fcntl.h>

#include "lib/devx.h"
#include "lib/inject.h"
#include "lib/native.h"
#include "lib/test.h"

static int step;
static bool was_reached;

/* Evaluates @call with a fault injected. @call may be false only if the fault was reached. */
#define survives(call) ({			\
	inject_at(step);			\
	bool __worked = (call);			\
						\
	was_reached = stop_injecting();		\
	require(__worked || was_reached);	\
	__worked;				\
})

#define for_each_step() for (step = 1, was_reached = true; was_reached; step++)

/* @create gives an object or NULL, and @destroy is true unless it fails. */
#define make_and_destroy(create, destroy) do {	\
	void *made;				\
						\
	survives(made = (create));		\
	if (made)				\
		require(destroy);		\
} while (0)

static void try_context(struct endpoint *end)
{
	make_and_destroy(ibv_open_device(end->hca->context->device), !ibv_close_device(made));
}

static void try_pd(struct endpoint *end)
{
	make_and_destroy(ibv_alloc_pd(end->hca->context), !ibv_dealloc_pd(made));
}

static void try_xrcd(struct endpoint *end)
{
	struct ibv_xrcd_init_attr init = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT,
	};

	make_and_destroy(ibv_open_xrcd(end->hca->context, &init), !ibv_close_xrcd(made));
}

static void try_mr(struct endpoint *end)
{
	make_and_destroy(ibv_reg_mr(end->hca->pd, end->buffer, end->size, FULL_ACCESS),
			 !ibv_dereg_mr(made));
}

static void try_paged_mr(struct endpoint *end)
{
	make_and_destroy(ibv_reg_mr(end->hca->pd, end->buffer, end->size, IBV_ACCESS_ON_DEMAND),
			 !ibv_dereg_mr(made));
}

static void try_prefetch(struct endpoint *end)
{
	struct ibv_mr *mr = register_memory(end->hca->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND);
	struct ibv_sge range = { (uintptr_t)end->buffer, end->size, mr->lkey };

	survives(!ibv_advise_mr(mr->pd, IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH,
				&range, 1) &&
		 !ibv_advise_mr(mr->pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &range, 1));
	require(!ibv_dereg_mr(mr));
}

static void try_device_memory(struct endpoint *end)
{
	struct ibv_mr *mr = NULL;
	struct ibv_dm *dm;

	survives((dm = ibv_alloc_dm(end->hca->context, &(struct ibv_alloc_dm_attr) { 2 * PAGE })) &&
		 (mr = ibv_reg_dm_mr(end->hca->pd, dm, 0, PAGE, IBV_ACCESS_ZERO_BASED)));
	require(!mr || !ibv_dereg_mr(mr));
	require(!dm || !ibv_free_dm(dm));
}

static void try_dmabuf_mr(struct endpoint *end)
{
	int fd = create_dmabuf(PAGE, NULL);

	make_and_destroy(ibv_reg_dmabuf_mr(end->hca->pd, 0, PAGE, 0, fd, 0), !ibv_dereg_mr(made));
	close(fd);
}

static void try_dmabuf_umem(struct endpoint *end)
{
	struct mlx5dv_devx_umem_in in = {
		.size = PAGE, .pgsz_bitmap = PAGE, .comp_mask = MLX5DV_UMEM_MASK_DMABUF,
		.dmabuf_fd = create_dmabuf(PAGE, NULL),
	};

	make_and_destroy(mlx5dv_devx_umem_reg_ex(end->hca->context, &in),
			 !mlx5dv_devx_umem_dereg(made));
	close(in.dmabuf_fd);
}

static void try_rereg(struct endpoint *end)
{
	struct ibv_mr *mr = register_memory(end->hca->pd, end->buffer, PAGE, FULL_ACCESS);

	survives(!ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, end->buffer, end->size,
			       0));
	require(!ibv_dereg_mr(mr));
}

static void try_memory_type(struct endpoint *end)
{
	struct ibv_mr *mr = register_memory(end->hca->pd, end->buffer, PAGE, FULL_ACCESS);

	survives(!shca_set_memory_type(mr, SHCA_MEMORY_SPARSE, MIB, PAGE));
	require(!ibv_dereg_mr(mr));
}

static void try_window(struct endpoint *end)
{
	make_and_destroy(ibv_alloc_mw(end->hca->pd, IBV_MW_TYPE_2), !ibv_dealloc_mw(made));
}

static void try_signature_key(struct endpoint *end)
{
	struct mlx5dv_mkey_init_attr init = {
		.pd = end->hca->pd, .max_entries = 4,
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT |
				MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE,
	};

	make_and_destroy(mlx5dv_create_mkey(&init), !mlx5dv_destroy_mkey(made));
}

static void try_cq(struct endpoint *end)
{
	make_and_destroy(ibv_create_cq(end->hca->context, 1, NULL, NULL, 0), !ibv_destroy_cq(made));
}

static void try_compressing_cq(struct endpoint *end)
{
	struct mlx5dv_cq_init_attr compressed = {
		MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE, MLX5DV_CQE_RES_FORMAT_HASH
	};
	struct ibv_cq_init_attr_ex init = { 1 };

	make_and_destroy(mlx5dv_create_cq(end->hca->context, &init, &compressed),
			 !ibv_destroy_cq(ibv_cq_ex_to_cq(made)));
}

static void try_resize(struct endpoint *end)
{
	struct ibv_cq *cq = ibv_create_cq(end->hca->context, 1, NULL, NULL, 0);

	survives(!ibv_resize_cq(cq, 100));
	require(!ibv_destroy_cq(cq));
}

static void try_srq_of(struct endpoint *end, enum ibv_srq_type type, struct ibv_cq *cq,
		       struct ibv_xrcd *xrcd)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = 1, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_CQ |
			     (xrcd ? IBV_SRQ_INIT_ATTR_XRCD : 0) |
			     (type == IBV_SRQT_TM ? IBV_SRQ_INIT_ATTR_TM : 0),
		.srq_type = type, .pd = end->hca->pd, .cq = cq, .xrcd = xrcd, .tm_cap = { 4, 4 },
	};

	make_and_destroy(ibv_create_srq_ex(end->hca->context, &init), !ibv_destroy_srq(made));
}

static void try_srq(struct endpoint *end)
{
	try_srq_of(end, IBV_SRQT_BASIC, NULL, NULL);
}

static void try_tag_srq(struct endpoint *end)
{
	struct ibv_cq_init_attr_ex init = { .cqe = 1 };
	struct ibv_cq *cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(end->hca->context, &init));

	try_srq_of(end, IBV_SRQT_TM, cq, NULL);
	require(!ibv_destroy_cq(cq));
}

static void try_xrc_srq(struct endpoint *end)
{
	struct ibv_xrcd *xrcd = open_xrcd(end->hca, -1);

	try_srq_of(end, IBV_SRQT_XRC, end->recv_cq, xrcd);
	require(!ibv_close_xrcd(xrcd));
}

static void try_qp(struct endpoint *end)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = end->send_cq, .recv_cq = end->recv_cq,
		.cap = end->cap,
	};

	make_and_destroy(ibv_create_qp(end->hca->pd, &init), !ibv_destroy_qp(made));
}

static void try_streams(struct endpoint *end)
{
	struct ibv_qp_init_attr_ex init = {
		.comp_mask = IBV_QP_INIT_ATTR_PD, .pd = end->hca->pd, .qp_type = IBV_QPT_DRIVER,
		.send_cq = end->send_cq, .recv_cq = end->recv_cq, .cap.max_send_wr = 1,
	};
	struct mlx5dv_qp_init_attr dv = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC | MLX5DV_QP_INIT_ATTR_MASK_DCI_STREAMS,
		.dc_init_attr = { MLX5DV_DCTYPE_DCI, .dci_streams = { 1, 1 } },
	};

	make_and_destroy(mlx5dv_create_qp(end->hca->context, &init, &dv), !ibv_destroy_qp(made));
}

static void try_xrc_target(struct endpoint *end)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = open_xrcd(end->hca, -1),
	};

	make_and_destroy(ibv_create_qp_ex(end->hca->context, &init), !ibv_destroy_qp(made));
	require(!ibv_close_xrcd(init.xrcd));
}

static bool reaches(struct endpoint *end, enum ibv_qp_state last)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= last; state++)
		if (endpoint_try_move(end, state, transition_mask(end, state)))
			return false;
	return true;
}

static void try_transitions(struct endpoint *end)
{
	struct endpoint fresh;

	endpoint_create(&fresh, end->hca, OPTIONS());
	endpoint_aim(&fresh, &fresh);
	survives(reaches(&fresh, IBV_QPS_RTS));
	endpoint_destroy(&fresh);
}

static void try_dc_target(struct endpoint *end)
{
	struct mlx5dv_qp_init_attr dv = {
		MLX5DV_QP_INIT_ATTR_MASK_DC, .dc_init_attr.dc_type = MLX5DV_DCTYPE_DCT,
	};
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_DRIVER, .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = end->hca->pd,
		.send_cq = end->send_cq, .recv_cq = end->recv_cq,
		.srq = endpoint_create_srq(end, NULL),
	};
	struct endpoint target = { .is_target = true, .attr = end->attr };

	survives((target.qp = mlx5dv_create_qp(end->hca->context, &init, &dv)) &&
		 reaches(&target, IBV_QPS_RTR));
	require(!target.qp || !ibv_destroy_qp(target.qp));
	require(!ibv_destroy_srq(init.srq));
}

static void try_attachment(struct endpoint *end)
{
	const union ibv_gid group = { { 0xff } };
	struct endpoint member;

	endpoint_create(&member, end->hca, OPTIONS(.type = IBV_QPT_UD));
	if (survives(!ibv_attach_mcast(member.qp, &group, 0xc000)))
		require(!ibv_detach_mcast(member.qp, &group, 0xc000));
	endpoint_destroy(&member);
}

/* A context keeps its pages of descriptors, so each try needs a new one. */
static void try_native_calls(struct endpoint *end)
{
	struct hca *hca = hca_open(0);
	struct shca_watch watch;
	struct endpoint fresh;

	endpoint_create(&fresh, hca, OPTIONS());
	if (survives(!shca_set_qp_flags(fresh.qp, SHCA_QP_LOW_LATENCY, 0) &&
		     !shca_watch_qp(fresh.qp, SHCA_DESCRIPTOR_SQ, &watch)))
		shca_unwatch(&watch);
	endpoint_destroy(&fresh);
	hca_close(hca);
}

/* libmlx5 caches a context's UARs, so each try needs a new context here too. */
static void try_uar(struct endpoint *end)
{
	struct hca *hca = hca_open(0);

	make_and_destroy(ibv_alloc_td(hca->context, &(struct ibv_td_init_attr) {}),
			 !ibv_dealloc_td(made));
	hca_close(hca);
}

static void try_umem(struct endpoint *end)
{
	struct ibv_context *context = end->hca->context;

	make_and_destroy(mlx5dv_devx_umem_reg(context, end->buffer, end->size, UMEM_ACCESS),
			 !mlx5dv_devx_umem_dereg(made));
}

static void try_subscription(struct endpoint *end)
{
	struct mlx5dv_devx_event_channel *channel;
	uint16_t port_change = 9;

	survives((channel = mlx5dv_devx_create_event_channel(end->hca->context, 0)) &&
		 !mlx5dv_devx_subscribe_devx_event(channel, NULL, 2, &port_change, 0));
	if (channel)
		mlx5dv_devx_destroy_event_channel(channel);
}

static const struct verb {
	const char *name;
	void (*try)(struct endpoint *end);
} verbs[] = {
	{ "context", try_context }, { "PD", try_pd }, { "XRC domain", try_xrcd }, { "MR", try_mr },
	{ "on-demand MR", try_paged_mr }, { "re-registration", try_rereg },
	{ "prefetch", try_prefetch }, { "device memory", try_device_memory },
	{ "dma-buf MR", try_dmabuf_mr }, { "dma-buf umem", try_dmabuf_umem },
	{ "memory type", try_memory_type }, { "window", try_window },
	{ "signature key", try_signature_key }, { "CQ", try_cq }, { "resize", try_resize },
	{ "SRQ", try_srq }, { "XRC SRQ", try_xrc_srq }, { "tag SRQ", try_tag_srq },
	{ "QP", try_qp }, { "transitions", try_transitions },
	{ "DC target", try_dc_target }, { "attachment", try_attachment },
	{ "native calls", try_native_calls }, { "UAR", try_uar }, { "umem", try_umem },
	{ "subscription", try_subscription }, { "compressing CQ", try_compressing_cq },
};

/*
 * libmlx5 caches some objects, and may leak one after a failure. So this runs in a child process,
 * whose exit frees them all.
 */
static void sweep_verb(void *argument)
{
	const struct verb *verb = argument;
	struct object_counts before;
	struct pair pair;

	pair_open(&pair, OPTIONS());
	step = 0;
	verb->try(&pair.a);
	before = count_objects(pair.a.hca);
	for_each_step()
		verb->try(&pair.a);
	require(step > 2);
	expect_objects(pair.a.hca, &before);
	expect_pair_works(&pair);
}

/* If an allocation of its own fails here, Linux's core keeps a use of the domain, and warns. */
TEST(the_drivers_steps_of_an_xrc_target)
{
	inject_under_driver();
	sweep_verb(&(struct verb) { "XRC target", try_xrc_target });
}

TEST(every_step_of_every_verb)
{
	inject_anywhere();
	for_each_case(verbs)
		expect_child_passed(start_child(sweep_verb, (void *)row));
}

FIXTURE(cx7)
{
};

FIXTURE_SETUP(cx7)
{
	reload_module("model=cx7");
}

FIXTURE_TEARDOWN_PARENT(cx7)
{
	reload_module("");
}

TEST_F(cx7, every_step_of_an_initiator_with_streams)
{
	inject_anywhere();
	sweep_verb(&(struct verb) { "streams", try_streams });
}

static void try_devx_create(struct scene *scene, enum kind kind)
{
	struct command command;
	struct object object;

	draft_create(&command, &object, scene, kind);
	if (survives(!try_command(&command)))
		destroy(&object);
}

/*
 * Returns whether a step has failed an allocation of the device. Some objects need only one. The
 * sweep can miss that one, because the kernel's own allocations before it vary from call to call.
 */
static bool sweep_devx_create(struct scene *scene, enum kind kind)
{
	uint64_t before = hca_counter(scene->hca, "cmd_no_memory");

	for_each_step()
		try_devx_create(scene, kind);
	return hca_counter(scene->hca, "cmd_no_memory") > before;
}

/* A command whose reply is lost has still been run, so each try has a new object. */
static void try_devx_change(struct scene *scene, enum change change)
{
	enum kind kind = modifications[change].kind;
	struct command command;
	struct object object;

	create(&object, scene, kind);
	for (enum change earlier = 0; earlier < change; earlier++)
		if (modifications[earlier].kind == kind)
			modify(&object, earlier);
	draft(&command, &object, &modifications[change].form);
	survives(!try_command(&command));
	destroy(&object);
}

TEST(every_step_of_every_devx_command)
{
	struct scene *scene = scene_open(0);
	struct census before = take_census(scene->hca);

	inject_anywhere();
	for_each_kind() {
		begin_case("%s", recipes[kind].name);
		repeat_if_late(sweep_devx_create(scene, kind));
		expect_reason(scene->hca, SHCA_SYND_CMD_NO_MEMORY);
	}
	for (enum change change = 0; change < CHANGE_COUNT; change++) {
		begin_case("%s", modifications[change].form.name);
		for_each_step()
			try_devx_change(scene, change);
	}
	scene_clear(scene);
	expect_census(scene->hca, &before);
}

TEST_HARNESS_MAIN
