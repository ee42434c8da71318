/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Attachments of QPs to multicast groups.
 */
#ifndef SHCA_MCG_H
#define SHCA_MCG_H

#include "hca/command.h"

extern const struct shca_class shca_mcg_class;

shca_handler_fn shca_attach_to_mcg;

#endif /* SHCA_MCG_H */
