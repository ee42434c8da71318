/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Knowing that the device has finished, so that a test can check what it has not done.
 */
#ifndef SELFTESTS_SETTLE_H
#define SELFTESTS_SETTLE_H

/*
 * Returns when the device has done all that it can do now, and all that its timers of
 * the next 30 ms start. That takes as long as the machine needs. Every other thread in
 * the guest must go to sleep, so a stream has to end first.
 */
void settle(void);

#endif
