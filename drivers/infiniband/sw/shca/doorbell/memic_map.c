// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Mapping device memory into a process. A plain mapping gets the pages. The mapping of an atomic
 * operation never does, so each access faults, and the fault handler carries out the operation.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>

#include "doorbell/memic_map.h"
#include "doorbell/store.h"

static const struct vm_operations_struct vm_ops[SHCA_NUM_MEMIC_OPS];

static void memic_vm_open(struct vm_area_struct *vma)
{
	struct shca_memic *memic = vma->vm_private_data;

	/* Like the mapping of a UAR, this one can outlive the device. */
	__module_get(THIS_MODULE);
	kref_get(&memic->holders);
}

static void memic_vm_close(struct vm_area_struct *vma)
{
	shca_memic_put(vma->vm_private_data);
	module_put(THIS_MODULE);
}

static void *page_of(const struct vm_fault *vmf)
{
	const struct shca_memic *memic = vmf->vma->vm_private_data;

	return memic->pages[vmf->pgoff - READ_ONCE(memic->pgoffs[vmf->vma->vm_ops - vm_ops])];
}

static vm_fault_t plain_fault(struct vm_fault *vmf)
{
	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(virt_to_page(page_of(vmf))));
}

static vm_fault_t refuse(struct shca_memic *memic, const char *op, const char *access)
{
	if (shca_obj_tryget(&memic->obj)) {
		shca_obj_report(&memic->obj, SHCA_SYND_MEMIC_ACCESS,
				"memic 0x%x: the address for %s takes only a plain %s of one byte",
				memic->obj.id, op, access);
		shca_obj_put(&memic->obj);
	}
	return VM_FAULT_SIGBUS;
}

static vm_fault_t increment_fault(struct vm_fault *vmf)
{
	u8 *byte = page_of(vmf) + offset_in_page(vmf->real_address);
	struct shca_memic *memic = vmf->vma->vm_private_data;
	struct pt_regs *regs = task_pt_regs(current);
	struct shca_move move;

	if (!shca_is_own_fault(vmf) || !shca_move_decode(regs, &move) || move.is_load)
		return refuse(memic, "increments", "store");

	scoped_guard(spinlock, &memic->lock)
		WRITE_ONCE(*byte, READ_ONCE(*byte) + move.value);
	shca_move_step(regs, &move);
	return VM_FAULT_NOPAGE;
}

static vm_fault_t test_and_set_fault(struct vm_fault *vmf)
{
	u8 *byte = page_of(vmf) + offset_in_page(vmf->real_address);
	struct shca_memic *memic = vmf->vma->vm_private_data;
	struct pt_regs *regs = task_pt_regs(current);
	struct shca_move move;

	if (!shca_is_own_fault(vmf) || !shca_move_decode(regs, &move) || !move.is_load ||
	    move.width != 1)
		return refuse(memic, "test-and-set", "load");

	scoped_guard(spinlock, &memic->lock) {
		move.value = READ_ONCE(*byte);
		WRITE_ONCE(*byte, 1);
	}
	shca_move_step(regs, &move);
	return VM_FAULT_NOPAGE;
}

static const struct vm_operations_struct vm_ops[SHCA_NUM_MEMIC_OPS] = {
	[SHCA_MEMIC_INCREMENT] = {
		.open = memic_vm_open, .close = memic_vm_close, .fault = increment_fault },
	[SHCA_MEMIC_TEST_AND_SET] = {
		.open = memic_vm_open, .close = memic_vm_close, .fault = test_and_set_fault },
	[SHCA_MEMIC_PLAIN] = {
		.open = memic_vm_open, .close = memic_vm_close, .fault = plain_fault },
};

/* Makes @vma a mapping of the whole of @memic. Returns -ENOENT if @vma has another size. */
int shca_memic_map(struct shca_memic *memic, enum shca_memic_op op, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != PFN_UP(memic->mem.length))
		return -ENOENT;

	/* The offset follows from the object's number, so every mapping stores the same value. */
	WRITE_ONCE(memic->pgoffs[op], vma->vm_pgoff);

	/* As with a card's BAR, VM_PFNMAP keeps ibv_reg_mr() from pinning these pages. */
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &vm_ops[op];
	vma->vm_private_data = memic;
	memic_vm_open(vma);
	return 0;
}
