// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * MRs and DEVX umems on a udmabuf. The KUnit suite shca_dmabuf has an exporter that moves pages.
 */
#include "lib/devx_work.h"
#include "lib/native.h"
#include "lib/test.h"

#define SIZE	(4 * BURST)
#define OFFSET	(PAGE + 8)

static void move_to_dmabuf(struct endpoint *end)
{
	uint8_t *memory;
	int fd = create_dmabuf(SIZE + 2 * PAGE, &memory);

	require(!ibv_dereg_mr(end->mr));
	end->buffer = memory + OFFSET;
	end->mr = ibv_reg_dmabuf_mr(end->hca->pd, OFFSET, SIZE, (uintptr_t)end->buffer, fd,
				    FULL_ACCESS);
	require(end->mr && !close(fd));
	end->peer->remote.buffer = (uintptr_t)end->buffer;
	end->peer->remote.rkey = end->mr->rkey;
}

TEST(every_operation)
{
	struct pair pair;

	pair_open(&pair, OPTIONS(.size = SIZE));
	move_to_dmabuf(&pair.a);
	move_to_dmabuf(&pair.b);
	transfer_all_ways(&pair.a);
	*(uint64_t *)pair.b.buffer = 41;
	post_send(&pair.a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	expect_send(&pair.a);
	EXPECT_TRUE(*(uint64_t *)pair.a.buffer == 41 && *(uint64_t *)pair.b.buffer == 42);
}

TEST(wrong_registrations_are_refused)
{
	int fd = create_dmabuf(2 * PAGE, NULL);
	const struct {
		const char *name;
		uint64_t offset, length;
		int fd, error;
	} cases[] = {
		{ "closed", 0, PAGE, 1000, EBADF },
		{ "no dma-buf", 0, PAGE, STDOUT_FILENO, EINVAL },
		{ "empty", 0, 0, fd, EINVAL },
		{ "too long", PAGE, PAGE + 1, fd, EINVAL },
		{ "wraps", -PAGE, 2 * PAGE, fd, EINVAL },
	};

	for_each_case(cases)
		require(!ibv_reg_dmabuf_mr(shared_hca(0)->pd, row->offset, row->length, 0, row->fd,
					   0) && errno == row->error);
}

TEST(devx_rings_and_keys)
{
	struct scene *scene = scene_open(0);
	struct mlx5dv_devx_umem_in in = {
		.addr = (void *)PAGE, .size = SCENE_SIZE, .access = UMEM_ACCESS,
		.pgsz_bitmap = PAGE, .comp_mask = MLX5DV_UMEM_MASK_DMABUF,
		.dmabuf_fd = create_dmabuf(PAGE + SCENE_SIZE, &scene->memory),
	};
	struct object *umem = need(scene, UMEM);
	struct link link;

	ASSERT_EQ(0, mlx5dv_devx_umem_dereg(umem->umem));
	scene->memory += PAGE;
	umem->umem = mlx5dv_devx_umem_reg_ex(scene->hca->context, &in);
	ASSERT_NE(NULL, umem->umem);
	umem->number = umem->umem->umem_id;
	close(in.dmabuf_fd);

	link_open(&link, scene, QP);
	link_send(&link);
	link_receive(&link);
	scene_clear(scene);
}

TEST_HARNESS_MAIN
