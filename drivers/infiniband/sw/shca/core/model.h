/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The cards that an adapter can imitate, and the widths and speeds of links.
 */
#ifndef SHCA_MODEL_H
#define SHCA_MODEL_H

#include <linux/types.h>

#define SHCA_MODEL_NAMES	"cx5, cx6, cx7 or cx8"
#define SHCA_USUAL_LANES	4

/* The speed of one lane. BIT() of each value is its enum ib_port_speed. */
enum shca_speed {
	SHCA_SDR,
	SHCA_DDR,
	SHCA_QDR,
	SHCA_FDR10,
	SHCA_FDR,
	SHCA_EDR,
	SHCA_HDR,
	SHCA_NDR,
	SHCA_XDR,
	SHCA_NUM_SPEEDS
};

/* The features that the module parameter "mask" can disable, or that a model can lack */
enum shca_feature {
	/* Stands for everything that cannot be masked. */
	SHCA_FEATURE_BASIC,
	SHCA_FEATURE_APM,
	SHCA_FEATURE_ATOMICS,
	SHCA_FEATURE_CQE_COMPRESSION,
	SHCA_FEATURE_CQE_PADDING,
	SHCA_FEATURE_DC,
	SHCA_FEATURE_DCI_STREAMS,
	SHCA_FEATURE_DEVICE_CLOCK,
	SHCA_FEATURE_DEVICE_MEMORY,
	SHCA_FEATURE_DEVICE_MEMORY_OPS,
	SHCA_FEATURE_DEVX,
	SHCA_FEATURE_DEVX_ODP,
	SHCA_FEATURE_DMABUF,
	SHCA_FEATURE_DMA_COPY,
	SHCA_FEATURE_DRAIN_SIGERR,
	SHCA_FEATURE_IMPLICIT_ODP,
	SHCA_FEATURE_ODP,
	SHCA_FEATURE_OUT_OF_ORDER,
	SHCA_FEATURE_PACKET_PACING,
	SHCA_FEATURE_RAW_ETHERNET,
	SHCA_FEATURE_RECORDLESS_DOORBELLS,
	SHCA_FEATURE_SIGNATURES,
	SHCA_FEATURE_TAG_MATCHING,
	SHCA_FEATURE_UDP_SPORT,
	SHCA_FEATURE_XRC,
	SHCA_NUM_FEATURES
};

/**
 * struct shca_model - a card
 * @name: the name by which users choose it
 * @device_id: the PCI device ID, which is also the vendor_part_id
 * @subsystem_id: the PCI subsystem ID of the card with one port
 * @firmware: the major, minor and subminor number of the firmware version
 * @speed: the highest enum shca_speed
 * @pcie_generation: the generation of the card's PCI Express link
 * @log_max_qp: log2 of the maximum number of QPs
 * @missing_features: a bit for each enum shca_feature that the card does not have
 */
struct shca_model {
	const char *name;
	u16 device_id;
	u16 subsystem_id;
	u16 firmware[3];
	u8 speed;
	u8 pcie_generation;
	u8 log_max_qp;
	unsigned long missing_features;
};

extern const struct shca_model *shca_default_model;
extern const char * const shca_speed_names[SHCA_NUM_SPEEDS];

const struct shca_model *shca_find_model(const char *name);
u8 shca_widths_up_to(u8 lanes);
u8 shca_widest(u8 widths);
u64 shca_data_rate(u8 lanes, enum shca_speed speed);

#endif /* SHCA_MODEL_H */
