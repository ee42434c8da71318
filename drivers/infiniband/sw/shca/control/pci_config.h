/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The configuration space of an adapter's PCI function.
 */
#ifndef SHCA_PCI_CONFIG_H
#define SHCA_PCI_CONFIG_H

#include <linux/pci.h>

#include "core/model.h"

/**
 * struct shca_pci_config - the configuration space of one function
 * @bytes: the header and the capabilities. The extended configuration space is empty.
 */
struct shca_pci_config {
	u8 bytes[PCI_CFG_SPACE_SIZE];
};

void shca_pci_config_init(struct shca_pci_config *config, const struct shca_model *model,
			  bool is_ethernet);
u32 shca_pci_config_read(const struct shca_pci_config *config, unsigned int offset, int size);
void shca_pci_config_write(struct shca_pci_config *config, unsigned int offset, int size,
			   u32 value);

#endif /* SHCA_PCI_CONFIG_H */
