// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * libshca: calls the native methods by ioctl() on the file descriptor that libibverbs opened.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "board.h"
#include "invoke.h"

/* A real mlx5 device may one day use our uverbs object ID for something else, so never call one. */
static bool is_shca(const struct ibv_context *context)
{
	return is_shca_at(context->device->ibdev_path);
}

int shca_call(struct ibv_context *context, enum shca_methods method, const void *request,
	      size_t request_size, void *response, size_t response_size, const uint32_t *handle)
{
	if (!is_shca(context))
		return -ENODEV;
	return invoke(context, method, request, request_size, response, response_size, handle);
}

int shca_negotiate(struct ibv_context *context, struct shca_negotiate_resp *agreed)
{
	const struct shca_negotiate_req req = { .version = SHCA_ABI_VERSION };

	return shca_call(context, SHCA_METHOD_NEGOTIATE, &req, sizeof(req), agreed, sizeof(*agreed),
			 NULL);
}

/* Negotiates the ABI version, then calls a method that has no response. */
static int tell(struct ibv_context *context, enum shca_methods method, const void *request,
		size_t size, const uint32_t *handle)
{
	struct shca_negotiate_resp agreed;

	return shca_negotiate(context, &agreed) ?:
	       invoke(context, method, request, size, NULL, 0, handle);
}

int shca_set_qp_flags(struct ibv_qp *qp, uint32_t flags, uint32_t delay_us)
{
	const struct shca_qp_flags_req req = {
		.qpn = qp->qp_num,
		.flags = flags,
		.delay_us = delay_us,
	};

	return tell(qp->context, SHCA_METHOD_SET_QP_FLAGS, &req, sizeof(req), NULL);
}

int shca_step(struct ibv_qp *qp, uint32_t count)
{
	const struct shca_step_req req = { .qpn = qp->qp_num, .count = count };

	return tell(qp->context, SHCA_METHOD_STEP, &req, sizeof(req), NULL);
}

int shca_flush(struct ibv_qp *qp, enum shca_queue queue)
{
	const struct shca_flush_req req = { .qpn = qp->qp_num, .queue = queue };

	return tell(qp->context, SHCA_METHOD_FLUSH, &req, sizeof(req), NULL);
}

int shca_set_memory_type(struct ibv_mr *mr, enum shca_memory_type type, uint64_t map_length,
			 uint64_t physical_length)
{
	const struct shca_memory_req req = {
		.map_length = map_length,
		.physical_length = physical_length,
		.type = type,
	};

	return tell(mr->context, SHCA_METHOD_SET_MEMORY_TYPE, &req, sizeof(req), &mr->handle);
}

int shca_read_post_mortem(struct ibv_context *context, struct shca_post_mortem *record)
{
	const struct shca_plain_req req = {};
	struct shca_negotiate_resp agreed;

	return shca_negotiate(context, &agreed) ?:
	       invoke(context, SHCA_METHOD_POST_MORTEM, &req, sizeof(req), record, sizeof(*record),
		      NULL);
}

static int watch_queue(struct ibv_context *context, enum shca_descriptor_kind kind, uint32_t qpn,
		       const uint32_t *handle, struct shca_watch *watch)
{
	const struct shca_watch_req req = { .qpn = qpn };
	struct shca_negotiate_resp agreed;
	struct shca_watch_resp resp;
	void *block;
	int err;

	/* The command field of our mmap offsets lies above bit 31, so off_t must have 64 bits. */
	if (sizeof(off_t) < sizeof(uint64_t))
		return -EOVERFLOW;

	err = shca_negotiate(context, &agreed) ?:
	      invoke(context, SHCA_METHOD_WATCH, &req, sizeof(req), &resp, sizeof(resp), handle);
	if (err)
		return err;

	block = mmap(NULL, agreed.block_size, PROT_READ, MAP_SHARED, context->cmd_fd,
		     shca_mmap_encode(SHCA_MMAP_DESCRIPTORS + kind, resp.block));
	if (block == MAP_FAILED)
		return -errno;

	*watch = (struct shca_watch) {
		.descriptor = block + resp.entry * agreed.stride[kind],
		.block = block,
		.block_size = agreed.block_size,
	};
	return 0;
}

int shca_watch_qp(struct ibv_qp *qp, enum shca_descriptor_kind kind, struct shca_watch *watch)
{
	if (kind > SHCA_DESCRIPTOR_RQ)
		return -EINVAL;
	return watch_queue(qp->context, kind, qp->qp_num, NULL, watch);
}

int shca_watch_cq(struct ibv_cq *cq, struct shca_watch *watch)
{
	return watch_queue(cq->context, SHCA_DESCRIPTOR_CQ, 0, &cq->handle, watch);
}

void shca_unwatch(struct shca_watch *watch)
{
	munmap(watch->block, watch->block_size);
	*watch = (struct shca_watch) {};
}
