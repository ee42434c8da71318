/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Tag-matching SRQs.
 */
#ifndef SELFTESTS_TAGS_H
#define SELFTESTS_TAGS_H

#include "hca.h"

#define MAX_LIST_OPERATIONS 64

/* On a CQ of its own, which is left in @cq. Returns NULL with errno set if it is refused. */
struct ibv_srq *try_create_tag_srq(struct hca *hca, uint32_t tags, struct ibv_cq_ex **cq);

#endif
