/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Helpers that read the device's reasons for failures from a private trace instance.
 */
#ifndef SELFTESTS_REASON_H
#define SELFTESTS_REASON_H

#include <rdma/shca-abi.h>

#include "hca.h"

#define SYNDROME_LIMIT 0x400

/* Starts tracing reasons. Opening an HCA calls this function. */
void trace_start(void);
/* Enables another trace event. @event has the form "system/name". */
void trace_enable(const char *event);
void trace_forget(void);
/* Returns everything that was traced since the last trace_forget() or begin_case(). */
const char *trace_text(void);
void trace_show(void);

/* Returns the name of @syndrome, or NULL if no such syndrome exists. */
const char *reason_name(enum shca_syndrome syndrome);
uint64_t reason_count(const struct hca *hca, enum shca_syndrome syndrome);
/*
 * Waits for a reason with @syndrome. Returns the text of the first such reason, which is valid
 * until the next call.
 */
const char *expect_reason(const struct hca *hca, enum shca_syndrome syndrome);
/* Like expect_reason(), but the reason must also be about the QP @qpn. */
const char *expect_qp_reason(const struct hca *hca, uint32_t qpn, enum shca_syndrome syndrome);
bool has_qp_reason(const struct hca *hca, uint32_t qpn, enum shca_syndrome syndrome);
/*
 * Checks the syndrome of the completion @wc by waiting for a reason about its QP. Each reason can
 * be claimed only once, so the reason of an earlier completion cannot stand in for this one. A
 * success and a flush have no reason in the trace.
 */
void claim_reason(const struct hca *hca, const struct ibv_wc *wc, enum shca_syndrome syndrome);

#endif
