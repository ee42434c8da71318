/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting work requests and expecting their completions.
 */
#ifndef SELFTESTS_WORK_H
#define SELFTESTS_WORK_H

#include "endpoint.h"

#define IMMEDIATE	0x12345678
#define ATOMIC_SIZE	sizeof(uint64_t)
/* The most that the device moves in one step. */
#define BURST		(64 * KIB)

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

struct operation {
	const char *name;
	enum ibv_wr_opcode opcode;
	enum ibv_wc_opcode completion;
	bool takes_receive;
	bool has_immediate;
	bool is_atomic;
};

const struct operation *operation_of(enum ibv_wr_opcode opcode);

struct ibv_sge buffer_sge(const struct endpoint *end, size_t offset, uint32_t length);
/* Signalled, between the starts of the two buffers. A fetch-and-add adds one. */
void request_init(struct request *request, const struct endpoint *end, enum ibv_wr_opcode opcode,
		  uint32_t length);
void request_set_target(struct request *request, uint64_t address, uint32_t rkey);

/* One signalled request by ibv_wr_*(), which the test builds between these two. */
struct ibv_qp_ex *begin_request(struct endpoint *end, unsigned int flags);
void finish_request(struct endpoint *end);

void post_request(struct endpoint *end, struct request *request);
void post_send(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length);
void post_unsignalled(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length);
/* Receives go to the endpoint's SRQ if it has one. */
void post_recv_list(struct endpoint *end, struct ibv_sge *list, int count);
void post_recv(struct endpoint *end, uint32_t length);

bool poll_completion(struct ibv_cq *cq, struct ibv_wc *wc);
struct ibv_wc wait_completion(struct ibv_cq *cq);
void expect_status(const struct ibv_wc *wc, enum ibv_wc_status status, enum shca_syndrome syndrome);
void expect_no_completion(struct endpoint *end);

/* Each takes the next completion. An error other than a flush must also have been traced. */
struct ibv_wc expect_send(struct endpoint *end);
struct ibv_wc expect_recv(struct endpoint *end, uint32_t length);
void expect_send_error(struct endpoint *end, enum ibv_wc_status status,
		       enum shca_syndrome syndrome);
void expect_recv_error(struct endpoint *end, enum ibv_wc_status status,
		       enum shca_syndrome syndrome);
/* Takes the sends that have completed by now, which must have succeeded. Returns how many. */
int take_sends(struct endpoint *end);
/* These take all that are outstanding. */
void expect_all_sends(struct endpoint *end);
void expect_sends_flushed(struct endpoint *end);
void expect_recvs_flushed(struct endpoint *end);

/*
 * A send, write or read from beginning to end, with every check: both completions,
 * the data, and the bytes on either side of it. The offsets are into the buffers.
 */
void transfer_at(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length,
		 size_t local_offset, size_t remote_offset);
void transfer(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length);
/* Each length at which something changes, with each operation that moves data */
void transfer_all_ways(struct endpoint *end);
/* A message goes each way. */
void expect_pair_works(struct pair *pair);
bool has_landed(const uint8_t *byte);

#endif
