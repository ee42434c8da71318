/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The reasons that the device gives for failures, read from a trace instance of our own.
 */
#ifndef SELFTESTS_REASON_H
#define SELFTESTS_REASON_H

#include <rdma/shca-abi.h>

#include "hca.h"

#define SYNDROME_LIMIT 0x300

/* Opening an HCA does this. */
void trace_start(void);
/* Trace more than reasons. @event is "system/name". */
void trace_enable(const char *event);
void trace_forget(void);
/* All that was traced since trace_forget() or begin_case(). */
const char *trace_text(void);
void trace_show(void);

/* NULL for a number that is no syndrome. */
const char *reason_name(enum shca_syndrome syndrome);
uint64_t reason_count(const struct hca *hca, enum shca_syndrome syndrome);
/* Returns the first such reason's sentence, which lasts until the next call. */
const char *expect_reason(const struct hca *hca, enum shca_syndrome syndrome);
/* The sentence must also be about that QP. */
const char *expect_qp_reason(const struct hca *hca, uint32_t qpn, enum shca_syndrome syndrome);

#endif
