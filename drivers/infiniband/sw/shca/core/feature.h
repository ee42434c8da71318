/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The features that the "mask" module parameter can disable.
 */
#ifndef SHCA_FEATURE_H
#define SHCA_FEATURE_H

#include "core/command.h"

enum shca_feature {
	/* Stands for everything that cannot be masked. */
	SHCA_FEATURE_BASIC,
	SHCA_FEATURE_APM,
	SHCA_FEATURE_ATOMICS,
	SHCA_FEATURE_DC,
	SHCA_FEATURE_DEVX,
	SHCA_FEATURE_DRAIN_SIGERR,
	SHCA_FEATURE_SIGNATURES,
	SHCA_FEATURE_TAG_MATCHING,
	SHCA_FEATURE_XRC,
	SHCA_NUM_FEATURES
};

extern unsigned long shca_masked_features;

int shca_mask_features(const char *names);
enum shca_syndrome shca_require(struct shca_command *cmd, enum shca_feature feature);

static inline bool shca_has(const struct shca_hca *hca, enum shca_feature feature)
{
	return !(hca->missing_features & BIT(feature));
}

#endif /* SHCA_FEATURE_H */
