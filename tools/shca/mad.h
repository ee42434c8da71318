/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Asking the MAD agent of an HCA.
 */
#ifndef SHCACTL_MAD_H
#define SHCACTL_MAD_H

#include <stdbool.h>
#include <stddef.h>

#include <infiniband/umad_types.h>

#define MAD_HEADERS_SIZE	offsetof(struct umad_vendor_packet, data)
#define MAD_RETRIES		2

/**
 * struct mad_link - the way to one agent; the caller fills in all but the last two
 * @device: the local device, or NULL for any that is active
 * @port: the local port, or 0 likewise
 * @lid: the agent's port
 * @timeout_ms: how long a silence lasts before a retry
 * @user_rmpp: RMPP is done here, not in the kernel
 * @fd: the open port
 * @agent_id: our registration on it
 */
struct mad_link {
	const char *device;
	int port;
	uint16_t lid;
	int timeout_ms;
	bool user_rmpp;
	int fd;
	uint32_t agent_id;
};

/* What follows the headers of a reply. The caller frees @bytes. */
struct payload {
	void *bytes;
	size_t length;
};

void mad_open(struct mad_link *link);
void mad_close(struct mad_link *link);
/* A reply that is longer than @most bytes is an error. */
struct payload mad_get(const struct mad_link *link, uint16_t attribute, uint32_t modifier,
		       size_t most);

/* Between mad.c and rmpp.c */
void mad_send(const struct mad_link *link, const struct umad_vendor_packet *mad, bool is_request);
size_t mad_receive(const struct mad_link *link, struct umad_vendor_packet *mad, size_t room,
		   int timeout_ms);
struct payload rmpp_receive(const struct mad_link *link, const struct umad_vendor_packet *segment,
			    size_t most);

#endif /* SHCACTL_MAD_H */
