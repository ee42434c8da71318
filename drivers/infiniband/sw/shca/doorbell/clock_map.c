// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Mapping the device clock into a process. The mapping never gets a page, so each load faults,
 * and the fault handler supplies the time.
 */
#include <linux/module.h>
#include <linux/sched/task_stack.h>

#include "core/ifc.h"
#include "doorbell/clock_map.h"
#include "doorbell/store.h"

static void clock_vm_open(struct vm_area_struct *vma)
{
	/* Like the mapping of a UAR, this one can outlive the device. */
	__module_get(THIS_MODULE);
}

static void clock_vm_close(struct vm_area_struct *vma)
{
	module_put(THIS_MODULE);
}

static vm_fault_t clock_vm_fault(struct vm_fault *vmf)
{
	unsigned long offset = offset_in_page(vmf->real_address) - SHCA_CLOCK_OFFSET;
	struct pt_regs *regs = task_pt_regs(current);
	struct shca_move move;
	__be64 now;

	if (!shca_is_own_fault(vmf) || !shca_move_decode(regs, &move) || !move.is_load)
		return VM_FAULT_SIGBUS;

	/* The rest of the page reads as zero. */
	now = cpu_to_be64(ktime_get_ns());
	move.value = 0;
	if (offset <= sizeof(now) - move.width)
		memcpy(&move.value, (void *)&now + offset, move.width);
	shca_move_step(regs, &move);
	return VM_FAULT_NOPAGE;
}

static const struct vm_operations_struct clock_vm_ops = {
	.open = clock_vm_open,
	.close = clock_vm_close,
	.fault = clock_vm_fault,
};

/* Makes the read-only @vma a mapping of the clock, which all adapters share. */
void shca_clock_map(struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &clock_vm_ops;
	clock_vm_open(vma);
}
