/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * shca's own uverbs methods, whose structures are in shca-abi.h. shca uses the driver ID of mlx5,
 * so check that the device's board_id is SHCA_SOFTWARE before calling a method.
 */
#ifndef SHCA_USER_IOCTL_CMDS_H
#define SHCA_USER_IOCTL_CMDS_H

#include <rdma/ib_user_ioctl_cmds.h>

/*
 * uverbs allows 12 object IDs per driver, and 8 methods per object. mlx5 uses the IDs from the
 * first up, so take the last ones.
 */
enum shca_objects {
	SHCA_OBJECT_CHECK = (1U << UVERBS_ID_NS_SHIFT) + 10,
	SHCA_OBJECT_NATIVE = (1U << UVERBS_ID_NS_SHIFT) + 11,
};

/**
 * enum shca_methods - the methods of SHCA_OBJECT_NATIVE
 * @SHCA_METHOD_NEGOTIATE: Agrees on an ABI version, which a context must do before it calls any
 *	other method. Takes a shca_negotiate_req and returns a shca_negotiate_resp.
 * @SHCA_METHOD_WATCH: Creates or refreshes the descriptors of a QP or CQ. Takes a shca_watch_req,
 *	plus the handle for a CQ, and returns a shca_watch_resp.
 * @SHCA_METHOD_SET_QP_FLAGS: Replaces a QP's flags and delay. Takes a shca_qp_flags_req.
 * @SHCA_METHOD_STEP: Lets a QP with SHCA_QP_STEPPED run more WRs. Takes a shca_step_req.
 * @SHCA_METHOD_FLUSH: Flushes a QP's send queue or receive queue. Takes a shca_flush_req.
 * @SHCA_METHOD_SET_MEMORY_TYPE: Changes an MR's type. Takes a shca_memory_req and the MR's handle.
 * @SHCA_METHOD_POST_MORTEM: Removes the context's oldest post-mortem, or fails with ENOENT if
 *	there is none. Takes a shca_plain_req and returns a shca_post_mortem.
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

/**
 * enum shca_check_methods - the methods of SHCA_OBJECT_CHECK
 * @SHCA_METHOD_SET_CALLER: Names the code that posts to a QP. Takes a shca_caller_req, and has no
 *	effect outside a check. Since ABI 1.1.
 * @SHCA_METHOD_REPORT: Records a reason. Takes a shca_report_req, and has no effect outside a
 *	check. Since ABI 1.1.
 */
enum shca_check_methods {
	SHCA_METHOD_SET_CALLER = 1U << UVERBS_ID_NS_SHIFT,
	SHCA_METHOD_REPORT,
};

enum shca_attrs {
	SHCA_ATTR_REQUEST = 1U << UVERBS_ID_NS_SHIFT,
	SHCA_ATTR_RESPONSE,
	SHCA_ATTR_HANDLE,
};

#endif /* SHCA_USER_IOCTL_CMDS_H */
