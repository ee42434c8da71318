// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An adapter holds as many objects as it reports, and refuses one more.
 */
#include <limits.h>
#include <rdma/ib_user_verbs.h>

#include "lib/test.h"

#define UARS		32768
#define PATIENCE_S	1800

/* What the objects are created from */
struct parts {
	struct hca *hca;
	struct ibv_cq *cq;
	uint8_t *page;
};

/* Each test leaves its objects to the closing of its context. */
FIXTURE(count)
{
	struct parts parts;
	struct ibv_device_attr limits;
};

FIXTURE_SETUP(count)
{
	struct parts *parts = &self->parts;

	parts->hca = hca_open(0);
	ASSERT_EQ(0, ibv_query_device(parts->hca->context, &self->limits));
	parts->cq = ibv_create_cq(parts->hca->context, 1, NULL, NULL, 0);
	ASSERT_NE(NULL, parts->cq);
	parts->page = map_buffer(PAGE);
}

FIXTURE_TEARDOWN(count)
{
	hca_close(self->parts.hca);
}

/*
 * Only the adapter's counter tells how many objects exist. Some exist from the start, such as QP0
 * and QP1, and libmlx5 hands out each doorbell register of a UAR before it allocates another UAR.
 */
static void fill(const struct parts *parts, void *(*create)(const struct parts *parts),
		 const char *counter, int most)
{
	while (create(parts))
		;
	require(errno == ENOMEM);
	require(hca_counter(parts->hca, counter) == most);
}

static void *create_pd(const struct parts *parts)
{
	return ibv_alloc_pd(parts->hca->context);
}

TEST_F_TIMEOUT(count, pds, PATIENCE_S)
{
	fill(&self->parts, create_pd, "objects_pd", self->limits.max_pd);
}

static void *create_uar(const struct parts *parts)
{
	return mlx5dv_devx_alloc_uar(parts->hca->context, MLX5DV_UAR_ALLOC_TYPE_NC_DEDICATED);
}

TEST_F_TIMEOUT(count, uars, PATIENCE_S)
{
	fill(&self->parts, create_uar, "objects_uar", UARS);
}

static void *create_cq(const struct parts *parts)
{
	return ibv_create_cq(parts->hca->context, 1, NULL, NULL, 0);
}

TEST_F_TIMEOUT(count, cqs, PATIENCE_S)
{
	fill(&self->parts, create_cq, "objects_cq", self->limits.max_cq);
}

static void *create_srq(const struct parts *parts)
{
	return ibv_create_srq(parts->hca->pd, &(struct ibv_srq_init_attr) { .attr = { 1, 1 } });
}

TEST_F_TIMEOUT(count, srqs, PATIENCE_S)
{
	fill(&self->parts, create_srq, "objects_srq", self->limits.max_srq);
}

static void *create_qp(const struct parts *parts)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = parts->cq, .recv_cq = parts->cq,
		.cap = { 1, 1, 1, 1 },
	};

	return ibv_create_qp(parts->hca->pd, &init);
}

TEST_F_TIMEOUT(count, qps, PATIENCE_S)
{
	fill(&self->parts, create_qp, "objects_qp", self->limits.max_qp);
}

static void *create_mr(const struct parts *parts)
{
	return ibv_reg_mr(parts->hca->pd, parts->page, PAGE, 0);
}

TEST_F_TIMEOUT(count, mrs, PATIENCE_S)
{
	fill(&self->parts, create_mr, "objects_mkey", self->limits.max_mr);
}

static void *create_mw(const struct parts *parts)
{
	return ibv_alloc_mw(parts->hca->pd, IBV_MW_TYPE_2);
}

TEST_F_TIMEOUT(count, mws, PATIENCE_S)
{
	fill(&self->parts, create_mw, "objects_mkey", self->limits.max_mw);
}

/*
 * Like mlx5_ib, the provider reports INT_MAX, which means that only memory limits the number. No
 * guest has the memory for that many, so create more than the adapter's tables have entries. On
 * InfiniBand libmlx5 never asks the kernel for an address handle, so use the write() ABI.
 */
TEST_F_TIMEOUT(count, ahs, PATIENCE_S)
{
	const struct ibv_device_attr *limits = &self->limits;
	const struct hca *hca = self->parts.hca;
	struct ib_uverbs_create_ah_resp response;
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_create_ah body;
	} create = {
		{ IB_USER_VERBS_CMD_CREATE_AH, sizeof(create) / 4, sizeof(response) / 4 },
		{
			.response = (uintptr_t)&response,
			.pd_handle = hca->pd->handle,
			.attr = { .dlid = hca->lid, .port_num = PORT },
		},
	};

	ASSERT_EQ(INT_MAX, limits->max_ah);
	for (int i = 0; i <= limits->max_mr || i <= limits->max_qp || i <= limits->max_pd; i++)
		ASSERT_EQ(sizeof(create), write(hca->context->cmd_fd, &create, sizeof(create)));
}

TEST_HARNESS_MAIN
