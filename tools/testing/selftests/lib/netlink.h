/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Requests to the module's netlink family, for what shcactl cannot send.
 */
#ifndef SELFTESTS_NETLINK_H
#define SELFTESTS_NETLINK_H

#include <linux/genetlink.h>
#include <rdma/shca_netlink.h>
#include <sys/socket.h>

#include "base.h"

struct netlink_request {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	uint8_t attributes[512];
};

struct netlink_request begin_netlink(uint16_t family, uint8_t command, uint16_t flags);
void put_attribute(struct netlink_request *request, uint16_t type, const void *value, size_t size);
int netlink_exchange(int fd, const struct netlink_request *request, uint16_t *family);
/* Returns a new socket, and stores the number of the module's family in @family. */
int open_netlink(uint16_t *family);
/* Checks the contexts that this process opens from now on, until the returned socket is closed. */
int start_check(uint64_t seed, uint64_t options);

#endif
