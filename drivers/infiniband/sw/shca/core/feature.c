// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Masking features by name, so that user programs can test their fallback paths.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "core/feature.h"

unsigned long shca_masked_features __ro_after_init;

static const char * const feature_names[SHCA_NUM_FEATURES] = {
	[SHCA_FEATURE_APM]			= "apm",
	[SHCA_FEATURE_ATOMICS]			= "atomics",
	[SHCA_FEATURE_CQE_COMPRESSION]		= "cqe_compression",
	[SHCA_FEATURE_CQE_PADDING]		= "cqe_padding",
	[SHCA_FEATURE_DC]			= "dc",
	[SHCA_FEATURE_DCI_STREAMS]		= "dci_streams",
	[SHCA_FEATURE_DEVICE_CLOCK]		= "device_clock",
	[SHCA_FEATURE_DEVICE_MEMORY]		= "device_memory",
	[SHCA_FEATURE_DEVICE_MEMORY_OPS]	= "device_memory_ops",
	[SHCA_FEATURE_DEVX]			= "devx",
	[SHCA_FEATURE_DEVX_ODP]			= "devx_odp",
	[SHCA_FEATURE_DMABUF]			= "dmabuf",
	[SHCA_FEATURE_DMA_COPY]			= "dma_copy",
	[SHCA_FEATURE_DRAIN_SIGERR]		= "drain_sigerr",
	[SHCA_FEATURE_IMPLICIT_ODP]		= "implicit_odp",
	[SHCA_FEATURE_ODP]			= "odp",
	[SHCA_FEATURE_OUT_OF_ORDER]		= "out_of_order",
	[SHCA_FEATURE_PACKET_PACING]		= "packet_pacing",
	[SHCA_FEATURE_RAW_ETHERNET]		= "raw_ethernet",
	[SHCA_FEATURE_RECORDLESS_DOORBELLS]	= "recordless_doorbells",
	[SHCA_FEATURE_SIGNATURES]		= "signatures",
	[SHCA_FEATURE_TAG_MATCHING]		= "tag_matching",
	[SHCA_FEATURE_UDP_SPORT]		= "udp_sport",
	[SHCA_FEATURE_XRC]			= "xrc",
};

/* Masking a feature also masks the features that build on it. */
static const unsigned long dependents[SHCA_NUM_FEATURES] __initconst = {
	[SHCA_FEATURE_DC]		= BIT(SHCA_FEATURE_DCI_STREAMS),
	[SHCA_FEATURE_DEVICE_MEMORY]	= BIT(SHCA_FEATURE_DEVICE_MEMORY_OPS),
	[SHCA_FEATURE_ODP]		= BIT(SHCA_FEATURE_DEVX_ODP) |
					  BIT(SHCA_FEATURE_IMPLICIT_ODP),
	[SHCA_FEATURE_RAW_ETHERNET]	= BIT(SHCA_FEATURE_PACKET_PACING),
	[SHCA_FEATURE_SIGNATURES]	= BIT(SHCA_FEATURE_DRAIN_SIGERR),
};

static int __init mask_feature(const char *name, int length)
{
	unsigned int i, used = 0;
	char known[512];

	for (i = SHCA_FEATURE_BASIC + 1; i < SHCA_NUM_FEATURES; i++) {
		if (!strncasecmp(name, feature_names[i], length) && !feature_names[i][length]) {
			shca_masked_features |= BIT(i) | dependents[i];
			return 0;
		}
		used += scnprintf(known + used, sizeof(known) - used, " %s", feature_names[i]);
	}
	pr_err("mask: \"%.*s\" is not one of:%s\n", length, name, known);
	return -EINVAL;
}

/* Masks the features in the comma-separated list @names on all adapters. */
int __init shca_mask_features(const char *names)
{
	while (*names) {
		int length = strcspn(names, ",");

		if (mask_feature(names, length))
			return -EINVAL;
		names += length + !!names[length];
	}
	return 0;
}

/* Refuses the command if the adapter lacks @feature. */
enum shca_syndrome shca_require(struct shca_command *cmd, enum shca_feature feature)
{
	if (shca_has(cmd->hca, feature))
		return 0;
	if (cmd->hca->model->missing_features & BIT(feature))
		return shca_refuse(cmd, UNSUPPORTED, "the feature %s needs a later model than %s",
				   feature_names[feature], cmd->hca->model->name);
	return shca_refuse(cmd, UNSUPPORTED, "the feature %s is %s", feature_names[feature],
			   shca_masked_features & BIT(feature) ? "masked" : "not on this link");
}
