// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The configuration space of an adapter's PCI function: a ConnectX on a link of 16 lanes. It
 * has no BARs and no interrupts, so it takes none of the machine's resources.
 */
#include <linux/bitfield.h>

#include "compat/compat.h"
#include "control/pci_config.h"

#define CLASS_INFINIBAND	0x0207
/* The PCI Express capability is at the card's offset, because setpci commands hard-code it. */
#define EXPRESS			0x60
#define EXPRESS_VERSION		2
#define LANES			16
/* The encoding of a maximum payload size of 512 bytes */
#define PAYLOAD_512B		2

void shca_pci_config_init(struct shca_pci_config *config, const struct shca_model *model,
			  bool is_ethernet)
{
	u8 *header = config->bytes, *express = header + EXPRESS;
	/* Each field encodes a link speed as the generation that has introduced it. */
	u8 speed = model->pcie_generation;

	memset(config, 0, sizeof(*config));
	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, header + PCI_VENDOR_ID);
	put_unaligned_le16(model->device_id, header + PCI_DEVICE_ID);
	put_unaligned_le16(PCI_STATUS_CAP_LIST, header + PCI_STATUS);
	put_unaligned_le16(is_ethernet ? PCI_CLASS_NETWORK_ETHERNET : CLASS_INFINIBAND,
			   header + PCI_CLASS_DEVICE);
	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, header + PCI_SUBSYSTEM_VENDOR_ID);
	put_unaligned_le16(model->subsystem_id, header + PCI_SUBSYSTEM_ID);
	header[PCI_CAPABILITY_LIST] = EXPRESS;

	express[PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	put_unaligned_le16(EXPRESS_VERSION | FIELD_PREP(PCI_EXP_FLAGS_TYPE, PCI_EXP_TYPE_ENDPOINT),
			   express + PCI_EXP_FLAGS);
	put_unaligned_le32(PAYLOAD_512B | PCI_EXP_DEVCAP_EXT_TAG | PCI_EXP_DEVCAP_L0S |
			   PCI_EXP_DEVCAP_L1 | PCI_EXP_DEVCAP_RBER, express + PCI_EXP_DEVCAP);
	put_unaligned_le16(PCI_EXP_DEVCTL_RELAX_EN | PCI_EXP_DEVCTL_NOSNOOP_EN |
			   PCI_EXP_DEVCTL_PAYLOAD_256B | PCI_EXP_DEVCTL_READRQ_512B,
			   express + PCI_EXP_DEVCTL);
	put_unaligned_le32(speed | FIELD_PREP(PCI_EXP_LNKCAP_MLW, LANES),
			   express + PCI_EXP_LNKCAP);
	put_unaligned_le16(speed | FIELD_PREP(PCI_EXP_LNKSTA_NLW, LANES),
			   express + PCI_EXP_LNKSTA);
	put_unaligned_le32(GENMASK(speed, 1), express + PCI_EXP_LNKCAP2);
	put_unaligned_le16(speed, express + PCI_EXP_LNKCTL2);
}

/* Returns which bits of the byte at @offset keep a written value. None affects the adapter. */
static u8 writable_bits(unsigned int offset)
{
	u16 bits = 0;

	switch (round_down(offset, sizeof(bits))) {
	case PCI_COMMAND:
		bits = PCI_COMMAND_MASTER | PCI_COMMAND_PARITY | PCI_COMMAND_SERR |
		       PCI_COMMAND_INTX_DISABLE;
		break;
	case EXPRESS + PCI_EXP_DEVCTL:
		bits = U16_MAX & ~(PCI_EXP_DEVCTL_PHANTOM | PCI_EXP_DEVCTL_AUX_PME |
				   PCI_EXP_DEVCTL_BCR_FLR);
		break;
	}
	return bits >> (offset % sizeof(bits) * BITS_PER_BYTE);
}

u32 shca_pci_config_read(const struct shca_pci_config *config, unsigned int offset, int size)
{
	u32 value = 0;
	int i;

	for (i = 0; i < size && offset + i < sizeof(config->bytes); i++)
		value |= (u32)READ_ONCE(config->bytes[offset + i]) << (i * BITS_PER_BYTE);
	return value;
}

void shca_pci_config_write(struct shca_pci_config *config, unsigned int offset, int size,
			   u32 value)
{
	int i;

	for (i = 0; i < size && offset + i < sizeof(config->bytes); i++) {
		u8 *byte = &config->bytes[offset + i], mask = writable_bits(offset + i);

		WRITE_ONCE(*byte, (READ_ONCE(*byte) & ~mask) | (value & mask));
		value >>= BITS_PER_BYTE;
	}
}
