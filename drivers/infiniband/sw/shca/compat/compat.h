/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Differences between kernel versions. The driver uses the newest kernel APIs, and this file
 * supplies them on older kernels. Stable kernels backport changes, so the Makefile tests for each
 * feature instead of checking the version number.
 */
#ifndef SHCA_COMPAT_H
#define SHCA_COMPAT_H

#include <linux/crc32.h>
#include <linux/dma-direct.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>
#include <rdma/ib_verbs.h>

/* Headers */

#ifdef SHCA_HAS_unaligned_h
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifdef SHCA_HAS_iter_h
#include <rdma/iter.h>
#endif

#ifdef SHCA_HAS_gso_h
#include <net/gso.h>
#endif

#ifdef SHCA_HAS_exec_state_h
#include <linux/sched/exec_state.h>
#else
#include <linux/sched/coredump.h>
#endif

/* Core kernel */

/* Whether the current process, which must have an mm, lets its own user attach a debugger */
static inline bool shca_current_is_dumpable(void)
{
#ifdef SHCA_HAS_exec_state_h
	/* task_exec_state_get_dumpable() is not exported. */
	guard(rcu)();
	return READ_ONCE(rcu_dereference(current->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
#else
	return get_dumpable(current->mm) == SUID_DUMP_USER;
#endif
}

#ifndef CONFIG_SMP
#define owner_on_cpu(task)	((task) == current)
#endif

#ifndef __flatten
#define __flatten __attribute__((__flatten__))
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef SHCA_HAS_sized_strscpy
#undef strscpy
#define strscpy(to, from, ...)	((strscpy)(to, from, (__VA_ARGS__ + 0) ?: sizeof(to)))
#endif

#ifndef SHCA_HAS_hrtimer_setup
#define hrtimer_setup(timer, callback, clock, mode) do {	\
	struct hrtimer *__timer = (timer);			\
								\
	hrtimer_init(__timer, clock, mode);			\
	__timer->function = (callback);				\
} while (0)
#endif

#ifndef kthread_run_worker
#define kthread_run_worker	kthread_create_worker
#endif

#ifndef SHCA_HAS_system_bh_wq
#define system_bh_wq		system_unbound_wq
#endif

#ifndef SHCA_HAS_system_dfl_wq
#define system_dfl_wq		system_unbound_wq
#endif

#ifdef SHCA_HAS_eventfd_count
#define shca_eventfd_signal(context)	eventfd_signal(context, 1)
#else
#define shca_eventfd_signal		eventfd_signal
#endif

#ifdef SHCA_HAS_string_source
#define shca_assign_str			__assign_str
#else
#define shca_assign_str(field, ...)	__assign_str(field)
#endif

#ifdef SHCA_HAS_remove_status
#define shca_platform_remove	remove_new
#else
#define shca_platform_remove	remove
#endif

#ifdef SHCA_HAS_mutable_uevent
#define SHCA_UEVENT_DEVICE	struct device
#else
#define SHCA_UEVENT_DEVICE	const struct device
#endif

#ifdef SHCA_HAS_pci_override
#define shca_pci_set_driver_override(function, name) ({					\
	struct pci_dev *__function = (function);					\
	const char *__name = (name);							\
											\
	driver_set_override(&__function->dev, &__function->driver_override, __name,	\
			    strlen(__name));						\
})
#else
#define shca_pci_set_driver_override(function, name) \
	device_set_driver_override(&(function)->dev, name)
#endif

#ifdef SHCA_HAS_bare_namespace
#define SHCA_IMPORT_NS(name)	MODULE_IMPORT_NS(name)
#else
#define SHCA_IMPORT_NS(name)	MODULE_IMPORT_NS(#name)
#endif

/* Memory */

#ifndef SHCA_HAS_invalidate_mappings
#define invalidate_mappings		move_notify
#define dma_buf_invalidate_mappings	dma_buf_move_notify
#endif

/* Prepares a parent device that has no hardware, so that memory is mapped for it as it is. */
static inline int shca_set_up_dma(struct device *device)
{
#if defined(CONFIG_ARCH_HAS_SYNC_DMA_FOR_DEVICE) && !defined(SHCA_HAS_dev_set_dma_coherent)
	device->dma_coherent = true;
#elif defined(SHCA_HAS_dev_set_dma_coherent)
	dev_set_dma_coherent(device);
#endif
	if (device->dma_parms)
		dma_set_max_seg_size(device, UINT_MAX);
	return dma_coerce_mask_and_coherent(device, DMA_BIT_MASK(64));
}

/*
 * Returns the kernel address of the page at a DMA address of @device. Returns NULL if the page is
 * not system memory, or if an IOMMU or a bounce buffer is in between. The DMA API has no function
 * for this, because hardware needs none.
 */
static inline void *shca_dma_to_virt(struct device *device, dma_addr_t address)
{
	unsigned long pfn = PHYS_PFN(dma_to_phys(device, address));

	if (device_iommu_mapped(device) || dma_need_sync(device, address) || !pfn_valid(pfn) ||
	    !virt_addr_valid(page_address(pfn_to_page(pfn))))
		return NULL;
	return page_address(pfn_to_page(pfn));
}

#ifndef SHCA_HAS_kvfree
DEFINE_FREE(kvfree, void *, kvfree(IS_ERR(_T) ? NULL : _T))
#endif

#ifndef SHCA_HAS_vm_flags_mod
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}

#define vm_flags_set(vma, flags)	vm_flags_mod(vma, flags, 0)
#endif

