/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * DC targets.
 */
#ifndef SHCA_DCT_H
#define SHCA_DCT_H

#include "qp/qp.h"

#define SHCA_DC_PEERS	64

/**
 * struct shca_dc_peer - the state that a DC target keeps for one initiator
 * @stream: the responder's state for this initiator
 * @split_field: the latest signature field that this initiator has written
 * @pages: asks for the pages that this initiator's request is waiting for
 * @serial: the serial number of the initiator's latest WQE
 * @last_seen: when the initiator's latest burst arrived, in jiffies
 * @qpn: the initiator's QP number; 0 if this entry is free
 * @path: the path back to the initiator
 */
struct shca_dc_peer {
	struct shca_stream stream;
	struct shca_split_field split_field;
	struct shca_page_request pages;
	u64 serial;
	unsigned long last_seen;
	u32 qpn;
	struct shca_path path;
};

/**
 * struct shca_dct - a DC target
 * @qp: the QP that acts as the responder. Its state is RTR, or ERR while it is being destroyed.
 *	The responder's lock guards the other members.
 * @key: the DC access key that requests must carry
 * @key_violations: how many requests have carried a wrong access key
 * @is_armed: the next access key violation raises an event
 * @current_peer: the initiator whose burst the responder is handling
 * @peers: the most recent initiators
 */
struct shca_dct {
	struct shca_qp qp;
	u64 key;
	u32 key_violations;
	bool is_armed;
	struct shca_dc_peer *current_peer;
	struct shca_dc_peer peers[SHCA_DC_PEERS];
};

#define shca_to_dct(p)	container_of(p, struct shca_dct, qp)

extern const struct shca_class shca_dct_class;

shca_handler_fn shca_create_dct;
shca_handler_fn shca_query_dct;
shca_handler_fn shca_arm_dct;

#endif /* SHCA_DCT_H */
