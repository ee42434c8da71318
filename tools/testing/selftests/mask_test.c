// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A feature that the "mask" parameter names or that the model lacks is unannounced and refused, and
 * no other feature is.
 */
#include <fcntl.h>
#include <rdma/mlx5-abi.h>

#include "lib/devx_work.h"
#include "lib/migration.h"
#include "lib/native.h"
#include "lib/tags.h"
#include "lib/test.h"

/* The comp_mask of the response to a new context, which the library keeps to itself */
static uint32_t context_response_mask(const struct hca *hca)
{
	struct {
		struct ib_uverbs_get_context_resp core;
		struct mlx5_ib_alloc_ucontext_resp driver;
	} response;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t response;
		struct mlx5_ib_alloc_ucontext_req_v2 driver;
	} request = {
		{ IB_USER_VERBS_CMD_GET_CONTEXT, sizeof(request) / 4, sizeof(response) / 4 },
		(uintptr_t)&response,
		{ .max_cqe_version = 1, .lib_caps = MLX5_LIB_CAP_DYN_UAR },
	};
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/dev/infiniband/%s", hca->context->device->dev_name);
	fd = open(path, O_RDWR);
	require(fd >= 0 && write(fd, &request, sizeof(request)) == sizeof(request));
	return response.driver.comp_mask;
}

static void *capabilities(struct scene *scene)
{
	static struct command command;

	draft(&command, need(scene, PD), &general_forms[GENERAL_CAPS]);
	run_command(&command);
	return DEVX_ADDR_OF(query_hca_cap_out, command.out, capability);
}

static struct ibv_device_attr_ex attributes(const struct scene *scene)
{
	struct ibv_device_attr_ex attr;

	require(!ibv_query_device_ex(scene->hca->context, NULL, &attr));
	return attr;
}

static struct mlx5dv_context dv_attributes(const struct scene *scene, uint64_t mask)
{
	struct mlx5dv_context device = { .comp_mask = mask };

	require(!mlx5dv_query_device(scene->hca->context, &device));
	return device;
}

static bool was_created(const void *object)
{
	require(object || errno == EOPNOTSUPP);
	return object;
}

static bool is_accepted(struct command *command)
{
	int error = try_command(command);

	require(!error || error == EOPNOTSUPP);
	return !error;
}

static bool creates(struct scene *scene, enum kind kind)
{
	struct command command;
	struct object object;

	draft_create(&command, &object, scene, kind);
	return is_accepted(&command);
}

static bool creates_with(struct scene *scene, enum kind kind, struct field field, uint32_t value)
{
	struct command command;
	struct object object;

	draft_create(&command, &object, scene, kind);
	set_field(command.in, &field, value);
	return is_accepted(&command);
}

static void probe_apm(struct scene *scene, bool exists)
{
	struct pair pair;

	require(!!(attributes(scene).orig_attr.device_cap_flags & IBV_DEVICE_AUTO_PATH_MIG) ==
		exists);
	require(DEVX_GET(cmd_hca_cap, capabilities(scene), apm) == exists);
	pair_open(&pair, OPTIONS());
	aim_alternate(&pair.a, PORT, pair.b.hca->lid, 0);
	require(ibv_modify_qp(pair.a.qp, &pair.a.attr, IBV_QP_ALT_PATH) ==
		(exists ? 0 : EOPNOTSUPP));
	pair_close(&pair);
}

static void probe_atomics(struct scene *scene, bool exists)
{
	struct link link;

	require((attributes(scene).orig_attr.atomic_cap != IBV_ATOMIC_NONE) == exists);
	require(DEVX_GET(cmd_hca_cap, capabilities(scene), atomic) == exists);
	link_open(&link, scene, QP);
	link_post(&link, MLX5_OPCODE_ATOMIC_FA, ATOMIC_SIZE);
	if (exists)
		expect_cqe(link.cq, MLX5_CQE_REQ);
	else
		expect_error_cqe(link.cq, MLX5_CQE_REQ_ERR, SHCA_SYND_WQE_OPCODE);
}

static void probe_dc(struct scene *scene, bool exists)
{
	require(DEVX_GET(cmd_hca_cap, capabilities(scene), dct) == exists);
	require(creates(scene, DCT) == exists);
	require(creates(scene, DCI) == exists);
}

static void probe_device_memory(struct scene *scene, bool exists)
{
	struct ibv_dm *dm = ibv_alloc_dm(scene->hca->context, &(struct ibv_alloc_dm_attr) { 1 });

	require(!!attributes(scene).max_dm_size == exists && !!dm == exists);
	require(!dm || !ibv_free_dm(dm));
}

