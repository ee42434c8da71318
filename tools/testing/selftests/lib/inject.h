/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Failing the kernel's nth allocation or user copy for this thread. It needs fault injection.
 */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

#include "base.h"

/* For every process, until the next of these: only what has such a caller can fail. */
void inject_anywhere(void);
void inject_under_modules(void);
/* With a short reach, since the core makes thousands more on an adapter's behalf */
void inject_under_driver(void);

void inject_at(int step);
/* Returns whether the kernel got as far as that step. Leaves errno as it was. */
bool stop_injecting(void);

#endif
