/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * The native uverbs methods. The driver id is that of mlx5, so make sure that a
 * device is shca before calling one. Their structures are in shca-abi.h.
 */
#ifndef SHCA_USER_IOCTL_CMDS_H
#define SHCA_USER_IOCTL_CMDS_H

#include <rdma/ib_user_ioctl_cmds.h>

/* uverbs has room for 12 objects of a driver, and mlx5 counts from the first. */
enum shca_objects {
	SHCA_OBJECT_NATIVE = (1U << UVERBS_ID_NS_SHIFT) + 11,
};

/**
 * enum shca_methods - each with its request, and its response if it has one
 * @SHCA_METHOD_NEGOTIATE: shca_negotiate_req, shca_negotiate_resp. It comes first.
 * @SHCA_METHOD_WATCH: shca_watch_req, shca_watch_resp; for a CQ, its handle
 * @SHCA_METHOD_SET_QP_FLAGS: shca_qp_flags_req
 * @SHCA_METHOD_STEP: shca_step_req
 * @SHCA_METHOD_FLUSH: shca_flush_req
 * @SHCA_METHOD_SET_MEMORY_TYPE: shca_memory_req, and the region's handle
 * @SHCA_METHOD_POST_MORTEM: shca_plain_req, shca_post_mortem
 */
enum shca_methods {
	SHCA_METHOD_NEGOTIATE = 1U << UVERBS_ID_NS_SHIFT,
	SHCA_METHOD_WATCH,
	SHCA_METHOD_SET_QP_FLAGS,
	SHCA_METHOD_STEP,
	SHCA_METHOD_FLUSH,
	SHCA_METHOD_SET_MEMORY_TYPE,
	SHCA_METHOD_POST_MORTEM,
};

enum shca_attrs {
	SHCA_ATTR_REQUEST = 1U << UVERBS_ID_NS_SHIFT,
	SHCA_ATTR_RESPONSE,
	SHCA_ATTR_HANDLE,
};

#endif /* SHCA_USER_IOCTL_CMDS_H */