static void probe_device_memory_ops(struct scene *scene, bool exists)
{
	struct ibv_dm *dm = ibv_alloc_dm(scene->hca->context, &(struct ibv_alloc_dm_attr) { 1 });

	require((dm && was_created(mlx5dv_dm_map_op_addr(dm, 0))) == exists);
}

static void probe_devx_odp(struct scene *scene, bool exists)
{
	/* Where mem_page_fault is in the page of ODP capabilities */
	const size_t byte = 0x600 / 8;
	struct command command;

	draft(&command, need(scene, PD), &general_forms[GENERAL_CAPS]);
	DEVX_SET(query_hca_cap_in, command.in, op_mod, 2 << 1);
	run_command(&command);
	require(DEVX_ADDR_OF(query_hca_cap_out, command.out, capability)[byte] >> 7 == exists);
}

static void probe_dmabuf(struct scene *scene, bool exists)
{
	int fd = create_dmabuf(PAGE, NULL);

	require(was_created(ibv_reg_dmabuf_mr(scene->hca->pd, 0, PAGE, 0, fd, 0)) == exists);
}

static void probe_implicit_odp(struct scene *scene, bool exists)
{
	require(!!(attributes(scene).odp_caps.general_caps & IBV_ODP_SUPPORT_IMPLICIT) == exists);
	require(was_created(ibv_reg_mr(scene->hca->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND)) ==
		exists);
}

static void probe_odp(struct scene *scene, bool exists)
{
	require(!!attributes(scene).odp_caps.general_caps == exists);
	require(was_created(ibv_reg_mr(scene->hca->pd, scene, 1, IBV_ACCESS_ON_DEMAND)) == exists);
}

static void probe_drain_sigerr(struct scene *scene, bool exists)
{
	static const struct field drains = FIELD(create_qp_in, qpc.drain_sigerr);
	uint32_t response = context_response_mask(scene->hca);

	require(!!(response & MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_SQD2RTS) == exists);
	require(DEVX_GET(cmd_hca_cap, capabilities(scene), drain_sigerr) == exists);
	require(creates_with(scene, QP, drains, 1) == exists);
}

static void probe_signatures(struct scene *scene, bool exists)
{
	struct mlx5dv_context device = dv_attributes(scene, MLX5DV_CONTEXT_MASK_SIGNATURE_OFFLOAD);

	require(!!device.sig_caps.block_prot == exists);
	require(creates(scene, PSV) == exists);
}

static void probe_tag_matching(struct scene *scene, bool exists)
{
	struct ibv_cq_ex *cq;

	require(!!attributes(scene).tm_caps.flags == exists);
	require(was_created(try_create_tag_srq(scene->hca, 1, &cq)) == exists);
	require(creates(scene, MATCHING_XRQ) == exists);
}

static void probe_xrc(struct scene *scene, bool exists)
{
	require(!!(attributes(scene).orig_attr.device_cap_flags & IBV_DEVICE_XRC) == exists);
	require(creates(scene, XRCD) == exists);
	require(creates(scene, XRC_INITIATOR) == exists);
}

static void probe_cqe_compression(struct scene *scene, bool exists)
{
	static const struct field enables = FIELD(create_cq_in, cq_context.cqe_comp_en);

	require(!!dv_attributes(scene, MLX5DV_CONTEXT_MASK_CQE_COMPRESION).cqe_comp_caps.max_num ==
		exists);
	require(creates_with(scene, CQ, enables, 1) == exists);
}

static void probe_cqe_padding(struct scene *scene, bool exists)
{
	static const struct field size = FIELD(create_cq_in, cq_context.cqe_sz);

	require(!!(dv_attributes(scene, 0).flags & MLX5DV_CONTEXT_FLAGS_CQE_128B_PAD) == exists);
	require(creates_with(scene, CQ, size, 2) == exists);
}

static void probe_dci_streams(struct scene *scene, bool exists)
{
	static const struct field count = FIELD(create_qp_in, qpc.log_num_dci_stream_channels);
	struct mlx5dv_context device = dv_attributes(scene, MLX5DV_CONTEXT_MASK_DCI_STREAMS);

	require(!!device.dci_streams_caps.max_log_num_concurent == exists);
	require(creates_with(scene, DCI, count, 1) == exists);
}

static void probe_device_clock(struct scene *scene, bool exists)
{
	struct ibv_values_ex values = { IBV_VALUES_MASK_RAW_CLOCK };

	exists &= PAGE == 4 * KIB;
	require(!ibv_query_rt_values_ex(scene->hca->context, &values) == exists);
}

