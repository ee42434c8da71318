/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Applying fault rules to packets.
 */
#ifndef SHCA_PACKET_FAULT_H
#define SHCA_PACKET_FAULT_H

#include "diag/fault.h"
#include "fabric/port.h"

int shca_packet_faults_init(void);
void shca_packet_faults_exit(void);
void shca_forget_held_packets(const struct shca_node *node);
bool shca_holds_packets_due(ktime_t by);
u32 shca_check_of_sender(const struct shca_port *from, const struct shca_burst *burst);
bool shca_outage_drops(struct shca_port *from, const struct shca_burst *burst);
bool __shca_faults_let_pass(struct shca_port *from, const struct shca_burst *burst);

/* Whether rules of SHCA_PACKET_FAULTS are tried on @burst */
static __always_inline bool shca_burst_has_faults(const struct shca_port *from,
						  const struct shca_burst *burst)
{
	return shca_packet_faults_may_exist() &&
	       shca_faults_apply(shca_check_of_sender(from, burst), SHCA_PACKET_FAULTS);
}

/*
 * Applies the fault rules to a burst, and returns whether the caller must send the burst now. If
 * not, the burst has been dropped, or a copy has been held back for later delivery.
 */
static __always_inline bool shca_faults_let_pass(struct shca_port *from,
						 const struct shca_burst *burst)
{
	return !shca_packet_faults_may_exist() || __shca_faults_let_pass(from, burst);
}

#endif /* SHCA_PACKET_FAULT_H */
