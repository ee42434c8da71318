/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The workqueues of the module.
 */
#ifndef SHCA_WORKQUEUE_H
#define SHCA_WORKQUEUE_H

#include <linux/workqueue.h>

extern struct workqueue_struct *shca_wq, *shca_task_wq, *shca_poll_wq, *shca_fault_wq,
	*shca_release_wq, *shca_event_wq, *shca_link_wq, *shca_link_long_wq, *shca_rescan_wq,
	*shca_mapping_wq;

int shca_workqueues_init(void);
void shca_workqueues_exit(void);

#endif /* SHCA_WORKQUEUE_H */
