/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Whether an adapter has a feature.
 */
#ifndef SHCA_FEATURE_H
#define SHCA_FEATURE_H

#include "core/command.h"

extern unsigned long shca_masked_features;

int shca_mask_features(const char *names);
enum shca_syndrome shca_require(struct shca_command *cmd, enum shca_feature feature);

static inline bool shca_has(const struct shca_hca *hca, enum shca_feature feature)
{
	return !(hca->missing_features & BIT(feature));
}

#endif /* SHCA_FEATURE_H */
