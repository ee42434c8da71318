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
	case MLX5_CMD_STAT_RES_BUSY:
		return -EBUSY;
	case MLX5_CMD_STAT_NO_RES_ERR:
		return -EAGAIN;
	case MLX5_CMD_STAT_INT_ERR:
	case MLX5_CMD_STAT_BAD_SYS_STATE_ERR:
	case MLX5_CMD_STAT_BAD_INP_LEN_ERR:
	case MLX5_CMD_STAT_BAD_OUTP_LEN_ERR:
		return -EIO;
	default:
		return syndrome == SHCA_SYND_CMD_BUSY ? -EBUSY : -EINVAL;
	}
}

/* User space expects to read a refusal from the mailbox, unless the call was at fault. */
static int to_user_errno(u8 status, u32 syndrome)
{
	switch (syndrome) {
	case SHCA_SYND_CMD_OPCODE:
	case SHCA_SYND_CMD_METHOD:
	case SHCA_SYND_CMD_HANDLE:
	case SHCA_SYND_CMD_UNSUPPORTED:
	case SHCA_SYND_NONE:
		return to_errno(status, syndrome);
	default:
		return -EREMOTEIO;
	}
}

/**
 * shca_cmd_exec() - run a command, and wait for it
 * @by: the adapter, and the context whose uid is stamped on the command
 * @user: how user space issued it, or NULL if it is the provider's own
 * @in: its mailbox, in kernel memory
 * @in_len: the length of that, at least a header's
 * @out: receives the reply
 * @out_len: the length of that, likewise
 *
 * Return: 0 or a negative errno. The device has already traced the reason.
 */
int shca_cmd_exec(struct shca_issuer by, struct shca_user *user, void *in, size_t in_len,
		  void *out, size_t out_len)
{
	u32 syndrome;
	u8 status;

	might_sleep();

	if (user)
		user->claimed_uid = MLX5_GET(shca_in, in, uid);
	MLX5_SET(shca_in, in, uid, by.uid);
	shca_hca_execute(by.hca, user, in, in_len, out, out_len);

	status = MLX5_GET(shca_out, out, status);
	syndrome = MLX5_GET(shca_out, out, syndrome);
	return user ? to_user_errno(status, syndrome) : to_errno(status, syndrome);
}
