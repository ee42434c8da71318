/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * MADs through libibumad, RMPP by hand, and the module's MAD agent.
 */
#ifndef SELFTESTS_MAD_H
#define SELFTESTS_MAD_H

#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>

#include "reason.h"

#define MAD_SIZE		sizeof(union mad)
#define VENDOR_HEADERS		offsetof(struct umad_vendor_packet, data)
#define PERMISSIVE_LID		0xffff
#define GSI_QPN			1
/* So long that the kernel never gives up on a request before the test does. */
#define PATIENCE_MS		30000

enum rmpp_type { RMPP_DATA = 1, RMPP_ACK, RMPP_STOP, RMPP_ABORT };
enum { RMPP_FIRST = 2, RMPP_LAST = 4 };
enum { RMPP_NO_RESOURCES = 1, RMPP_UNSPECIFIED = 127 };

union mad {
	struct umad_hdr header;
	struct umad_vendor_packet vendor;
	struct umad_smp smp;
};

/* One registration on an HCA's port, and the LID that it talks to. */
struct mad_port {
	struct umad_reg_attr class;
	int fd;
	uint32_t agent_id;
	uint16_t peer;
};

struct message {
	uint8_t *bytes;
	size_t length;
};

struct mad_port mad_open(const struct hca *hca, uint16_t peer, struct umad_reg_attr class);
/* For the module's agent at @peer. @flags is 0 or UMAD_USER_RMPP. */
struct mad_port agent_open(const struct hca *hca, uint16_t peer, uint32_t flags);

/* Of the port's class, with a new transaction id. A directed route leads to the switch. */
union mad mad_create(const struct mad_port *port, uint8_t method, uint16_t attribute,
		     uint32_t modifier);
/* With @timeout_ms 0 the kernel expects no response. Returns an errno. */
int mad_try_send(const struct mad_port *port, const union mad *mad, size_t length, int timeout_ms);
void mad_request(const struct mad_port *port, const union mad *mad);
void mad_send(const struct mad_port *port, const union mad *mad);
bool mad_poll(const struct mad_port *port, union mad *mad);
union mad mad_receive(const struct mad_port *port);
/* The half of the transaction id that the kernel leaves alone. */
uint32_t mad_transaction(const union mad *mad);

struct umad_rmpp_hdr rmpp_header(enum rmpp_type type, uint8_t flags, uint8_t status,
				 uint32_t segment, uint32_t length_or_window);
/* Send an ACK, STOP or ABORT back to where @segment came from. */
void rmpp_answer(const struct mad_port *port, const union mad *segment,
		 struct umad_rmpp_hdr header);
/* These need UMAD_USER_RMPP. The first copy of segment @lose is ignored; 0 loses none. */
void rmpp_send(const struct mad_port *port, const union mad *headers, struct message message);
struct message rmpp_receive(const struct mad_port *port, uint32_t window, uint32_t lose);

/* Returns the request. */
union mad request_table(const struct mad_port *port, uint32_t limit);
/* By the kind of RMPP that the port was opened for. */
struct message fetch_table(const struct mad_port *port, uint32_t limit);
void expect_message(struct message got, struct message expected);
/* PDs are the cheapest objects. */
void add_objects(struct hca *hca, int count);

#endif
