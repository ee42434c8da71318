/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The flow actions that change a frame: header modification, encapsulation and decapsulation.
 */
#ifndef SHCA_REWRITE_H
#define SHCA_REWRITE_H

#include "core/object.h"
#include "eth/frame.h"

/* Steering reads these two objects under RCU, so they do not rely on their copy of the command. */
struct shca_reformat {
	struct shca_obj obj;
	u8 type;
	u8 size;
	u8 data[SHCA_MAX_REFORMAT_SIZE];
};

struct shca_modify_header {
	struct shca_obj obj;
	u8 table_type;
	u8 count;
	u32 actions[SHCA_MAX_HEADER_ACTIONS][MLX5_ST_SZ_DW(set_action_in)];
};

u8 shca_header_field_width(u16 field);
void shca_modify_header(struct shca_frame *frame, const struct shca_modify_header *modify);
bool shca_decapsulate(struct shca_frame *frame);
bool shca_reformat(struct shca_frame *frame, const struct shca_reformat *reformat);

#endif /* SHCA_REWRITE_H */
