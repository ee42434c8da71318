/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Requests to the module's netlink family, whose answers become JSON records.
 */
#ifndef SHCACTL_NETLINK_H
#define SHCACTL_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <rdma/shca_netlink.h>

#include "shcactl.h"

/* There is one request at a time. */
struct nlmsghdr *request_begin(enum shca_nl_command command);
void request_put_name(enum shca_nl_attribute attribute, const char *name);
/* Hands each record of the answer to @take, which may be NULL. */
void request_run(void (*take)(struct json_object *record));

/* Returns the socket on which the packets come. It is good for no more requests. */
int start_capture(void);
void stop_capture(void);
/* Fills in SHCA_NUM_ATTRIBUTES pointers. */
void read_attributes(const struct nlmsghdr *message, const struct nlattr **found);

#endif /* SHCACTL_NETLINK_H */
