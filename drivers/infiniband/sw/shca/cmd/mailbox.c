// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The one way into the device, and the one place where its refusals become errnos.
 */
#include <rdma/shca-abi.h>

#include "cmd/cmd.h"

static int to_errno(u8 status, u32 syndrome)
{
	/* Hardware has no status for this, and programs skip or fall back on it. */
	if (syndrome == SHCA_SYND_CMD_UNSUPPORTED)
		return -EOPNOTSUPP;

	switch (status) {
	case MLX5_CMD_STAT_OK:
		return 0;
	case MLX5_CMD_STAT_LIM_ERR:
		return -ENOMEM;
	case MLX5_CMD_STAT_BAD_INP_LEN_ERR:
	case MLX5_CMD_STAT_BAD_OUTP_LEN_ERR:
		return -EIO;
	default:
		return syndrome == SHCA_SYND_CMD_BUSY ? -EBUSY : -EINVAL;
	}
}

/**
 * shca_cmd_exec() - run a command, and wait for it
 * @by: the adapter, and the context whose uid is stamped on the command
 * @opcode: the command
 * @in: its mailbox, in kernel memory
 * @in_len: the length of that
 * @out: receives the reply
 * @out_len: the length of that
 *
 * Return: 0 or a negative errno. The device has already traced the reason.
 */
int shca_cmd_exec(struct shca_issuer by, u16 opcode, void *in, size_t in_len,
		  void *out, size_t out_len)
{
	might_sleep();

	MLX5_SET(shca_in, in, opcode, opcode);
	MLX5_SET(shca_in, in, uid, by.uid);
	shca_hca_execute(by.hca, in, in_len, out, out_len);
	return to_errno(MLX5_GET(shca_out, out, status), MLX5_GET(shca_out, out, syndrome));
}
