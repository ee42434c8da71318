// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program for libibverbs 1.0, whose structures differ from those that the wrappers know. It asks
 * for a CQ without entries, and then for a valid one. It looks into no structure, so it can use
 * today's header.
 */
#include <infiniband/verbs.h>

#define USE_OLD(name)	asm(".symver " #name ", " #name "@IBVERBS_1.0")

USE_OLD(ibv_get_device_list);
USE_OLD(ibv_open_device);
USE_OLD(ibv_close_device);
USE_OLD(ibv_create_cq);
USE_OLD(ibv_destroy_cq);

int main(void)
{
	int count;
	struct ibv_context *context = ibv_open_device(*ibv_get_device_list(&count));

	return ibv_create_cq(context, 0, NULL, NULL, 0) ||
	       ibv_destroy_cq(ibv_create_cq(context, 1, NULL, NULL, 0)) ||
	       ibv_close_device(context);
}
