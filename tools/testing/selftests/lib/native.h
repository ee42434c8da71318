/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Wrappers around libshca and shcactl, for steps that must succeed.
 */
#ifndef SELFTESTS_NATIVE_H
#define SELFTESTS_NATIVE_H

#include <shca.h>

#include "work.h"

/* Runs a shell command and returns its output, which is valid until the next call. */
__printf(1, 2) const char *run(const char *format, ...);
/* Reloads the module in its current doorbell mode, with further @parameters. */
void reload_module(const char *parameters);

/* Adds a fault rule that matches only the endpoint's QP. */
void strike_qp(const struct endpoint *end, const char *rule);
/* Returns how often the oldest fault rule has fired. */
unsigned long rule_hits(void);

void set_flags(struct endpoint *end, uint32_t flags, uint32_t delay_us);
const struct shca_descriptor *watch(struct endpoint *end, enum shca_descriptor_kind kind);

#endif