static void probe_dma_copy(struct scene *scene, bool exists)
{
	struct command command;
	struct object object;

	require(!!dv_attributes(scene, MLX5DV_CONTEXT_MASK_WR_MEMCPY_LENGTH).max_wr_memcpy_length ==
		exists);
	draft_create(&command, &object, scene, QP);
	set_field(command.in, &(struct field) { "qpc_ext", 0x40, 1 }, 1);
	set_field(command.in, &(struct field) { "mmo", 8 * command.in_length + 2, 1 }, 1);
	command.in_length += 0xc0;
	require(is_accepted(&command) == exists);
}

static void probe_recordless_doorbells(struct scene *scene, bool exists)
{
	require(creates_with(scene, QP, SEND_DBR_MODE, 1) == exists);
}

static void probe_out_of_order(struct scene *scene, bool exists)
{
	struct mlx5dv_context device = dv_attributes(scene, MLX5DV_CONTEXT_MASK_OOO_RECV_WRS);
	struct command command;
	struct object qp;

	require(!!(device.comp_mask & MLX5DV_CONTEXT_MASK_OOO_RECV_WRS) == exists);
	create(&qp, scene, QP);
	modify(&qp, QP_TO_INIT);
	draft(&command, &qp, &modifications[QP_TO_RTR].form);
	set_field(command.in, &(struct field) { "dp_ordering_1", 0x55c, 1 }, 1);
	require(is_accepted(&command) == exists);
}

/* The spaces keep one name from matching a part of another. */
#define FEATURE(name) { " " #name " ", probe_##name }

static const struct {
	const char *name;
	void (*probe)(struct scene *scene, bool exists);
} features[] = {
	FEATURE(apm), FEATURE(atomics), FEATURE(dc), FEATURE(drain_sigerr), FEATURE(signatures),
	FEATURE(tag_matching), FEATURE(xrc), FEATURE(device_memory), FEATURE(device_memory_ops),
	FEATURE(devx_odp), FEATURE(dmabuf), FEATURE(implicit_odp), FEATURE(odp),
	FEATURE(cqe_compression), FEATURE(cqe_padding), FEATURE(dci_streams), FEATURE(device_clock),
	FEATURE(dma_copy), FEATURE(out_of_order), FEATURE(recordless_doorbells),
};

static void probe_all(void *absent)
{
	struct scene *scene = scene_open(0);

	for_each_case(features)
		row->probe(scene, !strstr(absent, row->name));
}

static void probe_without_devx(void *unused)
{
	struct mlx5dv_context_attr attr = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct pair pair;
	uint32_t eqn;

	require(!was_created(mlx5dv_open_device(shared_hca(0)->context->device, &attr)));
	require(mlx5dv_devx_query_eqn(shared_hca(0)->context, 0, &eqn) == EOPNOTSUPP);
	pair_open(&pair, OPTIONS());
	expect_pair_works(&pair);
}

FIXTURE(mask)
{
};

FIXTURE_SETUP(mask)
{
}

/* In the parent, so that the next program finds every feature even after a failure */
FIXTURE_TEARDOWN_PARENT(mask)
{
	reload_module("");
}

#define NEW_IN_CX7	" dci_streams device_memory_ops devx_odp dma_copy recordless_doorbells "
#define NEW_IN_CX8	" out_of_order "

TEST_F(mask, takes_away_what_it_names)
{
	static const struct {
		const char *name;
		void (*probe)(void *absent);
		char *absent;
	} masks[] = {
		{ "", probe_all, NEW_IN_CX7 NEW_IN_CX8 },
		{ "model=cx7", probe_all, NEW_IN_CX8 },
		{ "model=cx8 mask=drain_sigerr,XRC,odp,out_of_order", probe_all,
		  " drain_sigerr xrc odp implicit_odp devx_odp out_of_order " },
		{ "model=cx8 mask=signatures,dc,apm,device_clock", probe_all,
		  " signatures drain_sigerr dc dci_streams apm device_clock " },
		{ "model=cx8 mask=device_memory,implicit_odp,cqe_padding", probe_all,
		  " device_memory device_memory_ops implicit_odp cqe_padding " },
		{ "model=cx8 mask=dci_streams,dma_copy,recordless_doorbells", probe_all,
		  " dci_streams dma_copy recordless_doorbells " },
		{ "model=cx6 mask=atomics,tag_matching,dmabuf,cqe_compression", probe_all,
		  " atomics tag_matching dmabuf cqe_compression" NEW_IN_CX7 NEW_IN_CX8 },
		/* Only RoCE has these two, so the test roce/link/raw_masked probes them. */
		{ "model=cx8 mask=raw_ethernet,packet_pacing", probe_all, "" },
		{ "mask=devx", probe_without_devx },
	};

	trace_start();
	for_each_case(masks) {
		reload_module(row->name);
		/* The tracepoint of a newly loaded module is disabled. */
		trace_enable("shca/shca_reason");
		expect_child_passed(start_child(row->probe, row->absent));
	}
}

TEST_HARNESS_MAIN
