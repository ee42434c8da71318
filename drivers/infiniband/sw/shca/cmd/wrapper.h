/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the wrappers share.
 */
#ifndef SHCA_WRAPPER_H
#define SHCA_WRAPPER_H

#include "cmd/cmd.h"

#define MAILBOX(name, layout) u32 name[MLX5_ST_SZ_DW(layout)] __aligned(8) = {}

int shca_cmd_run(struct shca_issuer by, u16 opcode, void *in, size_t in_len, u32 *id);

#endif /* SHCA_WRAPPER_H */
