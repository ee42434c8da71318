// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Hooks each context that is opened on an shca device, and talks to the module through it.
 */
#include <stdarg.h>
#include <sys/mman.h>

#include "board.h"
#include "preload.h"

WRAP(ibv_open_device, IBVERBS_1.1);
WRAP(ibv_import_device, IBVERBS_1.10);
WRAP(mlx5dv_open_device, MLX5_1.7);
WRAP(ibv_close_device, IBVERBS_1.1);

static void hook_context(struct ibv_context *ibcontext)
{
	const struct shca_negotiate_req req = { .version = SHCA_ABI_VERSION };
	struct verbs_context *verbs = verbs_get_ctx(ibcontext);
	struct shca_negotiate_resp abi;
	struct context *context;

	/* If another preloaded library calls one wrapper from within another, the hooks are set. */
	context = find_context(ibcontext);
	if (context && ibcontext->ops.post_send != context->real.context.ops.post_send)
		return;
	/* An earlier context at this address may have been closed without a wrapper seeing it. */
	if (context)
		free_records(ibcontext);

	/* query_port is the newest member that is hooked. */
	if (!is_shca_at(ibcontext->device->ibdev_path) ||
	    !verbs_get_ctx_op(ibcontext, query_port) ||
	    invoke(ibcontext, SHCA_METHOD_NEGOTIATE, &req, sizeof(req), &abi, sizeof(abi), NULL))
		return;

	lock_records();
	context = new_record(CONTEXT_RECORD, ibcontext, ibcontext, sizeof(*context));
	unlock_records();
	if (!context)
		return;

	context->abi = abi;
	context->real.context.ops = ibcontext->ops;
	hook_posts(verbs);
	hook_queues(verbs, &context->real);
	hook_refusals(verbs, &context->real);
}

static struct ibv_context *opened(struct ibv_context *context)
{
	int saved_errno = errno;

	if (context)
		hook_context(context);
	errno = saved_errno;
	return context;
}

struct ibv_context *wrap_ibv_open_device(struct ibv_device *device)
{
	return opened(REAL(ibv_open_device)(device));
}

struct ibv_context *wrap_ibv_import_device(int cmd_fd)
{
	return opened(REAL(ibv_import_device)(cmd_fd));
}

struct ibv_context *wrap_mlx5dv_open_device(struct ibv_device *device,
					    struct mlx5dv_context_attr *attr)
{
	return opened(REAL(mlx5dv_open_device)(device, attr));
}

/* Forget the context first, because another thread can reuse its address as soon as it is freed. */
int wrap_ibv_close_device(struct ibv_context *ibcontext)
{
	const struct context *context = find_context(ibcontext);

	if (context) {
		ibcontext->ops = context->real.context.ops;
		free_records(ibcontext);
	}
	return REAL(ibv_close_device)(ibcontext);
}

void report(const struct call *call, enum shca_syndrome syndrome, const char *format, ...)
{
	struct shca_report_req req = {
		.caller = call->caller,
		.qpn = call->qpn,
		.syndrome = syndrome,
	};
	int saved_errno = errno, length;
	va_list args;

	length = snprintf(req.sentence, sizeof(req.sentence), "%s: ", call->verb);
	va_start(args, format);
	vsnprintf(req.sentence + length, sizeof(req.sentence) - length, format, args);
	va_end(args);
	invoke_on(call->context, SHCA_OBJECT_CHECK, SHCA_METHOD_REPORT, &req, sizeof(req),
		  NULL, 0, NULL);
	errno = saved_errno;
}

void set_caller(const struct call *call)
{
	const struct shca_caller_req req = { .caller = call->caller, .qpn = call->qpn };
	int saved_errno = errno;

	invoke_on(call->context, SHCA_OBJECT_CHECK, SHCA_METHOD_SET_CALLER, &req, sizeof(req),
		  NULL, 0, NULL);
	errno = saved_errno;
}

/*
 * Returns the consumer index of a QP's send queue, or -1. The module answers under the QP's lock,
 * so the index is past every datagram that a peer can have seen.
 */
int read_send_consumer(struct ibv_context *ibcontext, uint32_t qpn)
{
	const struct context *context = find_context(ibcontext);
	const struct shca_watch_req req = { .qpn = qpn };
	const struct shca_descriptor *descriptor;
	int saved_errno = errno, consumer = -1;
	struct shca_watch_resp resp;
	void *block = MAP_FAILED;

	if (context &&
	    !invoke(ibcontext, SHCA_METHOD_WATCH, &req, sizeof(req), &resp, sizeof(resp), NULL))
		block = mmap64(NULL, context->abi.block_size, PROT_READ, MAP_SHARED,
			       ibcontext->cmd_fd,
			       shca_mmap_encode(SHCA_MMAP_DESCRIPTORS + SHCA_DESCRIPTOR_SQ,
						resp.block));
	if (block != MAP_FAILED) {
		descriptor = block + resp.entry * context->abi.stride[SHCA_DESCRIPTOR_SQ];
		if (descriptor->number == qpn)
			consumer = descriptor->consumer;
		munmap(block, context->abi.block_size);
	}
	errno = saved_errno;
	return consumer;
}
