/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The ioctl() that calls a native method, for libshca and for the library that a check preloads.
 */
#ifndef SHCA_INVOKE_H
#define SHCA_INVOKE_H

#include <errno.h>
#include <sys/ioctl.h>

#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "shca.h"

#define MAX_ATTRS	3

static inline void add_attr(struct ib_uverbs_ioctl_hdr *header, uint16_t id, uint64_t data,
			    size_t size)
{
	header->attrs[header->num_attrs++] = (struct ib_uverbs_attr) {
		.attr_id = id,
		.len = size,
		.flags = UVERBS_ATTR_F_MANDATORY,
		.data = data,
	};
	header->length += sizeof(*header->attrs);
}

/* Returns 0 or a negative errno. The caller must know that @context is on an shca device. */
static inline int invoke_on(struct ibv_context *context, enum shca_objects object, uint16_t method,
			    const void *request, size_t request_size, void *response,
			    size_t response_size, const uint32_t *handle)
{
	union {
		struct ib_uverbs_ioctl_hdr header;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) +
			  MAX_ATTRS * sizeof(struct ib_uverbs_attr)];
	} call = { .header = {
		.length = sizeof(call.header),
		.object_id = object,
		.method_id = method,
		.driver_id = RDMA_DRIVER_MLX5,
	} };

	if (request_size > UINT16_MAX || response_size > UINT16_MAX)
		return -EINVAL;

	add_attr(&call.header, SHCA_ATTR_REQUEST, (uintptr_t)request, request_size);
	if (response)
		add_attr(&call.header, SHCA_ATTR_RESPONSE, (uintptr_t)response, response_size);
	if (handle)
		add_attr(&call.header, SHCA_ATTR_HANDLE, *handle, 0);
	return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, &call) ? -errno : 0;
}

static inline int invoke(struct ibv_context *context, enum shca_methods method,
			 const void *request, size_t request_size, void *response,
			 size_t response_size, const uint32_t *handle)
{
	return invoke_on(context, SHCA_OBJECT_NATIVE, method, request, request_size, response,
			 response_size, handle);
}

#endif /* SHCA_INVOKE_H */
