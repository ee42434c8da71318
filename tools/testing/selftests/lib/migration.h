/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Alternate paths, and changing the cables that paths cross.
 */
#ifndef SELFTESTS_MIGRATION_H
#define SELFTESTS_MIGRATION_H

#include "endpoint.h"

/* Puts an alternate path in the endpoint's attributes, with the timeout that those have now. */
void aim_alternate(struct endpoint *end, uint8_t port, uint16_t dlid, uint8_t sl);
/* Gives that path to the QP, which is in RTS, and sets its migration state. */
void load_alternate(struct endpoint *end, enum ibv_mig_state state);
void expect_migration_state(struct endpoint *end, enum ibv_mig_state state);
/* Runs "shcactl link" with @arguments. */
void change_cables(const char *arguments);

#endif
