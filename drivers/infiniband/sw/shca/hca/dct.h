/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * DC targets, and the ranges of QP numbers that DC programs reserve.
 */
#ifndef SHCA_DCT_H
#define SHCA_DCT_H

#include "hca/command.h"

extern const struct shca_class shca_dct_class, shca_reserved_qpn_class;

shca_handler_fn shca_create_dct;
shca_handler_fn shca_reserve_qpns;

#endif /* SHCA_DCT_H */
