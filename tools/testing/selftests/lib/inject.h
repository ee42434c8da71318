/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Failing the kernel's nth allocation or user copy for this thread. It needs fault injection.
 */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

#include "base.h"

/* Sets a file of debugfs for each kind of failure. */
void set_injection(const char *knob, const char *value);

void inject_at(int step);
/* Returns whether the kernel got as far as that step. Leaves errno as it was. */
bool stop_injecting(void);

#endif
