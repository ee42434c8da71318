/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Requests to the module's netlink family. Each reply message is converted to a JSON record.
 */
#ifndef SHCACTL_NETLINK_H
#define SHCACTL_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <rdma/shca_netlink.h>

#include "shcactl.h"

/* Starts a request. All requests use one static buffer, so only one can exist at a time. */
struct nlmsghdr *request_begin(enum shca_nl_command command);
void request_put_name(enum shca_nl_attribute attribute, const char *name);
/* Sends the request and calls @take, unless it is NULL, for each record of the reply. */
void request_run(void (*take)(struct json_object *record));
/* Like request_run(), but returns the errno of a refusal. request_fail() explains the latest. */
int request_try(void (*take)(struct json_object *record));
noreturn void request_fail(void);

/* Returns the socket that receives the packets. No further request can be made after this call. */
int start_capture(void);
void stop_capture(void);
/* Indexes the attributes of @message by type in @found, an array of SHCA_NUM_ATTRIBUTES entries. */
void read_attributes(const struct nlmsghdr *message, const struct nlattr **found);

#endif /* SHCACTL_NETLINK_H */
