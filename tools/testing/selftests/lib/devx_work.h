/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Traffic on DEVX objects, whose rings no library drives.
 */
#ifndef SELFTESTS_DEVX_WORK_H
#define SELFTESTS_DEVX_WORK_H

#include "devx.h"

#define MESSAGE_SIZE 100

/* A DEVX QP on shca0, with its scene's CQ and key, that faces a verbs QP on shca1. */
struct link {
	struct scene *scene;
	struct object *qp, *cq, *key;
	/* Where the QP's receives are posted: the QP itself, or a shared queue */
	struct object *receiver;
	struct endpoint peer;
};

uint32_t key_of(const struct object *key);

/* The QPs are aimed at each other, and still in RESET. */
void link_create(struct link *link, struct scene *scene, enum kind qp_kind);
/* INIT2RTR_QP towards the peer */
void link_make_ready(struct link *link);
/* From INIT, where the test has put the DEVX QP in its own way */
void link_finish_start(struct link *link);
void link_start(struct link *link);
/* Create and start. */
void link_open(struct link *link, struct scene *scene, enum kind qp_kind);

/*
 * Announces a signalled request between the start of the key's memory and that of the
 * peer's buffer, and returns its doorbell. A fetch-and-add adds one.
 */
uint64_t link_announce(struct link *link, uint8_t opcode, uint32_t lkey, uint32_t length);
void store_doorbell(const struct scene *scene, uint64_t value);
void link_post(struct link *link, uint8_t opcode, uint32_t length);
void link_post_recv(struct link *link, uint32_t length);

bool has_cqe(const struct object *cq);
struct mlx5_cqe64 expect_cqe(struct object *cq, uint8_t opcode);
void expect_error_cqe(struct object *cq, uint8_t opcode, enum shca_syndrome syndrome);
void arm_cq(struct object *cq);

/* One message, with both completions and the data checked */
void link_send(struct link *link);
void link_receive(struct link *link);

#endif
