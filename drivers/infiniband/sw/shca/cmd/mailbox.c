// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The single entry point for commands, which also converts a command's status to an errno.
 */
#include <rdma/shca-abi.h>

#include "cmd/cmd.h"

static int to_errno(u8 status, u32 syndrome)
{
	/*
	 * Hardware has no status for "unsupported", but user programs need EOPNOTSUPP to skip a
	 * feature or to fall back.
	 */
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
		return -EINVAL;
	}
}

/*
 * A DEVX caller expects EREMOTEIO, and then reads the status and syndrome from the output mailbox.
 * It gets an ordinary errno only if the call itself was invalid or the command is unsupported.
 */
static int to_user_errno(u8 status, u32 syndrome)
{
	switch (syndrome) {
	case SHCA_SYND_CMD_OPCODE:
	case SHCA_SYND_CMD_METHOD:
	case SHCA_SYND_CMD_HANDLE:
	case SHCA_SYND_CMD_UNSUPPORTED:
		return to_errno(status, syndrome);
	default:
		return -EREMOTEIO;
	}
}

/**
 * shca_cmd_exec() - execute a command synchronously
 * @by: the adapter, and the context whose uid is written into the command
 * @user: details of the DEVX call, or NULL if the provider issues the command itself
 * @in: the input mailbox, in kernel memory
 * @in_len: the length of @in, at least the size of a command header
 * @out: receives the reply
 * @out_len: the length of @out, at least the size of a reply header
 *
 * Return: 0 or a negative errno. On failure, the device has already reported the reason.
 */
int shca_cmd_exec(struct shca_issuer by, struct shca_devx_call *user, void *in, size_t in_len,
		  void *out, size_t out_len)
{
	u32 syndrome;
	u8 status;

	might_sleep();

	MLX5_SET(shca_in, in, uid, by.uid);
	shca_hca_execute(by.hca, user, in, in_len, out, out_len);

	status = MLX5_GET(shca_out, out, status);
	syndrome = MLX5_GET(shca_out, out, syndrome);
	if (likely(!syndrome))
		return 0;
	return user ? to_user_errno(status, syndrome) : to_errno(status, syndrome);
}