#ifdef SHCA_HAS_pinned_vmas
#define get_user_pages_remote(mm, start, count, flags, pages, locked) \
	get_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

/* CRCs */

#ifdef SHCA_HAS___crc32c_le
#define crc32c		__crc32c_le
#endif

#ifndef SHCA_HAS_crc64_nvme
#define crc64_nvme	crc64_rocksoft_generic
#endif

/* On older kernels, only the crypto API has a CRC32 that uses carry-less multiplication. */
#if !defined(SHCA_HAS_crc32_optimizations) && IS_REACHABLE(CONFIG_CRYPTO_HASH2)
#define SHCA_CRC32_BY_CRYPTO
int shca_compat_init(void);
void shca_compat_exit(void);
u32 shca_crc32(u32 crc, const void *bytes, size_t length);
#else
static inline int shca_compat_init(void) { return 0; }
static inline void shca_compat_exit(void) {}
#define shca_crc32	crc32_le
#endif

/* Networking */

#ifndef SHCA_HAS_skb_frags_readable
static inline bool skb_frags_readable(const struct sk_buff *skb)
{
	return true;
}
#endif

#ifndef SHCA_HAS_genl_info_dump
#define genl_info_dump			genl_dumpit_info
#endif

#ifndef SHCA_HAS_inet_clear_bit
#define shca_stop_multicast_loop(sk)	(inet_sk(sk)->mc_loop = 0)
#else
#define shca_stop_multicast_loop(sk)	inet_clear_bit(MC_LOOP, sk)
#endif

#ifdef SHCA_HAS_udp_tunnel_sk
#define shca_tunnel_of(socket)		((socket)->sk)
#else
#define shca_tunnel_of(socket)		(socket)
#endif

/*
 * On older kernels, struct netlink_ext_ack has no buffer for a formatted message, so use a static
 * buffer. Concurrent requests can overwrite each other's message, but only an administrator can
 * send the requests that use this macro.
 */
#ifndef GENL_SET_ERR_MSG_FMT
#define GENL_SET_ERR_MSG_FMT(info, ...) do {		\
	static char __text[96];				\
							\
	snprintf(__text, sizeof(__text), __VA_ARGS__);	\
	(info)->extack->_msg = __text;			\
} while (0)
#endif

/* Kernels without devl_param_driverinit_value_set() accept such values only with a reload. */
#if defined(CONFIG_NET_DEVLINK) && defined(SHCA_HAS_devl_param_driverinit_value_set)
#define SHCA_DEVLINK
#endif

#ifdef SHCA_HAS_param_pointer
#define shca_param_value(value)		(&(value))
#else
#define shca_param_value(value)		(value)
#endif

/* The RDMA core */

#ifndef SHCA_HAS_ib_virt_dma_to_ptr
#define ib_virt_dma_to_ptr(address)	((void *)(uintptr_t)(address))
#endif

#ifndef SHCA_HAS_ib_umem_get_va
#define ib_umem_get_va			ib_umem_get
#endif

#if !defined(SHCA_HAS___rdma_umem_block_iter_next) && !defined(SHCA_HAS_iter_h)
#define __rdma_umem_block_iter_next	__rdma_block_iter_next
#endif

#ifndef SHCA_HAS_create_user_cq
#define create_user_cq			create_cq
#endif

#ifndef SHCA_HAS_cq_bundle
#define SHCA_CQ_CALL			struct ib_udata
#define shca_udata_of_cq_call(call)	(call)
#else
#define SHCA_CQ_CALL			struct uverbs_attr_bundle
#define shca_udata_of_cq_call(call)	(&(call)->driver_udata)
#endif

#ifndef SHCA_HAS_resize_user_cq
#define resize_user_cq			resize_cq
#define SHCA_CQ_SIZE			int
#else
#define SHCA_CQ_SIZE			unsigned int
#endif

#ifdef SHCA_HAS_dmabuf_bundle
#define SHCA_DMABUF_CALL		SHCA_DMA_HANDLE_PARAMETER struct uverbs_attr_bundle
#else
#define SHCA_DMABUF_CALL		struct ib_udata
#endif

/* The parameter is unused: the core passes no DMA handle to a device that cannot allocate one. */
#ifdef SHCA_HAS_ib_dmah
#define SHCA_DMA_HANDLE_PARAMETER	struct ib_dmah *dmah,
#define SHCA_NO_DMA_HANDLE		NULL,
#else
#define SHCA_DMA_HANDLE_PARAMETER
#define SHCA_NO_DMA_HANDLE
#endif

/*
 * Definitions that older linux/mlx5 headers lack or mark as reserved. Each replacement for a field
 * has the right offset but is one bit wide, so it serves only for offsets and single-bit fields.
 */

#ifndef SHCA_HAS_MLX5_TERMINATE_SCATTER_LIST_LKEY
#define MLX5_TERMINATE_SCATTER_LIST_LKEY	cpu_to_be32(MLX5_INVALID_LKEY)
#endif

#ifndef SHCA_HAS_wq_umem_offset
#define dbr_umem_id			reserved_at_140[0]
#define wq_umem_id			reserved_at_140[0x20]
#define wq_umem_offset			reserved_at_140[0x40]
#endif

#ifndef SHCA_HAS_req_rnr_retries_exceeded
#define req_rnr_retries_exceeded	reserved_at_320[0x60]
#endif

#ifndef SHCA_HAS_silent_mode_valid
#define silent_mode_valid		reserved_at_e0[0x10]
#endif

#endif /* SHCA_COMPAT_H */
