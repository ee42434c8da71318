/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The PCI functions that are the parents of the adapters' RDMA devices.
 */
#ifndef SHCA_PCI_H
#define SHCA_PCI_H

#include <linux/pci.h>
#include <linux/platform_device.h>

/*
 * Each architecture keeps its own data behind a root bus, and shca knows only that of x86 and
 * arm64. In all other kernels, the parent of an RDMA device is the adapter's platform device.
 */
#if defined(CONFIG_PCI) && (defined(CONFIG_X86) || defined(CONFIG_ARM64))

int shca_pci_init(void);
void shca_pci_exit(void);
int shca_pci_plug(struct platform_device *pdev);
void shca_pci_unplug(unsigned int index);
void shca_pci_flush(void);
struct device *shca_parent_of(struct platform_device *pdev);
unsigned int shca_parent_index(struct device *parent);

DEFINE_LOCK_GUARD_0(shca_pci_rescan, pci_lock_rescan_remove(), pci_unlock_rescan_remove())

#else

static inline int shca_pci_init(void) { return 0; }
static inline void shca_pci_exit(void) {}
static inline int shca_pci_plug(struct platform_device *pdev) { return 0; }
static inline void shca_pci_unplug(unsigned int index) {}
static inline void shca_pci_flush(void) {}
static inline struct device *shca_parent_of(struct platform_device *pdev) { return &pdev->dev; }

static inline unsigned int shca_parent_index(struct device *parent)
{
	return to_platform_device(parent)->id;
}

DEFINE_LOCK_GUARD_0(shca_pci_rescan, (void)0, (void)0)

#endif

#endif /* SHCA_PCI_H */
