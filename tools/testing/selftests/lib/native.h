/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * libshca and shcactl, for steps that must succeed.
 */
#ifndef SELFTESTS_NATIVE_H
#define SELFTESTS_NATIVE_H

#include <shca.h>

#include "work.h"

/* Returns what the shell command has printed, which lasts until the next call. */
__printf(1, 2) const char *run(const char *format, ...);
/* In the same doorbell mode, and with that value of the parameter "mask" */
void reload_module(const char *mask);

/* Adds a fault rule for that QP. */
void strike_qp(const struct endpoint *end, const char *rule);
/* Of the oldest rule */
unsigned long rule_hits(void);

void set_flags(struct endpoint *end, uint32_t flags, uint32_t delay_us);
const struct shca_descriptor *watch(struct endpoint *end, enum shca_descriptor_kind kind);

#endif
