// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Mapping a UAR into a process, and handling the page faults on that mapping.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>

#include "doorbell/ring.h"
#ifdef CONFIG_X86_64
#include "doorbell/store_x86.h"
#endif

/* Closing a UAR walks all its mappings in a real-time thread, so their number is limited. */
#define MAX_MAPS	64

static void uar_vm_open(struct vm_area_struct *vma)
{
	struct shca_uar *uar = vma->vm_private_data;

	/*
	 * The RDMA core revokes only the mappings that it manages itself, so this mapping can
	 * outlive the device.
	 */
	__module_get(THIS_MODULE);
	kref_get(&uar->base.holders);
	atomic_inc(&uar->nr_maps);
}

static void uar_vm_close(struct vm_area_struct *vma)
{
	struct shca_uar *uar = vma->vm_private_data;

	atomic_dec(&uar->nr_maps);
	shca_uar_put(&uar->base);
	module_put(THIS_MODULE);
}

static bool trap_store(struct shca_uar *uar, const struct vm_fault *vmf)
{
	unsigned int offset = offset_in_page(vmf->real_address);
	struct shca_store store;

	/* A store at either edge of the page may extend into the neighbouring page. */
	if (!shca_is_own_fault(vmf) || !(vmf->flags & FAULT_FLAG_WRITE) || !offset ||
	    offset > PAGE_SIZE - SHCA_MAX_STORE_SIZE || shca_poller_wants(uar))
		return false;

	store = shca_store_step(task_pt_regs(current));
	if (!store.is_done)
		return false;

	shca_uar_count(uar, SHCA_DOORBELLS_TRAPPED);
	/* A BlueFlame copy of a WQE takes several stores, and only the first is a doorbell. */
	if (likely(offset >= MLX5_BF_OFFSET && !(offset % SHCA_REGISTER_SIZE))) {
		shca_poller_note_send(uar);
		shca_doorbell_send(uar, store);
	} else if (offset == MLX5_CQ_DOORBELL) {
		shca_poller_note_arm(uar);
		shca_doorbell_arm(uar, store);
	} else if (offset == SHCA_RECORDLESS_DOORBELL) {
		shca_doorbell_without_record(uar, store);
	}
	return true;
}

static vm_fault_t map_scratch(struct shca_uar *uar, const struct vm_fault *vmf)
{
	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(uar->base.scratch));
}

/* Lets the CPU execute an access that was not trapped, and the accesses after it. */
static noinline vm_fault_t open_uar(struct shca_uar *uar, const struct vm_fault *vmf)
{
	vm_fault_t ret;

	if (READ_ONCE(uar->base.never_opens)) {
		shca_obj_report(&uar->base.obj, SHCA_SYND_DOORBELL_ACCESS,
				"uar 0x%x: it has a QP without a doorbell record, and so takes only plain stores",
				uar->base.obj.id);
		return VM_FAULT_SIGBUS;
	}

	/*
	 * Take this arm request now. Once the UAR is open, a later one could overwrite it
	 * unnoticed.
	 */
	if (offset_in_page(vmf->real_address) == MLX5_CQ_DOORBELL)
		shca_doorbell_scan(uar);
	/*
	 * Map the page before starting the poller. In the other order, a concurrent close could
	 * leave the page mapped with no poller.
	 */
	ret = map_scratch(uar, vmf);
	shca_poller_start(uar);
	/* Pairs with shca_doorbell_attach(), so that one of the two removes the page. */
	smp_mb();
	if (READ_ONCE(uar->base.never_opens))
		shca_uar_unmap(&uar->base);
	return ret;
}

static vm_fault_t uar_vm_fault(struct vm_fault *vmf)
{
	struct shca_uar *uar = vmf->vma->vm_private_data;
	vm_fault_t ret;

	if (!shca_obj_tryget(&uar->base.obj))
		return map_scratch(uar, vmf);

	ret = likely(trap_store(uar, vmf)) ? VM_FAULT_NOPAGE : open_uar(uar, vmf);
	shca_obj_put(&uar->base.obj);
	return ret;
}

/* This callback maps nothing, but its presence saves each fault a retry under mmap_lock. */
static vm_fault_t uar_vm_map_pages(struct vm_fault *vmf, pgoff_t first, pgoff_t last)
{
	return 0;
}

static const struct vm_operations_struct uar_vm_ops = {
	.open = uar_vm_open,
	.close = uar_vm_close,
	.fault = uar_vm_fault,
	.map_pages = uar_vm_map_pages,
};

/* Makes @vma a mapping of the UAR. Returns -ENOMEM if the UAR has too many mappings. */
int shca_uar_map(struct shca_uar *uar, struct vm_area_struct *vma)
{
	if (atomic_read(&uar->nr_maps) >= MAX_MAPS)
		return -ENOMEM;

	/* A context is one open file, so every mapping of the UAR stores the same values. */
	WRITE_ONCE(uar->base.pgoff, vma->vm_pgoff);
	/* Pairs with the acquire in shca_uar_unmap(). */
	smp_store_release(&uar->base.mapping, vma->vm_file->f_mapping);

	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &uar_vm_ops;
	vma->vm_private_data = uar;
	uar_vm_open(vma);
	return 0;
}
