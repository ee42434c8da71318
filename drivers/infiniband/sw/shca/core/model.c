// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The tables of cards, widths and speeds.
 */
#include <linux/units.h>
#include <rdma/ib_verbs.h>

#include "core/model.h"

/* The features that each card has added to the card before it */
#define NEW_IN_CX7	(BIT(SHCA_FEATURE_DCI_STREAMS) | BIT(SHCA_FEATURE_DEVICE_MEMORY_OPS) | \
			 BIT(SHCA_FEATURE_DEVX_ODP) | BIT(SHCA_FEATURE_DMA_COPY) | \
			 BIT(SHCA_FEATURE_RECORDLESS_DOORBELLS))
#define NEW_IN_CX8	BIT(SHCA_FEATURE_OUT_OF_ORDER)

static const struct shca_model models[] = {
	{ "cx5", 0x1017, 0x0006, { 16, 35, 4030 }, SHCA_EDR, 3, .log_max_qp = 18,
	  .missing_features = NEW_IN_CX7 | NEW_IN_CX8 },
	{ "cx6", 0x101b, 0x0007, { 20, 39, 3560 }, SHCA_HDR, 4, .log_max_qp = 18,
	  .missing_features = NEW_IN_CX7 | NEW_IN_CX8 },
	{ "cx7", 0x1021, 0x0041, { 28, 43, 1014 }, SHCA_NDR, 5, .log_max_qp = 17,
	  .missing_features = NEW_IN_CX8 },
	{ "cx8", 0x1023, 0x0051, { 40, 44, 1036 }, SHCA_XDR, 6, .log_max_qp = 17 },
};

/* The model of an adapter for which none is named */
const struct shca_model *shca_default_model __ro_after_init;

const char * const shca_speed_names[SHCA_NUM_SPEEDS] = {
	"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR",
};

/* From the narrowest to the widest, which is not the order of their bits */
static const u8 all_widths[] = { IB_WIDTH_1X, IB_WIDTH_2X, IB_WIDTH_4X, IB_WIDTH_8X, IB_WIDTH_12X };

/* Returns the model that has @name, or NULL. */
const struct shca_model *shca_find_model(const char *name)
{
	const struct shca_model *model;

	for (model = models; model < models + ARRAY_SIZE(models); model++)
		if (!strcasecmp(name, model->name))
			return model;
	return NULL;
}

/* Returns the mask of each enum ib_port_width that has at most @lanes. */
u8 shca_widths_up_to(u8 lanes)
{
	unsigned int i;
	u8 widths = 0;

	for (i = 0; i < ARRAY_SIZE(all_widths); i++)
		if (ib_width_enum_to_int(all_widths[i]) <= lanes)
			widths |= all_widths[i];
	return widths;
}

/* Returns the widest enum ib_port_width in the mask @widths, or 0 if the mask is empty. */
u8 shca_widest(u8 widths)
{
	unsigned int i = ARRAY_SIZE(all_widths);

	while (i--)
		if (widths & all_widths[i])
			return all_widths[i];
	return 0;
}

/* Returns how many bits of packets a link carries in a second, which leaves out the line code. */
u64 shca_data_rate(u8 lanes, enum shca_speed speed)
{
	static const u32 lane_mbps[SHCA_NUM_SPEEDS] = {
		2000, 4000, 8000, 10000, 13636, 25000, 50000, 100000, 200000,
	};

	return (u64)lanes * lane_mbps[speed] * MEGA;
}
