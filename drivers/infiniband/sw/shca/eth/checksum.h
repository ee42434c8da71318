/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The lengths and checksums in the IP, TCP and UDP headers of a frame.
 */
#ifndef SHCA_CHECKSUM_H
#define SHCA_CHECKSUM_H

#include "eth/frame.h"

void shca_set_lengths(u8 *bytes, u32 length, struct shca_headers *headers);
void shca_set_l3_checksum(u8 *bytes, const struct shca_headers *headers);
void shca_set_l4_checksum(u8 *bytes, const struct shca_headers *headers);
bool shca_l3_is_ok(const u8 *bytes, const struct shca_headers *headers);
bool shca_l4_is_ok(const u8 *bytes, const struct shca_headers *headers);
u16 shca_l4_sum(const u8 *bytes, const struct shca_headers *headers);
u8 *shca_l4_checksum_at(const u8 *bytes, const struct shca_headers *headers);

#endif /* SHCA_CHECKSUM_H */
